//! A client that acknowledges a message only when its program says so.
//!
//! It wraps the ordinary client, and takes each acknowledgement back out of the outbox before the
//! handler hears of the message. So the ordinary client has no code, field or test for it.

use core::mem::MaybeUninit;
use core::ops::{ControlFlow, Deref, DerefMut};

use super::connection::Phase;
use super::leaving::Wish;
use super::{Client, Config, Error, Event, Handle, Limits, Receipt, Receipts, SetupError, Wait};
use crate::engine::Carver;
use crate::link::Transport;
use crate::protocol::QoS;
use crate::protocol::wire::wire_len;

/// A [`Client`] whose acknowledgements wait for the program. It dereferences to its [`Handle`].
///
/// Each [`Event::Message`], last [`Event::Chunk`] and [`Event::Skipped`] of QoS 1 or 2 comes with a
/// [`Receipt`], on which the program decides with [`Receipts`], at once or in a later scan.
pub struct DeferringClient<'m, T: Transport> {
    client: Client<'m, T>,
    receipts: Receipts<'m>,
    /// It has taken leave by itself, to fetch messages again.
    is_returning: bool,
}

impl Limits {
    /// The size of the block that a [`DeferringClient`] with these limits needs.
    pub const fn deferring_memory_size(&self) -> usize {
        self.memory_size().saturating_add(Receipts::size(self.inbound_qos2))
    }
}

impl<'m, T: Transport> DeferringClient<'m, T> {
    /// Makes an idle client in `memory`, of at least [`Limits::deferring_memory_size`] bytes.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &Limits,
        config: &Config<'_>,
        transport: T,
    ) -> Result<Self, SetupError> {
        let needed_bytes = limits.deferring_memory_size();
        let too_small = SetupError { error: Error::MemoryTooSmall, needed_bytes };
        let mut carver = Carver::new(memory.get_mut(..needed_bytes).ok_or(too_small)?);
        let receipts = Receipts::carve(&mut carver, limits.inbound_qos2).ok_or(too_small)?;
        let client = Client::new(carver.rest(), limits, config, transport)?;
        Ok(Self { client, receipts, is_returning: false })
    }

    /// The transport.
    pub fn transport(&self) -> &T {
        self.client.transport()
    }

    /// The transport, for instance to wait on it. Reading or writing would break the stream.
    pub fn transport_mut(&mut self) -> &mut T {
        self.client.transport_mut()
    }

    /// Closes any link without a DISCONNECT, and gives the transport back.
    pub fn into_transport(self) -> T {
        self.client.into_transport()
    }

    /// The receipts.
    pub fn receipts(&self) -> &Receipts<'m> {
        &self.receipts
    }

    /// The handle and the receipts. What is decided goes out with the next poll.
    #[inline]
    pub fn parts(&mut self) -> (&mut Handle<'m>, &mut Receipts<'m>) {
        (&mut self.client, &mut self.receipts)
    }

    /// Like [`Client::poll_until`], with a receipt for each message that needs a decision.
    pub fn poll(
        &mut self,
        now_ms: u32,
        mut on_event: impl FnMut(
            Event<'_>,
            Option<Receipt>,
            &mut Handle<'m>,
            &mut Receipts<'m>,
        ) -> ControlFlow<()>,
    ) -> Wait {
        self.catch_up();
        let Self { client, receipts, is_returning } = self;
        let wait = client.poll_until(now_ms, |event, handle| {
            match screen(&event, handle, receipts, is_returning) {
                Some(receipt) => on_event(event, receipt, handle, receipts),
                None => ControlFlow::Continue(()),
            }
        });
        if self.catch_up() { Wait(0) } else { wait }
    }

    /// Acts on the program's decisions, and says whether that has left work for a poll.
    fn catch_up(&mut self) -> bool {
        let Self { client, receipts, is_returning } = self;
        let has_released = receipts.release(client);
        // An unanswered SUBSCRIBE would go out on each new link, and bring its retained messages again.
        let returns = receipts.is_due_for_new_link()
            && client.connection.wish == Wish::Stay
            && !client.subscriptions.is_busy();
        if returns {
            // With a DISCONNECT the acknowledgements go out first, and the Will does not.
            client.disconnect();
            client.connect();
            *is_returning = true;
        }
        has_released || returns
    }
}

/// `None` if the program is not to hear of an event, and otherwise its receipt, if it has one.
#[inline]
fn screen(
    event: &Event<'_>,
    handle: &mut Handle<'_>,
    receipts: &mut Receipts<'_>,
    is_returning: &mut bool,
) -> Option<Option<Receipt>> {
    let (qos, dup, is_last) = match *event {
        Event::Message(message) => (message.qos, message.dup, true),
        Event::Chunk { message, offset, total } => {
            (message.qos, message.dup, total - offset == wire_len(message.payload.len()))
        }
        Event::Skipped(skipped) => (skipped.qos, false, true),
        Event::Connected { session_present, .. } => {
            receipts.link_began(session_present, handle.dialer.broker());
            return Some(None);
        }
        Event::Disconnected { .. } => {
            receipts.link_ended();
            return Some(None);
        }
        Event::Finished { .. } => {
            let is_ours = core::mem::take(is_returning) && handle.connection.phase != Phase::Idle;
            // Not every transport can wait for the broker's close. A broker that is behind then takes
            // the new link before it has read the acknowledgements on the old one.
            if is_ours && receipts.has_fetched_in_vain() {
                handle.connection.delay_ms = handle.dialer.timing.backoff_min_ms;
            }
            return (!is_ours).then_some(None);
        }
        _ => return Some(None),
    };
    match qos {
        QoS::AtMostOnce => Some(None),
        _ if is_last => receipts.defer(handle, qos, dup).map(Some),
        _ => receipts.has_room().then_some(None),
    }
}

impl<'m, T: Transport> Deref for DeferringClient<'m, T> {
    type Target = Handle<'m>;

    #[inline]
    fn deref(&self) -> &Handle<'m> {
        &self.client
    }
}

impl<T: Transport> DerefMut for DeferringClient<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.client
    }
}
