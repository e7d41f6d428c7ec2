//! The bridge, through its public interface: between scripted brokers in virtual time, and between
//! real ones.

mod rig;
#[cfg(feature = "std")]
#[path = "../support/mod.rs"]
mod support;

mod crossing;
mod faults;
mod field_cases;
mod mappings;
mod pressure;
#[cfg(feature = "std")]
mod real;
mod refusals;
mod retained;
mod simulation;
