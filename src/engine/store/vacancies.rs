//! The places of a slab that have been given back.
//!
//! A host keeps a stack of them. Firmware keeps a bit for each, which takes a sixteenth of the RAM.

use super::{Backend, Carved, Count, Table};
use crate::tuning::{FAVOURS_SPEED, hot_shared};

const BITS: usize = Count::BITS as usize;

pub struct Vacancies<B: Backend> {
    table: B::Table<Count>,
    /// How many bits are set.
    count: usize,
}

const fn entries(places: u32) -> u32 {
    if FAVOURS_SPEED { places } else { places.div_ceil(Count::BITS) }
}

impl Vacancies<Carved<'_>> {
    pub const fn size(places: u32) -> usize {
        Carved::table_size::<Count>(entries(places))
    }
}

impl<B: Backend> Vacancies<B> {
    // As a call it would have the whole hub copied once more on the stack.
    #[inline(always)]
    pub fn new(backend: &mut B, places: u32) -> Option<Self> {
        Some(Self { table: backend.table(entries(places))?, count: 0 })
    }

    #[inline]
    pub fn len(&self) -> usize {
        if FAVOURS_SPEED { self.table.len() } else { self.count }
    }

    #[apply(hot_shared)]
    pub fn push(&mut self, place: usize) -> Option<()> {
        if FAVOURS_SPEED {
            return self.table.push(place as Count);
        }
        while self.table.len() <= place / BITS {
            self.table.push(0)?;
        }
        *self.table.get_mut(place / BITS)? |= 1 << (place % BITS);
        self.count += 1;
        Some(())
    }

    #[apply(hot_shared)]
    pub fn pop(&mut self) -> Option<usize> {
        if FAVOURS_SPEED {
            return self.table.pop().map(|place| place as usize);
        }
        let (index, word) = self.table.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
        let bit = word.checked_ilog2()?;
        *word ^= 1 << bit;
        self.count -= 1;
        Some(index * BITS + bit as usize)
    }
}
