//! How much a client can hold, and the memory that takes.

use super::login::Login;
use super::subscriptions::Subscriptions;
use crate::engine::{InboundAliases, OutboundAliases, Queue, ReceivedIds, Registry, Window, total};
use crate::protocol::wire::memory_len;

/// How much a client can hold. All of it comes out of the one block that the caller provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Limits {
    /// The size of this struct, by which the library knows the header of a C program.
    pub size: u32,
    /// The largest packet that arrives in one piece; at least 64. The default is 2,048.
    pub receive_buffer: u32,
    /// Gathers packets into one write; at least 64. CONNECT must fit it, and so must a message's
    /// topic and properties, but not its payload. The default is 4,096.
    pub send_buffer: u32,
    /// Shared by the topics, properties and payloads of unconcluded messages, and so the largest
    /// message that is not streamed. The default is 8,192.
    pub queue_bytes: u32,
    /// Shared by the filters and properties of all subscriptions. The default is 2,048.
    pub subscription_bytes: u32,
    /// Shared by the names and values of all registered topics. The default is 1,024.
    pub topic_bytes: u32,
    /// Shared by the hosts, the client identifier, the credentials and the Will. The default is
    /// 1,024.
    pub login_bytes: u32,
    /// Keeps the broker's last Reason String, cut to fit. The default is 128.
    pub reason_bytes: u32,
    /// How many messages can be unconcluded or uncollected at once; 1 to 65,534. The default is 64.
    pub queue_slots: u16,
    /// How many subscriptions there can be; up to 32,767. The default is 32.
    pub subscriptions: u16,
    /// How many topics can be registered; up to 65,534. The default is 16.
    pub topics: u16,
    /// How many received QoS 2 messages can await their release; at least 1. Those with
    /// consecutive identifiers count as one. The default is 64.
    pub inbound_qos2: u16,
    /// Topic Aliases that the broker may give. It chooses the topics, so each takes as many bytes
    /// as the receive buffer. The default is 2.
    pub inbound_aliases: u16,
    /// Topic Aliases that the client may give, to topics of up to 126 bytes; up to 65,534. The
    /// default is 16.
    pub outbound_aliases: u16,
}

/// cbindgen:ignore
impl Limits {
    /// Limits that suit a controller. They take about 31 kB, or 33 kB on a 64-bit host.
    pub const DEFAULT: Self = Self {
        size: size_of::<Self>() as u32,
        receive_buffer: 2048,
        send_buffer: 4096,
        queue_bytes: 8192,
        subscription_bytes: 2048,
        topic_bytes: 1024,
        login_bytes: 1024,
        reason_bytes: 128,
        queue_slots: 64,
        subscriptions: 32,
        topics: 16,
        inbound_qos2: 64,
        inbound_aliases: 2,
        outbound_aliases: 16,
    };

    const SMALLEST_BUFFER: u32 = 64;

    /// The size of the block that a client with these limits needs, wherever the block starts.
    pub const fn memory_size(&self) -> usize {
        let tables = Queue::size(self.queue_slots)
            .saturating_add(Window::size(self.queue_slots))
            .saturating_add(Subscriptions::size(self.subscriptions))
            .saturating_add(ReceivedIds::size(self.inbound_qos2))
            .saturating_add(Registry::size(self.topics))
            .saturating_add(OutboundAliases::size(self.outbound_aliases))
            .saturating_add(Login::LENGTHS);
        total(&[
            memory_len(self.receive_buffer),
            memory_len(self.send_buffer),
            memory_len(self.queue_bytes),
            memory_len(self.subscription_bytes),
            memory_len(self.topic_bytes),
            memory_len(self.login_bytes),
            memory_len(self.reason_bytes),
            InboundAliases::size(self.inbound_aliases, self.alias_width()),
            tables,
        ])
    }

    pub(super) const fn alias_width(&self) -> usize {
        memory_len(if self.receive_buffer < 0xFFFF { self.receive_buffer } else { 0xFFFF })
    }

    #[inline]
    pub(super) fn are_valid(&self) -> bool {
        self.receive_buffer.min(self.send_buffer) >= Self::SMALLEST_BUFFER
            && (1..u16::MAX).contains(&self.queue_slots)
            && self.inbound_qos2 > 0
            && self.topics.max(self.outbound_aliases) < u16::MAX
            && self.subscriptions <= Window::LAST_ID
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}
