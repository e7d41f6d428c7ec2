//! A scripted broker that also keeps what it owes the bridge, as a session does.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

use rungmq::link::{Endpoint, LinkError, Stage, Transport};

use super::*;

pub struct Peer {
    broker: MockBroker,
    /// How many messages it leaves unanswered on 3.1.1, which has no Receive Maximum.
    pub window: usize,
    /// What the bridge has acknowledged, in order.
    pub acknowledged: Vec<Letter>,
    /// What was owed when a session was lost.
    pub forgotten: Vec<Letter>,
    waiting: VecDeque<Letter>,
    flying: VecDeque<Letter>,
    /// QoS 2 identifiers between PUBREC and PUBCOMP.
    releasing: Vec<u16>,
    quota: usize,
    last_id: u16,
    seen: usize,
    is_serving: bool,
}

impl Peer {
    pub fn new() -> Self {
        Self {
            broker: MockBroker::new(),
            window: 20,
            acknowledged: vec![],
            forgotten: vec![],
            waiting: VecDeque::new(),
            flying: VecDeque::new(),
            releasing: vec![],
            quota: 0,
            last_id: 0,
            seen: 0,
            is_serving: false,
        }
    }

    /// Sends a message as soon as the link and the quota allow. One of QoS 0 does not wait.
    pub fn offer(&mut self, letter: Letter) {
        if letter.qos != AtMostOnce {
            self.waiting.push_back(letter);
            self.send_waiting();
        } else if self.is_serving {
            self.broker.deliver(&letter);
        }
    }

    pub fn say(&mut self, topic: &str, payload: impl AsRef<[u8]>, qos: QoS) {
        self.offer(Letter::new(topic, payload, qos, 0));
    }

    /// Says each of these numbers.
    pub fn count(&mut self, topic: &str, numbers: std::ops::Range<usize>, qos: QoS) {
        numbers.for_each(|number| self.say(topic, number.to_string(), qos));
    }

    pub fn retain(&mut self, topic: &str, payload: &str, qos: QoS) {
        self.offer(Letter { retain: true, ..Letter::new(topic, payload, qos, 0) });
    }

    /// How many messages it still has to have acknowledged.
    pub fn owed(&self) -> usize {
        self.waiting.len() + self.flying.len()
    }

    pub fn acknowledged_texts(&self) -> Vec<String> {
        self.acknowledged.iter().map(Letter::text).collect()
    }

    pub fn go_down(&mut self) {
        self.broker.opening = Err(LinkError::Refused);
        self.broker.reset_link();
    }

    pub fn come_up(&mut self) {
        self.broker.opening = Ok(Stage::Open);
    }

    /// Answers 5.0 as a broker that knows only 3.1.1 does.
    pub fn speak_only_311(&mut self) {
        self.script(|arrival| match arrival.packet {
            Sent::Connect(Version::V5, _) => {
                Reply::Close(connack(Version::V311, false, 1, Properties::NONE))
            }
            _ => Reply::Usual,
        });
    }

    /// Answers each message for which `refusal` has a code with that code.
    pub fn refuse(&mut self, mut refusal: impl FnMut(&Letter) -> Option<ReasonCode> + 'static) {
        self.script(move |arrival| match &arrival.packet {
            Sent::Publish(letter) => refusal(letter).map_or(Reply::Usual, |code| {
                let kind = if letter.qos == ExactlyOnce { PUBREC } else { PUBACK };
                Reply::With(ack_with(kind, letter.id, code))
            }),
            _ => Reply::Usual,
        });
    }

    fn send_waiting(&mut self) {
        while self.is_serving
            && self.flying.len() + self.releasing.len() < self.quota
            && let Some(letter) = self.waiting.pop_front()
        {
            self.last_id = self.last_id % 60_000 + 1;
            self.flying.push_back(Letter { id: self.last_id, ..letter });
            self.broker.deliver(self.flying.back().unwrap());
        }
    }

    fn follow(&mut self, packet: Sent, had_session: bool) {
        match packet {
            Sent::Connect(_, connect) => {
                if connect.clean_start || !had_session {
                    self.forgotten.extend(self.flying.drain(..));
                    self.releasing.clear();
                }
                let stated = connect.properties.find(PropertyId::ReceiveMaximum);
                self.quota = stated.map_or(self.window, |entry| entry.number as usize);
                self.is_serving = true;
                self.releasing.iter().for_each(|&id| self.broker.send(&ack(PUBREL, id)));
                for letter in &self.flying {
                    self.broker.deliver(&Letter { dup: true, ..letter.clone() });
                }
            }
            Sent::Ack(kind @ (PUBACK | PUBREC), id) => {
                let place = self.flying.iter().position(|letter| letter.id == id);
                let letter = self.flying.remove(place.expect("an identifier in flight")).unwrap();
                assert_eq!(kind == PUBREC, letter.qos == ExactlyOnce);
                self.releasing.extend((kind == PUBREC).then_some(id));
                self.acknowledged.push(letter);
            }
            Sent::Ack(PUBCOMP, id) => self.releasing.retain(|&other| other != id),
            Sent::Disconnect(..) => self.is_serving = false,
            _ => {}
        }
    }
}

impl Transport for Peer {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        self.broker.open(endpoint)
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        self.broker.poll_open()
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.broker.read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        let had_session = self.broker.has_session;
        let written = self.broker.write(bytes);
        while let Some(arrival) = self.broker.arrivals.get(self.seen) {
            self.seen += 1;
            self.follow(arrival.packet.clone(), had_session);
        }
        self.send_waiting();
        written
    }

    fn close(&mut self) {
        self.is_serving = false;
        self.broker.close();
    }
}

impl Deref for Peer {
    type Target = MockBroker;

    fn deref(&self) -> &MockBroker {
        &self.broker
    }
}

impl DerefMut for Peer {
    fn deref_mut(&mut self) -> &mut MockBroker {
        &mut self.broker
    }
}
