//! TLS through rustls: the settings, and the session that the worker runs.

mod config;
pub mod credentials;
mod pem;
mod session;

pub use config::{TlsBuilder, TlsConfig, TlsError};
pub use pem::{Pem, PemFault};
pub use session::{RING_BYTES, carrier};
