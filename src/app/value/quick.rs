//! Floats of everyday size, tens of times faster than `float` converts any. Firmware does without.

use super::decimal::Decimal;
use super::{Kind, Pen, Value};

/// Writes a finite float that needs no exponent, and says whether it was one.
#[inline]
pub fn write(pen: &mut Pen<'_>, value: Value<'_>) -> bool {
    let mut buffer = zmij::Buffer::new();
    let text = match value {
        Value::F32(number) => buffer.format_finite(number).as_bytes(),
        Value::F64(number) => buffer.format_finite(number).as_bytes(),
        _ => return false,
    };
    let is_plain = !text.iter().rev().take(5).any(|&byte| byte == b'e');
    if is_plain {
        pen.put(text.strip_suffix(b".0").unwrap_or(text));
    }
    is_plain
}

/// The nearest float to a decimal of up to 19 digits, within 27 places of the point.
#[inline]
pub fn read(decimal: &Decimal<'_>, kind: Kind) -> Option<Value<'static>> {
    let push = |sum: u64, digit: u8| sum.checked_mul(10)?.checked_add(digit.into());
    let whole = u128::from(decimal.digits().try_fold(0, push).filter(|&whole| whole > 0)?);
    let fives = u128::from(5_u64.checked_pow(decimal.exponent.unsigned_abs())?);
    // A quotient keeps at least 63 bits, and its last says whether any were lost. So the one
    // rounding, to a float, is that of the exact number.
    let (wide, twos) = if decimal.exponent >= 0 {
        (whole * fives, decimal.exponent)
    } else {
        let shift = whole.leading_zeros() - 1;
        let quotient = (whole << shift).checked_div(fives)?;
        (quotient | u128::from(quotient * fives != whole << shift), decimal.exponent - shift as i32)
    };
    let sign = if decimal.is_negative { -1.0 } else { 1.0 };
    let scale = sign * f64::from_bits(((1023 + twos) as u64) << 52);
    match kind {
        Kind::F64 => Some(Value::F64(wide as f64 * scale)),
        Kind::F32 => Some((f64::from(wide as f32) * scale) as f32)
            .filter(|it| it.is_finite())
            .map(Value::F32),
        _ => None,
    }
}
