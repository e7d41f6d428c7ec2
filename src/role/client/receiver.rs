//! A message's way in: whole, in chunks, or skipped, and acknowledged in each case.

use super::status::Failure;
use super::{Event, Handle, Message, Skipped};
use crate::engine::{InboundAliases, Inbox};
use crate::protocol::wire::{FixedHeader, Reader, memory_len, wire_len};
use crate::protocol::{
    DecodeError, Delivery, PacketId, PacketType, Properties, QoS, ReasonCode, TopicName,
};
use crate::tuning::hot;

/// A received PUBLISH whose topic is known.
#[derive(Clone, Copy)]
pub struct Incoming<'a> {
    pub topic: TopicName<'a>,
    pub payload: &'a [u8],
    pub properties: Properties<'a>,
    pub delivery: Delivery,
    pub retain: bool,
    pub dup: bool,
}

/// The PUBLISH that is passing through the inbox in pieces.
#[derive(Clone, Copy, Default)]
struct Long {
    first: u8,
    /// The length of all that follows the pinned bytes.
    total: u32,
    way: Way,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Way {
    Stream,
    #[default]
    Skip,
    /// Even its topic and properties do not fit. The identifier is caught as it passes, starting
    /// this far after the pinned bytes.
    SkipUnread {
        id_at: u32,
        id: u16,
    },
}

pub struct Receiver<'m> {
    pub inbox: Inbox<'m>,
    pub aliases: InboundAliases<'m>,
    /// The largest packet that is delivered, in chunks if need be.
    pub largest: u32,
    long: Long,
}

impl<'m> Receiver<'m> {
    /// The least room that a long message's topic and properties must leave for its chunks.
    const CHUNK_ROOM: usize = 8;

    pub fn new(inbox: Inbox<'m>, aliases: InboundAliases<'m>, stream_limit: u32) -> Self {
        let largest = stream_limit.max(wire_len(inbox.capacity()));
        Self { inbox, aliases, largest, long: Long::default() }
    }

    pub fn clear(&mut self) {
        self.inbox.clear();
        self.aliases.clear();
    }

    /// Decides what to do with the packet that fills the inbox, and is still not whole.
    #[cold]
    pub fn open_long(&mut self, handle: &mut Handle<'_>) -> Result<(), Failure> {
        let (header, body) = FixedHeader::decode(self.inbox.held())?;
        if header.packet_type()? != PacketType::Publish {
            return Err(Failure::protocol(ReasonCode::PACKET_TOO_LARGE));
        }
        if !handle.is_connected() {
            return Err(Failure::PROTOCOL_ERROR);
        }
        let head = body.get(..body.len().saturating_sub(Self::CHUNK_ROOM)).unwrap_or_default();
        let (pinned, way) =
            match (handle.line.dialect.read_publish)(header.first, head, &mut self.aliases) {
                Ok(incoming) if header.packet_len() <= self.largest => {
                    (head.len() - incoming.payload.len(), Way::Stream)
                }
                Ok(incoming) => (head.len() - incoming.payload.len(), Way::Skip),
                Err(DecodeError::Truncated) => {
                    // It may have given an alias a new topic, which would then be mistaken for the old.
                    self.aliases.withdraw();
                    unread(header, head)?
                }
                Err(error) => return Err(error.into()),
            };
        self.long = Long { first: header.first, total: header.remaining - wire_len(pinned), way };
        self.inbox.open_long(header, pinned);
        handle.line.long_since = handle.line.clock.now();
        Ok(())
    }

    /// Takes the bytes at hand of the long message.
    #[cold]
    pub fn take_piece(&mut self, handle: &mut Handle<'_>) -> Result<Option<Event<'_>>, Failure> {
        let Long { first, total, way } = &mut self.long;
        let (piece, total) = (self.inbox.next_piece(), *total);
        let (offset, is_last) = (total - piece.left - wire_len(piece.bytes.len()), piece.left == 0);
        if let Way::SkipUnread { id_at, id } = way {
            for position in [*id_at, *id_at + 1] {
                if let Some(&byte) =
                    position.checked_sub(offset).and_then(|at| piece.bytes.get(memory_len(at)))
                {
                    *id = *id << 8 | u16::from(byte);
                }
            }
            if !is_last {
                return Ok(None);
            }
            let (delivery, dup) = crate::protocol::publish_delivery(*first, *id)?;
            let size = total.saturating_sub(*id_at + if delivery.id().is_some() { 2 } else { 0 });
            let topic = piece.pinned.get(2..).unwrap_or_default();
            return Ok(acknowledge(handle, delivery, dup)?.then(|| skipped(handle, topic, size)));
        }
        let incoming = (handle.line.dialect.read_publish)(*first, piece.pinned, &mut self.aliases)?;
        let is_new = match incoming.delivery {
            _ if is_last => acknowledge(handle, incoming.delivery, incoming.dup)?,
            Delivery::ExactlyOnce(id) => {
                !is_repeat(handle, id, incoming.dup) && handle.connection.overrun_at.is_none()
            }
            _ => true,
        };
        if !is_new || *way == Way::Skip && !is_last {
            return Ok(None);
        }
        let topic_id = handle.topics.receive(incoming.topic, &[], total, false, &handle.line.clock);
        if *way == Way::Skip {
            return Ok(Some(skipped(handle, incoming.topic.as_bytes(), total)));
        }
        let counters = &mut handle.connection.counters;
        counters.received = counters.received.wrapping_add(is_last.into());
        let message = Message { payload: piece.bytes, topic_id, ..incoming.into() };
        Ok(Some(Event::Chunk { message, offset, total }))
    }
}

/// Pins as much of the topic as `head` holds, and works out where the identifier is.
fn unread(header: FixedHeader, head: &[u8]) -> Result<(usize, Way), DecodeError> {
    let topic_end = u32::from(Reader::new(head).u16()?) + 2;
    let id_len = if QoS::new(header.first >> 1 & 3) == Some(QoS::AtMostOnce) { 0 } else { 2 };
    if topic_end + id_len > header.remaining {
        return Err(DecodeError::Truncated);
    }
    let pinned = head.len().min(memory_len(topic_end));
    Ok((pinned, Way::SkipUnread { id_at: topic_end - wire_len(pinned), id: 0 }))
}

fn skipped<'a>(handle: &mut Handle<'_>, topic: &'a [u8], size: u32) -> Event<'a> {
    let counters = &mut handle.connection.counters;
    counters.dropped = counters.dropped.wrapping_add(1);
    Event::Skipped(Skipped { topic, size })
}

/// Takes a whole PUBLISH, and returns its message unless that was delivered before.
#[apply(hot)]
pub fn take_whole<'a>(
    handle: &mut Handle<'_>,
    first: u8,
    body: &'a [u8],
    aliases: &'a mut InboundAliases<'_>,
) -> Result<Option<Message<'a>>, Failure> {
    let incoming = (handle.line.dialect.read_publish)(first, body, aliases)?;
    if !acknowledge(handle, incoming.delivery, incoming.dup)? {
        return Ok(None);
    }
    let Handle { connection, topics, line, .. } = handle;
    connection.counters.received = connection.counters.received.wrapping_add(1);
    let Incoming { topic, payload, retain, .. } = incoming;
    let topic_id = topics.receive(topic, payload, payload.len() as u32, retain, &line.clock);
    Ok(Some(Message { topic_id, ..incoming.into() }))
}

/// Puts a message's acknowledgement in the outbox, and says whether the message is new.
#[apply(hot)]
fn acknowledge(handle: &mut Handle<'_>, delivery: Delivery, dup: bool) -> Result<bool, Failure> {
    match delivery {
        Delivery::AtMostOnce => {}
        Delivery::AtLeastOnce(id) => {
            handle.line.outbox.push_control(&PacketType::PubAck.ack(id));
        }
        Delivery::ExactlyOnce(id) => return acknowledge_once(handle, id, dup),
    }
    Ok(true)
}

/// After a change of broker, only DUP tells a cluster's repeat from a stranger's new message.
fn is_repeat(handle: &Handle<'_>, id: PacketId, dup: bool) -> bool {
    handle.received_ids.contains(id) && (dup || !handle.connection.has_foreign_ids)
}

/// The message is delivered at its first PUBLISH, and repeats are known by their identifier.
#[inline(never)]
fn acknowledge_once(handle: &mut Handle<'_>, id: PacketId, dup: bool) -> Result<bool, Failure> {
    let is_new = !is_repeat(handle, id, dup);
    let Handle { connection, received_ids, line, .. } = handle;
    if is_new && connection.has_foreign_ids {
        received_ids.remove(id);
    }
    // Some brokers overrun the Receive Maximum, and 3.1.1 has none, so the table can fill.
    if is_new && connection.has_forgotten_id && dup {
        return Err(Failure::protocol(ReasonCode::RECEIVE_MAXIMUM_EXCEEDED));
    }
    if is_new && (connection.overrun_at.is_some() || !received_ids.insert(id)) {
        if connection.is_persistent {
            // Left unanswered, it and all after it come again on the next connection.
            connection.overrun_at.get_or_insert(line.clock.now());
            (line.has_chores, handle.is_restless) = (true, true);
            return Ok(false);
        }
        // In a clean session, only a PUBLISH with DUP could be a repeat.
        connection.has_forgotten_id = true;
    }
    line.outbox.push_control(&PacketType::PubRec.ack(id));
    Ok(is_new)
}

impl<'a> From<Incoming<'a>> for Message<'a> {
    #[inline]
    fn from(Incoming { topic, payload, properties, delivery, retain, dup }: Incoming<'a>) -> Self {
        Self { topic, payload, properties, qos: delivery.qos(), retain, dup, topic_id: None }
    }
}
