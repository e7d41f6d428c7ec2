//! WebSocket's request and frames, as a server meets them.

use crate::peer::{
    BINARY, CLOSE, CONNACK, CONNECT, PING, PINGREQ, PINGRESP, PONG, REQUEST, frame, publish,
};
use crate::rig::{Rig, WS, WSS, assert_has};

#[test]
fn a_request_is_answered_as_in_the_standard_even_with_frames_right_behind_it() {
    let rig = Rig::started(&[WS, WSS]);
    for protocol in ["ws", "wss"] {
        let mut peer = rig.dial(protocol);
        peer.write(&REQUEST.as_bytes()[..50]);
        let answer =
            peer.ask([&REQUEST.as_bytes()[50..], b"\r\n", &frame(BINARY, CONNECT)].concat());
        assert_has(&answer, "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n");
        assert_has(&answer, "Sec-WebSocket-Protocol: mqtt\r\n");
        peer.expect(CONNACK);
    }
}

#[test]
fn packets_may_lie_across_and_within_frames_and_fragments() {
    let rig = Rig::started(&[WS]);
    let mut peer = rig.dial("ws");
    peer.upgrade();
    let stream = [CONNECT, PINGREQ, PINGREQ].concat();
    let frames = [
        frame(BINARY, &stream[..1]),
        frame(BINARY, b""),
        frame(0x02, &stream[1..6]),
        frame(PING, b"there?"),
        frame(0x00, &stream[6..9]),
        frame(PONG, b"unasked"),
    ];
    frames.concat().iter().for_each(|byte| peer.write(&[*byte]));
    assert_eq!(peer.read_frame(), Some((PONG, b"there?".into())));
    peer.write(&frame(0x80, &stream[9..]));
    peer.expect(&[CONNACK, PINGRESP, PINGRESP].concat());
}

#[test]
fn a_close_is_answered_after_what_came_before_it_is_delivered() {
    let rig = Rig::started(&[WS]);
    let (mut listener, mut peer) = (rig.client("ws"), rig.client("ws"));
    listener.subscribe();
    peer.write(&[frame(BINARY, &publish(5)), frame(CLOSE, b"\x03\xE9bye")].concat());
    assert_eq!(peer.rest(), [CLOSE, 2, 0x03, 0xE8]);
    listener.expect(&publish(5));
}

#[test]
fn a_huge_frame_is_served_as_it_comes_and_an_oversize_packet_ends_it() {
    let rig = Rig::started(&[WS, "[limits]\npacket_bytes = 1000"]);
    let mut peer = rig.client("ws");
    // A frame of 3 GB, with a mask of nothing.
    peer.write(&[&[BINARY, 0xFF, 0, 0, 0, 0, 0xC0, 0, 0, 0, 0, 0, 0, 0], PINGREQ].concat());
    peer.expect(PINGRESP);
    peer.write(&publish(2000)[..10]);
    assert_eq!(peer.read_frame().unwrap().0, CLOSE);
}

#[test]
fn a_bad_frame_closes_the_link_with_a_code_and_a_log_line() {
    let mut rig = Rig::started(&[WS]);
    let cases = [
        (frame(0x81, b"text"), 1003_u16, "text frame"),
        (vec![BINARY, 2, 0xC0, 0], 1002, "masks its frames wrongly"),
        (frame(0xC2, b"compressed"), 1002, "malformed"),
        (frame(0x83, b"reserved"), 1002, "malformed"),
        (frame(0x80, b"continues nothing"), 1002, "malformed"),
        ([frame(0x02, b""), frame(BINARY, b"interrupts")].concat(), 1002, "malformed"),
        (frame(0x09, b"a fragment of a ping"), 1002, "malformed"),
        (frame(PING, &[0; 126]), 1002, "malformed"),
        (vec![BINARY, 0xFF, 0, 0, 0, 1, 0, 0, 0, 0], 1002, "malformed"),
    ];
    for (bytes, code, cause) in cases {
        let (mut peer, before) = (rig.client("ws"), rig.daemon.log().matches(cause).count());
        peer.write(&bytes);
        assert_eq!(peer.read_frame(), Some((CLOSE, code.to_be_bytes().into())), "{bytes:?}");
        rig.daemon.wait_until(cause, |daemon| daemon.log().matches(cause).count() > before);
    }
}

#[test]
fn a_bad_request_gets_a_status_and_a_log_line() {
    let mut rig = Rig::started(&[WS]);
    for (request, status, cause) in [
        ("GET / HTTP/1.1\r\nHost: broker\r\n".into(), 426, "is plain HTTP"),
        (REQUEST.replace("n: 13", "n: 8"), 426, "version is not 13"),
        (REQUEST.replace("wamp, mqtt", "mqttx"), 400, "does not offer the subprotocol mqtt"),
        (REQUEST.replace("==", ""), 400, "Sec-WebSocket-Key is not valid"),
        ("\x01\x02".into(), 400, "is not HTTP"),
        (format!("{REQUEST}Cookie: {}", "x".repeat(17_000)), 431, "is over 16 kB"),
    ] {
        assert_has(&rig.dial("ws").ask(request + "\r\n"), &format!("HTTP/1.1 {status} "));
        rig.daemon.wait_for_log(cause);
    }
    rig.wait_for_figure("websocket_handshake_failures_total", 6);
}

#[test]
fn an_origin_is_refused_unless_it_is_listed() {
    let listed = "allowed_origins = ['https://HMI.example:443/', 'http://10.0.0.5:8080']";
    let mut rig = Rig::started(&[WS, listed, WSS]);
    for (protocol, origin, status) in [
        ("ws", "https://hmi.example", 101),
        ("ws", "http://10.0.0.5:8080", 101),
        ("ws", "http://hmi.example", 403),
        ("ws", "https://hmi.example.other.example", 403),
        ("ws", "null", 403),
        ("wss", "https://hmi.example", 403),
    ] {
        let answer = rig.dial(protocol).ask(format!("{REQUEST}Origin: {origin}\r\n\r\n"));
        assert_has(&answer, &format!("HTTP/1.1 {status} "));
    }
    rig.daemon.wait_for_log("the origin http://hmi.example is not in");
}
