//! Unpacks the zip, and compiles against what was in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::program::{cache, command, compiler, root, run};

/// An empty folder that outlives the test.
pub fn fresh(name: &str) -> PathBuf {
    let folder = cache("arduino").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// The library's folder. Of the compiled cores, it has only the Mega's, unless `ARDUINO_LIBRARY`
/// names one that is already unpacked.
pub fn library() -> &'static Path {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(folder) = env::var_os("ARDUINO_LIBRARY") {
            return folder.into();
        }
        let (zip, libraries) = (fresh("zip").join("rungmq-arduino.zip"), fresh("libraries"));
        let mut pack = command(root().join("scripts/arduino-zip"));
        run(pack.arg(&zip).arg("atmega2560"));
        run(Command::new("unzip").arg(zip).arg("-d").arg(&libraries));
        libraries.join("RungMQ")
    });
    &LIBRARY
}

pub fn sources() -> PathBuf {
    root().join("ffi-tests/arduino")
}

pub fn files_in(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// A core for which `ffi-tests/arduino/cores` has stand-in headers.
#[derive(Clone, Copy)]
pub enum Core {
    Any,
    Esp32,
    Mbed,
}

impl Core {
    /// The one that a sketch is for, by what it includes.
    pub fn of(sketch: &str) -> Self {
        if sketch.contains("<WiFi.h>") {
            Self::Esp32
        } else if sketch.contains("<RungMQMbed.h>") {
            Self::Mbed
        } else {
            Self::Any
        }
    }

    /// The host's compiler, posing as this core's.
    pub fn compiler(self) -> Command {
        let mut compiler = compiler("c++11");
        compiler.current_dir(sources()).arg("-I").arg(library().join("src")).args(match self {
            Self::Any => ["-DRUNGMQ_OWN_CORE"].as_slice(),
            Self::Esp32 => &["-Icores/esp32", "-DARDUINO_ARCH_ESP32", "-DCONFIG_IDF_TARGET_ESP32"],
            Self::Mbed => &["-Icores/mbed", "-DARDUINO_ARCH_MBED", "-D__ARM_ARCH_7EM__"],
        });
        compiler.arg("-Icores/any");
        compiler
    }
}
