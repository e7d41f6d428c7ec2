//! Takes in what storage kept.

use super::state::State;
use super::state::messages::{Draft, Purpose};
use super::state::queues::{Cargo, Delivery};
use super::state::sessions::Will;
use super::work::delivering::enqueue;
use super::work::ending::watch_session;
use super::work::routing::start_expiry;
use super::work::{replay, subscribing};
use super::{Error, KeptMessage, KeptWill, Key, Open};
use crate::engine::store::{Backend, Id};
use crate::protocol::{PacketId, QoS, Request, Text};

/// A delivery as storage keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptDelivery<'a> {
    /// Its message, or none once it has been released.
    pub message: Option<Key>,
    /// Its QoS, which is 1 or 2.
    pub qos: QoS,
    /// Its RETAIN flag.
    pub retain: bool,
    /// Its Subscription Identifiers.
    pub identifiers: &'a [u32],
    /// Its Packet Identifier, if it has been sent.
    pub id: Option<PacketId>,
}

/// Puts kept state into a new hub, and gives each item the key that later changes will name.
///
/// The retained messages and the sessions come first, and then the deliveries that have been sent.
/// Other deliveries and subscriptions follow in the order in which they were made. A queue may be over
/// its limit; any other limit that is too low is an error. Only keys that this restorer gave may be
/// passed to it.
pub struct Restorer<'h, B: Backend>(&'h mut State<B>);

fn id_of<T>(key: Key) -> Result<Id<T>, Error> {
    Id::from_number(key).ok_or(Error::NotFound)
}

impl<'h, B: Backend> Restorer<'h, B> {
    pub(super) fn new(state: &'h mut State<B>) -> Self {
        state.has_storage = true;
        Self(state)
    }

    /// Stores a message, and holds it until [`release`](Self::release). One that expires in 0
    /// milliseconds has expired.
    pub fn message(&mut self, content: &KeptMessage<'_>) -> Result<Key, Error> {
        let KeptMessage { topic, properties, payload, qos, author, expires_in } = *content;
        let properties = [properties.as_bytes(), &[], &[]];
        let (state, draft) =
            (&mut *self.0, Draft { topic, properties, payload, qos, expiry: None });
        let stored =
            state.messages.store(&draft, author.as_bytes(), Purpose::Retained, &state.limits);
        let id = stored.ok_or(Error::MessagesFull)?;
        state.messages.set_recorded(id, true);
        match expires_in {
            Some(0) => state.messages.expire_at(id, 0),
            Some(span) => start_expiry(state, id, span),
            None => {}
        }
        Ok(id.number())
    }

    /// Lets go of a message, once all that refers to it has been restored.
    pub fn release(&mut self, message: Key) -> Result<(), Error> {
        id_of(message).map(|id| self.0.messages.release(id))
    }

    /// Retains a message. To do so again has every replay so far pass over it, as one that came live.
    pub fn retain(&mut self, message: Key) -> Result<(), Error> {
        self.0.retained.set(&mut self.0.messages, id_of(message)?, &self.0.limits)
    }

    /// Adds a session that is offline. `expiry` and the Will's delay count from now.
    ///
    /// If its client was connected when the broker stopped, it has a `grace` of so many seconds in
    /// which to come back before its Will is published.
    pub fn session(
        &mut self,
        (client_id, user): (Text<'_>, Text<'_>),
        expiry: u32,
        will: Option<KeptWill>,
        grace: Option<u32>,
    ) -> Result<Key, Error> {
        let state = &mut *self.0;
        if expiry > 0 && state.sessions.kept >= state.limits.kept_sessions {
            return Err(Error::TooManySessions);
        }
        let mut name = |text: Text<'_>| state.store_name(text.as_bytes());
        let (client_id, user) = (name(client_id)?, name(user)?);
        let id = state.sessions.add(&state.names, client_id, user).ok_or(Error::TooManySessions)?;
        state.sessions.set_kept(id, expiry > 0);
        let (session, least) = (&mut state.sessions[id], grace.unwrap_or(0));
        session.expiry = expiry.min(state.settings.longest_session_expiry).max(least);
        (session.left_at, session.is_recorded) = (state.time.now, true);
        // One that is not kept must also make way if its client is back before it has ended.
        session.is_orphan = grace.is_some() || expiry == 0;
        if let Some(KeptWill { message, retain, delay, expiry }) = will {
            let message = id_of(message)?;
            state.messages.hold(message);
            state.messages.wills.add(state.messages.head(message).size);
            session.will = Some(Will { message, delay: delay.max(least), expiry, retain });
        }
        watch_session(state, id);
        Ok(id.number())
    }

    /// Adds a subscription. If it `owes_replay`, that searches again and its key is returned. It
    /// leaves out what it [has passed](super::Hooks::has_passed).
    pub fn subscription(
        &mut self,
        session: Key,
        request: Request<'_>,
        identifier: u32,
        owes_replay: bool,
    ) -> Result<Option<Key>, Error> {
        let (state, session) = (&mut *self.0, id_of(session)?);
        let known = state.subscriptions.find(session, request.filter);
        let id = subscribing::set(state, session, known, request, identifier)?;
        if owes_replay && known.is_none() {
            state.queues.reserve_one().ok_or(Error::MessagesFull)?;
            replay::begin(state, &mut Open, id, request.filter);
        }
        Ok(state.subscriptions[id].replay.map(|(place, _)| {
            state.queues[place].has_begun = true;
            place.number()
        }))
    }

    /// Adds a delivery to the end of a session's queue.
    pub fn delivery(&mut self, session: Key, kept: &KeptDelivery<'_>) -> Result<Key, Error> {
        let KeptDelivery { message, qos, retain, identifiers, id } = *kept;
        let (state, session) = (&mut *self.0, id_of(session)?);
        let cargo = message.map(id_of).transpose()?.map_or(Cargo::Released, Cargo::Message);
        let has_begun = id.is_some();
        let mut delivery =
            Delivery { session, cargo, qos, retain, id, has_begun, ..Delivery::default() };
        for &identifier in identifiers.iter().rev() {
            state.queues.tag(&mut delivery.tags, identifier).ok_or(Error::MessagesFull)?;
        }
        if let Some(id) = id {
            state.sessions[session].queue.count_from(id);
        }
        let added = enqueue(state, &mut Open, delivery, None).ok_or(Error::MessagesFull)?;
        // Nobody has heard if it is crowded.
        state.sessions[session].is_reported = false;
        Ok(added.number())
    }

    /// Has a session go on giving out Packet Identifiers after this one.
    pub fn last_id(&mut self, session: Key, id: PacketId) -> Result<(), Error> {
        id_of(session).map(|session| self.0.sessions[session].queue.count_from(id))
    }

    /// Adds the identifier of a QoS 2 message that awaits its PUBREL.
    pub fn received(&mut self, session: Key, id: PacketId) -> Result<(), Error> {
        let ids = &mut self.0.sessions[id_of(session)?].unreleased;
        self.0.received.insert(ids, id).ok_or(Error::MessagesFull)
    }
}
