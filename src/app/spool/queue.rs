//! The calls on a spool that never touch its medium.

use core::mem::MaybeUninit;

use super::forecast::Forecast;
use super::log::Log;
use super::reader::Reader;
use super::service::{Phase, Service};
use super::writer::Writer;
use super::{Bookmark, Serial, SpoolConfig, SpoolStatus, WhenFull};
use crate::app::table::carve;
use crate::engine::{Carver, total};
use crate::protocol::wire::{memory_len, varint_len, wire_len};
use crate::tuning::ForSpeed;
use crate::{Error, SetupError};

/// A queue of records in borrowed memory, which [`service`](Self::service) keeps on a medium.
///
/// By custom a record's first byte is its kind: 1 for a forwarder's message, and 2 for a Sparkplug
/// sample.
pub struct Spool<'m> {
    pub(super) writer: Writer<'m>,
    pub(super) reader: Reader<'m>,
    pub(super) log: Log,
    pub(super) service: Service,
    pub(super) when_full: WhenFull,
    pub(super) dropped: u32,
    refused: u32,
    /// Spares a nearly full spool a walk of its whole stage for each record.
    forecast: ForSpeed<Forecast>,
}

/// Some flash drivers take only buffers that are aligned.
const ALIGNMENT: usize = align_of::<u64>();

impl<'m> Spool<'m> {
    /// The size of the block that a spool with this configuration needs.
    pub const fn memory_size(config: &SpoolConfig) -> usize {
        total(&[config.frame_bytes, config.stage_bytes, 2 * (ALIGNMENT - 1)])
    }

    /// Makes a spool in `memory`, of at least [`memory_size`](Self::memory_size) bytes. It takes
    /// records once [`service`](Self::service) has opened it.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        config: &SpoolConfig,
    ) -> Result<Self, SetupError> {
        let SpoolConfig { frame_bytes, stage_bytes, when_full, .. } = *config;
        config.check()?;
        let aligned = |carver: &mut Carver<'m>, len| {
            carver.place::<[u64; 0]>()?;
            carver.bytes(len)
        };
        carve(memory, Self::memory_size(config), |carver| {
            Some(Self {
                writer: Writer::new(aligned(carver, stage_bytes)?, config),
                reader: Reader::new(aligned(carver, frame_bytes)?),
                log: Log::default(),
                service: Service::default(),
                when_full,
                dropped: 0,
                refused: 0,
                forecast: Default::default(),
            })
        })
    }

    /// Whether the medium has been scanned, so that records are taken.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.service.phase == Phase::Open
    }

    /// Adds one record, made of these parts.
    ///
    /// | Error | Cause |
    /// |---|---|
    /// | [`NotNow`](Error::NotNow) | The spool is not open. |
    /// | [`TooLarge`](Error::TooLarge) | It is larger than a frame or a sector can hold. |
    /// | [`SpoolFull`](Error::SpoolFull) | The medium is full. That is counted. |
    /// | [`QueueFull`](Error::QueueFull) | The stage is full until the next calls of `service`. |
    pub fn push(&mut self, parts: &[&[u8]]) -> Result<Serial, Error> {
        if !self.is_open() {
            return Err(Error::NotNow);
        }
        let len = parts.iter().fold(0_usize, |sum, part| sum.saturating_add(part.len()));
        let size = len.saturating_add(varint_len(wire_len(len)) as usize);
        if size > self.frame_room() {
            return Err(Error::TooLarge);
        }
        let staged = wire_len(self.writer.stage.records().len().saturating_add(size));
        let may_be_full = self.when_full == WhenFull::Refuse && !self.log.has_plenty(staged);
        if may_be_full || self.writer.lacks_room || size > self.writer.stage.room() {
            self.admit(size, may_be_full)?;
        }
        let serial = self.next_serial();
        self.writer.stage.push(parts, len);
        Ok(serial)
    }

    /// The `frame_bytes` of its configuration.
    pub fn frame_bytes(&self) -> usize {
        self.reader.window.buffer.len()
    }

    #[inline]
    fn frame_room(&self) -> usize {
        self.log.ring.room_at(self.log.ring.start).unwrap_or(0)
    }

    #[cold]
    fn admit(&mut self, size: usize, may_be_full: bool) -> Result<(), Error> {
        let (writer, in_flight) = (&mut self.writer, self.service.in_flight());
        if in_flight.is_none() {
            writer.stage.remove_below(writer.released);
        }
        let mut has_room = || {
            let last = self.forecast.first();
            let forecast = Forecast::new(&self.log, &writer.stage, in_flight.unwrap_or(0), last);
            self.forecast.fill(forecast);
            forecast.has_room(size, &self.log)
        };
        if writer.lacks_room || may_be_full && !has_room() {
            // Sectors that have been released are not free until the scout has been there.
            if self.log.unscouted().is_some() {
                return Err(Error::QueueFull);
            }
            self.refused = self.refused.wrapping_add(1);
            return Err(Error::SpoolFull);
        }
        if size > writer.stage.room() {
            writer.flush();
            return Err(Error::QueueFull);
        }
        Ok(())
    }

    /// The serial that the next record will get.
    #[inline]
    pub fn next_serial(&self) -> Serial {
        Serial(self.writer.stage.end)
    }

    /// The serial of the oldest record that has not been released or dropped.
    #[inline]
    pub fn oldest(&self) -> Serial {
        Serial(self.writer.released)
    }

    /// The serial of the next unread record, whether or not it is in RAM. It jumps over records that
    /// are dropped or damaged, and has reached [`next_serial`](Self::next_serial) when all are read.
    #[inline]
    pub fn unread(&self) -> Serial {
        Serial(self.reader.unread)
    }

    /// The next unread record, if it is in RAM. If it is not, `service` will fetch it.
    #[inline]
    pub fn peek(&self) -> Option<(Serial, &[u8])> {
        let serial = self.reader.unread;
        self.reader.is_wanted.set(true);
        let record = self.writer.stage.get(serial).or_else(|| self.reader.window.get(serial))?;
        Some((Serial(serial), record))
    }

    /// Counts the next unread record as read, if there is one.
    #[inline]
    pub fn advance(&mut self) {
        if self.reader.unread < self.writer.stage.end {
            self.reader.unread += 1;
            self.reader.is_wanted.set(true);
            self.seek();
        }
    }

    /// Reads again from the [`oldest`](Self::oldest) record.
    pub fn rewind(&mut self) {
        self.rewind_to(Bookmark::default());
    }

    /// Marks the next unread record.
    pub fn bookmark(&self) -> Bookmark {
        self.reader.bookmark()
    }

    /// Reads again from a marked record, or from the oldest if that one has been released.
    pub fn rewind_to(&mut self, bookmark: Bookmark) {
        let oldest = Bookmark { serial: self.writer.released, ..Bookmark::default() };
        self.reader.go_back(if bookmark.serial <= oldest.serial { oldest } else { bookmark });
        self.seek();
    }

    /// Is done with every record below a serial, read or not. The medium learns of it within
    /// [`release_ms`](SpoolConfig::release_ms), so after a reset some may be read again.
    #[inline]
    pub fn release(&mut self, before: Serial) {
        let writer = &mut self.writer;
        writer.released = before.0.min(writer.stage.end).max(writer.released);
        self.log.free(writer.released, writer.stage.first);
        if writer.released > self.reader.unread {
            self.reader.unread = writer.released;
            self.reader.is_wanted.set(false);
            self.seek();
        }
    }

    #[inline]
    pub(super) fn seek(&mut self) {
        self.writer.stage.seek(self.reader.unread);
        self.reader.window.seek(self.reader.unread);
    }

    /// Has the next calls of `service` write every record and release without waiting for more, as
    /// before a sleep or when the supply begins to fail.
    pub fn flush(&mut self) {
        self.writer.flush();
    }

    /// The state and the counters.
    pub fn status(&self) -> SpoolStatus {
        let (Writer { stage, released, .. }, room) = (&self.writer, wire_len(self.frame_room()));
        let mut largest_record = room.saturating_sub(varint_len(room));
        if memory_len(largest_record + 1 + varint_len(largest_record + 1)) <= self.frame_room() {
            largest_record += 1;
        }
        let free_bytes = if self.is_open() { self.log.free_bytes() } else { 0 };
        SpoolStatus {
            oldest: self.oldest(),
            stored: Serial(stage.first.max(*released)),
            next: self.next_serial(),
            waiting: stage.end.saturating_sub(*released).try_into().unwrap_or(u32::MAX),
            refused: self.refused,
            dropped: self.dropped,
            damaged: self.reader.damaged,
            free_bytes: free_bytes.saturating_sub(wire_len(stage.records().len())),
            capacity_bytes: self.log.capacity(),
            largest_record,
            laps: self.log.head.sector.lap.saturating_sub(1),
            medium_errors: self.service.errors,
            fault: self.service.fault,
            is_open: self.is_open(),
        }
    }
}
