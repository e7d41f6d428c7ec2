//! The backend that lives in one block of the caller's memory.

use core::ops::{Deref, DerefMut};

use super::{Backend, Blob, Blobs, Id, Item, Table, total_len};
use crate::engine::{Arena, Carver, hash, room_for, total};
use crate::protocol::wire::{copy_to, memory_len, or_empty};

/// Cuts each table out of a block at its full size. A table holds up to 65,534 items.
#[derive(Debug)]
pub struct Carved<'m>(pub Carver<'m>);

impl Carved<'_> {
    const MOST: u32 = u16::MAX as u32 - 1;

    /// The memory that a table takes.
    pub const fn table_size<T>(most: u32) -> usize {
        if most > Self::MOST { usize::MAX } else { room_for::<T>(most as u16) }
    }

    /// The memory that a pool takes.
    pub const fn blobs_size(most: u32, bytes: u32) -> usize {
        let runs = if most > Self::MOST { usize::MAX } else { Arena::size(most as u16) };
        total(&[runs, pool_len(most, bytes)])
    }
}

/// A pool for no strings needs no bytes.
const fn pool_len(most: u32, bytes: u32) -> usize {
    if most == 0 { 0 } else { memory_len(bytes) }
}

impl<'m> Backend for Carved<'m> {
    type Table<T: Item> = Row<'m, T>;
    type Apart<T: Item> = &'m mut T;
    type Blobs = Pool<'m>;

    fn table<T: Item>(&mut self, most: u32) -> Option<Row<'m, T>> {
        let most = (most <= Self::MOST).then_some(most as usize)?;
        Some(Row { items: self.0.table(most, T::default())?, len: 0 })
    }

    fn apart<T: Item>(&mut self) -> Option<&'m mut T> {
        self.0.put(T::default())
    }

    fn blobs(&mut self, most: u32, bytes: u32) -> Option<Pool<'m>> {
        let (len, mut arena) = (pool_len(most, bytes), Arena::default());
        let most = (most <= Self::MOST).then_some(most as u16)?;
        arena.carve(&mut self.0, len, most)?;
        (0..most).try_for_each(|below| arena.stack(below + 1, below))?;
        Some(Pool { room: arena.capacity(), arena, free: most })
    }
}

#[derive(Debug)]
pub struct Row<'m, T> {
    items: &'m mut [T],
    len: usize,
}

impl<T> Deref for Row<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        or_empty(self.items.get(..self.len))
    }
}

impl<T> DerefMut for Row<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        or_empty(self.items.get_mut(..self.len))
    }
}

impl<T: Copy> Table<T> for Row<'_, T> {
    fn reserve(&mut self, more: usize) -> Option<()> {
        (more <= self.items.len() - self.len).then_some(())
    }

    fn push(&mut self, item: T) -> Option<()> {
        *self.items.get_mut(self.len)? = item;
        self.len += 1;
        Some(())
    }

    fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        self.items.get(self.len).copied()
    }

    fn clear(&mut self) {
        self.len = 0;
    }
}

#[derive(Debug)]
pub struct Pool<'m> {
    arena: Arena<'m>,
    /// The top of the stack of the arena's items that have no bytes, or 0.
    free: u16,
    room: usize,
}

fn item_of(id: Id<Blob>) -> u16 {
    id.place() as u16 + 1
}

impl Blobs for Pool<'_> {
    fn store(&mut self, parts: &[&[u8]]) -> Option<Blob> {
        let len = total_len(parts);
        if len == 0 {
            return Some(Blob::default());
        }
        let room = self.room.checked_sub(len)?;
        let item = Some(self.free).filter(|&item| item > 0)?;
        let below = self.arena.below(item)?;
        // Strings that stay for years would otherwise leave only gaps too small to use.
        if self.arena.take(item, len).is_none() {
            self.arena.compact();
            self.arena.take(item, len)?;
        }
        (self.room, self.free) = (room, below);
        parts.iter().try_fold(self.arena.get_mut(item), |room, part| copy_to(room, part));
        Some(Blob(Id::at(usize::from(item) - 1)))
    }

    fn get(&self, blob: Blob) -> &[u8] {
        blob.0.map_or(&[], |id| self.arena.get(item_of(id)))
    }

    fn release(&mut self, blob: Blob) {
        if let Some(item) = blob.0.map(item_of) {
            self.room += self.arena.release(item).unwrap_or(0);
            self.arena.stack(item, self.free);
            self.free = item;
        }
    }

    fn hash(&self, number: u32, bytes: &[u8]) -> u32 {
        (u32::from(hash(bytes)) << 8 ^ number).wrapping_mul(0x9E37_79B9).rotate_left(16)
    }
}
