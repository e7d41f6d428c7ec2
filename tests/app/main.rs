//! The device, bindings and poller on the client's scripted rig, and values against `std`.

#[allow(dead_code, unused_imports, reason = "the client's tests use the rest")]
#[path = "../client/rig/mod.rs"]
mod rig;

mod bindings;
mod crowds;
mod device;
mod field_cases;
mod json;
mod numbers;
mod plant;
mod poller;
mod requests;
mod sharing;
