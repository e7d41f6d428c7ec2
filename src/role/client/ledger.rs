//! The books: each accepted publish is counted in once, and out once.

use core::num::NonZeroU32;

use super::{Conclusion, Error};
use crate::engine::{Label, Outcome, Queue, Record, Registry, Slot, Ticket, TopicId};
use crate::protocol::{PacketId, Properties, QoS, ReasonCode};
use crate::tuning::hot;

#[derive(Default)]
pub struct Tally {
    pub published: u32,
    pub failures: u32,
    pub superseded: u32,
    pub ack_timeouts: u32,
    pub last_failure: Option<Outcome>,
    pub last_failure_reason: ReasonCode,
    /// Unconcluded publishes that hold a slot.
    queued: u32,
    /// QoS 0 publishes without a ticket that lie in the outbox.
    unflushed: u32,
    last_ticket: u32,
}

impl Tally {
    pub fn pending(&self) -> u32 {
        self.queued + self.unflushed
    }

    #[apply(hot)]
    fn add(&mut self, count: u32, outcome: Outcome, reason: ReasonCode) {
        let counter = if outcome.is_success() {
            &mut self.published
        } else if outcome == Outcome::Superseded {
            &mut self.superseded
        } else {
            (self.last_failure, self.last_failure_reason) = (Some(outcome), reason);
            self.ack_timeouts =
                self.ack_timeouts.wrapping_add((outcome == Outcome::AckTimeout).into());
            &mut self.failures
        };
        *counter = counter.wrapping_add(count);
    }
}

/// Where an accepted message went.
pub enum Accepted {
    /// Straight to the outbox.
    Written,
    /// Into the queue, perhaps in the place of the message that had this label.
    Waiting { superseded: Option<Label> },
}

pub struct Ledger<'m> {
    pub queue: Queue<'m>,
    pub tally: Tally,
}

impl Ledger<'_> {
    /// The label for the next publish. Without a ticket, a QoS 0 message is only counted.
    #[inline]
    pub fn label(&mut self, wants_ticket: bool, topic: Option<TopicId>, qos: QoS) -> Label {
        let ticket = wants_ticket.then(|| {
            let number = NonZeroU32::new(self.tally.last_ticket.wrapping_add(1));
            let number = number.unwrap_or(NonZeroU32::MIN);
            self.tally.last_ticket = number.get();
            Ticket(number)
        });
        Label { ticket, topic: topic.filter(|_| wants_ticket || qos != QoS::AtMostOnce) }
    }

    /// Books a message that waits its turn.
    #[inline(never)]
    pub fn enqueue(
        &mut self,
        record: Record<'_>,
        label: Label,
        may_supersede: bool,
    ) -> Result<Accepted, Error> {
        let superseded =
            self.queue.enqueue(&record, label, may_supersede).ok_or(Error::QueueFull)?;
        self.tally.queued += 1;
        Ok(Accepted::Waiting { superseded })
    }

    /// Books a QoS 1 or 2 message that goes straight to the outbox, with none waiting.
    #[apply(hot)]
    pub fn enqueue_sent(
        &mut self,
        record: &Record<'_>,
        label: Label,
        id: PacketId,
    ) -> Option<Slot> {
        let slot = self.queue.append(record, label, Some(id))?;
        self.tally.queued += 1;
        Some(slot)
    }

    /// Books a QoS 0 message that goes straight to the outbox. Only a ticket needs a slot.
    #[apply(hot)]
    pub fn enqueue_written(&mut self, label: Label) -> Option<()> {
        if label.ticket.is_none() {
            self.tally.unflushed += 1;
        } else {
            self.queue.append_written(label)?;
            self.tally.queued += 1;
        }
        Some(())
    }

    /// Frees the record of a queued QoS 0 message that now lies in the outbox.
    pub fn mark_written(&mut self, slot: Slot) {
        self.queue.detach(slot);
        if self.label_of(slot).ticket.is_some() {
            self.queue.push_written(slot);
        } else {
            self.queue.release(slot);
            self.tally.queued -= 1;
            self.tally.unflushed += 1;
        }
    }

    /// Concludes every QoS 0 message in the outbox: the link has taken them, or has ended.
    #[apply(hot)]
    pub fn conclude_written(&mut self, outcome: Outcome, topics: &mut Registry<'_>) {
        let count = core::mem::take(&mut self.tally.unflushed);
        if count > 0 || outcome.is_success() {
            self.tally.add(count, outcome, ReasonCode::SUCCESS);
        }
        if self.queue.first_written().is_some() {
            self.conclude_written_tickets(outcome, topics);
        }
    }

    #[inline(never)]
    fn conclude_written_tickets(&mut self, outcome: Outcome, topics: &mut Registry<'_>) {
        while let Some(slot) = self.queue.pop_written() {
            self.count_out(self.label_of(slot), outcome, ReasonCode::SUCCESS, topics);
            self.queue.conclude(slot, outcome, ReasonCode::SUCCESS);
        }
    }

    /// Concludes a pending operation. Its ticket's holder is told by a later event.
    pub fn conclude(&mut self, slot: Slot, outcome: Outcome, topics: &mut Registry<'_>) {
        self.close(slot, outcome, ReasonCode::SUCCESS, topics);
        self.queue.conclude(slot, outcome, ReasonCode::SUCCESS);
    }

    /// Concludes a pending operation whose ticket's holder is told at once.
    #[apply(hot)]
    pub fn conclude_now(
        &mut self,
        slot: Slot,
        outcome: Outcome,
        reason: ReasonCode,
        topics: &mut Registry<'_>,
    ) -> Option<Ticket> {
        let label = self.close(slot, outcome, reason, topics);
        self.queue.release(slot);
        label.ticket
    }

    #[apply(hot)]
    fn close(
        &mut self,
        slot: Slot,
        outcome: Outcome,
        reason: ReasonCode,
        topics: &mut Registry<'_>,
    ) -> Label {
        let label = self.label_of(slot);
        self.queue.detach(slot);
        self.count_out(label, outcome, reason, topics);
        label
    }

    #[apply(hot)]
    pub fn count_out(
        &mut self,
        label: Label,
        outcome: Outcome,
        reason: ReasonCode,
        topics: &mut Registry<'_>,
    ) {
        self.tally.queued -= 1;
        self.tally.add(1, outcome, reason);
        if let Some(id) = label.topic {
            topics.concluded(id, outcome);
        }
    }

    pub fn collect(&mut self) -> Option<Conclusion<'static>> {
        let operation = self.queue.collect()?;
        let (outcome, reason) = (operation.outcome, operation.reason);
        Some(Conclusion {
            ticket: operation.label.ticket?,
            outcome,
            reason,
            properties: Properties::NONE,
        })
    }

    #[inline]
    fn label_of(&self, slot: Slot) -> Label {
        self.queue.get(slot).map(|operation| operation.label).unwrap_or_default()
    }
}
