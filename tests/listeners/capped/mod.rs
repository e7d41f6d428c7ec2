//! The real command goes past each of its stated limits, with little memory.

mod files;
mod traffic;

use crate::rig::Rig;

/// A sixty-fourth of the memory for which the defaults are stated, and so of each default.
const CAP: usize = 128 << 20;

fn capped(config: &[&str]) -> Rig {
    let mut rig = Rig::new(config);
    rig.daemon.cap_memory(CAP);
    rig
}

#[track_caller]
fn assert_serves(rig: &Rig) {
    rig.client("mqtt").ping();
}
