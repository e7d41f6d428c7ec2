//! How much a broker can hold, and how it behaves.

use crate::protocol::wire::memory_len;

/// How much a broker can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Limits {
    /// The size of this struct, by which the library knows the header of a C program.
    pub size: u32,
    /// How many clients can be connected. The default is 8.
    pub clients: u32,
    /// Further links, so that a client can take over its own connection, or be told that there is
    /// no room; at least 1. The default is 1.
    pub spare_links: u32,
    /// How many sessions can outlive their connections. The default is 8.
    pub kept_sessions: u32,
    /// Shared by client identifiers, user names and the names of peers. A takeover needs room for a
    /// second copy of all three. The default is 768.
    pub name_bytes: u32,
    /// Set aside for the topics and payloads of Wills. The default is 512.
    pub will_bytes: u32,
    /// The largest packet that a client may send; at least 64. The default is 512.
    pub packet_bytes: u32,
    /// Gathers the packets for one link into one write; at least 16. A longer packet passes
    /// through it in pieces. The links share one more, eight times as large, which they use unless
    /// a slow one holds it. The default is 64.
    pub send_bytes: u32,
    /// The acknowledgements that can wait for one link before it is no longer read; at least 64.
    /// The default is 64.
    pub reply_bytes: u32,
    /// How many subscriptions there can be. The default is 32.
    pub subscriptions: u32,
    /// How many different levels the filters can have, and as many again the retained topics.
    /// `a/b` and `a/c` have three. The default is 32.
    pub levels: u32,
    /// Shared by the names of the filters' levels, and as many again by the retained topics'. The
    /// default is 256.
    pub level_bytes: u32,
    /// How many messages can be on their way. Each is stored once for all its receivers. The
    /// default is 24.
    pub messages: u32,
    /// Shared by their topics, properties and payloads. The default is 2,560.
    pub message_bytes: u32,
    /// How many messages can be on their way, counted once for each receiver. The default, 76,
    /// lets eight clients publish to all eight at once.
    pub deliveries: u32,
    /// How many of those one session can have. The default is 16.
    pub queue_messages: u32,
    /// The bytes from which a session's queue is full. The default is 1,536.
    pub queue_bytes: u32,
    /// From this many messages on, a session loses QoS 0, and slows the publishers of QoS 1 and 2.
    /// The default is 8.
    pub crowded_messages: u32,
    /// The same, in bytes. The default is 1,024.
    pub crowded_bytes: u32,
    /// How many messages can be retained. The default is 16.
    pub retained: u32,
    /// Shared by their topics, properties and payloads, and their publishers' identifiers. The
    /// default is 1,024.
    pub retained_bytes: u32,
    /// Shared by the topics that have aliases, if there are any. The default is 1,024.
    pub alias_bytes: u32,
    /// Topic Aliases for each client in each direction. The default is 0.
    pub aliases: u16,
    /// How many QoS 1 and 2 messages a 5.0 client may send unanswered; at least 1. The default
    /// is 8.
    pub receive_maximum: u16,
    /// How many the broker sends to one client unanswered; 1 to 32,767. The default is 8.
    pub send_maximum: u16,
    /// How many packets, deliveries and steps of a search make one share of work; at least 1. The
    /// default is 32.
    pub budget: u16,
}

/// cbindgen:ignore
impl Limits {
    /// Eight clients on a controller, in less than 32 kB with the stack.
    pub const DEFAULT: Self = Self {
        size: size_of::<Self>() as u32,
        clients: 8,
        spare_links: 1,
        kept_sessions: 8,
        name_bytes: 768,
        will_bytes: 512,
        packet_bytes: 512,
        send_bytes: 64,
        reply_bytes: 64,
        subscriptions: 32,
        levels: 32,
        level_bytes: 256,
        messages: 24,
        message_bytes: 2560,
        deliveries: 76,
        queue_messages: 16,
        queue_bytes: 1536,
        crowded_messages: 8,
        crowded_bytes: 1024,
        retained: 16,
        retained_bytes: 1024,
        alias_bytes: 1024,
        aliases: 0,
        receive_maximum: 8,
        send_maximum: 8,
        budget: 32,
    };

    /// A server's, for memory that is taken only as it is needed.
    pub const SERVER: Self = Self {
        size: size_of::<Self>() as u32,
        clients: 1_000_000,
        spare_links: 65_536,
        kept_sessions: 1_000_000,
        name_bytes: 256 << 20,
        will_bytes: 256 << 20,
        packet_bytes: 64 << 20,
        send_bytes: 256 << 10,
        reply_bytes: 1 << 20,
        subscriptions: 4_000_000,
        levels: 16_000_000,
        level_bytes: 512 << 20,
        messages: 8_000_000,
        message_bytes: 1 << 30,
        deliveries: 16_000_000,
        queue_messages: 2_000_000,
        queue_bytes: 256 << 20,
        crowded_messages: 250_000,
        crowded_bytes: 32 << 20,
        retained: 4_000_000,
        retained_bytes: 1 << 30,
        alias_bytes: 256 << 20,
        aliases: 64,
        receive_maximum: 1024,
        send_maximum: 1024,
        budget: 32_768,
    };

    /// The most levels of one filter or retained topic.
    pub const DEPTH: usize = 256;
    /// The largest packet other than a PUBLISH, which bounds the work that one packet causes.
    pub const CONTROL_PACKET_BYTES: u32 = 512 << 10;

    /// How many links can be open at once.
    pub const fn links(&self) -> u32 {
        self.clients.saturating_add(self.spare_links)
    }

    /// The buffer that holds any message for the program. A topic that came as an alias was not
    /// part of its packet.
    pub const fn longest_message(&self) -> usize {
        let longest = self.packet_bytes;
        let topic = if self.alias_bytes < longest { self.alias_bytes } else { longest };
        memory_len(longest.saturating_add(if self.aliases > 0 { topic } else { 0 }))
    }

    /// With the program's own, and one that has ended and is being swept.
    pub(super) const fn sessions(&self) -> u32 {
        self.clients.saturating_add(self.kept_sessions).saturating_add(2)
    }

    /// Whether each limit is in its range.
    pub const fn are_valid(&self) -> bool {
        self.spare_links > 0
            && self.packet_bytes >= 64
            && self.send_bytes >= 16
            && self.reply_bytes >= 64
            && self.receive_maximum > 0
            && self.send_maximum.cast_signed() > 0
            && self.budget > 0
            && self.crowded_messages > 0
            && self.crowded_messages <= self.queue_messages
            && self.crowded_bytes > 0
            && self.crowded_bytes <= self.queue_bytes
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How a broker behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Settings {
    /// Milliseconds from a new link to its CONNACK, authentication included. The default is 10,000.
    pub handshake_ms: u32,
    /// The most seconds that a session outlives its connection. The default, `UINT32_MAX`, is for
    /// ever.
    pub longest_session_expiry: u32,
    /// Makes assigned client identifiers differ from those before a restart. Any random number
    /// will do.
    pub seed: u32,
    /// The longest Keep Alive of a 5.0 client, in seconds; 3.1.1 has no way to ask for one. The
    /// default, 0, lets each client choose.
    pub longest_keep_alive: u16,
    /// Makes a full session that is offline lose its oldest message, though that has been
    /// acknowledged. By default the new message is refused.
    pub drops_oldest: bool,
}

/// cbindgen:ignore
impl Settings {
    /// The settings that lose nothing.
    pub const DEFAULT: Self = Self {
        handshake_ms: 10_000,
        longest_session_expiry: u32::MAX,
        seed: 0,
        longest_keep_alive: 0,
        drops_oldest: false,
    };
}

impl Default for Settings {
    fn default() -> Self {
        Self::DEFAULT
    }
}
