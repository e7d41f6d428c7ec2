//! Builds a sketch as the Arduino IDE does, and runs it on an emulated Mega with a shield.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;

use crate::library::{files_in, fresh, library, sources};
use crate::program::{compiler, run};
use crate::support::mosquitto::Mosquitto;

/// The core calls this after each `loop()`, and `mega.cpp` watches the register.
const MARK_EACH_PASS: &str = "#include <Arduino.h>\nvoid serialEventRun() { GPIOR0 = 0; }\n";

/// A sketch's image, until this is dropped.
pub struct Sketch(TempDir);

impl Sketch {
    pub fn example(name: &str) -> Self {
        Self::new(&library().join(format!("examples/{name}/{name}.ino")))
    }

    pub fn new(source: &Path) -> Self {
        Self::with_files(source, None)
    }

    /// The files of the folder `others` join the sketch.
    pub fn with_files(source: &Path, others: Option<&Path>) -> Self {
        let folder = TempDir::new().unwrap();
        let [sketch, build] = ["sketch", "build"].map(|name| folder.path().join(name));
        fs::create_dir(&sketch).unwrap();
        fs::create_dir(&build).unwrap();
        fs::copy(source, sketch.join("sketch.ino")).unwrap();
        for file in others.into_iter().flat_map(files_in) {
            fs::copy(&file, sketch.join(file.file_name().unwrap())).unwrap();
        }
        fs::write(sketch.join("mark.cpp"), MARK_EACH_PASS).unwrap();

        // Debian's builder predates `precompiled=true`, and its core needs DECIMAL_DIG defined.
        let core = library().join("src/atmega2560");
        let link = format!("compiler.libraries.ldflags=-L{} -lrungmq", core.display());
        let output = Command::new("arduino-builder")
            .args(["-compile", "-warnings", "all", "-fqbn", "arduino:avr:mega:cpu=atmega2560"])
            .args(["-hardware", "/usr/share/arduino/hardware", "-tools", "/usr/bin"])
            .args(["-hardware", "/usr/share/arduino-builder", "-prefs", &link])
            .args(["-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"])
            .arg("-libraries")
            .arg(library().parent().unwrap())
            .arg("-build-path")
            .args([build, sketch.join("sketch.ino")])
            .output()
            .expect("arduino-builder is missing; run scripts/install");

        // -Werror would stop at the warnings in Debian's core.
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let is_ours = |line: &str| !line.starts_with("/usr/share/arduino");
        let has_warned =
            said.lines().any(|it| it.to_lowercase().contains("warning") && is_ours(it));
        assert!(output.status.success() && !has_warned, "{}:\n{said}", source.display());
        Self(folder)
    }

    pub fn image(&self) -> PathBuf {
        self.0.path().join("build/sketch.ino.elf")
    }

    /// `chip` is 5100, 5200 or 5500.
    pub fn run(&self, chip: u16, broker: &Mosquitto) -> Mega {
        static EMULATOR: LazyLock<PathBuf> = LazyLock::new(|| {
            let emulator = fresh("mega").join("mega");
            run(compiler("c++11")
                .current_dir(sources())
                .args(["mega.cpp", "wiznet/bus.cpp", "wiznet/lan.cpp", "wiznet/sockets.cpp"])
                .args(["-lsimavr", "-o"])
                .arg(&emulator));
            emulator
        });
        let numbers = [chip, broker.port()].map(|number| number.to_string());
        Mega(Process::start(patient(&*EMULATOR).arg(self.image()).args(numbers)))
    }
}

/// Gives a program five minutes.
fn patient(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new("timeout");
    command.arg("300").arg(program.as_ref());
    command
}

/// A program whose lines are awaited. It is ended on drop.
pub struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub fn next_line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "the program has ended");
        line.trim_end().into()
    }

    /// Skips to a line that starts with `start`, and gives the rest of it.
    pub fn line_after(&mut self, start: &str) -> String {
        loop {
            if let Some(rest) = self.next_line().strip_prefix(start) {
                return rest.into();
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // `timeout` passes this signal on, as it could not a kill.
        let pid = rustix::process::Pid::from_child(&self.child);
        rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
        self.child.wait().unwrap();
    }
}

fn client(program: &str, broker: &Mosquitto, topic: &str) -> Command {
    let mut command = patient(program);
    command.args(["-h", "127.0.0.1", "-p", &broker.port().to_string(), "-q", "1", "-t", topic]);
    command
}

/// Gives a line of topic and payload for each message, retained ones first.
pub fn subscribe(broker: &Mosquitto, filter: &str) -> Process {
    subscribe_as(broker, filter, "%t %p")
}

/// The same, in a format of mosquitto_sub's that starts with the topic.
pub fn subscribe_as(broker: &Mosquitto, filter: &str, format: &str) -> Process {
    // A retained message, on a topic of its own, shows that the subscription stands.
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let proof = format!("subscribed/{}", COUNT.fetch_add(1, Ordering::Relaxed));
    publish(broker, &proof, &["-r", "-m", "yes"]);
    let mut command = client("mosquitto_sub", broker, &proof);
    let mut subscriber = Process::start(command.args(["-F", format, "-t", filter]));
    subscriber.line_after(&proof);
    subscriber
}

pub fn publish(broker: &Mosquitto, topic: &str, options: &[&str]) {
    run(client("mosquitto_pub", broker, topic).args(options));
}

#[derive(Debug)]
pub struct Measured {
    pub flash: u32,
    pub static_ram: u32,
    pub peak_stack: u32,
    /// In the emulator's time.
    pub longest_loop_us: u32,
}

pub struct Mega(pub Process);

impl Mega {
    pub fn set_a0(&mut self, millivolts: u32) {
        let line = format!("{millivolts}\n");
        self.0.child.stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
    }

    pub fn power_off(mut self) -> Measured {
        drop(self.0.child.stdin.take());
        let line = self.0.line_after("measured: ");
        let numbers: Vec<u32> = line.split(' ').map(|number| number.parse().unwrap()).collect();
        let [flash, static_ram, peak_stack, longest_loop_us] = numbers.try_into().unwrap();
        Measured { flash, static_ram, peak_stack, longest_loop_us }
    }
}
