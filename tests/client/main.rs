//! The client, through its public interface, against a scripted broker in virtual time.

mod rig;

mod aliases;
mod authentication;
mod bad_luck;
mod cancelling;
mod capabilities;
mod clauses;
mod deferring;
mod dialling;
mod field_cases_link;
mod field_cases_traffic;
mod leaving;
mod malformed;
mod publishing;
mod registry;
mod session;
mod simulation;
mod stall;
mod streaming;
mod subscriptions;
mod supersede;
mod waits;
