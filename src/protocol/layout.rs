//! Runs of fields that both versions lay out alike. In 5.0, properties stand between them.

use super::wire::{
    MAX_REMAINING_LENGTH, Reader, Writer, copy_run, copy_to, memory_len, put_varint, varint_len,
};
use super::{
    ConnAck, Connect, DecodeError, Delivery, EncodeError, Filters, Next, PacketType, Properties,
    Publish, QoS, ReasonCode, Request, Requests, SubscribeOptions, TopicError, TopicFilter,
    TopicName, Version, Will,
};
use crate::tuning::hot;

const PROTOCOL_NAME: &[u8] = b"MQTT";

/// The Connect Flags.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConnectFlags(u8);

#[allow(missing_docs, reason = "these are the standard's own names")]
/// cbindgen:ignore
impl ConnectFlags {
    const RESERVED: u8 = 0x01;
    pub const CLEAN_START: u8 = 0x02;
    pub const WILL: u8 = 0x04;
    const WILL_QOS_SHIFT: u8 = 3;
    const WILL_RETAIN: u8 = 0x20;
    pub const PASSWORD: u8 = 0x40;
    pub const USER_NAME: u8 = 0x80;

    fn of(connect: &Connect<'_>) -> Self {
        Self(0)
            .with(Self::CLEAN_START, connect.clean_start)
            .with(Self::USER_NAME, connect.user_name.is_some())
            .with(Self::PASSWORD, connect.password.is_some())
            .with_will(connect.will.as_ref())
    }

    /// The same, with a flag set or cleared.
    #[inline]
    #[must_use]
    pub fn with(self, flag: u8, is_set: bool) -> Self {
        Self(self.0 & !flag | if is_set { flag } else { 0 })
    }

    /// The same, with the flags of this Will.
    #[inline]
    #[must_use]
    pub fn with_will(self, will: Option<&Will<'_>>) -> Self {
        let none = self.with(Self::WILL | 3 << Self::WILL_QOS_SHIFT | Self::WILL_RETAIN, false);
        will.map_or(none, |will| {
            none.with(Self::WILL | (will.qos as u8) << Self::WILL_QOS_SHIFT, true)
                .with(Self::WILL_RETAIN, will.retain)
        })
    }

    /// Whether any of these flags is set.
    #[inline]
    pub fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }

    /// Starts a CONNECT, up to its Keep Alive.
    #[inline]
    pub fn start_packet(self, version: Version, keep_alive: u16, out: &mut [u8]) -> Writer<'_> {
        let mut writer = Writer::packet(out, PacketType::Connect);
        writer.binary(PROTOCOL_NAME);
        writer.u16(u16::from_be_bytes([version as u8, self.0]));
        writer.u16(keep_alive);
        writer
    }

    fn will_qos(self) -> Option<QoS> {
        QoS::new(self.0 >> Self::WILL_QOS_SHIFT & 3)
    }

    fn are_valid(self) -> bool {
        let describes_will = self.has(Self::WILL_RETAIN | 3 << Self::WILL_QOS_SHIFT);
        !self.has(Self::RESERVED) && (self.has(Self::WILL) || !describes_will)
    }
}

pub fn read_version(reader: &mut Reader<'_>) -> Result<Version, DecodeError> {
    if reader.binary()? != PROTOCOL_NAME {
        return Err(DecodeError::ProtocolName);
    }
    match reader.u8()? {
        4 => Ok(Version::V311),
        5 => Ok(Version::V5),
        _ => Err(DecodeError::ProtocolLevel),
    }
}

/// A CONNECT from its protocol name to its Keep Alive.
pub fn read_connect_start<'a>(
    reader: &mut Reader<'a>,
    version: Version,
) -> Result<(Connect<'a>, ConnectFlags), DecodeError> {
    if read_version(reader)? != version {
        return Err(DecodeError::ProtocolLevel);
    }
    let flags = ConnectFlags(reader.u8()?);
    if !flags.are_valid() {
        return Err(DecodeError::Flags);
    }
    let clean_start = flags.has(ConnectFlags::CLEAN_START);
    Ok((Connect { clean_start, keep_alive: reader.u16()?, ..Connect::default() }, flags))
}

pub fn write_connect_start<'w>(
    connect: &Connect<'_>,
    version: Version,
    out: &'w mut [u8],
) -> Writer<'w> {
    ConnectFlags::of(connect).start_packet(version, connect.keep_alive, out)
}

/// A CONNECT's payload. `will_properties` reads what stands before the Will Topic.
pub fn read_connect_payload<'a>(
    mut reader: Reader<'a>,
    mut connect: Connect<'a>,
    flags: ConnectFlags,
    will_properties: fn(&mut Reader<'a>) -> Result<Properties<'a>, DecodeError>,
) -> Result<Connect<'a>, DecodeError> {
    connect.client_id = reader.text()?;
    if flags.has(ConnectFlags::WILL) {
        connect.will = Some(Will {
            qos: flags.will_qos().ok_or(DecodeError::Flags)?,
            retain: flags.has(ConnectFlags::WILL_RETAIN),
            properties: will_properties(&mut reader)?,
            topic: topic_name(reader.binary()?)?,
            payload: reader.binary()?,
        });
    }
    if flags.has(ConnectFlags::USER_NAME) {
        connect.user_name = Some(reader.text()?);
    }
    if flags.has(ConnectFlags::PASSWORD) {
        connect.password = Some(reader.binary()?);
    }
    reader.finish().map(|()| connect)
}

/// A CONNECT from its Will Topic on.
pub fn write_connect_end(writer: &mut Writer<'_>, connect: &Connect<'_>) {
    if let Some(will) = &connect.will {
        writer.binary(will.topic.as_bytes());
        writer.binary(will.payload);
    }
    if let Some(user_name) = connect.user_name {
        writer.binary(user_name.as_bytes());
    }
    if let Some(password) = connect.password {
        writer.binary(password);
    }
}

/// A CONNACK without properties. A refusal has no session [MQTT-3.2.2-6].
pub fn connack<'a>(flags: u8, reason: ReasonCode) -> Result<ConnAck<'a>, DecodeError> {
    if flags > u8::from(!reason.is_failure()) {
        return Err(DecodeError::Flags);
    }
    Ok(ConnAck { session_present: flags == 1, reason, properties: Properties::NONE })
}

#[apply(hot)]
pub fn topic_name(bytes: &[u8]) -> Result<TopicName<'_>, DecodeError> {
    TopicName::received(bytes).map_err(|error| match error {
        TopicError::NotText => DecodeError::Text,
        _ => DecodeError::TopicName,
    })
}

const RETAIN: u8 = 0x01;
const QOS: u8 = 0x06;
const DUP: u8 = 0x08;

/// The flags of a PUBLISH, and the Packet Identifier that they call for.
#[apply(hot)]
pub fn read_publish_flags<'a>(
    first: u8,
    reader: &mut Reader<'_>,
) -> Result<Publish<'a>, DecodeError> {
    let dup = first & DUP != 0;
    let delivery = match first & QOS {
        _ if first & (DUP | QOS) == 0 => Delivery::AtMostOnce,
        0b010 => Delivery::AtLeastOnce(reader.packet_id()?),
        0b100 => Delivery::ExactlyOnce(reader.packet_id()?),
        // [MQTT-3.3.1-2] [MQTT-3.3.1-4]
        _ => return Err(DecodeError::Flags),
    };
    let retain = first & RETAIN != 0;
    Ok(Publish { topic: None, delivery, dup, retain, properties: Properties::NONE })
}

/// The Remaining Length of a PUBLISH that has `rest` bytes after its Packet Identifier.
#[apply(hot)]
fn remaining_length(publish: &Publish<'_>, rest: u32) -> u32 {
    let topic_len = publish.topic.map_or(0, |topic| topic.as_bytes().len() as u32);
    rest + topic_len + if publish.delivery.id().is_some() { 4 } else { 2 }
}

/// The type and the flags of a PUBLISH.
#[apply(hot)]
pub fn publish_first_byte(qos: QoS, dup: bool, retain: bool) -> u8 {
    PacketType::Publish.first_byte()
        | (u8::from(dup) * DUP)
        | (qos as u8) << 1
        | (u8::from(retain) * RETAIN)
}

/// Writes a PUBLISH from its fixed header to its Packet Identifier if that fits, and returns the
/// room after it. `rest` more bytes will follow, which the standard must allow.
#[apply(hot)]
pub fn write_publish_start<'w>(
    publish: &Publish<'_>,
    rest: u32,
    out: &'w mut [u8],
) -> Option<&'w mut [u8]> {
    let first = publish_first_byte(publish.delivery.qos(), publish.dup, publish.retain);
    let topic = publish.topic.map_or(&[][..], TopicName::as_bytes);
    let room = put_varint(copy_to(out, &[first])?, remaining_length(publish, rest))?;
    let room = copy_run(copy_to(room, &(topic.len() as u16).to_be_bytes())?, topic)?;
    match publish.delivery.id() {
        Some(id) => copy_to(room, &id.get().to_be_bytes()),
        None => Some(room),
    }
}

/// Checks a PUBLISH with `list_len` bytes of properties, and returns its length up to its payload.
#[apply(hot)]
pub fn publish_head_len(
    publish: &Publish<'_>,
    list_len: u32,
    payload_len: u32,
) -> Result<usize, EncodeError> {
    if publish.dup && publish.delivery == Delivery::AtMostOnce {
        return Err(DecodeError::Flags.into());
    }
    let rest = list_len.saturating_add(payload_len).min(MAX_REMAINING_LENGTH);
    let remaining = remaining_length(publish, rest);
    if remaining > MAX_REMAINING_LENGTH {
        return Err(EncodeError::TooLong);
    }
    Ok(memory_len(1 + varint_len(remaining) + remaining - payload_len))
}

/// What a version demands of one entry of a SUBSCRIBE: its filter and its options byte.
pub type RequestRule = fn(TopicFilter<'_>, u8) -> Result<(), DecodeError>;

fn read_filter<'a>(reader: &mut Reader<'a>) -> Result<TopicFilter<'a>, DecodeError> {
    TopicFilter::received(reader.binary()?).map_err(|error| match error {
        TopicError::NotText => DecodeError::Text,
        _ => DecodeError::TopicFilter,
    })
}

/// Runs `read_entry` until the packet ends, and at least once [MQTT-3.8.3-2] [MQTT-3.10.3-2].
fn check_list<'a>(
    mut reader: Reader<'a>,
    read_entry: impl Fn(&mut Reader<'a>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    if reader.is_empty() {
        return Err(DecodeError::EmptyList);
    }
    while !reader.is_empty() {
        read_entry(&mut reader)?;
    }
    Ok(())
}

pub fn read_requests(reader: Reader<'_>, rule: RequestRule) -> Result<Requests<'_>, DecodeError> {
    check_list(reader, |reader| {
        let (filter, options) = (read_filter(reader)?, reader.u8()?);
        rule(filter, options)?;
        SubscribeOptions::from_byte(options).map(drop).ok_or(DecodeError::SubscribeOptions)
    })?;
    Ok(Requests(reader))
}

pub fn read_filters(reader: Reader<'_>) -> Result<Filters<'_>, DecodeError> {
    check_list(reader, |reader| read_filter(reader).map(drop))?;
    Ok(Filters(reader))
}

/// Ends a SUBSCRIBE with its entries, each of which must pass `check`.
pub fn write_requests(
    mut writer: Writer<'_>,
    requests: Next<'_, Request<'_>>,
    check: impl Fn(Request<'_>) -> Result<(), EncodeError>,
) -> Result<usize, EncodeError> {
    let mut next = Some(requests().ok_or(DecodeError::EmptyList)?);
    while let Some(request) = next {
        check(request)?;
        writer.binary(request.filter.as_bytes());
        writer.u8(request.options.to_byte());
        next = requests();
    }
    writer.finish_packet()
}

/// Ends an UNSUBSCRIBE with its filters.
pub fn write_filters(
    mut writer: Writer<'_>,
    filters: Next<'_, TopicFilter<'_>>,
) -> Result<usize, EncodeError> {
    let mut next = Some(filters().ok_or(DecodeError::EmptyList)?);
    while let Some(filter) = next {
        writer.binary(filter.as_bytes());
        next = filters();
    }
    writer.finish_packet()
}

/// The codes of a SUBACK or UNSUBACK: at least one, each of them known.
pub fn check_codes(codes: &[u8], is_known: impl Fn(u8) -> bool) -> Result<(), DecodeError> {
    if codes.is_empty() {
        Err(DecodeError::EmptyList)
    } else if codes.iter().all(|&code| is_known(code)) {
        Ok(())
    } else {
        Err(DecodeError::ReasonCode)
    }
}
