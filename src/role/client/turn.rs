//! A full poll, step by step: input, then timers, then output, each within its budget.
//!
//! Input comes first, so that a slow loop cannot time out on an answer that it has not read.

use super::connection::Phase;
use super::event::Step;
use super::input::{self, Input};
use super::{Event, Handle, lifecycle, output};
use crate::engine::Slot;
use crate::link::{LinkError, Transport};
use crate::protocol::DecodeError;
use crate::tuning::{FAVOURS_SPEED, ForSpeed, shared};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Over,
    Handling,
    Reading,
    Judging,
    Sending,
    Reporting,
    /// The handler has heard of something since the output.
    Reported,
}

/// Where a poll stands, and what is left of its budget. If its handler breaks off, the next poll
/// goes on with it.
#[derive(Default)]
#[repr(C)]
pub struct Turn {
    pub stage: Stage,
    /// Work was left for the next poll.
    pub has_more: bool,
    /// The last read left room, and so has emptied the link.
    pub is_dry: bool,
    /// Input was left, because the outbox had no room for an answer.
    is_held_up: bool,
    /// The output has made progress.
    pub has_moved: bool,
    pub has_asked: bool,
    /// Events that no packet brings.
    notices: u16,
    /// For the input, and then again for the output.
    pub packets: u16,
    pub bytes: usize,
    /// What a calm poll wrote before it began the turn.
    pub written: ForSpeed<usize>,
}

impl Turn {
    #[apply(shared)]
    pub fn begin(&mut self, handle: &mut Handle<'_>) {
        let (packets, bytes) = (handle.budget.packets, handle.budget.bytes);
        *self =
            Self { stage: Stage::Handling, packets, bytes, notices: packets, ..Self::default() };
        handle.line.is_restless = true;
    }

    /// Takes the next step. After a failure the turn goes on, to end the link.
    #[inline]
    pub fn step<'a>(
        &mut self,
        handle: &mut Handle<'_>,
        input: &'a mut Input<'_>,
        link: &mut dyn Transport,
    ) -> Step<'a> {
        // Conclusions come first, and so before the news that a finish is over.
        if self.notices > 0
            && has_news(handle)
            && let Some(event) = report(handle)
        {
            self.notices -= 1;
            if self.stage == Stage::Reporting {
                self.stage = Stage::Reported;
            }
            return Ok(Some(event));
        }
        match self.stage {
            Stage::Handling | Stage::Reading if !handle.connection.is_listening => {
                self.stage = Stage::Judging;
            }
            Stage::Handling => return self.handle_packet(handle, input, link),
            Stage::Reading => self.read(handle, input, link),
            Stage::Judging => return self.judge(handle, input, link),
            Stage::Sending => match output::send(handle, link, self) {
                None => self.stage = Stage::Reporting,
                wanted => return Ok(wanted),
            },
            Stage::Reporting | Stage::Reported | Stage::Over => self.end(handle, input),
        }
        Ok(None)
    }

    #[apply(shared)]
    fn handle_packet<'a>(
        &mut self,
        handle: &mut Handle<'_>,
        Input { inbox, receiver }: &'a mut Input<'_>,
        link: &mut dyn Transport,
    ) -> Step<'a> {
        // The next packet may need an answer, and the output is flushed later in this poll.
        if !inbox.is_empty() && (self.packets == 0 || !handle.line.outbox.has_room_for_ack()) {
            (self.stage, self.has_more, self.is_held_up) =
                (Stage::Judging, self.packets == 0, true);
            return Ok(None);
        }
        let (frame, cursor) = match inbox.take() {
            Err(DecodeError::Truncated) => {
                self.stage = Stage::Reading;
                return Ok(None);
            }
            taken => taken?,
        };
        self.packets -= 1;
        // With much to handle, a while may pass before the link is read again.
        handle.watchdog.heard(handle.line.clock.now());
        input::take(handle, receiver, link, (&frame, cursor))
    }

    /// Reads once, if that is allowed and may bring something.
    #[inline]
    fn read(
        &mut self,
        handle: &mut Handle<'_>,
        Input { inbox, .. }: &mut Input<'_>,
        link: &mut dyn Transport,
    ) {
        (self.stage, self.has_more) = (Stage::Judging, self.bytes == 0);
        // Not every transport fills a read while it can, so before timers are judged only an empty
        // read will do.
        if self.has_more || FAVOURS_SPEED && self.is_dry && inbox.is_empty() && !is_due(handle) {
            return;
        }
        self.take_read(handle, inbox.fill(link, self.bytes));
        self.is_dry = FAVOURS_SPEED && inbox.filled_len() < inbox.capacity();
    }

    /// Goes on after a read into the inbox.
    #[apply(shared)]
    pub fn take_read(&mut self, handle: &mut Handle<'_>, read: Result<usize, LinkError>) {
        self.stage = Stage::Judging;
        match read {
            Ok(0) => {}
            Ok(len) => {
                (self.stage, self.bytes) = (Stage::Handling, self.bytes - len);
                handle.watchdog.heard(handle.line.clock.now());
            }
            Err(error) => handle.fail(error.into()),
        }
    }

    #[inline]
    fn judge(
        &mut self,
        handle: &mut Handle<'_>,
        input: &mut Input<'_>,
        link: &mut dyn Transport,
    ) -> Step<'static> {
        if is_due(handle) {
            // A client that cannot even open its link would otherwise try without end.
            if self.notices == 0 && !handle.connection.has_link() {
                self.has_more = true;
            } else {
                let step = lifecycle::advance(handle, input, link, self.has_more);
                if !matches!(step, Ok(None)) {
                    (self.notices, handle.line.has_chores) = (self.notices.saturating_sub(1), true);
                    return step;
                }
            }
        }
        self.begin_output(handle);
        Ok(None)
    }

    fn begin_output(&mut self, handle: &Handle<'_>) {
        let written: usize = self.written.iter().sum();
        (self.stage, self.packets, self.bytes) =
            (Stage::Sending, handle.budget.packets, handle.budget.bytes - written);
    }

    #[apply(shared)]
    fn end(&mut self, handle: &mut Handle<'_>, input: &Input<'_>) {
        let is_calm = handle.connection.phase == Phase::Connected
            && input.inbox.is_empty()
            && handle.line.outbox.is_empty()
            && handle.publisher.ledger.queue.first_waiting() == Slot::NONE
            && !handle.line.has_chores;
        // What has gone out may have made room for an answer, or the next chore possible.
        self.has_more |= has_news(handle)
            | self.has_moved & (self.is_held_up | handle.line.has_chores)
            | (self.stage == Stage::Reported) & !is_calm;
        (self.stage, handle.line.is_restless) = (Stage::Over, self.has_more | !is_calm);
    }
}

#[apply(shared)]
fn is_due(handle: &Handle<'_>) -> bool {
    handle.line.has_chores || handle.line.clock.until_alarm().is_none()
}

#[inline]
fn has_news(handle: &Handle<'_>) -> bool {
    handle.publisher.ledger.queue.has_concluded() || handle.subscriptions.has_unreported()
}

/// The next conclusion, or change of a subscription.
#[apply(shared)]
fn report(handle: &mut Handle<'_>) -> Option<Event<'static>> {
    let conclusion = handle.publisher.ledger.collect();
    conclusion.map(Event::Concluded).or_else(|| handle.subscriptions.report())
}
