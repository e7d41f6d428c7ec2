//! A client that waits, and whose every byte is written by hand.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use rustls::{ClientConfig, ClientConnection, StreamOwned};

use crate::spelling::{field, packet};

pub const CONNECT: &[u8] = b"\x10\x0C\0\x04MQTT\x04\x02\0\0\0\0";
pub const CONNACK: &[u8] = b"\x20\x02\0\0";
pub const PINGREQ: &[u8] = b"\xC0\0";
pub const PINGRESP: &[u8] = b"\xD0\0";
/// With the key of RFC 6455's example, and without the empty line.
pub const REQUEST: &str = "GET /mqtt HTTP/1.1\r\nHost: broker\r\nUpgrade: WebSocket\r\n\
    Connection: keep-alive, Upgrade\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: wamp, mqtt\r\n";

/// The first bytes of frames.
pub const BINARY: u8 = 0x82;
pub const CLOSE: u8 = 0x88;
pub const PING: u8 = 0x89;
pub const PONG: u8 = 0x8A;

trait Link: Read + Write {}

impl<L: Read + Write> Link for L {}

pub struct Peer {
    link: Box<dyn Link>,
    /// What frames have brought, once it has upgraded.
    unframed: Option<VecDeque<u8>>,
}

impl Peer {
    pub fn dial(address: SocketAddr, tls: Option<Arc<ClientConfig>>) -> Self {
        Self::on(TcpStream::connect(address).unwrap(), tls)
    }

    pub fn on(socket: TcpStream, tls: Option<Arc<ClientConfig>>) -> Self {
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        socket.set_nodelay(true).unwrap();
        let link: Box<dyn Link> = match tls {
            None => Box::new(socket),
            Some(config) => {
                let tls = ClientConnection::new(config, "localhost".try_into().unwrap()).unwrap();
                Box::new(StreamOwned::new(tls, socket))
            }
        };
        Self { link, unframed: None }
    }

    /// Writes outside any frame. A failure shows itself in the next read.
    pub fn write(&mut self, bytes: &[u8]) {
        let _ = self.link.write_all(bytes).and_then(|()| self.link.flush());
    }

    /// Reads outside any frame, unless the link ends first.
    pub fn read(&mut self, len: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; len];
        let result = self.link.read_exact(&mut bytes).map_err(|error| error.kind());
        assert_ne!(result, Err(ErrorKind::WouldBlock), "the broker neither answers nor closes");
        result.ok().map(|()| bytes)
    }

    /// All that comes until the link ends.
    pub fn rest(&mut self) -> Vec<u8> {
        std::iter::from_fn(|| self.read(1)).flatten().collect()
    }

    /// Sends an HTTP request, and returns the head of the answer.
    pub fn ask(&mut self, request: impl AsRef<[u8]>) -> String {
        self.write(request.as_ref());
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(self.read(1).expect("the broker closed without an answer"));
        }
        self.unframed = Some(VecDeque::new());
        String::from_utf8(head).unwrap()
    }

    pub fn upgrade(&mut self) {
        assert!(self.ask(format!("{REQUEST}\r\n")).starts_with("HTTP/1.1 101 "));
    }

    pub fn read_frame(&mut self) -> Option<(u8, Vec<u8>)> {
        let head = self.read(2)?;
        let digits = match head[1] {
            126 => self.read(2)?,
            127 => self.read(8)?,
            len => vec![len],
        };
        let len = digits.iter().fold(0, |len, &digit| len << 8 | usize::from(digit));
        Some((head[0], self.read(len)?))
    }

    /// Sends MQTT.
    pub fn send(&mut self, bytes: &[u8]) {
        self.write(&if self.unframed.is_some() { frame(BINARY, bytes) } else { bytes.into() });
    }

    /// Receives MQTT.
    pub fn receive(&mut self, len: usize) -> Option<Vec<u8>> {
        let Some(mut unframed) = self.unframed.take() else { return self.read(len) };
        while unframed.len() < len {
            unframed.extend(self.read_frame().filter(|(first, _)| *first == BINARY)?.1);
        }
        Some(self.unframed.insert(unframed).drain(..len).collect())
    }

    #[track_caller]
    pub fn expect(&mut self, bytes: &[u8]) {
        assert!(self.receive(bytes.len()).as_deref() == Some(bytes), "other bytes came, or none");
    }

    /// The return code of the CONNACK, if one comes.
    pub fn connect(&mut self) -> Option<u8> {
        self.send(CONNECT);
        Some(self.receive(4)?[3])
    }

    #[track_caller]
    pub fn ping(&mut self) {
        self.send(PINGREQ);
        self.expect(PINGRESP);
    }

    /// Subscribes to `t`.
    pub fn subscribe(&mut self) {
        self.send(b"\x82\x06\0\x01\0\x01t\0");
        self.expect(b"\x90\x03\0\x01\0");
    }
}

/// A client's frame.
pub fn frame(first: u8, payload: &[u8]) -> Vec<u8> {
    let mask = [0x37, 0xFA, 0x21, 0x3D];
    let mut bytes = match payload.len() {
        len @ ..126 => vec![first, 0x80 | len as u8],
        len @ 126..0x10000 => [&[first, 0xFE][..], &(len as u16).to_be_bytes()].concat(),
        len => [&[first, 0xFF][..], &(len as u64).to_be_bytes()].concat(),
    };
    bytes.extend(mask);
    bytes.extend(payload.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask));
    bytes
}

/// A PUBLISH to `t` at QoS 0, with a payload of this length.
pub fn publish(len: usize) -> Vec<u8> {
    packet(0x30, &[&field("t"), &(0..len).map(|at| (at % 251) as u8).collect::<Vec<_>>()])
}
