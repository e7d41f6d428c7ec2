//! A TCP socket that never blocks and never raises SIGPIPE.

use std::io::{self, IoSlice, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::Duration;

use socket2::{Domain, Type};

use super::os;

/// More than a socket can hold.
const ALL_INPUT: usize = 1 << 30;

pub struct Socket(socket2::Socket);

impl Socket {
    fn open(address: SocketAddr) -> io::Result<socket2::Socket> {
        // socket2 adds SOCK_CLOEXEC.
        let kind = Type::from(libc::SOCK_STREAM | libc::SOCK_NONBLOCK);
        let socket = socket2::Socket::new(Domain::for_address(address), kind, None)?;
        socket.set_tcp_nodelay(true)?;
        Ok(socket)
    }

    /// Listens, and says on which address and port.
    pub fn listen(address: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        let socket = Self::open(address)?;
        // Without this, the links of the last run would keep the port for a minute.
        socket.set_reuse_address(true)?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        socket.bind(&address.into())?;
        socket.listen(libc::SOMAXCONN)?;
        let bound = socket.local_addr()?.as_socket().unwrap_or(address);
        Ok((Self(socket), bound))
    }

    /// Takes a caller's link, which inherits TCP_NODELAY.
    pub fn accept(&self) -> io::Result<(Self, SocketAddr)> {
        let (socket, address) = self.0.accept()?;
        socket.set_nonblocking(true)?;
        Ok((Self(socket), address.as_socket().ok_or(io::ErrorKind::InvalidData)?))
    }

    /// Starts to connect.
    pub fn connect(address: SocketAddr) -> io::Result<Self> {
        let socket = Self::open(address)?;
        match socket.connect(&address.into()) {
            Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => Err(error),
            _ => Ok(Self(socket)),
        }
    }

    /// Whether connecting has succeeded. A failure is reported only once.
    pub fn is_connected(&self) -> io::Result<bool> {
        if !os::poll(&mut [self.watch(false, true)], Duration::ZERO) {
            return Ok(false);
        }
        match self.0.take_error()? {
            // These follow a connection, whose bytes may still be waiting to be read.
            Some(error)
                if !matches!(error.raw_os_error(), Some(libc::ECONNRESET | libc::EPIPE)) =>
            {
                Err(error)
            }
            _ => Ok(true),
        }
    }

    pub fn watch(&self, read: bool, write: bool) -> libc::pollfd {
        os::watch(&self.0, read, write)
    }

    pub fn has_input(&self) -> bool {
        self.0.peek(&mut [std::mem::MaybeUninit::uninit()]).is_ok_and(|count| count > 0)
    }

    /// Like a read of `limit` bytes that nobody wants.
    pub fn discard_input(&self, limit: usize) -> io::Result<usize> {
        os::discard_input(&self.0, limit)
    }

    pub fn unsent_bytes(&self) -> io::Result<usize> {
        os::unsent_bytes(&self.0)
    }

    /// Tells the peer that nothing follows what has been written.
    pub fn end_output(&self) {
        // If the link is already gone, the next read says why.
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // Closing over unread input resets the link, and destroys what has not been sent yet.
        let _ = self.discard_input(ALL_INPUT);
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send_with_flags(bytes, libc::MSG_NOSIGNAL)
    }

    fn write_vectored(&mut self, slices: &[IoSlice<'_>]) -> io::Result<usize> {
        self.0.send_vectored_with_flags(slices, libc::MSG_NOSIGNAL)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Turns "not now" from an error into `None`.
pub fn if_ready<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}
