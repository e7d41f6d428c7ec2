//! Limits on new links, and callers that never finish.

use std::fs;
use std::net::SocketAddr;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, prlimit};
use socket2::{Domain, Socket, Type};

use super::{CAP, assert_serves, started};
use crate::peer::{CONNACK, CONNECT, Peer, REQUEST};
use crate::rig::{PLAIN, Rig, TLS, WS, figure};

/// Limits apply to loopback, and no handshake runs out of time.
const STRICT: &str = "[admission]\nexempt_loopback = false\nhandshake_timeout_s = 600";

/// Dials from another address of loopback.
fn dial_from(host: u8, address: SocketAddr) -> Peer {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, host], 0)).into()).unwrap();
    socket.connect(&address.into()).unwrap();
    Peer::on(socket.into(), None)
}

/// Callers that have sent a few bytes. The broker is stopped meanwhile, so that they come at once
/// on any machine.
fn crowd(rig: &Rig, protocol: &str, count: usize, bytes: &[u8]) -> Vec<Peer> {
    let address = rig.address(protocol);
    rig.daemon.signal(Signal::STOP);
    let mut peers: Vec<_> = (0..count).map(|_| Peer::dial(address, None)).collect();
    peers.iter_mut().for_each(|peer| peer.write(bytes));
    rig.daemon.signal(Signal::CONT);
    peers
}

fn descriptors(rig: &Rig) -> u64 {
    fs::read_dir(rig.daemon.in_proc("fd")).unwrap().count() as u64
}

fn limit_descriptors(rig: &Rig, most: u64) {
    let limit = Rlimit { current: Some(most), ..getrlimit(Resource::Nofile) };
    prlimit(Some(rig.daemon.pid()), Resource::Nofile, limit).unwrap();
}

/// Waits until every thread is asleep at once, which one that spins never is.
fn wait_for_rest(rig: &mut Rig) {
    let threads = rig.daemon.in_proc("task");
    rig.daemon.wait_until("came to rest", |_| {
        (0..5).all(|_| {
            std::thread::sleep(Duration::from_millis(1));
            let mut states = fs::read_dir(&threads).unwrap().flatten();
            !states.any(|it| {
                fs::read_to_string(it.path().join("stat")).is_ok_and(|stat| stat.contains(") R "))
            })
        })
    });
}

#[test]
fn callers_over_a_rate_wait_visibly_and_all_get_in() {
    for key in ["links_per_second", "links_per_second_per_address"] {
        let mut rig = started(&[PLAIN, STRICT, &format!("burst_s = 1\n{key} = 50")]);
        let mut peers = crowd(&rig, "mqtt", 64, CONNECT);
        peers.iter_mut().for_each(|peer| peer.expect(CONNACK));
        rig.daemon.wait_for_log(&format!("\"throttled\" peer=\"127.0.0.1\" what={key:?}"));
        assert!(figure(&rig.daemon, "listener_throttled_total") > 0);
    }
}

#[test]
fn loopback_is_exempt_from_rates_and_from_the_limits_of_one_address() {
    let limits = "[admission]\nburst_s = 1\nlinks_per_second = 1\nlinks_per_address = 1";
    let rig = started(&[PLAIN, limits]);
    crowd(&rig, "mqtt", 10, CONNECT).iter_mut().for_each(|peer| peer.expect(CONNACK));
    assert_eq!(figure(&rig.daemon, "listener_throttled_total"), 0);
}

#[test]
fn an_address_with_too_many_links_is_refused_and_others_are_not() {
    let mut rig = started(&[PLAIN, STRICT, "links_per_address = 2"]);
    let (_first, second) = (rig.client("mqtt"), rig.client("mqtt"));
    assert_eq!(rig.dial("mqtt").connect(), None);
    rig.daemon.wait_for_log("admission.links_per_address");
    assert_eq!(dial_from(2, rig.address("mqtt")).connect(), Some(0));

    drop(second);
    rig.wait_for_figure("listener_links", 1);
    rig.client("mqtt").ping();
    rig.wait_for_figure("listener_refused_total", 1);
}

#[test]
fn a_caller_waits_for_a_link_when_all_are_taken() {
    let mut rig = started(&[PLAIN, "[admission]\nlinks = 1"]);
    let (mut first, mut second) = (rig.client("mqtt"), rig.dial("mqtt"));
    second.send(CONNECT);
    rig.daemon.wait_for_log("\"throttled\" what=\"links\"");
    first.ping();
    assert_eq!(figure(&rig.daemon, "listener_links"), 1);
    drop(first);
    second.expect(CONNACK);
}

#[test]
fn handshakes_that_never_finish_hold_up_only_their_own_address() {
    let mut rig = started(&[PLAIN, TLS, WS, STRICT, "handshakes_per_address = 3"]);
    let mut connected = rig.client("mqtts");
    let _silent = crowd(&rig, "mqtts", 20, b"");
    let stalled = crowd(&rig, "mqtts", 10, b"\x16\x03\x01");
    rig.wait_for_figure("listener_waiting", 7);
    rig.wait_for_figure("listener_handshakes", 3);
    wait_for_rest(&mut rig);

    connected.ping();
    rig.client("mqtt").ping();
    dial_from(2, rig.address("ws")).upgrade();
    drop(stalled);
    rig.client("mqtts").ping();
}

#[test]
fn handshakes_are_bounded_in_number_and_in_time() {
    let limits = "[admission]\nhandshakes = 1\nhandshake_timeout_s = 1";
    let mut rig = started(&[TLS, WS, limits]);
    let mut peers = crowd(&rig, "mqtts", 1, b"");
    peers.extend(crowd(&rig, "ws", 2, REQUEST.as_bytes()));
    assert!(peers.iter_mut().all(|peer| peer.rest().is_empty()));
    for line in ["sent nothing within 1s", "did not finish the handshake", "what=\"handshakes\""] {
        rig.daemon.wait_for_log(line);
    }
    rig.wait_for_figure("listener_links", 0);
    rig.wait_for_figure("tls_handshake_failures_total", 1);
}

#[test]
fn the_default_number_of_handshakes_fits_the_memory() {
    // Most of a ClientHello, in full records.
    let hello = [&[1, 0, 0xFF, 0][..], &[0; 60_000]].concat();
    let record =
        |part: &[u8]| [&[0x16, 3, 1][..], &(part.len() as u16).to_be_bytes(), part].concat();
    let mut rig = started(&[PLAIN, TLS, "[admission]\nhandshake_timeout_s = 600"]);
    let (address, bytes) = (rig.address("mqtts"), hello.chunks(16_384).map(record));
    let bytes = bytes.collect::<Vec<_>>().concat();
    let mut peers: Vec<_> = (0..300).map(|_| Peer::dial(address, None)).collect();
    peers.iter_mut().for_each(|peer| peer.write(&bytes));
    rig.wait_for_figure("listener_waiting", 300 - 2048 / 8);
    rig.daemon.wait_for_log("what=\"handshakes\"");
    assert!(rig.daemon.memory("RssAnon") < CAP / 4);
    assert_serves(&rig);
    drop(peers);
    rig.client("mqtts").ping();
}

#[test]
fn a_link_that_sends_no_connect_is_closed() {
    let mut rig = started(&["sessions.connect_timeout_s = 1", PLAIN]);
    assert_eq!(rig.dial("mqtt").rest(), b"");
    rig.daemon.wait_for_log("the client was not connected in time");
}

#[test]
fn requests_for_metrics_that_never_finish_cannot_fill_the_memory() {
    let rig = started(&[PLAIN]);
    let before = rig.daemon.memory("VmPeak");
    let silent: Vec<_> = (0..100).map(|_| Peer::dial(rig.daemon.address(), None)).collect();
    assert!(silent.into_iter().all(|mut peer| peer.rest().is_empty()));
    assert!(rig.daemon.memory("VmPeak") - before < CAP / 8);
    assert_serves(&rig);
}

#[test]
fn running_out_of_descriptors_disturbs_nobody_and_passes() {
    let mut rig = started(&[PLAIN, TLS]);
    let mut connected = rig.client("mqtts");
    limit_descriptors(&rig, descriptors(&rig) + 5);
    let peers = crowd(&rig, "mqtt", 20, CONNECT);
    rig.daemon.wait_for_log("\"accept_failed\" reason=\"Too many open files");
    wait_for_rest(&mut rig);
    connected.ping();
    // Each that leaves makes room for another.
    peers.into_iter().for_each(|mut peer| peer.expect(CONNACK));
    rig.client("mqtts").ping();
}

#[test]
fn links_leave_descriptors_in_reserve() {
    let mut rig = started(&[PLAIN, TLS]);
    let limit = descriptors(&rig) + 40;
    limit_descriptors(&rig, limit);
    rig.daemon.reload("certificates");
    let peers = crowd(&rig, "mqtt", 50, CONNECT);
    rig.daemon.wait_for_log("what=\"open_files\"");
    wait_for_rest(&mut rig);
    assert!(descriptors(&rig) <= limit - 15);
    assert_eq!(figure(&rig.daemon, "listener_accept_failures_total"), 0);
    peers.into_iter().for_each(|mut peer| peer.expect(CONNACK));
}
