//! The archives for Linux on Arm, under qemu-user, with C programs that the host runs too.

use std::env::consts::ARCH;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::chip::command_line;
use crate::program::{cache, command, root, run};
use crate::support::certificates::Certificates;
use crate::support::mosquitto::Mosquitto;
use crate::symbols::{Symbols, declared};

/// One of the scripts that build for Linux, with its first argument. Builds for another processor
/// have a folder of their own, or they would wait for the host's. They are not optimised, since that
/// would take minutes.
pub fn script(name: &str, cpu: &str) -> Command {
    let mut script = command(root().join("scripts").join(name));
    if cpu != ARCH {
        script.env("CARGO_TARGET_DIR", cache("linux"));
        script.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        // Nothing is inlined then, and binutils would take minutes over a section for each function.
        script.env("RUSTFLAGS", "-Zfunction-sections=no").env("RUSTC_BOOTSTRAP", "1");
    }
    script.arg(cpu);
    script
}

fn works(cpu: &str, triplet: &str, qemu: &str) {
    let archive = run(&mut script("linux-archive", cpu));
    let archive = Path::new(archive.trim_end());
    assert_eq!(Symbols::of(archive).exported, declared());

    let folder = TempDir::new().unwrap();
    let link = |name: &str| {
        let program = folder.path().join(name);
        run(command_line(&format!("{triplet}-gcc -std=c99 -O1 -Iinclude"))
            .args(["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wl,--wrap=ioctl"])
            .args([name, "rig", "peer", "qemu_user"].map(|name| format!("ffi-tests/c/{name}.c")))
            .arg(archive)
            .arg("-o")
            .arg(&program));
        move |version: &str, port: u16| {
            let mut emulator = command_line(&format!("timeout 300 {qemu} -L /usr/{triplet}"));
            emulator.arg(&program).args([version, &port.to_string()]);
            emulator
        }
    };
    let (exchange, device) = (link("exchange"), link("device"));
    let certificates = Certificates::new();
    let broker = || Mosquitto::options().tls(&certificates).line("set_tcp_nodelay true").start();
    run(&mut exchange("3.1.1", broker().port()));
    run(exchange("5.0", broker().tls_port()).arg(&certificates.ca));
    run(&mut device("5.0", broker().port()));
}

#[test]
fn tcp_and_tls_work_on_aarch64() {
    works("aarch64", "aarch64-linux-gnu", "qemu-aarch64");
}

#[test]
fn tcp_and_tls_work_on_armv7() {
    works("armv7", "arm-linux-gnueabihf", "qemu-arm");
}
