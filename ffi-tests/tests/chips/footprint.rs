//! Flash, RAM and stack on each kind of chip, against their limits. `make size` shows the tables
//! that are printed here, and docs/performance.md gives the method.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::chip::{ATMEGA2560, Chip, ESP32, M0, M4, RV32IMC};
use crate::firmware::{Part, check};
use crate::markdown::{figure, print_table};
use crate::program::{command, root, run};

const HEADINGS: [&str; 6] = [
    "Flash, 3.1.1",
    "Flash, 5.0",
    "RAM, client",
    "RAM, constants",
    "Stack, client",
    "Stack, device",
];

/// The most bytes that each may take, in the order of the headings. Lower them as the figures fall.
#[rustfmt::skip]
static LIMITS: [(&Chip, [u32; 6]); 5] = [
    (&M0,         [25_600, 32_000, 1_780,   0, 1_536, 2_304]),
    (&M4,         [24_600, 30_800, 1_780,   0, 1_536, 2_304]),
    (&RV32IMC,    [27_800, 35_600, 1_780,   0, 1_536, 2_304]),
    (&ESP32,      [26_700, 33_900, 1_780,   0, 1_536, 2_560]),
    (&ATMEGA2560, [47_800, 59_800, 1_600, 600, 1_024, 2_048]),
];

const BROKER_HEADINGS: [&str; 5] = ["Flash", "Block", "Statics", "Stack", "RAM in all"];

/// The same for a broker with the default limits.
#[rustfmt::skip]
static BROKER_LIMITS: [(&Chip, [u32; 5]); 4] = [
    (&M0,      [77_800, 28_900, 0, 3_100, 32_000]),
    (&M4,      [73_800, 28_900, 0, 2_700, 32_000]),
    (&RV32IMC, [86_400, 28_900, 0, 2_700, 32_000]),
    (&ESP32,   [86_700, 28_900, 0, 3_100, 32_000]),
];

/// The headings for Sparkplug, with the options of `node_size.c`. A node or a host is measured over
/// a client, and each part of a node over the node.
const SPARKPLUG_PARTS: [(&str, &str); 8] = [
    ("Edge node", "-DNODE"),
    ("Deadbands", "-DNODE -DDEADBANDS"),
    ("Primary host", "-DNODE -DPRIMARY_HOST"),
    ("Finishing", "-DNODE -DFINISHING"),
    ("Quality and times", "-DNODE -DSAMPLES"),
    ("Templates", "-DNODE -DTEMPLATES"),
    ("History and its spool", "-DNODE -DHISTORY"),
    ("Host", "-DHOST"),
];

/// The most flash that each may take.
static SPARKPLUG_LIMITS: [(&Chip, [u32; 8]); 1] =
    [(&M4, [22_200, 3_200, 4_600, 2_200, 1_600, 2_300, 15_200, 31_800])];

/// Buffers and a queue of 256 bytes each, 64 bytes each of filters and login, 4 slots and 2 filters.
const SMALL_CLIENT: &str = "RUNGMQ_CLIENT_SIZE(3 * 256 + 2 * 64, 4, 2, 0, 4, 0)";

/// The bytes of code, of initialised variables and of zeroed ones in what a compiler makes.
pub fn sections(gcc: &mut Command) -> [u32; 3] {
    let folder = TempDir::new().unwrap();
    let image = folder.path().join("image");
    run(gcc.arg("-o").arg(&image));
    sections_of(&image)
}

pub fn sections_of(image: &Path) -> [u32; 3] {
    let table = run(command("size").arg(image));
    let mut figures = table.lines().nth(1).unwrap().split_whitespace();
    [(); 3].map(|()| figures.next().unwrap().parse().unwrap())
}

/// The flash, and the RAM for constants, that a client of this protocol level adds to a program.
fn added_by_a_client(chip: &Chip, version: u8) -> (u32, u32) {
    let program = |version: u8| {
        let mut gcc = chip.gcc();
        gcc.args(["-flto", "-ffunction-sections", "-fdata-sections", "-w"]);
        gcc.args(["-nostartfiles", "-Wl,--gc-sections,--entry=main"]);
        gcc.args(["-include", "any_memory.h", &format!("-DVERSION={version}")]);
        gcc.args(["../../bench/client-size.c", "../../bench/client-adapter.c"]);
        sections(gcc.arg(chip.archive()).args(chip.libraries()))
    };
    let ([code, data, _], [empty_code, empty_data, _]) = (program(version), program(0));
    (code + data - empty_code - empty_data, data - empty_data)
}

fn flash(chip: &Chip, version: u8) -> u32 {
    if chip.folder != M4.folder {
        return added_by_a_client(chip, version).0;
    }
    // By the very script that measured the peers.
    let mut script = command(root().join("bench/client-size"));
    script.args([&version.to_string(), "bench/client-adapter.c", "-Iinclude"]);
    run(script.arg(chip.archive())).trim_end().parse().unwrap()
}

/// The bytes of a static array whose size is this C expression.
pub fn memory(chip: &Chip, size: &str) -> u32 {
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("memory.c");
    fs::write(&source, format!("#include <rungmq.h>\nchar memory[{size}];\n")).unwrap();
    sections(chip.gcc().args(["-fno-common", "-c"]).arg(source))[2]
}

fn measure(chip: &'static Chip) -> [u32; 6] {
    [
        flash(chip, 4),
        flash(chip, 5),
        memory(chip, SMALL_CLIENT),
        added_by_a_client(chip, 5).1,
        check(chip, Part::Client),
        check(chip, Part::App),
    ]
}

fn measure_a_broker(chip: &'static Chip) -> [u32; 5] {
    let [with, without] = ["-DWITH", "-DWITHOUT"].map(|choice| {
        let mut gcc = chip.gcc();
        gcc.args(["-ffunction-sections", "-nostartfiles", "-Wl,--gc-sections,--entry=main"]);
        sections(gcc.args([choice, "broker_size.c"]).arg(chip.archive()).args(chip.libraries()))
    });
    let [code, data, zeroed] = [0, 1, 2].map(|section| with[section] - without[section]);
    let (block, stack) = (memory(chip, "RUNGMQ_DEFAULT_BROKER_SIZE"), check(chip, Part::Broker));
    [code + data, block, data + zeroed, stack, block + data + zeroed + stack]
}

fn measure_sparkplug(chip: &'static Chip) -> [u32; 8] {
    let flash = |options: &str| {
        let mut gcc = chip.gcc();
        gcc.args(["-nostartfiles", "-Wl,--gc-sections,--entry=main", "node_size.c"]);
        gcc.args(options.split_whitespace()).arg(chip.archive()).args(chip.libraries());
        let [code, data, _] = sections(&mut gcc);
        code + data
    };
    let (client, node) = (flash(""), flash("-DNODE"));
    SPARKPLUG_PARTS
        .map(|(_, options)| flash(options) - if options.contains(' ') { node } else { client })
}

pub fn assert_within<const N: usize>(
    (title, headings): (&str, [&str; N]),
    limits: &[(&'static Chip, [u32; N])],
    measure: fn(&'static Chip) -> [u32; N],
) {
    let measured: Vec<_> =
        limits.iter().map(|&(chip, limits)| (chip.name, measure(chip), limits)).collect();
    print_table(title, headings, measured.iter().map(|&(name, it, _)| (name, it.map(figure))));

    let mut excesses = Vec::new();
    for (name, bytes, limits) in measured {
        for ((heading, bytes), limit) in headings.iter().zip(bytes).zip(limits) {
            if bytes > limit {
                excesses.push(format!("{name}: {heading} is {bytes} bytes, over {limit}"));
            }
        }
    }
    assert!(excesses.is_empty(), "{excesses:#?}");
}

#[test]
fn each_chip_keeps_within_its_limits() {
    assert_within(("Bytes", HEADINGS), &LIMITS, measure);
}

#[test]
fn a_broker_serves_eight_clients_in_32_kilobytes() {
    assert_within(("Broker, bytes", BROKER_HEADINGS), &BROKER_LIMITS, measure_a_broker);
}

#[test]
fn each_part_of_sparkplug_keeps_within_its_flash() {
    let headings = SPARKPLUG_PARTS.map(|(heading, _)| heading);
    assert_within(("Sparkplug, flash", headings), &SPARKPLUG_LIMITS, measure_sparkplug);
}

#[test]
fn a_client_with_half_the_send_buffer_and_queue_fits_a_kilobyte_and_a_half() {
    let measured = [
        ("The default limits", "RUNGMQ_DEFAULT_CLIENT_SIZE"),
        ("The small client", SMALL_CLIENT),
        (
            "With a queue of 128 bytes, and one filter of 32",
            "RUNGMQ_CLIENT_SIZE(2 * 256 + 128 + 32 + 64, 4, 1, 0, 4, 0)",
        ),
        (
            "With a queue and a send buffer of 128 bytes each",
            "RUNGMQ_CLIENT_SIZE(256 + 2 * 128 + 2 * 64, 4, 2, 0, 4, 0)",
        ),
    ]
    .map(|(name, size)| (name, memory(&M4, size)));
    print_table("Limits", ["RAM, Cortex-M4"], measured.map(|(name, it)| (name, [figure(it)])));

    let [.., (_, smallest)] = measured;
    assert!(smallest <= 1536, "{smallest}");
}
