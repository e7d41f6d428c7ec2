//! Sparkplug's payloads, and its node, history and host against a scripted broker in virtual time.

#[path = "../support/flash.rs"]
mod flash;
#[allow(dead_code, unused_imports, reason = "the client's tests use the rest")]
#[path = "../client/rig/mod.rs"]
mod rig;

mod changes;
mod commands;
mod connections;
mod edge;
mod field_cases;
mod history;
mod host_state;
mod host_table;
mod node;
mod payloads;
mod primary;
mod said;
mod scada;
mod structures;
