//! The terms of the header's RUNGMQ_CLIENT_SIZE.

use super::client::block_size;
use crate::Limits;

/// The fixed part of RUNGMQ_CLIENT_SIZE is this many bytes...
pub const RUNGMQ_SIZE_FIXED_BYTES: usize = 400;
/// ...and this many pointers.
pub const RUNGMQ_SIZE_FIXED_POINTERS: usize = 136;
/// Each queue slot takes this many bytes, and four pointers.
pub const RUNGMQ_SIZE_SLOT_BYTES: usize = 72;
/// Each subscription takes this many bytes, and four pointers.
pub const RUNGMQ_SIZE_SUBSCRIPTION_BYTES: usize = 28;
/// Each registered topic takes this many bytes, and six pointers.
pub const RUNGMQ_SIZE_TOPIC_BYTES: usize = 32;
/// Each outbound alias takes this many bytes.
pub const RUNGMQ_SIZE_ALIAS_BYTES: usize = 132;

// Holds the header's macro true on whatever target this is compiled for. A window has up to twice
// as many entries as the queue has slots, which is so just past a power of two.
const _: () = {
    let mut count = 1;
    while count <= 65 {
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
        let (pointer, n) = (size_of::<usize>(), count as usize);
        let fixed = RUNGMQ_SIZE_FIXED_BYTES + RUNGMQ_SIZE_FIXED_POINTERS * pointer;
        let slot = RUNGMQ_SIZE_SLOT_BYTES + 4 * pointer;
        assert!(block_size(&Limits { queue_slots: count, ..limits }) <= fixed + n * slot);
        let each = RUNGMQ_SIZE_SUBSCRIPTION_BYTES + 4 * pointer;
        assert!(
            block_size(&Limits { subscriptions: count, ..limits })
                <= block_size(&limits) + n * each
        );
        let each = RUNGMQ_SIZE_TOPIC_BYTES + 6 * pointer;
        assert!(block_size(&Limits { topics: count, ..limits }) <= block_size(&limits) + n * each);
        let each = RUNGMQ_SIZE_ALIAS_BYTES;
        assert!(
            block_size(&Limits { outbound_aliases: count, ..limits })
                <= block_size(&limits) + n * each
        );
        count += 1;
    }
};
