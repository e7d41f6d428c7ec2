//! The libraries of the OpenPLC package, on each processor. They come from the same builds by Cargo
//! as the archives of `linux.rs`.

use std::fs;

use tempfile::TempDir;

use crate::chip::command_line;
use crate::program::{root, run};
use crate::support::certificates::Certificates;
use crate::support::mosquitto::Mosquitto;
use crate::symbols::Symbols;
use crate::{glue, linux};

const LIBRARY: &str = "librungmq_openplc.so";
const OBJECT: &str = "zz_rungmq.o";
/// install.sh links the library anew for a glibc that is older.
const NEWEST_GLIBC: u32 = 34;

fn work(cpu: &str, triplet: &str, emulator: &str) {
    let folder = TempDir::new().unwrap();
    let inside = |line: &str| {
        let mut command = command_line(line);
        run(command.current_dir(&folder).env("RUNGMQ_PROFILES", folder.path()))
    };
    run(linux::script("openplc-library", cpu).arg(folder.path()));

    let exports = ["call", "start", "stop"].map(|name| format!("rungmq_openplc_{name}"));
    let object = Symbols::of(&folder.path().join(OBJECT));
    assert_eq!(object.exported, exports.clone().into());
    // OpenPLC v3 links no libdl, which glibc had apart before 2.34.
    assert!(!object.needed.contains("dlsym") && !object.needed.contains("dlopen"));
    let shared = inside(&format!("{triplet}-nm -D --defined-only --format=just-symbols {LIBRARY}"));
    assert_eq!(shared.lines().collect::<Vec<_>>(), exports);
    let headers = inside(&format!("readelf -Wdl --version-info {LIBRARY}"));
    assert!(headers.contains("Flags: NOW NODELETE") && !headers.contains("RWE"), "{headers}");
    let minor = |rest: &str| rest.split(['.', ' ', ')']).next().unwrap().parse::<u32>().unwrap();
    assert!(headers.split("GLIBC_2.").skip(1).map(minor).max().unwrap() <= NEWEST_GLIBC);

    glue::write(folder.path());
    fs::copy(root().join("ffi-tests/openplc/round_trip.c"), folder.path().join("main.c")).unwrap();
    let gcc = format!("{triplet}-gcc -std=gnu99 -Wall -Wextra -Werror main.c");
    inside(&format!("{gcc} {OBJECT} -pthread -lrt -o linked"));
    inside(&format!("{gcc} {LIBRARY} -Wl,-rpath,$ORIGIN -o loading"));

    let certificates = Certificates::new();
    for program in ["linked", "loading"] {
        let broker = Mosquitto::options().tls(&certificates).start();
        let (port, ca) = (broker.tls_port(), &certificates.ca);
        let profile = format!("host = '127.0.0.1'\nport = {port}\nca = {ca:?}\n");
        fs::write(folder.path().join("plant.toml"), profile).unwrap();
        assert_eq!(inside(&format!("timeout 300 {emulator} ./{program}")), "-71.3");
    }
}

#[test]
fn both_carry_a_value_over_tls_on_x86_64() {
    work("x86_64", "x86_64-linux-gnu", "");
}

#[test]
fn both_carry_a_value_over_tls_on_aarch64() {
    work("aarch64", "aarch64-linux-gnu", "qemu-aarch64 -L /usr/aarch64-linux-gnu");
}

#[test]
fn both_carry_a_value_over_tls_on_armv7() {
    work("armv7", "arm-linux-gnueabihf", "qemu-arm -L /usr/arm-linux-gnueabihf");
}
