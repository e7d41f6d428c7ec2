//! A simulated link as the daemon's socket sees one: it takes every write at once.

use rungmq::link::Listener;

use crate::net::Door;

pub struct Ended;

pub struct Stream {
    door: Door,
    link: u32,
    unsent: Vec<u8>,
}

impl Stream {
    pub fn accept(door: &mut Door) -> Option<Self> {
        door.accept().map(|link| Self { door: door.clone(), link, unsent: Vec::new() })
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Result<(usize, bool), Ended> {
        self.door.read(self.link, buffer).map(|len| (len, len > 0)).map_err(|_| Ended)
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<(), Ended> {
        self.unsent.extend_from_slice(bytes);
        self.unblock()
    }

    pub fn is_blocked(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub fn unblock(&mut self) -> Result<(), Ended> {
        let written = self.door.write(self.link, &self.unsent);
        self.unsent.drain(..written.unwrap_or(self.unsent.len()));
        written.map(drop).map_err(|_| Ended)
    }

    pub fn close(&mut self, _: &mut [u8]) {
        self.door.close(self.link);
    }
}
