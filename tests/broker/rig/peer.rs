//! A client that sends what it is told to, and nothing else. What it hears reads like
//! `tank/level=71 q1 #4 dup` or `PUBACK #2 0x97`.

use std::cell::{Cell, RefMut};

use rungmq::protocol::{Codec, Packet, V5, V311};

use super::net::Pipe;
use super::*;

pub struct Peer {
    /// It has the client's version.
    rig: Rig,
    net: Net,
    pipe: usize,
    last_id: Cell<u16>,
    has_seen_close: Cell<bool>,
    /// The properties of its CONNACK.
    pub stated: Cell<Properties<'static>>,
}

impl Letter {
    pub fn with(self, properties: Properties<'_>) -> Self {
        Self { properties: properties.as_bytes().into(), ..self }
    }

    pub fn retained(self) -> Self {
        Self { retain: true, ..self }
    }
}

impl Rig {
    /// A link on which nothing has been sent.
    pub fn dial(&self) -> Peer {
        let (rig, net, stated) = (self.clone(), self.world().net.clone(), Properties::NONE.into());
        Peer { rig, pipe: net.dial(), net, last_id: 0.into(), has_seen_close: false.into(), stated }
    }
}

impl Peer {
    pub fn version(&self) -> Version {
        self.rig.version
    }

    pub fn pipe(&self) -> RefMut<'_, Pipe> {
        RefMut::map(self.net.0.borrow_mut(), |pipes| &mut pipes.all[self.pipe])
    }

    /// Sends without giving the broker a turn.
    pub fn write(&self, bytes: impl AsRef<[u8]>) {
        self.pipe().to_broker.extend(bytes.as_ref());
    }

    pub fn send(&self, bytes: impl AsRef<[u8]>) -> &Self {
        self.write(bytes);
        self.rig.settle();
        self
    }

    pub fn next_id(&self) -> u16 {
        self.last_id.set(self.last_id.get() % u16::MAX + 1);
        self.last_id.get()
    }

    /// Sends a PUBLISH, under the next identifier if it needs one and has none.
    pub fn post(&self, mut letter: Letter) -> &Self {
        if letter.qos != Q0 && letter.id == 0 {
            letter.id = self.next_id();
        }
        self.send(letter.encode(self.version()))
    }

    pub fn publish(&self, topic: &str, payload: &str, qos: QoS) -> &Self {
        self.post(Letter::new(topic, payload, qos, 0))
    }

    /// Writes the numbers of a range to a topic, without giving the broker a turn.
    pub fn burst(&self, topic: &str, range: std::ops::Range<usize>, qos: QoS) {
        for number in numbers(range) {
            self.write(Letter::new(topic, number, qos, self.next_id()).encode(self.version()));
        }
    }

    pub fn ack(&self, first: u8, id: u16) -> &Self {
        self.send(ack(first, id))
    }

    /// A SUBSCRIBE with the identifier 900, and any Subscription Identifier but 0.
    pub fn subscribe_packet(&self, requests: &[(&str, u8)], identifier: u8) -> Vec<u8> {
        let list = if identifier == 0 { vec![0] } else { vec![2, 0x0B, identifier] };
        let mut body = [900_u16.to_be_bytes().into(), self.rig.by_version(vec![], list)].concat();
        for (filter, options) in requests {
            body.extend([&prefixed(filter)[..], &[*options]].concat());
        }
        frame(0x82, &body)
    }

    pub fn subscribe(&self, requests: &[(&str, u8)]) -> &Self {
        self.send(self.subscribe_packet(requests, 0))
    }

    #[track_caller]
    pub fn subscribed(self, filter: &str, options: u8) -> Self {
        let answer = self.subscribe(&[(filter, options)]).next();
        assert_eq!(answer, Some(format!("SUBACK #900 [{:02X}]", options & 3)));
        self
    }

    pub fn unsubscribe(&self, filters: &[&str]) -> &Self {
        let start = [901_u16.to_be_bytes().into(), self.rig.by_version(vec![], vec![0])].concat();
        let filters = filters.iter().flat_map(|filter| prefixed(filter));
        self.send(frame(0xA2, &start.into_iter().chain(filters).collect::<Vec<_>>()))
    }

    pub fn ping(&self) -> &Self {
        self.send([0xC0, 0])
    }

    /// Sends DISCONNECT.
    pub fn leave(&self) {
        self.send([0xE0, 0]);
    }

    /// Closes the link without one.
    pub fn cut(&self) {
        self.pipe().is_cut = true;
        self.rig.settle();
    }

    /// Lets the broker write only so many more bytes.
    pub fn take_only(&self, bytes: usize) {
        self.pipe().room = bytes;
        self.rig.settle();
    }

    /// The next whole packet from the broker.
    pub fn next_bytes(&self) -> Option<Vec<u8>> {
        let held = &mut self.pipe().from_broker;
        let (_, len) = measure(held).filter(|&(_, len)| len <= held.len())?;
        Some(held.drain(..len).collect())
    }

    pub fn decode<'b>(&self, bytes: &'b [u8]) -> Packet<'b> {
        let decoded = if self.version() == Version::V5 { V5::decode } else { V311::decode }(bytes);
        decoded.unwrap_or_else(|error| panic!("{error}: {bytes:02X?}"))
    }

    pub fn letter(&self, bytes: &[u8]) -> Letter {
        let Sent::Publish(letter) = Sent::decode(self.version(), bytes) else {
            panic!("{:?} is no PUBLISH", self.decode(bytes))
        };
        letter
    }

    pub fn next(&self) -> Option<String> {
        let Some(bytes) = self.next_bytes() else {
            let is_news = self.pipe().is_closed && !self.has_seen_close.replace(true);
            return is_news.then(|| "closed".into());
        };
        let code = |it: ReasonCode| if it.0 == 0 { "".into() } else { format!(" {:#04X}", it.0) };
        let ack = |name, it: rungmq::protocol::Ack| format!("{name} #{}{}", it.id, code(it.reason));
        Some(match self.decode(bytes.clone().leak()) {
            Packet::ConnAck(it) => {
                self.stated.set(it.properties);
                let present = if it.session_present { " present" } else { "" };
                format!("CONNACK{present}{}", code(it.reason))
            }
            Packet::Publish(..) => describe(&self.letter(&bytes)),
            Packet::PubAck(it) => ack("PUBACK", it),
            Packet::PubRec(it) => ack("PUBREC", it),
            Packet::PubRel(it) => ack("PUBREL", it),
            Packet::PubComp(it) => ack("PUBCOMP", it),
            Packet::SubAck(it) => format!("SUBACK #{} {:02X?}", it.id, it.codes),
            Packet::UnsubAck(it) => format!("UNSUBACK #{} {:02X?}", it.id, it.codes),
            Packet::PingResp => "PINGRESP".into(),
            Packet::Disconnect(it) => format!("DISCONNECT{}", code(it.reason)),
            Packet::Auth(it) => {
                let data = it.properties.find(AuthenticationData).map_or(&[][..], |it| it.bytes);
                format!("AUTH{} {}", code(it.reason), String::from_utf8_lossy(data))
            }
            other => panic!("only a client sends {other:?}"),
        })
    }

    pub fn heard(&self) -> Vec<String> {
        std::iter::from_fn(|| self.next()).collect()
    }

    /// Checks all that has come since the last look.
    #[track_caller]
    pub fn hears(&self, expected: &[&str]) -> &Self {
        assert_eq!(self.heard(), expected);
        self
    }

    /// Checks that the link has been closed, on 5.0 with this code.
    #[track_caller]
    pub fn is_dismissed(&self, code: u8) {
        let notice = format!("DISCONNECT {code:#04X}");
        self.hears(self.rig.by_version(&["closed"][..], &[&notice, "closed"]));
    }

    /// Takes and acknowledges messages until no more come, and returns their payloads.
    pub fn collect(&self) -> Vec<String> {
        self.letters().iter().map(Letter::text).collect()
    }

    pub fn letters(&self) -> Vec<Letter> {
        let mut all = vec![];
        while let Some(bytes) = self.next_bytes() {
            if let Packet::PubRel(it) = self.decode(&bytes) {
                self.ack(PUBCOMP, it.id.get());
                continue;
            }
            let letter = self.letter(&bytes);
            if letter.qos != Q0 {
                self.ack(if letter.qos == Q1 { PUBACK } else { PUBREC }, letter.id);
            }
            all.push(letter);
        }
        all
    }
}

fn prefixed(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

pub fn describe(letter: &Letter) -> String {
    let words = [
        Some(format!("{}={}", letter.topic, letter.text())),
        (letter.qos != Q0).then(|| format!("q{}", letter.qos as u8)),
        (letter.id != 0).then(|| format!("#{}", letter.id)),
        letter.dup.then(|| "dup".into()),
        letter.retain.then(|| "retained".into()),
        letter.alias.map(|alias| format!("alias {alias}")),
        Properties::new(&letter.properties)
            .ok()
            .filter(|it| !it.is_empty())
            .map(|it| format!("{it:?}")),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
