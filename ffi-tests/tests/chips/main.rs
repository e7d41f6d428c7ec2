//! The firmware in `ffi-tests/chips`, on emulated microcontrollers, against mosquitto. It checks
//! each result itself. With `--nocapture`, each test prints the peak stack.

#[allow(dead_code, reason = "the rest builds programs for the host")]
#[path = "../c_interface/program.rs"]
mod program;
#[path = "../../../tests/support/mod.rs"]
mod support;

mod modem;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use program::{cache, command, compiler, root, run};
use support::mosquitto::Mosquitto;

/// What `docs/boards.md` tells users to allow.
const STACK_BYTES: u32 = 2560;

const ARM: &str = "arm-none-eabi-gcc -nostartfiles --specs=nano.specs -Tqemu.ld qemu.c cortex_m.c \
                   -Wl,--defsym=flash_origin=0,--defsym=ram_origin=0x20000000";

fn command_line(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = command(words.next().unwrap());
    command.args(words);
    command
}

fn sources() -> PathBuf {
    root().join("ffi-tests/chips")
}

/// No function of the archive, used here or not, may need more than `strlen`, the `mem` functions
/// and the compiler's helpers. A path to a panic would need `rungmq_has_a_panic_path`.
fn prove(archive: &str) {
    let symbols = run(Command::new("readelf").args(["-Ws", archive]));
    let needed: Vec<&str> =
        symbols.lines().filter_map(|line| line.split_once(" UND ")?.1.split(' ').next()).collect();
    assert!(needed.contains(&"strlen"), "{symbols}");
    for name in needed {
        let is_helper = name.starts_with("__") && !name.starts_with("__rust");
        let is_given = ["", "memcpy", "memmove", "memset", "memcmp", "strlen"].contains(&name);
        assert!(is_helper || is_given, "{archive} needs {name}");
    }
}

/// An image for one target, until this is dropped.
struct Firmware {
    target: &'static str,
    folder: TempDir,
}

impl Firmware {
    /// `gcc` is the compiler with the chip's own options and sources.
    fn link(target: &'static str, gcc: &str) -> Self {
        // The proof has built the Cortex-M4's archive already. The rest stay apart, since Cargo
        // builds the macro crates anew when `core` changes between precompiled and not.
        let builds = cache(if target == "thumbv7em-none-eabi" { "proof" } else { "chips" });
        let mut script = command(root().join("scripts/firmware-archive"));
        let archive = run(script.arg(target).env("CARGO_TARGET_DIR", builds));
        prove(archive.trim_end());
        let firmware = Self { target, folder: TempDir::new().unwrap() };
        run(command_line(gcc)
            .current_dir(sources())
            .args(["-std=c99", "-Os", "-ffreestanding", "-I../../include"])
            .args(["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wl,--gc-sections"])
            .args(["behaviours.c", "modem.c", "rig.c", "runtime.c"])
            .args([archive.trim_end(), "-lgcc", "-o"])
            .arg(firmware.image()));
        firmware
    }

    fn image(&self) -> PathBuf {
        self.folder.path().join("firmware.elf")
    }

    fn passes_in_qemu(&self, qemu: &str) {
        let options = "-nodefaults -display none -semihosting -serial stdio -kernel";
        self.passes_in(qemu.split(' ').chain(options.split(' ')));
    }

    /// Gives the emulator five minutes.
    fn passes_in(&self, emulator: impl IntoIterator<Item: AsRef<OsStr>>) {
        let broker = Mosquitto::start();
        let mut chip = command_line("timeout 300")
            .args(emulator)
            .arg(self.image())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        modem::serve(chip.stdout.take().unwrap(), chip.stdin.take().unwrap(), broker.port());
        let output = chip.wait_with_output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}\n{printed}\n{}", output.status, broker.log());

        let (_, peak) = printed.split_once("peak stack: ").expect(&printed);
        let peak: u32 = peak.trim_end().parse().unwrap();
        println!("{}: the peak stack is {peak} bytes", self.target);
        assert!(peak <= STACK_BYTES);
    }
}

#[test]
fn the_firmware_passes_on_a_cortex_m0() {
    Firmware::link("thumbv6m-none-eabi", &format!("{ARM} -mcpu=cortex-m0 nrf51_uart.c"))
        .passes_in_qemu("qemu-system-arm -M microbit");
}

#[test]
fn the_firmware_passes_on_a_cortex_m4() {
    Firmware::link("thumbv7em-none-eabi", &format!("{ARM} -mcpu=cortex-m4 mps2_uart.c"))
        .passes_in_qemu("qemu-system-arm -M mps2-an386");
}

#[test]
fn the_firmware_passes_on_risc_v() {
    let gcc = "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -nostdlib \
               -Tqemu.ld qemu.c riscv_virt.c string.c \
               -Wl,--defsym=flash_origin=0x80000000,--defsym=ram_origin=0x80100000";
    Firmware::link("riscv32imc-unknown-none-elf", gcc)
        .passes_in_qemu("qemu-system-riscv32 -M virt -bios none -cpu rv32,a=off,f=off,d=off");
}

#[test]
fn the_firmware_passes_on_an_atmega2560() {
    let gcc = "avr-gcc -mmcu=atmega2560 atmega2560.c \
               -Wl,--defsym=stack_bottom=__heap_start,--defsym=stack_top=0x802200";
    let firmware = Firmware::link("avr-none", gcc);
    let simavr = firmware.folder.path().join("simavr");
    run(compiler("gnu99").arg(sources().join("simavr.c")).args(["-lsimavr", "-o"]).arg(&simavr));
    firmware.passes_in([simavr]);
}
