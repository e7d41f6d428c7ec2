//! All 27 properties: their identifiers, types, and the places where each may stand.

use core::num::{NonZeroU16, NonZeroU32};

use super::{Entry, Shape};
use crate::protocol::{PacketType, Text, TopicName};

/// The identifier of a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum PropertyId {
    /// 1 if the payload is UTF-8, else 0.
    PayloadFormatIndicator = 0x01,
    /// Seconds after which a message is no longer delivered.
    MessageExpiryInterval = 0x02,
    /// Text that describes the payload, such as a MIME type.
    ContentType = 0x03,
    /// The topic name for a response.
    ResponseTopic = 0x08,
    /// Bytes that a response brings back.
    CorrelationData = 0x09,
    /// A number from 1 to 268,435,455 that marks a subscription and its messages.
    SubscriptionIdentifier = 0x0B,
    /// Seconds for which a session outlives its connection.
    SessionExpiryInterval = 0x11,
    /// Text: the client identifier that the server chose.
    AssignedClientIdentifier = 0x12,
    /// The Keep Alive, in seconds, that the server demands.
    ServerKeepAlive = 0x13,
    /// Text: the method of enhanced authentication.
    AuthenticationMethod = 0x15,
    /// Bytes: one step of enhanced authentication.
    AuthenticationData = 0x16,
    /// 0 asks the server to leave reason strings out of acknowledgements.
    RequestProblemInformation = 0x17,
    /// Seconds that the server waits before it publishes the Will.
    WillDelayInterval = 0x18,
    /// 1 asks the server for Response Information.
    RequestResponseInformation = 0x19,
    /// Text from which to build response topics.
    ResponseInformation = 0x1A,
    /// Text: another server to use.
    ServerReference = 0x1C,
    /// Text that explains a reason code to people.
    ReasonString = 0x1F,
    /// How many QoS 1 and 2 messages the sender of this takes at once.
    ReceiveMaximum = 0x21,
    /// The highest Topic Alias that the sender of this takes.
    TopicAliasMaximum = 0x22,
    /// A number that stands for a topic name.
    TopicAlias = 0x23,
    /// The highest QoS that the server takes: 0 or 1.
    MaximumQos = 0x24,
    /// 0 if the server keeps no retained messages.
    RetainAvailable = 0x25,
    /// A name and a value, both text. It may be repeated.
    UserProperty = 0x26,
    /// The largest packet, in bytes, that the sender of this takes.
    MaximumPacketSize = 0x27,
    /// 0 if the server takes no wildcards.
    WildcardSubscriptionAvailable = 0x28,
    /// 0 if the server takes no Subscription Identifiers.
    SubscriptionIdentifierAvailable = 0x29,
    /// 0 if the server has no shared subscriptions.
    SharedSubscriptionAvailable = 0x2A,
}

/// Where a list of properties stands: in a packet, or in a Will.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place(u16);

/// cbindgen:ignore
impl Place {
    /// The Will Properties of a CONNECT. They take the bit of the reserved packet type 0.
    pub const WILL: Self = Self(1);

    /// The properties of a packet.
    #[inline]
    pub const fn of(packet: PacketType) -> Self {
        Self(1 << packet as u16)
    }
}

impl From<PacketType> for Place {
    #[inline]
    fn from(packet: PacketType) -> Self {
        Self::of(packet)
    }
}

/// What the standard says of one property.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub id: PropertyId,
    pub shape: Shape,
    places: u16,
}

impl Rule {
    /// One more than the highest identifier.
    pub const COUNT: usize = PropertyId::SharedSubscriptionAvailable as usize + 1;

    #[inline]
    pub fn of(identifier: u8) -> Option<Self> {
        *RULES.get(usize::from(identifier))?
    }

    #[inline]
    pub fn allows(self, place: Place) -> bool {
        self.places & place.0 != 0
    }

    /// Each matching subscription adds its identifier to a PUBLISH [MQTT-3.3.4-4].
    #[inline]
    pub fn may_repeat(self, place: Place) -> bool {
        self.id == PropertyId::UserProperty
            || self.id == PropertyId::SubscriptionIdentifier && place == PacketType::Publish.into()
    }
}

/// The Rust type of a property's value.
trait Value<'a>: Sized {
    fn from_entry(entry: Entry<'a>) -> Option<Self>;
    fn into_entry(self, id: PropertyId) -> Entry<'a>;
}

macro_rules! values {
    ($($type:ty: |$entry:ident| $from:expr, |$id:ident, $value:ident| $into:expr;)*) => {$(
        impl<'a> Value<'a> for $type {
            fn from_entry($entry: Entry<'a>) -> Option<Self> {
                $from
            }

            fn into_entry(self, $id: PropertyId) -> Entry<'a> {
                let $value = self;
                $into
            }
        }
    )*};
}

values! {
    bool: |e| Some(e.number != 0), |id, v| Entry::number(id, v.into());
    u16: |e| e.number.try_into().ok(), |id, v| Entry::number(id, v.into());
    u32: |e| Some(e.number), |id, v| Entry::number(id, v);
    NonZeroU16: |e| Self::new(e.number as u16), |id, v| Entry::number(id, v.get().into());
    NonZeroU32: |e| Self::new(e.number), |id, v| Entry::number(id, v.get());
    &'a [u8]: |e| Some(e.bytes), |id, v| Entry::bytes(id, v);
    Text<'a>: |e| Some(Text::trusted(e.bytes)), |id, v| Entry::bytes(id, v.as_bytes());
    TopicName<'a>: |e| Some(TopicName::trusted(e.bytes)), |id, v| Entry::bytes(id, v.as_bytes());
    (Text<'a>, Text<'a>): |e| Some((Text::trusted(e.name), Text::trusted(e.bytes))),
        |id, v| Entry { name: v.0.as_bytes(), ..Entry::bytes(id, v.1.as_bytes()) };
}

macro_rules! place_bit {
    (Will) => {
        Place::WILL.0
    };
    ($packet:ident) => {
        Place::of(PacketType::$packet).0
    };
}

macro_rules! properties {
    ($($name:ident($type:ty) as $shape:ident in $($place:ident)|+;)*) => {
        /// A property with its value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Property<'a> {
            $(#[doc = concat!("See [`PropertyId::", stringify!($name), "`].")]
            $name($type),)*
        }

        impl<'a> Property<'a> {
            /// Gives a checked entry its type.
            pub(super) fn from_entry(entry: Entry<'a>) -> Option<Self> {
                match entry.id {
                    $(PropertyId::$name => Value::from_entry(entry).map(Self::$name),)*
                }
            }
        }

        impl<'a> From<Property<'a>> for Entry<'a> {
            fn from(property: Property<'a>) -> Self {
                match property {
                    $(Property::$name(value) => value.into_entry(PropertyId::$name),)*
                }
            }
        }

        impl PropertyId {
            /// How the property's value is laid out and limited.
            pub const fn shape(self) -> Shape {
                match self {
                    $(Self::$name => Shape::$shape,)*
                }
            }
        }

        static RULES: [Option<Rule>; Rule::COUNT] = {
            let mut rules = [None; Rule::COUNT];
            $(rules[PropertyId::$name as usize] = Some(Rule {
                id: PropertyId::$name,
                shape: Shape::$shape,
                places: $(place_bit!($place))|+,
            });)*
            rules
        };
    };
}

properties! {
    PayloadFormatIndicator(bool) as Flag in Publish | Will;
    MessageExpiryInterval(u32) as FourBytes in Publish | Will;
    ContentType(Text<'a>) as Text in Publish | Will;
    ResponseTopic(TopicName<'a>) as Topic in Publish | Will;
    CorrelationData(&'a [u8]) as Binary in Publish | Will;
    SubscriptionIdentifier(NonZeroU32) as Variable in Publish | Subscribe;
    SessionExpiryInterval(u32) as FourBytes in Connect | ConnAck | Disconnect;
    AssignedClientIdentifier(Text<'a>) as Text in ConnAck;
    ServerKeepAlive(u16) as TwoBytes in ConnAck;
    AuthenticationMethod(Text<'a>) as Text in Connect | ConnAck | Auth;
    AuthenticationData(&'a [u8]) as Binary in Connect | ConnAck | Auth;
    RequestProblemInformation(bool) as Flag in Connect;
    WillDelayInterval(u32) as FourBytes in Will;
    RequestResponseInformation(bool) as Flag in Connect;
    ResponseInformation(Text<'a>) as Text in ConnAck;
    ServerReference(Text<'a>) as Text in ConnAck | Disconnect;
    ReasonString(Text<'a>) as Text
        in ConnAck | PubAck | PubRec | PubRel | PubComp | SubAck | UnsubAck | Disconnect | Auth;
    ReceiveMaximum(NonZeroU16) as TwoBytes in Connect | ConnAck;
    TopicAliasMaximum(u16) as TwoBytes in Connect | ConnAck;
    TopicAlias(NonZeroU16) as TwoBytes in Publish;
    MaximumQos(bool) as Flag in ConnAck;
    RetainAvailable(bool) as Flag in ConnAck;
    UserProperty((Text<'a>, Text<'a>)) as Pair
        in Connect | ConnAck | Publish | Will | PubAck | PubRec | PubRel | PubComp | Subscribe
            | SubAck | Unsubscribe | UnsubAck | Disconnect | Auth;
    MaximumPacketSize(NonZeroU32) as FourBytes in Connect | ConnAck;
    WildcardSubscriptionAvailable(bool) as Flag in ConnAck;
    SubscriptionIdentifierAvailable(bool) as Flag in ConnAck;
    SharedSubscriptionAvailable(bool) as Flag in ConnAck;
}

impl PropertyId {
    /// The property with this identifier.
    pub fn new(identifier: u8) -> Option<Self> {
        Rule::of(identifier).map(|rule| rule.id)
    }
}
