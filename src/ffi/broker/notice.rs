//! What a broker tells its program, as C sees it.

use core::ffi::c_char;

use super::hooks::{rungmq_broker_identity, span};
use crate::broker::{Ending, Event, Identity, Link};
use crate::ffi::arguments::{RUNGMQ_OK, no_text, rungmq_result};
use crate::ffi::text::or_unknown;
use crate::protocol::Text;

/// What a notice reports, and so which of its fields hold besides `who`.
#[derive(Clone, Copy)]
#[repr(u8)]
/// cbindgen:rename-all=None
pub enum rungmq_broker_notice_kind {
    /// `link`, `version`, `session_present`: a client has been accepted.
    RUNGMQ_BROKER_NOTICE_CONNECTED = 0,
    /// `link`, `was_connected`, `ending`, `reason_code`, `error`: a connection has ended, or an
    /// attempt at one.
    RUNGMQ_BROKER_NOTICE_CLOSED = 1,
    /// `topic`, `error`, `full`: a message or a subscription has been refused, or a message has not
    /// been retained.
    RUNGMQ_BROKER_NOTICE_REFUSED = 2,
    /// A session's queue has become crowded. This is told again only after it has been empty.
    RUNGMQ_BROKER_NOTICE_CROWDED = 3,
    /// A session has expired, with all that it held.
    RUNGMQ_BROKER_NOTICE_EXPIRED = 4,
    /// `topic`: a subscription to that filter has been granted.
    RUNGMQ_BROKER_NOTICE_SUBSCRIBED = 5,
}

/// Why a connection ended.
#[derive(Clone, Copy)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum rungmq_broker_ending {
    /// The connection has not ended.
    None = 0,
    /// The client sent DISCONNECT.
    Left = 1,
    /// The link ended without a DISCONNECT.
    Lost = 2,
    /// The client was not connected in time.
    HandshakeTimeout = 3,
    /// The client sent bytes that are not a packet.
    Malformed = 4,
    /// The client sent a packet that was refused.
    Refused = 5,
    /// Authentication failed.
    Denied = 6,
    /// The broker ended it: a takeover, silence, a shutdown or the program's wish.
    Dismissed = 7,
}

/// What a rungmq_broker_ending means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_broker_ending_text(ending: u8) -> *const c_char {
    or_unknown(rungmq_broker_ending::from_number(ending.into()).map(rungmq_broker_ending::text))
}

/// Something that happened. The fields that its kind does not name are zero or empty.
#[repr(C)]
pub struct rungmq_broker_notice {
    /// What it was.
    pub kind: rungmq_broker_notice_kind,
    /// The protocol level: 4 for 3.1.1, or 5.
    pub version: u8,
    /// Whether the client resumed a session.
    pub session_present: bool,
    /// Whether the client had been accepted.
    pub was_connected: bool,
    /// Why the connection ended.
    pub ending: rungmq_broker_ending,
    /// The code that either side gave, or that stands for the ending.
    pub reason_code: u8,
    /// The rungmq_broker_error of a refusal.
    pub error: rungmq_result,
    /// The connection.
    pub link: Link,
    /// As much as is known of the client.
    pub who: rungmq_broker_identity,
    /// The topic or filter. It does not end in NUL.
    pub topic: *const c_char,
    /// The bytes at `topic`.
    pub topic_len: usize,
    /// The identifier of the client whose session is full, or holds the most of what is full. It
    /// does not end in NUL.
    pub full: *const c_char,
    /// The bytes at `full`.
    pub full_len: usize,
}

impl rungmq_broker_notice {
    fn about(kind: rungmq_broker_notice_kind, who: &Identity<'_>) -> Self {
        Self {
            kind,
            version: 0,
            session_present: false,
            was_connected: false,
            ending: rungmq_broker_ending::None,
            reason_code: 0,
            error: RUNGMQ_OK,
            link: Link { place: 0, generation: 0 },
            who: who.into(),
            topic: no_text(),
            topic_len: 0,
            full: no_text(),
            full_len: 0,
        }
    }
}

impl From<&Event<'_>> for rungmq_broker_notice {
    fn from(event: &Event<'_>) -> Self {
        use rungmq_broker_notice_kind::*;
        match *event {
            Event::Connected { link, ref who, version, session_present } => Self {
                link,
                version: version as u8,
                session_present,
                ..Self::about(RUNGMQ_BROKER_NOTICE_CONNECTED, who)
            },
            Event::Closed { link, ref who, was_connected, ending } => Self {
                link,
                was_connected,
                reason_code: ending.reason().0,
                ending: match ending {
                    Ending::Left(_) => rungmq_broker_ending::Left,
                    Ending::Lost => rungmq_broker_ending::Lost,
                    Ending::HandshakeTimeout => rungmq_broker_ending::HandshakeTimeout,
                    Ending::Malformed(_) => rungmq_broker_ending::Malformed,
                    Ending::Refused(_) => rungmq_broker_ending::Refused,
                    Ending::Denied(_) => rungmq_broker_ending::Denied,
                    Ending::Dismissed(_) => rungmq_broker_ending::Dismissed,
                },
                error: if let Ending::Refused(error) = ending { error as i32 } else { RUNGMQ_OK },
                ..Self::about(RUNGMQ_BROKER_NOTICE_CLOSED, who)
            },
            Event::Refused { ref who, topic, error, full } => {
                let ((topic, topic_len), (full, full_len)) =
                    (span(topic), span(full.unwrap_or_default()));
                let notice = Self::about(RUNGMQ_BROKER_NOTICE_REFUSED, who);
                Self { error: error as i32, topic, topic_len, full, full_len, ..notice }
            }
            Event::Subscribed { ref who, filter } => {
                let (topic, topic_len) = span(Text::trusted(filter.as_bytes()));
                Self { topic, topic_len, ..Self::about(RUNGMQ_BROKER_NOTICE_SUBSCRIBED, who) }
            }
            Event::Crowded(ref who) => Self::about(RUNGMQ_BROKER_NOTICE_CROWDED, who),
            Event::Expired(ref who) => Self::about(RUNGMQ_BROKER_NOTICE_EXPIRED, who),
        }
    }
}
