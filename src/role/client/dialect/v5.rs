//! The client in MQTT 5.0.

use super::{Dialect, Welcome, append_publish, authentication, incoming};
use crate::engine::{Capabilities, Clock, InboundAliases, Outcome, Queue, Record, Slot};
use crate::protocol::properties::{Entry, IdSet, Place};
use crate::protocol::wire::{Writer, wire_len};
use crate::protocol::{
    Ack, Codec, DecodeError, Delivery, EncodeError, Notice, PacketType, Properties, PropertyId,
    PropertyWriter, ReasonCode, TopicName, V5, Version, decode_any_connack,
};
use crate::role::client::line::Line;
use crate::role::client::login::Field;
use crate::role::client::receiver::{Incoming, Receiver};
use crate::role::client::status::Failure;
use crate::role::client::{Error, Handle, SetupError};

pub static DIALECT: Dialect = Dialect {
    version: Version::V5,
    check_properties,
    set_properties,
    write_connect,
    read_connack,
    read_disconnect,
    write_farewell,
    read_auth: authentication::read_auth,
    authenticate: authentication::run,
    write_publish,
    read_publish,
    count_down,
    decode_ack,
    decode_suback: V5::decode_suback,
    encode_subscribe: V5::encode_subscribe,
    encode_unsubscribe: V5::encode_unsubscribe,
    encode_notice: V5::encode_notice,
};

fn check_properties(properties: Properties<'_>, place: Place) -> Result<bool, Error> {
    use PropertyId::*;
    /// The client sets these itself, or only a broker does.
    const RESERVED: IdSet = IdSet::of(&[
        TopicAlias,
        TopicAliasMaximum,
        ReceiveMaximum,
        MaximumPacketSize,
        AuthenticationMethod,
        AuthenticationData,
        ServerReference,
    ]);

    // A list from C has not been checked at all.
    let ids = properties.survey(place).map_err(|_| Error::InvalidProperty)?;
    let response_topic = || properties.find(ResponseTopic).map(|entry| TopicName::new(entry.bytes));
    let is_refused = ids.meets(RESERVED)
        || ids.has(SubscriptionIdentifier) && place != PacketType::Subscribe.into() // [MQTT-3.3.4-6]
        || ids.has(SessionExpiryInterval) && place != PacketType::Disconnect.into()
        || ids.has(ResponseTopic) && matches!(response_topic(), Some(Err(_)));
    if is_refused { Err(Error::InvalidProperty) } else { Ok(ids.has(SubscriptionIdentifier)) }
}

fn set_properties(
    handle: &mut Handle<'_>,
    properties: Properties<'_>,
    method: Option<&str>,
) -> Result<(), SetupError> {
    check_properties(properties, PacketType::Connect.into())?;
    handle.login.set(Field::Properties, &[properties.as_bytes()])?;
    method.map_or(Ok(()), |method| authentication::set_method(&mut handle.login, method))
}

fn write_connect(handle: &mut Handle<'_>, receiver: &Receiver<'_>) -> Result<usize, EncodeError> {
    let Handle { connection, login, line, .. } = handle;
    let largest = receiver.largest.min(Capabilities::of(Version::V5).maximum_packet_size);
    let mut stated = [0; 16];
    let mut writer = Writer::new(&mut stated);
    for (id, number) in [
        (PropertyId::SessionExpiryInterval, connection.session_expiry_s),
        (PropertyId::ReceiveMaximum, connection.receive_maximum.into()),
        (PropertyId::MaximumPacketSize, largest),
        (PropertyId::TopicAliasMaximum, receiver.aliases.maximum().into()),
    ] {
        if number != 0 {
            Entry::number(id, number).write(&mut writer);
        }
    }
    let len = writer.finish()?;
    let stated = Properties::trusted(stated.get(..len).unwrap_or_default());
    let connect = login.connect(connection.clean_start, connection.keep_alive_s);
    V5::encode_connect(&connect, stated, line.outbox.control_room())
}

fn read_connack<'a>(handle: &mut Handle<'_>, body: &'a [u8]) -> Result<Welcome<'a>, Failure> {
    let (version, mut connack) = decode_any_connack(body)?;
    if version != Version::V5 && !connack.reason.is_failure() {
        // It has taken the CONNECT for one of its own version, and so cannot have understood it.
        connack.reason = ReasonCode::UNSUPPORTED_PROTOCOL_VERSION;
    }
    let (mut welcome, properties) = (Welcome::as_asked(handle, connack), connack.properties);
    if connack.reason.is_failure() {
        keep_reason_text(handle, properties);
        return Ok(welcome);
    }
    authentication::check_method(&handle.login, properties)?;
    welcome.capabilities.narrow(properties);
    handle.line.aliases.reset(welcome.capabilities.topic_alias_maximum);
    for entry in properties.entries() {
        match entry.id {
            PropertyId::ServerKeepAlive => welcome.keep_alive_s = entry.number as u16,
            PropertyId::SessionExpiryInterval => welcome.session_expiry_s = entry.number,
            PropertyId::ReceiveMaximum => welcome.qos2_in_flight = u16::MAX,
            // The session can be resumed only under this name. Without room for the name, the
            // next connection reports the session as lost.
            PropertyId::AssignedClientIdentifier if handle.connection.session_expiry_s > 0 => {
                handle.login.set(Field::ClientId, &[entry.bytes]).ok();
            }
            _ => {}
        }
    }
    Ok(welcome)
}

fn read_disconnect<'a>(handle: &mut Handle<'_>, body: &'a [u8]) -> Result<Notice<'a>, Failure> {
    let notice = V5::decode_notice(PacketType::Disconnect, body)?;
    // [MQTT-3.14.2-2]
    if notice.properties.has(PropertyId::SessionExpiryInterval) {
        return Err(Failure::PROTOCOL_ERROR);
    }
    keep_reason_text(handle, notice.properties);
    Ok(notice)
}

/// Text that would make it too large for the broker is left out [MQTT-3.14.2-3] [MQTT-3.14.2-4].
fn write_farewell(line: &mut Line<'_>, notice: &Notice<'_>) -> Result<(), EncodeError> {
    let (mut essential, mut properties) = ([0; 5], notice.properties);
    if line.capabilities.check_size(1, properties).is_err() {
        let mut list = PropertyWriter::new(&mut essential);
        if let Some(expiry) = properties.find(PropertyId::SessionExpiryInterval) {
            list.push(expiry)?;
        }
        properties = list.finish();
    }
    line.write_notice(PacketType::Disconnect, &Notice { properties, ..*notice })
}

/// mosquitto refuses a message with 0x95, which the standard lists only for other packets. To close
/// the link on any such code would cost the messages around it.
fn decode_ack(kind: PacketType, body: &[u8]) -> Result<Ack<'_>, DecodeError> {
    match (V5::decode_ack(kind, body), kind, body) {
        (
            Err(DecodeError::ReasonCode),
            PacketType::PubAck | PacketType::PubRec,
            &[high, low, code @ 0x80..=0xFF, ..],
        ) => V5::decode_ack(kind, &[high, low])
            .map(|ack| Ack { reason: ReasonCode(code), ..Ack::success(ack.id) }),
        (decoded, ..) => decoded,
    }
}

fn keep_reason_text(handle: &mut Handle<'_>, properties: Properties<'_>) {
    let text = properties.find(PropertyId::ReasonString).map(|entry| entry.bytes);
    handle.connection.keep_reason_text(text.unwrap_or_default());
}

fn write_publish(line: &mut Line<'_>, record: &Record<'_>, delivery: Delivery, dup: bool) {
    let mut naming = (Some(record.topic), None);
    // An alias must not make the packet larger than the broker takes.
    if line.aliases.are_offered()
        && wire_len(record.head_len() + Record::OVERHEAD).saturating_add(record.payload_len)
            <= line.capabilities.maximum_packet_size
        && let Some((alias, is_known)) = line.aliases.choose(record.topic)
    {
        naming = (naming.0.filter(|_| !is_known), Some(alias));
    }
    append_publish(V5::encode_checked_publish, &mut line.outbox, record, naming, delivery, dup);
}

fn read_publish<'a>(
    first: u8,
    body: &'a [u8],
    aliases: &'a mut InboundAliases<'_>,
) -> Result<Incoming<'a>, DecodeError> {
    let (publish, payload) = V5::decode_publish(first, body)?;
    let topic = match publish.topic {
        Some(topic) if publish.properties.is_empty() => topic,
        topic => resolve(topic, publish.properties, aliases)?,
    };
    Ok(incoming(topic, publish, payload))
}

#[inline(never)]
fn resolve<'a>(
    topic: Option<TopicName<'a>>,
    properties: Properties<'_>,
    aliases: &'a mut InboundAliases<'_>,
) -> Result<TopicName<'a>, DecodeError> {
    match properties.find(PropertyId::TopicAlias).map(|entry| entry.number as u16) {
        None => topic.ok_or(DecodeError::TopicName),
        Some(alias) if alias > aliases.maximum() => Err(DecodeError::TopicAlias),
        Some(alias) => aliases.resolve(alias, topic).ok_or(DecodeError::TopicName),
    }
}

/// A command that outlived its expiry in our queue must not reach a machine as a fresh one.
fn count_down(queue: &mut Queue<'_>, slot: Slot, clock: &Clock) -> Result<(), Outcome> {
    let Some(operation) = queue.get_mut(slot) else { return Ok(()) };
    let waited_s = clock.age(operation.queued_at).saturating_sub(operation.renewed_after) / 1000;
    if waited_s == 0 {
        return Ok(());
    }
    operation.renewed_after += waited_s * 1000;
    if let Some(expiry) = queue.properties_mut(slot).and_then(Properties::expiry_in) {
        let left = u32::from_be_bytes(*expiry).checked_sub(waited_s).filter(|&left| left > 0);
        *expiry = left.ok_or(Outcome::Expired)?.to_be_bytes();
    }
    Ok(())
}
