//! The client, and its poll.
//!
//! Most polls find a calm client: connected, with nothing queued, half read or half written. They
//! read once, handle whole messages and write once. Anything else takes a full [`Turn`].

use core::hint::cold_path;
use core::mem::MaybeUninit;
use core::ops::{ControlFlow, Deref, DerefMut};

use super::event::Handler;
use super::input::Input;
use super::turn::{Stage, Turn};
use super::{Config, Event, Handle, Limits, SetupError, assembly, output, shortcut};
use crate::engine::{Carver, Instant, Wait};
use crate::link::{LinkError, Transport, within};
use crate::tuning::{FAVOURS_SPEED, ForSpeed, apart, hot, hot_shared};

/// An MQTT client in borrowed memory, on a transport. It dereferences to its [`Handle`].
#[repr(C)]
pub struct Client<'m, T: Transport> {
    turn: Turn,
    input: Input<'m>,
    /// The most that a calm poll reads.
    first_len: ForSpeed<usize>,
    handle: Handle<'m>,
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
        let mut carver = assembly::check(memory, 0, limits, config)?;
        let mut client = Self::blank(config, transport);
        client.set_up(&mut carver, limits, config)?;
        Ok(client)
    }

    /// The checks of [`new`](Self::new), for a block that must hold `extra` bytes too.
    #[cfg(feature = "ffi")]
    #[inline]
    pub(crate) fn check_setup(
        memory: &'m mut [MaybeUninit<u8>],
        extra: usize,
        limits: &Limits,
        config: &Config<'_>,
    ) -> Result<Carver<'m>, SetupError> {
        assembly::check(memory, extra, limits, config)
    }

    /// The first half of the rest. It is inlined down to the parts, so that a caller with a place
    /// for the client builds it there, and not in copies on a small stack.
    #[inline(always)]
    pub(crate) fn blank(config: &Config<'_>, transport: T) -> Self {
        let (turn, input, first_len) = Default::default();
        Self { turn, input, first_len, handle: assembly::blank(config), transport }
    }

    /// The second half.
    #[inline]
    pub(crate) fn set_up(
        &mut self,
        carver: &mut Carver<'m>,
        limits: &Limits,
        config: &Config<'_>,
    ) -> Result<(), SetupError> {
        assembly::set_up((&mut self.handle, &mut self.input), carver, limits, config)?;
        self.first_len = [self.handle.budget.bytes.min(self.input.inbox.capacity()); _];
        Ok(())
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
        self.poll_handled_by(now_ms, handler)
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
        self.poll_handled_by(now_ms, on_event)
    }

    /// After a break, the event's bytes stay as they are until the next poll.
    #[apply(hot)]
    pub(crate) fn poll_handled_by(&mut self, now_ms: u32, handler: impl Handler<'m>) -> Wait {
        self.handle.line.clock.set(Instant(now_ms));
        if self.handle.line.is_restless {
            return self.take_turn(handler);
        }
        let Some(&first_len) = self.first_len.first() else {
            return self.idle_wait().unwrap_or_else(|| self.take_turn(handler));
        };
        match self.transport.read(self.input.inbox.first_room(first_len)) {
            Ok(0) => self.after_input(handler),
            Ok(read) => self.take_input(read, handler),
            Err(error) => self.lose_link(error, handler),
        }
    }

    /// Firmware's only short way is that of a calm poll with nothing to do.
    fn idle_wait(&mut self) -> Option<Wait> {
        let Self { handle, input, turn, transport, .. } = self;
        let read = input.inbox.fill(transport, handle.budget.bytes);
        let wait = handle.line.clock.until_alarm();
        if read == Ok(0) && handle.line.outbox.is_empty() && wait.is_some() {
            return wait.map(Wait);
        }
        turn.begin(handle);
        turn.take_read(handle, read);
        None
    }

    #[inline(never)]
    fn take_input(&mut self, read: usize, mut handler: impl Handler<'m>) -> Wait {
        let Self { handle, input, first_len, .. } = self;
        let first_len = first_len.first().map_or(0, |&len| len);
        handle.watchdog.heard(handle.line.clock.now());
        if let Err(error) = within(read, first_len) {
            return self.lose_link(error, handler);
        }
        input.inbox.accept_first(read);
        let mut packets = handle.budget.packets;
        let flow = shortcut::take_messages(handle, input, &mut packets, &mut handler);
        let (inbox, is_dry) = (&input.inbox, input.inbox.filled_len() < first_len);
        if flow.is_continue() && !handle.line.is_restless && inbox.is_empty() && is_dry {
            return self.after_input(handler);
        }
        cold_path();
        let turn = &mut self.turn;
        turn.begin(handle);
        (turn.packets, turn.bytes, turn.is_dry) =
            (packets, turn.bytes - inbox.filled_len(), is_dry);
        if flow.is_break() { Wait(0) } else { self.take_turn(handler) }
    }

    #[apply(hot)]
    fn after_input(&mut self, handler: impl Handler<'m>) -> Wait {
        if !self.handle.line.outbox.is_empty() {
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
        let len = handle.line.outbox.len();
        if let Some(written) =
            handle.line.outbox.flush_all(&mut self.transport, handle.budget.bytes)
        {
            // What is left is for the next poll. After a failed write, its input comes first too.
            output::note_written(handle, written);
            handle.line.wake();
            return Wait(0);
        }
        output::note_progress(handle, len.max(1));
        if !handle.publisher.ledger.queue.has_concluded()
            && let Some(wait) = handle.line.clock.until_alarm()
        {
            return Wait(wait);
        }
        self.after_output(len, handler)
    }

    #[inline(never)]
    fn after_output(&mut self, written: usize, mut handler: impl Handler<'m>) -> Wait {
        let handle = &mut self.handle;
        // The usual reason to be here: one QoS 0 message with a ticket has gone out.
        let ledger = &mut handle.publisher.ledger;
        if ledger.queue.has_one_concluded()
            && let Some(conclusion) = ledger.collect()
        {
            if handler.handle(&Event::Concluded(conclusion), handle).is_break() {
                self.open_turn(written);
                return Wait(0);
            }
            let is_calm = !handle.line.is_restless && handle.line.outbox.is_empty();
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
        (self.turn.packets, self.turn.bytes, self.turn.is_dry) = (0, 1, true);
        self.turn.written = [written; _];
    }

    #[apply(apart)]
    fn take_turn(&mut self, mut handler: impl Handler<'m>) -> Wait {
        let Self { handle, input, turn, transport, .. } = self;
        if turn.stage == Stage::Over {
            turn.begin(handle);
        }
        while turn.stage != Stage::Over {
            if FAVOURS_SPEED && take_run(turn, handle, input, &mut handler).is_break() {
                return Wait(0);
            }
            let step = step(turn, handle, input, transport);
            if shortcut::tell(handle, &step, &mut handler).is_break() {
                return Wait(0);
            }
        }
        Wait(if turn.has_more { 0 } else { handle.line.clock.until_alarm().unwrap_or(0) })
    }
}

/// One copy serves every handler and transport.
#[inline(never)]
fn step<'a>(
    turn: &mut Turn,
    handle: &mut Handle<'_>,
    input: &'a mut Input<'_>,
    link: &mut dyn Transport,
) -> super::event::Step<'a> {
    turn.step(handle, input, link)
}

/// Takes the short way for a run of messages within a turn.
#[apply(hot_shared)]
fn take_run<'m>(
    turn: &mut Turn,
    handle: &mut Handle<'m>,
    input: &mut Input<'m>,
    handler: &mut impl Handler<'m>,
) -> ControlFlow<()> {
    let (inbox, packets) = (&input.inbox, turn.packets);
    let is_open = handle.is_connected() && handle.connection.is_listening && !inbox.is_long();
    if turn.stage != Stage::Handling || !is_open || packets == 0 || inbox.is_empty() {
        return ControlFlow::Continue(());
    }
    let flow = shortcut::take_messages(handle, input, &mut turn.packets, handler);
    if turn.packets < packets {
        handle.watchdog.heard(handle.line.clock.now());
    }
    flow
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
