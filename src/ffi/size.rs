//! The terms of the header's RUNGMQ_CLIENT_SIZE.

use super::client::block_size;
use crate::Limits;

/// The fixed part of RUNGMQ_CLIENT_SIZE is this many bytes...
pub const RUNGMQ_SIZE_FIXED_BYTES: usize = 307;
/// ...and this many pointers.
pub const RUNGMQ_SIZE_FIXED_POINTERS: usize = 76;
/// Each queue slot takes this many bytes, and two pointers.
pub const RUNGMQ_SIZE_SLOT_BYTES: usize = 36;
/// Each message in flight takes this many bytes. Their table is a power of two long.
pub const RUNGMQ_SIZE_FLIGHT_BYTES: usize = 6;
/// Each subscription takes this many bytes, and two pointers.
pub const RUNGMQ_SIZE_SUBSCRIPTION_BYTES: usize = 16;
/// Each registered topic takes this many bytes, and five pointers.
pub const RUNGMQ_SIZE_TOPIC_BYTES: usize = 36;
/// Each outbound alias takes this many bytes.
pub const RUNGMQ_SIZE_ALIAS_BYTES: usize = 132;
/// Having any topics takes this many pointers, and so does having any outbound aliases.
pub const RUNGMQ_SIZE_TABLE_POINTERS: usize = 24;
/// Under an operating system, the fixed part takes this many more bytes...
pub const RUNGMQ_SIZE_HOSTED_FIXED_BYTES: usize = 160;
/// ...and each slot and subscription this many.
pub const RUNGMQ_SIZE_HOSTED_ITEM_BYTES: usize = 12;

// Holds the header's macro true on whatever target this is compiled for.
const _: () = {
    let limits = Limits {
        receive_buffer: 0,
        send_buffer: 0,
        queue_bytes: 0,
        subscription_bytes: 0,
        topic_bytes: 0,
        login_bytes: 0,
        reason_bytes: 0,
        queue_slots: 1,
        subscriptions: 0,
        topics: 0,
        inbound_qos2: 0,
        inbound_aliases: 0,
        outbound_aliases: 0,
        ..Limits::DEFAULT
    };
    let (pointer, hosted) = (size_of::<usize>(), cfg!(not(target_os = "none")) as usize);
    let fixed = RUNGMQ_SIZE_FIXED_BYTES
        + RUNGMQ_SIZE_FIXED_POINTERS * pointer
        + hosted * RUNGMQ_SIZE_HOSTED_FIXED_BYTES;
    let (base, item) = (block_size(&limits), 2 * pointer + hosted * RUNGMQ_SIZE_HOSTED_ITEM_BYTES);
    let table = base + RUNGMQ_SIZE_TABLE_POINTERS * pointer;
    let mut count = 1;
    while count <= 65 {
        let n = count as usize;
        let flights = RUNGMQ_SIZE_FLIGHT_BYTES * if n <= 4 { 4 } else { 2 * n };
        let bound = fixed + n * (RUNGMQ_SIZE_SLOT_BYTES + item) + flights;
        assert!(block_size(&Limits { queue_slots: count, ..limits }) <= bound);
        let bound = base + n * (RUNGMQ_SIZE_SUBSCRIPTION_BYTES + item);
        assert!(block_size(&Limits { subscriptions: count, ..limits }) <= bound);
        let bound = table + n * (RUNGMQ_SIZE_TOPIC_BYTES + 5 * pointer);
        assert!(block_size(&Limits { topics: count, ..limits }) <= bound);
        let bound = table + n * RUNGMQ_SIZE_ALIAS_BYTES;
        assert!(block_size(&Limits { outbound_aliases: count, ..limits }) <= bound);
        assert!(block_size(&Limits { inbound_aliases: count, ..limits }) <= base + n * 64);
        count += 1;
    }
};
