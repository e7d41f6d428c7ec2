//! Instructions per message through the Rust interface, for loads of many shapes. A shape that
//! has a size comes in two, so that a cost that grows faster than its job shows.

use rungmq::{Limits, Properties, Protocol, Publication, QoS, Supersede, Topic};
use rungmq_bench::messages::{Messages, plant_topics, topics};
use rungmq_bench::rig::{Rig, counted, start_count, take_count};
use rungmq_bench::wire::user_property;

const MESSAGES: usize = 640;
const QOS: [QoS; 3] = [QoS::AtMostOnce, QoS::AtLeastOnce, QoS::ExactlyOnce];

#[derive(Clone)]
struct Shape {
    protocol: Protocol,
    limits: Limits,
    topics: Vec<String>,
    size: usize,
    properties: Vec<u8>,
    has_tickets: bool,
    is_registered: bool,
    has_aliases: bool,
    subscriptions: usize,
}

fn main() {
    let plain = Shape {
        protocol: Protocol::V5,
        limits: Limits::DEFAULT,
        topics: plant_topics(40),
        size: 32,
        properties: Vec::new(),
        has_tickets: false,
        is_registered: false,
        has_aliases: false,
        subscriptions: 1,
    };
    let roomy = Limits {
        receive_buffer: 70_000,
        queue_bytes: 1 << 20,
        subscription_bytes: 1 << 16,
        topic_bytes: 1 << 17,
        queue_slots: 10_000,
        subscriptions: 1000,
        topics: 1000,
        ..Limits::DEFAULT
    };
    let with = |change: &dyn Fn(&mut Shape)| {
        let mut shape = plain.clone();
        change(&mut shape);
        shape
    };
    let named = |prefix: &str| with(&|shape| shape.topics = topics(&format!("{prefix}/#"), 40));
    let sized = |size| with(&|shape| (shape.size, shape.limits) = (size, roomy));
    let aliased = |count| Shape { topics: plant_topics(count), has_aliases: true, ..plain.clone() };
    let registered = |count, limits| {
        let topics = plant_topics(count);
        Shape { topics, limits, is_registered: true, ..plain.clone() }
    };
    let annotated =
        |count| with(&|shape| shape.properties = user_property("unit", "°C").repeat(count));

    plain.measure("24-byte topic, 32-byte payload");
    with(&|shape| shape.protocol = Protocol::V311).measure("The same in 3.1.1");
    with(&|shape| shape.has_tickets = true).measure("Tickets");
    named("t").measure("4-byte topic");
    named("plant/tank/t").measure("15-byte topic");
    named(&"x".repeat(197)).measure("200-byte topic");
    named("werk/kühlung/füllung").measure("25-byte topic, not ASCII");
    named(&"温度/".repeat(28)).measure("199-byte topic, not ASCII");
    registered(8, Limits::DEFAULT).measure("8 registered topics");
    registered(1000, roomy).measure("1,000 registered topics");
    annotated(1).measure("1 User Property");
    annotated(10).measure("10 User Properties");
    aliased(8).measure("Topic Aliases, 8 topics");
    aliased(40).measure("Topic Aliases, 40 topics");
    with(&|shape| (shape.subscriptions, shape.limits) = (1000, roomy))
        .measure("1,000 subscriptions");
    sized(1024).measure("1 kB payload");
    sized(64 * 1024).measure("64 kB payload");

    let large = with(&|shape| shape.limits = roomy);
    for count in [100, 1000, 10_000] {
        large.backlog("Queue offline, then drain: series", count, Supersede::Never, 1);
        large.backlog("The same, latest, all topics differ", count, Supersede::Always, 1);
        large.backlog("The same, latest, each replaced once", count, Supersede::Always, 2);
    }
    for count in [100, 1000] {
        large.subscribe(count);
    }
}

impl Shape {
    fn rig(&self, topics: Vec<String>) -> Rig {
        Rig::new(&self.limits, &Rig::config(self.protocol), Messages::new(topics, self.size))
    }

    fn measure(&self, name: &str) {
        let count = if self.size > 1024 { MESSAGES / 20 } else { MESSAGES };
        for qos in 0..2 {
            self.publish(qos, count);
            take_count(&format!("shape|{name}|Publish, QoS {qos}"), count);
        }
        for qos in 0..2 {
            self.receive(qos, count);
            take_count(&format!("shape|{name}|Receive, QoS {qos}"), count);
        }
    }

    /// A connected client, and the numbers of its topics if they are registered.
    fn connected(&self) -> (Rig, Vec<Topic<'_>>) {
        let mut rig = self.rig(self.topics.clone());
        if self.has_aliases {
            rig.offer_aliases();
        }
        for filter in topics("plant/+/sensor#", self.subscriptions) {
            rig.client.subscribe(&filter, QoS::AtLeastOnce).unwrap();
        }
        let topics = self.topics.iter().map(|name| match self.is_registered {
            true => rig.client.register(name, self.size).unwrap().into(),
            false => name.into(),
        });
        let topics = topics.collect();
        rig.connect();
        (rig, topics)
    }

    fn publish(&self, qos: u8, count: usize) {
        let (mut rig, topics) = self.connected();
        let properties = Properties::new(&self.properties).unwrap();
        start_count();
        for (sequence, &topic) in (0..count).zip(topics.iter().cycle()) {
            let payload = rig.outbound.get(sequence).1;
            let message =
                Publication::new(topic, payload, QOS[usize::from(qos)]).with_properties(properties);
            match self.has_tickets {
                true => counted(|| rig.client.publish(message)).map(drop),
                false => counted(|| rig.client.publish_untracked(message, Supersede::WhereSafe)),
            }
            .unwrap();
            rig.settle();
        }
        assert_eq!((rig.outbound.arrived(), rig.client.status().pending), (count, 0));
        assert_eq!(rig.concluded, if self.has_tickets { count } else { 0 });
        assert_eq!(rig.aliases_given() > 0, self.has_aliases);
    }

    fn receive(&self, qos: u8, count: usize) {
        let (mut rig, topics) = self.connected();
        rig.properties.clone_from(&self.properties);
        start_count();
        for sequence in 0..count {
            // The broker gives the first topics the few aliases that the client allows.
            let alias = sequence % topics.len() + 1;
            let has_alias = self.has_aliases && alias <= self.limits.inbound_aliases.into();
            if self.has_aliases {
                rig.properties = if has_alias { vec![0x23, 0, alias as u8] } else { Vec::new() };
            }
            rig.send_message(qos, has_alias && sequence >= topics.len());
            rig.settle();
        }
    }

    /// Publishes to `depth` topics `rounds` times while offline. Only the last round may arrive.
    fn backlog(&self, name: &str, depth: usize, supersede: Supersede, rounds: usize) {
        let mut rig = self.rig(plant_topics(depth));
        start_count();
        for is_last in (1..=rounds).map(|round| round == rounds) {
            for sequence in 0..depth {
                let (topic, payload) = rig.outbound.get(sequence);
                let payload = if is_last { payload } else { &payload[1..] };
                let message = Publication::new(topic, payload, QoS::AtLeastOnce);
                counted(|| rig.client.publish_untracked(message, supersede)).unwrap();
            }
        }
        rig.connect();
        assert_eq!((rig.outbound.arrived(), rig.client.status().pending), (depth, 0));
        take_count(&format!("size|{name}|{depth}"), depth * rounds);
    }

    fn subscribe(&self, count: usize) {
        let mut rig = self.rig(self.topics.clone());
        rig.connect();
        start_count();
        for filter in topics("plant/+/sensor#", count) {
            counted(|| rig.client.subscribe(&filter, QoS::AtLeastOnce)).unwrap();
        }
        rig.settle();
        take_count(&format!("size|Subscribe|{count}"), count);
        start_count();
        rig.cut();
        rig.connect();
        assert_eq!(rig.granted, 2 * count);
        take_count(&format!("size|Restore subscriptions|{count}"), count);
    }
}
