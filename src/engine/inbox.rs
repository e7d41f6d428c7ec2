//! Framing, inward: puts packets together from whatever pieces the link delivers.
//!
//! A packet that is longer than the buffer passes through it. Its start stays where it is, and
//! each time the buffer is full, the owner handles the end and lets that [`pass`](Inbox::pass).

use crate::link::{LinkError, Transport, within};
use crate::protocol::wire::{FixedHeader, memory_len, move_down, or_empty, wire_len};
use crate::protocol::{DecodeError, PacketType};
use crate::tuning::{hot, shared};

/// A packet, or as much of a long one as the buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// Its type.
    pub kind: PacketType,
    /// Its first byte.
    pub first: u8,
    /// The size of all of it.
    pub size: u32,
    /// Its body, but for the bytes that have passed or are still to come.
    pub body: &'a [u8],
    /// How many have passed.
    pub passed: u32,
    /// How many are still to come.
    pub left: u32,
}

/// Where an [`Inbox`] stands in its buffer.
#[derive(Debug, Default)]
pub struct Cursor {
    start: usize,
    end: usize,
    passed: u32,
}

impl Cursor {
    /// Counts the last `len` bytes of a [`Frame`] that has some `left` as handled.
    pub fn pass(&mut self, len: usize) {
        self.end -= len;
        self.passed += wire_len(len);
    }
}

/// Received bytes that have not been handled yet.
#[derive(Debug, Default)]
pub struct Inbox<'m> {
    buffer: &'m mut [u8],
    at: Cursor,
}

impl<'m> Inbox<'m> {
    /// An empty inbox.
    pub fn new(buffer: &'m mut [u8]) -> Self {
        Self { buffer, at: Cursor::default() }
    }

    /// Forgets the bytes of a link that has ended.
    pub fn clear(&mut self) {
        self.at = Cursor::default();
    }

    /// The largest packet that it holds whole.
    pub fn capacity(&self) -> usize {
        self.buffer.len()
    }

    /// Whether every byte read has been handled.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.at.start == self.at.end
    }

    /// How far the last read filled the buffer.
    #[inline]
    pub fn filled_len(&self) -> usize {
        self.at.end
    }

    /// Whether a long packet is passing.
    #[inline]
    pub fn is_long(&self) -> bool {
        self.at.passed != 0
    }

    /// The room for a read of up to `most` bytes, at most its capacity, into an empty inbox.
    #[apply(hot)]
    pub fn first_room(&mut self, most: usize) -> &mut [u8] {
        or_empty(self.buffer.get_mut(..most))
    }

    /// Takes in what was read into the [`first_room`](Self::first_room).
    #[apply(hot)]
    pub fn accept_first(&mut self, len: usize) {
        (self.at.start, self.at.end) = (0, len);
    }

    /// Reads up to `most` bytes after those that it holds, which are less than a [`Frame`].
    #[apply(shared)]
    pub fn fill(&mut self, link: &mut dyn Transport, most: usize) -> Result<usize, LinkError> {
        let Cursor { start, end, .. } = &mut self.at;
        if *start > 0 {
            move_down(or_empty(self.buffer.get_mut(..*end)), *start);
            (*start, *end) = (0, *end - *start);
        }
        let room = or_empty(self.buffer.get_mut(*end..));
        let len = most.min(room.len());
        let read = within(link.read(or_empty(room.get_mut(..len)))?, len)?;
        *end += read;
        Ok(read)
    }

    /// The bytes that have not been handled.
    #[apply(hot)]
    pub fn held(&self) -> &[u8] {
        or_empty(self.buffer.get(self.at.start..self.at.end))
    }

    /// Counts all but the last `len` of those as handled.
    #[apply(hot)]
    pub fn keep(&mut self, len: usize) {
        self.at.start = self.at.end - len;
    }

    /// Takes the next frame, whose packet counts as handled unless some of it is `left`.
    /// [`DecodeError::Truncated`] asks for more bytes. After any other error, the stream has no
    /// boundaries left to find.
    #[inline]
    pub fn take(&mut self) -> Result<(Frame<'_>, &mut Cursor), DecodeError> {
        let Self { buffer, at } = self;
        let held = or_empty(buffer.get(at.start..at.end));
        let (header, mut body) = FixedHeader::decode(held)?;
        // A stray byte shows here at once, before the length that follows it is awaited.
        let (kind, first) = (header.packet_type()?, header.first);
        let size = header.remaining + wire_len(held.len() - body.len());
        let (passed, due) = (at.passed, header.remaining - at.passed);
        if let Some((whole, rest)) = body.split_at_checked(memory_len(due)) {
            (body, at.start, at.passed) = (whole, at.end - rest.len(), 0);
        } else if held.len() < buffer.len() {
            return Err(DecodeError::Truncated);
        }
        Ok((Frame { kind, first, size, body, passed, left: due - wire_len(body.len()) }, at))
    }
}
