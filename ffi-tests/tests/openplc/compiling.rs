//! What the glue must do that no scan against a broker shows.

use std::fs;
use std::path::Path;
use std::process::Command;

use openplc_plugin::catalog;
use rungmq::plc::ErrorId;

use crate::program::{command, run};
use crate::source::{Source, generated};
use crate::stand_ins;
use crate::target::{WARNINGS, fresh_folder, sources};

fn compiler(program: &str, folder: &Path) -> Command {
    let mut compiler = command(program);
    compiler
        .args(WARNINGS)
        .args(["-I.", "-I"])
        .arg(sources().join("stand_ins"))
        .current_dir(folder);
    compiler
}

#[test]
fn v3_starts_once_for_files_of_c_and_cpp_and_only_for_a_block() {
    let folder = fresh_folder("v3-start");
    fs::write(folder.join("rungmq_glue.h"), generated("v3/rungmq_glue.h")).unwrap();
    let file = sources().join("v3_start.c");
    run(compiler("gcc", &folder).args(["-std=gnu99", "-c", "-o", "c.o"]).arg(&file));
    run(compiler("g++", &folder).args(["-std=gnu++11", "-o", "program", "c.o"]).arg(&file));

    let program = || command(folder.join("program"));
    assert_eq!(run(&mut program()), "exit");
    assert_eq!(run(program().arg("blocks")), "start, call, ENO 0, call, ENO 0, exit, stop 7");
}

#[test]
fn on_a_board_the_broker_says_that_it_needs_linux() {
    let folder = fresh_folder("board-broker");
    fs::write(folder.join("rungmq_glue.h"), generated("v3/rungmq_glue.h")).unwrap();
    let file = sources().join("board_broker.c");
    run(compiler("gcc", &folder).args(["-std=gnu99", "-U__linux__", "-o", "program"]).arg(file));
    let error = ErrorId::NeedsLinux;
    assert_eq!(run(&mut command(folder.join("program"))), format!("1 {} {error}", error as u16));
}

#[test]
fn both_glues_compile_for_an_avr_where_an_lreal_block_is_the_real_one() {
    // An AVR has no struct of over 32 kB, so these cannot share a program.
    compile_for_an_avr(|name| name.starts_with("MQTT_"));
    compile_for_an_avr(|name| name.starts_with("SPB_W"));
    compile_for_an_avr(|name| !name.starts_with("MQTT_") && !name.starts_with("SPB_W"));
}

fn compile_for_an_avr(is_chosen: fn(&str) -> bool) {
    let (folder, mut source) = (fresh_folder("avr"), Source::every_block());
    for task in &mut source.tasks {
        task.instances.retain(|(_, it)| is_chosen(it));
        // For the same reason, of the blocks that need Linux only one has an instance.
        task.instances.retain(|(_, it)| !it.starts_with("MQTT_BR") || it == "MQTT_BRIDGE_MAP");
    }
    stand_ins::strucpp(&source, &folder);
    stand_ins::matiec(&source, &folder);

    // Each signature becomes an assertion of what the chip would pass.
    let mut blocks = catalog::blocks();
    blocks.retain(|it| is_chosen(&it.name) && !it.is_service);
    let signature = |name: &str| blocks.iter().find(|it| it.name == name).unwrap().signature;
    let mut code = fs::read_to_string(folder.join("configuration.cpp")).unwrap();
    let calls =
        code.split("= RUNGMQ_CALL(").skip(1).map(|rest| rest.split_once(", pins)").unwrap().0);
    let assertions: Vec<String> = (calls.zip(&blocks))
        .map(|(passed, block)| (passed, signature(&block.name.replace("LREAL", "REAL"))))
        .map(|(passed, expected)| format!("static_assert({passed} == {expected}UL, \"\");\n"))
        .collect();
    assert_eq!(assertions.len(), blocks.len());
    code += &assertions.concat();
    fs::write(folder.join("configuration.cpp"), code).unwrap();

    for standard in ["-std=gnu++11", "-std=gnu++17"] {
        let files = ["configuration.cpp", "programs.cpp", "Res0.c"];
        run(compiler("avr-g++", &folder)
            .args([standard, "-mmcu=atmega2560", "-Os", "-c"])
            .args(files));
    }
}
