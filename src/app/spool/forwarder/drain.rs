//! From the spool to the client, and back to the release.
//!
//! When a message must be sent again, the forwarder stops, takes back what has not been sent, and
//! lets the rest conclude. It then starts again from the oldest, alone until one has arrived.

use super::Forwarder;
use super::calls::Verdict;
use super::flights::{Flight, Leg};
use super::letter::Letter;
use crate::app::spool::{Serial, Spool};
use crate::app::table::tick;
use crate::bridge::Obstacle;
use crate::bridge::rules::{BUSY_MS, Pace};
use crate::engine::{Timer, count};
use crate::protocol::wire::{copy_run, memory_len};
use crate::{
    Event, Fault, Handle, Outcome, Properties, Publication, QoS, ReasonCode, Ticket, Wait,
};

/// The most records that a poll looks at.
const LOOKS_PER_POLL: u8 = 32;
/// When to try a full queue again.
const RETRY_MS: u32 = 10;
/// How often a message may fail in each of these ways before the others go on without it.
const MOST_CLOSES: u8 = 5;
const MOST_TIMEOUTS: u8 = 3;

impl Forwarder<'_> {
    /// Takes an event of the client, and says whether it was the conclusion of a spooled message.
    #[inline]
    pub fn take(&mut self, event: &Event<'_>, client: &mut Handle<'_>) -> bool {
        matches!(event, Event::Concluded(it) if self.conclude((it.ticket, it.outcome, it.reason), client))
    }

    pub(crate) fn conclude(
        &mut self,
        (ticket, outcome, reason): (Ticket, Outcome, ReasonCode),
        client: &mut Handle<'_>,
    ) -> bool {
        let Some((flight, later)) = self.flights.land(ticket) else { return false };
        flight.was_sent |= outcome != Outcome::Cancelled;
        if outcome.is_success() {
            flight.leg = Leg::Arrived;
            self.pace = if self.pace == Pace::OneByOne { Pace::Flowing } else { self.pace };
        } else if let Some(obstacle) = Obstacle::in_outcome(outcome, reason)
            .or_else(|| blame(flight, later, outcome, self.pace == Pace::OneByOne, client))
        {
            (flight.leg, self.must_go_back) = (Leg::Blocked(obstacle, reason), true);
        } else {
            (flight.leg, self.must_go_back) = (Leg::Waiting, true);
            if matches!(self.pace, Pace::Flowing | Pace::OneByOne) {
                self.pace = Pace::Stopped;
                client.cancel_unsent(|ticket| self.flights.find(ticket).is_some());
            }
            if outcome == Outcome::Refused {
                (self.pace, self.status.last_reason) = (Pace::Resting, reason.0);
            }
        }
        true
    }

    /// Releases what has arrived, and gives a connected client some of what waits. It returns how long
    /// it can be left alone, unless it gets a message or an event, or the spool has been busy.
    pub fn poll(&mut self, spool: &mut Spool<'_>, client: &mut Handle<'_>, now_ms: u32) -> Wait {
        tick(&mut self.clock, now_ms);
        self.calendar.set(now_ms);
        self.verdict = None;
        let mut looks = 0;
        if let Some(born_at) = self.begin(spool) {
            self.release(spool);
            if client.is_connected() && self.may_go_on(spool) {
                let is_held = self.siding.wants_round(spool, &mut self.clock)
                    && !self.go_round(spool)
                    && !self.has_suspect();
                while looks < LOOKS_PER_POLL
                    && self.verdict.is_none()
                    && !(is_held && spool.unread().0 >= self.seen)
                    && self.look(spool, client, born_at).is_some()
                {
                    spool.advance();
                    // A flight that fails before it is passed would look lost to the spool.
                    self.flights.reach(spool.unread().0);
                    looks += 1;
                }
            }
        }
        Wait(if looks > 0 { 0 } else { self.clock.until_alarm().unwrap_or(0) })
    }

    fn release(&mut self, spool: &mut Spool<'_>) {
        let status = &mut self.status;
        self.flights.reach(spool.unread().0);
        self.flights.forget_done(|flight| {
            count(&mut status.forwarded);
            if flight.lost_properties {
                count(&mut status.properties_omitted);
            }
        });
        let oldest = self.flights.all().first().map_or(u64::MAX, |flight| flight.at.serial);
        spool.release(Serial(oldest.min(spool.unread().0).min(self.siding.limit(spool))));
    }

    fn may_go_on(&mut self, spool: &mut Spool<'_>) -> bool {
        if matches!(self.pace, Pace::Stopped | Pace::Resting) {
            if self.flights.flying > 0
                || self.pace == Pace::Resting
                    && !self.clock.has_lasted(&mut self.rest_timer, BUSY_MS)
            {
                return false;
            }
            for flight in self.flights.all().iter_mut().skip_while(|it| it.leg != Leg::Waiting) {
                if flight.leg == Leg::Arrived && flight.repeats {
                    flight.leg = Leg::Waiting;
                }
            }
            self.pace = if self.has_suspect() { Pace::Flowing } else { Pace::OneByOne };
            self.rest_timer = Timer::STOPPED;
        }
        if core::mem::take(&mut self.must_go_back)
            && let Some(bookmark) = self.flights.go_back()
        {
            spool.rewind_to(bookmark);
        }
        true
    }

    /// Whether a message keeps timing out. Only others can show if the broker ignores it or all.
    fn has_suspect(&mut self) -> bool {
        self.flights.all().iter().any(|flight| flight.timeouts >= MOST_TIMEOUTS)
    }

    /// Starts a round of the kept messages, once no other is on its way.
    fn go_round(&mut self, spool: &mut Spool<'_>) -> bool {
        let is_clear = self.flights.is_empty();
        if is_clear {
            self.siding.start_round(self.seen, spool);
        }
        is_clear
    }

    /// Deals with the next unread record, unless that must wait.
    #[inline]
    fn look(&mut self, spool: &mut Spool<'_>, client: &mut Handle<'_>, born_at: u64) -> Option<()> {
        let (Serial(serial), record) = spool.peek()?;
        let (bytes, is_this_life) = (record.len(), serial >= born_at);
        if self.flights.reach(serial).is_none() {
            let (at, letter) = (spool.bookmark(), Letter::read(record));
            // What was kept before a reset gets another try at once.
            let is_copy = is_this_life && letter.is_some_and(|letter| letter.is_kept);
            let (is_new, is_due) = (serial >= self.seen, is_copy && self.siding.is_due(serial));
            let is_sent = letter.is_some() && (is_new && !is_copy || is_due);
            if let Some(Letter { qos, retain, .. }) = letter.filter(|_| is_sent) {
                let repeats = qos == QoS::AtLeastOnce || retain;
                self.flights.add(Flight { at, bytes, repeats, ..Flight::default() })?;
            }
            match (is_new, is_copy) {
                (true, true) => self.siding.park(at),
                (true, false) => self.siding.pass(bytes),
                _ if is_due => self.siding.sent(serial, bytes),
                _ => {}
            }
            if is_new && letter.is_none() {
                count(&mut self.status.skipped);
            }
            self.seen = self.seen.max(serial.wrapping_add(1));
        }
        let Some(&mut Flight { leg, .. }) = self.flights.reach(serial) else { return Some(()) };
        if !matches!(leg, Leg::Waiting | Leg::Blocked(..)) {
            return Some(());
        }
        copy_run(self.copy, record)?;
        let has_expired =
            Letter::has_expired(self.copy.get_mut(..bytes)?, &self.calendar, is_this_life);
        let (obstacle, reason) = match leg {
            Leg::Blocked(obstacle, reason) => (obstacle, reason),
            _ if has_expired => (Obstacle::Expired, ReasonCode::SUCCESS),
            _ => match self.send(bytes, client)? {
                Ok(()) => return Some(()),
                Err(obstacle) => (obstacle, ReasonCode::SUCCESS),
            },
        };
        self.give_up(Verdict { bytes, obstacle, reason, is_kept: false }, spool)
    }

    /// Gives the client the record in hand, unless it is too soon or would crowd out live data.
    #[inline]
    fn send(&mut self, bytes: usize, client: &mut Handle<'_>) -> Option<Result<(), Obstacle>> {
        let flights = &mut self.flights;
        if flights.flying > 0 {
            let queue = client.status();
            if self.pace == Pace::OneByOne
                || queue.queue_free < u32::from(flights.flying) + 2
                || memory_len(queue.queue_free_bytes) / 2 < flights.flying_bytes / 2 + bytes
            {
                return None;
            }
        }
        self.pacer.admits(self.per_second, &mut self.clock).then_some(())?;
        let whole = Letter::read(self.copy.get(..bytes)?)?.publication();
        let loses = !whole.properties.is_empty() && !client.capabilities().properties;
        let properties = if loses { Properties::NONE } else { whole.properties };
        match client.publish_series(Publication { properties, ..whole }) {
            Ok(ticket) if flights.take_off(ticket, loses)?.was_sent => {
                count(&mut self.status.resent)
            }
            Ok(_) => {}
            Err(error) => {
                self.clock.wake_in(RETRY_MS);
                return Obstacle::in_error(error).map(Err);
            }
        }
        Some(Ok(()))
    }

    /// Keeps or discards the record in hand, unless it must wait for the spool.
    #[cold]
    fn give_up(&mut self, verdict: Verdict, spool: &mut Spool<'_>) -> Option<()> {
        let Verdict { bytes, obstacle, reason, .. } = verdict;
        let flight = self.flights.reach(spool.unread().0)?;
        flight.leg = Leg::Blocked(obstacle, reason);
        let letter = Letter { stamp: self.calendar.now, ..Letter::read(self.copy.get(..bytes)?)? };
        let is_kept = obstacle.keeps(self.on_refusal) && self.siding.keep(letter, bytes, spool)?;
        flight.leg = Leg::Over;
        if obstacle == Obstacle::Expired {
            count(&mut self.status.expired);
        } else {
            count(if is_kept { &mut self.status.kept } else { &mut self.status.discarded });
            (self.status.last_obstacle, self.status.last_reason) = (obstacle as u8, reason.0);
            self.verdict = Some(Verdict { is_kept, ..verdict });
        }
        Some(())
    }
}

/// Notices a message that would fail for ever. The client cannot, since it sees a new one each time.
#[cold]
fn blame(
    flight: &mut Flight,
    later: &[Flight],
    outcome: Outcome,
    was_alone: bool,
    client: &Handle<'_>,
) -> Option<Obstacle> {
    use Fault::{Dismissed, DuplicateIdSuspected, LinkClosed};
    if outcome == Outcome::AckTimeout {
        flight.timeouts = flight.timeouts.saturating_add(1);
        let is_overtaken = later.iter().any(|other| other.leg == Leg::Arrived);
        return (flight.timeouts > MOST_TIMEOUTS && is_overtaken).then_some(Obstacle::Unanswered);
    }
    let was_closed = matches!(client.status().fault, LinkClosed | Dismissed | DuplicateIdSuspected);
    let is_lost = matches!(outcome, Outcome::LinkLost | Outcome::SessionLost);
    flight.closes += u8::from(is_lost && was_alone && was_closed);
    (flight.closes >= MOST_CLOSES).then_some(Obstacle::ClosesLink)
}
