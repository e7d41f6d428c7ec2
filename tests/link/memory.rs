use rungmq::link::memory::{End, Wire};
use rungmq::link::{LinkError, Stage, Transport};

use crate::{ANYWHERE, pattern, read};

fn ends(capacity: usize) -> (End<'static>, End<'static>) {
    let ring = || vec![0; capacity].leak();
    Box::leak(Box::new(Wire::new(ring(), ring()))).ends()
}

fn linked(capacity: usize) -> (End<'static>, End<'static>) {
    let (mut client, mut server) = ends(capacity);
    client.open(ANYWHERE).unwrap();
    server.open(ANYWHERE).unwrap();
    (client, server)
}

#[test]
fn a_link_opens_once_both_ends_have() {
    let (mut client, mut server) = ends(8);
    assert!(!server.is_called());
    client.open(ANYWHERE).unwrap();
    assert_eq!(client.poll_open(), Ok(Stage::Connecting));
    assert!(server.is_called());
    server.open(ANYWHERE).unwrap();
    assert_eq!((client.poll_open(), server.poll_open()), (Ok(Stage::Open), Ok(Stage::Open)));
}

#[test]
fn a_full_ring_takes_nothing_and_leaves_the_other_way_free() {
    let (mut client, mut server) = linked(4);
    assert_eq!(client.write(b"abcdef"), Ok(4));
    assert_eq!(client.write(b"ef"), Ok(0));
    assert_eq!(server.write(b"xy"), Ok(2));
    assert_eq!(read(&mut client).unwrap(), b"xy");
    assert_eq!(linked(0).0.write(b"a"), Ok(0));
}

#[test]
fn bytes_survive_every_way_around_the_ring() {
    let sent = pattern(300);
    for (write_size, read_size) in (1..10).flat_map(|w| (1..10).map(move |r| (w, r))) {
        let (mut client, mut server) = linked(7);
        let (mut rest, mut received) = (&sent[..], Vec::<u8>::new());
        for _ in 0..sent.len() {
            rest = &rest[client.write(&rest[..write_size.min(rest.len())]).unwrap()..];
            let mut buffer = vec![0; read_size];
            let count = server.read(&mut buffer).unwrap();
            received.extend(&buffer[..count]);
        }
        assert_eq!(received, sent);
    }
}

#[test]
fn last_words_are_read_before_the_close_is_reported() {
    let (mut client, mut server) = linked(8);
    server.write(b"bye").unwrap();
    server.close();
    assert_eq!(client.write(b"hello"), Ok(0));
    assert_eq!(read(&mut client).unwrap(), b"bye");
    assert_eq!(read(&mut client), Err(LinkError::Closed));
    assert_eq!(client.write(b"hello"), Err(LinkError::Closed));
}

#[test]
fn a_new_link_waits_for_the_peer_and_carries_nothing_of_the_old() {
    let (mut client, mut server) = linked(8);
    server.write(b"stale").unwrap();
    client.close();
    client.open(ANYWHERE).unwrap();
    assert_eq!(client.poll_open(), Ok(Stage::Connecting));
    assert_eq!(read(&mut server), Err(LinkError::Closed));
    server.close();
    server.open(ANYWHERE).unwrap();
    server.write(b"new").unwrap();
    assert_eq!(read(&mut client).unwrap(), b"new");
}
