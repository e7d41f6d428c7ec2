//! The device, bindings, poller and typed values.

mod bindings;
mod device;
mod json;
mod notice;
mod poller;
mod size;
mod value;
