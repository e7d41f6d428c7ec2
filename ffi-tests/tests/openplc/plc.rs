//! A running PLC, whose variables a scenario sets and reads as a debugger would.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;

use crate::library;
use crate::support::mosquitto::Mosquitto;
use crate::target::{Built, Target};

/// A client can take a minute between two attempts to connect.
const PATIENCE: Duration = Duration::from_secs(180);

/// Tries until it gets `Ok`, and fails with the last `Err`.
#[track_caller]
pub fn eventually(mut attempt: impl FnMut() -> Result<(), String>) {
    let start = Instant::now();
    while let Err(state) = attempt() {
        assert!(start.elapsed() < PATIENCE, "{state}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Dropping it ends the runtime, and fails if that complained or a scan allocated.
pub struct Plc {
    target: Target,
    runner: Child,
    answers: BufReader<ChildStdout>,
    complaints: fs::File,
    pub profiles: TempDir,
    /// [`Self::resources`] while the PLC is stopped.
    resources_at_rest: [usize; 2],
}

impl Plc {
    pub fn start(built: &Built) -> Self {
        let library = match built.target {
            Target::V4ThreadSanitized => library::thread_sanitized().to_owned(),
            _ => library::released().join("librungmq_openplc.so"),
        };
        Self::start_with(built, "RUNGMQ_LIBRARY", &library)
    }

    /// With one environment variable that leads to the library.
    pub fn start_with(built: &Built, variable: &str, path: &Path) -> Self {
        let (profiles, complaints) = (TempDir::new().unwrap(), tempfile::tempfile().unwrap());
        let mut runner = Command::new(built.folder.join("runner"))
            .current_dir(&built.folder)
            .env_remove("RUNGMQ_LIBRARY")
            .env(variable, path)
            .env("RUNGMQ_PROFILES", profiles.path())
            .env("TSAN_OPTIONS", "halt_on_error=1 atexit_sleep_ms=0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(complaints.try_clone().unwrap())
            .spawn()
            .unwrap();
        let answers = BufReader::new(runner.stdout.take().unwrap());
        let mut plc = Self {
            target: built.target,
            runner,
            answers,
            complaints,
            profiles,
            resources_at_rest: [0; 2],
        };
        plc.order("scans 0");
        plc.resources_at_rest = plc.resources();
        // ThreadSanitizer starts a thread of its own with the program's first.
        plc.resources_at_rest[0] += usize::from(built.target == Target::V4ThreadSanitized);
        plc.order("start");
        plc
    }

    /// The program with every block, connected.
    pub fn connected(target: Target, broker: &Mosquitto) -> Self {
        let mut plc = Self::start(target.every_block());
        plc.connect(broker);
        plc
    }

    #[track_caller]
    pub fn connect(&mut self, broker: &Mosquitto) {
        self.set("CLIENT", &[("PORT", &broker.port()), ("HOST", &"127.0.0.1"), ("ENABLE", &1)]);
        self.wait_for("CLIENT.CONNECTED", 1);
    }

    /// One of the orders of `runner.cpp`.
    #[track_caller]
    pub fn order(&mut self, order: &str) -> String {
        let mut answer = String::new();
        let is_sent = writeln!(self.runner.stdin.as_ref().unwrap(), "{order}").is_ok();
        self.answers.read_line(&mut answer).unwrap();
        assert!(is_sent && answer.pop() == Some('\n'), "the runtime ended at {order:?}");
        answer
    }

    /// Sets pins one by one, with scans in between.
    #[track_caller]
    pub fn set(&mut self, block: &str, pins: &[(&str, &dyn Display)]) {
        for (pin, value) in pins {
            self.order(&format!("set {block}.{pin} {value}"));
        }
    }

    #[track_caller]
    pub fn get(&mut self, name: &str) -> String {
        self.order(&format!("get {name}"))
    }

    #[track_caller]
    pub fn number(&mut self, name: &str) -> i64 {
        self.get(name).parse().unwrap()
    }

    #[track_caller]
    pub fn expect(&mut self, block: &str, pins: &[(&str, &dyn Display)]) {
        for (pin, value) in pins {
            assert_eq!(self.get(&format!("{block}.{pin}")), value.to_string(), "{block}.{pin}");
        }
    }

    pub fn check(&mut self, name: &str, value: impl Display) -> Result<(), String> {
        let (actual, value) = (self.get(name), value.to_string());
        if actual == value {
            return Ok(());
        }
        let error_id =
            name.split_once('.').map(|(block, _)| self.number(&format!("{block}.ERROR_ID")));
        Err(format!("{name} is {actual:?}, not {value:?}; ERROR_ID is {error_id:04X?}"))
    }

    #[track_caller]
    pub fn wait_for(&mut self, name: &str, value: impl Display) {
        eventually(|| self.check(name, &value));
    }

    #[track_caller]
    pub fn wait_for_at_least(&mut self, name: &str, least: i64) {
        eventually(|| match self.number(name) {
            number if number >= least => Ok(()),
            number => Err(format!("{name} is {number}, below {least}")),
        });
    }

    /// Stops the PLC, and waits until it has given back every thread and file.
    #[track_caller]
    pub fn stop_without_a_trace(&mut self) {
        let at_rest = self.resources_at_rest;
        assert_ne!(self.resources(), at_rest);
        self.order("stop");
        // A thread that was joined may still be listed for a moment.
        eventually(|| match self.resources() {
            left if left == at_rest => Ok(()),
            left => Err(format!("threads and files went from {at_rest:?} to {left:?}")),
        });
    }

    /// How many threads and open files the runtime has.
    fn resources(&self) -> [usize; 2] {
        ["task", "fd"]
            .map(|kind| fs::read_dir(format!("/proc/{}/{kind}", self.runner.id())).unwrap().count())
    }

    fn check_allocations(&mut self) {
        let counts = self.order("allocations");
        let (in_scans, others) = counts.split_once(' ').unwrap();
        assert_ne!(others, "0", "allocations are not being counted");
        assert_eq!(in_scans, "0", "scans allocated or freed memory");
    }

    fn complaints(&mut self) -> String {
        let mut text = String::new();
        self.complaints.rewind().and_then(|()| self.complaints.read_to_string(&mut text)).unwrap();
        text
    }
}

impl Drop for Plc {
    fn drop(&mut self) {
        if thread::panicking() {
            _ = self.runner.kill();
            return eprintln!("{:?}\n{}", self.runner.wait(), self.complaints());
        }
        if self.target != Target::V4ThreadSanitized {
            self.check_allocations();
        }
        // It stops the PLC and exits at the end of its input, which this closes.
        let status = self.runner.wait().unwrap();
        assert!(status.success(), "{status}\n{}", self.complaints());
    }
}
