//! The syntax of a number, and whole numbers.

use super::{Pen, Rejection};

/// A number as it was written: its digits, read as one whole number, times ten to `exponent`.
pub struct Decimal<'a> {
    pub is_negative: bool,
    pub exponent: i32,
    whole: &'a [u8],
    fraction: &'a [u8],
}

/// Longer text is refused, which keeps every sum of exponents and lengths small.
const LONGEST: usize = 1024;

impl<'a> Decimal<'a> {
    /// Takes all of `text`, which has a sign, digits, one decimal mark and an exponent at most.
    pub fn new(mut text: &'a [u8], decimal_comma: bool) -> Option<Self> {
        if text.len() > LONGEST {
            return None;
        }
        let (is_negative, whole) = (sign(&mut text), digits(&mut text));
        let has_mark = eat(&mut text, b'.') || decimal_comma && eat(&mut text, b',');
        let fraction = if has_mark { digits(&mut text) } else { &[] };
        let mut exponent = 0;
        if eat(&mut text, b'e') || eat(&mut text, b'E') {
            let (is_negative, digits) = (sign(&mut text), digits(&mut text));
            digits.first()?;
            let size =
                digits.iter().fold(0, |sum, digit| (sum * 10 + i32::from(digit - b'0')).min(9999));
            exponent = if is_negative { -size } else { size };
        }
        exponent -= fraction.len() as i32;
        let is_number = text.is_empty() && whole.len() + fraction.len() > 0;
        is_number.then_some(Self { is_negative, exponent, whole, fraction })
    }

    /// Its digits, from the first that is not zero.
    pub fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole
            .iter()
            .chain(self.fraction)
            .map(|digit| digit - b'0')
            .skip_while(|&digit| digit == 0)
    }

    /// Its size, if it is whole: `20.0` is, and `20.5` is not.
    pub fn magnitude(&self) -> Result<u64, Rejection> {
        let (mut digits, mut sum) = (self.digits(), 0_u64);
        for _ in 0..self.digits().count() as i32 + self.exponent {
            let digit = digits.next().unwrap_or(0).into();
            sum = sum
                .checked_mul(10)
                .and_then(|sum| sum.checked_add(digit))
                .ok_or(Rejection::OutOfRange)?;
        }
        if digits.all(|digit| digit == 0) { Ok(sum) } else { Err(Rejection::NotAValue) }
    }
}

/// Steps over `byte` if it comes next.
pub fn eat(text: &mut &[u8], byte: u8) -> bool {
    text.first() == Some(&byte) && text.split_off_first().is_some()
}

fn sign(text: &mut &[u8]) -> bool {
    !eat(text, b'+') && eat(text, b'-')
}

fn digits<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    text.split_off(..count).unwrap_or_default()
}

pub fn write_whole(pen: &mut Pen<'_>, is_negative: bool, mut magnitude: u64) {
    if is_negative {
        pen.put(b"-");
    }
    let start = pen.len;
    while magnitude > 0 || pen.len == start {
        pen.put(&[b'0' + (magnitude % 10) as u8]);
        magnitude /= 10;
    }
    pen.reverse_from(start);
}
