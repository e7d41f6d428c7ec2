//! Finds a pending operation by its ticket, in constant time.
//!
//! Few programs ask, so the table is brought up to date only when one does. Nothing is taken out of
//! it: each entry is checked against its slot, and a table that has become crowded is made anew.

use crate::engine::{Carver, Operation, Slot, Ticket, place_of, room_for};
use crate::tuning::FAVOURS_SPEED;

#[derive(Debug, Default)]
pub struct Tickets<'m> {
    /// Two for each slot. An entry is in the first free one from where its ticket hashes to.
    places: &'m mut [Slot],
    /// How many more entries it takes. With none, it is out of date.
    room: u32,
    /// The owner's count of accepted operations at the last search.
    accepted: u32,
}

impl<'m> Tickets<'m> {
    /// Firmware has none, and looks at each operation.
    pub const fn size(slots: u16) -> usize {
        if FAVOURS_SPEED { room_for::<[Slot; 2]>(slots) } else { 0 }
    }

    pub fn carve(&mut self, carver: &mut Carver<'m>, slots: u16) -> Option<()> {
        self.places = carver.table(slots.into(), [Slot::NONE; 2])?.as_flattened_mut();
        Some(())
    }

    /// For when pending operations have changed places.
    #[inline]
    pub fn forget(&mut self) {
        self.room = 0;
    }

    /// Notes the ticket that a slot has now.
    #[inline]
    pub fn note(&mut self, ticket: Option<Ticket>, slot: Slot) -> Option<()> {
        let (_, ticket) = (self.room.checked_sub(1)?, ticket?);
        let (place, _) = self.probe(ticket).find(|&(_, it)| it == Slot::NONE || it == slot)?;
        *self.places.get_mut(place)? = slot;
        self.room -= 1;
        Some(())
    }

    /// The operation with this ticket, of those that are pending up to `newest`.
    pub fn find(
        &mut self,
        ticket: Ticket,
        (slots, newest): (&[Operation], Slot),
        accepted: u32,
    ) -> Option<Slot> {
        let unseen = accepted.wrapping_sub(core::mem::replace(&mut self.accepted, accepted));
        self.note_newest(unseen, slots, newest);
        if self.room == 0 {
            self.places.fill(Slot::NONE);
            self.room = (self.places.len() * 3 / 4) as u32;
            self.note_newest(u32::MAX, slots, newest);
        }
        let has_ticket = |it: &Operation| it.is_pending() && it.ticket == Some(ticket);
        let mut entries = self.probe(ticket).map_while(|(_, slot)| slot.some());
        entries.find(|slot| slots.get(place_of(slot.0)).is_some_and(has_ticket))
    }

    fn note_newest(&mut self, mut count: u32, slots: &[Operation], mut slot: Slot) {
        while count > 0
            && self.room > 0
            && let Some(operation) = slots.get(place_of(slot.0))
        {
            self.note(operation.ticket, slot);
            (slot, count) = (operation.previous, count - 1);
        }
    }

    /// Each place where a ticket may be, in order, with what it holds.
    fn probe(&self, ticket: Ticket) -> impl Iterator<Item = (usize, Slot)> {
        // The golden ratio spreads consecutive numbers evenly.
        let (hash, len) = (ticket.0.get().wrapping_mul(0x9E37_79B9), self.places.len());
        let start = ((u64::from(hash) * len as u64) >> u32::BITS) as usize;
        (start..len).chain(0..start).filter_map(|place| Some((place, *self.places.get(place)?)))
    }
}
