//! A message's way out: from the program's call, through the queue, into the outbox.

use core::hint::cold_path;

use super::exchanges::{Exchanges, delivery};
use super::ledger::{Accepted, Ledger};
use super::line::Line;
use super::status::Failure;
use super::{Conclusion, Error, Supersede};
use crate::engine::{Label, Outcome, Pacer, Record, Registry, Slot};
use crate::protocol::properties::Place;
use crate::protocol::wire::wire_len;
use crate::protocol::{Ack, Delivery, PacketId, PacketType, QoS, ReasonCode};
use crate::tuning::hot;

/// From this many strikes on, a packet is sent alone, so that no other can be taken for it.
pub const SUSPECT: u8 = 2;

pub struct Publisher<'m> {
    pub ledger: Ledger<'m>,
    pub exchanges: Exchanges<'m>,
    pub pacer: Option<Pacer>,
    /// Whether a message may go straight to the outbox if none is waiting.
    pub is_open: bool,
    /// While the outbox holds a long packet: how much of its payload has gone in or through. It
    /// is the first waiting operation's.
    pub offset: u32,
}

impl Publisher<'_> {
    /// Accepts a message, or refuses it and changes nothing.
    #[apply(hot)]
    pub fn accept(
        &mut self,
        record: Record<'_>,
        label: Label,
        supersede: Supersede,
        line: &mut Line<'_>,
    ) -> Result<Accepted, Error> {
        if !line.is_easy(&record) {
            cold_path();
            self.check(record, line)?;
        }
        if self.is_open
            && self.ledger.queue.first_waiting().is_none()
            && !record.is_streamed()
            && line.outbox.has_room(record.stored_len() + Record::OVERHEAD)
            && let Some(delivery) = self.straight_delivery(&record, supersede)
            && self.book_sent(&record, label, delivery).is_some()
        {
            (line.dialect.write_publish)(line, &record, delivery, false);
            return Ok(Accepted::Written);
        }
        self.ledger.enqueue(record, label, supersede.applies_to(&record))
    }

    /// How a message would go straight to the outbox, if it may.
    #[apply(hot)]
    pub fn straight_delivery(
        &mut self,
        record: &Record<'_>,
        supersede: Supersede,
    ) -> Option<Delivery> {
        if record.qos == QoS::AtMostOnce {
            return Some(Delivery::AtMostOnce);
        }
        // One that a later message of the same scan could supersede waits for the poll.
        if supersede.applies_to(record) || !self.exchanges.has_quota(record.qos) {
            return None;
        }
        Some(delivery(record.qos, Some(self.exchanges.next_id()?)))
    }

    /// Books a message that goes straight to the outbox, if the queue has room.
    #[apply(hot)]
    pub fn book_sent(
        &mut self,
        record: &Record<'_>,
        label: Label,
        delivery: Delivery,
    ) -> Option<()> {
        let Some(id) = delivery.id() else { return self.ledger.enqueue_written(label) };
        let slot = self.ledger.enqueue_sent(record, label, id)?;
        self.exchanges.begin(id, slot, record.qos);
        Some(())
    }

    #[inline(never)]
    fn check(&self, record: Record<'_>, line: &Line<'_>) -> Result<(), Error> {
        line.capabilities.check_publish(&record)?;
        (line.dialect.check_properties)(record.properties, Place::of(PacketType::Publish))?;
        let fits = record.stored_len() <= self.ledger.queue.capacity()
            && record.head_len() + Record::OVERHEAD <= line.outbox.limit();
        if fits { Ok(()) } else { Err(Error::TooLarge) }
    }

    /// Moves the first waiting operation on, and says whether it could.
    pub fn transmit(&mut self, slot: Slot, line: &mut Line<'_>, topics: &mut Registry<'_>) -> bool {
        match self.try_transmit(slot, line) {
            Ok(moved) => moved.is_some(),
            Err(outcome) => {
                self.exchanges.give_up(slot, outcome, &mut self.ledger, topics);
                line.has_chores |= self.exchanges.has_unsettled();
                true
            }
        }
    }

    #[inline]
    fn try_transmit(&mut self, slot: Slot, line: &mut Line<'_>) -> Result<Option<()>, Outcome> {
        let queue = &mut self.ledger.queue;
        let (Some(operation), Some(record)) = (queue.get(slot), queue.record(slot)) else {
            return Ok(None);
        };
        let old_id = operation.packet_id;
        if let Some(id) = old_id.filter(|&id| self.exchanges.awaits_pubcomp(id)) {
            return Ok(line.outbox.push_control(&PacketType::PubRel.ack(id)).then(|| {
                self.exchanges.resume(id);
                self.finish(slot, line);
            }));
        }
        // It was accepted on the terms of another connection, or of none.
        if !line.is_easy(&record) {
            line.capabilities.check_publish(&record)?;
        }
        let whole = record.stored_len().saturating_add(Record::OVERHEAD);
        let is_long = record.is_streamed() || whole > line.outbox.limit();
        let needed = if is_long { record.head_len() + Record::OVERHEAD } else { whole };
        let qos = record.qos;
        if line.outbox.room().len() < needed
            || !self.exchanges.has_quota(qos)
            || self.pacer.as_mut().is_some_and(|pacer| !pacer.is_ready(&mut line.clock))
        {
            return Ok(None);
        }
        if old_id.is_none() && !record.properties.is_empty() {
            (line.dialect.count_down)(queue, slot, &line.clock)?;
        }
        Ok(self.write(slot, is_long, line))
    }

    /// Gives an operation its identifier, and puts its PUBLISH, or the start of it, in the outbox.
    #[inline]
    fn write(&mut self, slot: Slot, is_long: bool, line: &mut Line<'_>) -> Option<()> {
        let queue = &mut self.ledger.queue;
        let operation = queue.get_mut(slot)?;
        let is_replay = operation.packet_id.is_some();
        match operation.packet_id {
            Some(id) => self.exchanges.resume(id),
            None if operation.qos == QoS::AtMostOnce => {}
            None => {
                let id = self.exchanges.next_id()?;
                self.exchanges.begin(id, slot, operation.qos);
                operation.packet_id = Some(id);
            }
        }
        let delivery = delivery(operation.qos, operation.packet_id);
        let mut record = queue.record(slot)?;
        if is_long {
            record.payload = &[];
        }
        (line.dialect.write_publish)(line, &record, delivery, is_replay);
        if let Some(pacer) = &mut self.pacer {
            pacer.spend();
        }
        queue.fix(slot);
        if is_long {
            line.outbox.open_long();
            (self.offset, line.long_since) = (0, line.clock.now());
        } else {
            self.finish(slot, line);
        }
        Some(())
    }

    /// Counts the first waiting operation as sent, now that the last of its packet is on its way.
    pub fn finish(&mut self, slot: Slot, line: &Line<'_>) {
        match self.ledger.queue.get_mut(slot) {
            Some(operation) if operation.qos != QoS::AtMostOnce => {
                operation.sent_at = line.clock.now();
                self.ledger.queue.advance();
            }
            _ => self.ledger.mark_written(slot),
        }
    }

    /// Takes a PUBACK, PUBREC or PUBCOMP, and returns the conclusion to report, if any.
    #[apply(hot)]
    pub fn acknowledge<'a>(
        &mut self,
        kind: PacketType,
        Ack { id, reason, properties }: Ack<'a>,
        line: &mut Line<'_>,
        topics: &mut Registry<'_>,
    ) -> Result<Option<Conclusion<'a>>, Failure> {
        let Some(slot) = self.exchanges.acknowledge(kind, id, reason, line)? else {
            return Ok(None);
        };
        if let Some(operation) = self.ledger.queue.get(slot).filter(|_| kind == PacketType::PubAck)
        {
            line.rtt_ms = line.clock.now().since(operation.sent_at);
        }
        // PUBCOMP may say that the identifier is unknown; the message arrived at its PUBREC.
        let is_refused = reason.is_failure() && kind != PacketType::PubComp;
        let outcome = if is_refused { Outcome::Refused } else { Outcome::Acknowledged };
        let ticket = self.ledger.conclude_now(slot, outcome, reason, topics);
        Ok(ticket.map(|ticket| Conclusion { ticket, outcome, reason, properties }))
    }

    /// An exchange cannot end while its PUBLISH is still being written.
    #[cold]
    pub fn check_not_premature(
        &self,
        kind: PacketType,
        id: PacketId,
        reason: ReasonCode,
    ) -> Result<(), Failure> {
        let queue = &self.ledger.queue;
        let in_progress = queue.first_waiting().and_then(|slot| queue.get(slot)?.packet_id);
        let ends = matches!(kind, PacketType::PubAck | PacketType::PubComp)
            || kind == PacketType::PubRec && reason.is_failure();
        if ends && in_progress == Some(id) { Err(Failure::PROTOCOL_ERROR) } else { Ok(()) }
    }

    /// Whether the oldest message has been followed by the end of the link too often.
    pub fn has_suspect(&self) -> bool {
        let queue = &self.ledger.queue;
        queue
            .first()
            .and_then(|slot| queue.get(slot))
            .is_some_and(|oldest| oldest.strikes >= SUSPECT)
    }

    /// Blames the oldest message that the broker closed the link on, and says whether there was one.
    pub fn strike(&mut self, line: &Line<'_>, topics: &mut Registry<'_>) -> bool {
        let queue = &mut self.ledger.queue;
        let Some(slot) = queue.first_sent().or(queue.first().filter(|_| line.outbox.is_long()))
        else {
            return false;
        };
        let Some(oldest) = queue.get_mut(slot).filter(|oldest| oldest.packet_id.is_some()) else {
            return false;
        };
        oldest.strikes = oldest.strikes.saturating_add(1);
        if oldest.strikes == line.declared.replays {
            self.exchanges.give_up(slot, Outcome::ClosesLink, &mut self.ledger, topics);
        }
        true
    }

    /// Takes the next bytes of the streamed payload that is being sent.
    pub fn supply(&mut self, bytes: &[u8], line: &mut Line<'_>) -> Result<(), Error> {
        let queue = &self.ledger.queue;
        let record = queue.first_waiting().and_then(|slot| queue.record(slot));
        let record = record.filter(|record| record.is_streamed() && line.outbox.is_long());
        let left = record.ok_or(Error::NotNow)?.payload_len - self.offset;
        if wire_len(bytes.len()) > left || !line.outbox.push_piece(bytes) {
            return Err(Error::TooLarge);
        }
        self.offset += wire_len(bytes.len());
        Ok(())
    }

    /// Gives up the message whose long packet is open. The link must end before anything else
    /// is written to it.
    pub fn cancel_transfer(&mut self, line: &mut Line<'_>, topics: &mut Registry<'_>) {
        line.outbox.clear();
        self.ledger.conclude_written(Outcome::LinkLost, topics);
        if let Some(slot) = self.ledger.queue.first_waiting() {
            self.exchanges.give_up(slot, Outcome::Cancelled, &mut self.ledger, topics);
        }
    }

    /// The QoS 0 operation whose long packet is partly sent. Unlike others, it is never replayed.
    pub fn partly_sent(&self, line: &Line<'_>) -> Option<Slot> {
        let queue = &self.ledger.queue;
        let slot = queue.first_waiting().filter(|_| line.outbox.is_long())?;
        (queue.get(slot)?.qos == QoS::AtMostOnce).then_some(slot)
    }
}
