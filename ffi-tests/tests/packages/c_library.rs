//! `make install`, and C programs that find the library through pkg-config and CMake.

use std::env::consts::ARCH;
use std::fs;
use std::process::Command;
use std::sync::Once;

use crate::outside::{Outside, assert_names_in_notices, released, version};
use crate::program::{attempt, command, root, run};
use crate::support::mosquitto::Mosquitto;
use crate::support::port::ReservedPort;

/// Runs a task for /opt/mq under the folder `staged files`, and builds nothing again.
fn make(outside: &Outside, task: &str) -> Command {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| drop(run(command("make").arg("library"))));
    let mut make = command("make");
    make.args([task, "--old-file=library", "--old-file=command", "PREFIX=/opt/mq"]);
    make.arg(format!("DESTDIR={}", outside.path("staged files").display()));
    make
}

/// The library is installed, and then moved to `moved`. `program.c` is the scan loop example.
fn installed_and_moved(lib: &str) -> Outside {
    let outside = Outside::new();
    run(make(&outside, "install-library").arg(format!("LIBDIR=/opt/mq/{lib}")));
    fs::rename(outside.path("staged files/opt/mq"), outside.path("moved")).unwrap();
    fs::copy(root().join("examples/scan_loop.c"), outside.path("program.c")).unwrap();
    outside
}

fn assert_exchanges_messages(outside: &Outside, program: &str) {
    let broker = Mosquitto::start();
    let port = broker.port().to_string();
    let output = run(outside.command(outside.path(program)).args(["127.0.0.1", &port]));
    assert!(output.contains("5 of 5 readings came back"), "{output}");
}

/// The example of the manual that holds this text.
fn example(language: &str, text: &str) -> &'static str {
    let page = include_str!("../../../docs/installing.md");
    let fence = format!("```{language}\n");
    let mut blocks = page.split(&fence).skip(1).map(|it| it.split("```").next().unwrap());
    blocks.find(|block| block.contains(text)).unwrap()
}

#[test]
fn a_program_builds_through_pkg_config() {
    let outside = installed_and_moved("lib/of-this-cpu");
    let shell = |script: &str| {
        let folder = outside.path("moved/lib/of-this-cpu/pkgconfig");
        run(outside.command("sh").args(["-ec", script]).env("PKG_CONFIG_LIBDIR", folder))
    };
    assert_eq!(shell("pkg-config --modversion rungmq").trim_end(), version());
    shell(example("sh", "pkg-config"));
    assert_exchanges_messages(&outside, "program");
}

#[test]
fn a_program_builds_through_cmake_for_a_compatible_version_alone() {
    let outside = installed_and_moved("lib");
    let configure = |project: &str| {
        outside.write("CMakeLists.txt", project);
        let prefix = format!("-DCMAKE_PREFIX_PATH={}", outside.path("moved").display());
        attempt(outside.command("cmake").args(["-S.", "-Bbuilt", &prefix]))
    };
    let project = example("cmake", "find_package");
    configure(project).unwrap();
    run(outside.command("cmake").args(["--build", "built"]));
    assert_exchanges_messages(&outside, "built/program");

    let wanted = project.split("find_package(rungmq ").nth(1).unwrap().split(' ').next().unwrap();
    for other in ["0.0.1", &format!("{wanted}.99"), "99"] {
        let refusal = configure(&project.replace(&format!(" {wanted} "), &format!(" {other} ")));
        assert!(refusal.unwrap_err().contains("considered but not accepted"), "{other}");
    }
}

#[test]
fn uninstalling_leaves_only_the_files_of_others() {
    let outside = Outside::new();
    outside.write("staged files/opt/mq/lib/pkgconfig/other.pc", "");
    run(&mut make(&outside, "install-library"));
    assert_eq!(outside.files_in("staged files").len(), 6);
    run(&mut make(&outside, "uninstall"));
    assert_eq!(outside.files_in("staged files"), ["opt/mq/lib/pkgconfig/other.pc"]);
}

#[test]
fn a_relative_prefix_is_refused() {
    let outside = Outside::new();
    let refusal = attempt(make(&outside, "install-library").arg("PREFIX=here")).unwrap_err();
    assert!(refusal.contains("must start with a slash"), "{refusal}");
    assert_eq!(outside.files_in("."), [""; 0]);
}

#[test]
#[ignore = "make package-check"]
fn the_whole_installation_serves_and_is_what_the_release_holds() {
    let (outside, port) = (Outside::new(), ReservedPort::new());
    run(&mut make(&outside, "install"));
    let broker = ["broker", "--data-dir", "data", "--listen", &port.address().to_string()];
    outside.assert_serves(&outside.path("staged files/opt/mq/bin/rungmq"), &broker, &port, &[]);

    outside.unpack(&released(&format!("-linux-{ARCH}.tar.gz")), "unpacked");
    run(outside.command("diff").args(["-r", "--exclude=doc", "unpacked", "staged files/opt/mq"]));
    assert_names_in_notices(&outside.path("unpacked/share/doc/rungmq"), "clap");

    run(&mut make(&outside, "uninstall"));
    assert_eq!(outside.files_in("staged files"), [""; 0]);
}
