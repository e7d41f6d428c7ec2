//! Cuts the caller's one block of memory into typed tables.

#![allow(unsafe_code)]

use core::mem::MaybeUninit;

use crate::tuning::shared;

/// A block of `N` bytes, for the stack or a static. It may start anywhere and hold anything.
#[derive(Debug)]
pub struct Memory<const N: usize>([MaybeUninit<u8>; N]);

impl<const N: usize> Memory<N> {
    /// A block that costs nothing to make.
    pub const fn new() -> Self {
        Self([MaybeUninit::uninit(); N])
    }

    /// The block, to be carved.
    pub const fn block(&mut self) -> &mut [MaybeUninit<u8>] {
        &mut self.0
    }
}

impl<const N: usize> Default for Memory<N> {
    fn default() -> Self {
        Self::new()
    }
}

/// The bytes that `count` items need in a block, wherever they start.
pub const fn room_for<T>(count: usize) -> usize {
    count.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>() - 1)
}

/// A sum of sizes. One that no memory can hold stays `usize::MAX`.
pub const fn total(mut sizes: &[usize]) -> usize {
    let mut sum = 0_usize;
    while let [size, rest @ ..] = sizes {
        (sum, sizes) = (sum.saturating_add(*size), rest);
    }
    sum
}

/// What is left of a block.
#[derive(Debug)]
pub struct Carver<'m>(&'m mut [MaybeUninit<u8>]);

impl<'m> Carver<'m> {
    /// Starts on a whole block.
    pub fn new(block: &'m mut [MaybeUninit<u8>]) -> Self {
        Self(block)
    }

    /// Takes a table of `count` copies of `value`. Writing all of it now also brings in its
    /// pages, so that no scan meets a page fault.
    #[inline]
    pub fn table<T: Copy>(&mut self, count: usize, value: T) -> Option<&'m mut [T]> {
        let start = self.take(count, size_of::<T>(), align_of::<T>())?.as_mut_ptr();
        // SAFETY: `take` gave up, for all of 'm, enough bytes for `count` items, aligned for `T`.
        let table = unsafe { core::slice::from_raw_parts_mut(start.cast(), count) };
        table.fill(MaybeUninit::new(value));
        // SAFETY: every item has just been written.
        Some(unsafe { table.assume_init_mut() })
    }

    /// Takes the place for one value.
    pub fn place<T>(&mut self) -> Option<&'m mut MaybeUninit<T>> {
        let start = self.take(1, size_of::<T>(), align_of::<T>())?.as_mut_ptr();
        // SAFETY: `take` gave up, for all of 'm, enough bytes for a `T`, aligned for it.
        Some(unsafe { &mut *start.cast() })
    }

    /// All that has not been taken.
    pub fn rest(self) -> &'m mut [MaybeUninit<u8>] {
        self.0
    }

    /// Takes `len` zero bytes.
    #[apply(shared)]
    pub fn bytes(&mut self, len: usize) -> Option<&'m mut [u8]> {
        self.table(len, 0)
    }

    #[apply(shared)]
    fn take(
        &mut self,
        count: usize,
        size: usize,
        align: usize,
    ) -> Option<&'m mut [MaybeUninit<u8>]> {
        let padding = self.0.as_ptr().addr().wrapping_neg() & (align - 1);
        self.0.split_off_mut(..padding)?;
        self.0.split_off_mut(..count.checked_mul(size)?)
    }
}
