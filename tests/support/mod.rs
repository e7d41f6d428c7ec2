//! Real things to test against, shared by the test binaries:
//! `#[path = "../support/mod.rs"] mod support;`

#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod certificates;
pub mod daemon;
pub mod mosquitto;
pub mod node;
pub mod port;
pub mod process;
