//! Every call that a program makes on a client, other than the poll.

use super::connection::{Connection, Phase};
use super::dialer::Dialer;
use super::leaving::Wish;
use super::line::Line;
use super::login::{Field, Login, check_text, will_fields};
use super::publisher::{Order, Publisher};
use super::status::Failure;
use super::subscriptions::Subscriptions;
use super::watchdog::Watchdog;
use super::{
    Error, Fault, Payload, Publication, SetupError, Status, Subscription, SubscriptionId,
    Supersede, Unconfirmed, dialect, output, shortcut,
};
use crate::engine::{Outcome, ReceivedIds, Record, Registry, Slot, Ticket, TopicId, TopicState};
use crate::protocol::properties::Place;
use crate::protocol::wire::wire_len;
use crate::protocol::{
    ConnectFlags, PacketType, Properties, PropertyId, ReasonCode, SubscribeOptions, TopicFilter,
    TopicName, Version, Will,
};
use crate::tuning::folded;

/// A client without its link and its input: what an event's handler is given, and what a
/// [`Client`](super::Client) dereferences to. No call waits, and each copies what it keeps.
#[repr(C)]
pub struct Handle<'m> {
    pub(super) connection: Connection<'m>,
    pub(super) line: Line<'m>,
    pub(super) publisher: Publisher<'m>,
    pub(super) watchdog: Watchdog,
    pub(super) subscriptions: Subscriptions<'m>,
    pub(super) received_ids: ReceivedIds<'m>,
    pub(super) login: Login<'m>,
    pub(super) dialer: Dialer,
    pub(super) budget: Allowance,
    pub(super) topics: Option<&'m mut Registry<'m>>,
}

/// A [`Budget`](super::Budget), in the machine's terms.
pub(super) struct Allowance {
    pub packets: u16,
    pub bytes: usize,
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
        connection.stay();
        self.line.wake();
    }

    /// Sends what is pending, reconnecting if the link drops, then takes leave of the broker and
    /// closes the link. [`Event::Finished`](super::Event::Finished) follows within `timeout_ms`.
    /// Whatever is unconfirmed by then stays in the queue, and the broker publishes any Will. An idle
    /// client does not connect.
    pub fn finish(&mut self, timeout_ms: u32) {
        let connection = &mut self.connection;
        if matches!(connection.wish, Wish::Stay | Wish::Return) {
            // A client that has begun to take leave can send no more.
            let has_begun = connection.wish == Wish::Return && connection.has_link();
            connection.stop(if has_begun { Wish::Leave } else { Wish::Drain }, timeout_ms);
            self.line.wake();
        }
    }

    /// Takes leave of the broker without waiting for anything, and delivers no more messages.
    /// [`Event::Finished`](super::Event::Finished) follows. Unsent messages stay in the queue.
    pub fn disconnect(&mut self) {
        let connection = &mut self.connection;
        if connection.wish != Wish::Leave {
            connection.stop(Wish::Leave, self.dialer.timing.connect_timeout_ms);
        }
        if connection.phase == Phase::Connected {
            connection.phase = Phase::Leaving;
        }
        connection.is_listening = false;
        self.line.wake();
    }

    /// Drops the link without a DISCONNECT, and connects again as after any fault.
    pub fn reconnect(&mut self) {
        if self.connection.has_link() {
            self.fail(Fault::Requested.into());
        }
    }

    /// Chooses the broker, by its place in the list, for an idle client or for the attempt that
    /// [`Event::BeforeConnect`](super::Event::BeforeConnect) has announced.
    pub fn choose_broker(&mut self, place: usize) -> Result<(), Error> {
        if !matches!(self.connection.phase, Phase::Idle | Phase::Announced) {
            return Err(Error::NotNow);
        }
        self.dialer.choose(place).ok_or(Error::NotFound)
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

    /// Guards QoS 2 messages against a stored session, before the first connection. A program that
    /// crashed may have left Packet Identifiers there, and the broker would take a new message with
    /// one of them for a repeat, acknowledge it and drop it.
    ///
    /// The client then keeps to about as many identifiers as its queue has slots, and releases
    /// them all with PUBREL if its first connection finds a session.
    pub fn release_stored_ids(&mut self) -> Result<(), Error> {
        if self.connection.session_broker != 0 {
            return Err(Error::NotNow);
        }
        self.publisher.exchanges.quarantine_all();
        Ok(())
    }

    /// Sets the user name and password of every later attempt.
    pub fn set_credentials(
        &mut self,
        user_name: Option<&str>,
        password: Option<&[u8]>,
    ) -> Result<(), SetupError> {
        if password.is_some()
            && user_name.is_none()
            && self.dialer.versions.first.version != Version::V5
        {
            return Err(Error::NotInThisVersion.into());
        }
        let name = check_text(user_name.unwrap_or_default())?;
        self.set_login(Field::UserName, &[name, password.unwrap_or_default()])?;
        let flags = self.connection.flags.with(ConnectFlags::USER_NAME, user_name.is_some());
        self.connection.flags = flags.with(ConnectFlags::PASSWORD, password.is_some());
        Ok(())
    }

    /// Sets the Will of every later attempt.
    pub fn set_will(&mut self, will: Option<&Will<'_>>) -> Result<(), SetupError> {
        will.map_or(Ok(()), |will| self.check_will(will))?;
        self.set_login(Field::WillProperties, &will_fields(will))?;
        self.connection.flags = self.connection.flags.with_will(will);
        Ok(())
    }

    #[inline]
    pub(super) fn check_will(&self, will: &Will<'_>) -> Result<(), Error> {
        (self.dialer.versions.first.check_properties)(will.properties, Place::WILL)?;
        let declared = &self.line.declared;
        let is_offered = will.qos <= declared.maximum_qos && (declared.retain || !will.retain);
        if is_offered { Ok(()) } else { Err(Error::NotOfferedByPeer) }
    }

    pub(super) fn set_login(&mut self, first: Field, values: &[&[u8]]) -> Result<(), SetupError> {
        self.login.set(first, values, self.line.outbox.capacity())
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
        self.set_login(Field::Farewell, &[properties.as_bytes()])?;
        self.connection.farewell = reason;
        Ok(())
    }

    /// Gives the program's next step of enhanced authentication. Before an attempt it goes into
    /// CONNECT; after [`Event::Challenge`](super::Event::Challenge) it is the answer; on a live
    /// connection it starts a re-authentication.
    pub fn authenticate(&mut self, data: &[u8]) -> Result<(), SetupError> {
        dialect::authenticate(self, data)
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
        self.connection.doom = Some(failure);
        self.line.wake();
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
    #[inline(always)]
    pub(crate) fn try_shortcut(&mut self, publication: &Publication<'_>) -> bool {
        shortcut::publish(self, publication, (Supersede::WhereSafe, false), false).is_some()
    }

    #[inline(always)]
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

    #[apply(folded)]
    fn submit(
        &mut self,
        publication: &Publication<'_>,
        supersede: Supersede,
        wants_ticket: bool,
    ) -> Result<Option<Ticket>, Error> {
        let is_open = output::is_open(self);
        let Self { publisher, line, topics, .. } = self;
        let &Publication { qos, retain, properties, .. } = publication;
        let (topic, id) = publication.topic.resolve(topics.as_deref())?;
        let (payload, payload_len) = match publication.payload {
            Payload::Bytes(bytes) => (bytes, wire_len(bytes.len())),
            Payload::Streamed(len) if wants_ticket => (&[][..], len),
            Payload::Streamed(_) => return Err(Error::InvalidArgument),
        };
        let record = Record { topic, properties, payload, payload_len, qos, retain };
        publisher.accept(&record, Order { topic: id, supersede, wants_ticket, is_open }, line)
    }

    /// Gives the next bytes of a streamed payload, as
    /// [`Event::PayloadWanted`](super::Event::PayloadWanted) asked.
    pub fn supply(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.line.is_restless = true;
        self.publisher.supply(bytes, &mut self.line)
    }

    /// Gives up a pending publish, which concludes as [`Outcome::Cancelled`]. If it was sent, it
    /// may still arrive. If it is partly sent, the link is dropped, as the only way to end it.
    pub fn cancel(&mut self, ticket: Ticket) -> Result<(), Error> {
        let has_ticket = |(_, message): &(_, Unconfirmed<'_>)| message.ticket == Some(ticket);
        let (slot, _) = self.pending().find(has_ticket).ok_or(Error::NotFound)?;
        self.cancel_slot(slot);
        Ok(())
    }

    /// Cancels every [`unconfirmed`](Self::unconfirmed) message, for instance once they are saved.
    pub fn cancel_all(&mut self) {
        while let Some(slot) = self.publisher.ledger.queue.first().some() {
            self.cancel_slot(slot);
        }
    }

    /// Cancels each message that has not been sent and whose ticket `is_chosen`, oldest first. None
    /// of them can arrive.
    pub fn cancel_unsent(&mut self, mut is_chosen: impl FnMut(Ticket) -> bool) {
        let mut slot = self.publisher.ledger.queue.first_waiting();
        while let Some(operation) = self.publisher.ledger.queue.get(slot) {
            let next = self.publisher.ledger.queue.after(slot);
            if operation.packet_id.is_none()
                && slot != self.publisher.in_transit(&self.line)
                && operation.label().ticket.is_some_and(&mut is_chosen)
            {
                self.cancel_slot(slot);
            }
            slot = next;
        }
    }

    fn cancel_slot(&mut self, slot: Slot) {
        if slot == self.publisher.in_transit(&self.line) {
            // Nothing may follow the part that has gone out.
            self.line.outbox.clear();
            self.publisher.empty_outbox(&self.line, false);
            self.reconnect();
        }
        self.publisher.give_up(slot, Outcome::Cancelled);
        self.line.wake();
    }

    /// The messages that are queued or await their acknowledgement, oldest first. Publishing them
    /// again as a series restores them, in this client or another.
    pub fn unconfirmed(&self) -> impl Iterator<Item = Unconfirmed<'_>> {
        self.pending().map(|(_, message)| message)
    }

    fn pending(&self) -> impl Iterator<Item = (Slot, Unconfirmed<'_>)> {
        let first = self.unconfirmed_after(None);
        core::iter::successors(first, |&(slot, _)| self.unconfirmed_after(Some(slot)))
    }

    pub(crate) fn unconfirmed_after(&self, last: Option<Slot>) -> Option<(Slot, Unconfirmed<'_>)> {
        let queue = &self.publisher.ledger.queue;
        let slot = last.map_or(queue.first(), |last| queue.after(last));
        let (operation, publication) = (queue.get(slot)?, queue.record(slot)?.into());
        let (ticket, was_sent) = (operation.label().ticket, operation.packet_id.is_some());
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

    /// Sends a subscription again as it stands, so that the broker repeats its retained messages.
    pub fn resubscribe(&mut self, id: SubscriptionId) -> Result<(), Error> {
        self.subscriptions.ask_again(id).ok_or(Error::NotFound)?;
        self.line.wake();
        Ok(())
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

    /// Counts the caller among the parts of a program that share a subscription, until it calls
    /// [`release`](Self::release).
    ///
    /// From then on, where the broker takes them, every SUBSCRIBE without a Subscription Identifier
    /// gets one from 8,192 to 16,383, for [`is_copy_for`](super::is_copy_for).
    pub fn hold(&mut self, id: SubscriptionId) -> Result<(), Error> {
        let is_first = self.subscriptions.hold(id).ok_or(Error::NotFound)?;
        // The broker may have it without an identifier.
        if is_first && self.line.capabilities.subscription_identifiers {
            return self.resubscribe(id);
        }
        Ok(())
    }

    /// How many [`hold`](Self::hold) a filter, if any do, and its options.
    pub fn holders(&self, filter: &(impl AsRef<[u8]> + ?Sized)) -> Option<(u8, SubscribeOptions)> {
        self.subscriptions.holders(filter.as_ref())
    }

    /// Gives up a [`hold`](Self::hold), and withdraws the filter unless it has other holders.
    pub fn release(&mut self, filter: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Error> {
        match self.subscriptions.release(filter.as_ref()) {
            Some(()) => Ok(()),
            None => self.unsubscribe(filter).map(drop),
        }
    }

    fn intend(
        &mut self,
        filter: &[u8],
        options: Option<SubscribeOptions>,
        properties: Properties<'_>,
    ) -> Result<SubscriptionId, Error> {
        let filter = TopicFilter::new(filter).map_err(|_| Error::InvalidFilter)?;
        let kind = if options.is_some() { PacketType::Subscribe } else { PacketType::Unsubscribe };
        (self.line.dialect.check_properties)(properties, kind.into())?;
        // [MQTT-3.8.3-4]
        if options.is_some_and(|options| options.no_local) && filter.is_shared() {
            return Err(Error::InvalidArgument);
        }
        self.subscriptions.record(filter, options, properties, &mut self.line)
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
        let topics = self.topics.as_mut().ok_or(Error::TableFull)?;
        self.line.has_topics = true;
        topics
            .register(topic, value_capacity, &mut self.publisher.ledger.topics)
            .ok_or(Error::TableFull)
    }

    /// Frees a topic's number. Publishes to it that are pending go on.
    pub fn unregister(&mut self, id: TopicId) -> Result<(), Error> {
        if self.topics.as_mut().is_some_and(|topics| topics.unregister(id)) {
            Ok(())
        } else {
            Err(Error::NotFound)
        }
    }

    /// The state of a registered topic, as of the last poll.
    pub fn topic(&self, id: TopicId) -> Option<TopicState<'_>> {
        self.topics.as_ref()?.state(id, &self.publisher.ledger.topics, &self.line.clock)
    }

    /// Whether the broker has accepted the present connection.
    #[inline]
    pub fn is_connected(&self) -> bool {
        self.connection.phase == Phase::Connected
    }

    /// Whether it has no link, and has announced no attempt at one.
    pub fn is_between_attempts(&self) -> bool {
        self.connection.phase < Phase::Announced
    }

    /// Whether a [`finish`](Self::finish) or a [`disconnect`](Self::disconnect) is under way.
    pub fn is_finishing(&self) -> bool {
        matches!(self.connection.wish, Wish::Drain | Wish::Leave)
    }

    /// Whether every connection starts a session, which ends with it.
    pub fn has_clean_sessions(&self) -> bool {
        self.connection.clean_start && self.connection.session_expiry_s == 0
    }

    /// How many brokers it has been given.
    pub fn brokers(&self) -> usize {
        self.dialer.brokers.into()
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
