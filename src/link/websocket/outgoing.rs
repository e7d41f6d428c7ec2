//! What a client sends: its request, and then one frame at a time, in the caller's buffer.

use core::cell::Cell;

use super::Fault;
use super::frame::{Header, Mask, Opcode};
use super::key::base64;
use crate::link::{LinkError, Transport, within};

const AFTER_HOST: &[u8] = b"\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: mqtt\r\nSec-WebSocket-Key: ";
/// The longest request, less its path.
const REQUEST_BYTES: usize = 448;

/// The places in the buffer of what is to be sent.
pub struct Outgoing {
    path_len: usize,
    start: usize,
    end: usize,
    random: u32,
}

impl Outgoing {
    /// Puts the path at the start of the buffer, where it stays.
    pub fn new(buffer: &mut [u8], path: &[u8], seed: u32) -> Result<Self, Fault> {
        if path.first() != Some(&b'/')
            || !path.iter().all(|it| it.is_ascii_graphic() && *it != b'#')
        {
            return Err(Fault::Path);
        }
        if buffer.len() < path.len().saturating_mul(2).saturating_add(REQUEST_BYTES) {
            return Err(Fault::BufferTooSmall);
        }
        buffer.iter_mut().zip(path).for_each(|(to, from)| *to = *from);
        Ok(Self { path_len: path.len(), start: 0, end: 0, random: seed.max(1) })
    }

    /// Marsaglia's xorshift. Masks guard proxies against scripts in browsers, and no secret.
    fn draw(&mut self) -> u32 {
        self.random ^= self.random << 13;
        self.random ^= self.random >> 17;
        self.random ^= self.random << 5;
        self.random
    }

    /// Makes the opening request, and returns its key.
    pub fn put_request(&mut self, buffer: &mut [u8], host: &[u8], port: u16) -> [u8; 24] {
        let mut nonce = [[0; 4]; 4];
        nonce.iter_mut().for_each(|part| *part = self.draw().to_be_bytes());
        let key = base64(nonce.as_flattened());

        let all = Cell::from_mut(buffer).as_slice_of_cells();
        (self.start, self.end) = (self.path_len, self.path_len);
        self.put(all, b"GET ", Mask(0));
        let path = all.get(..self.path_len).unwrap_or_default();
        self.put_each(all, path.iter().map(Cell::get));

        let digits = [10_000, 1000, 100, 10, 1].map(|unit| port.checked_div(unit).unwrap_or(0));
        let is_ipv6 = host.iter().filter(|byte| **byte == b':').count() > 1;
        let (before, after): (&[u8], &[u8]) = if is_ipv6 { (b"[", b"]") } else { (b"", b"") };
        let colon: &[u8] = if port == 0 { b"" } else { b":" };
        for part in [b" HTTP/1.1\r\nHost: ", before, host, after, colon] {
            self.put(all, part, Mask(0));
        }
        self.put_each(all, digits.iter().filter(|it| **it > 0).map(|it| b'0' + (it % 10) as u8));
        for part in [AFTER_HOST, &key, b"\r\n\r\n"] {
            self.put(all, part, Mask(0));
        }
        key
    }

    /// Makes a frame of as much of a payload as fits, and returns how much that is.
    pub fn put_frame(&mut self, buffer: &mut [u8], opcode: Opcode, payload: &[u8]) -> usize {
        let room = buffer.len().saturating_sub(self.path_len).saturating_sub(Header::LONGEST);
        let len = payload.len().min(room).min(u16::MAX.into());
        let (all, mask) = (Cell::from_mut(buffer).as_slice_of_cells(), Mask(self.draw()));
        (self.start, self.end) = (self.path_len, self.path_len);
        self.put(all, Header::new(opcode, len as u32, Some(mask)).as_bytes(), Mask(0));
        self.put(all, payload.get(..len).unwrap_or_default(), mask);
        len
    }

    fn put(&mut self, buffer: &[Cell<u8>], bytes: &[u8], mut mask: Mask) {
        self.put_each(buffer, bytes.iter().map(|byte| mask.apply(*byte)));
    }

    fn put_each(&mut self, buffer: &[Cell<u8>], bytes: impl Iterator<Item = u8>) {
        for (place, byte) in buffer.get(self.end..).unwrap_or_default().iter().zip(bytes) {
            place.set(byte);
            self.end = self.end.wrapping_add(1);
        }
    }

    /// Writes once if anything waits, and says whether all has gone.
    pub fn flush(&mut self, link: &mut dyn Transport, buffer: &[u8]) -> Result<bool, LinkError> {
        if let Some(unsent @ [_, ..]) = buffer.get(self.start..self.end) {
            self.start = self.start.wrapping_add(within(link.write(unsent)?, unsent.len())?);
        }
        Ok(self.start == self.end)
    }
}
