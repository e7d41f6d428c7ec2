//! What lies between MQTT and the socket: TLS, WebSocket's frames, or both.

use std::io::{ErrorKind, IoSlice, Read, Write};

use rungmq::link::websocket::Fault;
use rungmq::link::websocket::frame::{Decoder, Header, Opcode, Side, close_code};
use rustls::ServerConnection;

use super::tls;
use super::wire::{Ended, Wire};

/// More than rustls holds of an unfinished record, which one more byte may turn into plaintext.
const HELD_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Layers {
    pub tls: Option<Box<ServerConnection>>,
    frames: Option<Decoder>,
    /// What came right behind the handshake, already decrypted.
    early: Vec<u8>,
    /// What the socket has brought, which bounds a handshake.
    pub bytes_read: usize,
    has_ended: bool,
    tls_error: Option<Box<rustls::Error>>,
}

impl Layers {
    /// Ends the handshake.
    pub fn begin(&mut self, has_frames: bool, early: Vec<u8>) {
        (self.frames, self.early) = (has_frames.then(|| Decoder::new(Side::Client)), early);
    }

    /// As [`Stream::read`](super::Stream::read). All that came before the end is returned first.
    pub fn read(&mut self, wire: &mut Wire, buffer: &mut [u8]) -> Result<(usize, bool), Ended> {
        let bytes_before = self.bytes_read;
        let (mut len, has_more) = if !self.early.is_empty() {
            let early = std::mem::take(&mut self.early);
            buffer.get_mut(..early.len()).ok_or(Ended)?.copy_from_slice(&early);
            (early.len(), true)
        } else if self.has_ended {
            return Err(Ended);
        } else {
            self.receive(wire, buffer)?
        };
        if let Some(frames) = &mut self.frames {
            len = frames.decode(&mut buffer[..len]);
            self.has_ended |= frames.end().is_some();
            // A peer that no longer listens may still have sent something.
            let _ = self.answer_ping(wire);
        }
        // Bytes that yield no MQTT must not hide a close that is right behind them.
        let was_all_overhead = len == 0 && self.bytes_read != bytes_before;
        Ok((len, has_more || self.has_ended || was_all_overhead))
    }

    /// One read of the socket. Records land behind enough room for all of their plaintext.
    fn receive(&mut self, wire: &mut Wire, buffer: &mut [u8]) -> Result<(usize, bool), Ended> {
        let start = if self.tls.is_some() { (buffer.len() + HELD_BYTES) / 2 } else { 0 };
        let (plain, raw) = buffer.split_at_mut(start);
        let (raw_len, has_more) = wire.read(raw)?;
        self.bytes_read = self.bytes_read.wrapping_add(raw_len);
        let len = self.decrypt(&raw[..raw_len], plain).unwrap_or(raw_len);
        let _ = self.flush(wire);
        Ok((len, has_more))
    }

    /// Returns the length of the plaintext, if there is TLS.
    fn decrypt(&mut self, mut records: &[u8], plain: &mut [u8]) -> Option<usize> {
        let (tls, mut len) = (self.tls.as_mut()?, 0);
        while !records.is_empty() && !self.has_ended {
            self.has_ended = !matches!(tls.read_tls(&mut records), Ok(1..));
            if let Err(error) = tls.process_new_packets() {
                (self.has_ended, self.tls_error) = (true, Some(error.into()));
            }
            let is_over = loop {
                match tls.reader().read(&mut plain[len..]) {
                    Ok(count @ 1..) => len += count,
                    Err(error) if error.kind() == ErrorKind::WouldBlock => break false,
                    _ => break true,
                }
            };
            self.has_ended |= is_over;
        }
        Some(len)
    }

    pub fn send(&mut self, wire: &mut Wire, bytes: &[u8]) -> Result<(), Ended> {
        self.send_as(Opcode::Binary, wire, bytes)
    }

    fn send_as(&mut self, opcode: Opcode, wire: &mut Wire, bytes: &[u8]) -> Result<(), Ended> {
        let header = Header::new(opcode, bytes.len().try_into().map_err(|_| Ended)?, None);
        let header = if self.frames.is_some() { header.as_bytes() } else { &[] };
        let parts = [IoSlice::new(header), IoSlice::new(bytes)];
        match &mut self.tls {
            Some(tls) => tls.writer().write_vectored(&parts),
            None => wire.write_vectored(&parts),
        }
        .map_err(|_| Ended)?;
        self.flush(wire)
    }

    fn flush(&mut self, wire: &mut Wire) -> Result<(), Ended> {
        while let Some(tls) = self.tls.as_mut().filter(|tls| tls.wants_write()) {
            tls.write_tls(wire).map_err(|_| Ended)?;
        }
        Ok(())
    }

    /// A Pong waits while the socket is full, so a peer that pings and never reads costs nothing.
    pub fn answer_ping(&mut self, wire: &mut Wire) -> Result<(), Ended> {
        let frames = self.frames.as_mut().filter(|_| !wire.is_blocked());
        let pong = frames.and_then(Decoder::take_pong).map(<[u8]>::to_vec);
        pong.map_or(Ok(()), |pong| self.send_as(Opcode::Pong, wire, &pong))
    }

    /// What the peer did wrong, if that is why the link ends.
    pub fn fault(&self) -> Option<String> {
        let in_frames = self.frames.as_ref().and_then(Decoder::end);
        let in_frames = in_frames.filter(|fault| *fault != Fault::Closed).map(|it| it.to_string());
        in_frames.or_else(|| self.tls_error.as_deref().map(tls::explain))
    }

    /// Says goodbye in each layer, as far as the socket takes it at once.
    pub fn part(&mut self, wire: &mut Wire) {
        if let Some(code) = self.frames.as_ref().map(|frames| close_code(frames.end())) {
            let _ = self.send_as(Opcode::Close, wire, &code);
        }
        if let Some(tls) = self.tls.as_mut().filter(|tls| !tls.is_handshaking()) {
            tls.send_close_notify();
        }
        let _ = self.flush(wire);
    }
}
