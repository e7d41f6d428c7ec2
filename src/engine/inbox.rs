//! Framing, inward: puts packets together from whatever pieces the link delivers.

use crate::link::{LinkError, Transport, within};
use crate::protocol::DecodeError;
use crate::protocol::wire::{FixedHeader, memory_len, move_down, or_empty, wire_len};
use crate::tuning::hot;

/// What the front of an [`Inbox`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// Less than a packet: more must be read.
    Partial,
    /// A whole packet.
    Whole,
    /// As much as fills the buffer, of a packet that is longer; see [`Inbox::open_long`].
    Long,
}

/// One step through a long packet.
#[derive(Debug)]
pub struct Piece<'a> {
    /// The part of the body that was pinned.
    pub pinned: &'a [u8],
    /// The next bytes after those given so far.
    pub bytes: &'a [u8],
    /// The bytes of the packet still to come after these.
    pub left: u32,
}

/// Received bytes that have not been handled yet.
#[derive(Debug)]
pub struct Inbox<'m> {
    buffer: &'m mut [u8],
    first_len: usize,
    start: usize,
    end: usize,
    /// Within a long packet: the bytes kept at the front of the buffer, and those still to give.
    pinned: usize,
    left: u32,
}

impl<'m> Inbox<'m> {
    /// An empty inbox, whose [`first_room`](Self::first_room) is at most `most` bytes.
    pub fn new(buffer: &'m mut [u8], most: usize) -> Self {
        Self { first_len: most.min(buffer.len()), buffer, start: 0, end: 0, pinned: 0, left: 0 }
    }

    /// Forgets the bytes of a link that has ended.
    pub fn clear(&mut self) {
        (self.start, self.end, self.pinned, self.left) = (0, 0, 0, 0);
    }

    /// The largest packet that it holds whole.
    pub fn capacity(&self) -> usize {
        self.buffer.len()
    }

    /// Whether every byte read has been handled.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// Whether the last read used all the room, so that the link may hold more.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.end == self.buffer.len()
    }

    /// Whether a long packet is open.
    #[inline]
    pub fn is_long(&self) -> bool {
        self.left != 0
    }

    /// The room for a read into an inbox that is empty and between packets.
    #[apply(hot)]
    pub fn first_room(&mut self) -> &mut [u8] {
        or_empty(self.buffer.get_mut(..self.first_len))
    }

    /// Takes in what was read into the [`first_room`](Self::first_room).
    #[apply(hot)]
    pub fn accept_first(&mut self, len: usize) -> Result<(), LinkError> {
        (self.start, self.end) = (0, within(len, self.first_len)?);
        Ok(())
    }

    /// How much that was.
    #[apply(hot)]
    pub fn filled_len(&self) -> usize {
        self.end
    }

    /// Whether it was all of that room, so that the link may hold more.
    #[apply(hot)]
    pub fn filled_first_room(&self) -> bool {
        self.end == self.first_len
    }

    /// Reads up to `most` bytes after those that it holds, which are less than a packet.
    pub fn fill(&mut self, link: &mut dyn Transport, most: usize) -> Result<usize, LinkError> {
        let front = if self.is_long() { self.pinned } else { 0 };
        self.slide_to(front);
        let room = or_empty(self.buffer.get_mut(self.end..));
        let len = most.min(room.len());
        let read = within(link.read(room.get_mut(..len).unwrap_or_default())?, len)?;
        self.end += read;
        Ok(read)
    }

    fn slide_to(&mut self, front: usize) {
        let distance = self.start - front;
        if distance > 0 {
            move_down(or_empty(self.buffer.get_mut(front..self.end)), distance);
            (self.start, self.end) = (front, self.end - distance);
        }
    }

    /// The bytes that have not been handled.
    #[apply(hot)]
    pub fn held(&self) -> &[u8] {
        or_empty(self.buffer.get(self.start..self.end))
    }

    /// Counts all but the last `len` of those as handled.
    #[apply(hot)]
    pub fn keep(&mut self, len: usize) {
        self.start = self.end - len;
    }

    /// What comes next. After an error the stream has no boundaries left to find.
    pub fn peek(&self) -> Result<Frame, DecodeError> {
        let held = self.held();
        let (header, body) = match FixedHeader::decode(held) {
            Err(DecodeError::Truncated) => return Ok(Frame::Partial),
            other => other?,
        };
        // A stray byte shows here at once, before the length that follows it is awaited.
        header.packet_type()?;
        Ok(if wire_len(body.len()) >= header.remaining {
            Frame::Whole
        } else if held.len() == self.buffer.len() {
            Frame::Long
        } else {
            Frame::Partial
        })
    }

    /// Takes a [`Frame::Whole`], and returns its header and body.
    pub fn take_packet(&mut self) -> Result<(FixedHeader, &[u8]), DecodeError> {
        let held = or_empty(self.buffer.get(self.start..self.end));
        let (first, body, rest) = FixedHeader::split(held).ok_or(DecodeError::Truncated)?;
        self.start = self.end - rest.len();
        Ok((FixedHeader { first, remaining: wire_len(body.len()) }, body))
    }

    /// Goes on from a [`Frame::Long`]: keeps the first `pinned` bytes of its body, which must be
    /// fewer than were shown, and hands out the rest through [`next_piece`](Self::next_piece).
    pub fn open_long(&mut self, header: FixedHeader, pinned: usize) {
        self.start = memory_len(header.packet_len() - header.remaining);
        self.slide_to(0);
        (self.pinned, self.start) = (pinned, pinned);
        self.left = header.remaining - wire_len(pinned);
    }

    /// The bytes at hand of the open long packet.
    pub fn next_piece(&mut self) -> Piece<'_> {
        let start = self.start;
        let len = (self.end - start).min(memory_len(self.left));
        self.start += len;
        self.left -= wire_len(len);
        Piece {
            pinned: or_empty(self.buffer.get(..self.pinned)),
            bytes: or_empty(self.buffer.get(start..self.start)),
            left: self.left,
        }
    }
}
