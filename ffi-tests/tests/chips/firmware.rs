//! Links the firmware in `ffi-tests/chips`, and runs it. It checks each result itself.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use tempfile::TempDir;

use crate::chip::{Board, Chip, command_line};
use crate::modem;
use crate::program::{compiler, root, run};
use crate::support::mosquitto::Mosquitto;

/// The sets of behaviours. The first two together would not fit the RAM of an AVR.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Client,
    App,
    Broker,
    Sparkplug,
}

/// Checks a part's behaviours, and gives the peak stack in bytes. Each part runs
/// once on each chip, however many tests ask.
pub fn check(chip: &'static Chip, part: Part) -> u32 {
    type Runs = BTreeMap<(&'static str, Part), Arc<OnceLock<u32>>>;
    static RUNS: Mutex<Runs> = Mutex::new(BTreeMap::new());
    let peak = RUNS.lock().unwrap().entry((chip.folder, part)).or_default().clone();
    *peak.get_or_init(|| {
        let (sources, label) = match part {
            Part::Client => ("behaviours.c rig.c modem.c", "peak stack: "),
            Part::App => ("app.c plant.c modem.c", "peak stack: "),
            Part::Sparkplug => ("sparkplug.c modem.c", "peak stack: "),
            Part::Broker => ("broker.c -Wl,--defsym=ram_bytes=128K", "stack of the broker: "),
        };
        // The broker's clients are on the same chip, and an nRF51 has too little RAM for them all.
        let options: &[&str] = match (part, chip.board) {
            (Part::Broker, Board::Microbit) => &["-global", "nrf51-soc.sram-size=131072"],
            _ => &[],
        };
        let printed = Firmware::link(chip, sources).run(options);
        printed.lines().find_map(|line| line.strip_prefix(label)).expect(&printed).parse().unwrap()
    })
}

/// An image for one chip, until this is dropped.
pub struct Firmware {
    board: Board,
    folder: TempDir,
}

impl Firmware {
    /// `sources` may hold options too.
    pub fn link(chip: &Chip, sources: &str) -> Self {
        let firmware = Self { board: chip.board, folder: TempDir::new().unwrap() };
        run(chip
            .gcc()
            .args(["-std=c99", "-ffreestanding", "-Wl,--gc-sections"])
            .args(["-Wall", "-Wextra", "-Wpedantic", "-Werror"])
            .args(format!("runtime.c {sources} {}", start_up(chip.board)).split_whitespace())
            .arg(chip.archive())
            .args(chip.libraries())
            .arg("-o")
            .arg(firmware.image()));
        firmware
    }

    pub fn image(&self) -> PathBuf {
        self.folder.path().join("firmware.elf")
    }

    /// Runs it to a good end, with a broker behind its UART, and gives what it printed. `options`
    /// are for the emulator.
    pub fn run(&self, options: &[&str]) -> String {
        let broker = Mosquitto::options().line("set_tcp_nodelay true").start();
        let mut chip = self
            .emulator()
            .args(options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        modem::serve(chip.stdout.take().unwrap(), chip.stdin.take().unwrap(), broker.port());
        let output = chip.wait_with_output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "{}\n{printed}\n{}", output.status, broker.log());
        printed
    }

    /// It gets five minutes.
    fn emulator(&self) -> Command {
        let qemu = |system: &str| {
            let options = "-nodefaults -display none -semihosting -serial stdio -kernel";
            command_line(&format!("timeout 300 qemu-system-{system} {options}"))
        };
        let mut emulator = match self.board {
            Board::Microbit => qemu("arm -M microbit"),
            Board::Mps2(note) => qemu(&format!("arm -M mps2-an{note}")),
            Board::RiscV(without) => {
                qemu(&format!("riscv32 -M virt -bios none -cpu rv32,{without}"))
            }
            Board::Xtensa => command_line("timeout 300 qemu-xtensa -cpu dc233c"),
            Board::Mega => {
                let (source, simavr) =
                    (root().join("ffi-tests/chips/simavr.c"), self.folder.path().join("simavr"));
                run(compiler("gnu99").arg(source).args(["-lsimavr", "-o"]).arg(&simavr));
                let mut timeout = command_line("timeout 300");
                timeout.arg(simavr);
                timeout
            }
        };
        emulator.arg(self.image());
        emulator
    }
}

/// The sources and options that bring a board from reset to `start`.
fn start_up(board: Board) -> String {
    let qemu = |sources: &str, flash: u32, ram: u32| {
        format!(
            "-nostartfiles -Tqemu.ld qemu.c {sources} \
             -Wl,--defsym=flash_origin={flash},--defsym=ram_origin={ram}"
        )
    };
    match board {
        Board::Microbit => qemu("cortex_m.c nrf51_uart.c", 0, 0x2000_0000),
        Board::Mps2(505) => qemu("cortex_m.c mps2_uart.c", 0x1000_0000, 0x3800_0000),
        Board::Mps2(_) => qemu("cortex_m.c mps2_uart.c", 0, 0x2000_0000),
        Board::RiscV(_) => qemu("riscv_virt.c", 0x8000_0000, 0x8010_0000),
        Board::Xtensa => "-Txtensa.ld xtensa.c xtensa_reset.s".into(),
        Board::Mega => {
            "atmega2560.c -Wl,--defsym=stack_bottom=__heap_start,--defsym=stack_top=0x802200".into()
        }
    }
}
