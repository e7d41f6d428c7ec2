//! What a bridge is told once, when it is made. All of it is copied.

use core::fmt;

use crate::protocol::QoS;
use crate::role::client::{Address, Config, Error, Protocol, SetupError};

/// One of a bridge's two connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Side {
    /// The local broker.
    Local = 0,
    /// The upstream broker.
    Upstream = 1,
}

impl Side {
    /// The side across the bridge.
    #[must_use]
    pub const fn other(self) -> Self {
        match self {
            Self::Local => Self::Upstream,
            Self::Upstream => Self::Local,
        }
    }

    /// This side's half of a pair, of which the local one comes first.
    #[inline]
    pub(crate) fn of<T>(self, [local, upstream]: [T; 2]) -> T {
        if self == Self::Local { local } else { upstream }
    }
}

/// Which way the messages of a mapping cross.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Direction {
    /// From the local broker to the upstream one.
    Out = 1,
    /// From the upstream broker to the local one.
    In = 2,
    /// Both ways.
    Both = 3,
}

impl Direction {
    pub(super) fn leaves(self, side: Side) -> bool {
        self != side.of([Self::In, Self::Out])
    }
}

/// What becomes of the RETAIN flag. There is no default, since each choice is wrong for some topics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Retain {
    /// A message crosses as it was published, and so does what the source has retained already.
    Keep = 1,
    /// Only live messages cross, and none is retained.
    Strip = 2,
    /// Every message is retained, which suits states from a 3.1.1 source, since that hides the flag.
    Always = 3,
}

/// What becomes of a message that the far side refuses for good.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum OnRefusal {
    /// It stays with its source, unacknowledged, and is tried again later.
    #[default]
    Keep = 0,
    /// It is acknowledged, and lost.
    Discard = 1,
}

/// Topics that cross the bridge.
///
/// A topic is `local_prefix` and a match of `filter` on one side, and `upstream_prefix` and the
/// same match on the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping<'a> {
    /// What follows the prefix. It may be empty if the prefixes are whole topics.
    pub filter: &'a str,
    /// Which way messages cross.
    pub direction: Direction,
    /// What becomes of the RETAIN flag.
    pub retain: Retain,
    /// The highest QoS at which a message crosses.
    pub qos: QoS,
    /// What the topics start with at the local broker, such as `line-2/`.
    pub local_prefix: &'a str,
    /// What they start with at the upstream broker.
    pub upstream_prefix: &'a str,
}

impl<'a> Mapping<'a> {
    /// A mapping without prefixes, at up to QoS 1, which every broker offers.
    pub const fn new(filter: &'a str, direction: Direction, retain: Retain) -> Self {
        Self {
            filter,
            direction,
            retain,
            qos: QoS::AtLeastOnce,
            local_prefix: "",
            upstream_prefix: "",
        }
    }

    /// The same mapping, with prefixes.
    #[must_use]
    pub const fn with_prefixes(self, local_prefix: &'a str, upstream_prefix: &'a str) -> Self {
        Self { local_prefix, upstream_prefix, ..self }
    }

    /// The same mapping, at up to this QoS.
    #[must_use]
    pub const fn up_to(self, qos: QoS) -> Self {
        Self { qos, ..self }
    }
}

/// What a bridge joins, and how it behaves.
#[derive(Clone, Copy)]
pub struct BridgeConfig<'a> {
    /// The client of the local broker. The bridge sets its `stream_limit`, and caps its
    /// `receive_maximum` at half of [`BridgeLimits::messages`](super::BridgeLimits::messages).
    pub local: Config<'a>,
    /// The same for the upstream broker.
    pub upstream: Config<'a>,
    /// At least one mapping.
    pub mappings: &'a [Mapping<'a>],
    /// What becomes of a message that the far side refuses for good.
    pub on_refusal: OnRefusal,
    /// After how many milliseconds the messages kept at a source, and the mappings that it has
    /// refused, are tried again; 0 waits for that side's next connection.
    pub retry_ms: u32,
}

impl<'a> BridgeConfig<'a> {
    /// Persistent sessions under `client_id` on both sides, in 5.0 or else 3.1.1. What is refused is
    /// kept, and tried again every ten minutes.
    pub const fn new(
        client_id: &'a str,
        local: &'a [Address<'a>],
        upstream: &'a [Address<'a>],
        mappings: &'a [Mapping<'a>],
    ) -> Self {
        let side = Config {
            client_id,
            clean_start: false,
            receive_maximum: u16::MAX,
            ..Config::new(Protocol::V5_OR_V311, local)
        };
        Self {
            local: side,
            upstream: Config { brokers: upstream, ..side },
            mappings,
            on_refusal: OnRefusal::Keep,
            retry_ms: 600_000,
        }
    }
}

/// Why a bridge's configuration was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BridgeError {
    /// What is wrong.
    pub error: Error,
    /// The side that it is wrong for, if only one.
    pub side: Option<Side>,
    /// The place in the list of the mapping that is at fault, if one is.
    pub mapping: Option<usize>,
    /// If memory or a limit is too small, a size for it that would do; otherwise 0.
    pub needed_bytes: usize,
}

impl BridgeError {
    pub(crate) fn on(side: Side, SetupError { error, needed_bytes }: SetupError) -> Self {
        Self { error, side: Some(side), mapping: None, needed_bytes }
    }

    pub(crate) fn in_mapping(mapping: usize, side: Option<Side>, error: Error) -> Self {
        Self { error, side, mapping: Some(mapping), needed_bytes: 0 }
    }
}

impl From<Error> for BridgeError {
    fn from(error: Error) -> Self {
        Self { error, side: None, mapping: None, needed_bytes: 0 }
    }
}

impl fmt::Display for BridgeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(mapping) = self.mapping {
            write!(f, "mapping {}: ", mapping + 1)?;
        }
        if let Some(side) = self.side {
            write!(f, "{} side: ", side.of(["local", "upstream"]))?;
        }
        SetupError { error: self.error, needed_bytes: self.needed_bytes }.fmt(f)
    }
}

impl core::error::Error for BridgeError {}
