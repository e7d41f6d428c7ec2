//! The retained messages that a subscription brings.
//!
//! A replay holds a place in its session's queue, so that live messages follow it. It is turned into
//! deliveries as the client takes them, and so takes no memory however many there are.

use super::delivering::{count_dropped, enqueue, finish};
use crate::engine::store::{Backend, Blobs, Id};
use crate::protocol::{QoS, TopicFilter};
use crate::role::broker::state::State;
use crate::role::broker::state::messages::Stored;
use crate::role::broker::state::queues::{Cargo, Delivery};
use crate::role::broker::state::subscriptions::Subscription;
use crate::role::broker::{Access, Change, Error, Hooks};

/// Starts a replay at the end of the queue, if any retained message could match.
pub fn begin<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Subscription>,
    filter: TopicFilter<'_>,
) {
    let Some(cursor) = state.retained.begin(filter) else { return };
    let (session, cargo) = (state.subscriptions[id].session, Cargo::Replay(id));
    match enqueue(state, hooks, Delivery { session, cargo, ..Delivery::default() }, None) {
        Some(place) => state.subscriptions[id].replay = Some((place, cursor)),
        None => state.retained.end(cursor),
    }
}

/// Ends a subscription's replay, if it has one.
pub fn end<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Subscription>) {
    if let Some((place, cursor)) = state.subscriptions[id].replay.take() {
        if state.sessions[state.subscriptions[id].session].is_durable() {
            hooks.record(&Change::Replayed { replay: place.number() });
        }
        state.retained.end(cursor);
        finish(state, hooks, place);
    }
}

/// Searches on until a message is queued before the replay, or that is over. It says whether either
/// happened, and not the end of the budget or of the room.
pub fn step<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Subscription>) -> bool {
    while let Some((place, mut cursor)) = state.subscriptions[id].replay {
        if state.is_over_budget() || state.queues.reserve_one().is_none() {
            return false;
        }
        // A large budget is for the copies of messages, which cost far less than these steps.
        state.effort += 1 + u32::from(state.limits.budget >> 12);
        let level = |depth| state.subscriptions.level(id, depth);
        let found = state.retained.message_at(cursor, level);
        let has_more = state.retained.advance(&mut cursor, level);
        state.subscriptions[id].replay = Some((place, cursor));
        let found = found.filter(|&message| {
            let is_restored = state.has_storage() && state.queues[place].has_begun;
            !(is_restored && hooks.has_passed(place.number(), message.number()))
                && is_wanted(state, hooks, id, message)
        });
        if let Some(message) = found {
            deliver(state, hooks, id, message, place);
        }
        if !has_more {
            end(state, hooks, id);
        }
        if found.is_some() {
            break;
        }
    }
    true
}

fn is_wanted<B: Backend>(
    state: &State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Subscription>,
    message: Id<Stored>,
) -> bool {
    let Subscription { session, options, .. } = state.subscriptions[id];
    let content = || state.messages.get(message, 0);
    // [MQTT-3.8.3-3]
    let is_own =
        || content().author.as_bytes() == state.names.get(state.sessions[session].client_id);
    !(state.messages.head(message).has_expired(state.time.now) || options.no_local && is_own())
        && (!state.is_restricted
            || session == state.sessions.host
            || hooks.authorize(&state.owner(session), Access::Receive(content().topic)))
}

fn deliver<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Subscription>,
    message: Id<Stored>,
    place: Id<Delivery>,
) {
    let Subscription { session, options, identifier, .. } = state.subscriptions[id];
    let (qos, cargo) = (options.qos.min(state.messages.head(message).qos), Cargo::Message(message));
    let mut delivery = Delivery { session, cargo, qos, retain: true, ..Delivery::default() };
    let tagged = state.queues.tag(&mut delivery.tags, identifier);
    if tagged.and_then(|()| enqueue(state, hooks, delivery, Some(place))).is_none() {
        count_dropped(state, Error::MessagesFull);
    } else if qos != QoS::AtMostOnce && state.sessions[session].is_durable() {
        hooks.record(&Change::Passed { replay: place.number(), message: message.number() });
    }
}
