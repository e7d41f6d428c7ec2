//! Every packet as a value, in the terms of 5.0. A 3.1.1 packet is one with no properties.

use core::fmt;
use core::num::NonZeroU16;

use super::wire::Reader;
use super::{Properties, ReasonCode, Text, TopicFilter, TopicName};

/// A version of MQTT, numbered by its protocol level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Version {
    /// MQTT 3.1.1.
    V311 = 4,
    /// MQTT 5.0.
    V5 = 5,
}

/// The promise with which a message travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum QoS {
    /// QoS 0: sent once and never acknowledged.
    #[default]
    AtMostOnce = 0,
    /// QoS 1: acknowledged, and perhaps delivered twice.
    AtLeastOnce = 1,
    /// QoS 2: acknowledged in two steps, and never delivered twice.
    ExactlyOnce = 2,
}

impl QoS {
    /// The QoS with this number.
    #[inline]
    pub const fn new(level: u8) -> Option<Self> {
        match level {
            0 => Some(Self::AtMostOnce),
            1 => Some(Self::AtLeastOnce),
            2 => Some(Self::ExactlyOnce),
            _ => None,
        }
    }
}

/// A Packet Identifier, which is never zero.
pub type PacketId = NonZeroU16;

/// The kinds of packet, numbered as on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[allow(missing_docs, reason = "these are the standard's own names")]
pub enum PacketType {
    Connect = 1,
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
}

impl PacketType {
    /// The type with this number.
    #[inline]
    pub const fn from_nibble(nibble: u8) -> Option<Self> {
        Some(match nibble {
            1 => Self::Connect,
            2 => Self::ConnAck,
            3 => Self::Publish,
            4 => Self::PubAck,
            5 => Self::PubRec,
            6 => Self::PubRel,
            7 => Self::PubComp,
            8 => Self::Subscribe,
            9 => Self::SubAck,
            10 => Self::Unsubscribe,
            11 => Self::UnsubAck,
            12 => Self::PingReq,
            13 => Self::PingResp,
            14 => Self::Disconnect,
            15 => Self::Auth,
            _ => return None,
        })
    }

    /// The type with its fixed flags.
    #[inline]
    pub const fn first_byte(self) -> u8 {
        let flagged = matches!(self, Self::PubRel | Self::Subscribe | Self::Unsubscribe);
        (self as u8) << 4 | (flagged as u8) << 1
    }

    /// A whole packet of this type with no body: PINGREQ, PINGRESP, or a plain DISCONNECT.
    #[inline]
    pub const fn bare(self) -> [u8; 2] {
        [self.first_byte(), 0]
    }

    /// A whole acknowledgement of this type that reports success. It is alike in both versions.
    #[inline]
    pub const fn ack(self, id: PacketId) -> [u8; 4] {
        let [high, low] = id.get().to_be_bytes();
        [self.first_byte(), 2, high, low]
    }
}

/// Any packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are the standard's own names")]
pub enum Packet<'a> {
    Connect(Connect<'a>),
    ConnAck(ConnAck<'a>),
    /// A PUBLISH and its payload.
    Publish(Publish<'a>, &'a [u8]),
    PubAck(Ack<'a>),
    PubRec(Ack<'a>),
    PubRel(Ack<'a>),
    PubComp(Ack<'a>),
    Subscribe(Subscribe<'a>),
    SubAck(SubAck<'a>),
    Unsubscribe(Unsubscribe<'a>),
    UnsubAck(SubAck<'a>),
    PingReq,
    PingResp,
    Disconnect(Notice<'a>),
    Auth(Notice<'a>),
}

/// CONNECT.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Connect<'a> {
    /// Clean Start; in 3.1.1, Clean Session.
    pub clean_start: bool,
    /// Keep Alive, in seconds.
    pub keep_alive: u16,
    /// Its properties.
    pub properties: Properties<'a>,
    /// The Client Identifier, which may be empty.
    pub client_id: Text<'a>,
    /// The Will.
    pub will: Option<Will<'a>>,
    /// The User Name.
    pub user_name: Option<Text<'a>>,
    /// The Password.
    pub password: Option<&'a [u8]>,
}

/// Leaves out the password, and the properties, which may hold Authentication Data.
impl fmt::Debug for Connect<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connect")
            .field("clean_start", &self.clean_start)
            .field("keep_alive", &self.keep_alive)
            .field("client_id", &self.client_id)
            .field("will", &self.will)
            .field("user_name", &self.user_name)
            .finish_non_exhaustive()
    }
}

/// The message that a server publishes when a connection ends without a DISCONNECT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Will<'a> {
    /// Its topic.
    pub topic: TopicName<'a>,
    /// Its payload, of at most 65,535 bytes.
    pub payload: &'a [u8],
    /// Its QoS.
    pub qos: QoS,
    /// Whether it is retained.
    pub retain: bool,
    /// The Will Properties.
    pub properties: Properties<'a>,
}

/// CONNACK. A 3.1.1 return code appears as the reason code of the same meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConnAck<'a> {
    /// Session Present.
    pub session_present: bool,
    /// Success, or why the connection is refused.
    pub reason: ReasonCode,
    /// Its properties.
    pub properties: Properties<'a>,
}

/// A QoS, with the Packet Identifier that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// QoS 0.
    AtMostOnce,
    /// QoS 1.
    AtLeastOnce(PacketId),
    /// QoS 2.
    ExactlyOnce(PacketId),
}

impl Delivery {
    /// That of a message which has an identifier if its QoS needs one.
    #[inline]
    pub const fn new(qos: QoS, id: Option<PacketId>) -> Self {
        match (qos, id) {
            (QoS::AtLeastOnce, Some(id)) => Self::AtLeastOnce(id),
            (QoS::ExactlyOnce, Some(id)) => Self::ExactlyOnce(id),
            _ => Self::AtMostOnce,
        }
    }

    /// The QoS.
    #[inline]
    pub const fn qos(self) -> QoS {
        match self {
            Self::AtMostOnce => QoS::AtMostOnce,
            Self::AtLeastOnce(_) => QoS::AtLeastOnce,
            Self::ExactlyOnce(_) => QoS::ExactlyOnce,
        }
    }

    /// The Packet Identifier.
    #[inline]
    pub const fn id(self) -> Option<PacketId> {
        match self {
            Self::AtMostOnce => None,
            Self::AtLeastOnce(id) | Self::ExactlyOnce(id) => Some(id),
        }
    }
}

/// PUBLISH, up to its payload, which may be larger than any buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Publish<'a> {
    /// The topic, or `None` where a Topic Alias stands for it.
    pub topic: Option<TopicName<'a>>,
    /// QoS and Packet Identifier.
    pub delivery: Delivery,
    /// DUP: this may have been sent before.
    pub dup: bool,
    /// RETAIN.
    pub retain: bool,
    /// Its properties.
    pub properties: Properties<'a>,
}

/// PUBACK, PUBREC, PUBREL or PUBCOMP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ack<'a> {
    /// The exchange that it belongs to.
    pub id: PacketId,
    /// Its result.
    pub reason: ReasonCode,
    /// Its properties.
    pub properties: Properties<'a>,
}

impl Ack<'_> {
    /// One that reports success and nothing more.
    #[inline]
    pub const fn success(id: PacketId) -> Self {
        Self { id, reason: ReasonCode::SUCCESS, properties: Properties::NONE }
    }
}

/// DISCONNECT or AUTH.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Notice<'a> {
    /// Why it is sent.
    pub reason: ReasonCode,
    /// Its properties.
    pub properties: Properties<'a>,
}

/// When a subscription brings the retained messages that match it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum RetainHandling {
    /// At each SUBSCRIBE.
    #[default]
    Always = 0,
    /// Only if the subscription did not exist.
    IfNew = 1,
    /// Never.
    Never = 2,
}

impl RetainHandling {
    /// The Retain Handling with this number.
    pub const fn new(number: u8) -> Option<Self> {
        match number {
            0 => Some(Self::Always),
            1 => Some(Self::IfNew),
            2 => Some(Self::Never),
            _ => None,
        }
    }
}

/// Subscription Options. 3.1.1 has only the QoS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SubscribeOptions {
    /// The highest QoS to receive at.
    pub qos: QoS,
    /// Leaves out messages that this client published.
    pub no_local: bool,
    /// Keeps the publisher's RETAIN flag on live messages.
    pub retain_as_published: bool,
    /// When retained messages are sent.
    pub retain_handling: RetainHandling,
}

/// cbindgen:ignore
impl SubscribeOptions {
    /// The bits of the QoS on the wire. 3.1.1 has no others.
    pub const QOS: u8 = 3;

    /// The options as on the wire.
    pub const fn to_byte(self) -> u8 {
        self.qos as u8
            | (self.no_local as u8) << 2
            | (self.retain_as_published as u8) << 3
            | (self.retain_handling as u8) << 4
    }

    /// The options in a byte from the wire.
    pub fn from_byte(byte: u8) -> Option<Self> {
        Some(Self {
            qos: QoS::new(byte & Self::QOS)?,
            no_local: byte & 4 != 0,
            retain_as_published: byte & 8 != 0,
            retain_handling: RetainHandling::new(byte >> 4)?,
        })
    }

    /// Whether anything but the QoS is set.
    pub const fn need_v5(self) -> bool {
        self.to_byte() > QoS::ExactlyOnce as u8
    }
}

impl From<QoS> for SubscribeOptions {
    fn from(qos: QoS) -> Self {
        Self { qos, ..Self::default() }
    }
}

/// One entry of a SUBSCRIBE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request<'a> {
    /// What to receive.
    pub filter: TopicFilter<'a>,
    /// How to receive it.
    pub options: SubscribeOptions,
}

/// A decoded SUBSCRIBE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subscribe<'a> {
    /// Its Packet Identifier.
    pub id: PacketId,
    /// Its properties.
    pub properties: Properties<'a>,
    /// Its entries: at least one, all checked.
    pub requests: Requests<'a>,
}

/// The entries of a SUBSCRIBE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requests<'a>(pub(super) Reader<'a>);

impl<'a> Iterator for Requests<'a> {
    type Item = Request<'a>;

    fn next(&mut self) -> Option<Request<'a>> {
        let filter = TopicFilter::trusted(self.0.binary().ok()?);
        Some(Request { filter, options: SubscribeOptions::from_byte(self.0.u8().ok()?)? })
    }
}

/// A decoded UNSUBSCRIBE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsubscribe<'a> {
    /// Its Packet Identifier.
    pub id: PacketId,
    /// Its properties.
    pub properties: Properties<'a>,
    /// Its filters: at least one, all checked.
    pub filters: Filters<'a>,
}

/// The filters of an UNSUBSCRIBE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filters<'a>(pub(super) Reader<'a>);

impl<'a> Iterator for Filters<'a> {
    type Item = TopicFilter<'a>;

    fn next(&mut self) -> Option<TopicFilter<'a>> {
        self.0.binary().ok().map(TopicFilter::trusted)
    }
}

/// SUBACK or UNSUBACK.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SubAck<'a> {
    /// The request that it answers.
    pub id: PacketId,
    /// Its properties.
    pub properties: Properties<'a>,
    /// A reason code for each filter, in order. A 3.1.1 UNSUBACK has none.
    pub codes: &'a [u8],
}
