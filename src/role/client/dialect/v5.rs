//! The client in MQTT 5.0.

use core::num::NonZeroU16;

use super::{Decoded, Dialect, Terms, authentication, check_first_waiting};
use crate::engine::{
    Capabilities, Carver, InboundAliases, OutboundAliases, Outcome, Queue, Record,
};
use crate::protocol::properties::{Entry, IdSet, Place};
use crate::protocol::wire::memory_len;
use crate::protocol::wire::{Writer, wire_len};
use crate::protocol::{
    Ack, Codec, ConnAck, ConnectFlags, DecodeError, EncodeError, Notice, PacketType, Properties,
    PropertyId, Publish, ReasonCode, TopicName, V5, Version, decode_any_connack,
};
use crate::role::client::connection::Authentication;
use crate::role::client::event::Step;
use crate::role::client::line::Line;
use crate::role::client::login::Field;
use crate::role::client::receiver::{Aliases, Receiver};
use crate::role::client::status::Failure;
use crate::role::client::subscriptions::identifier;
use crate::role::client::{Config, Error, Event, Fault, Handle, Limits};
use crate::tuning::{apart, shared};

pub static DIALECT: Dialect = Dialect {
    version: Version::V5,
    set_up,
    check_properties,
    offers_filter: |line, &(filter, list)| line.capabilities.offers_filter(filter, list),
    identify: identifier::choose,
    write_connect,
    read_connack,
    read_notice,
    write_disconnect,
    review,
    hasten: |queue, exchanges| queue.hasten(|id| exchanges.is_released(id)),
    write_publish,
    read_publish,
    decode_ack,
    decode_suback: V5::decode_suback,
};

fn set_up<'m>(
    handle: &mut Handle<'m>,
    inbound: &mut Aliases<'m>,
    carver: &mut Carver<'m>,
    (limits, config): (&Limits, &Config<'_>),
) -> Result<(), Error> {
    *inbound = InboundAliases::carve(carver, limits.inbound_aliases, limits.alias_width());
    handle.line.aliases = OutboundAliases::carve(carver, limits.outbound_aliases);
    handle.connection.reason_text =
        carver.bytes(memory_len(limits.reason_bytes)).unwrap_or_default();
    check_properties(config.properties, PacketType::Connect.into())
}

/// The text or bytes of a property, which are none if it is missing.
#[apply(shared)]
pub fn bytes_of(properties: Properties<'_>, id: PropertyId) -> &[u8] {
    properties.find(id).map_or(&[], |entry| entry.bytes)
}

/// Checks a list as a 5.0 client does, for a program that keeps it to be sent later.
pub fn check_properties(properties: Properties<'_>, place: Place) -> Result<(), Error> {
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
    let is_refused = ids.meets(RESERVED)
        || ids.has(SubscriptionIdentifier) && place != PacketType::Subscribe.into() // [MQTT-3.3.4-6]
        || ids.has(SessionExpiryInterval) && place != PacketType::Disconnect.into()
        || ids.has(ResponseTopic) && TopicName::new(bytes_of(properties, ResponseTopic)).is_err();
    if is_refused { Err(Error::InvalidProperty) } else { Ok(()) }
}

fn write_connect(handle: &mut Handle<'_>, receiver: &mut Receiver<'_>) -> Option<usize> {
    let Handle { connection, login, line, .. } = handle;
    let flags = connection.flags.with(ConnectFlags::CLEAN_START, connection.clean_start);
    let mut writer = flags.start_packet(Version::V5, connection.keep_alive_s, line.outbox.room());
    writer.u8(0);
    let list = writer.count();
    writer.bytes(login.get(Field::Properties));
    let has_data = core::mem::take(&mut connection.authentication) == Authentication::Prepared;
    authentication::write_step(&mut writer, login, has_data);
    let largest = receiver.largest.min(Capabilities::of(Version::V5).maximum_packet_size);
    let mut state = |id, number| {
        if number != 0 {
            Entry::number(id, number).write(&mut writer);
        }
    };
    state(PropertyId::SessionExpiryInterval, connection.session_expiry_s);
    state(PropertyId::ReceiveMaximum, connection.receive_maximum.into());
    state(PropertyId::MaximumPacketSize, largest);
    if let Some(aliases) = &mut receiver.aliases {
        aliases.clear();
        state(PropertyId::TopicAliasMaximum, aliases.maximum().into());
    }
    writer.fill_in_length(list);
    login.write_payload(&mut writer, flags, |writer, list| writer.list(list));
    writer.finish_packet().ok()
}

fn read_connack<'a>(
    handle: &mut Handle<'_>,
    body: &'a [u8],
    terms: &mut Terms,
) -> Result<ConnAck<'a>, Failure> {
    let (version, mut connack) = decode_any_connack(body)?;
    if version != Version::V5 && !connack.reason.is_failure() {
        // It has taken the CONNECT for one of its own version, and so cannot have understood it.
        connack.reason = ReasonCode::UNSUPPORTED_PROTOCOL_VERSION;
    }
    if connack.reason.is_failure() {
        keep_reason_text(handle, connack.properties);
        return Ok(connack);
    }
    authentication::check_method(&handle.login, connack.properties)?;
    for entry in connack.properties.entries() {
        handle.line.capabilities.narrow(&entry);
        match entry.id {
            PropertyId::ServerKeepAlive => terms.keep_alive_s = entry.number as u16,
            PropertyId::SessionExpiryInterval => terms.is_persistent = entry.number > 0,
            PropertyId::ReceiveMaximum => terms.qos2_in_flight = u16::MAX,
            // The session can be resumed only under this name. Without room for the name, the
            // next connection reports the session as lost.
            PropertyId::AssignedClientIdentifier if handle.connection.session_expiry_s > 0 => {
                handle.set_login(Field::ClientId, &[entry.bytes]).ok();
            }
            _ => {}
        }
    }
    let line = &mut handle.line;
    line.measure();
    if let Some(aliases) = &mut line.aliases {
        aliases.reset(line.capabilities.topic_alias_maximum);
        line.gives_aliases = line.capabilities.topic_alias_maximum > 0;
    }
    Ok(connack)
}

fn read_notice<'a>(handle: &mut Handle<'_>, kind: PacketType, body: &'a [u8]) -> Step<'a> {
    let notice @ Notice { reason, properties } = V5::decode_notice(kind, body)?;
    if kind == PacketType::Auth {
        return authentication::take_auth(handle, notice);
    }
    // [MQTT-3.14.2-2]
    if properties.has(PropertyId::SessionExpiryInterval) {
        return Err(Failure::PROTOCOL_ERROR);
    }
    keep_reason_text(handle, properties);
    let is_takeover = reason == ReasonCode::SESSION_TAKEN_OVER;
    let fault = if is_takeover { Fault::TakenOver } else { Fault::Dismissed };
    Ok(Some(Event::Disconnected { fault, reason, properties }))
}

/// Text that would make it too large for the broker is left out [MQTT-3.14.2-3] [MQTT-3.14.2-4].
fn write_disconnect(
    line: &mut Line<'_>,
    &Notice { reason, properties }: &Notice<'_>,
) -> Result<(), EncodeError> {
    let list = match line.capabilities.check_size(1, properties) {
        Ok(()) => properties.as_bytes(),
        Err(_) => properties.alone(PropertyId::SessionExpiryInterval).as_bytes(),
    };
    let mut writer = Writer::packet(line.outbox.room(), PacketType::Disconnect);
    writer.u8(reason.0);
    if !list.is_empty() {
        writer.list(list);
    }
    let len = writer.finish_packet()?;
    line.outbox.commit(len);
    Ok(())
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
    handle.connection.keep_reason_text(bytes_of(properties, PropertyId::ReasonString));
}

fn write_publish<'a>(
    line: &'a mut Line<'_>,
    publish: &Publish<'_>,
    payload_len: u32,
) -> Option<&'a mut [u8]> {
    let (mut publish, mut alias) = (*publish, None::<NonZeroU16>);
    if line.gives_aliases
        && let (Some(topic), Some(aliases)) = (publish.topic, &mut line.aliases)
        // An alias must not make the packet larger than the broker takes.
        && let head = topic.as_bytes().len() + publish.properties.as_bytes().len() + Record::OVERHEAD
        && wire_len(head).saturating_add(payload_len) <= line.capabilities.maximum_packet_size
        && let Some((chosen, is_known)) = aliases.choose(topic)
    {
        (publish.topic, alias) = (publish.topic.filter(|_| !is_known), Some(chosen));
    }
    V5::write_checked_publish(&publish, alias, payload_len, line.outbox.room())
}

fn read_publish<'a>(
    first: u8,
    body: &'a [u8],
    aliases: &'a mut Aliases<'_>,
) -> Decoded<(Publish<'a>, &'a [u8])> {
    let mut decoded = V5::decode_publish(first, body);
    match &mut decoded {
        Ok((publish, _)) if !publish.properties.is_empty() => resolve(publish, aliases)?,
        // It may have given an alias a new topic, which would then be mistaken for the old.
        Err(DecodeError::Truncated) => *aliases = None,
        _ => {}
    }
    decoded
}

#[apply(apart)]
fn resolve<'a>(publish: &mut Publish<'a>, aliases: &'a mut Aliases<'_>) -> Decoded<()> {
    if let Some(entry) = publish.properties.find(PropertyId::TopicAlias) {
        let alias = entry.number as u16;
        let aliases = aliases.as_mut().filter(|it| alias <= it.maximum());
        publish.topic = aliases.ok_or(DecodeError::TopicAlias)?.resolve(alias, publish.topic);
    }
    Ok(())
}

/// A command that outlived its expiry in our queue must not reach a machine as a fresh one. A replay
/// may not be dropped [MQTT-4.3.3-7], so it keeps a last second.
fn review(queue: &mut Queue<'_>, line: &Line<'_>) -> Result<(), Outcome> {
    check_first_waiting(queue, line)?;
    let slot = queue.first_waiting();
    let Some(operation) = queue.get_mut(slot) else { return Ok(()) };
    let least = u32::from(operation.packet_id.is_some());
    let waited_s = line.clock.age_in(operation.touched_era, operation.touched_at) / 1000;
    if waited_s == 0 {
        return Ok(());
    }
    let (touched_at, has_wrapped) = operation.touched_at.0.overflowing_add(waited_s * 1000);
    operation.touched_at.0 = touched_at;
    operation.touched_era = operation.touched_era.wrapping_add(has_wrapped.into());
    if let Some(expiry) = queue.properties_mut(slot).and_then(Properties::expiry_in) {
        match u32::from_be_bytes(*expiry).saturating_sub(waited_s).max(least) {
            0 => return Err(Outcome::Expired),
            left => *expiry = left.to_be_bytes(),
        }
    }
    Ok(())
}
