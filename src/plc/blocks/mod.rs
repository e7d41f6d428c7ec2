//! What each block does in the task that calls it: edges, latching, staleness and buffers.
//!
//! A block reads its pins, exchanges news on its form, and sets its outputs. Only MQTT_CLIENT
//! touches a connection. A block's result is its ERROR and ERROR_ID.

pub mod buffer;
mod call;
pub mod client;
pub mod input;
pub mod letter;
pub mod mail;
mod memory;
pub mod output;
pub mod presence;
#[cfg(feature = "openplc")]
pub mod service;
pub mod sparkplug;
pub mod status;

pub use call::{Call, Scene};

use super::ErrorId;
use crate::QoS;
use crate::protocol::TopicName;

#[inline]
fn qos(level: u8) -> Result<QoS, ErrorId> {
    QoS::new(level).ok_or(ErrorId::InvalidQos)
}

fn check_topic(topic: &[u8]) -> Result<(), ErrorId> {
    TopicName::new(topic).map(drop).map_err(|_| ErrorId::InvalidTopic)
}

/// A counter, which wraps from the greatest DINT to 0.
#[inline]
pub fn count(number: u32) -> i32 {
    number.cast_signed() & i32::MAX
}
