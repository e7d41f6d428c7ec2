//! What an open link does, with and without TLS alike.

use std::thread;
use std::time::Duration;

use rungmq::link::{LinkError, Transport};

use super::rig::*;
use crate::{pattern, read};

plain_and_tls!(
    a_quiet_link_reads_nothing,
    megabytes_cross_both_ways_at_once_intact,
    a_full_link_refuses_and_then_resumes,
    a_flood_waits_for_a_slow_reader_and_precedes_the_close,
    last_words_are_read_even_if_a_write_meets_the_reset_first,
    a_write_to_a_peer_that_has_gone_fails,
    a_new_link_carries_nothing_of_the_old,
    bytes_written_just_before_close_still_go_out,
    bytes_written_just_before_drop_still_go_out,
    shutdown_delivers_everything_and_waits_for_the_peer,
    shutdown_succeeds_after_the_peer_has_read_everything_and_left,
    shutdown_fails_if_the_peer_resets_over_unsent_bytes,
    a_waker_interrupts_a_wait_with_or_without_a_link,
);

fn a_quiet_link_reads_nothing((server, mut tcp): Pair) {
    let _peer = server.link(&mut tcp);
    tcp.wait(Duration::from_millis(5));
    assert_eq!(read(&mut tcp), Ok(vec![]));
    assert_eq!(tcp.last_error(), None);
}

fn megabytes_cross_both_ways_at_once_intact((server, mut tcp): Pair) {
    let mut peer = server.link(&mut tcp);
    let echo = thread::spawn(move || {
        for _ in 0..1200 {
            let block = peer.receive(10_000);
            peer.send(&block);
        }
        peer
    });
    let sent = pattern(12_000_000);
    let (mut rest, mut received) = (&sent[..], Vec::new());
    drive(&mut tcp, |tcp| {
        rest = &rest[tcp.write(rest)?..];
        received.extend(read(tcp)?);
        Ok((received.len() >= sent.len()).then_some(()))
    })
    .unwrap();
    assert!(received == sent);
    echo.join().unwrap();
}

fn a_full_link_refuses_and_then_resumes((server, mut tcp): Pair) {
    let mut peer = server.link(&mut tcp);
    let mut sent = fill(&mut tcp);
    sent.extend(b"more");
    let reader = thread::spawn(move || peer.receive(sent.len()) == sent);
    send(&mut tcp, b"more").unwrap();
    assert!(reader.join().unwrap());
}

fn a_flood_waits_for_a_slow_reader_and_precedes_the_close((server, mut tcp): Pair) {
    let mut peer = server.link(&mut tcp);
    let flood = thread::spawn(move || peer.send(&pattern(3_000_000)));
    thread::sleep(Duration::from_millis(100));
    assert!(receive(&mut tcp, 3_000_000).unwrap() == pattern(3_000_000));
    assert_eq!(receive(&mut tcp, 1), Err(LinkError::Closed));
    assert_eq!(tcp.last_error().unwrap(), "the peer closed the link");
    flood.join().unwrap();
}

fn last_words_are_read_even_if_a_write_meets_the_reset_first((server, mut tcp): Pair) {
    let mut peer = server.link(&mut tcp);
    peer.send(b"not authorised");
    peer.reset();
    eventually(|| tcp.write(b"hello") == Ok(0));
    assert_eq!(receive(&mut tcp, 14).unwrap(), b"not authorised");
    assert_eq!(receive(&mut tcp, 1), Err(LinkError::Closed));
}

fn a_write_to_a_peer_that_has_gone_fails((server, mut tcp): Pair) {
    drop(server.link(&mut tcp));
    eventually(|| tcp.write(b"hello") == Err(LinkError::Closed));
}

fn a_new_link_carries_nothing_of_the_old((server, mut tcp): Pair) {
    let mut old = server.link(&mut tcp);
    fill(&mut tcp);
    for round in 0..20 {
        old.send(b"stale");
        tcp.wait(PATIENCE);
        tcp.close();
        let mut peer = server.link(&mut tcp);
        send(&mut tcp, &[round]).unwrap();
        assert_eq!(peer.receive(1), [round]);
        peer.send(&[round]);
        assert_eq!(receive(&mut tcp, 1).unwrap(), [round]);
        old = peer;
    }
}

fn bytes_written_just_before_close_still_go_out((server, mut tcp): Pair) {
    let mut peer = server.link(&mut tcp);
    peer.send(b"never read");
    tcp.wait(PATIENCE);
    assert_eq!(tcp.write(b"goodbye"), Ok(7));
    tcp.close();
    assert_eq!(peer.receive_to_end(), b"goodbye");
}

fn bytes_written_just_before_drop_still_go_out((server, mut tcp): Pair) {
    let mut peer = server.link(&mut tcp);
    assert_eq!(tcp.write(b"goodbye"), Ok(7));
    drop(tcp);
    assert_eq!(peer.receive(7), b"goodbye");
}

fn shutdown_delivers_everything_and_waits_for_the_peer((server, mut tcp): Pair) {
    let mut peer = server.link(&mut tcp);
    let sent = fill(&mut tcp);
    assert_eq!(tcp.poll_shutdown(), Ok(false));
    let reader = thread::spawn(move || {
        peer.send(&pattern(8_000_000));
        peer.receive_to_end()
    });
    shut_down(&mut tcp).unwrap();
    tcp.close();
    assert!(reader.join().unwrap() == sent);
}

fn shutdown_succeeds_after_the_peer_has_read_everything_and_left((server, mut tcp): Pair) {
    for noticed_first in [true, false] {
        let mut peer = server.link(&mut tcp);
        send(&mut tcp, b"goodbye").unwrap();
        peer.receive(7);
        drop(peer);
        if noticed_first {
            tcp.wait(PATIENCE);
        }
        assert_eq!(shut_down(&mut tcp), Ok(()));
    }
}

fn shutdown_fails_if_the_peer_resets_over_unsent_bytes((server, mut tcp): Pair) {
    let peer = server.link(&mut tcp);
    fill(&mut tcp);
    assert_eq!(tcp.poll_shutdown(), Ok(false));
    peer.reset();
    assert_eq!(shut_down(&mut tcp), Err(LinkError::Closed));
}

fn a_waker_interrupts_a_wait_with_or_without_a_link((server, mut tcp): Pair) {
    let interrupt = |tcp: &mut rungmq::link::posix::Tcp| {
        let waker = tcp.waker().clone();
        let other = thread::spawn(move || waker.wake());
        let mut waited = false;
        drive(tcp, |_| Ok(std::mem::replace(&mut waited, true).then_some(()))).unwrap();
        other.join().unwrap();
    };
    interrupt(&mut tcp);
    let _peer = server.link(&mut tcp);
    interrupt(&mut tcp);
}
