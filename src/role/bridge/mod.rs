//! The bridge: two clients, and the mappings by which messages cross between them.
//!
//! A message is acknowledged to its source only when the far side has it, so the source's
//! persistent session is the queue, and a restart of the bridge loses nothing. It uses only the
//! client's public calls.
//!
//! | Module | Its job |
//! |---|---|
//! | `config`, `limits`, `report` | What a bridge is told, its memory, and what it tells |
//! | `poll` | Making a bridge, its calls, and its poll |
//! | `station` | Where each event of a side goes |
//! | `routes` | The mappings: their checks, their subscriptions, and a topic's way across |
//! | `intake` | A message's way from its source into the store |
//! | `lane` | Its way from there to the far side, and back to its acknowledgement |
//! | `rules` | When a message is sent again, and when it is given up |
//! | `throttle` | When a lane must trickle, to keep the links up |
//! | `store` | The messages that are crossing in one direction, in order |

mod config;
mod intake;
mod lane;
mod limits;
mod poll;
mod report;
mod routes;
pub(crate) mod rules;
mod station;
mod store;
mod throttle;

pub use config::{BridgeConfig, BridgeError, Direction, Mapping, OnRefusal, Retain, Side};
pub use limits::BridgeLimits;
pub use poll::Bridge;
pub use report::{BridgeEvent, BridgeStatus, Obstacle, Traffic, Undelivered};
