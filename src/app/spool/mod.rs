//! Store-and-forward: a bounded queue that survives a power cut.
//!
//! | Part | Its job |
//! |---|---|
//! | [`Spool`] | The records in RAM, on their way in and out. Only [`Spool::service`] touches the medium. |
//! | [`Medium`] | Flash, a file, or anything else that can be read, programmed and erased |
//! | [`Forwarder`] | Messages that go through a spool to a client, and are released once they have arrived |
//!
//! The medium is a `ring` of sectors, which hold frames of records in a `format` of their own.
//! `opening` finds the end of the `log` in them, `writer` adds to it, and `reader` reads ahead.
//! Each of these two has a `run` of records in RAM, and a `forecast` says whether more would fit.

mod config;
#[cfg(feature = "std")]
mod file;
mod forecast;
mod format;
mod forwarder;
mod log;
mod medium;
#[cfg(feature = "embedded-storage")]
mod nor;
mod opening;
mod queue;
mod reader;
mod ring;
mod run;
mod service;
mod status;
#[cfg(feature = "std")]
mod threaded;
mod writer;

pub use config::{SpoolConfig, WhenFull};
#[cfg(feature = "std")]
pub use file::{FileError, SpoolFile};
pub use forwarder::{Forwarder, ForwarderConfig, ForwarderStatus, Undelivered};
pub use medium::{Geometry, Medium, MediumError};
#[cfg(feature = "embedded-storage")]
pub use nor::Nor;
pub use queue::Spool;
pub use reader::Bookmark;
pub use status::{Serial, SpoolFault, SpoolStatus};
#[cfg(feature = "std")]
pub use threaded::Threaded;
