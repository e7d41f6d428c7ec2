//! What goes to standard error: one line for each thing, with its cause and its remedy.

use std::fmt::Display;
use std::io::{self, Write};

use rungmq::protocol::PropertyId;
use rungmq::{Event, Fault, Message, Properties, ReasonCode};

/// Writes one line. It may quote the broker or the user, so control characters are escaped.
pub fn say(text: impl Display) {
    let line = format!("rungmq: {}\n", escaped(&text.to_string()));
    // If standard error is closed, there is nobody left to tell.
    let _ = io::stderr().write_all(line.as_bytes());
}

pub fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() {
            true => escaped.extend(character.escape_default()),
            false => escaped.push(character),
        }
    }
    escaped
}

/// One of the library's sentences, as a part of one of ours.
pub fn clause(sentence: impl Display) -> String {
    let mut text = sentence.to_string();
    // "TLS" and "MQTT" keep their capitals.
    if text.as_bytes().get(1).is_some_and(|second| !second.is_ascii_uppercase()) {
        text[..1].make_ascii_lowercase();
    }
    text.trim_end_matches('.').to_owned()
}

/// A reason code, with whatever the broker wrote to go with it.
pub fn reason(code: ReasonCode, properties: Properties<'_>) -> String {
    let mut text = code.to_string();
    for id in [PropertyId::ReasonString, PropertyId::ServerReference] {
        if let Some(entry) = properties.find(id) {
            text += &format!(", {:?}", String::from_utf8_lossy(entry.bytes));
        }
    }
    text
}

/// Why a connection, or an attempt at one, ended.
pub fn cause(fault: Fault, code: ReasonCode, properties: Properties<'_>) -> String {
    let reason = reason(code, properties);
    match fault {
        Fault::Refused => format!("the broker refused the connection: {reason}"),
        Fault::Dismissed => format!("the broker ended the connection: {reason}"),
        Fault::ProtocolError => format!("the broker broke the protocol: {reason}"),
        _ => clause(fault),
    }
}

/// Whether the transport knows more about this fault than its name says.
pub fn has_particulars(fault: Fault) -> bool {
    use Fault::*;
    matches!(fault, Unreachable | NameNotFound | Certificate | Tls | LinkFailed)
}

/// What to try after a first attempt has failed.
pub fn remedy(fault: Fault, code: ReasonCode) -> &'static str {
    match (fault, code) {
        (_, ReasonCode::BAD_USER_NAME_OR_PASSWORD | ReasonCode::NOT_AUTHORIZED) => {
            "check -u and -P"
        }
        (_, ReasonCode::UNSUPPORTED_PROTOCOL_VERSION) => "choose the other version with -V",
        (_, ReasonCode::CLIENT_IDENTIFIER_NOT_VALID) => "choose another identifier with -i",
        (_, ReasonCode::RETAIN_NOT_SUPPORTED) => "leave out --will-retain",
        (_, ReasonCode::QOS_NOT_SUPPORTED) => "lower --will-qos",
        (Fault::Refused | Fault::Dismissed, _) => "the broker's log may say more",
        (Fault::Certificate, _) => "check --cafile, and that -h is a name in the certificate",
        (Fault::Tls | Fault::TlsTimeout, _) => "check -p, --cert and --key",
        (Fault::NameNotFound | Fault::LookupTimeout, _) => "check -h",
        (Fault::LinkClosed | Fault::ConnAckTimeout | Fault::ProtocolError, _) => {
            "check that this port speaks MQTT, and whether it needs TLS (--tls or --cafile)"
        }
        _ => "check -h and -p, and that the broker is running",
    }
}

/// Describes an event, for `-d`. No event holds the password, and payloads are left out.
pub fn trace(event: &Event<'_>) {
    let received = |Message { topic, qos, retain, dup, properties, .. }: Message<'_>, len| {
        let flags = format!("QoS {}, retain {retain}, dup {dup}", qos as u8);
        say(format_args!("received {len} bytes on {topic:?}: {flags}, {properties:?}"));
    };
    match *event {
        Event::Message(message) => received(message, message.payload.len()),
        Event::Chunk { message, offset: 0, total } => received(message, total as usize),
        Event::Chunk { .. } | Event::PayloadWanted { .. } => {}
        _ => say(format_args!("{event:?}")),
    }
}
