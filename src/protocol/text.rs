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
    pub fn is_portable(self) -> bool {
        !Findings::of(self.0).has(Findings::CONTROL_CHARACTER)
    }

    /// Checks text that is to be sent, and so must be [portable](Self::is_portable).
    pub fn portable(bytes: &'a [u8]) -> Option<Self> {
        let is_bad = Findings::of(bytes).has(Findings::NOT_TEXT | Findings::CONTROL_CHARACTER);
        (!is_bad).then_some(Self(bytes))
    }
}

#[apply(hot)]
fn is_text(bytes: &[u8]) -> bool {
    let is_ascii = || bytes.len() <= 0xFFFF && !any_byte(bytes, |byte| byte.cast_signed() <= 0);
    FAVOURS_SPEED && is_ascii() || !Findings::of(bytes).has(Findings::NOT_TEXT)
}

/// What one pass over a string finds. Every rule for text and topics is about characters, and
/// decoding them here takes a fifth of the flash of `str::from_utf8` and a second pass.
#[derive(Clone, Copy)]
pub(super) struct Findings(u8);

impl Findings {
    pub const NOT_TEXT: u8 = 1;
    pub const CONTROL_CHARACTER: u8 = 2;
    pub const WILDCARD: u8 = 4;
    /// One that is not a whole level, or a `#` that is not the last.
    pub const MISPLACED_WILDCARD: u8 = 8;

    #[inline(never)]
    pub fn of(bytes: &[u8]) -> Self {
        let (mut found, mut before, mut rest) = (u8::from(bytes.len() > 0xFFFF), b'/', bytes);
        // Under an operating system, long text in which no byte can start a finding is only decoded.
        // The test has no branches, so that it compiles to vector instructions; `| 8` makes # a +.
        let may_start_one = |byte: u8| {
            (byte < b' ') | (byte | 8 == b'+') | (byte == 0x7F) | (byte == 0xC2) | (byte >= 0xEF)
        };
        if FAVOURS_SPEED && bytes.len() >= 16 && !any_byte(bytes, may_start_one) {
            return Self(found | u8::from(str::from_utf8(bytes).is_err()));
        }
        while let Some(&lead) = rest.split_off_first() {
            found |= match lead {
                b','..0x7F => 0,
                b'#' | b'+' => match (before, lead, rest) {
                    (b'/', _, []) | (b'/', b'+', [b'/', ..]) => Self::WILDCARD,
                    _ => Self::WILDCARD | Self::MISPLACED_WILDCARD,
                },
                _ => match decode(lead, &mut rest) {
                    0 => Self::NOT_TEXT,
                    ..0x20 | 0x7F..0xA0 | 0xFDD0..0xFDF0 => Self::CONTROL_CHARACTER,
                    point if point & 0xFFFE == 0xFFFE => Self::CONTROL_CHARACTER,
                    _ => 0,
                },
            };
            before = lead;
        }
        Self(found)
    }

    #[inline]
    pub fn has(self, any_of: u8) -> bool {
        self.0 & any_of != 0
    }
}

/// The code point that starts with `lead` and goes on in `rest`, or 0 if that is not UTF-8.
#[inline]
fn decode(lead: u8, rest: &mut &[u8]) -> u32 {
    let (mut point, mut marker, mut least) = (u32::from(lead), 0x40, 0x80);
    if lead < 0x80 {
        return point;
    }
    // Each further high bit of the lead calls for another byte, and moves up with the rest.
    point -= 0x80;
    while point & marker != 0 && marker < 1 << 21 {
        let Some(&byte @ 0x80..0xC0) = rest.split_off_first() else { return 0 };
        point = (point - marker) << 6 | u32::from(byte - 0x80);
        (least, marker) = (marker.max(0x80), marker << 5);
    }
    if point >= least && char::from_u32(point).is_some() { point } else { 0 }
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
