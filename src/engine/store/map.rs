//! A slab whose items can also be found by a hash of their keys.
//!
//! It uses linear hashing: each insertion splits at most two chains, so none pays for a whole table.

use core::ops::Deref;

use super::{Backend, Carved, Count, Id, Item, Slab, Table, indexed};
use crate::engine::total;
use crate::tuning::{FAVOURS_SPEED, hot};

#[derive(Clone, Copy, Default)]
struct Chained<T> {
    /// As many bits as there can be in the number of a chain.
    hash: Count,
    next: Option<Id<T>>,
}

pub struct Map<B: Backend, T: Item> {
    items: Slab<B, T>,
    /// One for each place in the slab.
    chained: B::Table<Chained<T>>,
    heads: B::Table<Option<Id<T>>>,
    /// One less than the power of two that is at least the number of heads.
    mask: usize,
}

/// The chains for this many items.
const fn chains(items: u32) -> u32 {
    if FAVOURS_SPEED && items < 0x4000 { items * 2 + 1 } else { items | 1 }
}

impl<T: Item> Map<Carved<'_>, T> {
    pub const fn size(most: u32) -> usize {
        total(&[
            Slab::<Carved<'_>, T>::size(most),
            Carved::table_size::<Chained<T>>(most),
            Carved::table_size::<Option<Id<T>>>(chains(most)),
        ])
    }
}

impl<B: Backend, T: Item> Map<B, T> {
    pub fn new(backend: &mut B, most: u32) -> Option<Self> {
        let (items, chained) = (Slab::new(backend, most)?, backend.table(most)?);
        let mut heads = backend.table(chains(most))?;
        heads.push(None)?;
        Some(Self { items, chained, heads, mask: 0 })
    }

    #[apply(hot)]
    fn chain_of(&self, hash: Count) -> usize {
        let chain = hash as usize & self.mask;
        if chain < self.heads.len() { chain } else { chain & self.mask >> 1 }
    }

    #[apply(hot)]
    pub fn find(&self, hash: u32, is_wanted: impl Fn(&T) -> bool) -> Option<Id<T>> {
        let hash = hash as Count;
        let mut id = (*self.heads.get(self.chain_of(hash))?)?;
        loop {
            let chained = self.chained.get(id.place())?;
            if chained.hash == hash && is_wanted(&self.items[id]) {
                return Some(id);
            }
            id = chained.next?;
        }
    }

    pub fn insert(&mut self, hash: u32, item: T) -> Option<Id<T>> {
        if self.chained.len() == self.items.len() as usize {
            self.chained.push(Chained::default())?;
        }
        let id = self.items.insert(item)?;
        for _ in 0..2 {
            if self.heads.len() < chains(self.items.len()) as usize {
                self.split();
            }
        }
        self.chain(id, hash as Count);
        Some(id)
    }

    pub fn remove(&mut self, id: Id<T>) -> T {
        self.unchain(id);
        self.items.remove(id)
    }

    fn chain(&mut self, id: Id<T>, hash: Count) -> Option<()> {
        let chain = self.chain_of(hash);
        let next = self.heads.get_mut(chain)?.replace(id);
        *self.chained.get_mut(id.place())? = Chained { hash, next };
        Some(())
    }

    fn unchain(&mut self, id: Id<T>) -> Option<()> {
        let Chained { hash, next } = *self.chained.get(id.place())?;
        let chain = self.chain_of(hash);
        let mut link = self.heads.get_mut(chain)?;
        while let Some(before) = link.filter(|other| *other != id) {
            link = &mut self.chained.get_mut(before.place())?.next;
        }
        *link = next;
        Some(())
    }

    /// Adds a chain, and moves to it the items that now belong there.
    fn split(&mut self) -> Option<()> {
        let new = self.heads.len();
        self.heads.push(None)?;
        self.mask |= new;
        let mut moving = self.heads.get_mut(new & self.mask >> 1)?.take();
        while let Some(id) = moving {
            let Chained { hash, next } = *self.chained.get(id.place())?;
            self.chain(id, hash);
            moving = next;
        }
        Some(())
    }
}

impl<B: Backend, T: Item> Deref for Map<B, T> {
    type Target = Slab<B, T>;

    fn deref(&self) -> &Slab<B, T> {
        &self.items
    }
}

indexed!(Map<B, T: Item>, T => items);
