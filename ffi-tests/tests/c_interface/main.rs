//! The C interface, as C programs meet it. Their sources are in `ffi-tests/c`, where each function
//! that `main` runs is one behaviour.

#[path = "../../../tests/support/mod.rs"]
mod support;

mod examples;
mod header;
mod manual;
mod program;
mod proof;
mod with_mosquitto;
mod without_a_broker;
