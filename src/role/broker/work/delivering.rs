//! A delivery's life: it joins a queue, is acknowledged, and leaves.

use crate::engine::store::{Backend, Id};
use crate::protocol::{Ack, PacketId, PacketType, QoS};
use crate::role::broker::state::State;
use crate::role::broker::state::connections::Connection;
use crate::role::broker::state::messages::Stored;
use crate::role::broker::state::queues::{Cargo, Delivery};
use crate::role::broker::state::sessions::{Presence, Session};
use crate::role::broker::{Change, Error, Event, Hooks};
use crate::tuning::{hot, hot_shared};

/// Adds a delivery to its session's queue, before `next` or last. Without room, it lets the tags go.
#[apply(hot_shared)]
pub fn enqueue<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    delivery: Delivery,
    next: Option<Id<Delivery>>,
) -> Option<Id<Delivery>> {
    let session = &mut state.sessions.all[delivery.session];
    let Some(id) = state.queues.insert(&mut session.queue, delivery, next) else {
        state.queues.untag(delivery.tags);
        return None;
    };
    if session.queue.tally.count == 0 {
        (session.queue.moved_at, session.is_reported) = (state.time.instant, false);
    }
    let was_full = session.is_full(&state.limits);
    session.queue.tally.add(match delivery.cargo {
        Cargo::Message(message) => {
            state.messages.hold(message);
            state.messages.head(message).size
        }
        _ => 0,
    });
    if let Some(share) = delivery.share {
        state.subscriptions.tree.pin(share);
    }
    if let Presence::Online(connection) = session.presence {
        state.connections.wake(connection);
    }
    let is_to_record = delivery.qos != QoS::AtMostOnce && session.is_durable();
    if session.is_crowded(&state.limits) {
        state.sessions.full += u32::from(!was_full && session.is_full(&state.limits));
        if !core::mem::replace(&mut session.is_reported, true) {
            hooks.notice(&Event::Crowded(state.owner(delivery.session)));
        }
    }
    if is_to_record {
        record_queued(state, hooks, id);
    }
    Some(id)
}

fn record_queued<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Delivery>) {
    let Delivery { session, cargo: Cargo::Message(message), qos, retain, tags, .. } =
        state.queues[id]
    else {
        return;
    };
    record_message(state, hooks, message);
    let (delivery, session, message) = (id.number(), session.number(), message.number());
    hooks.record(&Change::Queued { delivery, session, message, qos, retain });
    for identifier in state.queues.identifiers(tags) {
        hooks.record(&Change::Tagged { delivery, identifier });
    }
}

/// Makes sure that storage knows a message.
pub fn record_message<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Stored>) {
    if !state.messages.set_recorded(id, true) {
        let content = state.messages.get(id, state.time.now);
        hooks.record(&Change::Stored { message: id.number(), content });
    }
}

/// Ends a delivery, however far it has come.
#[apply(hot_shared)]
pub fn finish<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Delivery>) {
    let session = &mut state.sessions[state.queues[id].session];
    let delivery = state.queues.remove(&mut session.queue, id);
    if delivery.qos != QoS::AtMostOnce && session.is_durable() {
        hooks.record(&Change::Done { delivery: id.number() });
    }
    unload(state, &delivery, 1);
}

/// Ends a delivery that its receiver will never get, and counts that.
pub fn discard<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Delivery>,
    why: Error,
) {
    if !matches!(state.queues[id].cargo, Cargo::Message(it) if state.messages.head(it).is_figure) {
        count_dropped(state, why);
    }
    finish(state, hooks, id);
}

pub fn count_dropped<B: Backend>(state: &mut State<B>, why: Error) {
    state.counters.dropped += 1;
    state.last_refusal = Some(why);
}

/// Ends a delivery if its message has expired before any of it was sent [MQTT-3.3.2-5].
#[apply(hot)]
pub fn expire<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Delivery>) -> bool {
    let has_expired = state.messages.expiring > 0
        && matches!(state.queues[id], Delivery { cargo: Cargo::Message(message), has_begun: false, .. }
            if state.messages.head(message).has_expired(state.time.now));
    if has_expired {
        finish(state, hooks, id);
        state.counters.expired_messages += 1;
    }
    has_expired
}

/// Lets go of what a delivery carried, and of `count` places in its queue.
#[apply(hot)]
fn unload<B: Backend>(state: &mut State<B>, delivery: &Delivery, count: u32) {
    let session = &mut state.sessions.all[delivery.session];
    let was_full = session.is_full(&state.limits);
    session.queue.tally.count -= count;
    if let Cargo::Message(message) = delivery.cargo {
        let bytes = &mut session.queue.tally.bytes;
        *bytes = bytes.wrapping_sub(state.messages.head(message).size);
        state.messages.release(message);
    }
    if let Some(share) = delivery.share {
        state.subscriptions.tree.unpin(share);
    }
    if was_full && !session.is_full(&state.limits) {
        state.sessions.full -= 1;
    }
    if session.is_awaited && !session.is_crowded(&state.limits) {
        session.is_awaited = false;
        state.connections.relieve_all();
    }
}

/// Handles a PUBACK, a PUBREC or a PUBCOMP.
#[apply(hot)]
pub fn on_acknowledgement<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, session): (Id<Connection>, Id<Session>),
    kind: PacketType,
    ack: Ack<'_>,
) -> Result<(), Error> {
    let queue = &mut state.sessions[session].queue;
    let wants_release = kind == PacketType::PubRec && !ack.reason.is_failure();
    let found = state.queues.find(queue, kind, ack.id);
    // It answers an earlier transmission of what is being sent again, and so will come again.
    if state.connections[connection].writing.is_some() && found == queue.waiting.first() {
        return Ok(());
    }
    if let Some(id) = found {
        queue.moved_at = state.time.instant;
        if !queue.waiting.is_empty() {
            state.connections.wake(connection);
        }
        match state.queues[id].awaits() {
            PacketType::PubRec if wants_release => release(state, hooks, session, id),
            PacketType::PubComp if wants_release => {}
            awaited if awaited == kind => finish(state, hooks, id),
            _ => return Err(Error::OutOfOrder),
        }
    }
    if wants_release { send_release(state, hooks, (connection, session), ack.id) } else { Ok(()) }
}

#[apply(hot)]
fn release<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    session: Id<Session>,
    id: Id<Delivery>,
) {
    let was = state.queues.release(&mut state.sessions[session].queue, id);
    if state.sessions[session].is_durable() {
        hooks.record(&Change::Released { delivery: id.number() });
    }
    unload(state, &was, 0);
}

#[apply(hot)]
fn send_release<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, session): (Id<Connection>, Id<Session>),
    id: PacketId,
) -> Result<(), Error> {
    promise(state, hooks, session);
    state.connections.reply(connection, &PacketType::PubRel.ack(id))
}

/// Has the driver keep back the next reply to a durable session until storage has caught up.
#[inline]
pub fn promise<B: Backend>(state: &State<B>, hooks: &mut dyn Hooks, session: Id<Session>) {
    if state.sessions[session].is_durable() {
        hooks.record(&Change::Promised);
    }
}
