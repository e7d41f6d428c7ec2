//! L1: the two MQTT standards as functions over bytes.
//!
//! Nothing here does I/O, reads a clock, or knows which end of a connection it serves. Decoders
//! borrow from their input, and treat every length in it as a claim to be checked.

mod codec;
mod error;
mod layout;
mod packet;
pub mod plain;
pub mod properties;
mod reason;
mod scan;
mod text;
mod topic;
mod v311;
mod v5;
pub mod wire;

pub use codec::{Codec, Next, decode_any_connack, publish_delivery, requested_version};
pub use error::{DecodeError, EncodeError};
pub use layout::ConnectFlags;
pub(crate) use layout::{publish_first_byte, write_publish_start};
pub use packet::{
    Ack, ConnAck, Connect, Delivery, Filters, Notice, Packet, PacketId, PacketType, Publish, QoS,
    Request, Requests, RetainHandling, SubAck, Subscribe, SubscribeOptions, Unsubscribe, Version,
    Will,
};
pub use properties::{Properties, Property, PropertyId, PropertyWriter};
pub use reason::ReasonCode;
pub use text::Text;
pub(crate) use topic::next_level;
pub use topic::{TopicError, TopicFilter, TopicName};
pub use v5::V5;
pub use v311::V311;
