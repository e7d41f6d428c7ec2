//! Sparkplug's payloads, its node and its host, and the spool that keeps a node's history.

#![cfg_attr(fuzzing, no_main)]

mod payload;
mod plant;
mod spool;

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../../tests"]
mod tests {
    #[path = "support/flash.rs"]
    pub mod flash;
    #[path = "broker/rig/net.rs"]
    pub mod net;
}

use rungmq_fuzz::{Input, target};

target!(check);

fn check(mut input: Input<'_>) {
    input.pick(&[payload::read, payload::names, plant::play, spool::play])(input);
}
