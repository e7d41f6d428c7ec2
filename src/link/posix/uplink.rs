//! One type for a program whose user chooses between `mqtt`, `mqtts`, `ws` and `wss`.

use std::boxed::Box;
use std::hash::{BuildHasher, RandomState};
use std::string::{String, ToString};
use std::time::Duration;
use std::vec;

use super::{Tcp, Waker};
use crate::link::websocket::{Fault, WebSocket};
use crate::link::{Endpoint, LinkError, Stage, Transport};

/// A frame fills one TLS record.
const FRAME_BYTES: usize = 16 << 10;

/// A [`Tcp`], plain or with TLS, with or without WebSocket.
pub struct Uplink(Layers);

#[allow(clippy::large_enum_variant, reason = "a program has few, and a box would cost each call")]
enum Layers {
    Bare(Tcp),
    Framed(WebSocket<Tcp, Box<[u8]>>),
}

/// Makes one call on the outermost transport.
macro_rules! outermost {
    ($uplink:ident.$($call:tt)+) => {
        match &mut $uplink.0 {
            Layers::Bare(tcp) => tcp.$($call)+,
            Layers::Framed(websocket) => websocket.$($call)+,
        }
    };
}

impl Uplink {
    /// It uses WebSocket if it is given a path, which is all that can be wrong. This allocates.
    pub fn new(tcp: Tcp, websocket_path: Option<&str>) -> Result<Self, Fault> {
        let Some(path) = websocket_path else { return Ok(Self(Layers::Bare(tcp))) };
        let buffer = vec![0; FRAME_BYTES + 2 * path.len()].into();
        let seed = RandomState::new().hash_one(0) as u32;
        Ok(Self(Layers::Framed(WebSocket::new(tcp, buffer, path, seed)?)))
    }

    /// See [`Tcp::wait`].
    pub fn wait(&mut self, timeout: Duration) {
        match &mut self.0 {
            Layers::Bare(tcp) => tcp.wait(timeout),
            Layers::Framed(websocket) => websocket.transport_mut().wait(timeout),
        }
    }

    /// See [`Tcp::waker`].
    pub fn waker(&self) -> Waker {
        self.tcp().waker()
    }

    /// See [`Tcp::last_error`].
    pub fn last_error(&self) -> Option<String> {
        self.websocket_fault().map(|fault| fault.to_string()).or_else(|| self.tcp().last_error())
    }

    /// See [`WebSocket::fault`].
    pub fn websocket_fault(&self) -> Option<Fault> {
        if let Layers::Framed(websocket) = &self.0 { websocket.fault() } else { None }
    }

    /// See [`Tcp::join`].
    pub fn join(self) {
        match self.0 {
            Layers::Bare(tcp) => tcp.join(),
            Layers::Framed(websocket) => websocket.into_transport().join(),
        }
    }

    fn tcp(&self) -> &Tcp {
        match &self.0 {
            Layers::Bare(tcp) => tcp,
            Layers::Framed(websocket) => websocket.transport(),
        }
    }
}

impl Transport for Uplink {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        outermost!(self.open(endpoint))
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        outermost!(self.poll_open())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        outermost!(self.read(buffer))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        outermost!(self.write(bytes))
    }

    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        outermost!(self.poll_shutdown())
    }

    fn close(&mut self) {
        outermost!(self.close());
    }
}
