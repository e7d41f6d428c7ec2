//! A client with a persistent session, which keeps every rule and checks that the broker does.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rungmq::protocol::Packet;

use super::{Fate, Fates, qos};
use crate::rig::*;

/// A message of its own that has not concluded.
struct Flight {
    number: usize,
    letter: Letter,
    is_released: bool,
}

pub struct Member {
    place: usize,
    /// That of its subscription.
    pub qos: QoS,
    hello: Hello,
    peer: Peer,
    is_connected: bool,
    /// How many it may send unanswered, and how many the broker may.
    window: usize,
    receive_maximum: usize,
    flights: Vec<Flight>,
    last_id: u16,
    /// The identifiers of QoS 2 messages that it has taken, until their PUBREL.
    taken: BTreeSet<u16>,
    /// Those that have come on this connection, until their PUBREL.
    open: BTreeSet<u16>,
    aliases: BTreeMap<u16, String>,
    /// The last number from each author at each QoS.
    latest: BTreeMap<(usize, QoS), usize>,
}

impl Member {
    pub fn new(rig: &Rig, place: usize, limits: &Limits, random: &mut Rng) -> Self {
        let version = if random.bool() { Version::V5 } else { Version::V311 };
        let (qos, most) = (if random.bool() { Q1 } else { Q2 }, random.u16(1..6));
        let hello = rig.hello(&format!("m{place}")).version(version).persistent();
        let hello = hello.stating(ReceiveMaximum, most.into());
        let hello = hello.stating(TopicAliasMaximum, random.u32(..3));
        let peer = hello.join().subscribed("t/+", 0).subscribed("$share/g/s/#", 2);
        peer.send(peer.subscribe_packet(&[("t/#", qos as u8)], random.u8(..2))).heard();
        let (window, most) = match version {
            Version::V5 => (limits.receive_maximum, most.min(limits.send_maximum)),
            Version::V311 => (12, limits.send_maximum),
        };
        Self {
            place,
            qos,
            hello,
            peer,
            is_connected: true,
            window: window.into(),
            receive_maximum: most.into(),
            flights: vec![],
            last_id: u16::MAX - 20,
            taken: BTreeSet::new(),
            open: BTreeSet::new(),
            aliases: BTreeMap::new(),
            latest: BTreeMap::new(),
        }
    }

    pub fn is_idle(&self) -> bool {
        let pipe = self.peer.pipe();
        self.is_connected && self.flights.is_empty() && pipe.to_broker.is_empty()
    }

    pub fn publish(&mut self, fates: &mut Fates, random: &mut Rng) {
        if !self.is_connected || self.flights.len() >= self.window {
            return;
        }
        let (number, qos, is_shared) = (fates.len(), qos(random), random.u8(..4) == 0);
        let topic = format!("{}/{}", if is_shared { "s" } else { "t" }, self.place);
        let padding = if random.u8(..8) == 0 { random.usize(..150) } else { 0 };
        self.last_id = self.last_id % u16::MAX + 1;
        let letter = Letter::new(&topic, format!("{number:<padding$}"), qos, self.last_id);
        self.peer.write(letter.encode(self.peer.version()));
        fates.push(Fate { author: self.place, qos, is_shared, attempts: 1, ..Fate::default() });
        if qos != Q0 {
            self.flights.push(Flight { number, letter, is_released: false });
        }
    }

    /// Starts a replay of retained messages, which its live ones then wait behind.
    pub fn browse(&mut self, random: &mut Rng) {
        if self.is_connected {
            let request = ("n/#", random.u8(..3));
            self.peer.write(self.peer.subscribe_packet(&[request], random.u8(..2)));
        }
    }

    pub fn change_link(&mut self, random: &mut Rng) {
        let mut pipe = self.peer.pipe();
        pipe.piece = [1, 7, usize::MAX, usize::MAX][random.usize(..4)];
        pipe.room = if random.u8(..4) == 0 { random.usize(..40) } else { usize::MAX };
    }

    pub fn mend_link(&mut self) {
        let mut pipe = self.peer.pipe();
        (pipe.piece, pipe.room) = (usize::MAX, usize::MAX);
    }

    /// Loses some of what it has sent, and connects again, perhaps without closing the old link.
    pub fn lose_link(&mut self, random: &mut Rng) {
        {
            let mut pipe = self.peer.pipe();
            let len = random.usize(..=pipe.to_broker.len());
            pipe.to_broker.truncate(len);
            // A CONNECT that is still on its way would take the next connection over.
            pipe.is_cut = random.bool() || !self.is_connected;
            if !self.is_connected {
                pipe.to_broker.clear();
            }
        }
        self.reconnect();
    }

    fn reconnect(&mut self) {
        (self.peer, self.is_connected) = (self.hello.send(), false);
        self.open.clear();
        self.aliases.clear();
    }

    /// Takes some packets, and only then answers them.
    pub fn listen(&mut self, fates: &mut Fates, most: usize) {
        let (mut answers, mut unanswered) = (vec![], 0);
        for _ in 0..most {
            let Some(bytes) = self.peer.next_bytes() else {
                if self.peer.pipe().is_closed {
                    return self.reconnect();
                }
                break;
            };
            match self.peer.decode(&bytes) {
                Packet::ConnAck(it) if it.reason.is_failure() => {}
                Packet::ConnAck(it) => {
                    assert!(it.session_present && !self.is_connected);
                    self.resend(fates);
                }
                Packet::Publish(..) => {
                    let letter = self.peer.letter(&bytes);
                    match letter.qos {
                        Q0 => {}
                        Q1 => {
                            unanswered += 1;
                            answers.push(ack(PUBACK, letter.id));
                        }
                        Q2 => {
                            assert!(self.open.insert(letter.id), "{letter:?} is sent again");
                            answers.push(ack(PUBREC, letter.id));
                        }
                    }
                    assert!(unanswered + self.open.len() <= self.receive_maximum);
                    self.take(letter, fates);
                }
                Packet::PubRel(it) => {
                    self.taken.remove(&it.id.get());
                    unanswered += usize::from(self.open.remove(&it.id.get()));
                    answers.push(ack(PUBCOMP, it.id.get()));
                }
                Packet::PubAck(it) | Packet::PubRec(it) => {
                    // They come in the order of the messages [MQTT-4.6.0-2] [MQTT-4.6.0-3].
                    let place = self.flights.iter().position(|it| !it.is_released).unwrap();
                    let flight = &mut self.flights[place];
                    assert_eq!(flight.letter.id, it.id.get());
                    fates[flight.number].is_accepted = Some(!it.reason.is_failure());
                    flight.is_released = true;
                    if flight.letter.qos == Q2 && !it.reason.is_failure() {
                        answers.push(ack(PUBREL, it.id.get()));
                    } else {
                        self.flights.remove(place);
                    }
                }
                Packet::PubComp(it) => self.flights.retain(|own| own.letter.id != it.id.get()),
                Packet::SubAck(_) => {}
                other => panic!("member {} gets {other:?}", self.place),
            }
        }
        self.peer.write(answers.concat());
    }

    fn resend(&mut self, fates: &mut Fates) {
        self.is_connected = true;
        for Flight { number, letter, is_released } in &self.flights {
            if *is_released {
                self.peer.write(ack(PUBREL, letter.id));
            } else {
                fates[*number].attempts += 1;
                self.peer.write(Letter { dup: true, ..letter.clone() }.encode(self.peer.version()));
            }
        }
    }

    fn take(&mut self, mut letter: Letter, fates: &mut Fates) {
        match letter.alias {
            Some(alias) if letter.topic.is_empty() => letter.topic = self.aliases[&alias].clone(),
            Some(alias) => _ = self.aliases.insert(alias, letter.topic.clone()),
            None => {}
        }
        if letter.qos == Q2 && !self.taken.insert(letter.id) || letter.topic.starts_with('n') {
            return;
        }
        let number: usize = letter.text().trim_end().parse().unwrap();
        let fate = &mut fates[number];
        assert_eq!(
            letter.topic,
            format!("{}/{}", if fate.is_shared { "s" } else { "t" }, fate.author)
        );
        assert_eq!(letter.qos, fate.qos.min(if fate.is_shared { Q2 } else { self.qos }));
        let copies =
            if fate.is_shared { &mut fate.shared_copies } else { &mut fate.copies[self.place] };
        *copies += 1;
        // A message whose refusal was lost is sent again after later ones.
        if *copies == 1 && fate.attempts == 1 {
            let before = self.latest.insert((fate.author, fate.qos), number);
            assert!(before < Some(number), "{number} comes after {before:?}");
        }
    }
}
