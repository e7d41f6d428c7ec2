//! MQTT 3.1.1 and 5.0 for code that may never wait.

#![no_std]

#[cfg(any(feature = "std", test))]
extern crate std;

pub mod link;
