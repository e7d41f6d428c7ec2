//! Which sectors are in use.
//!
//! RAM holds nothing for each sector. The tail moves when the release passes the first record of
//! the next sector, which a scout learns from that sector's header.

use super::format::Header;
use super::ring::{Ring, Sector, Spot};

#[derive(Default)]
pub struct Log {
    pub ring: Ring,
    /// Where the next frame goes.
    pub head: Spot,
    /// No earlier sector has a record that is still needed.
    pub tail: Sector,
    /// The first sector after the tail that may have a whole header, and the serial in that.
    scout: Sector,
    pub boundary: Option<u64>,
}

impl Log {
    /// Starts on a ring of which every sector may be in use.
    pub fn resume(&mut self, head: Spot) {
        self.head = head;
        let lap = head.sector.lap.saturating_sub(1);
        self.move_tail(self.ring.after(Sector { lap, ..head.sector }).min(head.sector));
    }

    fn move_tail(&mut self, tail: Sector) {
        (self.tail, self.scout, self.boundary) = (tail, self.ring.after(tail), None);
    }

    /// Frees the sectors that are known to hold only released records. Those from `unwritten` on are
    /// in no sector yet.
    #[inline]
    pub fn free(&mut self, released: u64, unwritten: u64) {
        if released >= unwritten {
            if self.tail != self.head.sector {
                self.move_tail(self.head.sector);
            }
        } else if self.boundary.is_some_and(|boundary| boundary <= released) {
            self.move_tail(self.scout);
        }
    }

    /// The sector whose header is needed before the tail can move.
    pub fn unscouted(&self) -> Option<Sector> {
        (self.boundary.is_none() && self.scout <= self.head.sector).then_some(self.scout)
    }

    /// Takes what a sector starts with. One without a header goes with the sector before it.
    pub fn scouted(&mut self, sector: Sector, header: Option<Header>) {
        if self.unscouted() == Some(sector) {
            match header.filter(|header| header.lap == sector.lap) {
                Some(header) => self.boundary = Some(header.mark.next),
                None => self.scout = self.ring.after(sector),
            }
        }
    }

    /// The serial after the last in the oldest sector, if the writer may have begun to erase that
    /// without a word: it is next, and the head has no room left to note a release.
    pub fn doubtful_end(&self) -> Option<u64> {
        let is_next = self.ring.distance(self.scout, self.head.sector).wrapping_add(2)
            == self.ring.geometry.sectors;
        self.boundary.filter(|_| is_next && self.head.offset > self.ring.end)
    }

    /// Whether a sector ahead of the head can be erased.
    pub fn is_free(&self, sector: Sector) -> bool {
        self.ring.distance(self.tail, sector) < self.ring.geometry.sectors
    }

    #[inline]
    pub fn free_sectors(&self) -> u32 {
        let used = self.ring.distance(self.tail, self.head.sector).saturating_add(1);
        self.ring.geometry.sectors.saturating_sub(used)
    }

    pub fn capacity(&self) -> u32 {
        self.ring.geometry.sectors * (self.ring.end - self.ring.start)
    }

    pub fn free_bytes(&self) -> u32 {
        let Ring { start, end, .. } = self.ring;
        self.free_sectors() * (end - start) + end.saturating_sub(self.head.offset)
    }

    /// Whether this many bytes of records fit, however badly they pack.
    #[inline]
    pub fn has_plenty(&self, bytes: u32) -> bool {
        let Ring { start, end, .. } = self.ring;
        self.free_sectors().saturating_sub(1) * ((end - start) / 8) >= bytes
    }
}
