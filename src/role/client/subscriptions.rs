//! Subscriptions as standing intent: recorded at once, and established on every session.

use macro_rules_attribute::macro_rules_derive;

use super::line::Line;
use super::publisher::SUSPECT;
use super::status::Failure;
use super::{Error, Event};
use crate::engine::{Arena, Carver, Instant, Refusal, Span, Window, room_for, total};
use crate::protocol::wire::{MAX_HEADER_LEN, copy_to, memory_len};
use crate::protocol::{
    PacketId, PacketType, Properties, ReasonCode, Request, SubAck, SubscribeOptions, TopicFilter,
};

/// The number of a subscription. It may be given again once the subscription is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubscriptionId(pub u16);

/// Where a subscription stands. One that failed is tried again on a later connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum SubscriptionStatus {
    /// Recorded, and not yet answered.
    Pending = 0,
    /// Granted.
    Granted = 1,
    /// Granted, at a lower QoS than was asked for.
    Downgraded = 2,
    /// The broker refused it; the reason code says why.
    Refused = 3,
    /// The connection is MQTT 3.1.1, which lacks its options or properties.
    NotInThisVersion = 4,
    /// The broker does not offer its wildcards, its share or its identifier.
    NotOfferedByPeer = 5,
    /// Its packet is larger than the broker takes.
    TooLargeForPeer = 6,
    /// The link ended each time it was sent.
    ClosesLink = 7,
    /// Withdrawn, and the broker has not confirmed that yet.
    Removing = 8,
    /// Withdrawn.
    Removed = 9,
}

use SubscriptionStatus as Status;

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NotInThisVersion => Self::NotInThisVersion,
            Refusal::NotOfferedByPeer => Self::NotOfferedByPeer,
            Refusal::TooLargeForPeer => Self::TooLargeForPeer,
        }
    }
}

/// A subscription, as it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subscription<'a> {
    /// Its filter.
    pub filter: TopicFilter<'a>,
    /// The options that were asked for.
    pub options: SubscribeOptions,
    /// The properties of its SUBSCRIBE, or of its UNSUBSCRIBE once it is withdrawn.
    pub properties: Properties<'a>,
    /// Where it stands.
    pub status: SubscriptionStatus,
    /// The broker's last code, which is the QoS if it was granted.
    pub reason: ReasonCode,
}

/// What the program asks of a filter.
pub struct Intent<'a> {
    pub request: Request<'a>,
    pub properties: Properties<'a>,
    pub has_identifier: bool,
    pub is_wanted: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The filter, then the properties. It is empty in a free entry.
    span: Span,
    filter_len: u16,
    properties_len: u16,
    options: SubscribeOptions,
    has_identifier: bool,
    is_wanted: bool,
    status: Status,
    reason: ReasonCode,
    /// The broker has not been told the present intent.
    is_unsent: bool,
    /// The program has not been told the present status.
    is_unreported: bool,
    /// The answer that is awaited. A packet covers consecutive entries, and its identifier is
    /// made from the first one's number.
    awaiting: Option<(PacketType, PacketId)>,
    strikes: u8,
}

/// The most that a packet adds to its filters and properties.
const OVERHEAD: usize = MAX_HEADER_LEN + 2 + 4;

pub struct Subscriptions<'m> {
    entries: &'m mut [Entry],
    arena: Arena<'m>,
    /// No entry before these is unsent, or unreported.
    first_unsent: usize,
    first_unreported: usize,
    /// The packets that await an answer, and when the last of them began to.
    unanswered: u16,
    asked_at: Instant,
}

const NONE: usize = usize::MAX;

impl<'m> Subscriptions<'m> {
    pub const fn size(count: u16, bytes: usize) -> usize {
        total(&[room_for::<Entry>(count as usize), Arena::size(bytes, count as usize)])
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<Self> {
        let free = Entry {
            span: Span::EMPTY,
            filter_len: 0,
            properties_len: 0,
            options: SubscribeOptions::default(),
            has_identifier: false,
            is_wanted: false,
            status: Status::Removed,
            reason: ReasonCode::SUCCESS,
            is_unsent: false,
            is_unreported: false,
            awaiting: None,
            strikes: 0,
        };
        Some(Self {
            entries: carver.table(count.into(), free)?,
            arena: Arena::carve(carver, bytes, count.into())?,
            first_unsent: NONE,
            first_unreported: NONE,
            unanswered: 0,
            asked_at: Instant::default(),
        })
    }

    pub fn get(&self, id: SubscriptionId) -> Option<Subscription<'_>> {
        self.entries.get(usize::from(id.0))?.view(&self.arena)
    }

    /// Records an intent. To repeat one that stands changes nothing, so a scan may do so.
    pub fn record(
        &mut self,
        intent: &Intent<'_>,
        line: &Line<'_>,
    ) -> Result<SubscriptionId, Error> {
        let Intent { request: Request { filter, options }, properties, is_wanted, .. } = *intent;
        let (name, list) = (filter.as_bytes(), properties.as_bytes());
        let len = name.len().saturating_add(list.len());
        let properties_len = u16::try_from(list.len()).map_err(|_| Error::TooLarge)?;
        if len > self.arena.capacity() || len + 3 + OVERHEAD > line.outbox.limit() {
            return Err(Error::TooLarge);
        }
        let has_filter = |entry: &Entry| {
            usize::from(entry.filter_len) == name.len()
                && self.arena.get(entry.span).starts_with(name)
        };
        let index = self.entries.iter().position(has_filter);
        let index = index.or_else(|| self.entries.iter().position(|entry| entry.span.is_empty()));
        let index = index.ok_or(Error::TableFull)?;
        let entry = self.entries.get_mut(index).ok_or(Error::TableFull)?;
        let stands = entry.is_wanted == is_wanted
            && entry
                .view(&self.arena)
                .is_some_and(|old| (old.options, old.properties) == (options, properties));
        if !stands {
            entry.span = self.arena.exchange(entry.span, len).ok_or(Error::TableFull)?;
            copy_to(self.arena.get_mut(entry.span), name).and_then(|room| copy_to(room, list));
            (entry.filter_len, entry.properties_len) = (name.len() as u16, properties_len);
            (entry.options, entry.has_identifier) = (options, intent.has_identifier);
            (entry.is_wanted, entry.strikes, entry.is_unreported) = (is_wanted, 0, false);
            entry.ask_again();
            self.first_unsent = self.first_unsent.min(index);
        }
        Ok(SubscriptionId(index as u16))
    }

    /// Whether something waits to be sent. Publishes wait behind it, so that a reply cannot come
    /// before the subscription that is meant for it.
    #[inline]
    pub fn has_unsent(&self) -> bool {
        self.first_unsent != NONE
    }

    /// Since when an answer has been awaited.
    pub fn asked_at(&self) -> Option<Instant> {
        (self.unanswered > 0).then_some(self.asked_at)
    }

    pub fn has_suspect(&self) -> bool {
        self.entries.iter().any(|entry| entry.strikes >= SUSPECT && entry.is_unsent)
    }

    /// Deals with the next unsent entries, up to `most` in one packet, and says whether it could.
    pub fn transmit(&mut self, most: u16, line: &mut Line<'_>) -> bool {
        let rest = self.entries.get(self.first_unsent..).unwrap_or_default();
        let Some(skipped) = rest.iter().position(Entry::is_due) else {
            self.first_unsent = NONE;
            return false;
        };
        self.first_unsent += skipped;
        let start = self.first_unsent;
        let rest = self.entries.get_mut(start..).unwrap_or_default();
        let Some(first) = rest.first_mut() else { return false };
        if let Err(refusal) = first.check(&self.arena, line) {
            first.settle(refusal.into(), ReasonCode::SUCCESS);
            self.first_unreported = self.first_unreported.min(start);
            return true;
        }
        let count = batch_len(rest, most, &self.arena, line);
        let Some(awaiting) = write(rest.get(..count).unwrap_or_default(), start, &self.arena, line)
        else {
            return false;
        };
        for entry in rest.iter_mut().take(count) {
            (entry.is_unsent, entry.awaiting) = (false, Some(awaiting));
        }
        if self.unanswered == 0 {
            self.asked_at = line.clock.now();
        }
        self.unanswered += 1;
        true
    }

    /// Takes a SUBACK or UNSUBACK.
    pub fn answer(
        &mut self,
        kind: PacketType,
        ack: &SubAck<'_>,
        now: Instant,
    ) -> Result<(), Failure> {
        let start = usize::from(ack.id.get() ^ (Window::LAST_ID + 1));
        let rest = self.entries.get_mut(start..).unwrap_or_default();
        let count = rest.iter().take_while(|entry| entry.awaiting == Some((kind, ack.id))).count();
        // [MQTT-3.8.4-6] [MQTT-3.11.3-1]. A 3.1.1 UNSUBACK has no codes.
        if count == 0 || !ack.codes.is_empty() && ack.codes.len() != count {
            return Err(Failure::PROTOCOL_ERROR);
        }
        let mut codes = ack.codes.iter();
        for entry in rest.iter_mut().take(count) {
            let reason = ReasonCode(codes.next().copied().unwrap_or_default());
            (entry.awaiting, entry.strikes) = (None, 0);
            if entry.is_unsent {
                self.first_unsent = self.first_unsent.min(start);
            } else if reason.is_failure() {
                entry.settle(Status::Refused, reason);
            } else if !entry.is_wanted {
                entry.settle(Status::Removed, reason);
            } else if reason.0 < entry.options.qos as u8 {
                entry.settle(Status::Downgraded, reason);
            } else {
                entry.settle(Status::Granted, reason);
            }
        }
        self.first_unreported = self.first_unreported.min(start);
        (self.unanswered, self.asked_at) = (self.unanswered - 1, now);
        Ok(())
    }

    #[inline]
    pub fn has_unreported(&self) -> bool {
        self.first_unreported != NONE
    }

    /// The next change of status. Reporting the end of a withdrawn entry frees it.
    pub fn report(&mut self) -> Option<Event<'static>> {
        let rest = self.entries.get(self.first_unreported..)?;
        let skipped = rest.iter().position(|entry| entry.is_unreported);
        self.first_unreported = skipped.map_or(NONE, |skipped| self.first_unreported + skipped);
        let entry = self.entries.get_mut(self.first_unreported)?;
        entry.is_unreported = false;
        if !entry.is_wanted && !entry.is_unsent {
            self.arena.release(core::mem::take(&mut entry.span));
        }
        let id = SubscriptionId(self.first_unreported as u16);
        Some(Event::Subscription { id, status: entry.status, reason: entry.reason })
    }

    /// Blames the first filter that the link's end left unanswered, and says whether there was one.
    pub fn strike(&mut self, limit: u8) -> bool {
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.awaiting.is_some()) else {
            return false;
        };
        entry.strikes = entry.strikes.saturating_add(1);
        if limit > 0 && entry.strikes >= limit {
            entry.awaiting = None;
            entry.settle(Status::ClosesLink, ReasonCode::SUCCESS);
            self.first_unreported = 0;
        }
        true
    }

    /// Prepares for the next connection: asks again for what is unanswered or was refused. A filter
    /// that closes the link gets another try only after a link that `was_stable` without it.
    pub fn link_ended(&mut self, was_stable: bool) {
        self.update(|entry| match entry.status {
            Status::Granted | Status::Downgraded | Status::Removed => {}
            Status::ClosesLink if !was_stable => {}
            Status::Pending | Status::Removing => entry.ask_again(),
            _ if entry.is_wanted => entry.ask_again(),
            _ => {}
        });
    }

    /// Asks again for everything, because the broker may not know it. If it is certain to have
    /// no session, withdrawn filters are gone already.
    pub fn session_ended(&mut self, is_certain: bool) {
        self.update(|entry| match entry.status {
            Status::Granted | Status::Downgraded => entry.ask_again(),
            Status::Removing if is_certain => entry.settle(Status::Removed, ReasonCode::SUCCESS),
            _ => {}
        });
    }

    fn update(&mut self, change: impl Fn(&mut Entry)) {
        for entry in self.entries.iter_mut().filter(|entry| !entry.span.is_empty()) {
            entry.awaiting = None;
            change(entry);
        }
        (self.first_unsent, self.first_unreported, self.unanswered) = (0, 0, 0);
    }
}

impl Entry {
    fn view<'a>(&self, arena: &'a Arena<'_>) -> Option<Subscription<'a>> {
        let mut rest = Some(arena.get(self.span)).filter(|bytes| !bytes.is_empty())?;
        Some(Subscription {
            filter: TopicFilter::trusted(rest.split_off(..self.filter_len.into())?),
            options: self.options,
            properties: Properties::trusted(rest.get(..self.properties_len.into())?),
            status: self.status,
            reason: self.reason,
        })
    }

    fn is_due(&self) -> bool {
        self.is_unsent && self.awaiting.is_none()
    }

    fn ask_again(&mut self) {
        self.status = if self.is_wanted { Status::Pending } else { Status::Removing };
        self.is_unsent = true;
    }

    fn settle(&mut self, status: Status, reason: ReasonCode) {
        (self.status, self.reason, self.is_unsent, self.is_unreported) =
            (status, reason, false, true);
    }

    fn check(&self, arena: &Arena<'_>, line: &Line<'_>) -> Result<(), Refusal> {
        let Some(Subscription { filter, options, properties, .. }) = self.view(arena) else {
            return Ok(());
        };
        let request = self.is_wanted.then_some((options, self.has_identifier));
        line.capabilities.check_filter(filter, request, properties)
    }
}

/// How many of `entries`, from the first, can share a packet that fits the outbox now.
fn batch_len(entries: &[Entry], most: u16, arena: &Arena<'_>, line: &mut Line<'_>) -> usize {
    let kind = |entry: &Entry| entry.view(arena).map(|view| (entry.is_wanted, view.properties));
    let Some(first) = entries.first() else { return 0 };
    let (room, largest) =
        (line.outbox.room().len(), memory_len(line.capabilities.maximum_packet_size));
    let (mut len, mut count) = (OVERHEAD + usize::from(first.properties_len), 0);
    for entry in entries.iter().take(most.into()) {
        len += usize::from(entry.filter_len) + 3;
        let joins = || {
            len <= largest
                && entry.is_due()
                && kind(entry) == kind(first)
                && entry.check(arena, line).is_ok()
        };
        if len > room || count > 0 && !joins() {
            break;
        }
        count += 1;
    }
    count
}

/// Puts the packet for `batch` in the outbox, and returns the answer to await.
fn write(
    batch: &[Entry],
    start: usize,
    arena: &Arena<'_>,
    line: &mut Line<'_>,
) -> Option<(PacketType, PacketId)> {
    let (first, id) = (batch.first()?, PacketId::new(start as u16 | (Window::LAST_ID + 1))?);
    let (properties, out) = (first.view(arena)?.properties, line.outbox.room());
    let mut views = batch.iter();
    let mut next = || views.next()?.view(arena);
    let (answer, len) = if first.is_wanted {
        let mut requests =
            || next().map(|view| Request { filter: view.filter, options: view.options });
        (PacketType::SubAck, (line.dialect.encode_subscribe)(id, properties, &mut requests, out))
    } else {
        let mut filters = || next().map(|view| view.filter);
        (PacketType::UnsubAck, (line.dialect.encode_unsubscribe)(id, properties, &mut filters, out))
    };
    line.outbox.commit(len.ok()?);
    Some((answer, id))
}
