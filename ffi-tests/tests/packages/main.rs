//! Each package, as a user gets it, in a folder outside the checkout. The ignored tests need the
//! release builds that `make package-check` makes first.

#[allow(dead_code, reason = "the rest builds C programs")]
#[path = "../c_interface/program.rs"]
mod program;
#[path = "../../../tests/support/mod.rs"]
mod support;

mod outside;

mod boards;
mod c_library;
mod compatibility;
mod debian;
mod rust_crate;
