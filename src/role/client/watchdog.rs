//! Notices a link that has died, and decides when an overdue answer may be held against the broker.

use super::Fault;
use super::line::Line;
use crate::engine::Instant;
use crate::protocol::PacketType;

#[derive(Default)]
pub struct Watchdog {
    /// The Keep Alive of this connection, in milliseconds.
    interval: u32,
    sent_at: Instant,
    heard_at: Instant,
    pinged_at: Instant,
    /// Nothing at all has been heard since the last ping.
    awaits_life: bool,
    /// When it was last judged, nothing could be added to the output.
    is_stuck: bool,
    /// Since when an overdue answer has been excused.
    excused_since: Option<Instant>,
    /// When that was last for a long packet.
    behind_long_at: Option<Instant>,
}

impl Watchdog {
    pub fn start(&mut self, keep_alive_s: u16, now: Instant) {
        let interval = u32::from(keep_alive_s) * 1000;
        *self = Self { interval, sent_at: self.sent_at, heard_at: now, ..Self::default() };
    }

    #[inline]
    pub fn sent(&mut self, now: Instant) {
        self.sent_at = now;
    }

    /// Any byte will do: the answer to a ping may be queued behind a long message.
    #[inline]
    pub fn heard(&mut self, now: Instant) {
        (self.heard_at, self.awaits_life) = (now, false);
    }

    pub fn pinged_at(&self) -> Instant {
        self.pinged_at
    }

    /// Pings after three quarters of the interval without traffic in either direction, and allows
    /// a whole one for the answer. Without a Keep Alive, `ack_timeout` bounds any wait.
    pub fn judge(&mut self, line: &mut Line<'_>, ack_timeout: u32) -> Result<(), Fault> {
        let quiet = self.interval - self.interval / 4;
        let patience = if self.interval > 0 { self.interval } else { ack_timeout };
        let is_stuck = line.outbox.is_blocked() || line.outbox.is_long();
        let was_stuck = core::mem::replace(&mut self.is_stuck, is_stuck);
        line.has_chores |= is_stuck;
        if patience == 0 {
            return Ok(());
        }
        if is_stuck {
            if self.interval == 0 && !was_stuck {
                self.sent_at = line.clock.now();
            }
            // No ping can get out, so only the link's taking bytes shows that it lives.
            self.pinged_at = self.sent_at;
            let is_stalled = line.clock.has_passed(self.sent_at, quiet.saturating_add(patience));
            return if is_stalled { Err(Fault::SendStalled) } else { Ok(()) };
        }
        if self.interval > 0
            && (line.clock.has_passed(self.sent_at, quiet)
                | line.clock.has_passed(self.heard_at, quiet))
        {
            self.ping(line);
            line.clock.wake_in(quiet);
        }
        let is_dead = self.awaits_life && line.clock.has_passed(self.pinged_at, patience);
        if is_dead { Err(Fault::KeepAliveTimeout) } else { Ok(()) }
    }

    /// Whether the output has stuck or cleared since it was judged, so that other deadlines apply.
    pub fn is_out_of_date(&self, line: &Line<'_>) -> bool {
        self.is_stuck != (line.outbox.is_blocked() || line.outbox.is_long())
    }

    fn ping(&mut self, line: &mut Line<'_>) {
        if self.awaits_life {
            return;
        }
        self.awaits_life = line.outbox.push_control(&PacketType::PingReq.bare());
        self.pinged_at = line.clock.now();
        line.has_chores = true;
    }

    /// Whether the broker has been heard within `period`. If not, it is pinged.
    pub fn is_alive(&mut self, line: &mut Line<'_>, period: u32) -> bool {
        let is_alive = line.clock.now().since(self.heard_at) <= period;
        if !is_alive {
            self.ping(line);
        }
        is_alive
    }

    /// Whether an overdue answer may only be held up on this side: behind a long packet that had
    /// begun by then, or behind input that has not been read. Either earns one more `timeout`.
    pub fn excuses(&mut self, line: &mut Line<'_>, backlog: Backlog, timeout: u32) -> bool {
        let now = line.clock.now();
        let since = *self.excused_since.get_or_insert(now);
        let is_long = backlog.is_long || line.outbox.is_long();
        if is_long && now.since(line.long_since) >= now.since(since) {
            self.behind_long_at = Some(now);
        }
        let start = self.behind_long_at.or(backlog.is_waiting.then_some(since));
        start.is_some_and(|start| !line.clock.has_passed(start, timeout))
    }

    pub fn nothing_is_overdue(&mut self) {
        (self.excused_since, self.behind_long_at) = (None, None);
    }
}

/// The input that a poll has had to leave.
#[derive(Clone, Copy)]
pub struct Backlog {
    pub is_waiting: bool,
    pub is_long: bool,
}
