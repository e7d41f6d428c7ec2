//! The broker's core, with scripted clients in virtual time. Each story runs on the carved `Broker`
//! and, where there is a heap, on a `Hub<Grown>`.

mod bad_input;
mod clauses;
mod collections;
mod connecting;
mod field_cases;
mod hooks;
mod host;
mod limits;
mod matching;
mod pressure;
mod qos;
mod retained;
mod rig;
mod routing;
mod sessions;
mod sharing;
mod simulation;
mod version_5;
mod wills;
