//! Reads a payload as a value of one type.

use super::decimal::Decimal;
use super::float::Float;
use super::{Kind, Payload, Pen, Value, path};
use crate::protocol::wire::copy_to;

/// Why a payload gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Rejection {
    /// The text is not a value of the type; JSON needs a path, and a decimal comma its option.
    NotAValue = 1,
    /// The number is too large or too small for the type.
    OutOfRange = 2,
    /// There is a path, but the payload is not whole JSON of at most 32 levels.
    NotJson = 3,
    /// The JSON has nothing at the path, or null.
    NothingAtPath = 4,
    /// The text is longer than its variable, or the message than the receive buffer.
    TooLong = 5,
}

impl core::error::Error for Rejection {}

/// How to read a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format<'a> {
    /// The type that it must have.
    pub kind: Kind,
    /// Where the value is in JSON: keys and array indices joined by dots, such as `tanks.0.level`.
    /// A backslash makes the next character part of a key. It is empty for plain text.
    pub path: &'a [u8],
    /// Whether `21,5` is a number too.
    pub decimal_comma: bool,
}

impl Format<'_> {
    /// Plain text of this type.
    pub const fn plain(kind: Kind) -> Self {
        Self { kind, path: &[], decimal_comma: false }
    }

    /// Reads a payload into `room`, which has the [`Kind::size`] at least.
    pub fn read<'r>(&self, payload: &[u8], room: &'r mut [u8]) -> Result<Value<'r>, Rejection> {
        let len = self.store(payload, room)?;
        room.get(..len).and_then(|bytes| Value::load(self.kind, bytes)).ok_or(Rejection::NotAValue)
    }

    /// Writes the value's bytes and gives their number, or else leaves `room` alone.
    pub(crate) fn store(&self, payload: &[u8], room: &mut [u8]) -> Result<usize, Rejection> {
        self.store_from(&mut Payload::new(payload), room)
    }

    /// The same, from a payload that has other values too.
    pub(crate) fn store_from(
        &self,
        payload: &mut Payload<'_>,
        room: &mut [u8],
    ) -> Result<usize, Rejection> {
        let (text, is_quoted) = match payload.find(self.path)? {
            [b'"', inside @ .., b'"'] if !self.path.is_empty() => (inside, true),
            text => (text, false),
        };
        if self.kind == Kind::Text {
            return store_text(text, is_quoted, room);
        }
        self.scalar(text.trim_ascii())?
            .with_bytes(|bytes| copy_to(room, bytes).map(|_| bytes.len()))
            .ok_or(Rejection::TooLong)
    }

    fn scalar(&self, text: &[u8]) -> Result<Value<'static>, Rejection> {
        if self.kind == Kind::Bool {
            let is_any =
                |words: [&[u8]; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
            let truth = is_any([b"true", b"on", b"1"]);
            let is_known = truth || is_any([b"false", b"off", b"0"]);
            return is_known.then_some(Value::Bool(truth)).ok_or(Rejection::NotAValue);
        }
        let decimal = Decimal::new(text, self.decimal_comma).ok_or(Rejection::NotAValue)?;
        match self.kind {
            #[cfg(not(any(target_os = "none", feature = "small")))]
            Kind::F32 | Kind::F64 if let Some(value) = super::quick::read(&decimal, self.kind) => {
                Ok(value)
            }
            Kind::F32 => Ok(f32::from_bits(Float::SINGLE.read(&decimal)? as u32).into()),
            Kind::F64 => Ok(f64::from_bits(Float::DOUBLE.read(&decimal)?).into()),
            kind => integer(kind, decimal.is_negative, decimal.magnitude()?)
                .ok_or(Rejection::OutOfRange),
        }
    }
}

fn integer(kind: Kind, is_negative: bool, magnitude: u64) -> Option<Value<'static>> {
    let unsigned = (!is_negative || magnitude == 0).then_some(magnitude);
    let signed =
        if is_negative { 0_i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() };
    Some(match kind {
        Kind::I8 => Value::I8(signed?.try_into().ok()?),
        Kind::I16 => Value::I16(signed?.try_into().ok()?),
        Kind::I32 => Value::I32(signed?.try_into().ok()?),
        Kind::I64 => Value::I64(signed?),
        Kind::U8 => Value::U8(unsigned?.try_into().ok()?),
        Kind::U16 => Value::U16(unsigned?.try_into().ok()?),
        Kind::U32 => Value::U32(unsigned?.try_into().ok()?),
        _ => Value::U64(unsigned?),
    })
}

fn store_text(text: &[u8], is_quoted: bool, room: &mut [u8]) -> Result<usize, Rejection> {
    if str::from_utf8(text).is_err() || text.contains(&0) {
        return Err(Rejection::NotAValue);
    }
    let write = |room: &mut [u8]| {
        let mut pen = Pen::new(room);
        match is_quoted {
            true => {
                path::unescape(text, &mut |bytes| pen.put(bytes)).ok_or(Rejection::NotAValue)?
            }
            false => pen.put(text),
        }
        Ok(pen.len)
    };
    // It is measured first, so that a refusal leaves the old text whole.
    if write(&mut [])? > room.len() { Err(Rejection::TooLong) } else { write(room) }
}
