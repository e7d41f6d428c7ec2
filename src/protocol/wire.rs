//! The primitives that both versions share: integers, strings and the fixed header.

use core::hint::cold_path;

use super::{DecodeError, EncodeError, PacketId, PacketType, Text};
use crate::tuning::{FAVOURS_SPEED, folded, hot, hot_shared, shared};

/// The largest Variable Byte Integer, and so the largest Remaining Length.
pub const MAX_REMAINING_LENGTH: u32 = 268_435_455;
/// The most bytes that a fixed header takes.
pub const MAX_HEADER_LEN: usize = 5;

/// The bytes that `value` takes as a Variable Byte Integer.
#[apply(shared)]
pub const fn varint_len(value: u32) -> u32 {
    1 + (value >= 0x80) as u32 + (value >= 0x4000) as u32 + (value >= 0x20_0000) as u32
}

/// A length in memory as a length on the wire. One past every limit stays past it.
#[inline]
pub fn wire_len(len: usize) -> u32 {
    u32::try_from(len).unwrap_or(u32::MAX)
}

/// A length from the wire as a length in memory, where `usize` may have 16 bits.
#[inline]
pub const fn memory_len(len: u32) -> usize {
    if len as usize as u32 == len { len as usize } else { usize::MAX }
}

/// The start of every packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedHeader {
    /// The packet type and its flags.
    pub first: u8,
    /// The bytes that follow the header. The peer chose this number.
    pub remaining: u32,
}

impl FixedHeader {
    /// Splits a header from what follows it. [`DecodeError::Truncated`] asks for more bytes.
    #[apply(hot)]
    pub fn decode(bytes: &[u8]) -> Result<(Self, &[u8]), DecodeError> {
        let mut reader = Reader::new(bytes);
        let header = Self { first: reader.u8()?, remaining: reader.varint()? };
        Ok((header, reader.rest()))
    }

    /// Splits off a whole packet, if `bytes` starts with one: its first byte, its body, and what
    /// follows it.
    #[apply(hot)]
    pub fn split(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
        let (first, remaining, rest) = match *bytes {
            [first, remaining @ ..0x80, ref rest @ ..] => (first, remaining.into(), rest),
            _ => Self::decode(bytes)
                .map(|(header, rest)| (header.first, memory_len(header.remaining), rest))
                .ok()?,
        };
        rest.split_at_checked(remaining).map(|(body, rest)| (first, body, rest))
    }

    /// The packet's type, once its flags have been checked [MQTT-2.1.3-1].
    #[apply(shared)]
    pub fn packet_type(self) -> Result<PacketType, DecodeError> {
        let kind = PacketType::from_nibble(self.first >> 4).ok_or(DecodeError::PacketType)?;
        if kind == PacketType::Publish || self.first == kind.first_byte() {
            Ok(kind)
        } else {
            Err(DecodeError::Flags)
        }
    }

    /// The size of the whole packet.
    #[inline]
    pub fn packet_len(self) -> u32 {
        self.remaining.saturating_add(1 + varint_len(self.remaining))
    }
}

/// Takes fields from the front of a slice, and never reads past its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Starts at the front of `bytes`.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// What has not been read.
    #[inline]
    pub const fn rest(self) -> &'a [u8] {
        self.0
    }

    /// Whether everything has been read.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Fails unless everything has been read.
    #[inline]
    pub fn finish(self) -> Result<(), DecodeError> {
        if self.is_empty() { Ok(()) } else { Err(DecodeError::TrailingBytes) }
    }

    /// The next `len` bytes.
    #[apply(hot)]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8], DecodeError> {
        self.0.split_off(..len).ok_or(DecodeError::Truncated)
    }

    #[apply(hot)]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let (array, rest) = self.0.split_first_chunk().ok_or(DecodeError::Truncated)?;
        self.0 = rest;
        Ok(*array)
    }

    /// A byte.
    #[apply(hot)]
    pub fn u8(&mut self) -> Result<u8, DecodeError> {
        Ok(u8::from_be_bytes(self.array()?))
    }

    /// A Two Byte Integer.
    #[apply(hot)]
    pub fn u16(&mut self) -> Result<u16, DecodeError> {
        Ok(u16::from_be_bytes(self.array()?))
    }

    /// A Four Byte Integer.
    #[inline]
    pub fn u32(&mut self) -> Result<u32, DecodeError> {
        self.array().map(u32::from_be_bytes)
    }

    /// A Variable Byte Integer, in as few bytes as its value needs [MQTT-1.5.5-1].
    #[apply(hot)]
    pub fn varint(&mut self) -> Result<u32, DecodeError> {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = self.u8()?;
            value |= u32::from(byte & 0x7F) << shift;
            if byte < 0x80 && (byte > 0 || shift == 0) {
                return Ok(value);
            }
            if byte == 0 || shift == 21 {
                return Err(DecodeError::VariableByteInteger);
            }
            shift += 7;
        }
    }

    /// Binary Data.
    #[apply(hot)]
    pub fn binary(&mut self) -> Result<&'a [u8], DecodeError> {
        let len = self.u16()?;
        self.take(len.into())
    }

    /// A UTF-8 Encoded String.
    pub fn text(&mut self) -> Result<Text<'a>, DecodeError> {
        Text::new(self.binary()?).ok_or(DecodeError::Text)
    }

    /// A Packet Identifier.
    #[apply(hot)]
    pub fn packet_id(&mut self) -> Result<PacketId, DecodeError> {
        PacketId::new(self.u16()?).ok_or(DecodeError::PacketId)
    }
}

/// Appends fields to a buffer. Past the buffer's end it only counts, so that a refusal can say
/// how much room is needed.
#[derive(Debug)]
pub struct Writer<'a> {
    buffer: &'a mut [u8],
    len: usize,
    too_long: bool,
}

impl<'a> Writer<'a> {
    /// Starts at the front of `buffer`.
    #[inline]
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self::after(buffer, 0)
    }

    /// Goes on after the first `len` bytes of `buffer`.
    #[inline]
    pub fn after(buffer: &'a mut [u8], len: usize) -> Self {
        Self { buffer, len, too_long: false }
    }

    /// Starts a packet whose length [`finish_packet`](Self::finish_packet) fills in.
    #[inline]
    pub fn packet(buffer: &'a mut [u8], kind: PacketType) -> Self {
        let mut writer = Self::new(buffer);
        writer.u16(u16::from(kind.first_byte()) << 8);
        writer
    }

    /// The number of bytes so far, whether or not they fitted.
    #[inline]
    pub fn count(&self) -> usize {
        self.len
    }

    /// Bytes without a length.
    #[apply(shared)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        if let Some(room) = self.buffer.get_mut(self.len..) {
            copy_to(room, bytes);
        }
        self.len = self.len.saturating_add(bytes.len());
    }

    /// A byte, and the low `len` bytes of a word, lowest first. It may spoil the room after them.
    #[apply(hot)]
    pub(crate) fn tagged_word(&mut self, tag: u8, word: u64, len: usize) {
        let room = self.buffer.get_mut(self.len..).and_then(<[u8]>::first_chunk_mut::<9>);
        if let (true, Some([first, rest @ ..])) = (FAVOURS_SPEED, room) {
            (*first, *rest, self.len) = (tag, word.to_le_bytes(), self.len + 1 + len);
        } else {
            cold_path();
            self.u8(tag);
            self.bytes(or_empty(word.to_le_bytes().get(..len)));
        }
    }

    /// Has `write` go on with a copy of the writer. Only one that no call is given can stay in
    /// registers.
    #[inline(always)]
    pub(crate) fn in_one_go(&mut self, write: impl FnOnce(&mut Writer<'_>)) {
        if !FAVOURS_SPEED {
            return write(self);
        }
        let mut copy = Writer { buffer: self.buffer, ..*self };
        write(&mut copy);
        (self.len, self.too_long) = (copy.len, copy.too_long);
    }

    /// A byte.
    #[apply(shared)]
    pub fn u8(&mut self, value: u8) {
        self.bytes(&[value]);
    }

    /// A Two Byte Integer.
    #[apply(shared)]
    pub fn u16(&mut self, value: u16) {
        self.bytes(&value.to_be_bytes());
    }

    /// A Four Byte Integer.
    pub fn u32(&mut self, value: u32) {
        self.bytes(&value.to_be_bytes());
    }

    /// A Variable Byte Integer.
    #[apply(shared)]
    pub fn varint(&mut self, mut value: u32) {
        self.too_long |= value > MAX_REMAINING_LENGTH;
        while value >= 0x80 {
            self.u8(value as u8 | 0x80);
            value >>= 7;
        }
        self.u8(value as u8);
    }

    /// A Property Length and its list.
    pub fn list(&mut self, bytes: &[u8]) {
        self.varint(wire_len(bytes.len()));
        self.bytes(bytes);
    }

    /// Binary Data or a string, after its length.
    #[apply(shared)]
    pub fn binary(&mut self, bytes: &[u8]) {
        self.too_long |= u16::try_from(bytes.len()).is_err();
        self.u16(bytes.len() as u16);
        self.bytes(bytes);
    }

    /// The number of bytes written.
    #[inline]
    pub fn finish(self) -> Result<usize, EncodeError> {
        if self.too_long {
            Err(EncodeError::TooLong)
        } else if self.len > self.buffer.len() {
            Err(EncodeError::NoRoom { needed: self.len })
        } else {
            Ok(self.len)
        }
    }

    /// The bytes written, if they all fitted.
    #[inline]
    pub(crate) fn into_bytes(self) -> Option<&'a [u8]> {
        self.buffer.get(..self.len).filter(|_| !self.too_long)
    }

    /// Fills in the length of all from `start` on, for which one byte was left before it. It moves
    /// up if that takes more.
    #[apply(hot_shared)]
    pub fn fill_in_length(&mut self, start: usize) {
        let length = wire_len(self.len.wrapping_sub(start));
        if FAVOURS_SPEED && length < 0x80 {
            let place = self.buffer.get_mut(start.wrapping_sub(1));
            return place.into_iter().for_each(|place| *place = length as u8);
        }
        self.in_one_go(|writer| writer.fill_in_any_length(start, length));
    }

    #[apply(folded)]
    fn fill_in_any_length(&mut self, start: usize, length: u32) {
        let extra = varint_len(length) as usize - 1;
        let len = self.len.saturating_add(extra);
        move_up(or_empty(self.buffer.get_mut(start..len)), extra);
        self.len = start.wrapping_sub(1);
        self.varint(length);
        self.len = len;
    }

    /// Fills in the Remaining Length, and returns the length of the packet.
    #[inline]
    pub fn finish_packet(mut self) -> Result<usize, EncodeError> {
        self.fill_in_length(2);
        self.finish()
    }
}

/// A slice whose bounds hold by construction. An empty one stands in for what would be a panic,
/// and the hint keeps that off the usual path.
#[apply(hot)]
pub(crate) fn or_empty<S: Default>(slice: Option<S>) -> S {
    slice.unwrap_or_else(|| {
        cold_path();
        S::default()
    })
}

/// Copies `bytes` to the front of `room` if they fit, and returns the room after them.
#[apply(hot)]
pub(crate) fn copy_to<'a>(room: &'a mut [u8], bytes: &[u8]) -> Option<&'a mut [u8]> {
    let (front, rest) = room.split_at_mut_checked(bytes.len())?;
    front.copy_from_slice(bytes);
    Some(rest)
}

/// Copies `bytes` to the front of `room` if they fit, and splits the copy off.
pub(crate) fn copy_off<'a>(room: &mut &'a mut [u8], bytes: &[u8]) -> Option<&'a [u8]> {
    let place = room.split_off_mut(..bytes.len())?;
    copy_to(place, bytes);
    Some(place)
}

/// Like [`copy_to`], for topics and payloads. Most are so short that under an operating system
/// two overlapping moves cost less than a call.
#[apply(hot_shared)]
pub(crate) fn copy_run<'a>(room: &'a mut [u8], bytes: &[u8]) -> Option<&'a mut [u8]> {
    let (front, rest) = room.split_at_mut_checked(bytes.len())?;
    if FAVOURS_SPEED && (16..=32).contains(&bytes.len()) {
        *front.first_chunk_mut::<16>()? = *bytes.first_chunk()?;
        *front.last_chunk_mut::<16>()? = *bytes.last_chunk()?;
    } else {
        front.copy_from_slice(bytes);
    }
    Some(rest)
}

/// Writes a Variable Byte Integer to the front of `room` if it fits, and returns the room after it.
#[apply(hot)]
pub(super) fn put_varint(mut room: &mut [u8], mut value: u32) -> Option<&mut [u8]> {
    while value >= 0x80 {
        room = copy_to(room, &[value as u8 | 0x80])?;
        value >>= 7;
    }
    copy_to(room, &[value as u8])
}

/// Moves the items of `run` toward its end by `distance`; the last ones fall off.
// With one caller, `copy_within` is inlined even in a build for size, and its panics go.
#[inline(never)]
pub(crate) fn move_up<T: Copy>(run: &mut [T], distance: usize) {
    if let Some(kept) = run.len().checked_sub(distance) {
        run.copy_within(..kept, distance);
    }
}

/// Moves the items of `run` toward its front by `distance`; the first ones fall off.
// Not inlined, for the same reason.
#[inline(never)]
pub(crate) fn move_down<T: Copy>(run: &mut [T], distance: usize) {
    if distance <= run.len() {
        run.copy_within(distance.., 0);
    }
}
