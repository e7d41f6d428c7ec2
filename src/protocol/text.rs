//! The standards' UTF-8 Encoded String.

use core::fmt;

use super::scan::{any_byte, any_window};
use crate::tuning::{FAVOURS_SPEED, apart, hot};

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

/// Shorter text is sooner read a character at a time than in blocks.
const SHORT: usize = 8;

#[apply(hot)]
fn is_text(bytes: &[u8]) -> bool {
    FAVOURS_SPEED && is_usual_text(bytes) || !Findings::of(bytes).has(Findings::NOT_TEXT)
}

/// Text that needs no closer check; `false` does not mean that it is invalid.
#[apply(hot)]
fn is_usual_text(mut bytes: &[u8]) -> bool {
    if bytes.len() >= SHORT {
        let is_ascii = !any_byte(bytes, |byte| byte.cast_signed() <= 0);
        return bytes.len() <= 0xFFFF && (is_ascii || is_usual_utf8(bytes));
    }
    while let [1..0x80, rest @ ..]
    | [0xC2..=0xDF, 0x80..0xC0, rest @ ..]
    | [0xE1..=0xEC, 0x80..0xC0, 0x80..0xC0, rest @ ..] = bytes
    {
        bytes = rest;
    }
    bytes.is_empty()
}

#[apply(apart)]
fn is_usual_utf8(bytes: &[u8]) -> bool {
    is_everyday(bytes)
        || !any_window(bytes, |a, b, c, byte| may_be_ill_formed(a, b, c, byte) | (byte == 0))
}

/// Whether it has only printable ASCII without wildcards, and characters whose first byte puts no limit
/// on the next. That is most scripts, at half the cost of the full rules.
#[apply(apart)]
fn is_everyday(bytes: &[u8]) -> bool {
    !any_window(bytes, |_, second, before, byte| {
        let is_awaited = (before >= 0xC0) | (second >= 0xE0);
        let is_odd_ascii = (byte < b' ') | (byte == 0x7F) | is_wildcard(byte);
        let is_odd_lead = (byte.wrapping_sub(0xC0) <= 2) | (byte == 0xE0) | (byte >= 0xED);
        (is_awaited != is_continuation(byte)) | is_odd_ascii | is_odd_lead
    })
}

/// Whether the last byte is wrong after the others (Unicode, table 3-7), or starts the last plane.
#[apply(hot)]
fn may_be_ill_formed(third: u8, second: u8, before: u8, byte: u8) -> bool {
    let is_awaited = (before >= 0xC0) | (second >= 0xE0) | (third >= 0xF0);
    let is_below = |limit: u8| byte.cast_signed() < limit.cast_signed();
    let is_overlong =
        (byte | 1 == 0xC1) | (before == 0xE0) & is_below(0xA0) | (before == 0xF0) & is_below(0x90);
    let is_surrogate = (before == 0xED) & !is_below(0xA0);
    (is_awaited != is_continuation(byte)) | is_overlong | is_surrogate | (byte >= 0xF4)
}

/// Whether the last byte may end a wildcard, a control character or a non-character.
#[apply(hot)]
fn may_be_special(second: u8, before: u8, byte: u8) -> bool {
    let is_control = (byte < b' ') | (byte == 0x7F) | (before == 0xC2) & (byte < 0xA0);
    // Each non-character ends in xF, then B7 or BF, and one more byte.
    let is_near_end = (second & 0x0F == 0x0F) & (before | 8 == 0xBF) & is_continuation(byte);
    is_wildcard(byte) | is_control | is_near_end
}

#[apply(hot)]
fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// `#` and `+` differ in one bit.
#[apply(hot)]
pub(super) fn is_wildcard(byte: u8) -> bool {
    byte | 8 == b'+'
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
        let is_doubtful = |a, b, c, d| may_be_ill_formed(a, b, c, d) | may_be_special(b, c, d);
        if FAVOURS_SPEED
            && bytes.len() >= SHORT
            && (is_everyday(bytes) || !any_window(bytes, is_doubtful))
        {
            return Self(found);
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
