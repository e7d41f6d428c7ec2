//! The data folder itself: its format, its lock, its modes, and the manual's commands on it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::plant;
use crate::support::daemon::Daemon;

#[test]
fn the_stored_sample_of_format_1_opens() {
    let mut daemon = plant::stopped("will_grace_s = 0");
    plant::replace_files(&daemon, &plant::sample());
    daemon.restart();
    plant::verify(&daemon);
}

#[test]
#[ignore = "it writes the sample of a new format, into target/tmp"]
fn make_a_sample() {
    let mut daemon = plant::started("segment_bytes = 1");
    let _valve = plant::fill(&mut daemon, |daemon| {
        plant::configure(daemon, "");
        daemon.restart();
    });
    daemon.kill();
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("sample");
    fs::create_dir(&folder).unwrap();
    for (name, bytes) in plant::files_in(&daemon.file("data")) {
        fs::write(folder.join(name), bytes).unwrap();
    }
}

#[test]
fn limits_below_what_is_stored_refuse_the_start_and_lose_nothing() {
    let mut daemon = plant::stopped("");
    plant::replace_files(&daemon, &plant::sample());
    for limit in ["kept_sessions = 1", "retained = 1", "deliveries = 1", "levels = 1"] {
        plant::configure(&daemon, &format!("[limits]\n{limit}"));
        let said = daemon.refusal();
        assert!(said.contains("cannot restore data") && said.contains("raise the limit"), "{said}");
        assert!(plant::files_in(&daemon.file("data")) == plant::sample());
    }
}

#[test]
fn one_process_has_the_folder() {
    let (mut first, mut second) = (plant::started(""), Daemon::stopped());
    let address = second.address().to_string();
    second.arguments(["--listen", &address, "--data-dir"]).arguments([first.file("data")]);
    assert!(second.refusal().contains("locked by another process"));
    for verb in ["check", "salvage"] {
        let (is_well, said) = plant::store(&first, verb);
        assert!(!is_well && said.contains("locked by another process"), "{said}");
    }
    first.kill();
    second.restart();
}

#[test]
fn the_folder_and_its_files_are_private() {
    let mut daemon = plant::stopped("segment_bytes = 1");
    let folder = daemon.file("data");
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    for _ in ["made", "found open"] {
        daemon.restart();
        daemon.stop();
        assert_eq!(mode(&folder), 0o700);
        assert!(fs::read_dir(&folder).unwrap().all(|file| mode(&file.unwrap().path()) == 0o600));
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    }
    fs::write(folder.join("of another program"), "").unwrap();
    daemon.restart();
    daemon.wait_for_log("store_not_private");
    assert_eq!(mode(&folder), 0o755);
}

#[test]
fn the_manuals_settings_and_commands_work() {
    let manual = include_str!("../../docs/storage.md");
    let example = |kind| manual.split(kind).nth(1).unwrap().split("```").next().unwrap();
    let mut daemon = plant::started(example("```toml\n[storage]"));
    daemon.stop();
    for line in example("```sh\n").lines() {
        let verb = line.strip_prefix("rungmq store ").unwrap().strip_suffix(" data").unwrap();
        assert!(plant::store(&daemon, verb).1.starts_with("data is sound"));
    }
}
