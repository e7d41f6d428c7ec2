//! A client's PUBLISH and PUBREL. QoS 2 is routed at once, and its identifier kept until the PUBREL.

use super::delivering::promise;
use super::post::{Post, Refusal, Source};
use super::routing::{report, route};
use super::upkeep::watch_connection;
use crate::engine::store::{Backend, Id};
use crate::protocol::{
    Codec, Delivery, PacketId, PacketType, PropertyId, Publish, QoS, ReasonCode, V5, V311, plain,
};
use crate::role::broker::state::State;
use crate::role::broker::state::aliases::Aliases;
use crate::role::broker::state::connections::Connection;
use crate::role::broker::state::messages::Draft;
use crate::role::broker::state::sessions::Session;
use crate::role::broker::{Change, Ending, Error, Hooks};
use crate::tuning::{FAVOURS_SPEED, hot};

/// A slowed client tries again after this many milliseconds at the latest.
const RELIEF: u64 = 100;
/// A search through so many runs of identifiers counts as much as a packet.
const RUNS_PER_STEP: u16 = 32;

/// Whether a packet has been handled.
#[derive(Clone, Copy, PartialEq)]
pub enum Handled {
    Yes,
    /// It must be offered again, once its connection is ready.
    Later,
}

type Client = (Id<Connection>, Id<Session>);

#[apply(hot)]
pub fn on_publish<B: Backend>(
    (state, aliases): (&mut State<B>, &mut Aliases<B>),
    hooks: &mut dyn Hooks,
    client: Client,
    first: u8,
    body: &[u8],
) -> Result<Handled, Ending> {
    let connection = &mut state.connections[client.0];
    let is_v5 = connection.is_v5();
    let (topic, publish, payload) = match FAVOURS_SPEED.then(|| plain::decode(first, body, is_v5)) {
        Some(Some(plain)) => plain,
        _ => {
            let decode = if is_v5 { V5::decode_publish } else { V311::decode_publish };
            let (publish, payload) = decode(first, body)?;
            // [MQTT-3.3.4-6]
            if publish.properties.has(PropertyId::SubscriptionIdentifier) {
                return Err(Error::InvalidProperty.into());
            }
            let topic = match publish.properties.find(PropertyId::TopicAlias) {
                Some(it) => {
                    aliases.resolve((client.0, connection), it.number as u16, publish.topic)?
                }
                None => publish.topic.ok_or(Error::InvalidTopic)?,
            };
            (topic, publish, payload)
        }
    };
    let Publish { delivery, retain, properties, .. } = publish;
    let (qos, author) = (delivery.qos(), client.1);
    let draft = Draft::new((topic, payload), qos, properties, PropertyId::TopicAlias);
    let post = Post { source: Source::Published(&draft), author, qos, retain };
    let handled = accept(state, hooks, client, &post, delivery);
    state.counters.publishes_received += u64::from(handled != Ok(Handled::Later));
    Ok(handled?)
}

#[apply(hot)]
fn accept<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    client @ (connection, session): Client,
    post: &Post<'_>,
    delivery: Delivery,
) -> Result<Handled, Error> {
    // It comes again after the refused one, and so keeps its order.
    if delivery != Delivery::AtMostOnce && state.connections[connection].refusal.is_some() {
        return Ok(Handled::Yes);
    }
    let mut result = Ok(());
    if let Delivery::ExactlyOnce(id) = delivery {
        let (ids, is_v5) =
            (&mut state.sessions[session].unreleased, state.connections[connection].is_v5());
        state.effort += u32::from(ids.run_count / RUNS_PER_STEP);
        if state.received.contains(ids, id) {
            state.counters.qos2_received += 1;
            state.counters.qos2_repeated += 1;
            promise(state, hooks, session);
            state.connections.acknowledge(connection, &PacketType::PubRec.ack(id))?;
            return Ok(Handled::Yes);
        }
        let inherited = state.connections[connection].inherited_ids;
        if is_v5 && ids.count.saturating_sub(inherited) >= state.limits.receive_maximum {
            return Err(Error::ReceiveMaximumExceeded);
        }
        if state.sessions[session].is_durable() && !hooks.can_record() {
            result = Err(Error::StorageFull.into());
        } else if state.received.insert(&mut state.sessions[session].unreleased, id).is_none() {
            result = Err(Error::MessagesFull.into());
        }
    }
    let crowded = match result.and_then(|()| route(state, hooks, post)) {
        Ok(crowded) => crowded,
        Err(refusal) => return refuse(state, hooks, client, post, delivery.id(), refusal),
    };
    if let Some(receiver) = crowded {
        wait_for(state, connection, receiver);
    }
    match delivery {
        Delivery::AtMostOnce => {}
        Delivery::AtLeastOnce(id) => {
            state.connections.acknowledge(connection, &PacketType::PubAck.ack(id))?;
        }
        Delivery::ExactlyOnce(id) => {
            state.counters.qos2_received += 1;
            if state.sessions[session].is_durable() {
                hooks.record(&Change::Received { session: session.number(), id });
                hooks.record(&Change::Promised);
            }
            state.connections.acknowledge(connection, &PacketType::PubRec.ack(id))?;
        }
    }
    Ok(Handled::Yes)
}

fn wait_for<B: Backend>(state: &mut State<B>, connection: Id<Connection>, receiver: Id<Session>) {
    state.counters.slowed += 1;
    state.sessions[receiver].is_awaited = true;
    slow(state, connection);
}

/// Holds a connection's acknowledgements, and makes it ready again soon.
pub fn slow<B: Backend>(state: &mut State<B>, connection: Id<Connection>) {
    if !state.connections.has_slowed() {
        state.time.next_relief = state.time.now + RELIEF;
        state.time.wake_by(state.time.next_relief);
    }
    state.connections.slow(connection);
}

#[cold]
fn refuse<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, session): Client,
    post: &Post<'_>,
    id: Option<PacketId>,
    refusal: Refusal,
) -> Result<Handled, Error> {
    let is_qos2 = post.qos == QoS::ExactlyOnce;
    if let Some(id) = id.filter(|_| is_qos2) {
        state.received.remove(&mut state.sessions[session].unreleased, id);
    }
    // Room is coming. But a client that owes acknowledgements must be read, for they may be what
    // makes it.
    if let Some(full) = refusal.full
        && state.sessions[full].is_moving(state.time.instant)
        && state.sessions[session].queue.in_flight == 0
    {
        wait_for(state, connection, full);
        return Ok(Handled::Later);
    }
    report(state, hooks, post, refusal);
    let (Some(id), error) = (id, refusal.error) else { return Ok(Handled::Yes) };
    state.counters.qos2_refused += u64::from(is_qos2 && error != Error::NotAuthorized);
    let kind = if is_qos2 { PacketType::PubRec } else { PacketType::PubAck };
    match (state.connections[connection].is_v5(), error) {
        (true, _) => {
            state.connections.acknowledge(connection, &failure(kind, id, error.reason()))?
        }
        // 3.1.1 cannot say no. To close would only bring the same message again [MQTT-3.3.5-2].
        (false, Error::NotAuthorized) => {
            state.connections.acknowledge(connection, &kind.ack(id))?
        }
        // Only a new connection makes the client send it again.
        (false, _) if state.sessions[session].queue.tally.count == 0 => return Err(error),
        // But its own queue may be what is full, and it would send this before any acknowledgement
        // on each new connection too.
        (false, _) => {
            state.connections[connection].refusal = Some(error);
            watch_connection(state, connection);
        }
    }
    Ok(Handled::Yes)
}

fn failure(kind: PacketType, id: PacketId, reason: ReasonCode) -> [u8; 5] {
    let [first, _, high, low] = kind.ack(id);
    [first, 3, high, low, reason.0]
}

#[apply(hot)]
pub fn on_release<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, session): Client,
    id: PacketId,
) -> Result<(), Error> {
    let ids = &mut state.sessions[session].unreleased;
    state.effort += u32::from(ids.run_count / RUNS_PER_STEP);
    let was_known = state.received.remove(ids, id).ok_or(Error::MessagesFull)?;
    if was_known && state.sessions[session].is_durable() {
        hooks.record(&Change::Completed { session: session.number(), id });
    }
    promise(state, hooks, session);
    if was_known || !state.connections[connection].is_v5() {
        return state.connections.reply(connection, &PacketType::PubComp.ack(id));
    }
    let unknown = failure(PacketType::PubComp, id, ReasonCode::PACKET_IDENTIFIER_NOT_FOUND);
    state.connections.reply(connection, &unknown)
}
