//! The function blocks of a PLC, for its generated glue.

mod firmware;
#[cfg(feature = "openplc")]
mod openplc;
mod pins;
mod size;
mod sparkplug;
