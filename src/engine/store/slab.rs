//! Items of one type, each under a number that it keeps.

use core::hint::cold_path;
use core::ops::{Index, IndexMut};

use super::vacancies::Vacancies;
use super::{Backend, Carved, Id, Item, Table};
use crate::engine::total;
use crate::protocol::wire::wire_len;
use crate::tuning::hot;

/// Indexing cannot panic: a number that was never given reaches a spare item.
pub struct Slab<B: Backend, T: Item> {
    items: B::Table<T>,
    free: Vacancies<B>,
    spare: B::Apart<T>,
}

impl<T: Item> Slab<Carved<'_>, T> {
    pub const fn size(most: u32) -> usize {
        total(&[size_of::<T>(), Carved::table_size::<T>(most), Vacancies::size(most)])
    }
}

impl<B: Backend, T: Item> Slab<B, T> {
    pub fn new(backend: &mut B, most: u32) -> Option<Self> {
        // The spare follows the items, and so needs no padding of its own.
        Some(Self {
            items: backend.table(most)?,
            spare: backend.apart()?,
            free: Vacancies::new(backend, most)?,
        })
    }

    /// How many items are in use.
    #[inline]
    pub fn len(&self) -> u32 {
        wire_len(self.items.len() - self.free.len())
    }

    /// How many places have ever been in use.
    pub fn places(&self) -> usize {
        self.items.len()
    }

    /// The item at a place that may or may not be in use.
    #[inline]
    pub fn at(&self, place: usize) -> Option<(Id<T>, &T)> {
        Some((Id::at(place)?, self.items.get(place)?))
    }

    /// Makes sure that `more` items can be inserted.
    #[apply(hot)]
    pub fn reserve(&mut self, more: usize) -> Option<()> {
        match more.checked_sub(self.free.len()) {
            None => Some(()),
            Some(new) => Id::<T>::at(self.items.len() + new).and(self.items.reserve(new)),
        }
    }

    #[apply(hot)]
    pub fn insert(&mut self, item: T) -> Option<Id<T>> {
        let Some(id) = self.free.pop().and_then(Id::at) else {
            let id = Id::at(self.items.len()).filter(|id| *id != Id::default())?;
            return self.items.push(item).map(|()| id);
        };
        self[id] = item;
        Some(id)
    }

    #[apply(hot)]
    pub fn remove(&mut self, id: Id<T>) -> T {
        self.free.push(id.place());
        core::mem::take(&mut self[id])
    }
}

impl<B: Backend, T: Item> Index<Id<T>> for Slab<B, T> {
    type Output = T;

    #[apply(hot)]
    fn index(&self, id: Id<T>) -> &T {
        self.items.get(id.place()).unwrap_or_else(|| {
            cold_path();
            &self.spare
        })
    }
}

impl<B: Backend, T: Item> IndexMut<Id<T>> for Slab<B, T> {
    #[apply(hot)]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        self.items.get_mut(id.place()).unwrap_or_else(|| {
            cold_path();
            &mut self.spare
        })
    }
}

/// Lets a collection be indexed as the slab or the map in one of its fields is.
macro_rules! indexed {
    ($owner:ident<B $(, $parameter:ident: $bound:ident)?>, $item:ty => $field:ident) => {
        impl<B: Backend $(, $parameter: $bound)?> core::ops::Index<Id<$item>> for $owner<B $(, $parameter)?> {
            type Output = $item;

            #[apply($crate::tuning::hot)]
            fn index(&self, id: Id<$item>) -> &$item {
                &self.$field[id]
            }
        }

        impl<B: Backend $(, $parameter: $bound)?> core::ops::IndexMut<Id<$item>> for $owner<B $(, $parameter)?> {
            #[apply($crate::tuning::hot)]
            fn index_mut(&mut self, id: Id<$item>) -> &mut $item {
                &mut self.$field[id]
            }
        }
    };
}

pub(crate) use indexed;
