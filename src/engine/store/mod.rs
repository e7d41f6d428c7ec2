//! Collections for state that comes and goes, over memory of either kind.
//!
//! A [`Backend`] supplies tables and pools of bytes, each with a limit. [`Carved`] cuts them out of
//! the caller's block, and `Grown` takes them from the heap as they fill. Slabs, maps, lists and
//! the timer wheel are written once, on top of those two things.

mod carved;
#[cfg(feature = "std")]
mod grown;
#[doc(hidden)]
mod id;
#[doc(hidden)]
mod list;
#[doc(hidden)]
mod map;
#[doc(hidden)]
#[allow(clippy::len_without_is_empty)]
mod slab;
mod vacancies;
#[doc(hidden)]
#[allow(clippy::new_without_default)]
mod wheel;

use core::ops::DerefMut;

pub use carved::Carved;
#[cfg(feature = "std")]
pub use grown::Grown;
pub use id::Blob;
pub(crate) use {id::Count, list::linked};
// These are public only for the tests.
pub(crate) use slab::indexed;
#[doc(hidden)]
pub use {
    id::Id,
    list::{Linked, Links, List},
    map::Map,
    slab::Slab,
    wheel::{Alarm, Timed, Wheel},
};

/// Where tables and bytes come from.
pub trait Backend {
    /// A table of items.
    type Table<T: Item>: Table<T>;
    /// One item that is seldom used, and so is kept apart from its owner.
    type Apart<T: Item>: DerefMut<Target = T>;
    /// A pool of byte strings.
    type Blobs: Blobs;

    /// An empty table for up to `most` items.
    fn table<T: Item>(&mut self, most: u32) -> Option<Self::Table<T>>;

    /// The place for one item.
    fn apart<T: Item>(&mut self) -> Option<Self::Apart<T>>;

    /// An empty pool for up to `most` strings, of up to `bytes` in all.
    fn blobs(&mut self, most: u32, bytes: u32) -> Option<Self::Blobs>;
}

/// What a table holds. The default value stands in a place that is not in use.
pub trait Item: Copy + Default + 'static {}

impl<T: Copy + Default + 'static> Item for T {}

/// A row of items that grows up to a limit.
pub trait Table<T>: DerefMut<Target = [T]> {
    /// Makes sure that `more` items can be pushed.
    fn reserve(&mut self, more: usize) -> Option<()>;

    /// Appends an item, if there is room.
    fn push(&mut self, item: T) -> Option<()>;

    /// Removes the last item.
    fn pop(&mut self) -> Option<T>;

    /// Removes every item.
    fn clear(&mut self);
}

/// Byte strings, taken and given back in any order.
pub trait Blobs {
    /// Stores the parts as one string, if there is room. The empty string takes none.
    fn store(&mut self, parts: &[&[u8]]) -> Option<Blob>;

    /// The bytes of a string.
    fn get(&self, blob: Blob) -> &[u8];

    /// Gives a string back.
    fn release(&mut self, blob: Blob);

    /// Hashes a key of a number and bytes. Where tables can be large, peers cannot foresee it.
    fn hash(&self, number: u32, bytes: &[u8]) -> u32;
}

fn total_len(parts: &[&[u8]]) -> usize {
    parts.iter().fold(0, |sum, part| sum.saturating_add(part.len()))
}
