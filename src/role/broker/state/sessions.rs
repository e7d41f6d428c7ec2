//! Sessions, found by their Client Identifiers.

use super::connections::Connection;
use super::messages::{NEVER, Stored};
use super::queues::Queue;
use super::received::Unreleased;
use super::subscriptions::Owned;
use crate::engine::Instant;
use crate::engine::store::{
    Alarm, Backend, Blob, Blobs, Carved, Count, Id, Links, List, Map, Timed, Wheel, indexed, linked,
};
use crate::role::broker::Limits;

/// Nobody waits for a queue that has not moved for this many milliseconds.
const PATIENCE: u32 = 1000;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Presence {
    /// It has ended, and what it held is being swept; or it is not in use.
    #[default]
    Ended,
    Offline,
    Online(Id<Connection>),
    /// It is the program's own.
    Host,
}

#[derive(Clone, Copy, Default)]
pub struct Will {
    pub message: Id<Stored>,
    pub delay: u32,
    pub expiry: Option<u32>,
    pub retain: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Session {
    pub presence: Presence,
    pub queue: Queue,
    /// Its place among the receivers of the message being routed, if it is one.
    pub mark: Count,
    /// Whether a publisher waits for its queue.
    pub is_awaited: bool,
    /// Whether the program has been told that its queue is crowded.
    pub is_reported: bool,
    /// Whether storage knows it by its key.
    pub is_recorded: bool,
    /// Whether it was connected when the broker stopped, and its client has yet to return.
    pub is_orphan: bool,
    /// Whether it counts as one that outlives its connection.
    pub is_kept: bool,
    pub unreleased: Unreleased,
    pub subscriptions: Owned,
    pub client_id: Blob,
    pub user: Blob,
    pub will: Option<Will>,
    /// The Session Expiry Interval.
    pub expiry: u32,
    pub left_at: u64,
    pub alarm: Alarm<Self>,
    pub ended: Links<Self>,
}

linked!(Session, 0 => alarm.links);
linked!(Session, 1 => ended);

impl Timed for Session {
    fn alarm(&mut self) -> &mut Alarm<Self> {
        &mut self.alarm
    }
}

impl Session {
    #[inline]
    pub fn is_present(&self) -> bool {
        matches!(self.presence, Presence::Online(_) | Presence::Host)
    }

    /// Whether storage keeps all that it holds. Firmware has no storage, and links none of this.
    #[inline]
    pub fn is_durable(&self) -> bool {
        cfg!(feature = "std") && self.is_recorded && self.is_kept
    }

    #[inline]
    pub fn is_crowded(&self, limits: &Limits) -> bool {
        self.queue.tally.reaches(limits.crowded_messages, limits.crowded_bytes)
    }

    #[inline]
    pub fn is_full(&self, limits: &Limits) -> bool {
        self.queue.tally.reaches(limits.queue_messages, limits.queue_bytes)
    }

    /// Whether its queue can be expected to shrink soon.
    #[inline]
    pub fn is_moving(&self, now: Instant) -> bool {
        self.is_present()
            && (self.queue.tally.count == 0 || now.since(self.queue.moved_at) < PATIENCE)
    }

    fn after_leaving(&self, seconds: u32) -> u64 {
        self.left_at + u64::from(seconds) * 1000
    }

    /// When it expires, once it is offline.
    pub fn expires_at(&self) -> u64 {
        if self.expiry == u32::MAX { NEVER } else { self.after_leaving(self.expiry) }
    }

    /// When its Will is due, once it is offline.
    pub fn will_at(&self) -> u64 {
        self.will.map_or(NEVER, |will| self.after_leaving(will.delay))
    }
}

pub struct Sessions<B: Backend> {
    pub all: Map<B, Session>,
    pub wheel: Wheel<Session>,
    /// Those that are still to be swept.
    pub ended: List<Session, 1>,
    pub host: Id<Session>,
    /// How many clients have one, and how many of those are kept, and full.
    pub count: u32,
    pub kept: u32,
    pub full: u32,
}

impl Sessions<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        Map::<Carved<'_>, Session>::size(limits.sessions())
    }
}

impl<B: Backend> Sessions<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        let mut all = Map::new(backend, limits.sessions())?;
        let host = all.insert(0, Session { presence: Presence::Host, ..Session::default() })?;
        Some(Self {
            all,
            wheel: Wheel::new(),
            ended: List::default(),
            host,
            count: 0,
            kept: 0,
            full: 0,
        })
    }

    /// That of a client. The program's own and those that have ended have no identifier.
    pub fn find(&self, names: &B::Blobs, client_id: &[u8]) -> Option<Id<Session>> {
        let has_id = |session: &Session| names.get(session.client_id) == client_id;
        self.all.find(names.hash(0, client_id), has_id).filter(|_| !client_id.is_empty())
    }

    /// Adds one that is offline, and that takes over the two names.
    pub fn add(&mut self, names: &B::Blobs, client_id: Blob, user: Blob) -> Option<Id<Session>> {
        let session =
            Session { presence: Presence::Offline, client_id, user, ..Session::default() };
        let id = self.all.insert(names.hash(0, names.get(client_id)), session)?;
        self.count += 1;
        Some(id)
    }

    pub fn set_kept(&mut self, id: Id<Session>, is_kept: bool) {
        let was_kept = core::mem::replace(&mut self.all[id].is_kept, is_kept);
        self.kept = self.kept + u32::from(is_kept) - u32::from(was_kept);
    }
}

indexed!(Sessions<B>, Session => all);
