//! What a program tells a host application, and what it can see of one.

/// How much a host can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct HostLimits {
    /// Shared by the ids, names, properties and values of all items.
    pub bytes: usize,
    /// The longest command with its topic.
    pub payload_bytes: usize,
    /// How many nodes, devices and metrics it can know; up to 65,534.
    pub items: u16,
}

/// cbindgen:ignore
impl HostLimits {
    /// Limits that suit a controller.
    pub const DEFAULT: Self = Self { bytes: 16_384, payload_bytes: 1024, items: 256 };
}

/// Who a host application is. All of it is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostConfig<'a> {
    /// The Host ID, which no other host has.
    pub id: &'a str,
    /// The one group to follow, or empty for all.
    pub group: &'a str,
    /// The Reorder Timeout: how long a missing message may take, before a rebirth is asked for.
    pub reorder_ms: u32,
}

impl<'a> HostConfig<'a> {
    /// A host of all groups, with a Reorder Timeout of 2 s.
    pub const fn new(id: &'a str) -> Self {
        Self { id, group: "", reorder_ms: 2000 }
    }
}

/// Where a host application stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum HostPhase {
    /// The wall clock has not been set, and the host does not connect without the time.
    NoClock = 0,
    /// The client is not connected.
    Offline = 1,
    /// The broker has not yet answered the subscriptions.
    Subscribing = 2,
    /// The host has published that it is online.
    Online = 3,
    /// The broker or the client refuses a subscription or the STATE message; it is tried again in 30 s.
    Refused = 4,
    /// The host has published that it is offline.
    Leaving = 5,
}

/// How a host application stands, as of its last poll. Its counts wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct HostStatus {
    /// Where it stands.
    pub phase: HostPhase,
    /// The number of the flaw in the last message that it refused, or 0.
    pub flaw: u8,
    /// The number of the error if the client refused its last STATE or request; otherwise 0.
    pub error: i32,
    /// How many nodes are online.
    pub nodes_online: u32,
    /// How many messages from nodes it has taken.
    pub messages: u32,
    /// How many it has refused.
    pub refused: u32,
    /// How many came after a gap.
    pub gaps: u32,
    /// How many rebirths it has asked for.
    pub rebirths: u32,
    /// How many values had no room in the table.
    pub overflows: u32,
    /// How often an item has come or gone. Until this moves, an item's number is the same item's.
    pub changes: u32,
}
