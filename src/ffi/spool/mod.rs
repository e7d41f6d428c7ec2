//! The spool, its media and its forwarder.

#[cfg(feature = "std")]
mod file;
mod forwarder;
mod medium;
pub mod queue;
mod size;
