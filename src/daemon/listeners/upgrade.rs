//! WebSocket's opening request, and the answer to it (RFC 6455, section 4.2).

use anyhow::{Result, ensure};
use httparse::{EMPTY_HEADER, Request, Status};
use rungmq::link::websocket::accept_key;

/// Room for the cookies that a browser sends along.
const LONGEST_REQUEST: usize = 16 << 10;
const MOST_HEADERS: usize = 100;
const TOO_LARGE: &str = "431 Request Header Fields Too Large";
const BAD_REQUEST: &str = "400 Bad Request";
const UPGRADE_REQUIRED: &str = "426 Upgrade Required";

/// The sites whose pages may connect. Without this check any page could, from inside the firewall.
pub struct Origins(Vec<String>);

impl Origins {
    pub fn new(listed: &[String]) -> Result<Self> {
        let check = |given: &String| {
            let origin = usual_form(given);
            let is_site = origin.split_once("://").is_some_and(|(scheme, host)| {
                let is_allowed = |it: char| it.is_ascii_graphic() && !"/*?#@".contains(it);
                !scheme.is_empty() && !host.is_empty() && host.chars().all(is_allowed)
            });
            ensure!(
                is_site || origin == "*" || origin == "null",
                "allowed_origins has {given:?}; write a scheme, a host and any port, with no path, \
                 such as \"https://hmi.example:8443\""
            );
            Ok(origin)
        };
        listed.iter().map(check).collect::<Result<_>>().map(Self)
    }

    fn allow(&self, origin: &str) -> bool {
        let origin = usual_form(origin);
        self.0.iter().any(|listed| listed == "*" || *listed == origin)
    }
}

/// An origin as a browser writes it.
fn usual_form(origin: &str) -> String {
    let origin = origin.trim().trim_end_matches('/').to_ascii_lowercase();
    let standard_port = if origin.starts_with("https:") { ":443" } else { ":80" };
    origin.strip_suffix(standard_port).unwrap_or(&origin).into()
}

/// A request that is granted.
pub struct Upgrade {
    pub request_len: usize,
    pub answer: String,
}

pub struct Refusal {
    status: &'static str,
    pub cause: String,
}

impl Refusal {
    fn new(status: &'static str, cause: impl Into<String>) -> Self {
        Self { status, cause: cause.into() }
    }

    pub fn answer(&self) -> String {
        let Self { status, cause } = self;
        format!(
            "HTTP/1.1 {status}\r\nConnection: close\r\nSec-WebSocket-Version: 13\r\n\
             Content-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n\
             Content-Length: {}\r\n\r\n{cause}\n",
            cause.len() + 1
        )
    }
}

/// Judges a request, once it is whole.
pub fn judge(bytes: &[u8], origins: &Origins) -> Result<Option<Upgrade>, Refusal> {
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut request = Request::new(&mut headers);
    match request.parse(&bytes[..bytes.len().min(LONGEST_REQUEST)]) {
        Ok(Status::Complete(request_len)) => {
            Ok(Some(Upgrade { request_len, answer: answer(&request, origins)? }))
        }
        Ok(Status::Partial) if bytes.len() < LONGEST_REQUEST => Ok(None),
        Ok(Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
            Err(Refusal::new(TOO_LARGE, "the request is over 16 kB, or has over 100 headers"))
        }
        Err(error) => Err(Refusal::new(BAD_REQUEST, format!("the request is not HTTP: {error}"))),
    }
}

fn answer(request: &Request<'_, '_>, origins: &Origins) -> Result<String, Refusal> {
    let values = |name: &'static str| {
        let named = request.headers.iter().filter(move |it| it.name.eq_ignore_ascii_case(name));
        named.map(|header| String::from_utf8_lossy(header.value))
    };
    let lists = |name, word: &str| {
        values(name).any(|list| list.split(',').any(|it| it.trim().eq_ignore_ascii_case(word)))
    };
    let is_get = request.method == Some("GET") && request.version == Some(1);
    if !(is_get && lists("Upgrade", "websocket") && lists("Connection", "upgrade")) {
        let cause = "the request is plain HTTP, and this port speaks MQTT over WebSocket";
        return Err(Refusal::new(UPGRADE_REQUIRED, cause));
    }
    if !lists("Sec-WebSocket-Version", "13") {
        return Err(Refusal::new(UPGRADE_REQUIRED, "the WebSocket version is not 13"));
    }
    if let Some(origin) = values("Origin").find(|origin| !origins.allow(origin)) {
        let origin: String = origin.chars().take(256).collect();
        let cause = format!("the origin {origin} is not in this listener's allowed_origins");
        return Err(Refusal::new("403 Forbidden", cause));
    }
    // [MQTT-6.0.0-3]
    if !lists("Sec-WebSocket-Protocol", "mqtt") {
        return Err(Refusal::new(BAD_REQUEST, "the client does not offer the subprotocol mqtt"));
    }
    let key = values("Sec-WebSocket-Key").next().and_then(|key| key.as_bytes().try_into().ok());
    let key = key.ok_or_else(|| Refusal::new(BAD_REQUEST, "Sec-WebSocket-Key is not valid"))?;
    Ok(format!(
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
         Sec-WebSocket-Accept: {}\r\nSec-WebSocket-Protocol: mqtt\r\n\r\n",
        accept_key(&key).escape_ascii()
    ))
}
