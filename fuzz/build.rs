//! Compiles the C of `c_calls`.

fn main() {
    println!("cargo::rerun-if-changed=c");
    println!("cargo::rerun-if-changed=../include/rungmq.h");
    let mut build = cc::Build::new();
    let sources = ["arguments", "calls", "plant", "sparkplug", "spool"];
    build.include("../include").files(sources.map(|name| format!("c/{name}.c")));
    if std::env::var("CARGO_CFG_SANITIZE").is_ok_and(|sanitizer| sanitizer == "address") {
        build.flag("-fsanitize=address");
    }
    build.warnings_into_errors(true).compile("calls");
}
