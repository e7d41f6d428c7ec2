//! A daemon with a configuration file, and a blocking 5.0 client that shares no code with it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use bytes::BytesMut;
use mqttbytes::v5::{
    self, Connect, ConnectProperties, Packet, PubAck, PubAckReason, Publish, Subscribe,
};
use mqttbytes::{Error, QoS};

use crate::support::daemon::Daemon;
use crate::support::port::ReservedPort;

pub fn configured(toml: &str) -> Daemon {
    let mut daemon = Daemon::stopped();
    daemon.save("broker.toml", toml);
    daemon
        .arguments(["--listen", &daemon.address().to_string(), "--config", "broker.toml"])
        .restart();
    daemon
}

/// Runs the command to its end.
pub fn rungmq(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_rungmq")).args(arguments).current_dir(folder).output().unwrap()
}

/// The status and the body of a page.
pub fn get(port: &ReservedPort, path: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(port.address()).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nHost: broker\r\n\r\n").unwrap();
    let response = std::io::read_to_string(stream).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
}

pub struct Peer {
    pub stream: TcpStream,
    input: BytesMut,
}

impl Peer {
    pub fn connect(port: u16, client_id: &str) -> Self {
        Self::with(port, &Connect::new(client_id))
    }

    /// One whose session outlives it by an hour.
    pub fn persistent(port: u16, client_id: &str) -> Self {
        let properties = ConnectProperties {
            session_expiry_interval: Some(3600),
            receive_maximum: None,
            max_packet_size: None,
            topic_alias_max: None,
            request_response_info: None,
            request_problem_info: None,
            user_properties: Vec::new(),
            authentication_method: None,
            authentication_data: None,
        };
        Self::with(
            port,
            &Connect {
                clean_session: false,
                properties: Some(properties),
                ..Connect::new(client_id)
            },
        )
    }

    pub fn with(port: u16, connect: &Connect) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.set_nodelay(true).unwrap();
        let mut peer = Self { stream, input: BytesMut::new() };
        peer.send(|out| Connect { keep_alive: 600, ..connect.clone() }.write(out));
        assert!(
            matches!(peer.next(), Some(Packet::ConnAck(it)) if it.code == v5::ConnectReturnCode::Success)
        );
        peer
    }

    pub fn send(&mut self, write: impl FnOnce(&mut BytesMut) -> Result<usize, Error>) {
        let mut bytes = BytesMut::new();
        write(&mut bytes).unwrap();
        self.stream.write_all(&bytes).unwrap();
    }

    /// The next packet, or none once the link has ended.
    pub fn next(&mut self) -> Option<Packet> {
        loop {
            match v5::read(&mut self.input, usize::MAX) {
                Err(Error::InsufficientBytes(_)) => {}
                packet => return Some(packet.unwrap()),
            }
            let mut bytes = [0; 1024];
            match self.stream.read(&mut bytes) {
                Ok(len @ 1..) => self.input.extend_from_slice(&bytes[..len]),
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {
                    panic!("no packet came")
                }
                _ => return None,
            }
        }
    }

    pub fn subscribed(mut self, filter: &str) -> Self {
        self.send(|out| {
            Subscribe { pkid: 1, ..Subscribe::new(filter, QoS::AtLeastOnce) }.write(out)
        });
        assert!(matches!(self.next(), Some(Packet::SubAck(_))));
        self
    }

    /// Publishes at QoS 1, and returns the broker's code.
    pub fn publish(&mut self, topic: &str, payload: &str) -> PubAckReason {
        self.send(|out| {
            Publish { pkid: 1, ..Publish::new(topic, QoS::AtLeastOnce, payload) }.write(out)
        });
        match self.next() {
            Some(Packet::PubAck(ack)) => ack.reason,
            other => panic!("{other:?}"),
        }
    }

    /// The next message, which it acknowledges.
    pub fn receive(&mut self) -> Publish {
        let Some(Packet::Publish(message)) = self.next() else { panic!("no message came") };
        if message.qos == QoS::AtLeastOnce {
            self.send(|out| PubAck::new(message.pkid).write(out));
        }
        message
    }

    /// Waits for this text on this topic, among any other messages.
    pub fn await_message(&mut self, topic: &str, text: &str) {
        let found =
            (0..5000).map(|_| self.receive()).any(|it| it.topic == topic && it.payload == text);
        assert!(found, "{topic} never had {text}");
    }

    /// Ends the connection, and waits until the broker has noticed.
    pub fn leave(mut self) {
        self.stream.write_all(&[0xE0, 0]).unwrap();
        while self.next().is_some() {}
    }
}
