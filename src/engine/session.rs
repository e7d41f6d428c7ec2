//! The Packet Identifiers in use, in each direction. They outlive a connection (5.0, section 4.1).

use super::{Carver, Slot, room_for};
use crate::protocol::{PacketId, PacketType};
use crate::tuning::{FAVOURS_SPEED, hot, shared};

/// The acknowledgement that comes next in an exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

impl Awaiting {
    /// The type of that acknowledgement.
    #[inline]
    pub fn packet(self) -> PacketType {
        match self {
            Self::PubAck => PacketType::PubAck,
            Self::PubRec => PacketType::PubRec,
            Self::PubComp | Self::Release => PacketType::PubComp,
        }
    }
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
#[derive(Debug, Default)]
pub struct Window<'m> {
    flights: &'m mut [Flight],
    last_id: u16,
    /// The highest identifier that it gives, which is all ones.
    highest_id: u16,
}

impl<'m> Window<'m> {
    /// The most exchanges open at once. It bounds the work that the end of a link causes.
    pub const LARGEST: u16 = 1024;
    /// Identifiers above this one are left to packets other than PUBLISH.
    pub const LAST_ID: u16 = 0x7FFF;

    #[apply(shared)]
    const fn entries(exchanges: u16) -> u16 {
        let mut entries = 1;
        while entries < exchanges && entries < Self::LARGEST {
            entries *= 2;
        }
        entries
    }

    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(exchanges: u16) -> usize {
        room_for::<Flight>(Self::entries(exchanges))
    }

    /// Makes an empty window one for at least `exchanges`, or [`LARGEST`](Self::LARGEST).
    pub fn carve(&mut self, carver: &mut Carver<'m>, exchanges: u16) -> Option<()> {
        self.flights = carver.table(Self::entries(exchanges).into(), Flight::FREE)?;
        self.highest_id = Self::LAST_ID;
        Some(())
    }

    /// How many exchanges it holds.
    pub fn capacity(&self) -> u16 {
        self.flights.len() as u16
    }

    /// Gives only the identifiers below its capacity from now on, and returns the highest.
    pub fn confine(&mut self) -> u16 {
        self.highest_id = self.capacity().saturating_sub(1).max(1);
        self.highest_id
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
        FAVOURS_SPEED.then(|| self.try_next_id()).flatten().or_else(|| self.search_id())
    }

    #[apply(hot)]
    fn try_next_id(&mut self) -> Option<PacketId> {
        self.last_id = (self.last_id + 1) & self.highest_id;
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
    #[apply(shared)]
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

/// The identifiers of QoS 2 messages that have been delivered and not yet released.
///
/// They are kept as runs. Brokers count up, so a backlog that comes all at once, as 3.1.1 allows,
/// takes one entry however long it is.
#[derive(Debug, Default)]
pub struct ReceivedIds<'m> {
    runs: &'m mut [Run],
    len: usize,
}

impl<'m> ReceivedIds<'m> {
    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(count: u16) -> usize {
        room_for::<Run>(count)
    }

    /// Makes an empty table one for `count` runs, and so for at least as many identifiers.
    pub fn carve(&mut self, carver: &mut Carver<'m>, count: u16) -> Option<()> {
        self.runs = carver.table(count.into(), Run { first: 0, last: 0 })?;
        Some(())
    }

    /// Forgets them all, with their session.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Whether every one has been released.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether a message with this identifier has been delivered already.
    pub fn contains(&mut self, id: PacketId) -> bool {
        self.find(id.get()).is_some()
    }

    /// Remembers an identifier that is not there, and says whether there was room.
    pub fn insert(&mut self, id: PacketId) -> bool {
        match self.find(id.get() - 1) {
            Some(run) => run.last = id.get(),
            None => return self.push(id.get(), id.get()).is_some(),
        }
        true
    }

    /// Forgets an identifier, if it is there.
    #[apply(shared)]
    pub fn remove(&mut self, id: PacketId) -> Option<()> {
        let (id, newest) = (id.get(), *self.runs.get(self.len.wrapping_sub(1))?);
        let run = self.find(id)?;
        let first = run.first;
        if id < run.last {
            run.first = id + 1;
        } else {
            *run = newest;
            self.len -= 1;
        }
        // Without room, those before it are forgotten too; they were due first [MQTT-4.6.0-4].
        if first < id { self.push(first, id - 1) } else { None }
    }

    #[apply(shared)]
    fn find(&mut self, id: u16) -> Option<&mut Run> {
        self.runs.get_mut(..self.len)?.iter_mut().find(|run| run.first <= id && id <= run.last)
    }

    fn push(&mut self, first: u16, last: u16) -> Option<()> {
        *self.runs.get_mut(self.len)? = Run { first, last };
        self.len += 1;
        Some(())
    }
}
