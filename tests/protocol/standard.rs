//! What 5.0 allows in each packet. The library lists packets by property and by code, as in
//! chapter 2; these tables go the other way, as in chapter 3.

use rungmq::protocol::PacketType::{self, *};

pub const PACKET_TYPES: [PacketType; 15] = [
    Connect,
    ConnAck,
    Publish,
    PubAck,
    PubRec,
    PubRel,
    PubComp,
    Subscribe,
    SubAck,
    Unsubscribe,
    UnsubAck,
    PingReq,
    PingResp,
    Disconnect,
    Auth,
];

/// The data type of a property.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Byte,
    TwoBytes,
    FourBytes,
    Variable,
    Binary,
    Text,
    Pair,
}

/// Table 2-4.
pub const PROPERTIES: [(u8, &str, Type); 27] = [
    (1, "Payload Format Indicator", Type::Byte),
    (2, "Message Expiry Interval", Type::FourBytes),
    (3, "Content Type", Type::Text),
    (8, "Response Topic", Type::Text),
    (9, "Correlation Data", Type::Binary),
    (11, "Subscription Identifier", Type::Variable),
    (17, "Session Expiry Interval", Type::FourBytes),
    (18, "Assigned Client Identifier", Type::Text),
    (19, "Server Keep Alive", Type::TwoBytes),
    (21, "Authentication Method", Type::Text),
    (22, "Authentication Data", Type::Binary),
    (23, "Request Problem Information", Type::Byte),
    (24, "Will Delay Interval", Type::FourBytes),
    (25, "Request Response Information", Type::Byte),
    (26, "Response Information", Type::Text),
    (28, "Server Reference", Type::Text),
    (31, "Reason String", Type::Text),
    (33, "Receive Maximum", Type::TwoBytes),
    (34, "Topic Alias Maximum", Type::TwoBytes),
    (35, "Topic Alias", Type::TwoBytes),
    (36, "Maximum QoS", Type::Byte),
    (37, "Retain Available", Type::Byte),
    (38, "User Property", Type::Pair),
    (39, "Maximum Packet Size", Type::FourBytes),
    (40, "Wildcard Subscription Available", Type::Byte),
    (41, "Subscription Identifier Available", Type::Byte),
    (42, "Shared Subscription Available", Type::Byte),
];

pub const RESPONSE_TOPIC: u8 = 8;
pub const SUBSCRIPTION_IDENTIFIER: u8 = 11;
pub const AUTHENTICATION_METHOD: u8 = 21;
pub const AUTHENTICATION_DATA: u8 = 22;
pub const TOPIC_ALIAS: u8 = 35;
pub const USER_PROPERTY: u8 = 38;

/// Subscription Identifier, Receive Maximum, Topic Alias and Maximum Packet Size.
pub const NEVER_ZERO: [u8; 4] = [11, 33, 35, 39];

pub fn type_of(identifier: u8) -> Type {
    PROPERTIES.iter().find(|row| row.0 == identifier).unwrap().2
}

/// Where a list of properties can stand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    In(PacketType),
    Will,
}

impl Spot {
    pub fn all() -> impl Iterator<Item = Self> {
        let packets = PACKET_TYPES.into_iter().map(Self::In);
        packets.chain([Self::Will]).filter(|spot| !spot.properties().is_empty())
    }

    pub fn properties(self) -> &'static [u8] {
        match self {
            Self::In(Connect) => &[17, 33, 39, 34, 25, 23, 38, 21, 22],
            Self::Will => &[24, 1, 2, 3, 8, 9, 38],
            Self::In(ConnAck) => {
                &[17, 33, 36, 37, 39, 18, 34, 31, 38, 40, 41, 42, 19, 26, 28, 21, 22]
            }
            Self::In(Publish) => &[1, 2, 35, 8, 9, 38, 11, 3],
            Self::In(PubAck | PubRec | PubRel | PubComp | SubAck | UnsubAck) => &[31, 38],
            Self::In(Subscribe) => &[11, 38],
            Self::In(Unsubscribe) => &[38],
            Self::In(PingReq | PingResp) => &[],
            Self::In(Disconnect) => &[17, 31, 38, 28],
            Self::In(Auth) => &[21, 22, 31, 38],
        }
    }

    /// Sections 3.3.2.3.7 and 3.3.2.3.8.
    pub fn may_repeat(self, identifier: u8) -> bool {
        identifier == USER_PROPERTY
            || (identifier, self) == (SUBSCRIPTION_IDENTIFIER, Self::In(Publish))
    }
}

/// Tables 3-1 and 3-4 to 3-11. DISCONNECT also has 140, which only table 2-6 lists for it.
pub fn reason_codes(kind: PacketType) -> &'static [u8] {
    match kind {
        ConnAck => &[
            0, 128, 129, 130, 131, 132, 133, 134, 135, 136, 137, 138, 140, 144, 149, 151, 153, 154,
            155, 156, 157, 159,
        ],
        PubAck | PubRec => &[0, 16, 128, 131, 135, 144, 145, 151, 153],
        PubRel | PubComp => &[0, 146],
        SubAck => &[0, 1, 2, 128, 131, 135, 143, 145, 151, 158, 161, 162],
        UnsubAck => &[0, 17, 128, 131, 135, 143, 145],
        Disconnect => &[
            0, 4, 128, 129, 130, 131, 135, 137, 139, 140, 141, 142, 143, 144, 147, 148, 149, 150,
            151, 152, 153, 154, 155, 156, 157, 158, 159, 160, 161, 162,
        ],
        Auth => &[0, 24, 25],
        Connect | Publish | Subscribe | Unsubscribe | PingReq | PingResp => &[],
    }
}

/// The reason code that means the same as each Connect Return Code (3.1.1, table 3.1).
pub const CONNECT_RETURN_CODES: [u8; 6] = [0, 132, 133, 136, 134, 135];

/// 3.1.1, section 3.9.3.
pub const SUBACK_RETURN_CODES: [u8; 4] = [0, 1, 2, 128];

/// The first byte of each type; for PUBLISH, with no flag set (tables 2-1 and 2-2).
pub const FIRST_BYTES: [u8; 15] =
    [0x10, 0x20, 0x30, 0x40, 0x50, 0x62, 0x70, 0x82, 0x90, 0xA2, 0xB0, 0xC0, 0xD0, 0xE0, 0xF0];

pub fn first_byte(kind: PacketType) -> u8 {
    FIRST_BYTES[PACKET_TYPES.iter().position(|&each| each == kind).unwrap()]
}
