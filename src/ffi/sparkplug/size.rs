//! The memory of a node, a history and a host, as the header bounds it.

use super::history::rungmq_spb_history;
use super::host::rungmq_spb_host;
use super::node::rungmq_spb_node;
use crate::app::sparkplug::{Host, HostLimits, Node, NodeLimits};
use crate::ffi::home::block_size;
use crate::ffi::size::RUNGMQ_SIZE_HOSTED_ITEM_BYTES;
use crate::tuning::FAVOURS_SPEED;

/// A Sparkplug node takes this many bytes, and 64 pointers.
pub const RUNGMQ_SIZE_SPB_NODE_BYTES: usize = 528;
/// Each of its metrics, devices and definitions takes this many bytes, and five pointers.
pub const RUNGMQ_SIZE_SPB_METRIC_BYTES: usize = 148;
/// A Sparkplug host takes this many bytes, and 48 pointers.
pub const RUNGMQ_SIZE_SPB_HOST_BYTES: usize = 440;
/// Each of its items takes this many bytes, and three pointers.
pub const RUNGMQ_SIZE_SPB_ITEM_BYTES: usize = 104;
/// Enough memory for the history of a Sparkplug node.
pub const RUNGMQ_SPB_HISTORY_SIZE: usize = 256;

// Holds the header's macros true on whatever target this is compiled for. Sizes are linear.
const _: () = {
    let pointer = size_of::<usize>();
    assert!(block_size::<rungmq_spb_history>(0) <= RUNGMQ_SPB_HISTORY_SIZE);
    let mut count = 0;
    while count <= 200 {
        let each = RUNGMQ_SIZE_SPB_METRIC_BYTES + 5 * pointer;
        let hosted = FAVOURS_SPEED as usize * (count as usize + 4) * RUNGMQ_SIZE_HOSTED_ITEM_BYTES;
        let bound = RUNGMQ_SIZE_SPB_NODE_BYTES + 64 * pointer + hosted + count as usize * each;
        let limits = NodeLimits { bytes: 0, payload_bytes: 0, metrics: count, per_poll: 1 };
        assert!(block_size::<rungmq_spb_node>(Node::memory_size(&limits)) <= bound);

        let each = RUNGMQ_SIZE_SPB_ITEM_BYTES + 3 * pointer;
        let bound = RUNGMQ_SIZE_SPB_HOST_BYTES + 48 * pointer + count as usize * each;
        let limits = HostLimits { bytes: 0, payload_bytes: 0, items: count };
        assert!(block_size::<rungmq_spb_host>(Host::memory_size(&limits)) <= bound);
        count += 200;
    }
};
