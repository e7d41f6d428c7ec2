//! Counts the instructions of an edge node, its history and a host, per metric, with their clients.

use std::mem::MaybeUninit;

use rungmq::app::sparkplug::*;
use rungmq::app::spool::{Geometry, Medium, MediumError, Spool, SpoolConfig};
use rungmq::{Client, Event, Handle, Limits, Protocol, Wait};
use rungmq_bench::messages::Messages;
use rungmq_bench::plant::{EPOCH, datum, name};
use rungmq_bench::rig::{Link, Rig, counted, start_count, take_count};
use rungmq_bench::wire::*;

const PER_DEVICE: usize = 100;
const NOW_MS: u32 = 1000;

fn block(size: usize) -> &'static mut [MaybeUninit<u8>] {
    Box::leak(Box::new_uninit_slice(size))
}

fn client() -> Client<'static, Link> {
    let limits = Limits { receive_buffer: 16_384, queue_bytes: 200_000, ..Limits::DEFAULT };
    Rig::new(&limits, &Rig::config(Protocol::V311), Messages::new(vec![], 0)).client
}

/// What is polled beside a client.
trait Part {
    fn take(&mut self, event: &Event<'_>, client: &mut Handle<'_>);
    fn poll(&mut self, client: &mut Handle<'_>) -> Wait;
}

/// Polls until all is said, answers as a broker, and returns the QoS 0 messages as packets.
fn settle(client: &mut Client<'static, Link>, part: &mut impl Part) -> Vec<u8> {
    let mut said = Vec::new();
    loop {
        let wait = counted(|| {
            client.poll(NOW_MS, |event, client| part.take(&event, client)).min(part.poll(client))
        });
        let (link, mut answers) = (client.transport_mut(), Vec::new());
        let mut rest = &link.to_broker[..];
        while let Some((first, body)) = take_packet(&mut rest) {
            match first {
                CONNECT => put_packet(&mut answers, CONNACK, &[&[0, 0]]),
                SUBSCRIBE => put_packet(&mut answers, SUBACK, &[&body[..2], &[1, 1]]),
                PUBLISH => put_packet(&mut said, first, &[body]),
                _ => {}
            }
        }
        link.to_broker = rest.to_vec();
        link.to_client.extend(answers);
        if !wait.has_more() && link.to_client.is_empty() {
            return said;
        }
    }
}

struct Ram(Vec<u8>);

impl Ram {
    const SECTOR: usize = 4096;
}

impl Medium for Ram {
    fn geometry(&self) -> Geometry {
        let (sectors, sector_bytes) = ((self.0.len() / Self::SECTOR) as u32, Self::SECTOR as u32);
        Geometry { sectors, sector_bytes, word_bytes: 4 }
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        bytes.copy_from_slice(&self.0[address as usize..][..bytes.len()]);
        Ok(())
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        self.0[address as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        self.program(address, &[0xFF; Self::SECTOR])
    }
}

struct Edge {
    node: Node<'static>,
    store: Option<(History, Spool<'static>, Ram)>,
}

impl Part for Edge {
    fn take(&mut self, event: &Event<'_>, client: &mut Handle<'_>) {
        self.node.take(event, client, NOW_MS);
    }

    fn poll(&mut self, client: &mut Handle<'_>) -> Wait {
        match &mut self.store {
            Some((history, spool, ram)) => {
                history.poll(&mut self.node, spool, client, NOW_MS).min(spool.service(ram, NOW_MS))
            }
            None => self.node.poll(client, NOW_MS),
        }
    }
}

impl Part for Host<'static> {
    fn take(&mut self, event: &Event<'_>, client: &mut Handle<'_>) {
        Host::take(self, event, client, NOW_MS);
    }

    fn poll(&mut self, client: &mut Handle<'_>) -> Wait {
        Host::poll(self, client, NOW_MS)
    }
}

/// Counts a job per unit, as the cell of a row and the column for `count` metrics.
fn cell<T>(row: &str, [count, units]: [usize; 2], job: impl FnOnce() -> T) -> T {
    start_count();
    let result = job();
    take_count(&format!("{row}|{count}"), units);
    result
}

/// Returns the node's births, and its data when all had changed.
fn edge(count: usize) -> [Vec<u8>; 2] {
    let (mut client, metrics) = (client(), (count + count / PER_DEVICE + 1) as u16);
    let limits = NodeLimits { bytes: 200 * count, payload_bytes: 16_000, metrics, per_poll: 256 };
    let config = NodeConfig::new("plant", "plc");
    let mut node =
        Node::new(block(Node::memory_size(&limits)), &limits, &config, &mut client).unwrap();
    node.set_time(EPOCH, NOW_MS).unwrap();
    let devices =
        (0..count.div_ceil(PER_DEVICE)).map(|it| node.add_device(&it.to_string()).unwrap());
    let (devices, all) = (devices.collect::<Vec<_>>(), [count; 2]);
    let add = |number| {
        let name = name(number);
        let definition = Definition::new(&name, datum(number, 0).data_type());
        counted(|| node.add(&definition.of(devices[number / PER_DEVICE])).unwrap())
    };
    let ids: Vec<_> = cell("Node, adding a metric", all, || (0..count).map(add).collect());
    let mut edge = Edge { node, store: None };
    let scan = |edge: &mut Edge, client: &mut _, step, changed| {
        let data: Vec<_> = (0..changed).map(|number| datum(number, step)).collect();
        counted(|| {
            ids.iter().zip(&data).for_each(|(&id, &datum)| edge.node.set(id, datum).unwrap())
        });
        settle(client, edge)
    };
    scan(&mut edge, &mut client, 0, count);
    client.connect();
    let births = cell("Node, connecting and births", all, || settle(&mut client, &mut edge));
    assert!(
        cell("Node, set and unchanged", all, || scan(&mut edge, &mut client, 0, count)).is_empty()
    );
    let data = cell("Node, set and sent", all, || scan(&mut edge, &mut client, 1, count));
    cell("Node, one alone, per scan", [count, 1], || scan(&mut edge, &mut client, 2, 1));

    let config = SpoolConfig { frame_bytes: 4096, stage_bytes: 32_768, ..SpoolConfig::DEFAULT };
    let mut spool = Spool::new(block(Spool::memory_size(&config)), &config).unwrap();
    let mut ram = Ram(vec![0xFF; 4 << 20]);
    spool.open(&mut ram, NOW_MS).unwrap();
    let history = History::new(&HistoryConfig { per_second: 0, ..HistoryConfig::DEFAULT });
    edge.store = Some((history, spool, ram));
    scan(&mut edge, &mut client, 2, count);
    cell("With history, set and sent", all, || scan(&mut edge, &mut client, 3, count));
    edge.node.rebirth();
    cell("With history, births and replay", [count, 2 * count], || settle(&mut client, &mut edge));
    let status = edge.store.unwrap().0.status();
    assert_eq!((status.replayed as usize, status.unrecorded), (2 * count - 1, 0));
    [births, data]
}

fn host(count: usize, [births, data]: [Vec<u8>; 2]) {
    let (mut client, items) = (client(), (count + count / PER_DEVICE + 4) as u16);
    let limits = HostLimits { bytes: 100 * count, items, ..HostLimits::DEFAULT };
    let config = HostConfig::new("scada");
    let mut host =
        Host::new(block(Host::memory_size(&limits)), &limits, &config, &mut client).unwrap();
    host.set_time(EPOCH, NOW_MS).unwrap();
    client.connect();
    settle(&mut client, &mut host);
    for (row, bytes) in
        [("Host, births", &births), ("Host, data", &data), ("Host, rebirths", &births)]
    {
        client.transport_mut().to_client.extend(bytes);
        cell(row, [count; 2], || settle(&mut client, &mut host));
    }
    let last =
        host.find(["plant", "plc", &((count - 1) / PER_DEVICE).to_string()], &name(count - 1));
    assert_eq!((last.unwrap().updates(), host.status().refused), (3, 0));
}

fn main() {
    for count in [10, 100, 1000, 10_000] {
        host(count, edge(count));
    }
}
