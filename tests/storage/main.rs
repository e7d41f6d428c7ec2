//! The data folder: through the built daemon, and on a simulated disk that can lose power.

#[path = "../support/spelling.rs"]
mod spelling;
#[path = "../support/mod.rs"]
mod support;

#[allow(dead_code, unused_imports, reason = "the daemon uses the rest")]
#[path = "../../src/daemon/storage/mod.rs"]
mod storage;

#[allow(dead_code, reason = "the daemon uses the rest")]
#[path = "../../src/daemon/figure.rs"]
mod figure;

#[path = "../../src/daemon/system.rs"]
mod system;

/// The rig looks for itself.
mod bell {
    #[derive(Clone)]
    pub struct Bell;

    impl Bell {
        pub fn ring(&self) {}
    }
}

mod packets;
mod plant;
mod rig;
mod simulated;

mod damage;
mod faults;
mod folder;
mod kills;
mod power_cuts;
mod restarts;
mod room;
