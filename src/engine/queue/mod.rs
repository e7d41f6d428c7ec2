//! The operations that have been accepted and not yet collected.
//!
//! Pending operations form one list in the order of acceptance. A cursor divides those sent on
//! this connection from those waiting, so a replay is only a rewind. A QoS 0 operation moves to a
//! second list until the link has taken it, and a conclusion to a third until it is collected.

mod list;
mod tickets;

use self::list::List;
use self::tickets::Tickets;
use super::index::{Index, hash, place_of};
use super::operation::{Form, Unstamped};
use super::{Arena, Carver, Clock, Label, Operation, Outcome, Record, Slot, Ticket, room_for};
use crate::protocol::wire::{copy_run, wire_len};
use crate::protocol::{PacketId, Properties, QoS, TopicName};
use crate::tuning::{FAVOURS_SPEED, ForSpeed, apart, hot, hot_shared, shared};

/// Operations, from their acceptance until their conclusion is collected.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Queue<'m> {
    slots: &'m mut [Operation],
    pending: List,
    written: List,
    concluded: List,
    first_waiting: Slot,
    /// The first operation whose identifier the link cannot have seen.
    first_unwritten: Slot,
    first_free: Slot,
    free_slots: u16,
    /// At least as many as have a time to be taken.
    unstamped: u32,
    free_bytes: usize,
    arena: Arena<'m>,
    /// Each topic's very last waiting entry, if that may be superseded.
    latest: ForSpeed<Index<'m>>,
    tickets: ForSpeed<Tickets<'m>>,
}

impl<'m> Queue<'m> {
    /// The memory that [`carve`](Self::carve) needs, besides its bytes.
    pub const fn size(slots: u16) -> usize {
        let tables = room_for::<Operation>(slots).saturating_add(Arena::size(slots));
        tables.saturating_add(Index::size_for_speed(slots)).saturating_add(Tickets::size(slots))
    }

    /// Makes an empty queue one for `count` operations whose topics, properties and payloads share
    /// `bytes`.
    pub fn carve(&mut self, carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<()> {
        self.slots = carver.table(count.into(), Operation::default())?;
        for number in (0..count).rev() {
            self.release(Slot(number + 1));
        }
        self.free_bytes = bytes;
        self.latest.iter_mut().try_for_each(|index| index.carve(carver, count))?;
        self.tickets.iter_mut().try_for_each(|tickets| tickets.carve(carver, count))?;
        self.arena.carve(carver, bytes, count)
    }

    /// The largest [`Record::stored_len`] that it can ever hold.
    pub fn capacity(&self) -> usize {
        self.arena.capacity()
    }

    /// The slots and the bytes that are free.
    pub fn free(&self) -> (u16, usize) {
        (self.free_slots, self.free_bytes)
    }

    /// An operation.
    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&Operation> {
        self.slots.get(place_of(slot.0))
    }

    /// An operation, to update.
    #[apply(hot_shared)]
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Operation> {
        self.slots.get_mut(place_of(slot.0))
    }

    /// The message of a pending operation.
    #[apply(shared)]
    pub fn record(&self, slot: Slot) -> Option<Record<'_>> {
        let mut payload = self.arena.get(slot.0);
        let &Operation { qos, retain, topic_len, properties_len, form, .. } = self.get(slot)?;
        let topic = TopicName::trusted(payload.split_off(..topic_len.into())?);
        let properties = Properties::trusted(payload.split_off(..properties_len.into())?);
        let payload_len = match form {
            Form::Streamed => u32::from_ne_bytes(*core::mem::take(&mut payload).first_chunk()?),
            _ => wire_len(payload.len()),
        };
        Some(Record { topic, properties, payload, payload_len, qos, retain })
    }

    /// The stored properties of a pending operation, to update in place.
    pub fn properties_mut(&mut self, slot: Slot) -> Option<&mut [u8]> {
        let &Operation { topic_len, properties_len, .. } = self.get(slot)?;
        self.arena.get_mut(slot.0).get_mut(topic_len.into()..)?.get_mut(..properties_len.into())
    }

    /// The oldest pending operation.
    #[inline]
    pub fn first(&self) -> Slot {
        self.pending.head
    }

    /// The pending operation after this one.
    pub fn after(&self, slot: Slot) -> Slot {
        self.get(slot).filter(|it| it.is_pending()).map_or(Slot::NONE, |it| it.next)
    }

    /// The pending operation with this ticket. `accepted` is a wrapping count that has gone up with
    /// each operation that the queue has taken.
    #[inline]
    pub fn find(&mut self, ticket: Ticket, accepted: u32) -> Option<Slot> {
        if let Some(tickets) = self.tickets.first_mut() {
            return tickets.find(ticket, (self.slots, self.pending.tail), accepted);
        }
        let mut slot = self.first();
        while self.get(slot)?.ticket != Some(ticket) {
            slot = self.after(slot);
        }
        Some(slot)
    }

    /// The oldest operation that was sent on this connection and awaits an answer.
    #[inline]
    pub fn first_sent(&self) -> Slot {
        if self.pending.head == self.first_waiting { Slot::NONE } else { self.pending.head }
    }

    /// The operation to send next.
    #[inline]
    pub fn first_waiting(&self) -> Slot {
        self.first_waiting
    }

    /// Takes a message that waits its turn. A [`Form::Replaceable`] replaces its topic's last
    /// waiting message if that was accepted on the same terms.
    /// Returns the label of any that it replaced, or `None` if the queue is full, and unchanged.
    #[inline]
    pub fn enqueue(
        &mut self,
        record: &Record<'_>,
        label: Label,
        form: Form,
    ) -> Option<Option<Label>> {
        let may_supersede = form == Form::Replaceable;
        let is_indexed = self.latest.iter().any(|index| !index.is_empty());
        let last =
            if may_supersede || is_indexed { self.last_of(record.topic) } else { Slot::NONE };
        let is_alike =
            |old: &Operation| (old.form, old.qos, old.retain) == (form, record.qos, record.retain);
        if may_supersede && self.get(last).is_some_and(is_alike) {
            return self.supersede(last, record, label).map(Some);
        }
        let slot = self.append(record, label, None)?;
        if self.first_waiting == Slot::NONE {
            self.first_waiting = slot;
        }
        self.get_mut(slot)?.form = form;
        if FAVOURS_SPEED {
            self.fix(last);
        }
        for index in self.latest.iter_mut().filter(|_| may_supersede) {
            index.insert(hash(record.topic.as_bytes()), slot.0);
        }
        Some(None)
    }

    /// A topic's last waiting entry. An index knows it only if it may be superseded.
    fn last_of(&self, topic: TopicName<'_>) -> Slot {
        let has_topic = |item| self.topic(Slot(item)) == Some(topic.as_bytes());
        if let Some(index) = self.latest.first() {
            return index.find(hash(topic.as_bytes()), has_topic).map_or(Slot::NONE, Slot);
        }
        let (mut slot, mut last) = (self.first_waiting, Slot::NONE);
        while let Some(operation) = self.get(slot) {
            if has_topic(slot.0) {
                last = slot;
            }
            slot = operation.next;
        }
        last
    }

    fn topic(&self, slot: Slot) -> Option<&[u8]> {
        self.arena.get(slot.0).get(..self.get(slot)?.topic_len.into())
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
        let operation = slots.get_mut(place_of(slot.0))?;
        let room = self.arena.take(slot.0, record.stored_len())?;
        (self.first_free, self.free_slots) = (operation.next, self.free_slots - 1);
        // The times and the outcome are set before they are read.
        operation.set_label(label);
        (operation.packet_id, operation.strikes) = (packet_id, 0);
        (operation.unstamped, operation.form) = (Unstamped::Both, Form::Fixed);
        self.free_bytes -= record.stored_len();
        self.unstamped += 1;
        store(record, operation, room);
        self.pending.push(slots, slot);
        Some(slot)
    }

    fn supersede(&mut self, slot: Slot, record: &Record<'_>, label: Label) -> Option<Label> {
        let operation = self.slots.get_mut(place_of(slot.0))?;
        // The old ticket's conclusion needs a slot of its own.
        if operation.ticket.is_some() && self.free_slots == 0 {
            return None;
        }
        let free_bytes = self.free_bytes + self.arena.get(slot.0).len();
        let room = self.arena.exchange(slot.0, record.stored_len())?;
        self.free_bytes = free_bytes - room.len();
        store(record, operation, room);
        // Only an expiry depends on the message's own time, and that is a property.
        if !record.properties.is_empty() && !operation.is_fresh() {
            operation.unstamped = Unstamped::Touched;
            self.unstamped += 1;
        }
        let old = operation.label();
        operation.set_label(label);
        self.tickets.iter_mut().for_each(|tickets| _ = tickets.note(label.ticket, slot));
        if old.ticket.is_some() {
            let spare = self.take_blank(old)?;
            self.conclude(spare, Outcome::Superseded);
        }
        Some(old)
    }

    /// Takes a slot, in no list, for an operation that needs no record.
    #[apply(shared)]
    pub fn take_blank(&mut self, label: Label) -> Option<Slot> {
        let slot = self.first_free;
        let operation = self.get_mut(slot)?;
        operation.set_label(label);
        (self.first_free, self.free_slots) = (operation.next, self.free_slots - 1);
        Some(slot)
    }

    /// Whether a message has been accepted since the last [`stamp`](Self::stamp).
    #[apply(hot)]
    pub fn has_unstamped(&self) -> bool {
        self.unstamped != 0
    }

    /// Gives the present time to the messages accepted since the last call. The clock is only as
    /// fresh as the last poll, and after a long sleep that would make a new message look overdue.
    #[apply(hot_shared)]
    pub fn stamp(&mut self, clock: &Clock) {
        let (mut slot, mut left) = (self.pending.tail, core::mem::take(&mut self.unstamped));
        while left > 0
            && let Some(operation) = self.slots.get_mut(place_of(slot.0))
        {
            let (era, unstamped) = (clock.era() as u8, core::mem::take(&mut operation.unstamped));
            if unstamped == Unstamped::Both {
                (operation.queued_era, operation.queued_at) = (era, clock.now());
            }
            if unstamped != Unstamped::Neither {
                (operation.touched_era, operation.touched_at) = (era, clock.now());
                left -= 1;
            }
            slot = operation.previous;
        }
    }

    /// Puts an operation beyond superseding, as it must be once any of it is sent.
    #[inline]
    pub fn fix(&mut self, slot: Slot) {
        if let Some(operation) = self.get_mut(slot)
            && operation.form == Form::Replaceable
        {
            operation.form = Form::Fixed;
            let topic_len = operation.topic_len;
            self.unindex(slot, topic_len);
        }
    }

    #[apply(apart)]
    fn unindex(&mut self, slot: Slot, topic_len: u16) {
        for index in &mut self.latest {
            index.remove(
                hash(self.arena.get(slot.0).get(..topic_len.into()).unwrap_or_default()),
                slot.0,
            );
        }
    }

    /// Notes that an operation's PUBLISH has gone to the outbox for the first time.
    #[apply(hot)]
    pub fn note_unwritten(&mut self, slot: Slot) {
        if self.first_unwritten == Slot::NONE {
            self.first_unwritten = slot;
        }
    }

    /// Notes that the link has taken bytes, which may belong to any message with an identifier.
    #[apply(hot)]
    pub fn note_progress(&mut self) {
        self.first_unwritten = Slot::NONE;
    }

    /// Takes back the next identifier that only ever reached the outbox, so that its message waits
    /// for the next connection like any unsent one.
    pub fn recall(&mut self) -> Option<PacketId> {
        let slot = core::mem::take(&mut self.first_unwritten);
        let operation = self.get_mut(slot)?;
        let id = operation.packet_id.take()?;
        self.first_unwritten = operation.next;
        Some(id)
    }

    /// Counts the first waiting operation as sent, at the present time, and returns its QoS.
    #[inline]
    pub fn advance(&mut self, clock: &Clock) -> Option<QoS> {
        let sent = self.get_mut(self.first_waiting)?;
        (sent.touched_era, sent.touched_at) = (clock.era() as u8, clock.now());
        let qos = sent.qos;
        self.first_waiting = sent.next;
        Some(qos)
    }

    /// Lets the first replay whose identifier `is_urgent`, if any, overtake the operation that was to
    /// be sent next. That one must not be urgent itself.
    #[inline]
    pub fn hasten(&mut self, mut is_urgent: impl FnMut(PacketId) -> bool) -> Option<()> {
        let (next, mut slot) = (self.first_waiting, self.first_waiting);
        loop {
            let operation = self.get_mut(slot)?;
            if is_urgent(operation.packet_id?) {
                break;
            }
            slot = operation.next;
        }
        self.tickets.iter_mut().for_each(Tickets::forget);
        self.pending.remove(self.slots, slot);
        self.first_waiting = slot;
        let previous = core::mem::replace(&mut self.get_mut(next)?.previous, slot);
        let operation = self.get_mut(slot)?;
        (operation.previous, operation.next) = (previous, next);
        match self.get_mut(previous) {
            Some(before) => before.next = slot,
            None => self.pending.head = slot,
        }
        Some(())
    }

    /// Makes every pending operation wait again, for a new connection.
    pub fn rewind(&mut self) {
        self.first_waiting = self.pending.head;
    }

    /// Takes a pending operation out of line, frees its record and returns its label. Its slot is
    /// then in no list.
    #[apply(hot_shared)]
    pub fn detach(&mut self, slot: Slot) -> Option<Label> {
        let slots = &mut *self.slots;
        let operation = slots.get_mut(place_of(slot.0))?;
        let (label, &mut Operation { next, topic_len, form, .. }) =
            (operation.label(), &mut *operation);
        operation.topic_len = 0;
        self.pending.remove(slots, slot);
        if form == Form::Replaceable {
            core::hint::cold_path();
            self.unindex(slot, topic_len);
        }
        for cursor in [&mut self.first_waiting, &mut self.first_unwritten] {
            if *cursor == slot {
                *cursor = next;
            }
        }
        self.free_bytes += self.arena.release(slot.0)?;
        Some(label)
    }

    /// Keeps a slot that is in no list until the link has taken its message.
    pub fn push_written(&mut self, slot: Slot) {
        self.written.push(self.slots, slot);
    }

    /// Whether a slot waits for the link to take its message.
    #[inline]
    pub fn has_written(&self) -> bool {
        self.written.head != Slot::NONE
    }

    /// Takes back a slot from [`push_written`](Self::push_written).
    pub fn pop_written(&mut self) -> Option<Slot> {
        self.written.pop(self.slots)
    }

    /// Ends the operation of a slot that is in no list. With a ticket it keeps the slot until it
    /// is collected, so a conclusion cannot be lost.
    #[apply(shared)]
    pub fn conclude(&mut self, slot: Slot, outcome: Outcome) {
        match self.get_mut(slot) {
            Some(operation) if operation.ticket.is_some() => {
                operation.outcome = Some(outcome);
                self.concluded.push(self.slots, slot);
            }
            _ => _ = self.release(slot),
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
        self.release(slot)
    }

    /// Frees a slot that is in no list, and returns what it held.
    #[apply(hot_shared)]
    pub fn release(&mut self, slot: Slot) -> Option<&Operation> {
        let operation = self.slots.get_mut(place_of(slot.0))?;
        operation.next = core::mem::replace(&mut self.first_free, slot);
        self.free_slots += 1;
        Some(operation)
    }
}

#[apply(hot_shared)]
fn store(record: &Record<'_>, operation: &mut Operation, room: &mut [u8]) -> Option<()> {
    let (topic, properties) = (record.topic.as_bytes(), record.properties.as_bytes());
    (operation.topic_len, operation.properties_len) = (topic.len() as u16, properties.len() as u16);
    (operation.qos, operation.retain) = (record.qos, record.retain);
    let mut room = copy_run(room, topic)?;
    if !FAVOURS_SPEED || !properties.is_empty() {
        room = copy_run(room, properties)?;
    }
    copy_run(room, record.payload).map(drop)
}
