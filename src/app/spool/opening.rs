//! Finds the end of the log after a reset, or what a wipe has left of it. It only reads.

use super::SpoolFault;
use super::format::{ENVELOPE, ERASED, HEADER, Header, Mark, Sweep, is_erased};
use super::ring::{Ring, Sector, Spot};
use crate::protocol::wire::{memory_len, or_empty, wire_len};

/// What the medium holds.
pub enum Finding {
    /// A log, which goes on here.
    Log(Spot, Mark),
    /// Nothing that counts. A log can start in this sector, which may be known to need no erase.
    Blank { first: Sector, is_erased: bool },
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    /// Reading each header, for the newest.
    #[default]
    Surveying,
    /// There is none, so reading everything, in case it is someone else's.
    Checking,
    /// Reading the frames of the newest sector.
    Sweeping,
    /// Reading the header after that. If it is damaged, its sector may be newer still.
    Probing,
}

#[derive(Default)]
pub struct Opening {
    stage: Stage,
    /// Whether every sector has just been erased, but for those that are worn out.
    is_wiped: bool,
    /// What is read next.
    at: Spot,
    /// The end of the newest header or frame, and how the queue stood there.
    end: Option<Spot>,
    mark: Mark,
    /// The end of the last bytes in that sector that are not erased, and in the one being swept.
    dirt: u32,
    swept_dirt: u32,
    /// Whether the newest header allows the frames that will be written now.
    takes_frames: bool,
    first_blank: Option<u32>,
}

impl Opening {
    pub fn after_wipe() -> Self {
        Self { is_wiped: true, ..Self::default() }
    }

    /// The address and the length to read next.
    pub fn wanted(&self, ring: &Ring) -> (u32, usize) {
        let len = match self.stage {
            Stage::Surveying | Stage::Probing => memory_len(ring.padded(ENVELOPE)),
            Stage::Checking | Stage::Sweeping => self.sweep(ring).len(ring),
        };
        (ring.address(self.at), len)
    }

    fn sweep(&self, ring: &Ring) -> Sweep {
        Sweep::new(self.at, ring.geometry.sector_bytes)
    }

    /// Takes those bytes.
    pub fn take(&mut self, bytes: &[u8], ring: &Ring) -> Result<Option<Finding>, SpoolFault> {
        match self.stage {
            Stage::Surveying => self.survey(bytes, ring),
            Stage::Checking => self.check(bytes, ring),
            Stage::Sweeping => Ok(self.take_frames(bytes, ring)),
            Stage::Probing => Ok(self.probe(bytes, ring)),
        }
    }

    fn survey(&mut self, bytes: &[u8], ring: &Ring) -> Result<Option<Finding>, SpoolFault> {
        let index = self.at.sector.index;
        if let Some(header) = Header::read(bytes, ring.base(index)).transpose()? {
            if header.geometry != ring.geometry {
                return Err(SpoolFault::OtherGeometry);
            }
            if header.frame_bytes > ring.frame_bytes {
                return Err(SpoolFault::FramesTooLarge);
            }
            let end = Some(ring.first_frame(Sector { lap: header.lap, index }));
            if end > self.end {
                (self.end, self.mark) = (end, header.mark);
                self.takes_frames = header.frame_bytes == ring.frame_bytes;
            }
        } else if is_erased(bytes) {
            self.first_blank.get_or_insert(index);
        }
        self.at.sector = ring.after(self.at.sector);
        if self.at.sector.index == 0 {
            if self.is_wiped {
                // Two laps on, no sector of the old log can be taken for one of the new.
                let lap = self.end.map_or(1, |end| end.sector.lap.wrapping_add(2));
                return Ok(Some(Finding::Blank {
                    first: Sector { lap, index: 0 },
                    is_erased: false,
                }));
            }
            self.stage = if self.end.is_some() { Stage::Sweeping } else { Stage::Checking };
            self.at = self.end.unwrap_or_default();
        }
        Ok(None)
    }

    fn check(&mut self, bytes: &[u8], ring: &Ring) -> Result<Option<Finding>, SpoolFault> {
        // The very first header may have been cut short, more than once.
        let torn = match self.first_blank.is_none_or(|blank| self.at.sector.index < blank) {
            true => memory_len(ring.padded(HEADER).saturating_sub(self.at.offset)),
            false => 0,
        };
        if !is_erased(or_empty(bytes.get(torn..)))
            || self.at.offset == 0 && !Header::may_be_torn(bytes)
        {
            return Err(SpoolFault::Foreign);
        }
        self.at.offset += wire_len(bytes.len());
        if self.at.offset >= ring.geometry.sector_bytes {
            self.at = Spot { sector: ring.after(self.at.sector), offset: 0 };
        }
        let first = Sector { lap: 1, index: self.first_blank.unwrap_or(0) };
        let is_erased = self.first_blank.is_some();
        Ok((self.at.sector.lap > 0).then_some(Finding::Blank { first, is_erased }))
    }

    fn take_frames(&mut self, bytes: &[u8], ring: &Ring) -> Option<Finding> {
        if let Some(last) = bytes.iter().rposition(|&byte| byte != ERASED) {
            self.swept_dirt = self.swept_dirt.max(self.at.offset + wire_len(last) + 1);
        }
        let mut sweep = self.sweep(ring);
        while let Some(found) = sweep.next(bytes, ring) {
            self.end = Some(sweep.spot());
            self.mark.next = self.mark.next.max(found.end);
            self.mark.released = self.mark.released.max(found.mark.released);
        }
        self.at = sweep.spot();
        if self.at.offset < ring.geometry.sector_bytes {
            return None;
        }
        if self.end?.sector != self.at.sector {
            return self.finding(ring);
        }
        (self.stage, self.dirt) = (Stage::Probing, core::mem::take(&mut self.swept_dirt));
        self.at = Spot { sector: ring.after(self.at.sector), offset: 0 };
        None
    }

    fn probe(&mut self, bytes: &[u8], ring: &Ring) -> Option<Finding> {
        if is_erased(bytes) || Header::read(bytes, ring.address(self.at)).is_some() {
            return self.finding(ring);
        }
        (self.stage, self.at) = (Stage::Sweeping, ring.first_frame(self.at.sector));
        None
    }

    fn finding(&self, ring: &Ring) -> Option<Finding> {
        let (mut head, sector_bytes) = (self.end?, ring.geometry.sector_bytes);
        if !self.takes_frames {
            head.offset = sector_bytes;
        } else if self.dirt > head.offset {
            // A torn frame may go on in words that have been programmed and still read as erased.
            let clear = self.dirt.saturating_add(ring.frame_bytes);
            let word = ring.geometry.word_bytes.into();
            head.offset = clear.checked_next_multiple_of(word).unwrap_or(clear).min(sector_bytes);
        }
        Some(Finding::Log(head, self.mark))
    }
}
