//! The handshakes of the QoS 1 and 2 messages that the client sends.
//!
//! An operation that is given up leaves its identifier and its unit of quota in quarantine. To
//! reuse them would break the broker's Receive Maximum, and could get a new QoS 2 message taken
//! for a repeat. A late acknowledgement frees them, and so does the next connection.

use super::ledger::Ledger;
use super::line::Line;
use super::status::Failure;
use crate::engine::{Awaiting, Clock, Instant, Outcome, Queue, Quota, Registry, Slot, Window};
use crate::protocol::{Delivery, PacketId, PacketType, QoS, ReasonCode};
use crate::tuning::hot;

pub struct Exchanges<'m> {
    window: Window<'m>,
    quota: Quota,
    /// QoS 2 waits while this much of the quota is in use.
    qos2_limit: u16,
    /// Exchanges begun since the link last took a byte.
    unwritten: u16,
    quarantined: u16,
    /// Some identifiers in quarantine have not been dealt with on this connection.
    has_unsettled: bool,
    /// When the last PUBREL for one went out.
    released_at: Option<Instant>,
    /// Since when quarantine has clogged the quota.
    clogged_at: Option<Instant>,
}

impl<'m> Exchanges<'m> {
    pub fn new(window: Window<'m>) -> Self {
        Self {
            window,
            quota: Quota::default(),
            qos2_limit: 0,
            unwritten: 0,
            quarantined: 0,
            has_unsettled: false,
            released_at: None,
            clogged_at: None,
        }
    }

    pub fn count_from(&mut self, id: u16) {
        self.window.count_from(id);
    }

    /// Starts a connection. The quota belongs to it, and not to the session (5.0, section 4.9).
    pub fn open(&mut self, receive_maximum: u16, qos2_limit: u16) {
        self.quota = Quota::new(receive_maximum.min(self.window.capacity()));
        self.qos2_limit = qos2_limit.min(self.quota.limit());
    }

    /// Ends a connection. The exchanges stay, for a session that is resumed.
    pub fn close(&mut self) {
        self.window.entries_mut().iter_mut().for_each(|flight| flight.holds_quota = false);
        (self.has_unsettled, self.released_at) = (self.quarantined > 0, None);
    }

    /// Notes that the link has taken bytes, which may belong to any exchange begun so far.
    #[apply(hot)]
    pub fn note_progress(&mut self) {
        self.unwritten = 0;
    }

    /// Takes back the identifiers of messages that only ever reached the outbox, so that they wait
    /// for the next connection like any unsent ones. They are the last to have been given one.
    pub fn recall(&mut self, queue: &mut Queue<'_>) {
        let mut next = queue.last_with_id();
        while self.unwritten > 0
            && let Some(slot) = next
            && let Some(operation) = queue.get_mut(slot)
        {
            if let Some(flight) = operation.packet_id.take().and_then(|id| self.window.get(id)) {
                flight.end();
                self.unwritten -= 1;
            }
            next = queue.before(slot);
        }
        self.unwritten = 0;
    }

    /// Ends the session: concludes all that was sent, and frees every identifier.
    pub fn forget(&mut self, outcome: Outcome, ledger: &mut Ledger<'_>, topics: &mut Registry<'_>) {
        while let Some(slot) = ledger.queue.first()
            && ledger.queue.get(slot).is_some_and(|operation| operation.packet_id.is_some())
        {
            ledger.conclude(slot, outcome, topics);
        }
        self.window.entries_mut().iter_mut().for_each(|flight| flight.end());
        (self.quarantined, self.has_unsettled) = (0, false);
    }

    /// Whether the quota allows another PUBLISH.
    #[inline]
    pub fn has_quota(&self, qos: QoS) -> bool {
        match qos {
            QoS::AtMostOnce => true,
            QoS::AtLeastOnce => self.quota.is_available(),
            QoS::ExactlyOnce => self.quota.in_use() < self.qos2_limit,
        }
    }

    /// The identifier for the next exchange.
    #[apply(hot)]
    pub fn next_id(&mut self) -> Option<PacketId> {
        self.window.next_id()
    }

    /// Begins the exchange of a message above QoS 0, for which there is quota.
    #[apply(hot)]
    pub fn begin(&mut self, id: PacketId, slot: Slot, qos: QoS) {
        let awaiting = if qos == QoS::AtLeastOnce { Awaiting::PubAck } else { Awaiting::PubRec };
        self.window.begin(id, slot, awaiting);
        self.unwritten += 1;
        self.quota.take();
    }

    /// Whether the broker has the message already, so that a resumed session sends PUBREL and not
    /// PUBLISH [MQTT-4.4.0-1].
    pub fn awaits_pubcomp(&mut self, id: PacketId) -> bool {
        self.window.get(id).is_some_and(|flight| flight.awaiting == Awaiting::PubComp)
    }

    /// Counts an exchange of an earlier connection against this one's quota.
    pub fn resume(&mut self, id: PacketId) {
        if let Some(flight) = self.window.get(id) {
            flight.holds_quota = true;
            self.quota.take();
        }
    }

    /// Takes a PUBACK, PUBREC or PUBCOMP, and returns the operation that it ends. The outbox must
    /// have room for a PUBREL.
    #[apply(hot)]
    pub fn acknowledge(
        &mut self,
        kind: PacketType,
        id: PacketId,
        reason: ReasonCode,
        line: &mut Line<'_>,
    ) -> Result<Option<Slot>, Failure> {
        let goes_on = kind == PacketType::PubRec && !reason.is_failure();
        if goes_on {
            line.outbox.push_control(&PacketType::PubRel.ack(id));
        }
        let Some(flight) = self.window.get(id) else { return Ok(None) };
        match (kind, flight.awaiting) {
            (PacketType::PubAck, Awaiting::PubAck)
            | (PacketType::PubComp, Awaiting::PubComp | Awaiting::Release) => {}
            (PacketType::PubRec, Awaiting::PubRec) if !goes_on => {}
            (PacketType::PubRec, Awaiting::PubRec) => {
                flight.awaiting = Awaiting::PubComp;
                return Ok(None);
            }
            (PacketType::PubRec, Awaiting::PubComp | Awaiting::Release) if goes_on => {
                return Ok(None);
            }
            _ => return Err(Failure::PROTOCOL_ERROR),
        }
        flight.end();
        if flight.holds_quota {
            self.quota.give_back();
        }
        if flight.slot == Slot::NONE {
            self.quarantined -= 1;
            return Ok(None);
        }
        Ok(Some(flight.slot))
    }

    /// Concludes a pending operation without its acknowledgement.
    pub fn give_up(
        &mut self,
        slot: Slot,
        outcome: Outcome,
        ledger: &mut Ledger<'_>,
        topics: &mut Registry<'_>,
    ) {
        let id = ledger.queue.get(slot).and_then(|operation| operation.packet_id);
        if let Some(flight) = id.and_then(|id| self.window.get(id)) {
            flight.slot = Slot::NONE;
            // It may have been one of the unwritten, so their count can no longer be trusted.
            self.unwritten = 0;
            self.quarantined += 1;
            self.clogged_at = None;
            self.has_unsettled |= !flight.holds_quota;
        }
        ledger.conclude(slot, outcome, topics);
    }

    /// Whether quarantine holds so much of the quota that only a new connection is sure to keep
    /// messages flowing.
    pub fn is_clogged(&self) -> bool {
        self.quarantined > 0 && self.quarantined * 2 >= self.qos2_limit
    }

    /// Whether it has been clogged for `timeout`. Cancelled messages have no deadline of their own.
    pub fn stays_clogged(&mut self, clock: &mut Clock, timeout: u32) -> bool {
        let is_settling = self.has_unsettled || self.released_at.is_some();
        let since = self.clogged_at.unwrap_or(clock.now());
        self.clogged_at = (self.is_clogged() && !is_settling).then_some(since);
        self.clogged_at.is_some() && clock.has_passed(since, timeout)
    }

    #[inline]
    pub fn has_unsettled(&self) -> bool {
        self.has_unsettled
    }

    /// Frees what earlier connections left in quarantine. The broker remembers nothing of a
    /// QoS 1 message, and forgets a QoS 2 one at its PUBREL. If it does not even answer that within
    /// `timeout`, the identifier is free all the same, since any new use follows the PUBREL.
    pub fn settle(&mut self, line: &mut Line<'_>, timeout: u32) {
        let is_overdue =
            timeout > 0 && self.released_at.is_some_and(|at| line.clock.has_passed(at, timeout));
        if is_overdue {
            self.released_at = None;
        } else if !self.has_unsettled {
            return;
        }
        self.has_unsettled = false;
        for flight in self.window.entries_mut() {
            let Some(id) = flight.quarantined() else { continue };
            match (flight.holds_quota, flight.awaiting) {
                (true, Awaiting::Release) if is_overdue => self.quota.give_back(),
                (true, _) => continue,
                (false, Awaiting::PubAck) => {}
                (false, _) if line.outbox.push_control(&PacketType::PubRel.ack(id)) => {
                    (flight.awaiting, flight.holds_quota) = (Awaiting::Release, true);
                    self.quota.take();
                    self.released_at = Some(line.clock.now());
                    // The next poll sets the alarm for it.
                    line.clock.wake_in(0);
                    continue;
                }
                (false, _) => {
                    self.has_unsettled = true;
                    continue;
                }
            }
            flight.end();
            self.quarantined -= 1;
        }
    }
}

/// The delivery of a message that has an identifier if its QoS needs one.
#[inline]
pub fn delivery(qos: QoS, id: Option<PacketId>) -> Delivery {
    match (qos, id) {
        (QoS::AtLeastOnce, Some(id)) => Delivery::AtLeastOnce(id),
        (QoS::ExactlyOnce, Some(id)) => Delivery::ExactlyOnce(id),
        _ => Delivery::AtMostOnce,
    }
}
