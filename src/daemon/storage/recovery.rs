//! Puts a model into a new hub.

use anyhow::{Context, Result};
use rungmq::broker::{KeptDelivery, KeptMessage, KeptWill, Key, Restorer};
use rungmq::engine::store::Grown;
use rungmq::protocol::{
    PacketId, Properties, QoS, Request, SubscribeOptions, Text, TopicFilter, TopicName,
};

use super::clock::Clock;
use super::disk::Disk;
use super::model::{Delivery, Model, Session, Step, Subscription};
use super::reader::each_message;
use super::record::{Field, Record};
use super::recorder::{Census, Keys, Passed, Recorder};
use super::table::Table;

const NONSENSE: &str = "a record is not valid MQTT";

struct Recovery<'h> {
    hub: Restorer<'h, Grown>,
    now: u64,
    /// What the start itself changes.
    records: Vec<u8>,
    census: Census,
    passed: Passed,
    /// The hub's key for each of the log's.
    sessions: Table<Key>,
    messages: Table<Key>,
    deliveries: Table<Key>,
}

/// Returns the recorder of all that follows. It writes nothing, so a failure loses nothing.
pub fn restore(
    disk: &dyn Disk,
    mut model: Model,
    hub: Restorer<'_, Grown>,
    will_grace: u32,
) -> Result<Recorder> {
    let clock = Clock::resume(model.clock);
    let (records, census, passed, sessions, messages, deliveries) = Default::default();
    let mut it =
        Recovery { hub, now: clock.now(), records, census, passed, sessions, messages, deliveries };
    it.age(&mut model);
    each_message(disk, &model, |key, message, record| {
        it.message(key, record, message.is_retained)
    })?;
    for (key, session) in model.sessions.iter() {
        it.session(key, session, will_grace)?;
    }
    // What has been sent goes again first.
    let is_sent = |step: &Step<'_>| matches!(step, Step::Delivery(_, it) if it.id != 0);
    let timeline = model.timeline();
    timeline.iter().filter(|step| is_sent(step)).try_for_each(|step| it.step(step))?;
    for (key, session) in model.sessions.iter() {
        it.holdings(key, session)?;
    }
    timeline.iter().filter(|step| !is_sent(step)).try_for_each(|step| it.step(step))?;
    for (_, &message) in it.messages.iter() {
        it.hub.release(message)?;
    }
    let [sessions, messages, deliveries] =
        [&it.sessions, &it.messages, &it.deliveries].map(Keys::new);
    let Recovery { records, census, passed, .. } = it;
    Ok(Recorder {
        records,
        is_awaited: true,
        census,
        passed,
        clock,
        sessions,
        messages,
        deliveries,
    })
}

fn renamed(table: &Table<Key>, key: Key) -> Result<Key> {
    table.get(key).copied().context(NONSENSE)
}

fn kept_message<'r>(mut record: &'r [u8], now: u64) -> Option<KeptMessage<'r>> {
    let Record::Stored { qos, deadline, topic, properties, author, payload, .. } =
        Record::take(&mut record)?
    else {
        return None;
    };
    Some(KeptMessage {
        topic: TopicName::received(topic).ok()?,
        properties: Properties::new(properties).ok()?,
        payload,
        qos: QoS::new(qos)?,
        author: Text::new(author)?,
        expires_in: deadline.map(|deadline| deadline.saturating_sub(now)),
    })
}

impl Recovery<'_> {
    /// What is left of so many seconds from when a session lost its connection.
    fn left_of(&self, seconds: u32, session: &Session) -> u32 {
        let passed = self.now.saturating_sub(session.left_at.unwrap_or(self.now)) / 1000;
        if seconds == u32::MAX { seconds } else { u64::from(seconds).saturating_sub(passed) as u32 }
    }

    /// Marks the start, and empties the sessions that have expired. The hub then ends those.
    fn age(&mut self, model: &mut Model) {
        let mut records = vec![Record::Started { time: self.now }];
        for (session, it) in model.sessions.iter() {
            if let (Some(time), 1.., 0) = (it.left_at, it.expiry, self.left_of(it.expiry, it)) {
                records.push(Record::Left { session, expiry: 0, time, is_orphan: it.is_orphan });
            }
        }
        for record in records {
            model.apply(record);
            record.put(&mut self.records);
        }
        model.settle();
    }

    fn message(&mut self, key: Key, record: &[u8], is_retained: bool) -> Result<()> {
        let message = self.hub.message(&kept_message(record, self.now).context(NONSENSE)?)?;
        *self.messages.slot(key) = Some(message);
        if is_retained {
            self.hub.retain(message)?;
        }
        Ok(())
    }

    fn session(&mut self, key: Key, it: &Session, will_grace: u32) -> Result<()> {
        let names = Text::new(&it.client_id).zip(Text::new(&it.user)).context(NONSENSE)?;
        let will = it.will.map(|will| {
            let delay = self.left_of(will.delay, it);
            renamed(&self.messages, will.message).map(|message| KeptWill { message, delay, ..will })
        });
        let grace = (it.is_orphan && will.is_some()).then_some(will_grace);
        let session =
            self.hub.session(names, self.left_of(it.expiry, it), will.transpose()?, grace)?;
        *self.sessions.slot(key) = Some(session);
        Ok(())
    }

    fn step(&mut self, step: &Step<'_>) -> Result<()> {
        match *step {
            Step::Delivery(key, it) => self.delivery(key, it)?,
            Step::Retained(message) => self.hub.retain(renamed(&self.messages, message)?)?,
            Step::Replay { session, filter, it, passed } => {
                if let Some(begun) = self.subscription(session, filter, it)? {
                    let passed = passed.iter().filter_map(|&key| self.messages.get(key).copied());
                    self.passed.insert(begun, passed.collect());
                }
            }
        }
        Ok(())
    }

    /// Returns the hub's key for its replay, if that goes on.
    fn subscription(&mut self, key: Key, filter: &[u8], it: &Subscription) -> Result<Option<Key>> {
        let filter = TopicFilter::received(filter).ok().context(NONSENSE)?;
        let options = SubscribeOptions::from_byte(it.options).context(NONSENSE)?;
        let (session, request) = (renamed(&self.sessions, key)?, Request { filter, options });
        let begun = self.hub.subscription(session, request, it.identifier, it.replay.is_some())?;
        match (it.replay, begun) {
            (Some(replay), Some(_)) => *self.deliveries.slot(replay) = begun,
            (Some(replay), None) => Record::Replayed { replay }.put(&mut self.records),
            (None, _) => {}
        }
        Ok(begun)
    }

    /// A session's Packet Identifiers, and its subscriptions that owe no replay.
    fn holdings(&mut self, key: Key, it: &Session) -> Result<()> {
        let session = renamed(&self.sessions, key)?;
        for (filter, it) in it.subscriptions.iter().filter(|(_, it)| it.replay.is_none()) {
            self.subscription(key, filter, it)?;
        }
        for id in it.received.iter().copied().filter_map(PacketId::new) {
            self.hub.received(session, id)?;
        }
        PacketId::new(it.last_id).map(|id| self.hub.last_id(session, id)).transpose()?;
        Ok(())
    }

    fn delivery(&mut self, key: Key, it: &Delivery) -> Result<()> {
        let kept = KeptDelivery {
            message: it.message.map(|message| renamed(&self.messages, message)).transpose()?,
            qos: QoS::new(it.qos).context(NONSENSE)?,
            retain: it.retain,
            identifiers: &it.identifiers,
            id: PacketId::new(it.id),
        };
        let session = renamed(&self.sessions, it.session)?;
        let delivery = self.hub.delivery(session, &kept)?;
        *self.deliveries.slot(key) = Some(delivery);
        self.census.add(delivery, session);
        Ok(())
    }
}
