//! The terms of the header's RUNGMQ_SPOOL_SIZE and RUNGMQ_FORWARDER_SIZE.

use super::forwarder::rungmq_forwarder;
use super::queue::rungmq_spool;
use crate::app::spool::{Forwarder, ForwarderConfig, Spool, SpoolConfig};
use crate::ffi::home::block_size;
use crate::ffi::size::RUNGMQ_SIZE_HOSTED_FIXED_BYTES;
use crate::tuning::FAVOURS_SPEED;

/// A spool takes this many bytes, and 24 pointers.
pub const RUNGMQ_SIZE_SPOOL_BYTES: usize = 400;
/// A forwarder takes this many bytes, and 16 pointers.
pub const RUNGMQ_SIZE_FORWARDER_BYTES: usize = 220;
/// Each place in its window takes this many bytes, and a pointer.
pub const RUNGMQ_SIZE_WINDOW_BYTES: usize = 44;

// Holds the header's macros true on whatever target this is compiled for. Sizes are linear.
const _: () = {
    let pointer = size_of::<usize>();
    let config = SpoolConfig { frame_bytes: 0, stage_bytes: 0, ..SpoolConfig::DEFAULT };
    let size = block_size::<rungmq_spool>(Spool::memory_size(&config));
    let hosted = FAVOURS_SPEED as usize * RUNGMQ_SIZE_HOSTED_FIXED_BYTES;
    assert!(size <= RUNGMQ_SIZE_SPOOL_BYTES + 24 * pointer + hosted);
    let mut window = 0;
    while window <= 500 {
        let config = ForwarderConfig { window, ..ForwarderConfig::DEFAULT };
        let size = block_size::<rungmq_forwarder>(Forwarder::memory_size(&config, 0));
        let places = window as usize * (RUNGMQ_SIZE_WINDOW_BYTES + pointer);
        assert!(size <= RUNGMQ_SIZE_FORWARDER_BYTES + 16 * pointer + places);
        window += 500;
    }
};
