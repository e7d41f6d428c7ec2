//! Scripts for Node. Any script under `tests` can import `mqtt` (MQTT.js) and `aedes`.

use std::path::Path;
use std::process::Command;

use super::mosquitto::program;

/// The command that runs a script, whose path starts in `tests`.
pub fn script(path: &str) -> Command {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    assert!(tests.join("node_modules/mqtt").is_dir(), "run scripts/install node-packages");
    let mut command = Command::new(program("node"));
    command.arg(tests.join(path));
    command
}

/// Runs a script to its end, which must be a good one, and returns what it printed.
pub fn run(path: &str, arguments: &[&str]) -> String {
    let output = script(path).args(arguments).output().unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{path} {arguments:?} failed:\n{printed}{errors}");
    printed.into_owned()
}
