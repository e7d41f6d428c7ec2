//! Where links come from. They reach the server ready to carry MQTT.

mod stream;

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::mpsc::Sender;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use socket2::{Domain, Socket, Type};

use super::bell::Bell;
use super::figure::Figure;
pub use stream::{Ended, Stream};

/// One `[[listener]]`.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub address: String,
    pub allow_anonymous: Option<bool>,
}

impl Config {
    /// Every path, so that it can be made relative to the configuration file.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [].into_iter()
    }
}

/// The `[admission]` table.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Admission {}

/// What is known of a link before its CONNECT.
#[derive(Clone)]
pub struct Origin {
    /// Its peer, or none for a part of this process.
    pub address: Option<SocketAddr>,
    /// Who it has proved to be, as with a certificate. It then needs no password.
    pub proven_name: Option<Box<str>>,
    /// Whether its listener lets in a client with no credentials.
    pub allows_anonymous: bool,
}

impl Origin {
    /// Whether it is on this machine, and so exempt from rates.
    pub fn is_local(&self) -> bool {
        self.address.is_none_or(|address| address.ip().to_canonical().is_loopback())
    }
}

pub struct Arrival {
    pub stream: Stream,
    pub origin: Origin,
}

/// The way in to the server, from any thread.
#[derive(Clone)]
pub struct Entrance(pub Sender<Arrival>, pub Bell);

impl Entrance {
    pub fn admit(&self, arrival: Arrival) {
        if self.0.send(arrival).is_ok() {
            self.1.ring();
        }
    }
}

/// Listeners that have been checked, and not yet opened.
pub struct Plan(Vec<(SocketAddr, bool)>);

impl Plan {
    /// Checks all that can be without opening a socket. `has_passwords` says whether clients can log in.
    pub fn new(configs: &[Config], _: &Admission, has_passwords: bool) -> Result<Self> {
        let mut all = Vec::new();
        for Config { address, allow_anonymous } in configs {
            for address in address
                .to_socket_addrs()
                .with_context(|| format!("cannot listen on {address:?}"))?
            {
                let allows =
                    allow_anonymous.unwrap_or(address.ip().is_loopback() && !has_passwords);
                anyhow::ensure!(
                    allows || has_passwords,
                    "no client could log in at {address}; add --password-file, or --allow-anonymous"
                );
                all.push((address, allows));
            }
        }
        Ok(Self(all))
    }

    pub fn open(self, entrance: &Entrance) -> Result<Listeners> {
        for (address, allows_anonymous) in self.0 {
            let listener =
                listen(address).with_context(|| format!("cannot listen on {address}"))?;
            tracing::info!(event = "listening", address = listener.local_addr()?.to_string());
            let entrance = entrance.clone();
            std::thread::spawn(move || {
                while let Ok((socket, address)) = listener.accept() {
                    let origin =
                        Origin { address: Some(address), proven_name: None, allows_anonymous };
                    if let Ok(stream) = Stream::plain(socket.into()) {
                        entrance.admit(Arrival { stream, origin });
                    }
                }
            });
        }
        Ok(Listeners)
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    // Accepted sockets inherit it.
    socket.set_tcp_nodelay(true)?;
    socket.bind(&address.into())?;
    // A whole plant may call at once. The kernel lowers this to its own limit.
    socket.listen(i32::MAX)?;
    Ok(socket.into())
}

pub struct Listeners;

impl Listeners {
    /// Reads the certificates again. After an error the old ones stay.
    pub fn reload(&mut self) -> Result<()> {
        Ok(())
    }

    pub fn figures(&self) -> Vec<Figure> {
        Vec::new()
    }
}
