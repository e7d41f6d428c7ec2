//! When one value is to go out: the rules that a poller's output and a Sparkplug metric share.

use super::{Kind, Value};
use crate::Error;
use crate::engine::Clock;
use crate::protocol::wire::copy_to;

/// When a value is published.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reporting<'a> {
    /// Whether a change is published.
    pub on_change: bool,
    /// A number has changed once it is further than this from the one last published.
    pub deadband: Option<Value<'a>>,
    /// It is published when this long has passed without a message; 0 is never.
    pub period_ms: u32,
    /// The least time between two messages, whatever their cause.
    pub min_gap_ms: u32,
}

/// cbindgen:ignore
impl Reporting<'_> {
    /// At every change, and only then.
    pub const BY_EXCEPTION: Self =
        Self { on_change: true, deadband: None, period_ms: 0, min_gap_ms: 0 };
}

/// Says whether a number is past its deadband, given the bytes of it, of the last and of the band.
pub type Judge = fn(Kind, [&[u8]; 3]) -> bool;

/// The usual [`Judge`]. Without a floating-point unit it takes over a kilobyte.
#[inline]
pub fn is_past(kind: Kind, numbers: [&[u8]; 3]) -> bool {
    match numbers.map(|bytes| Value::load(kind, bytes)) {
        [Some(new), Some(old), Some(band)] => new.is_past(old, band),
        _ => true,
    }
}

/// The state of one value. Its owner keeps the bytes: a deadband, the value, and the one last
/// published.
#[derive(Clone, Copy)]
pub struct Outgoing {
    published_at: u64,
    period_ms: u32,
    min_gap_ms: u32,
    pub value_len: Option<u16>,
    published_len: u16,
    pub was_published: bool,
    on_change: bool,
    has_deadband: bool,
    has_changed: bool,
    pub is_triggered: bool,
}

impl Outgoing {
    /// Without a value, and reported by exception.
    pub const NEW: Self = Self {
        published_at: 0,
        period_ms: 0,
        min_gap_ms: 0,
        value_len: None,
        published_len: 0,
        was_published: false,
        on_change: true,
        has_deadband: false,
        has_changed: false,
        is_triggered: false,
    };

    pub fn tune(
        &mut self,
        kind: Kind,
        rules: &Reporting<'_>,
        band: &mut [u8],
    ) -> Result<(), Error> {
        let Reporting { on_change, deadband, period_ms, min_gap_ms } = *rules;
        if let Some(deadband) = deadband {
            if !on_change || deadband.kind() != kind || !deadband.is_deadband() {
                return Err(Error::InvalidArgument);
            }
            deadband.with_bytes(|bytes| copy_to(band, bytes).map(drop));
        }
        *self =
            Self { on_change, has_deadband: deadband.is_some(), period_ms, min_gap_ms, ..*self };
        Ok(())
    }

    /// Takes the bytes of a value, and says whether that has made it due.
    #[inline]
    pub fn set(
        &mut self,
        (kind, is_past): (Kind, Judge),
        value: &[u8],
        [band, room, published]: [&mut [u8]; 3],
    ) -> Result<bool, Error> {
        copy_to(room, value).ok_or(Error::TooLarge)?;
        let published = self.published(published);
        let has_changed = self.on_change
            && value != published
            && (!self.has_deadband || is_past(kind, [value, published, band]));
        let is_news = self.value_len.is_none() || has_changed && !self.has_changed;
        (self.value_len, self.has_changed) = (Some(value.len() as u16), has_changed);
        Ok(is_news)
    }

    /// The bytes of the value.
    #[inline]
    pub fn value<'r>(&self, room: &'r [u8]) -> &'r [u8] {
        room.get(..self.value_len.unwrap_or(0).into()).unwrap_or_default()
    }

    /// The bytes of the value last published.
    #[inline]
    pub fn published<'r>(&self, room: &'r [u8]) -> &'r [u8] {
        room.get(..self.published_len.into()).unwrap_or_default()
    }

    /// Whether it has changed or been triggered.
    pub fn is_wanted(&self) -> bool {
        self.value_len.is_some() && (self.has_changed || self.is_triggered)
    }

    /// The milliseconds until it is to be published, if it is. One that `is_owed` need not change.
    #[inline]
    pub fn delay(&self, is_owed: bool, clock: &Clock) -> Option<u32> {
        self.value_len?;
        if !self.was_published {
            return Some(0);
        }
        let is_wanted = self.has_changed || self.is_triggered || is_owed;
        let period_ms = if is_wanted { 0 } else { Some(self.period_ms).filter(|&ms| ms > 0)? };
        Some(period_ms.max(self.min_gap_ms).saturating_sub(clock.age(self.published_at)))
    }

    /// Whether it would be published now, but for its gap.
    pub fn waits(&self, is_owed: bool, clock: &Clock) -> bool {
        Self { min_gap_ms: 0, ..*self }.delay(is_owed, clock) == Some(0)
    }

    #[inline]
    pub fn note_published(&mut self, room: &[u8], published: &mut [u8], clock: &Clock) {
        copy_to(published, self.value(room));
        (self.published_len, self.published_at) = (self.value_len.unwrap_or(0), clock.uptime());
        (self.was_published, self.has_changed, self.is_triggered) = (true, false, false);
    }
}
