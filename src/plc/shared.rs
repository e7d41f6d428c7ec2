//! What tasks share, none of which can make one wait.
//!
//! A chip without compare-and-swap runs one task. There these are plain cells, which the compiler
//! keeps to one thread.

use crate::engine::{Carver, room_for};

#[cfg(target_has_atomic = "32")]
mod cells {
    use core::sync::atomic::AtomicU32;
    use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};

    /// Only its `try_lock` is used, so nothing spins.
    pub type Lock<T> = spin::mutex::SpinMutex<T>;
    pub type Guard<'a, T> = spin::mutex::SpinMutexGuard<'a, T>;

    #[derive(Default)]
    pub struct Word(AtomicU32);

    impl Word {
        #[inline]
        pub fn get(&self) -> u32 {
            self.0.load(Acquire)
        }

        #[inline]
        pub fn set(&self, value: u32) {
            self.0.store(value, Release);
        }

        /// Gives the old value.
        #[inline]
        pub fn add(&self, amount: u32) -> u32 {
            self.0.fetch_add(amount, AcqRel)
        }

        #[inline]
        pub fn set_bits(&self, bits: u32) {
            self.0.fetch_or(bits, AcqRel);
        }

        #[inline]
        pub fn clear_bits(&self, bits: u32) {
            self.0.fetch_and(!bits, AcqRel);
        }

        /// Does nothing if another task has changed it from `old`.
        pub fn replace(&self, old: u32, new: u32) {
            self.0.compare_exchange(old, new, AcqRel, Acquire).ok();
        }
    }
}

#[cfg(not(target_has_atomic = "32"))]
mod cells {
    use core::cell::{Cell, RefCell};

    pub struct Lock<T>(RefCell<T>);
    pub type Guard<'a, T> = core::cell::RefMut<'a, T>;

    impl<T> Lock<T> {
        pub fn new(value: T) -> Self {
            Self(RefCell::new(value))
        }

        pub fn try_lock(&self) -> Option<Guard<'_, T>> {
            self.0.try_borrow_mut().ok()
        }
    }

    #[derive(Default)]
    pub struct Word(Cell<u32>);

    impl Word {
        pub fn get(&self) -> u32 {
            self.0.get()
        }

        pub fn set(&self, value: u32) {
            self.0.set(value);
        }

        pub fn add(&self, amount: u32) -> u32 {
            self.0.replace(self.get().wrapping_add(amount))
        }

        pub fn set_bits(&self, bits: u32) {
            self.set(self.get() | bits);
        }

        pub fn clear_bits(&self, bits: u32) {
            self.set(self.get() & !bits);
        }

        pub fn replace(&self, _old: u32, new: u32) {
            self.set(new);
        }
    }
}

pub use cells::{Guard, Lock, Word};

/// A set of small numbers.
#[derive(Clone, Copy)]
pub struct Bits<'m>(&'m [Word]);

impl<'m> Bits<'m> {
    pub const fn size(count: u16) -> usize {
        room_for::<Word>(count.div_ceil(32))
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16) -> Option<Self> {
        Some(Self(carver.table_with(count.div_ceil(32).into(), |_, _| Some(Word::default()))?))
    }

    #[inline]
    fn place(self, number: u16) -> Option<(&'m Word, u32)> {
        Some((self.0.get(usize::from(number / 32))?, 1 << (number % 32)))
    }

    #[inline]
    pub fn has(self, number: u16) -> bool {
        self.place(number).is_some_and(|(word, bit)| word.get() & bit != 0)
    }

    #[inline]
    pub fn insert(self, number: u16) {
        if let Some((word, bit)) = self.place(number) {
            word.set_bits(bit);
        }
    }

    #[inline]
    pub fn remove(self, number: u16) {
        if let Some((word, bit)) = self.place(number) {
            word.clear_bits(bit);
        }
    }

    #[inline]
    pub fn members(self) -> impl Iterator<Item = u16> {
        numbers(self.0.iter().map(Word::get))
    }

    /// What is not in the set, from `first` up to a multiple of 32.
    pub fn others(self, first: u16) -> impl Iterator<Item = u16> {
        let words = self.0.iter().skip(usize::from(first / 32)).map(|word| !word.get());
        numbers(words).map(move |it| it.wrapping_add(first & !31)).filter(move |&it| it >= first)
    }

    /// Empties the set into one that a single task owns, and says whether it had any member.
    #[inline]
    pub fn drain_into(self, plain: &mut [u32]) -> bool {
        let mut any = false;
        for (word, plain) in self.0.iter().zip(plain) {
            let bits = word.get();
            if bits != 0 {
                word.clear_bits(bits);
                (*plain, any) = (*plain | bits, true);
            }
        }
        any
    }
}

/// The places of the bits that are set in a run of words.
#[inline]
pub fn numbers(mut words: impl Iterator<Item = u32>) -> impl Iterator<Item = u16> {
    let (mut first, mut bits) = (0_u16.wrapping_sub(32), 0_u32);
    core::iter::from_fn(move || {
        while bits == 0 {
            (first, bits) = (first.wrapping_add(32), words.next()?);
        }
        let lowest = bits.trailing_zeros() as u16;
        bits &= bits - 1;
        Some(first | lowest)
    })
}

/// The time by which a block must be called again, or else count as gone.
#[derive(Default)]
pub struct Lease(Word);

impl Lease {
    const LONGEST_MS: u32 = 3_600_000;

    /// Allows four periods, so that a slow task keeps its own.
    #[inline]
    pub fn renew(&self, now_ms: u32, period_ms: u32, least_ms: u32) {
        let span = period_ms.min(Self::LONGEST_MS / 4).wrapping_mul(4).max(least_ms);
        self.0.set(now_ms.wrapping_add(span) | 1);
    }

    /// One that was never renewed gets `grace_ms` from the first time that this is asked.
    #[inline]
    pub fn holds(&self, now_ms: u32, grace_ms: u32) -> bool {
        let end = self.0.get();
        end != 0 && end.wrapping_sub(now_ms).cast_signed() >= 0
            || self.is_new(end, now_ms, grace_ms)
    }

    #[cold]
    fn is_new(&self, end: u32, now_ms: u32, grace_ms: u32) -> bool {
        if end == 0 {
            self.0.replace(end, now_ms.wrapping_add(grace_ms) | 1);
        } else if now_ms.wrapping_sub(end) > 2 * Self::LONGEST_MS {
            // Or the clock would come round to it.
            self.0.replace(end, now_ms.wrapping_sub(Self::LONGEST_MS) | 1);
        }
        end == 0
    }

    #[cfg(feature = "openplc")]
    pub fn forget(&self) {
        self.0.set(0);
    }
}

/// The milliseconds from `then` to `now`, or 0 if another task's reading of the clock was ahead.
#[inline]
pub fn elapsed(then_ms: u32, now_ms: u32) -> u32 {
    now_ms.wrapping_sub(then_ms).cast_signed().max(0).cast_unsigned()
}
