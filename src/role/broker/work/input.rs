//! Cuts a client's bytes into packets. A bad one is refused by its first bytes, before any more of it
//! has to be kept.

use super::delivering::on_acknowledgement;
use super::ending::{close, on_disconnect};
use super::handshake::{note_version, on_auth, on_connect};
use super::publishing::{Handled, on_publish, on_release};
use super::subscribing::{on_subscribe, on_unsubscribe};
use crate::engine::store::{Backend, Id};
use crate::protocol::wire::{FixedHeader, memory_len};
use crate::protocol::{Ack, Codec, DecodeError, PacketId, PacketType, V5, V311};
use crate::role::broker::state::State;
use crate::role::broker::state::aliases::Aliases;
use crate::role::broker::state::connections::{Connection, Stage, Turn};
use crate::role::broker::{Ending, Error, Hooks, Limits, Taken};
use crate::tuning::{apart, hot};

/// Calls the codec of a version.
macro_rules! decode {
    ($is_v5:expr, $function:ident($($argument:expr),*)) => {
        if $is_v5 { V5::$function($($argument),*) } else { V311::$function($($argument),*) }
    };
}

pub fn receive<B: Backend>(
    (state, aliases): (&mut State<B>, &mut Aliases<B>),
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    bytes: &[u8],
) -> Taken {
    let connection = &mut state.connections[id];
    // What waits for a client that does not read is only being offered again.
    let is_news = !bytes.is_empty() && !connection.awaits_room;
    if matches!(connection.stage, Stage::Open(_)) && connection.refusal.is_none() && is_news {
        connection.heard_at = state.time.instant;
    }
    let mut rest = bytes;
    let result = take_packets((state, aliases), hooks, id, &mut rest);
    let len = bytes.len() - rest.len();
    state.counters.bytes_received += len as u64;
    if let Err(ending) = result {
        close(state, hooks, id, ending);
    }
    match state.connections[id].stage {
        Stage::Closing => Taken { len: bytes.len(), is_paused: false },
        _ => Taken { len, is_paused: result == Ok(Handled::Later) },
    }
}

#[apply(hot)]
fn take_packets<B: Backend>(
    (state, aliases): (&mut State<B>, &mut Aliases<B>),
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    rest: &mut &[u8],
) -> Result<Handled, Ending> {
    while !rest.is_empty() && state.connections[id].stage != Stage::Closing {
        if must_pause(state, id) {
            return Ok(Handled::Later);
        }
        let (header, after) = match FixedHeader::decode(rest) {
            Err(DecodeError::Truncated) => break,
            decoded => decoded?,
        };
        let (kind, size) =
            (header.packet_type()?, (rest.len() - after.len()) as u32 + header.remaining);
        check(state, id, kind, size, after)?;
        let Some((body, after)) = after.split_at_checked(memory_len(header.remaining)) else {
            break;
        };
        state.effort += 1;
        let handled = match (kind, state.connections[id].stage) {
            (PacketType::Publish, Stage::Open(session)) => {
                on_publish((state, aliases), hooks, (id, session), header.first, body)
            }
            _ => handle(state, hooks, id, kind, body).map(|()| Handled::Yes),
        };
        if handled == Ok(Handled::Later) {
            return handled;
        }
        *rest = after;
        state.counters.packets_received += 1;
        handled?;
    }
    Ok(Handled::Yes)
}

/// Whether the next packet has to wait. Whatever it waits for makes the connection ready.
#[apply(hot)]
fn must_pause<B: Backend>(state: &mut State<B>, id: Id<Connection>) -> bool {
    let connection = &mut state.connections[id];
    if connection.replies.len + connection.held.len >= state.limits.reply_bytes {
        connection.awaits_room = true;
        state.connections.relieve(id);
        return true;
    }
    if connection.turn == Turn::Program && connection.stage == Stage::Applying {
        return true;
    }
    if state.is_over_budget() {
        state.connections.wake(id);
    }
    state.is_over_budget()
}

/// Judges a packet by its fixed header.
#[apply(hot)]
fn check<B: Backend>(
    state: &mut State<B>,
    id: Id<Connection>,
    kind: PacketType,
    size: u32,
    start: &[u8],
) -> Result<(), Ending> {
    use PacketType::*;
    let (is_in_order, most) = match (state.connections[id].stage, kind) {
        (Stage::Open(_), Publish) => (true, u32::MAX),
        (Stage::Open(_), PingReq) if size > 2 => return Err(DecodeError::TrailingBytes.into()),
        (Stage::Open(_), Connect | ConnAck | SubAck | UnsubAck | PingResp) => (false, 0),
        // [MQTT-3.1.0-1] [MQTT-3.1.2-30]
        (Stage::Open(_), _) | (Stage::New, Connect) | (Stage::Applying, Auth | Disconnect) => {
            (true, Limits::CONTROL_PACKET_BYTES)
        }
        _ => (false, 0),
    };
    if !is_in_order {
        return Err(Error::OutOfOrder.into());
    }
    if size > most.min(state.limits.packet_bytes) {
        if kind == Connect {
            note_version(state, id, start).ok();
        }
        return Err(Error::PacketTooLarge.into());
    }
    Ok(())
}

#[apply(hot)]
fn handle<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    kind: PacketType,
    body: &[u8],
) -> Result<(), Ending> {
    use PacketType::{PubAck, PubComp, PubRec, PubRel};
    let connection = &state.connections[id];
    let (Stage::Open(session), PubAck | PubRec | PubRel | PubComp) = (connection.stage, kind)
    else {
        return handle_rare(state, hooks, id, kind, body);
    };
    let ack = match *body {
        [high, low] => Ack::success(
            PacketId::new(u16::from_be_bytes([high, low])).ok_or(DecodeError::PacketId)?,
        ),
        _ => decode!(connection.is_v5(), decode_ack(kind, body))?,
    };
    Ok(match kind {
        PubRel => on_release(state, hooks, (id, session), ack.id),
        _ => on_acknowledgement(state, hooks, (id, session), kind, ack),
    }?)
}

#[apply(apart)]
fn handle_rare<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    kind: PacketType,
    body: &[u8],
) -> Result<(), Ending> {
    let (stage, is_v5) = (state.connections[id].stage, state.connections[id].is_v5());
    match (kind, stage) {
        (PacketType::Connect, _) => on_connect(state, hooks, id, body),
        (PacketType::Subscribe, Stage::Open(session)) => {
            Ok(on_subscribe(state, hooks, (id, session), decode!(is_v5, decode_subscribe(body))?)?)
        }
        (PacketType::Unsubscribe, Stage::Open(session)) => Ok(on_unsubscribe(
            state,
            hooks,
            (id, session),
            decode!(is_v5, decode_unsubscribe(body))?,
        )?),
        (PacketType::PingReq, _) => {
            if state.connections[id].owes_ping {
                state.connections.queue_ping(id)?;
            }
            state.connections[id].owes_ping = true;
            state.connections.wake(id);
            Ok(())
        }
        _ => {
            let notice = decode!(is_v5, decode_notice(kind, body))?;
            match (kind, stage) {
                (PacketType::Auth, _) => on_auth(state, hooks, id, notice),
                (_, Stage::Open(session)) => Err(on_disconnect(state, session, notice)),
                _ => Err(Ending::Left(notice.reason)),
            }
        }
    }
}
