//! Decides when to write, and what.

use super::SpoolConfig;
use super::format::{Batch, Mark, PREFIX};
use super::log::Log;
use super::ring::{Sector, Spot};
use super::run::Run;
use crate::engine::Instant;
use crate::protocol::wire::or_empty;

/// How often a sector is tried before the one after it, and how many in a row may be passed over.
pub const TRIES: u8 = 3;
const MOST_SKIPPED: u8 = 3;

/// What the writer needs next.
pub enum Need {
    /// A frame of the first records in the stage, or of none.
    Frame(Batch, Spot),
    /// A sector that is free.
    Sector(Sector),
    /// A sector, and none is free.
    Room,
}

pub struct Writer<'m> {
    /// The records that have not been written.
    pub stage: Run<'m>,
    /// All below this serial are done with, and the medium says so of those below `marked`.
    pub released: u64,
    marked: u64,
    marked_at: Instant,
    release_ms: u32,
    is_mark_due: bool,
    /// Records below this serial are to be written now.
    due: u64,
    /// Twice in each `flush_ms`, the stage falls due if it still has a record from the last look.
    seen: u64,
    seen_at: Option<Instant>,
    look_ms: u32,
    /// Whether records that were taken have found no place, as when the last sector is worn out.
    pub lacks_room: bool,
    /// Attempts at starting a sector that have failed in a row, and the sectors given up before it.
    failures: u8,
    skipped: u8,
}

impl<'m> Writer<'m> {
    pub fn new(buffer: &'m mut [u8], config: &SpoolConfig) -> Self {
        Self {
            stage: Run::new(buffer),
            released: 0,
            marked: 0,
            marked_at: Instant(0),
            release_ms: config.release_ms,
            is_mark_due: false,
            due: 0,
            seen: 0,
            seen_at: None,
            look_ms: config.flush_ms / 2,
            lacks_room: false,
            failures: 0,
            skipped: 0,
        }
    }

    pub fn resume(&mut self, mark: Mark) {
        self.stage.restart(mark.next);
        (self.released, self.marked) = (mark.released, mark.released);
    }

    /// How the queue stands, for the next frame or header.
    pub fn mark(&self) -> Mark {
        Mark { next: self.stage.first, released: self.released.min(self.stage.first) }
    }

    pub fn flush(&mut self) {
        (self.due, self.is_mark_due) = (self.stage.end, true);
    }

    /// Notes what has fallen due, and returns the milliseconds until more can.
    pub fn judge(&mut self, now: Instant) -> u32 {
        self.stage.remove_below(self.released);
        let mut unseen_ms = self.seen_at.map_or(u32::MAX, |seen_at| now.since(seen_at));
        if unseen_ms >= self.look_ms {
            if self.stage.first < self.seen || self.look_ms == 0 {
                self.due = self.stage.end;
            }
            (self.seen, self.seen_at, unseen_ms) = (self.stage.end, Some(now), 0);
        }
        let mut wait = u32::MAX;
        if self.marked >= self.released {
            (self.marked_at, self.is_mark_due) = (now, false);
        } else if !self.is_mark_due {
            wait = self.release_ms.saturating_sub(now.since(self.marked_at));
            self.is_mark_due = wait == 0;
        }
        if self.due.max(self.stage.first) < self.stage.end {
            wait = wait.min(self.look_ms - unseen_ms);
        }
        wait
    }

    /// Whether records have waited long enough, or fill a frame or half of the stage.
    pub fn has_records_due(&self, log: &Log) -> bool {
        let staged = self.stage.records().len();
        self.stage.first < self.due
            || staged > self.stage.room()
            || log.ring.room_at(log.ring.start).is_some_and(|room| staged >= room)
    }

    /// What is needed to write what is due. A frame's place is taken from the log.
    pub fn need(&mut self, log: &mut Log) -> Option<Need> {
        if !self.is_mark_due && !self.has_records_due(log) {
            return None;
        }
        let (ring, at, staged) = (log.ring, log.head, self.stage.records());
        if let Some(room) = ring.room_at(at.offset) {
            let batch = Batch::of(or_empty(staged.get(..room.min(staged.len()))), usize::MAX);
            if batch.count > 0 || staged.is_empty() {
                log.head.offset += ring.padded(PREFIX + batch.bytes);
                return Some(Need::Frame(batch, at));
            }
        }
        let sector = self.next_sector(log);
        if !log.is_free(sector) {
            return Some(Need::Room);
        }
        // The release goes first, or what a torn erase leaves would count as damage.
        if self.marked < self.released && at.offset <= ring.end {
            log.head.offset = ring.geometry.sector_bytes;
            return Some(Need::Frame(Batch::default(), at));
        }
        Some(Need::Sector(sector))
    }

    /// The sector after the head, or one a little further on if that keeps failing.
    pub fn next_sector(&self, log: &Log) -> Sector {
        let skipped = u32::from(self.skipped).min(log.ring.geometry.sectors.saturating_sub(2));
        (0..=skipped).fold(log.head.sector, |sector, _| log.ring.after(sector))
    }

    /// Notes that a frame or a header is safely written.
    pub fn wrote(&mut self, mark: Mark, now: Instant) {
        (self.marked, self.marked_at, self.is_mark_due) = (mark.released, now, false);
        (self.failures, self.skipped, self.lacks_room) = (0, 0, false);
    }

    pub fn sector_failed(&mut self) {
        self.failures += 1;
        if self.failures == TRIES {
            self.failures = 0;
            self.skipped = if self.skipped < MOST_SKIPPED { self.skipped + 1 } else { 0 };
        }
    }

    /// Goes back to the nearest sector, and says whether it had passed over any.
    pub fn stop_skipping(&mut self) -> bool {
        core::mem::take(&mut self.skipped) > 0
    }
}
