//! The store's own time, in milliseconds. It follows the steady clock while the broker runs, so no
//! step of the wall clock moves a deadline. The wall clock only measures how long the broker was down.

use super::super::system::{Instant, SystemTime};

/// A wall clock that reads less than the start of 2025 has not been set.
const EARLIEST: u64 = 1_735_689_600_000;

/// No store has run for so long. Below it, times can be added up.
pub const LATEST: u64 = 1 << 60;

/// Both clocks at one moment.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub time: u64,
    /// Since 1970, or 0 if that is not known.
    pub wall: u64,
}

impl Reading {
    /// Whether the wall clock has been set or stepped since an earlier reading.
    pub fn is_out_of_step_with(self, earlier: Self) -> bool {
        let expected = if earlier.wall == 0 { 0 } else { earlier.wall + self.time - earlier.time };
        self.wall.abs_diff(expected) > 1000
    }
}

fn wall() -> u64 {
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |span| span.as_millis() as u64);
    if since_1970 < EARLIEST { 0 } else { since_1970 }
}

#[derive(Clone, Copy)]
pub struct Clock {
    started: Instant,
    time_then: u64,
}

impl Clock {
    /// Goes on from the last stored reading. If the wall clock cannot say how long ago that was, no
    /// time has passed: it is better to keep a thing too long than to drop it early.
    pub fn resume(last: Reading) -> Self {
        let down = wall().checked_sub(last.wall).filter(|_| last.wall != 0);
        if down.is_none() && last.time != 0 {
            tracing::warn!(
                event = "store_downtime_unknown",
                reason = "the clock was not set, or went back"
            );
        }
        Self { started: Instant::now(), time_then: last.time + down.unwrap_or(0).max(1) }
    }

    pub fn now(&self) -> u64 {
        self.time_then + self.started.elapsed().as_millis() as u64
    }

    pub fn read(&self) -> Reading {
        Reading { time: self.now(), wall: wall() }
    }
}
