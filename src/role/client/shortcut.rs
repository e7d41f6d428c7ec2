//! The shortest way for a plain message on a calm connection, in each direction.
//!
//! Each function does all of the job or, having done none of it, leaves it to the general way,
//! which does the same in about twice the instructions. Firmware has only the general way, since
//! there flash counts for more.

use super::dispatch::{self, Taken};
use super::{Handle, Message, Payload, Publication, Supersede, Topic};
use crate::engine::{Label, Record};
use crate::protocol::wire::wire_len;
use crate::protocol::{Ack, Delivery, PacketId, PacketType, Properties, TopicName, plain};
use crate::tuning::{FAVOURS_SPEED, hot};

/// Puts a message without properties straight into the outbox, and returns its label.
///
/// Aliases, and topics beyond printable ASCII, take calls that cost the rest its registers. Unless
/// it `is_thorough`, it declines those too.
#[apply(hot)]
pub fn publish(
    handle: &mut Handle<'_>,
    publication: &Publication<'_>,
    (supersede, wants_ticket): (Supersede, bool),
    is_thorough: bool,
) -> Option<Label> {
    let Handle { line, publisher, topics, is_restless, .. } = handle;
    let &Publication { payload: Payload::Bytes(payload), qos, retain, properties, .. } =
        publication
    else {
        return None;
    };
    if !FAVOURS_SPEED || !properties.is_empty() {
        return None;
    }
    let (topic, id) = match publication.topic {
        Topic::Name(name) if !is_thorough => (TopicName::plain(name)?, None),
        topic => topic.resolve(topics).ok()?,
    };
    if line.outbox.len() + topic.as_bytes().len() + payload.len() > line.shortcut_len
        || !line.capabilities.offers(qos, retain)
    {
        return None;
    }
    let record = Record {
        topic,
        properties: Properties::NONE,
        payload,
        payload_len: wire_len(payload.len()),
        qos,
        retain,
    };
    let gives_aliases = line.aliases.are_offered();
    if *is_restless || gives_aliases && !is_thorough {
        return None;
    }
    let label = publisher.ledger.label(wants_ticket, id, qos);
    let delivery = publisher.straight_delivery(&record, supersede)?;
    if gives_aliases {
        publisher.book_sent(&record, label, delivery)?;
        (line.dialect.write_publish)(line, &{ record }, delivery, false);
    } else {
        let has_list = line.capabilities.properties;
        let len = plain::encode((topic, payload), delivery, retain, has_list, line.outbox.tail()?)?;
        publisher.book_sent(&record, label, delivery)?;
        line.outbox.commit(len);
    }
    if let Some(id) = label.topic {
        topics.accepted(id);
    }
    Some(label)
}

/// Takes an acknowledgement that is an identifier alone from the front of `held`, and returns what
/// follows it. The outbox has room for an answer.
#[apply(hot)]
pub fn acknowledge<'a>(
    handle: &mut Handle<'_>,
    held: &'a [u8],
) -> Option<(Taken<'static>, &'a [u8])> {
    let (&[first, 2, high, low], rest) = held.split_first_chunk()? else { return None };
    if !FAVOURS_SPEED || handle.line.outbox.is_long() {
        return None;
    }
    let ack = Ack::success(PacketId::new(u16::from_be_bytes([high, low]))?);
    // With its type as a constant, each branch keeps only its own steps.
    let taken = if first == PacketType::PubAck.first_byte() {
        dispatch::apply_ack(handle, PacketType::PubAck, ack)
    } else if first == PacketType::PubRec.first_byte() {
        dispatch::apply_ack(handle, PacketType::PubRec, ack)
    } else if first == PacketType::PubComp.first_byte() {
        dispatch::apply_ack(handle, PacketType::PubComp, ack)
    } else if first == PacketType::PubRel.first_byte() {
        dispatch::apply_ack(handle, PacketType::PubRel, ack)
    } else {
        return None;
    };
    Some((taken, rest))
}

/// Takes a plain PUBLISH below QoS 2, if no topic is registered. The outbox has room for a PUBACK.
#[apply(hot)]
pub fn receive<'a>(handle: &mut Handle<'_>, first: u8, body: &'a [u8]) -> Option<Message<'a>> {
    let Handle { line, connection, topics, .. } = handle;
    if !FAVOURS_SPEED || topics.is_listening() {
        return None;
    }
    let (topic, publish, payload) = plain::decode(first, body, line.capabilities.properties)?;
    match publish.delivery {
        Delivery::AtMostOnce => {}
        Delivery::AtLeastOnce(id) => _ = line.outbox.push_control(&PacketType::PubAck.ack(id)),
        Delivery::ExactlyOnce(_) => return None,
    }
    connection.counters.received = connection.counters.received.wrapping_add(1);
    let (qos, retain, dup) = (publish.delivery.qos(), publish.retain, publish.dup);
    Some(Message { topic, payload, properties: Properties::NONE, qos, retain, dup, topic_id: None })
}
