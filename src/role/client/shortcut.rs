//! The shortest way for a plain message on a calm connection, in each direction.
//!
//! Each function does all of the job or, having changed nothing, leaves it to the general way,
//! which does the same in about twice the instructions. Firmware has only the general way, since
//! there flash counts for more.

use super::dispatch::{self, Taken};
use super::{Handle, Message, Supersede};
use crate::engine::{Label, Record};
use crate::protocol::wire::wire_len;
use crate::protocol::{Ack, Delivery, PacketId, PacketType, Properties, QoS, TopicName, plain};

pub const IS_LINKED: bool = cfg!(not(target_os = "none"));

/// Puts a message without properties straight into the outbox.
#[inline(always)]
pub fn publish(
    handle: &mut Handle<'_>,
    (topic, payload): (TopicName<'_>, &[u8]),
    (qos, retain): (QoS, bool),
    supersede: Supersede,
    label: Label,
) -> Option<()> {
    let Handle { line, publisher, is_restless, .. } = handle;
    let len = topic.as_bytes().len() + payload.len();
    if !IS_LINKED
        || *is_restless
        || line.outbox.len() + len > line.shortcut_len
        || !line.capabilities.offers(qos, retain)
    {
        return None;
    }
    let (properties, payload_len) = (Properties::NONE, wire_len(payload.len()));
    let record = Record { topic, properties, payload, payload_len, qos, retain };
    let delivery = publisher.straight_delivery(&record, supersede)?;
    let has_list = line.capabilities.properties;
    let len = plain::encode((topic, payload), delivery, retain, has_list, line.outbox.tail()?)?;
    publisher.book_sent(&record, label, delivery)?;
    line.outbox.commit(len);
    Some(())
}

/// Takes an acknowledgement that is an identifier alone from the front of `held`, and returns what
/// follows it. The outbox has room for an answer.
#[inline(always)]
pub fn acknowledge<'a>(
    handle: &mut Handle<'_>,
    held: &'a [u8],
) -> Option<(Taken<'static>, &'a [u8])> {
    let (&[first, 2, high, low], rest) = held.split_first_chunk()? else { return None };
    if !IS_LINKED || handle.line.outbox.is_long() {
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
#[inline(always)]
pub fn receive<'a>(handle: &mut Handle<'_>, first: u8, body: &'a [u8]) -> Option<Message<'a>> {
    let Handle { line, connection, topics, .. } = handle;
    if !IS_LINKED || topics.is_listening() {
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
