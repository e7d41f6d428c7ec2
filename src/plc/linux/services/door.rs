//! Where the broker listens, and for whom. It can stop listening and keep all that it holds.

use std::format;
use std::fs::File;
use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::Pass;
use super::gate::Rights;
use super::order::Order;
use crate::link::posix::TcpListener;
use crate::link::{Endpoint, LinkError, Listener};
use crate::plc::ErrorId;
use crate::plc::linux::host::Complaint;
use crate::plc::pins::services::broker::*;

/// The address that MQTT_BROKER's inputs ask for, and the rights of any anonymous clients.
pub fn plan(order: &Order, has_users: bool) -> Result<(SocketAddr, Option<Rights>), ErrorId> {
    let sheet = &order.sheet;
    let (port, is_allowed) = (PORT.get(sheet), ALLOW_ANONYMOUS.get(sheet));
    let (address, is_open) = terms_of_listening(order.text(ADDRESS)?, port, is_allowed, has_users)?;
    let rights = Rights::new(&order.list(ANONYMOUS_READ)?, &order.list(ANONYMOUS_WRITE)?)?;
    SESSION_EXPIRY.get(sheet).check()?;
    Ok((address, is_open.then_some(rights)))
}

/// Where to listen, and whether anonymous clients get in. A user that is disabled counts too, or
/// disabling the last would let everyone in. Tests call this, since none may listen beyond loopback.
pub fn terms_of_listening(
    address: &str,
    port: u16,
    allows_anonymous: bool,
    has_users: bool,
) -> Result<(SocketAddr, bool), ErrorId> {
    let ip: IpAddr = match address.trim() {
        "" | "localhost" => Ipv4Addr::LOCALHOST.into(),
        text => Endpoint::ip_of(text).ok_or(ErrorId::InvalidAddress)?,
    };
    if !(allows_anonymous || has_users || ip.to_canonical().is_loopback()) {
        return Err(ErrorId::NeedsUsers);
    }
    let port = if port == 0 { Endpoint::PLAIN_PORT } else { port };
    Ok((SocketAddr::new(ip, port), allows_anonymous || !has_users))
}

/// While it is closed, every link that the broker still has fails.
#[derive(Default)]
pub struct Door(pub Option<TcpListener>);

impl Door {
    pub fn open(&mut self, address: SocketAddr, links: u32) -> Result<Pass, Complaint> {
        let mut random = [0; 16];
        File::open("/dev/urandom")
            .and_then(|mut it| it.read_exact(&mut random))
            .map_err(|error| Complaint::new(ErrorId::System, &format!("/dev/urandom: {error}")))?;
        let listener = TcpListener::bind(address, links as usize).map_err(|error| {
            Complaint::new(ErrorId::CannotListen, &format!("cannot listen on {address}: {error}"))
        })?;
        self.0 = Some(listener);
        let ip =
            if address.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { address.ip() };
        let password = format!("{:032x}", u128::from_le_bytes(random));
        Ok(Pass { address: SocketAddr::new(ip, address.port()), password })
    }

    fn listener(&mut self) -> Result<&mut TcpListener, LinkError> {
        self.0.as_mut().ok_or(LinkError::Closed)
    }
}

impl Listener for Door {
    fn accept(&mut self) -> Option<u32> {
        self.0.as_mut()?.accept()
    }

    fn peer_name(&mut self, link: u32, name: &mut [u8]) -> usize {
        self.listener().map_or(0, |it| it.peer_name(link, name))
    }

    fn read(&mut self, link: u32, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.listener()?.read(link, buffer)
    }

    fn write(&mut self, link: u32, bytes: &[u8]) -> Result<usize, LinkError> {
        self.listener()?.write(link, bytes)
    }

    fn close(&mut self, link: u32) {
        self.0.iter_mut().for_each(|it| it.close(link));
    }
}
