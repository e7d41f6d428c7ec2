//! All of a device but its client: it says which handler hears what, and calls none itself.
//!
//! So Rust and C share it, and a C handler can call the device that it was called from.

use core::mem::MaybeUninit;

use super::Notice;
use super::waiters::{Waiter, Waiters};
use crate::app::table::{Table, carve, share, tick};
use crate::engine::{Clock, FilterIndex, total};
use crate::protocol::{TopicFilter, TopicName};
use crate::{
    Error, Event, Handle, Message, Properties, Publication, QoS, SetupError, Skipped, State,
    SubscribeOptions, SubscriptionId, Supersede, Ticket, Wait, Will, is_copy_for,
};

/// How much a device can hold, besides what its client does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct DeviceLimits {
    /// Shared by the filters, the response topic, and the status topic with its two texts.
    pub bytes: usize,
    /// For the copies of one message: its topic, its payload and two NULs. The properties of a
    /// request must fit this size too.
    pub copy_bytes: usize,
    /// How many filters can have a handler.
    pub filters: u16,
    /// How many confirmations and responses can be awaited at once.
    pub waiters: u16,
}

#[derive(Clone, Copy)]
struct Route<H> {
    handler: H,
    heard_at: Option<u64>,
}

/// Tells a message that answers a request, without linking that into other programs.
type Matcher<'m, H> = fn(&mut Waiters<'m, H>, &Message<'_>) -> Option<Waiter<H>>;

pub struct Switchboard<'m, H> {
    /// A filter with its route, the response topic, or the status topic with its two texts.
    table: Table<'m, Option<Route<H>>, 3>,
    filters: FilterIndex<'m>,
    waiters: Waiters<'m, H>,
    copy: &'m mut [u8],
    /// Apart from the copy, since a handler that reads that may make a request.
    request_properties: &'m mut [u8],
    clock: Clock,
    /// The rows of the two topics, or 0.
    status: u16,
    responses: u16,
    matcher: Option<Matcher<'m, H>>,
    free_filters: u16,
    /// How the client answered the last birth.
    pub birth: Result<(), Error>,
    owes_birth: bool,
    is_leaving: bool,
}

impl<'m, H: Copy> Switchboard<'m, H> {
    pub const fn memory_size(limits: &DeviceLimits) -> usize {
        let table =
            Table::<Option<Route<H>>, 3>::size(limits.filters.saturating_add(2), limits.bytes);
        total(&[
            table,
            FilterIndex::size(limits.filters.saturating_add(2)),
            Waiters::<H>::size(limits.waiters),
            limits.copy_bytes,
            Self::request_bytes(limits),
        ])
    }

    const fn request_bytes(limits: &DeviceLimits) -> usize {
        if limits.waiters > 0 { limits.copy_bytes } else { 0 }
    }

    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &DeviceLimits,
        seed: u32,
    ) -> Result<Self, SetupError> {
        carve(memory, Self::memory_size(limits), |carver| {
            Some(Self {
                table: Table::carve(carver, limits.filters.saturating_add(2), limits.bytes)?,
                filters: FilterIndex::carve(carver, limits.filters.saturating_add(2))?,
                waiters: Waiters::carve(carver, limits.waiters, seed)?,
                copy: carver.bytes(limits.copy_bytes)?,
                request_properties: carver.bytes(Self::request_bytes(limits))?,
                clock: Clock::default(),
                status: 0,
                responses: 0,
                matcher: None,
                free_filters: limits.filters,
                birth: Ok(()),
                owes_birth: false,
                is_leaving: false,
            })
        })
    }

    fn route_of(&self, filter: &[u8]) -> Result<u16, Error> {
        let pattern = TopicFilter::trusted(filter).unshared();
        self.find(pattern.as_bytes(), 0, |other| other == filter).ok_or(Error::NotFound)
    }

    /// The first wanted route after number `after`; see [`FilterIndex::find`].
    fn find(&self, name: &[u8], after: u16, is_wanted: impl Fn(&[u8]) -> bool) -> Option<u16> {
        self.filters.find(name, (after, self.table.last), |id| {
            self.table
                .get(id)
                .is_ok_and(|(route, [filter, ..])| route.is_some() && is_wanted(filter))
        })
    }

    /// Adds a row, and takes it back unless the client accepts what goes with it.
    fn add<T>(
        &mut self,
        route: Option<Route<H>>,
        fields: [&[u8]; 3],
        tell_client: impl FnOnce() -> Result<T, Error>,
    ) -> Result<(u16, T), Error> {
        let id = self.table.insert(route, fields.map(|field| (field, 0)))?;
        tell_client()
            .map(|answer| (id, answer))
            .or_else(|error| self.table.remove(id).and(Err(error)))
    }

    pub fn on(
        &mut self,
        client: &mut Handle<'_>,
        filter: &[u8],
        mut options: SubscribeOptions,
        handler: H,
    ) -> Result<SubscriptionId, Error> {
        TopicFilter::new(filter).map_err(|_| Error::InvalidFilter)?;
        let known = self.route_of(filter);
        if let Some((holders, theirs)) = client.holders(filter)
            && holders > known.is_ok().into()
        {
            options.qos = options.qos.max(theirs.qos);
        }
        if let Ok((Some(route), _)) = known.and_then(|id| self.table.get_mut(id)) {
            return client.subscribe(filter, options).inspect(|_| route.handler = handler);
        }
        let free = self.free_filters.checked_sub(1).ok_or(Error::TableFull)?;
        let route = Some(Route { handler, heard_at: None });
        let (id, subscription) =
            self.add(route, [filter, &[], &[]], || client.subscribe(filter, options))?;
        self.free_filters = free;
        self.filters.insert(TopicFilter::trusted(filter), id);
        client.hold(subscription).and(Ok(subscription))
    }

    pub fn off(&mut self, client: &mut Handle<'_>, filter: &[u8]) -> Result<(), Error> {
        let id = self.route_of(filter)?;
        client.release(filter)?;
        self.free_filters += 1;
        self.filters.remove(TopicFilter::trusted(filter), id);
        self.table.remove(id)
    }

    pub fn is_fresh(&self, filter: &[u8], max_age_ms: u32) -> bool {
        let route = self.route_of(filter).and_then(|id| self.table.get(id)).ok();
        route
            .and_then(|(route, _)| (*route)?.heard_at)
            .is_some_and(|at| self.clock.age(at) <= max_age_ms)
    }

    pub fn set_status_topic(
        &mut self,
        client: &mut Handle<'_>,
        fields: [&[u8]; 3],
    ) -> Result<(), Error> {
        if self.status > 0 || client.has_will() || client.status().state != State::Idle {
            return Err(Error::NotNow);
        }
        let [topic, _, payload] = fields;
        let topic = TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        let will = Will {
            topic,
            payload,
            qos: QoS::AtLeastOnce,
            retain: true,
            properties: Properties::NONE,
        };
        let set_will = || client.set_will(Some(&will)).map_err(|refusal| refusal.error);
        (self.status, ()) = self.add(None, fields, set_will)?;
        Ok(())
    }

    pub fn clear_status_topic(&mut self, client: &mut Handle<'_>) -> Result<(), Error> {
        if client.status().state != State::Idle {
            return Err(Error::NotNow);
        }
        self.table.remove(core::mem::take(&mut self.status))?;
        client.set_will(None).map_err(|refusal| refusal.error)
    }

    fn announce(&mut self, client: &mut Handle<'_>, is_online: bool) -> Result<(), Error> {
        let Ok((_, [topic, online, offline])) = self.table.get(self.status) else { return Ok(()) };
        let text = if is_online { online } else { offline };
        let message = Publication::new(topic, text, QoS::AtLeastOnce).retained();
        client.publish_untracked(message, Supersede::Always)
    }

    /// Publishes a birth that is owed. Only a full queue is worth another try.
    fn pay_birth(&mut self, client: &mut Handle<'_>) {
        if self.owes_birth && client.is_connected() {
            self.birth = self.announce(client, true);
            self.owes_birth = self.birth == Err(Error::QueueFull);
        }
    }

    pub fn connect(&mut self, client: &mut Handle<'_>) {
        self.owes_birth |= core::mem::take(&mut self.is_leaving);
        client.connect();
    }

    /// A DISCONNECT discards the Will, so its text is published first.
    pub fn finish(&mut self, client: &mut Handle<'_>, timeout_ms: u32) -> Result<(), Error> {
        if !self.is_leaving && client.status().state != State::Idle {
            self.announce(client, false)?;
        }
        (self.is_leaving, self.owes_birth) = (true, false);
        client.finish(timeout_ms);
        Ok(())
    }

    pub fn confirm(
        &mut self,
        client: &mut Handle<'_>,
        message: Publication<'_>,
        handler: H,
    ) -> Result<Ticket, Error> {
        self.waiters.confirm(client, message, handler)
    }

    pub fn set_response_topic(
        &mut self,
        client: &mut Handle<'_>,
        topic: &[u8],
    ) -> Result<(), Error> {
        TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        if self.responses > 0 {
            return Err(Error::NotNow);
        }
        let (row, subscription) =
            self.add(None, [topic, &[], &[]], || share(client, topic, QoS::AtLeastOnce))?;
        self.responses = row;
        self.matcher = Some(Waiters::answered);
        client.hold(subscription)
    }

    pub fn request(
        &mut self,
        client: &mut Handle<'_>,
        message: Publication<'_>,
        timeout_ms: u32,
        handler: H,
    ) -> Result<Ticket, Error> {
        if timeout_ms == 0 {
            return Err(Error::InvalidArgument);
        }
        let (_, [topic, ..]) = self.table.get(self.responses).map_err(|_| Error::NotNow)?;
        let topic = TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        self.waiters.request(
            client,
            (message, topic),
            (handler, timeout_ms),
            (self.request_properties, &self.clock),
        )
    }

    /// Before the client's poll.
    pub fn begin_poll(&mut self, now_ms: u32) {
        self.waiters.is_due |= tick(&mut self.clock, now_ms);
    }

    /// The next handler that an event concerns. Ask until there is none, with a cursor from 0.
    // Inlined, it has its caller load a whole event into registers. LLVM's Xtensa backend then has
    // none left to reach a far slot of the frame, and fails with "cannot scavenge register".
    #[cfg_attr(target_arch = "xtensa", inline(never))]
    pub fn next_call<'a>(
        &'a mut self,
        client: &mut Handle<'_>,
        event: &Event<'a>,
        cursor: &mut u16,
    ) -> Option<(H, Notice<'a>)> {
        let (topic, message, skipped) = match *event {
            Event::Message(message) => (message.topic.as_bytes(), Some(message), None),
            Event::Chunk { message, offset: 0, total } => {
                let topic = message.topic.as_bytes();
                (topic, Some(message), Some(Skipped { topic, size: total, qos: message.qos }))
            }
            Event::Skipped(skipped) => (skipped.topic, None, Some(skipped)),
            Event::Concluded(conclusion) => {
                return Some((
                    self.waiters.concluded(&conclusion)?.handler,
                    Notice::Concluded(conclusion),
                ));
            }
            Event::Connected { .. } => {
                self.owes_birth = !self.is_leaving;
                self.pay_birth(client);
                return None;
            }
            Event::Finished { .. } => {
                self.is_leaving = false;
                return None;
            }
            _ => return None,
        };
        let is_response = self.table.get(self.responses).is_ok_and(|(_, [name, ..])| name == topic);
        let answered = message
            .filter(|_| is_response)
            .and_then(|message| self.matcher?(&mut self.waiters, &message));
        let handler = match answered {
            Some(waiter) => waiter.handler,
            None => self.next_route(
                message.map(|it| it.topic).or_else(|| TopicName::received(topic).ok())?,
                message.map_or(Properties::NONE, |it| it.properties),
                skipped.is_none() && message.is_some_and(|it| !it.retain),
                cursor,
            )?,
        };
        let request = answered.map(|waiter| waiter.ticket);
        let notice = match skipped {
            Some(skipped) => Notice::TooLarge(skipped, request),
            None => Notice::copy(message?, request, self.copy),
        };
        Some((handler, notice))
    }

    fn next_route(
        &mut self,
        topic: TopicName<'_>,
        properties: Properties<'_>,
        is_news: bool,
        cursor: &mut u16,
    ) -> Option<H> {
        *cursor = self.find(topic.as_bytes(), *cursor, |filter| {
            let filter = TopicFilter::trusted(filter);
            filter.matches(topic) && is_copy_for(filter, properties)
        })?;
        let route = self.table.get_mut(*cursor).ok()?.0.as_mut()?;
        if is_news {
            route.heard_at = Some(self.clock.uptime());
        }
        Some(route.handler)
    }

    /// After the client's poll, which may have read the response: the next request to give up.
    /// One that is still pending is cancelled, so that it is not carried out long after.
    pub fn next_overdue(&mut self, client: &mut Handle<'_>) -> Option<(H, Notice<'static>)> {
        let waiter = self.waiters.is_due.then(|| self.waiters.overdue(&mut self.clock))??;
        // It is not found if it has concluded.
        client.cancel(waiter.ticket).ok();
        Some((waiter.handler, Notice::NoResponse(waiter.ticket)))
    }

    /// Ends a poll, in which the client asked for `wait`.
    pub fn end_poll(&mut self, client: &mut Handle<'_>, wait: Wait) -> Wait {
        let owed_birth = self.owes_birth;
        self.pay_birth(client);
        if owed_birth != self.owes_birth {
            Wait(0)
        } else {
            wait.min(Wait(self.clock.until_alarm().unwrap_or(0)))
        }
    }
}
