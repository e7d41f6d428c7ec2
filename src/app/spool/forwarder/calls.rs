//! Making a forwarder, and publishing through it.

use core::mem::MaybeUninit;

use super::flights::{Flight, Flights};
use super::letter::{Calendar, Letter};
use super::siding::Siding;
use super::{ForwarderConfig, ForwarderStatus, Undelivered};
use crate::app::spool::{Serial, Spool};
use crate::app::table::carve;
use crate::bridge::rules::Pace;
use crate::bridge::{Obstacle, OnRefusal};
use crate::engine::{Clock, Pacer, Timer, room_for, total};
use crate::protocol::{PacketType, TopicName};
use crate::role::client::check_properties;
use crate::{Error, Payload, Publication, ReasonCode, SetupError, Topic};

/// What the last poll could not deliver. Its record is in the forwarder's copy.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub bytes: usize,
    pub obstacle: Obstacle,
    pub reason: ReasonCode,
    pub is_kept: bool,
}

/// Publishes through a spool, in order and at least once. It is that spool's only reader, and serves
/// one client.
///
/// In each scan, poll the client and give its events to [`take`](Self::take), then
/// [`poll`](Self::poll) this, then [`service`](Spool::service) the spool.
pub struct Forwarder<'m> {
    pub(super) flights: Flights<'m>,
    pub(super) siding: Siding,
    /// A copy of the record in hand.
    pub(super) copy: &'m mut [u8],
    pub(super) verdict: Option<Verdict>,
    pub(super) status: ForwarderStatus,
    /// The first serial since the last reset, once the spool is open.
    pub(super) born_at: Option<u64>,
    /// Every record below this serial has been read before.
    pub(super) seen: u64,
    pub(super) pace: Pace,
    /// Whether a flight has ended that must be read again.
    pub(super) must_go_back: bool,
    pub(super) rest_timer: Timer,
    pub(super) pacer: Pacer,
    pub(super) per_second: u16,
    pub(super) on_refusal: OnRefusal,
    pub(super) clock: Clock,
    pub(super) calendar: Calendar,
}

impl<'m> Forwarder<'m> {
    /// The size of the block that a forwarder needs, given the `frame_bytes` of its spool.
    pub const fn memory_size(config: &ForwarderConfig, frame_bytes: usize) -> usize {
        total(&[room_for::<Flight>(config.window), frame_bytes])
    }

    /// Makes a forwarder for a spool in `memory`, of at least [`memory_size`](Self::memory_size)
    /// bytes.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        config: &ForwarderConfig,
        spool: &Spool<'_>,
    ) -> Result<Self, SetupError> {
        let ForwarderConfig { window, per_second, on_refusal, retry_ms } = *config;
        if window == 0 || retry_ms == 0 {
            return Err(Error::InvalidArgument.into());
        }
        carve(memory, Self::memory_size(config, spool.frame_bytes()), |carver| {
            Some(Self {
                flights: Flights::new(carver.table(window.into(), Flight::default())?),
                siding: Siding::new(retry_ms),
                copy: carver.bytes(spool.frame_bytes())?,
                verdict: None,
                status: ForwarderStatus::default(),
                born_at: None,
                seen: 0,
                pace: Pace::Flowing,
                must_go_back: false,
                rest_timer: Timer::STOPPED,
                pacer: Pacer::default(),
                per_second,
                on_refusal,
                clock: Clock::default(),
                calendar: Calendar::default(),
            })
        })
    }

    /// Adds a message to the spool, or is refused as by [`Spool::push`]. It is safe from a power cut
    /// once its serial is below [`stored`](crate::app::spool::SpoolStatus::stored). Its topic must be
    /// a name, and its payload bytes.
    #[inline]
    pub fn publish(
        &mut self,
        spool: &mut Spool<'_>,
        publication: Publication<'_>,
        now_ms: u32,
    ) -> Result<Serial, Error> {
        if !publication.properties.is_empty() {
            check_properties(publication.properties, PacketType::Publish.into())?;
            self.calendar.set(now_ms);
        }
        self.add(spool, &publication)
    }

    fn add(&mut self, spool: &mut Spool<'_>, message: &Publication<'_>) -> Result<Serial, Error> {
        let &Publication { topic, payload, qos, retain, properties } = message;
        let (Topic::Name(topic), Payload::Bytes(payload)) = (topic, payload) else {
            return Err(Error::InvalidArgument);
        };
        TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        self.begin(spool).ok_or(Error::NotNow)?;
        let stamp = self.calendar.now;
        Letter { topic, properties, payload, qos, retain, is_kept: false, stamp }.push(spool)
    }

    /// Starts at the oldest record once the spool is open, and returns the first serial of this life.
    #[inline]
    pub(super) fn begin(&mut self, spool: &mut Spool<'_>) -> Option<u64> {
        if self.born_at.is_none() && spool.is_open() {
            self.born_at = Some(spool.next_serial().0);
            spool.rewind();
        }
        self.born_at.filter(|_| spool.is_open())
    }

    /// Tells it the seconds since 1970, so that the time without power counts toward a Message Expiry
    /// Interval. Without them, a message from before a reset is as old as the forwarder.
    pub fn set_time(&mut self, unix_s: u32, now_ms: u32) {
        self.calendar.set(now_ms);
        self.calendar.set_unix(unix_s);
    }

    /// The message that the last poll could not deliver, if there was one. A poll stops at the first.
    pub fn undelivered(&self) -> Option<Undelivered<'_>> {
        let Verdict { bytes, obstacle, reason, is_kept } = self.verdict?;
        let publication = Letter::read(self.copy.get(..bytes)?)?.publication();
        Some(Undelivered { publication, obstacle, reason, is_kept })
    }

    /// The counters, as of the last poll.
    pub fn status(&self, spool: &Spool<'_>) -> ForwarderStatus {
        let is_read = spool.is_open() && spool.unread() == spool.next_serial();
        let is_drained = is_read && self.flights.is_empty();
        ForwarderStatus { in_flight: self.flights.flying.into(), is_drained, ..self.status }
    }
}
