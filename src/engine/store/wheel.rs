//! A timer wheel over the items of a slab.
//!
//! It only says when to look at an item again, which may be early. The owner judges the item's real
//! deadline then, and files it anew. So traffic that moves a deadline never touches the wheel.

use core::ops::IndexMut;

use super::{Id, Linked, Links, List};
use crate::tuning::FAVOURS_SPEED;

/// A deadline is met up to this many milliseconds late.
const TICK: u64 = 64;
const SLOTS: usize = if FAVOURS_SPEED { 256 } else { 16 };

/// An item's place in a wheel.
#[derive(Clone, Copy, Default)]
pub struct Alarm<T> {
    pub links: Links<T>,
    slot: u8,
}

/// An item whose links of kind 0 are those of its alarm.
pub trait Timed: Linked<0> + Copy + Default {
    fn alarm(&mut self) -> &mut Alarm<Self>;
}

pub struct Wheel<T> {
    slots: [List<T>; SLOTS],
    /// The earliest tick that may have items.
    tick: u64,
}

impl<T: Timed> Wheel<T> {
    pub fn new() -> Self {
        Self { slots: [List::default(); _], tick: 0 }
    }

    fn slot(&mut self, tick: u64) -> &mut List<T> {
        &mut self.slots[tick as usize % SLOTS]
    }

    /// Has [`pop`](Self::pop) give an item by `due`, and says when that will be.
    pub fn file(
        &mut self,
        items: &mut impl IndexMut<Id<T>, Output = T>,
        id: Id<T>,
        due: u64,
    ) -> u64 {
        self.cancel(items, id);
        let tick = due.div_ceil(TICK).max(self.tick + 1).min(self.tick + SLOTS as u64 - 1);
        items[id].alarm().slot = tick as u8;
        self.slot(tick).push(items, id);
        tick * TICK
    }

    pub fn cancel(&mut self, items: &mut impl IndexMut<Id<T>, Output = T>, id: Id<T>) {
        let alarm = *items[id].alarm();
        if alarm.links.is_listed() {
            self.slot(alarm.slot.into()).remove(items, id);
        }
    }

    /// Takes out an item whose time has come.
    pub fn pop(&mut self, items: &mut impl IndexMut<Id<T>, Output = T>, now: u64) -> Option<Id<T>> {
        // After a long sleep, one lap reaches everything.
        self.tick = self.tick.max((now / TICK).saturating_sub(SLOTS as u64 - 1));
        while self.tick * TICK <= now {
            if let Some(id) = self.slot(self.tick).pop(items) {
                return Some(id);
            }
            self.tick += 1;
        }
        None
    }

    /// When [`pop`](Self::pop) will next give an item.
    pub fn next_due(&mut self) -> u64 {
        let mut ticks = self.tick..self.tick + SLOTS as u64;
        ticks.find(|&tick| !self.slot(tick).is_empty()).map_or(u64::MAX, |tick| tick * TICK)
    }
}
