//! WebSocket's frames, and both halves of its opening handshake.

use std::collections::VecDeque;
use std::io::Read;

use base64ct::{Base64, Encoding};
use httparse::{EMPTY_HEADER, Header, Request, Response, Status};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use rungmq::link::websocket::frame::{Decoder, Side};
use rungmq::link::websocket::{Fault, WebSocket};
use rungmq::link::{Endpoint, LinkError, Stage, Transport};
use rungmq_fuzz::{Input, pieces};

use crate::listeners::upgrade::{Origins, judge};

/// In any pieces, a stream gives what a plain reading of RFC 6455, section 5.2 gives.
pub fn frames(mut input: Input<'_>) {
    let (peer, sizes) = (input.pick(&[Side::Client, Side::Server]), input.array::<3>());
    let mut expected = vec![];
    let has_ended = read_frames(input.0, peer, &mut expected).is_some();
    let ends = [vec![input.0], pieces(input.0, &sizes)].map(|pieces| {
        let (mut decoder, mut stream) = (Decoder::new(peer), vec![]);
        for mut piece in pieces.into_iter().map(Vec::from) {
            let len = decoder.decode(&mut piece);
            stream.extend_from_slice(&piece[..len]);
        }
        assert_eq!(stream, expected);
        assert!(!has_ended || decoder.end().is_some());
        (decoder.end(), decoder.take_pong().map(Vec::from))
    });
    assert_eq!(ends[0], ends[1]);
}

/// It returns at a Close or a broken frame, and with `None` if the bytes run out first.
fn read_frames(mut bytes: &[u8], peer: Side, stream: &mut Vec<u8>) -> Option<()> {
    let mut is_in_message = false;
    loop {
        let &[first, second] = bytes.split_off(..2)? else { unreachable!() };
        let is_control = match (first, is_in_message) {
            (0x02 | 0x82, false) | (0x00 | 0x80, true) => false,
            (0x88..=0x8A, _) if second & 0x7F < 126 => true,
            _ => return Some(()),
        };
        let number = |digits: &[u8]| digits.iter().fold(0, |sum, &it| sum << 8 | u64::from(it));
        let len = match second & 0x7F {
            126 => number(bytes.split_off(..2)?),
            127 => number(bytes.split_off(..8)?),
            len => len.into(),
        };
        if len >> 32 != 0 || (second >= 0x80) != (peer == Side::Client) {
            return Some(());
        }
        let mask = if peer == Side::Client { bytes.split_off(..4)? } else { &[0] };
        if !is_control {
            let payload = bytes.iter().take(len as usize);
            stream.extend(payload.zip(mask.iter().cycle()).map(|(byte, key)| byte ^ key));
            is_in_message = first < 0x80;
        }
        bytes.split_off(..len as usize)?;
        if first == 0x88 {
            return Some(());
        }
    }
}

fn header<'a>(headers: &[Header<'a>], name: &str) -> Option<&'a [u8]> {
    headers.iter().find(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.value)
}

/// The proof that answers a request, by other code than ours.
fn proof(request: &[u8]) -> String {
    let mut headers = [EMPTY_HEADER; 100];
    Request::new(&mut headers).parse(request).unwrap();
    let key = header(&headers, "Sec-WebSocket-Key").unwrap();
    let text = [key, b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"].concat();
    Base64::encode_string(digest(&SHA1_FOR_LEGACY_USE_ONLY, &text).as_ref())
}

struct Server {
    heard: Vec<u8>,
    says: VecDeque<u8>,
    piece: u64,
}

impl Transport for Server {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        Ok((&mut self.says).take(self.piece).read(buffer).unwrap())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.heard.extend(bytes);
        Ok(bytes.len())
    }

    fn close(&mut self) {}
}

/// The client opens only on an answer with the proof, which `@` stands for, however it is split.
pub fn answer(mut input: Input<'_>) {
    let verdicts = [64, u64::from(input.byte() % 8) + 1].map(|piece| {
        let server = Server { heard: vec![], says: VecDeque::new(), piece };
        let mut link = WebSocket::new(server, [0; 512], "/mqtt", 1).unwrap();
        link.open(Endpoint::new(c"broker", 0)).unwrap();
        let mut stage = link.poll_open();
        let proof = proof(&link.transport().heard);
        let parts: Vec<_> = input.0.split(|&byte| byte == b'@').collect();
        let says = parts.join(proof.as_bytes());
        link.transport_mut().says = says.clone().into();
        while stage == Ok(Stage::Connecting) && !link.transport().says.is_empty() {
            stage = link.poll_open();
        }
        if stage == Ok(Stage::Open) {
            let text = String::from_utf8_lossy(&says).replace([' ', '\t', '\r'], "");
            assert!(text.contains(&proof));
            let mut headers = [EMPTY_HEADER; 100];
            let mut response = Response::new(&mut headers);
            assert!(response.parse(&says).is_err() || response.code == Some(101));
            while !link.transport().says.is_empty() && link.read(&mut [0; 32]).is_ok() {}
        }
        // Frames that come with the answer's last bytes are judged at once.
        match (stage, link.fault()) {
            (_, fault @ Some(Fault::NotHttp | Fault::NotAgreed | Fault::Status(_))) => Err(fault),
            (stage, _) => Ok(stage == Ok(Stage::Connecting)),
        }
    });
    assert_eq!(verdicts[0], verdicts[1]);
}

/// The broker answers in whole HTTP, grants only a listed origin, and waits for all of a request.
pub fn upgrade(mut input: Input<'_>) {
    const LISTED: &str = "https://hmi";
    let (origins, cut) = (Origins::new(&[LISTED.into()]).unwrap(), usize::from(input.byte()));
    let (answer, granted) = match judge(input.0, &origins) {
        Ok(None) => return,
        Ok(Some(upgrade)) => (upgrade.answer, Some(&input.0[..upgrade.request_len])),
        Err(refusal) => (refusal.answer(), None),
    };
    let mut headers = [EMPTY_HEADER; 100];
    let mut response = Response::new(&mut headers);
    let Ok(Status::Complete(len)) = response.parse(answer.as_bytes()) else { panic!("{answer}") };
    assert_eq!(response.code == Some(101), granted.is_some());
    let Some(request) = granted else {
        let body_len = (answer.len() - len).to_string();
        return assert_eq!(header(&headers, "Content-Length"), Some(body_len.as_bytes()));
    };
    assert_eq!(header(&headers, "Sec-WebSocket-Accept"), Some(proof(request).as_bytes()));
    assert!(matches!(judge(&request[..cut % request.len()], &origins), Ok(None)));

    let mut headers = [EMPTY_HEADER; 100];
    Request::new(&mut headers).parse(request).unwrap();
    for origin in headers.iter().filter(|it| it.name.eq_ignore_ascii_case("Origin")) {
        let origin = String::from_utf8_lossy(origin.value).to_ascii_lowercase();
        let rest = origin.trim().trim_end_matches('/').strip_prefix(LISTED);
        assert!(matches!(rest, Some("" | ":443")), "{origin}");
    }
}
