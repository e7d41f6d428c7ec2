//! The messages that are crossing in one direction, in the order of their arrival.
//!
//! The far side's client forgets a message that it has given up, so the bridge has its own copy.

use crate::engine::{Arena, Carver, Instant, Ticket, room_for, total};
use crate::protocol::wire::copy_run;
use crate::protocol::{Properties, PropertyId, QoS};
use crate::role::client::Receipt;

/// How far a message has come.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Leg {
    #[default]
    Waiting,
    /// The far side's client has it.
    Flying(Ticket),
    Arrived,
    /// It will not cross, and its receipt has been decided on.
    GivenUp,
}

/// A message. Its bytes are its topic on the far side, its properties and its payload.
#[derive(Clone, Copy, Default)]
pub struct Parcel {
    pub receipt: Option<Receipt>,
    pub leg: Leg,
    /// When it came, or its expiry was last counted down.
    pub since: Instant,
    pub topic_len: u16,
    pub properties_len: u16,
    pub qos: QoS,
    pub retain: bool,
    pub was_sent: bool,
    pub lost_properties: bool,
    /// It was here before the far side's present connection.
    pub has_waited: bool,
}

/// The bytes of a [`Parcel`].
#[derive(Clone, Copy, Default)]
pub struct Contents<'a> {
    pub topic: &'a [u8],
    pub properties: Properties<'a>,
    pub payload: &'a [u8],
}

/// A ring of parcels, which are named by their place from the oldest.
pub struct Store<'m> {
    parcels: &'m mut [Parcel],
    arena: Arena<'m>,
    oldest: u16,
    len: u16,
    used_bytes: usize,
    newest_bytes: usize,
    /// The number and the bytes of those without a receipt, which no quota of the source limits.
    loose: u16,
    loose_bytes: usize,
    /// The bytes of the parcel that is being put together behind the last, if there is one.
    draft_bytes: usize,
}

impl<'m> Store<'m> {
    pub const fn size(count: u16, bytes: usize) -> usize {
        total(&[room_for::<Parcel>(count), Arena::size(count), bytes])
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<Self> {
        let (parcels, mut arena) =
            (carver.table(count.into(), Parcel::default())?, Arena::default());
        arena.carve(carver, bytes, count)?;
        Some(Self {
            parcels,
            arena,
            oldest: 0,
            len: 0,
            used_bytes: 0,
            newest_bytes: 0,
            loose: 0,
            loose_bytes: 0,
            draft_bytes: 0,
        })
    }

    #[inline]
    pub fn len(&self) -> u16 {
        self.len
    }

    /// The most parcels that it holds.
    #[inline]
    pub fn places(&self) -> u16 {
        self.parcels.len() as u16
    }

    /// The most bytes that a parcel can have.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.arena.capacity()
    }

    /// Whether another parcel like the newest might not fit, the gap at the ring's end allowed for.
    #[inline]
    pub fn is_full(&self) -> bool {
        usize::from(self.len) == self.parcels.len()
            || self.len > 0 && (self.capacity() - self.used_bytes) / 2 < self.newest_bytes
    }

    /// Whether parcels without a receipt take up a half (1) or a quarter (2) of the slots or bytes.
    #[inline]
    pub fn is_crowded(&self, halvings: u8) -> bool {
        self.loose > 0
            && (usize::from(self.loose) >= self.parcels.len() >> halvings
                || self.loose_bytes >= self.capacity() >> halvings)
    }

    #[inline]
    fn slot(&self, place: u16) -> u16 {
        let slot = self.oldest + place;
        slot.checked_sub(self.parcels.len() as u16).unwrap_or(slot)
    }

    #[inline]
    pub fn get(&mut self, place: u16) -> Option<&mut Parcel> {
        let slot = self.slot(place);
        self.parcels.get_mut(usize::from(slot))
    }

    #[inline]
    pub fn read(&self, place: u16) -> Option<(Parcel, Contents<'_>)> {
        let slot = self.slot(place);
        let (&parcel, mut payload) =
            (self.parcels.get(usize::from(slot))?, self.arena.get(slot + 1));
        let topic = payload.split_off(..parcel.topic_len.into())?;
        let properties = Properties::trusted(payload.split_off(..parcel.properties_len.into())?);
        Some((parcel, Contents { topic, properties, payload }))
    }

    /// The bytes of a parcel's Message Expiry Interval, if it has one.
    pub fn expiry(&mut self, place: u16) -> Option<&mut [u8; 4]> {
        let &mut Parcel { topic_len, properties_len, .. } = self.get(place)?;
        let bytes = self.arena.get_mut(self.slot(place) + 1).get_mut(topic_len.into()..)?;
        Properties::expiry_in(bytes.get_mut(..properties_len.into())?)
    }

    /// Starts a parcel of `len` bytes behind the last, with its topic in two parts and those of its
    /// properties that cross, if there is room.
    #[inline]
    pub fn draft(
        &mut self,
        parcel: Parcel,
        len: usize,
        (prefix, rest): (&[u8], &[u8]),
        properties: Properties<'_>,
    ) -> Option<()> {
        if usize::from(self.len) == self.parcels.len() {
            return None;
        }
        *self.get(self.len)? = parcel;
        let room = self.arena.take(self.slot(self.len) + 1, len)?;
        self.draft_bytes = len;
        crossing(properties).try_fold(copy_run(copy_run(room, prefix)?, rest)?, copy_run).map(drop)
    }

    /// Adds to the draft's payload, of which `left` bytes are still to come after these.
    #[inline]
    pub fn fill(&mut self, bytes: &[u8], left: usize) -> Option<()> {
        let start = self.draft_bytes.checked_sub(left)?.checked_sub(bytes.len())?;
        copy_run(self.arena.get_mut(self.slot(self.len) + 1).get_mut(start..)?, bytes).map(drop)
    }

    /// Makes the draft the last parcel.
    #[inline]
    pub fn commit(&mut self) {
        let bytes = core::mem::take(&mut self.draft_bytes);
        (self.used_bytes, self.newest_bytes) = (self.used_bytes + bytes, bytes);
        if self.get(self.len).is_some_and(|parcel| parcel.receipt.is_none()) {
            (self.loose, self.loose_bytes) = (self.loose + 1, self.loose_bytes + bytes);
        }
        self.len += 1;
    }

    #[inline]
    pub fn discard_draft(&mut self) {
        if core::mem::take(&mut self.draft_bytes) > 0 {
            self.arena.release(self.slot(self.len) + 1);
        }
    }

    /// Removes the oldest parcel.
    #[inline]
    pub fn pop(&mut self) {
        let bytes = self.arena.release(self.oldest + 1).unwrap_or(0);
        self.used_bytes -= bytes;
        if self.get(0).is_some_and(|parcel| parcel.receipt.is_none()) {
            (self.loose, self.loose_bytes) = (self.loose - 1, self.loose_bytes - bytes);
        }
        (self.oldest, self.len) = (self.slot(1), self.len - 1);
    }
}

/// The bytes of each property but those that belong to one connection or subscription.
pub fn crossing(mut properties: Properties<'_>) -> impl Iterator<Item = &[u8]> {
    core::iter::from_fn(move || {
        loop {
            let (bytes, (entry, rest)) = (properties.as_bytes(), properties.split_first()?);
            properties = rest;
            if !matches!(entry.id, PropertyId::TopicAlias | PropertyId::SubscriptionIdentifier) {
                return bytes.get(..bytes.len() - rest.as_bytes().len());
            }
        }
    })
}
