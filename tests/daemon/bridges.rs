//! `[[bridge]]`, with mosquitto or a second broker upstream.

use std::io::Write;

use mqttbytes::QoS;
use mqttbytes::v5::{PubAckReason, Publish};

use crate::rig::{Peer, configured, get};
use crate::support::certificates::Certificates;
use crate::support::daemon::Daemon;
use crate::support::mosquitto::Mosquitto;
use crate::support::port::ReservedPort;

fn bridge(addresses: &[u16], more: &str) -> String {
    let addresses: Vec<_> = addresses.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    format!(
        r#"monitor.sys_interval_s = 1
        [[bridge]]
        name = "hq"
        addresses = {addresses:?}
        {more}
        [[bridge.topic]]
        filter = "line/#"
        direction = "both"
        retain = "keep"
        upstream_prefix = "site-7/""#
    )
}

/// So many packets of QoS 0.
fn chatter(topic: &str, count: usize) -> Vec<u8> {
    let mut bytes = bytes::BytesMut::new();
    Publish::new(topic, QoS::AtMostOnce, "x").write(&mut bytes).unwrap();
    bytes.repeat(count)
}

const STATE: &str = "$SYS/broker/connection/hq/state";

#[test]
fn messages_cross_both_ways_once_and_the_state_follows_the_uplink() {
    let (dead, mut upstream) =
        (ReservedPort::new(), Mosquitto::options().line("log_type all").start());
    let mut daemon = configured(&bridge(&[dead.number(), upstream.port()], ""));
    let mut watcher = Peer::connect(daemon.port(), "watcher").subscribed(STATE);
    watcher.await_message(STATE, "1");
    upstream.wait_for_log("site-7/line/#");

    let mut here = Peer::connect(daemon.port(), "here").subscribed("line/#");
    let mut there = Peer::connect(upstream.port(), "there").subscribed("site-7/#");
    Peer::connect(daemon.port(), "sensor").publish("line/level", "71");
    assert_eq!([here.receive().topic, there.receive().topic], ["line/level", "site-7/line/level"]);
    Peer::connect(upstream.port(), "office").publish("site-7/line/order", "12");
    assert_eq!([here.receive().topic, there.receive().topic], ["line/order", "site-7/line/order"]);

    upstream.kill();
    watcher.await_message(STATE, "0");
    daemon.wait_for_log(r#"event="bridge_down" bridge="hq""#);
}

#[test]
fn the_very_first_messages_wait_for_an_uplink_that_is_down_and_overflow_is_refused_and_logged() {
    let mut upstream = Mosquitto::options().persistence().line("max_queued_messages 0").start();
    Peer::persistent(upstream.port(), "there").subscribed("site-7/#").leave();
    upstream.stop();
    let mut daemon =
        configured(&format!("limits.queue_messages = 1500\n{}", bridge(&[upstream.port()], "")));
    let mut sensor = Peer::connect(daemon.port(), "sensor");
    let accepted = (0..)
        .take_while(|n| sensor.publish("line/n", &n.to_string()) == PubAckReason::Success)
        .count();
    assert_eq!(accepted, 1500);
    daemon.wait_for_log(r#"full_session="$bridge/hq""#);

    upstream.restart();
    let mut there = Peer::persistent(upstream.port(), "there");
    (0..accepted).for_each(|number| assert_eq!(there.receive().payload, number.to_string()));
}

#[test]
fn qos_0_that_finds_no_room_is_counted_and_logged() {
    let dead = ReservedPort::new();
    let mut daemon = configured(&bridge(&[dead.number()], ""));
    let mut sensor = Peer::connect(daemon.port(), "sensor");
    sensor.stream.write_all(&chatter("line/n", 600)).unwrap();
    daemon.wait_for_log(r#"event="bridge_undelivered" bridge="hq" from="local" topic="line/n""#);
    let dropped = "$SYS/broker/connection/hq/dropped";
    sensor.subscribed(dropped).await_message(dropped, "88");
}

#[test]
fn a_password_and_a_certificate_reach_the_upstream_broker_intact() {
    let certificates = Certificates::new();
    let upstream = Mosquitto::options()
        .tls(&certificates)
        .require_client_certificate()
        .user("site", "a b#c=")
        .start();
    let Certificates { ca, client_certificate, client_key, .. } = &certificates;
    let more = format!(
        "user = 'site'\npassword = \"a b#c=\"\nca = {ca:?}\ncert = {client_certificate:?}\nkey = {client_key:?}"
    );
    configured(&bridge(&[upstream.tls_port()], &more)).wait_for_log(r#"event="bridge_up""#);

    let mut refused = configured(&bridge(&[upstream.tls_port()], &more.replace("a b#c=", "a b")));
    refused.wait_for_log("not authorized");
}

#[test]
fn a_topic_or_a_bridge_that_has_left_the_file_no_longer_fills_its_session() {
    let dead = ReservedPort::new();
    let head = "storage.data_dir = 'data'\nlimits.queue_messages = 2\n";
    let file = |filter| format!("{head}{}", bridge(&[dead.number()], "").replace("line/#", filter));
    let mut daemon = configured(&file("old/+/#"));
    let mut restart_with = |toml: &str, event: &str| {
        daemon.save("broker.toml", toml);
        daemon.restart();
        daemon.wait_for_log(event);
        Peer::connect(daemon.port(), "sensor")
    };
    let accepted = |sensor: &mut Peer, topic| {
        (0..5).filter(|_| sensor.publish(topic, "1") == PubAckReason::Success).count()
    };
    // Once a client is served, the bridge has subscribed.
    restart_with(&file("old/+/#"), "started").leave();

    let mut sensor = restart_with(&file("new/#"), r#"bridge="hq" filter="old/+/#""#);
    assert_eq!([accepted(&mut sensor, "old/1"), accepted(&mut sensor, "new/1")], [5, 2]);
    let mut sensor = restart_with(&file("new/#"), "started");
    assert_eq!(accepted(&mut sensor, "new/1"), 0);
    let mut sensor = restart_with(head, r#"event="bridge_removed""#);
    assert_eq!(accepted(&mut sensor, "new/1"), 5);
}

#[test]
fn a_clean_stop_repeats_nothing_that_was_crossing() {
    let upstream = Daemon::start();
    let mut there = Peer::connect(upstream.port(), "there").subscribed("site-7/#");
    let mut daemon =
        configured(&format!("storage.data_dir = 'data'\n{}", bridge(&[upstream.port()], "")));
    for round in 0..3 {
        daemon.wait_for_log("bridge_up");
        let mut sensor = Peer::connect(daemon.port(), "sensor");
        for number in 1..=1000 {
            let message = Publish::new("line/n", QoS::AtLeastOnce, format!("{round} {number}"));
            sensor.send(|out| Publish { pkid: number, ..message }.write(out));
        }
        (0..1000).for_each(|_| assert!(sensor.next().is_some()));
        // A busy broker comes late to the bridge's last acknowledgements.
        let (mut chatty, noise) =
            (Peer::connect(daemon.port(), "chatty"), chatter("noise", 10_000));
        std::thread::spawn(move || while chatty.stream.write_all(&noise).is_ok() {});
        daemon.restart();
    }
    for (round, number) in (0..3).flat_map(|round| (1..=1000).map(move |number| (round, number))) {
        assert_eq!(there.receive().payload, format!("{round} {number}"));
    }
}

#[test]
fn a_bridge_that_refusals_have_stopped_fails_the_health_check() {
    let (upstream, port) = (Daemon::start(), ReservedPort::new());
    let toml = bridge(&[upstream.port()], "").replace("site-7/", "$SYS/");
    let mut daemon = configured(&format!("monitor.address = '{}'\n{toml}", port.address()));
    let mut sensor = Peer::connect(daemon.port(), "sensor");
    assert_eq!(get(&port, "/health").0, 200);
    (0..600).for_each(|_| _ = sensor.publish("line/n", "1"));
    daemon.wait_for_log("not authorized (0x87)");
    daemon
        .wait_until("failed its check", |_| get(&port, "/health").1.contains("\"hq\" is stopped"));
    assert!(get(&port, "/metrics").1.contains("rungmq_bridge_unanswered{bridge=\"hq\"} 512"));
}

#[test]
fn a_bridge_that_this_broker_refuses_is_down_and_fails_the_health_check() {
    let (upstream, port) = (Daemon::start(), ReservedPort::new());
    let head = format!(
        "storage.data_dir = 'data'\nlimits.kept_sessions = 1\nmonitor.address = '{}'\n",
        port.address()
    );
    let mut daemon = configured(&head);
    Peer::persistent(daemon.port(), "panel").leave();
    daemon.save("broker.toml", head + &bridge(&[upstream.port()], ""));
    daemon.restart();
    daemon.wait_for_log("bridge_up");
    daemon.wait_until("failed its check", |_| {
        get(&port, "/health").1.contains("\"hq\" is not connected")
    });
    assert!(get(&port, "/metrics").1.contains("rungmq_bridge_up{bridge=\"hq\"} 0"));
}
