//! Reads ahead of the program.

use core::cell::Cell;

use super::format::{Batch, Sweep};
use super::log::Log;
use super::ring::{Ring, Spot};
use super::run::Run;

/// A record to come back to, and where on the medium to start looking for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bookmark {
    pub(super) serial: u64,
    pub(super) from: Spot,
}

pub struct Reader<'m> {
    /// The records that have been read. Its buffer is also lent out, for headers.
    pub window: Run<'m>,
    /// They came from between these two, and the unread record is not before the first.
    from: Spot,
    to: Spot,
    /// The serial of the record that the program gets next.
    pub unread: u64,
    /// Whether the program has shown interest since it last released what it had not read.
    pub is_wanted: Cell<bool>,
    /// The records that are missing below this serial have been counted, or do not count.
    pub counted: u64,
    pub damaged: u32,
}

impl<'m> Reader<'m> {
    pub fn new(buffer: &'m mut [u8]) -> Self {
        let (window, from, is_wanted) = (Run::new(buffer), Spot::default(), Cell::new(true));
        Self { window, from, to: from, unread: 0, is_wanted, counted: 0, damaged: 0 }
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark { serial: self.unread, from: self.from }
    }

    pub fn go_back(&mut self, Bookmark { serial, from }: Bookmark) {
        if serial < self.unread {
            if !self.window.holds(serial) {
                self.window.restart(0);
                (self.from, self.to) = (from, from);
            }
            self.unread = serial;
        }
        self.is_wanted.set(true);
    }

    pub fn forget(&mut self) {
        self.window.restart(0);
        (self.from, self.to) = Default::default();
    }

    /// Gives up the window, which will be read again if it is still needed.
    pub fn lend(&mut self, len: usize) -> Option<&mut [u8]> {
        if self.window.holds(self.unread) {
            self.to = self.from;
        }
        self.window.restart(0);
        self.window.buffer.get_mut(..len)
    }

    /// Keeps the records of a frame that has just been written, if the program has come that far.
    pub fn follow(&mut self, stage: &Run<'m>, batch: Batch, (from, to): (Spot, Spot)) {
        if self.unread >= stage.first {
            self.window.copy(stage, batch);
            (self.from, self.to) = (from, to);
        }
    }

    /// What to read next, if anything. Records from `unwritten` on are not on the medium.
    pub fn plan(&mut self, log: &Log, unwritten: u64) -> Option<Sweep> {
        if !self.is_wanted.get() || self.unread >= unwritten || self.window.holds(self.unread) {
            return None;
        }
        let (ring, head) = (&log.ring, log.head);
        self.to = self.to.max(ring.first_frame(log.tail));
        if self.to.offset >= ring.geometry.sector_bytes {
            self.to = ring.first_frame(ring.after(self.to.sector));
        }
        if self.to >= head {
            self.miss(unwritten);
            return None;
        }
        let is_newest = self.to.sector == head.sector;
        Some(Sweep::new(self.to, if is_newest { head.offset } else { ring.geometry.sector_bytes }))
    }

    /// Takes the records out of what has been read, as far as their serials follow each other.
    pub fn take(&mut self, mut sweep: Sweep, ring: &Ring, unwritten: u64) -> Option<()> {
        // The program may have gone back while the medium was busy.
        (sweep.spot() == self.to).then_some(())?;
        self.from = self.to;
        let len = sweep.len(ring);
        while let Some(found) = sweep.next(self.window.buffer.get(..len)?, ring) {
            // It is not of this log, whatever its checksum says.
            if found.end > unwritten {
                continue;
            }
            if !self.window.holds(self.unread) {
                self.miss(found.mark.next);
                self.window.restart(found.mark.next);
            } else if found.mark.next != self.window.end {
                return Some(());
            }
            self.window.gather(found.records, found.end);
            self.to = sweep.spot();
        }
        self.to = sweep.spot();
        Some(())
    }

    /// Gives up on the unread records below a serial.
    fn miss(&mut self, next: u64) {
        if next > self.unread {
            let missing = next.saturating_sub(self.unread.max(self.counted));
            self.damaged = self.damaged.wrapping_add(missing as u32);
            (self.unread, self.counted) = (next, self.counted.max(next));
        }
    }
}
