//! How much a bridge can hold, and the memory that takes.

use super::routes::Routes;
use super::store::Store;
use super::{BridgeError, Side};
use crate::engine::total;
use crate::protocol::wire::memory_len;
use crate::role::client::{Error, Limits};

/// How much a bridge can hold. All of it comes out of the one block that the caller provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct BridgeLimits {
    /// The size of this struct, by which the library knows the header of a C program.
    pub size: u32,
    /// Shared by the messages on their way upstream, and so the largest one, with its topic and
    /// properties. The default is 32,768.
    pub outbound_bytes: u32,
    /// The same for the other direction. The default is 32,768.
    pub inbound_bytes: u32,
    /// Each side's receive buffer, which a message's topic and properties must fit; at least 64.
    /// The default is 4,096.
    pub receive_buffer: u32,
    /// Each side's send buffer, which they must fit too, as must CONNECT; at least 64. The default
    /// is 8,192.
    pub send_buffer: u32,
    /// Each side's copies of the messages that it has in flight. A larger message is streamed. It is
    /// at least 64, and the default is 16,384.
    pub flight_bytes: u32,
    /// Shared by the filters of all mappings, each with its prefix, on each side. The default is
    /// 1,024.
    pub mapping_bytes: u32,
    /// Each side's hosts, client identifier, credentials and Will. The default is 1,024.
    pub login_bytes: u32,
    /// How many messages can be crossing in each direction; 2 to 16,384. Half of them are for QoS 1
    /// and 2 alone, and that is the Receive Maximum. The default is 64.
    pub messages: u16,
    /// How many mappings there can be; 1 to 1,024. The default is 16.
    pub mappings: u16,
    /// Topic Aliases that the bridge may give upstream. The default is 16.
    pub upstream_aliases: u16,
    /// Keeps each broker's last Reason String, cut to fit. The default is 128.
    pub reason_bytes: u16,
}

/// cbindgen:ignore
impl BridgeLimits {
    /// Limits that suit a controller.
    pub const DEFAULT: Self = Self {
        size: size_of::<Self>() as u32,
        outbound_bytes: 32_768,
        inbound_bytes: 32_768,
        receive_buffer: 4096,
        send_buffer: 8192,
        flight_bytes: 16_384,
        mapping_bytes: 1024,
        login_bytes: 1024,
        messages: 64,
        mappings: 16,
        upstream_aliases: 16,
        reason_bytes: 128,
    };

    /// Slots in a client's queue for what the program itself publishes, such as its presence.
    const OWN_SLOTS: u16 = 2;

    /// The size of the block that a bridge with these limits needs, wherever the block starts.
    pub const fn memory_size(&self) -> usize {
        total(&[
            self.of(Side::Local).deferring_memory_size(),
            self.of(Side::Upstream).deferring_memory_size(),
            Store::size(self.messages, memory_len(self.outbound_bytes)),
            Store::size(self.messages, memory_len(self.inbound_bytes)),
            Routes::size(self.mappings, memory_len(self.mapping_bytes)),
        ])
    }

    /// The limits of a side's client.
    pub(super) const fn of(&self, side: Side) -> Limits {
        Limits {
            receive_buffer: self.receive_buffer,
            send_buffer: self.send_buffer,
            queue_bytes: self.flight_bytes,
            subscription_bytes: self.mapping_bytes,
            topic_bytes: 0,
            login_bytes: self.login_bytes,
            reason_bytes: self.reason_bytes as u32,
            queue_slots: self.messages.saturating_add(Self::OWN_SLOTS),
            subscriptions: self.mappings,
            topics: 0,
            inbound_qos2: self.messages,
            inbound_aliases: 0,
            outbound_aliases: if matches!(side, Side::Local) { 0 } else { self.upstream_aliases },
            ..Limits::DEFAULT
        }
    }

    /// Checks their ranges, and that they hold this many mappings.
    pub(crate) fn check(&self, mappings: usize) -> Result<(), BridgeError> {
        let are_valid = (2..=16_384).contains(&self.messages)
            && (1..=1024).contains(&self.mappings)
            && self.flight_bytes >= 64;
        if !are_valid || mappings == 0 {
            Err(Error::InvalidArgument.into())
        } else if mappings > self.mappings.into() {
            Err(BridgeError::in_mapping(self.mappings.into(), None, Error::TableFull))
        } else {
            Ok(())
        }
    }
}

impl Default for BridgeLimits {
    fn default() -> Self {
        Self::DEFAULT
    }
}
