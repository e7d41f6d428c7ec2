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

/// Whether a struct starts with its size, or a function takes that straight after it.
fn has_a_size(name: &str, code: &str) -> bool {
    let takes_size = |after: &str| {
        let next = after.split([',', ')']).nth(1);
        matches!(next, Some(" size_t size" | " size_t state_size"))
    };
    code.contains(&format!("struct {name} {{ uint32_t size;"))
        || code.split(&format!(" {name} *")).skip(1).any(takes_size)
}

#[test]
fn the_manual_lists_as_frozen_just_the_structs_that_have_no_size() {
    let lines = HEADER.lines().filter(|line| !line.trim_start().starts_with("//"));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    let code = words.join(" ");
    let sizeless: BTreeSet<&str> = words
        .windows(3)
        .filter(|it| matches!(it, ["struct" | "union", _, "{"]) && !has_a_size(it[1], &code))
        .filter_map(|it| it[1].strip_prefix("rungmq_"))
        .collect();
    let (_, table) = include_str!("../../../docs/c.md").split_once("| Frozen |").unwrap();
    let rows = table.lines().skip(2).take_while(|line| line.starts_with('|'));
    let listed: BTreeSet<&str> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
    assert_eq!(sizeless, listed);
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
