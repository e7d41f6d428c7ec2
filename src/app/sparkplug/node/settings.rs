//! What a program tells an edge node, and what it can see of one.

use super::super::{DataType, Datum, PropertySet, Quality};

/// The number of a metric, which is also the low 16 bits of its alias. It may be given again once
/// the metric is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MetricId(pub u16);

/// The number of a device. It may be given again once the device is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceId(pub u16);

/// cbindgen:ignore
impl DeviceId {
    /// The node itself.
    pub const NODE: Self = Self(0);
}

/// How much an edge node can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct NodeLimits {
    /// Shared by the ids, names and properties, with up to four copies of each number and three of
    /// each other value. A unit takes 16 bytes besides its text.
    pub bytes: usize,
    /// The longest message with its topic. A birth needs 128 bytes and its ids, and for each metric
    /// 50 bytes, its name, its properties and the capacity of its value.
    pub payload_bytes: usize,
    /// How many metrics, devices and Template definitions there can be; up to 65,532.
    pub metrics: u16,
    /// The most metrics that one poll looks at; at least 1.
    pub per_poll: u16,
}

/// cbindgen:ignore
impl NodeLimits {
    /// Limits that suit a controller, and a client with its default limits.
    pub const DEFAULT: Self = Self { bytes: 4096, payload_bytes: 4096, metrics: 48, per_poll: 256 };
}

/// Who an edge node is. All of it is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeConfig<'a> {
    /// The Group ID.
    pub group: &'a str,
    /// The Edge Node ID, which no other node of the group has.
    pub node: &'a str,
    /// The bdSeq of the first CONNECT: 0, or the [`NodeStatus::next_bd_seq`] that was saved.
    pub bd_seq: u8,
    /// Whether data names a metric by its alias, and not by its name.
    pub uses_aliases: bool,
    /// Whether data repeats each metric's type. The specification advises against it, but Eclipse
    /// Tahu's JavaScript reads no value without.
    pub repeats_types: bool,
}

impl<'a> NodeConfig<'a> {
    /// A node whose data has aliases and types.
    pub const fn new(group: &'a str, node: &'a str) -> Self {
        Self { group, node, bd_seq: 0, uses_aliases: true, repeats_types: true }
    }
}

/// What a metric is. All of it is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition<'a> {
    /// The device that has it.
    pub device: DeviceId,
    /// Its name, in which slashes make folders.
    pub name: &'a str,
    /// Its type.
    pub data_type: DataType,
    /// For a type of no fixed width, the most bytes that a value may have; up to 65,535.
    pub capacity: usize,
    /// Its engineering unit, or nothing.
    pub unit: &'a str,
    /// Other properties for its birth.
    pub properties: PropertySet<'a>,
    /// Whether hosts may write to it.
    pub is_writable: bool,
    /// A command is stale once it is older than this; 0 is never.
    pub max_age_ms: u32,
}

impl<'a> Definition<'a> {
    /// A metric of the node itself, which hosts can only read.
    pub const fn new(name: &'a str, data_type: DataType) -> Self {
        Self {
            device: DeviceId::NODE,
            name,
            data_type,
            capacity: 32,
            unit: "",
            properties: PropertySet::NONE,
            is_writable: false,
            max_age_ms: 0,
        }
    }

    /// The same, of a device.
    #[must_use]
    pub const fn of(self, device: DeviceId) -> Self {
        Self { device, ..self }
    }

    /// The same, with an engineering unit.
    #[must_use]
    pub const fn in_unit(self, unit: &'a str) -> Self {
        Self { unit, ..self }
    }

    /// The same, but hosts may write to it.
    #[must_use]
    pub const fn writable(self) -> Self {
        Self { is_writable: true, ..self }
    }
}

/// A value, with how far it can be trusted and when it was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample<'a> {
    /// The value.
    pub datum: Datum<'a>,
    /// Its quality. A change of quality is reported whatever the deadband.
    pub quality: Quality,
    /// When it was taken, in milliseconds since 1970, UTC; 0 for the poll that reports it.
    pub timestamp_ms: u64,
}

impl<'a> Sample<'a> {
    /// A good value, as of now.
    #[inline]
    pub fn new(datum: impl Into<Datum<'a>>) -> Self {
        Self { datum: datum.into(), quality: Quality::Good, timestamp_ms: 0 }
    }
}

/// Where an edge node stands, and so why it withholds its birth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum NodePhase {
    /// The wall clock has not been set, and the node invents no times.
    NoClock = 0,
    /// The client is not connected.
    Offline = 1,
    /// The broker has not yet answered the subscription to commands.
    Subscribing = 2,
    /// The primary host is not online at this broker.
    AwaitingHost = 3,
    /// The births of the node and its devices are being sent.
    Birthing = 4,
    /// The node is born, and reports its changes.
    Online = 5,
    /// The client refuses a birth or the Will; the error says why.
    Refused = 6,
    /// The node has published its death.
    Leaving = 7,
}

/// How an edge node stands, as of its last poll. Its counts wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct NodeStatus {
    /// Where it stands.
    pub phase: NodePhase,
    /// The bdSeq of the present or last attempt to connect.
    pub bd_seq: u8,
    /// The bdSeq to save, for the first connection after a restart.
    pub next_bd_seq: u8,
    /// The number of the flaw in the last message that it refused, or 0.
    pub flaw: u8,
    /// Whether the broker has refused a subscription, so that commands or STATE cannot come.
    pub is_deaf: bool,
    /// The number of the error if the client refused its last message; otherwise 0.
    pub error: i32,
    /// How many NBIRTH messages it has published.
    pub births: u32,
    /// How many messages it has published in all.
    pub published: u32,
    /// How many data messages the client refused, other than by a full queue.
    pub failures: u32,
    /// How many command messages it has taken.
    pub commands: u32,
    /// How many messages it has refused.
    pub refused: u32,
}
