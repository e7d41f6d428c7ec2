//! Every call that a program makes on a client, other than the poll.

use super::connection::{Authentication, Connection, Phase, Stop};
use super::dialer::Dialer;
use super::ledger::Accepted;
use super::line::Line;
use super::login::{Field, Login};
use super::publisher::Publisher;
use super::status::Failure;
use super::subscriptions::{Intent, Subscriptions};
use super::watchdog::Watchdog;
use super::{
    Error, Fault, Payload, Publication, SetupError, Status, Subscription, SubscriptionId,
    Supersede, Unconfirmed, shortcut,
};
use crate::engine::{
    Outcome, ReceivedIds, Record, Refusal, Registry, Slot, Ticket, TopicId, TopicState,
};
use crate::protocol::properties::Place;
use crate::protocol::wire::wire_len;
use crate::protocol::{
    PacketType, Properties, PropertyId, ReasonCode, Request, SubscribeOptions, TopicFilter,
    TopicName, Version, Will,
};
use crate::tuning::hot;

/// A client without its link and its input: what an event's handler is given, and what a
/// [`Client`](super::Client) dereferences to. No call waits, and each copies what it keeps.
pub struct Handle<'m> {
    /// The next poll must take a full turn.
    pub(super) is_restless: bool,
    pub(super) line: Line<'m>,
    pub(super) publisher: Publisher<'m>,
    pub(super) connection: Connection<'m>,
    pub(super) watchdog: Watchdog,
    pub(super) subscriptions: Subscriptions<'m>,
    pub(super) topics: Registry<'m>,
    pub(super) received_ids: ReceivedIds<'m>,
    pub(super) login: Login<'m>,
    pub(super) dialer: Dialer,
    pub(super) budget_packets: u32,
    pub(super) budget_bytes: usize,
    /// The version of the present or last attempt.
    pub(super) version: Version,
}

/// Connecting and leaving.
impl Handle<'_> {
    /// Starts connecting, and reconnects after every fault until told to stop. It calls off a
    /// [`finish`](Self::finish), and otherwise does nothing if the client is not idle.
    pub fn connect(&mut self) {
        let connection = &mut self.connection;
        if connection.phase == Phase::Idle {
            (connection.phase, connection.delay_ms) = (Phase::Waiting, 0);
            self.dialer.restart();
        }
        connection.resume();
        self.wake();
    }

    /// Sends what is pending, reconnecting if the link drops, then takes leave of the broker and
    /// closes the link. [`Event::Finished`](super::Event::Finished) follows within `timeout_ms`.
    /// Whatever is unconfirmed by then stays in the queue. An idle client does not connect.
    pub fn finish(&mut self, timeout_ms: u32) {
        if self.connection.stop.is_none_or(|stop| stop.returns) {
            // A client that has begun to take leave can send no more.
            let drains = self.connection.stop.is_none() || !self.connection.has_link();
            self.connection.stop = Some(Stop { since: None, timeout_ms, drains, returns: false });
            self.wake();
        }
    }

    /// Takes leave of the broker without waiting for anything, and delivers no more messages.
    /// [`Event::Finished`](super::Event::Finished) follows. Unsent messages stay in the queue.
    pub fn disconnect(&mut self) {
        let connection = &mut self.connection;
        if connection.stop.is_none_or(|stop| stop.drains || stop.returns) {
            let timeout_ms = connection.timing.connect_timeout_ms;
            connection.stop = Some(Stop { since: None, timeout_ms, drains: false, returns: false });
        }
        if connection.phase == Phase::Connected {
            connection.phase = Phase::Leaving;
        }
        (connection.is_listening, self.publisher.is_open) = (false, false);
        self.wake();
    }

    /// Drops the link without a DISCONNECT, and connects again as after any fault.
    pub fn reconnect(&mut self) {
        if self.connection.has_link() {
            self.fail(Fault::Requested.into());
        }
    }

    /// Puts off the attempt that [`Event::BeforeConnect`](super::Event::BeforeConnect) has
    /// announced, for instance until a token is ready. The event comes again after `delay_ms`.
    pub fn postpone(&mut self, delay_ms: u32) -> Result<(), Error> {
        if self.connection.phase != Phase::Announced {
            return Err(Error::NotNow);
        }
        self.connection.enter(Phase::Waiting, self.line.clock.now());
        self.connection.delay_ms = delay_ms.max(1);
        Ok(())
    }

    /// Sets the user name and password of every later attempt.
    pub fn set_credentials(
        &mut self,
        user_name: Option<&str>,
        password: Option<&[u8]>,
    ) -> Result<(), SetupError> {
        let offered = self.line.expected(self.dialer.first_dialect());
        if password.is_some() && user_name.is_none() && !offered.properties {
            return Err(Error::NotInThisVersion.into());
        }
        self.login.set_credentials(user_name.map(str::as_bytes), password)
    }

    /// Sets the Will of every later attempt.
    pub fn set_will(&mut self, will: Option<&Will<'_>>) -> Result<(), SetupError> {
        if let Some(will) = will {
            let dialect = self.dialer.first_dialect();
            (dialect.check_properties)(will.properties, Place::WILL)?;
            if !self.line.expected(dialect).offers(will.qos, will.retain) {
                return Err(Error::NotOfferedByPeer.into());
            }
        }
        self.login.set_will(will)
    }

    /// Sets the reason code and properties of the DISCONNECT with which the client takes leave.
    /// With [`ReasonCode::DISCONNECT_WITH_WILL`] the broker still publishes the Will.
    pub fn set_farewell(
        &mut self,
        reason: ReasonCode,
        properties: Properties<'_>,
    ) -> Result<(), SetupError> {
        (self.line.dialect.check_properties)(properties, PacketType::Disconnect.into())?;
        if reason != ReasonCode::SUCCESS && !self.line.capabilities.properties {
            return Err(Error::NotInThisVersion.into());
        }
        // A session that ends with its connection cannot be prolonged (section 3.14.2.2.2).
        let prolongs = properties
            .find(PropertyId::SessionExpiryInterval)
            .is_some_and(|entry| entry.number > 0);
        if !reason.is_allowed_in(PacketType::Disconnect)
            || prolongs && self.connection.session_expiry_s == 0
        {
            return Err(Error::InvalidArgument.into());
        }
        self.login.set(Field::Farewell, &[properties.as_bytes()])?;
        self.connection.farewell = reason;
        Ok(())
    }

    /// Gives the program's next step of enhanced authentication. Before an attempt it goes into
    /// CONNECT; after [`Event::Challenge`](super::Event::Challenge) it is the answer; on a live
    /// connection it starts a re-authentication.
    pub fn authenticate(&mut self, data: &[u8]) -> Result<(), SetupError> {
        let connection = &mut self.connection;
        let next = match (connection.authentication, connection.phase) {
            _ if self.login.get(Field::AuthenticationMethod).is_empty() => {
                Err(Error::InvalidArgument)
            }
            (_, Phase::Idle | Phase::Waiting | Phase::Announced) => Ok(Authentication::AtRest),
            (Authentication::Challenged, _) => {
                Ok(Authentication::Replying(ReasonCode::CONTINUE_AUTHENTICATION))
            }
            (Authentication::AtRest, Phase::Connected) => {
                Ok(Authentication::Replying(ReasonCode::RE_AUTHENTICATE))
            }
            _ => Err(Error::NotNow),
        }?;
        let len = self.login.get(Field::AuthenticationMethod).len().saturating_add(data.len());
        // The reason code, the data's identifier and length, and a longer Property Length.
        let size =
            self.line.capabilities.check_size(wire_len(len).saturating_add(6), Properties::NONE);
        size.map_err(Error::from)?;
        self.login.set_property(Field::AuthenticationData, PropertyId::AuthenticationData, data)?;
        connection.authentication = next;
        self.wake();
        Ok(())
    }

    /// Ends the link at the next chance, and handles no more of its input.
    #[cold]
    pub(super) fn fail(&mut self, failure: Failure) {
        self.doom(failure);
        self.connection.is_listening = false;
    }

    /// Ends the link after one more look at its input.
    #[cold]
    pub(super) fn doom(&mut self, failure: Failure) {
        (self.connection.doom, self.publisher.is_open) = (Some(failure), false);
        self.wake();
    }

    fn wake(&mut self) {
        (self.is_restless, self.line.has_chores) = (true, true);
    }
}

/// Publishing. A message is accepted whether or not the client is connected.
impl Handle<'_> {
    /// Publishes a message, whose conclusion will be an event. At QoS 0, or retained, it replaces
    /// one to the same topic that is still waiting for the link.
    pub fn publish(&mut self, publication: Publication<'_>) -> Result<Ticket, Error> {
        self.publish_with_ticket(&publication, Supersede::WhereSafe)
    }

    /// Like [`publish`](Self::publish), but it replaces a waiting message at any QoS.
    pub fn publish_latest(&mut self, publication: Publication<'_>) -> Result<Ticket, Error> {
        self.publish_with_ticket(&publication, Supersede::Always)
    }

    /// Like [`publish`](Self::publish), but it neither replaces a message nor is replaced.
    pub fn publish_series(&mut self, publication: Publication<'_>) -> Result<Ticket, Error> {
        self.publish_with_ticket(&publication, Supersede::Never)
    }

    /// Publishes without a ticket or an event. The [`status`](Self::status) counts the outcome.
    /// A streamed payload needs a ticket.
    #[inline]
    pub fn publish_untracked(
        &mut self,
        publication: Publication<'_>,
        supersede: Supersede,
    ) -> Result<(), Error> {
        self.submit_any(&publication, supersede, false).map(drop)
    }

    fn publish_with_ticket(
        &mut self,
        publication: &Publication<'_>,
        supersede: Supersede,
    ) -> Result<Ticket, Error> {
        self.submit_any(publication, supersede, true)?.ok_or(Error::QueueFull)
    }

    /// Publishes without a ticket if the shortest way is open, and says whether it was.
    #[cfg(feature = "ffi")]
    #[apply(hot)]
    pub(crate) fn try_shortcut(&mut self, publication: &Publication<'_>) -> bool {
        shortcut::publish(self, publication, (Supersede::WhereSafe, false), false).is_some()
    }

    #[apply(hot)]
    pub(crate) fn submit_any(
        &mut self,
        publication: &Publication<'_>,
        supersede: Supersede,
        wants_ticket: bool,
    ) -> Result<Option<Ticket>, Error> {
        match shortcut::publish(self, publication, (supersede, wants_ticket), true) {
            Some(label) => Ok(label.ticket),
            None => self.submit(publication, supersede, wants_ticket),
        }
    }

    #[inline(never)]
    fn submit(
        &mut self,
        publication: &Publication<'_>,
        supersede: Supersede,
        wants_ticket: bool,
    ) -> Result<Option<Ticket>, Error> {
        let Self { publisher, line, topics, .. } = self;
        let &Publication { qos, retain, properties, .. } = publication;
        let (topic, id) = publication.topic.resolve(topics)?;
        let (payload, payload_len) = match publication.payload {
            Payload::Bytes(bytes) => (bytes, wire_len(bytes.len())),
            Payload::Streamed(len) if wants_ticket => (&[][..], len),
            Payload::Streamed(_) => return Err(Error::InvalidArgument),
        };
        let record = Record { topic, properties, payload, payload_len, qos, retain };
        let label = publisher.ledger.label(wants_ticket, id, qos);
        let accepted = publisher.accept(record, label, supersede, line)?;
        if let Some(id) = label.topic {
            topics.accepted(id);
        }
        if let Accepted::Waiting { superseded } = accepted {
            self.is_restless = true;
            if let Some(old) = superseded {
                publisher.ledger.count_out(old, Outcome::Superseded, ReasonCode::SUCCESS, topics);
            }
        }
        Ok(label.ticket)
    }

    /// Gives the next bytes of a streamed payload, as
    /// [`Event::PayloadWanted`](super::Event::PayloadWanted) asked.
    pub fn supply(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.is_restless = true;
        self.publisher.supply(bytes, &mut self.line)
    }

    /// Gives up a pending publish, which concludes as [`Outcome::Cancelled`]. If it was sent, it
    /// may still arrive. If it is partly sent, the link is dropped, as the only way to end it.
    pub fn cancel(&mut self, ticket: Ticket) -> Result<(), Error> {
        let queue = &self.publisher.ledger.queue;
        let has_ticket = |slot: &Slot| {
            queue.get(*slot).is_some_and(|operation| operation.label.ticket == Some(ticket))
        };
        let slot = queue.pending().find(has_ticket);
        self.cancel_slot(slot.ok_or(Error::NotFound)?);
        Ok(())
    }

    /// Cancels every [`unconfirmed`](Self::unconfirmed) message, for instance once they are saved.
    pub fn cancel_all(&mut self) {
        while let Some(slot) = self.publisher.ledger.queue.first() {
            self.cancel_slot(slot);
        }
    }

    fn cancel_slot(&mut self, slot: Slot) {
        let Self { publisher, line, topics, .. } = self;
        if line.outbox.is_long() && publisher.ledger.queue.first_waiting() == Some(slot) {
            publisher.cancel_transfer(line, topics);
            self.reconnect();
        } else {
            publisher.exchanges.give_up(slot, Outcome::Cancelled, &mut publisher.ledger, topics);
        }
        self.wake();
    }

    /// The messages that are queued or await their acknowledgement, oldest first. Publishing them
    /// again as a series restores them, in this client or another.
    pub fn unconfirmed(&self) -> impl Iterator<Item = Unconfirmed<'_>> {
        let slots = core::iter::successors(self.unconfirmed_after(None), |&(slot, _)| {
            self.unconfirmed_after(Some(slot))
        });
        slots.map(|(_, message)| message)
    }

    pub(crate) fn unconfirmed_after(&self, last: Option<Slot>) -> Option<(Slot, Unconfirmed<'_>)> {
        let queue = &self.publisher.ledger.queue;
        let slot = last.map_or(queue.first(), |last| queue.after(last))?;
        let (operation, publication) = (queue.get(slot)?, queue.record(slot)?.into());
        let (ticket, was_sent) = (operation.label.ticket, operation.packet_id.is_some());
        Some((slot, Unconfirmed { publication, ticket, was_sent }))
    }
}

/// Subscribing. A subscription is standing intent: it can be made before connecting, and is
/// restored after every reconnect.
impl Handle<'_> {
    /// Subscribes, or changes the options of the subscription to this filter.
    pub fn subscribe(
        &mut self,
        filter: &(impl AsRef<[u8]> + ?Sized),
        options: impl Into<SubscribeOptions>,
    ) -> Result<SubscriptionId, Error> {
        self.subscribe_with(filter, options, Properties::NONE)
    }

    /// Like [`subscribe`](Self::subscribe), with a Subscription Identifier or User Properties.
    pub fn subscribe_with(
        &mut self,
        filter: &(impl AsRef<[u8]> + ?Sized),
        options: impl Into<SubscribeOptions>,
        properties: Properties<'_>,
    ) -> Result<SubscriptionId, Error> {
        self.intend(filter.as_ref(), Some(options.into()), properties)
    }

    /// Withdraws a filter, even one that only the broker's stored session knows.
    pub fn unsubscribe(
        &mut self,
        filter: &(impl AsRef<[u8]> + ?Sized),
    ) -> Result<SubscriptionId, Error> {
        self.unsubscribe_with(filter, Properties::NONE)
    }

    /// Like [`unsubscribe`](Self::unsubscribe), with User Properties.
    pub fn unsubscribe_with(
        &mut self,
        filter: &(impl AsRef<[u8]> + ?Sized),
        properties: Properties<'_>,
    ) -> Result<SubscriptionId, Error> {
        self.intend(filter.as_ref(), None, properties)
    }

    fn intend(
        &mut self,
        filter: &[u8],
        options: Option<SubscribeOptions>,
        properties: Properties<'_>,
    ) -> Result<SubscriptionId, Error> {
        let filter = TopicFilter::new(filter).map_err(|_| Error::InvalidFilter)?;
        let kind = if options.is_some() { PacketType::Subscribe } else { PacketType::Unsubscribe };
        let has_identifier = (self.line.dialect.check_properties)(properties, kind.into())?;
        let request = Request { filter, options: options.unwrap_or_default() };
        self.line.capabilities.check_filter(
            filter,
            options.zip(Some(has_identifier)),
            properties,
        )?;
        // [MQTT-3.8.3-4]
        if request.options.no_local && filter.is_shared() {
            return Err(Error::InvalidArgument);
        }
        // A broker that states a Maximum QoS grants less, but one that does not may never answer.
        if request.options.qos > self.line.declared.maximum_qos {
            return Err(Refusal::NotOfferedByPeer.into());
        }
        let intent = Intent { request, properties, has_identifier, is_wanted: options.is_some() };
        let id = self.subscriptions.record(&intent, &self.line)?;
        if self.subscriptions.has_unsent() {
            self.publisher.is_open = false;
            self.wake();
        }
        Ok(id)
    }

    /// A subscription and its status, until it has been removed.
    pub fn subscription(&self, id: SubscriptionId) -> Option<Subscription<'_>> {
        self.subscriptions.get(id)
    }
}

/// Topics by number, and the status.
impl Handle<'_> {
    /// Checks a topic once, and gives it a number to publish by. The last payload received on it
    /// is kept if it has at most `value_capacity` bytes; that needs a subscription too.
    pub fn register(
        &mut self,
        topic: &(impl AsRef<[u8]> + ?Sized),
        value_capacity: usize,
    ) -> Result<TopicId, Error> {
        let topic = TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        self.topics.register(topic, value_capacity).ok_or(Error::TableFull)
    }

    /// Frees a topic's number. Publishes to it that are pending go on.
    pub fn unregister(&mut self, id: TopicId) -> Result<(), Error> {
        if self.topics.unregister(id) { Ok(()) } else { Err(Error::NotFound) }
    }

    /// The state of a registered topic, as of the last poll.
    pub fn topic(&self, id: TopicId) -> Option<TopicState<'_>> {
        self.topics.state(id, &self.line.clock)
    }

    /// Whether the broker has accepted the present connection.
    #[inline]
    pub fn is_connected(&self) -> bool {
        self.connection.phase == Phase::Connected
    }

    /// What the broker takes; while there is no connection, what it is expected to.
    pub fn capabilities(&self) -> crate::engine::Capabilities {
        self.line.capabilities
    }

    /// The Reason String that came with [`Status::reason_code`], cut to the room for it.
    pub fn reason_text(&self) -> &core::ffi::CStr {
        self.connection.reason_text()
    }

    /// The state and the counters.
    pub fn status(&self) -> Status {
        Status::of(self)
    }
}
