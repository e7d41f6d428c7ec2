//! Store-and-forward: a bounded queue that survives a power cut.
//!
//! | Part | Its job |
//! |---|---|
//! | [`Spool`] | The records in RAM, on their way in and out. Only [`Spool::service`] touches the medium. |
//! | [`Medium`] | Flash, a file, or anything else that can be read, programmed and erased |
//!
//! The medium is a `ring` of sectors, which hold frames of records in a `format` of their own.
//! `opening` finds the end of the `log` in them, `writer` adds to it, and `reader` reads ahead.

mod config;
mod format;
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
mod writer;

pub use config::{SpoolConfig, WhenFull};
pub use medium::{Geometry, Medium, MediumError};
#[cfg(feature = "embedded-storage")]
pub use nor::Nor;
pub use queue::{Serial, Spool};
pub use status::{SpoolFault, SpoolStatus};
