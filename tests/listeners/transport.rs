//! The client's WebSocket transport, against a server that is played by hand.

use std::collections::VecDeque;
use std::ffi::CStr;

use rungmq::link::websocket::frame::{Decoder, Side};
use rungmq::link::websocket::{Fault, WebSocket, accept_key};
use rungmq::link::{Endpoint, LinkError, Stage, Transport};

use crate::peer::{BINARY, CLOSE, PING, PONG};
use crate::rig::assert_has;

/// A link that moves at most `pace` bytes in a call.
#[derive(Default)]
struct Script {
    to_say: VecDeque<u8>,
    heard: Vec<u8>,
    pace: usize,
}

impl Transport for Script {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        let len = buffer.len().min(self.pace).min(self.to_say.len());
        buffer.iter_mut().zip(self.to_say.drain(..len)).for_each(|(to, from)| *to = from);
        Ok(len)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        let len = bytes.len().min(self.pace);
        self.heard.extend(&bytes[..len]);
        Ok(len)
    }

    fn close(&mut self) {
        (self.to_say, self.heard) = Default::default();
    }
}

type Link = WebSocket<Script, [u8; 458]>;

const GRANT: &str = "HTTP/1.1 101 Switching Protocols\r\nupgrade:  WebSocket\r\nServer: a name \
    that is much longer than any line which matters to the client\r\nConnection: keep-alive, \
    Upgrade\r\nSEC-WebSocket-Accept: KEY\r\nSec-WebSocket-Protocol: mqtt\r\n\r\n";

fn link(pace: usize) -> Link {
    WebSocket::new(Script { pace, ..Script::default() }, [0; 458], "/mqtt", 7).unwrap()
}

fn request(link: &mut Link, host: &CStr, port: u16) -> String {
    link.close();
    link.open(Endpoint::new(host, port)).unwrap();
    (0..500).for_each(|_| assert_eq!(link.poll_open(), Ok(Stage::Connecting)));
    String::from_utf8(std::mem::take(&mut link.transport_mut().heard)).unwrap()
}

/// Opens it, with an answer in which KEY stands for the right one.
fn open(link: &mut Link, answer: &str) -> Result<Stage, LinkError> {
    let request = request(link, c"broker", 80);
    let key = request.split_once("Key: ").unwrap().1.as_bytes().first_chunk().unwrap();
    let answer = answer.replace("KEY", str::from_utf8(&accept_key(key)).unwrap());
    link.transport_mut().to_say.extend(answer.bytes());
    (0..500).map(|_| link.poll_open()).find(|stage| *stage != Ok(Stage::Connecting)).unwrap()
}

/// The first byte and payload of each short frame that the server has heard.
fn heard(link: &Link) -> Vec<(u8, Vec<u8>)> {
    let (mut rest, mut frames) = (&link.transport().heard[..], Vec::new());
    while let [first, len, a, b, c, d, after @ ..] = rest {
        let payload;
        (payload, rest) = after.split_at(usize::from(len - 0x80));
        let unmasked = payload.iter().zip([a, b, c, d].into_iter().cycle()).map(|(x, y)| x ^ y);
        frames.push((*first, unmasked.collect()));
    }
    frames
}

#[test]
fn the_request_names_the_path_and_the_host_and_has_a_new_key_each_time() {
    let mut link = link(1);
    let first = request(&mut link, c"broker", 8080);
    assert!(first.starts_with("GET /mqtt HTTP/1.1\r\nHost: broker:8080\r\n"), "{first}");
    assert_has(&first, "\r\nSec-WebSocket-Protocol: mqtt\r\n");
    assert_ne!(request(&mut link, c"broker", 8080), first);
    assert_has(&request(&mut link, c"::1", 0), "Host: [::1]\r\n");
    let longest = std::ffi::CString::new("h".repeat(255)).unwrap();
    assert!(request(&mut link, &longest, 65_535).ends_with("==\r\n\r\n"));
}

#[test]
fn text_that_would_break_the_request_is_refused() {
    let new = |path| WebSocket::new(Script::default(), [0; 458], path, 7).err();
    for path in ["", "mqtt", "/a b", "/\r\nA:", "/é", "/#"] {
        assert_eq!(new(path), Some(Fault::Path), "{path}");
    }
    assert_eq!(new("/mqtt5"), Some(Fault::BufferTooSmall));
    let mut link = link(1);
    assert_eq!(link.open(Endpoint::new(c"a\r\nB", 80)), Err(LinkError::Failed));
    assert_eq!(link.fault(), Some(Fault::Host));
}

#[test]
fn an_answer_that_is_no_agreement_fails_with_its_cause() {
    let mut link = link(100);
    for (answer, fault) in [
        ("HTTP/1.0 404 Not Found\r\n".into(), Fault::Status(404)),
        ("\x20\x02\0\x01".into(), Fault::NotHttp),
        ("Hello\r\n".into(), Fault::NotHttp),
        (GRANT.replace("KEY", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="), Fault::NotAgreed),
        (GRANT.replace("mqtt", "wamp"), Fault::NotAgreed),
        (GRANT.replace("Server", "Sec-WebSocket-Extensions"), Fault::NotAgreed),
    ] {
        assert_eq!(open(&mut link, &answer), Err(LinkError::Failed), "{answer}");
        assert_eq!(link.fault(), Some(fault));
    }
    assert_eq!((open(&mut link, GRANT), link.fault()), (Ok(Stage::Open), None));
}

#[test]
fn bytes_pass_whole_both_ways_at_any_pace() {
    let mut random = fastrand::Rng::with_seed(6455);
    let stream: Vec<u8> = (0..3000).map(|_| random.u8(..)).collect();
    for pace in [1, 2, 3, 7, 130, 5000] {
        let mut link = link(pace);
        open(&mut link, GRANT).unwrap();
        for part in stream.chunks(300) {
            let frames =
                [&[0x02, 126, 0, 200], &part[..200], &[PING, 1, 9, 0x80, 100], &part[200..]];
            link.transport_mut().to_say.extend(frames.concat());
        }
        let (mut sent, mut received, mut buffer) = (0, Vec::<u8>::new(), [0; 400]);
        for _ in 0..10_000 {
            sent += link.write(&stream[sent..random.usize(sent..=stream.len())]).unwrap();
            let len = link.read(&mut buffer[..random.usize(1..400)]).unwrap();
            received.extend(&buffer[..len]);
        }
        let heard = &mut link.transport_mut().heard;
        let len = Decoder::new(Side::Client).decode(heard);
        assert!(received == stream && heard[..len] == stream, "at a pace of {pace}");
    }
}

#[test]
fn a_ping_is_answered_and_a_close_comes_after_the_last_bytes() {
    let (mut link, mut buffer) = (link(100), [0; 100]);
    open(&mut link, GRANT).unwrap();
    link.transport_mut().to_say.extend([PING, 2, b'h', b'i']);
    assert_eq!(link.read(&mut buffer), Ok(0));
    link.transport_mut().to_say.extend([BINARY, 1, 42, CLOSE, 0]);
    assert_eq!((link.read(&mut buffer), buffer[0]), (Ok(1), 42));
    assert_eq!(link.read(&mut buffer), Err(LinkError::Closed));
    assert_eq!(heard(&link), [(PONG, b"hi".into()), (CLOSE, vec![0x03, 0xE8])]);
}

#[test]
fn a_shutdown_sends_the_rest_of_a_frame_and_then_a_close() {
    let mut link = link(1);
    open(&mut link, GRANT).unwrap();
    assert_eq!(link.write(b"\xE0\0"), Ok(2));
    assert!((0..100).any(|_| link.poll_shutdown().unwrap()));
    assert_eq!(heard(&link), [(BINARY, b"\xE0\0".into()), (CLOSE, vec![0x03, 0xE8])]);
}

#[test]
fn a_bad_frame_from_the_server_ends_the_link() {
    let mut link = link(100);
    for (frame, fault) in [([0x81, 0], Fault::Text), ([BINARY, 0x80], Fault::Masking)] {
        open(&mut link, GRANT).unwrap();
        link.transport_mut().to_say.extend(frame);
        assert_eq!((link.read(&mut [0; 9]), link.fault()), (Err(LinkError::Failed), Some(fault)));
    }
}
