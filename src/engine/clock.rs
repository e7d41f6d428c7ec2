//! Time, as the caller's wrapping count of milliseconds.

/// A reading of the caller's clock. Two of them can only be subtracted, which survives the wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instant(pub u32);

impl Instant {
    /// Two tasks that read one clock may report it out of order, by up to this much.
    const LARGEST_STEP_BACK: u32 = 60_000;

    /// The milliseconds from `earlier` to this.
    #[inline]
    pub fn since(self, earlier: Self) -> u32 {
        let elapsed = self.0.wrapping_sub(earlier.0);
        if elapsed > u32::MAX - Self::LARGEST_STEP_BACK { 0 } else { elapsed }
    }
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
    /// The uptime at `anchor`.
    uptime: u64,
    is_running: bool,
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

    /// Milliseconds since the first [`reset_alarm`](Self::reset_alarm). It never wraps.
    #[inline]
    pub fn uptime(&self) -> u64 {
        self.uptime.wrapping_add(self.now.since(self.anchor).into())
    }

    /// Milliseconds since an earlier [`uptime`](Self::uptime); any age past 49 days is `u32::MAX`.
    pub fn age(&self, uptime: u64) -> u32 {
        self.uptime().saturating_sub(uptime).try_into().unwrap_or(u32::MAX)
    }

    /// The milliseconds until the alarm, or `None` once it rings.
    #[inline]
    pub fn until_alarm(&self) -> Option<u32> {
        let elapsed = self.now.0.wrapping_sub(self.anchor.0);
        (elapsed < self.span).then(|| self.span - elapsed)
    }

    /// Forgets all deadlines, before the timers are judged.
    pub fn reset_alarm(&mut self) {
        if self.is_running {
            self.uptime = self.uptime();
        }
        (self.anchor, self.span, self.is_running) = (self.now, Self::LONGEST_SPAN, true);
    }

    /// Makes the alarm ring within `delay` milliseconds.
    #[inline]
    pub fn wake_in(&mut self, delay: u32) {
        if let Some(left) = self.until_alarm()
            && left > delay
        {
            self.span -= left - delay;
        }
    }

    /// Whether `period` has passed since `start`. If not, the alarm will ring when it has.
    pub fn has_passed(&mut self, start: Instant, period: u32) -> bool {
        let left = period.saturating_sub(self.now.since(start));
        if left > 0 {
            self.wake_in(left);
        }
        left == 0
    }
}
