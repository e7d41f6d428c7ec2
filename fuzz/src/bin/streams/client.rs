//! A broker says anything to a client, which publishes and subscribes meanwhile.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::mem::MaybeUninit;

use rungmq::link::{Endpoint, LinkError, Transport};
use rungmq::protocol::wire::FixedHeader;
use rungmq::protocol::{TopicName, requested_version};
use rungmq::{Address, Client, Config, Event, Limits, Message, Protocol, Publication, QoS, Ticket};
use rungmq_fuzz::Input;

use crate::{START, Story, assert_is_mqtt, packet};

const LIMITS: Limits = Limits {
    receive_buffer: 64,
    send_buffer: 96,
    queue_bytes: 512,
    subscription_bytes: 64,
    reason_bytes: 8,
    queue_slots: 6,
    subscriptions: 4,
    inbound_qos2: 3,
    outbound_aliases: 2,
    ..Limits::DEFAULT
};

#[derive(Default)]
struct Line {
    incoming: VecDeque<u8>,
    /// What each link has carried.
    sent: Vec<Vec<u8>>,
    piece: usize,
    is_cut: bool,
    activity: usize,
}

impl Transport for Line {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        self.sent.push(vec![]);
        self.incoming.clear();
        self.is_cut = false;
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        assert!(!buffer.is_empty());
        self.incoming.make_contiguous();
        let len = (&mut self.incoming).take(self.piece as u64).read(buffer).unwrap();
        self.activity += len;
        if len == 0 && self.is_cut { Err(LinkError::Closed) } else { Ok(len) }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.sent.last_mut().unwrap().extend(bytes);
        self.activity += bytes.len();
        Ok(bytes.len())
    }

    fn close(&mut self) {}
}

struct Rig<'m> {
    client: Client<'m, Line>,
    now: u32,
    told: Vec<u8>,
    tickets: Vec<Ticket>,
    /// How much of a long message has come.
    streamed: u32,
}

impl Rig<'_> {
    fn settle(&mut self) {
        let Self { client, now, told, tickets, streamed } = self;
        for _ in 0..100_000 {
            let before = client.transport().activity;
            let wait = client.poll(*now, |event, _| match event {
                Event::Message(message) => note(told, message, true),
                Event::Chunk { message, offset, total } => {
                    assert!(offset == 0 || offset == *streamed, "a gap between chunks");
                    *streamed = offset + message.payload.len() as u32;
                    assert!(*streamed <= total);
                    note(told, message, offset == 0);
                }
                event => {
                    if let Event::Concluded(end) = event {
                        let place = tickets.iter().position(|&ticket| ticket == end.ticket);
                        tickets.remove(place.expect("a message concluded twice"));
                    }
                    write!(told, "{event:?}").unwrap();
                }
            });
            if !wait.has_more() && client.transport().activity == before {
                return;
            }
        }
        panic!("the client spins");
    }
}

fn note(told: &mut Vec<u8>, message: Message<'_>, is_first: bool) {
    let Message { topic, payload, properties, qos, retain, dup, .. } = message;
    assert_eq!(TopicName::received(topic.as_bytes()), Ok(topic));
    if is_first {
        told.extend([qos as u8, retain.into(), dup.into()]);
        told.extend([topic.as_bytes(), properties.as_bytes()].concat());
    }
    told.extend(payload);
}

pub fn play(mut input: Input<'_>, piece: usize) -> Story {
    let protocol = input.pick(&[Protocol::V311, Protocol::V5, Protocol::V5_OR_V311]);
    let (choices, brokers) = (input.byte(), [Address::new("broker", 0)]);
    let config = Config {
        client_id: "c",
        clean_start: choices & 1 == 0,
        stream_limit: if choices & 2 == 0 { 0 } else { 600 },
        authentication_method: (choices & 4 != 0).then_some("m"),
        ..Config::new(protocol, &brokers)
    };
    let mut block = vec![MaybeUninit::new(0xA5); LIMITS.memory_size()];
    let line = Line { piece, ..Line::default() };
    let Ok(client) = Client::new(&mut block, &LIMITS, &config, line) else {
        return Story::default();
    };
    let mut rig = Rig { client, now: START, told: vec![], tickets: vec![], streamed: 0 };
    rig.client.connect();
    rig.settle();
    let mut has_races = false;
    while !input.is_empty() {
        let (step, client) = (input.byte(), &mut rig.client);
        let qos = QoS::new((step >> 4) % 3).unwrap();
        match step % 16 {
            ..8 => client.transport_mut().incoming.extend(packet(&mut input, step % 16 == 7)),
            8 => {
                client.transport_mut().incoming.extend(input.run());
                has_races = true;
            }
            9 => {
                let publication =
                    Publication::new(input.pick(&["a", "b", "c/d"]), input.run(), qos);
                rig.tickets.extend(client.publish(publication).ok());
            }
            10 => _ = client.subscribe(input.run(), qos),
            11 => _ = client.unsubscribe(input.run()),
            12 => _ = client.authenticate(input.run()),
            13 => client.transport_mut().is_cut = true,
            _ => rig.now = rig.now.wrapping_add(input.pick(&[1, 2000, 16_000, 61_000])),
        }
        rig.settle();
    }
    rig.client.cancel_all();
    rig.settle();
    assert_eq!(rig.tickets, [], "these never concluded");

    let Line { sent, .. } = rig.client.into_transport();
    for bytes in sent.iter().filter(|bytes| !bytes.is_empty()) {
        let (_, body) = FixedHeader::decode(bytes).unwrap();
        assert_is_mqtt(bytes, requested_version(body).unwrap());
    }
    Story { sent, told: rig.told, has_races }
}
