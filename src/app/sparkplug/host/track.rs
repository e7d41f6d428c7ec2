//! Follows one node's sequence numbers, and decides when to ask it for a rebirth.

/// The least time between two requests to a node. It doubles while they do not help.
const FIRST_PAUSE_MS: u32 = 5000;
const LONGEST_PAUSE_MS: u32 = 300_000;
/// They have helped if none is needed for this long after the pause.
const HEALED_MS: u64 = 120_000;

/// Times are uptimes.
#[derive(Clone, Copy, Default)]
pub struct Track {
    pub bd_seq: Option<u64>,
    /// A bit for each message that has not come, the lowest for the number before `next`.
    missing: u64,
    /// When to ask.
    pub due_at: Option<u64>,
    /// The earliest time for the next request.
    quiet_until: u64,
    pause_ms: u32,
    next: u8,
    /// Whether only a birth can mend it.
    is_broken: bool,
}

/// Where a message falls in the sequence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Next,
    AfterGap,
    /// It fills a gap.
    Late,
}

impl Track {
    pub fn take_birth(&mut self, seq: u8, bd_seq: Option<u64>) {
        self.take_death();
        (self.next, self.bd_seq) = (seq.wrapping_add(1), bd_seq);
    }

    pub fn take_death(&mut self) {
        (self.missing, self.due_at, self.is_broken) = (0, None, false);
    }

    /// Takes the number of a message. A gap has until `deadline` to be filled.
    pub fn take(&mut self, seq: u8, deadline: u64) -> Order {
        let bit =
            1_u64.checked_shl(self.next.wrapping_sub(seq).wrapping_sub(1).into()).unwrap_or(0);
        if self.missing & bit != 0 {
            self.missing &= !bit;
            // [operational-behavior-host-reordering-success]
            if self.missing == 0 && !self.is_broken {
                self.due_at = None;
            }
            return Order::Late;
        }
        let skipped = u32::from(seq.wrapping_sub(self.next));
        self.next = seq.wrapping_add(1);
        // A repeat looks like a gap of 255.
        if skipped >= self.missing.leading_zeros().min(63) {
            (self.missing, self.is_broken) = (0, true);
        } else {
            self.missing = (self.missing << skipped | ((1 << skipped) - 1)) << 1;
        }
        if skipped == 0 {
            return Order::Next;
        }
        self.ask_by(deadline);
        Order::AfterGap
    }

    /// Calls for a rebirth that is needed through no fault of the node's.
    pub fn start_over(&mut self, at: u64) {
        *self = Self { bd_seq: self.bd_seq, is_broken: true, due_at: Some(at), ..Self::default() };
    }

    /// Calls for a rebirth at a time, or as soon after it as the pause allows.
    pub fn give_up(&mut self, at: u64) {
        self.is_broken = true;
        self.ask_by(at);
    }

    fn ask_by(&mut self, at: u64) {
        let at = at.max(self.quiet_until);
        self.due_at = Some(self.due_at.map_or(at, |due_at| due_at.min(at)));
    }

    /// A request is QoS 0, so it is repeated until a birth or a death comes.
    pub fn note_asked(&mut self, now: u64) {
        let doubled = if now > self.quiet_until + HEALED_MS { 0 } else { self.pause_ms * 2 };
        self.pause_ms = doubled.clamp(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
        self.quiet_until = now + u64::from(self.pause_ms);
        (self.due_at, self.is_broken) = (Some(self.quiet_until), true);
    }
}
