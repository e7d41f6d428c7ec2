//! Floats to and from decimals, in whole-number arithmetic and without tables.

use super::big::Big;
use super::decimal::{Decimal, write_whole};
use super::{Pen, Rejection};

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
pub struct Float {
    fraction_bits: u32,
    exponent_bits: u32,
}

/// Digits past these only count as "a little more". A float has 17 at most.
const EXACT_DIGITS: usize = 40;

/// Multiplies the ratio of two numbers by `base` to the `power`.
fn scale(above: &mut Big, below: &mut Big, base: u32, power: i32) {
    above.scale(base, power);
    below.scale(base, -power);
}

/// cbindgen:ignore
impl Float {
    pub const SINGLE: Self = Self { fraction_bits: 23, exponent_bits: 8 };
    pub const DOUBLE: Self = Self { fraction_bits: 52, exponent_bits: 11 };

    /// The power of two of the smallest step.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    fn sign_bit(self) -> u64 {
        1 << (self.fraction_bits + self.exponent_bits)
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits)
    }

    /// The bits of the nearest float. It is never infinite, and zero only for a zero.
    #[inline(never)]
    pub fn read(self, decimal: &Decimal<'_>) -> Result<u64, Rejection> {
        let sign = if decimal.is_negative { self.sign_bit() } else { 0 };
        let (mut above, mut below, mut is_more) = (Big::new(0), Big::new(1), false);
        let (mut count, mut power) = (0, decimal.exponent);
        for digit in decimal.digits() {
            if count < EXACT_DIGITS {
                above.push_digit(10, digit.into());
                count += 1;
            } else {
                (is_more, power) = (is_more || digit > 0, power + 1);
            }
        }
        if above.is_zero() {
            return Ok(sign);
        }
        if !(-324..=309).contains(&(power + count as i32)) {
            return Err(Rejection::OutOfRange);
        }
        scale(&mut above, &mut below, 10, power);
        // The ratio is brought under 2, and long division then gives a bit at each step.
        let mut exponent = (above.bits() - below.bits()).max(self.least_exponent());
        scale(&mut above, &mut below, 2, -exponent);
        let mut mantissa = 0_u64;
        loop {
            mantissa = mantissa << 1 | u64::from(above.take(&below));
            above.push_digit(2, 0);
            if mantissa >> self.fraction_bits > 0 || exponent == self.least_exponent() {
                break;
            }
            exponent -= 1;
        }
        let rest = above.compare(&below);
        mantissa += u64::from(rest.is_gt() || rest.is_eq() && (is_more || mantissa & 1 == 1));
        // The mantissa's leading bit, and any carry, count toward the exponent.
        let bits = (((exponent - self.least_exponent()) as u64) << self.fraction_bits) + mantissa;
        if (1..self.infinity()).contains(&bits) {
            Ok(sign | bits)
        } else {
            Err(Rejection::OutOfRange)
        }
    }

    /// Writes a finite float in the fewest digits that read back as it.
    #[inline(never)]
    pub fn write(self, pen: &mut Pen<'_>, bits: u64) {
        if bits & self.sign_bit() != 0 {
            pen.put(b"-");
        }
        let (mut digits, bits) = ([b'0'; 17], bits & !self.sign_bit());
        let (count, point) = if bits == 0 { (1, 1) } else { self.shortest(bits, &mut digits) };
        let is_plain = (-5..=21).contains(&point);
        let whole = if is_plain { point } else { 1 };
        for at in (whole - 1).min(0)..whole.max(count) {
            if at == whole {
                pen.put(b".");
            }
            pen.put(&[digits.get(at as usize).copied().unwrap_or(b'0')]);
        }
        if !is_plain {
            pen.put(b"e");
            write_whole(pen, point < 1, (point - 1).unsigned_abs().into());
        }
    }

    /// Steele and White's free-format method. It gives the number of digits, and how many come
    /// before the point.
    fn shortest(self, bits: u64, digits: &mut [u8]) -> (i32, i32) {
        let steps = (bits >> self.fraction_bits).saturating_sub(1);
        let mantissa = bits - (steps << self.fraction_bits);
        let exponent = self.least_exponent() + steps as i32;
        // Below a power of two the next float is half as far away.
        let is_lopsided = steps > 0 && mantissa == 1 << self.fraction_bits;
        let (mut rest, mut unit) = (Big::new(mantissa * 4), Big::new(4));
        let mut margin = Big::new(if is_lopsided { 1 } else { 2 });
        scale(&mut rest, &mut unit, 2, exponent);
        margin.scale(2, exponent);
        // 1233 / 4096 is just under log10(2). At worst this gives leading zeros, which are dropped.
        let mut point = (((rest.bits() - unit.bits() + 1) * 1233) >> 12) + 2;
        scale(&mut rest, &mut unit, 10, -point);
        margin.scale(10, -point);

        // A decimal halfway to a neighbour reads as the one whose mantissa is even.
        let is_within =
            |gap: &Big, margin: &Big| (gap.compare(margin) as i8) < i8::from(mantissa & 1 == 0);
        let mut count = 0;
        while let Some(place) = digits.get_mut(count) {
            rest.push_digit(10, 0);
            margin.push_digit(10, 0);
            let mut digit = 0;
            while rest.take(&unit) {
                digit += 1;
            }
            let (mut gap, mut upper_margin) = (unit, margin);
            gap.take(&rest);
            upper_margin.scale(2, is_lopsided.into());
            let (may_stay, may_rise) = (is_within(&rest, &margin), is_within(&gap, &upper_margin));
            // Of two that are as near, the even one.
            let is_nearer = (gap.compare(&rest) as i8) < (digit & 1) as i8;
            digit += u8::from(may_rise && (!may_stay || is_nearer));
            *place = b'0' + digit;
            if count == 0 && digit == 0 {
                point -= 1;
            } else {
                count += 1;
                if may_stay || may_rise {
                    break;
                }
            }
        }
        (count as i32, point)
    }
}
