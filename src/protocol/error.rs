//! Why bytes are not a packet, or a packet cannot become bytes.

use super::ReasonCode;

/// What is wrong with received bytes. The stream has no boundaries to search for, so each of
/// these ends the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// A field runs past the end of its packet.
    #[error("a field runs past the end of its packet")]
    Truncated,
    /// Bytes follow the last field.
    #[error("bytes follow the last field")]
    TrailingBytes,
    /// A Variable Byte Integer is longer than it needs to be, or than four bytes.
    #[error("a Variable Byte Integer is too long")]
    VariableByteInteger,
    /// The packet type is reserved in this version.
    #[error("the packet type is reserved")]
    PacketType,
    /// Reserved flags are set, or flags contradict each other.
    #[error("flags are reserved or contradict each other")]
    Flags,
    /// A string is not UTF-8, or holds a NUL.
    #[error("a string is not UTF-8, or holds a NUL")]
    Text,
    /// A CONNECT does not start with `MQTT`.
    #[error("the protocol name is not MQTT")]
    ProtocolName,
    /// A CONNECT asks for another protocol level.
    #[error("the protocol level is not supported")]
    ProtocolLevel,
    /// A Packet Identifier is zero.
    #[error("a Packet Identifier is zero")]
    PacketId,
    /// The code has no meaning in this packet.
    #[error("the reason code has no meaning in this packet")]
    ReasonCode,
    /// A topic name is empty or holds a wildcard.
    #[error("a topic name is empty or holds a wildcard")]
    TopicName,
    /// A topic filter is not valid.
    #[error("a topic filter is not valid")]
    TopicFilter,
    /// Subscription options hold a value that the standard forbids.
    #[error("subscription options hold a forbidden value")]
    SubscribeOptions,
    /// A list that needs at least one entry has none.
    #[error("the packet lists no filter or code")]
    EmptyList,
    /// A property is unknown, or belongs to other packets.
    #[error("a property is unknown or belongs to other packets")]
    PropertyNotAllowed,
    /// A property that may stand once stands twice.
    #[error("a property is repeated")]
    PropertyRepeated,
    /// A property's value is out of its range.
    #[error("a property's value is out of range")]
    PropertyValue,
    /// The Authentication Method is missing.
    #[error("the Authentication Method is missing")]
    PropertyMissing,
    /// A Topic Alias is zero, or past the maximum.
    #[error("a Topic Alias is zero, or past the maximum")]
    TopicAlias,
}

impl DecodeError {
    /// The code with which 5.0 closes the connection (section 4.13).
    pub fn reason(self) -> ReasonCode {
        match self {
            Self::Truncated
            | Self::TrailingBytes
            | Self::VariableByteInteger
            | Self::PacketType
            | Self::Flags
            | Self::Text
            | Self::TopicFilter
            | Self::PropertyNotAllowed => ReasonCode::MALFORMED_PACKET,
            Self::PacketId
            | Self::ReasonCode
            | Self::TopicName
            | Self::SubscribeOptions
            | Self::EmptyList
            | Self::PropertyRepeated
            | Self::PropertyValue
            | Self::PropertyMissing => ReasonCode::PROTOCOL_ERROR,
            Self::ProtocolName | Self::ProtocolLevel => ReasonCode::UNSUPPORTED_PROTOCOL_VERSION,
            Self::TopicAlias => ReasonCode::TOPIC_ALIAS_INVALID,
        }
    }
}

/// Why a packet was not encoded. Nothing is ever left out to make one fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    /// The buffer is too small.
    #[error("the buffer is too small; {needed} bytes are needed")]
    NoRoom {
        /// The size that would do.
        needed: usize,
    },
    /// A field or the whole packet is longer than the standard allows.
    #[error("a field or the packet is longer than the standard allows")]
    TooLong,
    /// This version has no way to say it.
    #[error("this version of MQTT has no way to say it")]
    NotInThisVersion,
    /// The peer would have to refuse the packet, for this reason.
    #[error(transparent)]
    Invalid(#[from] DecodeError),
}
