//! Time, as the caller's wrapping count of milliseconds.

use core::num::NonZeroU32;
use core::time::Duration;

use crate::tuning::shared;

/// A reading of the caller's clock. Two of them can only be subtracted, which survives the wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instant(pub u32);

impl Instant {
    /// The milliseconds from `earlier` to this.
    #[inline]
    pub fn since(self, earlier: Self) -> u32 {
        let elapsed = self.0.wrapping_sub(earlier.0);
        if is_step_back(elapsed) { 0 } else { elapsed }
    }
}

/// Two tasks that read one clock may report it out of order, by up to about a minute.
#[inline]
fn is_step_back(elapsed: u32) -> bool {
    elapsed >> 16 == 0xFFFF
}

/// For how many milliseconds a client or a broker can be left alone, unless a link has something to do or
/// the program calls it. 0 means that more work is waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wait(pub u32);

impl Wait {
    /// Whether the poll stopped at its budget, with more to do.
    pub fn has_more(self) -> bool {
        self.0 == 0
    }
}

impl From<Wait> for Duration {
    fn from(wait: Wait) -> Self {
        Self::from_millis(wait.0.into())
    }
}

/// How long something has been so. It starts when [`Clock::has_lasted`] first asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timer(Option<NonZeroU32>);

impl Timer {
    /// One that has not started.
    pub const STOPPED: Self = Self(None);
}

/// The present, and one alarm for the earliest of all deadlines.
///
/// Traffic only moves deadlines later, so it never touches the alarm. When that rings, each timer
/// is judged and sets it again.
#[derive(Debug, Default)]
pub struct Clock {
    now: Instant,
    /// When the alarm was last reset, and how long after that it rings.
    anchor: Instant,
    span: u32,
    /// How often the readings had wrapped by `anchor`.
    era: u32,
}

impl Clock {
    /// The alarm rings at least daily, so that no wrap goes uncounted.
    const LONGEST_SPAN: u32 = 86_400_000;

    /// Takes a new reading.
    #[inline]
    pub fn set(&mut self, now: Instant) {
        self.now = now;
    }

    /// The last reading.
    #[inline]
    pub fn now(&self) -> Instant {
        self.now
    }

    /// How often the readings have wrapped.
    #[apply(shared)]
    pub fn era(&self) -> u32 {
        let (elapsed, is_lower) = self.now.0.overflowing_sub(self.anchor.0);
        self.era.wrapping_add(is_lower.into()).wrapping_sub(is_step_back(elapsed).into())
    }

    /// The last reading, under its [`era`](Self::era).
    #[inline]
    pub fn uptime(&self) -> u64 {
        u64::from(self.era()) << 32 | u64::from(self.now.0)
    }

    /// Milliseconds since an earlier [`uptime`](Self::uptime); any age past 49 days is `u32::MAX`.
    pub fn age(&self, uptime: u64) -> u32 {
        self.age_in((uptime >> 32) as u8, Instant(uptime as u32))
    }

    /// The same for a reading with the low byte of its era, which lasts for 34 years.
    pub fn age_in(&self, era: u8, then: Instant) -> u32 {
        let (elapsed, is_lower) = self.now.0.overflowing_sub(then.0);
        match (self.era() as u8).wrapping_sub(era).wrapping_sub(is_lower.into()) {
            0 => elapsed,
            u8::MAX => 0,
            _ => u32::MAX,
        }
    }

    /// The milliseconds until the alarm, or `None` once it rings.
    #[inline]
    pub fn until_alarm(&self) -> Option<u32> {
        let elapsed = self.now.0.wrapping_sub(self.anchor.0);
        (elapsed < self.span).then(|| self.span - elapsed)
    }

    /// Forgets all deadlines, before the timers are judged.
    pub fn reset_alarm(&mut self) {
        (self.era, self.anchor, self.span) = (self.era(), self.now, Self::LONGEST_SPAN);
    }

    /// Makes the alarm ring now.
    #[inline]
    pub fn ring(&mut self) {
        self.span = 0;
    }

    /// Makes the alarm ring within `delay` milliseconds.
    #[apply(shared)]
    pub fn wake_in(&mut self, delay: u32) {
        if let Some(left) = self.until_alarm()
            && left > delay
        {
            self.span -= left - delay;
        }
    }

    /// Whether `period` has passed since `start`. If not, the alarm will ring when it has.
    #[apply(shared)]
    pub fn has_passed(&mut self, start: Instant, period: u32) -> bool {
        let left = period.saturating_sub(self.now.since(start));
        if left > 0 {
            self.wake_in(left);
        }
        left == 0
    }

    /// Like [`has_passed`](Self::has_passed), since the start of a timer.
    #[apply(shared)]
    pub fn has_lasted(&mut self, timer: &mut Timer, period: u32) -> bool {
        // A reading of 0 passes for the millisecond after it.
        let start = timer.0.get_or_insert(NonZeroU32::new(self.now.0).unwrap_or(NonZeroU32::MIN));
        self.has_passed(Instant(start.get()), period)
    }
}
