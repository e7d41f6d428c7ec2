//! The Arduino zip and the OpenPLC package of a release, in scenarios of their own test binaries.

use std::env::consts::ARCH;
use std::path::Path;

use crate::outside::{Outside, assert_names_in_notices, released};
use crate::program::{command, run};

fn assert_passes(binary: &str, test: &str, count: usize, (name, folder): (&str, &Path)) {
    let task = [format!("test-{binary}"), format!("ONLY={test}")];
    let output = run(command("make").args(task).env(name, folder));
    assert!(output.contains(&format!("ok. {count} passed")), "{output}");
}

#[test]
#[ignore = "make package-check"]
fn the_arduino_zip_runs_its_first_example_on_a_mega() {
    let outside = Outside::new();
    run(outside.command("unzip").arg(released("-arduino.zip")));
    let library = outside.path("RungMQ");
    assert_names_in_notices(&library, "thiserror");

    // In a release these two come from Espressif's Rust, whose output no other test sees.
    for chip in ["esp32", "esp32s3"] {
        let archive = library.join(format!("src/{chip}/librungmq.a"));
        let symbols =
            run(command("readelf").args(["--wide", "--file-header", "--syms"]).arg(archive));
        assert!(symbols.contains("Xtensa") && symbols.contains(" rungmq_client_poll\n"), "{chip}");
        assert!(!symbols.contains("rungmq_has_a_panic_path"), "{chip} can panic");
    }
    assert_passes("arduino", "the_first_example_outlives", 1, ("ARDUINO_LIBRARY", &library));
}

#[test]
#[ignore = "make package-check"]
fn the_openplc_package_installs_and_exchanges_messages_in_both_runtimes() {
    let outside = Outside::new();
    let package = outside.unpack(&released("-openplc.tar.gz"), "package");
    assert_names_in_notices(&package, "rustls");
    for file in ["lib/ieclib.txt", "core/lib/iec_std_FB.h"] {
        outside.write(&format!("root/opt/OpenPLC_v3/webserver/{file}"), "");
    }
    let mut installer = outside.command(package.join("install.sh"));
    run(installer.env("DESTDIR", outside.path("root")).env_remove("PREFIX"));

    // The scenarios take these from the package.
    for (packed, installed) in [
        (format!("lib/{ARCH}/librungmq_openplc.so"), "usr/local/lib/librungmq_openplc.so"),
        (format!("lib/{ARCH}/zz_rungmq.o"), "opt/OpenPLC_v3/webserver/core/zz_rungmq.o"),
        ("v3/rungmq_glue.h".into(), "opt/OpenPLC_v3/webserver/core/lib/rungmq_glue.h"),
    ] {
        run(outside.command("cmp").arg(package.join(packed)).arg(format!("root/{installed}")));
    }
    assert_passes("openplc", "stand_in::messages_go_out", 2, ("OPENPLC_PACKAGE", &package));
}
