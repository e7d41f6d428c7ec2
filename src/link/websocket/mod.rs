//! WebSocket (RFC 6455) as MQTT uses it: a byte stream in binary frames, whose bounds mean nothing.
//!
//! [`frame`] and [`accept_key`] serve both ends.

mod fault;
pub mod frame;
mod key;

pub use fault::Fault;
pub use key::accept_key;
