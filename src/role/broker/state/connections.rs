//! Connections: their stages, their replies, and which of them need their driver.

use core::num::NonZeroU16;

use super::aliases::Alias;
use super::replies::{Fifo, Replies};
use super::sessions::{Session, Will};
use crate::engine::store::{
    Alarm, Backend, Blob, Carved, Id, Links, List, Slab, Timed, Wheel, indexed, linked,
};
use crate::engine::{Capabilities, Instant, total};
use crate::protocol::PacketType;
use crate::role::broker::{Error, Limits, Link};
use crate::tuning::hot;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Unused,
    /// No CONNECT has come.
    New,
    /// It is being authenticated.
    Applying,
    Open(Id<Session>),
    /// Only its last replies are left.
    Closing,
}

/// Whose turn it is in an authentication.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Turn {
    #[default]
    Nobody,
    Program,
    Client,
}

/// What a CONNECT asked for, until it is accepted.
#[derive(Clone, Copy, Default)]
pub struct Application {
    pub client_id: Blob,
    pub user: Blob,
    pub will: Option<Will>,
    pub expiry: u32,
    pub clean_start: bool,
}

/// The choices that a PUBLISH began with, so that it can be encoded again from any offset.
#[derive(Clone, Copy, Default)]
pub struct Writing {
    pub done: u32,
    pub expiry: Option<u32>,
    pub alias: Option<NonZeroU16>,
    pub omits_topic: bool,
    pub dup: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Connection {
    pub stage: Stage,
    ready: Links<Self>,
    /// What the client takes. `properties` tells 5.0 from 3.1.1.
    pub takes: Capabilities,
    pub replies: Fifo,
    /// Acknowledgements that are delayed to slow the client.
    pub held: Fifo,
    /// A PINGRESP that follows the replies, and the deliveries that can go with them.
    pub owes_ping: bool,
    /// Whether its input waits for room among its replies.
    pub awaits_room: bool,
    pub turn: Turn,
    /// Why a message of a 3.1.1 client was refused. It stays only to take what it is owed.
    pub refusal: Option<Error>,
    /// The PUBLISH at the front of its queue, if only a part of that has been given out.
    pub writing: Option<Writing>,
    /// When it opened, or once it is accepted, when its client was last heard.
    pub heard_at: Instant,
    pub keep_alive: u16,
    /// The QoS 2 identifiers that its session held when it joined. A client that has crashed never
    /// releases them, and they are no part of this connection's quota (5.0, section 4.9).
    pub inherited_ids: u16,
    pub generation: u32,
    pub aliases: List<Alias>,
    pub given_aliases: u16,
    pub peer: Blob,
    /// The Authentication Method, which may be empty.
    pub method: Option<Blob>,
    pub application: Application,
    alarm: Alarm<Self>,
    slowed: Links<Self>,
}

linked!(Connection, 0 => alarm.links);
linked!(Connection, 1 => ready);
linked!(Connection, 2 => slowed);

impl Timed for Connection {
    fn alarm(&mut self) -> &mut Alarm<Self> {
        &mut self.alarm
    }
}

impl Connection {
    #[inline]
    pub fn is_v5(&self) -> bool {
        self.takes.properties
    }
}

pub struct Connections<B: Backend> {
    pub all: Slab<B, Connection>,
    pub replies: Replies<B>,
    pub wheel: Wheel<Connection>,
    /// Those with bytes to give out, input to take up again, or a link to close.
    ready: List<Connection, 1>,
    pub ready_count: u32,
    /// Those that wait for a slow receiver.
    slowed: List<Connection, 2>,
    generation: u32,
    /// How many are open, and the most that have been.
    pub open: u32,
    pub most_open: u32,
    /// How many replies there have been.
    pub reply_count: u64,
}

impl Connections<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        total(&[Slab::<Carved<'_>, Connection>::size(limits.links()), Replies::size(limits)])
    }
}

impl<B: Backend> Connections<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        Some(Self {
            all: Slab::new(backend, limits.links())?,
            replies: Replies::new(backend, limits)?,
            wheel: Wheel::new(),
            ready: List::default(),
            ready_count: 0,
            slowed: List::default(),
            generation: 0,
            open: 0,
            most_open: 0,
            reply_count: 0,
        })
    }

    pub fn add(&mut self, peer: Blob, heard_at: Instant) -> Option<Id<Connection>> {
        self.generation = self.generation.wrapping_add(1);
        let (stage, generation) = (Stage::New, self.generation);
        self.all.insert(Connection { stage, peer, heard_at, generation, ..Connection::default() })
    }

    /// Forgets one that is closing.
    pub fn remove(&mut self, id: Id<Connection>) -> Connection {
        if self.all[id].ready.is_listed() {
            self.ready.remove(&mut self.all, id);
            self.ready_count -= 1;
        }
        self.replies.clear(&mut self.all[id].replies);
        self.all.remove(id)
    }

    #[inline]
    pub fn link(&self, id: Id<Connection>) -> Link {
        Link { place: id.number(), generation: self.all[id].generation }
    }

    #[inline]
    pub fn find(&self, link: Link) -> Option<Id<Connection>> {
        let (id, connection) = self.all.at(usize::try_from(link.place).ok()?)?;
        (connection.generation == link.generation && connection.stage != Stage::Unused)
            .then_some(id)
    }

    /// Asks for the driver's attention.
    #[apply(hot)]
    pub fn wake(&mut self, id: Id<Connection>) {
        if !self.all[id].ready.is_listed() {
            self.ready.push(&mut self.all, id);
            self.ready_count += 1;
        }
    }

    #[inline]
    pub fn next_ready(&mut self) -> Option<Id<Connection>> {
        self.ready.pop(&mut self.all).inspect(|_| self.ready_count -= 1)
    }

    /// Queues a whole control packet, or the start of one.
    #[apply(hot)]
    pub fn reply(&mut self, id: Id<Connection>, packet: &[u8]) -> Result<(), Error> {
        if self.all[id].owes_ping {
            self.queue_ping(id)?;
        }
        self.reply_count += 1;
        self.wake(id);
        self.continue_reply(id, packet)
    }

    #[apply(hot)]
    pub fn continue_reply(&mut self, id: Id<Connection>, bytes: &[u8]) -> Result<(), Error> {
        self.replies.push(&mut self.all[id].replies, bytes).ok_or(Error::ClientMemoryFull)
    }

    /// Puts the PINGRESP that is owed among the replies.
    pub fn queue_ping(&mut self, id: Id<Connection>) -> Result<(), Error> {
        self.all[id].owes_ping = false;
        self.reply_count += 1;
        self.continue_reply(id, &PacketType::PingResp.bare())
    }

    /// Queues a PUBACK or a PUBREC, behind any that are held [MQTT-4.6.0-2] [MQTT-4.6.0-3].
    #[apply(hot)]
    pub fn acknowledge(&mut self, id: Id<Connection>, packet: &[u8]) -> Result<(), Error> {
        let connection = &mut self.all[id];
        if !connection.slowed.is_listed() {
            return self.reply(id, packet);
        }
        self.reply_count += 1;
        self.replies.push(&mut connection.held, packet).ok_or(Error::ClientMemoryFull)
    }

    /// Holds a connection's acknowledgements until it is relieved.
    pub fn slow(&mut self, id: Id<Connection>) {
        if !self.all[id].slowed.is_listed() {
            self.slowed.push(&mut self.all, id);
        }
    }

    pub fn has_slowed(&self) -> bool {
        !self.slowed.is_empty()
    }

    pub fn relieve(&mut self, id: Id<Connection>) {
        if self.all[id].slowed.is_listed() {
            self.slowed.remove(&mut self.all, id);
            let Connection { replies, held, .. } = &mut self.all[id];
            self.replies.join(replies, core::mem::take(held));
            self.wake(id);
        }
    }

    /// Lets every slowed connection try again. Those that still meet a slow receiver are slowed anew.
    pub fn relieve_all(&mut self) {
        // The first to try may take all the room, so they take turns at that.
        if let Some(first) = self.slowed.pop(&mut self.all) {
            self.slowed.push(&mut self.all, first);
        }
        while let Some(id) = self.slowed.first() {
            self.relieve(id);
        }
    }
}

indexed!(Connections<B>, Connection => all);
