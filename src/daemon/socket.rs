//! One link. Bytes pass through the server's buffer, and only what is left over stays here.

use std::io::{ErrorKind, Read, Write};

use mio::net::TcpStream;
use rungmq::broker::{Hooks, Hub, Link};
use rungmq::engine::store::Grown;

pub struct Socket {
    pub link: Link,
    stream: TcpStream,
    /// The start of a packet, or input that the hub has paused.
    unhandled: Vec<u8>,
    /// What the last write left.
    unsent: Vec<u8>,
    /// Readiness is reported once, so it is remembered until a read falls short.
    pub has_input: bool,
    /// Whether the peer has closed, which only a further read confirms.
    pub is_ending: bool,
    pub is_paused: bool,
    /// Whether it is in the server's list of those to read.
    pub is_listed: bool,
    /// Whether a write has failed. What the peer sent before that is still to be read.
    is_deaf: bool,
}

/// The link has ended.
pub struct Ended;

impl Socket {
    pub fn new(link: Link, stream: TcpStream) -> Self {
        Self {
            link,
            stream,
            unhandled: Vec::new(),
            unsent: Vec::new(),
            has_input: false,
            is_ending: false,
            is_paused: false,
            is_listed: false,
            is_deaf: false,
        }
    }

    /// Reads once, and gives the hub all that it has not handled.
    pub fn read(
        &mut self,
        hub: &mut Hub<Grown>,
        hooks: &mut dyn Hooks,
        buffer: &mut [u8],
    ) -> Result<(), Ended> {
        let is_short = self.unhandled.len() <= buffer.len() / 2;
        let start = if is_short { self.unhandled.len() } else { 0 };
        let end = match self.stream.read(&mut buffer[start..]) {
            Ok(len @ 1..) => start + len,
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            Err(error) if error.kind() == ErrorKind::WouldBlock && !self.is_deaf => {
                self.has_input = false;
                return Ok(());
            }
            _ => return Err(Ended),
        };
        self.has_input = end == buffer.len() || self.is_ending;
        if is_short {
            buffer[..start].copy_from_slice(&self.unhandled);
            let taken = hub.receive(self.link, &buffer[..end], hooks);
            (self.unhandled, self.is_paused) = (buffer[taken.len..end].to_vec(), taken.is_paused);
        } else {
            self.unhandled.try_reserve(end).map_err(|_| Ended)?;
            self.unhandled.extend_from_slice(&buffer[..end]);
            self.offer(hub, hooks);
        }
        Ok(())
    }

    /// Gives the hub what it has not handled.
    pub fn offer(&mut self, hub: &mut Hub<Grown>, hooks: &mut dyn Hooks) {
        let taken = hub.receive(self.link, &self.unhandled, hooks);
        if taken.len > 0 {
            self.unhandled = self.unhandled[taken.len..].to_vec();
        }
        self.is_paused = taken.is_paused;
    }

    /// Whether it waits for the peer to take more.
    pub fn is_blocked(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// Writes what the last write left.
    pub fn unblock(&mut self) {
        let unsent = std::mem::take(&mut self.unsent);
        self.send(&unsent);
    }

    /// Writes once, unless it is blocked.
    pub fn write(&mut self, hub: &mut Hub<Grown>, hooks: &mut dyn Hooks, buffer: &mut [u8]) {
        if !self.is_blocked() {
            let len = hub.transmit(self.link, buffer, hooks);
            self.send(&buffer[..len]);
        }
    }

    fn send(&mut self, bytes: &[u8]) {
        if bytes.is_empty() || self.is_deaf {
            return;
        }
        match self.stream.write(bytes) {
            Ok(len) => self.unsent = bytes[len..].to_vec(),
            Err(error) if error.kind() == ErrorKind::WouldBlock => self.unsent = bytes.to_vec(),
            Err(_) => (self.is_deaf, self.is_ending, self.has_input) = (true, true, true),
        }
    }

    /// Closes it. Input that is left unread would make that a reset, which may overtake the last write.
    pub fn close(mut self, buffer: &mut [u8]) {
        if !self.is_ending {
            let _ = self.stream.read(buffer);
        }
    }
}
