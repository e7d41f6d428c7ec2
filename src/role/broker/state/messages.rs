//! Messages, each stored once for all who hold it.

use crate::engine::store::{Backend, Blob, Blobs, Carved, Count, Id, Slab};
use crate::engine::total;
use crate::protocol::wire::{or_empty, wire_len};
use crate::protocol::{Properties, PropertyId, QoS, Text, TopicName};
use crate::role::broker::{KeptMessage, Limits};
use crate::tuning::hot;

/// The deadline of what never expires.
pub const NEVER: u64 = u64::MAX;

/// Whether a topic is one of the broker's own figures, under `$SYS`. Those are not counted, and
/// storage is not told when one is retained.
#[inline]
pub fn is_figure(topic: &[u8]) -> bool {
    matches!(topic, [b'$', b'S', b'Y', b'S', b'/', ..])
}

/// A message that has not been stored.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub topic: TopicName<'a>,
    /// The properties that pass to receivers unchanged.
    pub properties: [&'a [u8]; 3],
    pub payload: &'a [u8],
    pub qos: QoS,
    /// The Message Expiry Interval.
    pub expiry: Option<u32>,
}

impl<'a> Draft<'a> {
    /// Leaves out the expiry, which counts down, and the one property that is `for_the_broker`.
    #[apply(hot)]
    pub fn new(
        (topic, payload): (TopicName<'a>, &'a [u8]),
        qos: QoS,
        list: Properties<'a>,
        for_the_broker: PropertyId,
    ) -> Self {
        let mut draft = Self { topic, properties: [&[]; 3], payload, qos, expiry: None };
        if !list.is_empty() {
            draft.properties = list.without(PropertyId::MessageExpiryInterval, for_the_broker);
            draft.expiry = list.find(PropertyId::MessageExpiryInterval).map(|entry| entry.number);
        }
        draft
    }
}

#[derive(Clone, Copy, Default)]
pub struct Stored {
    deadline: u64,
    pub size: u32,
    properties_len: u32,
    /// Its topic, properties, payload and author.
    body: Blob,
    holders: Count,
    topic_len: u16,
    author_len: u16,
    pub qos: QoS,
    /// Whether storage knows it by its key.
    pub is_recorded: bool,
    /// Whether it is under `$SYS`. The counters leave those out, or they would count themselves.
    pub is_figure: bool,
}

impl Stored {
    /// The milliseconds until it expires, if it ever does.
    #[inline]
    pub fn expires_in(&self, now: u64) -> Option<u64> {
        (self.deadline != NEVER).then(|| self.deadline.saturating_sub(now))
    }

    /// Whether a 5.0 receiver gets no properties with it.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.properties_len == 0 && self.deadline == NEVER
    }

    #[inline]
    pub fn has_expired(&self, now: u64) -> bool {
        self.deadline < now
    }
}

/// What a message is stored for. Each kind has room that the others cannot take.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Delivery,
    Retained,
    /// It may also count on so many bytes of a Will that it is to replace.
    Will(u32),
}

/// A number of messages, and their bytes.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: u32,
    pub bytes: u32,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, size: u32) {
        (self.count, self.bytes) = (self.count.wrapping_add(1), self.bytes.wrapping_add(size));
    }

    #[inline]
    pub fn remove(&mut self, size: u32) {
        (self.count, self.bytes) = (self.count.wrapping_sub(1), self.bytes.wrapping_sub(size));
    }

    #[inline]
    pub fn reaches(self, count: u32, bytes: u32) -> bool {
        self.count >= count || self.bytes >= bytes
    }
}

pub struct Messages<B: Backend> {
    stored: Slab<B, Stored>,
    bodies: B::Blobs,
    pub all: Tally,
    /// Those that are retained, and those that are Wills. Their owners keep these.
    pub retained: Tally,
    pub wills: Tally,
    /// How many can expire.
    pub expiring: u32,
}

const fn capacity(limits: &Limits) -> (u32, u32) {
    // A message is stored before the retained one that it replaces is let go.
    let count = limits.messages.saturating_add(limits.retained).saturating_add(limits.links());
    let bytes = limits.message_bytes.saturating_add(limits.retained_bytes);
    (count, bytes.saturating_add(limits.will_bytes))
}

impl Messages<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        let (count, bytes) = capacity(limits);
        total(&[Slab::<Carved<'_>, Stored>::size(count), Carved::blobs_size(count, bytes)])
    }
}

impl<B: Backend> Messages<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        let ((count, bytes), none) = (capacity(limits), Tally::default());
        let (stored, bodies) = (Slab::new(backend, count)?, backend.blobs(count, bytes)?);
        Some(Self { stored, bodies, all: none, retained: none, wills: none, expiring: 0 })
    }

    /// Those that are stored only to be delivered.
    #[inline]
    pub fn on_their_way(&self) -> Tally {
        Tally {
            count: self.all.count.saturating_sub(self.retained.count + self.wills.count),
            bytes: self
                .all
                .bytes
                .saturating_sub(self.retained.bytes.wrapping_add(self.wills.bytes)),
        }
    }

    /// Stores a message that never expires, and that the caller holds.
    #[apply(hot)]
    pub fn store(
        &mut self,
        draft: &Draft<'_>,
        author: &[u8],
        purpose: Purpose,
        limits: &Limits,
    ) -> Option<Id<Stored>> {
        let ([one, two, three], topic) = (draft.properties, draft.topic.as_bytes());
        let properties_len = wire_len(one.len() + two.len() + three.len());
        let size = wire_len(topic.len() + draft.payload.len() + author.len()) + properties_len;
        let way = self.on_their_way();
        let fits = match purpose {
            Purpose::Delivery => {
                way.count < limits.messages
                    && way.bytes.saturating_add(size) <= limits.message_bytes
            }
            Purpose::Will(replaced) => {
                (self.wills.bytes - replaced).saturating_add(size) <= limits.will_bytes
            }
            Purpose::Retained => true,
        };
        self.stored.reserve(1).filter(|()| fits)?;
        let body = match (properties_len, author) {
            (0, []) => self.bodies.store(&[topic, draft.payload]),
            _ => self.bodies.store(&[topic, one, two, three, draft.payload, author]),
        }?;
        self.all.add(size);
        self.stored.insert(Stored {
            deadline: NEVER,
            size,
            properties_len,
            body,
            holders: 1,
            topic_len: topic.len() as u16,
            author_len: author.len() as u16,
            qos: draft.qos,
            is_recorded: false,
            is_figure: is_figure(topic),
        })
    }

    /// Gives a message that never expired a deadline.
    pub fn expire_at(&mut self, id: Id<Stored>, deadline: u64) {
        self.stored[id].deadline = deadline.min(NEVER - 1);
        self.expiring += 1;
    }

    #[apply(hot)]
    pub fn hold(&mut self, id: Id<Stored>) {
        self.stored[id].holders += 1;
    }

    #[apply(hot)]
    pub fn release(&mut self, id: Id<Stored>) {
        self.stored[id].holders -= 1;
        if self.stored[id].holders == 0 {
            let gone = self.stored.remove(id);
            self.bodies.release(gone.body);
            self.all.remove(gone.size);
            self.expiring -= u32::from(gone.deadline != NEVER);
        }
    }

    #[apply(hot)]
    pub fn head(&self, id: Id<Stored>) -> &Stored {
        &self.stored[id]
    }

    /// Notes whether storage knows a message, and says whether it did.
    pub fn set_recorded(&mut self, id: Id<Stored>, is_recorded: bool) -> bool {
        core::mem::replace(&mut self.stored[id].is_recorded, is_recorded)
    }

    #[apply(hot)]
    pub fn get(&self, id: Id<Stored>, now: u64) -> KeptMessage<'_> {
        let stored = &self.stored[id];
        let body = self.bodies.get(stored.body);
        let (topic, rest) = or_empty(body.split_at_checked(stored.topic_len.into()));
        let (properties, rest) = or_empty(rest.split_at_checked(stored.properties_len as usize));
        let payload_len = rest.len().wrapping_sub(stored.author_len.into());
        let (payload, author) = or_empty(rest.split_at_checked(payload_len));
        KeptMessage {
            topic: TopicName::trusted(topic),
            properties: Properties::trusted(properties),
            payload,
            qos: stored.qos,
            author: Text::trusted(author),
            expires_in: stored.expires_in(now),
        }
    }
}
