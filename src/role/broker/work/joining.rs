//! A client that has been accepted gets its session.

use super::answer::Answer;
use super::delivering::record_message;
use super::ending::{close, discard_will, end_session};
use super::upkeep::{judge_session, watch_connection};
use crate::engine::store::{Backend, Blobs, Id};
use crate::protocol::properties::Entry;
use crate::protocol::{Codec, ConnAck, PropertyId, ReasonCode, V5, V311, Version};
use crate::role::broker::state::State;
use crate::role::broker::state::connections::{Application, Connection, Stage, Turn};
use crate::role::broker::state::sessions::{Presence, Session, Will};
use crate::role::broker::{Change, Ending, Error, Event, Hooks, KeptWill};

/// Makes up an identifier that no session has [MQTT-3.1.3-6].
fn assign_id<B: Backend>(state: &mut State<B>, id: Id<Connection>) -> Result<(), Error> {
    let mut name = *b"auto0000000000000000";
    let mut number = state.connections[id].generation;
    loop {
        let mixed = state.names.hash(number ^ state.settings.seed, &state.time.now.to_le_bytes());
        let mut bits = u64::from(number) << 32 | u64::from(mixed);
        for digit in name.iter_mut().skip(4).rev() {
            let nibble = bits as u8 & 15;
            (*digit, bits) =
                (if nibble < 10 { b'0' + nibble } else { b'a' - 10 + nibble }, bits >> 4);
        }
        if state.sessions.find(&state.names, &name).is_none() {
            state.connections[id].application.client_id = state.store_name(&name)?;
            return Ok(());
        }
        number = number.wrapping_add(1);
    }
}

/// Any session with a client's identifier, and whether it resumes that; or what stands in its way.
fn check_room<B: Backend>(
    state: &State<B>,
    hooks: &dyn Hooks,
    &Application { client_id, user, clean_start, expiry, .. }: &Application,
) -> Result<(Option<Id<Session>>, bool), Error> {
    let known = state.sessions.find(&state.names, state.names.get(client_id));
    let old = known.map(|known| &state.sessions[known]);
    if old.is_some_and(|old| state.names.get(old.user) != state.names.get(user)) {
        return Err(Error::OtherOwner);
    }
    if state.connections.open >= state.limits.clients && !old.is_some_and(Session::is_present) {
        return Err(Error::TooManyClients);
    }
    let was_kept = old.is_some_and(|old| old.is_kept);
    if expiry > 0 && !was_kept {
        if state.sessions.kept >= state.limits.kept_sessions {
            return Err(Error::TooManySessions);
        }
        if state.has_storage() && !hooks.can_record() {
            return Err(Error::StorageFull);
        }
    }
    Ok((known, was_kept && !clean_start))
}

/// Answers a CONNECT that authentication has passed, with any last Authentication Data.
pub fn accept<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    data: &[u8],
) -> Result<(), Error> {
    let is_assigned = state.connections[id].application.client_id.is_empty();
    if is_assigned {
        assign_id(state, id)?;
    }
    // Alarms ring late, and its time may be up already.
    let client_id = state.names.get(state.connections[id].application.client_id);
    if let Some(known) = state.sessions.find(&state.names, client_id)
        && !state.sessions[known].is_present()
    {
        judge_session(state, hooks, known);
    }
    let Connection { application: asked, keep_alive: asked_keep_alive, takes, .. } =
        state.connections[id];
    let (limits, settings) = (&state.limits, &state.settings);
    let application =
        Application { expiry: asked.expiry.min(settings.longest_session_expiry), ..asked };
    let keep_alive = match settings.longest_keep_alive {
        longest @ 1.. if takes.properties && !(1..=longest).contains(&asked_keep_alive) => longest,
        _ => asked_keep_alive,
    };
    let (known, session_present) = check_room(state, hooks, &application)?;

    let number = |id, number, is_stated: bool| is_stated.then_some(Entry::number(id, number));
    let assigned =
        Entry::bytes(PropertyId::AssignedClientIdentifier, state.names.get(asked.client_id));
    let entries = [
        number(PropertyId::ReceiveMaximum, limits.receive_maximum.into(), true),
        number(PropertyId::TopicAliasMaximum, limits.aliases.into(), limits.aliases > 0),
        number(PropertyId::MaximumPacketSize, limits.packet_bytes, true),
        number(PropertyId::ServerKeepAlive, keep_alive.into(), keep_alive != asked_keep_alive),
        number(
            PropertyId::SessionExpiryInterval,
            application.expiry,
            application.expiry != asked.expiry,
        ),
        is_assigned.then_some(assigned),
    ];
    let mut answer = Answer::BLANK;
    answer.make((state, id), &entries, data, &|properties, out| {
        let connack = ConnAck { session_present, reason: ReasonCode::SUCCESS, properties };
        if takes.properties {
            V5::encode_connack(&connack, out)
        } else {
            V311::encode_connack(&connack, out)
        }
    })?;
    // Once the connection is open, a refusal would be a DISCONNECT without a CONNACK [MQTT-3.14.0-1].
    answer.reserve(state)?;

    let session = seize_session(state, hooks, known, session_present, &application)?;
    let connection = &mut state.connections[id];
    connection.takes.receive_maximum = takes.receive_maximum.min(state.limits.send_maximum);
    (connection.keep_alive, connection.heard_at) = (keep_alive, state.time.instant);
    (connection.stage, connection.turn) = (Stage::Open(session), Turn::Nobody);
    connection.application = Application::default();
    connection.inherited_ids = state.sessions[session].unreleased.count;
    join(state, hooks, (id, session), &application);
    let version = if takes.properties { Version::V5 } else { Version::V311 };
    let (link, who) = (state.connections.link(id), state.owner(session));
    hooks.notice(&Event::Connected { link, who, version, session_present });
    answer.send(state, id)
}

/// Ends any connection of the same client [MQTT-3.1.4-3], and returns its session or a new one, which
/// takes over the application's names.
fn seize_session<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    known: Option<Id<Session>>,
    resumes: bool,
    application: &Application,
) -> Result<Id<Session>, Error> {
    if let Some(known) = known {
        let Session { presence, is_orphan, is_kept, .. } = state.sessions[known];
        if let Presence::Online(old) = presence {
            close(state, hooks, old, Ending::Dismissed(ReasonCode::SESSION_TAKEN_OVER));
        }
        // Its client is back in time [MQTT-3.1.3-9].
        if resumes || is_orphan {
            discard_will(state, state.sessions[known].will);
            state.sessions[known].will = None;
        }
        if resumes {
            state.names.release(application.client_id);
            state.names.release(application.user);
            return Ok(known);
        }
        if is_kept || is_orphan {
            end_session(state, hooks, known);
            if state.has_storage() {
                hooks.record(&Change::Promised);
            }
        }
    }
    let Application { client_id, user, .. } = *application;
    state.sessions.add(&state.names, client_id, user).ok_or(Error::TooManyClients)
}

fn join<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, id): (Id<Connection>, Id<Session>),
    &Application { expiry, will, .. }: &Application,
) {
    state.connections.open += 1;
    state.connections.most_open = state.connections.most_open.max(state.connections.open);
    state.counters.connects += 1;
    watch_connection(state, connection);
    state.sessions.wheel.cancel(&mut state.sessions.all, id);
    state.sessions.set_kept(id, expiry > 0);
    let has_storage = state.has_storage();
    let session = &mut state.sessions[id];
    (session.presence, session.is_orphan) = (Presence::Online(connection), false);
    (session.expiry, session.will, session.queue.moved_at) = (expiry, will, state.time.instant);
    state.queues.rewind(&mut session.queue);
    let quota = state.connections[connection].takes.receive_maximum;
    state.queues.hasten_releases(&mut session.queue, quota);
    session.is_recorded |= has_storage && (expiry > 0 || will.is_some() && hooks.can_record());
    if has_storage && session.is_recorded {
        let will = will.map(|Will { message, delay, expiry, retain }| {
            record_message(state, hooks, message);
            KeptWill { message: message.number(), retain, delay, expiry }
        });
        let (session, who) = (id.number(), state.owner(id));
        hooks.record(&Change::Joined {
            session,
            client_id: who.client_id,
            user: who.user,
            expiry,
            will,
        });
        hooks.record(&Change::Promised);
    }
}
