//! The shortest way for a plain message on a calm connection, in each direction.
//!
//! Each function does all of the job or, having done none of it, leaves it to the general way,
//! which does the same in about twice the instructions. Firmware has only the general way, since
//! there flash counts for more.

use core::ops::ControlFlow;

use super::event::{Handler, Step};
use super::input::{self, Input, Taken};
use super::receiver::{self, Aliases};
use super::{Event, Handle, Message, Payload, Publication, Supersede, Topic, publisher};
use crate::engine::{Label, Record};
use crate::protocol::wire::{FixedHeader, wire_len};
use crate::protocol::{Ack, Delivery, PacketId, PacketType, Properties, QoS, TopicName, plain};
use crate::tuning::hot;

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
    let Handle { line, publisher, topics, .. } = handle;
    let &Publication { payload: Payload::Bytes(payload), qos, retain, properties, .. } =
        publication
    else {
        return None;
    };
    let easy = line.easy.first().filter(|_| properties.is_empty())?;
    let (topic, id) = match publication.topic {
        Topic::Name(name) if !is_thorough => (TopicName::plain(name)?, None),
        topic => topic.resolve(topics.as_deref()).ok()?,
    };
    if line.outbox.len() + topic.as_bytes().len() + payload.len() > easy.shortcut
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
    if line.is_restless || line.gives_aliases && !is_thorough {
        return None;
    }
    let label = publisher.ledger.label(wants_ticket, id, qos);
    let delivery = publisher.straight_delivery(&record, supersede)?;
    if line.gives_aliases {
        publisher.book_sent(&record, label, delivery)?;
        publisher::write(line, &{ record }, delivery, false);
    } else {
        let has_list = line.capabilities.properties;
        let len = plain::encode((topic, payload), delivery, retain, has_list, line.outbox.tail()?)?;
        publisher.book_sent(&record, label, delivery)?;
        line.outbox.commit(len);
    }
    publisher.ledger.count_in(label);
    Some(label)
}

/// Handles the whole PUBLISH packets and plain acknowledgements at the front of the inbox of a
/// live connection, up to `packets` of them, which is at least one.
#[apply(hot)]
pub fn take_messages<'m>(
    handle: &mut Handle<'m>,
    Input { inbox, receiver }: &mut Input<'m>,
    packets: &mut u16,
    handler: &mut impl Handler<'m>,
) -> ControlFlow<()> {
    let (mut held, mut flow) = (inbox.held(), ControlFlow::Continue(()));
    while let Some(&first) = held.first() {
        if first >> 4 == PacketType::Publish as u8 {
            let Some((_, body, rest)) = FixedHeader::split(held) else { break };
            flow = match receive(handle, first, body) {
                Some(message) => handler.handle(&Event::Message(message), handle),
                None if !handle.line.outbox.has_room_for_ack() => break,
                None => take_any_publish(handle, first, body, &mut receiver.aliases, handler),
            };
            held = rest;
        } else if let Some((taken, rest)) = acknowledge(handle, held) {
            held = rest;
            flow = tell(handle, &taken.map(|it| it.map(Event::Concluded)), handler);
        } else {
            break;
        }
        *packets -= 1;
        if held.is_empty() || *packets == 0 || flow.is_break() || !handle.connection.is_listening {
            break;
        }
    }
    inbox.keep(held.len());
    flow
}

#[inline(never)]
fn take_any_publish<'m>(
    handle: &mut Handle<'m>,
    first: u8,
    body: &[u8],
    aliases: &mut Aliases<'_>,
    handler: &mut impl Handler<'m>,
) -> ControlFlow<()> {
    let step = match (handle.line.dialect.read_publish)(first, body, aliases) {
        Ok((publish, payload)) => {
            let is_plain =
                publish.properties.is_empty() && publish.delivery.qos() != QoS::ExactlyOnce;
            handle.line.easy.iter_mut().for_each(|it| it.skips_plain = it.has_topics || !is_plain);
            receiver::deliver(handle, &publish, payload, (0, 0), false)
        }
        Err(error) => Err(error.into()),
    };
    tell(handle, &step, handler)
}

/// Passes on what a step has brought.
#[apply(hot)]
pub fn tell<'m>(
    handle: &mut Handle<'m>,
    step: &Step<'_>,
    handler: &mut impl Handler<'m>,
) -> ControlFlow<()> {
    match step {
        Ok(Some(event)) => handler.handle(event, handle)?,
        Ok(None) => {}
        Err(failure) => handle.fail(*failure),
    }
    ControlFlow::Continue(())
}

/// Takes an acknowledgement that is an identifier alone from the front of `held`, and returns what
/// follows it.
#[apply(hot)]
fn acknowledge<'a>(handle: &mut Handle<'_>, held: &'a [u8]) -> Option<(Taken<'static>, &'a [u8])> {
    let (&[first, 2, high, low], rest) = held.split_first_chunk()? else { return None };
    if handle.line.outbox.is_long() {
        return None;
    }
    let ack = Ack::success(PacketId::new(u16::from_be_bytes([high, low]))?);
    // With its type as a constant, each branch keeps only its own steps.
    let taken = if first == PacketType::PubAck.first_byte() {
        input::apply_ack(handle, PacketType::PubAck, ack)
    } else if !handle.line.outbox.has_room_for_ack() {
        return None;
    } else if first == PacketType::PubRec.first_byte() {
        input::apply_ack(handle, PacketType::PubRec, ack)
    } else if first == PacketType::PubComp.first_byte() {
        input::apply_ack(handle, PacketType::PubComp, ack)
    } else if first == PacketType::PubRel.first_byte() {
        input::apply_ack(handle, PacketType::PubRel, ack)
    } else {
        return None;
    };
    Some((taken, rest))
}

/// Takes a plain PUBLISH below QoS 2, if one is expected and no topic is registered.
#[apply(hot)]
fn receive<'a>(handle: &mut Handle<'_>, first: u8, body: &'a [u8]) -> Option<Message<'a>> {
    let Handle { line, connection, .. } = handle;
    if line.easy.first()?.skips_plain {
        return None;
    }
    let (topic, publish, payload) = plain::decode(first, body, line.capabilities.properties)?;
    match publish.delivery {
        Delivery::AtMostOnce => {}
        Delivery::AtLeastOnce(id) if line.outbox.push_ack(PacketType::PubAck, id) => {}
        _ => return None,
    }
    connection.counters.received = connection.counters.received.wrapping_add(1);
    let (qos, retain, dup) = (publish.delivery.qos(), publish.retain, publish.dup);
    Some(Message { topic, payload, properties: Properties::NONE, qos, retain, dup, topic_id: None })
}
