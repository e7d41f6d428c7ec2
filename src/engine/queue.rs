//! The operations that have been accepted and not yet collected.
//!
//! Pending operations form one list in the order of acceptance. A cursor divides those sent on
//! this connection from those waiting, so a replay is only a rewind. A QoS 0 operation moves to a
//! second list until the link has taken it, and a conclusion to a third until it is collected.

use super::index::{Index, hash};
use super::{Arena, Carver, Clock, Label, Operation, Outcome, Record, Slot, Span, room_for, total};
use crate::protocol::wire::{copy_run, memory_len, wire_len};
use crate::protocol::{PacketId, Properties, ReasonCode, TopicName};
use crate::tuning::{hot, shared};

#[derive(Clone, Copy, Debug)]
struct List {
    head: Slot,
    tail: Slot,
}

impl List {
    const EMPTY: Self = Self { head: Slot::NONE, tail: Slot::NONE };

    #[inline]
    fn push(&mut self, slots: &mut [Operation], slot: Slot) {
        if let Some(operation) = slots.get_mut(slot.index()) {
            (operation.previous, operation.next) = (self.tail, Slot::NONE);
        }
        match slots.get_mut(self.tail.index()) {
            Some(last) => last.next = slot,
            None => self.head = slot,
        }
        self.tail = slot;
    }

    #[inline]
    fn remove(&mut self, slots: &mut [Operation], slot: Slot) {
        let Some(&Operation { previous, next, .. }) = slots.get(slot.index()) else { return };
        match slots.get_mut(previous.index()) {
            Some(before) => before.next = next,
            None => self.head = next,
        }
        match slots.get_mut(next.index()) {
            Some(after) => after.previous = previous,
            None => self.tail = previous,
        }
    }

    fn pop(&mut self, slots: &mut [Operation]) -> Option<Slot> {
        let first = some(self.head)?;
        self.remove(slots, first);
        Some(first)
    }
}

#[inline]
fn some(slot: Slot) -> Option<Slot> {
    (slot != Slot::NONE).then_some(slot)
}

/// Operations, from their acceptance until their conclusion is collected.
#[derive(Debug)]
pub struct Queue<'m> {
    slots: &'m mut [Operation],
    arena: Arena<'m>,
    /// Each topic's very last waiting entry, if that may be superseded.
    latest: Index<'m>,
    pending: List,
    first_waiting: Slot,
    written: List,
    concluded: List,
    first_free: Slot,
    free_slots: u16,
    unstamped: u32,
}

impl<'m> Queue<'m> {
    /// The memory that [`carve`](Self::carve) needs.
    pub const fn size(slots: u16, bytes: usize) -> usize {
        let slots = slots as usize;
        total(&[room_for::<Operation>(slots), Arena::size(bytes, slots), Index::size(slots)])
    }

    /// A queue for `count` operations whose topics, properties and payloads share `bytes`.
    pub fn carve(carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<Self> {
        let slots = carver.table(count.into(), Operation::BLANK)?;
        for (operation, next) in slots.iter_mut().zip(1..count) {
            operation.next = Slot(next);
        }
        Some(Self {
            slots,
            arena: Arena::carve(carver, bytes, count.into())?,
            latest: Index::carve(carver, count.into())?,
            pending: List::EMPTY,
            first_waiting: Slot::NONE,
            written: List::EMPTY,
            concluded: List::EMPTY,
            first_free: Slot(0),
            free_slots: count,
            unstamped: 0,
        })
    }

    /// The largest [`Record::stored_len`] that it can ever hold.
    pub fn capacity(&self) -> usize {
        self.arena.capacity()
    }

    /// The slots and the bytes that are free.
    pub fn free(&self) -> (u16, usize) {
        (self.free_slots, self.arena.free())
    }

    /// An operation.
    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&Operation> {
        self.slots.get(slot.index())
    }

    /// An operation, to update.
    #[inline]
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Operation> {
        self.slots.get_mut(slot.index())
    }

    /// The message of a pending operation.
    #[apply(shared)]
    pub fn record(&self, slot: Slot) -> Option<Record<'_>> {
        let &Operation { span, qos, retain, payload_len, .. } = self.get(slot)?;
        let operation = self.get(slot)?;
        let mut rest = self.arena.get(span);
        let topic = TopicName::trusted(rest.split_off(..operation.topic_len.into())?);
        let properties =
            Properties::trusted(rest.split_off(..memory_len(operation.properties_len))?);
        let payload =
            if operation.is_streamed { &[] } else { rest.get(..memory_len(payload_len))? };
        Some(Record { topic, properties, payload, payload_len, qos, retain })
    }

    /// The stored properties of a pending operation, to update in place.
    pub fn properties_mut(&mut self, slot: Slot) -> Option<&mut [u8]> {
        let &Operation { span, topic_len, properties_len, .. } = self.get(slot)?;
        self.arena.get_mut(span).get_mut(topic_len.into()..)?.get_mut(..memory_len(properties_len))
    }

    /// The oldest pending operation.
    #[inline]
    pub fn first(&self) -> Option<Slot> {
        some(self.pending.head)
    }

    /// Whether a slot holds a pending operation. Only those have a topic.
    pub fn is_pending(&self, slot: Slot) -> bool {
        self.get(slot).is_some_and(|operation| operation.topic_len > 0)
    }

    /// The pending operation after this one.
    pub fn after(&self, slot: Slot) -> Option<Slot> {
        some(self.get(slot).filter(|_| self.is_pending(slot))?.next)
    }

    /// Every pending operation, oldest first.
    pub fn pending(&self) -> impl Iterator<Item = Slot> {
        core::iter::successors(self.first(), |&slot| self.after(slot))
    }

    /// The pending operation before this one.
    pub fn before(&self, slot: Slot) -> Option<Slot> {
        some(self.get(slot)?.previous)
    }

    /// The newest operation that has a Packet Identifier. Those that have one come first.
    pub fn last_with_id(&self) -> Option<Slot> {
        let has_id = |slot: &Slot| self.get(*slot).is_some_and(|it| it.packet_id.is_some());
        self.pending().take_while(has_id).last()
    }

    /// The oldest operation that was sent on this connection and awaits an answer.
    #[inline]
    pub fn first_sent(&self) -> Option<Slot> {
        (self.pending.head != self.first_waiting).then_some(self.pending.head)
    }

    /// The operation to send next.
    #[inline]
    pub fn first_waiting(&self) -> Option<Slot> {
        some(self.first_waiting)
    }

    /// Takes a message that waits its turn. With `may_supersede`, it replaces its topic's last
    /// waiting message if that was accepted on the same terms, and can be replaced in its turn.
    /// Returns the label of any that it replaced, or `None` if the queue is full, and unchanged.
    #[inline]
    pub fn enqueue(
        &mut self,
        record: &Record<'_>,
        label: Label,
        may_supersede: bool,
    ) -> Option<Option<Label>> {
        let (mut last, mut key) = (Slot::NONE, 0);
        if may_supersede || !self.latest.is_empty() {
            key = hash(record.topic.as_bytes());
            let has_topic = |item| self.topic(Slot(item)) == Some(record.topic.as_bytes());
            last = self.latest.find(key, has_topic).map_or(Slot::NONE, Slot);
        }
        let is_alike = |old: &Operation| (old.qos, old.retain) == (record.qos, record.retain);
        if may_supersede && self.get(last).is_some_and(is_alike) {
            return self.supersede(last, record, label).map(Some);
        }
        let slot = self.append(record, label, None)?;
        if self.first_waiting == Slot::NONE {
            self.first_waiting = slot;
        }
        self.fix(last);
        if may_supersede {
            self.get_mut(slot)?.indexed = Some(key);
            self.latest.insert(key, slot.0);
        }
        Some(None)
    }

    fn topic(&self, slot: Slot) -> Option<&[u8]> {
        let operation = self.get(slot)?;
        self.arena.get(operation.span).get(..operation.topic_len.into())
    }

    /// Puts a message at the end of the line. If none is waiting, it counts as sent.
    #[apply(hot)]
    pub fn append(
        &mut self,
        record: &Record<'_>,
        label: Label,
        packet_id: Option<PacketId>,
    ) -> Option<Slot> {
        let (slot, slots) = (self.first_free, &mut *self.slots);
        let operation = slots.get_mut(slot.index())?;
        let span = self.arena.take(record.stored_len())?;
        self.first_free = operation.next;
        self.free_slots -= 1;
        self.unstamped += 1;
        *operation = Operation { label, packet_id, ..Operation::BLANK };
        describe(operation, record, span);
        self.pending.push(slots, slot);
        store(record, span, &mut self.arena);
        Some(slot)
    }

    fn supersede(&mut self, slot: Slot, record: &Record<'_>, label: Label) -> Option<Label> {
        let operation = self.slots.get_mut(slot.index())?;
        // The old ticket's conclusion needs a slot of its own.
        if operation.label.ticket.is_some() && self.free_slots == 0 {
            return None;
        }
        let span = self.arena.exchange(operation.span, record.stored_len())?;
        describe(operation, record, span);
        store(record, span, &mut self.arena);
        // Only an expiry depends on the message's own time, and that is a property.
        if !record.properties.is_empty() && operation.renewed_after != Operation::UNSTAMPED {
            operation.renewed_after = Operation::UNSTAMPED;
            self.unstamped += 1;
        }
        let old = core::mem::replace(&mut operation.label, label);
        if old.ticket.is_some() {
            let spare = self.take_blank(old)?;
            self.conclude(spare, Outcome::Superseded, ReasonCode::SUCCESS);
        }
        Some(old)
    }

    /// Takes a slot, in no list, for an operation that needs no record.
    fn take_blank(&mut self, label: Label) -> Option<Slot> {
        let slot = self.first_free;
        let operation = self.slots.get_mut(slot.index())?;
        self.first_free = operation.next;
        self.free_slots -= 1;
        *operation = Operation { label, ..Operation::BLANK };
        Some(slot)
    }

    /// Takes a slot for a QoS 0 message that lies in the outbox already.
    #[inline(never)]
    pub fn append_written(&mut self, label: Label) -> Option<()> {
        self.take_blank(label).map(|slot| self.push_written(slot))
    }

    /// Whether a message has been accepted since the last [`stamp`](Self::stamp).
    #[apply(hot)]
    pub fn has_unstamped(&self) -> bool {
        self.unstamped != 0
    }

    /// Gives the present time to the messages accepted since the last call. The clock is only as
    /// fresh as the last poll, and after a long sleep that would make a new message look overdue.
    #[apply(hot)]
    pub fn stamp(&mut self, clock: &Clock) {
        if !self.has_unstamped() {
            return;
        }
        let (mut slot, uptime) = (self.pending.tail, clock.uptime());
        while let Some(operation) = self.slots.get_mut(slot.index()) {
            if operation.is_fresh() {
                (operation.queued_at, operation.sent_at, operation.renewed_after) =
                    (uptime, clock.now(), 0);
                self.unstamped -= 1;
            } else if operation.renewed_after == Operation::UNSTAMPED {
                core::hint::cold_path();
                let waited = uptime.saturating_sub(operation.queued_at);
                operation.renewed_after = waited.min((Operation::UNSTAMPED - 1).into()) as u32;
                self.unstamped -= 1;
            }
            if self.unstamped == 0 {
                return;
            }
            slot = operation.previous;
        }
        self.unstamped = 0;
    }

    /// Puts an operation beyond superseding, as it must be once any of it is sent.
    #[apply(shared)]
    pub fn fix(&mut self, slot: Slot) {
        if let Some(operation) = self.slots.get_mut(slot.index())
            && let Some(hash) = operation.indexed
        {
            operation.indexed = None;
            self.latest.remove(hash, slot.0);
        }
    }

    /// Counts the first waiting operation as sent.
    #[inline]
    pub fn advance(&mut self) {
        self.first_waiting = self.get(self.first_waiting).map_or(Slot::NONE, |sent| sent.next);
    }

    /// Makes every pending operation wait again, for a new connection.
    pub fn rewind(&mut self) {
        self.first_waiting = self.pending.head;
    }

    /// Takes a pending operation out of line and frees its record. Its slot is then in no list.
    #[apply(hot)]
    pub fn detach(&mut self, slot: Slot) {
        let slots = &mut *self.slots;
        let Some(operation) = slots.get_mut(slot.index()) else { return };
        let &mut Operation { indexed, next, span, .. } = operation;
        operation.topic_len = 0;
        if self.first_waiting == slot {
            self.first_waiting = next;
        }
        self.pending.remove(slots, slot);
        self.arena.release(span);
        if indexed.is_some() {
            core::hint::cold_path();
            self.fix(slot);
        }
    }

    /// Keeps a slot that is in no list until the link has taken its message.
    pub fn push_written(&mut self, slot: Slot) {
        self.written.push(self.slots, slot);
    }

    /// The oldest slot that waits for the link to take its message.
    #[inline]
    pub fn first_written(&self) -> Option<Slot> {
        some(self.written.head)
    }

    /// Takes back a slot from [`push_written`](Self::push_written).
    pub fn pop_written(&mut self) -> Option<Slot> {
        self.written.pop(self.slots)
    }

    /// Ends the operation of a slot that is in no list. With a ticket it keeps the slot until it
    /// is collected, so a conclusion cannot be lost.
    pub fn conclude(&mut self, slot: Slot, outcome: Outcome, reason: ReasonCode) {
        match self.get_mut(slot) {
            Some(operation) if operation.label.ticket.is_some() => {
                (operation.outcome, operation.reason) = (outcome, reason);
                self.concluded.push(self.slots, slot);
            }
            _ => self.release(slot),
        }
    }

    /// Whether a conclusion waits to be collected.
    #[inline]
    pub fn has_concluded(&self) -> bool {
        self.concluded.head != Slot::NONE
    }

    /// Whether exactly one does.
    #[inline]
    pub fn has_one_concluded(&self) -> bool {
        self.has_concluded() && self.concluded.head == self.concluded.tail
    }

    /// Collects the oldest conclusion.
    pub fn collect(&mut self) -> Option<&Operation> {
        let slot = self.concluded.pop(self.slots)?;
        self.release(slot);
        self.get(slot)
    }

    /// Frees a slot that is in no list.
    #[apply(shared)]
    pub fn release(&mut self, slot: Slot) {
        if let Some(operation) = self.slots.get_mut(slot.index()) {
            operation.next = core::mem::replace(&mut self.first_free, slot);
            self.free_slots += 1;
        }
    }
}

#[apply(hot)]
fn describe(operation: &mut Operation, record: &Record<'_>, span: Span) {
    operation.span = span;
    operation.topic_len = record.topic.as_bytes().len() as u16;
    operation.properties_len = wire_len(record.properties.as_bytes().len());
    operation.payload_len = record.payload_len;
    operation.is_streamed = record.is_streamed();
    (operation.qos, operation.retain) = (record.qos, record.retain);
}

#[apply(hot)]
fn store(record: &Record<'_>, span: Span, arena: &mut Arena<'_>) -> Option<()> {
    let mut room = copy_run(arena.starting_at(span)?, record.topic.as_bytes())?;
    if !record.properties.is_empty() {
        room = copy_run(room, record.properties.as_bytes())?;
    }
    copy_run(room, record.payload).map(drop)
}
