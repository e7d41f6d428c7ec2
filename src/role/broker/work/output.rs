//! Fills a buffer for one link: its replies first, then what its session is owed.

use super::delivering::{discard, expire, finish};
use super::pieces::Outgoing;
use super::replay;
use crate::engine::store::{Backend, Id};
use crate::protocol::wire::{MAX_HEADER_LEN, wire_len};
use crate::protocol::{self, PacketType, QoS, plain};
use crate::role::broker::state::State;
use crate::role::broker::state::aliases::Aliases;
use crate::role::broker::state::connections::{Connection, Stage, Writing};
use crate::role::broker::state::messages::Stored;
use crate::role::broker::state::queues::{Cargo, Delivery};
use crate::role::broker::state::sessions::Session;
use crate::role::broker::{Change, Error, Hooks};
use crate::tuning::{FAVOURS_SPEED, apart, hot};

type Client = (Id<Connection>, Id<Session>);

pub fn transmit<B: Backend>(
    (state, aliases): (&mut State<B>, &mut Aliases<B>),
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    out: &mut [u8],
) -> usize {
    let (capacity, mut room) = (out.len(), out);
    let session =
        if let Stage::Open(session) = state.connections[id].stage { Some(session) } else { None };
    if let Some(session) = session.filter(|_| state.connections[id].writing.is_some()) {
        room = go_on(state, hooks, (id, session), room);
    }
    room = take_replies(state, id, room);
    if let Some(session) = session.filter(|_| !room.is_empty()) {
        room = deliver((state, aliases), hooks, (id, session), room);
    }
    // Clients take a PINGRESP to mean that all before it has been dealt with.
    if state.connections[id].owes_ping && state.connections.queue_ping(id).is_ok() {
        room = take_replies(state, id, room);
    }
    let connection = &mut state.connections[id];
    let has_made_room = connection.awaits_room && connection.replies.len < state.limits.reply_bytes;
    connection.awaits_room &= !has_made_room;
    if has_made_room || room.is_empty() {
        state.connections.wake(id);
    }
    state.counters.bytes_sent += (capacity - room.len()) as u64;
    capacity - room.len()
}

#[apply(hot)]
fn take_replies<'r, B: Backend>(
    state: &mut State<B>,
    id: Id<Connection>,
    room: &'r mut [u8],
) -> &'r mut [u8] {
    state.connections.replies.take(&mut state.connections.all[id].replies, room)
}

#[apply(hot)]
fn deliver<'r, B: Backend>(
    (state, aliases): (&mut State<B>, &mut Aliases<B>),
    hooks: &mut dyn Hooks,
    client @ (connection, session): Client,
    mut room: &'r mut [u8],
) -> &'r mut [u8] {
    let quota = state.connections[connection].takes.receive_maximum;
    while let queue = &state.sessions[session].queue
        && let Some(id) = queue.waiting.first()
        && !room.is_empty()
    {
        let (has_quota, delivery) = (queue.in_flight < quota, &state.queues[id]);
        if state.is_over_budget() {
            state.connections.wake(connection);
            break;
        }
        match delivery.cargo {
            Cargo::Message(_) if !has_quota && delivery.qos != QoS::AtMostOnce => break,
            Cargo::Message(message) => {
                state.effort += 1;
                if !expire(state, hooks, id) {
                    room = begin((state, aliases), hooks, client, (id, message), room);
                }
            }
            // Each of its messages must be able to leave at once, or storage would lose their order.
            Cargo::Replay(_) if !has_quota => break,
            // They leave room for live messages.
            Cargo::Replay(_) if u32::from(queue.in_flight) > state.limits.crowded_messages / 2 => {
                break;
            }
            Cargo::Replay(subscription) => {
                if !replay::step(state, hooks, subscription) {
                    wait_for_replay(state, connection);
                    break;
                }
            }
            Cargo::Released => {
                let packet = delivery.id.map(|id| PacketType::PubRel.ack(id)).unwrap_or_default();
                if state.connections.reply(connection, &packet).is_err() {
                    super::publishing::slow(state, connection);
                    break;
                }
                state.queues.send(&mut state.sessions[session].queue, id);
                room = take_replies(state, connection, room);
            }
        }
    }
    room
}

/// A replay has stopped at the budget, or for want of room, which only time can bring.
fn wait_for_replay<B: Backend>(state: &mut State<B>, connection: Id<Connection>) {
    if state.is_over_budget() {
        state.connections.wake(connection);
    } else {
        super::publishing::slow(state, connection);
    }
}

/// Writes the first delivery that waits, or as much of it as fits.
#[apply(hot)]
fn begin<'r, B: Backend>(
    (state, aliases): (&mut State<B>, &mut Aliases<B>),
    hooks: &mut dyn Hooks,
    client @ (connection, session): Client,
    (id, message): (Id<Delivery>, Id<Stored>),
    room: &'r mut [u8],
) -> &'r mut [u8] {
    let (delivery, takes) = (&state.queues[id], &state.connections[connection].takes);
    let (head, is_v5) = (state.messages.head(message), takes.properties);
    // The fixed header, two lengths and the identifier.
    let most = head.size + MAX_HEADER_LEN as u32 + 5;
    let is_plain = FAVOURS_SPEED
        && !delivery.has_begun
        && most <= wire_len(room.len()).min(takes.maximum_packet_size)
        && (!is_v5 || head.is_plain() && delivery.tags.is_none() && takes.topic_alias_maximum == 0);
    if !is_plain {
        return begin_any((state, aliases), hooks, client, (id, message), room);
    }
    let (qos, retain) = (delivery.qos, delivery.retain);
    let delivery = protocol::Delivery::new(qos, commence(state, hooks, session, id));
    let content = state.messages.get(message, 0);
    let len = plain::encode((content.topic, content.payload), delivery, retain, is_v5, room);
    conclude(state, hooks, session, (id, message));
    room.get_mut(len.unwrap_or(0)..).unwrap_or_default()
}

#[apply(apart)]
fn begin_any<'r, B: Backend>(
    (state, aliases): (&mut State<B>, &mut Aliases<B>),
    hooks: &mut dyn Hooks,
    client @ (connection, session): Client,
    (id, message): (Id<Delivery>, Id<Stored>),
    room: &'r mut [u8],
) -> &'r mut [u8] {
    let (takes, packet) =
        (state.connections[connection].takes, outgoing(state, connection, id, message));
    // [MQTT-3.3.2-6]
    let expiry = packet.message.expires_in.map(|left| left.div_ceil(1000) as u32);
    let mut writing = Writing { expiry, dup: packet.delivery.id.is_some(), ..Writing::default() };
    let size = packet.size(&writing);
    drop(packet);
    // It counts as sent [MQTT-3.1.2-25].
    if size > takes.maximum_packet_size {
        discard(state, hooks, id, Error::TooLargeForClient);
        return room;
    }
    // An alias takes three bytes, and may lengthen two lengths.
    if takes.topic_alias_maximum > 0 && size + 5 <= takes.maximum_packet_size {
        let topic = state.messages.get(message, 0).topic;
        let alias = aliases.choose((connection, &mut state.connections[connection]), topic);
        (writing.alias, writing.omits_topic) = (alias.map(|it| it.0), alias.is_some_and(|it| it.1));
    }
    commence(state, hooks, session, id);
    state.connections[connection].writing = Some(writing);
    go_on(state, hooks, client, room)
}

fn outgoing<B: Backend>(
    state: &State<B>,
    connection: Id<Connection>,
    id: Id<Delivery>,
    message: Id<Stored>,
) -> Outgoing<'_, impl Iterator<Item = u32> + Clone> {
    let (delivery, is_v5) = (&state.queues[id], state.connections[connection].is_v5());
    let identifiers = state.queues.identifiers(delivery.tags);
    Outgoing { message: state.messages.get(message, state.time.now), delivery, identifiers, is_v5 }
}

/// Writes more of the PUBLISH that has begun. If that is not the end of it, no room is left.
#[apply(apart)]
fn go_on<'r, B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, session): Client,
    room: &'r mut [u8],
) -> &'r mut [u8] {
    let (Some(mut writing), Some(id)) = (
        state.connections[connection].writing.take(),
        state.sessions[session].queue.waiting.first(),
    ) else {
        return room;
    };
    let Cargo::Message(message) = state.queues[id].cargo else { return room };
    let (packet, before) = (outgoing(state, connection, id, message), room.len());
    let (size, room) = (packet.size(&writing), packet.write(&writing, room));
    drop(packet);
    writing.done += wire_len(before - room.len());
    if writing.done < size {
        state.connections[connection].writing = Some(writing);
        state.sessions[session].queue.moved_at = state.time.instant;
    } else {
        conclude(state, hooks, session, (id, message));
    }
    room
}

/// Marks a delivery as begun, and returns the identifier that its QoS calls for.
#[apply(hot)]
fn commence<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    session: Id<Session>,
    delivery: Id<Delivery>,
) -> Option<protocol::PacketId> {
    let Delivery { qos, id, has_begun, .. } = &mut state.queues[delivery];
    *has_begun = true;
    let qos = *qos;
    if qos == QoS::AtMostOnce || id.is_some() {
        return *id;
    }
    let id = state.queues.identify(&mut state.sessions[session].queue, delivery);
    if state.sessions[session].is_durable() {
        hooks.record(&Change::Sent { delivery: delivery.number(), id });
    }
    // After a crash it must not come a second time, under another identifier.
    if qos == QoS::ExactlyOnce && state.has_storage() {
        hooks.record(&Change::Promised);
    }
    Some(id)
}

/// The last byte of a delivery has been given out.
#[apply(hot)]
fn conclude<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    session: Id<Session>,
    (id, message): (Id<Delivery>, Id<Stored>),
) {
    state.counters.publishes_sent += u64::from(!state.messages.head(message).is_figure);
    let queue = &mut state.sessions[session].queue;
    queue.moved_at = state.time.instant;
    match state.queues[id].qos {
        QoS::AtMostOnce => finish(state, hooks, id),
        _ => state.queues.send(queue, id),
    }
}
