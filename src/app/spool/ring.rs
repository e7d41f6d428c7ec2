//! The sectors of a medium, as a ring.

use super::Geometry;
use super::format::{ENVELOPE, HEADER, PREFIX};
use crate::engine::frame::Place;
use crate::protocol::wire::{memory_len, wire_len};

/// One use of a sector, from its erase to the next. Later uses compare greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sector {
    pub lap: u32,
    pub index: u32,
}

/// A place in a sector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub sector: Sector,
    pub offset: u32,
}

/// A geometry that a spool can use, and where frames go in each of its sectors.
#[derive(Clone, Copy, Default)]
pub struct Ring {
    pub geometry: Geometry,
    /// The largest frame, with its padding.
    pub frame_bytes: u32,
    /// Frames lie between these two offsets. Behind them is room for a last one without records.
    pub start: u32,
    pub end: u32,
}

impl Ring {
    pub fn new(geometry: Geometry, buffer_bytes: usize) -> Option<Self> {
        let Geometry { sectors, sector_bytes, word_bytes } = geometry;
        let (word, buffer) = (u32::from(word_bytes), wire_len(buffer_bytes));
        let ring = Self { geometry, ..Self::default() };
        let (start, end) = (ring.padded(HEADER), sector_bytes.checked_sub(ring.padded(PREFIX))?);
        let frame_bytes = (buffer - buffer.checked_rem(word)?).min(end.checked_sub(start)?);
        let is_usable = sectors >= 2
            && sectors.checked_mul(sector_bytes).is_some()
            && sector_bytes >= 128
            && sector_bytes.is_multiple_of(word)
            && ring.padded(ENVELOPE) <= buffer
            && frame_bytes > PREFIX as u32 + 1;
        is_usable.then_some(Self { geometry, frame_bytes, start, end })
    }

    /// A length in whole words.
    pub fn padded(&self, len: usize) -> u32 {
        let word = self.geometry.word_bytes.into();
        wire_len(len).checked_next_multiple_of(word).unwrap_or(u32::MAX)
    }

    /// The bytes of records that a frame can have at an offset, if one can start there.
    pub fn room_at(&self, offset: u32) -> Option<usize> {
        memory_len(self.end.checked_sub(offset)?.min(self.frame_bytes)).checked_sub(PREFIX)
    }

    pub fn after(&self, Sector { lap, index }: Sector) -> Sector {
        match index + 1 {
            index if index < self.geometry.sectors => Sector { lap, index },
            _ => Sector { lap: lap.wrapping_add(1), index: 0 },
        }
    }

    pub fn before(&self, Sector { lap, index }: Sector) -> Sector {
        match index.checked_sub(1) {
            Some(index) => Sector { lap, index },
            None => {
                Sector { lap: lap.wrapping_sub(1), index: self.geometry.sectors.wrapping_sub(1) }
            }
        }
    }

    /// How many sectors `to` is ahead of `from`.
    pub fn distance(&self, from: Sector, to: Sector) -> u32 {
        let laps = to.lap.wrapping_sub(from.lap).wrapping_mul(self.geometry.sectors);
        laps.wrapping_add(to.index).wrapping_sub(from.index)
    }

    pub fn first_frame(&self, sector: Sector) -> Spot {
        Spot { sector, offset: self.start }
    }

    pub fn base(&self, index: u32) -> u32 {
        index.wrapping_mul(self.geometry.sector_bytes)
    }

    pub fn address(&self, spot: Spot) -> u32 {
        self.base(spot.sector.index).wrapping_add(spot.offset)
    }

    /// The lap is in each checksum, so what an erase has left of an earlier one is not believed.
    pub fn place(&self, spot: Spot) -> Place {
        Place { file: spot.sector.lap.into(), offset: self.address(spot).into() }
    }
}
