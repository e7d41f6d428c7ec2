//! What a pin holds, and the same in the terms of the layers below.

use crate::app::{Kind, Value};
use crate::plc::ErrorId;

/// The value of a pin of the type in its block's name: a number or a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Datum<'a> {
    /// As in [`Pins::number`](super::Pins::number).
    pub number: u64,
    /// The bytes of a STRING.
    pub text: &'a [u8],
}

impl<'a> Datum<'a> {
    pub(in crate::plc) fn value(self, kind: Kind) -> Result<Value<'a>, ErrorId> {
        Ok(match kind {
            Kind::Bool => Value::Bool(self.number != 0),
            Kind::I16 => Value::I16(self.number as i16),
            Kind::F32 => Value::F32(f32::from_bits(self.number as u32)),
            Kind::F64 => Value::F64(f64::from_bits(self.number)),
            Kind::Text => Value::load(kind, self.text).ok_or(ErrorId::NotUtf8)?,
            _ => Value::I32(self.number as i32),
        })
    }

    pub(in crate::plc) fn of(value: Value<'a>) -> Self {
        let (number, text) = match value {
            Value::Bool(truth) => (truth.into(), ""),
            Value::I16(number) => (number as u64, ""),
            Value::I32(number) => (number as u64, ""),
            Value::F32(number) => (number.to_bits().into(), ""),
            Value::F64(number) => (number.to_bits(), ""),
            Value::Text(text) => (0, text),
            _ => (0, ""),
        };
        Self { number, text: text.as_bytes() }
    }
}

/// A TIME, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

impl Time {
    const MILLISECOND: u32 = 1_000_000;

    #[inline]
    pub(in crate::plc) fn from_ms(ms: u32) -> Self {
        Self(i64::from(ms) * i64::from(Self::MILLISECOND))
    }

    pub(in crate::plc) fn from_us(us: u32) -> Self {
        Self(i64::from(us) * 1000)
    }

    /// Whether it is from 0 to 49 days, as every TIME input must be.
    #[inline]
    pub(in crate::plc) fn check(self) -> Result<Self, ErrorId> {
        let range = Self(0)..Self::from_ms(u32::MAX);
        if range.contains(&self) { Ok(self) } else { Err(ErrorId::InvalidTime) }
    }

    /// Rounded up, since 0 means never.
    pub(in crate::plc) fn ms(self) -> Result<u32, ErrorId> {
        Ok(self.check()?.0.cast_unsigned().div_ceil(Self::MILLISECOND.into()) as u32)
    }
}
