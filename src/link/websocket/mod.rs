//! WebSocket (RFC 6455) as MQTT uses it: a byte stream in binary frames, whose bounds mean nothing.
//!
//! [`WebSocket`] is the client's end. [`frame`] and [`accept_key`] serve both ends.

mod answer;
mod client;
mod fault;
pub mod frame;
mod key;
mod outgoing;

pub use client::WebSocket;
pub use fault::Fault;
pub use key::accept_key;
