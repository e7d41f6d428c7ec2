//! A spool and its forwarder on each kind of chip, and what they add to a client's firmware.

use crate::chip::{ATMEGA2560, Chip, ESP32, M0, M4};
use crate::firmware::Firmware;
use crate::footprint::{assert_within, memory, sections};

const HEADINGS: [&str; 4] =
    ["Flash, spool", "Flash, with forwarder", "RAM, both", "RAM, constants"];

/// The most bytes that each may take, in the order of the headings.
#[rustfmt::skip]
static LIMITS: [(&Chip, [u32; 4]); 3] = [
    (&M0,         [13_400, 21_700, 1_400,   0]),
    (&M4,         [12_000, 19_600, 1_400,   0]),
    (&ATMEGA2560, [44_200, 63_400, 1_320, 200]),
];

fn measure(chip: &'static Chip) -> [u32; 4] {
    let [client, spool, both] = ["-DWITH=0", "-DWITH=1", "-DWITH=2"].map(|choice| {
        let mut gcc = chip.gcc();
        gcc.args(["-ffunction-sections", "-nostartfiles", "-Wl,--gc-sections,--entry=main"]);
        sections(gcc.args([choice, "spool_size.c"]).arg(chip.archive()).args(chip.libraries()))
    });
    let flash = |[code, data, _]: [u32; 3]| code + data - client[0] - client[1];
    let blocks = memory(chip, "RUNGMQ_SPOOL_SIZE(128, 256) + RUNGMQ_FORWARDER_SIZE(128, 2)");
    [flash(spool), flash(both), blocks, both[1] - client[1]]
}

#[test]
fn footprint_is_within_its_limits() {
    assert_within(("Spool, bytes", HEADINGS), &LIMITS, measure);
}

#[test]
fn messages_outlive_a_reset_on_each_kind_of_chip() {
    for chip in [&ATMEGA2560, &ESP32, &M4, &M0] {
        println!("{}", chip.name);
        Firmware::link(chip, "spool.c modem.c").run(&[]);
    }
}
