//! The firmware in `ffi-tests/chips`, on emulated microcontrollers, against mosquitto. It checks
//! each result itself. With `--nocapture`, each test prints the peak stack.

#[allow(dead_code, reason = "the rest builds programs for the host")]
#[path = "../c_interface/program.rs"]
mod program;
#[path = "../../../tests/support/mod.rs"]
mod support;

mod modem;

use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use program::{cache, command, root, run};
use support::mosquitto::Mosquitto;

/// What `docs/boards.md` tells users to allow.
const STACK_BYTES: u32 = 2048;

struct Chip {
    target: &'static str,
    /// The archive's build folder. Cargo would build the macro crates again whenever a target with
    /// a precompiled `core` took turns there with one without.
    builds: &'static str,
    compiler: &'static str,
    /// Beyond those that every chip has.
    sources: &'static str,
    flash_origin: u32,
    ram_origin: u32,
    emulator: &'static str,
}

fn command_line(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = command(words.next().unwrap());
    command.args(words);
    command
}

impl Chip {
    /// Without `--gc-sections` the image holds the whole C interface, so that it links only if no
    /// function can panic.
    fn link(&self, image: &Path) {
        let archive = run(command(root().join("scripts/firmware-archive"))
            .arg(self.target)
            .env("CARGO_TARGET_DIR", cache(self.builds)));
        run(command_line(self.compiler)
            .current_dir(root().join("ffi-tests/chips"))
            .args(["-std=c99", "-Os", "-ffreestanding", "-I../../include", "-Timage.ld"])
            .args(["-Wall", "-Wextra", "-Wpedantic", "-Werror"])
            .arg(format!("-Wl,--defsym=flash_origin={}", self.flash_origin))
            .arg(format!("-Wl,--defsym=ram_origin={}", self.ram_origin))
            .args(["main.c", "modem.c", "rig.c", "runtime.c"])
            .args(self.sources.split(' '))
            .args([archive.trim_end(), "-lgcc", "-o"])
            .arg(image));
    }

    /// What the firmware printed, if it ended well within five minutes.
    fn emulate(&self, image: &Path, broker: &Mosquitto) -> String {
        let mut emulator = command_line(&format!("timeout 300 {}", self.emulator))
            .args(["-nodefaults", "-display", "none", "-semihosting", "-serial", "stdio"])
            .arg("-kernel")
            .arg(image)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (from_chip, to_chip) = (emulator.stdout.take(), emulator.stdin.take());
        modem::serve(from_chip.unwrap(), to_chip.unwrap(), broker.port());
        let output = emulator.wait_with_output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "{}\n{printed}\n{}", output.status, broker.log());
        printed
    }

    fn run_firmware(&self) {
        let folder = TempDir::new().unwrap();
        let image = folder.path().join("firmware.elf");
        self.link(&image);
        let printed = self.emulate(&image, &Mosquitto::start());
        let (_, peak) = printed.split_once("peak stack: ").expect(&printed);
        let peak: u32 = peak.trim_end().parse().unwrap();
        println!("{}: the peak stack is {peak} bytes", self.target);
        assert!(peak <= STACK_BYTES);
    }
}

#[test]
fn the_firmware_passes_on_a_cortex_m0() {
    Chip {
        target: "thumbv6m-none-eabi",
        builds: "chips",
        compiler: "arm-none-eabi-gcc -mcpu=cortex-m0 -nostartfiles --specs=nano.specs",
        sources: "cortex_m.c nrf51_uart.c",
        flash_origin: 0,
        ram_origin: 0x2000_0000,
        emulator: "qemu-system-arm -M microbit",
    }
    .run_firmware();
}

#[test]
fn the_firmware_passes_on_a_cortex_m4() {
    Chip {
        target: "thumbv7em-none-eabi",
        builds: "proof",
        compiler: "arm-none-eabi-gcc -mcpu=cortex-m4 -nostartfiles --specs=nano.specs",
        sources: "cortex_m.c mps2_uart.c",
        flash_origin: 0,
        ram_origin: 0x2000_0000,
        emulator: "qemu-system-arm -M mps2-an386",
    }
    .run_firmware();
}

#[test]
fn the_firmware_passes_on_risc_v() {
    Chip {
        target: "riscv32imc-unknown-none-elf",
        builds: "chips",
        compiler: "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -nostdlib",
        sources: "riscv_virt.c string.c",
        flash_origin: 0x8000_0000,
        ram_origin: 0x8010_0000,
        emulator: "qemu-system-riscv32 -M virt -bios none -cpu rv32,a=off,f=off,d=off",
    }
    .run_firmware();
}
