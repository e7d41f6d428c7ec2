//! One caller, from its accept until it can carry MQTT: first any TLS, and then any WebSocket.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use super::layers::Layers;
use super::report;
use super::seats::Seat;
use super::speech::Speech;
use super::tls::Tls;
use super::upgrade::{self, Origins};
use super::wire::{Ended, Wire};
use super::{Arrival, Origin, Stream};

/// The most that a caller may send without finishing.
const MOST_BYTES: usize = 64 << 10;

/// What a listener asks of its callers.
pub struct Terms {
    pub allows_anonymous: bool,
    pub tls: Option<Tls>,
    pub websocket: Option<Origins>,
}

impl Terms {
    pub fn has_handshake(&self) -> bool {
        self.tls.is_some() || self.websocket.is_some()
    }

    /// The scheme of its URL.
    pub fn protocol(&self) -> &'static str {
        match (&self.websocket, &self.tls) {
            (None, None) => "mqtt",
            (None, Some(_)) => "mqtts",
            (Some(_), None) => "ws",
            (Some(_), Some(_)) => "wss",
        }
    }
}

pub struct Handshake {
    pub wire: Wire,
    pub peer: SocketAddr,
    pub terms: Arc<Terms>,
    /// Made when the first bytes have come.
    layers: Option<Box<Layers>>,
    /// The plaintext so far.
    heard: Vec<u8>,
    proven_name: Option<Box<str>>,
    seat: Seat,
}

impl Handshake {
    pub fn new(wire: Wire, peer: SocketAddr, terms: Arc<Terms>, seat: Seat) -> Self {
        Self { wire, peer, terms, layers: None, heard: Vec::new(), proven_name: None, seat }
    }

    /// The start of what waits to be read. It is empty if the caller has hung up.
    pub fn peek(&self) -> Option<Vec<u8>> {
        let mut start = [0; 4];
        match recv(&self.wire.socket, &mut start, RecvFlags::PEEK) {
            Ok((len, _)) => Some(start[..len].into()),
            Err(Errno::AGAIN) => None,
            Err(_) => Some(Vec::new()),
        }
    }

    /// Takes what has come, and says whether the link is ready.
    pub fn advance(&mut self, buffer: &mut [u8]) -> Result<bool> {
        if self.layers.is_none() {
            self.layers = Some(self.first_layers()?);
        }
        while let Some(layers) = &mut self.layers {
            let read = self.wire.unblock().and_then(|()| layers.read(&mut self.wire, buffer));
            let (len, has_more) = read.map_err(|Ended| {
                anyhow!(layers.fault().unwrap_or("the client hung up in the handshake".into()))
            })?;
            let is_within_bounds = layers.bytes_read < MOST_BYTES;
            self.heard.extend_from_slice(&buffer[..len]);
            if self.finish()? {
                return Ok(true);
            }
            ensure!(is_within_bounds, "the handshake is longer than {MOST_BYTES} bytes");
            if len == 0 && !has_more {
                break;
            }
        }
        Ok(false)
    }

    fn first_layers(&self) -> Result<Box<Layers>> {
        let mut layers = Box::<Layers>::default();
        if let Some(tls) = &self.terms.tls {
            Speech::Tls.check(&self.peek().unwrap_or_default())?;
            layers.tls = Some(tls.begin()?.into());
        }
        Ok(layers)
    }

    /// Ends the handshake, if enough has been heard.
    fn finish(&mut self) -> Result<bool> {
        let is_securing = self.is_securing();
        let Some(layers) = self.layers.as_mut().filter(|_| !is_securing) else { return Ok(false) };
        if let (Some(tls), Some(connection)) = (&self.terms.tls, &layers.tls) {
            self.proven_name = tls.proven_name(connection)?;
        }
        let mut request_len = 0;
        if let Some(origins) = &self.terms.websocket {
            Speech::Http.check(&self.heard)?;
            // A failed write shows itself in the next read.
            match upgrade::judge(&self.heard, origins) {
                Ok(None) => return Ok(false),
                Ok(Some(upgrade)) => {
                    let _ = layers.send(&mut self.wire, upgrade.answer.as_bytes());
                    request_len = upgrade.request_len;
                }
                Err(refusal) => {
                    let _ = layers.send(&mut self.wire, refusal.answer().as_bytes());
                    bail!(refusal.cause);
                }
            }
        }
        layers.begin(self.terms.websocket.is_some(), self.heard.split_off(request_len));
        Ok(true)
    }

    fn is_securing(&self) -> bool {
        let tls = self.layers.as_ref().and_then(|layers| layers.tls.as_ref());
        tls.map_or(self.terms.tls.is_some(), |tls| tls.is_handshaking())
    }

    pub fn succeed(self) -> Arrival {
        let Self { wire, peer, terms, layers, proven_name, seat, .. } = self;
        let allows_anonymous = terms.allows_anonymous;
        let origin = Origin { address: Some(peer), proven_name, allows_anonymous };
        Arrival { stream: Stream::new(wire, layers, Some(seat)), origin }
    }

    pub fn fail(mut self, cause: &str, buffer: &mut [u8]) {
        let is_in_tls = self.is_securing() || self.terms.websocket.is_none();
        report::handshake_failed(&self.wire, self.peer, is_in_tls, cause);
        if let Some(layers) = &mut self.layers {
            layers.part(&mut self.wire);
        }
        // Unread input would make the close a reset, which may overtake the answer.
        let _ = self.wire.read(buffer);
    }
}
