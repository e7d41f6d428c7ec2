//! Just enough MQTT 5.0, written apart from the library's, and a client that sends it by hand.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::spelling::{counted, field, packet};
use crate::support::daemon::Daemon;

pub const CONNACK: u8 = 2;
pub const PUBLISH: u8 = 3;
pub const PUBACK: u8 = 4;
pub const PUBREC: u8 = 5;
pub const PUBREL: u8 = 6;
pub const PUBCOMP: u8 = 7;
pub const SUBACK: u8 = 9;
pub const UNSUBACK: u8 = 11;
pub const PINGRESP: u8 = 13;
pub const PING: &[u8] = &[0xc0, 0];
pub const DISCONNECT: &[u8] = &[0xe0, 0];
pub const FOR_EVER: u32 = u32::MAX;
pub const QUOTA_EXCEEDED: u8 = 0x97;

/// Splits off what [`counted`] made, if it is whole.
fn uncounted(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (count, rest) = bytes.split_at(bytes.iter().position(|&byte| byte < 128)? + 1);
    rest.split_at_checked(
        count.iter().rev().fold(0, |len, byte| len << 7 | usize::from(byte & 127)),
    )
}

fn seconds(property: u8, value: u32) -> Vec<u8> {
    [&[property][..], &value.to_be_bytes()].concat()
}

pub fn expires_in(value: u32) -> Vec<u8> {
    seconds(0x02, value)
}

pub fn content_type(value: &str) -> Vec<u8> {
    [vec![0x03], field(value)].concat()
}

#[derive(Clone, Copy, Default)]
pub struct Connect<'a> {
    pub id: &'a str,
    pub is_clean: bool,
    pub expiry: u32,
    pub keep_alive: u8,
    /// The topic and the delay of a QoS 1 Will that says `gone`.
    pub will: Option<(&'a str, u32)>,
    pub login: Option<(&'a str, &'a str)>,
    pub receive_maximum: Option<u8>,
}

pub fn persistent(id: &str) -> Connect<'_> {
    Connect { id, expiry: FOR_EVER, ..Connect::default() }
}

pub fn passing(id: &str) -> Connect<'_> {
    Connect { id, is_clean: true, ..Connect::default() }
}

impl Connect<'_> {
    pub fn bytes(self) -> Vec<u8> {
        let mut properties = seconds(0x11, self.expiry);
        properties.extend(self.receive_maximum.into_iter().flat_map(|most| [0x21, 0, most]));
        let (mut flags, mut rest) = (u8::from(self.is_clean) << 1, field(self.id));
        if let Some((topic, delay)) = self.will {
            flags |= 0x0c;
            rest.extend([counted(&seconds(0x18, delay)), field(topic), field("gone")].concat());
        }
        if let Some((user, password)) = self.login {
            flags |= 0xc0;
            rest.extend([field(user), field(password)].concat());
        }
        packet(
            0x10,
            &[&field("MQTT"), &[5, flags, 0, self.keep_alive], &counted(&properties), &rest],
        )
    }
}

/// `identifier` is 0 for none.
pub fn subscribe(filter: &str, options: u8, identifier: u8) -> Vec<u8> {
    let properties = if identifier == 0 { vec![] } else { vec![0x0b, identifier] };
    packet(0x82, &[&[0, 1], &counted(&properties), &field(filter), &[options]])
}

pub fn unsubscribe(filter: &str) -> Vec<u8> {
    packet(0xa2, &[&[0, 1, 0], &field(filter)])
}

pub fn ack(kind: u8, id: u16) -> Vec<u8> {
    packet(kind << 4 | u8::from(kind == PUBREL) << 1, &[&id.to_be_bytes()])
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Publish {
    pub topic: String,
    pub payload: String,
    pub qos: u8,
    pub id: u16,
    pub retain: bool,
    pub dup: bool,
    pub properties: Vec<u8>,
}

pub fn message(topic: &str, payload: &str, qos: u8, id: u16) -> Publish {
    Publish { topic: topic.into(), payload: payload.into(), qos, id, ..Publish::default() }
}

impl Publish {
    pub fn retained(self) -> Self {
        Self { retain: true, ..self }
    }

    pub fn again(self) -> Self {
        Self { dup: true, ..self }
    }

    pub fn with(self, properties: Vec<u8>) -> Self {
        Self { properties, ..self }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let first = 0x30 | u8::from(self.dup) << 3 | self.qos << 1 | u8::from(self.retain);
        let id = &self.id.to_be_bytes()[..if self.qos == 0 { 0 } else { 2 }];
        packet(
            first,
            &[&field(&self.topic), id, &counted(&self.properties), self.payload.as_bytes()],
        )
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Packet {
    first: u8,
    pub body: Vec<u8>,
}

impl Packet {
    /// Takes the first, if it is whole.
    pub fn take(bytes: &mut Vec<u8>) -> Option<Self> {
        let (body, rest) = uncounted(bytes.get(1..)?)?;
        let (packet, len) = (Self { first: bytes[0], body: body.into() }, bytes.len() - rest.len());
        bytes.drain(..len);
        Some(packet)
    }

    pub fn kind(&self) -> u8 {
        self.first >> 4
    }

    pub fn id(&self) -> u16 {
        u16::from_be_bytes([self.body[0], self.body[1]])
    }

    /// That of an acknowledgement.
    pub fn reason(&self) -> u8 {
        self.body.get(2).copied().unwrap_or(0)
    }

    pub fn publish(&self) -> Publish {
        assert_eq!(self.kind(), PUBLISH, "{self:?}");
        let (qos, (topic, rest)) = (self.first >> 1 & 3, self.body[2..].split_at(self.id().into()));
        let (id, rest) = rest.split_at(if qos == 0 { 0 } else { 2 });
        let (properties, payload) = uncounted(rest).unwrap();
        Publish {
            topic: String::from_utf8(topic.into()).unwrap(),
            payload: String::from_utf8(payload.into()).unwrap(),
            qos,
            id: id.try_into().map_or(0, u16::from_be_bytes),
            retain: self.first & 1 != 0,
            dup: self.first & 8 != 0,
            properties: properties.into(),
        }
    }
}

pub struct Client {
    stream: TcpStream,
    unread: Vec<u8>,
    pub has_session: bool,
}

impl Client {
    pub fn dial(daemon: &Daemon) -> Self {
        let stream = TcpStream::connect(daemon.address()).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Self { stream, unread: vec![], has_session: false }
    }

    pub fn connect(daemon: &Daemon, connect: Connect<'_>) -> Self {
        let mut client = Self::dial(daemon);
        let connack = client.ask(&connect.bytes(), CONNACK);
        assert_eq!(connack.body[1], 0, "{} was refused", connect.id);
        Self { has_session: connack.body[0] == 1, ..client }
    }

    pub fn try_send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes)
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.try_send(bytes).unwrap();
    }

    pub fn try_next(&mut self) -> io::Result<Packet> {
        loop {
            if let Some(packet) = Packet::take(&mut self.unread) {
                return Ok(packet);
            }
            let mut buffer = [0; 4096];
            match self.stream.read(&mut buffer)? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                len => self.unread.extend(&buffer[..len]),
            }
        }
    }

    #[track_caller]
    pub fn expect(&mut self, kind: u8) -> Packet {
        let packet = self.try_next().unwrap();
        assert_eq!(packet.kind(), kind, "{packet:?}");
        packet
    }

    #[track_caller]
    pub fn ask(&mut self, bytes: &[u8], answer: u8) -> Packet {
        self.send(bytes);
        self.expect(answer)
    }

    #[track_caller]
    pub fn message(&mut self) -> Publish {
        self.expect(PUBLISH).publish()
    }

    /// Returns once the broker has dealt with all that was sent, and fails if it sends anything else.
    #[track_caller]
    pub fn ping(&mut self) {
        self.ask(PING, PINGRESP);
    }

    pub fn has_input(&mut self) -> bool {
        self.stream.set_nonblocking(true).unwrap();
        let has_input = self.stream.peek(&mut [0]).is_ok() || !self.unread.is_empty();
        self.stream.set_nonblocking(false).unwrap();
        has_input
    }

    /// Disconnects, and waits until the broker has closed.
    pub fn leave(mut self) {
        self.send(DISCONNECT);
        while self.try_next().is_ok() {}
    }
}
