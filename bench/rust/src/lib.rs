//! What the Rust benchmarks share. The far side of each is written here from the standard, so
//! that rungmq is never checked against itself.

pub mod crowd;
pub mod load;
pub mod messages;
pub mod plant;
pub mod ram;
pub mod rig;
pub mod wire;
