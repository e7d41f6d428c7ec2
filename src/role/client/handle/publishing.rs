//! The calls that publish, cancel and list messages.

use super::Handle;
use crate::engine::{Outcome, Record, Slot, Ticket};
use crate::protocol::QoS;
use crate::protocol::wire::wire_len;
use crate::role::client::publisher::Order;
use crate::role::client::{Error, Payload, Publication, Supersede, Unconfirmed, output, shortcut};
use crate::tuning::{FAVOURS_SPEED, folded};

/// Publishing. A message is accepted whether or not the client is connected.
impl Handle<'_> {
    /// Publishes a message, whose conclusion will be an event. At QoS 0, or retained, it replaces
    /// one to the same topic that is still waiting for the link.
    pub fn publish(&mut self, publication: Publication<'_>) -> Result<Ticket, Error> {
        self.publish_with_ticket(&publication, Supersede::WhereSafe)
    }

    /// Like [`publish`](Self::publish), but it replaces a waiting message at any QoS.
    pub fn publish_latest(&mut self, publication: Publication<'_>) -> Result<Ticket, Error> {
        // Above QoS 0 it always waits for the poll, so the short way would check its topic in vain.
        if FAVOURS_SPEED && publication.qos != QoS::AtMostOnce {
            return self.submit(&publication, Supersede::Always, true)?.ok_or(Error::QueueFull);
        }
        self.publish_with_ticket(&publication, Supersede::Always)
    }

    /// Like [`publish`](Self::publish), but it neither replaces a message nor is replaced.
    pub fn publish_series(&mut self, publication: Publication<'_>) -> Result<Ticket, Error> {
        self.publish_with_ticket(&publication, Supersede::Never)
    }

    /// Publishes without a ticket or an event. The [`status`](Self::status) counts the outcome.
    /// A streamed payload needs a ticket.
    #[inline]
    pub fn publish_untracked(
        &mut self,
        publication: Publication<'_>,
        supersede: Supersede,
    ) -> Result<(), Error> {
        self.submit_any(&publication, supersede, false).map(drop)
    }

    fn publish_with_ticket(
        &mut self,
        publication: &Publication<'_>,
        supersede: Supersede,
    ) -> Result<Ticket, Error> {
        self.submit_any(publication, supersede, true)?.ok_or(Error::QueueFull)
    }

    /// Publishes without a ticket if the shortest way is open, and says whether it was.
    #[cfg(feature = "ffi")]
    #[inline(always)]
    pub(crate) fn try_shortcut(&mut self, publication: &Publication<'_>) -> bool {
        shortcut::publish(self, publication, (Supersede::WhereSafe, false), false).is_some()
    }

    #[inline(always)]
    pub(crate) fn submit_any(
        &mut self,
        publication: &Publication<'_>,
        supersede: Supersede,
        wants_ticket: bool,
    ) -> Result<Option<Ticket>, Error> {
        match shortcut::publish(self, publication, (supersede, wants_ticket), true) {
            Some(label) => Ok(label.ticket),
            None => self.submit(publication, supersede, wants_ticket),
        }
    }

    #[apply(folded)]
    fn submit(
        &mut self,
        publication: &Publication<'_>,
        supersede: Supersede,
        wants_ticket: bool,
    ) -> Result<Option<Ticket>, Error> {
        let is_open = output::is_open(self);
        let Self { publisher, line, topics, .. } = self;
        let &Publication { qos, retain, properties, .. } = publication;
        let (topic, id) = publication.topic.resolve(topics.as_deref())?;
        let (payload, payload_len) = match publication.payload {
            Payload::Bytes(bytes) => (bytes, wire_len(bytes.len())),
            Payload::Streamed(len) if wants_ticket => (&[][..], len),
            Payload::Streamed(_) => return Err(Error::InvalidArgument),
        };
        let record = Record { topic, properties, payload, payload_len, qos, retain };
        publisher.accept(&record, Order { topic: id, supersede, wants_ticket, is_open }, line)
    }

    /// Gives the next bytes of a streamed payload, as
    /// [`Event::PayloadWanted`](crate::Event::PayloadWanted) asked.
    pub fn supply(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.line.is_restless = true;
        self.publisher.supply(bytes, &mut self.line)
    }

    /// Gives up a pending publish, which concludes as [`Outcome::Cancelled`]. If it was sent, it
    /// may still arrive. If it is partly sent, the link is dropped, as the only way to end it.
    pub fn cancel(&mut self, ticket: Ticket) -> Result<(), Error> {
        let slot = self.publisher.ledger.find(ticket).ok_or(Error::NotFound)?;
        self.cancel_slot(slot);
        Ok(())
    }

    /// Cancels every [`unconfirmed`](Self::unconfirmed) message, for instance once they are saved.
    pub fn cancel_all(&mut self) {
        while let Some(slot) = self.publisher.ledger.queue.first().some() {
            self.cancel_slot(slot);
        }
    }

    /// Cancels each message that has not been sent and whose ticket `is_chosen`, oldest first. None
    /// of them can arrive.
    pub fn cancel_unsent(&mut self, mut is_chosen: impl FnMut(Ticket) -> bool) {
        let mut slot = self.publisher.ledger.queue.first_waiting();
        while let Some(operation) = self.publisher.ledger.queue.get(slot) {
            let next = self.publisher.ledger.queue.after(slot);
            if operation.packet_id.is_none()
                && slot != self.publisher.in_transit(&self.line)
                && operation.label().ticket.is_some_and(&mut is_chosen)
            {
                self.cancel_slot(slot);
            }
            slot = next;
        }
    }

    fn cancel_slot(&mut self, slot: Slot) {
        if slot == self.publisher.in_transit(&self.line) {
            // Nothing may follow the part that has gone out.
            self.line.outbox.clear();
            self.publisher.empty_outbox(&self.line, false);
            self.reconnect();
        }
        self.publisher.give_up(slot, Outcome::Cancelled);
        self.line.wake();
    }

    /// The messages that are queued or await their acknowledgement, oldest first. Publishing them
    /// again as a series restores them, in this client or another.
    pub fn unconfirmed(&self) -> impl Iterator<Item = Unconfirmed<'_>> {
        let first = self.unconfirmed_after(None);
        core::iter::successors(first, |&(slot, _)| self.unconfirmed_after(Some(slot)))
            .map(|(_, message)| message)
    }

    pub(crate) fn unconfirmed_after(&self, last: Option<Slot>) -> Option<(Slot, Unconfirmed<'_>)> {
        let queue = &self.publisher.ledger.queue;
        let slot = last.map_or(queue.first(), |last| queue.after(last));
        let (operation, publication) = (queue.get(slot)?, queue.record(slot)?.into());
        let (ticket, was_sent) = (operation.label().ticket, operation.packet_id.is_some());
        Some((slot, Unconfirmed { publication, ticket, was_sent }))
    }
}
