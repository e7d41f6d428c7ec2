//! The real command goes past each of its stated limits, with little memory.

mod admission;
mod files;
mod logins;
mod traffic;

use crate::rig::Rig;
use crate::support::daemon::allow_many_files;

/// A sixty-fourth of the memory for which the defaults are stated, and so of each default.
const CAP: usize = 128 << 20;

fn capped(config: &[&str]) -> Rig {
    allow_many_files();
    let mut rig = Rig::new(config);
    rig.daemon.cap_memory(CAP);
    rig
}

fn started(config: &[&str]) -> Rig {
    let mut rig = capped(config);
    rig.start();
    rig
}

#[track_caller]
fn assert_serves(rig: &Rig) {
    rig.client("mqtt").ping();
}
