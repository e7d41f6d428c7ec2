//! MQTT 5.0.

use core::num::NonZeroU16;

use super::properties::Place;
use super::wire::{Reader, Writer, copy_run, copy_to, put_varint, varint_len, wire_len};
use super::{
    Ack, Codec, ConnAck, Connect, DecodeError, EncodeError, Next, Notice, PacketId, PacketType,
    Properties, PropertyId, Publish, ReasonCode, Request, SubAck, Subscribe, SubscribeOptions,
    TopicFilter, Unsubscribe, Version, layout,
};
use crate::tuning::hot;

/// The codec for MQTT 5.0.
#[derive(Clone, Copy, Debug)]
pub struct V5;

fn check_reason(reason: ReasonCode, kind: PacketType) -> Result<ReasonCode, DecodeError> {
    if reason.is_allowed_in(kind) { Ok(reason) } else { Err(DecodeError::ReasonCode) }
}

/// Writes a list, once it is known that it may stand there.
fn write_properties(
    writer: &mut Writer<'_>,
    list: Properties<'_>,
    place: Place,
) -> Result<(), EncodeError> {
    list.check(place)?;
    writer.list(list.as_bytes());
    Ok(())
}

fn start_with_id<'w>(
    kind: PacketType,
    id: PacketId,
    properties: Properties<'_>,
    out: &'w mut [u8],
) -> Result<Writer<'w>, EncodeError> {
    let mut writer = Writer::packet(out, kind);
    writer.u16(id.get());
    write_properties(&mut writer, properties, kind.into())?;
    Ok(writer)
}

/// A reason code and properties, each of which may be left out at the packet's end.
fn read_ending<'a>(kind: PacketType, mut reader: Reader<'a>) -> Result<Notice<'a>, DecodeError> {
    let mut ending = Notice::default();
    if !reader.is_empty() {
        ending.reason = check_reason(ReasonCode(reader.u8()?), kind)?;
    }
    if !reader.is_empty() {
        ending.properties = Properties::read(&mut reader, kind.into())?;
    }
    reader.finish().map(|()| ending)
}

fn write_ending(
    kind: PacketType,
    mut writer: Writer<'_>,
    Notice { reason, properties }: Notice<'_>,
) -> Result<usize, EncodeError> {
    if reason != ReasonCode::SUCCESS || !properties.is_empty() {
        writer.u8(check_reason(reason, kind)?.0);
    }
    if !properties.is_empty() {
        write_properties(&mut writer, properties, kind.into())?;
    }
    writer.finish_packet()
}

/// Only an AUTH with no body at all may lack its method (section 3.15.2).
fn check_method(kind: PacketType, notice: &Notice<'_>) -> Result<(), DecodeError> {
    let is_bare = notice.reason == ReasonCode::SUCCESS && notice.properties.is_empty();
    let has_method = || notice.properties.has(PropertyId::AuthenticationMethod);
    if kind != PacketType::Auth || is_bare || has_method() {
        Ok(())
    } else {
        Err(DecodeError::PropertyMissing)
    }
}

fn check_request(Request { filter, options }: Request<'_>) -> Result<(), DecodeError> {
    filter.check_share().map_err(|_| DecodeError::TopicFilter)?;
    // [MQTT-3.8.3-4]
    if options.no_local && filter.is_shared() { Err(DecodeError::SubscribeOptions) } else { Ok(()) }
}

fn check_codes(kind: PacketType, codes: &[u8]) -> Result<(), DecodeError> {
    layout::check_codes(codes, |code| ReasonCode(code).is_allowed_in(kind))
}

impl V5 {
    /// Writes a PUBLISH that is known to be good up to its payload, if that fits, and returns the
    /// room after it.
    #[apply(hot)]
    pub(crate) fn write_checked_publish<'w>(
        publish: &Publish<'_>,
        alias: Option<NonZeroU16>,
        payload_len: u32,
        out: &'w mut [u8],
    ) -> Option<&'w mut [u8]> {
        let len = list_len(publish, alias);
        let room = layout::write_publish_start(publish, varint_len(len) + len + payload_len, out)?;
        let mut room = put_varint(room, len)?;
        if let Some(alias) = alias {
            let [high, low] = alias.get().to_be_bytes();
            room = copy_to(room, &[PropertyId::TopicAlias as u8, high, low])?;
        }
        if publish.properties.is_empty() {
            Some(room)
        } else {
            copy_run(room, publish.properties.as_bytes())
        }
    }
}

/// The Property Length of a PUBLISH.
#[apply(hot)]
fn list_len(publish: &Publish<'_>, alias: Option<NonZeroU16>) -> u32 {
    wire_len(publish.properties.as_bytes().len()).saturating_add(if alias.is_some() {
        3
    } else {
        0
    })
}

impl Codec for V5 {
    const VERSION: Version = Version::V5;

    fn decode_connect(body: &[u8]) -> Result<Connect<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let (mut connect, flags) = layout::read_connect_start(&mut reader, Self::VERSION)?;
        connect.properties = Properties::read(&mut reader, PacketType::Connect.into())?;
        layout::read_connect_payload(reader, connect, flags, |reader| {
            Properties::read(reader, Place::WILL)
        })
    }

    fn encode_connect(connect: &Connect<'_>, out: &mut [u8]) -> Result<usize, EncodeError> {
        let mut writer = layout::write_connect_start(connect, Self::VERSION, out);
        write_properties(&mut writer, connect.properties, PacketType::Connect.into())?;
        writer.binary(connect.client_id.as_bytes());
        if let Some(will) = &connect.will {
            write_properties(&mut writer, will.properties, Place::WILL)?;
        }
        layout::write_connect_end(&mut writer, connect);
        writer.finish_packet()
    }

    fn decode_connack(body: &[u8]) -> Result<ConnAck<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let (flags, reason) = (reader.u8()?, ReasonCode(reader.u8()?));
        let connack = layout::connack(flags, check_reason(reason, PacketType::ConnAck)?)?;
        let properties = Properties::read(&mut reader, PacketType::ConnAck.into())?;
        reader.finish().map(|()| ConnAck { properties, ..connack })
    }

    fn encode_connack(connack: &ConnAck<'_>, out: &mut [u8]) -> Result<usize, EncodeError> {
        let flags = u8::from(connack.session_present);
        layout::connack(flags, check_reason(connack.reason, PacketType::ConnAck)?)?;
        let mut writer = Writer::packet(out, PacketType::ConnAck);
        writer.bytes(&[flags, connack.reason.0]);
        write_properties(&mut writer, connack.properties, PacketType::ConnAck.into())?;
        writer.finish_packet()
    }

    #[apply(hot)]
    fn decode_publish(first: u8, body: &[u8]) -> Result<(Publish<'_>, &[u8]), DecodeError> {
        let mut reader = Reader::new(body);
        let topic = reader.binary()?;
        let topic = if topic.is_empty() { None } else { Some(layout::topic_name(topic)?) };
        let publish = layout::read_publish_flags(first, &mut reader)?;
        let properties = Properties::read(&mut reader, PacketType::Publish.into())?;
        if topic.is_none() && !properties.has(PropertyId::TopicAlias) {
            return Err(DecodeError::TopicName);
        }
        Ok((Publish { topic, properties, ..publish }, reader.rest()))
    }

    #[apply(hot)]
    fn encode_publish(
        publish: &Publish<'_>,
        alias: Option<NonZeroU16>,
        payload_len: u32,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        let properties = publish.properties;
        let has_alias = !properties.is_empty() && {
            properties.check(PacketType::Publish.into())?;
            properties.has(PropertyId::TopicAlias)
        };
        match (publish.topic, alias, has_alias) {
            (_, Some(_), true) => return Err(DecodeError::PropertyRepeated.into()),
            (None, None, false) => return Err(DecodeError::TopicName.into()),
            _ => {}
        }
        let len = list_len(publish, alias);
        let needed =
            layout::publish_head_len(publish, len.saturating_add(varint_len(len)), payload_len)?;
        Self::write_checked_publish(publish, alias, payload_len, out)
            .ok_or(EncodeError::NoRoom { needed })?;
        Ok(needed)
    }

    fn decode_ack(kind: PacketType, body: &[u8]) -> Result<Ack<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let id = reader.packet_id()?;
        let Notice { reason, properties } = read_ending(kind, reader)?;
        Ok(Ack { id, reason, properties })
    }

    fn encode_ack(kind: PacketType, ack: &Ack<'_>, out: &mut [u8]) -> Result<usize, EncodeError> {
        let mut writer = Writer::packet(out, kind);
        writer.u16(ack.id.get());
        write_ending(kind, writer, Notice { reason: ack.reason, properties: ack.properties })
    }

    fn decode_subscribe(body: &[u8]) -> Result<Subscribe<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let id = reader.packet_id()?;
        let properties = Properties::read(&mut reader, PacketType::Subscribe.into())?;
        let requests = layout::read_requests(reader, |filter, byte| {
            if byte & 0xC0 != 0 {
                return Err(DecodeError::Flags); // [MQTT-3.8.3-5]
            }
            let options = SubscribeOptions::from_byte(byte).ok_or(DecodeError::SubscribeOptions)?;
            check_request(Request { filter, options })
        })?;
        Ok(Subscribe { id, properties, requests })
    }

    fn encode_subscribe(
        id: PacketId,
        properties: Properties<'_>,
        requests: Next<'_, Request<'_>>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        let writer = start_with_id(PacketType::Subscribe, id, properties, out)?;
        layout::write_requests(writer, requests, |request| Ok(check_request(request)?))
    }

    fn decode_unsubscribe(body: &[u8]) -> Result<Unsubscribe<'_>, DecodeError> {
        let mut reader = Reader::new(body);
        let id = reader.packet_id()?;
        let properties = Properties::read(&mut reader, PacketType::Unsubscribe.into())?;
        Ok(Unsubscribe { id, properties, filters: layout::read_filters(reader)? })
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
        let properties = Properties::read(&mut reader, kind.into())?;
        check_codes(kind, reader.rest())?;
        Ok(SubAck { id, properties, codes: reader.rest() })
    }

    fn encode_suback(
        kind: PacketType,
        ack: &SubAck<'_>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        check_codes(kind, ack.codes)?;
        let mut writer = start_with_id(kind, ack.id, ack.properties, out)?;
        writer.bytes(ack.codes);
        writer.finish_packet()
    }

    fn decode_notice(kind: PacketType, body: &[u8]) -> Result<Notice<'_>, DecodeError> {
        let decoded = read_ending(kind, Reader::new(body));
        if let Ok(notice) = &decoded {
            check_method(kind, notice)?;
        }
        decoded
    }

    fn encode_notice(
        kind: PacketType,
        notice: &Notice<'_>,
        out: &mut [u8],
    ) -> Result<usize, EncodeError> {
        check_method(kind, notice)?;
        write_ending(kind, Writer::packet(out, kind), *notice)
    }
}
