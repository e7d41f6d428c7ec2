//! Which broker to call next, in which version, and after how long.

use super::dialect::Dialect;
use super::status::Failure;
use super::{Config, Fault, Protocol, Timing};
use crate::engine::Instant;
use crate::protocol::ReasonCode;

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

pub struct Dialer {
    protocol: Protocol,
    /// A bit for each broker that has refused the first version by name.
    speaks_older: u16,
    /// The next attempt alone uses the older version.
    tries_older: bool,
    /// The last answer was a refusal that another version would not change.
    was_refused: bool,
    broker: u8,
    brokers: u8,
    /// Brief connections in a row.
    brief: u8,
    /// The least of the next delay, before the configured minimum applies.
    backoff_ms: u32,
    random: u32,
}

impl Dialer {
    pub const MAX_BROKERS: usize = u16::BITS as usize;

    pub fn new(config: &Config<'_>) -> Self {
        let mut dialer = Self {
            protocol: config.protocol,
            speaks_older: 0,
            tries_older: false,
            was_refused: false,
            broker: 0,
            brokers: config.brokers.len() as u8,
            brief: 0,
            backoff_ms: 0,
            random: config.seed,
        };
        for byte in config.client_id.bytes() {
            dialer.draw(Instant(byte.into()));
        }
        dialer
    }

    /// A random number, stirred with the time so that identical devices drift apart.
    pub fn draw(&mut self, now: Instant) -> u16 {
        self.random =
            (self.random.rotate_left(13) ^ now.0).wrapping_mul(0x9E37_79B1).wrapping_add(1);
        (self.random >> 16) as u16
    }

    pub fn broker(&self) -> u8 {
        self.broker
    }

    /// The version that the program chose, and against which its calls are checked while offline.
    pub fn first_dialect(&self) -> &'static Dialect {
        self.protocol.first
    }

    fn bit(&self) -> u16 {
        1_u16.wrapping_shl(self.broker.into())
    }

    fn fallback_in_use(&self) -> Option<&'static Dialect> {
        self.protocol.fallback.filter(|_| self.tries_older || self.speaks_older & self.bit() != 0)
    }

    /// The version for the next attempt.
    pub fn dialect(&self) -> &'static Dialect {
        self.fallback_in_use().unwrap_or(self.protocol.first)
    }

    /// Whether the broker has dropped so many fresh connections that a twin is the likely cause.
    pub fn suspects_twin(&self) -> bool {
        self.brief >= 3
    }

    /// Starts the delays over, for a program that connects anew.
    pub fn restart(&mut self) {
        (self.backoff_ms, self.brief) = (0, 0);
    }

    /// Plans the next attempt after a link has ended, and returns the delay before it.
    pub fn plan(
        &mut self,
        failure: Failure,
        reached: Reached,
        timing: &Timing,
        now: Instant,
    ) -> u32 {
        if self.falls_back(failure, reached) {
            return 0;
        }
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

    fn falls_back(&mut self, failure: Failure, reached: Reached) -> bool {
        let was_older = self.fallback_in_use().is_some();
        let is_refusal = failure.fault == Fault::Refused;
        let wrong_version =
            is_refusal && failure.reason == ReasonCode::UNSUPPORTED_PROTOCOL_VERSION;
        if is_refusal || matches!(reached, Reached::Brief | Reached::Stable) {
            self.was_refused = is_refusal && !wrong_version;
        }
        self.tries_older = false;
        if was_older {
            if wrong_version || failure.fault == Fault::NotInThisVersion {
                self.speaks_older &= !self.bit();
            }
            return false;
        }
        if wrong_version {
            self.speaks_older |= self.bit();
        }
        // A broker that is restarting closes too, so this kind is not remembered.
        self.tries_older =
            reached == Reached::Greeting && failure.fault == Fault::LinkClosed && !self.was_refused;
        self.fallback_in_use().is_some()
    }
}
