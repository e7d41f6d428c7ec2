//! TCP and TLS on Linux, for a thread that may never wait.
//!
//! [`Tcp`] runs on the polling thread. Whatever can take long runs on its worker:
//!
//! | Link | Look-up | Connect and close | Reads and writes |
//! |---|---|---|---|
//! | plain, without a worker | none | polling thread | polling thread |
//! | plain | a short-lived thread, for a name | worker | polling thread |
//! | TLS | a short-lived thread, for a name | worker | worker, behind two byte rings |
//!
//! The two threads talk through the wait-free queues of `channel`, and wake each other by `bell`.
//!
//! [`TcpListener`] takes the links of a broker. It has no worker.

#![cfg_attr(not(feature = "tls"), allow(dead_code, reason = "only TLS uses the byte rings"))]

mod bell;
mod channel;
mod delegate;
mod dial;
mod direct;
mod failure;
mod listener;
mod lookup;
mod os;
mod socket;
mod target;
mod tcp;
#[cfg(feature = "tls")]
mod tls;
mod uplink;
mod worker;

pub use bell::Waker;
pub use listener::TcpListener;
pub(crate) use os::spawn;
#[cfg(feature = "openplc")]
pub(crate) use os::{coarse_ms, precise_us};
/// The version of rustls whose `ClientConfig` a [`TlsConfig`] accepts.
#[cfg(feature = "tls")]
pub use rustls;
pub use tcp::Tcp;
#[cfg(feature = "tls")]
pub use tls::{Pem, PemFault, TlsBuilder, TlsConfig, TlsError, credentials};
pub use uplink::Uplink;
