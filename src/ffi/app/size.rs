//! The terms of the header's RUNGMQ_DEVICE_SIZE, RUNGMQ_BINDINGS_SIZE and RUNGMQ_POLLER_SIZE.

use super::bindings::rungmq_bindings;
use super::device::{Board, rungmq_device};
use super::poller::rungmq_poller;
use crate::app::{Bindings, DeviceLimits, Poller, PollerLimits};
use crate::ffi::home::block_size;
use crate::ffi::size::{RUNGMQ_SIZE_HOSTED_FIXED_BYTES, RUNGMQ_SIZE_HOSTED_ITEM_BYTES};
use crate::tuning::FAVOURS_SPEED;

/// A device, a set of bindings or a poller takes this many bytes, and 32 pointers.
pub const RUNGMQ_SIZE_PART_BYTES: usize = 120;
/// Each binding or output takes this many bytes, and two pointers.
pub const RUNGMQ_SIZE_BINDING_BYTES: usize = 88;
/// Each filter or waiter of a device takes this many bytes, and four pointers.
pub const RUNGMQ_SIZE_HANDLER_BYTES: usize = 40;

// Holds the header's macros true on whatever target this is compiled for. Sizes are linear.
const _: () = {
    let pointer = size_of::<usize>();
    let fixed = RUNGMQ_SIZE_PART_BYTES + 32 * pointer;
    let hosted = FAVOURS_SPEED as usize;
    let mut count = 0;
    while count <= 200 {
        let bound = fixed + count as usize * (RUNGMQ_SIZE_BINDING_BYTES + 2 * pointer);
        assert!(block_size::<rungmq_bindings>(Bindings::memory_size(count, 0)) <= bound);
        let bound = bound + count as usize * (1 + hosted * RUNGMQ_SIZE_HOSTED_ITEM_BYTES);
        let limits = PollerLimits { bytes: 0, payload_bytes: 0, outputs: count, per_poll: 1 };
        assert!(block_size::<rungmq_poller>(Poller::memory_size(&limits)) <= bound);

        let bound = fixed
            + hosted * RUNGMQ_SIZE_HOSTED_FIXED_BYTES
            + count as usize * (RUNGMQ_SIZE_HANDLER_BYTES + 4 * pointer);
        let limits = DeviceLimits { bytes: 0, copy_bytes: 0, filters: count, waiters: 0 };
        assert!(block_size::<rungmq_device>(Board::memory_size(&limits)) <= bound);
        let limits = DeviceLimits { filters: 0, waiters: count, ..limits };
        assert!(block_size::<rungmq_device>(Board::memory_size(&limits)) <= bound);
        count += 200;
    }
};
