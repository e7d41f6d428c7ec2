//! Typed values that come in.
//!
//! A payload is parsed when it arrives, and its age is judged when it is read. So there is no
//! timer and no poll, and a binding costs nothing while nothing happens.

use core::mem::MaybeUninit;

use super::incoming::{BindingState, Incoming};
use super::table::{Table, carve, share, tick};
use super::value::{Payload, check_path};
use super::{Format, Kind, Rejection, Value};
use crate::engine::{Clock, Index, hash, total};
use crate::protocol::{TopicFilter, TopicName};
use crate::tuning::FAVOURS_SPEED;
use crate::{
    Error, Event, Handle, Properties, QoS, SetupError, Subscription, SubscriptionId,
    SubscriptionStatus, is_copy_for,
};

/// The number of a binding. It is never 0, and may be given again once it is withdrawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BindingId(pub u16);

/// What to take from a topic. All of it is copied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Binding<'a> {
    /// The topic, without wildcards.
    pub topic: &'a [u8],
    /// How its payloads are read.
    pub format: Format<'a>,
    /// For [`Kind::Text`], the most bytes that it may have.
    pub text_capacity: usize,
    /// The QoS to subscribe at.
    pub qos: QoS,
    /// Whether it takes retained messages, as a state should and a command must not.
    pub accepts_retained: bool,
    /// A value is stale once it is older than this; 0 is never.
    pub max_age_ms: u32,
    /// What is read before the first value, and in place of a stale one.
    pub fallback: Option<Value<'a>>,
}

impl<'a> Binding<'a> {
    /// A command, as plain text at QoS 1. It ignores retained messages, which may be old.
    pub fn command(topic: &'a (impl AsRef<[u8]> + ?Sized), kind: Kind) -> Self {
        Self {
            topic: topic.as_ref(),
            format: Format::plain(kind),
            text_capacity: 32,
            qos: QoS::AtLeastOnce,
            accepts_retained: false,
            max_age_ms: 0,
            fallback: None,
        }
    }

    /// Like a [`command`](Self::command), but it takes retained messages.
    pub fn state(topic: &'a (impl AsRef<[u8]> + ?Sized), kind: Kind) -> Self {
        Self { accepts_retained: true, ..Self::command(topic, kind) }
    }

    /// The same, at a [path](Format::path) in JSON.
    #[must_use]
    pub fn at(self, path: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { format: Format { path: path.as_ref(), ..self.format }, ..self }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    value: Incoming,
    /// The next binding of the same topic, or 0.
    sibling: u16,
    kind: Kind,
    qos: QoS,
    decimal_comma: bool,
    accepts_retained: bool,
    has_fallback: bool,
    /// The next retained message of this connection was asked for by another, and is older.
    skips_replay: bool,
}

/// A set of bindings in borrowed memory. Show it every event of one client.
pub struct Bindings<'m> {
    /// Each row has a topic, a path, a fallback and room for the value.
    table: Table<'m, Entry, 4>,
    /// The first binding of each topic.
    topics: Index<'m>,
    clock: Clock,
}

impl<'m> Bindings<'m> {
    /// The size of the block for `count` bindings, whose topics, paths, fallbacks and values share
    /// `bytes`.
    pub const fn memory_size(count: u16, bytes: usize) -> usize {
        total(&[Table::<Entry, 4>::size(count, bytes), Index::size(count)])
    }

    /// Makes an empty set in `memory`, of at least [`memory_size`](Self::memory_size) bytes.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        count: u16,
        bytes: usize,
    ) -> Result<Self, SetupError> {
        carve(memory, Self::memory_size(count, bytes), |carver| {
            let (table, mut topics) = (Table::carve(carver, count, bytes)?, Index::default());
            topics.carve(carver, count)?;
            Some(Self { table, topics, clock: Clock::default() })
        })
    }

    /// Adds a binding, and subscribes to its topic at the highest QoS of that topic's bindings. If
    /// it accepts retained messages, the broker is asked for the topic's own even if it has sent it.
    pub fn bind(
        &mut self,
        client: &mut Handle<'_>,
        binding: &Binding<'_>,
    ) -> Result<BindingId, Error> {
        let Binding { topic, format, qos, accepts_retained, max_age_ms, fallback, .. } = *binding;
        let Format { kind, path, decimal_comma } = format;
        TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        // The messages of a share would come under another name.
        if TopicFilter::trusted(topic).is_shared() {
            return Err(Error::InvalidTopic);
        }
        check_path(path)?;
        let size = kind.size(binding.text_capacity);
        let first = self.first_of(topic);
        let entry = Entry {
            value: Incoming::new(max_age_ms),
            sibling: first,
            kind,
            qos,
            decimal_comma,
            accepts_retained,
            has_fallback: fallback.is_some(),
            skips_replay: false,
        };
        let id = fallback.unwrap_or(Value::Text("")).with_bytes(|bytes| {
            if fallback.is_some_and(|fallback| fallback.kind() != kind) || bytes.len() > size {
                return Err(Error::InvalidArgument);
            }
            self.table.insert(entry, [(topic, 0), (path, 0), (bytes, 0), (&[], size)])
        })?;
        let highest = self.chain(first).fold(qos, |highest, (_, entry)| highest.max(entry.qos));
        let SubscriptionId(subscription) =
            share(client, topic, highest).or_else(|error| self.table.remove(id).and(Err(error)))?;
        if first == 0 {
            client.hold(SubscriptionId(subscription))?;
        }
        if accepts_retained {
            client.resubscribe(SubscriptionId(subscription))?;
        }
        self.table.get_mut(id)?.0.value.state.subscription = subscription;
        self.replace_first(hash(topic), first, id);
        self.expect_replay(client, SubscriptionId(subscription));
        Ok(BindingId(id))
    }

    /// If a subscription is about to be sent again, keeps the retained message that this brings from
    /// replacing a newer value. [`bind`](Self::bind) does so itself.
    pub fn expect_replay(&mut self, client: &Handle<'_>, id: SubscriptionId) {
        let is_asked = |it: &Subscription<'_>| it.status == SubscriptionStatus::Pending;
        let asked = client.subscription(id).filter(is_asked).filter(|_| client.is_connected());
        let mut id = asked.map_or(0, |it| self.first_of(it.filter.as_bytes()));
        while let Ok((entry, _)) = self.table.get_mut(id) {
            entry.skips_replay = entry.value.value_len.is_some() && !entry.value.state.was_retained;
            id = entry.sibling;
        }
    }

    /// Takes the news of a new connection, whose retained messages may be newer than any value.
    pub(crate) fn take_connection(&mut self) {
        self.table.entries_mut().for_each(|entry| entry.skips_replay = false);
    }

    /// Removes a binding, and unsubscribes unless another binding or a device needs its topic.
    pub fn withdraw(
        &mut self,
        client: &mut Handle<'_>,
        BindingId(id): BindingId,
    ) -> Result<(), Error> {
        let (&Entry { sibling, .. }, [topic, ..]) = self.table.get(id)?;
        let first = self.first_of(topic);
        if (first, sibling) == (id, 0) {
            client.release(topic)?;
        }
        let before = self.chain(first).find(|(_, entry)| entry.sibling == id);
        match before.map(|(before, _)| before) {
            Some(before) => self.table.get_mut(before)?.0.sibling = sibling,
            None => self.replace_first(hash(topic), id, sibling),
        }
        self.table.remove(id)
    }

    /// Takes what an event has for the bindings.
    pub fn take(&mut self, event: &Event<'_>, now_ms: u32) {
        match *event {
            Event::Message(message) => {
                let (topic, payload) = (message.topic.as_bytes(), Ok(message.payload));
                self.take_copy(topic, payload, message.retain, message.properties, now_ms);
            }
            Event::Chunk { message, offset: 0, total } => {
                let topic = message.topic.as_bytes();
                self.take_copy(topic, Err(total), message.retain, message.properties, now_ms);
            }
            Event::Skipped(skipped) => {
                self.take_payload(skipped.topic, Err(skipped.size), false, now_ms)
            }
            Event::Connected { .. } => self.take_connection(),
            _ => {}
        }
    }

    /// Takes a message, unless it is the copy for a filter that overlaps its topic.
    pub(crate) fn take_copy(
        &mut self,
        topic: &[u8],
        payload: Result<&[u8], u32>,
        is_retained: bool,
        properties: Properties<'_>,
        now_ms: u32,
    ) {
        if is_copy_for(TopicFilter::trusted(topic), properties) {
            self.take_payload(topic, payload, is_retained, now_ms);
        }
    }

    /// Takes a payload, or the length of one that is too large.
    pub(crate) fn take_payload(
        &mut self,
        topic: &[u8],
        payload: Result<&[u8], u32>,
        is_retained: bool,
        now_ms: u32,
    ) {
        tick(&mut self.clock, now_ms);
        let (first, bytes) = (self.first_of(topic), payload.unwrap_or_default());
        let len = payload.map(|bytes| bytes.len() as u32);
        if FAVOURS_SPEED && self.chain(first).nth(2).is_some() {
            Payload::for_many(bytes, |source| self.give(first, source, len, is_retained));
        } else {
            self.give(first, &mut Payload::new(bytes), len, is_retained);
        }
    }

    /// Gives a payload to a topic's bindings, from this one on. `len` is an error if it is too large.
    fn give(
        &mut self,
        mut id: u16,
        source: &mut Payload<'_>,
        len: Result<u32, u32>,
        is_retained: bool,
    ) {
        while let Ok((entry, [_, path, _, room])) = self.table.get_mut(id) {
            id = entry.sibling;
            let state = &mut entry.value.state;
            if is_retained && (core::mem::take(&mut entry.skips_replay) || !entry.accepts_retained)
            {
                state.retained_skips = state.retained_skips.wrapping_add(1);
                continue;
            }
            state.payload_len = len.unwrap_or_else(|len| len);
            let format = Format { kind: entry.kind, path, decimal_comma: entry.decimal_comma };
            match len.map_or(Err(Rejection::TooLong), |_| format.store_from(source, room)) {
                Ok(len) => entry.value.accept(len, is_retained, &self.clock),
                Err(rejection) => entry.value.reject(rejection),
            }
        }
    }

    /// The last good value, or the fallback while there is none or it is stale; and how the
    /// binding stands. Read some binding at least once in 49 days, so that no wrap goes uncounted.
    pub fn read(
        &mut self,
        id: BindingId,
        now_ms: u32,
    ) -> Result<(Option<Value<'_>>, BindingState), Error> {
        tick(&mut self.clock, now_ms);
        let (entry, [_, _, fallback, room]) = self.table.get_mut(id.0)?;
        let (value, state) = entry.value.read(room, &self.clock);
        let is_current = value.is_some() && !state.is_stale;
        let bytes = if entry.has_fallback && !is_current { Some(&*fallback) } else { value };
        Ok((bytes.and_then(|bytes| Value::load(entry.kind, bytes)), state))
    }

    /// The bindings of a topic.
    pub fn of_topic(&self, topic: &[u8]) -> impl Iterator<Item = BindingId> {
        self.chain(self.first_of(topic)).map(|(id, _)| BindingId(id))
    }

    /// A binding's type, and the bytes that its value can take.
    pub fn capacity(&self, id: BindingId) -> Result<(Kind, usize), Error> {
        self.table.get(id.0).map(|(entry, [.., room])| (entry.kind, room.len()))
    }

    /// The number of a topic's first binding, or 0.
    fn first_of(&self, topic: &[u8]) -> u16 {
        let has_topic = |item| self.table.get(item).is_ok_and(|(_, [name, ..])| name == topic);
        self.topics.find(hash(topic), has_topic).unwrap_or(0)
    }

    fn replace_first(&mut self, key: u16, old: u16, new: u16) {
        if old > 0 {
            self.topics.remove(key, old);
        }
        if new > 0 {
            self.topics.insert(key, new);
        }
    }

    fn chain(&self, first: u16) -> impl Iterator<Item = (u16, &Entry)> {
        let numbered = |id| self.table.entry(id).map(|entry| (id, entry));
        core::iter::successors(numbered(first), move |(_, entry)| numbered(entry.sibling))
    }
}
