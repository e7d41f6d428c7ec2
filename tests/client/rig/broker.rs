//! A broker behind a link, as one transport. It answers at once, and as the standards say, until
//! a test scripts it otherwise.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rungmq::link::{Endpoint, LinkError, Stage, Transport};
use rungmq::protocol::{Connect, PropertyId, Version};
use rungmq::{Properties, QoS};

use super::packet::*;

/// What the broker does about one packet.
pub enum Reply {
    Usual,
    /// Does the usual, but sends no answer.
    Quietly,
    Nothing,
    With(Vec<u8>),
    /// Sends these bytes, and closes the link.
    Close(Vec<u8>),
}

/// A packet, with the time and the number of the link on which it came.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub at: u64,
    pub link: usize,
    pub size: usize,
    pub packet: Sent,
}

type Script = Box<dyn FnMut(&Arrival) -> Reply>;

pub struct MockBroker {
    /// Milliseconds since the test began.
    pub now: u64,
    pub opening: Result<Stage, LinkError>,
    /// How many more bytes the link takes, and how many more it gives.
    pub write_room: usize,
    pub read_room: usize,
    /// The most that one read gives.
    pub read_size: usize,
    pub is_slow_to_shut_down: bool,
    /// The properties of each CONNACK.
    pub stated: Properties<'static>,
    pub has_session: bool,
    pub version: Version,

    /// When each link was dialled, and to which host.
    pub dials: Vec<(u64, String)>,
    pub arrivals: Vec<Arrival>,
    /// What a subscriber would get: aliases are resolved, and QoS 2 repeats left out.
    pub delivered: Vec<Letter>,
    /// The filters of the session.
    pub filters: BTreeSet<String>,
    pub bytes: Vec<u8>,
    pub writes: usize,
    pub is_open: bool,
    /// Whether a program that waits on the link would be woken.
    pub is_ready: bool,

    script: Script,
    is_cut: bool,
    unread: VecDeque<u8>,
    partial: Vec<u8>,
    aliases: BTreeMap<u16, String>,
    unreleased: BTreeSet<u16>,
}

impl MockBroker {
    pub fn new() -> Self {
        Self {
            now: 0,
            opening: Ok(Stage::Open),
            write_room: usize::MAX,
            read_room: usize::MAX,
            read_size: usize::MAX,
            is_slow_to_shut_down: false,
            stated: Properties::NONE,
            has_session: false,
            version: Version::V5,
            dials: vec![],
            arrivals: vec![],
            delivered: vec![],
            filters: BTreeSet::new(),
            bytes: vec![],
            writes: 0,
            is_open: false,
            is_ready: false,
            script: Box::new(|_| Reply::Usual),
            is_cut: false,
            unread: VecDeque::new(),
            partial: vec![],
            aliases: BTreeMap::new(),
            unreleased: BTreeSet::new(),
        }
    }

    pub fn script(&mut self, script: impl FnMut(&Arrival) -> Reply + 'static) {
        self.script = Box::new(script);
    }

    pub fn behave(&mut self) {
        self.script(|_| Reply::Usual);
    }

    pub fn ignore(&mut self, is_ignored: impl Fn(&Sent) -> bool + 'static) {
        self.script(
            move |each| if is_ignored(&each.packet) { Reply::Nothing } else { Reply::Usual },
        );
    }

    /// Answers pings, and acknowledges no message.
    pub fn fall_silent(&mut self) {
        self.ignore(|packet| matches!(packet, Sent::Publish(_) | Sent::Ack(..)));
    }

    pub fn send(&mut self, bytes: &[u8]) {
        if !self.is_cut {
            self.unread.extend(bytes);
            self.is_ready = true;
        }
    }

    pub fn deliver(&mut self, letter: &Letter) {
        self.send(&letter.encode(self.version));
    }

    /// Closes the link behind what has been sent.
    pub fn close_link(&mut self) {
        (self.is_cut, self.is_ready) = (true, true);
    }

    /// Closes the link, and loses what the client has not read.
    pub fn reset_link(&mut self) {
        self.unread.clear();
        self.close_link();
    }

    pub fn packets(&self) -> Vec<Sent> {
        self.arrivals.iter().map(|each| each.packet.clone()).collect()
    }

    pub fn pick<T>(&self, pick: impl Fn(&Sent) -> Option<T>) -> Vec<T> {
        self.arrivals.iter().filter_map(|each| pick(&each.packet)).collect()
    }

    pub fn connects(&self) -> Vec<Connect<'static>> {
        self.pick(
            |packet| if let Sent::Connect(_, connect) = packet { Some(*connect) } else { None },
        )
    }

    /// Each PUBLISH as it stood on the wire.
    pub fn publishes(&self) -> Vec<Letter> {
        self.pick(
            |packet| if let Sent::Publish(letter) = packet { Some(letter.clone()) } else { None },
        )
    }

    /// The filters of each SUBSCRIBE.
    pub fn subscribes(&self) -> Vec<Vec<String>> {
        self.pick(|packet| match packet {
            Sent::Subscribe { filters, .. } => Some(filters.iter().map(|f| f.0.clone()).collect()),
            _ => None,
        })
    }

    pub fn acks(&self) -> Vec<(u8, u16)> {
        self.pick(
            |packet| if let &Sent::Ack(first, id) = packet { Some((first, id)) } else { None },
        )
    }

    pub fn ping_times(&self) -> Vec<u64> {
        self.arrivals.iter().filter(|each| each.packet == Sent::Ping).map(|each| each.at).collect()
    }

    pub fn last_packet(&self) -> Sent {
        self.arrivals.last().unwrap().packet.clone()
    }

    pub fn delivered_texts(&self) -> Vec<String> {
        self.delivered.iter().map(Letter::text).collect()
    }

    fn take(&mut self, header_len: usize, bytes: &[u8]) {
        let link = self.dials.len();
        let is_first = self.arrivals.last().is_none_or(|last| last.link != link);
        assert_eq!(bytes[0] == 0x10, is_first, "a link starts with its one CONNECT");
        if is_first {
            self.version = if bytes[header_len + 6] == 5 { Version::V5 } else { Version::V311 };
        } else {
            assert!(!matches!(self.last_packet(), Sent::Disconnect(..)), "DISCONNECT comes last");
        }
        let packet = Sent::decode(self.version, bytes);
        let arrival = Arrival { at: self.now, link, size: bytes.len(), packet };
        let reply = (self.script)(&arrival);
        let answer = match &reply {
            Reply::Usual => self.answer(&arrival.packet),
            Reply::Quietly => {
                self.answer(&arrival.packet);
                vec![]
            }
            Reply::Nothing => vec![],
            Reply::With(bytes) | Reply::Close(bytes) => bytes.clone(),
        };
        if !answer.is_empty() {
            self.send(&answer);
        }
        if matches!(reply, Reply::Close(_)) {
            self.close_link();
        }
        self.arrivals.push(arrival);
    }

    fn answer(&mut self, packet: &Sent) -> Vec<u8> {
        match packet {
            Sent::Connect(_, connect) => self.accept(connect),
            Sent::Publish(letter) => self.route(letter.clone()),
            &Sent::Ack(PUBREC, id) => ack(PUBREL, id),
            &Sent::Ack(PUBREL, id) => {
                self.unreleased.remove(&id);
                ack(PUBCOMP, id)
            }
            Sent::Subscribe { id, filters, .. } => {
                self.filters.extend(filters.iter().map(|(name, _)| name.clone()));
                let codes: Vec<u8> = filters.iter().map(|(_, options)| options & 3).collect();
                suback(self.version, *id, &codes)
            }
            Sent::Unsubscribe { id, filters, .. } => {
                self.filters.retain(|name| !filters.contains(name));
                unsuback(self.version, *id, filters.len())
            }
            Sent::Ping => PINGRESP.into(),
            Sent::Ack(..) | Sent::Disconnect(..) | Sent::Auth(..) => vec![],
        }
    }

    fn accept(&mut self, connect: &Connect<'_>) -> Vec<u8> {
        let is_present = self.has_session && !connect.clean_start;
        if !is_present {
            self.unreleased.clear();
            self.filters.clear();
        }
        self.has_session = match self.version {
            Version::V311 => !connect.clean_start,
            Version::V5 => connect.properties.has(PropertyId::SessionExpiryInterval),
        };
        connack(self.version, is_present, 0, self.stated)
    }

    fn route(&mut self, mut letter: Letter) -> Vec<u8> {
        if let Some(alias) = letter.alias {
            let maximum = self.stated.find(PropertyId::TopicAliasMaximum);
            assert!(maximum.is_some_and(|maximum| u32::from(alias) <= maximum.number));
            if letter.topic.is_empty() {
                letter.topic = self.aliases.get(&alias).expect("an alias of this link").clone();
            }
            self.aliases.insert(alias, letter.topic.clone());
        }
        let (qos, id) = (letter.qos, letter.id);
        if qos != QoS::ExactlyOnce || self.unreleased.insert(id) {
            self.delivered.push(letter);
        }
        match qos {
            QoS::AtMostOnce => vec![],
            QoS::AtLeastOnce => ack(PUBACK, id),
            QoS::ExactlyOnce => ack(PUBREC, id),
        }
    }
}

impl Transport for MockBroker {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        assert!(!self.is_open, "the last link was not closed");
        self.dials.push((self.now, endpoint.host().to_str().unwrap().into()));
        (self.is_open, self.is_cut) = (true, false);
        self.unread.clear();
        self.partial.clear();
        self.aliases.clear();
        Ok(())
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        self.opening
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        assert!(self.is_open && !buffer.is_empty());
        if self.is_cut && self.unread.is_empty() {
            return Err(LinkError::Closed);
        }
        let len = buffer.len().min(self.unread.len()).min(self.read_room).min(self.read_size);
        buffer.iter_mut().zip(self.unread.drain(..len)).for_each(|(place, byte)| *place = byte);
        self.read_room -= len;
        self.is_ready |= len > 0 && (self.is_cut || !self.unread.is_empty());
        Ok(len)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        assert!(self.is_open);
        if self.is_cut {
            return Err(LinkError::Closed);
        }
        let taken = &bytes[..bytes.len().min(self.write_room)];
        self.write_room -= taken.len();
        self.writes += 1;
        self.bytes.extend(taken);
        self.partial.extend(taken);
        while let Some((header_len, len)) = measure(&self.partial)
            && len <= self.partial.len()
            && !self.is_cut
        {
            let packet: Vec<u8> = self.partial.drain(..len).collect();
            self.take(header_len, &packet);
        }
        Ok(taken.len())
    }

    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        Ok(!self.is_slow_to_shut_down)
    }

    fn close(&mut self) {
        assert!(self.is_open, "the link was closed twice");
        self.is_open = false;
    }
}
