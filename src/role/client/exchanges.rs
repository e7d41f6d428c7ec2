//! The handshakes of the QoS 1 and 2 messages that the client sends, and their quota.
//!
//! An operation that is given up leaves its identifier and its unit of quota in quarantine. To
//! reuse them would break the broker's Receive Maximum, and could get a new QoS 2 message taken
//! for a repeat. A late acknowledgement frees them, and so does the next connection.

use super::line::Line;
use super::status::Failure;
use super::watchdog::{Backlog, Watchdog};
use crate::engine::{Awaiting, Flight, Outbox, Slot, Timer, Window};
use crate::protocol::{PacketId, PacketType, QoS, ReasonCode};
use crate::tuning::{hot, hot_shared, shared};

/// The units of one connection's send quota (5.0, section 4.9).
#[derive(Default)]
struct Units {
    in_use: u16,
    /// Identifiers in quarantine, whether or not they hold a unit.
    quarantined: u16,
}

impl Units {
    /// Frees an identifier, with its unit.
    #[apply(hot_shared)]
    fn free(&mut self, flight: &mut Flight) {
        flight.end();
        self.in_use -= u16::from(flight.holds_quota);
        self.quarantined -= u16::from(flight.slot == Slot::NONE);
    }
}

#[derive(Default)]
#[repr(C)]
pub struct Exchanges<'m> {
    units: Units,
    /// A message of QoS 1, and of QoS 2, waits while this many units are in use.
    limits: [u16; 2],
    /// Some identifiers in quarantine have not been dealt with on this connection.
    has_unsettled: bool,
    /// A PUBREL for one has gone out.
    has_released: bool,
    /// Since that PUBREL, or else since quarantine has clogged the quota.
    timer: Timer,
    pub window: Window<'m>,
}

impl Exchanges<'_> {
    /// Starts a connection, to which the quota belongs. The exchanges belong to the session.
    pub fn open(&mut self, receive_maximum: u16, qos2_limit: u16, session_present: bool) {
        let limit = receive_maximum.min(self.window.capacity());
        (self.limits, self.units.in_use) = ([limit, qos2_limit.min(limit)], 0);
        (self.has_unsettled, self.has_released, self.timer) = (true, false, Timer::STOPPED);
        for flight in self.window.entries_mut() {
            flight.holds_quota = false;
            if !session_present {
                flight.end();
                self.units.quarantined = 0;
            }
        }
    }

    /// Whether the quota allows another PUBLISH.
    #[inline]
    pub fn has_quota(&self, qos: QoS) -> bool {
        let limit = self.limits.get(usize::from(qos as u8).wrapping_sub(1));
        limit.is_none_or(|&limit| self.units.in_use < limit)
    }

    /// The identifier for the next exchange.
    #[apply(hot)]
    pub fn next_id(&mut self) -> Option<PacketId> {
        self.window.next_id()
    }

    /// Begins the exchange of a message above QoS 0, for which there is quota; or takes up one of
    /// an earlier connection, which has not been answered.
    #[apply(hot)]
    pub fn begin(&mut self, id: PacketId, slot: Slot, qos: QoS) {
        let awaiting = if qos == QoS::AtLeastOnce { Awaiting::PubAck } else { Awaiting::PubRec };
        self.window.begin(id, slot, awaiting);
        self.units.in_use += 1;
    }

    /// Whether an exchange has had its PUBREC.
    #[inline]
    pub fn is_released(&mut self, id: PacketId) -> bool {
        self.window.get(id).is_some_and(|flight| flight.awaiting == Awaiting::PubComp)
    }

    /// Takes up an exchange with PUBREL, if the broker has its message already [MQTT-4.4.0-1], and
    /// says whether the outbox had room.
    pub fn resume_release(&mut self, id: PacketId, outbox: &mut Outbox<'_>) -> Option<bool> {
        let flight = self.window.get(id).filter(|flight| flight.awaiting == Awaiting::PubComp)?;
        Some(release(flight, id, &mut self.units, outbox))
    }

    /// Frees an identifier that the broker has never seen.
    pub fn recall(&mut self, id: PacketId) {
        self.window.get(id).map(Flight::end);
    }

    /// Takes a PUBACK, PUBREC or PUBCOMP, and returns the operation that it ends, if any. The
    /// outbox must have room for a PUBREL.
    #[apply(hot)]
    pub fn acknowledge(
        &mut self,
        kind: PacketType,
        id: PacketId,
        reason: ReasonCode,
        outbox: &mut Outbox<'_>,
        in_transit: Slot,
    ) -> Result<Slot, Failure> {
        let goes_on = kind == PacketType::PubRec && !reason.is_failure();
        if goes_on {
            outbox.push_ack(PacketType::PubRel, id);
        }
        let Some(flight) = self.window.get(id) else { return Ok(Slot::NONE) };
        let expected = flight.awaiting.packet();
        if goes_on && expected != PacketType::PubAck {
            flight.awaiting = flight.awaiting.max(Awaiting::PubComp);
            return Ok(Slot::NONE);
        }
        // An exchange cannot end while its PUBLISH is still being written.
        if kind != expected || in_transit != Slot::NONE && flight.slot == in_transit {
            return Err(Failure::PROTOCOL_ERROR);
        }
        self.units.free(flight);
        Ok(flight.slot)
    }

    /// Puts the identifier of an operation that is given up in quarantine.
    pub fn quarantine(&mut self, id: PacketId) {
        if let Some(flight) = self.window.get(id) {
            flight.slot = Slot::NONE;
            self.units.quarantined += 1;
            (self.has_unsettled, self.timer) = (true, Timer::STOPPED);
        }
    }

    /// Keeps to a few identifiers, and starts with all of them in quarantine.
    pub fn quarantine_all(&mut self) {
        self.units.quarantined = self.window.confine();
        for id in (0..self.units.quarantined).filter_map(|number| PacketId::new(number + 1)) {
            self.window.begin(id, Slot::NONE, Awaiting::PubComp);
        }
    }

    /// Whether quarantine holds so much of the quota that only a new connection is sure to keep
    /// messages flowing.
    pub fn is_clogged(&self) -> bool {
        self.units.quarantined * 2 >= self.limits[1]
    }

    #[inline]
    pub fn has_unsettled(&self) -> bool {
        self.has_unsettled
    }

    /// Frees what earlier connections left in quarantine. The broker remembers nothing of a
    /// QoS 1 message, and forgets a QoS 2 one at its PUBREL. If it does not even answer that within
    /// `timeout`, the identifier is free all the same, since any new use follows the PUBREL.
    ///
    /// Says whether the quota has been clogged for as long. Cancelled messages have no deadline
    /// of their own.
    #[apply(shared)]
    pub fn settle(
        &mut self,
        line: &mut Line<'_>,
        watchdog: &mut Watchdog,
        backlog: Backlog,
        timeout: u32,
    ) -> bool {
        let is_overdue = self.has_lasted(line, timeout);
        // On a link that has died unnoticed, the PUBREL may never have arrived. And an answer that
        // is still to be read would meet the identifier's next message.
        let forgives = is_overdue
            && !backlog.is_waiting
            && self.has_released
            && !line.outbox.is_stuck()
            && watchdog.is_alive(line, timeout / 2);
        self.has_released &= !forgives;
        if !forgives && !core::mem::take(&mut self.has_unsettled) {
            return is_overdue;
        }
        self.timer = Timer::STOPPED;
        for flight in self.window.entries_mut() {
            let Some(id) = flight.quarantined() else { continue };
            match (flight.holds_quota, flight.awaiting) {
                (true, Awaiting::Release) if forgives => self.units.free(flight),
                (true, _) => {}
                (false, Awaiting::PubAck) => self.units.free(flight),
                (false, _) => {
                    (flight.awaiting, self.has_released) = (Awaiting::Release, true);
                    self.has_unsettled |= !release(flight, id, &mut self.units, &mut line.outbox);
                }
            }
        }
        self.has_lasted(line, timeout)
    }

    #[apply(shared)]
    fn has_lasted(&mut self, line: &mut Line<'_>, timeout: u32) -> bool {
        if timeout > 0 && (self.has_released || self.is_clogged()) {
            return line.clock.has_lasted(&mut self.timer, timeout);
        }
        self.timer = Timer::STOPPED;
        false
    }
}

/// Sends PUBREL for an exchange of an earlier connection, and counts it against this one's quota.
#[apply(shared)]
fn release(flight: &mut Flight, id: PacketId, units: &mut Units, outbox: &mut Outbox<'_>) -> bool {
    flight.holds_quota = outbox.push_ack(PacketType::PubRel, id);
    units.in_use += u16::from(flight.holds_quota);
    flight.holds_quota
}
