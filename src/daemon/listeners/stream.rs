//! A link's bytes. No call waits, and an idle link holds no buffer.

use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsRawFd, RawFd};

use socket2::Socket;

pub struct Stream {
    socket: Socket,
    /// What the last write left.
    unsent: Vec<u8>,
}

/// The link has ended.
pub struct Ended;

impl Stream {
    /// MQTT straight on any stream socket.
    pub fn plain(socket: Socket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket, unsent: Vec::new() })
    }

    /// What to watch, by edges. A new stream is read once before any edge.
    pub fn descriptor(&self) -> RawFd {
        self.socket.as_raw_fd()
    }

    /// Moves waiting MQTT bytes into `buffer`, which holds at least 64 kB. It returns how many, and
    /// whether another read may bring more without a new edge.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<(usize, bool), Ended> {
        match self.socket.read(buffer) {
            Ok(len @ 1..) => Ok((len, len == buffer.len())),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok((0, false)),
            _ => Err(Ended),
        }
    }

    /// Takes all of some MQTT bytes. What the socket does not take waits here.
    pub fn send(&mut self, bytes: &[u8]) -> Result<(), Ended> {
        let len = match self.is_blocked() {
            true => 0,
            false => match self.socket.send(bytes) {
                Ok(len) => len,
                Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
                Err(_) => return Err(Ended),
            },
        };
        self.unsent.extend_from_slice(&bytes[len..]);
        Ok(())
    }

    /// Whether bytes wait for the socket.
    pub fn is_blocked(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// Writes the bytes that wait. After an error none do.
    pub fn unblock(&mut self) -> Result<(), Ended> {
        let unsent = std::mem::take(&mut self.unsent);
        self.send(&unsent)
    }

    /// Closes it. Input that is left unread would make that a reset, which may overtake the last write.
    pub fn close(mut self, buffer: &mut [u8]) {
        let _ = self.socket.read(buffer);
    }
}
