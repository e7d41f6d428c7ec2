//! What the client sent, as owned values, and what a broker says, as bytes made by hand.

#[path = "../../support/spelling.rs"]
pub mod spelling;

use rungmq::protocol::properties::Entry;
use rungmq::protocol::{
    Codec, Connect, Packet, PropertyId, PropertyWriter, Publish, V5, V311, Version,
};
use rungmq::{Properties, QoS, ReasonCode};
pub use spelling::frame;
use spelling::{counted, field};

pub const PUBACK: u8 = 0x40;
pub const PUBREC: u8 = 0x50;
pub const PUBREL: u8 = 0x62;
pub const PUBCOMP: u8 = 0x70;
pub const PINGRESP: [u8; 2] = [0xD0, 0];

/// A PUBLISH in either direction. Its identifier is 0 at QoS 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Letter {
    pub topic: String,
    pub payload: Vec<u8>,
    pub qos: QoS,
    pub id: u16,
    pub retain: bool,
    pub dup: bool,
    pub alias: Option<u16>,
    /// Without the Topic Alias.
    pub properties: Vec<u8>,
}

impl Letter {
    pub fn new(topic: &str, payload: impl AsRef<[u8]>, qos: QoS, id: u16) -> Self {
        Self { topic: topic.into(), payload: payload.as_ref().into(), qos, id, ..Self::default() }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.payload).into()
    }

    pub fn encode(&self, version: Version) -> Vec<u8> {
        let mut body = field(&self.topic);
        if self.qos != QoS::AtMostOnce {
            body.extend(self.id.to_be_bytes());
        }
        if version == Version::V5 {
            let alias = self.alias.map_or(vec![], |n| vec![0x23, (n >> 8) as u8, n as u8]);
            body.extend(counted(&[&self.properties[..], &alias].concat()));
        }
        body.extend(&self.payload);
        frame(0x30 | u8::from(self.dup) << 3 | (self.qos as u8) << 1 | u8::from(self.retain), &body)
    }

    fn decoded(publish: Publish<'_>, payload: &[u8]) -> Self {
        let (aliases, others): (Vec<_>, Vec<_>) =
            publish.properties.entries().partition(|entry| entry.id == PropertyId::TopicAlias);
        Self {
            topic: publish.topic.map_or("", |topic| topic.as_str()).into(),
            payload: payload.into(),
            qos: publish.delivery.qos(),
            id: publish.delivery.id().map_or(0, u16::from),
            retain: publish.retain,
            dup: publish.dup,
            alias: aliases.first().map(|entry| entry.number as u16),
            properties: encode_list(&others),
        }
    }
}

/// A packet from the client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sent {
    Connect(Version, Connect<'static>),
    Publish(Letter),
    /// The first byte, and the identifier.
    Ack(u8, u16),
    Subscribe {
        id: u16,
        filters: Vec<(String, u8)>,
        properties: Properties<'static>,
    },
    Unsubscribe {
        id: u16,
        filters: Vec<String>,
        properties: Properties<'static>,
    },
    Ping,
    Disconnect(ReasonCode, Properties<'static>),
    Auth(ReasonCode, Properties<'static>),
}

impl Sent {
    /// Fails the test on anything that a client may not send.
    pub fn decode(version: Version, bytes: &[u8]) -> Self {
        let decode = if version == Version::V5 { V5::decode } else { V311::decode };
        match decode(bytes).unwrap_or_else(|error| panic!("{error}: {bytes:02X?}")) {
            Packet::Publish(publish, payload) => Self::Publish(Letter::decoded(publish, payload)),
            Packet::PubAck(ack)
            | Packet::PubRec(ack)
            | Packet::PubRel(ack)
            | Packet::PubComp(ack) => Self::Ack(bytes[0], ack.id.get()),
            Packet::PingReq => Self::Ping,
            _ => Self::borrowing(version, decode(bytes.to_vec().leak()).unwrap()),
        }
    }

    fn borrowing(version: Version, packet: Packet<'static>) -> Self {
        match packet {
            Packet::Connect(connect) => Self::Connect(version, connect),
            Packet::Subscribe(packet) => Self::Subscribe {
                id: packet.id.get(),
                filters: (packet.requests)
                    .map(|each| (each.filter.as_str().into(), each.options.to_byte()))
                    .collect(),
                properties: packet.properties,
            },
            Packet::Unsubscribe(packet) => Self::Unsubscribe {
                id: packet.id.get(),
                filters: packet.filters.map(|filter| filter.as_str().into()).collect(),
                properties: packet.properties,
            },
            Packet::Disconnect(notice) => Self::Disconnect(notice.reason, notice.properties),
            Packet::Auth(notice) => Self::Auth(notice.reason, notice.properties),
            other => panic!("only a broker sends {other:?}"),
        }
    }
}

/// The lengths of the fixed header and of the whole packet at the front of `bytes`.
pub fn measure(bytes: &[u8]) -> Option<(usize, usize)> {
    let digits = bytes.get(1..)?.iter().position(|digit| digit & 0x80 == 0)? + 1;
    let remaining =
        bytes[1..=digits].iter().rev().fold(0, |sum, digit| sum << 7 | usize::from(digit & 0x7F));
    Some((1 + digits, 1 + digits + remaining))
}

pub fn ack(first: u8, id: u16) -> Vec<u8> {
    frame(first, &id.to_be_bytes())
}

pub fn ack_with(first: u8, id: u16, reason: ReasonCode) -> Vec<u8> {
    frame(first, &[&id.to_be_bytes()[..], &[reason.0]].concat())
}

pub fn connack(version: Version, is_present: bool, code: u8, stated: Properties<'_>) -> Vec<u8> {
    let list = if version == Version::V5 { counted(stated.as_bytes()) } else { vec![] };
    frame(0x20, &[vec![is_present.into(), code], list].concat())
}

pub fn suback(version: Version, id: u16, codes: &[u8]) -> Vec<u8> {
    let list: &[u8] = if version == Version::V5 { &[0] } else { &[] };
    frame(0x90, &[&id.to_be_bytes(), list, codes].concat())
}

pub fn unsuback(version: Version, id: u16, filters: usize) -> Vec<u8> {
    let zeros = if version == Version::V5 { 1 + filters } else { 0 };
    frame(0xB0, &[id.to_be_bytes().to_vec(), vec![0; zeros]].concat())
}

pub fn disconnect(reason: ReasonCode, properties: Properties<'_>) -> Vec<u8> {
    frame(0xE0, &[vec![reason.0], counted(properties.as_bytes())].concat())
}

pub fn auth(reason: ReasonCode, properties: Properties<'_>) -> Vec<u8> {
    frame(0xF0, &[vec![reason.0], counted(properties.as_bytes())].concat())
}

fn encode_list(entries: &[Entry<'_>]) -> Vec<u8> {
    let room = entries.iter().map(|entry| entry.name.len() + entry.bytes.len() + 5).sum();
    let mut buffer = vec![0; room];
    let mut writer = PropertyWriter::new(&mut buffer);
    for &entry in entries {
        writer.push(entry).unwrap();
    }
    writer.finish().as_bytes().to_vec()
}

pub fn list(entries: &[Entry<'_>]) -> Properties<'static> {
    Properties::new(encode_list(entries).leak()).unwrap()
}

/// A list of one property whose value is a number.
pub fn number(id: PropertyId, value: u32) -> Properties<'static> {
    list(&[Entry::number(id, value)])
}
