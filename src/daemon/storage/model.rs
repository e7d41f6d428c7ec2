//! What a run of records comes to. Recovery, compaction and salvage all fold records into this.
//!
//! It notes only where each message lies, so its memory does not grow with payloads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rungmq::broker::{KeptWill, Key, is_figure};
use rungmq::engine::frame::Place;

use super::clock::{LATEST, Reading};
use super::record::{Field, Record};
use super::table::Table;

#[derive(Default)]
pub struct Session {
    pub client_id: Vec<u8>,
    pub user: Vec<u8>,
    pub expiry: u32,
    pub will: Option<KeptWill>,
    /// When it lost its connection, if it has none.
    pub left_at: Option<u64>,
    /// Whether that was because the broker stopped.
    pub is_orphan: bool,
    pub subscriptions: BTreeMap<Vec<u8>, Subscription>,
    pub received: BTreeSet<u16>,
    pub last_id: u16,
    /// Deliveries from before this turn belong to an earlier session with its key.
    since: u64,
}

impl Session {
    /// With an expiry of 0, it is kept only for its Will.
    fn set_expiry(&mut self, expiry: u32, turn: u64) {
        self.expiry = expiry;
        if expiry == 0 {
            (self.subscriptions, self.received, self.last_id) = Default::default();
            self.since = turn;
        }
    }
}

pub struct Subscription {
    pub options: u8,
    pub identifier: u32,
    pub replay: Option<Key>,
    /// That in which its replay began.
    turn: u64,
}

struct Replay {
    turn: u64,
    /// The messages that it has queued.
    passed: BTreeSet<Key>,
}

/// Something whose place in time matters to a queue.
pub enum Step<'m> {
    Delivery(Key, &'m Delivery),
    /// A subscription whose replay goes on, and what that has passed.
    Replay {
        session: Key,
        filter: &'m [u8],
        it: &'m Subscription,
        passed: &'m BTreeSet<Key>,
    },
    /// A message that was retained after some replay had begun, and so came to that one live.
    Retained(Key),
}

pub struct Delivery {
    pub session: Key,
    /// None once it has been released.
    pub message: Option<Key>,
    pub qos: u8,
    pub retain: bool,
    /// 0 until it has been sent.
    pub id: u16,
    pub identifiers: Vec<u32>,
    /// That in which it was sent, or else queued.
    turn: u64,
}

#[derive(Default)]
pub struct Message {
    /// Its record's frame, and where it lies in the body of that.
    pub frame: Place,
    pub start: u32,
    pub size: u32,
    /// Known once the model is settled.
    pub is_retained: bool,
    is_held: bool,
    retained_turn: u64,
    topic: Vec<u8>,
}

#[derive(Default)]
pub struct Model {
    pub sessions: Table<Session>,
    pub deliveries: Table<Delivery>,
    pub messages: Table<Message>,
    pub retained: HashMap<Vec<u8>, Key>,
    pub clock: Reading,
    /// Those that go on, and some whose sessions have ended.
    replays: HashMap<Key, Replay>,
    /// How many records there have been.
    turn: u64,
}

impl Model {
    /// Takes in the records of a frame, unless one cannot be understood.
    pub fn fold(&mut self, body: &[u8], frame: Place) -> Option<()> {
        let mut rest = body;
        while !rest.is_empty() {
            let before = rest.len();
            match Record::take(&mut rest)? {
                Record::Stored { message, topic, .. } => {
                    let message = self.messages.slot(message).get_or_insert_default();
                    (message.frame, message.start) = (frame, (body.len() - before) as u32);
                    message.size = (before - rest.len()) as u32;
                    topic.clone_into(&mut message.topic);
                }
                Record::Clock { time: LATEST.., .. } => return None,
                record => self.apply(record),
            }
        }
        Some(())
    }

    /// A record about something unknown changes nothing: that has ended, or salvage has lost it.
    #[inline(always)]
    pub fn apply(&mut self, record: Record<'_>) {
        self.turn += 1;
        let Self { sessions, deliveries, turn, .. } = self;
        let turn = *turn;
        match record {
            Record::Queued { delivery, session, message, qos, retain } => {
                let (message, identifiers) = (Some(message), Vec::new());
                *deliveries.slot(delivery) =
                    Some(Delivery { session, message, qos, retain, id: 0, identifiers, turn });
            }
            Record::Sent { delivery, id } => deliveries.change(delivery, |it| {
                (it.id, it.turn) = (id, turn);
                sessions.change(it.session, |session| session.last_id = id);
            }),
            Record::Released { delivery } => {
                deliveries.change(delivery, |it| (it.message, it.identifiers) = (None, Vec::new()));
            }
            Record::Done { delivery } => _ = deliveries.remove(delivery),
            _ => self.apply_rare(record),
        }
    }

    fn apply_rare(&mut self, record: Record<'_>) {
        let Self { sessions, deliveries, turn, .. } = self;
        let turn = *turn;
        match record {
            Record::Clock { time, wall } => self.clock = Reading { time, wall },
            Record::Started { time } => {
                for session in sessions.values_mut().filter(|it| it.left_at.is_none()) {
                    (session.left_at, session.is_orphan) = (Some(time), true);
                }
            }
            Record::Joined { session, client_id, user, expiry, will } => {
                let new = || Session { since: turn, ..Session::default() };
                let it = sessions.slot(session).get_or_insert_with(new);
                (it.client_id, it.user) = (client_id.into(), user.into());
                (it.will, it.left_at, it.is_orphan) = (will, None, false);
                it.set_expiry(expiry, turn);
            }
            Record::Left { session, expiry, time, is_orphan } => sessions.change(session, |it| {
                (it.left_at, it.is_orphan) = (Some(time), is_orphan);
                it.set_expiry(expiry, turn);
            }),
            Record::WillGone { session } => sessions.change(session, |it| it.will = None),
            Record::Ended { session } => _ = sessions.remove(session),
            Record::Subscribed { session, filter, options, identifier, replay } => {
                // New options need not start a new replay.
                let old = sessions.get(session).and_then(|it| it.subscriptions.get(filter));
                let going_on = replay.and_then(|key| self.replays.get(&key)).map(|it| it.turn);
                let turn = going_on.filter(|&began| old.is_some_and(|it| it.turn == began));
                let turn = turn.unwrap_or_else(|| {
                    let new = Replay { turn: self.turn, passed: BTreeSet::new() };
                    self.replays.extend(replay.map(|key| (key, new)));
                    self.turn
                });
                let subscription = Subscription { options, identifier, replay, turn };
                sessions
                    .change(session, |it| _ = it.subscriptions.insert(filter.into(), subscription));
            }
            Record::Passed { replay, message } => {
                self.replays.entry(replay).and_modify(|it| _ = it.passed.insert(message));
            }
            Record::Replayed { replay } => _ = self.replays.remove(&replay),
            Record::Unsubscribed { session, filter } => {
                sessions.change(session, |it| _ = it.subscriptions.remove(filter));
            }
            Record::Retained { message } => self.messages.change(message, |it| {
                it.retained_turn = turn;
                self.retained.insert(it.topic.clone(), message);
            }),
            Record::Cleared { topic } => _ = self.retained.remove(topic),
            Record::Tagged { delivery, identifier } => {
                deliveries.change(delivery, |it| it.identifiers.push(identifier));
            }
            Record::Received { session, id } => {
                sessions.change(session, |it| _ = it.received.insert(id))
            }
            Record::Completed { session, id } => {
                sessions.change(session, |it| _ = it.received.remove(&id))
            }
            Record::Counted { session, id } => sessions.change(session, |it| it.last_id = id),
            Record::Stored { .. }
            | Record::Queued { .. }
            | Record::Sent { .. }
            | Record::Released { .. }
            | Record::Done { .. } => unreachable!("its callers take these"),
        }
    }

    /// Drops all that is over. It returns how many deliveries and Wills it dropped for want of their
    /// message, which is 0 unless records are missing.
    pub fn settle(&mut self) -> usize {
        let Self { sessions, deliveries, messages, retained, replays, .. } = self;
        // The hub retains `$SYS` figures without saying so, and may yet queue one by its key.
        for message in messages.values_mut() {
            (message.is_held, message.is_retained) = (is_figure(&message.topic), false);
        }
        for &key in retained.values() {
            messages.change(key, |it| (it.is_held, it.is_retained) = (true, true));
        }
        let mut missing = 0;
        let mut hold = |key| {
            messages.change(key, |it| it.is_held = true);
            missing += usize::from(messages.get(key).is_none());
            messages.get(key).is_some()
        };
        deliveries.retain(|it| {
            sessions.get(it.session).is_some_and(|session| session.since < it.turn)
                && it.message.is_none_or(&mut hold)
        });
        for session in sessions.values_mut() {
            session.will.take_if(|will| !hold(will.message));
            for it in session.subscriptions.values_mut() {
                it.replay.take_if(|replay| replays.get(replay).is_none_or(|r| r.turn != it.turn));
            }
        }
        for Replay { passed, .. } in replays.values_mut() {
            passed.retain(|&key| messages.get(key).is_some_and(|it| it.is_retained));
        }
        messages.retain(|it| it.is_held);
        missing
    }

    /// The steps of all sessions in their order, once it is settled. A delivery that has been sent
    /// counts from then.
    pub fn timeline(&self) -> Vec<Step<'_>> {
        let mut all: Vec<_> = self.replays_going_on().collect();
        let oldest = all.iter().map(|&(turn, _)| turn).min().unwrap_or(u64::MAX);
        let newer =
            self.messages.iter().filter(|(_, it)| it.is_retained && it.retained_turn > oldest);
        all.extend(newer.map(|(key, it)| (it.retained_turn, Step::Retained(key))));
        all.extend(self.deliveries.iter().map(|(key, it)| (it.turn, Step::Delivery(key, it))));
        all.sort_by_key(|&(turn, _)| turn);
        all.into_iter().map(|(_, step)| step).collect()
    }

    fn replays_going_on(&self) -> impl Iterator<Item = (u64, Step<'_>)> {
        self.sessions.iter().flat_map(move |(session, owner)| {
            owner.subscriptions.iter().filter_map(move |(filter, it)| {
                let Replay { turn, passed } = self.replays.get(&it.replay?)?;
                Some((*turn, Step::Replay { session, filter, it, passed }))
            })
        })
    }

    /// About the size of its snapshot, once it is settled.
    pub fn size(&self) -> u64 {
        let session = |it: &Session| {
            let filters: usize = it.subscriptions.keys().map(|filter| filter.len() + 12).sum();
            48 + it.client_id.len() + it.user.len() + filters + 7 * it.received.len()
        };
        let sessions = self.sessions.iter().map(|(_, it)| session(it));
        let deliveries = self.deliveries.iter().map(|(_, it)| 16 + 8 * it.identifiers.len());
        let messages = self.messages.iter().map(|(_, it)| it.size as usize + 4);
        let replays = self.replays.values().map(|it| 8 * it.passed.len());
        sessions.chain(deliveries).chain(messages).chain(replays).map(|size| size as u64).sum()
    }

    /// What it holds, in words.
    pub fn summary(&self) -> String {
        let sessions = || self.sessions.iter().map(|(_, session)| session);
        format!(
            "sessions: {}, subscriptions: {}, queued: {}, retained: {}, Wills: {}",
            sessions().count(),
            sessions().map(|it| it.subscriptions.len()).sum::<usize>(),
            self.deliveries.iter().count(),
            self.retained.len(),
            sessions().filter(|it| it.will.is_some()).count(),
        )
    }
}
