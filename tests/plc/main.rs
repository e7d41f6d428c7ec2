//! The function blocks, scanned as a PLC does: on a scripted broker in virtual time, and on Linux.

#[allow(dead_code, unused_imports, reason = "the client's tests use the rest")]
#[path = "../client/rig/mod.rs"]
mod rig;

#[cfg(feature = "openplc")]
mod bridge;
#[cfg(feature = "openplc")]
mod broker;
mod buffers;
mod client;
#[cfg(feature = "openplc")]
mod disk;
mod field_cases;
mod instance;
#[cfg(feature = "openplc")]
mod linux;
mod mail;
#[cfg(feature = "openplc")]
mod panel;
mod plant;
mod preemption;
mod publishing;
mod requests;
mod slots;
mod sparkplug;
#[cfg(feature = "openplc")]
mod spool;
mod stall;
#[cfg(feature = "openplc")]
#[path = "../support/mod.rs"]
mod support;
mod values_in;
mod values_out;
