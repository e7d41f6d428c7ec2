//! Turns the hub's changes into records, on the routing thread.

use std::collections::{HashMap, HashSet};

use rungmq::broker::{Change, KeptMessage, KeptWill, Key};

use super::clock::Clock;
use super::record::{Field, Record};
use super::table::Table;

/// The log's key for each of the hub's. They differ because a restored item gets a new key from the
/// hub, and keeps its old one in the log. So a start need not write the store again.
#[derive(Default)]
pub struct Keys(Table<Key>);

impl Keys {
    /// Takes the hub's key for each of the log's, and pairs off the keys that are left.
    pub fn new(restored: &Table<Key>) -> Self {
        let count = restored.iter().map(|(_, &hub)| hub + 1).max().unwrap_or(0);
        let mut keys = Table::default();
        restored.iter().for_each(|(log, &hub)| *keys.slot(hub) = Some(log));
        // Any other key of the hub's stands for itself, unless the log has that in use.
        let taken = restored.iter().map(|(log, _)| log).filter(|&log| log >= count);
        let left: Vec<_> = (0..count).filter(|&hub| keys.get(hub).is_none()).chain(taken).collect();
        let free = (0..count).filter(|&log| restored.get(log).is_none());
        left.into_iter().zip(free).for_each(|(hub, log)| *keys.slot(hub) = Some(log));
        Self(keys)
    }

    #[inline]
    fn of(&self, key: Key) -> Key {
        self.0.get(key).copied().unwrap_or(key)
    }
}

/// How many deliveries are stored, by the hub's keys. The reserve must have room to drain them.
#[derive(Default)]
pub struct Census {
    owners: Table<Key>,
    of_session: Table<u64>,
    pub all: u64,
}

impl Census {
    #[inline]
    pub fn add(&mut self, delivery: Key, session: Key) {
        *self.owners.slot(delivery) = Some(session);
        *self.of_session.slot(session).get_or_insert(0) += 1;
        self.all += 1;
    }

    #[inline]
    fn remove(&mut self, delivery: Key) {
        if let Some(&session) = self.owners.get(delivery)
            && let Some(count @ 1..) = self.of_session.slot(session)
        {
            *count -= 1;
            self.all -= 1;
        }
    }

    fn clear(&mut self, session: Key) {
        self.all -= self.of_session.remove(session).unwrap_or(0);
    }
}

/// For each restored replay, the messages that it had queued before the restart, by the hub's keys.
pub type Passed = HashMap<Key, HashSet<Key>>;

pub struct Recorder {
    /// Those that have not been handed to the writer.
    pub records: Vec<u8>,
    /// Whether a reply waits for them, or for earlier ones.
    pub is_awaited: bool,
    pub census: Census,
    pub passed: Passed,
    pub clock: Clock,
    pub sessions: Keys,
    pub messages: Keys,
    /// Replays have keys among these.
    pub deliveries: Keys,
}

impl Recorder {
    pub fn record(&mut self, change: &Change<'_>) {
        let Self { records: out, census, clock, sessions, messages, deliveries, .. } = self;
        match *change {
            Change::Promised => self.is_awaited = true,
            Change::Stored { message, ref content } => {
                let KeptMessage { topic, properties, payload, qos, author, expires_in } = *content;
                Record::Stored {
                    message: messages.of(message),
                    qos: qos as u8,
                    deadline: expires_in.map(|span| clock.now().saturating_add(span)),
                    topic: topic.as_bytes(),
                    properties: properties.as_bytes(),
                    author: author.as_bytes(),
                    payload,
                }
                .put(out);
            }
            Change::Queued { delivery, session, message, qos, retain } => {
                census.add(delivery, session);
                let (delivery, session) = (deliveries.of(delivery), sessions.of(session));
                let (message, qos) = (messages.of(message), qos as u8);
                Record::Queued { delivery, session, message, qos, retain }.put(out);
            }
            Change::Sent { delivery, id } => {
                Record::Sent { delivery: deliveries.of(delivery), id: id.get() }.put(out);
            }
            Change::Done { delivery } => {
                census.remove(delivery);
                Record::Done { delivery: deliveries.of(delivery) }.put(out);
            }
            _ => self.record_rare(change),
        }
    }

    #[inline(never)]
    fn record_rare(&mut self, change: &Change<'_>) {
        let Self { records, census, clock, sessions, messages, deliveries, .. } = self;
        if let Change::Ended { session } | Change::Joined { session, expiry: 0, .. } = *change {
            census.clear(session);
        }
        let record = match *change {
            Change::Joined { session, client_id, user, expiry, will } => Record::Joined {
                session: sessions.of(session),
                client_id: client_id.as_bytes(),
                user: user.as_bytes(),
                expiry,
                will: will.map(|will| KeptWill { message: messages.of(will.message), ..will }),
            },
            Change::Left { session, expiry } => {
                let (session, time) = (sessions.of(session), clock.now());
                Record::Left { session, expiry, time, is_orphan: false }
            }
            Change::WillGone { session } => Record::WillGone { session: sessions.of(session) },
            Change::Ended { session } => Record::Ended { session: sessions.of(session) },
            Change::Subscribed { session, request, identifier, owes_replay } => {
                Record::Subscribed {
                    session: sessions.of(session),
                    filter: request.filter.as_bytes(),
                    options: request.options.to_byte(),
                    identifier,
                    replay: owes_replay.map(|replay| deliveries.of(replay)),
                }
            }
            Change::Passed { replay, message } => {
                Record::Passed { replay: deliveries.of(replay), message: messages.of(message) }
            }
            Change::Replayed { replay } => {
                self.passed.remove(&replay);
                Record::Replayed { replay: deliveries.of(replay) }
            }
            Change::Unsubscribed { session, filter } => {
                Record::Unsubscribed { session: sessions.of(session), filter: filter.as_bytes() }
            }
            Change::Retained { message } => Record::Retained { message: messages.of(message) },
            Change::Cleared { topic } => Record::Cleared { topic: topic.as_bytes() },
            Change::Tagged { delivery, identifier } => {
                Record::Tagged { delivery: deliveries.of(delivery), identifier }
            }
            Change::Released { delivery } => Record::Released { delivery: deliveries.of(delivery) },
            Change::Received { session, id } => {
                Record::Received { session: sessions.of(session), id: id.get() }
            }
            Change::Completed { session, id } => {
                Record::Completed { session: sessions.of(session), id: id.get() }
            }
            Change::Promised
            | Change::Stored { .. }
            | Change::Queued { .. }
            | Change::Sent { .. }
            | Change::Done { .. } => unreachable!("its caller takes these"),
        };
        record.put(records);
    }
}
