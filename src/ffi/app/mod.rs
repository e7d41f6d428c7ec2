//! The device, bindings, poller and typed values.

mod bindings;
mod device;
pub mod home;
mod notice;
mod poller;
mod size;
mod value;
