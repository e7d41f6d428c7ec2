//! A node with a history and a host, at a broker where anyone may publish anything.

use std::io::Read;
use std::mem::MaybeUninit;

use rungmq::app::Value;
use rungmq::app::sparkplug::{
    DataType, Definition, History, HistoryConfig, Host, HostConfig, HostLimits, ItemId, MetricId,
    Node, NodeConfig, NodeLimits, Notice, Payload, PrimaryHost, Role, Topic, Verb,
};
use rungmq::app::spool::{Spool, SpoolConfig};
use rungmq::broker::{self, Broker, Message, Open, Settings};
use rungmq::link::{Endpoint, LinkError, Transport};
use rungmq::{Address, Client, Config, Event, Limits, Protocol, QoS};
use rungmq_fuzz::Input;

use crate::payload::{look_into, look_into_metric};
use crate::tests::flash::Flash;
use crate::tests::net::{Net, Pipe};

const BROKER: broker::Limits =
    broker::Limits { clients: 3, packet_bytes: 1024, ..broker::Limits::DEFAULT };
const NODE: NodeLimits = NodeLimits { bytes: 1024, payload_bytes: 900, metrics: 8, per_poll: 4 };
const SMALL_HOST: HostLimits = HostLimits { bytes: 256, payload_bytes: 128, items: 12 };
/// Our node is `n`, and nobody else speaks for it.
const TOPICS: [&str; 10] = [
    "spBv1.0/g/NBIRTH/x",
    "spBv1.0/g/NDATA/x",
    "spBv1.0/g/NDEATH/x",
    "spBv1.0/g/DBIRTH/x/d",
    "spBv1.0/g/DDATA/x/d",
    "spBv1.0/g/DDEATH/x/d",
    "spBv1.0/f/NBIRTH/y",
    "spBv1.0/g/NCMD/n",
    "spBv1.0/g/DCMD/n/d",
    "spBv1.0/STATE/h",
];

struct Line(Net, usize);

impl Line {
    fn pipe<T>(&self, change: impl FnOnce(&mut Pipe) -> T) -> T {
        change(&mut self.0.0.borrow_mut().all[self.1])
    }
}

impl Transport for Line {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        self.1 = self.0.dial();
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.pipe(|pipe| match (&pipe.from_broker[..]).read(buffer).unwrap() {
            0 if pipe.is_closed => Err(LinkError::Closed),
            len => Ok(pipe.from_broker.drain(..len).len()),
        })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.pipe(|pipe| pipe.to_broker.extend(bytes));
        Ok(bytes.len())
    }

    fn close(&mut self) {
        self.pipe(|pipe| pipe.is_cut = true);
    }
}

struct Plant<'m> {
    broker: Broker<'m, Net>,
    clients: [Client<'m, Line>; 2],
    node: Node<'m>,
    history: History,
    spool: Spool<'m>,
    flash: Flash,
    host: Host<'m>,
    read_only: MetricId,
    now: u32,
}

impl Plant<'_> {
    fn advance(&mut self, milliseconds: u32) {
        self.now = self.now.wrapping_add(milliseconds);
        let Self { broker, clients: [edge, centre], node, spool, host, .. } = self;
        let (now, net, mut quiet) = (self.now, broker.listener().clone(), 0);
        for _ in 0..10_000 {
            let before = net.activity();
            let waits = [
                edge.poll(now, |event, client| {
                    node.take_with(&event, client, now, |id, datum| {
                        assert!(id != self.read_only && datum.data_type() != DataType::Unknown);
                        look_into(datum, 0);
                    });
                }),
                self.history.poll(node, spool, edge, now),
                spool.service(&mut self.flash, now),
                centre.poll(now, |event, client| {
                    check_own_message(&event);
                    host.take_with(&event, client, now, |notice| {
                        if let Notice::Value(_, metric) = notice {
                            look_into_metric(metric, 0);
                        }
                    });
                }),
                host.poll(centre, now),
                broker.poll(now, &mut Open),
            ];
            let is_busy = net.activity() != before || waits.iter().any(|wait| wait.has_more());
            quiet = if is_busy { 0 } else { quiet + 1 };
            if quiet == 2 {
                return;
            }
        }
        panic!("the plant never rests");
    }

    /// Each item is found by its own names, and holds a sound value.
    fn check_table(&self) {
        for item in self.host.items() {
            let name = if item.role() == Role::Metric { item.name() } else { "" };
            assert_eq!(self.host.find(item.path(), name).map(|it| it.id()), Some(item.id()));
            assert!(!item.is_online() || item.parent().is_none_or(|parent| parent.is_online()));
            look_into(item.datum(), 0);
            look_into(item.properties().into(), 0);
        }
    }
}

/// Whatever it hears, and whatever its spool holds, our node sends sound payloads.
fn check_own_message(event: &Event<'_>) {
    if let Event::Message(message) = event
        && let Some(topic) = Topic::read(message.topic.as_bytes())
        && topic.node == b"n"
        && topic.verb != Verb::Command
    {
        assert!(Payload::read(message.payload).unwrap().metrics().all(|metric| metric.is_ok()));
    }
}

pub fn play(mut input: Input<'_>) {
    let (choices, net, now) = (input.byte(), Net::default(), u32::MAX - 700);
    let (is_roomy, has_primary) = (choices & 1 == 0, choices & 2 != 0);
    let limits = if is_roomy { HostLimits::DEFAULT } else { SMALL_HOST };
    let mut blocks = [
        BROKER.memory_size(),
        Limits::DEFAULT.memory_size(),
        Limits::DEFAULT.memory_size(),
        Node::memory_size(&NODE),
        Spool::memory_size(&SpoolConfig::DEFAULT),
        Host::memory_size(&limits),
    ]
    .map(|size| vec![MaybeUninit::uninit(); size]);
    let [for_broker, for_edge, for_centre, for_node, for_spool, for_host] = &mut blocks;
    let brokers = [Address::new("broker", 0)];
    let [mut edge, mut centre] = [(for_edge, "n"), (for_centre, "h")].map(|(block, client_id)| {
        let config = Config { client_id, ..Config::new(Protocol::V5, &brokers) };
        Client::new(block, &Limits::DEFAULT, &config, Line(net.clone(), 0)).unwrap()
    });

    let mut node = Node::new(for_node, &NODE, &NodeConfig::new("g", "n"), &mut edge).unwrap();
    if has_primary {
        node.follow(&mut edge, &PrimaryHost::new("h")).unwrap();
    }
    let device = node.add_device("d").unwrap();
    let [level, read_only, ..] = [
        Definition::new("a", DataType::Int16).writable(),
        Definition::new("b", DataType::Int16).of(device),
        Definition::new("c", DataType::String).of(device).writable(),
        Definition::new("e", DataType::BooleanArray).writable(),
        Definition::new("f", DataType::DataSet).writable(),
    ]
    .map(|definition| node.add(&definition).unwrap());
    let mut host = Host::new(for_host, &limits, &HostConfig::new("h"), &mut centre).unwrap();
    node.set_time(1 << 41, now).and(host.set_time(1 << 41, now)).unwrap();
    host.expect("g", "n").unwrap();
    edge.connect();
    centre.connect();
    let mut plant = Plant {
        broker: Broker::new(for_broker, &BROKER, &Settings::DEFAULT, net).unwrap(),
        clients: [edge, centre],
        node,
        history: History::new(&HistoryConfig::DEFAULT),
        spool: Spool::new(for_spool, &SpoolConfig::DEFAULT).unwrap(),
        flash: Flash::new(3, 1024, 4),
        host,
        read_only,
        now,
    };
    plant.advance(0);

    // A short script cannot fill a roomy table.
    let must_agree = is_roomy && !has_primary && input.0.len() < 500;
    while !input.is_empty() {
        let (step, id) = (input.byte(), ItemId(input.0.first().map_or(0, |&id| id.into())));
        let Plant { broker, clients, node, spool, host, now, .. } = &mut plant;
        match usize::from(step % 20) {
            topic @ ..10 => {
                let message = Message::new(TOPICS[topic], input.run(), QoS::AtMostOnce).unwrap();
                broker.host(&mut Open).publish(&message).unwrap();
            }
            10 => node.set(input.pick(&[level, read_only]), i16::from(input.byte())).unwrap(),
            11 => node.set_online(device, input.flag()).unwrap(),
            12 => _ = spool.push(&[input.run()]),
            13 => _ = host.write(&mut clients[1], id, i16::from(input.byte()), *now),
            14 if step < 128 && !must_agree => _ = host.forget(id),
            14 => _ = host.request_rebirth(id),
            15 => clients[usize::from(input.flag())].reconnect(),
            _ => *now = now.wrapping_add(input.pick(&[10, 1100, 2500, 6000])),
        }
        plant.advance(0);
        plant.check_table();
    }

    // Whatever the others said, the host comes to know our node's value.
    if must_agree {
        plant.node.set(level, -7_i16).unwrap();
        let is_known = |plant: &Plant<'_>| {
            let item = plant.host.find(["g", "n", ""], "a").filter(|item| item.is_online());
            item.and_then(|item| item.datum().value()) == Some(Value::I16(-7))
        };
        let comes_to_know = (0..60).any(|_| {
            plant.advance(3000);
            is_known(&plant)
        });
        assert!(comes_to_know, "{:?}\n{:?}", plant.node.status(), plant.host.status());
    }
}
