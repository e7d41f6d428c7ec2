//! A plain link, whose socket the polling thread works by itself.

use std::io::{Read, Write};
use std::time::Duration;

use super::bell::Bell;
use super::failure::Failure;
use super::os::UNWATCHED;
use super::socket::{Socket, if_ready};
use crate::link::{LinkError, Stage};

/// The kernel would move megabytes in one call, and take milliseconds over it. A lower cap
/// would undercut a host program's budget, since a short read or write ends the poll's turn.
const MOST_PER_CALL: usize = 64 * 1024;

pub struct Direct {
    socket: Socket,
    phase: Phase,
    awaits_room: bool,
}

#[derive(PartialEq)]
enum Phase {
    Connecting,
    Open,
    ShuttingDown,
}

impl Direct {
    /// Takes a socket that is connecting or connected.
    pub fn new(socket: Socket) -> Self {
        Self { socket, phase: Phase::Connecting, awaits_room: false }
    }

    pub fn accepted(socket: Socket) -> Self {
        Self { socket, phase: Phase::Open, awaits_room: false }
    }

    pub fn into_socket(self) -> Socket {
        self.socket
    }

    pub fn poll_open(&mut self) -> Result<Stage, Failure> {
        if self.phase == Phase::Connecting {
            if !self.socket.is_connected()? {
                return Ok(Stage::Connecting);
            }
            self.phase = Phase::Open;
        }
        Ok(Stage::Open)
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Failure> {
        let most = buffer.len().min(MOST_PER_CALL);
        match if_ready(self.socket.read(&mut buffer[..most]))? {
            Some(0) => Err(Failure::END_OF_STREAM),
            count => Ok(count.unwrap_or(0)),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Failure> {
        let most = bytes.len().min(MOST_PER_CALL);
        let count = match if_ready(self.socket.write(&bytes[..most])).map_err(Failure::from) {
            // The peer's last words may say why it left, so they are read first.
            Err(failure) if failure.kind() == LinkError::Closed && self.socket.has_input() => 0,
            result => result?.unwrap_or(0),
        };
        self.awaits_room = count < bytes.len();
        Ok(count)
    }

    pub fn poll_shutdown(&mut self) -> Result<bool, Failure> {
        if self.phase != Phase::ShuttingDown {
            self.socket.end_output();
            self.phase = Phase::ShuttingDown;
            self.awaits_room = false;
        }
        Ok(if_ready(self.socket.discard_input(MOST_PER_CALL))? == Some(0))
    }

    pub fn wait(&mut self, bell: &Bell, timeout: Duration) {
        let mut entries = [UNWATCHED, self.watch(true)];
        bell.sleep(0, || 0, &mut entries, timeout);
        self.take_note(&entries[1]);
    }

    /// The entry to sleep on.
    pub fn watch(&self, read: bool) -> libc::pollfd {
        self.socket.watch(read, self.phase == Phase::Connecting || self.awaits_room)
    }

    /// Room is news once. A caller with nothing more to write must be able to sleep.
    pub fn take_note(&mut self, entry: &libc::pollfd) {
        self.awaits_room &= entry.revents & libc::POLLOUT == 0;
    }
}
