//! Topic Aliases, in each direction. They last for one connection [MQTT-3.3.2-7].

use core::num::NonZeroU16;

use super::index::{Index, hash, place_of};
use super::memory::room_if_any;
use super::{Carver, room_for};
use crate::protocol::TopicName;
use crate::protocol::wire::copy_to;

/// The topics that the peer has given aliases to.
#[derive(Debug)]
pub struct InboundAliases<'m> {
    /// The length of each alias's topic; 0 where there is none.
    lengths: &'m mut [u16],
    topics: &'m mut [u8],
    width: usize,
}

impl<'m> InboundAliases<'m> {
    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(count: u16, width: usize) -> usize {
        let topics = width.saturating_mul(count as usize);
        room_if_any::<Self>(count, room_for::<u16>(count).saturating_add(topics))
    }

    /// A table of `count` aliases, unless that is 0, for topics of up to `width` bytes. The peer
    /// chooses the topics, so `width` is that of the longest one that can be received at all.
    pub fn carve(carver: &mut Carver<'m>, count: u16, width: usize) -> Option<&'m mut Self> {
        let lengths = carver.table_if_any(count, 0)?;
        let topics = carver.bytes(width.checked_mul(count.into())?)?;
        carver.put(Self { lengths, topics, width })
    }

    /// The Topic Alias Maximum to state.
    pub fn maximum(&self) -> u16 {
        self.lengths.len() as u16
    }

    /// Forgets every alias.
    pub fn clear(&mut self) {
        self.lengths.fill(0);
    }

    /// Records the topic of an alias if one is given, and returns the topic that the alias stands
    /// for. `None` means that the alias is past the maximum, or was never given a topic.
    pub fn resolve(&mut self, alias: u16, topic: Option<TopicName<'_>>) -> Option<TopicName<'_>> {
        let index = usize::from(alias).checked_sub(1)?;
        let len = self.lengths.get_mut(index)?;
        let stored = self.topics.get_mut(index * self.width..)?.get_mut(..self.width)?;
        if let Some(topic) = topic {
            copy_to(stored, topic.as_bytes())?;
            *len = topic.as_bytes().len() as u16;
        }
        stored.get(..usize::from(*len)).filter(|name| !name.is_empty()).map(TopicName::trusted)
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    topic: [u8; OutboundAliases::WIDTH],
    len: u8,
    /// The misses that it survives without being used again.
    credit: u8,
}

impl Entry {
    #[inline]
    fn topic(&self) -> &[u8] {
        self.topic.get(..self.len.into()).unwrap_or_default()
    }
}

/// The aliases that this end has given to topics.
///
/// Topics get one as they come. When all are taken, an alias moves to a new topic only after long
/// disuse: with more topics than aliases, replacing the least recent would miss every time.
#[derive(Debug)]
pub struct OutboundAliases<'m> {
    entries: &'m mut [Entry],
    index: Index<'m>,
    /// How many the peer takes, how many are given, and the next to lose credit.
    limit: u16,
    given: u16,
    hand: u16,
}

impl<'m> OutboundAliases<'m> {
    /// The longest topic that gets an alias.
    pub const WIDTH: usize = 126;
    /// An alias takes three bytes of a packet.
    const SHORTEST: usize = 4;

    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(count: u16) -> usize {
        room_if_any::<Self>(count, room_for::<Entry>(count).saturating_add(Index::size(count)))
    }

    /// A table of `count` aliases, unless that is 0.
    pub fn carve(carver: &mut Carver<'m>, count: u16) -> Option<&'m mut Self> {
        let entries = carver.table_if_any(count, Entry { topic: [0; _], len: 0, credit: 0 })?;
        let mut index = Index::default();
        index.carve(carver, count)?;
        carver.put(Self { entries, index, limit: 0, given: 0, hand: 0 })
    }

    /// Starts afresh, under the peer's Topic Alias Maximum.
    pub fn reset(&mut self, maximum: u16) {
        self.index.clear();
        (self.limit, self.given, self.hand) = (maximum.min(self.entries.len() as u16), 0, 0);
    }

    /// The alias for a PUBLISH that is certain to be sent next, and whether the peer knows it
    /// already, so that the topic can be left out.
    pub fn choose(&mut self, topic: TopicName<'_>) -> Option<(NonZeroU16, bool)> {
        let topic = topic.as_bytes();
        if !(Self::SHORTEST..=Self::WIDTH).contains(&topic.len()) {
            return None;
        }
        let hash = hash(topic);
        let has_topic = |item: u16| {
            self.entries.get(place_of(item)).is_some_and(|entry| entry.topic() == topic)
        };
        let known = self.index.find(hash, has_topic);
        let item = known.or_else(|| self.vacate())?;
        let entry = self.entries.get_mut(place_of(item))?;
        entry.credit = u8::MAX;
        if known.is_none() {
            copy_to(&mut entry.topic, topic);
            entry.len = topic.len() as u8;
            self.index.insert(hash, item);
        }
        Some((NonZeroU16::new(item)?, known.is_some()))
    }

    fn vacate(&mut self) -> Option<u16> {
        if self.given < self.limit {
            self.given += 1;
            return Some(self.given);
        }
        self.hand = if self.hand < self.limit { self.hand + 1 } else { 1 };
        let entry = self.entries.get_mut(place_of(self.hand)).filter(|_| self.limit != 0)?;
        entry.credit -= 1;
        if entry.credit > 0 {
            return None;
        }
        self.index.remove(hash(entry.topic()), self.hand);
        Some(self.hand)
    }
}
