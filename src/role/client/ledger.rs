//! The books: each accepted publish is counted in once, and out once.

use core::num::NonZeroU32;

use super::{Conclusion, Error};
use crate::engine::{Form, Label, Outcome, Progress, Queue, Record, Slot, Ticket, TopicId};
use crate::protocol::{Properties, QoS, ReasonCode};
use crate::tuning::{apart, hot, hot_shared, shared};

#[derive(Default)]
pub struct Tally {
    pub published: u32,
    pub failures: u32,
    pub superseded: u32,
    pub ack_timeouts: u32,
    /// Those that are pending are the ones that none of the counts above holds.
    accepted: u32,
    /// QoS 0 publishes without a ticket that lie in the outbox.
    unflushed: u32,
    last_ticket: u32,
    pub last_failure: Option<Outcome>,
    pub last_failure_reason: ReasonCode,
}

impl Tally {
    pub fn pending(&self) -> u32 {
        let concluded = self.published.wrapping_add(self.failures).wrapping_add(self.superseded);
        self.accepted.wrapping_sub(concluded)
    }

    #[apply(hot_shared)]
    fn count_out(&mut self, count: u32, outcome: Outcome) {
        let counter = if outcome.is_success() {
            &mut self.published
        } else if outcome == Outcome::Superseded {
            &mut self.superseded
        } else {
            (self.last_failure, self.last_failure_reason) = (Some(outcome), ReasonCode::SUCCESS);
            self.ack_timeouts =
                self.ack_timeouts.wrapping_add((outcome == Outcome::AckTimeout).into());
            &mut self.failures
        };
        *counter = counter.wrapping_add(count);
    }
}

#[derive(Default)]
#[repr(C)]
pub struct Ledger<'m> {
    pub queue: Queue<'m>,
    pub tally: Tally,
    pub topics: Progress<'m>,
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

    /// Counts a publish that has been accepted.
    #[apply(hot)]
    pub fn count_in(&mut self, label: Label) {
        self.tally.accepted = self.tally.accepted.wrapping_add(1);
        self.topics.accepted(label.topic);
    }

    /// The pending operation with this ticket.
    #[inline]
    pub fn find(&mut self, ticket: Ticket) -> Option<Slot> {
        self.queue.find(ticket, self.tally.accepted)
    }

    /// Makes room for a message that waits its turn.
    #[inline]
    pub fn enqueue(
        &mut self,
        record: &Record<'_>,
        label: Label,
        may_supersede: bool,
    ) -> Result<(), Error> {
        let (mut stored, length) = (*record, record.payload_len.to_ne_bytes());
        let mut form = if may_supersede { Form::Replaceable } else { Form::Fixed };
        if record.is_streamed() {
            (stored.payload, form) = (&length, Form::Streamed);
        }
        let old = self.queue.enqueue(&stored, label, form).ok_or(Error::QueueFull)?;
        old.inspect(|&old| self.count_out(old, Outcome::Superseded));
        Ok(())
    }

    /// Makes room for a QoS 0 message that goes straight to the outbox. Only a ticket needs a slot.
    #[apply(hot)]
    pub fn enqueue_written(&mut self, label: Label) -> Option<()> {
        if label.ticket.is_none() {
            self.tally.unflushed += 1;
            return Some(());
        }
        self.queue.take_blank(label).map(|slot| self.queue.push_written(slot))
    }

    /// Frees the record of a queued QoS 0 message that now lies in the outbox.
    pub fn mark_written(&mut self, slot: Slot) -> Option<()> {
        let label = self.queue.detach(slot)?;
        self.queue.release(slot);
        self.enqueue_written(label)
    }

    /// Concludes every QoS 0 message in the outbox: the link has taken them, or has ended.
    #[apply(hot_shared)]
    pub fn conclude_written(&mut self, outcome: Outcome) {
        let count = core::mem::take(&mut self.tally.unflushed);
        if count > 0 || outcome.is_success() {
            self.tally.count_out(count, outcome);
        }
        if self.queue.has_written() {
            self.conclude_written_tickets(outcome);
        }
    }

    #[apply(apart)]
    fn conclude_written_tickets(&mut self, outcome: Outcome) {
        while let Some(slot) = self.queue.pop_written()
            && let Some(operation) = self.queue.get_mut(slot)
        {
            let label = operation.label();
            self.count_out(label, outcome);
            self.queue.conclude(slot, outcome);
        }
    }

    /// Concludes a pending operation. Its ticket's holder is told by a later event.
    #[apply(shared)]
    pub fn conclude(&mut self, slot: Slot, outcome: Outcome) {
        self.close(slot, outcome);
        self.queue.conclude(slot, outcome);
    }

    /// Concludes a pending operation whose ticket's holder is told at once.
    #[apply(hot)]
    pub fn conclude_now(&mut self, slot: Slot, outcome: Outcome) -> Option<Ticket> {
        let ticket = self.close(slot, outcome);
        self.queue.release(slot);
        ticket
    }

    #[apply(hot_shared)]
    fn close(&mut self, slot: Slot, outcome: Outcome) -> Option<Ticket> {
        let label = self.queue.detach(slot)?;
        self.count_out(label, outcome);
        label.ticket
    }

    #[apply(hot_shared)]
    fn count_out(&mut self, label: Label, outcome: Outcome) {
        self.tally.count_out(1, outcome);
        self.topics.concluded(label.topic, outcome);
    }

    #[inline]
    pub fn collect(&mut self) -> Option<Conclusion<'static>> {
        let operation = self.queue.collect()?;
        let (ticket, outcome) = (operation.label().ticket?, operation.outcome?);
        Some(Conclusion {
            ticket,
            outcome,
            reason: ReasonCode::SUCCESS,
            properties: Properties::NONE,
        })
    }
}
