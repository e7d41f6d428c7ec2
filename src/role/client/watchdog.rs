//! Notices a link that has died, and decides when an overdue answer may be held against the broker.

use super::Fault;
use super::line::Line;
use crate::engine::{Instant, Timer};
use crate::protocol::PacketType;
use crate::tuning::shared;

#[derive(Default)]
#[repr(C)]
pub struct Watchdog {
    /// Nothing at all has been heard since the last ping.
    awaits_life: bool,
    /// When it was last judged, nothing could be added to the output.
    pub was_stuck: bool,
    /// When an answer fell overdue, a long packet was open; and it still is.
    was_behind_long: bool,
    pub is_behind_long: bool,
    /// The Keep Alive of this connection.
    keep_alive_s: u16,
    sent_at: Instant,
    heard_at: Instant,
    pub pinged_at: Instant,
    /// Since an answer fell overdue, or the long packet ended.
    excused: Timer,
}

impl Watchdog {
    /// Starts on a connection whose CONNACK has just been heard.
    pub fn start(&mut self, keep_alive_s: u16) {
        (self.keep_alive_s, self.was_stuck, self.excused) = (keep_alive_s, false, Timer::STOPPED);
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

    /// Pings after three quarters of the interval without traffic in either direction, and allows
    /// a whole one for the answer. Without a Keep Alive, `ack_timeout` bounds any wait.
    #[apply(shared)]
    pub fn judge(&mut self, line: &mut Line<'_>, ack_timeout: u32) -> Result<(), Fault> {
        let interval = u32::from(self.keep_alive_s) * 1000;
        let (quiet, patience) =
            (interval / 4 * 3, if interval > 0 { interval } else { ack_timeout });
        let was_stuck = core::mem::replace(&mut self.was_stuck, line.outbox.is_stuck());
        line.has_chores |= self.was_stuck;
        if patience == 0 {
            return Ok(());
        }
        if self.was_stuck {
            if interval == 0 && !was_stuck {
                self.sent_at = line.clock.now();
            }
            // No ping can get out, so only the link's taking bytes shows that it lives.
            self.pinged_at = self.sent_at;
            let is_stalled = line.clock.has_passed(self.sent_at, quiet + patience);
            return if is_stalled { Err(Fault::SendStalled) } else { Ok(()) };
        }
        if interval > 0
            && (line.clock.has_passed(self.sent_at, quiet)
                || line.clock.has_passed(self.heard_at, quiet))
        {
            self.ping(line);
        }
        let is_dead = self.awaits_life && line.clock.has_passed(self.pinged_at, patience);
        if is_dead { Err(Fault::KeepAliveTimeout) } else { Ok(()) }
    }

    /// Until its answer, every poll judges the timers.
    #[apply(shared)]
    fn ping(&mut self, line: &mut Line<'_>) {
        if !self.awaits_life {
            // As a constant it would end in NUL, and so be put in one section with every sentence
            // of the library, which the linker keeps or drops whole.
            let packet = PacketType::PingReq.bare();
            self.awaits_life = line.outbox.push(&packet);
            self.pinged_at = line.clock.now();
        }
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
        let is_long = backlog.is_long || line.outbox.is_long();
        if self.excused == Timer::STOPPED {
            (self.was_behind_long, self.is_behind_long) = (is_long, true);
        }
        self.is_behind_long &= is_long;
        if self.is_behind_long {
            self.excused = Timer::STOPPED;
        }
        !line.clock.has_lasted(&mut self.excused, timeout)
            && (self.was_behind_long || backlog.is_waiting)
    }

    pub fn nothing_is_overdue(&mut self) {
        self.excused = Timer::STOPPED;
    }
}

/// The input that a poll has had to leave.
#[derive(Clone, Copy)]
pub struct Backlog {
    pub is_waiting: bool,
    pub is_long: bool,
}
