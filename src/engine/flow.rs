//! How fast publishes may go.

use core::num::NonZeroU32;

use super::{Clock, Instant};

/// Keeps any one second to a number of publishes, in bursts of up to a tenth of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pacer {
    credit: u32,
    filled_at: Instant,
}

impl Pacer {
    /// A publish costs a thousand, and 2% more for the difference between two clocks.
    const COST: u32 = 1020;

    /// Whether a publish may go now, in which case it is paid for. If not, the alarm will ring
    /// when one may. A `per_second` of 0 is no limit.
    pub fn admits(&mut self, per_second: u16, clock: &mut Clock) -> bool {
        // A burst plus a second's credit is just under the limit.
        let extra = u32::from(per_second / 10);
        let Some(rate) = NonZeroU32::new(u32::from(per_second) - extra) else { return true };
        let burst = (extra + 1) * Self::COST;
        let elapsed = clock.now().since(self.filled_at).min(2 * Self::COST);
        self.credit = (self.credit + elapsed * rate.get()).min(burst);
        self.filled_at = clock.now();
        let is_paid = self.credit >= Self::COST;
        if is_paid {
            self.credit -= Self::COST;
        } else {
            clock.wake_in((Self::COST - 1 - self.credit) / rate + 1);
        }
        is_paid
    }
}
