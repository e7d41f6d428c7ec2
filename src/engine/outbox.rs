//! Framing, outward: gathers packets into few writes, and resumes a write that fell short.
//!
//! The end of the buffer is reserved for control packets, so that acknowledgements and pings go
//! out however much else is waiting. While a long packet passes through the front of the buffer in
//! pieces, control packets gather in the reserve, and so never interrupt it.

use core::hint::cold_path;
use core::ops::Range;

use crate::link::{LinkError, Transport, within};
use crate::protocol::wire::{copy_to, or_empty};
use crate::protocol::{PacketId, PacketType};
use crate::tuning::{hot, hot_shared, shared};

/// Encoded bytes that the link has not taken yet.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Outbox<'m> {
    is_long: bool,
    is_blocked: bool,
    buffer: &'m mut [u8],
    /// Where the reserve starts.
    limit: usize,
    /// Whole packets.
    packets: Range<usize>,
    /// Within a long packet: the piece of it that goes next.
    piece: Range<usize>,
}

impl<'m> Outbox<'m> {
    /// An empty outbox, with an eighth of `buffer` in reserve.
    pub fn new(buffer: &'m mut [u8]) -> Self {
        let limit = buffer.len() - buffer.len() / 8;
        Self { buffer, packets: 0..0, limit, piece: 0..0, is_long: false, is_blocked: false }
    }

    /// Forgets the bytes for a link that has ended.
    pub fn clear(&mut self) {
        (self.packets, self.is_long, self.is_blocked) = (0..0, false, false);
    }

    /// The size of the whole buffer.
    pub fn capacity(&self) -> usize {
        self.buffer.len()
    }

    /// The most that [`room`](Self::room) ever offers.
    #[inline]
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Whether the link has taken everything, and no long packet is open.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.packets.end == 0
    }

    /// How much of the buffer is taken.
    #[inline]
    pub fn len(&self) -> usize {
        self.packets.end
    }

    /// Whether a long packet is open.
    #[inline]
    pub fn is_long(&self) -> bool {
        self.is_long
    }

    /// Whether the last write fell short.
    #[inline]
    pub fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// Whether nothing that is added now can go out at once.
    #[inline]
    pub fn is_stuck(&self) -> bool {
        self.is_long | self.is_blocked
    }

    /// Whether ordinary packets have room for `len` more bytes.
    #[inline]
    pub fn has_room(&self, len: usize) -> bool {
        self.packets.end + len <= self.limit
    }

    /// Whether an acknowledgement fits.
    #[inline]
    pub fn has_room_for_ack(&self) -> bool {
        self.packets.end + 4 <= self.buffer.len()
    }

    /// All that is free, which [`commit`](Self::commit) then claims. Only control packets may take
    /// more of it than [`has_room`](Self::has_room) allows.
    #[apply(shared)]
    pub fn room(&mut self) -> &mut [u8] {
        or_empty(self.tail())
    }

    /// Like [`room`](Self::room), for callers that count every instruction.
    #[apply(hot)]
    pub fn tail(&mut self) -> Option<&mut [u8]> {
        self.buffer.get_mut(self.packets.end..)
    }

    /// Claims `len` bytes of the room last offered.
    #[inline]
    pub fn commit(&mut self, len: usize) {
        self.packets.end += len;
    }

    /// Claims the room last offered, but for its last `len` bytes.
    #[inline]
    pub fn commit_all_but(&mut self, len: usize) {
        self.packets.end = self.buffer.len() - len;
    }

    /// Appends bytes, and says whether they fitted.
    #[apply(hot_shared)]
    pub fn push(&mut self, bytes: &[u8]) -> bool {
        let fits = self.tail().and_then(|room| copy_to(room, bytes)).is_some();
        if fits {
            self.commit(bytes.len());
        }
        fits
    }

    /// Appends an acknowledgement that reports success, and says whether it fitted.
    #[apply(hot_shared)]
    pub fn push_ack(&mut self, kind: PacketType, id: PacketId) -> bool {
        self.push(&kind.ack(id))
    }

    /// Takes back the acknowledgement that has just been appended, and returns its identifier.
    #[inline]
    pub fn pop_ack(&mut self) -> Option<PacketId> {
        let &[_, _, high, low] = self.buffer.get(self.packets.clone())?.last_chunk()?;
        self.packets.end -= 4;
        PacketId::new(u16::from_be_bytes([high, low]))
    }

    /// Writes up to `most` bytes, once, and returns how many the link took.
    #[apply(shared)]
    pub fn flush(&mut self, link: &mut dyn Transport, most: usize) -> Result<usize, LinkError> {
        let range = if self.is_long { &mut self.piece } else { &mut self.packets };
        let bytes = or_empty(self.buffer.get(range.clone()));
        let written = write(link, bytes, most, &mut self.is_blocked)?;
        *range = if written == bytes.len() { 0..0 } else { range.start + written..range.end };
        Ok(written)
    }

    /// Like [`flush`](Self::flush), in fewer instructions, if there are whole packets and the last
    /// write left none. It is `None` if the link took them all.
    #[apply(hot)]
    pub fn flush_all(
        &mut self,
        link: &mut impl Transport,
        most: usize,
    ) -> Option<Result<usize, LinkError>> {
        let Some(bytes) = self.buffer.get(..self.packets.end).filter(|it| it.len() <= most) else {
            cold_path();
            return Some(self.flush(link, most));
        };
        let written = link.write(bytes);
        if written == Ok(bytes.len()) {
            self.packets.end = 0;
            return None;
        }
        cold_path();
        let written = written.and_then(|written| within(written, bytes.len()));
        (self.packets.start, self.is_blocked) = (written.unwrap_or(0), true);
        Some(written)
    }

    /// Declares that the last packet committed is only the start of a long one.
    pub fn open_long(&mut self) {
        self.piece = core::mem::replace(&mut self.packets, self.limit..self.limit);
        self.is_long = true;
    }

    /// Whether a long packet is open, and the link has taken all that there is of it so far.
    pub fn wants_piece(&self) -> bool {
        self.is_long && self.piece.end == 0
    }

    /// Appends more of the long packet, if it fits.
    #[apply(shared)]
    pub fn push_piece(&mut self, bytes: &[u8]) -> Option<()> {
        copy_to(self.buffer.get_mut(self.piece.end..self.limit)?, bytes)?;
        self.piece.end += bytes.len();
        Some(())
    }

    /// Writes more of the long packet from where it lies, up to `most` bytes.
    pub fn write_through(
        &mut self,
        link: &mut dyn Transport,
        bytes: &[u8],
        most: usize,
    ) -> Result<usize, LinkError> {
        write(link, bytes, most, &mut self.is_blocked)
    }

    /// Ends the long packet, and lets the control packets behind it go.
    pub fn close_long(&mut self) {
        self.is_long = false;
        if self.packets.is_empty() {
            self.packets = 0..0;
        }
    }
}

fn write(
    link: &mut dyn Transport,
    bytes: &[u8],
    most: usize,
    is_blocked: &mut bool,
) -> Result<usize, LinkError> {
    let offered = bytes.get(..most).unwrap_or(bytes);
    if offered.is_empty() {
        return Ok(0);
    }
    let written = within(link.write(offered)?, offered.len())?;
    *is_blocked = written < offered.len();
    Ok(written)
}
