//! The built `rungmq broker` on loopback, for the length of one test.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};
use tempfile::TempDir;

use super::port::ReservedPort;
use super::process::{Process, read_log};

const PATIENCE: Duration = Duration::from_secs(60);

/// A broker on 127.0.0.1. It keeps its port while it is down, and is killed on drop.
pub struct Daemon {
    process: Option<Process>,
    port: ReservedPort,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    memory_cap: Option<usize>,
    folder: TempDir,
}

impl Daemon {
    /// Starts `rungmq broker --listen` on a port of its own, and waits until it listens.
    pub fn start() -> Self {
        Self::start_with::<&str>([])
    }

    /// The same, with more arguments. It runs in its own folder, so `--data-dir data` will do.
    pub fn start_with<S: AsRef<OsStr>>(more: impl IntoIterator<Item = S>) -> Self {
        let mut daemon = Self::stopped();
        daemon.arguments(["--listen", &daemon.address().to_string()]).arguments(more).restart();
        daemon
    }

    /// One with a port and a folder, and no arguments yet: [`save`](Self::save) its files, give it
    /// [`arguments`](Self::arguments), and [`restart`](Self::restart) it.
    pub fn stopped() -> Self {
        let folder = TempDir::new().unwrap();
        let port = ReservedPort::new();
        Self { process: None, port, arguments: vec![], variables: vec![], memory_cap: None, folder }
    }

    /// Adds arguments for each later start.
    pub fn arguments<S: AsRef<OsStr>>(&mut self, more: impl IntoIterator<Item = S>) -> &mut Self {
        self.arguments.extend(more.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    /// Sets an environment variable for each later start.
    pub fn variable(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// Limits the address space of each later start, as `ulimit -v` does.
    pub fn cap_memory(&mut self, bytes: usize) -> &mut Self {
        self.memory_cap = Some(bytes);
        self
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// A path in the folder that it runs in.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file there.
    pub fn save(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.file(name), contents).unwrap();
    }

    /// What it has printed since it last started.
    pub fn log(&self) -> String {
        read_log(&self.file("output"))
    }

    /// Waits until the log contains `text`.
    pub fn wait_for_log(&mut self, text: &str) {
        self.wait_until(&format!("logged {text:?}"), |daemon| daemon.log().contains(text));
    }

    /// Waits for something that must happen before the broker exits.
    pub fn wait_until(&mut self, what: &str, mut has_happened: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        loop {
            let is_alive = self.exit_status().is_none();
            if has_happened(self) {
                return;
            }
            let may_wait = is_alive && start.elapsed() < PATIENCE;
            assert!(may_wait, "the broker never {what}:\n{}", self.log());
            thread::sleep(Duration::from_millis(2));
        }
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.process.as_mut().expect("the broker is not running").exit_status()
    }

    pub fn pid(&self) -> Pid {
        self.process.as_ref().expect("the broker is not running").pid()
    }

    pub fn signal(&self, signal: Signal) {
        self.process.as_ref().expect("the broker is not running").signal(signal);
    }

    /// A path in its folder under `/proc`.
    pub fn in_proc(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.pid().as_raw_nonzero())
    }

    /// One of the kernel's figures of its memory, such as `RssAnon`, in bytes.
    pub fn memory(&self, name: &str) -> usize {
        let status = fs::read_to_string(self.in_proc("status")).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.trim_matches(|it: char| !it.is_ascii_digit()).parse::<usize>().unwrap() * 1024
    }

    /// Sends SIGHUP, and waits until it has logged what came of `accounts` or of `certificates`.
    pub fn reload(&mut self, what: &str) {
        let count = |daemon: &Self| daemon.log().matches(&format!("what={what:?}")).count();
        let before = count(self);
        self.signal(Signal::HUP);
        self.wait_until("reloaded", |daemon| count(daemon) > before);
    }

    /// Waits until it exits.
    pub fn wait(&mut self) -> ExitStatus {
        self.wait_until("exited", |daemon| daemon.exit_status().is_some());
        self.process.take().unwrap().wait()
    }

    /// Stops it with SIGTERM, which must end well.
    pub fn stop(&mut self) {
        if self.process.is_some() {
            self.signal(Signal::TERM);
            let status = self.wait();
            assert!(status.success(), "the broker ended with {status}:\n{}", self.log());
        }
    }

    /// Stops it as a crash would.
    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Stops it if it runs, and starts it, without waiting for anything.
    pub fn spawn(&mut self) {
        self.stop();
        // A test that is built without the command shares this file.
        let Some(built) = option_env!("CARGO_BIN_EXE_rungmq") else {
            panic!("only the main package's tests can start the broker");
        };
        let mut command = self.memory_cap.map_or(Command::new(built), |cap| capped(built, cap));
        command.arg("broker").args(&self.arguments).current_dir(self.folder.path());
        command.envs(self.variables.iter().cloned());
        self.process = Some(Process::start(&mut command, &self.file("output")));
    }

    /// Like [`spawn`](Self::spawn), and waits until it listens on its port.
    pub fn restart(&mut self) {
        self.spawn();
        self.wait_until("listened", |daemon| daemon.port.has_listener());
    }

    /// What it says as it refuses to start. An abort is no refusal.
    #[track_caller]
    pub fn refusal(&mut self) -> String {
        self.spawn();
        assert_eq!(self.wait().code(), Some(1), "{}", self.log());
        self.log()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A program with only so many bytes of address space.
pub fn capped(program: &str, bytes: usize) -> Command {
    let mut command = Command::new("prlimit");
    command.args([&format!("--as={bytes}"), program]);
    command
}

/// Lets the tests of this binary hold more than the usual 1,024 sockets.
pub fn allow_many_files() {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).unwrap();
}
