//! The number of an item in a slab, typed so that it fits no other slab.

use core::marker::PhantomData;
use core::num::NonZero;

/// Wide enough to count the items of any slab. Firmware saves RAM with a narrow one.
#[cfg(any(target_os = "none", feature = "small"))]
pub type Count = u16;
#[cfg(not(any(target_os = "none", feature = "small")))]
pub type Count = u32;

pub struct Id<T>(NonZero<Count>, PhantomData<fn() -> T>);

impl<T> Id<T> {
    /// That of the item at this place, which counts from 0.
    #[inline]
    pub fn at(place: usize) -> Option<Self> {
        Some(Self(NonZero::new(Count::try_from(place.wrapping_add(1)).ok()?)?, PhantomData))
    }

    #[inline]
    pub fn place(self) -> usize {
        self.0.get() as usize - 1
    }

    /// Its place, as a key or a part of one.
    #[inline]
    pub fn number(self) -> u32 {
        self.place() as u32
    }

    pub fn from_number(number: u32) -> Option<Self> {
        Self::at(usize::try_from(number).ok()?)
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// It stands only in items that are not in use.
impl<T> Default for Id<T> {
    fn default() -> Self {
        Self(NonZero::<Count>::MAX, PhantomData)
    }
}

/// A byte string in a pool. The default is the empty one.
#[derive(Clone, Copy, Default)]
pub struct Blob(pub(super) Option<Id<Blob>>);

impl Blob {
    /// Whether it is the empty string.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }
}
