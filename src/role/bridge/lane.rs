//! One direction: from the store to the far side, and back to the acknowledgement at the source.
//!
//! When a message must be sent again, the lane stops, takes back what has not been sent, and lets
//! the rest conclude. It then starts again from the oldest, alone until one has arrived.

use super::report::Tell;
use super::rules::{BUSY_MS, Pace};
use super::store::{Contents, Leg, Parcel, Store};
use super::throttle::Throttle;
use super::{Obstacle, OnRefusal, Side, Traffic, Undelivered};
use crate::engine::{Clock, Outcome, Ticket, Timer, count};
use crate::protocol::wire::{memory_len, wire_len};
use crate::protocol::{Properties, QoS, ReasonCode, Version};
use crate::role::client::{
    Conclusion, Error, Fault, Handle, Payload, Publication, Receipt, Receipts, SubscriptionStatus,
    Supersede,
};

/// What a lane works with besides its own state.
pub struct Banks<'a, 'm> {
    pub source: &'a mut Receipts<'m>,
    pub far: &'a mut Handle<'m>,
    pub clock: &'a mut Clock,
    pub tell: Tell<'a, 'm>,
}

pub struct Lane<'m> {
    pub store: Store<'m>,
    pub traffic: Traffic,
    pub from: Side,
    /// Whether a 3.1.1 subscription may have left retained messages in the source's session.
    pub has_heard_311: bool,
    /// Until a mapping has been refused, the status need not look at each.
    pub has_met_refusal: bool,
    /// Whether the source has refused a mapping since it was last asked again.
    must_ask_again: bool,
    pub throttle: Throttle,
    on_refusal: OnRefusal,
    pace: Pace,
    /// The place of the next parcel to send.
    next: u16,
    flying: u16,
    rest_timer: Timer,
    retry_timer: Timer,
    refusal_timer: Timer,
}

impl<'m> Lane<'m> {
    pub fn new(from: Side, store: Store<'m>, on_refusal: OnRefusal) -> Self {
        Self {
            store,
            traffic: Traffic::default(),
            from,
            has_heard_311: false,
            has_met_refusal: false,
            must_ask_again: false,
            throttle: Throttle::default(),
            on_refusal,
            pace: Pace::Flowing,
            next: 0,
            flying: 0,
            rest_timer: Timer::STOPPED,
            retry_timer: Timer::STOPPED,
            refusal_timer: Timer::STOPPED,
        }
    }

    /// Whether messages wait here for the far side's client to take them.
    #[inline]
    fn has_waiting(&self) -> bool {
        self.next < self.store.len() || self.pace != Pace::Flowing && self.store.len() > 0
    }

    /// Hands over a message of QoS 0 that need not be kept, if it is its turn and there is room.
    #[inline]
    pub fn pass_draft(&mut self, far: &mut Handle<'_>) -> Option<()> {
        let is_open = !self.has_waiting() && far.is_connected();
        let (parcel, contents) = self.store.read(self.store.len()).filter(|_| is_open)?;
        let (publication, lost_properties) = publication(&parcel, contents, far);
        far.publish_untracked(publication, Supersede::Never).ok()?;
        self.count_arrival(lost_properties);
        Some(())
    }

    /// Gives the far side's client up to `most` messages, and says whether it gave or gave up any.
    #[inline]
    pub fn feed(&mut self, banks: &mut Banks<'_, 'm>, most: u16) -> bool {
        if self.pace != Pace::Flowing && !self.may_go_on(banks.clock) || !banks.far.is_connected() {
            return false;
        }
        let mut fed = 0;
        while fed < most
            && self.next < self.store.len()
            && (self.pace == Pace::Flowing || self.flying == 0)
            && self.throttle.admits(self.flying, banks.clock)
            && self.send_next(banks).is_some()
        {
            fed += 1;
            self.next += 1;
        }
        if fed > 0 {
            self.acknowledge(banks.source);
        }
        fed > 0
    }

    fn may_go_on(&mut self, clock: &mut Clock) -> bool {
        if self.pace == Pace::OneByOne {
            return true;
        }
        if self.flying > 0
            || self.pace == Pace::Resting && !clock.has_lasted(&mut self.rest_timer, BUSY_MS)
        {
            return false;
        }
        // What overtook the oldest is repeated behind it, so that each topic ends on its last value.
        for place in 0..self.next {
            if self.must_repeat(place)
                && let Some(parcel) = self.store.get(place)
            {
                parcel.leg = Leg::Waiting;
            }
        }
        self.pace = if self.next > 0 { Pace::OneByOne } else { Pace::Flowing };
        (self.next, self.rest_timer) = (0, Timer::STOPPED);
        true
    }

    /// Whether a parcel that has arrived is to follow those before it again. QoS 2 is doubled only
    /// where the far side would otherwise retain an older value.
    fn must_repeat(&self, place: u16) -> bool {
        let Some((parcel, Contents { topic, .. })) = self.store.read(place) else { return false };
        let is_older_value = |(it, contents): (Parcel, Contents<'_>)| {
            it.leg == Leg::Waiting && it.retain && contents.topic == topic
        };
        let mut earlier = (0..place).rev().filter_map(|place| self.store.read(place));
        parcel.leg == Leg::Arrived
            && (parcel.qos == QoS::AtLeastOnce || parcel.retain && earlier.any(is_older_value))
    }

    /// Deals with the next parcel, unless the far side's client is full.
    #[inline]
    fn send_next(&mut self, banks: &mut Banks<'_, 'm>) -> Option<()> {
        let place = self.next;
        let parcel = self.store.get(place)?;
        if parcel.leg != Leg::Waiting {
            return Some(());
        }
        if parcel.properties_len > 0 && self.count_down(place, banks.clock) == Some(0) {
            return self.give_up(place, Obstacle::Expired, ReasonCode::SUCCESS, banks);
        }
        let (parcel, contents) = self.store.read(place)?;
        let (publication, lost_properties) = publication(&parcel, contents, banks.far);
        let mut accepted = banks.far.publish_series(publication);
        if accepted == Err(Error::TooLarge) {
            let payload = Payload::Streamed(wire_len(contents.payload.len()));
            accepted = banks.far.publish_series(Publication { payload, ..publication });
        }
        let obstacle = match accepted {
            Ok(ticket) => {
                if parcel.was_sent {
                    count(&mut self.traffic.resent);
                }
                let stored = self.store.get(place)?;
                (stored.leg, stored.lost_properties) = (Leg::Flying(ticket), lost_properties);
                self.flying += 1;
                return Some(());
            }
            Err(error) => Obstacle::in_error(error)?,
        };
        self.give_up(place, obstacle, ReasonCode::SUCCESS, banks)
    }

    /// Takes the whole seconds that a parcel has waited off its expiry, and returns what is left.
    fn count_down(&mut self, place: u16, clock: &Clock) -> Option<u32> {
        let since = &mut self.store.get(place)?.since;
        let waited_s = Some(clock.now().since(*since) / 1000).filter(|&seconds| seconds > 0)?;
        since.0 = since.0.wrapping_add(waited_s * 1000);
        let expiry = self.store.expiry(place)?;
        let left = u32::from_be_bytes(*expiry).saturating_sub(waited_s);
        *expiry = left.to_be_bytes();
        Some(left)
    }

    /// The place of the parcel that is in flight under a ticket, at `start` or after it.
    #[inline]
    fn find(&mut self, ticket: Ticket, start: u16) -> Option<u16> {
        (start..self.next)
            .find(|&it| self.store.get(it).is_some_and(|it| it.leg == Leg::Flying(ticket)))
    }

    /// Takes a conclusion of the far side's client, if it is that of a parcel.
    #[inline]
    pub fn conclude(
        &mut self,
        conclusion: &Conclusion<'_>,
        banks: &mut Banks<'_, 'm>,
    ) -> Option<()> {
        let &Conclusion { ticket, outcome, reason, .. } = conclusion;
        let place = self.find(ticket, 0)?;
        let parcel = self.store.get(place)?;
        parcel.was_sent |= outcome != Outcome::Cancelled;
        self.flying -= 1;
        let obstacle = match outcome {
            Outcome::Acknowledged | Outcome::Sent => {
                parcel.leg = Leg::Arrived;
                if outcome == Outcome::Acknowledged {
                    self.throttle.arrived(self.store.places());
                }
                self.pace = if self.pace == Pace::OneByOne { Pace::Flowing } else { self.pace };
                self.acknowledge(banks.source);
                return Some(());
            }
            _ if let Some(obstacle) = Obstacle::in_outcome(outcome, reason) => obstacle,
            Outcome::LinkLost if parcel.qos == QoS::AtMostOnce && parcel.receipt.is_none() => {
                Obstacle::LinkLost
            }
            _ => {
                parcel.leg = Leg::Waiting;
                self.stop(banks.far);
                if outcome == Outcome::Refused {
                    (self.pace, self.traffic.last_reason) = (Pace::Resting, reason.0);
                }
                return Some(());
            }
        };
        self.give_up(place, obstacle, reason, banks);
        self.acknowledge(banks.source);
        Some(())
    }

    /// Takes back what the far side's client has not sent, since that would overtake what it gives up.
    fn stop(&mut self, far: &mut Handle<'_>) {
        if matches!(self.pace, Pace::Flowing | Pace::OneByOne) {
            self.pace = Pace::Stopped;
            let mut start = 0;
            far.cancel_unsent(|ticket| {
                let place = self.find(ticket, start).inspect(|&it| start = it);
                // QoS 0 keeps its place before the drafts that were passed on without a ticket.
                let parcel = place.and_then(|place| self.store.get(place));
                parcel.is_some_and(|it| it.qos != QoS::AtMostOnce || it.retain)
            });
        }
    }

    /// Notes that the far side's link has ended.
    pub fn far_side_ended(&mut self, fault: Fault, far: &mut Handle<'_>) {
        let is_close = matches!(fault, Fault::LinkClosed | Fault::DuplicateIdSuspected);
        if is_close && self.flying > 0 && far.status().version == Version::V311 as u8 {
            self.throttle.far_side_closed();
        }
        self.stop(far);
    }

    /// Notes that the far side has a new connection.
    pub fn far_side_connected(&mut self, session_present: bool) {
        for place in 0..self.store.len() {
            if let Some(parcel) = self.store.get(place) {
                parcel.has_waited = !session_present;
            }
        }
    }

    /// If a retained message for this topic is on its way to the far side, says whether it has
    /// waited for a new session there.
    pub fn overwrites(&self, topic: &[u8]) -> Option<bool> {
        let mut parcels = (0..self.store.len()).filter_map(|place| self.store.read(place));
        let is_pending = |leg| matches!(leg, Leg::Waiting | Leg::Flying(_));
        let (parcel, _) = parcels
            .find(|(it, contents)| it.retain && is_pending(it.leg) && contents.topic == topic)?;
        Some(parcel.has_waited)
    }

    /// Supplies a streamed payload, if it is that of a parcel.
    pub fn supply(
        &mut self,
        ticket: Ticket,
        offset: u32,
        len: usize,
        far: &mut Handle<'_>,
    ) -> Option<()> {
        let place = self.find(ticket, 0)?;
        let (_, Contents { payload, .. }) = self.store.read(place)?;
        far.supply(payload.get(memory_len(offset)..)?.get(..len)?).ok()
    }

    /// Acknowledges the oldest parcels as far as they have arrived, and forgets them.
    #[inline]
    fn acknowledge(&mut self, source: &mut Receipts<'_>) {
        while self.next > 0
            && let Some(&mut parcel) = self.store.get(0)
            && matches!(parcel.leg, Leg::Arrived | Leg::GivenUp)
        {
            if parcel.leg == Leg::Arrived {
                self.count_arrival(parcel.lost_properties);
                parcel.receipt.inspect(|&receipt| source.acknowledge(receipt));
            }
            self.store.pop();
            self.next -= 1;
        }
    }

    #[inline]
    fn count_arrival(&mut self, lost_properties: bool) {
        count(&mut self.traffic.forwarded);
        if lost_properties {
            count(&mut self.traffic.properties_omitted);
        }
    }

    #[cold]
    fn give_up(
        &mut self,
        place: u16,
        obstacle: Obstacle,
        reason: ReasonCode,
        banks: &mut Banks<'_, 'm>,
    ) -> Option<()> {
        self.store.get(place)?.leg = Leg::GivenUp;
        let (Parcel { receipt, .. }, Contents { topic, .. }) = self.store.read(place)?;
        let is_kept = self.decide(receipt, obstacle, banks.source);
        self.traffic
            .report(Undelivered { from: self.from, topic, obstacle, reason, is_kept }, banks.tell);
        Some(())
    }

    /// Decides on the receipt of a message that will not cross, and says whether its source keeps it.
    pub fn decide(
        &self,
        receipt: Option<Receipt>,
        obstacle: Obstacle,
        source: &mut Receipts<'_>,
    ) -> bool {
        let Some(receipt) = receipt else { return false };
        let is_kept = obstacle.keeps(self.on_refusal);
        if is_kept {
            source.leave(receipt)
        } else {
            source.acknowledge(receipt)
        }
        is_kept
    }

    /// Notes how the source has answered the subscription of a mapping.
    pub fn note_mapping(&mut self, status: SubscriptionStatus) {
        self.has_met_refusal |= status.has_failed();
        self.must_ask_again |= status == SubscriptionStatus::Refused;
    }

    /// Whether it is time to ask for refused mappings again. The client does so only on a new
    /// connection, and a good link lasts for years.
    #[inline]
    pub fn is_time_to_ask_again(&mut self, clock: &mut Clock, retry_ms: u32) -> bool {
        let is_time = self.must_ask_again
            && retry_ms > 0
            && clock.has_lasted(&mut self.refusal_timer, retry_ms);
        if is_time {
            (self.must_ask_again, self.refusal_timer) = (false, Timer::STOPPED);
        }
        is_time
    }

    /// Has the source send again what was declined, once there is room, and what was kept, once it
    /// is time. Says whether it has asked.
    #[inline]
    pub fn fetch_again(&mut self, banks: &mut Banks<'_, 'm>, retry_ms: u32) -> bool {
        if banks.source.unanswered() == 0 {
            self.retry_timer = Timer::STOPPED;
            return false;
        }
        let is_due = banks.source.is_declining()
            || retry_ms > 0 && banks.clock.has_lasted(&mut self.retry_timer, retry_ms);
        is_due && self.store.len() == 0 && banks.far.is_connected() && banks.source.fetch_again()
    }
}

/// A parcel as the far side can carry it, and whether that is without its properties.
#[inline]
fn publication<'a>(
    parcel: &Parcel,
    contents: Contents<'a>,
    far: &Handle<'_>,
) -> (Publication<'a>, bool) {
    let loses = !contents.properties.is_empty() && !far.capabilities().properties;
    let properties = if loses { Properties::NONE } else { contents.properties };
    let plain = Publication::new(contents.topic, contents.payload, parcel.qos);
    (Publication { retain: parcel.retain, properties, ..plain }, loses)
}
