//! Framing, outward: gathers packets into few writes, and resumes a write that fell short.
//!
//! The end of the buffer is reserved for control packets, so that acknowledgements and pings go
//! out however much else is waiting. While a long packet passes through the front of the buffer in
//! pieces, control packets gather in the reserve, and so never interrupt it.

use core::hint::cold_path;
use core::ops::Range;

use crate::link::{LinkError, Transport, within};
use crate::protocol::wire::{copy_to, or_empty};
use crate::tuning::{hot, shared};

/// Encoded bytes that the link has not taken yet.
#[derive(Debug)]
pub struct Outbox<'m> {
    buffer: &'m mut [u8],
    /// Whole packets.
    packets: Range<usize>,
    /// Where the reserve starts.
    limit: usize,
    /// Within a long packet: the piece of it that goes next.
    piece: Option<Range<usize>>,
    is_blocked: bool,
}

impl<'m> Outbox<'m> {
    /// An empty outbox, with an eighth of `buffer` in reserve.
    pub fn new(buffer: &'m mut [u8]) -> Self {
        let limit = buffer.len() - buffer.len() / 8;
        Self { buffer, packets: 0..0, limit, piece: None, is_blocked: false }
    }

    /// Forgets the bytes for a link that has ended.
    pub fn clear(&mut self) {
        (self.packets, self.piece, self.is_blocked) = (0..0, None, false);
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
        self.piece.is_some()
    }

    /// Whether the last write fell short.
    #[inline]
    pub fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// Room for ordinary packets, which [`commit`](Self::commit) then claims.
    #[apply(shared)]
    pub fn room(&mut self) -> &mut [u8] {
        or_empty(self.buffer.get_mut(self.packets.end..self.limit))
    }

    /// Room for control packets, the reserve included.
    #[inline]
    pub fn control_room(&mut self) -> &mut [u8] {
        or_empty(self.buffer.get_mut(self.packets.end..))
    }

    /// Whether [`room`](Self::room) has `len` bytes.
    #[inline]
    pub fn has_room(&self, len: usize) -> bool {
        self.packets.end + len <= self.limit
    }

    /// Whether an acknowledgement fits.
    #[inline]
    pub fn has_room_for_ack(&self) -> bool {
        self.packets.end + 4 <= self.buffer.len()
    }

    /// Claims `len` bytes of the room last offered.
    #[inline]
    pub fn commit(&mut self, len: usize) {
        self.packets.end += len;
    }

    /// Like [`control_room`](Self::control_room), for callers that count every instruction.
    #[apply(hot)]
    pub fn tail(&mut self) -> Option<&mut [u8]> {
        self.buffer.get_mut(self.packets.end..)
    }

    /// Appends a small control packet, and says whether it fitted.
    #[apply(hot)]
    pub fn push_control(&mut self, packet: &[u8]) -> bool {
        let fits = self.tail().and_then(|room| copy_to(room, packet)).is_some();
        if fits {
            self.commit(packet.len());
        }
        fits
    }

    /// Writes up to `most` bytes of the whole packets, and returns how many the link took. No long
    /// packet may be open.
    #[apply(hot)]
    pub fn flush(
        &mut self,
        link: &mut (impl Transport + ?Sized),
        most: usize,
    ) -> Result<usize, LinkError> {
        let Some(bytes) = self.buffer.get(self.packets.clone()) else { return Ok(0) };
        if bytes.len() > most {
            cold_path();
            let written = write(link, bytes, most, &mut self.is_blocked)?;
            self.packets.start += written;
            return Ok(written);
        }
        let written = link.write(bytes)?;
        if written != bytes.len() {
            cold_path();
            within(written, bytes.len())?;
            (self.packets.start, self.is_blocked) = (self.packets.start + written, true);
            return Ok(written);
        }
        (self.packets, self.is_blocked) = (0..0, false);
        Ok(bytes.len())
    }

    /// Declares that the last packet committed is only the start of a long one.
    pub fn open_long(&mut self) {
        self.piece = Some(core::mem::replace(&mut self.packets, self.limit..self.limit));
    }

    /// Whether bytes of the long packet are still in the buffer.
    pub fn holds_piece(&self) -> bool {
        self.piece.as_ref().is_some_and(|piece| !piece.is_empty())
    }

    /// Appends more of the long packet, and says whether it fitted.
    pub fn push_piece(&mut self, bytes: &[u8]) -> bool {
        let Some(piece) = &mut self.piece else { return false };
        let room = or_empty(self.buffer.get_mut(piece.end..self.limit));
        let fits = copy_to(room, bytes).is_some();
        if fits {
            piece.end += bytes.len();
        }
        fits
    }

    /// Writes the piece in the buffer, up to `most` bytes.
    pub fn flush_piece(
        &mut self,
        link: &mut dyn Transport,
        most: usize,
    ) -> Result<usize, LinkError> {
        let Some(piece) = &mut self.piece else { return Ok(0) };
        let bytes = or_empty(self.buffer.get(piece.clone()));
        let written = write(link, bytes, most, &mut self.is_blocked)?;
        *piece = if written == bytes.len() { 0..0 } else { piece.start + written..piece.end };
        Ok(written)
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
        self.piece = None;
        if self.packets.is_empty() {
            self.packets = 0..0;
        }
    }
}

#[inline(never)]
fn write(
    link: &mut (impl Transport + ?Sized),
    bytes: &[u8],
    most: usize,
    is_blocked: &mut bool,
) -> Result<usize, LinkError> {
    let offered = bytes.get(..most).unwrap_or(bytes);
    let written = within(link.write(offered)?, offered.len())?;
    *is_blocked = written < offered.len();
    Ok(written)
}
