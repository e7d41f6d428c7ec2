//! The outputs that a poller has yet to look at, in turns.

use crate::engine::{Carver, place_of};

/// A bit for each item, numbered from 1.
pub struct Marks<'m> {
    bits: &'m mut [u8],
    count: u16,
    /// The place after the last item that had its turn.
    cursor: u16,
}

impl<'m> Marks<'m> {
    pub const fn size(items: u16) -> usize {
        items.div_ceil(8) as usize
    }

    pub fn carve(carver: &mut Carver<'m>, items: u16) -> Option<Self> {
        Some(Self { bits: carver.table(Self::size(items), 0)?, count: 0, cursor: 0 })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn mark(&mut self, item: u16) {
        let bit = 1 << (place_of(item) % 8);
        if let Some(byte) = self.bits.get_mut(place_of(item) / 8).filter(|it| **it & bit == 0) {
            (*byte, self.count) = (*byte | bit, self.count + 1);
        }
    }

    /// Marks every item up to `last`, past which none is marked.
    pub fn mark_all(&mut self, last: u16) {
        let mut left = last;
        for byte in self.bits.iter_mut().take(Self::size(last)) {
            (*byte, left) = (u8::MAX >> 8_u16.saturating_sub(left), left.saturating_sub(8));
        }
        self.count = last;
    }

    /// The marked item whose turn it is, of those up to `last`.
    pub fn next(&self, last: u16) -> Option<u16> {
        let mut place = self.cursor;
        while !self.is_empty() {
            place = if place < last { place } else { 0 };
            match self.bits.get(usize::from(place / 8))? >> (place % 8) {
                0 => place = (place | 7).saturating_add(1),
                rest if rest & 1 == 0 => place += 1,
                _ => return Some(place + 1),
            }
        }
        None
    }

    /// Ends the turn of the item that [`next`](Self::next) gave.
    pub fn pass(&mut self, item: u16) {
        if let Some(byte) = self.bits.get_mut(place_of(item) / 8) {
            (*byte, self.count) = (*byte & !(1 << (place_of(item) % 8)), self.count - 1);
        }
        self.cursor = if self.is_empty() { 0 } else { item };
    }
}
