//! L0: one ordered, reliable byte stream that never waits.
//!
//! This layer knows nothing of MQTT and uses nothing else in the crate.

mod transport;

pub use transport::{Endpoint, LinkError, Stage, Transport};
