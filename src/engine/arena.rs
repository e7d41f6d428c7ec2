//! Runs of bytes that are taken and given back in any order.
//!
//! Each run follows the last one taken, so first-in first-out traffic goes round as in a ring, in
//! constant time. Unlike a ring it steps over a run that stays, and it never moves one.

use core::hint::cold_path;

use super::{Carver, room_for, total};
use crate::protocol::wire::{move_down, move_up, or_empty};
use crate::tuning::{hot, shared};

/// A run of an [`Arena`]'s bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    start: usize,
    end: usize,
}

impl Span {
    /// No bytes.
    pub const EMPTY: Self = Self { start: 0, end: 0 };

    /// Its length.
    #[inline]
    pub fn len(self) -> usize {
        self.end.wrapping_sub(self.start)
    }

    /// Whether it holds no bytes.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// A pool of bytes, with a list of the gaps between its runs.
#[derive(Debug)]
pub struct Arena<'m> {
    bytes: &'m mut [u8],
    /// In address order, never empty and never touching. `n` runs leave at most `n + 1`.
    gaps: &'m mut [Span],
    gap_count: usize,
    /// The gap that the last run came from.
    cursor: usize,
    used: usize,
}

impl<'m> Arena<'m> {
    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(bytes: usize, runs: usize) -> usize {
        total(&[bytes, room_for::<Span>(runs.saturating_add(1))])
    }

    /// An arena of `bytes`, of which the caller holds at most `runs` runs at once.
    pub fn carve(carver: &mut Carver<'m>, bytes: usize, runs: usize) -> Option<Self> {
        let gaps = carver.table(runs.saturating_add(1), Span { start: 0, end: bytes })?;
        Some(Self { gaps, bytes: carver.bytes(bytes)?, gap_count: 1, cursor: 0, used: 0 })
    }

    /// The size of the pool.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes in no run.
    pub fn free(&self) -> usize {
        self.capacity() - self.used
    }

    /// The bytes of a run.
    #[apply(shared)]
    pub fn get(&self, span: Span) -> &[u8] {
        or_empty(self.bytes.get(span.start..span.end))
    }

    /// The bytes of a run, to write.
    #[apply(shared)]
    pub fn get_mut(&mut self, span: Span) -> &mut [u8] {
        or_empty(self.bytes.get_mut(span.start..span.end))
    }

    /// The bytes from the start of a run on, for a writer who knows its length.
    #[apply(hot)]
    pub fn starting_at(&mut self, span: Span) -> Option<&mut [u8]> {
        self.bytes.get_mut(span.start..)
    }

    /// Takes a run of `len` bytes, which is more than zero.
    #[apply(hot)]
    pub fn take(&mut self, len: usize) -> Option<Span> {
        if self.cursor >= self.gap_count || self.gaps.get(self.cursor)?.len() < len {
            cold_path();
            self.cursor = self.find_gap(len)?;
        }
        let gap = self.gaps.get_mut(self.cursor)?;
        let span = Span { start: gap.start, end: gap.start + len };
        gap.start = span.end;
        let is_spent = gap.is_empty();
        self.used += len;
        if is_spent {
            cold_path();
            self.remove_gap(self.cursor);
        }
        Some(span)
    }

    /// Gives a run back.
    #[apply(hot)]
    pub fn release(&mut self, span: Span) {
        self.used -= span.len();
        match self.gaps {
            [first, ..] if self.used == 0 => {
                *first = Span { start: 0, end: self.bytes.len() };
                (self.gap_count, self.cursor) = (1, 0);
            }
            // The oldest run follows the first gap, until the ring wraps.
            [first, second, ..]
                if self.gap_count > 1 && first.end == span.start && span.end < second.start =>
            {
                first.end = span.end;
            }
            _ => self.add_gap(span),
        }
    }

    /// Swaps a run for one of at least `len` bytes, whose contents are then undefined. If there
    /// is none, the old run stays as it is.
    pub fn exchange(&mut self, old: Span, len: usize) -> Option<Span> {
        if old.len() >= len {
            return Some(old);
        }
        let borders = |gap: &&Span| gap.end == old.start || gap.start == old.end;
        let nearby = self.gaps().iter().skip(self.gaps_before(old).saturating_sub(1)).take(2);
        if nearby.filter(borders).fold(old.len(), |room, gap| room + gap.len()) < len {
            self.cursor = self.find_gap(len)?;
        }
        self.release(old);
        self.take(len)
    }

    #[inline]
    fn gaps(&self) -> &[Span] {
        or_empty(self.gaps.get(..self.gap_count))
    }

    #[inline]
    fn gaps_before(&self, span: Span) -> usize {
        self.gaps().partition_point(|gap| gap.start < span.start)
    }

    /// The next gap, going round from the cursor, that holds `len` bytes.
    #[inline(never)]
    fn find_gap(&self, len: usize) -> Option<usize> {
        let mut index = self.cursor;
        for _ in self.gaps() {
            index = if index + 1 < self.gap_count { index + 1 } else { 0 };
            if self.gaps.get(index)?.len() >= len {
                return Some(index);
            }
        }
        None
    }

    #[inline(never)]
    fn add_gap(&mut self, mut span: Span) {
        if span.is_empty() {
            return;
        }
        let index = self.gaps_before(span);
        if let Some(&after) = self.gaps().get(index).filter(|gap| gap.start == span.end) {
            span.end = after.end;
            self.remove_gap(index);
        }
        match self.gaps.get_mut(index.wrapping_sub(1)) {
            Some(before) if before.end == span.start => before.end = span.end,
            _ => self.insert_gap(index, span),
        }
    }

    fn insert_gap(&mut self, index: usize, gap: Span) {
        if let Some(tail) = self.gaps.get_mut(index..self.gap_count + 1) {
            move_up(tail, 1);
            if let Some(first) = tail.first_mut() {
                *first = gap;
            }
            self.gap_count += 1;
            self.cursor += usize::from(self.cursor >= index);
        }
    }

    #[inline(never)]
    fn remove_gap(&mut self, index: usize) {
        if let Some(tail) = self.gaps.get_mut(index..self.gap_count) {
            move_down(tail, 1);
            self.gap_count -= 1;
            self.cursor -= usize::from(self.cursor > index);
        }
    }
}
