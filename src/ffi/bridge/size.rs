//! The terms of the header's RUNGMQ_BRIDGE_SIZE.

use super::calls::block_size;
use crate::bridge::BridgeLimits;
use crate::ffi::size::{
    RUNGMQ_SIZE_ALIAS_BYTES, RUNGMQ_SIZE_HOSTED_FIXED_BYTES, RUNGMQ_SIZE_HOSTED_ITEM_BYTES,
};
use crate::tuning::FAVOURS_SPEED;

/// A bridge takes this many bytes, and 230 pointers.
pub const RUNGMQ_SIZE_BRIDGE_BYTES: usize = 1700;
/// Each of its `messages` takes this many bytes, and ten pointers.
pub const RUNGMQ_SIZE_BRIDGE_MESSAGE_BYTES: usize = 232;
/// Each of its mappings takes this many bytes, and twenty pointers.
pub const RUNGMQ_SIZE_BRIDGE_MAPPING_BYTES: usize = 80;

// Holds the header's macro true on whatever target this is compiled for.
const _: () = {
    let (pointer, mut count) = (size_of::<usize>(), 1);
    let least = BridgeLimits {
        outbound_bytes: 0,
        inbound_bytes: 0,
        receive_buffer: 0,
        send_buffer: 0,
        flight_bytes: 0,
        mapping_bytes: 0,
        login_bytes: 0,
        reason_bytes: 0,
        messages: 0,
        mappings: 0,
        upstream_aliases: 1,
        ..BridgeLimits::DEFAULT
    };
    let fixed = RUNGMQ_SIZE_BRIDGE_BYTES + 230 * pointer + RUNGMQ_SIZE_ALIAS_BYTES;
    while count <= 65 {
        let n = count as usize;
        let hosted = RUNGMQ_SIZE_HOSTED_FIXED_BYTES + n * RUNGMQ_SIZE_HOSTED_ITEM_BYTES;
        let bound = fixed
            + FAVOURS_SPEED as usize * hosted
            + n * (RUNGMQ_SIZE_BRIDGE_MESSAGE_BYTES + 10 * pointer);
        assert!(block_size(&BridgeLimits { messages: count, ..least }) <= bound);
        let bound = block_size(&least) + n * (RUNGMQ_SIZE_BRIDGE_MAPPING_BYTES + 20 * pointer);
        assert!(block_size(&BridgeLimits { mappings: count, ..least }) <= bound);
        count += 1;
    }
};
