//! The spool: on simulated flash that can lose power, on a real file, and through a forwarder.

#[allow(dead_code, unused_imports, reason = "the client's tests use the rest")]
#[path = "../client/rig/mod.rs"]
mod client;
/// The checksum of firmware, which a build with `std` leaves out.
#[path = "../../src/engine/crc.rs"]
mod crc;
#[path = "../support/flash.rs"]
mod flash;

mod rig;
mod site;

mod damage;
mod file;
mod forwarding;
mod nor;
mod power_cuts;
mod records;
mod refusals;
mod simulation;
