//! A daemon with a data folder, and a state for it that has something of every kind.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::packets::*;
use crate::support::daemon::Daemon;

/// One that has not been started. The settings follow `[storage]`, and may open other tables.
pub fn stopped(settings: &str) -> Daemon {
    let mut daemon = Daemon::stopped();
    configure(&daemon, settings);
    let address = daemon.address().to_string();
    daemon.arguments(["--listen", &address, "--data-dir", "data", "--config", "broker.toml"]);
    daemon
}

pub fn started(settings: &str) -> Daemon {
    let mut daemon = stopped(settings);
    daemon.restart();
    daemon
}

pub fn configure(daemon: &Daemon, settings: &str) {
    daemon.save("broker.toml", format!("[storage]\n{settings}\n"));
}

pub fn crash_and_restart(daemon: &mut Daemon) {
    daemon.kill();
    daemon.restart();
}

/// Runs `rungmq store` on its folder, and returns whether that went well, and what it said.
pub fn store(daemon: &Daemon, verb: &str) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rungmq"));
    let output =
        command.args(["store", verb, "data"]).current_dir(daemon.file("")).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// A figure under `$SYS/broker`.
pub fn figure(daemon: &Daemon, name: &str) -> String {
    let mut client = Client::connect(daemon, passing("operator"));
    client.ask(&subscribe(&format!("$SYS/broker/{name}"), 0, 0), SUBACK);
    client.message().payload
}

pub type Files = BTreeMap<String, Vec<u8>>;

/// Those that hold state.
pub fn files_in(folder: &Path) -> Files {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.is_file() && !path.ends_with("reserve"));
    paths
        .map(|it| (it.file_name().unwrap().to_str().unwrap().into(), fs::read(it).unwrap()))
        .collect()
}

pub fn replace_files(daemon: &Daemon, files: &Files) {
    let folder = daemon.file("data");
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir(&folder).unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}

/// The stored sample of format 1, which [`fill`] made: a snapshot, a closed segment and an open one.
pub fn sample() -> Files {
    files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/storage/format-1"))
}

const CENTURY: u32 = 3_155_760_000;
const TAG: [u8; 2] = [0x0b, 7];

/// Leaves `historian` with a delivery at each stage, `sensor` with an unreleased QoS 2 message, two
/// retained messages, and `valve` connected with a Will. It calls `pause` twice on the way.
pub fn fill(daemon: &mut Daemon, mut pause: impl FnMut(&mut Daemon)) -> Client {
    let mut historian = Client::connect(daemon, persistent("historian"));
    historian.ask(&subscribe("plant/#", 2, 7), SUBACK);
    historian.ask(&subscribe("office/#", 1, 0), SUBACK);
    historian.ask(&unsubscribe("office/#"), UNSUBACK);
    let mut sensor = Client::connect(daemon, persistent("sensor"));
    sensor.ask(&message("plant/a", "released", 2, 1).bytes(), PUBREC);
    sensor.ask(&ack(PUBREL, 1), PUBCOMP);
    sensor.ask(&message("plant/b", "in flight", 2, 2).bytes(), PUBREC);
    sensor.ask(&message("plant/c", "done", 1, 3).bytes(), PUBACK);
    assert_eq!([(); 3].map(|()| historian.message().id), [1, 2, 3]);
    historian.send(&ack(PUBACK, 3));
    historian.ask(&ack(PUBREC, 1), PUBREL);
    historian.leave();
    let recipe = message("kept/recipe", "bread", 1, 4).with(content_type("text/plain"));
    sensor.ask(&recipe.retained().bytes(), PUBACK);
    sensor.ask(&message("kept/cleared", "old", 1, 5).retained().bytes(), PUBACK);
    sensor.leave();
    pause(daemon);

    let mut sensor = Client::connect(daemon, persistent("sensor"));
    sensor.ask(&message("plant/d", "queued", 1, 6).bytes(), PUBACK);
    sensor.ask(&message("kept/cleared", "", 1, 7).retained().bytes(), PUBACK);
    sensor.leave();
    pause(daemon);

    let mut valve =
        Client::connect(daemon, Connect { will: Some(("plant/valve", 0)), ..passing("valve") });
    let licence = message("kept/licence", "valid", 1, 1).with(expires_in(CENTURY));
    valve.ask(&licence.retained().bytes(), PUBACK);
    valve
}

/// Checks all that [`fill`] left, in a daemon that was started with `will_grace_s = 0`.
pub fn verify(daemon: &Daemon) {
    let mut historian = Client::connect(daemon, persistent("historian"));
    assert!(historian.has_session);
    assert_eq!(historian.expect(PUBREL).id(), 1);
    assert_eq!(historian.message(), message("plant/b", "in flight", 2, 2).again().with(TAG.into()));
    assert_eq!(historian.message(), message("plant/d", "queued", 1, 4).with(TAG.into()));
    assert_eq!(historian.message(), message("plant/valve", "gone", 1, 5).with(TAG.into()));

    let mut sensor = Client::connect(daemon, persistent("sensor"));
    sensor.ask(&message("plant/b", "in flight", 2, 2).again().bytes(), PUBREC);
    sensor.ask(&message("office/e", "unheard", 1, 8).bytes(), PUBACK);
    sensor.ask(&message("plant/f", "new", 2, 1).bytes(), PUBREC);
    assert_eq!(historian.message(), message("plant/f", "new", 2, 6).with(TAG.into()));

    sensor.ask(&subscribe("kept/#", 0, 0), SUBACK);
    let mut kept = [sensor.message(), sensor.message()];
    kept.sort_by_key(|message| message.topic.clone());
    sensor.ping();
    assert_eq!(
        kept[1],
        message("kept/recipe", "bread", 0, 0).retained().with(content_type("text/plain"))
    );
    let left = u32::from_be_bytes(kept[0].properties[1..].try_into().unwrap());
    assert!(kept[0].payload == "valid" && (CENTURY / 2..=CENTURY).contains(&left), "{kept:?}");
}
