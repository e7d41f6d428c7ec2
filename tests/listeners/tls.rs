//! A listener's own certificate, and bytes through every kind of listener.

use std::fs;

use rcgen::date_time_ymd;

use crate::authority::{Authority, params};
use crate::peer::{CONNECT, Peer, REQUEST, publish};
use crate::rig::{PLAIN, Rig, TLS, WS, WSS, assert_has};
use crate::support::certificates::Certificates;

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

#[test]
fn unusable_pem_stops_the_start_and_names_the_file_and_the_cause() {
    let mut rig = Rig::new(&[TLS]);
    let others = fs::read(&rig.certificates.client_key).unwrap();
    let encrypted =
        "-----BEGIN ENCRYPTED PRIVATE KEY-----\nAAAA\n-----END ENCRYPTED PRIVATE KEY-----";
    for (file, contents, cause) in [
        ("server.key", &others[..], "does not match the first certificate"),
        ("server.key", encrypted.as_bytes(), "holds an encrypted key"),
        ("server.key", b"", "holds no private key"),
        ("server.crt", b"\x30\x82\x01\x02", "is binary"),
        ("server.crt", b"-----BEGIN CERTIFICATE-----\nAAAA\n", "is damaged"),
    ] {
        rig.save(file, contents);
        assert_has(&rig.complaint(), &format!("{file}\\\" {cause}"));
    }
    fs::remove_file(rig.daemon.file("server.crt")).unwrap();
    assert_has(&rig.complaint(), "server.crt\\\" cannot be read");
}

#[test]
fn pem_with_a_byte_order_mark_and_crlf_serves() {
    let mut rig = Rig::new(&[TLS]);
    for file in ["server.crt", "server.key"] {
        let text = fs::read_to_string(rig.daemon.file(file)).unwrap();
        rig.save(file, format!("\u{FEFF}{}", text.trim_end().replace('\n', " \r\n")));
    }
    rig.start();
    rig.client("mqtts").ping();
    assert!(!rig.daemon.log().contains("certificate_dates"));
}

#[test]
fn an_expired_certificate_is_a_warning_and_a_figure() {
    let mut rig = Rig::new(&[PLAIN, "cert = 'both.pem'"]);
    let mut server = params(2, None);
    server.not_after = date_time_ymd(2024, 2, 29);
    rig.save("both.pem", Authority::new("servers").issue(&server));
    rig.start();
    assert_has(&rig.daemon.log(), "both.pem\" reason=\"a certificate expired");
    rig.wait_for_figure("tls_expiry_timestamp_seconds", 1_709_164_800);

    assert_eq!(rig.dial("mqtts").connect(), None);
    rig.daemon.wait_for_log("the client does not accept this listener's certificate");
}

#[test]
fn a_reload_changes_the_certificate_and_a_bad_one_keeps_the_old() {
    let mut rig = Rig::started(&[TLS, WSS]);
    let (mut connected, trusts_old) = (rig.client("mqtts"), rig.client_config(None));

    rig.install(Certificates::new());
    rig.reload();
    assert_eq!(Peer::dial(rig.address("mqtts"), Some(trusts_old)).connect(), None);
    rig.client("wss").ping();

    rig.save("server.key", fs::read(&rig.certificates.client_key).unwrap());
    rig.reload();
    assert_has(&rig.daemon.log(), "server.key\\\" does not match");
    rig.client("mqtts").ping();
    connected.ping();
}
