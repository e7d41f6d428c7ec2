//! The message that is being written, and those that the client has not concluded.
//!
//! A client keeps unsent messages for its next connection. Sparkplug's belong to one connection, so
//! their tickets are kept, to take them back.

use super::{PayloadWriter, Topic};
use crate::engine::count;
use crate::protocol::{Properties, TopicName};
use crate::{Error, Handle, Publication, QoS, Ticket, Wait, Will};

/// When to try a full queue again.
pub const RETRY: Wait = Wait(10);

pub struct Outlet<'m> {
    /// The payload, and after it the topic.
    room: &'m mut [u8],
    pub len: usize,
    tickets: [Option<Ticket>; 16],
    /// How many messages the client has accepted, and how many of those are over.
    pub accepted: u32,
    pub concluded: u32,
}

impl<'m> Outlet<'m> {
    pub fn new(room: &'m mut [u8]) -> Self {
        Self { room, len: 0, tickets: [None; _], accepted: 0, concluded: 0 }
    }

    /// Adds to the payload.
    #[inline]
    pub fn write(&mut self, write: impl FnOnce(&mut PayloadWriter<'_>)) {
        let mut writer = PayloadWriter::resume(self.room, self.len);
        write(&mut writer);
        self.len = writer.size();
    }

    /// The room after the payload.
    pub fn tail(&mut self) -> &mut [u8] {
        self.room.get_mut(self.len..).unwrap_or_default()
    }

    /// A topic, and the payload.
    #[inline(never)]
    pub fn address(&mut self, topic: &Topic<'_>) -> Result<[&[u8]; 2], Error> {
        let (payload, tail) = self.room.split_at_mut_checked(self.len).ok_or(Error::TooLarge)?;
        Ok([topic.write(tail)?, payload])
    }

    /// Publishes the payload. Only an NDEATH is above QoS 0, and none is retained.
    #[inline(never)]
    pub fn publish(
        &mut self,
        client: &mut Handle<'_>,
        topic: &Topic<'_>,
        qos: QoS,
    ) -> Result<Ticket, Error> {
        let place = self.vacancy()?;
        let [topic, payload] = self.address(topic)?;
        let ticket = client.publish_series(Publication::new(topic, payload, qos))?;
        Ok(self.keep(place, ticket))
    }

    /// Publishes a message that was written elsewhere.
    pub fn publish_other(
        &mut self,
        client: &mut Handle<'_>,
        message: Publication<'_>,
    ) -> Result<Ticket, Error> {
        let place = self.vacancy()?;
        Ok(self.keep(place, client.publish_series(message)?))
    }

    fn vacancy(&self) -> Result<usize, Error> {
        self.tickets.iter().position(Option::is_none).ok_or(Error::QueueFull)
    }

    fn keep(&mut self, place: usize, ticket: Ticket) -> Ticket {
        self.tickets.get_mut(place).into_iter().for_each(|it| *it = Some(ticket));
        count(&mut self.accepted);
        ticket
    }

    /// Takes a conclusion, and says whether it is of one of these messages.
    pub fn conclude(&mut self, ticket: Ticket) -> bool {
        let place = self.tickets.iter_mut().find(|it| **it == Some(ticket));
        place.and_then(Option::take).inspect(|_| count(&mut self.concluded)).is_some()
    }

    pub fn unconcluded(&self) -> u32 {
        self.accepted.wrapping_sub(self.concluded)
    }

    /// Takes back what has not been sent, and forgets the rest.
    #[inline(never)]
    pub fn recall(&mut self, client: &mut Handle<'_>) {
        client.cancel_unsent(|ticket| self.tickets.contains(&Some(ticket)));
        (self.tickets, self.concluded) = ([None; _], self.accepted);
    }
}

/// Makes a death the Will, at QoS 1 [payloads-ndeath-will-message-qos].
pub fn set_will(
    client: &mut Handle<'_>,
    [topic, payload]: [&[u8]; 2],
    retain: bool,
) -> Result<(), Error> {
    let (topic, properties) = (TopicName::trusted(topic), Properties::NONE);
    let will = Will { topic, payload, qos: QoS::AtLeastOnce, retain, properties };
    client.set_will(Some(&will)).map_err(|it| it.error)
}

/// Puts off an attempt to connect, unless its Will could be set.
pub fn require_will(client: &mut Handle<'_>, result: Result<(), Error>) -> Result<(), Error> {
    result.or_else(|error| client.postpone(1000).and(Err(error)))
}
