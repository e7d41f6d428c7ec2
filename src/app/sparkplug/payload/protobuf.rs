//! The encoding of Protocol Buffers: a message is fields, each a key and a number or some bytes.

use core::hint::{cold_path, select_unpredictable};

use super::super::Flaw;
use crate::protocol::wire::Writer;
use crate::tuning::{FAVOURS_SPEED, apart, hot, hot_shared};

pub const VARINT: u32 = 0;
pub const FIXED_64: u32 = 1;
pub const DELIMITED: u32 = 2;
pub const FIXED_32: u32 = 5;

/// The top bit of each byte, which says that a varint goes on.
const GOES_ON: u64 = 0x8080_8080_8080_8080;

pub const fn number_key(tag: u32) -> u32 {
    tag << 3 | VARINT
}

pub const fn bytes_key(tag: u32) -> u32 {
    tag << 3 | DELIMITED
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// The tag and the wire type.
    pub key: u32,
    pub number: u64,
    pub bytes: &'a [u8],
}

impl<'a> Field<'a> {
    #[apply(hot_shared)]
    pub fn text(&self) -> Result<&'a str, Flaw> {
        str::from_utf8(self.bytes).map_err(|_| Flaw::Malformed)
    }

    /// Passes over an extension. A tag up to that of `last` is known, so its wire type is wrong.
    #[inline]
    pub fn skip(&self, last: u32) -> Result<(), Flaw> {
        if self.key >> 3 > last >> 3 { Ok(()) } else { Err(Flaw::Malformed) }
    }
}

/// What is left of a message.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// The next field, if any is left.
    #[apply(hot_shared)]
    pub fn take(&mut self) -> Result<Option<Field<'a>>, Flaw> {
        if self.0.is_empty() { Ok(None) } else { self.field().map(Some).ok_or(Flaw::Malformed) }
    }

    /// Under an operating system, the next field if it has this key of one byte. That takes a
    /// fraction of the time that any other way does.
    #[apply(hot)]
    pub fn take_likely(&mut self, key: u32) -> Result<Option<Field<'a>>, Flaw> {
        match self.0.split_first() {
            Some((&first, rest)) if FAVOURS_SPEED && u32::from(first) == key => self.0 = rest,
            _ => return Ok(None),
        }
        self.contents(key).map(Some).ok_or(Flaw::Malformed)
    }

    #[apply(hot)]
    fn field(&mut self) -> Option<Field<'a>> {
        let key = u32::try_from(self.varint()?).ok()?;
        self.contents(key)
    }

    #[apply(hot)]
    fn contents(&mut self, key: u32) -> Option<Field<'a>> {
        let (mut number, mut bytes) = (0, &[][..]);
        match key & 7 {
            VARINT => number = self.varint()?,
            DELIMITED => {
                let len = self.varint()?.try_into().ok()?;
                bytes = self.0.split_off(..len)?;
            }
            FIXED_32 => number = u32::from_le_bytes(self.array()?).into(),
            FIXED_64 => number = u64::from_le_bytes(self.array()?),
            _ => return None,
        }
        Some(Field { key, number, bytes })
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    #[apply(hot_shared)]
    pub fn varint(&mut self) -> Option<u64> {
        if FAVOURS_SPEED {
            if let [byte @ ..0x80, ref rest @ ..] = *self.0 {
                self.0 = rest;
                return Some(byte.into());
            }
            if let Some(word) = self.0.first_chunk().map(|word| u64::from_le_bytes(*word))
                && let ends @ 1.. = !word & GOES_ON
            {
                self.0 = self.0.get(ends.trailing_zeros() as usize / 8 + 1..)?;
                return Some(gather(word & (ends ^ (ends - 1))));
            }
        }
        let (mut number, mut weight) = (0_u64, 1_u64);
        loop {
            let byte = *self.0.split_off_first()?;
            // The tenth byte has only one bit left to give.
            if weight >> 63 == 1 && byte > 1 {
                return None;
            }
            number |= u64::from(byte & 0x7F).wrapping_mul(weight);
            if byte < 0x80 {
                return Some(number);
            }
            weight <<= 7;
        }
    }

    /// The bytes of each field with this key, in a message that has been read once.
    #[inline]
    pub fn all(mut self, key: u32) -> impl Iterator<Item = &'a [u8]> + Clone {
        core::iter::from_fn(move || self.find(key))
    }

    #[apply(hot_shared)]
    fn find(&mut self, key: u32) -> Option<&'a [u8]> {
        if let Some(field) = self.take_likely(key).ok()? {
            return Some(field.bytes);
        }
        loop {
            let field = self.take().ok()??;
            if field.key == key {
                return Some(field.bytes);
            }
        }
    }

    /// Checks a message whose fields up to the tag of `last` all hold bytes.
    pub fn check_lists(mut self, last: u32) -> Result<(), Flaw> {
        while let Some(field) = self.take()? {
            if field.key & 7 != DELIMITED || field.key < 8 {
                field.skip(last)?;
            }
        }
        Ok(())
    }
}

/// Joins the low seven bits of eight bytes.
#[inline]
fn gather(word: u64) -> u64 {
    let pairs = word & 0x007F_007F_007F_007F | (word & 0x7F00_7F00_7F00_7F00) >> 1;
    let fours = pairs & 0x0000_3FFF_0000_3FFF | (pairs & 0x3FFF_0000_3FFF_0000) >> 2;
    fours & 0x0FFF_FFFF | (fours >> 32) << 28
}

/// The inverse of [`gather`], for a number of at most 56 bits.
#[inline]
fn scatter(number: u64) -> u64 {
    let fours = number & 0x0FFF_FFFF | (number >> 28) << 32;
    let pairs = fours & 0x0000_3FFF_0000_3FFF | (fours & 0x0FFF_C000_0FFF_C000) << 2;
    pairs & 0x007F_007F_007F_007F | (pairs & 0x3F80_3F80_3F80_3F80) << 1
}

/// Writes a field that holds a number, or the start of one that holds `number` bytes.
#[apply(hot_shared)]
pub fn put_number(writer: &mut Writer<'_>, key: u32, number: u64) {
    // The widths of the wire types 1 and 5; any other has a varint.
    let fixed_len = (0x40_0080_u32 >> ((key & 7) * 4) & 0xF) as usize;
    let is_varint = fixed_len == 0;
    if is_varint & (!FAVOURS_SPEED | (key >= 0x80) | (number >> 56 != 0)) {
        cold_path();
        return writer.in_one_go(|writer| put_varints(writer, key, number));
    }
    if !FAVOURS_SPEED {
        return writer.tagged_word(key as u8, number, fixed_len);
    }
    // Without a branch, since the types and sizes of a plant's values follow no pattern.
    let more = (number | 1).ilog2() * 37 / 256;
    let varint = scatter(number) | GOES_ON & !u64::MAX.wrapping_shl(8 * more);
    let word = select_unpredictable(is_varint, varint, number);
    let len = select_unpredictable(is_varint, more as usize + 1, fixed_len);
    writer.tagged_word(key as u8, word, len);
}

/// Like [`put_number`], for a varint that is as long as it was in the last metric, such as an alias,
/// a time or a length. There a branch is the faster.
#[apply(hot)]
pub fn put_steady(writer: &mut Writer<'_>, key: u32, number: u64) {
    match number {
        _ if !FAVOURS_SPEED || key >= 0x80 => put_number(writer, key, number),
        ..0x80 => writer.tagged_word(key as u8, number, 1),
        0x80..0x4000 => writer.tagged_word(key as u8, number & 0x7F | 0x80 | number >> 7 << 8, 2),
        // The milliseconds from 1971 to 2109.
        0x8_0000_0000..0x400_0000_0000 => {
            writer.tagged_word(key as u8, scatter(number) | GOES_ON >> 24, 6)
        }
        _ => writer.in_one_go(|writer| put_varints(writer, key, number)),
    }
}

#[apply(apart)]
fn put_varints(writer: &mut Writer<'_>, key: u32, number: u64) {
    for mut number in [key.into(), number] {
        while number >= 0x80 {
            writer.u8(number as u8 | 0x80);
            number >>= 7;
        }
        writer.u8(number as u8);
    }
}

#[apply(hot_shared)]
pub fn put_bytes(writer: &mut Writer<'_>, key: u32, bytes: &[u8]) {
    put_steady(writer, key, bytes.len() as u64);
    writer.bytes(bytes);
}

/// Like [`put_bytes`], but empty bytes are left out.
#[apply(hot_shared)]
pub fn put_any_bytes(writer: &mut Writer<'_>, key: u32, bytes: &[u8]) {
    if !bytes.is_empty() {
        put_bytes(writer, key, bytes);
    }
}

/// Starts a field that holds a message, and returns where that starts, for `fill_in_length`.
#[apply(hot_shared)]
pub fn open_message(writer: &mut Writer<'_>, key: u32) -> usize {
    put_steady(writer, key, 0);
    writer.count()
}

/// Writes a field that holds the message which `write` writes.
#[inline]
pub fn put_message(writer: &mut Writer<'_>, key: u32, write: impl FnOnce(&mut Writer<'_>)) {
    let start = open_message(writer, key);
    write(writer);
    writer.fill_in_length(start);
}
