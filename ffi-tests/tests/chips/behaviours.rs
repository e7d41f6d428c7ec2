//! The client, and the device with its bindings and poller, work on every chip. The broker
//! works on every one that has the RAM.

use crate::chip::*;
use crate::firmware::{Part, check};

fn pass_on(chips: &[&'static Chip]) {
    for chip in chips {
        println!("{}", chip.name);
        check(chip, Part::Client);
        check(chip, Part::App);
        if !matches!(chip.board, Board::Mega) {
            check(chip, Part::Broker);
        }
    }
}

#[test]
fn pass_on_an_atmega2560() {
    pass_on(&[&ATMEGA2560]);
}

#[test]
fn pass_on_a_cortex_m0() {
    pass_on(&[&M0, &STM32F0]);
}

#[test]
fn pass_on_a_cortex_m3() {
    pass_on(&[&M3]);
}

#[test]
fn pass_on_a_cortex_m4_with_either_float_convention() {
    pass_on(&[&M4, &M4_HARD]);
}

#[test]
fn pass_on_a_cortex_m7_with_each_float_convention() {
    pass_on(&[&M7, &M7_SOFTFP, &M7_HARD, &IMXRT1062]);
}

#[test]
fn pass_on_a_cortex_m33() {
    pass_on(&[&M33]);
}

#[test]
fn pass_on_risc_v() {
    pass_on(&[&RV32IMC, &RV32IMAC]);
}

#[test]
fn pass_on_an_xtensa() {
    pass_on(&[&ESP32, &ESP32S3]);
}

#[test]
fn a_sparkplug_node_and_host_pass_on_each_kind_of_chip() {
    for chip in [&M4, &M0, &RV32IMC, &ESP32, &ATMEGA2560] {
        println!("{}: a stack of {} bytes", chip.name, check(chip, Part::Sparkplug));
    }
}
