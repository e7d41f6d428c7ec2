//! The client, and its poll.
//!
//! Most polls find a calm client: connected, with nothing queued, half read or half written. They
//! read once, handle whole messages and write once. Anything else takes a full [`Turn`].

use core::hint::cold_path;
use core::mem::MaybeUninit;
use core::ops::{ControlFlow, Deref, DerefMut};
use core::time::Duration;

use super::event::Handler;
use super::receiver::Receiver;
use super::turn::Turn;
use super::{Config, Event, Handle, Limits, SetupError, assembly, input, output};
use crate::engine::Instant;
use crate::link::{LinkError, Transport};
use crate::tuning::{FAVOURS_SPEED, hot};

/// For how many milliseconds a client can be left alone, unless its link has something to do or
/// the program calls it. 0 means that more work is waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wait(pub u32);

impl Wait {
    /// Whether the poll stopped at its budget, with more to do.
    pub fn has_more(self) -> bool {
        self.0 == 0
    }
}

impl From<Wait> for Duration {
    fn from(wait: Wait) -> Self {
        Self::from_millis(wait.0.into())
    }
}

/// An MQTT client in borrowed memory, on a transport. It dereferences to its [`Handle`].
pub struct Client<'m, T: Transport> {
    handle: Handle<'m>,
    receiver: Receiver<'m>,
    turn: Turn,
    transport: T,
}

impl<'m, T: Transport> Client<'m, T> {
    #[cfg(feature = "ffi")]
    pub(crate) const HANDLE_OFFSET: usize = core::mem::offset_of!(Self, handle);

    /// Makes an idle client in `memory`, of at least [`Limits::memory_size`] bytes.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &Limits,
        config: &Config<'_>,
        transport: T,
    ) -> Result<Self, SetupError> {
        let mut client = Self::assemble(memory, limits, config, transport)?;
        client.sign_in(config)?;
        Ok(client)
    }

    /// The first half of [`new`](Self::new). It is inlined down to the parts, so that a caller with
    /// a place for the client builds it there, and not in copies on a small stack.
    #[inline(always)]
    pub(crate) fn assemble(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &Limits,
        config: &Config<'_>,
        transport: T,
    ) -> Result<Self, SetupError> {
        let (handle, receiver) = assembly::assemble(memory, limits, config)?;
        Ok(Self { handle, receiver, turn: Turn::default(), transport })
    }

    /// The second half of [`new`](Self::new).
    pub(crate) fn sign_in(&mut self, config: &Config<'_>) -> Result<(), SetupError> {
        assembly::sign_in(&mut self.handle, &self.receiver, config)
    }

    /// The transport.
    pub fn transport(&self) -> &T {
        &self.transport
    }

    /// The transport, for instance to wait on it. Reading or writing would break the stream.
    pub fn transport_mut(&mut self) -> &mut T {
        &mut self.transport
    }

    /// Closes any link without a DISCONNECT, and gives the transport back.
    pub fn into_transport(mut self) -> T {
        if self.handle.connection.has_link() {
            self.transport.close();
        }
        self.transport
    }

    /// Does a bounded amount of work, and passes what happened to `on_event`. `now_ms` is any
    /// steady count of milliseconds; it may wrap.
    #[inline]
    pub fn poll(
        &mut self,
        now_ms: u32,
        mut on_event: impl FnMut(Event<'_>, &mut Handle<'m>),
    ) -> Wait {
        let handler = |event: Event<'_>, handle: &mut Handle<'m>| {
            on_event(event, handle);
            ControlFlow::Continue(())
        };
        self.poll_with(now_ms, handler)
    }

    /// Notes how long a poll took, for [`Status::max_poll_us`](super::Status::max_poll_us). The
    /// client has no clock of its own to measure that with.
    pub fn note_poll_time(&mut self, microseconds: u32) {
        let longest = &mut self.handle.connection.counters.max_poll_us;
        *longest = microseconds.max(*longest);
    }

    /// A poll that its handler can break off, and which then returns `Wait(0)`. The next poll goes
    /// on where this one stopped, within the same budget.
    #[inline]
    pub fn poll_until(
        &mut self,
        now_ms: u32,
        on_event: impl FnMut(Event<'_>, &mut Handle<'m>) -> ControlFlow<()>,
    ) -> Wait {
        self.poll_with(now_ms, on_event)
    }

    /// After a break, the event's bytes stay as they are until the next poll.
    #[apply(hot)]
    pub(crate) fn poll_with(&mut self, now_ms: u32, handler: impl Handler<'m>) -> Wait {
        self.handle.line.clock.set(Instant(now_ms));
        if self.handle.is_restless {
            return self.take_turn(handler);
        }
        match self.transport.read(self.receiver.inbox.first_room()) {
            Ok(0) => self.after_input(handler),
            Ok(read) => self.take_input(read, handler),
            Err(error) => self.lose_link(error, handler),
        }
    }

    #[inline(never)]
    fn take_input(&mut self, read: usize, mut handler: impl Handler<'m>) -> Wait {
        let Self { handle, receiver, .. } = self;
        handle.watchdog.heard(handle.line.clock.now());
        if let Err(error) = receiver.inbox.accept_first(read) {
            return self.lose_link(error, handler);
        }
        let mut packets = handle.budget_packets;
        let flow = input::take_messages(handle, receiver, &mut packets, &mut handler);
        let inbox = &receiver.inbox;
        if flow.is_continue()
            && !handle.is_restless
            && inbox.is_empty()
            && !inbox.filled_first_room()
        {
            return self.after_input(handler);
        }
        cold_path();
        self.turn.begin(handle);
        self.turn.input.resume(packets, inbox.filled_len(), inbox.filled_first_room());
        if flow.is_break() { Wait(0) } else { self.take_turn(handler) }
    }

    #[apply(hot)]
    fn after_input(&mut self, handler: impl Handler<'m>) -> Wait {
        if !self.handle.line.outbox.is_empty() {
            if !FAVOURS_SPEED {
                return self.end_turn(0, handler);
            }
            return match self.handle.publisher.ledger.queue.has_unstamped() {
                true => self.stamp_and_send(handler),
                false => self.send_output(handler),
            };
        }
        match self.handle.line.clock.until_alarm() {
            Some(wait) => Wait(wait),
            None => self.end_turn(0, handler),
        }
    }

    #[inline(never)]
    fn stamp_and_send(&mut self, handler: impl Handler<'m>) -> Wait {
        let handle = &mut self.handle;
        handle.publisher.ledger.queue.stamp(&handle.line.clock);
        output::watch_for_answers(handle);
        self.send_output(handler)
    }

    #[inline(never)]
    fn send_output(&mut self, handler: impl Handler<'m>) -> Wait {
        let handle = &mut self.handle;
        let written = output::flush(handle, &mut self.transport, handle.budget_bytes);
        if handle.line.outbox.is_empty()
            && !handle.publisher.ledger.queue.has_concluded()
            && let Some(wait) = handle.line.clock.until_alarm()
        {
            return Wait(wait);
        }
        self.after_output(written, handler)
    }

    #[inline(never)]
    fn after_output(&mut self, written: usize, mut handler: impl Handler<'m>) -> Wait {
        let handle = &mut self.handle;
        // After a failed write, the next poll's input comes before the link's end.
        if handle.connection.doom.is_some() {
            return Wait(0);
        }
        // The usual reason to be here: one QoS 0 message with a ticket has gone out.
        let ledger = &mut handle.publisher.ledger;
        if ledger.queue.has_one_concluded()
            && let Some(conclusion) = ledger.collect()
        {
            if handler.handle(Event::Concluded(conclusion), handle).is_break() {
                self.open_turn(written);
                return Wait(0);
            }
            let is_calm = !handle.is_restless && handle.line.outbox.is_empty();
            if let Some(wait) = handle.line.clock.until_alarm().filter(|_| is_calm) {
                return Wait(wait);
            }
        }
        self.end_turn(written, handler)
    }

    #[cold]
    fn lose_link(&mut self, error: LinkError, handler: impl Handler<'m>) -> Wait {
        self.handle.fail(error.into());
        self.take_turn(handler)
    }

    /// Takes the rest of a turn whose input is over, and which has `written` some bytes.
    #[cold]
    fn end_turn(&mut self, written: usize, handler: impl Handler<'m>) -> Wait {
        self.open_turn(written);
        self.take_turn(handler)
    }

    fn open_turn(&mut self, written: usize) {
        self.turn.begin(&mut self.handle);
        // The first read left a byte of the budget, which is enough to see whether more waits.
        self.turn.input.resume(0, self.handle.budget_bytes.saturating_sub(1), false);
        self.turn.output.bytes -= written;
    }

    #[inline(never)]
    fn take_turn(&mut self, mut handler: impl Handler<'m>) -> Wait {
        let Self { handle, receiver, turn, transport } = self;
        Wait(turn.take(handle, receiver, transport, &mut handler).continue_value().unwrap_or(0))
    }
}

impl<'m, T: Transport> Deref for Client<'m, T> {
    type Target = Handle<'m>;

    #[inline]
    fn deref(&self) -> &Handle<'m> {
        &self.handle
    }
}

impl<T: Transport> DerefMut for Client<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.handle
    }
}
