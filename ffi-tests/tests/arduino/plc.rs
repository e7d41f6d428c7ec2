//! The OpenPLC blocks on a board: their glue, over `RungMQPlc.h`.

use std::fs;
use std::path::PathBuf;

use crate::compiling::{assert_refused, avr, check};
use crate::glue;
use crate::library::{Core, fresh, sources};
use crate::mega::Sketch;
use crate::on_the_host::program;
use crate::program::{command, run};

fn folder_with_glue(name: &str) -> PathBuf {
    let folder = fresh(name);
    glue::write(&folder);
    folder
}

#[test]
fn profiles_choose_the_transport_and_tls_is_never_plain_text() {
    let include = format!("-I{}", folder_with_glue("plc-glue").display());
    program(Core::Any, "plc", &[&include])("");
}

/// It is not run, since its stack needs more than the RAM that is left.
#[test]
fn the_smallest_program_links_for_a_mega() {
    let folder = folder_with_glue("plc-mega");
    fs::copy(sources().join("Plc/program.c"), folder.join("program.c")).unwrap();
    let sketch = Sketch::with_files(&sources().join("Plc/Plc.ino"), Some(&folder));
    let symbols = run(command("avr-nm").arg(sketch.image()));
    assert!(symbols.contains("rungmq_plc_call") && !symbols.contains("malloc"));
    println!("{}", run(command("avr-size").args(["-C", "--mcu=atmega2560"]).arg(sketch.image())));
}

#[test]
fn a_mega_without_more_ram_is_told_so() {
    let code = "#define RUNGMQ_PLC_OWN_TRANSPORT\n#include <RungMQPlc.h>";
    assert_refused(avr("atmega2560"), code, "Select a 32-bit board");
}

#[test]
fn each_default_transport_compiles_alone_and_beside_the_editor_s_network() {
    for core in [Core::Any, Core::Esp32, Core::Mbed] {
        for network in ["", "#define MBTCP_ETHERNET\n"] {
            let code = format!("{network}#include <RungMQPlc.h>");
            check(core.compiler(), &code).unwrap_or_else(|said| panic!("{said}"));
        }
    }
    let wifi = "#define MBTCP_WIFI\n#include <RungMQPlc.h>";
    for core in [Core::Esp32, Core::Mbed] {
        check(core.compiler(), wifi).unwrap_or_else(|said| panic!("{said}"));
    }
    assert_refused(Core::Any.compiler(), wifi, "Define RUNGMQ_PLC_OWN_TRANSPORT");
}

#[test]
fn capacities_that_cannot_work_are_compile_errors() {
    for (capacity, advice) in [
        ("BLOCKS 0", "RUNGMQ_PLC_BLOCKS must be 1 to"),
        ("TEXT_BYTES 63", "RUNGMQ_PLC_TEXT_BYTES must be 64 to"),
        ("NODE 1", "must be below RUNGMQ_PLC_CONNECTIONS"),
        ("QUEUE_SLOTS 1", "RUNGMQ_PLC_QUEUE_SLOTS must be 2 to"),
    ] {
        let code = format!("#define RUNGMQ_PLC_{capacity}\n#include <RungMQPlc.h>");
        assert_refused(Core::Any.compiler(), &code, advice);
    }
}
