//! Clients that misbehave on real sockets, and the broker's stop.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use crate::support::daemon::Daemon;

/// A 5.0 client, whose Will is on the topic `w`.
struct Bare(TcpStream);

impl Bare {
    fn subscribed(broker: &Daemon, filter: u8) -> Self {
        let mut client = Self(TcpStream::connect(broker.address()).unwrap());
        client.0.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        client.0.set_nodelay(true).unwrap();
        client.send(b"\x10\x13\0\x04MQTT\x05\x06\0\0\0\0\0\0\0\x01w\0\0");
        let mut header = [0; 2];
        client.0.read_exact(&mut header).unwrap();
        assert_eq!((header[0], &client.read(header[1].into())[..2]), (0x20, &[0, 0][..]));
        client.send(&[0x82, 7, 0, 1, 0, 0, 1, filter, 0]);
        assert_eq!(client.read(6), [0x90, 4, 0, 1, 0, 0]);
        client
    }

    fn send(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).unwrap();
    }

    fn read(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }

    fn rest(mut self) -> Vec<u8> {
        let mut bytes = vec![];
        self.0.read_to_end(&mut bytes).unwrap();
        bytes
    }
}

#[test]
fn a_client_that_does_not_read_holds_up_nobody() {
    let broker = Daemon::start();
    let [mut silent, mut quick] = [b'a'; 2].map(|filter| Bare::subscribed(&broker, filter));
    // Each is 1 MiB after its fixed header. Together they overflow the sockets and the queue.
    let mut publish = b"\x30\x80\x80\x40\0\x01a\0".to_vec();
    publish.resize(4 + (1 << 20), b'x');
    for _ in 0..80 {
        quick.send(&publish);
        assert!(quick.read(publish.len()) == publish);
    }
    assert!(silent.read(publish.len()) == publish);
}

#[test]
fn an_oversize_declaration_closes_only_its_own_link() {
    let broker = Daemon::start();
    let [mut sender, mut other] = [b'a', b'w'].map(|filter| Bare::subscribed(&broker, filter));
    sender.send(&[0x30, 0xFF, 0xFF, 0xFF, 0x7F]);
    assert_eq!(sender.rest(), [0xE0, 1, 0x95]);
    assert_eq!(other.read(6), b"\x30\x04\0\x01w\0");
    other.send(&[0xC0, 0]);
    assert_eq!(other.read(2), [0xD0, 0]);
}

#[test]
fn sigterm_tells_each_client_and_publishes_no_will() {
    let mut broker = Daemon::start();
    let clients = [b'w'; 3].map(|filter| Bare::subscribed(&broker, filter));
    broker.stop();
    assert_eq!(clients.map(Bare::rest), [[0xE0, 1, 0x8B]; 3]);
}

#[test]
fn a_client_that_has_stopped_sending_still_gets_the_answers_that_wait_for_the_disk() {
    let daemon = Daemon::start_with(["--data-dir", "data"]);
    for _ in 0..20 {
        let mut stream = TcpStream::connect(daemon.address()).unwrap();
        stream.write_all(b"\x10\x0D\0\x04MQTT\x04\0\0\0\0\x01a\x33\x06\0\x01t\0\x07x").unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let mut answers = Vec::new();
        stream.read_to_end(&mut answers).unwrap();
        assert!(matches!(answers[..], [0x20, 2, _, 0, 0x40, 2, 0, 7]), "{answers:?}");
    }
}

#[test]
fn a_client_that_writes_on_after_it_was_closed_can_still_read_why() {
    let daemon = Daemon::start();
    let mut peer = Bare::subscribed(&daemon, b'a');
    peer.send(&[0xC1, 0]);
    peer.0.peek(&mut [0]).unwrap();
    (0..50).for_each(|_| peer.send(&[0xC0, 0]));
    assert_eq!(peer.rest(), [0xE0, 1, 0x81]);
}
