//! The OpenPLC blocks on a board: their glue, over `RungMQPlc.h`.

use std::fs;
use std::path::PathBuf;

use crate::compiling::{assert_refused, avr, check};
use crate::glue;
use crate::library::{Core, fresh, sources};
use crate::mega::{Sketch, publish, subscribe};
use crate::on_the_host::program;
use crate::support::mosquitto::Mosquitto;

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

#[test]
fn a_small_program_runs_on_a_mega_with_the_defaults() {
    let folder = folder_with_glue("plc-mega");
    fs::copy(sources().join("Plc/program.c"), folder.join("program.c")).unwrap();
    let sketch = Sketch::with_files(&sources().join("Plc/Plc.ino"), Some(&folder));
    let broker = Mosquitto::start();
    let mut seen = subscribe(&broker, "tank/level");
    let mega = sketch.run(5500, &broker);
    assert_eq!(seen.next_line(), "tank/level 2.5");
    publish(&broker, "tank/setpoint", &["-r", "-m", "35.65"]);
    assert_eq!(seen.next_line(), "tank/level 71.3");

    let measured = mega.power_off();
    println!("Arduino Mega, three PLC blocks: {measured:?}");
    assert!(measured.static_ram + measured.peak_stack < 8192, "{measured:?}");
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
        ("BLOCKS 8", "cannot fit the RAM"),
        ("BLOCKS 128", "cannot fit the RAM"),
        ("BLOCKS 0", "RUNGMQ_PLC_BLOCKS must be 1 to"),
        ("TEXT_BYTES 63", "RUNGMQ_PLC_TEXT_BYTES must be 64 to"),
        ("QUEUE_SLOTS 1", "RUNGMQ_PLC_QUEUE_SLOTS must be 2 to"),
    ] {
        let code = format!(
            "#define RUNGMQ_PLC_OWN_TRANSPORT\n#define RUNGMQ_PLC_{capacity}\n#include <RungMQPlc.h>"
        );
        assert_refused(avr("atmega2560"), &code, advice);
    }
}
