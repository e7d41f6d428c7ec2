//! The Subscription Identifiers that the client gives by itself.
//!
//! A 5.0 broker may send a message once for each filter that it matches (section 3.3.4), and only
//! these tell the copies apart. Each is made from its filter, and so still holds for what a stored
//! session kept over a restart.

use crate::protocol::{Properties, PropertyId, TopicFilter};
use crate::role::client::line::Line;

/// They are the 8,192 from this one on, all of which take two bytes.
const FIRST: u16 = 0x2000;

/// The bytes that one adds to a packet.
pub const LEN: usize = 3;

/// No two plain filters match one topic, so they can share an identifier, and with it a SUBSCRIBE.
fn of(filter: TopicFilter<'_>) -> u16 {
    if !filter.has_wildcard() && !filter.is_shared() {
        return FIRST;
    }
    let mix = |hash: u16, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    FIRST + (filter.as_bytes().iter().fold(0, mix) % FIRST).max(1)
}

/// The identifier to add to a SUBSCRIBE on this connection, or 0.
pub fn choose(line: &Line<'_>, &(filter, list): &(TopicFilter<'_>, Properties<'_>)) -> u16 {
    // It takes the room that is kept for the longest lengths, which a short list does not need.
    let fits = list.as_bytes().len() < 16_000
        && line.capabilities.check_size((filter.as_bytes().len() + 6 + LEN) as u32, list).is_ok();
    let is_wanted =
        line.capabilities.subscription_identifiers && !list.has(PropertyId::SubscriptionIdentifier);
    if fits && is_wanted { of(filter) } else { 0 }
}

/// Whether a message that matches a [held](crate::Handle::hold) filter is the copy for that filter.
/// It is, unless it bears only identifiers that the client has given to others.
pub fn is_copy_for(filter: TopicFilter<'_>, properties: Properties<'_>) -> bool {
    let mut is_anothers = false;
    for entry in properties.entries().filter(|it| it.id == PropertyId::SubscriptionIdentifier) {
        if entry.number / u32::from(FIRST) != 1 || entry.number == of(filter).into() {
            return true;
        }
        is_anothers = true;
    }
    !is_anothers
}
