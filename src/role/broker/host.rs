//! The calls of the program that runs a broker. It publishes and subscribes without a socket.

use core::fmt;

use super::state::State;
use super::state::connections::Turn;
use super::state::messages::{Draft, is_figure};
use super::state::queues::Cargo;
use super::state::sessions::Presence;
use super::work::delivering::{expire, finish};
use super::work::post::{Post, Source};
use super::work::routing::{report, route};
use super::work::{ending, handshake, replay, subscribing};
use super::{Ending, Error, Hooks, Identity, Link, Verdict};
use crate::engine::store::Backend;
use crate::protocol::properties::IdSet;
use crate::protocol::wire::{copy_off, wire_len};
use crate::protocol::{
    PacketType, Properties, PropertyId, QoS, ReasonCode, Request, SubscribeOptions, TopicFilter,
    TopicName,
};

/// A message from the program, or for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// Its topic.
    pub topic: TopicName<'a>,
    /// Its payload.
    pub payload: &'a [u8],
    /// Its properties. One for the program has no Message Expiry Interval.
    pub properties: Properties<'a>,
    /// Its QoS.
    pub qos: QoS,
    /// Whether it is to be retained; or for the program, whether it was, and so may be old.
    pub retain: bool,
}

impl<'a> Message<'a> {
    /// One without properties, that is not retained.
    pub fn new<T: AsRef<[u8]> + ?Sized>(
        topic: &'a T,
        payload: &'a [u8],
        qos: QoS,
    ) -> Result<Self, Error> {
        let topic = TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        Ok(Self { topic, payload, properties: Properties::NONE, qos, retain: false })
    }

    /// The same, to be retained.
    #[must_use]
    pub fn retained(self) -> Self {
        Self { retain: true, ..self }
    }
}

/// A client's session, as an operator sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SessionView<'a> {
    /// Its owner.
    pub who: Identity<'a>,
    /// Its connection, if it has one.
    pub link: Option<Link>,
    /// The messages in its queue.
    pub messages: u32,
    /// Their bytes.
    pub bytes: u32,
    /// Whether it loses QoS 0, and slows publishers.
    pub is_crowded: bool,
    /// Whether messages for it are refused.
    pub is_full: bool,
}

/// The program's own way into a broker. It has a session like any client's, and is not subject to
/// [`authorize`](Hooks::authorize).
pub struct Host<'h, B: Backend> {
    pub(super) state: &'h mut State<B>,
    pub(super) hooks: &'h mut dyn Hooks,
}

impl<B: Backend> Host<'_, B> {
    /// Publishes a message. At QoS 1 or 2, every receiver gets it, or it is refused and none does.
    pub fn publish(&mut self, message: &Message<'_>) -> Result<(), Error> {
        const OURS: IdSet =
            IdSet::of(&[PropertyId::TopicAlias, PropertyId::SubscriptionIdentifier]);
        let Message { topic, payload, properties, qos, retain } = *message;
        if !properties.survey(PacketType::Publish.into()).is_ok_and(|ids| !ids.meets(OURS)) {
            return Err(Error::InvalidProperty);
        }
        let len = topic.as_bytes().len().saturating_add(properties.as_bytes().len());
        if wire_len(len.saturating_add(payload.len())) > self.state.limits.packet_bytes {
            return Err(Error::PacketTooLarge);
        }
        let draft = Draft::new((topic, payload), qos, properties, PropertyId::TopicAlias);
        let post = Post {
            source: Source::Published(&draft),
            author: self.state.sessions.host,
            qos,
            retain,
        };
        let before = (self.state.counters.dropped, self.state.last_refusal);
        let routed = route(self.state, self.hooks, &post);
        if qos == QoS::AtMostOnce && is_figure(topic.as_bytes()) {
            (self.state.counters.dropped, self.state.last_refusal) = before;
        }
        routed.map(drop).map_err(|refusal| {
            report(self.state, self.hooks, &post, refusal);
            refusal.error
        })
    }

    /// Subscribes, or changes a subscription. Its messages wait for [`next_message`](Self::next_message).
    pub fn subscribe(
        &mut self,
        filter: impl AsRef<[u8]>,
        options: impl Into<SubscribeOptions>,
    ) -> Result<(), Error> {
        let filter = TopicFilter::new(&filter).map_err(|_| Error::InvalidFilter)?;
        let (request, session) =
            (Request { filter, options: options.into() }, self.state.sessions.host);
        if request.options.no_local && filter.is_shared() {
            return Err(Error::InvalidFilter);
        }
        subscribing::subscribe(self.state, self.hooks, session, request, 0)
    }

    /// Ends a subscription.
    pub fn unsubscribe(&mut self, filter: impl AsRef<[u8]>) -> Result<(), Error> {
        let filter = TopicFilter::new(&filter).map_err(|_| Error::InvalidFilter)?;
        subscribing::unsubscribe(self.state, self.hooks, self.state.sessions.host, filter)
    }

    /// Moves the program's next message into `buffer`, so that the program is free to publish while
    /// it reads. A buffer of [`longest_message`](super::Limits::longest_message) holds any
    /// message; one that does not fit stays. A long search of retained messages may give none for
    /// now.
    pub fn next_message<'b>(&mut self, buffer: &'b mut [u8]) -> Result<Option<Message<'b>>, Error> {
        let (session, state) = (self.state.sessions.host, &mut *self.state);
        state.effort = 0;
        let (id, message) = loop {
            let Some(id) = state.sessions[session].queue.waiting.first() else { return Ok(None) };
            let cargo = state.queues[id].cargo;
            match cargo {
                Cargo::Message(message) if !expire(state, self.hooks, id) => break (id, message),
                Cargo::Message(_) if !state.is_over_budget() => state.effort += 1,
                Cargo::Replay(subscription) if replay::step(state, self.hooks, subscription) => {}
                _ => return Ok(None),
            }
        };
        let (stored, mut room) = (state.messages.get(message, 0), buffer);
        let mut copy = |bytes: &[u8]| copy_off(&mut room, bytes).ok_or(Error::PacketTooLarge);
        let message = Message {
            topic: TopicName::trusted(copy(stored.topic.as_bytes())?),
            properties: Properties::trusted(copy(stored.properties.as_bytes())?),
            payload: copy(stored.payload)?,
            qos: state.queues[id].qos,
            retain: state.queues[id].retain,
        };
        state.sessions[session].queue.moved_at = state.time.instant;
        finish(state, self.hooks, id);
        Ok(Some(message))
    }

    /// Whether [`next_message`](Self::next_message) has anything left to do.
    pub fn has_messages(&self) -> bool {
        self.state.sessions[self.state.sessions.host].queue.tally.count > 0
    }

    /// Gives the verdict that a hook put off. By then the connection may have gone.
    pub fn answer(&mut self, link: Link, verdict: Verdict<'_>) -> Result<(), Error> {
        let connections = &mut self.state.connections;
        let id = connections.find(link).filter(|&id| connections[id].turn == Turn::Program);
        let id = id.ok_or(Error::NotFound)?;
        connections.wake(id);
        if let Err(ending) = handshake::rule(self.state, self.hooks, id, verdict) {
            ending::close(self.state, self.hooks, id, ending);
        }
        Ok(())
    }

    /// Ends a connection with this code, and publishes its Will.
    pub fn disconnect(&mut self, link: Link, reason: ReasonCode) -> Result<(), Error> {
        let id = self.state.connections.find(link).ok_or(Error::NotFound)?;
        ending::close(self.state, self.hooks, id, Ending::Dismissed(reason));
        Ok(())
    }

    /// Ends a client's session with all that it holds, and any connection to it.
    pub fn end_session(&mut self, client_id: impl AsRef<[u8]>) -> Result<(), Error> {
        let state = &mut *self.state;
        let id = state.sessions.find(&state.names, client_id.as_ref()).ok_or(Error::NotFound)?;
        if let Presence::Online(connection) = state.sessions[id].presence {
            let ending = Ending::Dismissed(ReasonCode::ADMINISTRATIVE_ACTION);
            ending::hang_up(state, self.hooks, connection, ending);
        }
        ending::end_session(state, self.hooks, id);
        Ok(())
    }

    /// The filters of a client's subscriptions, but for shared ones.
    pub fn filters_of(&self, client_id: &str) -> impl Iterator<Item = impl fmt::Display> {
        let State { sessions, subscriptions, names, .. } = &*self.state;
        let owned = sessions.find(names, client_id.as_bytes()).map(|id| sessions[id].subscriptions);
        owned.unwrap_or_default().iter(&subscriptions.all).filter_map(|id| subscriptions.filter(id))
    }

    /// Ends a client's subscription. The client is not told.
    pub fn withdraw(&mut self, client_id: &str, filter: &str) -> Result<(), Error> {
        let session = self.state.sessions.find(&self.state.names, client_id.as_bytes());
        let filter = TopicFilter::received(filter.as_bytes()).map_err(|_| Error::InvalidFilter)?;
        subscribing::unsubscribe(self.state, self.hooks, session.ok_or(Error::NotFound)?, filter)
    }

    /// The session of each client.
    pub fn sessions(&self) -> impl Iterator<Item = SessionView<'_>> {
        let state = &*self.state;
        let all = (0..state.sessions.all.places()).filter_map(|place| state.sessions.all.at(place));
        all.filter_map(|(id, session)| {
            let link = match session.presence {
                Presence::Online(connection) => Some(state.connections.link(connection)),
                Presence::Offline => None,
                Presence::Ended | Presence::Host => return None,
            };
            Some(SessionView {
                who: state.owner(id),
                link,
                messages: session.queue.tally.count,
                bytes: session.queue.tally.bytes,
                is_crowded: session.is_crowded(&state.limits),
                is_full: session.is_full(&state.limits),
            })
        })
    }
}
