//! The calls that start and end connections, and that say who the client is.

use super::Handle;
use crate::protocol::properties::Place;
use crate::protocol::{
    ConnectFlags, PacketType, Properties, PropertyId, ReasonCode, Version, Will,
};
use crate::role::client::connection::Phase;
use crate::role::client::leaving::Wish;
use crate::role::client::login::{Field, check_text, will_fields};
use crate::role::client::status::Failure;
use crate::role::client::{Error, Fault, SetupError, dialect};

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
    /// closes the link. [`Event::Finished`](crate::Event::Finished) follows within `timeout_ms`.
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

    /// Whether a [`finish`](Self::finish) or a [`disconnect`](Self::disconnect) is under way.
    pub fn is_finishing(&self) -> bool {
        matches!(self.connection.wish, Wish::Drain | Wish::Leave)
    }

    /// Takes leave of the broker without waiting for anything, and delivers no more messages.
    /// [`Event::Finished`](crate::Event::Finished) follows. Unsent messages stay in the queue.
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
    /// [`Event::BeforeConnect`](crate::Event::BeforeConnect) has announced.
    pub fn choose_broker(&mut self, place: usize) -> Result<(), Error> {
        if !matches!(self.connection.phase, Phase::Idle | Phase::Announced) {
            return Err(Error::NotNow);
        }
        self.dialer.choose(place).ok_or(Error::NotFound)
    }

    /// Puts off the attempt that [`Event::BeforeConnect`](crate::Event::BeforeConnect) has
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

    /// Sets the Will of every later attempt. It replaces that of a status topic, and a Sparkplug
    /// node or host replaces it.
    pub fn set_will(&mut self, will: Option<&Will<'_>>) -> Result<(), SetupError> {
        will.map_or(Ok(()), |will| self.check_will(will))?;
        self.set_login(Field::WillProperties, &will_fields(will))?;
        self.connection.flags = self.connection.flags.with_will(will);
        Ok(())
    }

    #[inline]
    pub(in crate::role::client) fn check_will(&self, will: &Will<'_>) -> Result<(), Error> {
        (self.dialer.versions.first.check_properties)(will.properties, Place::WILL)?;
        let declared = &self.line.declared;
        let is_offered = will.qos <= declared.maximum_qos && (declared.retain || !will.retain);
        if is_offered { Ok(()) } else { Err(Error::NotOfferedByPeer) }
    }

    pub(in crate::role::client) fn set_login(
        &mut self,
        first: Field,
        values: &[&[u8]],
    ) -> Result<(), SetupError> {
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
    /// CONNECT; after [`Event::Challenge`](crate::Event::Challenge) it is the answer; on a live
    /// connection it starts a re-authentication.
    pub fn authenticate(&mut self, data: &[u8]) -> Result<(), SetupError> {
        dialect::authenticate(self, data)
    }

    /// Ends the link at the next chance, and handles no more of its input.
    #[cold]
    pub(in crate::role::client) fn fail(&mut self, failure: Failure) {
        self.doom(failure);
        self.connection.is_listening = false;
    }

    /// Ends the link after one more look at its input.
    #[cold]
    pub(in crate::role::client) fn doom(&mut self, failure: Failure) {
        self.connection.doom = Some(failure);
        self.line.wake();
    }
}
