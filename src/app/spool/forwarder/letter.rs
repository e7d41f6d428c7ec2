//! A message as a record: its kind, flags, topic, any properties with their time, and its payload.

use crate::app::spool::{Serial, Spool};
use crate::engine::Instant;
use crate::protocol::wire::{Reader, Writer, or_empty};
use crate::{Error, Properties, Publication, QoS};

const KIND: u8 = 1;
/// The flags, above the two bits of the QoS.
const RETAIN: u8 = 4;
const HAS_PROPERTIES: u8 = 8;
const IS_KEPT: u8 = 16;
/// The most bytes before the topic: the kind, the flags, two lengths and a [`Stamp`].
const HEAD: usize = 14;

/// A moment, in seconds.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    /// Since the forwarder's first call.
    uptime: u32,
    /// Since 1970, or 0 if that was not known.
    unix: u32,
}

/// Counts whole seconds.
#[derive(Default)]
pub struct Calendar {
    pub now: Stamp,
    counted_to: Option<Instant>,
}

impl Calendar {
    pub fn set(&mut self, now_ms: u32) {
        let counted_to = self.counted_to.get_or_insert(Instant(now_ms));
        let elapsed = Instant(now_ms).since(*counted_to);
        if elapsed >= 1000 {
            let seconds = elapsed / 1000;
            counted_to.0 = counted_to.0.wrapping_add(seconds * 1000);
            self.now.uptime = self.now.uptime.wrapping_add(seconds);
            if self.now.unix != 0 {
                self.now.unix = self.now.unix.saturating_add(seconds);
            }
        }
    }

    pub fn set_unix(&mut self, unix: u32) {
        self.now.unix = unix;
    }

    /// The seconds that are known to have passed.
    fn since(&self, then: Stamp, is_this_life: bool) -> u32 {
        match then.unix {
            _ if is_this_life => self.now.uptime.wrapping_sub(then.uptime),
            0 => self.now.uptime,
            unix => self.now.unix.saturating_sub(unix).max(self.now.uptime),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Letter<'a> {
    pub topic: &'a [u8],
    pub properties: Properties<'a>,
    pub payload: &'a [u8],
    pub qos: QoS,
    pub retain: bool,
    /// It could not be delivered, and was put at the back.
    pub is_kept: bool,
    /// When its Message Expiry Interval was what the properties say.
    pub stamp: Stamp,
}

impl<'a> Letter<'a> {
    pub fn push(&self, spool: &mut Spool<'_>) -> Result<Serial, Error> {
        let (mut head, properties) = ([0; HEAD], self.properties.as_bytes());
        let len = |bytes: &[u8]| u16::try_from(bytes.len()).map_err(|_| Error::TooLarge);
        let flag = |is_set: bool, flag: u8| u8::from(is_set) * flag;
        let flags = flag(self.retain, RETAIN)
            | flag(!properties.is_empty(), HAS_PROPERTIES)
            | flag(self.is_kept, IS_KEPT);
        let mut writer = Writer::new(&mut head);
        writer.bytes(&[KIND, flags | self.qos as u8]);
        writer.u16(len(self.topic)?);
        if !properties.is_empty() {
            writer.u16(len(properties)?);
            writer.u32(self.stamp.uptime);
            writer.u32(self.stamp.unix);
        }
        let len = writer.count();
        spool.push(&[or_empty(head.get(..len)), self.topic, properties, self.payload])
    }

    /// The message in a record, if it is one.
    #[inline]
    pub fn read(record: &'a [u8]) -> Option<Self> {
        let (&[KIND, flags], rest) = record.split_first_chunk()? else { return None };
        let mut reader = Reader::new(rest);
        let (topic_len, mut properties_len) = (reader.u16().ok()?, 0);
        let mut stamp = Stamp::default();
        if flags & HAS_PROPERTIES != 0 {
            properties_len = reader.u16().ok()?;
            stamp = Stamp { uptime: reader.u32().ok()?, unix: reader.u32().ok()? };
        }
        Some(Self {
            topic: reader.take(topic_len.into()).ok()?,
            // The client checks every list that it is given.
            properties: Properties::trusted(reader.take(properties_len.into()).ok()?),
            payload: reader.rest(),
            qos: QoS::new(flags & 3)?,
            retain: flags & RETAIN != 0,
            is_kept: flags & IS_KEPT != 0,
            stamp,
        })
    }

    /// Takes the time that a record has waited off its Message Expiry Interval, and says whether that
    /// has run out.
    #[inline]
    pub fn has_expired(record: &mut [u8], calendar: &Calendar, is_this_life: bool) -> bool {
        let mut count_down = || {
            let letter = Letter::read(record).filter(|letter| !letter.properties.is_empty())?;
            let waited = calendar.since(letter.stamp, is_this_life);
            let start = HEAD + letter.topic.len();
            let end = start + letter.properties.as_bytes().len();
            let expiry = Properties::expiry_in(record.get_mut(start..end)?)?;
            let left = u32::from_be_bytes(*expiry).saturating_sub(waited);
            *expiry = left.to_be_bytes();
            Some(waited > 0 && left == 0)
        };
        count_down() == Some(true)
    }

    #[inline]
    pub fn publication(&self) -> Publication<'a> {
        let plain = Publication::new(self.topic, self.payload, self.qos);
        Publication { retain: self.retain, properties: self.properties, ..plain }
    }
}
