//! The daemon's passwords and ACL, and `rungmq passwd`.

#[path = "../support/spelling.rs"]
mod spelling;
#[path = "../support/mod.rs"]
mod support;

/// The queue has no clock, so it is also tested alone.
#[path = "../../src/daemon"]
mod daemon {
    #[path = "accounts/queue.rs"]
    pub mod queue;
    pub mod rate;
}

mod acl;
mod files;
mod logins;
mod mosquitto;
mod passwd;
mod pool;
mod queue;
mod rig;
