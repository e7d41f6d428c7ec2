//! SUBSCRIBE and UNSUBSCRIBE. Each filter succeeds or fails on its own.

use super::delivering::promise;
use super::replay;
use super::routing::count_refusal;
use crate::engine::store::{Backend, Id};
use crate::protocol::wire::{Writer, or_empty, wire_len};
use crate::protocol::{
    PacketId, PacketType, PropertyId, ReasonCode, Request, RetainHandling, Subscribe, Text,
    TopicFilter, Unsubscribe,
};
use crate::role::broker::state::State;
use crate::role::broker::state::connections::Connection;
use crate::role::broker::state::sessions::Session;
use crate::role::broker::state::subscriptions::Subscription;
use crate::role::broker::{Access, Change, Error, Event, Hooks};

pub fn on_subscribe<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, session): (Id<Connection>, Id<Session>),
    Subscribe { id, properties, requests }: Subscribe<'_>,
) -> Result<(), Error> {
    let identifier = properties.find(PropertyId::SubscriptionIdentifier).map_or(0, |it| it.number);
    start_answer(state, connection, PacketType::SubAck, id, requests.count())?;
    for request in requests {
        let code = match subscribe(state, hooks, session, request, identifier) {
            Ok(()) => {
                let (who, filter) = (state.owner(session), request.filter);
                hooks.notice(&Event::Subscribed { who, filter });
                ReasonCode(request.options.qos as u8)
            }
            Err(error) => {
                count_refusal(state, error);
                let (who, topic) = (state.owner(session), Text::trusted(request.filter.as_bytes()));
                hooks.notice(&Event::Refused { who, topic, error, full: None });
                match error {
                    _ if !state.connections[connection].is_v5() => ReasonCode::UNSPECIFIED_ERROR,
                    Error::NotAuthorized if !hooks.reveals_denials() => {
                        ReasonCode::UNSPECIFIED_ERROR
                    }
                    Error::TooDeep => ReasonCode::TOPIC_FILTER_INVALID,
                    _ => error.reason(),
                }
            }
        };
        state.connections.continue_reply(connection, &[code.0])?;
    }
    promise(state, hooks, session);
    Ok(())
}

pub fn on_unsubscribe<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, session): (Id<Connection>, Id<Session>),
    Unsubscribe { id, filters, .. }: Unsubscribe<'_>,
) -> Result<(), Error> {
    let has_codes = state.connections[connection].is_v5();
    let count = if has_codes { filters.count() } else { 0 };
    start_answer(state, connection, PacketType::UnsubAck, id, count)?;
    for filter in filters {
        let code = unsubscribe(state, hooks, session, filter)
            .map_or(ReasonCode::NO_SUBSCRIPTION_EXISTED, |()| ReasonCode::SUCCESS);
        if has_codes {
            state.connections.continue_reply(connection, &[code.0])?;
        }
    }
    promise(state, hooks, session);
    Ok(())
}

/// Queues a SUBACK or an UNSUBACK up to its codes, for which it reserves the room.
fn start_answer<B: Backend>(
    state: &mut State<B>,
    connection: Id<Connection>,
    kind: PacketType,
    id: PacketId,
    codes: usize,
) -> Result<(), Error> {
    let (takes, mut start) = (state.connections[connection].takes, [0; 8]);
    let mut writer = Writer::new(&mut start);
    writer.u8(kind.first_byte());
    writer.varint(wire_len(codes) + 2 + u32::from(takes.properties));
    writer.u16(id.get());
    if takes.properties {
        writer.u8(0);
    }
    let len = writer.count();
    if wire_len(len + codes) > takes.maximum_packet_size {
        return Err(Error::TooLargeForClient);
    }
    // The end of a replay can free acknowledgements that are held, and none may come between codes.
    state.connections.relieve(connection);
    // A PINGRESP may come first.
    state.connections.replies.reserve(codes + 2 * start.len()).ok_or(Error::ClientMemoryFull)?;
    state.connections.reply(connection, or_empty(start.get(..len)))
}

/// Adds a subscription or replaces it [MQTT-3.8.4-3], and starts its replay.
pub fn subscribe<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    session: Id<Session>,
    request @ Request { filter, options }: Request<'_>,
    identifier: u32,
) -> Result<(), Error> {
    state.effort += 1;
    filter.check_share().map_err(|_| Error::InvalidFilter)?;
    if state.is_restricted
        && session != state.sessions.host
        && !hooks.authorize(&state.owner(session), Access::Subscribe(filter.unshared()))
    {
        return Err(Error::NotAuthorized);
    }
    let (known, is_durable) =
        (state.subscriptions.find(session, filter), state.sessions[session].is_durable());
    if is_durable && known.is_none() && !hooks.can_record() {
        return Err(Error::StorageFull);
    }
    // A shared subscription brings none (5.0, section 4.8.2).
    let replays = match options.retain_handling {
        RetainHandling::Always => true,
        RetainHandling::IfNew => known.is_none(),
        RetainHandling::Never => false,
    } && !filter.is_shared()
        && state.messages.retained.count > 0;
    if replays {
        state.queues.reserve(1).ok_or(Error::MessagesFull)?;
    }
    let id = set(state, session, known, request, identifier)?;
    if replays {
        replay::end(state, hooks, id);
        replay::begin(state, hooks, id, filter);
    }
    if is_durable {
        let owes_replay = state.subscriptions[id].replay.map(|(place, _)| place.number());
        let session = session.number();
        hooks.record(&Change::Subscribed { session, request, identifier, owes_replay });
    }
    if replays {
        // A short replay is done at once, so that it holds the values of this moment. It leaves
        // room for live messages.
        let (count, bytes) = (state.limits.crowded_messages / 2, state.limits.crowded_bytes / 2);
        while state.subscriptions[id].replay.is_some()
            && !state.sessions[session].queue.tally.reaches(count, bytes)
            && !state.is_tight()
            && replay::step(state, hooks, id)
        {}
    }
    Ok(())
}

/// Gives a subscription its options, first adding it unless it is `known`.
pub fn set<B: Backend>(
    state: &mut State<B>,
    session: Id<Session>,
    known: Option<Id<Subscription>>,
    Request { filter, options }: Request<'_>,
    identifier: u32,
) -> Result<Id<Subscription>, Error> {
    state.last_route.forget();
    let owned = &mut state.sessions[session].subscriptions;
    let id = known.map_or_else(|| state.subscriptions.add((session, owned), filter), Ok)?;
    (state.subscriptions[id].options, state.subscriptions[id].identifier) = (options, identifier);
    Ok(id)
}

pub fn unsubscribe<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    session: Id<Session>,
    filter: TopicFilter<'_>,
) -> Result<(), Error> {
    state.effort += 1;
    let id = state.subscriptions.find(session, filter).ok_or(Error::NotFound)?;
    remove(state, hooks, id);
    if state.sessions[session].is_durable() {
        hooks.record(&Change::Unsubscribed { session: session.number(), filter });
    }
    Ok(())
}

pub fn remove<B: Backend>(state: &mut State<B>, hooks: &mut dyn Hooks, id: Id<Subscription>) {
    state.last_route.forget();
    replay::end(state, hooks, id);
    let session = state.subscriptions[id].session;
    state.subscriptions.remove(&mut state.sessions[session].subscriptions, id);
}
