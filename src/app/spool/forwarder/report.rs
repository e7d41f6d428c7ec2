//! What a forwarder is told, and what it tells.

use crate::bridge::{Obstacle, OnRefusal};
use crate::{Publication, ReasonCode};

/// How a forwarder drains its spool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ForwarderConfig {
    /// The most messages that the client has at once; at least 1. They never take more than half of
    /// its queue's free room.
    pub window: u16,
    /// The most messages in any second, or 0 for no limit. A backlog only shrinks if this is more
    /// than the program publishes.
    pub per_second: u16,
    /// What becomes of a message that the broker refuses for good.
    pub on_refusal: OnRefusal,
    /// After how many milliseconds the messages that were kept are tried again.
    pub retry_ms: u32,
}

/// cbindgen:ignore
impl ForwarderConfig {
    /// A hundred messages a second, eight at a time.
    pub const DEFAULT: Self =
        Self { window: 8, per_second: 100, on_refusal: OnRefusal::Keep, retry_ms: 600_000 };
}

impl Default for ForwarderConfig {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// A forwarder's counters. They start at 0 after a reset, and wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct ForwarderStatus {
    /// Messages that the broker has acknowledged, or at QoS 0 has been sent.
    pub forwarded: u32,
    /// Messages that the client has now.
    pub in_flight: u32,
    /// Messages that were sent again, and so may have arrived twice.
    pub resent: u32,
    /// How often a message could not be delivered, and was kept for another try.
    pub kept: u32,
    /// Messages that could not be delivered, and are gone.
    pub discarded: u32,
    /// Messages whose Message Expiry Interval passed.
    pub expired: u32,
    /// Records that were not messages, and were skipped.
    pub skipped: u32,
    /// Messages that went without their properties, because the connection was 3.1.1.
    pub properties_omitted: u32,
    /// The number of the obstacle to the last message that was kept or discarded, or 0.
    pub last_obstacle: u8,
    /// The broker's code for that message, or for a later one that it had no room for.
    pub last_reason: u8,
    /// Whether every message has been delivered, or kept for later.
    pub is_drained: bool,
}

/// A message that could not be delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undelivered<'a> {
    /// The message.
    pub publication: Publication<'a>,
    /// Why.
    pub obstacle: Obstacle,
    /// The broker's code, if it gave one.
    pub reason: ReasonCode,
    /// Whether it is still in the spool, for another try. If not, it is gone.
    pub is_kept: bool,
}
