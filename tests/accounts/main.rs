//! The daemon's passwords and ACL, and `rungmq passwd`.

#[path = "../support/mod.rs"]
mod support;

/// Loopback peers are exempt from rates, so those are tested on the queue itself.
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
