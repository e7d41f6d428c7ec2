//! The other way in which a link begins: a peer calls.

use super::{Endpoint, LinkError, Transport};

/// Accepts byte streams, and carries them under numbers of its own choice. No method may wait.
///
/// Each link is one [`accept`](Self::accept), then reads and writes with the meanings that they
/// have in [`Transport`], then one [`close`](Self::close). Only then may its number be used again.
pub trait Listener {
    /// The number of a link that a peer has opened, if there is a new one.
    fn accept(&mut self) -> Option<u32>;

    /// Writes who is at the other end, such as an address, and returns the length of that text.
    fn peer_name(&mut self, _link: u32, _name: &mut [u8]) -> usize {
        0
    }

    /// See [`Transport::read`].
    fn read(&mut self, link: u32, buffer: &mut [u8]) -> Result<usize, LinkError>;

    /// See [`Transport::write`].
    fn write(&mut self, link: u32, bytes: &[u8]) -> Result<usize, LinkError>;

    /// Lets go of a link at once. What has been written should still leave.
    fn close(&mut self, link: u32);
}

impl<L: Listener + ?Sized> Listener for &mut L {
    fn accept(&mut self) -> Option<u32> {
        (**self).accept()
    }

    fn peer_name(&mut self, link: u32, name: &mut [u8]) -> usize {
        (**self).peer_name(link, name)
    }

    fn read(&mut self, link: u32, buffer: &mut [u8]) -> Result<usize, LinkError> {
        (**self).read(link, buffer)
    }

    fn write(&mut self, link: u32, bytes: &[u8]) -> Result<usize, LinkError> {
        (**self).write(link, bytes)
    }

    fn close(&mut self, link: u32) {
        (**self).close(link);
    }
}

/// One link of a listener, as a transport that is open already.
pub(crate) struct Accepted<'a>(pub &'a mut dyn Listener, pub u32);

impl Transport for Accepted<'_> {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        Err(LinkError::Failed)
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.0.read(self.1, buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.0.write(self.1, bytes)
    }

    fn close(&mut self) {
        self.0.close(self.1);
    }
}
