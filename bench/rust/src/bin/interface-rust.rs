//! Takes the orders of `subjects.py` on its standard input, and carries each out through the Rust
//! interface. That file says what they mean.

use std::mem::MaybeUninit;

use rungmq::app::sparkplug::{DataType, Definition, MetricId, Node, NodeConfig, NodeLimits};
use rungmq::app::spool::{Forwarder, ForwarderConfig, Spool, SpoolConfig};
use rungmq::app::{
    Binding, BindingId, Bindings, Device, DeviceLimits, Json, Kind, Notice, Outline, Output,
    OutputId, Poller, PollerLimits, Value, device_config,
};
use rungmq::bridge::{Bridge, BridgeConfig, BridgeLimits, Direction, Mapping, Retain};
use rungmq::broker::{self, Broker, Open, Settings};
use rungmq::link::posix::{Pem, Tcp, TcpListener, TlsConfig, Uplink};
use rungmq::protocol::PropertyWriter;
use rungmq::protocol::properties::Entry;
use rungmq::{Address, Handle, Limits, Publication, QoS, Ticket};
use rungmq_bench::plant::EPOCH;
use rungmq_bench::ram::Ram;
use rungmq_bench::rig::{counted, take_count};

const MOST: u16 = 1024;
const BYTES: u32 = 1 << 17;
const NOW_MS: u32 = 1000;
const QOS: QoS = QoS::AtLeastOnce;

#[derive(Default)]
struct Program {
    device: Option<Device<'static, Uplink, usize>>,
    bindings: Option<Bindings<'static>>,
    poller: Option<Poller<'static>>,
    node: Option<Node<'static>>,
    outbox: Option<(Forwarder<'static>, Spool<'static>, Ram)>,
    bridge: Option<Bridge<'static, Tcp, Tcp>>,
    broker: Option<Broker<'static, TcpListener>>,
    tickets: Vec<Ticket>,
    metrics: Vec<MetricId>,
    heard: usize,
}

fn main() {
    let mut program = Program::default();
    for line in std::io::stdin().lines() {
        program.obey(&line.unwrap().split('\t').collect::<Vec<_>>());
    }
    // Nobody would answer while a client took its leave.
    std::process::exit(0);
}

/// Enough for any part at these limits.
fn block() -> &'static mut [MaybeUninit<u8>] {
    Box::leak(Box::new_uninit_slice(1 << 21))
}

fn at(port: &str) -> [Address<'static>; 1] {
    [Address::new("127.0.0.1", port.parse().unwrap())]
}

fn hear(heard: &mut usize, notice: Notice<'_>, _: &mut Handle<'_>) {
    if let Notice::Message(it) = notice {
        *heard += it.message.payload.len();
    }
}

impl Program {
    fn obey(&mut self, order: &[&str]) {
        let number = |word: &str| word.parse::<u16>().unwrap();
        match *order {
            ["count"] => take_count("", 0),
            ["connect", port, ca, path, _] => self.connect(port, ca, path),
            ["scan"] => {
                counted(|| self.scan());
                println!("{}", self.heard);
            }
            ["subscribe", filter] => {
                counted(|| self.device.as_mut().unwrap().on(filter, QOS, hear).unwrap());
            }
            ["publish", topic, payload, properties] => {
                let count = number(properties);
                let ticket = counted(|| self.publish(topic, payload.as_bytes(), count));
                self.tickets.push(ticket);
            }
            ["cancel", place] => {
                let ticket = self.tickets[usize::from(number(place))];
                counted(|| self.client().cancel(ticket).unwrap());
            }
            ["json", topic, value, ref keys @ ..] => {
                let (value, mut room, mut notes) = (value.parse::<f32>(), [0; 4096], [0; 512]);
                let value = value.unwrap();
                counted(|| {
                    let (mut json, mut outline) =
                        (Json::new(&mut room).unwrap(), Outline::new(&mut notes));
                    for key in keys {
                        json.add_with(&mut outline, key, value).unwrap();
                    }
                    self.publish(topic, json.as_bytes(), 0)
                });
            }
            ["bind", topic, path] => {
                let new = || Bindings::new(block(), MOST, BYTES as usize).unwrap();
                let (set, device) = (self.bindings.get_or_insert_with(new), self.device.as_mut());
                let binding = Binding::command(topic, Kind::F32).at(path);
                counted(|| set.bind(device.unwrap().client_mut(), &binding).unwrap());
            }
            ["read", place] => {
                let (set, id) = (self.bindings.as_mut().unwrap(), BindingId(number(place) + 1));
                let (value, _) = counted(move || set.read(id, NOW_MS).unwrap());
                println!("{}", if let Some(Value::F32(value)) = value { value } else { 0.0 });
            }
            ["output", topic, path] => {
                let (bytes, outputs) = (BYTES as usize, MOST);
                let limits = PollerLimits { bytes, payload_bytes: 128, outputs, per_poll: 64 };
                let poller =
                    self.poller.get_or_insert_with(|| Poller::new(block(), &limits).unwrap());
                let output = Output { path: path.as_bytes(), ..Output::new(topic, Kind::F32) };
                counted(|| poller.add(&output).unwrap());
            }
            ["set", place, value] => {
                let (id, value) = (OutputId(number(place) + 1), value.parse::<f32>().unwrap());
                counted(|| self.poller.as_mut().unwrap().set(id, value).unwrap());
            }
            ["node", ref names @ ..] => self.start_node(names),
            ["sample", place, value] => {
                let (id, value) = (self.metrics[usize::from(number(place))], value.parse::<f32>());
                let value = value.unwrap();
                counted(|| self.node.as_mut().unwrap().set(id, value).unwrap());
            }
            ["spool"] => self.open_spool(),
            ["store", topic, payload] => counted(|| self.store(topic, payload)),
            ["bridge", local, upstream, ref filters @ ..] => self.bridge(local, upstream, filters),
            ["serve", port] => self.serve(number(port)),
            _ => panic!("an unknown order: {order:?}"),
        }
    }

    fn client(&mut self) -> &mut Handle<'static> {
        self.device.as_mut().unwrap().client_mut()
    }

    fn connect(&mut self, port: &str, ca: &str, path: &str) {
        let tcp = match ca {
            "" => Tcp::without_lookup(),
            _ => Tcp::with_tls(TlsConfig::builder().ca(Pem::file(ca)).build().unwrap()),
        };
        let link = Uplink::new(tcp.unwrap(), Some(path).filter(|it| !it.is_empty())).unwrap();
        let limits = Limits {
            queue_slots: MOST,
            subscriptions: MOST,
            queue_bytes: BYTES,
            subscription_bytes: BYTES,
            ..Limits::DEFAULT
        };
        let own =
            DeviceLimits { bytes: BYTES as usize, copy_bytes: 4096, filters: MOST, waiters: 0 };
        let device = Device::new(block(), &own, &limits, &device_config(&at(port)), link);
        self.device.insert(device.unwrap()).connect();
    }

    fn publish(&mut self, topic: &str, payload: &[u8], properties: u16) -> Ticket {
        let message = Publication::new(topic, payload, QOS);
        if properties == 0 {
            return self.client().publish(message).unwrap();
        }
        let mut room = [0; 512];
        let mut list = PropertyWriter::new(&mut room);
        for _ in 0..properties {
            list.push(Entry::user("unit", "°C")).unwrap();
        }
        self.client().publish(message.with_properties(list.finish())).unwrap()
    }

    fn start_node(&mut self, names: &[&str]) {
        let (bytes, config) = (BYTES as usize, NodeConfig::new("plant", "plc"));
        let limits =
            NodeLimits { bytes, payload_bytes: bytes, metrics: MOST, ..NodeLimits::DEFAULT };
        let mut node = Node::new(block(), &limits, &config, self.client()).unwrap();
        node.set_time(EPOCH, NOW_MS).unwrap();
        let add = |name: &&str| node.add(&Definition::new(name, DataType::Float)).unwrap();
        self.metrics = names.iter().map(add).collect();
        self.node = Some(node);
    }

    fn open_spool(&mut self) {
        let (mut spool, mut ram) =
            (Spool::new(block(), &SpoolConfig::DEFAULT).unwrap(), Ram::new(4096));
        spool.open(&mut ram, NOW_MS).unwrap();
        let pace = ForwarderConfig { per_second: 0, ..ForwarderConfig::DEFAULT };
        self.outbox = Some((Forwarder::new(block(), &pace, &spool).unwrap(), spool, ram));
    }

    fn store(&mut self, topic: &str, payload: &str) {
        let (forwarder, spool, ram) = self.outbox.as_mut().unwrap();
        forwarder.publish(spool, Publication::new(topic, payload, QOS), NOW_MS).unwrap();
        spool.service(ram, NOW_MS);
    }

    fn bridge(&mut self, local: &str, upstream: &str, filters: &[&str]) {
        let outbound = |&filter| Mapping::new(filter, Direction::Out, Retain::Keep);
        let mappings: Vec<_> = filters.iter().map(outbound).collect();
        let (local, upstream) = (at(local), at(upstream));
        let config = BridgeConfig::new("site", &local, &upstream, &mappings);
        let limits =
            BridgeLimits { mappings: MOST, mapping_bytes: BYTES / 4, ..BridgeLimits::DEFAULT };
        let link = || Tcp::without_lookup().unwrap();
        let bridge = Bridge::new(block(), &limits, &config, link(), link());
        self.bridge.insert(bridge.unwrap()).connect();
    }

    fn serve(&mut self, port: u16) {
        let most = u32::from(MOST);
        let limits = broker::Limits {
            clients: 32,
            name_bytes: 4096,
            deliveries: 256,
            subscriptions: most,
            levels: most,
            level_bytes: 8 * most,
            ..broker::Limits::DEFAULT
        };
        let listener = TcpListener::loopback(port, limits.links() as usize).unwrap();
        self.broker = Some(Broker::new(block(), &limits, &Settings::DEFAULT, listener).unwrap());
    }

    fn scan(&mut self) {
        let Self { device, bindings, poller, node, outbox, heard, .. } = self;
        if let Some(device) = device {
            while let Some(poller) = poller
                && poller.poll(device.client_mut(), NOW_MS).has_more()
            {}
            if let Some(node) = node {
                node.poll(device.client_mut(), NOW_MS);
            }
            if let Some((forwarder, spool, ram)) = outbox {
                forwarder.poll(spool, device.client_mut(), NOW_MS);
                spool.service(ram, NOW_MS);
            }
            device.poll(NOW_MS, heard, |_, event, client| {
                bindings.iter_mut().for_each(|it| it.take(&event, NOW_MS));
                node.iter_mut().for_each(|it| it.take(&event, client, NOW_MS));
                outbox.iter_mut().for_each(|(it, ..)| _ = it.take(&event, client));
            });
        }
        if let Some(bridge) = &mut self.bridge {
            bridge.poll(NOW_MS, |_| {});
        }
        if let Some(broker) = &mut self.broker {
            broker.poll(NOW_MS, &mut Open);
        }
    }
}
