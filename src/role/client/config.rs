//! What a client is told once, when it is made. All of it is copied.

use super::Protocol;
use crate::protocol::{Properties, QoS, Will};

/// One broker to connect to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<'a> {
    /// A name, or an IPv4 or IPv6 address.
    pub host: &'a str,
    /// The port, or 0 for the standard one: 1883, or 8883 with TLS.
    pub port: u16,
}

impl<'a> Address<'a> {
    /// A broker at this host and port.
    pub const fn new(host: &'a str, port: u16) -> Self {
        Self { host, port }
    }
}

/// Who a client is, and how it behaves.
#[derive(Clone, Copy)]
pub struct Config<'a> {
    /// The version to speak.
    pub protocol: Protocol,
    /// 1 to 16 brokers, tried in turn.
    pub brokers: &'a [Address<'a>],
    /// Must be unique at the broker. If it is empty, the broker makes one up.
    pub client_id: &'a str,
    /// The user name.
    pub user_name: Option<&'a str>,
    /// The password.
    pub password: Option<&'a [u8]>,
    /// What the broker publishes if the connection ends without a DISCONNECT.
    pub will: Option<Will<'a>>,
    /// Whether the first connection discards any session that the broker kept.
    pub clean_start: bool,
    /// For how many seconds the session outlives a connection; `u32::MAX` is for ever. `None`
    /// follows `clean_start` as 3.1.1 does: not at all with it, for ever without.
    pub session_expiry_s: Option<u32>,
    /// The Keep Alive, in seconds; 0 turns it off.
    pub keep_alive_s: u16,
    /// How many QoS 1 and 2 messages a 5.0 broker may have unanswered; at least 1, and capped by
    /// [`Limits::inbound_qos2`](super::Limits::inbound_qos2).
    pub receive_maximum: u16,
    /// Packets larger than the receive buffer arrive as [`Event::Chunk`](super::Event::Chunk) up
    /// to this size. Any larger are skipped and reported; a 5.0 broker does not send them.
    pub stream_limit: u32,
    /// The method of enhanced authentication; see
    /// [`Handle::authenticate`](super::Handle::authenticate).
    pub authentication_method: Option<&'a str>,
    /// User Properties, Request Problem Information and Request Response Information for CONNECT.
    pub properties: Properties<'a>,
    /// Something that differs between devices, and if possible between starts. It spreads the
    /// reconnects of a fleet, and keeps a restarted device off Packet Identifiers that its stored
    /// session may still hold.
    pub seed: u32,
    /// Deadlines and delays.
    pub timing: Timing,
    /// The most work that one poll does.
    pub budget: Budget,
    /// Limits that the broker enforces without announcing them.
    pub broker_limits: BrokerLimits,
}

impl<'a> Config<'a> {
    /// The most brokers that a client can be given.
    pub const MAX_BROKERS: usize = super::dialer::Dialer::MAX_BROKERS;

    /// An anonymous client with a clean session and a Keep Alive of 60 s.
    pub const fn new(protocol: Protocol, brokers: &'a [Address<'a>]) -> Self {
        Self {
            protocol,
            brokers,
            client_id: "",
            user_name: None,
            password: None,
            will: None,
            clean_start: true,
            session_expiry_s: None,
            keep_alive_s: 60,
            receive_maximum: 32,
            stream_limit: 0,
            authentication_method: None,
            properties: Properties::NONE,
            seed: 0,
            timing: Timing::DEFAULT,
            budget: Budget::DEFAULT,
            broker_limits: BrokerLimits::DEFAULT,
        }
    }
}

/// Deadlines and delays, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Timing {
    /// For opening the link, and again for the broker's answer. The default is 15,000.
    pub connect_timeout_ms: u32,
    /// For the last acknowledgement of a message, counted from its last PUBLISH or replay; 0 waits
    /// for ever. Nothing is sent again when it passes. The default is 60,000.
    pub ack_timeout_ms: u32,
    /// The shortest delay before connecting again. The default is 1,000.
    pub backoff_min_ms: u32,
    /// The longest; delays double up to it, with jitter. The default is 60,000.
    pub backoff_max_ms: u32,
    /// How long a connection must last for the delay to start over. The default is 60,000.
    pub stable_ms: u32,
}

/// cbindgen:ignore
impl Timing {
    /// The defaults.
    pub const DEFAULT: Self = Self {
        connect_timeout_ms: 15_000,
        ack_timeout_ms: 60_000,
        backoff_min_ms: 1_000,
        backoff_max_ms: 60_000,
        stable_ms: 60_000,
    };
}

/// The most work that one poll does, in each direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Budget {
    /// Bytes read, and bytes written; at least 1. The default is 8,192.
    pub bytes: u32,
    /// Packets handled, packets taken from the queue, and other events; at least 1, and more than
    /// 65,535 counts as that. The default is 64.
    pub packets: u32,
}

/// cbindgen:ignore
impl Budget {
    /// The defaults.
    pub const DEFAULT: Self = Self { bytes: 8192, packets: 64 };
}

/// Limits that a broker enforces without announcing them, as every 3.1.1 broker must. The client
/// keeps within them, and refuses by name what it cannot. What a 5.0 broker states applies too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct BrokerLimits {
    /// The size of the largest packet.
    pub maximum_packet_size: u32,
    /// How many QoS 1 and 2 messages may be unanswered; at least 1.
    pub in_flight: u16,
    /// No QoS 2 message is sent while this many are unanswered, unless the broker states a Receive
    /// Maximum; at least 1. The default of 16 is under the 20 that mosquitto takes from a 3.1.1
    /// client.
    pub qos2_in_flight: u16,
    /// How many filters one SUBSCRIBE may hold; at least 1. The default is 8, the most that AWS
    /// IoT Core takes.
    pub filters_per_packet: u16,
    /// How many publishes any one second may hold; 0 is no limit.
    pub publishes_per_second: u16,
    /// A message or filter is given up once the broker has closed this many links in answer to
    /// it; 0 never gives up. The default is 5.
    pub replays: u8,
    /// The highest QoS, for publishing, subscribing and the Will.
    pub maximum_qos: QoS,
    /// Whether messages may be retained.
    pub retain: bool,
}

/// cbindgen:ignore
impl BrokerLimits {
    /// The defaults, which suit common brokers.
    pub const DEFAULT: Self = Self {
        maximum_qos: QoS::ExactlyOnce,
        retain: true,
        maximum_packet_size: u32::MAX,
        in_flight: u16::MAX,
        qos2_in_flight: 16,
        filters_per_packet: 8,
        publishes_per_second: 0,
        replays: 5,
    };
}
