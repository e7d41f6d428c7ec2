//! Reaching an address.

use std::ffi::CString;
use std::sync::mpsc;
use std::time::Duration;

use rungmq::link::posix::Tcp;
use rungmq::link::{Endpoint, LinkError, Stage, Transport};

use super::rig::*;
use crate::support::port::ReservedPort;

plain_and_tls!(a_refusal_is_named, a_black_hole_stays_connecting_and_can_be_left);

/// Here the polling thread connects by itself.
mod without_lookup {
    use super::{Server, Tcp};

    #[test]
    fn a_refusal_is_named() {
        super::a_refusal_is_named((Server::plain(), Tcp::without_lookup().unwrap()));
    }

    #[test]
    fn a_black_hole_stays_connecting_and_can_be_left() {
        let pair = (Server::plain(), Tcp::without_lookup().unwrap());
        super::a_black_hole_stays_connecting_and_can_be_left(pair);
    }
}

fn a_refusal_is_named((server, mut tcp): Pair) {
    let nobody = ReservedPort::new();
    assert_eq!(open(&mut tcp, c"127.0.0.1", nobody.number()), Err(LinkError::Refused));
    tcp.close();
    assert!(tcp.last_error().unwrap().contains("refused"));
    server.link(&mut tcp);
}

fn a_black_hole_stays_connecting_and_can_be_left((server, mut tcp): Pair) {
    let hole = BlackHole::new();
    // Far more links than the worker's queues have slots.
    for _ in 0..200 {
        tcp.close();
        tcp.open(Endpoint::new(c"127.0.0.1", hole.address().port())).unwrap();
    }
    for _ in 0..5 {
        tcp.wait(Duration::from_millis(10));
        assert_eq!(tcp.poll_open(), Ok(Stage::Connecting));
    }
    tcp.close();
    server.link(&mut tcp);
}

#[test]
fn addresses_of_both_families_need_no_lookup() {
    let mut tcp = Tcp::without_lookup().unwrap();
    for (address, host) in [("127.0.0.1", c"127.0.0.1"), ("::1", c"::1"), ("::1", c"[::1]")] {
        let mut peer = Server::on(address).link_as(&mut tcp, host).unwrap();
        send(&mut tcp, b"hello").unwrap();
        assert_eq!(peer.receive(5), b"hello");
        tcp.close();
    }
}

#[test]
fn without_lookup_a_name_is_refused_with_the_reason() {
    let mut tcp = Tcp::without_lookup().unwrap();
    assert_eq!(open(&mut tcp, c"localhost", 0), Err(LinkError::NameNotFound));
    assert!(tcp.last_error().unwrap().contains("without name look-up"));
}

#[test]
fn a_host_that_cannot_be_one_is_refused_with_the_reason() {
    let mut tcp = Tcp::new().unwrap().with_resolver(|_, _| Ok(vec![]));
    for (host, reason) in [
        ("", "1 to 255"),
        (&"a".repeat(256), "1 to 255"),
        ("broker\r", "control character"),
        ("broker ", "blank"),
        ("broker:1883", "no scheme or port"),
        ("[::1]:1883", "no scheme or port"),
        ("mqtt://broker", "no scheme or port"),
    ] {
        let name = CString::new(host).unwrap();
        assert_eq!(tcp.open(Endpoint::new(&name, 0)), Err(LinkError::NameNotFound), "{host:?}");
        assert!(tcp.last_error().unwrap().contains(reason), "{host:?}");
    }
}

#[test]
fn port_zero_is_the_registered_port() {
    for ((_, tcp), expected) in [(plain_pair(), 1883), (tls_pair(), 8883)] {
        let (asked, ports) = mpsc::channel();
        let mut tcp = tcp.with_resolver(move |_, port| {
            asked.send(port).unwrap();
            Ok(vec![])
        });
        assert_eq!(open(&mut tcp, c"broker.test", 0), Err(LinkError::NameNotFound));
        assert_eq!(ports.recv(), Ok(expected));
    }
}
