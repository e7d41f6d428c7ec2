//! The `rungmq` command, against a real mosquitto and mosquitto's own clients, on loopback.

#![cfg(feature = "cli")]

mod connecting;
mod interop;
mod manual;
mod outages;
mod pages;
mod peers;
mod publishing;
mod rig;
mod sparkplug;
mod subscribing;
#[path = "../support/mod.rs"]
mod support;
