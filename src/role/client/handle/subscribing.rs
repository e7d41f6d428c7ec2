//! The calls that make, share and withdraw subscriptions.

use super::Handle;
use crate::protocol::{PacketType, Properties, SubscribeOptions, TopicFilter};
use crate::role::client::{Error, Subscription, SubscriptionId};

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
    /// gets one from 8,192 to 16,383, for [`is_copy_for`](crate::is_copy_for).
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
