//! Foresees how the writer will pack the stage, so that a spool takes no record that it cannot store.

use super::format::{PREFIX, split_record};
use super::log::Log;
use super::ring::Ring;
use super::run::Run;
use crate::protocol::wire::or_empty;

/// Where the first records of the stage will end.
#[derive(Clone, Copy, Default)]
pub struct Forecast {
    /// It holds while the head's offset, the stage's first serial and the bytes in flight are these.
    premise: (u32, u64, usize),
    /// The bytes of the stage that it covers.
    covered: usize,
    /// The last frame starts at this offset, this many sectors after the head's.
    offset: u32,
    sectors: u32,
    /// The bytes of records in that frame.
    filled: usize,
}

impl Forecast {
    /// That for the whole stage, whose first bytes may be `in_flight` and so have their place. It
    /// goes on from the `last`, if that still holds.
    #[inline]
    pub fn new(log: &Log, stage: &Run<'_>, in_flight: usize, last: Option<&Self>) -> Self {
        let offset = log.head.offset;
        let premise = (offset, stage.first, in_flight);
        let mut forecast = match last {
            Some(&last) if last.premise == premise => last,
            _ => Self { premise, covered: in_flight, offset, sectors: 0, filled: 0 },
        };
        let mut rest = or_empty(stage.records().get(forecast.covered..));
        while let Some((_, after)) = split_record(rest) {
            forecast.add(rest.len() - after.len(), &log.ring);
            rest = after;
        }
        Self { covered: stage.records().len(), ..forecast }
    }

    /// Whether the log has room for all that it covers, and one more record of this size.
    #[inline]
    pub fn has_room(mut self, size: usize, log: &Log) -> bool {
        self.add(size, &log.ring);
        self.sectors <= log.free_sectors()
    }

    /// Places a record, which is no larger than a sector's first frame.
    fn add(&mut self, size: usize, ring: &Ring) {
        let is_short = |offset, bytes| ring.room_at(offset).is_none_or(|room| bytes > room);
        if self.filled > 0 && is_short(self.offset, self.filled + size) {
            (self.offset, self.filled) = (self.offset + ring.padded(PREFIX + self.filled), 0);
        }
        self.filled += size;
        if is_short(self.offset, self.filled) {
            (self.offset, self.sectors) = (ring.start, self.sectors + 1);
        }
    }
}
