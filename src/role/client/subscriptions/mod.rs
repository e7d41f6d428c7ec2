//! Subscriptions as standing intent: recorded at once, and established on every session.

mod entry;
mod packet;
mod view;

use self::entry::Entry;
use self::view::SubscriptionStatus as Status;
pub use self::view::{Subscription, SubscriptionId, SubscriptionStatus};
use super::line::Line;
use super::publisher::SUSPECT;
use super::status::Failure;
use super::{Error, Event};
use crate::engine::{Arena, Carver, Index, Instant, Window, hash, room_for, total};
use crate::protocol::wire::copy_to;
use crate::protocol::{PacketType, Properties, ReasonCode, Request, SubAck};

/// What the program asks of a filter.
pub struct Intent<'a> {
    pub request: Request<'a>,
    pub properties: Properties<'a>,
    pub has_identifier: bool,
    pub is_wanted: bool,
}

pub struct Subscriptions<'m> {
    entries: &'m mut [Entry],
    arena: Arena<'m>,
    filters: Index<'m>,
    /// No entry before these is free, unsent, or unreported.
    first_free: usize,
    first_unsent: usize,
    first_unreported: usize,
    /// The packets that await an answer, and when the last of them began to.
    unanswered: u16,
    asked_at: Instant,
    /// The age of a link at which filters that were given up are tried again, or 0.
    retry_after: u32,
}

const NONE: usize = usize::MAX;
/// It doubles with each further link that the filter closes, up to about a day.
const FIRST_RETRY_MS: u32 = 600_000;

impl<'m> Subscriptions<'m> {
    pub const fn size(count: u16, bytes: usize) -> usize {
        let count = count as usize;
        total(&[room_for::<Entry>(count), Arena::size(bytes, count), Index::size(count)])
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<Self> {
        Some(Self {
            entries: carver.table(count.into(), Entry::free())?,
            arena: Arena::carve(carver, bytes, count.into())?,
            filters: Index::carve(carver, count.into())?,
            first_free: 0,
            first_unsent: NONE,
            first_unreported: NONE,
            unanswered: 0,
            asked_at: Instant::default(),
            retry_after: 0,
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
        if len > self.arena.capacity() || len + 3 + packet::OVERHEAD > line.outbox.limit() {
            return Err(Error::TooLarge);
        }
        let (key, is_free) = (hash(name), |entry: &Entry| entry.span.is_empty());
        let has_filter =
            |item| self.get(SubscriptionId(item)).is_some_and(|old| old.filter == filter);
        let known = self.filters.find(key, has_filter).map(usize::from);
        let free = || {
            Some(self.first_free + self.entries.get(self.first_free..)?.iter().position(is_free)?)
        };
        let index = known.or_else(free).ok_or(Error::TableFull)?;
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
            if known.is_none() {
                self.filters.insert(key, index as u16);
                self.first_free = index + 1;
            }
        }
        Ok(SubscriptionId(index as u16))
    }

    /// Whether something waits to be sent. Publishes wait behind it, so that a reply cannot come
    /// before the subscription that is meant for it.
    #[inline]
    pub fn has_unsent(&self) -> bool {
        self.first_unsent != NONE
    }

    /// Whether that can go now, and need not wait for the answer to its own last packet.
    pub fn can_transmit(&self) -> bool {
        self.entries.get(self.first_unsent).is_some_and(|first| !first.is_unsent || first.is_due())
    }

    /// Whether anything is unsent or unanswered.
    pub fn is_busy(&self) -> bool {
        self.has_unsent() || self.unanswered > 0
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
        let Some(skipped) = rest.iter().position(|entry| entry.is_unsent) else {
            self.first_unsent = NONE;
            return false;
        };
        self.first_unsent += skipped;
        let start = self.first_unsent;
        let rest = self.entries.get_mut(start..).unwrap_or_default();
        let Some(first) = rest.first_mut().filter(|first| first.is_due()) else { return false };
        if let Err(refusal) = first.check(&self.arena, line) {
            first.settle(refusal.into(), ReasonCode::SUCCESS);
            self.first_unreported = self.first_unreported.min(start);
            return true;
        }
        let count = packet::batch_len(rest, most, &self.arena, line);
        let Some(awaiting) =
            packet::write(rest.get(..count).unwrap_or_default(), start, &self.arena, line)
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
                // The intent has changed meanwhile, so this answer says nothing about it.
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
            self.filters.remove(
                hash(entry.view(&self.arena)?.filter.as_bytes()),
                self.first_unreported as u16,
            );
            self.arena.release(core::mem::take(&mut entry.span));
            self.first_free = self.first_free.min(self.first_unreported);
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
            self.retry_after =
                (FIRST_RETRY_MS << (entry.strikes - limit).min(7)).max(self.retry_after);
        }
        true
    }

    /// Tries given-up filters again on a link that has lasted, since the broker or the network may
    /// have been at fault, and a client must not stay deaf for years.
    pub fn retry_given_up(&mut self, connected_at: Instant, line: &mut Line<'_>) {
        if self.retry_after > 0 && line.clock.has_passed(connected_at, self.retry_after) {
            (self.retry_after, self.first_unsent) = (0, 0);
            let given_up =
                self.entries.iter_mut().filter(|entry| entry.status == Status::ClosesLink);
            given_up.filter(|entry| entry.is_wanted).for_each(Entry::ask_again);
        }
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
