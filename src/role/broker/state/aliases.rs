//! The Topic Aliases of all connections, in both directions. One that uses none takes no memory.

use core::num::NonZeroU16;

use super::connections::Connection;
use crate::engine::store::{Backend, Blob, Blobs, Carved, Id, Links, List, Map, linked};
use crate::engine::total;
use crate::protocol::wire::wire_len;
use crate::protocol::{DecodeError, TopicName};
use crate::role::broker::{Ending, Error, Limits};

#[derive(Clone, Copy, Default)]
pub struct Alias {
    links: Links<Self>,
    connection: Id<Connection>,
    topic: Blob,
    number: u16,
    /// Whether the broker gave it, and not the client.
    is_given: bool,
}

linked!(Alias, 0 => links);

pub struct Aliases<B: Backend> {
    all: Map<B, Alias>,
    topics: B::Blobs,
    /// The bytes that are left for those that the broker gives. The rest are promised to clients.
    room_to_give: u32,
    most: u16,
}

const fn capacity(limits: &Limits) -> u32 {
    // A takeover leaves the old connection's in place for a moment.
    limits.clients.saturating_add(1).saturating_mul(limits.aliases as u32 * 2)
}

impl Aliases<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        let count = capacity(limits);
        total(&[
            Map::<Carved<'_>, Alias>::size(count),
            Carved::blobs_size(count, limits.alias_bytes),
        ])
    }
}

impl<B: Backend> Aliases<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        Some(Self {
            all: Map::new(backend, capacity(limits))?,
            topics: backend.blobs(capacity(limits), limits.alias_bytes)?,
            room_to_give: limits.alias_bytes / 4,
            most: limits.aliases,
        })
    }

    fn add(&mut self, list: &mut List<Alias>, hash: u32, alias: Alias, topic: &[u8]) -> Option<()> {
        let topic = self.topics.store(&[topic])?;
        let Some(id) = self.all.insert(hash, Alias { topic, ..alias }) else {
            self.topics.release(topic);
            return None;
        };
        list.push(&mut self.all, id);
        Some(())
    }

    fn remove(&mut self, list: &mut List<Alias>, id: Id<Alias>) {
        list.remove(&mut self.all, id);
        let Alias { topic, is_given, .. } = self.all.remove(id);
        self.room_to_give += u32::from(is_given) * wire_len(self.topics.get(topic).len());
        self.topics.release(topic);
    }

    /// The topic of a PUBLISH that has an alias, which is set if it has a topic too.
    pub fn resolve<'t>(
        &'t mut self,
        (id, connection): (Id<Connection>, &mut Connection),
        number: u16,
        topic: Option<TopicName<'t>>,
    ) -> Result<TopicName<'t>, Ending> {
        if number > self.most {
            return Err(DecodeError::TopicAlias.into());
        }
        let hash = self.topics.hash(id.number(), &number.to_le_bytes());
        let known =
            self.all.find(hash, |it| it.connection == id && it.number == number && !it.is_given);
        let Some(topic) = topic else {
            let known = known.ok_or(DecodeError::TopicName)?;
            return Ok(TopicName::trusted(self.topics.get(self.all[known].topic)));
        };
        if known.is_none_or(|known| self.topics.get(self.all[known].topic) != topic.as_bytes()) {
            known.inspect(|&known| self.remove(&mut connection.aliases, known));
            let alias = Alias { connection: id, number, ..Alias::default() };
            let added = self.add(&mut connection.aliases, hash, alias, topic.as_bytes());
            added.ok_or(Error::ClientMemoryFull)?;
        }
        Ok(topic)
    }

    /// The alias for a PUBLISH that is certain to be sent next, and whether the client knows it.
    /// The first topics get them, and keep them.
    pub fn choose(
        &mut self,
        (id, connection): (Id<Connection>, &mut Connection),
        topic: TopicName<'_>,
    ) -> Option<(NonZeroU16, bool)> {
        let topic = topic.as_bytes();
        let hash = self.topics.hash(id.number(), topic);
        let is_it =
            |it: &Alias| it.connection == id && it.is_given && self.topics.get(it.topic) == topic;
        if let Some(known) = self.all.find(hash, is_it) {
            return Some((NonZeroU16::new(self.all[known].number)?, true));
        }
        let most = self.most.min(connection.takes.topic_alias_maximum);
        let number = connection.given_aliases.checked_add(1).filter(|&number| number <= most)?;
        let room = self.room_to_give.checked_sub(wire_len(topic.len()))?;
        let alias = Alias { connection: id, number, is_given: true, ..Alias::default() };
        self.add(&mut connection.aliases, hash, alias, topic)?;
        (connection.given_aliases, self.room_to_give) = (number, room);
        Some((NonZeroU16::new(number)?, false))
    }

    /// Forgets those of a connection that has ended [MQTT-3.3.2-7].
    pub fn clear(&mut self, mut list: List<Alias>) {
        while let Some(id) = list.first() {
            self.remove(&mut list, id);
        }
    }
}
