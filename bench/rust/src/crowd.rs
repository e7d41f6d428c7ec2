//! A broker's hub with any number of clients, on links in memory. The tests use it too.

use rungmq::broker::{Hub, Limits, Link, Open, Settings};
use rungmq::engine::store::Grown;
use rungmq::protocol::Text;

pub const PING: [u8; 2] = [0xC0, 0];

pub struct Crowd {
    pub hub: Hub<Grown>,
    buffer: Vec<u8>,
    /// The start of a packet that the last buffer cut, for each link that has one.
    cut: Vec<(Link, Vec<u8>)>,
}

fn packet(first: u8, parts: &[&[u8]]) -> Vec<u8> {
    let (mut bytes, mut len) = (vec![first], parts.iter().map(|part| part.len()).sum::<usize>());
    while len >= 128 {
        bytes.push(len as u8 | 128);
        len >>= 7;
    }
    bytes.push(len as u8);
    parts.iter().for_each(|part| bytes.extend_from_slice(part));
    bytes
}

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

/// A 5.0 PUBLISH at QoS 0.
pub fn publish(topic: &str, payload: &[u8], retain: bool) -> Vec<u8> {
    packet(0x30 | u8::from(retain), &[&text(topic), &[0], payload])
}

/// A 5.0 SUBSCRIBE at QoS 0.
pub fn subscribe(filter: &str) -> Vec<u8> {
    packet(0x82, &[&[0, 1, 0], &text(filter), &[0]])
}

/// The first byte and the body of the packet that `bytes` start with, and what follows it.
fn split(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let width = bytes.get(1..)?.iter().position(|byte| byte & 128 == 0)? + 1;
    let len = bytes[1..=width].iter().rev().fold(0, |len, byte| len << 7 | usize::from(byte & 127));
    let (body, rest) = bytes[1 + width..].split_at_checked(len)?;
    Some((bytes[0], body, rest))
}

impl Default for Crowd {
    fn default() -> Self {
        let hub = Hub::new(&mut Grown, &Limits::SERVER, &Settings::DEFAULT).unwrap();
        Self { hub, buffer: vec![0; Limits::SERVER.send_bytes as usize], cut: Vec::new() }
    }
}

impl Crowd {
    /// Connects a 5.0 client, and subscribes it to each filter.
    pub fn join(&mut self, name: &str, filters: &[String]) -> Link {
        let link = self.hub.open(Text::new("memory").unwrap()).unwrap();
        self.send(link, &packet(0x10, &[&text("MQTT"), &[5, 2, 2, 88, 0], &text(name)]));
        filters.iter().for_each(|filter| self.send(link, &subscribe(filter)));
        let mut answers = 0;
        self.turn(|_, first, body| {
            assert!(matches!((first, body), (0x20, [0, 0, ..]) | (0x90, [0, 1, 0, 0])), "{body:?}");
            answers += 1;
        });
        assert_eq!(answers, 1 + filters.len());
        link
    }

    /// Gives the hub whole packets, few enough for it to take at once.
    pub fn send(&mut self, link: Link, packets: &[u8]) {
        assert_eq!(self.hub.receive(link, packets, &mut Open).len, packets.len());
    }

    /// Serves each link that is ready once, as a driver's turn does, and passes on each packet.
    pub fn turn(&mut self, mut on_packet: impl FnMut(Link, u8, &[u8])) {
        self.hub.upkeep(&mut Open);
        for _ in 0..self.hub.ready_count() {
            let link = self.hub.next_ready().unwrap();
            let known = self.cut.iter().position(|(other, _)| *other == link);
            let start = known.map(|place| self.cut.swap_remove(place).1).unwrap_or_default();
            self.buffer[..start.len()].copy_from_slice(&start);
            let len = self.hub.transmit(link, &mut self.buffer[start.len()..], &mut Open);
            let mut bytes = &self.buffer[..start.len() + len];
            while let Some((first, body, rest)) = split(bytes) {
                on_packet(link, first, body);
                bytes = rest;
            }
            if !bytes.is_empty() {
                self.cut.push((link, bytes.to_vec()));
            }
        }
    }

    /// Adds devices with four subscriptions each, one of which is to [`command_topic`].
    pub fn add_devices(&mut self, numbers: std::ops::Range<usize>) -> Vec<Link> {
        let join = |number: usize| {
            let filters = [
                format!("device/{number}/command/+"),
                format!("device/{number}/config/#"),
                format!("+/{number}/alarm"),
                format!("line/{}/state", number / 100),
            ];
            self.join(&format!("device-{number}"), &filters)
        };
        numbers.map(join).collect()
    }

    /// Retains one message on each of so many topics under `tag/`, with its number as its payload.
    pub fn retain(&mut self, count: u32) {
        let link = self.join("historian", &[]);
        for number in 0..count {
            let topic = format!("tag/{}/{}", number / 1000, number % 1000);
            self.send(link, &publish(&topic, &number.to_be_bytes(), true));
        }
    }
}

pub fn command_topic(device: usize) -> String {
    format!("device/{device}/command/start")
}
