//! Topics by number, for programs that poll instead of handling events.
//!
//! A registered topic is checked once. It keeps the last value received on it, and the state of
//! what was published to it.

use core::num::NonZeroU16;

use super::index::{Index, hash, place_of};
use super::memory::room_if_any;
use super::{Arena, Carver, Clock, Outcome, room_for};
use crate::protocol::TopicName;
use crate::protocol::wire::{copy_to, wire_len};

/// The number of a registered topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicId(pub NonZeroU16);

impl TopicId {
    #[inline]
    fn index(self) -> usize {
        usize::from(self.item() - 1)
    }

    #[inline]
    fn item(self) -> u16 {
        self.0.get()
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
    /// Its bytes are the name, then room for the value. It is 0 in a free entry.
    name_len: u16,
    value_len: Option<usize>,
    received_at: u64,
    was_retained: bool,
    updates: u32,
    too_large: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Traffic {
    pending: u16,
    last_outcome: Option<Outcome>,
}

/// What has been published to each registered topic. It stands apart from the [`Registry`], which
/// lends a topic's name to a publish.
#[derive(Debug, Default)]
pub struct Progress<'m>(&'m mut [Traffic]);

impl<'m> Progress<'m> {
    /// A table for `count` topics. [`Registry::size`] includes it.
    pub fn carve(carver: &mut Carver<'m>, count: u16) -> Option<Self> {
        carver.table(count.into(), Traffic::default()).map(Self)
    }

    /// Counts a publish to a registered topic as pending.
    #[inline]
    pub fn accepted(&mut self, id: Option<TopicId>) {
        if let Some(traffic) = self.0.get_mut(place_of(id.map_or(0, TopicId::item))) {
            traffic.pending += 1;
        }
    }

    /// Notes how a pending publish ended.
    #[inline]
    pub fn concluded(&mut self, id: Option<TopicId>, outcome: Outcome) {
        if let Some(traffic) = self.0.get_mut(place_of(id.map_or(0, TopicId::item))) {
            traffic.pending -= 1;
            if outcome != Outcome::Superseded {
                traffic.last_outcome = Some(outcome);
            }
        }
    }
}

/// Handles a message on the registry's behalf: its topic, its payload if that is whole, the
/// payload's length and its RETAIN flag.
type Listener = fn(&mut Registry<'_>, TopicName<'_>, &[u8], u32, bool, &Clock) -> Option<TopicId>;

/// The registered topics.
#[derive(Debug, Default)]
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
    /// The memory that [`carve`](Self::carve) needs, besides its bytes.
    pub const fn size(count: u16) -> usize {
        let tables = room_for::<Entry>(count).saturating_add(Arena::size(count));
        room_if_any::<Self>(
            count,
            tables.saturating_add(Index::size(count)).saturating_add(room_for::<Traffic>(count)),
        )
    }

    /// A registry for `count` topics, unless that is 0, whose names and values share `bytes`.
    pub fn carve(carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<&'m mut Self> {
        let count = NonZeroU16::new(count)?.get();
        let registry = carver.put(Self::default())?;
        registry.entries = carver.table(count.into(), Entry::default())?;
        registry.arena.carve(carver, bytes, count)?;
        registry.index.carve(carver, count)?;
        Some(registry)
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
    pub fn register(
        &mut self,
        name: TopicName<'_>,
        value_capacity: usize,
        progress: &mut Progress<'_>,
    ) -> Option<TopicId> {
        let known = self.find(name);
        let id = known.or_else(|| self.free_entry(progress))?;
        let (name, entry) = (name.as_bytes(), self.entries.get_mut(id.index())?);
        let len = name.len().checked_add(value_capacity)?;
        if self.arena.get(id.item()).len() < len {
            copy_to(self.arena.exchange(id.item(), len)?, name);
            entry.value_len = None;
        }
        if known.is_none() {
            *entry = Entry { name_len: name.len() as u16, ..Entry::default() };
            self.index.insert(hash(name), id.item());
        }
        self.listener = Some(keep_value);
        Some(id)
    }

    /// A number is not given again while an operation still carries it.
    fn free_entry(&mut self, progress: &mut Progress<'_>) -> Option<TopicId> {
        let rest = self.entries.get(self.first_free..)?;
        self.first_free += rest.iter().position(|entry| entry.name_len == 0)?;
        let mut rest = self.entries.iter().zip(progress.0.iter_mut()).skip(self.first_free);
        let skipped =
            rest.position(|(entry, traffic)| entry.name_len == 0 && traffic.pending == 0)?;
        *progress.0.get_mut(self.first_free + skipped)? = Traffic::default();
        number((self.first_free + skipped + 1) as u16)
    }

    /// Frees a number, and says whether it was in use.
    pub fn unregister(&mut self, id: TopicId) -> bool {
        let Some(name) = self.name(id) else { return false };
        self.index.remove(hash(name.as_bytes()), id.item());
        if let Some(entry) = self.entries.get_mut(id.index()) {
            entry.name_len = 0;
        }
        self.arena.release(id.item());
        self.first_free = self.first_free.min(id.index());
        true
    }

    /// The name of a registered topic.
    #[inline]
    pub fn name(&self, id: TopicId) -> Option<TopicName<'_>> {
        let entry = self.entries.get(id.index()).filter(|entry| entry.name_len > 0)?;
        self.arena.get(id.item()).get(..entry.name_len.into()).map(TopicName::trusted)
    }

    /// The state of a registered topic.
    pub fn state(
        &self,
        id: TopicId,
        progress: &Progress<'_>,
        clock: &Clock,
    ) -> Option<TopicState<'_>> {
        let (name, entry) = (self.name(id)?, self.entries.get(id.index())?);
        let room = self.arena.get(id.item()).get(entry.name_len.into()..)?;
        let value = entry.value_len.and_then(|len| room.get(..len));
        let &Traffic { pending, last_outcome } = progress.0.get(id.index())?;
        Some(TopicState {
            name,
            value,
            age_ms: value.map_or(u32::MAX, |_| clock.age(entry.received_at)),
            was_retained: entry.was_retained,
            updates: entry.updates,
            too_large: Some(entry.too_large).filter(|&len| len != 0),
            pending,
            last_outcome,
        })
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
}

#[inline]
fn number(item: u16) -> Option<TopicId> {
    NonZeroU16::new(item).map(TopicId)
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
    let room = registry.arena.get_mut(id.item()).get_mut(entry.name_len.into()..)?;
    if wire_len(payload.len()) == payload_len && copy_to(room, payload).is_some() {
        (entry.value_len, entry.too_large) = (Some(payload.len()), 0);
        (entry.received_at, entry.was_retained) = (clock.uptime(), retained);
        entry.updates = entry.updates.wrapping_add(1);
    } else {
        entry.too_large = payload_len;
    }
    Some(id)
}
