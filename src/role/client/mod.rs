//! The client.
//!
//! A call on the [`Handle`] only records what the program wants. [`Client::poll`] then does a
//! bounded share of the work, and reports what happened as [`Event`]s.
//!
//! | Module | Its job |
//! |---|---|
//! | `assembly`, `handle`, `line` | Making a client, its calls, and what all its parts share |
//! | `poll`, `turn` | One poll: `input`, then timers, then `output` |
//! | `connection`, `lifecycle`, `leaving` | The states of a connection, and the steps between them |
//! | `dialer`, `login` | Which broker to call and when, and what to say to it |
//! | `upkeep`, `watchdog` | The timers of a live connection: keep-alive and the deadlines |
//! | `publisher`, `exchanges`, `ledger` | A message's way out, its handshake, and its conclusion |
//! | `receiver` | A message's way in |
//! | `deferring`, `receipts` | Acknowledgements that wait for the program's word |
//! | `subscriptions` | Standing intent, and the packets that establish it |
//! | `shortcut` | The ways in and out for plain messages, in fewer instructions |
//! | `dialect` | All that differs between the versions |

mod assembly;
mod config;
mod connection;
mod deferring;
mod dialect;
mod dialer;
mod error;
mod event;
mod exchanges;
mod handle;
mod input;
mod leaving;
mod ledger;
mod lifecycle;
mod limits;
mod line;
mod login;
mod output;
mod poll;
mod publication;
mod publisher;
mod receipts;
mod receiver;
mod shortcut;
mod status;
mod subscriptions;
mod turn;
mod upkeep;
mod watchdog;

pub use crate::engine::Wait;
pub use config::{Address, BrokerLimits, Budget, Config, Timing};
pub use deferring::DeferringClient;
pub use dialect::{Protocol, check_properties};
pub use error::{Error, SetupError};
#[cfg(feature = "ffi")]
pub(crate) use event::Handler;
pub use event::{Conclusion, Event, Message, Skipped};
pub use handle::Handle;
pub use limits::Limits;
pub use poll::Client;
pub use publication::{Payload, Publication, Supersede, Topic, Unconfirmed};
pub use receipts::{Receipt, Receipts};
pub use status::{Fault, State, Status};
pub use subscriptions::identifier::is_copy_for;
pub use subscriptions::{Subscription, SubscriptionId, SubscriptionStatus};
