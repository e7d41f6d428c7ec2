//! Topic names and filters: validation, matching and overlap (section 4.7 of both standards).

use core::fmt;

use super::Text;
use super::scan::any_byte;
use super::text::{Findings, is_wildcard};
use crate::tuning::{FAVOURS_SPEED, hot};

/// Why a string is not a topic name or filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TopicError {
    /// It has no characters.
    #[error("it is empty")]
    Empty,
    /// It is not UTF-8, holds a NUL, or is longer than 65,535 bytes.
    #[error("it is not UTF-8, holds a NUL, or is longer than 65,535 bytes")]
    NotText,
    /// It holds a character for which a peer may close the connection (5.0, section 1.5.4).
    #[error("it holds a control character, such as a line break or a tab, or a non-character")]
    ControlCharacter,
    /// A name holds `+` or `#`.
    #[error("a topic name cannot hold + or #")]
    WildcardInName,
    /// A wildcard is not a whole level, or `#` is not the last.
    #[error("+ and # must be whole levels, and # the last")]
    MisplacedWildcard,
    /// A shared subscription is not `$share/NAME/FILTER`.
    #[error("a shared subscription is $share/NAME/FILTER, without a wildcard in NAME")]
    Share,
}

/// The topic of a message.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TopicName<'a>(Text<'a>);

impl<'a> TopicName<'a> {
    /// Checks a name that is to be sent. Control characters are refused, because common brokers
    /// answer them by closing the connection.
    #[apply(hot)]
    pub fn new<B: AsRef<[u8]> + ?Sized>(name: &'a B) -> Result<Self, TopicError> {
        let bytes = name.as_ref();
        if !is_plain_name(bytes) {
            core::hint::cold_path();
            check(bytes, Findings::WILDCARD | Findings::CONTROL_CHARACTER)?;
        }
        Ok(Self::trusted(bytes))
    }

    /// Checks a name that was received, against what the standards require and no more.
    #[apply(hot)]
    pub fn received(bytes: &'a [u8]) -> Result<Self, TopicError> {
        if !is_plain_name(bytes) {
            core::hint::cold_path();
            check(bytes, Findings::WILDCARD)?;
        }
        Ok(Self::trusted(bytes))
    }

    /// A name that needs no closer check; `None` does not mean that it is invalid.
    #[apply(hot)]
    pub(crate) fn plain(bytes: &'a [u8]) -> Option<Self> {
        is_plain_name(bytes).then_some(Self::trusted(bytes))
    }

    /// Wraps bytes that were checked before they were stored.
    #[inline]
    pub(crate) const fn trusted(bytes: &'a [u8]) -> Self {
        Self(Text::trusted(bytes))
    }
}

/// Printable ASCII without wildcards, as nearly every name is.
#[apply(hot)]
fn is_plain_name(bytes: &[u8]) -> bool {
    // Adding one takes DEL and everything above it below zero.
    let is_up_to =
        |byte: u8, last: u8| byte.wrapping_add(1).cast_signed() <= (last + 1).cast_signed();
    if !FAVOURS_SPEED || !(1..=usize::from(u16::MAX)).contains(&bytes.len()) {
        return false;
    }
    // Letters, digits and the usual separators all come after the wildcards.
    if !any_byte(bytes, |byte| is_up_to(byte, b'+')) {
        return true;
    }
    core::hint::cold_path();
    !any_byte(bytes, |byte| is_up_to(byte, 0x1F) | is_wildcard(byte))
}

/// Fails unless `bytes` are text without any of the `refused` findings.
#[inline]
fn check(bytes: &[u8], refused: u8) -> Result<(), TopicError> {
    let found = Findings::of(bytes);
    if !bytes.is_empty() && !found.has(Findings::NOT_TEXT | refused) {
        Ok(())
    } else if bytes.is_empty() {
        Err(TopicError::Empty)
    } else if found.has(Findings::NOT_TEXT) {
        Err(TopicError::NotText)
    } else if found.has(Findings::WILDCARD & refused) {
        Err(TopicError::WildcardInName)
    } else if found.has(Findings::MISPLACED_WILDCARD & refused) {
        Err(TopicError::MisplacedWildcard)
    } else {
        Err(TopicError::ControlCharacter)
    }
}

fn has_wildcard(bytes: &[u8]) -> bool {
    any_byte(bytes, is_wildcard)
}

/// What a subscription asks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TopicFilter<'a>(Text<'a>);

impl<'a> TopicFilter<'a> {
    /// Checks a filter that is to be sent; see [`TopicName::new`].
    pub fn new<B: AsRef<[u8]> + ?Sized>(filter: &'a B) -> Result<Self, TopicError> {
        let filter = Self::trusted(filter.as_ref());
        check(filter.as_bytes(), Findings::MISPLACED_WILDCARD | Findings::CONTROL_CHARACTER)?;
        filter.check_share().map(|()| filter)
    }

    /// Checks a filter that was received, against what both standards require and no more.
    pub fn received(bytes: &'a [u8]) -> Result<Self, TopicError> {
        check(bytes, Findings::MISPLACED_WILDCARD).map(|()| Self::trusted(bytes))
    }

    /// Wraps bytes that were checked before they were stored.
    pub(crate) const fn trusted(bytes: &'a [u8]) -> Self {
        Self(Text::trusted(bytes))
    }

    /// The filter that topics are matched against: that within a shared subscription, or this.
    pub fn unshared(self) -> Self {
        self.share().map_or(self, |(_, filter)| filter)
    }

    /// The rules that 5.0 adds for `$share/` [MQTT-4.8.2-1] [MQTT-4.8.2-2].
    pub(crate) fn check_share(self) -> Result<(), TopicError> {
        if self.is_shared() && self.share().is_none() { Err(TopicError::Share) } else { Ok(()) }
    }

    /// Whether it holds `+` or `#`.
    pub fn has_wildcard(self) -> bool {
        has_wildcard(self.as_bytes())
    }

    /// Whether it starts with `$share/`.
    pub fn is_shared(self) -> bool {
        self.as_bytes().starts_with(SHARE)
    }

    /// The share name and the filter within, if this is a shared subscription.
    pub fn share(self) -> Option<(Text<'a>, Self)> {
        let mut filter = self.as_bytes().strip_prefix(SHARE)?;
        let len = filter.iter().position(|&byte| byte == b'/' || is_wildcard(byte))?;
        match (filter.split_off(..len)?, filter) {
            (name @ [_, ..], [b'/', filter @ ..]) if !filter.is_empty() => {
                Some((Text::trusted(name), Self::trusted(filter)))
            }
            _ => None,
        }
    }

    /// Whether a subscription to this filter receives messages on `name`.
    pub fn matches(self, name: TopicName<'_>) -> bool {
        let (pattern, name) = (self.pattern(), name.as_bytes());
        FAVOURS_SPEED && pattern == name || patterns_meet(pattern, name)
    }

    /// Whether some topic name matches both filters.
    pub fn overlaps(self, other: TopicFilter<'_>) -> bool {
        patterns_meet(self.pattern(), other.pattern())
    }

    fn pattern(self) -> &'a [u8] {
        self.unshared().as_bytes()
    }
}

const SHARE: &[u8] = b"$share/";

/// Splits off the first level. The rest is `None` after the last level, which may be empty.
#[apply(hot)]
pub(crate) fn next_level(bytes: &[u8]) -> (&[u8], Option<&[u8]>) {
    let mut parts = bytes.splitn(2, |&byte| byte == b'/');
    (parts.next().unwrap_or_default(), parts.next())
}

/// Whether one name satisfies both patterns. A name is a pattern without wildcards.
fn patterns_meet(left: &[u8], right: &[u8]) -> bool {
    match (left, right) {
        // A leading wildcard never reaches a `$` topic [MQTT-4.7.2-1].
        ([b'$', ..], [b'+' | b'#', ..]) | ([b'+' | b'#', ..], [b'$', ..]) => return false,
        // These meet only in the empty name, which is no name [MQTT-4.7.3-1].
        (b"+", b"/#") | (b"/#", b"+") => return false,
        _ => {}
    }
    let (mut left, mut right) = (Some(left), Some(right));
    loop {
        match (left.map(next_level), right.map(next_level)) {
            (None, None) | (Some((b"#", _)), _) | (_, Some((b"#", _))) => return true,
            (Some((a, after_a)), Some((b, after_b))) if a == b || a == b"+" || b == b"+" => {
                (left, right) = (after_a, after_b);
            }
            _ => return false,
        }
    }
}

macro_rules! reads_as_text {
    ($($name:ident),*) => {$(
        impl<'a> $name<'a> {
            /// The bytes, at no cost.
            #[inline]
            pub const fn as_bytes(self) -> &'a [u8] {
                self.0.as_bytes()
            }

            /// The string, at the cost of one pass over it.
            pub fn as_str(self) -> &'a str {
                self.0.as_str()
            }
        }

        impl AsRef<[u8]> for $name<'_> {
            fn as_ref(&self) -> &[u8] {
                self.as_bytes()
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }

        impl fmt::Display for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }

        impl PartialEq<&str> for $name<'_> {
            fn eq(&self, other: &&str) -> bool {
                self.0 == *other
            }
        }
    )*};
}

reads_as_text!(TopicName, TopicFilter);
