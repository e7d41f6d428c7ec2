//! MQTT 3.1.1. What it has no way to say is refused, never left out.

use core::num::NonZeroU16;

use super::wire::{Reader, Writer};
use super::{
    Ack, Codec, ConnAck, Connect, DecodeError, EncodeError, Next, Notice, PacketId, PacketType,
    Properties, Publish, QoS, ReasonCode, Request, SubAck, Subscribe, TopicFilter, Unsubscribe,
    Version, layout,
};
use crate::tuning::hot;

/// The codec for MQTT 3.1.1.
#[derive(Clone, Copy, Debug)]
pub struct V311;

/// The reason code that each Connect Return Code stands for (table 3.1).
const RETURN_CODES: [ReasonCode; 6] = [
    ReasonCode::SUCCESS,
    ReasonCode::UNSUPPORTED_PROTOCOL_VERSION,
    ReasonCode::CLIENT_IDENTIFIER_NOT_VALID,
    ReasonCode::SERVER_UNAVAILABLE,
    ReasonCode::BAD_USER_NAME_OR_PASSWORD,
    ReasonCode::NOT_AUTHORIZED,
];

#[inline]
fn require(can_be_said: bool) -> Result<(), EncodeError> {
    if can_be_said { Ok(()) } else { Err(EncodeError::NotInThisVersion) }
}

/// A password needs a user name [MQTT-3.1.2-22].
fn has_whole_login(connect: &Connect<'_>) -> bool {
    connect.password.is_none() || connect.user_name.is_some()
}

/// [MQTT-3.9.3-2]
fn is_suback_code(code: u8) -> bool {
    matches!(code, 0..=2 | 0x80)
}

fn start_with_id<'w>(
    kind: PacketType,
    id: PacketId,
    properties: Properties<'_>,
    out: &'w mut [u8],
) -> Result<Writer<'w>, EncodeError> {
    require(properties.is_empty())?;
    let mut writer = Writer::packet(out, kind);
    writer.u16(id.get());
    Ok(writer)
}

impl Codec for V311 {
    const VERSION: Version = Version::V311;

    fn decode_connect(body: &[u8]) -> Result<Connect<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let (connect, flags) = layout::read_connect_start(&mut reader, Self::VERSION)?;
        let connect =
            layout::read_connect_payload(reader, connect, flags, |_| Ok(Properties::NONE))?;
        if has_whole_login(&connect) { Ok(connect) } else { Err(DecodeError::Flags) }
    }

    fn encode_connect(connect: &Connect<'_>, out: &mut [u8]) -> Result<usize, EncodeError> {
        require(connect.properties.is_empty() && has_whole_login(connect))?;
        require(connect.will.is_none_or(|will| will.properties.is_empty()))?;
        // A session that lasts needs a Client Identifier [MQTT-3.1.3-7].
        require(connect.clean_start || !connect.client_id.as_bytes().is_empty())?;
        let mut writer = layout::write_connect_start(connect, Self::VERSION, out);
        writer.binary(connect.client_id.as_bytes());
        layout::write_connect_end(&mut writer, connect);
        writer.finish_packet()
    }

    fn decode_connack(body: &[u8]) -> Result<ConnAck<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let (flags, code) = (reader.u8()?, reader.u8()?);
        reader.finish()?;
        layout::connack(flags, *RETURN_CODES.get(usize::from(code)).ok_or(DecodeError::ReasonCode)?)
    }

    fn encode_connack(connack: &ConnAck<'_>, out: &mut [u8]) -> Result<usize, EncodeError> {
        require(connack.properties.is_empty())?;
        let flags = u8::from(connack.session_present);
        layout::connack(flags, connack.reason)?;
        let code = RETURN_CODES.iter().position(|&reason| reason == connack.reason);
        let mut writer = Writer::packet(out, PacketType::ConnAck);
        writer.bytes(&[flags, code.ok_or(EncodeError::NotInThisVersion)? as u8]);
        writer.finish_packet()
    }

    #[apply(hot)]
    fn decode_publish(first: u8, body: &[u8]) -> Result<(Publish<'_>, &[u8]), DecodeError> {
        let mut reader = Reader::new(body);
        let topic = Some(layout::topic_name(reader.binary()?)?);
        let publish = layout::read_publish_flags(first, &mut reader)?;
        Ok((Publish { topic, ..publish }, reader.rest()))
    }

    #[apply(hot)]
    fn encode_publish(
        publish: &Publish<'_>,
        alias: Option<NonZeroU16>,
        payload_len: u32,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        require(publish.properties.is_empty() && publish.topic.is_some() && alias.is_none())?;
        let needed = layout::publish_head_len(publish, 0, payload_len)?;
        layout::write_publish_start(publish, payload_len, out)
            .ok_or(EncodeError::NoRoom { needed })?;
        Ok(needed)
    }

    #[inline]
    fn decode_ack(_: PacketType, body: &[u8]) -> Result<Ack<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let id = reader.packet_id()?;
        reader.finish().map(|()| Ack::success(id))
    }

    fn encode_ack(kind: PacketType, ack: &Ack<'_>, out: &mut [u8]) -> Result<usize, EncodeError> {
        require(ack.reason == ReasonCode::SUCCESS)?;
        start_with_id(kind, ack.id, ack.properties, out)?.finish_packet()
    }

    fn decode_subscribe(body: &[u8]) -> Result<Subscribe<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let id = reader.packet_id()?;
        // The options byte is a QoS and nothing more [MQTT-3.8.3-4].
        let requests = layout::read_requests(reader, |_, options| {
            QoS::new(options).map(drop).ok_or(DecodeError::Flags)
        })?;
        Ok(Subscribe { id, properties: Properties::NONE, requests })
    }

    fn encode_subscribe(
        id: PacketId,
        properties: Properties<'_>,
        requests: Next<'_, Request<'_>>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        let writer = start_with_id(PacketType::Subscribe, id, properties, out)?;
        layout::write_requests(writer, requests, |request| require(!request.options.need_v5()))
    }

    fn decode_unsubscribe(body: &[u8]) -> Result<Unsubscribe<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let id = reader.packet_id()?;
        Ok(Unsubscribe { id, properties: Properties::NONE, filters: layout::read_filters(reader)? })
    }

    fn encode_unsubscribe(
        id: PacketId,
        properties: Properties<'_>,
        filters: Next<'_, TopicFilter<'_>>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        layout::write_filters(start_with_id(PacketType::Unsubscribe, id, properties, out)?, filters)
    }

    fn decode_suback(kind: PacketType, body: &[u8]) -> Result<SubAck<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let id = reader.packet_id()?;
        match kind {
            PacketType::SubAck => layout::check_codes(reader.rest(), is_suback_code)?,
            _ => reader.finish()?,
        }
        Ok(SubAck { id, properties: Properties::NONE, codes: reader.rest() })
    }

    fn encode_suback(
        kind: PacketType,
        ack: &SubAck<'_>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        match kind {
            PacketType::SubAck if ack.codes.is_empty() => Err(DecodeError::EmptyList)?,
            PacketType::SubAck => require(ack.codes.iter().copied().all(is_suback_code))?,
            _ => require(ack.codes.is_empty())?,
        }
        let mut writer = start_with_id(kind, ack.id, ack.properties, out)?;
        writer.bytes(ack.codes);
        writer.finish_packet()
    }

    fn decode_notice(kind: PacketType, body: &[u8]) -> Result<Notice<'_>, DecodeError> {
        match kind {
            PacketType::Disconnect => Reader::new(body).finish().map(|()| Notice::default()),
            _ => Err(DecodeError::PacketType),
        }
    }

    fn encode_notice(
        kind: PacketType,
        notice: &Notice<'_>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        require(kind == PacketType::Disconnect)?;
        require(notice.reason == ReasonCode::SUCCESS && notice.properties.is_empty())?;
        Writer::packet(out, kind).finish()
    }
}
