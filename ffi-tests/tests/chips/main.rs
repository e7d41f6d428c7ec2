//! The archives for other processors, in emulators, against mosquitto.

#[allow(dead_code, reason = "the rest builds programs for the host")]
#[path = "../c_interface/program.rs"]
mod program;
#[path = "../../../tests/support/mod.rs"]
mod support;

mod chip;
mod firmware;
mod glue;
mod markdown;
mod modem;
mod symbols;

mod archives;
mod avr_assembly;
mod behaviours;
mod cost;
mod footprint;
mod linux;
mod openplc;
mod plc;
mod spool;
