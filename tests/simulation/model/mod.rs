//! What the manual promises, with none of the product's logic. This file keeps the books, `tap`
//! reads the links into them, and `verdicts` judges.
//!
//! Each topic has one author and one QoS, and each payload starts with its message's serial number.
//! A topic lies in one of three areas. The bridge takes `out/` at each site to `in/` at the other.

pub mod tap;
mod verdicts;

use std::fmt;

use rungmq::protocol::{PacketId, Publish};
use rungmq::{Outcome, QoS};

use crate::census::Kind;
use crate::system;

pub const SITES: usize = 2;
pub const MEMBERS: usize = 4;
/// The parties are the members, and then the bridge.
pub const BRIDGE: usize = MEMBERS;

pub const FILTERS: [&str; 3] = ["own/#", "out/#", "in/#"];
pub const OWN: usize = 0;
pub const OUT: usize = 1;
pub const IN: usize = 2;
/// Wills add to the load, and the model passes them over.
pub const WILL_TOPIC: &str = "own/will";

/// The order of all that the model hears, from 1.
type Tick = u32;

/// A party at one broker.
#[derive(Clone, Copy)]
pub struct Seat {
    pub party: usize,
    pub site: usize,
}

#[derive(Clone, Copy)]
pub struct Party {
    pub is_persistent: bool,
    /// Whether it lists both brokers, which share nothing.
    pub roams: bool,
    pub falls_back: bool,
    /// The most messages that its settings let it have unanswered.
    pub quota: u16,
    pub ack_timeout_ms: u32,
}

pub struct Topic {
    pub name: String,
    pub author: usize,
    pub qos: QoS,
    pub retain: bool,
    /// When a message was last refused by a 5.0 broker, or kept by the bridge. It may be overtaken.
    passed_over_at: Tick,
    /// What each member has had of it, from each site.
    heard: [[Heard; SITES]; MEMBERS],
}

#[derive(Clone, Copy, Default)]
struct Heard {
    newest_live: Option<usize>,
    last_live: Option<usize>,
    newest: Option<usize>,
}

#[derive(Default)]
struct Message {
    topic: usize,
    len: usize,
    outcome: Option<Outcome>,
    /// Where and when it was first sent.
    site: usize,
    sent_at: Tick,
    /// How often its author has sent it, and the bridge.
    sends: [u32; 2],
    /// Whether its author's broker has acknowledged it, and the far one.
    is_acknowledged: [bool; 2],
    /// Whether the bridge has sent an older retained value after it.
    has_overtaken: bool,
    crossing_id: Option<PacketId>,
    /// Whether a receiver could not tell it from the repeat of a message that a broker has forgotten.
    is_ambiguous: bool,
    /// What each member has had of it, from each site.
    copies: [[Copies; SITES]; MEMBERS],
}

#[derive(Clone, Copy, Default)]
struct Copies {
    has_live: bool,
    has_any: bool,
    /// The run of the member's program that the counts are for.
    life: u32,
    live: usize,
    retained: usize,
}

#[derive(Default)]
struct Session {
    /// The link on which it was last accepted, for as long as the broker must keep it.
    link: Option<usize>,
    connected_ms: u64,
    is_v5: bool,
    /// The QoS 2 identifiers that the broker has given and not had back; and those that it forgot so.
    open_ids: Vec<u16>,
    forgotten_ids: Vec<u16>,
    subscriptions: [Subscription; FILTERS.len()],
}

#[derive(Default)]
struct Subscription {
    /// Since when it has stood unbroken, and at which QoS.
    granted: Option<(Tick, u8)>,
    /// When each SUBSCRIBE, or a later one, was answered. Each may bring retained messages.
    answered_at: Vec<Tick>,
    is_withdrawn: bool,
}

#[derive(Default)]
pub struct Model {
    pub parties: Vec<Party>,
    pub topics: Vec<Topic>,
    pub quotas_of_sites: [u16; SITES],
    /// Whether the bridge forwards what its subscriptions bring up.
    pub bridge_forwards_retained: bool,
    tick: Tick,
    messages: Vec<Message>,
    sessions: [[Session; SITES]; MEMBERS + 1],
    /// When each broker last lost all that it held.
    forgot_at: [Tick; SITES],
    /// When the bridge last crashed or gave up waiting, after which it may repeat QoS 2.
    bridge_doubted_at: Tick,
    bridge_timed_out_at: Tick,
    lives: [u32; MEMBERS],
}

fn area_of(name: &str) -> usize {
    FILTERS.iter().position(|filter| filter[..2] == name[..2]).unwrap()
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.party {
            BRIDGE => write!(f, "bridge at {}", self.site),
            member => write!(f, "m{member} at {}", self.site),
        }
    }
}

impl Session {
    fn lose(&mut self) {
        self.link = None;
        self.subscriptions.iter_mut().for_each(|it| it.granted = None);
    }
}

/// The payload of a message, which is at least 2 bytes.
fn payload(serial: usize, len: usize) -> impl Iterator<Item = u8> {
    (serial as u16).to_be_bytes().into_iter().chain((serial..).map(|it| it as u8)).take(len)
}

/// What the programs and the world tell it.
impl Model {
    fn now(&mut self) -> Tick {
        self.tick += 1;
        self.tick
    }

    pub fn add_topic(&mut self, author: usize, area: usize, qos: QoS, retain: bool) -> usize {
        let number = self.topics.len();
        let name = FILTERS[area].replace('#', &format!("m{author}/{number:02}"));
        let (passed_over_at, heard) = Default::default();
        self.topics.push(Topic { name, author, qos, retain, passed_over_at, heard });
        number
    }

    fn topic_named(&self, name: &str) -> Option<usize> {
        name.rsplit('/').next()?.parse().ok()
    }

    /// The payload of the message that will be accepted next.
    pub fn next_payload(&self, len: usize) -> Vec<u8> {
        payload(self.messages.len(), len).collect()
    }

    pub fn payload_of(&self, serial: usize) -> Vec<u8> {
        payload(serial, self.messages[serial].len).collect()
    }

    /// Returns the message's serial number.
    pub fn accepted(&mut self, topic: usize, len: usize) -> usize {
        self.messages.push(Message { topic, len, ..Message::default() });
        self.messages.len() - 1
    }

    pub fn member_crashed(&mut self, member: usize) {
        self.lives[member] += 1;
    }

    pub fn bridge_doubts(&mut self) {
        self.bridge_doubted_at = self.now();
    }

    pub fn bridge_timed_out(&mut self) {
        self.bridge_doubts();
        self.bridge_timed_out_at = self.tick;
    }

    pub fn bridge_kept(&mut self, name: &str) {
        self.bridge_doubts();
        self.topic_named(name).inspect(|&topic| self.topics[topic].passed_over_at = self.tick);
    }

    pub fn broker_forgot(&mut self, site: usize) {
        self.forgot_at[site] = self.now();
        for session in self.sessions.iter_mut().map(|sessions| &mut sessions[site]) {
            session.lose();
            session.forgotten_ids.append(&mut session.open_ids);
        }
    }

    /// A 5.0 refusal can be lost with its link, and the replay be taken after later messages.
    pub fn refused(&mut self, name: &str) {
        let Some(topic) = self.topic_named(name) else { return };
        let sender = if area_of(name) == IN { BRIDGE } else { self.topics[topic].author };
        if self.sessions[sender].iter().any(|session| session.is_v5) {
            self.topics[topic].passed_over_at = self.now();
        }
    }

    pub fn is_subscribed(&self, seat: Seat, area: usize) -> bool {
        self.sessions[seat.party][seat.site].subscriptions[area].granted.is_some()
    }
}

/// What the taps tell it.
impl Model {
    fn session(&mut self, seat: Seat) -> &mut Session {
        &mut self.sessions[seat.party][seat.site]
    }

    fn connected(&mut self, seat: Seat, link: usize, is_present: bool, is_v5: bool) {
        let Party { is_persistent, falls_back, .. } = self.parties[seat.party];
        Kind::VersionFallback.add(falls_back && !is_v5);
        let session = self.session(seat);
        // Its client has given this attempt up, and has been accepted since.
        if session.link > Some(link) {
            return;
        }
        if !is_present {
            assert!(!is_persistent || session.link.is_none(), "the session of {seat} is lost");
            session.lose();
        }
        (session.link, session.connected_ms, session.is_v5) = (Some(link), system::now(), is_v5);
    }

    fn link_ended(&mut self, seat: Seat, link: usize) {
        if !self.parties[seat.party].is_persistent && self.session(seat).link == Some(link) {
            self.session(seat).lose();
        }
    }

    /// Returns a number for the request.
    fn subscribing(&mut self, seat: Seat, area: usize) -> usize {
        let subscription = &mut self.session(seat).subscriptions[area];
        subscription.is_withdrawn = false;
        subscription.answered_at.push(Tick::MAX);
        subscription.answered_at.len() - 1
    }

    fn subscribed(&mut self, seat: Seat, link: usize, (area, request): (usize, usize), code: u8) {
        let (now, session) = (self.now(), self.session(seat));
        let it = &mut session.subscriptions[area];
        it.answered_at[..=request].iter_mut().for_each(|at| *at = now.min(*at));
        let is_latest = request + 1 == it.answered_at.len() && !it.is_withdrawn;
        if code <= 2 && is_latest && session.link == Some(link) {
            it.granted.get_or_insert((now, code));
        }
    }

    fn unsubscribing(&mut self, seat: Seat, area: usize) {
        let subscription = &mut self.session(seat).subscriptions[area];
        (subscription.granted, subscription.is_withdrawn) = (None, true);
    }

    /// The serial number of a message, which must be whole and on its own topic.
    fn identify(&self, name: &str, bytes: &[u8]) -> usize {
        let serial = u16::from_be_bytes([bytes[0], bytes[1]]).into();
        let Message { topic, len, .. } = self.messages[serial];
        assert!(payload(serial, len).eq(bytes.iter().copied()), "message {serial} is damaged");
        let own = &self.topics[topic].name;
        let has_crossed =
            name.strip_prefix("in/").is_some_and(|it| own.strip_prefix("out/") == Some(it));
        assert!(name == own || has_crossed, "message {serial} of {own} is on {name}");
        serial
    }

    fn sent(&mut self, seat: Seat, serial: usize, publish: &Publish<'_>) {
        let now = self.now();
        // Its first transmission may have been lost before the link, so DUP does not tell a replay.
        let id = publish.delivery.id();
        let is_new_crossing = seat.party == BRIDGE
            && (std::mem::replace(&mut self.messages[serial].crossing_id, id) != id
                || !publish.dup);
        if is_new_crossing && publish.retain {
            let topic = self.messages[serial].topic;
            let later = self.messages[serial + 1..].iter_mut().filter(|it| it.topic == topic);
            later.for_each(|it| it.has_overtaken |= it.sends[1] > 0);
        }
        let message = &mut self.messages[serial];
        if message.sent_at == 0 {
            (message.site, message.sent_at) = (seat.site, now);
        }
        message.sends[usize::from(seat.party == BRIDGE)] += 1;
        assert_ne!(message.outcome, Some(Outcome::Superseded), "message {serial} is sent");
    }

    /// A broker sends a message at QoS 2.
    fn given(&mut self, seat: Seat, serial: usize, id: u16, dup: bool) {
        self.session(seat).open_ids.push(id);
        self.messages[serial].is_ambiguous |= dup && self.session(seat).forgotten_ids.contains(&id);
    }

    fn completed(&mut self, seat: Seat, id: u16) {
        self.session(seat).open_ids.retain(|&open| open != id);
    }

    fn broker_acknowledged(&mut self, seat: Seat, serial: usize) {
        self.messages[serial].is_acknowledged[usize::from(seat.party == BRIDGE)] = true;
    }
}
