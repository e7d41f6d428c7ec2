//! Bytes through every kind of listener, and at the wrong one.

use crate::peer::{CONNECT, Peer, REQUEST, publish};
use crate::rig::{PLAIN, Rig, TLS, WS, WSS};

const PROTOCOLS: [&str; 4] = ["mqtt", "mqtts", "ws", "wss"];

#[test]
fn messages_cross_between_all_kinds_of_listener_to_readers_that_lag() {
    let rig = Rig::started(&[PLAIN, TLS, WS, WSS, "[limits]\nmemory_bytes = 8_589_934_592"]);
    let mut clients = PROTOCOLS.map(|protocol| rig.client(protocol));
    clients.iter_mut().for_each(Peer::subscribe);
    // Together they are more than the kernel holds for a reader who is not reading.
    let expected = [0, 120, 121, 65_000, 70_000, 1_500_000].map(publish);
    let packets = expected.concat();
    clients.iter_mut().for_each(|client| client.send(&packets));
    let length = packets.len() * PROTOCOLS.len();
    for client in &mut clients {
        let mut rest = &client.receive(length).unwrap()[..];
        let mut counts = [0; 6];
        while !rest.is_empty() {
            let at = expected.iter().position(|packet| rest.starts_with(packet)).unwrap();
            (rest, counts[at]) = (&rest[expected[at].len()..], counts[at] + 1);
        }
        assert_eq!(counts, [4; 6]);
    }
}

#[test]
fn what_a_client_sends_just_before_it_hangs_up_is_delivered() {
    let mut rig = Rig::started(&[PLAIN, TLS, WS, WSS]);
    let mut listener = rig.client("mqtt");
    listener.subscribe();
    for protocol in PROTOCOLS {
        rig.client(protocol).send(&publish(40_000));
        listener.expect(&publish(40_000));
    }
    rig.wait_for_figure("listener_links", 1);
}

#[test]
fn the_wrong_protocol_for_a_port_is_named_in_the_log() {
    let mut rig = Rig::started(&[PLAIN, TLS, WS, WSS]);
    let request = format!("{REQUEST}\r\n");
    for (listener, has_tls, bytes, cause) in [
        ("mqtts", false, CONNECT, "plain MQTT to a TLS port"),
        ("wss", false, request.as_bytes(), "plain HTTP to a TLS port"),
        ("mqtt", true, CONNECT, "TLS to a port without TLS"),
        ("ws", true, CONNECT, "TLS to a port without TLS"),
        ("ws", false, CONNECT, "bare MQTT to a WebSocket port"),
        ("wss", true, CONNECT, "bare MQTT to a WebSocket port"),
        ("mqtt", false, request.as_bytes(), "HTTP to a port without WebSocket"),
        ("mqtts", true, request.as_bytes(), "HTTP to a port without WebSocket"),
    ] {
        let address = rig.address(listener);
        let mut peer = Peer::dial(address, has_tls.then(|| rig.client_config(None)));
        peer.write(bytes);
        assert_eq!(peer.rest(), b"");
        rig.daemon
            .wait_for_log(&format!("listener=\"{address}\" reason=\"the client sent {cause}"));
    }
    rig.wait_for_figure("tls_handshake_failures_total", 2);
    rig.wait_for_figure("websocket_handshake_failures_total", 3);
}
