//! The Packet Identifiers in use, in each direction. They outlive a connection (5.0, section 4.1).

use super::{Carver, Slot, room_for};
use crate::protocol::PacketId;
use crate::protocol::wire::move_down;
use crate::tuning::hot;

/// The acknowledgement that comes next in an exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaiting {
    /// QoS 1.
    PubAck,
    /// The first half of QoS 2.
    PubRec,
    /// The second half of QoS 2.
    PubComp,
    /// The PUBCOMP that frees an identifier from quarantine, after a resumed session's PUBREL.
    Release,
}

/// One QoS 1 or 2 exchange that this end began.
#[derive(Clone, Copy, Debug)]
pub struct Flight {
    /// `None` in a free entry.
    id: Option<PacketId>,
    /// Its operation. [`Slot::NONE`] puts the identifier in quarantine: its operation has been
    /// given up, but the peer may still hold it, and would swallow a new QoS 2 message with it.
    pub slot: Slot,
    /// What comes next.
    pub awaiting: Awaiting,
    /// Whether it holds a unit of this connection's quota.
    pub holds_quota: bool,
}

impl Flight {
    const FREE: Self =
        Self { id: None, slot: Slot::NONE, awaiting: Awaiting::PubAck, holds_quota: false };

    /// Its identifier, if it is in quarantine.
    pub fn quarantined(&self) -> Option<PacketId> {
        self.id.filter(|_| self.slot == Slot::NONE)
    }

    /// Frees the identifier.
    #[inline]
    pub fn end(&mut self) {
        self.id = None;
    }
}

/// The exchanges that this end began, found by the low bits of their identifiers.
#[derive(Debug)]
pub struct Window<'m> {
    flights: &'m mut [Flight],
    last_id: u16,
}

impl<'m> Window<'m> {
    /// The most exchanges open at once. It bounds the work that the end of a link causes.
    pub const LARGEST: u16 = 1024;
    /// Identifiers above this one are left to packets other than PUBLISH.
    pub const LAST_ID: u16 = 0x7FFF;

    const fn entries(exchanges: u16) -> usize {
        (if exchanges < Self::LARGEST { exchanges } else { Self::LARGEST }).next_power_of_two()
            as usize
    }

    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(exchanges: u16) -> usize {
        room_for::<Flight>(Self::entries(exchanges))
    }

    /// A window for at least `exchanges` exchanges, or [`LARGEST`](Self::LARGEST).
    pub fn carve(carver: &mut Carver<'m>, exchanges: u16) -> Option<Self> {
        Some(Self { flights: carver.table(Self::entries(exchanges), Flight::FREE)?, last_id: 0 })
    }

    /// How many exchanges it holds.
    pub fn capacity(&self) -> u16 {
        self.flights.len() as u16
    }

    /// Continues counting from `id`, which can be any number.
    pub fn count_from(&mut self, id: u16) {
        self.last_id = id & Self::LAST_ID;
    }

    #[inline]
    fn entry(&mut self, id: u16) -> Option<&mut Flight> {
        self.flights.get_mut(usize::from(id) & self.flights.len().wrapping_sub(1))
    }

    /// The next identifier that is not live, for [`begin`](Self::begin).
    #[apply(hot)]
    pub fn next_id(&mut self) -> Option<PacketId> {
        self.try_next_id().or_else(|| self.search_id())
    }

    #[apply(hot)]
    fn try_next_id(&mut self) -> Option<PacketId> {
        self.last_id = (self.last_id + 1) & Self::LAST_ID;
        let id = PacketId::new(self.last_id)?;
        self.entry(id.get())?.id.is_none().then_some(id)
    }

    /// Two laps, since the step over zero takes the first entry's turn.
    #[cold]
    fn search_id(&mut self) -> Option<PacketId> {
        (0..self.flights.len() * 2).find_map(|_| self.try_next_id())
    }

    /// Begins an exchange under the identifier that was just given.
    #[apply(hot)]
    pub fn begin(&mut self, id: PacketId, slot: Slot, awaiting: Awaiting) {
        if let Some(flight) = self.entry(id.get()) {
            *flight = Flight { id: Some(id), slot, awaiting, holds_quota: true };
        }
    }

    /// The live exchange with this identifier.
    #[inline]
    pub fn get(&mut self, id: PacketId) -> Option<&mut Flight> {
        self.entry(id.get()).filter(|flight| flight.id.map_or(0, PacketId::get) == id.get())
    }

    /// Every entry, free or not.
    pub fn entries_mut(&mut self) -> &mut [Flight] {
        self.flights
    }
}

/// Consecutive identifiers.
#[derive(Clone, Copy, Debug)]
struct Run {
    first: u16,
    last: u16,
}

impl Run {
    fn holds(self, id: u16) -> bool {
        self.first <= id && id <= self.last
    }
}

/// The identifiers of QoS 2 messages that have been delivered and not yet released.
///
/// They are kept as runs. Brokers count up, so a backlog that comes all at once, as 3.1.1 allows,
/// takes one entry however long it is.
#[derive(Debug)]
pub struct ReceivedIds<'m> {
    runs: &'m mut [Run],
    /// The live ones lie in `start..end`, oldest first, since they are released in that order.
    start: usize,
    end: usize,
}

impl<'m> ReceivedIds<'m> {
    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(count: u16) -> usize {
        room_for::<Run>(count as usize)
    }

    /// A table for `count` runs, and so for at least as many identifiers.
    pub fn carve(carver: &mut Carver<'m>, count: u16) -> Option<Self> {
        Some(Self {
            runs: carver.table(count.into(), Run { first: 0, last: 0 })?,
            start: 0,
            end: 0,
        })
    }

    /// Forgets them all, with their session.
    pub fn clear(&mut self) {
        (self.start, self.end) = (0, 0);
    }

    /// Whether every one has been released.
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// Whether a message with this identifier has been delivered already.
    pub fn contains(&self, id: PacketId) -> bool {
        let live = self.runs.get(self.start..self.end);
        live.is_some_and(|live| live.iter().any(|run| run.holds(id.get())))
    }

    /// Remembers an identifier, and says whether there was room.
    pub fn insert(&mut self, id: PacketId) -> bool {
        match self.live().last_mut() {
            Some(run) if run.last == id.get() - 1 => run.last = id.get(),
            _ => return self.push(Run { first: id.get(), last: id.get() }),
        }
        true
    }

    /// Forgets an identifier, if it is there.
    pub fn remove(&mut self, id: PacketId) {
        let (id, live) = (id.get(), self.live());
        let Some(&oldest) = live.first() else { return };
        let Some(run) = live.iter_mut().find(|run| run.holds(id)) else { return };
        let first = run.first;
        if id < run.last {
            run.first = id + 1;
        } else {
            *run = oldest;
            self.start += 1;
        }
        // Without room, those before it are forgotten too; they were due first [MQTT-4.6.0-4].
        if first < id {
            self.push(Run { first, last: id - 1 });
        }
    }

    fn live(&mut self) -> &mut [Run] {
        self.runs.get_mut(self.start..self.end).unwrap_or_default()
    }

    fn push(&mut self, run: Run) -> bool {
        if self.end == self.runs.len() {
            move_down(self.runs, self.start);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let Some(entry) = self.runs.get_mut(self.end) else { return false };
        *entry = run;
        self.end += 1;
        true
    }
}
