//! From the configuration to open sockets, and what the server keeps of them.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use rustix::io::Errno;
use socket2::{Domain, Socket, Type};

use super::door::{Door, Port};
use super::handshake::Terms;
use super::seats::Seats;
use super::tls::Tls;
use super::upgrade::Origins;
use super::{Admission, Config, Entrance, report};
use crate::daemon::figure::Figure;

/// Listeners that have been checked, and not yet opened.
pub struct Plan {
    listeners: Vec<(Vec<SocketAddr>, Arc<Terms>)>,
    admission: Admission,
}

impl Plan {
    /// Checks all that can be without opening a socket. `has_passwords` says whether clients can log in.
    pub fn new(configs: &[Config], admission: &Admission, has_passwords: bool) -> Result<Self> {
        let mut plan = Self { listeners: Vec::new(), admission: *admission };
        for config in configs {
            plan.add(config, has_passwords)
                .with_context(|| format!("cannot listen on {:?}", config.address))?;
        }
        Ok(plan)
    }

    fn add(&mut self, config: &Config, has_passwords: bool) -> Result<()> {
        config.check()?;
        let addresses = config.addresses()?;
        let is_taken = |new: &SocketAddr| new.port() != 0 && self.addresses().any(|it| it == new);
        ensure!(!addresses.iter().any(is_taken), "another listener has that address");

        let is_loopback = addresses.iter().all(|it| it.ip().to_canonical().is_loopback());
        let allows_anonymous = config.allow_anonymous.unwrap_or(is_loopback && !has_passwords);
        ensure!(
            allows_anonymous || has_passwords || config.names_clients(),
            "no client could log in there; add --password-file, client_ca or --allow-anonymous"
        );
        let websocket = config.websocket.then(|| Origins::new(&config.allowed_origins));
        let terms =
            Terms { allows_anonymous, websocket: websocket.transpose()?, tls: Tls::new(config)? };
        self.listeners.push((addresses, Arc::new(terms)));
        Ok(())
    }

    fn addresses(&self) -> impl Iterator<Item = &SocketAddr> {
        self.listeners.iter().flat_map(|(addresses, _)| addresses)
    }

    pub fn open(self, entrance: &Entrance) -> Result<Listeners> {
        let mut ports = Vec::new();
        for (addresses, terms) in &self.listeners {
            let sockets = self.listen_on_all(addresses)?;
            ports.extend(sockets.into_iter().map(|socket| Port::new(socket, terms.clone())));
        }
        let seats = Arc::new(Seats::new(self.admission.links));
        for Port { socket, terms, .. } in &ports {
            tracing::info!(
                event = "listening",
                address = socket.local_addr()?.to_string(),
                protocol = terms.protocol(),
                anonymous = terms.allows_anonymous
            );
        }
        Door::start(ports, self.admission, seats.clone(), entrance.clone())?;
        Ok(Listeners { terms: self.listeners.into_iter().map(|(_, terms)| terms).collect(), seats })
    }

    /// Listens on each address of one name, at one port.
    fn listen_on_all(&self, addresses: &[SocketAddr]) -> Result<Vec<TcpListener>> {
        let mut sockets: Vec<TcpListener> = Vec::new();
        for mut address in addresses.iter().copied() {
            if let Some(first) = sockets.first() {
                address.set_port(first.local_addr()?.port());
            }
            // `[::]` takes IPv4 too, unless another listener does at that port.
            let has_twin = self.addresses().any(|it| it.is_ipv4() && it.port() == address.port());
            match listen(address, has_twin && address.port() != 0) {
                Ok(socket) => sockets.push(socket),
                // `localhost` has an IPv6 address even where IPv6 is turned off.
                Err(error) if !sockets.is_empty() && is_absent(&error) => {
                    let (address, reason) = (address.to_string(), error.to_string());
                    tracing::warn!(event = "not_listening", address, reason);
                }
                Err(error) => return Err(error).context(format!("cannot listen on {address}")),
            }
        }
        Ok(sockets)
    }
}

fn is_absent(error: &io::Error) -> bool {
    error.kind() == ErrorKind::AddrNotAvailable
        || Errno::from_io_error(error) == Some(Errno::AFNOSUPPORT)
}

fn listen(address: SocketAddr, leaves_ipv4: bool) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(leaves_ipv4)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    // Accepted sockets inherit it.
    socket.set_tcp_nodelay(true)?;
    socket.bind(&address.into())?;
    // A whole plant may call at once. The kernel lowers this to its own limit.
    socket.listen(i32::MAX)?;
    Ok(socket.into())
}

/// The listeners that are open, for any thread.
#[derive(Clone)]
pub struct Listeners {
    terms: Arc<[Arc<Terms>]>,
    seats: Arc<Seats>,
}

impl Listeners {
    /// Reads the certificates again, and so waits for the disk. After an error all the old ones stay.
    pub fn reload(&self) -> Result<()> {
        // So that a slow reload cannot undo a later one.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        self.seats.follow_descriptors();
        let fresh: Result<Vec<_>> = self.secure().map(Tls::read_again).collect();
        self.secure().zip(fresh?).for_each(|(tls, fresh)| tls.adopt(fresh));
        Ok(())
    }

    pub fn figures(&self) -> Vec<Figure> {
        report::figures(&self.seats, self.secure().map(Tls::expires_at).min())
    }

    fn secure(&self) -> impl Iterator<Item = &Tls> {
        self.terms.iter().filter_map(|terms| terms.tls.as_ref())
    }
}
