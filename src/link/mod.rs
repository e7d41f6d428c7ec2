//! L0: one ordered, reliable byte stream that never waits.
//!
//! This layer knows nothing of MQTT and uses nothing else in the crate.

#[cfg(feature = "embedded-io")]
pub mod embedded_io;
mod listener;
pub mod memory;
#[cfg(feature = "std")]
pub mod posix;
mod transport;
pub mod websocket;

pub(crate) use listener::Accepted;
pub use listener::Listener;
pub(crate) use transport::within;
pub use transport::{Endpoint, LinkError, Stage, Transport};
