//! What the broker does, as functions over its state.
//!
//! | Module | Its job |
//! |---|---|
//! | `input` | Cuts bytes into packets, and hands each to its step |
//! | `handshake`, `joining`, `answer`, `ending` | How connections and sessions begin, and end |
//! | `publishing`, `post`, `routing`, `receivers` | A message's way in, and its copies |
//! | `subscribing`, `replay` | Subscriptions, and the retained messages that they bring |
//! | `delivering` | A copy's life in a queue |
//! | `output`, `pieces` | Its way out, into a buffer of any size |
//! | `upkeep` | Timers and sweeps |

mod answer;
pub mod delivering;
pub mod ending;
pub mod handshake;
pub mod input;
mod joining;
pub mod output;
mod pieces;
pub mod post;
mod publishing;
mod receivers;
pub mod replay;
pub mod routing;
pub mod subscribing;
pub mod upkeep;
