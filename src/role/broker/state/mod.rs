//! All that a broker keeps. Each collection knows its own rules, and nothing of packets or hooks.

pub mod aliases;
pub mod connections;
pub mod messages;
pub mod queues;
mod received;
mod replies;
pub mod retained;
mod route;
pub mod sessions;
pub mod subscriptions;
mod tree;

use connections::{Connection, Connections, Stage};
use messages::Messages;
use queues::{Queues, Tags};
use received::Received;
use retained::Retained;
use route::LastRoute;
use sessions::{Presence, Session, Sessions};
use subscriptions::{Subscription, Subscriptions};

use super::{Counters, Error, Identity, Limits, Settings};
use crate::engine::store::{Backend, Blob, Blobs, Carved, Id};
use crate::engine::{Instant, total};
use crate::protocol::{QoS, Text};

/// One copy of the message being routed.
#[derive(Clone, Copy, Default)]
pub struct Receiver {
    pub session: Id<Session>,
    pub tags: Tags,
    /// The subscription whose turn it is, if the copy is a share's.
    pub member: Option<Id<Subscription>>,
    pub qos: QoS,
    pub retain: bool,
    pub is_skipped: bool,
}

/// The present, and when upkeep is next needed.
#[derive(Clone, Copy, Default)]
pub struct Time {
    /// The caller's last reading.
    reading: Option<Instant>,
    /// Milliseconds since the first, which never wrap.
    pub now: u64,
    /// The low bits of that, for times that are kept only briefly.
    pub instant: Instant,
    pub next_upkeep: u64,
    /// When slowed connections are relieved at the latest.
    pub next_relief: u64,
    /// When the next search for expired messages starts, and how far one has come.
    pub next_search: u64,
    pub searched: usize,
}

impl Time {
    pub fn set(&mut self, reading: Instant) {
        let last = self.reading.get_or_insert(reading);
        let elapsed = reading.since(*last);
        last.0 = last.0.wrapping_add(elapsed);
        self.now += u64::from(elapsed);
        self.instant = Instant(self.now as u32);
    }

    pub fn wake_by(&mut self, due: u64) {
        self.next_upkeep = self.next_upkeep.min(due);
    }
}

pub struct State<B: Backend> {
    pub connections: Connections<B>,
    pub sessions: Sessions<B>,
    pub subscriptions: Subscriptions<B>,
    pub queues: Queues<B>,
    pub received: Received<B>,
    pub messages: Messages<B>,
    pub retained: Retained<B>,
    /// Client identifiers, user names, peers and authentication methods.
    pub names: B::Blobs,
    pub receivers: B::Table<Receiver>,
    pub last_route: LastRoute,
    pub limits: Limits,
    pub settings: Settings,
    pub time: Time,
    pub counters: Counters,
    pub last_refusal: Option<Error>,
    /// The work done in this call, which the budget bounds.
    pub effort: u32,
    /// Whether the hooks have to be asked about each topic, in this call.
    pub is_restricted: bool,
    pub has_storage: bool,
}

const fn name_count(limits: &Limits) -> u32 {
    limits.sessions().saturating_add(limits.links()).saturating_mul(2)
}

/// Each session may get a copy, and each share another.
const fn receiver_count(limits: &Limits) -> u32 {
    let most = limits.sessions().saturating_add(limits.subscriptions / 4);
    if most < limits.subscriptions { most } else { limits.subscriptions }
}

impl State<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        total(&[
            Connections::size(limits),
            Sessions::size(limits),
            Subscriptions::size(limits),
            Queues::size(limits),
            Received::size(limits),
            Messages::size(limits),
            Retained::size(limits),
            Carved::blobs_size(name_count(limits), limits.name_bytes),
            Carved::table_size::<Receiver>(receiver_count(limits)),
        ])
    }
}

impl<B: Backend> State<B> {
    pub fn new(backend: &mut B, limits: &Limits, settings: &Settings) -> Option<Self> {
        Some(Self {
            connections: Connections::new(backend, limits)?,
            sessions: Sessions::new(backend, limits)?,
            subscriptions: Subscriptions::new(backend, limits)?,
            queues: Queues::new(backend, limits)?,
            received: Received::new(backend, limits)?,
            messages: Messages::new(backend, limits)?,
            retained: Retained::new(backend, limits)?,
            names: backend.blobs(name_count(limits), limits.name_bytes)?,
            receivers: backend.table(receiver_count(limits))?,
            last_route: LastRoute::NONE,
            limits: *limits,
            settings: *settings,
            // A message can then be restored as one that has expired.
            time: Time { now: 1, ..Time::default() },
            counters: Counters::default(),
            last_refusal: None,
            effort: 0,
            is_restricted: false,
            has_storage: false,
        })
    }

    /// Firmware has no storage, and links nothing that serves it.
    #[inline]
    pub fn has_storage(&self) -> bool {
        cfg!(feature = "std") && self.has_storage
    }

    #[inline]
    pub fn is_over_budget(&self) -> bool {
        self.effort >= self.limits.budget.into()
    }

    /// Whether three quarters of the room for messages is taken. The last quarter is for queues
    /// that move, so that clients who have gone cannot stop the rest.
    #[inline]
    pub fn is_tight(&self) -> bool {
        let Limits { messages, message_bytes, deliveries, .. } = self.limits;
        let most_of = |all: u32| all - all / 4;
        self.queues.deliveries.len() >= most_of(deliveries)
            || self.messages.on_their_way().reaches(most_of(messages), most_of(message_bytes))
    }

    /// Whether a session holds half as much as that last quarter, and so may take none of it.
    pub fn has_its_share(&self, session: &Session) -> bool {
        let Limits { messages, message_bytes, deliveries, .. } = self.limits;
        session.queue.tally.reaches(messages.min(deliveries).div_ceil(8), message_bytes.div_ceil(8))
    }

    pub fn store_name(&mut self, name: &[u8]) -> Result<Blob, Error> {
        self.names.store(&[name]).ok_or(Error::ClientMemoryFull)
    }

    pub fn owner(&self, session: Id<Session>) -> Identity<'_> {
        owner(&self.sessions, &self.connections, &self.names, session)
    }

    /// As much as is known of a connection's client.
    pub fn client(&self, id: Id<Connection>) -> Identity<'_> {
        let Connection { stage, application, peer, .. } = self.connections[id];
        if let Stage::Open(session) = stage {
            return self.owner(session);
        }
        let [client_id, user, peer] = [application.client_id, application.user, peer]
            .map(|it| Text::trusted(self.names.get(it)));
        Identity { client_id, user, peer }
    }
}

/// Like [`State::owner`], for a caller that has borrowed other parts of the state.
pub fn owner<'s, B: Backend>(
    sessions: &Sessions<B>,
    connections: &Connections<B>,
    names: &'s B::Blobs,
    session: Id<Session>,
) -> Identity<'s> {
    let Session { client_id, user, presence, .. } = sessions[session];
    let peer =
        if let Presence::Online(id) = presence { connections[id].peer } else { Default::default() };
    let [client_id, user, peer] = [client_id, user, peer].map(|it| Text::trusted(names.get(it)));
    Identity { client_id, user, peer }
}
