//! The standards' UTF-8 Encoded String.

use core::fmt;

use crate::tuning::{FAVOURS_SPEED, hot};

/// At most 65,535 bytes of UTF-8 without a NUL [MQTT-1.5.4-1] [MQTT-1.5.4-2].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Text<'a>(&'a [u8]);

impl<'a> Text<'a> {
    /// Checks a string or its bytes.
    #[inline]
    pub fn new<B: AsRef<[u8]> + ?Sized>(text: &'a B) -> Option<Self> {
        let bytes = text.as_ref();
        is_text(bytes).then_some(Self(bytes))
    }

    /// Wraps bytes that were checked before they were stored.
    #[inline]
    pub(crate) const fn trusted(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes, at no cost.
    #[inline]
    pub const fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The string, at the cost of one pass over it.
    pub fn as_str(self) -> &'a str {
        str::from_utf8(self.0).unwrap_or_default()
    }

    /// Whether it is free of the characters for which a peer may close the connection (5.0, section
    /// 1.5.4): C0 and C1 controls, DEL, U+FDD0 to U+FDEF, and the last two of each plane.
    #[inline(never)]
    pub fn is_portable(self) -> bool {
        let may_start_one = |byte| (byte < 0x20) | (byte == 0x7F) | (byte == 0xC2) | (byte >= 0xEF);
        let mut rest = if any_byte(self.0, may_start_one) { self.0 } else { &[] };
        loop {
            match rest {
                [] => return true,
                [..0x20 | 0x7F, ..]
                | [0xC2, ..0xA0, ..]
                | [0xEF, 0xB7, 0x90..0xB0, ..]
                | [0xEF, 0xBF, 0xBE..=0xBF, ..]
                | [0xF0..=0xF4, 0x8F | 0x9F | 0xAF | 0xBF, 0xBF, 0xBE..=0xBF, ..] => return false,
                [_, after @ ..] => rest = after,
            }
        }
    }
}

#[apply(hot)]
fn is_text(bytes: &[u8]) -> bool {
    u16::try_from(bytes.len()).is_ok()
        && (!any_byte(bytes, |byte| byte.cast_signed() <= 0) || is_utf8(bytes))
}

#[inline(never)]
fn is_utf8(bytes: &[u8]) -> bool {
    !any_byte(bytes, |byte| byte == 0) && str::from_utf8(bytes).is_ok()
}

/// Whether `test` holds for any byte. Under an operating system it looks at sixteen at a time, in a
/// form that compiles to vector instructions.
#[apply(hot)]
pub(crate) fn any_byte(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    if !FAVOURS_SPEED {
        return bytes.iter().any(|&byte| test(byte));
    }
    // The first and last blocks may overlap, which covers any length without a remainder.
    if let (Some((first, rest)), Some(last)) = (bytes.split_first_chunk(), bytes.last_chunk()) {
        in_blocks(first, last, &test)
            || rest.len() > 16
                && rest.as_chunks().0.iter().any(|block| in_blocks(block, block, &test))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let halves: [[u8; 8]; 2] = [first, last];
        halves.as_flattened().first_chunk().is_some_and(|block| in_blocks(block, block, &test))
    } else {
        bytes.iter().any(|&byte| test(byte))
    }
}

#[apply(hot)]
fn in_blocks(one: &[u8; 16], other: &[u8; 16], test: impl Fn(u8) -> bool) -> bool {
    let mut any = false;
    for index in 0..16 {
        any |= test(one[index]) | test(other[index]);
    }
    any
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}
