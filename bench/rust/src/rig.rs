//! A client on a scripted broker in memory, for counting instructions under callgrind.
//!
//! `instructions.py` collects inside [`counted`], except in the `uncounted_` functions. It zeroes
//! the count at [`start_count`], and takes it at [`take_count`].

use std::collections::{HashMap, VecDeque};
use std::hint::black_box;
use std::io::Read;

use rungmq::link::{Endpoint, LinkError, Transport};
use rungmq::{Address, Client, Config, Event, Fault, Limits, Message, Protocol};

use crate::messages::Messages;
use crate::wire::*;

const MOST_POLLS: usize = 100_000;
const TOPIC_ALIAS: u8 = 0x23;

/// Counts the instructions of `work`.
#[inline(never)]
pub fn counted<T>(work: impl FnOnce() -> T) -> T {
    black_box(work())
}

#[inline(never)]
pub fn start_count() {
    black_box("start");
}

/// Ends a count, and prints what it covered.
#[inline(never)]
pub fn take_count(case: &str, units: usize) {
    println!("{units} {case}");
}

/// The bytes on their way, in each direction.
#[derive(Default)]
pub struct Link {
    pub to_client: VecDeque<u8>,
    pub to_broker: Vec<u8>,
    is_cut: bool,
}

impl Link {
    #[inline(never)]
    fn uncounted_read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.to_client.make_contiguous();
        if self.is_cut { Err(LinkError::Closed) } else { Ok(self.to_client.read(buffer).unwrap()) }
    }

    #[inline(never)]
    fn uncounted_write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.to_broker.extend_from_slice(bytes);
        // Or the client would be compiled for a link that always takes everything.
        black_box(Ok(bytes.len()))
    }
}

impl Transport for Link {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        self.is_cut = false;
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.uncounted_read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.uncounted_write(bytes)
    }

    fn close(&mut self) {
        self.to_client.clear();
        self.to_broker.clear();
    }
}

pub struct Rig {
    pub client: Client<'static, Link>,
    pub now_ms: u32,
    /// What the client publishes, and what it receives. Each is checked as it arrives.
    pub outbound: Messages,
    pub inbound: Messages,
    /// The properties of each message from the broker.
    pub properties: Vec<u8>,
    /// The body of the broker's CONNACK.
    pub connack: Vec<u8>,
    /// Whether the broker ignores every PUBLISH and PUBREC.
    pub is_deaf: bool,
    /// If set, each poll is a count of its own, under this name.
    pub each_poll: Option<&'static str>,
    /// How many filters the broker has granted, and how many tickets have concluded.
    pub granted: usize,
    pub concluded: usize,
    sent: usize,
    is_v5: bool,
    aliases: HashMap<[u8; 2], Vec<u8>>,
}

impl Rig {
    /// The default settings for a version.
    pub fn config(protocol: Protocol) -> Config<'static> {
        const BROKERS: &[Address<'_>] = &[Address::new("broker", 0)];
        Config { client_id: "load", ..Config::new(protocol, BROKERS) }
    }

    /// A client that has not connected yet.
    pub fn new(limits: &Limits, config: &Config<'_>, messages: Messages) -> Self {
        let memory = Box::leak(Box::new_uninit_slice(limits.memory_size()));
        let client = Client::new(memory, black_box(limits), black_box(config), Link::default());
        let client = client.unwrap();
        let is_v5 = client.capabilities().properties;
        Self {
            client,
            now_ms: 1000,
            outbound: messages.clone(),
            inbound: messages,
            properties: Vec::new(),
            connack: vec![0; if is_v5 { 3 } else { 2 }],
            is_deaf: false,
            each_poll: None,
            granted: 0,
            concluded: 0,
            sent: 0,
            is_v5,
            aliases: HashMap::new(),
        }
    }

    /// Connects, or waits out the back-off, and settles.
    pub fn connect(&mut self) {
        self.client.connect();
        self.now_ms += 2000;
        self.settle();
        assert!(self.client.is_connected(), "no connection: {:?}", self.client.status().fault);
    }

    /// Ends the link, as a broker that crashes does.
    pub fn cut(&mut self) {
        self.client.transport_mut().is_cut = true;
        self.settle();
        assert_eq!(self.client.status().fault, Fault::LinkClosed);
    }

    /// Puts a packet on its way to the client.
    pub fn send(&mut self, first: u8, parts: &[&[u8]]) {
        let mut packet = Vec::new();
        put_packet(&mut packet, first, parts);
        self.client.transport_mut().to_client.extend(packet);
    }

    /// Puts the next inbound message on its way, without its topic if it goes `by_alias`.
    pub fn send_message(&mut self, qos: u8, by_alias: bool) {
        let (topic, payload) = self.inbound.get(self.sent);
        let topic = if by_alias { &[] } else { topic.as_bytes() };
        let properties = self.is_v5.then_some(&self.properties[..]);
        let mut packet = Vec::new();
        Publish { qos, topic, id: packet_id(self.sent), properties, payload }.put(&mut packet);
        self.client.transport_mut().to_client.extend(packet);
        self.sent += 1;
    }

    /// Polls until neither side has more to say.
    pub fn settle(&mut self) {
        for _ in 0..MOST_POLLS {
            let has_more = self.poll();
            self.answer();
            if !has_more && self.client.transport().to_client.is_empty() {
                assert_eq!(self.inbound.arrived(), self.sent, "{:?}", self.client.status());
                return;
            }
        }
        panic!("the client never came to rest");
    }

    fn poll(&mut self) -> bool {
        let Self { client, inbound, concluded, now_ms, .. } = self;
        if self.each_poll.is_some() {
            start_count();
        }
        let wait = counted(|| {
            client.poll(*now_ms, |event, _| match event {
                Event::Message(message) => uncounted_check(inbound, &message),
                Event::Concluded(_) => *concluded += 1,
                _ => {}
            })
        });
        if let Some(case) = self.each_poll {
            take_count(case, 1);
        }
        wait.has_more()
    }

    fn answer(&mut self) {
        let bytes = std::mem::take(&mut self.client.transport_mut().to_broker);
        let mut rest = &bytes[..];
        while let Some((first, body)) = take_packet(&mut rest) {
            match first {
                CONNECT => self.send(CONNACK, &[&self.connack.clone()]),
                SUBSCRIBE => self.grant(body),
                PINGREQ => self.send(PINGRESP, &[]),
                PUBREL => self.send(PUBCOMP, &[&body[..2]]),
                PUBACK | PUBCOMP => {}
                _ if self.is_deaf => {}
                PUBREC => self.send(PUBREL, &[&body[..2]]),
                _ => self.accept(Publish::read(first, body, self.is_v5).expect("a PUBLISH")),
            }
        }
        self.client.transport_mut().to_broker = rest.to_vec();
    }

    fn grant(&mut self, body: &[u8]) {
        let (id, mut rest) = body.split_at(2);
        let mut codes = Vec::new();
        if self.is_v5 {
            take_with_length(&mut rest);
            codes.push(0);
        }
        while take_text(&mut rest).is_some() {
            codes.push(rest.split_off_first().unwrap() & 3);
            self.granted += 1;
        }
        self.send(SUBACK, &[id, &codes]);
    }

    fn accept(&mut self, publish: Publish<'_>) {
        let mut topic = publish.topic;
        // No case gives its messages both an alias and properties of their own.
        if let Some(&[TOPIC_ALIAS, high, low]) = publish.properties {
            if !topic.is_empty() {
                self.aliases.insert([high, low], topic.to_vec());
            }
            topic = &self.aliases[&[high, low]];
        }
        self.outbound.check(topic, publish.payload);
        if publish.qos > 0 {
            self.send(if publish.qos == 1 { PUBACK } else { PUBREC }, &[&publish.id]);
        }
    }

    /// Has the broker offer Topic Aliases.
    pub fn offer_aliases(&mut self) {
        self.connack = vec![0, 0, 3, 0x22, 0xFF, 0xFF];
    }

    /// How many Topic Aliases the client has given.
    pub fn aliases_given(&self) -> usize {
        self.aliases.len()
    }
}

#[inline(never)]
fn uncounted_check(messages: &mut Messages, message: &Message<'_>) {
    messages.check(black_box(message).topic.as_bytes(), message.payload);
}
