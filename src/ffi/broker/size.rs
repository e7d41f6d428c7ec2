//! The terms of the header's RUNGMQ_BROKER_SIZE.

use super::handle::block_size;
use crate::broker::Limits;

/// In firmware, a broker with the default limits takes at most this many bytes...
pub const RUNGMQ_SIZE_BROKER_DEFAULT_BYTES: usize = 28900;
/// ...and any broker this many, besides the terms below. Under an operating system they all double.
pub const RUNGMQ_SIZE_BROKER_FIXED_BYTES: usize = 4000;
/// Each link takes this many bytes, with its session.
pub const RUNGMQ_SIZE_BROKER_LINK_BYTES: usize = 540;
/// Each kept session takes this many bytes.
pub const RUNGMQ_SIZE_BROKER_SESSION_BYTES: usize = 144;
/// Each subscription takes this many bytes.
pub const RUNGMQ_SIZE_BROKER_SUBSCRIPTION_BYTES: usize = 56;
/// Each level takes this many bytes.
pub const RUNGMQ_SIZE_BROKER_LEVEL_BYTES: usize = 96;
/// Each message, retained message and delivery takes this many bytes.
pub const RUNGMQ_SIZE_BROKER_MESSAGE_BYTES: usize = 48;
/// Each alias takes this many bytes for each link.
pub const RUNGMQ_SIZE_BROKER_ALIAS_BYTES: usize = 64;

const FACTOR: usize = if cfg!(target_os = "none") { 1 } else { 2 };

/// The header's macro.
const fn bound(it: &Limits) -> usize {
    let pools = it.name_bytes + it.will_bytes + it.message_bytes + it.retained_bytes;
    let bytes =
        pools + 2 * (it.level_bytes + it.alias_bytes) + 3 * it.packet_bytes + 8 * it.send_bytes;
    let link_bytes = (it.packet_bytes + it.send_bytes + 2 * it.reply_bytes) as usize;
    let link = RUNGMQ_SIZE_BROKER_LINK_BYTES + it.aliases as usize * RUNGMQ_SIZE_BROKER_ALIAS_BYTES;
    let items = RUNGMQ_SIZE_BROKER_FIXED_BYTES
        + it.links() as usize * link
        + it.kept_sessions as usize * RUNGMQ_SIZE_BROKER_SESSION_BYTES
        + it.subscriptions as usize * RUNGMQ_SIZE_BROKER_SUBSCRIPTION_BYTES
        + it.levels as usize * RUNGMQ_SIZE_BROKER_LEVEL_BYTES
        + (it.messages + it.retained + it.deliveries) as usize * RUNGMQ_SIZE_BROKER_MESSAGE_BYTES;
    bytes as usize + it.links() as usize * link_bytes + FACTOR * items
}

// Holds the header's macros true on whatever target this is compiled for. Each limit in turn is so
// large that its own term decides.
const _: () = {
    assert!(block_size(&Limits::DEFAULT) <= FACTOR * RUNGMQ_SIZE_BROKER_DEFAULT_BYTES);
    let least = Limits {
        clients: 0,
        spare_links: 1,
        kept_sessions: 0,
        subscriptions: 0,
        levels: 0,
        messages: 0,
        deliveries: 0,
        retained: 1,
        aliases: 0,
        packet_bytes: 64,
        level_bytes: 0,
        alias_bytes: 0,
        receive_maximum: u16::MAX,
        ..Limits::DEFAULT
    };
    let mut cases: &[Limits] = &[
        least,
        Limits::DEFAULT,
        Limits { clients: 5000, ..least },
        Limits { clients: 5000, subscriptions: 5000, ..least },
        Limits { kept_sessions: 5000, ..least },
        Limits { subscriptions: 5000, kept_sessions: 5000, ..least },
        Limits { subscriptions: 5000, ..least },
        Limits { levels: 5000, ..least },
        Limits { messages: 5000, ..least },
        Limits { retained: 5000, ..least },
        Limits { deliveries: 5000, clients: 1, ..least },
        Limits { aliases: 5000, ..least },
        Limits { packet_bytes: 500_000, alias_bytes: 500_000, aliases: 1, ..least },
        Limits { send_bytes: 500_000, ..least },
        Limits { reply_bytes: 500_000, ..least },
    ];
    while let [limits, rest @ ..] = cases {
        assert!(block_size(limits) <= bound(limits));
        cases = rest;
    }
};
