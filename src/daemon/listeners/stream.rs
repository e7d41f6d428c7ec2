//! A link's bytes. No call waits, and an idle link of plain TCP holds no buffer.

use std::io;
use std::net::Shutdown;
use std::os::fd::{AsRawFd, RawFd};

use socket2::Socket;

use super::layers::Layers;
use super::report;
use super::seats::Seat;
use super::speech::Speech;
use super::wire::{Ended, Wire};

pub struct Stream {
    wire: Wire,
    layers: Option<Box<Layers>>,
    has_spoken: bool,
    /// It is given up after the socket has closed.
    _seat: Option<Seat>,
}

impl Stream {
    /// MQTT straight on any stream socket.
    pub fn plain(socket: Socket) -> io::Result<Self> {
        Ok(Self::new(Wire::new(socket)?, None, None))
    }

    pub(super) fn new(wire: Wire, layers: Option<Box<Layers>>, seat: Option<Seat>) -> Self {
        Self { wire, layers, has_spoken: false, _seat: seat }
    }

    /// What to watch, by edges. A new stream is read once before any edge.
    pub fn descriptor(&self) -> RawFd {
        self.wire.socket.as_raw_fd()
    }

    /// Moves waiting MQTT bytes into `buffer`, which holds at least 64 kB. It returns how many, and
    /// whether another read may bring more without a new edge.
    #[inline]
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<(usize, bool), Ended> {
        let (len, has_more) = match &mut self.layers {
            None => self.wire.read(buffer)?,
            Some(layers) => layers.read(&mut self.wire, buffer)?,
        };
        if !self.has_spoken && len > 0 {
            self.hear_first(&buffer[..len])?;
        }
        Ok((len, has_more))
    }

    #[cold]
    fn hear_first(&mut self, bytes: &[u8]) -> Result<(), Ended> {
        self.has_spoken = true;
        Speech::Mqtt.check(bytes).map_err(|cause| {
            report::link_failed(&self.wire, &cause.to_string());
            Ended
        })
    }

    /// Takes all of some MQTT bytes. What the socket does not take waits here.
    #[inline]
    pub fn send(&mut self, bytes: &[u8]) -> Result<(), Ended> {
        match &mut self.layers {
            None => self.wire.send(bytes),
            Some(layers) => layers.send(&mut self.wire, bytes),
        }
    }

    /// Whether bytes wait for the socket.
    pub fn is_blocked(&self) -> bool {
        self.wire.is_blocked()
    }

    /// Writes the bytes that wait. After an error none do.
    pub fn unblock(&mut self) -> Result<(), Ended> {
        self.wire.unblock()?;
        self.layers.as_mut().map_or(Ok(()), |layers| layers.answer_ping(&mut self.wire))
    }

    /// Ends its output. Input that is left unread would make dropping it a reset, which may overtake
    /// the last write.
    pub fn close(&mut self, buffer: &mut [u8]) {
        if let Some(layers) = &mut self.layers {
            if let Some(cause) = layers.fault() {
                report::link_failed(&self.wire, &cause);
            }
            layers.part(&mut self.wire);
        }
        let _ = self.wire.socket.shutdown(Shutdown::Write);
        let _ = self.wire.read(buffer);
    }
}
