//! How connections and sessions end, and the Wills that they leave.

use super::delivering::{count_dropped, enqueue, finish};
use super::post::{Post, Source};
use super::receivers::choose_member;
use super::routing::{report, route, start_expiry};
use super::subscribing;
use crate::engine::store::{Backend, Blobs, Id};
use crate::protocol::wire::or_empty;
use crate::protocol::{
    Codec, ConnAck, DecodeError, Notice, PacketType, PropertyId, QoS, ReasonCode, V5, V311,
};
use crate::role::broker::state::connections::{Application, Connection, Stage, Turn};
use crate::role::broker::state::messages::NEVER;
use crate::role::broker::state::queues::{Cargo, Delivery};
use crate::role::broker::state::sessions::{Presence, Session, Sessions, Will};
use crate::role::broker::state::subscriptions::Subscription;
use crate::role::broker::state::{State, owner};
use crate::role::broker::{Access, Change, Ending, Error, Event, Hooks};

/// The steps of a sweep that come at once. They clear a small session whole.
const FIRST_SWEEP: u32 = 256;

/// Takes note of a client's DISCONNECT, and says how its connection ends.
pub fn on_disconnect<B: Backend>(
    state: &mut State<B>,
    session: Id<Session>,
    Notice { reason, properties }: Notice<'_>,
) -> Ending {
    if let Some(expiry) = properties.find(PropertyId::SessionExpiryInterval) {
        let session = &mut state.sessions[session];
        // A session that ends with its connection cannot be prolonged (5.0, section 3.14.2.2.2).
        if session.expiry == 0 && expiry.number != 0 && state.settings.longest_session_expiry > 0 {
            return Error::InvalidProperty.into();
        }
        session.expiry = expiry.number.min(state.settings.longest_session_expiry);
    }
    Ending::Left(reason)
}

/// Ends a connection. Its link stays until the driver has taken its last replies.
pub fn close<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    ending: Ending,
) {
    let Some(session) = hang_up(state, hooks, id, ending) else { return };
    let Session { will, expiry, is_recorded, .. } = state.sessions[session];
    // [MQTT-3.14.4-3]
    if ending == Ending::Left(ReasonCode::SUCCESS) {
        discard_will(state, will);
        forget_will(state, hooks, session);
    }
    if expiry == 0 {
        return end_session(state, hooks, session);
    }
    if state.has_storage() && is_recorded {
        hooks.record(&Change::Left { session: session.number(), expiry });
    }
    if state.sessions[session].will.is_some_and(|will| will.delay == 0) {
        publish_will(state, hooks, session);
    }
    watch_session(state, session);
}

/// Ends a connection, and returns its session, which is offline and otherwise as it was.
pub fn hang_up<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    ending: Ending,
) -> Option<Id<Session>> {
    let Connection { stage, application, .. } = state.connections[id];
    let session = match stage {
        Stage::Unused | Stage::Closing => return None,
        Stage::New | Stage::Applying => None,
        Stage::Open(session) => Some(session),
    };
    count(state, ending);
    let (link, who) = (state.connections.link(id), state.client(id));
    hooks.notice(&Event::Closed { link, who, was_connected: session.is_some(), ending });

    let (connections, mut packet) = (&mut state.connections, [0; 8]);
    connections.relieve(id);
    if connections[id].writing.take().is_some() {
        // Nothing can follow half a packet.
        connections.replies.clear(&mut connections.all[id].replies);
        connections[id].owes_ping = false;
    } else if let Some(len) = farewell(&connections[id], ending, &mut packet) {
        // Without room for it, the close says enough.
        let _ = connections.reply(id, or_empty(packet.get(..len)));
    }
    connections.wheel.cancel(&mut connections.all, id);
    connections.wake(id);
    let connection = &mut connections[id];
    (connection.stage, connection.turn) = (Stage::Closing, Turn::Nobody);
    connection.application = Application::default();
    state.names.release(application.client_id);
    state.names.release(application.user);
    discard_will(state, application.will);

    let left = &mut state.sessions[session?];
    (left.presence, left.left_at) = (Presence::Offline, state.time.now);
    state.connections.open -= 1;
    if core::mem::take(&mut left.is_awaited) {
        state.connections.relieve_all();
    }
    session
}

fn count<B: Backend>(state: &mut State<B>, ending: Ending) {
    match ending {
        Ending::Denied(_) => state.counters.failed_logins += 1,
        Ending::Malformed(_) => state.counters.closed_for_cause += 1,
        Ending::Refused(error) => {
            state.counters.closed_for_cause += 1;
            state.last_refusal = Some(error);
        }
        _ => {}
    }
}

/// Writes the packet that tells a client why, if its version has one.
fn farewell(connection: &Connection, ending: Ending, out: &mut [u8]) -> Option<usize> {
    let is_open = matches!(connection.stage, Stage::Open(_));
    let kind = if is_open { PacketType::Disconnect } else { PacketType::ConnAck };
    let reason = match ending.reason() {
        _ if matches!(ending, Ending::Left(_) | Ending::Lost) => return None,
        reason if reason.is_failure() && reason.is_allowed_in(kind) => reason,
        _ if matches!(ending, Ending::Denied(_)) => ReasonCode::NOT_AUTHORIZED,
        ReasonCode::SERVER_SHUTTING_DOWN => ReasonCode::SERVER_UNAVAILABLE,
        _ => ReasonCode::UNSPECIFIED_ERROR,
    };
    let refusal = |reason| ConnAck { reason, ..ConnAck::default() };
    if connection.is_v5() {
        let len = match kind {
            PacketType::ConnAck => V5::encode_connack(&refusal(reason), out),
            _ => V5::encode_notice(kind, &Notice { reason, ..Notice::default() }, out),
        };
        return len.ok().filter(|&len| len as u32 <= connection.takes.maximum_packet_size);
    }
    // A CONNECT that breaks the rules of 3.1.1 gets no CONNACK [MQTT-3.1.4-1].
    let nearest = match (ending, reason) {
        _ if is_open => return None,
        (Ending::Malformed(DecodeError::ProtocolLevel | DecodeError::ProtocolName), _) => reason,
        _ if connection.stage == Stage::New => return None,
        (Ending::Malformed(_) | Ending::Refused(Error::OutOfOrder), _) => return None,
        (_, ReasonCode::BANNED | ReasonCode::BAD_AUTHENTICATION_METHOD) => {
            ReasonCode::NOT_AUTHORIZED
        }
        _ => reason,
    };
    let mut encode = |reason| V311::encode_connack(&refusal(reason), out).ok();
    encode(nearest).or_else(|| encode(ReasonCode::SERVER_UNAVAILABLE))
}

/// Sets the alarm of a session that is offline.
pub fn watch_session<B: Backend>(state: &mut State<B>, id: Id<Session>) {
    let due = state.sessions[id].expires_at().min(state.sessions[id].will_at());
    if due != NEVER {
        state.time.wake_by(state.sessions.wheel.file(&mut state.sessions.all, id, due));
    }
}

/// Lets go of the message of a Will.
pub fn discard_will<B: Backend>(state: &mut State<B>, will: Option<Will>) {
    if let Some(Will { message, .. }) = will {
        state.messages.wills.remove(state.messages.head(message).size);
        state.messages.release(message);
    }
}

fn forget_will<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Session>) {
    if state.sessions[id].will.take().is_some()
        && state.has_storage()
        && state.sessions[id].is_recorded
    {
        hooks.record(&Change::WillGone { session: id.number() });
    }
}

pub fn publish_will<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, author: Id<Session>) {
    let will @ Some(Will { message, expiry, retain, .. }) = state.sessions[author].will else {
        return;
    };
    if let Some(seconds) = expiry {
        start_expiry(state, message, u64::from(seconds) * 1000);
        state.messages.set_recorded(message, false);
    }
    let qos = state.messages.head(message).qos;
    let post = Post { source: Source::Will(message), author, qos, retain };
    if let Err(refusal) = route(state, hooks, &post) {
        report(state, hooks, &post, refusal);
    }
    discard_will(state, will);
    forget_will(state, hooks, author);
}

/// Ends a session that is offline, and publishes any Will that it still has [MQTT-3.1.2-8].
pub fn end_session<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Session>) {
    // It is no longer a receiver, even of its own Will.
    state.sessions[id].presence = Presence::Ended;
    state.last_route.forget();
    publish_will(state, hooks, id);
    if state.has_storage() && core::mem::take(&mut state.sessions[id].is_recorded) {
        hooks.record(&Change::Ended { session: id.number() });
    }
    let sessions = &mut state.sessions;
    sessions.set_kept(id, false);
    sessions.count -= 1;
    sessions.wheel.cancel(&mut sessions.all, id);
    // At the front, so that it is swept first.
    sessions.ended.insert(&mut sessions.all, id, sessions.ended.first());
    state.names.release(core::mem::take(&mut sessions[id].client_id));
    state.names.release(core::mem::take(&mut sessions[id].user));
    sweep(state, hooks, FIRST_SWEEP);
}

/// Lets go of what ended sessions held, in up to this many steps.
pub fn sweep<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, steps: u32) {
    for _ in 0..steps {
        let Some(id) = state.sessions.ended.first() else { return };
        let session = &mut state.sessions.all[id];
        if let Some(subscription) = session.subscriptions.first() {
            subscribing::remove(state, hooks, subscription);
        } else if let Some(delivery) = session.queue.first() {
            hand_over(state, hooks, delivery);
        } else if state.received.forget_some(&mut session.unreleased).is_none() {
            state.sessions.ended.remove(&mut state.sessions.all, id);
            state.sessions.all.remove(id);
        }
    }
    state.time.wake_by(0);
}

/// Ends a delivery of an ended session. One that came through a share goes to another member, unless
/// that could double a QoS 2 message [MQTT-4.8.2-5].
fn hand_over<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Delivery>) {
    let Delivery { cargo, share, qos, retain, has_begun, .. } = state.queues[id];
    let is_owed = qos == QoS::AtLeastOnce || qos == QoS::ExactlyOnce && !has_begun;
    let (Cargo::Message(message), Some(place), true) = (cargo, share, is_owed) else {
        return finish(state, hooks, id);
    };
    let topic = state.messages.get(message, 0).topic;
    let mut may_receive = |sessions: &Sessions<B>, session| {
        let who = owner(sessions, &state.connections, &state.names, session);
        session == sessions.host || hooks.authorize(&who, Access::Receive(topic))
    };
    let member = choose_member(
        &state.subscriptions,
        &state.sessions,
        &state.limits,
        place,
        &mut may_receive,
    );
    // The old delivery goes first, since the new one may need its place.
    state.messages.hold(message);
    finish(state, hooks, id);
    if let Some(member) = member {
        state.subscriptions.end_turn(member);
        state.messages.set_recorded(message, false);
        let Subscription { session, options, identifier, .. } = state.subscriptions[member];
        let mut delivery = Delivery {
            session,
            cargo,
            share,
            qos: qos.min(options.qos),
            retain,
            ..Delivery::default()
        };
        state.queues.tag(&mut delivery.tags, identifier);
        if enqueue(state, hooks, delivery, None).is_none() {
            count_dropped(state, Error::MessagesFull);
        }
    }
    state.messages.release(message);
}
