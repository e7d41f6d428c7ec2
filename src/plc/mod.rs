//! L5: the function blocks of a PLC.

#![allow(dead_code)]

mod error;
pub mod pins;

pub use error::ErrorId;
