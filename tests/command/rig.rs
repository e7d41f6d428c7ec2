//! Commands to run, and a broker that tells when one has subscribed.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use crate::support::mosquitto::{Mosquitto, Options};

pub const RUNGMQ: &str = env!("CARGO_BIN_EXE_rungmq");
pub const VERSIONS: [&str; 2] = ["311", "5"];

/// A broker that logs subscriptions, and drops nothing for a slow subscriber.
pub fn options<'a>() -> Options<'a> {
    Mosquitto::options()
        .line("log_type notice\nlog_type information\nlog_type subscribe")
        .line("max_queued_messages 0\nset_tcp_nodelay true")
}

pub fn broker() -> Mosquitto {
    options().start()
}

pub fn until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// The numbers from 1, a line each.
pub fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("{number}\n")).collect()
}

pub fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}

pub fn file_of(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// A command that has not started.
pub struct Call {
    command: Command,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// `line` is a program and its arguments, with spaces between. It is aimed at this loopback port.
pub fn call(port: u16, line: &str) -> Call {
    let mut words = line.split_whitespace();
    let program = words.next().unwrap();
    let mut command = Command::new(if program == "rungmq" { RUNGMQ } else { program });
    command.args(words).args(["-h", "127.0.0.1", "-p", &port.to_string()]);
    let (stdout, stderr) = (file_of(b""), file_of(b""));
    command.stdin(Stdio::piped());
    command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
    Call { command, stdout, stderr }
}

impl Call {
    pub fn flag(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.arg(name).arg(value);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdout(mut self, stdout: impl Into<Stdio>) -> Self {
        self.command.stdout(stdout);
        self
    }

    pub fn start(mut self) -> Running {
        let child = self.command.spawn().unwrap_or_else(|e| panic!("{:?}: {e}", self.command));
        Running { child, stdout: self.stdout, stderr: self.stderr }
    }

    /// Starts it, and waits until the broker has logged one more subscription.
    pub fn subscribed(self, broker: &Mosquitto) -> Running {
        let is_subscription = |line: &&str| {
            matches!(line.split(' ').collect::<Vec<_>>()[..], [_, _, "0" | "1" | "2", _])
        };
        let count = || broker.log().lines().filter(is_subscription).count();
        let (before, running) = (count(), self.start());
        until("a subscription", || count() > before);
        running
    }

    pub fn run(self) -> Ended {
        self.start().end()
    }

    pub fn run_on(self, input: impl AsRef<[u8]>) -> Ended {
        let mut running = self.start();
        running.write(input);
        running.end()
    }
}

/// A process, which is killed on drop.
pub struct Running {
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn write(&mut self, input: impl AsRef<[u8]>) {
        let result = self.child.stdin.as_ref().unwrap().write_all(input.as_ref());
        result.unwrap_or_else(|error| panic!("{error}: {}", self.errors()));
    }

    pub fn output(&self) -> Vec<u8> {
        fs::read(&self.stdout).unwrap()
    }

    pub fn errors(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    pub fn wait_for_output(&self, end: &str) {
        until(end, || self.output().ends_with(end.as_bytes()));
    }

    pub fn wait_for_error(&self, text: &str) {
        until(text, || self.errors().contains(text));
    }

    /// A number from the process's status in /proc.
    pub fn status(&self, name: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// Sends a signal, with the input still open, and waits for the exit.
    pub fn stop(mut self, signal: Signal) -> Ended {
        let _open = self.child.stdin.take();
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.end()
    }

    /// Ends the input, and waits for the exit.
    pub fn end(mut self) -> Ended {
        self.child.stdin = None;
        until("the exit", || self.child.try_wait().unwrap().is_some());
        let code = self.child.wait().unwrap().code();
        Ended { code, output: self.output(), errors: self.errors() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[must_use]
pub struct Ended {
    pub code: Option<i32>,
    pub output: Vec<u8>,
    pub errors: String,
}

impl Ended {
    /// Asserts success, and gives the output.
    #[track_caller]
    pub fn bytes(self) -> Vec<u8> {
        assert_eq!(self.code, Some(0), "{}", self.errors);
        self.output
    }

    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// Asserts success, with nothing on either output.
    #[track_caller]
    pub fn succeeds(self) {
        assert_eq!(self.errors, "");
        assert_eq!(self.text(), "");
    }

    /// Asserts the exit code, and that standard error holds each text.
    #[track_caller]
    pub fn says(&self, code: i32, texts: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.errors);
        for text in texts {
            assert!(self.errors.contains(text), "{text:?} is not in {:?}", self.errors);
        }
    }
}
