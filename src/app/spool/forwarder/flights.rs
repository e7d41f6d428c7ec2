//! The messages that have been handed to the client and are not yet released, oldest first.

use crate::app::spool::Bookmark;
use crate::bridge::Obstacle;
use crate::protocol::wire::{move_down, or_empty};
use crate::{ReasonCode, Ticket};

/// How far a message has come.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Leg {
    #[default]
    Waiting,
    Flying(Ticket),
    Arrived,
    /// It is to be read again, and then kept or discarded.
    Blocked(Obstacle, ReasonCode),
    /// That has been done, or the spool no longer has it.
    Over,
}

#[derive(Clone, Copy, Default)]
pub struct Flight {
    pub at: Bookmark,
    pub leg: Leg,
    pub bytes: usize,
    /// Whether it is sent again if it overtakes one that fails, so that its topic ends on its last value.
    pub repeats: bool,
    pub was_sent: bool,
    pub lost_properties: bool,
    /// How often the broker closed the link in answer to it alone, and left it unacknowledged.
    pub closes: u8,
    pub timeouts: u8,
}

pub struct Flights<'m> {
    table: &'m mut [Flight],
    len: usize,
    /// The place of the first that the reading of the spool has not passed.
    pub next: usize,
    /// How many the client has, and their bytes.
    pub flying: u16,
    pub flying_bytes: usize,
}

impl<'m> Flights<'m> {
    pub fn new(table: &'m mut [Flight]) -> Self {
        Self { table, len: 0, next: 0, flying: 0, flying_bytes: 0 }
    }

    #[inline]
    pub fn all(&mut self) -> &mut [Flight] {
        or_empty(self.table.get_mut(..self.len))
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds one behind the last, if there is room.
    #[inline]
    pub fn add(&mut self, flight: Flight) -> Option<()> {
        *self.table.get_mut(self.len)? = flight;
        self.len += 1;
        Some(())
    }

    /// The one with this serial, if it is the next. Those before it that the spool has lost are over.
    #[inline]
    pub fn reach(&mut self, serial: u64) -> Option<&mut Flight> {
        while let Some(flight) = self.table.get_mut(..self.len)?.get_mut(self.next)
            && flight.at.serial < serial
        {
            if matches!(flight.leg, Leg::Waiting | Leg::Blocked(..)) {
                flight.leg = Leg::Over;
            }
            self.next += 1;
        }
        let next = self.next;
        self.all().get_mut(next).filter(|flight| flight.at.serial == serial)
    }

    /// Notes that the client has taken the next one.
    #[inline]
    pub fn take_off(&mut self, ticket: Ticket, lost_properties: bool) -> Option<Flight> {
        let flight = self.table.get_mut(self.next)?;
        (flight.leg, flight.lost_properties) = (Leg::Flying(ticket), lost_properties);
        (self.flying, self.flying_bytes) = (self.flying + 1, self.flying_bytes + flight.bytes);
        Some(*flight)
    }

    #[inline]
    pub fn find(&mut self, ticket: Ticket) -> Option<usize> {
        self.all().iter().position(|flight| flight.leg == Leg::Flying(ticket))
    }

    /// The one that has concluded under a ticket, if any, and those behind it.
    #[inline]
    pub fn land(&mut self, ticket: Ticket) -> Option<(&mut Flight, &[Flight])> {
        let place = self.find(ticket)?;
        let (flight, later) = self.table.get_mut(place..self.len)?.split_first_mut()?;
        (self.flying, self.flying_bytes) = (self.flying - 1, self.flying_bytes - flight.bytes);
        Some((flight, later))
    }

    /// Goes back to the first that must be read again, and returns where that is.
    pub fn go_back(&mut self) -> Option<Bookmark> {
        let is_due = |flight: &Flight| matches!(flight.leg, Leg::Waiting | Leg::Blocked(..));
        let (passed, place) = (self.next, self.all().iter().position(is_due)?);
        self.next = place.min(passed);
        self.table.get(place).filter(|_| place < passed).map(|flight| flight.at)
    }

    /// Forgets the oldest as far as they are done with, and shows `on_arrival` those that arrived.
    #[inline]
    pub fn forget_done(&mut self, mut on_arrival: impl FnMut(&Flight)) {
        let is_done = |flight: &&Flight| matches!(flight.leg, Leg::Arrived | Leg::Over);
        let mut done = 0;
        for flight in self.all().iter().take_while(is_done) {
            if flight.leg == Leg::Arrived {
                on_arrival(flight);
            }
            done += 1;
        }
        if done > 0 {
            move_down(self.all(), done);
            (self.len, self.next) = (self.len - done, self.next.saturating_sub(done));
        }
    }
}
