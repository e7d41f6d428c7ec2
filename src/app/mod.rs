//! L4: what most programs would otherwise write around a client.
//!
//! It calls the client as any program does. It may choose a default, and never hides an outcome.
//! The parts are independent, so a program links only those that it makes.
//!
//! | Part | Its job |
//! |---|---|
//! | [`Device`] | A client with a handler per filter, a status topic, confirmations and requests |
//! | [`Bindings`] | Typed values that come in, with their validity and age |
//! | [`Poller`] | Typed values that go out, by period or on change |
//! | [`sparkplug`] | An edge node, a host application and their payloads |
//! | [`spool`] | Store-and-forward that survives a power cut |
//! | [`Format`], [`Json`] | A [`Value`] from text and to text, plain or at a JSON path |

mod agenda;
mod bindings;
mod device;
mod incoming;
mod marks;
mod outgoing;
mod poller;
pub mod sparkplug;
pub mod spool;
mod table;
mod value;

pub use bindings::{Binding, BindingId, Bindings};
pub use device::{Copied, Device, DeviceLimits, Handler, Notice, device_config, respond};
#[cfg(feature = "ffi")]
pub(crate) use device::{Switchboard, respond_to};
pub use incoming::BindingState;
pub use outgoing::Reporting;
pub use poller::{Output, OutputId, OutputState, Poller, PollerLimits};
pub(crate) use table::share;
pub(crate) use value::check_path;
pub use value::{Format, Json, Kind, Outline, Rejection, Value};
