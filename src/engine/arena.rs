//! A run of bytes for each of some numbered items, taken and given back in any order.
//!
//! Each run follows the last one taken, so first-in first-out traffic goes round as in a ring, in
//! constant time. Unlike a ring it steps over a run that stays, and it moves none unless it is
//! asked to [`compact`](Arena::compact).

use core::hint::cold_path;

use super::{Carver, room_for};
use crate::protocol::wire::{copy_to, move_down, or_empty};
use crate::tuning::{FAVOURS_SPEED, ForSpeed, hot, shared};

/// An item's bytes, and its neighbours in the order of addresses. Without bytes it ends at 0.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    start: usize,
    end: usize,
    previous: u16,
    next: u16,
}

/// A pool of bytes, for items that are numbered from 1.
#[derive(Debug, Default)]
pub struct Arena<'m> {
    bytes: &'m mut [u8],
    /// Number 0 closes the ring: it starts where the pool ends, and ends where the pool starts.
    runs: &'m mut [Run],
    /// The run after which there is likely to be room.
    cursor: u16,
    /// No gap but the cursor's holds this many bytes, so that a full pool refuses at once.
    too_many: ForSpeed<usize>,
}

impl<'m> Arena<'m> {
    /// The memory that [`carve`](Self::carve) needs, besides its bytes.
    pub const fn size(items: u16) -> usize {
        room_for::<Run>(items).saturating_add(size_of::<Run>())
    }

    /// Makes an empty arena one of `bytes`, for the items from 1 to `items`.
    #[apply(shared)]
    pub fn carve(&mut self, carver: &mut Carver<'m>, bytes: usize, items: u16) -> Option<()> {
        self.runs = carver.table(usize::from(items).wrapping_add(1), Run::default())?;
        self.runs.first_mut()?.start = bytes;
        (self.bytes, self.too_many) = (carver.bytes(bytes)?, [usize::MAX; _]);
        Some(())
    }

    /// The size of the pool.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes of an item, which are none until it is given some.
    #[apply(shared)]
    pub fn get(&self, item: u16) -> &[u8] {
        let run = self.runs.get(usize::from(item));
        or_empty(run.and_then(|run| self.bytes.get(run.start..run.end)))
    }

    /// The bytes of an item, to write.
    pub fn get_mut(&mut self, item: u16) -> &mut [u8] {
        let run = self.runs.get(usize::from(item));
        or_empty(run.and_then(|run| self.bytes.get_mut(run.start..run.end)))
    }

    /// Gives an item that has none `len` bytes, which is more than zero.
    #[apply(hot)]
    pub fn take(&mut self, item: u16, len: usize) -> Option<&mut [u8]> {
        if FAVOURS_SPEED && self.gap_after(self.cursor)? >= len {
            return self.link(item, self.cursor, len);
        }
        cold_path();
        self.exchange(item, len)
    }

    /// Like [`take`](Self::take), in place of any bytes that the item has. Their contents are then
    /// undefined. If there is no room, they stay as they are.
    #[inline(never)]
    pub fn exchange(&mut self, item: u16, len: usize) -> Option<&mut [u8]> {
        let &Run { end, previous, next, .. } = self.runs.get(usize::from(item))?;
        let start = self.runs.get(usize::from(previous))?.end;
        let fits_here = end > 0 && self.runs.get(usize::from(next))?.start - start >= len;
        if !fits_here {
            self.find_gap(len)?;
        }
        if end > 0 {
            self.release(item);
        }
        self.link(item, if fits_here { previous } else { self.cursor }, len)
    }

    /// Like [`exchange`](Self::exchange), but the item has bytes, and keeps as many as still fit.
    pub fn resize(&mut self, item: u16, len: usize) -> Option<&mut [u8]> {
        let old = *self.runs.get(usize::from(item))?;
        let kept = len.min(old.end - old.start);
        if len != old.end - old.start {
            self.exchange(item, len)?;
        }
        let start = self.runs.get(usize::from(item))?.start;
        match old.start.checked_sub(start) {
            Some(0) => {}
            Some(distance) if distance < kept => {
                move_down(self.bytes.get_mut(start..old.start + kept)?, distance)
            }
            _ => {
                let places = [old.start..old.start + kept, start..start + kept];
                let [from, to] = self.bytes.get_disjoint_mut(places).ok()?;
                copy_to(to, from);
            }
        }
        Some(self.get_mut(item))
    }

    /// Takes back the bytes of an item that has some, and says how many.
    #[apply(hot)]
    pub fn release(&mut self, item: u16) -> Option<usize> {
        let runs = &mut *self.runs;
        let place = runs.get_mut(usize::from(item))?;
        let run = *place;
        place.end = 0;
        runs.get_mut(usize::from(run.previous))?.next = run.next;
        runs.get_mut(usize::from(run.next))?.previous = run.previous;
        if self.cursor == item {
            self.cursor = run.previous;
        } else if self.cursor != run.previous {
            self.too_many = [usize::MAX; _];
        }
        Some(run.end - run.start)
    }

    /// Puts an item that has no bytes on a stack whose top is `below`, or 0. That takes no memory.
    pub fn stack(&mut self, item: u16, below: u16) -> Option<()> {
        self.runs.get_mut(usize::from(item)).map(|run| run.next = below)
    }

    /// The item under one that is on such a stack.
    pub fn below(&self, item: u16) -> Option<u16> {
        self.runs.get(usize::from(item)).map(|run| run.next)
    }

    /// Moves every run to the front, so that all the room is in one gap.
    pub fn compact(&mut self) -> Option<()> {
        let (mut item, mut end) = (self.runs.first()?.next, 0);
        (self.cursor, self.too_many) = (0, [usize::MAX; _]);
        while item != 0 {
            let run = self.runs.get_mut(usize::from(item))?;
            let distance = run.start - end;
            move_down(self.bytes.get_mut(end..run.end)?, distance);
            (run.start, run.end) = (end, run.end - distance);
            (self.cursor, item, end) = (item, run.next, run.end);
        }
        Some(())
    }

    #[apply(hot)]
    fn gap_after(&self, item: u16) -> Option<usize> {
        let run = self.runs.get(usize::from(item))?;
        Some(self.runs.get(usize::from(run.next))?.start - run.end)
    }

    /// Moves the cursor round to a gap that holds `len` bytes.
    fn find_gap(&mut self, len: usize) -> Option<()> {
        let mut item = self.cursor;
        while self.gap_after(item)? < len {
            item = self.runs.get(usize::from(item))?.next;
            if item == self.cursor || self.too_many.iter().any(|&too_many| len >= too_many) {
                self.too_many = self.too_many.map(|too_many| too_many.min(len));
                return None;
            }
        }
        if item != self.cursor {
            (self.cursor, self.too_many) = (item, [usize::MAX; _]);
        }
        Some(())
    }

    /// Puts an item at the start of the gap after `previous`.
    #[apply(hot)]
    fn link(&mut self, item: u16, previous: u16, len: usize) -> Option<&mut [u8]> {
        let before = self.runs.get_mut(usize::from(previous))?;
        let (start, next) = (before.end, core::mem::replace(&mut before.next, item));
        self.runs.get_mut(usize::from(next))?.previous = item;
        *self.runs.get_mut(usize::from(item))? = Run { start, end: start + len, previous, next };
        if self.cursor == previous {
            self.cursor = item;
        }
        self.bytes.get_mut(start..)?.get_mut(..len)
    }
}
