//! A packet that a test can build and compare, with a plain second encoder for it.

use rungmq::protocol::{
    Ack, Codec, ConnAck, Connect, DecodeError, Delivery, EncodeError, Notice, Packet, PacketId,
    PacketType, Properties, Publish, QoS, ReasonCode, Request, SubAck, TopicFilter, Version, Will,
};

use crate::by_hand::{counted, field, filter, frame, id, name, publish, request};
use crate::standard::{CONNECT_RETURN_CODES, Spot};

/// A [`Packet`], but with lists that can be made without decoding them.
#[derive(Clone, Debug, PartialEq)]
pub enum Sample<'a> {
    Subscribe(PacketId, Properties<'a>, Vec<Request<'a>>),
    Unsubscribe(PacketId, Properties<'a>, Vec<TopicFilter<'a>>),
    Other(Packet<'a>),
}

impl<'a> From<Packet<'a>> for Sample<'a> {
    fn from(packet: Packet<'a>) -> Self {
        match packet {
            Packet::Subscribe(s) => Self::Subscribe(s.id, s.properties, s.requests.collect()),
            Packet::Unsubscribe(u) => Self::Unsubscribe(u.id, u.properties, u.filters.collect()),
            _ => Self::Other(packet),
        }
    }
}

impl<'a> Sample<'a> {
    /// A small packet with `properties` at `spot`, and `code` as its reason if it has one.
    pub fn with(spot: Spot, code: &'a [u8; 1], properties: Properties<'a>) -> Self {
        let (id, reason) = (id(1), ReasonCode(code[0]));
        let connect = Connect { clean_start: true, ..Connect::default() };
        let Spot::In(kind) = spot else {
            let (topic, qos) = (name("t"), QoS::AtMostOnce);
            let will = Some(Will { topic, payload: b"", qos, retain: false, properties });
            return Self::Other(Packet::Connect(Connect { will, ..connect }));
        };
        let (ack, notice) = (Ack { id, reason, properties }, Notice { reason, properties });
        Self::Other(match kind {
            PacketType::Connect => Packet::Connect(Connect { properties, ..connect }),
            PacketType::ConnAck => {
                Packet::ConnAck(ConnAck { session_present: false, reason, properties })
            }
            PacketType::Publish => Packet::Publish(Publish { properties, ..publish("t") }, b""),
            PacketType::PubAck => Packet::PubAck(ack),
            PacketType::PubRec => Packet::PubRec(ack),
            PacketType::PubRel => Packet::PubRel(ack),
            PacketType::PubComp => Packet::PubComp(ack),
            PacketType::Subscribe => {
                let requests = vec![request("t", QoS::AtMostOnce)];
                return Self::Subscribe(id, properties, requests);
            }
            PacketType::SubAck => Packet::SubAck(SubAck { id, properties, codes: code }),
            PacketType::Unsubscribe => return Self::Unsubscribe(id, properties, vec![filter("t")]),
            PacketType::UnsubAck => Packet::UnsubAck(SubAck { id, properties, codes: code }),
            PacketType::PingReq => Packet::PingReq,
            PacketType::PingResp => Packet::PingResp,
            PacketType::Disconnect => Packet::Disconnect(notice),
            PacketType::Auth => Packet::Auth(notice),
        })
    }

    pub fn decode<C: Codec>(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        C::decode(bytes).map(Self::from)
    }

    pub fn encode_to<C: Codec>(&self, out: &mut [u8]) -> Result<usize, EncodeError> {
        match self {
            Self::Subscribe(id, properties, requests) => {
                let mut requests = requests.iter().copied();
                C::encode_subscribe(*id, *properties, &mut || requests.next(), out)
            }
            Self::Unsubscribe(id, properties, filters) => {
                let mut filters = filters.iter().copied();
                C::encode_unsubscribe(*id, *properties, &mut || filters.next(), out)
            }
            Self::Other(packet) => C::encode(packet, out),
        }
    }

    /// Encodes into a dirty buffer of the size that the codec asks for.
    pub fn encode<C: Codec>(&self) -> Result<Vec<u8>, EncodeError> {
        let needed = match self.encode_to::<C>(&mut []).unwrap_err() {
            EncodeError::NoRoom { needed } => needed,
            refusal => return Err(refusal),
        };
        let mut out = vec![0xAA; needed];
        assert_eq!(self.encode_to::<C>(&mut out), Ok(needed));
        Ok(out)
    }

    /// Checks both directions against `bytes`.
    #[track_caller]
    pub fn assert_is<C: Codec>(&self, bytes: &[u8]) {
        assert_eq!(self.encode::<C>().as_deref(), Ok(bytes), "{self:?}");
        assert_eq!(Sample::decode::<C>(bytes).as_ref(), Ok(self), "{bytes:02X?}");
    }

    /// The packet in its shortest form, without the library's encoders and without any check.
    pub fn by_hand(&self, version: Version) -> Vec<u8> {
        let start = |id: &PacketId, properties: &Properties<'_>| {
            [number(*id), list(version, *properties)].concat()
        };
        match self {
            Self::Subscribe(id, properties, requests) => {
                let entries = requests.iter().flat_map(|Request { filter, options }| {
                    let flags = bits([(options.no_local, 4), (options.retain_as_published, 8)]);
                    let byte = options.qos as u8 + flags + options.retain_handling as u8 * 16;
                    [field(filter), vec![byte]].concat()
                });
                frame(0x82, &[start(id, properties), entries.collect()].concat())
            }
            Self::Unsubscribe(id, properties, filters) => {
                let entries = filters.iter().flat_map(field);
                frame(0xA2, &[start(id, properties), entries.collect()].concat())
            }
            Self::Other(packet) => {
                let (first, body) = first_byte_and_body(version, packet);
                frame(first, &body.concat())
            }
        }
    }
}

fn first_byte_and_body(version: Version, packet: &Packet<'_>) -> (u8, Vec<Vec<u8>>) {
    let ack = |ack: &Ack<'_>| vec![number(ack.id), ending(ack.reason, ack.properties)];
    let suback =
        |ack: &SubAck<'_>| vec![number(ack.id), list(version, ack.properties), ack.codes.to_vec()];
    match packet {
        Packet::Connect(connect) => (0x10, connect_body(version, connect)),
        Packet::ConnAck(ConnAck { session_present, reason, properties }) => {
            let old = || CONNECT_RETURN_CODES.iter().position(|&code| code == reason.0).unwrap();
            let code = if version == Version::V5 { reason.0 } else { old() as u8 };
            (0x20, vec![vec![u8::from(*session_present), code], list(version, *properties)])
        }
        Packet::Publish(publish, payload) => {
            let (qos, id) = match publish.delivery {
                Delivery::AtMostOnce => (0, vec![]),
                Delivery::AtLeastOnce(id) => (2, number(id)),
                Delivery::ExactlyOnce(id) => (4, number(id)),
            };
            let topic = publish.topic.map_or(field(""), field);
            let body = vec![topic, id, list(version, publish.properties), payload.to_vec()];
            (0x30 + qos + bits([(publish.dup, 8), (publish.retain, 1)]), body)
        }
        Packet::PubAck(body) => (0x40, ack(body)),
        Packet::PubRec(body) => (0x50, ack(body)),
        Packet::PubRel(body) => (0x62, ack(body)),
        Packet::PubComp(body) => (0x70, ack(body)),
        Packet::SubAck(body) => (0x90, suback(body)),
        Packet::UnsubAck(body) => (0xB0, suback(body)),
        Packet::PingReq => (0xC0, vec![]),
        Packet::PingResp => (0xD0, vec![]),
        Packet::Disconnect(notice) => (0xE0, vec![ending(notice.reason, notice.properties)]),
        Packet::Auth(notice) => (0xF0, vec![ending(notice.reason, notice.properties)]),
        Packet::Subscribe(_) | Packet::Unsubscribe(_) => unreachable!("a sample lists them itself"),
    }
}

fn connect_body(version: Version, connect: &Connect<'_>) -> Vec<Vec<u8>> {
    let Connect { clean_start, keep_alive, properties, client_id, will, user_name, password } =
        *connect;
    let flags = bits([(clean_start, 2), (password.is_some(), 64), (user_name.is_some(), 128)])
        + will.map_or(0, |will| 4 + will.qos as u8 * 8 + bits([(will.retain, 32)]));
    let mut body = vec![
        field("MQTT"),
        vec![if version == Version::V5 { 5 } else { 4 }, flags],
        keep_alive.to_be_bytes().to_vec(),
        list(version, properties),
        field(client_id.as_bytes()),
    ];
    if let Some(will) = will {
        body.extend([list(version, will.properties), field(will.topic), field(will.payload)]);
    }
    body.extend(user_name.map(|name| field(name.as_bytes())));
    body.extend(password.map(field));
    body
}

fn bits<const N: usize>(flags: [(bool, u8); N]) -> u8 {
    flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum()
}

fn number(id: PacketId) -> Vec<u8> {
    id.get().to_be_bytes().to_vec()
}

fn list(version: Version, properties: Properties<'_>) -> Vec<u8> {
    if version == Version::V5 { counted(properties.as_bytes()) } else { vec![] }
}

/// A reason code and properties, less what may be left out (section 3.4.2).
fn ending(reason: ReasonCode, properties: Properties<'_>) -> Vec<u8> {
    match (reason.0, properties.as_bytes()) {
        (0, []) => vec![],
        (code, []) => vec![code],
        (code, bytes) => [vec![code], counted(bytes)].concat(),
    }
}
