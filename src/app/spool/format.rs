//! Format 1: the header of a sector, the frames behind it, and the records in those.

use core::ops::Range;

use super::ring::{Ring, Spot};
use super::{Geometry, SpoolFault};
use crate::engine::frame::{self, HEAD, Place};
use crate::protocol::wire::{Reader, Writer, memory_len, wire_len};

const MAGIC: u64 = u64::from_be_bytes(*b"rungmqSP");
const VERSION: u16 = 1;

/// In every version a sector starts with the magic, and a frame that starts with the version and
/// ends within this many bytes.
pub const ENVELOPE: usize = 64;
/// The bytes of a header.
pub const HEADER: usize = 48;
/// The bytes of a frame before its records.
pub const PREFIX: usize = HEAD + 12;
/// What a byte reads after an erase.
pub const ERASED: u8 = 0xFF;

/// How the queue stood when a header or a frame was written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// The serial of the record that follows.
    pub next: u64,
    /// All below this had been released.
    pub released: u64,
}

impl Mark {
    fn write(self, writer: &mut Writer<'_>) {
        writer.bytes(&self.next.to_be_bytes());
        writer.u32(self.next.saturating_sub(self.released) as u32);
    }

    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let next = u64::from_be_bytes(*reader.take(8).ok()?.first_chunk()?);
        Some(Self { next, released: next.saturating_sub(reader.u32().ok()?.into()) })
    }
}

/// What a sector starts with.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub lap: u32,
    pub mark: Mark,
    pub geometry: Geometry,
    /// No frame in the sector is larger.
    pub frame_bytes: u32,
}

fn header_place(address: u32) -> Place {
    Place { file: 0, offset: address.into() }
}

impl Header {
    /// Fills `bytes` with the header of the sector at `address`, and padding.
    pub fn write(&self, bytes: &mut [u8], address: u32) -> Option<()> {
        bytes.fill(ERASED);
        let (magic, frame) = bytes.get_mut(..HEADER)?.split_first_chunk_mut()?;
        *magic = MAGIC.to_be_bytes();
        let mut writer = Writer::after(frame, HEAD);
        writer.u16(VERSION);
        writer.u32(self.lap);
        self.mark.write(&mut writer);
        writer.u32(self.geometry.sectors);
        writer.u32(self.geometry.sector_bytes);
        writer.u16(self.geometry.word_bytes);
        writer.u32(self.frame_bytes);
        frame::seal(frame, header_place(address))
    }

    /// The header of the sector at `address`, if it is whole.
    pub fn read(bytes: &[u8], address: u32) -> Option<Result<Self, SpoolFault>> {
        let (magic, frame) = bytes.split_first_chunk()?;
        (u64::from_be_bytes(*magic) == MAGIC).then_some(())?;
        let mut reader = Reader::new(frame::open(frame, header_place(address))?);
        if reader.u16() != Ok(VERSION) {
            return Some(Err(SpoolFault::UnknownVersion));
        }
        let (lap, mark) = (reader.u32().ok()?, Mark::read(&mut reader)?);
        let (sectors, sector_bytes) = (reader.u32().ok()?, reader.u32().ok()?);
        let geometry = Geometry { sectors, sector_bytes, word_bytes: reader.u16().ok()? };
        Some(Ok(Self { lap, mark, geometry, frame_bytes: reader.u32().ok()? }))
    }

    /// Whether a cut can have left this of a header: bits that were yet to be programmed, and words
    /// that cannot be read.
    pub fn may_be_torn(bytes: &[u8]) -> bool {
        let mut pairs = MAGIC.to_be_bytes().into_iter().zip(bytes);
        pairs.all(|(wanted, &found)| found & wanted == wanted || found == 0)
    }
}

pub fn is_erased(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == ERASED)
}

/// Fills in the first [`PREFIX`] bytes of a frame, whose records follow them.
pub fn seal(frame: &mut [u8], mark: Mark, place: Place) -> Option<()> {
    mark.write(&mut Writer::after(frame, HEAD));
    frame::seal(frame, place)
}

/// The record at the front, which has its length before it, and what follows.
#[inline]
pub fn split_record(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut reader = Reader::new(bytes);
    let len = memory_len(reader.varint().ok()?);
    Some((reader.take(len).ok()?, reader.rest()))
}

/// Some records that follow each other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Batch {
    pub count: usize,
    pub bytes: usize,
}

impl Batch {
    /// Up to `most` of the whole records at the front.
    pub fn of(records: &[u8], most: usize) -> Self {
        let (mut count, mut rest) = (0, records);
        while count < most
            && let Some((_, after)) = split_record(rest)
        {
            (count, rest) = (count + 1, after);
        }
        Self { count, bytes: records.len() - rest.len() }
    }
}

/// A frame that has been found.
pub struct Found {
    /// The serial of its first record, and what was released.
    pub mark: Mark,
    /// The serial after its last.
    pub end: u64,
    /// Where its records are in the bytes that were read.
    pub records: Range<usize>,
}

/// Looks for frames in what has been read from a sector, at each word that is not part of one.
#[derive(Clone, Copy)]
pub struct Sweep {
    /// Where the bytes were read, and where in the sector frames must end.
    from: Spot,
    limit: u32,
    at: usize,
}

impl Sweep {
    pub fn new(from: Spot, limit: u32) -> Self {
        Self { from, limit, at: 0 }
    }

    /// How many bytes to read.
    pub fn len(&self, ring: &Ring) -> usize {
        memory_len(self.limit.saturating_sub(self.from.offset).min(ring.frame_bytes))
    }

    /// Where it has got to.
    pub fn spot(&self) -> Spot {
        Spot { offset: self.from.offset.saturating_add(wire_len(self.at)), ..self.from }
    }

    /// The next frame, unless the rest must be read afresh.
    pub fn next(&mut self, bytes: &[u8], ring: &Ring) -> Option<Found> {
        let word = usize::from(ring.geometry.word_bytes);
        loop {
            let (rest, spot) = (bytes.get(self.at..)?, self.spot());
            let room = self.limit.checked_sub(spot.offset).filter(|&room| room > 0)?;
            let sizes = PREFIX as u64..=room.min(ring.frame_bytes).into();
            if rest.len() < PREFIX && !sizes.is_empty() {
                return None;
            }
            let Some(size) = frame::size(rest).filter(|size| sizes.contains(size)) else {
                self.at += word;
                continue;
            };
            let Some(body) = frame::open(rest.get(..size as usize)?, ring.place(spot)) else {
                // One wasted checksum is enough for a step.
                self.at += word;
                return None;
            };
            let (mut reader, start) = (Reader::new(body), self.at + PREFIX);
            self.at += memory_len(ring.padded(size as usize));
            let (mark, batch) = (Mark::read(&mut reader)?, Batch::of(reader.rest(), usize::MAX));
            let end = mark.next.saturating_add(batch.count as u64);
            return Some(Found { mark, end, records: start..start + batch.bytes });
        }
    }
}
