//! The Rust client against a real mosquitto, on loopback.

#![cfg(feature = "tls")]

mod connecting;
mod delivery;
mod device;
mod example;
mod restarts;
mod rig;
#[cfg(feature = "cli")]
mod sparkplug;
#[path = "../support/mod.rs"]
mod support;
mod version_5;
