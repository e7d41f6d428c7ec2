//! The crate, packaged and from Git.

use std::fs;
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::path::Path;

use crate::outside::{Outside, released};
use crate::program::{command, root, run};
use crate::support::mosquitto::Mosquitto;
use crate::support::port::ReservedPort;

/// That of the checkout, where the dependencies are already compiled.
fn target_dir() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

#[test]
fn the_crate_holds_its_sources_and_its_manual_and_no_more() {
    let list = run(command("cargo").args(["package", "--locked", "--allow-dirty", "--list"]));
    let files = Vec::from_iter(list.lines());
    let lib = include_str!("../../../src/lib.rs");
    let pages = lib.split("include_str!(\"../").skip(1).map(|it| it.split('"').next().unwrap());
    for needed in pages.chain(["src/daemon/mod.rs", "LICENSE-MIT", "LICENSE-APACHE"]) {
        assert!(files.contains(&needed), "{needed} is missing");
    }
    for (folder, _) in files.iter().filter_map(|file| file.split_once('/')) {
        assert!(["docs", "examples", "include", "src"].contains(&folder), "{folder}");
    }
}

#[test]
#[ignore = "make package-check"]
fn a_no_std_program_on_the_packaged_crate_gets_its_message_back() {
    let outside = Outside::new();
    outside.unpack(&released(".crate"), "rungmq");
    run(outside.command("cp").arg("-R").arg(root().join("ffi-tests/no-std/.")).arg("."));
    let cargo = |task: &[&str]| {
        let mut cargo = outside.command("cargo");
        cargo.args(task).args(["--release", "--config", "patch.crates-io.rungmq.path='rungmq'"]);
        run(cargo.arg("--target-dir").arg(target_dir()))
    };
    cargo(&["check", "--target", "thumbv7em-none-eabi"]);
    cargo(&["build"]);

    let broker = Mosquitto::start();
    let socket = TcpStream::connect(("127.0.0.1", broker.port())).unwrap();
    socket.set_nonblocking(true).unwrap();
    run(outside.command(target_dir().join("release/no-std")).stdin(OwnedFd::from(socket)));
}

/// This takes the last commit, without any changes since.
#[test]
#[ignore = "make package-check"]
fn cargo_installs_the_command_from_git() {
    let (outside, port) = (Outside::new(), ReservedPort::new());
    let url = format!("file://{}", fs::canonicalize(root()).unwrap().display());
    // Cargo cannot tell the clone from the checkout, and would install the checkout's build. So it
    // gets a copy of the compiled dependencies alone.
    let target = outside.path("target");
    fs::create_dir(&target).unwrap();
    run(outside.command("cp").arg("-a").arg(target_dir().join("release")).arg(&target));
    run(command("cargo").args(["clean", "--release", "-p", "rungmq", "--target-dir"]).arg(&target));

    let mut install = outside.command("cargo");
    install.args(["install", "--locked", "--git", &url, "rungmq", "--root", "."]);
    let output = install.arg("--target-dir").arg(&target).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("Compiling rungmq "), "{said}");
    let broker = ["broker", "--data-dir", "data", "--listen", &port.address().to_string()];
    outside.assert_serves(&outside.path("bin/rungmq"), &broker, &port, &[]);
}
