//! Frames (RFC 6455, section 5). They are read as they come, so none is ever held whole.

use core::cell::Cell;

use super::Fault;

const FINAL: u8 = 0x80;
const RESERVED: u8 = 0x70;
const MASKED: u8 = 0x80;
const CONTINUATION: u8 = 0;
const TEXT: u8 = 1;
const BINARY: u8 = Opcode::Binary as u8;
const CLOSE: u8 = Opcode::Close as u8;
const PING: u8 = 9;
const PONG: u8 = Opcode::Pong as u8;

/// The longest payload of a Ping, Pong or Close.
pub const LONGEST_CONTROL: usize = 125;

/// The kinds of frame that are sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// Bytes of the stream.
    Binary = 2,
    /// The end, with a [`close_code`].
    Close = 8,
    /// The answer to a Ping.
    Pong = 10,
}

/// The payload of the Close frame that ends a link for this cause (section 7.4.1).
pub fn close_code(cause: Option<Fault>) -> [u8; 2] {
    u16::to_be_bytes(match cause {
        None | Some(Fault::Closed) => 1000,
        Some(Fault::Text) => 1003,
        Some(_) => 1002,
    })
}

/// What comes before the payload of a frame that is a whole message.
pub struct Header {
    bytes: [u8; Self::LONGEST],
    len: usize,
}

impl Header {
    /// The most bytes that one has.
    pub const LONGEST: usize = 14;

    /// A client gives a mask, and a server none.
    pub fn new(opcode: Opcode, len: u32, mask: Option<Mask>) -> Self {
        let mut header = Self { bytes: [0; Self::LONGEST], len: 0 };
        let (first, masked) = (FINAL | opcode as u8, if mask.is_some() { MASKED } else { 0 });
        match len.to_be_bytes() {
            [0, 0, 0, short @ ..126] => header.push(&[first, masked | short]),
            [0, 0, high, low] => header.push(&[first, masked | 126, high, low]),
            [a, b, c, d] => header.push(&[first, masked | 127, 0, 0, 0, 0, a, b, c, d]),
        }
        if let Some(Mask(mask)) = mask {
            header.push(&mask.to_be_bytes());
        }
        header
    }

    fn push(&mut self, bytes: &[u8]) {
        self.bytes.iter_mut().skip(self.len).zip(bytes).for_each(|(to, from)| *to = *from);
        self.len = self.len.wrapping_add(bytes.len());
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or_default()
    }
}

/// A masking key, with the byte that is next at its top.
#[derive(Clone, Copy, Debug)]
pub struct Mask(pub u32);

impl Mask {
    /// Masks or unmasks the next byte of a payload.
    pub fn apply(&mut self, byte: u8) -> u8 {
        self.0 = self.0.rotate_left(8);
        byte ^ self.0 as u8
    }
}

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// It masks its frames.
    Client,
    /// It does not.
    Server,
}

/// The part of a frame that comes next. A number counts the bytes that it still lacks.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Opcode,
    Length,
    LongLength(u8),
    Mask(u8),
    Payload,
}

/// Takes the frames off a stream.
pub struct Decoder {
    peer: Side,
    part: Part,
    opcode: u8,
    /// The bytes of payload that are still to come.
    left: u32,
    mask: Mask,
    is_in_message: bool,
    /// Only the latest Ping needs an answer (section 5.5.3).
    ping: [u8; LONGEST_CONTROL],
    ping_len: u8,
    owes_pong: bool,
    end: Option<Fault>,
}

impl Decoder {
    /// One for the frames that `peer` sends.
    pub const fn new(peer: Side) -> Self {
        Self {
            peer,
            part: Part::Opcode,
            opcode: 0,
            left: 0,
            mask: Mask(0),
            is_in_message: false,
            ping: [0; LONGEST_CONTROL],
            ping_len: 0,
            owes_pong: false,
            end: None,
        }
    }

    /// Takes the next bytes from the peer, moves the stream's own to their start, and returns how
    /// many those are. What came before an [`end`](Self::end) is still returned.
    pub fn decode(&mut self, bytes: &mut [u8]) -> usize {
        let all = Cell::from_mut(bytes).as_slice_of_cells();
        let (mut rest, mut kept) = (all, 0_usize);
        while let (Some((first, after)), None) = (rest.split_first(), self.end) {
            if self.part == Part::Payload {
                let len = usize::try_from(self.left).unwrap_or(usize::MAX).min(rest.len());
                let (payload, after) = rest.split_at_checked(len).unwrap_or_default();
                let moved = self.take_payload(payload, all.get(kept..).unwrap_or_default());
                (rest, kept) = (after, kept.wrapping_add(moved));
            } else {
                (rest, self.end) = (after, self.take_header(first.get()).err());
            }
            if self.part == Part::Payload && self.left == 0 {
                self.finish_frame();
            }
        }
        kept
    }

    /// Why no more will come, if that is so.
    pub fn end(&self) -> Option<Fault> {
        self.end
    }

    /// The payload of a Pong that is owed, once.
    pub fn take_pong(&mut self) -> Option<&[u8]> {
        let is_owed = core::mem::take(&mut self.owes_pong);
        self.ping.get(..self.ping_len.into()).filter(|_| is_owed)
    }

    fn take_header(&mut self, byte: u8) -> Result<(), Fault> {
        let after_length = if self.peer == Side::Client { Part::Mask(4) } else { Part::Payload };
        self.part = match self.part {
            Part::Opcode => self.begin_frame(byte).map(|()| Part::Length)?,
            Part::Length if (byte & MASKED != 0) != (self.peer == Side::Client) => {
                return Err(Fault::Masking);
            }
            Part::Length => match byte & !MASKED {
                126.. if self.opcode >= CLOSE => return Err(Fault::Malformed),
                126 => Part::LongLength(2),
                127 => Part::LongLength(8),
                len => {
                    self.left = len.into();
                    after_length
                }
            },
            Part::LongLength(lacking) => {
                let [0, a, b, c] = self.left.to_be_bytes() else { return Err(Fault::Malformed) };
                self.left = u32::from_be_bytes([a, b, c, byte]);
                if lacking > 1 { Part::LongLength(lacking - 1) } else { after_length }
            }
            Part::Mask(lacking) => {
                self.mask = Mask(self.mask.0 << 8 | u32::from(byte));
                if lacking > 1 { Part::Mask(lacking - 1) } else { Part::Payload }
            }
            Part::Payload => Part::Payload,
        };
        Ok(())
    }

    fn begin_frame(&mut self, byte: u8) -> Result<(), Fault> {
        let is_final = byte & FINAL != 0;
        self.opcode = byte & 0x0F;
        match (self.opcode, self.is_in_message) {
            _ if byte & RESERVED != 0 => return Err(Fault::Malformed),
            (BINARY, false) | (CONTINUATION, true) => self.is_in_message = !is_final,
            (TEXT, _) => return Err(Fault::Text),
            (PING, _) if is_final => (self.ping_len, self.owes_pong) = (0, false),
            (PONG | CLOSE, _) if is_final => {}
            _ => return Err(Fault::Malformed),
        }
        Ok(())
    }

    /// Returns how many bytes it moved to `stream`, which starts no later than `payload`.
    fn take_payload(&mut self, payload: &[Cell<u8>], stream: &[Cell<u8>]) -> usize {
        self.left = self.left.wrapping_sub(payload.len() as u32);
        let (to, moved) = match self.opcode {
            BINARY | CONTINUATION => (stream, payload.len()),
            PING => {
                let room = self.ping.get_mut(self.ping_len.into()..).unwrap_or_default();
                self.ping_len = self.ping_len.wrapping_add(payload.len() as u8);
                (Cell::from_mut(room).as_slice_of_cells(), 0)
            }
            _ => return 0,
        };
        let mut mask = self.mask;
        to.iter().zip(payload).for_each(|(to, from)| to.set(mask.apply(from.get())));
        self.mask = mask;
        moved
    }

    fn finish_frame(&mut self) {
        self.part = Part::Opcode;
        match self.opcode {
            PING => self.owes_pong = true,
            CLOSE => self.end = Some(Fault::Closed),
            _ => {}
        }
    }
}
