//! The PLC blocks work on each kind of chip that has the RAM for all of them at once.

use tempfile::TempDir;

use crate::chip::*;
use crate::firmware::Firmware;
use crate::footprint::sections_of;
use crate::glue;

fn work_on(chip: &Chip) {
    let folder = TempDir::new().unwrap();
    glue::write(folder.path());
    // Or the STRINGs of all behaviours would be on the stack at once.
    let options = "-fno-inline-functions-called-once -Wl,--defsym=ram_bytes=64K";
    let sources = format!("plc.c modem.c {options} -I{}", folder.path().display());
    let firmware = Firmware::link(chip, &sources);
    let ([code, data, _], printed) = (sections_of(&firmware.image()), firmware.run(&[]));
    let peak = printed.split_once("peak stack: ").expect(&printed).1;
    print!("{}: flash {}, peak stack {peak}", chip.name, code + data);
}

#[test]
fn every_family_works_on_a_cortex_m4_with_either_float_convention() {
    work_on(&M4);
    work_on(&M4_HARD);
}

#[test]
fn every_family_works_on_the_other_larger_cortex_m() {
    [&M3, &M7_HARD, &M33].into_iter().for_each(work_on);
}

#[test]
fn every_family_works_on_risc_v_with_atomics_and_without() {
    work_on(&RV32IMAC);
    work_on(&RV32IMC);
}

#[test]
fn every_family_works_on_an_xtensa() {
    work_on(&ESP32);
}
