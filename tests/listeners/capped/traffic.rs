//! What clients send. Each refusal has its code and its words in the log, and the broker serves on.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::ops::Range;
use std::thread;
use std::time::Duration;

use rustix::process::Signal;

use super::{CAP, assert_serves};
use crate::peer::{CLOSE, PINGREQ, PINGRESP, Peer, REQUEST, publish};
use crate::rig::{PLAIN, Rig, TLS, WS, assert_has, figure};
use crate::spelling::{field, packet, varint};

const PACKET_BYTES: usize = 1 << 20;
const QUOTA_EXCEEDED: u8 = 0x97;
const RETAINED: u8 = 0x31;
const Q1: u8 = 0x32;

fn started(more: &str) -> Rig {
    super::started(&[more, PLAIN, TLS, WS])
}

/// The longest string that there is, and another for each number.
fn longest(number: usize) -> String {
    format!("{number:065535}")
}

fn connect() -> Vec<u8> {
    packet(0x10, &[b"\0\x04MQTT\x05\x02\0\0\0", &field("")])
}

/// Its session is kept for ever, and any Will waits as long.
fn connect_kept(name: &str, will: Option<&str>) -> Vec<u8> {
    let last = will.map(|will| [&b"\x05\x18\xFF\xFF\xFF\xFF\0\x01w"[..], &field(will)].concat());
    let (flags, expiry) = (if will.is_some() { 4 } else { 0 }, b"\x05\x11\xFF\xFF\xFF\xFF");
    let start = [&b"\0\x04MQTT\x05"[..], &[flags, 0, 0], expiry].concat();
    packet(0x10, &[&start, &field(name), &last.unwrap_or_default()])
}

fn subscribe(filters: impl IntoIterator<Item = String>) -> Vec<u8> {
    let entries = filters.into_iter().map(|filter| [field(&filter), vec![1]].concat());
    packet(0x82, &[b"\0\x01\0", &entries.collect::<Vec<_>>().concat()])
}

fn message(first: u8, topic: &str, properties: &[u8], size: usize) -> Vec<u8> {
    let id: &[u8] = if first & 6 == 0 { b"" } else { b"\0\x01" };
    packet(first, &[&field(topic), id, &varint(properties.len()), properties, &vec![7; size]])
}

fn each(numbers: Range<usize>, make: impl Fn(usize) -> Vec<u8>) -> Vec<u8> {
    numbers.map(make).collect::<Vec<_>>().concat()
}

/// All that the broker answers on a link that says this and no more. It may close sooner.
fn say(rig: &Rig, packets: &[Vec<u8>]) -> Vec<u8> {
    let (link, mut answers) = (TcpStream::connect(rig.address("mqtt")).unwrap(), vec![]);
    link.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| (&link).write_all(&[&packets.concat(), PINGREQ].concat()));
        let mut part = [0; 4096];
        while !answers.ends_with(PINGRESP)
            && let Ok(len @ 1..) = (&link).read(&mut part)
        {
            answers.extend(&part[..len]);
        }
        let _ = link.shutdown(Shutdown::Write).and_then(|()| (&link).read(&mut part));
    });
    answers.strip_suffix(PINGRESP).unwrap_or(&answers).into()
}

#[track_caller]
fn assert_refuses(rig: &mut Rig, bytes: Vec<u8>, code: u8, words: &str) {
    assert_eq!(say(rig, &[connect(), bytes]).last(), Some(&code), "{words}");
    rig.daemon.wait_for_log(words);
    assert_serves(rig);
}

#[test]
fn a_packet_that_is_too_large_is_refused_by_its_header_alone() {
    let mut rig = started("");
    for (first, len) in [(0x30, PACKET_BYTES), (0x30, (1 << 28) - 1), (0x82, 512 << 10)] {
        assert_refuses(&mut rig, [vec![first], varint(len)].concat(), 0x95, "packet is larger");
    }
    assert_refuses(&mut rig, vec![0x30, 0xFF, 0xFF, 0xFF, 0xFF], 0x81, "Variable Byte Integer");
}

#[test]
fn a_packet_may_be_all_properties_or_all_levels() {
    let (rig, pairs) = (started(""), b"\x26\0\0\0\0".repeat(PACKET_BYTES / 5 - 10));
    for bytes in [message(Q1, "t", &pairs, 0), message(Q1, &"/".repeat(65_535), &[], 0)] {
        assert!(say(&rig, &[connect(), bytes]).ends_with(b"\x40\x02\0\x01"));
    }
}

#[test]
fn levels_aliases_and_unreleased_messages_are_counted() {
    let (mut rig, too_deep) = (started(""), "/".repeat(256));
    assert_refuses(&mut rig, message(RETAINED | Q1, &too_deep, &[], 1), 0x90, "256 levels");
    assert_refuses(&mut rig, subscribe([too_deep]), 0x8F, "256 levels");
    assert_refuses(&mut rig, message(Q1, "t", b"\x23\0\x41", 1), 0x94, "Topic Alias");
    let unreleased = |id| packet(0x34, &[&field("t"), &(id as u16).to_be_bytes(), &[0]]);
    assert_refuses(&mut rig, each(1..1026, unreleased), 0x93, "Receive Maximum");
}

#[test]
fn subscriptions_are_bounded_in_number_in_levels_and_in_bytes() {
    let many = each(0..63, |part| subscribe((0..1000).map(|at| format!("{part}/{at}"))));
    let deep = subscribe((0..1000).map(|at| format!("{at}{}", "/".repeat(255))));
    let long = each(0..130, |at| subscribe([longest(at)]));
    for bytes in [many, deep, long] {
        assert_refuses(&mut started(""), bytes, QUOTA_EXCEEDED, "memory for subscriptions is full");
    }
}

#[test]
fn retained_messages_are_bounded_in_number_in_levels_and_in_bytes() {
    type Topic = fn(usize) -> String;
    let shapes: [(usize, Topic, usize); 4] = [
        (62_500, |at| at.to_string(), 1),
        (1000, |at| format!("{at}{}", "/".repeat(255)), 1),
        (130, longest, 1),
        (17, |at| at.to_string(), 1_000_000),
    ];
    for (count, topic, size) in shapes {
        let mut bytes = each(0..count, |at| message(RETAINED, &topic(at), &[], size));
        bytes.extend(message(RETAINED | Q1, &topic(count), &[], size));
        assert_refuses(&mut started(""), bytes, QUOTA_EXCEEDED, "retained messages is full");
    }
}

#[test]
fn queues_are_bounded_each_and_all_together() {
    let (one, all) = ("receive the message is full", "memory for messages is full");
    // `queue_messages`, `queue_bytes`, `messages`, `message_bytes` and `deliveries`.
    for (sessions, topics, count, size, words) in [
        (1, 1, 31_251, 1, "full_session=\"0\""),
        (1, 1, 6, 1_000_000, one),
        (10, 10, 125_001, 1, all),
        (17, 17, 17, 1_000_000, all),
        (20, 1, 12_501, 1, all),
    ] {
        let (mut rig, topic) = (started(""), |at: usize| (at % topics).to_string());
        for at in 0..sessions {
            say(&rig, &[connect_kept(&at.to_string(), None), subscribe([topic(at)])]);
        }
        let bytes = each(0..count, |at| message(Q1, &topic(at), &[], size));
        assert_refuses(&mut rig, bytes, QUOTA_EXCEEDED, words);
    }
}

#[test]
fn names_wills_and_aliases_are_bounded_in_bytes() {
    const WORDS: &str = "memory for names, Wills, aliases or replies is full";
    let hellos: [fn(usize) -> Vec<u8>; 2] = [
        |at| connect_kept(&longest(at), None),
        |at| connect_kept(&at.to_string(), Some(&longest(at))),
    ];
    for hello in hellos {
        let mut rig = started("");
        let refusal = (0..65).map(|at| say(&rig, &[hello(at)])[3]).find(|&code| code != 0);
        assert_eq!(refusal, Some(QUOTA_EXCEEDED));
        rig.daemon.wait_for_log(WORDS);
        assert_serves(&rig);
    }
    let aliases = each(1..66, |at| message(0x30, &longest(at), &[0x23, 0, at as u8], 0));
    assert_refuses(&mut started("limits.aliases = 65"), aliases, QUOTA_EXCEEDED, WORDS);
}

#[test]
fn clients_and_kept_sessions_are_counted() {
    let mut rig = started("limits = { clients = 2, kept_sessions = 1 }");
    let mut present = [rig.client("mqtt"), rig.client("ws")];
    assert_eq!(say(&rig, &[connect()])[3], QUOTA_EXCEEDED);
    rig.daemon.wait_for_log("most clients are connected");
    present[0].send(b"\xE0\0");
    present[0].rest();

    let codes = ["one", "other"].map(|name| say(&rig, &[connect_kept(name, None)])[3]);
    assert_eq!(codes, [0, QUOTA_EXCEEDED]);
    rig.daemon.wait_for_log("most sessions are kept");
    present[1].ping();
}

#[test]
fn packets_that_are_never_finished_cannot_fill_the_memory() {
    let (mut rig, start) = (started(""), publish(PACKET_BYTES - 100));
    let (address, start) = (rig.address("mqtt"), &start[..start.len() - 1]);
    let links: Vec<_> = (0..200).map(|_| TcpStream::connect(address).unwrap()).collect();
    links.iter().for_each(|mut link| link.write_all(&connect()).unwrap());
    rig.wait_for_figure("clients_connected", 200);
    let before = rig.daemon.memory("VmHWM");

    // The broker is stopped while the kernel takes what it can, so that one turn finds it all.
    rig.daemon.signal(Signal::STOP);
    let write_some = |mut link: &TcpStream| {
        link.set_nonblocking(true).unwrap();
        let len = link.write(start).unwrap();
        link.set_nonblocking(false).map(|()| &start[len..]).unwrap()
    };
    let rests: Vec<_> = links.iter().map(write_some).collect();
    rig.daemon.signal(Signal::CONT);
    // It closes most of them meanwhile.
    links.iter().zip(rests).for_each(|(mut link, rest)| _ = link.write_all(rest));
    rig.daemon.wait_until("kept only what fits", |it| figure(it, "clients_connected") <= 16);
    rig.daemon.wait_for_log("quota exceeded");
    let taken = rig.daemon.memory("VmHWM") - before;
    assert!(taken < CAP / 2, "{taken} bytes, where the limit is an eighth of the memory");
    assert_serves(&rig);
}

#[test]
fn a_reader_that_has_stopped_loses_qos_0_before_the_memory_is_full() {
    let (mut rig, large) = (started(""), publish(PACKET_BYTES - 100));
    let (mut stopped, mut sensor) = (rig.client("mqtt"), rig.client("mqtt"));
    stopped.subscribe();
    (0..140).for_each(|_| sensor.write(&large));
    sensor.ping();
    rig.daemon.wait_for_log("session_crowded");
    assert!(figure(&rig.daemon, "publishes_dropped_total") > 100);
}

#[test]
fn a_client_past_its_rate_of_bytes_waits_and_loses_nothing() {
    let mut rig =
        started("admission.exempt_loopback = false\nlimits.client_bytes_per_second = 131_072");
    let answers = say(&rig, &[connect(), message(Q1, "t", &[], 450_000)]);
    assert!(answers.ends_with(b"\x40\x02\0\x01"));
    rig.daemon.wait_for_log("what=\"bytes\"");
}

#[test]
fn handshakes_requests_and_frames_are_bounded() {
    let mut rig = started("");
    for more in [format!("Cookie: {}\r\n", "c".repeat(16 << 10)), "A: b\r\n".repeat(100)] {
        assert_has(&rig.dial("ws").ask(format!("{REQUEST}{more}\r\n")), " 431 ");
    }
    let mut peer = rig.client("ws");
    peer.write(b"\x82\xFF\0\0\0\x01\0\0\0\0");
    assert_eq!(peer.read_frame(), Some((CLOSE, 1002_u16.to_be_bytes().into())));

    // A ClientHello of 60,000 bytes, a byte to a record.
    let hello = [1, 0, 0xEA, 0x60].into_iter().chain([0; 12_000]);
    let mut peer = Peer::dial(rig.address("mqtts"), None);
    peer.write(&hello.flat_map(|byte| [0x16, 3, 1, 0, 1, byte]).collect::<Vec<_>>());
    rig.daemon.wait_for_log("the handshake is longer than 65536 bytes");

    for more in [format!("Cookie: {}\r\n", "c".repeat(8 << 10)), "A: b\r\n".repeat(65)] {
        let request = format!("GET /health HTTP/1.1\r\n{more}\r\n");
        assert_has(&Peer::dial(rig.daemon.address(), None).ask(request), " 431 ");
    }
    assert_serves(&rig);
}
