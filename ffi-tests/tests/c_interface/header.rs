//! The header agrees with the sources, the archive and the compilers.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::program::{Build, Program, compiler, root, run};

const HEADER: &str = include_str!("../../../include/rungmq.h");

/// The names of the functions that the header declares.
pub fn functions() -> BTreeSet<&'static str> {
    let declarations = HEADER.lines().filter(|line| line.starts_with(char::is_alphabetic));
    declarations
        .filter(|line| !line.starts_with("typedef"))
        .filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next())
        .collect()
}

#[test]
fn the_committed_header_is_the_generated_one() {
    let generated = include_str!(env!("GENERATED_HEADER"));
    assert!(HEADER == generated, "include/rungmq.h is out of date; run `make header`");
}

#[test]
fn the_header_compiles_alone_as_c_and_as_cpp() {
    for standard in ["c99", "c11", "c2x", "c++11", "c++20"] {
        let language = if standard.starts_with("c++") { "c++" } else { "c" };
        run(compiler(standard)
            .args(["-fsyntax-only", "-Wshadow", "-Wconversion", "-x", language])
            .arg(root().join("include/rungmq.h")));
    }
}

#[test]
fn a_cpp_program_links_and_runs() {
    run(&mut Program::new(Build::Plain, "c++11", &["ffi-tests/c/from_cpp.cpp"]).command());
}

#[test]
fn the_archive_exports_just_the_functions_of_the_header() {
    let symbols = run(Command::new("readelf").arg("-Ws").arg(Build::Plain.archive()));
    let exported: BTreeSet<&str> = symbols
        .lines()
        .filter(|line| line.contains(" GLOBAL ") && !line.contains(" UND "))
        .filter_map(|line| line.split_whitespace().last())
        .filter(|name| name.starts_with("rungmq_"))
        .collect();
    assert!(exported.contains("rungmq_client_poll"));
    assert_eq!(exported, functions());
}

#[test]
fn the_tests_without_a_broker_name_every_function() {
    let tests = [
        "arguments",
        "handle",
        "values",
        "scripted",
        "app",
        "bridge",
        "broker",
        "payloads",
        "sparkplug",
        "spool",
    ]
    .map(|name| fs::read_to_string(root().join(format!("ffi-tests/c/{name}.c"))).unwrap())
    .concat();
    let words: BTreeSet<&str> = tests.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let is_untested = |name: &&str| !words.contains(name);
    assert_eq!(functions().into_iter().filter(is_untested).collect::<Vec<_>>(), [""; 0]);
}
