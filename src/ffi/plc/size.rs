//! The terms of the header's RUNGMQ_PLC_SIZE and RUNGMQ_PLC_SPARKPLUG_SIZE.

use super::firmware::{rungmq_plc, tables_size};
use crate::ffi::home::block_size;
use crate::ffi::size::{RUNGMQ_SIZE_HOSTED_FIXED_BYTES, RUNGMQ_SIZE_HOSTED_ITEM_BYTES};
use crate::plc::{PlcLimits, SparkplugLimits};
use crate::tuning::FAVOURS_SPEED;

/// Each connection of a PLC takes this many bytes, and 200 pointers.
pub const RUNGMQ_SIZE_PLC_CONNECTION_BYTES: usize = 1264;
/// Each block takes this many bytes and four pointers...
pub const RUNGMQ_SIZE_PLC_BLOCK_BYTES: usize = 120;
/// ...and in each connection this many bytes, and ten pointers.
pub const RUNGMQ_SIZE_PLC_SEAT_BYTES: usize = 301;
/// Each queue slot of a connection takes this many bytes, and four pointers.
pub const RUNGMQ_SIZE_PLC_QUEUE_BYTES: usize = 120;

/// A Sparkplug node or host takes this many bytes...
pub const RUNGMQ_SIZE_PLC_SPARKPLUG_BYTES: usize = 2480;
/// ...and this many for each item.
pub const RUNGMQ_SIZE_PLC_ITEM_BYTES: usize = 186;

/// The header's macro.
const fn bound(limits: &PlcLimits) -> usize {
    let pointer = size_of::<usize>();
    let (text, buffer) = (limits.text_bytes as usize, limits.buffer_bytes as usize);
    let buffers = limits.buffers as usize;
    let slots = limits.blocks as usize + 2 * buffers;
    let hosted = 2 * RUNGMQ_SIZE_HOSTED_FIXED_BYTES + slots * RUNGMQ_SIZE_HOSTED_ITEM_BYTES;
    let connection = RUNGMQ_SIZE_PLC_CONNECTION_BYTES
        + FAVOURS_SPEED as usize * hosted
        + 200 * pointer
        + slots * (RUNGMQ_SIZE_PLC_SEAT_BYTES + 10 * pointer)
        + limits.queue_slots as usize * (RUNGMQ_SIZE_PLC_QUEUE_BYTES + 4 * pointer)
        + 2 * limits.queue_bytes as usize
        + 3 * limits.topic_bytes as usize
        + 13 * text
        + 2 * buffer
        + buffers * (buffer + buffer / 8);
    slots * (RUNGMQ_SIZE_PLC_BLOCK_BYTES + 4 * pointer + text)
        + 2 * buffers * buffer
        + limits.connections as usize * connection
}

// Holds the macro true on whatever target this is compiled for.
const _: () = {
    let least = PlcLimits {
        queue_bytes: 0,
        topic_bytes: 0,
        connections: 1,
        blocks: 1,
        text_bytes: 64,
        buffers: 0,
        buffer_bytes: 0,
        queue_slots: 2,
    };
    let mut cases: &[PlcLimits] = &[
        least,
        PlcLimits { connections: 8, ..least },
        PlcLimits { blocks: 33, ..least },
        PlcLimits { blocks: 100, ..least },
        PlcLimits { queue_slots: 129, ..least },
        PlcLimits { buffers: 20, buffer_bytes: 300, ..least },
        PlcLimits { text_bytes: 2000, queue_bytes: 2000, topic_bytes: 2000, ..least },
    ];
    while let [limits, rest @ ..] = cases {
        assert!(block_size::<rungmq_plc>(tables_size(limits)) <= bound(limits));
        cases = rest;
    }
};

const _: () = {
    let mut cases: &[u16] = &[0, 1, 31, 33, 65, 129];
    while let [items, rest @ ..] = cases {
        let limits = SparkplugLimits { bytes: 100, birth_bytes: 200, items: *items };
        let bound =
            RUNGMQ_SIZE_PLC_SPARKPLUG_BYTES + 300 + *items as usize * RUNGMQ_SIZE_PLC_ITEM_BYTES;
        assert!(limits.node_size() <= bound && limits.host_size() <= bound);
        cases = rest;
    }
};
