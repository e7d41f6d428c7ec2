//! The input of one poll: from the link into the inbox, and from there to each packet's place.

use super::connection::Phase;
use super::event::Step;
use super::receiver::Receiver;
use super::status::Failure;
use super::{Conclusion, Event, Handle, lifecycle};
use crate::engine::{Cursor, Frame, Inbox};
use crate::link::Transport;
use crate::protocol::wire::Reader;
use crate::protocol::{Ack, PacketType, ReasonCode};
use crate::tuning::{hot, shared};

/// All that an event may borrow, and so all that its handler cannot reach.
#[derive(Default)]
pub struct Input<'m> {
    pub inbox: Inbox<'m>,
    pub receiver: Receiver<'m>,
}

/// Takes a packet, or the bytes at hand of a long one. The outbox has room for an answer.
#[inline]
pub fn take<'a>(
    handle: &mut Handle<'_>,
    receiver: &'a mut Receiver<'_>,
    link: &mut dyn Transport,
    (frame, cursor): (&Frame<'a>, &mut Cursor),
) -> Step<'a> {
    if frame.kind == PacketType::Publish && handle.is_connected() {
        if frame.passed == 0 {
            handle.watchdog.is_behind_long &= handle.line.outbox.is_long();
        }
        return receiver.take(handle, frame, cursor);
    }
    if frame.kind != PacketType::Publish && frame.left > 0 {
        return Err(Failure::protocol(ReasonCode::PACKET_TOO_LARGE));
    }
    let step = take_control(handle, frame.kind, frame.body);
    if let Ok(Some(Event::Disconnected { fault, reason, .. })) = step {
        lifecycle::end(handle, link, Failure { fault, reason });
    }
    step
}

/// Takes any packet but a PUBLISH that comes in turn.
#[inline]
fn take_control<'a>(handle: &mut Handle<'_>, kind: PacketType, body: &'a [u8]) -> Step<'a> {
    use PacketType::*;
    let Handle { connection, line, .. } = handle;
    if matches!(kind, PubAck | PubRec | PubRel | PubComp) && connection.phase == Phase::Connected {
        return take_ack(handle, kind, body);
    }
    line.has_chores = true;
    match (kind, connection.phase) {
        (ConnAck, Phase::AwaitingConnAck | Phase::Authenticating) => {
            return lifecycle::take_connack(handle, body);
        }
        (Disconnect | Auth, _) => return (line.dialect.read_notice)(handle, kind, body),
        (SubAck | UnsubAck, Phase::Connected) => {
            let ack = (line.dialect.decode_suback)(kind, body)?;
            handle.subscriptions.answer(kind, &ack, line.clock.now())?;
        }
        (PingResp, Phase::Connected) => {
            Reader::new(body).finish()?;
            line.rtt_ms = line.clock.now().since(handle.watchdog.pinged_at);
        }
        _ => return Err(Failure::PROTOCOL_ERROR),
    }
    Ok(None)
}

/// Takes a PUBACK, PUBREC, PUBREL or PUBCOMP.
#[apply(shared)]
pub fn take_ack<'a>(handle: &mut Handle<'_>, kind: PacketType, body: &'a [u8]) -> Step<'a> {
    let ack = (handle.line.dialect.decode_ack)(kind, body)?;
    Ok(apply_ack(handle, kind, ack)?.map(Event::Concluded))
}

/// The conclusion that an acknowledgement brings, if any.
pub type Taken<'a> = Result<Option<Conclusion<'a>>, Failure>;

#[apply(hot)]
pub fn apply_ack<'a>(handle: &mut Handle<'_>, kind: PacketType, ack: Ack<'a>) -> Taken<'a> {
    if kind == PacketType::PubRel {
        handle.received_ids.remove(ack.id);
        handle.line.outbox.push_ack(PacketType::PubComp, ack.id);
        return Ok(None);
    }
    handle.publisher.acknowledge(kind, ack, &mut handle.line)
}
