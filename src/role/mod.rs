//! L3: the only code that knows which end of a connection it is.
//!
//! A role puts the engine's parts together into a state machine that is polled from a loop.

pub mod bridge;
pub mod broker;
pub mod client;
