//! Why a call was refused.

use crate::engine::Refusal;
use crate::protocol::TopicError;

/// Why a call was refused. A refused call changes nothing, and gets no ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(i32)]
pub enum Error {
    /// The queue is full; poll, and try again.
    QueueFull = -1,
    /// It can never fit the memory set aside; raise the limits, or stream the payload.
    TooLarge = -2,
    /// MQTT 3.1.1 has no way to say it; use 5.0, or leave it out.
    NotInThisVersion = -3,
    /// The broker does not offer that QoS, retained messages, or that kind of subscription.
    NotOfferedByPeer = -4,
    /// The packet would be larger than the broker takes.
    TooLargeForPeer = -5,
    /// A topic name must be 1 to 65,535 bytes of UTF-8, without +, # or control characters.
    InvalidTopic = -6,
    /// A filter must be UTF-8 without control characters, with + and # as whole levels, # the last, and any share as $share/NAME/FILTER.
    InvalidFilter = -7,
    /// A property is malformed, repeated, out of range, or not one that a program may set there.
    InvalidProperty = -8,
    /// A host, client identifier, user name or method must be UTF-8 without control characters.
    InvalidText = -9,
    /// A number is out of its range, or two options contradict each other.
    InvalidArgument = -10,
    /// Every place for subscriptions or registered topics is taken, or their bytes are; raise the limits.
    TableFull = -11,
    /// No topic or subscription has that number.
    NotFound = -12,
    /// The client is not waiting for that now.
    NotNow = -13,
    /// The block of memory is smaller than these limits need.
    MemoryTooSmall = -14,
    /// The hosts, identifier, credentials and Will do not fit; raise login_bytes in the limits.
    LoginTooLarge = -15,
    /// The CONNECT packet would not fit; raise send_buffer in the limits.
    ConnectTooLarge = -16,
    /// A pointer is null, or not aligned for its type.
    BadPointer = -17,
    /// The client was never initialised, or its memory has been moved or overwritten.
    BadHandle = -18,
    /// The size in a struct is wrong; call its init function, and build with the library's own header.
    BadStructSize = -19,
    /// The client was called from inside itself: a poll from an event, or any call from a transport function.
    Nested = -20,
    /// The operating system refused a thread, a descriptor or memory.
    System = -21,
    /// A certificate, key or other TLS setting cannot be used.
    TlsSetup = -22,
    /// The mapping would bring back what the bridge itself publishes, and MQTT 3.1.1 cannot prevent that; use 5.0, or keep the two directions' topics apart.
    MappingLoops = -23,
    /// Two mappings take the same topic from the same side, so a message could cross twice.
    MappingsOverlap = -24,
    /// The spool is full, until older records have been sent and released.
    SpoolFull = -25,
    /// The node or device already has a metric or a device of that name.
    NameTaken = -26,
    /// The value is not of the metric's type, or does not agree with its Template definition.
    WrongType = -27,
    /// Sparkplug needs a clean session; set clean_start, and no session expiry.
    SessionNotClean = -28,
    /// A Sparkplug id must be 1 to 255 bytes of UTF-8 without /, +, # or control characters, and a metric's name must not be empty.
    InvalidName = -29,
}

impl core::error::Error for Error {}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NotInThisVersion => Self::NotInThisVersion,
            Refusal::NotOfferedByPeer => Self::NotOfferedByPeer,
            Refusal::TooLargeForPeer => Self::TooLargeForPeer,
        }
    }
}

impl From<TopicError> for Error {
    fn from(error: TopicError) -> Self {
        match error {
            TopicError::MisplacedWildcard | TopicError::Share => Self::InvalidFilter,
            _ => Self::InvalidTopic,
        }
    }
}

/// Why a configuration or new credentials were refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SetupError {
    /// What is wrong.
    pub error: Error,
    /// If memory or a limit is too small, a size for it that would do; otherwise 0.
    pub needed_bytes: usize,
}

impl From<Error> for SetupError {
    fn from(error: Error) -> Self {
        Self { error, needed_bytes: 0 }
    }
}

impl core::fmt::Display for SetupError {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self.needed_bytes {
            0 => self.error.fmt(f),
            needed => write!(f, "{} {needed} bytes are needed.", self.error),
        }
    }
}

impl core::error::Error for SetupError {}
