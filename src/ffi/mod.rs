//! The C boundary. It converts arguments and does nothing else.
//!
//! cbindgen makes `include/rungmq.h` from these files, so their comments are the C reference.
//! Every function has one contract, stated in the header: a pointer that is not null and is
//! aligned points at what its type and length say, for the whole call.

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod app;
mod arguments;
mod bridge;
// An AVR has too little RAM for one.
#[cfg(not(target_arch = "avr"))]
mod broker;
mod client;
mod config;
mod connection;
mod event;
mod home;
#[cfg(all(feature = "panic-handler", not(feature = "std")))]
mod panic;
mod plc;
mod properties;
mod publish;
mod size;
mod sparkplug;
mod spool;
mod subscribe;
#[cfg(feature = "std")]
mod tcp;
mod text;
#[cfg(feature = "tls")]
mod tls;
mod topic;
mod transport;
mod variable;
mod websocket;
mod wire;
