//! One object for the usual program.

mod notice;
mod switchboard;
mod waiters;

use core::mem::MaybeUninit;

pub use self::notice::{Copied, Notice};
pub use self::switchboard::{DeviceLimits, Switchboard};
pub use self::waiters::respond;
#[cfg(feature = "ffi")]
pub use self::waiters::respond_to;
use crate::engine::total;
use crate::link::Transport;
use crate::{
    Address, Client, Config, Error, Event, Handle, Limits, Protocol, Publication, SetupError,
    SubscribeOptions, SubscriptionId, Ticket, Wait,
};

/// Takes a notice, with the state that the program gave to [`Device::poll`].
pub type Handler<S> = fn(&mut S, Notice<'_>, &mut Handle<'_>);

/// A client with a handler per filter, a status topic, confirmations and requests. `S` is the
/// program's state, which each handler is given.
pub struct Device<'m, T: Transport, S> {
    client: Client<'m, T>,
    board: Switchboard<'m, Handler<S>>,
}

/// cbindgen:ignore
impl DeviceLimits {
    /// Limits that suit a controller.
    pub const DEFAULT: Self = Self { bytes: 1024, copy_bytes: 512, filters: 16, waiters: 8 };

    /// The size of the block for a device with these limits, and a client with `client`.
    pub const fn memory_size(&self, client: &Limits) -> usize {
        total(&[Switchboard::<Handler<()>>::memory_size(self), client.memory_size()])
    }
}

/// The usual configuration for a [`Device`]: that of [`Config::new`], with 5.0 and the fallback to
/// 3.1.1.
pub const fn device_config<'a>(brokers: &'a [Address<'a>]) -> Config<'a> {
    Config::new(Protocol::V5_OR_V311, brokers)
}

impl<'m, T: Transport, S> Device<'m, T, S> {
    /// Makes an idle device in `memory`, of at least [`DeviceLimits::memory_size`] bytes.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &DeviceLimits,
        client_limits: &Limits,
        config: &Config<'_>,
        transport: T,
    ) -> Result<Self, SetupError> {
        let needed_bytes = limits.memory_size(client_limits);
        let (theirs, ours) = memory
            .get_mut(..needed_bytes)
            .and_then(|block| block.split_at_mut_checked(client_limits.memory_size()))
            .ok_or(SetupError { error: Error::MemoryTooSmall, needed_bytes })?;
        let board = Switchboard::new(ours, limits, config.seed)?;
        Ok(Self { client: Client::new(theirs, client_limits, config, transport)?, board })
    }

    /// The client beneath.
    pub fn client(&self) -> &Client<'m, T> {
        &self.client
    }

    /// The client beneath, for publishing and all else. Poll the device, and not this.
    pub fn client_mut(&mut self) -> &mut Client<'m, T> {
        &mut self.client
    }

    /// Like [`Client::into_transport`].
    pub fn into_transport(self) -> T {
        self.client.into_transport()
    }

    /// Subscribes, and gives the filter a handler in place of any that it had. A message goes to
    /// the handler of every filter that it matches.
    pub fn on(
        &mut self,
        filter: &(impl AsRef<[u8]> + ?Sized),
        options: impl Into<SubscribeOptions>,
        handler: Handler<S>,
    ) -> Result<SubscriptionId, Error> {
        self.board.on(&mut self.client, filter.as_ref(), options.into(), handler)
    }

    /// Forgets the filter's handler, and unsubscribes unless a binding or the responses need it.
    pub fn off(&mut self, filter: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Error> {
        self.board.off(&mut self.client, filter.as_ref())
    }

    /// Whether a filter that has a handler got a message within `max_age_ms` of the last poll. A
    /// retained message may be old, and does not count.
    pub fn is_fresh(&self, filter: &(impl AsRef<[u8]> + ?Sized), max_age_ms: u32) -> bool {
        self.board.is_fresh(filter.as_ref(), max_age_ms)
    }

    /// Keeps `online` on a topic while the device is connected, and otherwise `offline`, which
    /// becomes the Will. Both are retained at QoS 1. Call it once, before connecting, on a client
    /// that has no other Will.
    pub fn set_status_topic<B: AsRef<[u8]> + ?Sized>(
        &mut self,
        topic: &B,
        online: &B,
        offline: &B,
    ) -> Result<(), Error> {
        self.board.set_status_topic(&mut self.client, [topic, online, offline].map(B::as_ref))
    }

    /// Forgets the status topic and its Will, so that another can be set. The client must be idle.
    pub fn clear_status_topic(&mut self) -> Result<(), Error> {
        self.board.clear_status_topic(&mut self.client)
    }

    /// Why the client refused the last online status, if it did. A full queue is tried again.
    pub fn birth_result(&self) -> Result<(), Error> {
        self.board.birth
    }

    /// Like [`Handle::connect`].
    pub fn connect(&mut self) {
        self.board.connect(&mut self.client);
    }

    /// Like [`Handle::finish`], after publishing the offline status. If that is refused, as by a
    /// full queue, nothing changes.
    pub fn finish(&mut self, timeout_ms: u32) -> Result<(), Error> {
        self.board.finish(&mut self.client, timeout_ms)
    }

    /// Publishes as a series, and calls `handler` once, with [`Notice::Concluded`].
    pub fn publish_and_confirm(
        &mut self,
        message: Publication<'_>,
        handler: Handler<S>,
    ) -> Result<Ticket, Error> {
        self.board.confirm(&mut self.client, message, handler)
    }

    /// Subscribes to the topic on which requests are answered. It must be this device's own. Call
    /// it once, before any [`request`](Self::request).
    pub fn set_response_topic(&mut self, topic: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Error> {
        self.board.set_response_topic(&mut self.client, topic.as_ref())
    }

    /// Publishes a 5.0 request, and calls `handler` once: with the response, with the conclusion
    /// if the request failed, or with [`Notice::NoResponse`] `timeout_ms` after the next poll.
    pub fn request(
        &mut self,
        message: Publication<'_>,
        timeout_ms: u32,
        handler: Handler<S>,
    ) -> Result<Ticket, Error> {
        self.board.request(&mut self.client, message, timeout_ms, handler)
    }

    /// Like [`Client::poll`]. Every event goes to `on_event`, and then to the handlers it concerns.
    pub fn poll(
        &mut self,
        now_ms: u32,
        state: &mut S,
        mut on_event: impl FnMut(&mut S, Event<'_>, &mut Handle<'m>),
    ) -> Wait {
        let Self { client, board } = self;
        board.begin_poll(now_ms);
        let mut wait = client.poll(now_ms, |event, client| {
            on_event(state, event, client);
            let mut cursor = 0;
            while let Some((handler, notice)) = board.next_call(client, &event, &mut cursor) {
                handler(state, notice, client);
            }
        });
        while let Some((handler, notice)) = board.next_overdue(client) {
            handler(state, notice, client);
            wait = Wait(0);
        }
        board.end_poll(client, wait)
    }
}
