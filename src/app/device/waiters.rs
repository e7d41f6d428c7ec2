//! The handlers that wait for a conclusion or a response. Each is called exactly once.

use crate::engine::{Carver, Clock, room_for};
use crate::protocol::{PropertyId, PropertyWriter, TopicName};
use crate::{Conclusion, Error, Handle, Message, Properties, Property, Publication, QoS, Ticket};

#[derive(Clone, Copy)]
pub struct Waiter<H> {
    pub handler: H,
    pub ticket: Ticket,
    request: Option<Request>,
}

#[derive(Clone, Copy)]
struct Request {
    correlation: [u8; 8],
    timeout_ms: u32,
    /// The time of the first poll after the request; the poll before may be long past.
    since: Option<u64>,
}

pub struct Waiters<'m, H> {
    places: &'m mut [Option<Waiter<H>>],
    /// How many are taken, so that other conclusions need no search.
    count: u16,
    next_request: u32,
    /// Whether the deadlines need a look.
    pub is_due: bool,
}

impl<'m, H: Copy> Waiters<'m, H> {
    pub const fn size(count: u16) -> usize {
        room_for::<Option<Waiter<H>>>(count)
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16, seed: u32) -> Option<Self> {
        Some(Self {
            places: carver.table(count.into(), None)?,
            count: 0,
            next_request: seed,
            is_due: false,
        })
    }

    fn add(
        &mut self,
        handler: H,
        request: Option<Request>,
        publish: impl FnOnce() -> Result<Ticket, Error>,
    ) -> Result<Ticket, Error> {
        let place = self.places.iter_mut().find(|place| place.is_none()).ok_or(Error::TableFull)?;
        let ticket = place.insert(Waiter { handler, ticket: publish()?, request }).ticket;
        self.count += 1;
        Ok(ticket)
    }

    pub fn confirm(
        &mut self,
        client: &mut Handle<'_>,
        message: Publication<'_>,
        handler: H,
    ) -> Result<Ticket, Error> {
        self.add(handler, None, || client.publish_series(message))
    }

    /// Publishes a request, whose properties are put together in `room`.
    pub fn request(
        &mut self,
        client: &mut Handle<'_>,
        (message, response_topic): (Publication<'_>, TopicName<'_>),
        (handler, timeout_ms): (H, u32),
        (room, clock): (&mut [u8], &Clock),
    ) -> Result<Ticket, Error> {
        // With the time in it, a response from before a restart is unlikely to match.
        let correlation =
            (u64::from(clock.now().0) << 32 | u64::from(self.next_request)).to_be_bytes();
        let ours =
            [Property::ResponseTopic(response_topic), Property::CorrelationData(&correlation)];
        let mut list = PropertyWriter::new(room);
        for entry in message.properties.entries().chain(ours.map(Into::into)) {
            list.push(entry).map_err(|_| Error::TooLarge)?;
        }
        let request = Request { correlation, timeout_ms, since: None };
        let publish = || client.publish_series(message.with_properties(list.finish()));
        let ticket = self.add(handler, Some(request), publish)?;
        (self.next_request, self.is_due) = (self.next_request.wrapping_add(1), true);
        Ok(ticket)
    }

    fn take(&mut self, mut is_wanted: impl FnMut(&mut Waiter<H>) -> bool) -> Option<Waiter<H>> {
        let fewer = self.count.checked_sub(1)?;
        let waiter = self.places.iter_mut().find_map(|place| place.take_if(&mut is_wanted))?;
        self.count = fewer;
        Some(waiter)
    }

    /// A request that got through goes on waiting.
    pub fn concluded(&mut self, conclusion: &Conclusion<'_>) -> Option<Waiter<H>> {
        let has_failed = !conclusion.outcome.is_success();
        self.take(|waiter| {
            waiter.ticket == conclusion.ticket && (has_failed || waiter.request.is_none())
        })
    }

    pub fn answered(&mut self, message: &Message<'_>) -> Option<Waiter<H>> {
        let data = message.properties.find(PropertyId::CorrelationData)?.bytes;
        self.take(|waiter| waiter.request.is_some_and(|request| request.correlation == data))
    }

    /// The next request whose time is up. The alarm is set for the others.
    pub fn overdue(&mut self, clock: &mut Clock) -> Option<Waiter<H>> {
        let waiter = self.take(|waiter| {
            let Some(Request { timeout_ms, since, .. }) = &mut waiter.request else { return false };
            let left = timeout_ms.saturating_sub(clock.age(*since.get_or_insert(clock.uptime())));
            if left > 0 {
                clock.wake_in(left);
            }
            left == 0
        });
        self.is_due = waiter.is_some();
        waiter
    }
}

/// Answers a request on its Response Topic, at its QoS and with its Correlation Data. Without a
/// Response Topic it is an [`Error::InvalidArgument`].
pub fn respond(
    client: &mut Handle<'_>,
    request: &Message<'_>,
    payload: &[u8],
) -> Result<Ticket, Error> {
    respond_to(client, request.properties, request.qos, payload)
}

pub fn respond_to(
    client: &mut Handle<'_>,
    properties: Properties<'_>,
    qos: QoS,
    payload: &[u8],
) -> Result<Ticket, Error> {
    let topic = properties.find(PropertyId::ResponseTopic).ok_or(Error::InvalidArgument)?.bytes;
    // The request's own bytes serve, however long they are.
    let correlation = properties.alone(PropertyId::CorrelationData);
    client.publish_series(Publication::new(topic, payload, qos).with_properties(correlation))
}
