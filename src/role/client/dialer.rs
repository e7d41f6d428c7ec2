//! Which broker to call next, in which version, and after how long.

use super::dialect::{Dialect, Versions};
use super::status::Failure;
use super::{Config, Fault, Protocol, Timing};
use crate::engine::Instant;
use crate::protocol::ReasonCode;
use crate::tuning::shared;

/// How far a link got before it ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reached {
    /// CONNECT was never sent, or enhanced authentication had begun.
    Nothing,
    /// CONNECT was sent, and not accepted.
    Greeting,
    /// The broker accepted it, but not for long.
    Brief,
    Stable,
}

/// Plans the next attempt after a link has ended, and returns the delay before it.
pub type Plan = fn(&mut Dialer, Failure, Reached, Instant) -> u32;

#[repr(C)]
pub struct Dialer {
    broker: u8,
    pub brokers: u8,
    /// Brief connections in a row.
    brief: u8,
    /// The last answer was a refusal that another version would not change.
    was_refused: bool,
    /// A bit for each broker that has refused the first version by name.
    speaks_older: u16,
    /// The least of the next delay, before the configured minimum applies.
    backoff_ms: u32,
    random: u32,
    pub timing: Timing,
    pub versions: &'static Versions,
    /// The version for the next attempt.
    pub dialect: &'static Dialect,
}

impl Dialer {
    pub const MAX_BROKERS: usize = u16::BITS as usize;

    #[inline]
    pub fn new(config: &Config<'_>) -> Self {
        Self {
            broker: 0,
            brokers: config.brokers.len() as u8,
            brief: 0,
            was_refused: false,
            speaks_older: 0,
            backoff_ms: 0,
            random: config.seed,
            timing: config.timing,
            versions: config.protocol.0,
            dialect: config.protocol.0.first,
        }
    }

    /// A random number, stirred with the time so that identical devices drift apart.
    #[apply(shared)]
    pub fn draw(&mut self, now: Instant) -> u16 {
        self.random =
            (self.random.rotate_left(13) ^ now.0).wrapping_mul(0x9E37_79B1).wrapping_add(1);
        (self.random >> 16) as u16
    }

    pub fn broker(&self) -> u8 {
        self.broker
    }

    pub fn choose(&mut self, place: usize) -> Option<()> {
        let broker = u8::try_from(place).ok().filter(|&broker| broker < self.brokers)?;
        if broker != self.broker {
            (self.broker, self.dialect) = (broker, self.versions.first);
        }
        Some(())
    }

    /// Whether the broker has dropped so many fresh connections that a twin is the likely cause.
    pub fn suspects_twin(&self) -> bool {
        self.brief >= 3
    }

    /// Starts the delays over, for a program that connects anew.
    pub fn restart(&mut self) {
        (self.backoff_ms, self.brief) = (0, 0);
    }

    /// The [`Plan`] of a client with one version.
    pub fn back_off(&mut self, _: Failure, reached: Reached, now: Instant) -> u32 {
        let timing = &self.timing;
        self.brief = if reached == Reached::Brief { self.brief.saturating_add(1) } else { 0 };
        if reached == Reached::Stable {
            self.backoff_ms = 0;
        }
        // The broker that holds the session gets another chance before the next one is tried.
        let stays = reached == Reached::Stable || self.brief == 1;
        if !stays {
            self.broker = if self.broker + 1 < self.brokers { self.broker + 1 } else { 0 };
        }
        let least = self.backoff_ms.min(timing.backoff_max_ms / 2).max(timing.backoff_min_ms);
        let most = least.saturating_mul(2).min(timing.backoff_max_ms);
        // Delays grow with each round of the list, so that a long list is not slow to get through.
        if self.broker == 0 {
            self.backoff_ms = most;
        }
        least + ((u64::from(most - least) * u64::from(self.draw(now))) >> 16) as u32
    }

    /// The [`Plan`] of one that falls back from 5.0 to 3.1.1.
    pub fn fall_back(&mut self, failure: Failure, reached: Reached, now: Instant) -> u32 {
        let (older, bit) = (Protocol::V311.0.first, |dialer: &Self| 1 << (dialer.broker & 15));
        let is_refusal = failure.fault == Fault::Refused;
        let wrong_version =
            is_refusal && failure.reason == ReasonCode::UNSUPPORTED_PROTOCOL_VERSION;
        if is_refusal || matches!(reached, Reached::Brief | Reached::Stable) {
            self.was_refused = is_refusal && !wrong_version;
        }
        // A broker that is restarting closes too, so this kind is not remembered.
        let is_rebuff =
            reached == Reached::Greeting && failure.fault == Fault::LinkClosed && !self.was_refused;
        if self.dialect.version == older.version {
            if wrong_version || failure.fault == Fault::NotInThisVersion {
                self.speaks_older &= !bit(self);
            }
        } else if wrong_version || is_rebuff {
            self.speaks_older |= if wrong_version { bit(self) } else { 0 };
            self.dialect = older;
            return 0;
        }
        let delay = self.back_off(failure, reached, now);
        self.dialect = if self.speaks_older & bit(self) == 0 { self.versions.first } else { older };
        delay
    }
}
