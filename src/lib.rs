//! MQTT 3.1.1 and 5.0 for code that may never wait.

#![no_std]

#[cfg(any(feature = "std", test))]
extern crate std;

#[macro_use]
extern crate macro_rules_attribute;

mod described;
pub mod engine;
#[cfg(feature = "ffi")]
mod ffi;
pub mod link;
pub mod protocol;
pub mod role;
mod tuning;

pub use engine::{Memory, Outcome, Ticket, TopicId, TopicState};
pub use protocol::{Properties, Property, QoS, ReasonCode, SubscribeOptions, Will};
pub use role::client::*;
