//! Whole numbers that are wide enough to convert any float exactly.

use core::cmp::Ordering;

/// The widest is four times 10^364, the divisor of 40 digits at the smallest exponent.
const LIMBS: usize = 39;

/// Its lowest limb comes first. Those past `len` are zero, and the one before is not.
#[derive(Clone, Copy)]
pub struct Big {
    limbs: [u32; LIMBS],
    len: usize,
}

impl Big {
    pub fn new(value: u64) -> Self {
        let mut big = Self { limbs: [0; LIMBS], len: 0 };
        big.push_digit(1, (value >> 32) as u32);
        big.scale(2, 32);
        big.push_digit(1, value as u32);
        big
    }

    pub fn is_zero(&self) -> bool {
        self.len == 0
    }

    pub fn bits(&self) -> i32 {
        let top = self.limbs.get(self.len.wrapping_sub(1));
        top.map_or(0, |top| self.len as i32 * 32 - top.leading_zeros() as i32)
    }

    /// Multiplies by `base`, and adds `digit`.
    #[inline(never)]
    pub fn push_digit(&mut self, base: u32, digit: u32) {
        let mut carry = digit;
        for limb in self.limbs.iter_mut().take(self.len) {
            let wide = u64::from(*limb) * u64::from(base) + u64::from(carry);
            (*limb, carry) = (wide as u32, (wide >> 32) as u32);
        }
        if let Some(top) = self.limbs.get_mut(self.len).filter(|_| carry > 0) {
            *top = carry;
            self.len += 1;
        }
    }

    /// Multiplies by `base`, of at most 10, to the `power`, if that is positive.
    #[inline(never)]
    pub fn scale(&mut self, base: u32, mut power: i32) {
        while power > 0 {
            let mut factor = 1;
            while power > 0 && factor < u32::MAX / 10 {
                (factor, power) = (factor * base, power - 1);
            }
            self.push_digit(factor, 0);
        }
    }

    #[inline(never)]
    pub fn compare(&self, other: &Self) -> Ordering {
        let pairs = self.limbs.iter().zip(&other.limbs).take(self.len.max(other.len));
        pairs.fold(Ordering::Equal, |lower, (ours, theirs)| ours.cmp(theirs).then(lower))
    }

    /// Takes `other` away if it is no larger, and says whether it was.
    #[inline(never)]
    pub fn take(&mut self, other: &Self) -> bool {
        if self.compare(other).is_lt() {
            return false;
        }
        let (mut borrow, mut len) = (false, 0);
        for (at, (ours, &theirs)) in
            self.limbs.iter_mut().zip(&other.limbs).take(self.len).enumerate()
        {
            (*ours, borrow) = ours.borrowing_sub(theirs, borrow);
            if *ours > 0 {
                len = at + 1;
            }
        }
        self.len = len;
        true
    }
}
