//! A client on a real socket that keeps a record of its events.

use std::time::{Duration, Instant};

use rungmq::link::posix::Tcp;
use rungmq::protocol::PropertyWriter;
use rungmq::protocol::properties::Entry;
use rungmq::{
    Address, Client, Config, Event, Fault, Limits, Message, Outcome, Properties, Protocol,
    Publication, QoS, ReasonCode, SubscribeOptions, SubscriptionStatus, Timing,
};

use crate::support::mosquitto::{Mosquitto, Options};

pub const VERSIONS: [Protocol; 2] = [Protocol::V311, Protocol::V5];
pub const LEVELS: [QoS; 3] = [QoS::AtMostOnce, QoS::AtLeastOnce, QoS::ExactlyOnce];

pub fn options<'a>() -> Options<'a> {
    Mosquitto::options().line("set_tcp_nodelay true")
}

pub fn broker() -> Mosquitto {
    options().start()
}

pub fn properties(entries: &[Entry<'_>]) -> Properties<'static> {
    let mut writer = PropertyWriter::new(vec![0; 256].leak());
    for &entry in entries {
        writer.push(entry).unwrap();
    }
    writer.finish()
}

/// What a client is made from.
pub struct Plan {
    pub config: Config<'static>,
    pub limits: Limits,
    pub tcp: Tcp,
}

pub fn plan(port: u16, protocol: Protocol, client_id: &'static str) -> Plan {
    let brokers = vec![Address::new("127.0.0.1", port)].leak();
    let timing = Timing { backoff_min_ms: 20, backoff_max_ms: 100, ..Timing::DEFAULT };
    let config = Config { client_id, timing, ..Config::new(protocol, brokers) };
    Plan { config, limits: Limits::DEFAULT, tcp: Tcp::without_lookup().unwrap() }
}

impl Plan {
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn start(self) -> Peer {
        let memory = Box::leak(Box::new_uninit_slice(self.limits.memory_size()));
        let mut client = Client::new(memory, &self.limits, &self.config, self.tcp).unwrap();
        client.connect();
        Peer { client, seen: Seen::default(), stream: Vec::new(), start: Instant::now() }
    }

    pub fn connected(self) -> Peer {
        let mut peer = self.start();
        peer.until(|seen| !seen.sessions.is_empty());
        peer
    }
}

#[derive(Debug, Default)]
pub struct Seen {
    pub messages: Vec<Received>,
    pub outcomes: Vec<(Outcome, ReasonCode)>,
    pub subscriptions: Vec<SubscriptionStatus>,
    /// Session Present, for each connection.
    pub sessions: Vec<bool>,
    pub faults: Vec<(Fault, ReasonCode)>,
    pub skipped: Vec<u32>,
    pub is_finished: bool,
    partial: Vec<u8>,
}

#[derive(Debug)]
pub struct Received {
    pub topic: String,
    pub payload: Vec<u8>,
    pub qos: QoS,
    pub retain: bool,
    pub properties: Properties<'static>,
}

impl Seen {
    pub fn payloads(&self) -> Vec<&str> {
        self.messages.iter().map(|message| str::from_utf8(&message.payload).unwrap()).collect()
    }

    fn note(&mut self, event: Event<'_>) {
        match event {
            Event::Message(message) => self.receive(message, message.payload.to_vec()),
            Event::Chunk { message, offset, total } => {
                assert_eq!(offset as usize, self.partial.len());
                self.partial.extend(message.payload);
                if self.partial.len() == total as usize {
                    let payload = std::mem::take(&mut self.partial);
                    self.receive(message, payload);
                }
            }
            Event::Skipped(skipped) => self.skipped.push(skipped.size),
            Event::Concluded(end) => self.outcomes.push((end.outcome, end.reason)),
            Event::Subscription { status, .. } => self.subscriptions.push(status),
            Event::Connected { session_present, .. } => self.sessions.push(session_present),
            Event::Disconnected { fault, reason, .. } => self.faults.push((fault, reason)),
            Event::Finished { .. } => self.is_finished = true,
            _ => {}
        }
    }

    fn receive(&mut self, message: Message<'_>, payload: Vec<u8>) {
        let Message { topic, qos, retain, properties, .. } = message;
        let properties = Properties::new(properties.as_bytes().to_vec().leak()).unwrap();
        self.messages.push(Received { topic: topic.to_string(), payload, qos, retain, properties });
    }
}

pub struct Peer {
    pub client: Client<'static, Tcp>,
    pub seen: Seen,
    /// The bytes of any streamed payload.
    pub stream: Vec<u8>,
    start: Instant,
}

impl Peer {
    #[track_caller]
    pub fn until(&mut self, is_so: impl Fn(&Seen) -> bool) {
        let Self { client, seen, stream, start } = self;
        let since = Instant::now();
        loop {
            let wait =
                client.poll(start.elapsed().as_millis() as u32, |event, client| match event {
                    Event::PayloadWanted { offset, len, .. } => {
                        client.supply(&stream[offset as usize..][..len]).unwrap();
                    }
                    _ => seen.note(event),
                });
            if is_so(seen) {
                return;
            }
            assert!(since.elapsed().as_secs() < 60, "gave up: {:?}", client.status());
            client.transport_mut().wait(Duration::from(wait).min(Duration::from_secs(5)));
        }
    }

    /// Subscribes, and waits for the grant.
    #[track_caller]
    pub fn subscribe(&mut self, filter: &str, options: impl Into<SubscribeOptions>) {
        let before = self.seen.subscriptions.len();
        self.client.subscribe(filter, options).unwrap();
        self.until(|seen| seen.subscriptions.len() > before);
        assert_eq!(self.seen.subscriptions[before], SubscriptionStatus::Granted);
    }

    /// Publishes, and waits for a good conclusion.
    #[track_caller]
    pub fn publish(&mut self, publication: Publication<'_>) {
        let before = self.seen.outcomes.len();
        self.client.publish_series(publication).unwrap();
        self.until(|seen| seen.outcomes.len() > before);
        assert!(self.seen.outcomes[before].0.is_success(), "{:?}", self.seen.outcomes);
    }

    #[track_caller]
    pub fn say(&mut self, topic: &str, payload: &str) {
        self.publish(Publication::new(topic, payload, QoS::AtLeastOnce));
    }

    /// Waits until `count` messages have come in all.
    #[track_caller]
    pub fn receive(&mut self, count: usize) -> &Seen {
        self.until(|seen| seen.messages.len() >= count);
        &self.seen
    }

    #[track_caller]
    pub fn finish(&mut self) {
        self.client.finish(60_000);
        self.until(|seen| seen.is_finished);
    }
}
