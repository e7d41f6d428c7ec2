//! Cuts the caller's one block of memory into typed tables.

#![allow(unsafe_code)]

use core::mem::{ManuallyDrop, MaybeUninit};
use core::num::NonZeroU16;
use core::ops::{Deref, DerefMut};
use core::ptr::from_ref;
use core::slice::{from_raw_parts, from_raw_parts_mut};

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
#[inline]
pub const fn room_for<T>(count: u16) -> usize {
    (count as usize).saturating_mul(size_of::<T>()).saturating_add(align_of::<T>() - 1)
}

/// The bytes of a part with `tables`, which takes none if it is to hold no items.
#[inline]
pub(super) const fn room_if_any<T>(items: u16, tables: usize) -> usize {
    if items == 0 { 0 } else { room_for::<T>(1).saturating_add(tables) }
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
        let bytes = self.take(count.checked_mul(size_of::<T>())?, align_of::<T>())?;
        // SAFETY: any bytes can be read as `MaybeUninit`.
        repeat(bytes, unsafe { from_raw_parts(from_ref(&value).cast(), size_of::<T>()) });
        // SAFETY: `take` gave up, for all of 'm, bytes aligned for `T`, which now hold `count`.
        Some(unsafe { from_raw_parts_mut(bytes.as_mut_ptr().cast(), count) })
    }

    /// Like [`table`](Self::table), but there is none of no items.
    #[inline]
    pub(super) fn table_if_any<T: Copy>(&mut self, count: u16, value: T) -> Option<&'m mut [T]> {
        self.table(NonZeroU16::new(count)?.get().into(), value)
    }

    /// Takes a table of `count` items that `make` gives, and which may take memory of their own.
    /// They are never dropped.
    pub fn table_with<T>(
        &mut self,
        count: usize,
        mut make: impl FnMut(&mut Self, usize) -> Option<T>,
    ) -> Option<&'m mut [T]> {
        let bytes = self.take(count.checked_mul(size_of::<T>())?, align_of::<T>())?;
        // SAFETY: `take` gave up, for all of 'm, enough bytes for them, aligned for `T`.
        let places: &mut [MaybeUninit<T>] =
            unsafe { from_raw_parts_mut(bytes.as_mut_ptr().cast(), count) };
        for (number, place) in places.iter_mut().enumerate() {
            place.write(make(self, number)?);
        }
        // SAFETY: every place has just been written.
        Some(unsafe { places.assume_init_mut() })
    }

    /// Takes the place for one value.
    pub fn place<T>(&mut self) -> Option<&'m mut MaybeUninit<T>> {
        let start = self.take(size_of::<T>(), align_of::<T>())?.as_mut_ptr();
        // SAFETY: `take` gave up, for all of 'm, enough bytes for a `T`, aligned for it.
        Some(unsafe { &mut *start.cast() })
    }

    /// Takes the place for one value, and puts it there.
    #[inline]
    pub fn put<T>(&mut self, value: T) -> Option<&'m mut T> {
        Some(self.place()?.write(value))
    }

    /// All that has not been taken.
    pub fn rest(self) -> &'m mut [MaybeUninit<u8>] {
        self.0
    }

    /// Takes `len` zero bytes.
    #[apply(shared)]
    pub fn bytes(&mut self, len: usize) -> Option<&'m mut [u8]> {
        let bytes = self.take(len, 1)?;
        bytes.fill(MaybeUninit::new(0));
        // SAFETY: every byte has just been written.
        Some(unsafe { bytes.assume_init_mut() })
    }

    #[apply(shared)]
    fn take(&mut self, len: usize, align: usize) -> Option<&'m mut [MaybeUninit<u8>]> {
        let padding = self.0.as_ptr().addr().wrapping_neg() & (align - 1);
        self.0.split_off_mut(..padding)?;
        self.0.split_off_mut(..len)
    }
}

/// Owns a value that lies in a block, as a `Box` owns one on the heap.
pub(crate) struct Placed<'m, T>(&'m mut ManuallyDrop<T>);

impl<'m, T> Placed<'m, T> {
    #[inline(always)]
    pub fn new(place: &'m mut MaybeUninit<ManuallyDrop<T>>, value: T) -> Self {
        Self(place.write(ManuallyDrop::new(value)))
    }

    pub fn into_inner(self) -> T {
        // SAFETY: this has the only way to the value, and is neither used nor dropped afterwards.
        unsafe { ManuallyDrop::take(ManuallyDrop::new(self).0) }
    }
}

impl<T> Deref for Placed<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Placed<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T> Drop for Placed<'_, T> {
    fn drop(&mut self) {
        // SAFETY: this has the only way to the value, and is not used afterwards.
        unsafe { ManuallyDrop::drop(self.0) };
    }
}

/// Fills `bytes` with copies of `item`. One loop serves the tables of every type.
#[inline(never)]
fn repeat(mut bytes: &mut [MaybeUninit<u8>], item: &[MaybeUninit<u8>]) {
    while !bytes.is_empty()
        && let Some(place) = bytes.split_off_mut(..item.len())
    {
        place.copy_from_slice(item);
    }
}
