//! The Reason Codes of 5.0 (section 2.4), which also stand in for the return codes of 3.1.1.

use core::fmt;

use super::PacketType;

/// The result that a packet reports. Values from 0x80 are failures.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct ReasonCode(pub u8);

macro_rules! reason_codes {
    ($($value:literal $name:ident $text:literal in $($packet:ident)|+;)*) => {
        impl ReasonCode {
            $(#[doc = concat!("`", stringify!($value), "`: ", $text, ".")]
            pub const $name: Self = Self($value);)*

            /// Whether the standard gives this code a meaning in `packet`.
            pub fn is_allowed_in(self, packet: PacketType) -> bool {
                const CODES: &[u8] = &[$($value),*];
                const PACKETS: &[u16] = &[$($(1 << PacketType::$packet as u16)|+),*];
                let mut table = CODES.iter().zip(PACKETS);
                table.any(|(&code, packets)| code == self.0 && packets >> packet as u16 & 1 != 0)
            }

            /// What the code means, in a few words.
            pub const fn text(self) -> &'static core::ffi::CStr {
                match self.0 {
                    $($value => const { crate::described::c_text(concat!($text, "\0")) },)*
                    _ => c"unknown reason code",
                }
            }
        }
    };
}

reason_codes! {
    0x00 SUCCESS "success"
        in ConnAck | PubAck | PubRec | PubRel | PubComp | SubAck | UnsubAck | Disconnect | Auth;
    0x01 GRANTED_QOS_1 "granted QoS 1" in SubAck;
    0x02 GRANTED_QOS_2 "granted QoS 2" in SubAck;
    0x04 DISCONNECT_WITH_WILL "disconnect with Will message" in Disconnect;
    0x10 NO_MATCHING_SUBSCRIBERS "no matching subscribers" in PubAck | PubRec;
    0x11 NO_SUBSCRIPTION_EXISTED "no subscription existed" in UnsubAck;
    0x18 CONTINUE_AUTHENTICATION "continue authentication" in Auth;
    0x19 RE_AUTHENTICATE "re-authenticate" in Auth;
    0x80 UNSPECIFIED_ERROR "unspecified error"
        in ConnAck | PubAck | PubRec | SubAck | UnsubAck | Disconnect;
    0x81 MALFORMED_PACKET "malformed packet" in ConnAck | Disconnect;
    0x82 PROTOCOL_ERROR "protocol error" in ConnAck | Disconnect;
    0x83 IMPLEMENTATION_SPECIFIC_ERROR "implementation specific error"
        in ConnAck | PubAck | PubRec | SubAck | UnsubAck | Disconnect;
    0x84 UNSUPPORTED_PROTOCOL_VERSION "unsupported protocol version" in ConnAck;
    0x85 CLIENT_IDENTIFIER_NOT_VALID "client identifier not valid" in ConnAck;
    0x86 BAD_USER_NAME_OR_PASSWORD "bad user name or password" in ConnAck;
    0x87 NOT_AUTHORIZED "not authorized"
        in ConnAck | PubAck | PubRec | SubAck | UnsubAck | Disconnect;
    0x88 SERVER_UNAVAILABLE "server unavailable" in ConnAck;
    0x89 SERVER_BUSY "server busy" in ConnAck | Disconnect;
    0x8A BANNED "banned" in ConnAck;
    0x8B SERVER_SHUTTING_DOWN "server shutting down" in Disconnect;
    // Section 2.4 lists it for DISCONNECT, though section 3.14.2.1 leaves it out.
    0x8C BAD_AUTHENTICATION_METHOD "bad authentication method" in ConnAck | Disconnect;
    0x8D KEEP_ALIVE_TIMEOUT "keep alive timeout" in Disconnect;
    0x8E SESSION_TAKEN_OVER "session taken over" in Disconnect;
    0x8F TOPIC_FILTER_INVALID "topic filter invalid" in SubAck | UnsubAck | Disconnect;
    0x90 TOPIC_NAME_INVALID "topic name invalid" in ConnAck | PubAck | PubRec | Disconnect;
    0x91 PACKET_IDENTIFIER_IN_USE "packet identifier in use"
        in PubAck | PubRec | SubAck | UnsubAck;
    0x92 PACKET_IDENTIFIER_NOT_FOUND "packet identifier not found" in PubRel | PubComp;
    0x93 RECEIVE_MAXIMUM_EXCEEDED "receive maximum exceeded" in Disconnect;
    0x94 TOPIC_ALIAS_INVALID "topic alias invalid" in Disconnect;
    0x95 PACKET_TOO_LARGE "packet too large" in ConnAck | Disconnect;
    0x96 MESSAGE_RATE_TOO_HIGH "message rate too high" in Disconnect;
    0x97 QUOTA_EXCEEDED "quota exceeded" in ConnAck | PubAck | PubRec | SubAck | Disconnect;
    0x98 ADMINISTRATIVE_ACTION "administrative action" in Disconnect;
    0x99 PAYLOAD_FORMAT_INVALID "payload format invalid"
        in ConnAck | PubAck | PubRec | Disconnect;
    0x9A RETAIN_NOT_SUPPORTED "retain not supported" in ConnAck | Disconnect;
    0x9B QOS_NOT_SUPPORTED "QoS not supported" in ConnAck | Disconnect;
    0x9C USE_ANOTHER_SERVER "use another server" in ConnAck | Disconnect;
    0x9D SERVER_MOVED "server moved" in ConnAck | Disconnect;
    0x9E SHARED_SUBSCRIPTIONS_NOT_SUPPORTED "shared subscriptions not supported"
        in SubAck | Disconnect;
    0x9F CONNECTION_RATE_EXCEEDED "connection rate exceeded" in ConnAck | Disconnect;
    0xA0 MAXIMUM_CONNECT_TIME "maximum connect time" in Disconnect;
    0xA1 SUBSCRIPTION_IDENTIFIERS_NOT_SUPPORTED "subscription identifiers not supported"
        in SubAck | Disconnect;
    0xA2 WILDCARD_SUBSCRIPTIONS_NOT_SUPPORTED "wildcard subscriptions not supported"
        in SubAck | Disconnect;
}

impl ReasonCode {
    /// Whether it reports a failure.
    #[inline]
    pub const fn is_failure(self) -> bool {
        self.0 >= 0x80
    }
}

impl fmt::Display for ReasonCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (0x{:02X})", self.text().to_str().unwrap_or_default(), self.0)
    }
}

impl fmt::Debug for ReasonCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
