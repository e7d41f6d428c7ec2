//! Topics by number, for programs that poll instead of handling events.
//!
//! A registered topic is checked once. It keeps the last value received on it, and the state of
//! what was published to it.

use core::num::NonZeroU16;

use super::index::{Index, hash};
use super::{Arena, Carver, Clock, Outcome, Span, room_for, total};
use crate::protocol::TopicName;
use crate::protocol::wire::{copy_to, wire_len};

/// The number of a registered topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicId(pub NonZeroU16);

impl TopicId {
    #[inline]
    fn index(self) -> usize {
        usize::from(self.0.get() - 1)
    }
}

/// What is known of a registered topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TopicState<'a> {
    /// Its name.
    pub name: TopicName<'a>,
    /// The last payload that fitted, or `None` before the first.
    pub value: Option<&'a [u8]>,
    /// The milliseconds since `value` arrived; `u32::MAX` past 49 days, or without a value.
    pub age_ms: u32,
    /// Whether `value` came as a retained message.
    pub was_retained: bool,
    /// How many values have arrived. It wraps; compare it with the last one seen.
    pub updates: u32,
    /// The length of the last message, if it was too large to keep; `value` is then older.
    pub too_large: Option<u32>,
    /// Publishes to it, with a ticket or above QoS 0, that have not concluded.
    pub pending: u16,
    /// How the last of those concluded, unless it was superseded.
    pub last_outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    /// The name, then room for the value. It is empty in a free entry.
    span: Span,
    name_len: u16,
    value_len: Option<usize>,
    received_at: u64,
    was_retained: bool,
    updates: u32,
    too_large: u32,
    pending: u16,
    last_outcome: Option<Outcome>,
}

/// Handles a message on the registry's behalf: its topic, its payload if that is whole, the
/// payload's length and its RETAIN flag.
type Listener = fn(&mut Registry<'_>, TopicName<'_>, &[u8], u32, bool, &Clock) -> Option<TopicId>;

/// The registered topics.
#[derive(Debug)]
pub struct Registry<'m> {
    entries: &'m mut [Entry],
    arena: Arena<'m>,
    index: Index<'m>,
    /// No entry before this one is free.
    first_free: usize,
    /// Set by the first registration, so that a program without any links none of its code.
    listener: Option<Listener>,
}

impl<'m> Registry<'m> {
    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(count: u16, bytes: usize) -> usize {
        let count = count as usize;
        total(&[room_for::<Entry>(count), Arena::size(bytes, count), Index::size(count)])
    }

    /// A registry for `count` topics whose names and values share `bytes`.
    pub fn carve(carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<Self> {
        Some(Self {
            entries: carver.table(count.into(), Entry::default())?,
            arena: Arena::carve(carver, bytes, count.into())?,
            index: Index::carve(carver, count.into())?,
            first_free: 0,
            listener: None,
        })
    }

    /// The number of a topic, if it is registered.
    #[inline]
    pub fn find(&self, name: TopicName<'_>) -> Option<TopicId> {
        let has_name = |item| number(item).and_then(|id| self.name(id)) == Some(name);
        number(self.index.find(hash(name.as_bytes()), has_name)?)
    }

    /// Registers a topic, with room for values of `value_capacity` bytes. Registering it again
    /// gives the same number; if that asks for more room, the value starts afresh. `None` means
    /// that the registry is full, and unchanged.
    pub fn register(&mut self, name: TopicName<'_>, value_capacity: usize) -> Option<TopicId> {
        let known = self.find(name);
        let id = known.or_else(|| self.free_entry())?;
        let (name, entry) = (name.as_bytes(), self.entries.get_mut(id.index())?);
        let span = self.arena.exchange(entry.span, name.len().checked_add(value_capacity)?)?;
        if known.is_none() {
            *entry = Entry::default();
            self.index.insert(hash(name), id.0.get() - 1);
        }
        if span != entry.span {
            (entry.span, entry.name_len, entry.value_len) = (span, name.len() as u16, None);
            copy_to(self.arena.get_mut(span), name);
        }
        self.listener = Some(keep_value);
        Some(id)
    }

    /// A number is not given again while an operation still carries it.
    fn free_entry(&mut self) -> Option<TopicId> {
        let rest = self.entries.get(self.first_free..)?;
        self.first_free += rest.iter().position(|entry| entry.span.is_empty())?;
        let rest = self.entries.get(self.first_free..)?;
        let skipped = rest.iter().position(|entry| entry.span.is_empty() && entry.pending == 0)?;
        number((self.first_free + skipped) as u16)
    }

    /// Frees a number, and says whether it was in use.
    pub fn unregister(&mut self, id: TopicId) -> bool {
        let Some(name) = self.name(id) else { return false };
        self.index.remove(hash(name.as_bytes()), id.0.get() - 1);
        if let Some(entry) = self.entries.get_mut(id.index()) {
            self.arena.release(core::mem::take(&mut entry.span));
        }
        self.first_free = self.first_free.min(id.index());
        true
    }

    /// The name of a registered topic.
    #[inline]
    pub fn name(&self, id: TopicId) -> Option<TopicName<'_>> {
        let entry = self.entries.get(id.index()).filter(|entry| !entry.span.is_empty())?;
        self.arena.get(entry.span).get(..entry.name_len.into()).map(TopicName::trusted)
    }

    /// The state of a registered topic.
    pub fn state(&self, id: TopicId, clock: &Clock) -> Option<TopicState<'_>> {
        let (name, entry) = (self.name(id)?, self.entries.get(id.index())?);
        let room = self.arena.get(entry.span).get(entry.name_len.into()..)?;
        let value = entry.value_len.and_then(|len| room.get(..len));
        Some(TopicState {
            name,
            value,
            age_ms: value.map_or(u32::MAX, |_| clock.age(entry.received_at)),
            was_retained: entry.was_retained,
            updates: entry.updates,
            too_large: Some(entry.too_large).filter(|&len| len != 0),
            pending: entry.pending,
            last_outcome: entry.last_outcome,
        })
    }

    /// Whether any topic has ever been registered.
    #[inline]
    pub fn is_listening(&self) -> bool {
        self.listener.is_some()
    }

    /// Keeps a received payload if its topic is registered, and returns the topic's number.
    /// A `payload` shorter than `payload_len` counts as too large.
    #[inline]
    pub fn receive(
        &mut self,
        topic: TopicName<'_>,
        payload: &[u8],
        payload_len: u32,
        retained: bool,
        clock: &Clock,
    ) -> Option<TopicId> {
        self.listener?(self, topic, payload, payload_len, retained, clock)
    }

    /// Counts a publish to a registered topic as pending.
    #[inline]
    pub fn accepted(&mut self, id: TopicId) {
        if let Some(entry) = self.entries.get_mut(id.index()) {
            entry.pending += 1;
        }
    }

    /// Notes how a pending publish ended.
    #[inline]
    pub fn concluded(&mut self, id: TopicId, outcome: Outcome) {
        if let Some(entry) = self.entries.get_mut(id.index()) {
            entry.pending -= 1;
            if outcome != Outcome::Superseded {
                entry.last_outcome = Some(outcome);
            }
        }
    }
}

#[inline]
fn number(item: u16) -> Option<TopicId> {
    NonZeroU16::new(item.wrapping_add(1)).map(TopicId)
}

fn keep_value(
    registry: &mut Registry<'_>,
    topic: TopicName<'_>,
    payload: &[u8],
    payload_len: u32,
    retained: bool,
    clock: &Clock,
) -> Option<TopicId> {
    let id = registry.find(topic)?;
    let entry = registry.entries.get_mut(id.index())?;
    let room = registry.arena.get_mut(entry.span).get_mut(entry.name_len.into()..)?;
    if wire_len(payload.len()) == payload_len && copy_to(room, payload).is_some() {
        (entry.value_len, entry.too_large) = (Some(payload.len()), 0);
        (entry.received_at, entry.was_retained) = (clock.uptime(), retained);
        entry.updates = entry.updates.wrapping_add(1);
    } else {
        entry.too_large = payload_len;
    }
    Some(id)
}
