//! A loopback port that no other test can take.

use std::net::{Ipv4Addr, SocketAddr};

use socket2::{Domain, Socket, Type};

/// A port on 127.0.0.1 that is bound but not listening. Connections to it are refused, the kernel
/// hands it to nobody else, and a server that sets `SO_REUSEADDR` can still listen on it.
pub struct ReservedPort(Socket);

impl ReservedPort {
    pub fn new() -> Self {
        Self(bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap())
    }

    /// Whether a server listens on it. That bars any further bind, so no connection is needed.
    pub fn has_listener(&self) -> bool {
        bind(self.address()).is_err()
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap().as_socket().unwrap()
    }

    pub fn number(&self) -> u16 {
        self.address().port()
    }
}

fn bind(address: SocketAddr) -> std::io::Result<Socket> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.bind(&address.into())?;
    Ok(socket)
}
