//! A byte stream into the client, and several into the broker.

#![cfg_attr(fuzzing, no_main)]

mod broker;
mod client;

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../../tests"]
mod tests {
    #[path = "protocol/by_hand.rs"]
    pub mod by_hand;
    #[path = "broker/rig/net.rs"]
    pub mod net;
    #[path = "broker/rig/server.rs"]
    pub mod server;
}

use rungmq::protocol::wire::FixedHeader;
use rungmq::protocol::{Codec, V5, V311, Version};
use rungmq_fuzz::{Input, target};

/// Just before the clock wraps.
const START: u32 = u32::MAX - 700;

target!(check);

/// What a role did with a script.
#[derive(Debug, Default, PartialEq)]
struct Story {
    sent: Vec<Vec<u8>>,
    told: Vec<u8>,
    /// Whether packets could meet on their way, so that the size of a read may change the story.
    has_races: bool,
}

/// A role does the same whether a packet comes whole or in pieces.
fn check(mut input: Input<'_>) {
    let play = input.pick(&[client::play, broker::play]);
    let piece = usize::from(input.byte() % 16) + 1;
    let (whole, split) = (play(input, usize::MAX), play(input, piece));
    assert!(whole.has_races || whole == split, "{whole:02X?}\n{split:02X?}");
}

/// A packet of any type and body, with a true length. Some get a long tail.
fn packet(input: &mut Input<'_>, is_long: bool) -> Vec<u8> {
    let (first, mut body) = (input.byte(), input.run().to_vec());
    if is_long {
        body.extend((0..4 * usize::from(input.byte())).map(|at| b'a' + (at % 23) as u8));
    }
    tests::by_hand::frame(first, &body)
}

/// All that a role sends is valid. Only its last packet can be cut short.
fn assert_is_mqtt(mut bytes: &[u8], version: Version) {
    while let Ok((header, body)) = FixedHeader::decode(bytes)
        && let Some(packet) =
            bytes.split_off(..bytes.len() - body.len() + header.remaining as usize)
    {
        let decoded =
            if version == Version::V5 { V5::decode(packet) } else { V311::decode(packet) };
        assert!(decoded.is_ok(), "{decoded:?} in {version:?}: {packet:02X?}");
    }
}
