//! The bridge.

mod calls;
mod config;
mod event;
mod size;
