//! A full poll: input, then timers, then output, each within its budget.

use core::ops::ControlFlow;

use super::connection::Phase;
use super::event::Handler;
use super::receiver::Receiver;
use super::watchdog::Backlog;
use super::{Event, Handle, input, lifecycle, output};
use crate::link::Transport;

/// What is left of one poll's budget.
#[derive(Default)]
pub struct Turn {
    pub input: input::Allowance,
    pub output: output::Allowance,
    /// Events that no packet brings.
    notices: u32,
    /// Work was left for the next poll.
    has_more: bool,
    /// It has begun and not ended: its handler broke off, and the next poll goes on with it.
    is_open: bool,
}

impl Turn {
    pub fn begin(&mut self, handle: &mut Handle<'_>) {
        let (packets, bytes) = (handle.budget_packets, handle.budget_bytes);
        *self = Self {
            input: input::Allowance::new(packets, bytes),
            output: output::Allowance { packets, bytes, asked_for: None },
            notices: packets,
            has_more: false,
            is_open: true,
        };
        handle.is_restless = true;
    }

    /// Does what the budget allows, and returns the milliseconds until the next poll is needed.
    #[inline]
    pub fn take<'m>(
        &mut self,
        handle: &mut Handle<'m>,
        receiver: &mut Receiver<'m>,
        link: &mut dyn Transport,
        handler: &mut impl Handler<'m>,
    ) -> ControlFlow<(), u32> {
        if !self.is_open {
            self.begin(handle);
        }
        // Input comes first, so that a slow loop cannot time out on an answer that it has not read.
        while input::receive(handle, receiver, link, &mut self.input, &mut self.has_more, handler)?
        {
            self.report(handle, handler)?;
        }
        if handle.line.has_chores || handle.line.clock.until_alarm().is_none() {
            self.tend(handle, receiver, link, handler)?;
        }
        while let Some(wanted) = output::send(handle, link, &mut self.output, &mut self.has_more) {
            handler.handle_rare(wanted, handle)?;
        }
        if handle.publisher.ledger.queue.has_concluded() || handle.subscriptions.has_unreported() {
            self.report(handle, handler)?;
            self.has_more |= handle.line.has_chores || !is_calm(handle, receiver);
        }
        self.is_open = false;
        let has_more = self.has_more
            || self.input.is_held_up && handle.line.outbox.has_room_for_ack()
            || handle.line.has_chores && lifecycle::is_due(handle);
        handle.is_restless = has_more || handle.line.has_chores || !is_calm(handle, receiver);
        ControlFlow::Continue(if has_more {
            0
        } else {
            handle.line.clock.until_alarm().unwrap_or(0)
        })
    }

    #[inline(never)]
    fn tend<'m>(
        &mut self,
        handle: &mut Handle<'m>,
        receiver: &mut Receiver<'m>,
        link: &mut dyn Transport,
        handler: &mut impl Handler<'m>,
    ) -> ControlFlow<()> {
        loop {
            // Conclusions come before the news that a finish is over.
            self.report(handle, handler)?;
            if self.notices == 0 && !handle.connection.has_link() {
                self.has_more = true;
                return ControlFlow::Continue(());
            }
            let is_waiting = self.has_more || !receiver.inbox.is_empty();
            let backlog = Backlog { is_waiting, is_long: receiver.inbox.is_long() };
            let Some(event) = lifecycle::advance(handle, receiver, link, backlog) else {
                return ControlFlow::Continue(());
            };
            self.notices = self.notices.saturating_sub(1);
            handler.handle_rare(event, handle)?;
        }
    }

    /// Reports conclusions and changes of subscriptions.
    #[inline(never)]
    fn report<'m>(
        &mut self,
        handle: &mut Handle<'m>,
        handler: &mut impl Handler<'m>,
    ) -> ControlFlow<()> {
        while self.notices > 0 {
            if let Some(conclusion) = handle.publisher.ledger.collect() {
                self.notices -= 1;
                handler.handle_rare(Event::Concluded(conclusion), handle)?;
            } else if let Some(change) = handle.subscriptions.report() {
                self.notices -= 1;
                handler.handle_rare(change, handle)?;
            } else {
                break;
            }
        }
        ControlFlow::Continue(())
    }
}

/// Whether nothing is left over, so that the next poll can take the short way.
fn is_calm(handle: &Handle<'_>, receiver: &Receiver<'_>) -> bool {
    let queue = &handle.publisher.ledger.queue;
    handle.connection.phase == Phase::Connected
        && receiver.inbox.is_empty()
        && !receiver.inbox.is_long()
        && handle.line.outbox.is_empty()
        && queue.first_waiting().is_none()
        && !queue.has_concluded()
        && !handle.subscriptions.has_unreported()
}
