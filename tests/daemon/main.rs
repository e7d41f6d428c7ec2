//! `rungmq broker` as its operator meets it: the configuration, the log, the figures and the bridges.

#![allow(missing_docs)]

#[path = "../support/mod.rs"]
mod support;

mod bridges;
mod configuration;
mod limits;
mod links;
mod logging;
mod manual;
mod monitoring;
mod rig;
