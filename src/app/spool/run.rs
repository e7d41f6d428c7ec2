//! Records in RAM, with serials that follow each other.

use core::ops::Range;

use super::format::{Batch, PREFIX, split_record};
use crate::protocol::wire::{Writer, copy_to, move_down, or_empty, wire_len};

/// They lie as they do in a frame, behind room for its prefix, so they are written from here.
pub struct Run<'m> {
    pub buffer: &'m mut [u8],
    /// Where they end in the buffer.
    len: usize,
    /// Their serials.
    pub first: u64,
    pub end: u64,
    /// The serial that was last sought, and where its record is.
    sought: u64,
    cursor: usize,
}

impl<'m> Run<'m> {
    pub fn new(buffer: &'m mut [u8]) -> Self {
        Self { buffer, len: PREFIX, first: 0, end: 0, sought: 0, cursor: PREFIX }
    }

    /// Forgets every record, and gives the next one this serial.
    pub fn restart(&mut self, serial: u64) {
        (self.first, self.end, self.sought) = (serial, serial, serial);
        (self.len, self.cursor) = (PREFIX, PREFIX);
    }

    #[inline]
    pub fn holds(&self, serial: u64) -> bool {
        self.first <= serial && serial < self.end
    }

    /// All the records, each behind its length.
    #[inline]
    pub fn records(&self) -> &[u8] {
        or_empty(self.buffer.get(PREFIX..self.len))
    }

    /// The bytes that are free.
    #[inline]
    pub fn room(&self) -> usize {
        self.buffer.len().saturating_sub(self.len)
    }

    /// Adds a record of `len` bytes, for which there is room.
    #[inline]
    pub fn push(&mut self, parts: &[&[u8]], len: usize) {
        let mut writer = Writer::after(self.buffer, self.len);
        writer.varint(wire_len(len));
        parts.iter().for_each(|part| writer.bytes(part));
        (self.len, self.end) = (writer.count(), self.end.wrapping_add(1));
    }

    /// Adds the records up to serial `end`, which are further on in the buffer.
    pub fn gather(&mut self, records: Range<usize>, end: u64) -> Option<()> {
        let distance = records.start.checked_sub(self.len)?;
        move_down(self.buffer.get_mut(self.len..records.end)?, distance);
        (self.len, self.end) = (records.end - distance, end);
        Some(())
    }

    /// Becomes a copy of the first records of another.
    pub fn copy(&mut self, other: &Self, batch: Batch) -> Option<()> {
        self.restart(other.first);
        copy_to(self.buffer.get_mut(PREFIX..)?, other.records().get(..batch.bytes)?)?;
        (self.len, self.end) = (PREFIX + batch.bytes, self.first.wrapping_add(batch.count as u64));
        Some(())
    }

    /// Forgets the first records.
    pub fn remove(&mut self, batch: Batch) {
        move_down(or_empty(self.buffer.get_mut(PREFIX..self.len)), batch.bytes);
        self.first = self.first.wrapping_add(batch.count as u64);
        self.len -= batch.bytes;
        match self.sought < self.first {
            true => (self.sought, self.cursor) = (self.first, PREFIX),
            false => self.cursor -= batch.bytes,
        }
    }

    /// Forgets those below a serial.
    #[inline]
    pub fn remove_below(&mut self, serial: u64) {
        if serial >= self.end {
            self.restart(self.end);
        } else if serial > self.first {
            self.remove(Batch::of(self.records(), (serial - self.first) as usize));
        }
    }

    /// Makes a record the one that [`get`](Self::get) gives, if it is here or is the next to come.
    #[inline]
    pub fn seek(&mut self, serial: u64) {
        if serial < self.sought {
            (self.sought, self.cursor) = (self.first, PREFIX);
        }
        if self.first <= serial && serial <= self.end {
            let rest = or_empty(self.buffer.get(self.cursor..self.len));
            self.cursor += Batch::of(rest, (serial - self.sought) as usize).bytes;
            self.sought = serial;
        }
    }

    /// The record that was sought, if it has this serial.
    #[inline]
    pub fn get(&self, serial: u64) -> Option<&[u8]> {
        let rest = self.buffer.get(self.cursor..self.len).filter(|_| self.sought == serial)?;
        Some(split_record(rest)?.0)
    }
}
