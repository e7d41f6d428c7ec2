//! The backend that takes memory from the heap as it is needed.

use core::hash::{BuildHasher, Hasher};
use core::ops::{Deref, DerefMut};
use std::boxed::Box;
use std::vec::Vec;

use foldhash::fast::RandomState;

use super::{Backend, Blob, Blobs, Id, Item, Table, total_len};
use crate::protocol::wire::{copy_run, memory_len, or_empty};
use crate::tuning::hot;

/// Starts each table empty, and grows it up to its limit. A heap that is exhausted is a limit too.
#[derive(Clone, Copy, Debug)]
pub struct Grown;

impl Backend for Grown {
    type Table<T: Item> = Row<T>;
    type Apart<T: Item> = Box<T>;
    type Blobs = Pool;

    fn table<T: Item>(&mut self, most: u32) -> Option<Row<T>> {
        Some(Row::new(most))
    }

    fn apart<T: Item>(&mut self) -> Option<Box<T>> {
        Some(Box::default())
    }

    fn blobs(&mut self, most: u32, bytes: u32) -> Option<Pool> {
        let (strings, free) = (Row::new(most), Row::new(most));
        Some(Pool {
            strings,
            free,
            room: memory_len(bytes),
            spare: 0,
            hasher: RandomState::default(),
        })
    }
}

#[derive(Debug)]
pub struct Row<T> {
    items: Vec<T>,
    most: usize,
}

impl<T> Row<T> {
    fn new(most: u32) -> Self {
        Self { items: Vec::new(), most: memory_len(most) }
    }
}

impl<T> Deref for Row<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Row<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T> Table<T> for Row<T> {
    #[inline]
    fn reserve(&mut self, more: usize) -> Option<()> {
        (more <= self.most - self.items.len()).then_some(())?;
        self.items.try_reserve(more).ok()
    }

    #[apply(hot)]
    fn push(&mut self, item: T) -> Option<()> {
        if self.items.len() == self.items.capacity() || self.items.len() == self.most {
            self.reserve(1)?;
        }
        self.items.push(item);
        Some(())
    }

    #[inline]
    fn pop(&mut self) -> Option<T> {
        self.items.pop()
    }

    #[inline]
    fn clear(&mut self) {
        self.items.clear();
    }
}

/// Most levels of topics and most identifiers are short enough to need no allocation.
#[derive(Debug)]
enum Bytes {
    Short(u8, [u8; Bytes::SHORT]),
    /// The string is at the front.
    Long(u32, Box<[u8]>),
}

impl Bytes {
    const SHORT: usize = 22;
    const EMPTY: Self = Self::Short(0, [0; _]);

    /// The room for a string, in the allocation that it has if that is near enough in size.
    #[apply(hot)]
    fn resize(&mut self, len: usize) -> Option<&mut [u8]> {
        if !matches!(self, Self::Long(_, bytes) if (len..=len + len / 4 + 16).contains(&bytes.len()))
        {
            *self = if len <= Self::SHORT { Self::EMPTY } else { Self::allocate(len)? };
        }
        match self {
            Self::Short(used, bytes) => {
                *used = len as u8;
                Some(bytes)
            }
            Self::Long(used, bytes) => {
                *used = len as u32;
                Some(bytes)
            }
        }
    }

    #[inline(never)]
    fn allocate(len: usize) -> Option<Self> {
        // The allocator rounds up in any case.
        let (mut bytes, size) = (Vec::new(), (len + 8).next_multiple_of(16) - 8);
        bytes.try_reserve_exact(size).ok()?;
        bytes.resize(size, 0);
        Some(Self::Long(0, bytes.into_boxed_slice()))
    }

    #[apply(hot)]
    fn get(&self) -> &[u8] {
        or_empty(match self {
            Self::Short(len, bytes) => bytes.get(..usize::from(*len)),
            Self::Long(len, bytes) => bytes.get(..*len as usize),
        })
    }

    #[apply(hot)]
    fn allocated(&self) -> usize {
        if let Self::Long(_, bytes) = self { bytes.len() } else { 0 }
    }
}

/// Steady traffic goes round in the same few allocations, which free places keep.
#[derive(Debug)]
pub struct Pool {
    strings: Row<Bytes>,
    free: Row<u32>,
    room: usize,
    /// The bytes that free places keep.
    spare: usize,
    hasher: RandomState,
}

impl Pool {
    const MOST_SPARE: usize = 4 << 20;
}

impl Blobs for Pool {
    #[apply(hot)]
    fn store(&mut self, parts: &[&[u8]]) -> Option<Blob> {
        let len = total_len(parts);
        if len == 0 {
            return Some(Blob::default());
        }
        let room = self.room.checked_sub(len)?;
        let id = match self.free.pop() {
            Some(place) => Id::from_number(place)?,
            None => {
                Id::at(self.strings.len()).filter(|_| self.strings.push(Bytes::EMPTY).is_some())?
            }
        };
        let bytes = self.strings.get_mut(id.place())?;
        self.spare -= bytes.allocated();
        let Some(mut place) = bytes.resize(len) else {
            *bytes = Bytes::EMPTY;
            return self.free.push(id.number()).and(None);
        };
        for part in parts {
            place = copy_run(place, part)?;
        }
        self.room = room;
        Some(Blob(Some(id)))
    }

    #[apply(hot)]
    fn get(&self, blob: Blob) -> &[u8] {
        blob.0.and_then(|id| self.strings.get(id.place())).map_or(&[], Bytes::get)
    }

    #[apply(hot)]
    fn release(&mut self, blob: Blob) {
        if let Some(id) = blob.0
            && let Some(bytes) = self.strings.get_mut(id.place())
        {
            self.room += bytes.get().len();
            if self.spare + bytes.allocated() > Self::MOST_SPARE {
                *bytes = Bytes::EMPTY;
            }
            self.spare += bytes.allocated();
            self.free.push(id.number());
        }
    }

    #[inline]
    fn hash(&self, number: u32, bytes: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write_u32(number);
        hasher.write(bytes);
        hasher.finish() as u32
    }
}
