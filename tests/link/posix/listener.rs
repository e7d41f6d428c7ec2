//! The listener, called by ordinary sockets.

#![allow(unsafe_code, reason = "SIGPIPE as a C program has it")]

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::net::TcpStream;
use std::time::{Duration, Instant};
use std::{iter, thread};

use rungmq::broker::{Broker, Limits, Open, Settings};
use rungmq::link::posix::TcpListener;
use rungmq::link::{LinkError, Listener};
use rustix::process::{Resource, getrlimit, setrlimit};

use super::footprint::{HEAP_CALLS, alone};
use super::rig::{PATIENCE, eventually};
use crate::pattern;

/// Tries `step` until it gives something, and sleeps in between, so that a lost wake-up fails.
fn drive<T>(listener: &mut TcpListener, mut step: impl FnMut(&mut TcpListener) -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = step(listener) {
            return result;
        }
        listener.wait(PATIENCE);
        assert!(start.elapsed() < PATIENCE, "the listener made no progress");
    }
}

fn call(listener: &mut TcpListener) -> (TcpStream, u32) {
    (TcpStream::connect(listener.address()).unwrap(), drive(listener, TcpListener::accept))
}

fn read_byte(listener: &mut TcpListener, link: u32) -> Result<u8, LinkError> {
    let mut byte = [0];
    drive(listener, |listener| Some(listener.read(link, &mut byte)).filter(|read| *read != Ok(0)))?;
    Ok(byte[0])
}

fn sleeps(listener: &mut TcpListener) -> bool {
    let (start, nap) = (Instant::now(), Duration::from_millis(10));
    listener.wait(nap);
    start.elapsed() >= nap
}

#[test]
fn links_carry_their_own_bytes_and_names_without_the_heap() {
    let mut listener = TcpListener::loopback(0, 3).unwrap();
    assert!(listener.is_loopback());
    let before = HEAP_CALLS.get();
    let mut calls = [(); 3].map(|()| call(&mut listener));
    for (peer, link) in calls.iter_mut().rev() {
        assert_eq!(listener.read(*link, &mut [0]), Ok(0));
        peer.write_all(&[*link as u8]).unwrap();
        assert_eq!(read_byte(&mut listener, *link), Ok(*link as u8));
    }
    let ([_, (mut peer, link), (gone, other)], mut name) = (calls, [0; 48]);
    let len = listener.peer_name(link, &mut name);
    assert_eq!(listener.peer_name(link, &mut [0; 10]), 0);
    drop(gone);
    assert_eq!(read_byte(&mut listener, other), Err(LinkError::Closed));
    // Unread input must not turn the close into a reset.
    peer.write_all(b"unread").unwrap();
    assert_eq!(read_byte(&mut listener, link), Ok(b'u'));
    assert_eq!(listener.write(link, b"bye"), Ok(3));
    listener.close(link);
    assert_eq!(listener.read(link, &mut [0]), Err(LinkError::Closed));
    assert_eq!(HEAP_CALLS.get(), before);

    assert_eq!(&name[..len], peer.local_addr().unwrap().to_string().as_bytes());
    let mut last_words = String::new();
    peer.read_to_string(&mut last_words).unwrap();
    assert_eq!(last_words, "bye");
}

#[test]
fn a_peer_that_does_not_read_blocks_nothing_and_room_ends_a_wait() {
    let mut listener = TcpListener::loopback(0, 1).unwrap();
    let ((mut peer, link), block) = (call(&mut listener), pattern(50_000));
    let sent: usize =
        iter::from_fn(|| listener.write(link, &block).ok().filter(|&count| count > 0)).sum();
    let reader = thread::spawn(move || peer.read_exact(&mut vec![0; sent + 1]).unwrap());
    drive(&mut listener, |listener| (listener.write(link, b"!") == Ok(1)).then_some(()));
    reader.join().unwrap();
}

#[test]
fn what_the_program_leaves_waiting_ends_one_wait_only() {
    let mut listener = TcpListener::loopback(0, 2).unwrap();
    let (mut peer, link) = call(&mut listener);
    peer.write_all(b"x").unwrap();
    let _caller = TcpStream::connect(listener.address()).unwrap();
    eventually(|| sleeps(&mut listener));
    assert_eq!(read_byte(&mut listener, link), Ok(b'x'));
    drive(&mut listener, TcpListener::accept);

    listener.waker().wake();
    let start = Instant::now();
    listener.wait(PATIENCE);
    assert!(start.elapsed() < PATIENCE);
}

#[test]
fn a_port_in_use_is_refused_and_one_just_left_is_not() {
    alone(|| {
        let mut listener = TcpListener::loopback(0, 1).unwrap();
        let (address, (_peer, link)) = (listener.address(), call(&mut listener));
        assert_eq!(TcpListener::bind(address, 1).err().unwrap().kind(), ErrorKind::AddrInUse);
        listener.close(link);
        drop(listener);
        TcpListener::bind(address, 1).unwrap();
    });
}

#[test]
fn without_descriptors_callers_wait_and_links_go_on() {
    alone(|| {
        // SAFETY: the default action involves no handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        let mut listener = TcpListener::loopback(0, 2).unwrap();
        let (mut peer, link) = call(&mut listener);
        let _caller = TcpStream::connect(listener.address()).unwrap();
        let mut limit = getrlimit(Resource::Nofile);
        limit.current = Some(64);
        setrlimit(Resource::Nofile, limit).unwrap();
        let hoard: Vec<_> = iter::from_fn(|| File::open("/dev/null").ok()).collect();

        eventually(|| listener.accept().is_none() && listener.failure().is_some());
        assert_eq!(listener.failure().unwrap().raw_os_error(), Some(libc::EMFILE));
        assert!(sleeps(&mut listener));
        peer.write_all(b"x").unwrap();
        assert_eq!(read_byte(&mut listener, link), Ok(b'x'));
        drop((hoard, peer));
        drive(&mut listener, TcpListener::accept);
        assert!(listener.failure().is_none());
        // A write to a peer that has gone raises no signal.
        eventually(|| listener.write(link, b"hello") == Err(LinkError::Closed));
    });
}

#[test]
fn a_broker_that_sleeps_on_it_serves_a_client_behind_silent_links() {
    let limits = Limits { clients: 1, spare_links: 1, ..Limits::DEFAULT };
    let listener = TcpListener::loopback(0, limits.links() as usize).unwrap();
    let [_silent, _mute, mut peer] =
        [(); 3].map(|()| TcpStream::connect(listener.address()).unwrap());
    let mut block = vec![MaybeUninit::uninit(); limits.memory_size()];
    let mut broker = Broker::new(&mut block, &limits, &Settings::DEFAULT, listener).unwrap();
    peer.write_all(b"\x10\x0d\0\x04MQTT\x04\x02\0\0\0\x01a").unwrap();
    peer.write_all(b"\x82\x06\0\x01\0\x01t\0\x30\x05\0\x01thi").unwrap();

    // The clock skips to each deadline that the broker names.
    let mut now = 0;
    while broker.status().counters.publishes_sent == 0 {
        let wait = broker.poll(now, &mut Open).0;
        broker.listener_mut().wait(Duration::from_millis(wait.min(20).into()));
        now += wait.min(1000);
        assert!(now < Settings::DEFAULT.handshake_ms || broker.status().clients == 1);
    }
    let mut answers = [0; 16];
    peer.read_exact(&mut answers).unwrap();
    assert_eq!(&answers, b"\x20\x02\0\0\x90\x03\0\x01\0\x30\x05\0\x01thi");
}
