//! Why something was refused, and why a connection ended.

use core::fmt;

use crate::protocol::{DecodeError, ReasonCode};

/// Why the broker refused a call, a client or a packet. What is refused changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(i32)]
pub enum Error {
    /// A session that should receive the message is full; bring its client back, or end the session.
    SessionFull = -201,
    /// The memory for messages is full; raise the limits, or end sessions that are no longer used.
    MessagesFull = -202,
    /// The memory for retained messages is full; raise the limits, or clear some.
    RetainedFull = -203,
    /// The memory for subscriptions is full; raise the limits.
    SubscriptionsFull = -204,
    /// The most clients are connected; raise the limit.
    TooManyClients = -205,
    /// The most sessions are kept; raise the limit, or end sessions that are no longer used.
    TooManySessions = -206,
    /// The memory for names, Wills, aliases or replies is full; raise the limits.
    ClientMemoryFull = -207,
    /// The packet is larger than the broker takes; raise the limit.
    PacketTooLarge = -208,
    /// The packet would be larger than the client takes.
    TooLargeForClient = -209,
    /// The filter or the retained topic has more than 256 levels.
    TooDeep = -210,
    /// The client is not authorized for that topic.
    NotAuthorized = -211,
    /// The client identifier belongs to another user.
    OtherOwner = -212,
    /// A session that outlives its connection needs a client identifier.
    NoClientId = -213,
    /// More QoS 2 messages await their release than the Receive Maximum.
    ReceiveMaximumExceeded = -214,
    /// The packet is not one that a client may send at this point.
    OutOfOrder = -215,
    /// A topic name must be 1 to 65,535 bytes of UTF-8, without +, # or control characters.
    InvalidTopic = -216,
    /// A filter must be UTF-8 without control characters, with + and # as whole levels, # the last, and any share as $share/NAME/FILTER.
    InvalidFilter = -217,
    /// A property is not one that a program may set there.
    InvalidProperty = -218,
    /// There is no such link, subscription or session, or the link awaits no answer.
    NotFound = -219,
    /// Storage cannot take more; free some of the disk.
    StorageFull = -220,
    /// A limit is out of its range.
    InvalidLimits = -221,
    /// The block of memory is smaller than the limits need.
    MemoryTooSmall = -222,
    /// Anyone who can reach the listener would be let in; set a way to authenticate, or allow anonymous clients.
    OpenToAnyone = -223,
}

impl Error {
    /// The code that tells a 5.0 client.
    pub const fn reason(self) -> ReasonCode {
        match self {
            Self::PacketTooLarge | Self::TooLargeForClient => ReasonCode::PACKET_TOO_LARGE,
            Self::TooDeep | Self::InvalidTopic => ReasonCode::TOPIC_NAME_INVALID,
            Self::InvalidFilter => ReasonCode::TOPIC_FILTER_INVALID,
            Self::NotAuthorized | Self::OtherOwner => ReasonCode::NOT_AUTHORIZED,
            Self::NoClientId => ReasonCode::CLIENT_IDENTIFIER_NOT_VALID,
            Self::ReceiveMaximumExceeded => ReasonCode::RECEIVE_MAXIMUM_EXCEEDED,
            Self::OutOfOrder | Self::InvalidProperty => ReasonCode::PROTOCOL_ERROR,
            _ => ReasonCode::QUOTA_EXCEEDED,
        }
    }
}

impl core::error::Error for Error {}

/// Why a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The client sent DISCONNECT, with this code.
    Left(ReasonCode),
    /// The link ended without one.
    Lost,
    /// The client was not connected in time.
    HandshakeTimeout,
    /// The client sent bytes that are not a packet.
    Malformed(DecodeError),
    /// The client sent a packet that was refused.
    Refused(Error),
    /// Authentication failed, with this code.
    Denied(ReasonCode),
    /// The broker ended it, with this code: a takeover, silence, a shutdown or the program's wish.
    Dismissed(ReasonCode),
}

impl Ending {
    /// The code that either side gave, or that stands for the ending.
    pub fn reason(self) -> ReasonCode {
        match self {
            Self::Left(reason) | Self::Denied(reason) | Self::Dismissed(reason) => reason,
            Self::Lost | Self::HandshakeTimeout => ReasonCode::UNSPECIFIED_ERROR,
            Self::Malformed(error) => error.reason(),
            Self::Refused(error) => error.reason(),
        }
    }
}

impl From<DecodeError> for Ending {
    fn from(error: DecodeError) -> Self {
        Self::Malformed(error)
    }
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left(ReasonCode::SUCCESS) => f.write_str("the client disconnected"),
            Self::Left(reason) => write!(f, "the client disconnected: {reason}"),
            Self::Lost => f.write_str("the link ended without a DISCONNECT"),
            Self::HandshakeTimeout => f.write_str("the client was not connected in time"),
            Self::Malformed(error) => write!(f, "{}: {error}", error.reason()),
            Self::Refused(error) => write!(f, "{}: {error}", error.reason()),
            Self::Denied(reason) | Self::Dismissed(reason) => write!(f, "{reason}"),
        }
    }
}
