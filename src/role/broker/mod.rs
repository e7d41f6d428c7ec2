//! The broker: both versions on one listener, in a block of memory or on the heap.
//!
//! [`Hub`] is all of its logic. Bytes go in and bytes come out; it does no I/O. [`Broker`] puts a hub
//! and a [`Listener`](crate::link::Listener) in one block of memory, to be polled from a loop.
//!
//! | Module | Its job |
//! |---|---|
//! | `poll` | The [`Broker`]: a buffer each way for each link, and one poll |
//! | `hub`, `host`, `restore` | The calls for whoever moves the bytes, for the program, and for storage |
//! | `hooks`, `change` | What the broker asks of the program, and tells it |
//! | `work` | What is done about each packet and each timer |
//! | `state` | What is kept, one collection to a file |

mod change;
mod error;
mod hooks;
mod host;
mod hub;
mod limits;
mod poll;
mod restore;
mod state;
mod status;
mod work;

pub use change::{Change, KeptMessage, KeptWill, Key};
pub use error::{Ending, Error};
pub use hooks::{Access, Event, Hooks, Identity, Link, Login, Open, Principal, Step, Verdict};
pub use host::{Host, Message, SessionView};
pub use hub::{Hub, Taken};
pub use limits::{Limits, Settings};
pub use poll::Broker;
pub use restore::{KeptDelivery, Restorer};
pub use state::messages::is_figure;
pub use status::{Counters, Status};
