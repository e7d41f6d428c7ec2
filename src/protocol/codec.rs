//! What each version's codec does.

use core::num::NonZeroU16;

use super::wire::{FixedHeader, Reader, Writer, wire_len};
use super::{
    Ack, ConnAck, Connect, DecodeError, Delivery, EncodeError, Notice, Packet, PacketId,
    PacketType, Properties, Publish, Request, SubAck, Subscribe, TopicFilter, Unsubscribe, V5,
    V311, Version, layout,
};

/// The entries of a list, one for each call.
pub type Next<'f, T> = &'f mut dyn FnMut() -> Option<T>;

/// One version of MQTT, in both directions.
///
/// Each packet has its own pair of functions, so that a program links only those that its role
/// calls. Decoders take a packet's body: the Remaining Length bytes after its fixed header.
/// Encoders write a whole packet to the front of `out`, and return its length.
pub trait Codec {
    /// The version that this codec speaks.
    const VERSION: Version;

    /// Decodes a CONNECT of this version; see [`requested_version`].
    fn decode_connect(body: &[u8]) -> Result<Connect<'_>, DecodeError>;
    /// Encodes a CONNECT.
    fn encode_connect(connect: &Connect<'_>, out: &mut [u8]) -> Result<usize, EncodeError>;

    /// Decodes a CONNACK of this version; see [`decode_any_connack`].
    fn decode_connack(body: &[u8]) -> Result<ConnAck<'_>, DecodeError>;
    /// Encodes a CONNACK.
    fn encode_connack(connack: &ConnAck<'_>, out: &mut [u8]) -> Result<usize, EncodeError>;

    /// Decodes a PUBLISH from its first byte and as much of its body as is at hand, and returns
    /// the payload bytes among those.
    fn decode_publish(first: u8, body: &[u8]) -> Result<(Publish<'_>, &[u8]), DecodeError>;
    /// Encodes a PUBLISH up to its payload, adding a Topic Alias if one is given.
    fn encode_publish(
        publish: &Publish<'_>,
        alias: Option<NonZeroU16>,
        payload_len: u32,
        out: &mut [u8],
    ) -> Result<usize, EncodeError>;

    /// Decodes a PUBACK, PUBREC, PUBREL or PUBCOMP.
    fn decode_ack(kind: PacketType, body: &[u8]) -> Result<Ack<'_>, DecodeError>;
    /// Encodes a PUBACK, PUBREC, PUBREL or PUBCOMP.
    fn encode_ack(kind: PacketType, ack: &Ack<'_>, out: &mut [u8]) -> Result<usize, EncodeError>;

    /// Decodes a SUBSCRIBE.
    fn decode_subscribe(body: &[u8]) -> Result<Subscribe<'_>, DecodeError>;
    /// Encodes a SUBSCRIBE.
    fn encode_subscribe(
        id: PacketId,
        properties: Properties<'_>,
        requests: Next<'_, Request<'_>>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError>;

    /// Decodes an UNSUBSCRIBE.
    fn decode_unsubscribe(body: &[u8]) -> Result<Unsubscribe<'_>, DecodeError>;
    /// Encodes an UNSUBSCRIBE.
    fn encode_unsubscribe(
        id: PacketId,
        properties: Properties<'_>,
        filters: Next<'_, TopicFilter<'_>>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError>;

    /// Decodes a SUBACK or UNSUBACK.
    fn decode_suback(kind: PacketType, body: &[u8]) -> Result<SubAck<'_>, DecodeError>;
    /// Encodes a SUBACK or UNSUBACK.
    fn encode_suback(
        kind: PacketType,
        ack: &SubAck<'_>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError>;

    /// Decodes a DISCONNECT or AUTH.
    fn decode_notice(kind: PacketType, body: &[u8]) -> Result<Notice<'_>, DecodeError>;
    /// Encodes a DISCONNECT or AUTH.
    fn encode_notice(
        kind: PacketType,
        notice: &Notice<'_>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError>;

    /// Decodes the one whole packet that `bytes` holds.
    fn decode(bytes: &[u8]) -> Result<Packet<'_>, DecodeError> {
        let (header, body) = FixedHeader::decode(bytes)?;
        let kind = header.packet_type()?;
        match wire_len(body.len()).cmp(&header.remaining) {
            core::cmp::Ordering::Less => return Err(DecodeError::Truncated),
            core::cmp::Ordering::Greater => return Err(DecodeError::TrailingBytes),
            core::cmp::Ordering::Equal => {}
        }
        Ok(match kind {
            PacketType::Connect => Packet::Connect(Self::decode_connect(body)?),
            PacketType::ConnAck => Packet::ConnAck(Self::decode_connack(body)?),
            PacketType::Publish => {
                let (publish, payload) = Self::decode_publish(header.first, body)?;
                Packet::Publish(publish, payload)
            }
            PacketType::PubAck => Packet::PubAck(Self::decode_ack(kind, body)?),
            PacketType::PubRec => Packet::PubRec(Self::decode_ack(kind, body)?),
            PacketType::PubRel => Packet::PubRel(Self::decode_ack(kind, body)?),
            PacketType::PubComp => Packet::PubComp(Self::decode_ack(kind, body)?),
            PacketType::Subscribe => Packet::Subscribe(Self::decode_subscribe(body)?),
            PacketType::SubAck => Packet::SubAck(Self::decode_suback(kind, body)?),
            PacketType::Unsubscribe => Packet::Unsubscribe(Self::decode_unsubscribe(body)?),
            PacketType::UnsubAck => Packet::UnsubAck(Self::decode_suback(kind, body)?),
            PacketType::PingReq => Reader::new(body).finish().map(|()| Packet::PingReq)?,
            PacketType::PingResp => Reader::new(body).finish().map(|()| Packet::PingResp)?,
            PacketType::Disconnect => Packet::Disconnect(Self::decode_notice(kind, body)?),
            PacketType::Auth => Packet::Auth(Self::decode_notice(kind, body)?),
        })
    }

    /// Encodes any packet.
    fn encode(packet: &Packet<'_>, out: &mut [u8]) -> Result<usize, EncodeError> {
        match packet {
            Packet::Connect(connect) => Self::encode_connect(connect, out),
            Packet::ConnAck(connack) => Self::encode_connack(connack, out),
            Packet::Publish(publish, payload) => {
                let head = match Self::encode_publish(publish, None, wire_len(payload.len()), out) {
                    Ok(len) | Err(EncodeError::NoRoom { needed: len }) => len,
                    Err(error) => return Err(error),
                };
                let mut writer = Writer::after(out, head);
                writer.bytes(payload);
                writer.finish()
            }
            Packet::PubAck(ack) => Self::encode_ack(PacketType::PubAck, ack, out),
            Packet::PubRec(ack) => Self::encode_ack(PacketType::PubRec, ack, out),
            Packet::PubRel(ack) => Self::encode_ack(PacketType::PubRel, ack, out),
            Packet::PubComp(ack) => Self::encode_ack(PacketType::PubComp, ack, out),
            &Packet::Subscribe(Subscribe { id, properties, mut requests }) => {
                Self::encode_subscribe(id, properties, &mut || requests.next(), out)
            }
            Packet::SubAck(ack) => Self::encode_suback(PacketType::SubAck, ack, out),
            &Packet::Unsubscribe(Unsubscribe { id, properties, mut filters }) => {
                Self::encode_unsubscribe(id, properties, &mut || filters.next(), out)
            }
            Packet::UnsubAck(ack) => Self::encode_suback(PacketType::UnsubAck, ack, out),
            Packet::PingReq => Writer::packet(out, PacketType::PingReq).finish(),
            Packet::PingResp => Writer::packet(out, PacketType::PingResp).finish(),
            Packet::Disconnect(notice) => Self::encode_notice(PacketType::Disconnect, notice, out),
            Packet::Auth(notice) => Self::encode_notice(PacketType::Auth, notice, out),
        }
    }
}

/// The version that the body of a CONNECT asks for.
pub fn requested_version(body: &[u8]) -> Result<Version, DecodeError> {
    layout::read_version(&mut Reader::new(body))
}

/// The delivery and DUP flag of a PUBLISH that is too long to decode, from its first byte and the
/// two bytes after its topic.
pub fn publish_delivery(first: u8, after_topic: u16) -> Result<(Delivery, bool), DecodeError> {
    let publish = layout::read_publish_flags(first, &mut Reader::new(&after_topic.to_be_bytes()))?;
    Ok((publish.delivery, publish.dup))
}

/// Decodes a CONNACK of either shape. A server that speaks only 3.1.1 answers a 5.0 CONNECT in
/// its own, and only that shape has a body of two bytes.
pub fn decode_any_connack(body: &[u8]) -> Result<(Version, ConnAck<'_>), DecodeError> {
    match *body {
        // Some servers put a 5.0 failure code into the old shape.
        [0, code @ 0x80..=0xFF] => {
            let reason = super::ReasonCode(code);
            Ok((Version::V311, ConnAck { reason, ..ConnAck::default() }))
        }
        [_, _] => Ok((Version::V311, V311::decode_connack(body)?)),
        _ => Ok((Version::V5, V5::decode_connack(body)?)),
    }
}
