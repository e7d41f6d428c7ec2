//! The spool: on simulated flash that can lose power, on a real file, and through a forwarder.

#[path = "../support/flash.rs"]
mod flash;

mod rig;

mod power_cuts;
mod records;
