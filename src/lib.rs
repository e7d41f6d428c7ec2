//! MQTT 3.1.1 and 5.0 for code that may never wait: no blocking, no heap and no panics.
//!
//! Make a [`Client`] from a block of [`Memory`], a [`Config`] and a [`Transport`](link::Transport).
//! Calls on its [`Handle`] record what the program wants. [`Client::poll`], once in each scan, does
//! a bounded share of the work and reports [`Event`]s.
//!
//! The modules are layers, each on those before it: [`link`], [`protocol`], [`engine`], [`role`],
//! [`app`] and [`plc`].

#![no_std]

#[cfg(any(feature = "std", test))]
extern crate std;

#[macro_use]
extern crate macro_rules_attribute;

pub mod app;
mod described;
pub mod engine;
#[cfg(feature = "ffi")]
mod ffi;
pub mod link;
pub mod plc;
pub mod protocol;
pub mod role;
mod tuning;

pub use engine::{Memory, Outcome, Ticket, TopicId, TopicState};
pub use protocol::{Properties, Property, QoS, ReasonCode, SubscribeOptions, Will};
pub use role::bridge;
pub use role::broker;
pub use role::client::*;

/// Runs the manual's examples as tests.
#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/extending.md")]
struct ExtendingManual;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/bridge.md")]
struct BridgeManual;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/broker.md")]
struct BrokerManual;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/sparkplug.md")]
struct SparkplugManual;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/spool.md")]
struct SpoolManual;
