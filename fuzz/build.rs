//! Compiles the C of `c_calls` and the C++ of `lan`.

const ARDUINO: &str = "../arduino-library/src";
const MODELS: &str = "../ffi-tests/arduino";

fn main() {
    for path in ["c", "../include/rungmq.h", ARDUINO, MODELS] {
        println!("cargo::rerun-if-changed={path}");
    }
    let mut calls = cc::Build::new();
    calls.include("../include").warnings_into_errors(true);
    let mut lan = calls.clone();
    let sources = ["arguments", "calls", "plant", "sparkplug", "spool"];
    calls.files(sources.map(|name| format!("c/{name}.c")));
    lan.cpp(true).includes([ARDUINO, MODELS, &format!("{MODELS}/cores/any")]).file("c/lan.cpp");
    lan.files(["bus", "sockets"].map(|name| format!("{MODELS}/wiznet/{name}.cpp")));
    if std::env::var("CARGO_CFG_SANITIZE").is_ok_and(|sanitizer| sanitizer == "address") {
        calls.flag("-fsanitize=address");
        // Here the C++ is what is tested, and only Clang can report its edges to libFuzzer.
        lan.compiler("clang++").flag("-fsanitize=address,fuzzer-no-link");
    }
    calls.compile("calls");
    lan.compile("lan");
}
