//! What must compile, and what must not.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::library::{Core, files_in, library, sources};
use crate::program::{attempt, root, run};

pub fn check(mut compiler: Command, code: &str) -> Result<String, String> {
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("sketch.cpp");
    fs::write(&source, code).unwrap();
    attempt(compiler.arg("-fsyntax-only").arg(source))
}

/// avr-g++ with the real core's headers.
pub fn avr(chip: &str) -> Command {
    let core = "/usr/share/arduino/hardware/arduino/avr";
    let mut compiler = Command::new("avr-g++");
    compiler.args(["-std=gnu++11", "-Os", "-DF_CPU=16000000", &format!("-mmcu={chip}")]);
    compiler.args(["cores/arduino", "variants/mega"].map(|it| format!("-I{core}/{it}")));
    compiler.arg("-I").arg(library().join("src"));
    compiler
}

#[track_caller]
pub fn assert_refused(compiler: Command, code: &str, advice: &str) {
    let said = check(compiler, code).expect_err(code);
    assert!(said.contains(advice), "{said}");
}

#[test]
fn every_example_compiles_for_its_core() {
    assert!(library().join("examples/FirstMessage").is_dir());
    for folder in files_in(library().join("examples")) {
        // The IDE finds a sketch only under its folder's name.
        let file = folder.join(folder.file_name().unwrap()).with_extension("ino");
        let code = fs::read_to_string(&file).unwrap();
        run(Core::of(&code).compiler().args(["-fsyntax-only", "-xc++"]).arg(&file));

        let name = format!("Sketch::example({:?})", folder.file_name().unwrap());
        let is_for_a_mega = matches!(Core::of(&code), Core::Any);
        assert!(!is_for_a_mega || include_str!("on_a_mega.rs").contains(&name), "no {name}");
    }
}

/// A block with `#include` is a whole sketch. Any other is compiled after `manual.h`, in a
/// namespace of its own if it defines functions, and otherwise as the body of a function.
#[test]
fn every_block_of_the_manual_compiles() {
    let mut fragments = format!("#include {:?}\n", sources().join("manual.h"));
    let mut count = 0;
    let pages = files_in(root()).chain(files_in(root().join("docs")));
    for page in pages.filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```cpp\n").skip(1).map(|it| it.split("```").next().unwrap()) {
            count += 1;
            if block.contains("#include") {
                check(Core::of(block).compiler(), block).unwrap_or_else(|said| panic!("{said}"));
            } else if block.contains("void ") {
                fragments += &format!("namespace block{count} {{\n{block}}}\n");
            } else {
                fragments += &format!("void block{count}() {{\n{block}}}\n");
            }
        }
    }
    assert!(count > 0, "no page has a C++ block");
    check(Core::Any.compiler(), &fragments).unwrap_or_else(|said| panic!("{said}"));
}

#[test]
fn capacities_that_cannot_fit_are_compile_errors() {
    for (declaration, advice) in [
        ("rungmq::Device<2048> it;", "This Device cannot fit the RAM"),
        ("rungmq::Device<65536 + 128> it;", "This Device cannot fit the RAM"),
        ("rungmq::Device<63> it;", "MessageBytes must be at least 64"),
        ("rungmq::Device<128, 2, 0> it;", "QueueSlots must be 1 to"),
        ("rungmq::Device<128, 2, 4, 100> it;", "QueueBytes must be at least MessageBytes"),
        ("rungmq::Device<> d; rungmq::Bindings<0> it(d);", "Count must be 1 to"),
        ("rungmq::Device<> d; rungmq::Bindings<500> it(d);", "These Bindings cannot fit the RAM"),
        ("rungmq::Device<> d; rungmq::Poller<500> it(d);", "This Poller cannot fit the RAM"),
        ("rungmq::Bridge<> it;", "This Bridge cannot fit the RAM"),
        ("rungmq::Spool<4096> it;", "This Spool cannot fit the RAM"),
        ("rungmq::Device<> d; rungmq::SparkplugNode<30> it(d);", "SparkplugNode cannot fit"),
        ("rungmq::Device<> d; rungmq::SparkplugHost<60> it(d);", "SparkplugHost cannot fit"),
        ("rungmq::Json<1> it;", "its two braces"),
    ] {
        assert_refused(
            avr("atmega2560"),
            &format!("#include <RungMQSparkplug.h>\n{declaration}"),
            advice,
        );
    }
}

#[test]
fn pubsubclients_retained_flag_is_not_taken_for_a_length() {
    let code =
        "#include <RungMQ.h>\nvoid f(rungmq::Device<> &it) { it.publish(\"t\", \"on\", true); }";
    assert_refused(avr("atmega2560"), code, "deleted");
}

#[test]
fn an_unsupported_board_is_told_what_to_do() {
    let sketch = "#include <RungMQ.h>";
    assert_refused(avr("atmega328p"), sketch, "Select an Arduino Mega 2560");
    assert_refused(avr("atmega2560"), "#include <RungMQLwip.h>", "use rungmq::ClientTransport");
    assert_refused(avr("atmega2560"), "#include <RungMQMbed.h>", "use rungmq::ClientTransport");
    assert_refused(avr("atmega2560"), "#include <RungMQBroker.h>", "too little RAM for a broker");
    for (board, advice) in [
        ("-DARDUINO_ARCH_ESP8266", "no core for this board"),
        ("-DARDUINO_ARCH_ESP32", "no core for this ESP32"),
        ("-DTEENSYDUINO", "Select a Teensy 4"),
    ] {
        let mut compiler = Core::Any.compiler();
        compiler.args(["-URUNGMQ_OWN_CORE", board]);
        assert_refused(compiler, sketch, advice);
    }
}
