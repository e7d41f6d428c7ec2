//! Flow control: how many publishes may be unanswered, and how fast they may go.
//!
//! Only PUBLISH is held back. Acknowledgements bypass both, or each end would wait for the other
//! [MQTT-4.9.0-3].

use core::num::NonZeroU16;

use super::{Clock, Instant};

/// The send quota of one connection (5.0, section 4.9).
#[derive(Clone, Copy, Debug, Default)]
pub struct Quota {
    limit: u16,
    in_use: u16,
}

impl Quota {
    /// A whole quota of `limit`.
    pub fn new(limit: u16) -> Self {
        Self { limit, in_use: 0 }
    }

    /// The whole quota.
    pub fn limit(self) -> u16 {
        self.limit
    }

    /// The units that unanswered publishes hold.
    #[inline]
    pub fn in_use(self) -> u16 {
        self.in_use
    }

    /// Whether a QoS 1 or 2 PUBLISH may be sent.
    #[inline]
    pub fn is_available(self) -> bool {
        self.in_use < self.limit
    }

    /// Takes a unit.
    #[inline]
    pub fn take(&mut self) {
        self.in_use += 1;
    }

    /// Returns a unit that was taken.
    #[inline]
    pub fn give_back(&mut self) {
        self.in_use -= 1;
    }
}

/// Keeps any one second to a number of publishes, in bursts of up to a tenth of it.
#[derive(Clone, Copy, Debug)]
pub struct Pacer {
    /// Credit for each millisecond. A burst plus a second's credit is just under the limit.
    rate: NonZeroU16,
    burst: u32,
    credit: u32,
    filled_at: Instant,
}

impl Pacer {
    /// A publish costs a thousand, and 2% more for the difference between two clocks.
    const COST: u32 = 1020;

    /// A pacer for `per_second`, or none for 0.
    pub fn new(per_second: u16) -> Option<Self> {
        let extra = per_second / 10;
        let rate = NonZeroU16::new(per_second - extra)?;
        let burst = (u32::from(extra) + 1) * Self::COST;
        Some(Self { rate, burst, credit: Self::COST, filled_at: Instant(0) })
    }

    /// Whether a publish may go now. If not, the alarm will ring when one may.
    pub fn is_ready(&mut self, clock: &mut Clock) -> bool {
        let rate = core::num::NonZeroU32::from(self.rate);
        let elapsed = clock.now().since(self.filled_at).min(2 * Self::COST);
        self.credit = (self.credit + elapsed * rate.get()).min(self.burst);
        self.filled_at = clock.now();
        let lacking = Self::COST.saturating_sub(self.credit);
        if lacking > 0 {
            clock.wake_in((lacking - 1) / rate + 1);
        }
        lacking == 0
    }

    /// Pays for a publish.
    pub fn spend(&mut self) {
        self.credit = self.credit.saturating_sub(Self::COST);
    }
}
