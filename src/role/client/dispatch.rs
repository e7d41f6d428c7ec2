//! Every received packet other than PUBLISH.

use super::connection::{Authentication, Phase};
use super::status::Failure;
use super::{Conclusion, Event, Fault, Handle, lifecycle};
use crate::link::Transport;
use crate::protocol::wire::{FixedHeader, Reader};
use crate::protocol::{Ack, PacketType, ReasonCode};
use crate::tuning::{apart, hot};

/// The type of a packet that is a PUBACK, PUBREC, PUBREL or PUBCOMP, with the right flags.
#[inline]
pub fn ack_type(first: u8) -> Option<PacketType> {
    [PacketType::PubAck, PacketType::PubRec, PacketType::PubComp, PacketType::PubRel]
        .into_iter()
        .find(|kind| kind.first_byte() == first)
}

/// The conclusion that an acknowledgement brings, if any.
pub type Taken<'a> = Result<Option<Conclusion<'a>>, Failure>;

/// Takes a PUBACK, PUBREC, PUBREL or PUBCOMP. The outbox has room for the answer.
#[apply(apart)]
pub fn take_ack<'a>(handle: &mut Handle<'_>, kind: PacketType, body: &'a [u8]) -> Taken<'a> {
    let ack = (handle.line.dialect.decode_ack)(kind, body)?;
    if handle.line.outbox.is_long() {
        handle.publisher.check_not_premature(kind, ack.id, ack.reason)?;
    }
    apply_ack(handle, kind, ack)
}

#[apply(hot)]
pub fn apply_ack<'a>(handle: &mut Handle<'_>, kind: PacketType, ack: Ack<'a>) -> Taken<'a> {
    let Handle { line, publisher, topics, .. } = handle;
    if kind == PacketType::PubRel {
        handle.received_ids.remove(ack.id);
        line.outbox.push_control(&PacketType::PubComp.ack(ack.id));
        return Ok(None);
    }
    publisher.acknowledge(kind, ack, line, topics)
}

/// Takes any packet that is no part of a message's exchange, or that comes out of turn.
#[cold]
pub fn take_other<'a>(
    handle: &mut Handle<'_>,
    link: &mut dyn Transport,
    header: FixedHeader,
    body: &'a [u8],
) -> Result<Option<Event<'a>>, Failure> {
    let (dialect, now) = (handle.line.dialect, handle.line.clock.now());
    handle.line.has_chores = true;
    match (header.packet_type()?, handle.connection.phase) {
        (PacketType::ConnAck, Phase::AwaitingConnAck | Phase::Authenticating) => {
            let welcome = (dialect.read_connack)(handle, body)?;
            let (reason, properties) = (welcome.connack.reason, welcome.connack.properties);
            if reason.is_failure() {
                let failure = Failure { fault: Fault::Refused, reason };
                return Ok(Some(lifecycle::end(handle, link, failure, properties)));
            }
            lifecycle::begin(handle, &welcome)?;
            handle.connection.authentication = Authentication::AtRest;
            Ok(Some(Event::Connected {
                session_present: welcome.connack.session_present,
                properties,
            }))
        }
        (kind @ (PacketType::SubAck | PacketType::UnsubAck), Phase::Connected) => {
            let ack = (dialect.decode_suback)(kind, body)?;
            handle.subscriptions.answer(kind, &ack, now).map(|()| None)
        }
        (PacketType::PingResp, Phase::Connected) => {
            Reader::new(body).finish()?;
            handle.line.rtt_ms = now.since(handle.watchdog.pinged_at());
            Ok(None)
        }
        (PacketType::Auth, _) => (dialect.read_auth)(handle, body).map(Some),
        (PacketType::Disconnect, _) => {
            let notice = (dialect.read_disconnect)(handle, body)?;
            let is_takeover = notice.reason == ReasonCode::SESSION_TAKEN_OVER;
            let fault = if is_takeover { Fault::TakenOver } else { Fault::Dismissed };
            let failure = Failure { fault, reason: notice.reason };
            Ok(Some(lifecycle::end(handle, link, failure, notice.properties)))
        }
        _ => Err(Failure::PROTOCOL_ERROR),
    }
}
