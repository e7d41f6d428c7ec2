//! The emulated chips, and how to compile for each.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::program::{cache, command, root, run};

pub struct Chip {
    pub name: &'static str,
    /// Its folder in the Arduino library, whose archive it runs.
    pub folder: &'static str,
    /// The compiler, with the options that the board's Arduino core gives it.
    gcc: &'static str,
    pub board: Board,
    archive: OnceLock<PathBuf>,
}

/// What is around the processor, and so which emulator runs it.
#[derive(Clone, Copy)]
pub enum Board {
    Microbit,
    /// With the number of its application note.
    Mps2(u16),
    /// With the extensions that QEMU is to turn off.
    RiscV(&'static str),
    Xtensa,
    Mega,
}

use Board::{Mega, Microbit, Mps2, RiscV, Xtensa};

macro_rules! chips {
    ($($chip:ident: $name:literal, $folder:literal, $board:expr, $gcc:literal;)*) => {
        $(pub static $chip: Chip = Chip {
            name: $name, folder: $folder, gcc: $gcc, board: $board, archive: OnceLock::new(),
        };)*
        pub static ALL: &[&Chip] = &[$(&$chip),*];
    };
}

chips! {
    ATMEGA2560: "ATmega2560", "atmega2560", Mega, "avr-gcc -mmcu=atmega2560";
    M0: "Cortex-M0", "cortex-m0plus", Microbit, "arm-none-eabi-gcc -mcpu=cortex-m0";
    STM32F0: "Cortex-M0, as an STM32 F0", "cortex-m0", Microbit, "arm-none-eabi-gcc -mcpu=cortex-m0";
    M3: "Cortex-M3", "cortex-m3", Mps2(385), "arm-none-eabi-gcc -mcpu=cortex-m3";
    M4: "Cortex-M4", "cortex-m4", Mps2(386), "arm-none-eabi-gcc -mcpu=cortex-m4";
    M4_HARD: "Cortex-M4, hard float", "cortex-m4/fpv4-sp-d16-hard", Mps2(386),
        "arm-none-eabi-gcc -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard";
    M7: "Cortex-M7", "cortex-m7", Mps2(500), "arm-none-eabi-gcc -mcpu=cortex-m7";
    M7_SOFTFP: "Cortex-M7, softfp", "cortex-m7/fpv5-d16-softfp", Mps2(500),
        "arm-none-eabi-gcc -mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=softfp";
    M7_HARD: "Cortex-M7, hard float", "cortex-m7/fpv5-sp-d16-hard", Mps2(500),
        "arm-none-eabi-gcc -mcpu=cortex-m7 -mfpu=fpv5-sp-d16 -mfloat-abi=hard";
    IMXRT1062: "i.MX RT1062", "imxrt1062", Mps2(500),
        "arm-none-eabi-gcc -mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=hard";
    M33: "Cortex-M33", "cortex-m33", Mps2(505),
        "arm-none-eabi-gcc -mcpu=cortex-m33 -mfloat-abi=softfp";
    RV32IMC: "RV32IMC", "esp32c3", RiscV("a=off,f=off,d=off"),
        "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32";
    RV32IMAC: "RV32IMAC", "esp32c6", RiscV("f=off,d=off"),
        "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32";
    ESP32: "Xtensa", "esp32", Xtensa, "xtensa-lx106-elf-gcc -mabi=windowed";
    ESP32S3: "Xtensa, as an S3", "esp32s3", Xtensa, "xtensa-lx106-elf-gcc -mabi=windowed";
}

pub fn command_line(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = command(words.next().unwrap());
    command.args(words);
    command
}

/// The emulator cannot run what Espressif's toolchain builds, so the tests leave that alone.
pub fn board_archives() -> Command {
    let mut script = command(root().join("scripts/board-archives"));
    script.env("WITHOUT_ESP_TOOLCHAIN", "1");
    script
}

impl Chip {
    pub fn archive(&self) -> &PathBuf {
        self.archive.get_or_init(|| {
            run(board_archives().arg(cache("boards")).arg(self.folder));
            cache("boards").join(self.folder).join("librungmq.a")
        })
    }

    /// The compiler, in `ffi-tests/chips`, with the header and a C library in reach.
    pub fn gcc(&self) -> Command {
        let library = match self.board {
            Microbit | Mps2(_) => "--specs=nano.specs",
            RiscV(_) => "-ffreestanding -nostdlib",
            Xtensa => "-ffreestanding -nostdlib -Wa,xtensa_abi.s",
            Mega => "",
        };
        let mut gcc = command_line(&format!("{} {library} -Os -I../../include", self.gcc));
        gcc.current_dir(root().join("ffi-tests/chips"));
        gcc
    }

    /// What a link needs behind the archive.
    pub fn libraries(&self) -> &[&str] {
        match self.board {
            Microbit | Mps2(_) | Mega => &[],
            RiscV(_) => &["string.c", "-lgcc"],
            Xtensa => &["string.c", "xtensa_libgcc.c"],
        }
    }
}
