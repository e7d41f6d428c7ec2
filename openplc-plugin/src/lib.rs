//! Generates the OpenPLC package from rungmq's table of blocks.

pub mod catalog;

/// Each generated file: its path in the package, and its text.
pub fn files() -> Vec<(String, String)> {
    Vec::new()
}
