//! The Arduino library, as a user gets it: out of its zip. The C++ is in `ffi-tests/arduino`.

#[path = "../chips/glue.rs"]
mod glue;
#[allow(dead_code, reason = "the rest builds C programs")]
#[path = "../c_interface/program.rs"]
mod program;
#[path = "../../../tests/support/mod.rs"]
mod support;

mod library;
mod mega;

mod compiling;
mod contents;
mod on_a_mega;
mod on_the_host;
mod plc;
