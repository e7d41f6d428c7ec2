//! Timers and sweeps, a budget's worth at a time.

use super::delivering::expire;
use super::ending::{close, end_session, publish_will, sweep, watch_session};
use crate::engine::store::{Backend, Id};
use crate::protocol::ReasonCode;
use crate::role::broker::state::State;
use crate::role::broker::state::connections::{Connection, Stage};
use crate::role::broker::state::messages::NEVER;
use crate::role::broker::state::sessions::Session;
use crate::role::broker::{Change, Ending, Event, Hooks};

/// The most milliseconds for which a refused 3.1.1 client stays to empty its queue.
const LINGER: u32 = 3000;

/// Does what is due, and notes when more will be.
pub fn run<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks) {
    let now = state.time.now;
    state.time.next_upkeep = NEVER;
    if state.time.next_relief <= now {
        state.connections.relieve_all();
    }
    while !state.is_over_budget() {
        state.effort += 1;
        if let Some(id) = state.connections.wheel.pop(&mut state.connections.all, now) {
            judge_connection(state, hooks, id);
        } else if let Some(id) = state.sessions.wheel.pop(&mut state.sessions.all, now) {
            judge_session(state, hooks, id);
        } else {
            break;
        }
    }
    sweep(state, hooks, state.limits.budget.into());
    if state.messages.expiring > 0 {
        if state.time.next_search <= now {
            search_expired(state, hooks);
        }
        state.time.wake_by(state.time.next_search);
    }
    if state.connections.has_slowed() {
        state.time.wake_by(state.time.next_relief);
    }
    state.time.wake_by(state.connections.wheel.next_due().min(state.sessions.wheel.next_due()));
}

/// The milliseconds that are left to a connection, if there is any limit.
fn time_left<B: Backend>(state: &State<B>, id: Id<Connection>) -> Option<u32> {
    let Connection { stage, keep_alive, heard_at, .. } = state.connections[id];
    let allowed = match stage {
        _ if state.connections[id].refusal.is_some() => return Some(0),
        Stage::Open(_) if keep_alive == 0 => return None,
        // [MQTT-3.1.2-22]
        Stage::Open(_) => u32::from(keep_alive) * 1500,
        _ => state.settings.handshake_ms,
    };
    Some(allowed.saturating_sub(state.time.instant.since(heard_at)))
}

/// Sets the alarm of a connection.
pub fn watch_connection<B: Backend>(state: &mut State<B>, id: Id<Connection>) {
    let (left, connections) = (time_left(state, id), &mut state.connections);
    match left {
        None => connections.wheel.cancel(&mut connections.all, id),
        Some(left) => {
            let due = state.time.now + u64::from(left);
            state.time.wake_by(connections.wheel.file(&mut connections.all, id, due));
        }
    }
}

fn judge_connection<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Connection>) {
    let Connection { stage, refusal, heard_at, .. } = state.connections[id];
    match (stage, refusal) {
        (Stage::Open(session), Some(error))
            if state.sessions[session].queue.tally.count == 0
                || state.time.instant.since(heard_at) >= LINGER =>
        {
            close(state, hooks, id, error.into())
        }
        _ if refusal.is_some() || time_left(state, id) != Some(0) => watch_connection(state, id),
        (Stage::Open(_), _) => {
            close(state, hooks, id, Ending::Dismissed(ReasonCode::KEEP_ALIVE_TIMEOUT))
        }
        _ => close(state, hooks, id, Ending::HandshakeTimeout),
    }
}

/// Publishes the Will of a session that is offline, or ends the session, if that is due.
pub fn judge_session<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Session>) {
    let session = &state.sessions[id];
    if session.expires_at() <= state.time.now {
        if session.is_kept {
            state.counters.expired_sessions += 1;
            hooks.notice(&Event::Expired(state.owner(id)));
        }
        return end_session(state, hooks, id);
    }
    if session.will_at() <= state.time.now {
        publish_will(state, hooks, id);
    }
    watch_session(state, id);
}

/// Goes on through every delivery and retained message, and lets go of those that have expired. None
/// would be sent in any case; this only frees their memory.
fn search_expired<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks) {
    let places = state.queues.deliveries.places().max(state.retained.tree.nodes.places());
    let start = state.time.searched;
    state.time.searched = places.min(start.saturating_add(state.limits.budget.into()));
    for place in start..state.time.searched {
        if let Some((delivery, _)) = state.queues.deliveries.at(place) {
            expire(state, hooks, delivery);
        }
        if let Some((node, shelf)) = state.retained.tree.nodes.at(place)
            && let Some(message) = shelf.tenant.message
            && state.messages.head(message).has_expired(state.time.now)
        {
            if state.has_storage() {
                hooks.record(&Change::Cleared { topic: state.messages.get(message, 0).topic });
            }
            state.retained.clear(&mut state.messages, node);
        }
    }
    if state.time.searched == places {
        // The pause grows with the work, which so stays a small share of the time.
        (state.time.searched, state.time.next_search) =
            (0, state.time.now + 1000 + places as u64 / 64);
    }
}
