//! The manual's pages on the daemon, and the systemd unit, used as they are written.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::monitoring::round;
use crate::rig::{Peer, configured, rungmq};
use crate::support::daemon::Daemon;

const PAGE: &str = include_str!("../../docs/daemon.md");

fn pages() -> impl Iterator<Item = String> {
    let names = ["daemon", "listeners", "accounts", "storage", "mosquitto"].into_iter();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    names.map(move |name| fs::read_to_string(folder.join(format!("{name}.md"))).unwrap())
}

fn blocks<'p>(page: &'p str, language: &str) -> Vec<&'p str> {
    let starts =
        page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    starts.collect()
}

#[test]
fn every_configuration_and_command_in_the_manual_is_understood() {
    let (folder, mut count) = (TempDir::new().unwrap(), 0);
    for page in pages() {
        for block in blocks(&page, "toml") {
            fs::write(folder.path().join("broker.toml"), block).unwrap();
            let output =
                rungmq(folder.path(), &["broker", "--config", "broker.toml", "--print-config"]);
            assert!(output.status.success(), "{block}{output:?}");
            count += 1;
        }
    }
    for line in blocks(PAGE, "sh").iter().flat_map(|block| block.lines()) {
        if let Some(words) = line.split(" #").next().unwrap().strip_prefix("rungmq broker") {
            let words = words
                .split_whitespace()
                .filter(|word| !["--check", "--print-config"].contains(word));
            let output = rungmq(
                folder.path(),
                &Vec::from_iter(["broker", "--print-config"].into_iter().chain(words)),
            );
            assert!(output.status.success(), "{line}: {output:?}");
            count += 1;
        }
    }
    assert!(count >= 6);
}

#[test]
fn the_manuals_commands_list_a_session_and_end_it() {
    let mut daemon = Daemon::stopped();
    daemon.save("broker.toml", format!("[[listener]]\naddress = '{}'", daemon.address()));
    daemon.arguments(["--config", "broker.toml"]).restart();
    let _panel = Peer::connect(daemon.port(), "old-panel");
    let run = |line: &&str| {
        let words = line.split(" #").next().unwrap().split_whitespace().skip(1);
        let output = rungmq(&daemon.file(""), &Vec::from_iter(words));
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let lines = Vec::from_iter(PAGE.lines().filter(|line| line.starts_with("rungmq sessions")));
    let [list, end] = &lines[..] else { panic!("{lines:?}") };
    assert!(run(list).contains("old-panel"));
    run(end);
    assert_eq!(run(list), "");
}

#[test]
fn the_manual_names_every_flag_key_and_figure() {
    let (manual, folder) = (pages().collect::<String>(), TempDir::new().unwrap());
    let output = |words: &[&str]| String::from_utf8(rungmq(folder.path(), words).stdout).unwrap();
    let (help, config) = (output(&["broker", "--help"]), output(&["broker", "--print-config"]));
    let flags = help.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help");
    let keys = config.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let daemon = configured("monitor.sys_interval_s = 1");
    let figures = round(&mut Peer::connect(daemon.port(), "watcher").subscribed("$SYS/#"));
    let names: Vec<_> = flags.chain(keys).chain(figures.keys().map(String::as_str)).collect();
    assert!(names.len() > 70);
    let missing: Vec<_> =
        names.iter().filter(|name| !manual.contains(&format!("`{name}"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

/// The events that the source in a folder, and below it, can log.
fn events_in(folder: &Path) -> Vec<String> {
    let of_entry = |path: PathBuf| match fs::read_to_string(&path) {
        Ok(source) => {
            let starts = ["event = \"", "(info, \"", "(warn, \"", "(debug, \"", "tell_failure(\""];
            let rests = starts.iter().flat_map(|start| source.split(start).skip(1));
            rests.map(|rest| rest.split('"').next().unwrap().into()).collect()
        }
        Err(_) => events_in(&path),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| of_entry(entry.unwrap().path())).collect()
}

#[test]
fn the_manual_names_every_event_of_the_log() {
    let manual = pages().collect::<String>();
    let mut events = events_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/daemon"));
    assert!(events.len() > 40);
    events.retain(|event| !manual.contains(&format!("`{event}`")));
    assert!(events.is_empty(), "{events:?}");
}

#[test]
fn the_units_commands_start_reload_and_stop_the_broker() {
    let unit = include_str!("../../packaging/rungmq.service");
    let mut daemon = Daemon::stopped();
    let words = |key: &str| {
        let line =
            unit.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix("=/usr/bin/rungmq "));
        let line = line.unwrap().replace("/etc/rungmq/", "").replace("/var/lib/rungmq", "data");
        Vec::from_iter(line.split(' ').map(String::from))
    };
    daemon.save("broker.toml", format!("[[listener]]\naddress = '{}'", daemon.address()));
    daemon.arguments(&words("ExecStart")[1..]).restart();
    let mut peer = Peer::connect(daemon.port(), "stays").subscribed("t");

    let check = words("ExecReload");
    assert!(
        rungmq(&daemon.file(""), &Vec::from_iter(check.iter().map(String::as_str)))
            .status
            .success()
    );
    daemon.signal(Signal::HUP);
    daemon.wait_for_log(r#"event="reloaded""#);
    Peer::connect(daemon.port(), "sender").publish("t", "still here");
    assert_eq!(peer.receive().payload, "still here");
    daemon.stop();
}
