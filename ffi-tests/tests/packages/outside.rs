//! A folder outside the checkout, and what users do there.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::program::{command, root, run};
use crate::support::port::ReservedPort;

pub fn version() -> &'static str {
    let manifest = include_str!("../../../Cargo.toml");
    manifest.split("\nversion = \"").nth(1).unwrap().split('"').next().unwrap()
}

/// The file `rungmq-VERSION{end}` of a release.
pub fn released(end: &str) -> PathBuf {
    root().join(format!("build/dist/rungmq-{}{end}", version()))
}

/// The folder has our licences, and notices that include those of a crate that it links.
pub fn assert_names_in_notices(folder: &Path, linked: &str) {
    let notices = fs::read_to_string(folder.join("NOTICES")).unwrap();
    assert!(notices.contains(&format!("\n{linked} ")), "{notices}");
    assert!(folder.join("LICENSE-MIT").is_file() && folder.join("LICENSE-APACHE").is_file());
}

pub struct Outside(TempDir);

impl Outside {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = command(program);
        command.current_dir(self.0.path());
        command
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Unpacks a tar file with one folder, which gets this name. The files get today's date, or
    /// Cargo would take them for those of the last run.
    pub fn unpack(&self, archive: &Path, name: &str) -> PathBuf {
        fs::create_dir(self.path(name)).unwrap();
        run(self.command("tar").args(["--strip-components=1", "-C", name, "-xmf"]).arg(archive));
        self.path(name)
    }

    pub fn files_in(&self, folder: &str) -> Vec<String> {
        let found = run(self.command("find").args([folder, "-type", "f", "-printf", "%P\n"]));
        let mut files = Vec::from_iter(found.lines().map(String::from));
        files.sort();
        files
    }

    /// The broker that `arguments` start on `port` keeps a message from mosquitto's client through
    /// `kill -9`, and gives it to our own. Both clients get the flags of `login`.
    pub fn assert_serves(
        &self,
        rungmq: &Path,
        arguments: &[&str],
        port: &ReservedPort,
        login: &[&str],
    ) {
        let client = |program: &[&OsStr]| {
            let mut client = self.command("timeout");
            client.arg("120").args(program).args(["-h", "127.0.0.1", "-q", "1", "-t", "tank"]);
            client.args(["-p", &port.number().to_string()]).args(login);
            client
        };
        let log = self.path("broker.log");
        let broker = Broker::start(self.command(rungmq).args(arguments), port, &log);
        run(client(&["mosquitto_pub".as_ref()]).args(["-r", "-m", "71"]));
        drop(broker);
        let _broker = Broker::start(self.command(rungmq).args(arguments), port, &log);
        assert_eq!(run(client(&[rungmq.as_ref(), "sub".as_ref()]).args(["-C", "1"])), "71\n");
    }
}

/// It is killed on drop.
struct Broker(Child);

impl Broker {
    fn start(command: &mut Command, port: &ReservedPort, log: &Path) -> Self {
        command.stderr(fs::File::create(log).unwrap());
        let (mut broker, start) = (Self(command.spawn().unwrap()), Instant::now());
        while !port.has_listener() {
            assert_eq!(broker.0.try_wait().unwrap(), None, "{:?}", fs::read_to_string(log));
            assert!(start.elapsed() < Duration::from_secs(120), "{command:?} does not listen");
            std::thread::sleep(Duration::from_millis(20));
        }
        broker
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
