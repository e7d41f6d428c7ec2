//! Between the six types of the blocks and the many of Sparkplug.
//!
//! Floats are converted by their bits, since not every chip's compiler has helpers for that.

use crate::app::{Kind, Value};
use crate::plc::ErrorId;

/// The same value as one of `kind`. A float may lose its last digits, and an integer loses none.
pub fn convert(value: Value<'_>, kind: Kind) -> Result<Value<'_>, ErrorId> {
    let signed =
        |number: i64| Number { is_negative: number < 0, size: number.unsigned_abs(), power: 0 };
    let unsigned = |size| Number { is_negative: false, size, power: 0 };
    let number = match (value, kind) {
        _ if !value.is_finite() => return Err(ErrorId::NotAValue),
        _ if value.kind() == kind => return Ok(value),
        (Value::F32(number), Kind::F64) => {
            return DOUBLE.join(SINGLE.split(number.to_bits().into()));
        }
        (Value::F64(number), Kind::F32) => return SINGLE.join(DOUBLE.split(number.to_bits())),
        (Value::I8(number), _) => signed(number.into()),
        (Value::I16(number), _) => signed(number.into()),
        (Value::I32(number), _) => signed(number.into()),
        (Value::I64(number), _) => signed(number),
        (Value::U8(number), _) => unsigned(number.into()),
        (Value::U16(number), _) => unsigned(number.into()),
        (Value::U32(number), _) => unsigned(number.into()),
        (Value::U64(number), _) => unsigned(number),
        _ => return Err(ErrorId::WrongType),
    };
    let value = match kind {
        Kind::I8 => number.whole().map(Value::I8),
        Kind::I16 => number.whole().map(Value::I16),
        Kind::I32 => number.whole().map(Value::I32),
        Kind::I64 => number.whole().map(Value::I64),
        Kind::U8 => number.whole().map(Value::U8),
        Kind::U16 => number.whole().map(Value::U16),
        Kind::U32 => number.whole().map(Value::U32),
        Kind::U64 => number.whole().map(Value::U64),
        // A float holds every integer up to two to the power of its digits.
        Kind::F32 if number.size <= 1 << f32::MANTISSA_DIGITS => return SINGLE.join(number),
        Kind::F64 if number.size <= 1 << f64::MANTISSA_DIGITS => return DOUBLE.join(number),
        Kind::F32 | Kind::F64 => None,
        Kind::Bool | Kind::Text => return Err(ErrorId::WrongType),
    };
    value.ok_or(ErrorId::OutOfRange)
}

/// Its size times two to its power.
#[derive(Clone, Copy)]
struct Number {
    is_negative: bool,
    size: u64,
    power: i32,
}

impl Number {
    fn whole<T: TryFrom<i64> + TryFrom<u64>>(self) -> Option<T> {
        match self.is_negative {
            true => self.size.cast_signed().wrapping_neg().try_into().ok(),
            false => self.size.try_into().ok(),
        }
    }
}

/// A format of IEEE 754.
struct Format {
    fraction_bits: u32,
    sign: u64,
    /// That of the lowest bit of its least numbers.
    least_power: i32,
}

const SINGLE: Format = Format { fraction_bits: 23, sign: 1 << 31, least_power: -149 };
const DOUBLE: Format = Format { fraction_bits: 52, sign: 1 << 63, least_power: -1074 };

impl Format {
    /// An exponent of 1 or more stands for a leading 1, and each further one for a power.
    fn split(&self, bits: u64) -> Number {
        let rest = bits & !self.sign;
        let steps = (rest >> self.fraction_bits).saturating_sub(1);
        let (size, power) = (rest - (steps << self.fraction_bits), self.least_power + steps as i32);
        Number { is_negative: bits != rest, size, power }
    }

    /// The nearest float, and of two the even one.
    fn join(&self, Number { is_negative, size, power }: Number) -> Result<Value<'static>, ErrorId> {
        let digits = size.checked_ilog2().map(|top| top as i32 - self.fraction_bits as i32);
        let its_power = digits.map_or(self.least_power, |it| self.least_power.max(power + it));
        let kept = match (its_power - power).clamp(-63, 63) {
            shift @ ..=0 => size << -shift,
            shift => (size + (1 << (shift - 1)) - 1 + (size >> shift & 1)) >> shift,
        };
        let bits = (((its_power - self.least_power) as u64) << self.fraction_bits) + kept;
        let signed = if is_negative { bits | self.sign } else { bits };
        match bits < self.sign - (1 << self.fraction_bits) {
            true if self.sign == SINGLE.sign => Ok(Value::F32(f32::from_bits(signed as u32))),
            true => Ok(Value::F64(f64::from_bits(signed))),
            false => Err(ErrorId::OutOfRange),
        }
    }
}
