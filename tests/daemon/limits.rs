//! `[limits]` and `[sessions]`. tests/listeners/capped goes past each limit under a cap on memory.

use std::io::{Read, Write};

use mqttbytes::QoS;
use mqttbytes::v5::{Packet, PubAckReason, Publish};

use crate::rig::{Peer, configured};
use crate::support::daemon::{Daemon, allow_many_files};

#[test]
fn an_idle_connection_takes_at_most_a_kilobyte() {
    allow_many_files();
    let daemon = Daemon::start_with(["--log-level", "warn"]);
    let device = |number| {
        let peer = Peer::connect(daemon.port(), &format!("device-{number}"));
        peer.subscribed(&format!("device/{number}/command/#"))
    };
    let (_first, before) = (device(0), daemon.memory("RssAnon"));
    let mut devices: Vec<_> = (1..=10_000).map(device).collect();
    let each = (daemon.memory("RssAnon") - before) / devices.len();
    assert!(each <= 1000, "{each} bytes each");

    Peer::connect(daemon.port(), "sender").publish("device/10000/command/stop", "");
    assert_eq!(devices[9999].receive().topic, "device/10000/command/stop");
}

#[test]
fn unfinished_packets_share_one_budget_and_the_longest_gives_way() {
    let daemon = configured("[limits]\npacket_bytes = 100_000\nunfinished_bytes = 100_000");
    let [mut longer, mut shorter] =
        ["longer", "shorter"].map(|name| Peer::connect(daemon.port(), name));
    let packet =
        [&[0x32, 0x80, 0x80, 0x06, 0, 1, b't', 0, 1, 0][..], &[b'x'; 0x18000 - 6]].concat();
    longer.stream.write_all(&packet[..90_000]).unwrap();
    shorter.stream.write_all(&packet[..20_000]).unwrap();
    let mut farewell = [0; 3];
    longer.stream.read_exact(&mut farewell).unwrap();
    assert_eq!(farewell, [0xE0, 1, 0x97]);
    shorter.stream.write_all(&packet[20_000..]).unwrap();
    assert!(
        matches!(shorter.next(), Some(Packet::PubAck(it)) if it.reason == PubAckReason::Success)
    );
}

#[test]
fn under_a_cap_on_addresses_the_budgets_refuse_before_the_allocator_does() {
    let mut daemon = Daemon::stopped();
    daemon.arguments(["--listen", &daemon.address().to_string()]).cap_memory(409_600_000).restart();
    let (mut sensor, payload) = (Peer::connect(daemon.port(), "sensor"), vec![7; 1_000_000]);
    let retain = |number: &usize| {
        let message = Publish::new(number.to_string(), QoS::AtLeastOnce, payload.clone());
        sensor.send(|out| Publish { pkid: 1, retain: true, ..message }.write(out));
        matches!(sensor.next(), Some(Packet::PubAck(it)) if it.reason == PubAckReason::Success)
    };
    // An eighth of the memory.
    assert_eq!((0..).take_while(retain).count(), 51);
    daemon.stop();
}

#[test]
fn sessions_expire_when_the_file_says_so() {
    let mut daemon = configured("sessions.longest_expiry_s = 1");
    Peer::persistent(daemon.port(), "away").subscribed("tank/#").leave();
    daemon.wait_for_log(r#"event="session_expired" client="away""#);
}

#[test]
fn a_full_session_loses_its_oldest_only_when_the_file_says_so() {
    let daemon = configured("limits.queue_messages = 2\nsessions.when_full = 'drop-oldest'");
    Peer::persistent(daemon.port(), "away").subscribed("n").leave();
    let mut sensor = Peer::connect(daemon.port(), "sensor");
    assert_eq!(["1", "2", "3"].map(|text| sensor.publish("n", text)), [PubAckReason::Success; 3]);
    let mut back = Peer::persistent(daemon.port(), "away");
    assert_eq!([back.receive().payload, back.receive().payload], ["2", "3"]);
}
