//! How much the blocks of a PLC can hold.

/// How much the blocks of a PLC can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct PlcLimits {
    /// Shared by the unconcluded publishes of a connection; and as much again by the messages that
    /// wait for its blocks.
    pub queue_bytes: u32,
    /// For each connection, three times: shared by the topics and values that it publishes, by
    /// those that it takes in, and by its filters.
    pub topic_bytes: u32,
    /// How many connections there are; at least 1.
    pub connections: u16,
    /// How many blocks can be enabled or busy at once, other than those that use a buffer; 1 to
    /// 16,384.
    pub blocks: u16,
    /// Shared by the topic, the payload and any other texts of one block; 64 to 16,384.
    pub text_bytes: u16,
    /// How many buffers each connection has, up to 1,024. Twice as many MQTT_PUB_BUFFER and
    /// MQTT_MESSAGE blocks can use one at once.
    pub buffers: u16,
    /// The size of each buffer; up to 32,768. With `text_bytes`, it is the largest message.
    pub buffer_bytes: u16,
    /// How many publishes of a connection can be unconcluded, and how many messages can wait; 2 to
    /// 16,384.
    pub queue_slots: u16,
}

/// cbindgen:ignore
impl PlcLimits {
    /// The limits on a Linux controller.
    pub const LINUX: Self = Self {
        queue_bytes: 512 << 10,
        topic_bytes: 512 << 10,
        connections: 8,
        blocks: 2048,
        text_bytes: 1280,
        buffers: 16,
        buffer_bytes: 16 << 10,
        queue_slots: 2048,
    };

    pub(super) fn are_valid(&self) -> bool {
        self.connections > 0
            && (1..=1 << 14).contains(&self.blocks)
            && (64..=1 << 14).contains(&self.text_bytes)
            && self.buffers <= 1 << 10
            && self.buffer_bytes <= 1 << 15
            && (2..=1 << 14).contains(&self.queue_slots)
    }

    /// The slots that have room for a buffer's bytes. They come after the others.
    pub(super) const fn large_slots(&self) -> u16 {
        self.buffers.saturating_mul(2)
    }

    pub(super) const fn slots(&self) -> u16 {
        self.blocks.saturating_add(self.large_slots())
    }

    pub(super) const fn large_bytes(&self) -> u16 {
        self.text_bytes.saturating_add(self.buffer_bytes)
    }
}

/// How much the edge node or the host application of a connection can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct SparkplugLimits {
    /// Shared by the ids, names, units and values. A node keeps up to three copies of a STRING, each
    /// of the most bytes that it can have.
    pub bytes: u32,
    /// The largest birth of a node or of one device. A metric counts as 67 bytes, its name, its unit
    /// and the most bytes of its value. A node's must fit `queue_bytes` too.
    pub birth_bytes: u32,
    /// How many metrics and devices a node can have, or how many of those and nodes a host can know;
    /// up to 30,000.
    pub items: u16,
}

/// cbindgen:ignore
impl SparkplugLimits {
    /// The most `items`.
    pub const MOST_ITEMS: u16 = 30_000;
    /// Those of a node on a Linux controller.
    pub const LINUX_NODE: Self = Self { bytes: 2 << 20, birth_bytes: 256 << 10, items: 2560 };
    /// Those of a host there.
    pub const LINUX_HOST: Self =
        Self { bytes: 4 << 20, birth_bytes: 1 << 20, items: Self::MOST_ITEMS };
}

/// The bytes of `count` things. A sum that no memory can hold stays `usize::MAX`.
pub(super) const fn times(count: u16, bytes: usize) -> usize {
    bytes.saturating_mul(count as usize)
}
