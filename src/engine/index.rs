//! Finds a numbered item by its topic, in constant time.

use super::{Carver, room_for};
use crate::tuning::{FAVOURS_SPEED, shared};

const NONE: u16 = 0;
const WORD: usize = size_of::<usize>();

/// Mixes a topic a word at a time. The top bits are the best, and the ones used.
#[apply(shared)]
pub fn hash(topic: &[u8]) -> u16 {
    const GOLDEN_RATIO: usize = (0x9E37_79B9_7F4A_7C15_u64 >> (u64::BITS - usize::BITS)) as usize;
    let mix = |hash: usize, word: usize| {
        (hash.rotate_left(usize::BITS / 2 - 3) ^ word).wrapping_mul(GOLDEN_RATIO | 1)
    };
    let (words, tail) = topic.as_chunks::<WORD>();
    let last = match topic.last_chunk() {
        Some(word) => usize::from_le_bytes(*word),
        None => tail.iter().fold(0, |word, &byte| word << 8 | usize::from(byte)),
    };
    let hash = words.iter().fold(topic.len(), |hash, word| mix(hash, usize::from_le_bytes(*word)));
    (mix(mix(hash, last), 0) >> (usize::BITS - u16::BITS)) as u16
}

/// Chains of items, which are numbered from 1, by hash. The items themselves are the owner's.
#[derive(Debug, Default)]
pub struct Index<'m> {
    /// Each item's successor in its chain, and then the head of each chain.
    links: &'m mut [u16],
    len: u16,
}

impl<'m> Index<'m> {
    pub const fn size(items: u16) -> usize {
        room_for::<[u16; 2]>(items)
    }

    /// Like [`size`](Self::size), for an owner that in firmware looks at each item instead.
    pub const fn size_for_speed(items: u16) -> usize {
        if FAVOURS_SPEED { Self::size(items) } else { 0 }
    }

    pub fn carve(&mut self, carver: &mut Carver<'m>, items: u16) -> Option<()> {
        self.links = carver.table(items.into(), [NONE; 2])?.as_flattened_mut();
        Some(())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn clear(&mut self) {
        self.links.fill(NONE);
        self.len = 0;
    }

    #[inline]
    fn head(&self, hash: u16) -> usize {
        let chains = self.links.len() / 2;
        chains + ((u32::from(hash) * chains as u32) >> u16::BITS) as usize
    }

    #[inline]
    pub fn find(&self, hash: u16, is_wanted: impl Fn(u16) -> bool) -> Option<u16> {
        let mut item = *self.links.get(self.head(hash))?;
        while item != NONE && !is_wanted(item) {
            item = *self.links.get(place_of(item))?;
        }
        (item != NONE).then_some(item)
    }

    /// Every item that may have this hash.
    #[inline]
    pub fn chain(&self, hash: u16) -> impl Iterator<Item = u16> {
        let item_at = |at: usize| self.links.get(at).copied().filter(|&item| item != NONE);
        core::iter::successors(item_at(self.head(hash)), move |&item| item_at(place_of(item)))
    }

    #[apply(shared)]
    pub fn insert(&mut self, hash: u16, item: u16) {
        if let Some(head) = self.links.get_mut(self.head(hash)) {
            let next = core::mem::replace(head, item);
            self.set(place_of(item), next);
            self.len += 1;
        }
    }

    pub fn remove(&mut self, hash: u16, item: u16) {
        let mut at = self.head(hash);
        while let Some(&next) = self.links.get(at).filter(|&&next| next != NONE) {
            if next == item {
                self.set(at, self.links.get(place_of(item)).copied().unwrap_or(NONE));
                self.len -= 1;
                return;
            }
            at = place_of(next);
        }
    }

    fn set(&mut self, at: usize, item: u16) {
        if let Some(link) = self.links.get_mut(at) {
            *link = item;
        }
    }
}

/// The place in a table of an item that is numbered from 1. Number 0 is past its end.
#[inline]
pub fn place_of(item: u16) -> usize {
    usize::from(item).wrapping_sub(1)
}
