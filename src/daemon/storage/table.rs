//! Items by their keys, in memory that follows the number of items and not the highest key.
//!
//! Keys are used again, so most are small and close together. But no key is too high to be true: a
//! snapshot keeps that of the last message in a backlog, and the log omits all that is not kept.

use std::collections::BTreeMap;

use rungmq::broker::Key;

/// The row may have this many places, and so many more for each time that a key lay beyond it.
const FIRST_PLACES: usize = 16;
const PLACES_PER_MISS: usize = 4;

pub struct Table<T> {
    row: Vec<Option<T>>,
    /// Those whose keys lie beyond the row.
    far: BTreeMap<Key, Option<T>>,
    most_places: usize,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { row: Vec::new(), far: BTreeMap::new(), most_places: FIRST_PLACES }
    }
}

impl<T> Table<T> {
    #[inline]
    pub fn slot(&mut self, key: Key) -> &mut Option<T> {
        if (key as usize) < self.row.len() { &mut self.row[key as usize] } else { self.add(key) }
    }

    fn add(&mut self, key: Key) -> &mut Option<T> {
        self.most_places = self.most_places.saturating_add(PLACES_PER_MISS);
        if key as usize >= self.most_places {
            return self.far.entry(key).or_default();
        }
        self.row.resize_with(key as usize + 1, || None);
        while let Some(reached) = self.far.first_entry().filter(|it| *it.key() <= key) {
            let (key, item) = reached.remove_entry();
            self.row[key as usize] = item;
        }
        &mut self.row[key as usize]
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&T> {
        self.row.get(key as usize).or_else(|| self.far.get(&key))?.as_ref()
    }

    #[inline]
    fn known_slot(&mut self, key: Key) -> Option<&mut Option<T>> {
        self.row.get_mut(key as usize).or_else(|| self.far.get_mut(&key))
    }

    #[inline]
    pub fn change(&mut self, key: Key, change: impl FnOnce(&mut T)) {
        self.known_slot(key).and_then(Option::as_mut).map(change);
    }

    #[inline]
    pub fn remove(&mut self, key: Key) -> Option<T> {
        self.known_slot(key)?.take()
    }

    /// In the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &T)> {
        let all = (0..).zip(&self.row).chain(self.far.iter().map(|(&key, item)| (key, item)));
        all.filter_map(|(key, item)| Some((key, item.as_ref()?)))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.row.iter_mut().chain(self.far.values_mut()).flatten()
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(&mut T) -> bool) {
        for slot in self.row.iter_mut().chain(self.far.values_mut()) {
            slot.take_if(|item| !keeps(item));
        }
    }
}
