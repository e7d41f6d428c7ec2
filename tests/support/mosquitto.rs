//! A real mosquitto on loopback, for the length of one test.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::Signal;
use tempfile::TempDir;

use super::certificates::Certificates;
use super::port::ReservedPort;
use super::process::{Process, read_log};

const PATIENCE: Duration = Duration::from_secs(60);

/// What the broker offers beyond one plain listener for anonymous clients.
#[derive(Default)]
pub struct Options<'a> {
    certificates: Option<&'a Certificates>,
    require_client_certificate: bool,
    users: Vec<(&'a str, &'a str)>,
    persistence: bool,
    lines: Vec<&'a str>,
}

impl<'a> Options<'a> {
    /// Adds a TLS listener. The certificates must outlive any restart.
    pub fn tls(mut self, certificates: &'a Certificates) -> Self {
        self.certificates = Some(certificates);
        self
    }

    /// Makes the TLS listener refuse clients without a certificate.
    pub fn require_client_certificate(mut self) -> Self {
        self.require_client_certificate = true;
        self
    }

    /// Adds a user, and refuses anonymous clients.
    pub fn user(mut self, name: &'a str, password: &'a str) -> Self {
        self.users.push((name, password));
        self
    }

    /// Keeps sessions and retained messages across [`Mosquitto::stop`].
    pub fn persistence(mut self) -> Self {
        self.persistence = true;
        self
    }

    /// Adds a line to the end of the configuration. An option for one listener applies to the
    /// last: the TLS one if there is one.
    pub fn line(mut self, line: &'a str) -> Self {
        self.lines.push(line);
        self
    }

    /// Starts the broker and waits until it listens.
    pub fn start(self) -> Mosquitto {
        let mut broker = Mosquitto {
            process: None,
            plain: ReservedPort::new(),
            tls: self.certificates.map(|_| ReservedPort::new()),
            folder: TempDir::new().unwrap(),
        };
        fs::write(broker.file("mosquitto.conf"), self.configuration(&broker)).unwrap();
        self.write_passwords(&broker.file("passwords"));
        broker.restart();
        broker
    }

    fn configuration(&self, broker: &Mosquitto) -> String {
        // Started by root, mosquitto would become a user who cannot read our folder. Started by
        // anyone else, it ignores `user`.
        let mut lines = vec!["user root".to_owned(), "log_dest stderr".to_owned()];
        lines.push(format!("allow_anonymous {}", self.users.is_empty()));
        if !self.users.is_empty() {
            lines.push(format!("password_file {}", broker.file("passwords").display()));
        }
        lines.push(format!("persistence {}", self.persistence));
        lines.push(format!("persistence_location {}/", broker.folder.path().display()));
        lines.push(format!("listener {} 127.0.0.1", broker.port()));
        if let Some(certificates) = self.certificates {
            lines.push(format!("listener {} 127.0.0.1", broker.tls_port()));
            lines.push(format!("cafile {}", certificates.ca.display()));
            lines.push(format!("certfile {}", certificates.server_certificate.display()));
            lines.push(format!("keyfile {}", certificates.server_key.display()));
            lines.push(format!("require_certificate {}", self.require_client_certificate));
        }
        lines.extend(self.lines.iter().map(ToString::to_string));
        lines.join("\n") + "\n"
    }

    fn write_passwords(&self, file: &Path) {
        File::create(file).unwrap();
        for (name, password) in &self.users {
            let mut command = Command::new(program("mosquitto_passwd"));
            let output = command.arg("-b").arg(file).args([name, password]).output().unwrap();
            assert!(output.status.success(), "mosquitto_passwd failed: {output:?}");
        }
    }
}

/// A broker on 127.0.0.1. It keeps its ports while it is down, and is killed on drop.
pub struct Mosquitto {
    process: Option<Process>,
    plain: ReservedPort,
    tls: Option<ReservedPort>,
    folder: TempDir,
}

impl Mosquitto {
    /// Starts a broker with one plain listener for anonymous clients.
    pub fn start() -> Self {
        Self::options().start()
    }

    pub fn options<'a>() -> Options<'a> {
        Options::default()
    }

    pub fn port(&self) -> u16 {
        self.plain.number()
    }

    pub fn tls_port(&self) -> u16 {
        self.tls.as_ref().expect("this broker has no TLS listener").number()
    }

    /// What the broker has logged since it last started.
    pub fn log(&self) -> String {
        read_log(&self.file("log"))
    }

    /// Waits until the log contains `text`.
    pub fn wait_for_log(&mut self, text: &str) {
        let start = Instant::now();
        loop {
            let alive = self.process.as_mut().is_some_and(|it| it.exit_status().is_none());
            let log = self.log();
            if log.contains(text) {
                return;
            }
            assert!(alive && start.elapsed() < PATIENCE, "mosquitto never logged {text:?}:\n{log}");
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Stops the broker in good order, so that it saves what is persistent.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.signal(Signal::TERM);
            process.wait();
        }
    }

    /// Stops the broker as a crash would.
    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Stops the broker if it runs, starts it on the same ports, and waits until it listens.
    pub fn restart(&mut self) {
        self.stop();
        let mut command = Command::new(program("mosquitto"));
        command.arg("-c").arg(self.file("mosquitto.conf"));
        self.process = Some(Process::start(&mut command, &self.file("log")));
        // "mosquitto version 2.x running" follows the opening of the last listener.
        self.wait_for_log(" running\n");
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// Debian installs servers in /usr/sbin, which a normal user's PATH lacks.
pub fn program(name: &str) -> PathBuf {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .chain([PathBuf::from("/usr/sbin")])
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{name} is not in PATH or /usr/sbin; run scripts/install"))
}
