//! Framing, inward: puts packets together from whatever pieces the link delivers.

use crate::link::{LinkError, Transport};
use crate::protocol::DecodeError;
use crate::protocol::wire::{FixedHeader, memory_len, move_down, wire_len};

/// What the front of an [`Inbox`] holds.
#[derive(Debug)]
pub enum Frame<'a> {
    /// Less than a packet: more must be read.
    Partial,
    /// A packet, now taken from the inbox, with its body.
    Whole(FixedHeader, &'a [u8]),
    /// A packet that the buffer cannot hold, with as much of its body as fills the buffer. It
    /// stays until [`Inbox::open_long`].
    Long(FixedHeader, &'a [u8]),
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
    start: usize,
    end: usize,
    /// Within a long packet: the bytes kept at the front of the buffer, and those still to give.
    pinned: usize,
    left: u32,
}

impl<'m> Inbox<'m> {
    /// An empty inbox.
    pub fn new(buffer: &'m mut [u8]) -> Self {
        Self { buffer, start: 0, end: 0, pinned: 0, left: 0 }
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

    /// Reads up to `most` bytes into an inbox that is empty and between packets.
    #[inline]
    pub fn fill_empty(
        &mut self,
        link: &mut (impl Transport + ?Sized),
        most: usize,
    ) -> Result<usize, LinkError> {
        let room = most.min(self.buffer.len());
        let read = link.read(self.buffer.get_mut(..room).unwrap_or_default())?;
        if read > 0 {
            (self.start, self.end) = (0, read.min(self.buffer.len()));
        }
        Ok(read)
    }

    /// Reads up to `most` bytes after those that it holds, which are less than a packet.
    pub fn fill(&mut self, link: &mut dyn Transport, most: usize) -> Result<usize, LinkError> {
        let front = if self.is_long() { self.pinned } else { 0 };
        self.slide_to(front);
        let room = self.buffer.get_mut(self.end..).unwrap_or_default();
        let len = most.min(room.len());
        let read = link.read(room.get_mut(..len).unwrap_or_default())?.min(len);
        self.end += read;
        Ok(read)
    }

    fn slide_to(&mut self, front: usize) {
        let distance = self.start - front;
        if distance > 0 {
            move_down(self.buffer.get_mut(front..self.end).unwrap_or_default(), distance);
            (self.start, self.end) = (front, self.end - distance);
        }
    }

    /// The next packet. After an error the stream has no boundaries left to find.
    #[inline]
    pub fn next_frame(&mut self) -> Result<Frame<'_>, DecodeError> {
        let held = self.buffer.get(self.start..self.end).unwrap_or_default();
        let (header, rest) = match FixedHeader::decode(held) {
            Err(DecodeError::Truncated) => return Ok(Frame::Partial),
            other => other?,
        };
        Ok(match rest.split_at_checked(memory_len(header.remaining)) {
            Some((body, after)) => {
                self.start = self.end - after.len();
                Frame::Whole(header, body)
            }
            None if held.len() == self.buffer.len() => Frame::Long(header, rest),
            // A stray byte shows here at once, before the length that follows it is awaited.
            None => header.packet_type().map(|_| Frame::Partial)?,
        })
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
            pinned: self.buffer.get(..self.pinned).unwrap_or_default(),
            bytes: self.buffer.get(start..self.start).unwrap_or_default(),
            left: self.left,
        }
    }
}
