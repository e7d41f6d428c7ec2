//! Subscriptions as standing intent: recorded at once, and established on every session.

mod entry;
pub mod identifier;
mod packet;
mod view;

use self::entry::Entry;
use self::view::SubscriptionStatus as Status;
pub use self::view::{Subscription, SubscriptionId, SubscriptionStatus};
use super::line::Line;
use super::publisher::SUSPECT;
use super::status::Failure;
use super::{Error, Event};
use crate::engine::{Arena, Carver, Index, Instant, hash, room_for};
use crate::protocol::wire::copy_run;
use crate::protocol::{PacketType, Properties, ReasonCode, SubAck, SubscribeOptions, TopicFilter};
use crate::tuning::{ForSpeed, shared};

/// The entry with the number `n` is item `n + 1` of the arena and of the index.
#[derive(Default)]
#[repr(C)]
pub struct Subscriptions<'m> {
    entries: &'m mut [Entry],
    /// How many entries at the end may be unsent, or unreported. No entry before them is.
    unsent: u16,
    unreported: u16,
    /// The packets that await an answer, and when the last of them began to.
    unanswered: u16,
    /// The age of a link at which filters that were given up are tried again, in [`RETRY_MS`].
    retry_after: u8,
    /// Whether any filter has been held, so that all need identifiers.
    identifies: bool,
    asked_at: Instant,
    arena: Arena<'m>,
    filters: ForSpeed<Filters<'m>>,
}

#[derive(Default)]
struct Filters<'m> {
    index: Index<'m>,
    /// No entry before this one is free.
    first_free: u16,
}

/// It doubles with each further link that the filter closes, up to about a day.
const RETRY_MS: u32 = 600_000;

/// The statuses that call for asking again, as a set.
#[derive(Clone, Copy)]
pub struct Renewal(u16);

impl Renewal {
    /// The broker may not know what it has granted.
    pub const DOUBT: Self = Self(Self::of(Status::Granted) | Self::of(Status::Downgraded));
    /// It is certain to have no session, so withdrawn filters are gone already.
    pub const NEW_SESSION: Self = Self(Self::DOUBT.0 | Self::of(Status::Removed));
    const GIVEN_UP: Self = Self(Self::of(Status::ClosesLink));
    /// All that is unanswered or was refused.
    const NEW_LINK: Self = Self(!(Self::NEW_SESSION.0 | Self::GIVEN_UP.0));

    const fn of(status: Status) -> u16 {
        1 << status as u8
    }

    fn has(self, status: Status) -> bool {
        self.0 & Self::of(status) != 0
    }
}

impl<'m> Subscriptions<'m> {
    /// The memory that [`carve`](Self::carve) needs, besides its bytes.
    pub const fn size(count: u16) -> usize {
        let tables = room_for::<Entry>(count).saturating_add(Arena::size(count));
        tables.saturating_add(Index::size_for_speed(count))
    }

    #[inline]
    pub fn carve(&mut self, carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<()> {
        self.entries = carver.table(count.into(), Entry::default())?;
        self.filters.iter_mut().try_for_each(|filters| filters.index.carve(carver, count))?;
        self.arena.carve(carver, bytes, count)
    }

    pub fn get(&self, SubscriptionId(number): SubscriptionId) -> Option<Subscription<'_>> {
        let entry = self.entries.get(usize::from(number)).filter(|entry| entry.filter_len > 0)?;
        let (filter, properties) = entry.split(self.arena.get(number + 1))?;
        let options = SubscribeOptions::from_byte(entry.options)?;
        Some(Subscription {
            filter,
            options,
            properties,
            status: entry.status,
            reason: entry.reason,
        })
    }

    /// How many entries there are from this one on.
    #[inline]
    fn rest_from(&self, number: u16) -> u16 {
        (self.entries.len() as u16).wrapping_sub(number)
    }

    /// The entry of a filter, or else a free one.
    #[inline]
    fn place_for(&self, filter: &[u8]) -> Option<u16> {
        let has = |filter: &[u8], item: u16| {
            let entry = self.entries.get(usize::from(item - 1));
            entry.is_some_and(|it| self.arena.get(item).get(..it.filter_len.into()) == Some(filter))
        };
        let search =
            |filter, from| (from..self.entries.len() as u16).find(|it| has(filter, it + 1));
        match self.filters.first() {
            Some(Filters { index, first_free }) => {
                let known = index.find(hash(filter), |item| has(filter, item));
                known.map(|item| item - 1).or_else(|| search(&[], *first_free))
            }
            None => [filter, &[]].into_iter().find_map(|filter| search(filter, 0)),
        }
    }

    /// Records that a filter is wanted with these options, or without any, is not. To repeat an
    /// intent that stands changes nothing, so a scan may do so.
    #[inline]
    pub fn record(
        &mut self,
        filter: TopicFilter<'_>,
        options: Option<SubscribeOptions>,
        properties: Properties<'_>,
        line: &mut Line<'_>,
    ) -> Result<SubscriptionId, Error> {
        let (name, list) = (filter.as_bytes(), properties.as_bytes());
        let (is_wanted, options) =
            (options.is_some(), options.map_or(0, SubscribeOptions::to_byte));
        let (filter_len, wishes) = (name.len() as u16, is_wanted.into());
        let mut new = Entry { filter_len, wishes, options, ..Entry::default() };
        new.check(&(filter, properties), line)?;
        let len = name.len() + list.len();
        let packet_len = len.saturating_add(packet::OVERHEAD + packet::FILTER_OVERHEAD);
        if len > self.arena.capacity() || packet_len > line.outbox.limit() {
            return Err(Error::TooLarge);
        }
        let number = self.place_for(name).ok_or(Error::TableFull)?;
        let rest = self.rest_from(number);
        let entry = self.entries.get_mut(usize::from(number)).ok_or(Error::TableFull)?;
        let stands = (entry.is_wanted(), entry.options) == (is_wanted, options)
            && self.arena.get(number + 1).get(name.len()..) == Some(list);
        if !stands {
            let room = self.arena.exchange(number + 1, len).ok_or(Error::TableFull)?;
            copy_run(room, name).and_then(|room| copy_run(room, list));
            for filters in self.filters.iter_mut().filter(|_| entry.filter_len == 0) {
                filters.index.insert(hash(name), number + 1);
                filters.first_free = number + 1;
            }
            (new.awaiting, new.was_wanted) = (entry.awaiting, entry.was_wanted);
            if is_wanted {
                new.wishes = entry.wishes.max(1);
            }
            new.ask_again();
            *entry = new;
            self.unsent = self.unsent.max(rest);
            line.wake();
        }
        Ok(SubscriptionId(number))
    }

    /// Has a filter that is wanted sent again.
    pub fn ask_again(&mut self, SubscriptionId(number): SubscriptionId) -> Option<()> {
        self.entries.get_mut(usize::from(number)).filter(|entry| entry.is_wanted())?.ask_again();
        self.unsent = self.unsent.max(self.rest_from(number));
        Some(())
    }

    /// Counts one more holder of a filter that is wanted, and says whether it is the first.
    pub fn hold(&mut self, SubscriptionId(number): SubscriptionId) -> Option<bool> {
        let entry = self.entries.get_mut(usize::from(number)).filter(|entry| entry.is_wanted())?;
        (entry.wishes, self.identifies) = (entry.wishes.saturating_add(1), true);
        Some(entry.wishes == 2)
    }

    /// How many hold a filter, if any do, and its options.
    pub fn holders(&self, filter: &[u8]) -> Option<(u8, SubscribeOptions)> {
        let entry = self.entries.get(usize::from(self.place_for(filter)?))?;
        (entry.wishes > 1).then(|| entry.wishes - 1).zip(SubscribeOptions::from_byte(entry.options))
    }

    /// Counts one holder less, if others are left. A count that has overflowed stays.
    pub fn release(&mut self, filter: &[u8]) -> Option<()> {
        let number = self.place_for(filter)?;
        let entry = self.entries.get_mut(usize::from(number)).filter(|entry| entry.wishes > 2)?;
        entry.wishes -= u8::from(entry.wishes < u8::MAX);
        Some(())
    }

    /// Whether something waits to be sent. Publishes wait behind it, so that a reply cannot come
    /// before the subscription that is meant for it.
    #[inline]
    pub fn has_unsent(&self) -> bool {
        self.unsent > 0
    }

    /// Whether anything is unsent or unanswered.
    pub fn is_busy(&self) -> bool {
        self.unsent | self.unanswered > 0
    }

    /// Since when an answer has been awaited.
    pub fn asked_at(&self) -> Option<Instant> {
        (self.unanswered > 0).then_some(self.asked_at)
    }

    pub fn has_suspect(&self) -> bool {
        self.entries.iter().any(|entry| entry.strikes >= SUSPECT && entry.is_unsent)
    }

    /// Deals with the next unsent entries, up to `most` in one packet, if it can.
    #[apply(shared)]
    pub fn transmit(&mut self, most: u16, line: &mut Line<'_>) -> Option<()> {
        while !self.entries.get(usize::from(self.rest_from(self.unsent)))?.is_unsent {
            self.unsent -= 1;
        }
        let start = self.rest_from(self.unsent);
        let rest = self.entries.get_mut(start.into()..)?;
        let (count, identifier) =
            packet::batch(rest, start, most, self.identifies, &self.arena, line)?;
        if count == 0 {
            self.unreported = self.unreported.max(self.unsent);
            return Some(());
        }
        if self.unanswered == 0 {
            self.asked_at = line.clock.now();
        }
        self.unanswered += 1;
        packet::write(rest.get_mut(..count.into())?, start, identifier, &self.arena, line)
    }

    /// Takes a SUBACK or UNSUBACK.
    #[apply(shared)]
    pub fn answer(
        &mut self,
        kind: PacketType,
        ack: &SubAck<'_>,
        now: Instant,
    ) -> Result<(), Failure> {
        let rest = self.entries.get_mut(packet::start_of(ack.id)..).unwrap_or_default();
        let awaited = (Some(ack.id), kind == PacketType::SubAck);
        let count = rest.iter().take_while(|it| (it.awaiting, it.was_wanted) == awaited).count();
        // [MQTT-3.8.4-6] [MQTT-3.11.3-1]. A 3.1.1 UNSUBACK has no codes.
        if count == 0 || !ack.codes.is_empty() && ack.codes.len() != count {
            return Err(Failure::PROTOCOL_ERROR);
        }
        self.unreported = self.unreported.max(rest.len() as u16);
        for (entry, place) in rest.iter_mut().zip(0..count) {
            (entry.awaiting, entry.strikes) = (None, 0);
            // If the intent has changed meanwhile, this answer says nothing about it.
            if !entry.is_unsent {
                entry.take_code(ReasonCode(ack.codes.get(place).copied().unwrap_or_default()));
            }
        }
        (self.unanswered, self.asked_at) = (self.unanswered - 1, now);
        Ok(())
    }

    #[inline]
    pub fn has_unreported(&self) -> bool {
        self.unreported > 0
    }

    /// The next change of status. Reporting the end of a withdrawn entry frees it.
    #[inline]
    pub fn report(&mut self) -> Option<Event<'static>> {
        loop {
            let number = self.rest_from(self.unreported);
            let entry = self.entries.get_mut(usize::from(number))?;
            self.unreported -= 1;
            if !core::mem::take(&mut entry.is_unreported) {
                continue;
            }
            if !entry.is_wanted() && !entry.is_unsent {
                for filters in &mut self.filters {
                    let (filter, _) = entry.split(self.arena.get(number + 1))?;
                    filters.index.remove(hash(filter.as_bytes()), number + 1);
                    filters.first_free = filters.first_free.min(number);
                }
                entry.filter_len = 0;
                self.arena.release(number + 1);
            }
            let (id, status, reason) = (SubscriptionId(number), entry.status, entry.reason);
            return Some(Event::Subscription { id, status, reason });
        }
    }

    /// Blames the first filter that the link's end left unanswered, and says whether there was one.
    #[apply(shared)]
    pub fn strike(&mut self, limit: u8) -> bool {
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.awaiting.is_some()) else {
            return false;
        };
        entry.strikes = entry.strikes.saturating_add(1);
        if limit > 0 && entry.strikes >= limit {
            entry.settle(Status::ClosesLink, ReasonCode::SUCCESS);
            self.retry_after = self.retry_after.max(1 << (entry.strikes - limit).min(7));
        }
        true
    }

    /// Tries given-up filters again on a link that has lasted, since the broker or the network may
    /// have been at fault, and a client must not stay deaf for years.
    #[inline]
    pub fn retry_given_up(&mut self, connected_at: Instant, line: &mut Line<'_>) {
        let period = u32::from(self.retry_after) * RETRY_MS;
        if period > 0 && line.clock.has_passed(connected_at, period) {
            self.retry_after = 0;
            self.renew(Renewal::GIVEN_UP);
        }
    }

    /// Prepares for the next connection. A filter that closes the link gets another try only after
    /// a link that `was_stable` without it.
    #[inline]
    pub fn link_ended(&mut self, was_stable: bool, is_persistent: bool) {
        let retried = if was_stable { Renewal::GIVEN_UP.0 } else { 0 };
        let lost = if is_persistent { 0 } else { Renewal::NEW_SESSION.0 };
        self.renew(Renewal(Renewal::NEW_LINK.0 | retried | lost));
        self.unanswered = 0;
    }

    /// Asks again for every intent that has one of these statuses.
    #[apply(shared)]
    pub fn renew(&mut self, renewal: Renewal) {
        for entry in self.entries.iter_mut() {
            if renewal.has(Status::Pending) {
                entry.awaiting = None;
            }
            let is_removing = entry.status == Status::Removing;
            if is_removing && renewal.has(Status::Removed) {
                entry.settle(Status::Removed, ReasonCode::SUCCESS);
            } else if renewal.has(entry.status) && (entry.is_wanted() || is_removing) {
                entry.ask_again();
            }
        }
        (self.unsent, self.unreported) = (self.rest_from(0), self.rest_from(0));
    }
}
