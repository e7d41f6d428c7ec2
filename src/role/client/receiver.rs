//! A message's way in: whole, in chunks, or skipped, and acknowledged in each case.

use super::event::Step;
use super::status::Failure;
use super::{Event, Handle, Message, Skipped};
use crate::engine::{Cursor, Frame, InboundAliases};
use crate::protocol::wire::{Reader, wire_len};
use crate::protocol::{DecodeError, Delivery, PacketId, PacketType, Publish, QoS, ReasonCode};
use crate::tuning::{apart, hot, hot_shared, shared};

/// The least room that a long message's topic and properties must leave for its chunks.
const CHUNK_ROOM: usize = 8;

pub type Aliases<'m> = Option<&'m mut InboundAliases<'m>>;

#[derive(Default)]
pub struct Receiver<'m> {
    pub aliases: Aliases<'m>,
    /// The largest packet that is delivered, in chunks if need be.
    pub largest: u32,
    unread: Unread,
}

/// A long message whose topic and properties do not even fit the inbox.
#[derive(Default)]
struct Unread {
    /// One more than the bytes of its topic that stay in the inbox, or 0 without such a message.
    kept: u16,
    /// Its identifier, which is caught as it passes.
    id: u16,
}

impl Receiver<'_> {
    /// Takes a PUBLISH, or the bytes at hand of a long one.
    #[apply(shared)]
    pub fn take<'a>(
        &'a mut self,
        handle: &mut Handle<'_>,
        frame: &Frame<'a>,
        cursor: &mut Cursor,
    ) -> Step<'a> {
        let &Frame { first, body, passed, left, .. } = frame;
        if passed == 0 {
            self.unread.kept = 0;
        }
        if self.unread.kept == 0 {
            match (handle.line.dialect.read_publish)(first, body, &mut self.aliases) {
                Ok((publish, payload)) if left == 0 || payload.len() >= CHUNK_ROOM => {
                    if left > 0 {
                        cursor.pass(payload.len());
                    }
                    let is_skipped = frame.size > self.largest;
                    return deliver(handle, &publish, payload, (passed, left), is_skipped);
                }
                Err(error) if left == 0 || error != DecodeError::Truncated => Err(error)?,
                _ => {}
            }
        }
        self.unread.take(handle, frame, cursor)
    }
}

impl Unread {
    #[inline]
    fn take<'a>(
        &mut self,
        handle: &mut Handle<'_>,
        frame: &Frame<'a>,
        cursor: &mut Cursor,
    ) -> Step<'a> {
        let &Frame { first, body, passed, left, .. } = frame;
        let mut reader = Reader::new(body);
        let topic_len = reader.u16()?;
        if self.kept == 0 {
            self.kept =
                1 + (reader.rest().len() - CHUNK_ROOM).min(topic_len.min(0xFFFE).into()) as u16;
        }
        let topic = reader.take((self.kept - 1).into())?;
        // How far the piece starts after the topic's end, which is less than 0 within the topic.
        let mut at = passed.wrapping_sub(u32::from(topic_len) - wire_len(topic.len()));
        for &byte in reader.rest() {
            if at < 2 {
                self.id = self.id << 8 | u16::from(byte);
            }
            at = at.wrapping_add(1);
        }
        if left > 0 {
            cursor.pass(reader.rest().len());
            return Ok(None);
        }
        let (delivery, dup) = crate::protocol::publish_delivery(first, self.id)?;
        let size = at.wrapping_sub(if delivery.id().is_some() { 2 } else { 0 });
        if size.cast_signed() < 0 {
            Err(DecodeError::Truncated)?;
        }
        Ok(admit(handle, delivery, dup, true)?
            .then(|| skipped(handle, topic, size, delivery.qos())))
    }
}

fn skipped<'a>(handle: &mut Handle<'_>, topic: &'a [u8], size: u32, qos: QoS) -> Event<'a> {
    let counters = &mut handle.connection.counters;
    counters.dropped = counters.dropped.wrapping_add(1);
    Event::Skipped(Skipped { topic, size, qos })
}

/// Tells of a message, or of the part of it between `offset` bytes and those `left`, unless it was
/// delivered before.
#[apply(hot)]
pub fn deliver<'a>(
    handle: &mut Handle<'_>,
    publish: &Publish<'a>,
    payload: &'a [u8],
    (offset, left): (u32, u32),
    is_skipped: bool,
) -> Step<'a> {
    let &Publish { topic, delivery, dup, retain, properties } = publish;
    let (topic, is_last) = (topic.ok_or(DecodeError::TopicName)?, left == 0);
    if is_skipped && !is_last || !admit(handle, delivery, dup, is_last)? {
        return Ok(None);
    }
    let total = offset + wire_len(payload.len()) + left;
    let Handle { connection, topics, line, .. } = handle;
    let topic_id =
        topics.as_mut().and_then(|it| it.receive(topic, payload, total, retain, &line.clock));
    if is_skipped {
        return Ok(Some(skipped(handle, topic.as_bytes(), total, delivery.qos())));
    }
    connection.counters.received = connection.counters.received.wrapping_add(is_last.into());
    let message =
        Message { topic, payload, properties, qos: delivery.qos(), retain, dup, topic_id };
    Ok(Some(match offset | left {
        0 => Event::Message(message),
        _ => Event::Chunk { message, offset, total },
    }))
}

/// Says whether a message is new, and after its last byte, puts its acknowledgement in the outbox.
#[apply(hot_shared)]
fn admit(
    handle: &mut Handle<'_>,
    delivery: Delivery,
    dup: bool,
    is_last: bool,
) -> Result<bool, Failure> {
    match delivery {
        Delivery::ExactlyOnce(id) => return admit_once(handle, id, dup, is_last),
        Delivery::AtLeastOnce(id) if is_last => {
            _ = handle.line.outbox.push_ack(PacketType::PubAck, id)
        }
        _ => {}
    }
    Ok(true)
}

/// The message is delivered at its first PUBLISH, and repeats are known by their identifier.
#[apply(apart)]
fn admit_once(
    handle: &mut Handle<'_>,
    id: PacketId,
    dup: bool,
    is_last: bool,
) -> Result<bool, Failure> {
    let Handle { connection, received_ids, line, .. } = handle;
    let is_known = received_ids.contains(id);
    // After a change of broker, only DUP tells a cluster's repeat from a stranger's new message.
    let is_new = !is_known || connection.has_foreign_ids && !dup;
    if !is_last {
        return Ok(is_new && !connection.inflow.is_overrun());
    }
    // Some brokers overrun the Receive Maximum, and 3.1.1 has none, so the table can fill.
    if is_new && connection.has_forgotten_id && dup {
        return Err(Failure::protocol(ReasonCode::RECEIVE_MAXIMUM_EXCEEDED));
    }
    if is_new && (connection.inflow.is_overrun() || !is_known && !received_ids.insert(id)) {
        if connection.is_persistent {
            // Left unanswered, it and all after it come again on the next connection.
            connection.inflow.overrun();
            line.wake();
            return Ok(false);
        }
        // In a clean session, only a PUBLISH with DUP could be a repeat.
        connection.has_forgotten_id = true;
    }
    connection.inflow.answer();
    line.outbox.push_ack(PacketType::PubRec, id);
    Ok(is_new)
}
