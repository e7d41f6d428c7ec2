//! The backend that takes memory from the heap as it is needed.

use core::hash::{BuildHasher, Hasher};
use core::ops::{Deref, DerefMut};
use std::boxed::Box;
use std::vec::Vec;

use foldhash::fast::RandomState;

use super::{Backend, Blob, Blobs, Id, Item, Table, total_len};
use crate::protocol::wire::{copy_run, memory_len, or_empty};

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
        Some(Pool { strings, free, room: memory_len(bytes), hasher: RandomState::default() })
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

    #[inline]
    fn push(&mut self, item: T) -> Option<()> {
        self.reserve(1).map(|()| self.items.push(item))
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
    Long(Box<[u8]>),
}

impl Bytes {
    const SHORT: usize = 22;
    const EMPTY: Self = Self::Short(0, [0; _]);

    #[inline]
    fn of(parts: &[&[u8]], len: usize) -> Option<Self> {
        if len <= Self::SHORT {
            let mut bytes = [0; _];
            parts.iter().try_fold(&mut bytes[..], |room, part| copy_run(room, part))?;
            return Some(Self::Short(len as u8, bytes));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).ok()?;
        for part in parts.iter().filter(|part| !part.is_empty()) {
            bytes.extend_from_slice(part);
        }
        Some(Self::Long(bytes.into_boxed_slice()))
    }

    #[inline]
    fn get(&self) -> &[u8] {
        match self {
            Self::Short(len, bytes) => or_empty(bytes.get(..usize::from(*len))),
            Self::Long(bytes) => bytes,
        }
    }
}

#[derive(Debug)]
pub struct Pool {
    strings: Row<Bytes>,
    free: Row<u32>,
    room: usize,
    hasher: RandomState,
}

impl Blobs for Pool {
    #[inline]
    fn store(&mut self, parts: &[&[u8]]) -> Option<Blob> {
        let len = total_len(parts);
        if len == 0 {
            return Some(Blob::default());
        }
        let (room, bytes) = (self.room.checked_sub(len)?, Bytes::of(parts, len)?);
        let id = match self.free.pop() {
            Some(place) => Id::from_number(place)?,
            None => {
                Id::at(self.strings.len()).filter(|_| self.strings.push(Bytes::EMPTY).is_some())?
            }
        };
        (*self.strings.get_mut(id.place())?, self.room) = (bytes, room);
        Some(Blob(Some(id)))
    }

    #[inline]
    fn get(&self, blob: Blob) -> &[u8] {
        blob.0.and_then(|id| self.strings.get(id.place())).map_or(&[], Bytes::get)
    }

    #[inline]
    fn release(&mut self, blob: Blob) {
        if let Some(id) = blob.0
            && let Some(bytes) = self.strings.get_mut(id.place())
        {
            self.room += bytes.get().len();
            *bytes = Bytes::EMPTY;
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
