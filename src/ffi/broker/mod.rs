//! The broker.

mod config;
mod handle;
mod hooks;
mod host;
pub mod listener;
mod notice;
mod outcome;
mod size;
#[cfg(feature = "std")]
mod tcp;
