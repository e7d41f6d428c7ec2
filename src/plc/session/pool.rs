//! Numbered items that are taken and given back in any order, in constant time.

use crate::engine::{Carver, place_of, room_for};

/// Items that are numbered from 1.
pub struct Pool<'m, T> {
    /// Each has the number of the next free one, which matters while it is free itself.
    items: &'m mut [(Option<T>, u16)],
    first_free: u16,
}

impl<'m, T: Copy> Pool<'m, T> {
    pub const fn size(count: u16) -> usize {
        room_for::<(Option<T>, u16)>(count)
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16) -> Option<Self> {
        let items = carver.table_with(count.into(), |_, place| Some((None, place as u16 + 2)))?;
        Some(Self { items, first_free: 1 })
    }

    /// The number that the next item will get, if there is room for one.
    pub fn next(&self) -> Option<u16> {
        self.items.get(place_of(self.first_free)).map(|_| self.first_free)
    }

    pub fn insert(&mut self, item: T) -> Option<u16> {
        let (place, next) = self.items.get_mut(place_of(self.first_free))?;
        *place = Some(item);
        Some(core::mem::replace(&mut self.first_free, *next))
    }

    pub fn get(&self, number: u16) -> Option<&T> {
        self.items.get(place_of(number))?.0.as_ref()
    }

    pub fn get_mut(&mut self, number: u16) -> Option<&mut T> {
        self.items.get_mut(place_of(number))?.0.as_mut()
    }

    pub fn remove(&mut self, number: u16) -> Option<T> {
        let (place, next) = self.items.get_mut(place_of(number))?;
        let item = place.take()?;
        *next = core::mem::replace(&mut self.first_free, number);
        Some(item)
    }
}
