//! Messages that go through a spool to a client, on its public calls.
//!
//! | Module | Its job |
//! |---|---|
//! | `report` | What a forwarder is told, and what it tells |
//! | `calls` | Making one, and publishing |
//! | `letter` | A message as a record, and its age |
//! | `drain` | From the spool to the client, and back to the release |
//! | `flights` | The messages that have been handed over, in order |
//! | `siding` | The messages that cannot be delivered now, and are kept |

mod calls;
mod drain;
mod flights;
mod letter;
mod report;
mod siding;

pub use calls::Forwarder;
pub use report::{ForwarderConfig, ForwarderStatus, Undelivered};
