//! A list of operations, linked through their slots.

use crate::engine::{Operation, Slot, place_of};
use crate::tuning::hot_shared;

#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    pub head: Slot,
    pub tail: Slot,
}

impl List {
    #[apply(hot_shared)]
    pub fn push(&mut self, slots: &mut [Operation], slot: Slot) {
        if let Some(operation) = slots.get_mut(place_of(slot.0)) {
            (operation.previous, operation.next) = (self.tail, Slot::NONE);
        }
        match slots.get_mut(place_of(self.tail.0)) {
            Some(last) => last.next = slot,
            None => self.head = slot,
        }
        self.tail = slot;
    }

    #[apply(hot_shared)]
    pub fn remove(&mut self, slots: &mut [Operation], slot: Slot) {
        let Some(&Operation { previous, next, .. }) = slots.get(place_of(slot.0)) else { return };
        match slots.get_mut(place_of(previous.0)) {
            Some(before) => before.next = next,
            None => self.head = next,
        }
        match slots.get_mut(place_of(next.0)) {
            Some(after) => after.previous = previous,
            None => self.tail = previous,
        }
    }

    #[inline]
    pub fn pop(&mut self, slots: &mut [Operation]) -> Option<Slot> {
        self.head.some().inspect(|&first| self.remove(slots, first))
    }
}
