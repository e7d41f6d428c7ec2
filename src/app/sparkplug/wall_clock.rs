//! The time of day, carried forward from when the program last gave it.

use core::ops::Range;

use crate::Error;
use crate::app::table::tick;
use crate::engine::Clock;

/// From 2020, since a clock that was never set says 1970 or 2000, and seconds are no milliseconds;
/// to the last time that takes seven bytes on the wire, since microseconds are none either.
const PLAUSIBLE: Range<u64> = 1_577_836_800_000..1 << 49;

pub fn check_time(utc_ms: u64) -> Result<(), Error> {
    if PLAUSIBLE.contains(&utc_ms) { Ok(()) } else { Err(Error::InvalidArgument) }
}

#[derive(Default)]
pub struct WallClock {
    pub steady: Clock,
    /// What to add to the uptime.
    offset: Option<u64>,
    /// Whether the alarm has rung since this was last cleared.
    pub has_rung: bool,
}

impl WallClock {
    #[inline(never)]
    pub fn tick(&mut self, now_ms: u32) {
        self.has_rung |= tick(&mut self.steady, now_ms);
    }

    pub fn set(&mut self, utc_ms: u64, now_ms: u32) -> Result<(), Error> {
        check_time(utc_ms)?;
        self.tick(now_ms);
        self.offset = Some(utc_ms.wrapping_sub(self.steady.uptime()));
        Ok(())
    }

    /// A count of milliseconds that never wraps. The steady clock may start just below zero.
    pub fn uptime(&self) -> u64 {
        self.steady.uptime().wrapping_add(1 << 32)
    }

    /// Milliseconds since 1970, UTC, as of the last tick.
    #[inline]
    pub fn utc_ms(&self) -> Option<u64> {
        self.offset.map(|offset| offset.wrapping_add(self.steady.uptime()))
    }
}
