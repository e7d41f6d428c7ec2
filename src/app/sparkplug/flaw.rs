//! Why a message was refused.

/// Why a Sparkplug message was refused. It is refused whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Flaw {
    /// It is not a well-formed Sparkplug B payload.
    Malformed = 1,
    /// It nests Templates, DataSets or property sets more than 8 deep.
    TooDeep = 2,
    /// A value is not of its metric's type, or the type is unknown.
    WrongType = 3,
    /// A number is too large or too small for its type.
    OutOfRange = 4,
    /// No birth gave that alias or name.
    UnknownMetric = 5,
    /// The metric does not take commands.
    ReadOnly = 6,
    /// A value is longer than its room, or the message than the receive buffer.
    TooLong = 7,
    /// Its node or device has no birth that still stands.
    Offline = 8,
    /// It was retained, and so may be old.
    Retained = 9,
    /// It has no sequence number from 0 to 255.
    NoSequence = 10,
    /// A birth has a metric without a name or a type, or gives one alias to two metrics.
    UnsoundBirth = 11,
    /// The host's table is full; raise its limits.
    TableFull = 12,
    /// A STATE message lacks its online flag or its timestamp.
    UnsoundState = 13,
}

impl core::error::Error for Flaw {}
