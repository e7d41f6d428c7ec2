//! The client, and one poll of it: input, then timers, then output, each within its budget.

use core::mem::MaybeUninit;
use core::ops::{ControlFlow, Deref, DerefMut};
use core::time::Duration;

use super::connection::Phase;
use super::receiver::{self, Receiver};
use super::status::Failure;
use super::watchdog::Backlog;
use super::{Config, Event, Handle, Limits, SetupError, assembly, dispatch, lifecycle, output};
use crate::engine::{Frame, Instant};
use crate::link::{LinkError, Transport};
use crate::protocol::wire::memory_len;
use crate::protocol::{PacketType, Properties};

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

/// What is left of one poll's budget.
#[derive(Default)]
struct Turn {
    packets: u32,
    notices: u32,
    bytes: usize,
    output: output::Allowance,
    /// The link may hold more than has been read.
    may_read: bool,
    /// Work was left for the next poll.
    has_more: bool,
    /// Input was left because the outbox had no room for an answer.
    is_held_up: bool,
    /// The handler broke off, and the next poll goes on with this budget.
    is_paused: bool,
}

/// Takes an event, and says whether the poll goes on.
pub(crate) trait Handler<'m> {
    fn handle(&mut self, event: Event<'_>, handle: &mut Handle<'m>) -> ControlFlow<()>;

    /// Keeps one copy of the handler for all rare events.
    #[inline(never)]
    fn handle_rare(&mut self, event: Event<'_>, handle: &mut Handle<'m>) -> ControlFlow<()> {
        self.handle(event, handle)
    }
}

impl<'m, F: FnMut(Event<'_>, &mut Handle<'m>) -> ControlFlow<()>> Handler<'m> for F {
    #[inline]
    fn handle(&mut self, event: Event<'_>, handle: &mut Handle<'m>) -> ControlFlow<()> {
        self(event, handle)
    }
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
        let (mut handle, receiver) = assembly::assemble(memory, limits, config)?;
        assembly::sign_in(&mut handle, &receiver, config)?;
        Ok(Self { handle, receiver, turn: Turn::default(), transport })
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
        self.poll_until(now_ms, handler).continue_value().unwrap_or(Wait(0))
    }

    /// Notes how long a poll took, for [`Status::max_poll_us`](super::Status::max_poll_us). The
    /// client has no clock of its own to measure that with.
    pub fn note_poll_time(&mut self, microseconds: u32) {
        let longest = &mut self.handle.connection.counters.max_poll_us;
        *longest = microseconds.max(*longest);
    }

    /// A poll that its handler can break off. The event's bytes then stay as they are until the
    /// next call, which goes on where this one stopped.
    #[inline]
    pub(crate) fn poll_until(
        &mut self,
        now_ms: u32,
        mut handler: impl Handler<'m>,
    ) -> ControlFlow<(), Wait> {
        let Self { handle, receiver, transport, .. } = self;
        handle.line.clock.set(Instant(now_ms));
        let mut read = None;
        if !handle.is_restless {
            read = Some(receiver.inbox.fill_empty(transport, memory_len(handle.budget.bytes)));
            if let (Some(Ok(0)), Some(wait)) = (read, handle.line.clock.until_alarm()) {
                return ControlFlow::Continue(Wait(wait));
            }
        }
        self.take_turn(read, &mut handler)
    }

    #[inline(never)]
    fn take_turn(
        &mut self,
        read: Option<Result<usize, LinkError>>,
        handler: &mut impl Handler<'m>,
    ) -> ControlFlow<(), Wait> {
        if !self.turn.is_paused {
            let budget = self.handle.budget;
            let (packets, bytes) = (budget.packets, memory_len(budget.bytes));
            let output = output::Allowance { packets, bytes, asked_for: None };
            self.turn = Turn {
                packets,
                notices: packets,
                bytes,
                output,
                may_read: true,
                has_more: false,
                is_held_up: false,
                is_paused: true,
            };
        }
        self.handle.is_restless = true;
        // Input comes first, so that a slow loop cannot time out on an answer that it has not read.
        if let Err(failure) = self.receive(read, handler)? {
            let event =
                lifecycle::end(&mut self.handle, &mut self.transport, failure, Properties::NONE);
            handler.handle_rare(event, &mut self.handle)?;
        }
        if self.handle.line.has_chores || self.handle.line.clock.until_alarm().is_none() {
            self.tend(handler)?;
        }
        while let Some(wanted) = output::send(
            &mut self.handle,
            &mut self.transport,
            &mut self.turn.output,
            &mut self.turn.has_more,
        ) {
            handler.handle_rare(wanted, &mut self.handle)?;
        }
        if has_notices(&self.handle) {
            self.turn.has_more = true;
            self.report(handler)?;
        }
        self.turn.is_paused = false;
        ControlFlow::Continue(self.rest())
    }

    #[inline]
    fn receive(
        &mut self,
        mut read: Option<Result<usize, LinkError>>,
        handler: &mut impl Handler<'m>,
    ) -> ControlFlow<(), Result<(), Failure>> {
        let mut is_partial = false;
        while self.handle.connection.is_listening {
            let Self { handle, receiver, turn, transport } = self;
            if is_partial || receiver.inbox.is_empty() {
                let is_mid_packet = is_partial || receiver.inbox.is_long();
                if !turn.may_read && !is_mid_packet || turn.bytes == 0 {
                    turn.has_more |= turn.bytes == 0;
                    break;
                }
                let result = match read.take() {
                    Some(result) => result,
                    None if is_mid_packet => receiver.inbox.fill(transport, turn.bytes),
                    None => receiver.inbox.fill_empty(transport, turn.bytes),
                };
                match result {
                    Ok(0) => {
                        turn.may_read = false;
                        break;
                    }
                    Ok(len) => turn.bytes = turn.bytes.saturating_sub(len),
                    Err(error) => return ControlFlow::Continue(Err(error.into())),
                }
                turn.may_read = receiver.inbox.is_full();
                handle.watchdog.heard(handle.line.clock.now());
            }
            // Whatever comes next may need an answer, and the output is flushed later in this poll.
            if turn.packets == 0 || !handle.line.outbox.has_room_for_ack() {
                turn.has_more |= !handle.line.outbox.is_blocked() && !handle.line.outbox.is_long()
                    || turn.packets == 0;
                turn.is_held_up = true;
                handle.watchdog.heard(handle.line.clock.now());
                break;
            }
            is_partial = match self.take_packet(handler)? {
                Ok(is_taken) => !is_taken,
                Err(failure) => return ControlFlow::Continue(Err(failure)),
            };
        }
        ControlFlow::Continue(Ok(()))
    }

    /// Handles the next packet in the inbox, and says whether there was enough of it.
    #[inline]
    fn take_packet(
        &mut self,
        handler: &mut impl Handler<'m>,
    ) -> ControlFlow<(), Result<bool, Failure>> {
        macro_rules! attempt {
            ($result:expr) => {
                match $result {
                    Ok(value) => value,
                    Err(error) => return ControlFlow::Continue(Err(error.into())),
                }
            };
        }
        let Self { handle, receiver, turn, transport } = self;
        if receiver.inbox.is_long() {
            turn.packets -= 1;
            if let Some(event) = attempt!(receiver.take_piece(handle)) {
                handler.handle_rare(event, handle)?;
            }
            return ControlFlow::Continue(Ok(true));
        }
        let (header, body) = match attempt!(receiver.inbox.next_frame()) {
            Frame::Whole(header, body) => (header, body),
            Frame::Partial => return ControlFlow::Continue(Ok(false)),
            Frame::Long(..) => {
                return ControlFlow::Continue(receiver.open_long(handle).map(|()| true));
            }
        };
        turn.packets -= 1;
        if handle.is_connected() && header.first >> 4 == PacketType::Publish as u8 {
            if let Some(message) =
                attempt!(receiver::take_whole(handle, header.first, body, &mut receiver.aliases))
            {
                handler.handle(Event::Message(message), handle)?;
            }
        } else if let Some(kind) =
            dispatch::ack_type(header.first).filter(|_| handle.is_connected())
        {
            if let Some(conclusion) = attempt!(dispatch::take_ack(handle, kind, body)) {
                handler.handle(Event::Concluded(conclusion), handle)?;
            }
        } else {
            if let Some(event) = attempt!(dispatch::take_other(handle, transport, header, body)) {
                handler.handle_rare(event, handle)?;
            }
            self.report(handler)?;
        }
        ControlFlow::Continue(Ok(true))
    }

    #[inline(never)]
    fn tend(&mut self, handler: &mut impl Handler<'m>) -> ControlFlow<()> {
        loop {
            // Conclusions come before the news that a finish is over.
            self.report(handler)?;
            let Self { handle, receiver, turn, transport } = self;
            let is_waiting = turn.has_more || !receiver.inbox.is_empty();
            let backlog = Backlog { is_waiting, is_long: receiver.inbox.is_long() };
            if turn.notices == 0 && !handle.connection.has_link() {
                turn.has_more = true;
                return ControlFlow::Continue(());
            }
            let Some(event) = lifecycle::advance(handle, receiver, transport, backlog) else {
                return ControlFlow::Continue(());
            };
            turn.notices = turn.notices.saturating_sub(1);
            handler.handle_rare(event, handle)?;
        }
    }

    /// Reports conclusions and changes of subscriptions.
    #[inline(never)]
    fn report(&mut self, handler: &mut impl Handler<'m>) -> ControlFlow<()> {
        let Self { handle, turn, .. } = self;
        while turn.notices > 0
            && let Some(event) = handle
                .publisher
                .ledger
                .collect()
                .map(Event::Concluded)
                .or_else(|| handle.subscriptions.report())
        {
            turn.notices -= 1;
            handler.handle_rare(event, handle)?;
        }
        ControlFlow::Continue(())
    }

    /// Works out how soon the next poll is needed, and whether it can take the short way.
    #[inline]
    fn rest(&mut self) -> Wait {
        let Self { handle, receiver, turn, .. } = self;
        let mut has_more =
            turn.has_more || turn.is_held_up && handle.line.outbox.has_room_for_ack();
        if handle.line.has_chores {
            has_more |= lifecycle::is_due(handle);
        }
        let Handle { line, publisher, connection, .. } = handle;
        handle.is_restless = has_more
            || line.has_chores
            || connection.phase != Phase::Connected
            || !receiver.inbox.is_empty()
            || receiver.inbox.is_long()
            || !line.outbox.is_empty()
            || publisher.ledger.queue.first_waiting().is_some();
        Wait(if has_more { 0 } else { line.clock.until_alarm().unwrap_or(0) })
    }
}

#[inline]
fn has_notices(handle: &Handle<'_>) -> bool {
    handle.publisher.ledger.queue.has_concluded() || handle.subscriptions.has_unreported()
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
