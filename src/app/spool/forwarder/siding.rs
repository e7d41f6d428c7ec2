//! The messages that cannot be delivered now, and are kept.
//!
//! Such a message is copied to the back of the spool. When the reading comes to the copy it passes
//! over it, but releases nothing from there on. After a while a round reads that stretch again, and
//! sends only the copies. Each that fails goes to the back once more, so the stretch is freed.

use core::ops::Range;

use super::letter::Letter;
use crate::Error;
use crate::app::spool::{Bookmark, Spool};
use crate::engine::{Clock, Timer};
use crate::protocol::wire::wire_len;

const DAY_MS: u32 = 86_400_000;

#[derive(Default)]
pub struct Siding {
    retry_ms: u32,
    /// The first copy that has been passed over, and since when.
    first: Option<Bookmark>,
    timer: Timer,
    /// The bytes of the other records since then, which wait only for it.
    held_bytes: u32,
    /// The bytes of all copies, and the serial after the newest.
    kept_bytes: u32,
    kept_end: u64,
    /// The longest time until the next round, which doubles with each.
    patience_ms: u32,
    /// The serials whose copies this round has yet to send.
    round: Range<u64>,
    /// An original, which stays until its copy is stored.
    original: Option<u64>,
}

impl Siding {
    pub fn new(retry_ms: u32) -> Self {
        Self { retry_ms, patience_ms: retry_ms, ..Self::default() }
    }

    /// Copies the next unread message to the back, and says whether there was room. With `None` it is
    /// to be tried again after some service.
    pub fn keep(
        &mut self,
        letter: Letter<'_>,
        bytes: usize,
        spool: &mut Spool<'_>,
    ) -> Option<bool> {
        let (status, kept_bytes) =
            (spool.status(), self.kept_bytes.saturating_add(wire_len(bytes)));
        // The rest of the medium is for what can be delivered.
        if kept_bytes > status.capacity_bytes / 2 {
            return Some(false);
        }
        self.original.is_none().then_some(())?;
        match (Letter { is_kept: true, ..letter }).push(spool) {
            Ok(copy) => (self.kept_bytes, self.kept_end) = (kept_bytes, copy.0.wrapping_add(1)),
            Err(Error::QueueFull) => return None,
            Err(_) => return Some(false),
        }
        self.original = Some(spool.unread().0);
        spool.flush();
        Some(true)
    }

    /// Notes that a copy is passed over.
    pub fn park(&mut self, at: Bookmark) {
        self.first.get_or_insert(at);
    }

    /// Notes a record that is read for the first time, and is not a copy.
    #[inline]
    pub fn pass(&mut self, bytes: usize) {
        if self.first.is_some() {
            self.held_bytes = self.held_bytes.saturating_add(wire_len(bytes));
        }
    }

    /// Whether a copy is this round's to send.
    pub fn is_due(&self, serial: u64) -> bool {
        self.round.contains(&serial)
    }

    pub fn sent(&mut self, serial: u64, bytes: usize) {
        self.round.start = serial.wrapping_add(1);
        self.kept_bytes = self.kept_bytes.saturating_sub(wire_len(bytes));
    }

    /// Whether it is time for a round. One rewrites every copy, so unless it frees as much, rounds
    /// grow rare. It cannot wait once it would free more than there is left.
    #[inline]
    pub fn wants_round(&mut self, spool: &Spool<'_>, clock: &mut Clock) -> bool {
        let is_worth_it = self.held_bytes >= self.kept_bytes;
        self.first.is_some()
            && (clock.has_lasted(
                &mut self.timer,
                if is_worth_it { self.retry_ms } else { self.patience_ms },
            ) || self.held_bytes > spool.status().free_bytes)
    }

    /// Starts a round of the copies below a serial.
    pub fn start_round(&mut self, end: u64, spool: &mut Spool<'_>) {
        if let Some(first) = self.first.take() {
            (self.round, self.timer, self.held_bytes) = (first.serial..end, Timer::STOPPED, 0);
            self.patience_ms = self.patience_ms.saturating_mul(2).min(DAY_MS.max(self.retry_ms));
            spool.rewind_to(first);
        }
    }

    /// The serial from which nothing may be released.
    #[inline]
    pub fn limit(&mut self, spool: &Spool<'_>) -> u64 {
        // If the copy has no place, only the release of the original can make one.
        let is_safe = || spool.status().stored.0 >= self.kept_end || spool.writer.lacks_room;
        if self.original.is_some() && is_safe() {
            self.original = None;
        }
        if spool.oldest().0 >= self.kept_end {
            (self.kept_bytes, self.patience_ms) = (0, self.retry_ms);
        }
        let first = self.first.map_or(u64::MAX, |first| first.serial);
        first.min(self.original.unwrap_or(u64::MAX))
    }
}
