//! The session's own record of each block's job, and what the device's events add to it.
//!
//! An event cannot wait for a form. So it is noted here, and the seat is owed a visit.

use super::mailroom::{Line, Mailroom, Parts};
use super::sparkplug::Place;
use super::tickets::{Holder, Tickets};
use crate::app::{BindingId, Bindings, Notice, OutputId};
use crate::engine::{FilterIndex, place_of};
use crate::plc::ErrorId;
use crate::plc::form::Envelope;
use crate::protocol::{PropertyId, TopicFilter, TopicName};
use crate::{
    Error, Event, Handle, Outcome, Properties, ReasonCode, SubscriptionId, Ticket, is_copy_for,
};

#[derive(Clone, Copy, Default)]
pub struct Seat {
    /// That of the form which it serves, or 0.
    pub generation: u32,
    pub role: Role,
    /// That of its last letter. An earlier one may have been given up, and conclude later.
    pub ticket: Option<Ticket>,
    /// How its last publish or request ended, until the form says so.
    pub verdict: Option<Result<(), ErrorId>>,
    /// Its mail, or the response to its request.
    pub line: Line,
}

#[derive(Clone, Copy, Default)]
pub enum Role {
    /// It has no standing job.
    #[default]
    None,
    /// Its job could not be started, and is tried again.
    Refused,
    Output(OutputSeat),
    Input(InputSeat),
    Mail(MailSeat),
    Presence,
    Sparkplug(Place),
}

#[derive(Clone, Copy)]
pub struct OutputSeat {
    pub id: OutputId,
    pub in_flight: u16,
    /// How many have concluded well since the last visit.
    pub sent: u16,
}

#[derive(Clone, Copy)]
pub struct InputSeat {
    pub id: BindingId,
    pub subscription: SubscriptionId,
    /// The binding's counts at the last visit.
    pub updates: u32,
    pub rejected: u32,
}

#[derive(Clone, Copy)]
pub struct MailSeat {
    pub subscription: SubscriptionId,
    pub accepts_retained: bool,
    pub is_answered: bool,
    /// The bytes that its form has for a message.
    pub room: u16,
    /// How many had no room to wait, since the last visit.
    pub dropped: u16,
}

/// The seats that are owed a visit.
pub struct Owed<'m> {
    pub bits: &'m mut [u32],
    pub is_any: bool,
}

impl Owed<'_> {
    #[inline]
    pub fn insert(&mut self, slot: u16) {
        if let Some(word) = self.bits.get_mut(usize::from(slot / 32)) {
            (*word, self.is_any) = (*word | 1 << (slot % 32), true);
        }
    }
}

/// The slots that take mail, in no order.
pub struct Readers<'m> {
    pub slots: &'m mut [u16],
    pub len: usize,
    /// Their filters, each numbered one more than its slot.
    pub filters: FilterIndex<'m>,
}

impl Readers<'_> {
    /// Those that may take a message on this topic.
    #[inline]
    fn of(&self, topic: &[u8]) -> impl Iterator<Item = u16> {
        let some = self.filters.candidates(topic);
        let all = self.slots.iter().take(if some.is_some() { 0 } else { self.len });
        all.copied().chain(some.into_iter().flatten().map(|number| number - 1))
    }

    pub fn insert(&mut self, slot: u16, filter: &[u8]) {
        self.filters.insert(TopicFilter::trusted(filter), slot + 1);
        if let Some(place) = self.slots.get_mut(self.len) {
            (*place, self.len) = (slot, self.len + 1);
        }
    }

    pub fn remove(&mut self, slot: u16, filter: &[u8]) {
        self.filters.remove(TopicFilter::trusted(filter), slot + 1);
        if let Some([others @ .., last]) = self.slots.get_mut(..self.len) {
            others.iter_mut().filter(|it| **it == slot).for_each(|place| *place = *last);
            self.len -= 1;
        }
    }
}

pub struct Seats<'m> {
    pub seats: &'m mut [Seat],
    pub owed: Owed<'m>,
    /// The slot of each binding and of each output.
    pub inputs: &'m mut [u16],
    pub outputs: &'m mut [u16],
    pub readers: Readers<'m>,
    pub bindings: Bindings<'m>,
    pub mailroom: Mailroom<'m>,
    pub tickets: Tickets<'m>,
    /// Apart from the others, since a request goes on after its publish has concluded.
    pub requests: Tickets<'m>,
    /// Whether a subscription has failed in this session, and whether one may have changed since
    /// the seats were last asked.
    pub has_refusals: bool,
    pub needs_review: bool,
    /// Messages past the receive buffer that came in parts, which the client counts as delivered.
    pub dropped: u32,
    /// Why it is not connected, if a connection or an attempt has failed.
    pub fault: Option<ErrorId>,
    pub falls_back: bool,
}

impl Seats<'_> {
    /// Has every seat of some roles visited.
    pub fn owe(&mut self, is_owed: fn(&Role) -> bool) {
        for (seat, slot) in self.seats.iter().zip(0..u16::MAX) {
            if is_owed(&seat.role) {
                self.owed.insert(slot);
            }
        }
    }

    /// The seat of a ticket's holder, unless that has gone. It is owed a visit.
    pub fn seat_of(&mut self, Holder { slot, generation }: Holder) -> Option<&mut Seat> {
        self.owed.insert(slot);
        self.seats.get_mut(usize::from(slot)).filter(|seat| seat.generation == generation)
    }

    /// Takes the client's answer to a message of the poller's.
    #[inline]
    pub fn note_publish(&mut self, OutputId(id): OutputId, answer: Result<Ticket, Error>) {
        let Some(&slot) = self.outputs.get(place_of(id)) else { return };
        let Some(seat) = self.seats.get_mut(usize::from(slot)) else { return };
        match (answer, &mut seat.role) {
            (Ok(ticket), Role::Output(output)) => {
                output.in_flight += 1;
                self.tickets.insert(ticket, Holder { slot, generation: seat.generation });
            }
            _ => {
                seat.verdict = answer.err().map(|error| Err(error.into()));
                self.owed.insert(slot);
            }
        }
    }

    #[inline]
    pub fn note_event(&mut self, event: &Event<'_>, client: &Handle<'_>, now_ms: u32) {
        match *event {
            Event::Message(it) => {
                let payload = Ok(it.payload);
                self.deliver(
                    client,
                    (it.topic.as_bytes(), payload, it.properties),
                    it.retain,
                    now_ms,
                );
            }
            Event::Chunk { message: it, offset: 0, total } => {
                let payload = Err(total);
                self.dropped = self.dropped.wrapping_add(1);
                self.deliver(
                    client,
                    (it.topic.as_bytes(), payload, it.properties),
                    it.retain,
                    now_ms,
                );
            }
            Event::Skipped(it) => {
                self.deliver(client, (it.topic, Err(it.size), Properties::NONE), false, now_ms);
            }
            Event::Concluded(conclusion) => self.conclude(conclusion.ticket, conclusion.outcome),
            Event::Subscription { status, .. } => {
                self.has_refusals |= ErrorId::of_subscription(status).is_some();
                self.needs_review |= self.has_refusals;
            }
            Event::Connected { .. } => {
                self.bindings.take_connection();
                (self.fault, self.needs_review) = (None, true);
            }
            // The client goes on to try 3.1.1, or else says why it cannot.
            Event::Disconnected { reason: ReasonCode::UNSUPPORTED_PROTOCOL_VERSION, .. }
                if self.falls_back && client.status().version == 5 => {}
            Event::Disconnected { fault, reason, .. } => {
                self.fault = ErrorId::of_fault(fault, reason).or(self.fault);
            }
            _ => {}
        }
    }

    fn conclude(&mut self, ticket: Ticket, outcome: Outcome) {
        let Some(seat) = self.tickets.remove(ticket).and_then(|it| self.seat_of(it)) else {
            return;
        };
        let verdict = ErrorId::of_outcome(outcome).map_or(Ok(()), Err);
        match &mut seat.role {
            Role::Output(output) => {
                output.in_flight = output.in_flight.saturating_sub(1);
                output.sent = output.sent.wrapping_add(outcome.is_success().into());
                // What a link takes with it is published again on the next.
                if outcome != Outcome::Superseded && verdict != Err(ErrorId::Unconfirmed) {
                    seat.verdict = Some(verdict);
                }
            }
            _ if seat.ticket == Some(ticket) => seat.verdict = Some(verdict),
            _ => {}
        }
    }

    /// The handler of every request.
    pub fn note_response(&mut self, notice: Notice<'_>, _: &mut Handle<'_>) {
        let (ticket, payload) = match notice {
            Notice::Message(it) => (it.request, Ok(Ok(it.message.payload))),
            Notice::TooLarge(it, request) => (request, Ok(Err(it.size))),
            Notice::Concluded(it) => (
                Some(it.ticket),
                Err(ErrorId::of_outcome(it.outcome).unwrap_or(ErrorId::Unconfirmed)),
            ),
            Notice::NoResponse(ticket) => (Some(ticket), Err(ErrorId::NoResponse)),
        };
        let Some(holder) = ticket.and_then(|ticket| self.requests.remove(ticket)) else { return };
        let Some(&mut Seat { mut line, .. }) = self.seat_of(holder) else { return };
        let verdict = payload.and_then(|payload| {
            let (envelope, parts) = wrap(payload, [&[]; 3], false, usize::MAX);
            self.mailroom.push(&mut line, envelope, parts).ok_or(ErrorId::Overrun)
        });
        if let Some(seat) = self.seat_of(holder) {
            (seat.line, seat.verdict) = (line, Some(verdict));
        }
    }

    /// A payload that is too large to be received is given as its length.
    fn deliver(
        &mut self,
        client: &Handle<'_>,
        (topic, payload, properties): (&[u8], Result<&[u8], u32>, Properties<'_>),
        is_retained: bool,
        now_ms: u32,
    ) {
        if is_copy_for(TopicFilter::trusted(topic), properties) {
            self.bindings.take_payload(topic, payload, is_retained, now_ms);
            for BindingId(id) in self.bindings.of_topic(topic) {
                self.inputs.get(place_of(id)).into_iter().for_each(|&slot| self.owed.insert(slot));
            }
        }
        for slot in self.readers.of(topic) {
            if let Some(Seat { role: Role::Mail(mail), line, .. }) =
                self.seats.get_mut(usize::from(slot))
                && (mail.accepts_retained || !is_retained)
                && let Some(subscription) = client.subscription(mail.subscription)
                && TopicName::received(topic).is_ok_and(|topic| subscription.filter.matches(topic))
                && is_copy_for(subscription.filter, properties)
            {
                let asked = if mail.is_answered { properties } else { Properties::NONE };
                let reply_to = asked.find(PropertyId::ResponseTopic).map_or(&[][..], |it| it.bytes);
                let head = [topic, reply_to, asked.alone(PropertyId::CorrelationData).as_bytes()];
                let (envelope, parts) = wrap(payload, head, is_retained, mail.room.into());
                if self.mailroom.push(line, envelope, parts).is_none() {
                    mail.dropped = mail.dropped.saturating_add(1);
                }
                self.owed.insert(slot);
            }
        }
    }
}

/// A message as it waits. One that cannot fit `room` keeps its place in line, without its texts.
fn wrap<'a>(
    payload: Result<&'a [u8], u32>,
    [topic, reply_to, properties]: [&'a [u8]; 3],
    was_retained: bool,
    room: usize,
) -> (Envelope, Parts<'a>) {
    let length = payload.map_or_else(|len| len, |bytes| bytes.len() as u32);
    let parts = payload.ok().map(|payload| [topic, reply_to, properties, payload]);
    let parts = parts.filter(|parts| parts.iter().map(|part| part.len()).sum::<usize>() <= room);
    (Envelope { length, was_retained, is_whole: parts.is_some() }, parts.unwrap_or_default())
}
