//! A socket that takes every write at once. What the kernel has no room for waits here.

use std::io::{self, ErrorKind, IoSlice, Read, Write};

use socket2::Socket;

pub struct Wire {
    pub socket: Socket,
    /// What the last write left.
    unsent: Vec<u8>,
}

/// The link has ended.
pub struct Ended;

impl Wire {
    pub fn new(socket: Socket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket, unsent: Vec::new() })
    }

    /// Returns how many bytes were waiting, and whether there may be more.
    #[inline]
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<(usize, bool), Ended> {
        match self.socket.read(buffer) {
            Ok(len @ 1..) => Ok((len, len == buffer.len())),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok((0, false)),
            _ => Err(Ended),
        }
    }

    #[inline]
    pub fn send(&mut self, bytes: &[u8]) -> Result<(), Ended> {
        let len = self.offer(|socket| socket.send(bytes)).map_err(|_| Ended)?;
        self.unsent.extend_from_slice(&bytes[len..]);
        Ok(())
    }

    /// Returns how much the socket took of a write, which is not tried while earlier bytes wait.
    #[inline]
    fn offer(&self, write: impl FnOnce(&Socket) -> io::Result<usize>) -> io::Result<usize> {
        match self.is_blocked() {
            true => Ok(0),
            false => match write(&self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0),
                result => result,
            },
        }
    }

    pub fn is_blocked(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub fn unblock(&mut self) -> Result<(), Ended> {
        let unsent = std::mem::take(&mut self.unsent);
        if unsent.is_empty() { Ok(()) } else { self.send(&unsent) }
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        let mut sent = self.offer(|socket| socket.send_vectored(parts))?;
        for part in parts {
            self.unsent.extend_from_slice(&part[sent.min(part.len())..]);
            sent = sent.saturating_sub(part.len());
        }
        Ok(parts.iter().map(|part| part.len()).sum())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
