//! A message's way out: from the program's call, through the queue, into the outbox.

use super::exchanges::Exchanges;
use super::ledger::Ledger;
use super::line::Line;
use super::status::Failure;
use super::{Conclusion, Error, Supersede};
use crate::engine::{Label, Outcome, Pacer, Record, Slot, Ticket, TopicId};
use crate::protocol::properties::Place;
use crate::protocol::wire::{copy_run, wire_len};
use crate::protocol::{Ack, Delivery, PacketType, Publish, QoS};
use crate::tuning::{FAVOURS_SPEED, apart, hot, hot_shared, shared};

/// From this many strikes on, a packet is sent alone, so that no other can be taken for it.
pub const SUSPECT: u8 = 2;

/// How a message is published, besides what it holds.
#[derive(Clone, Copy)]
pub struct Order {
    pub topic: Option<TopicId>,
    pub supersede: Supersede,
    pub wants_ticket: bool,
    /// Whether the connection takes messages now.
    pub is_open: bool,
}

#[derive(Default)]
#[repr(C)]
pub struct Publisher<'m> {
    pub ledger: Ledger<'m>,
    pub exchanges: Exchanges<'m>,
    /// While the outbox holds a long packet: how much of its payload has gone in or through. It
    /// is the first waiting operation's.
    pub offset: u32,
    pacer: Pacer,
}

impl Publisher<'_> {
    /// Accepts a message, or refuses it and changes nothing.
    #[apply(shared)]
    pub fn accept(
        &mut self,
        record: &Record<'_>,
        Order { topic, supersede, wants_ticket, is_open }: Order,
        line: &mut Line<'_>,
    ) -> Result<Option<Ticket>, Error> {
        if !line.is_easy(record) {
            self.check(record, line)?;
        }
        let label = self.ledger.label(wants_ticket, topic, record.qos);
        if is_open
            && line.declared.publishes_per_second == 0
            && self.ledger.queue.first_waiting() == Slot::NONE
            && !record.is_streamed()
            && line.outbox.has_room(record.stored_len() + Record::OVERHEAD)
            && let Some(delivery) = self.straight_delivery(record, supersede)
            && self.book_sent(record, label, delivery).is_some()
        {
            write(line, record, delivery, false);
        } else {
            self.ledger.enqueue(record, label, supersede.applies_to(record))?;
            line.is_restless = true;
        }
        self.ledger.count_in(label);
        Ok(label.ticket)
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
        if !FAVOURS_SPEED || supersede.applies_to(record) || !self.exchanges.has_quota(record.qos) {
            return None;
        }
        Some(Delivery::new(record.qos, Some(self.exchanges.next_id()?)))
    }

    /// Makes room for a message that goes straight to the outbox, if the queue has any.
    #[apply(hot)]
    pub fn book_sent(
        &mut self,
        record: &Record<'_>,
        label: Label,
        delivery: Delivery,
    ) -> Option<()> {
        let Some(id) = delivery.id() else { return self.ledger.enqueue_written(label) };
        let slot = self.ledger.queue.append(record, label, Some(id))?;
        self.ledger.queue.note_unwritten(slot);
        self.exchanges.begin(id, slot, record.qos);
        Some(())
    }

    #[apply(apart)]
    fn check(&self, record: &Record<'_>, line: &Line<'_>) -> Result<(), Error> {
        line.capabilities.check_publish(record)?;
        (line.dialect.check_properties)(record.properties, Place::of(PacketType::Publish))?;
        let length = if record.is_streamed() { size_of::<u32>() } else { 0 };
        let fits = record.stored_len() + length <= self.ledger.queue.capacity()
            && record.properties.as_bytes().len() <= u16::MAX.into()
            && record.head_len() + Record::OVERHEAD <= line.outbox.limit();
        if fits { Ok(()) } else { Err(Error::TooLarge) }
    }

    /// Moves the first waiting operation on, if it can.
    #[apply(shared)]
    pub fn transmit(&mut self, line: &mut Line<'_>) -> Option<()> {
        let queue = &mut self.ledger.queue;
        let slot = queue.first_waiting();
        let old_id = queue.get_mut(slot)?.packet_id;
        if let Some(fitted) =
            old_id.and_then(|id| self.exchanges.resume_release(id, &mut line.outbox))
        {
            return fitted.then(|| self.finish(line));
        }
        if let Err(outcome) = (line.dialect.review)(queue, line) {
            self.give_up(slot, outcome);
            line.has_chores |= old_id.is_some();
            return Some(());
        }
        let Some(record) = &mut queue.record(slot) else { return None };
        let is_long =
            record.is_streamed() || record.stored_len() + Record::OVERHEAD > line.outbox.limit();
        if is_long {
            record.payload = &[];
        }
        if !self.exchanges.has_quota(record.qos) {
            return old_id.and_then(|_| (line.dialect.hasten)(queue, &mut self.exchanges));
        }
        if !line.outbox.has_room(record.stored_len() + Record::OVERHEAD)
            || !self.pacer.admits(line.declared.publishes_per_second, &mut line.clock)
        {
            return None;
        }
        let mut id = old_id;
        if record.qos != QoS::AtMostOnce {
            id = id.or_else(|| self.exchanges.next_id());
            self.exchanges.begin(id?, slot, record.qos);
        }
        write(line, record, Delivery::new(record.qos, id), old_id.is_some());
        queue.fix(slot);
        if id != old_id {
            queue.get_mut(slot)?.packet_id = id;
            queue.note_unwritten(slot);
        }
        if is_long {
            line.outbox.open_long();
            self.offset = 0;
        } else {
            self.finish(line);
        }
        Some(())
    }

    /// Counts the first waiting operation as sent, now that the last of its packet is on its way.
    #[apply(shared)]
    pub fn finish(&mut self, line: &Line<'_>) {
        let (slot, queue) = (self.ledger.queue.first_waiting(), &mut self.ledger.queue);
        if queue.advance(&line.clock) == Some(QoS::AtMostOnce) {
            self.ledger.mark_written(slot);
        }
    }

    /// Takes a PUBACK, PUBREC or PUBCOMP, and returns the conclusion to report, if any.
    #[apply(hot)]
    pub fn acknowledge<'a>(
        &mut self,
        kind: PacketType,
        Ack { id, reason, properties }: Ack<'a>,
        line: &mut Line<'_>,
    ) -> Result<Option<Conclusion<'a>>, Failure> {
        let in_transit = self.in_transit(line);
        let slot = self.exchanges.acknowledge(kind, id, reason, &mut line.outbox, in_transit)?;
        let Some(operation) = self.ledger.queue.get_mut(slot) else { return Ok(None) };
        if kind == PacketType::PubAck {
            line.rtt_ms = line.clock.now().since(operation.touched_at);
        }
        // PUBCOMP may say that the identifier is unknown; the message arrived at its PUBREC.
        let is_refused = reason.is_failure() && kind != PacketType::PubComp;
        let outcome = if is_refused { Outcome::Refused } else { Outcome::Acknowledged };
        let ticket = self.ledger.conclude_now(slot, outcome);
        if is_refused {
            self.ledger.tally.last_failure_reason = reason;
        }
        Ok(ticket.map(|ticket| Conclusion { ticket, outcome, reason, properties }))
    }

    /// The operation whose long packet is open, if any.
    #[inline]
    pub fn in_transit(&self, line: &Line<'_>) -> Slot {
        if line.outbox.is_long() { self.ledger.queue.first_waiting() } else { Slot::NONE }
    }

    /// Concludes a pending operation without its acknowledgement.
    #[apply(shared)]
    pub fn give_up(&mut self, slot: Slot, outcome: Outcome) {
        if let Some(id) = self.ledger.queue.get_mut(slot).and_then(|operation| operation.packet_id)
        {
            self.exchanges.quarantine(id);
        }
        self.ledger.conclude(slot, outcome);
    }

    /// Gives up all that has been sent, with its session.
    #[apply(shared)]
    pub fn give_up_sent(&mut self, outcome: Outcome) {
        while let slot = self.ledger.queue.first()
            && self.ledger.queue.get_mut(slot).is_some_and(|oldest| oldest.packet_id.is_some())
        {
            self.give_up(slot, outcome);
        }
    }

    /// Settles what lay in the outbox of a link that has ended. Unlike others, a QoS 0 message is
    /// never replayed. Nor is one whose payload `is_starved`, or it would stall every later link.
    pub fn empty_outbox(&mut self, line: &Line<'_>, is_starved: bool) {
        self.ledger.conclude_written(Outcome::LinkLost);
        let slot = self.in_transit(line);
        match self.ledger.queue.record(slot) {
            Some(it) if is_starved && it.is_streamed() => self.give_up(slot, Outcome::Cancelled),
            Some(it) if it.qos == QoS::AtMostOnce => self.give_up(slot, Outcome::LinkLost),
            _ => {}
        }
        while let Some(id) = self.ledger.queue.recall() {
            self.exchanges.recall(id);
        }
    }

    /// Whether the oldest message has been followed by the end of the link too often.
    #[apply(shared)]
    pub fn has_suspect(&self) -> bool {
        let queue = &self.ledger.queue;
        queue.get(queue.first()).is_some_and(|oldest| oldest.strikes >= SUSPECT)
    }

    /// Blames the oldest message that the broker closed the link on, and says whether there was one.
    pub fn strike(&mut self, line: &Line<'_>) -> bool {
        let queue = &mut self.ledger.queue;
        let slot = if line.outbox.is_long() { queue.first() } else { queue.first_sent() };
        let Some(oldest) = queue.get_mut(slot).filter(|oldest| oldest.packet_id.is_some()) else {
            return false;
        };
        oldest.strikes = oldest.strikes.saturating_add(1);
        if oldest.strikes == line.declared.replays {
            self.give_up(slot, Outcome::ClosesLink);
        }
        true
    }

    /// Takes the next bytes of the streamed payload that is being sent.
    pub fn supply(&mut self, bytes: &[u8], line: &mut Line<'_>) -> Result<(), Error> {
        let record = self.ledger.queue.record(self.in_transit(line)).filter(Record::is_streamed);
        if wire_len(bytes.len()) > record.ok_or(Error::NotNow)?.payload_len - self.offset {
            return Err(Error::TooLarge);
        }
        line.outbox.push_piece(bytes).ok_or(Error::TooLarge)?;
        self.offset += wire_len(bytes.len());
        Ok(())
    }
}

/// Appends a PUBLISH that has been checked, and for which the outbox has room, with as much payload
/// as the record holds.
#[apply(hot_shared)]
pub fn write(
    line: &mut Line<'_>,
    record: &Record<'_>,
    delivery: Delivery,
    dup: bool,
) -> Option<()> {
    let &Record { topic, properties, payload, payload_len, retain, .. } = record;
    let publish = Publish { topic: Some(topic), delivery, dup, retain, properties };
    let room = (line.dialect.write_publish)(line, &publish, payload_len)?;
    let left = copy_run(room, payload)?.len();
    line.outbox.commit_all_but(left);
    Some(())
}
