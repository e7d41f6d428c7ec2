//! The real daemon, with a disk and a clock that misbehave as `faults.c` describes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::SystemTime;

use rustix::process::{Resource, Rlimit, getrlimit, prlimit};

use crate::packets::*;
use crate::plant;
use crate::support::daemon::Daemon;

const DAY: i64 = 86_400;

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("storage-faults.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/storage/faults.c");
    let flags = ["-shared", "-fPIC", "-Wall", "-Werror", source, "-ldl", "-o"];
    assert!(Command::new("cc").args(flags).arg(&library).status().unwrap().success());
    library
});

fn started(settings: &str) -> Daemon {
    let mut daemon = plant::stopped(settings);
    daemon.variable("LD_PRELOAD", &*LIBRARY).restart();
    daemon
}

fn set(daemon: &Daemon, fault: &str, is_on: bool) {
    let file = daemon.file(fault);
    if is_on { fs::write(file, "") } else { fs::remove_file(file) }.unwrap();
}

fn set_clock(daemon: &Daemon, offset: i64) {
    std::os::unix::fs::symlink(offset.to_string(), daemon.file("next-offset")).unwrap();
    fs::rename(daemon.file("next-offset"), daemon.file("clock-offset")).unwrap();
}

#[test]
fn each_packet_that_promises_something_waits_for_the_sync() {
    let daemon = started("");
    let mut bystander = Client::connect(&daemon, passing("bystander"));
    let mut clients = [Client::dial(&daemon), Client::connect(&daemon, persistent("sensor"))];
    let (historian, sensor) = (0, 1);
    let steps = [
        (historian, persistent("historian").bytes(), vec![(historian, CONNACK)]),
        (historian, subscribe("plant/#", 2, 0), vec![(historian, SUBACK)]),
        (
            sensor,
            message("plant/a", "1", 2, 1).bytes(),
            vec![(sensor, PUBREC), (historian, PUBLISH)],
        ),
        (sensor, ack(PUBREL, 1), vec![(sensor, PUBCOMP)]),
        (historian, ack(PUBREC, 1), vec![(historian, PUBREL)]),
        (sensor, message("kept/a", "2", 1, 2).retained().bytes(), vec![(sensor, PUBACK)]),
        (historian, unsubscribe("plant/#"), vec![(historian, UNSUBACK)]),
        (historian, subscribe("plant/#", 1, 0), vec![(historian, SUBACK)]),
        (sensor, message("plant/a", "3", 1, 3).bytes(), vec![(sensor, PUBACK)]),
    ];
    for (sender, bytes, answers) in steps {
        set(&daemon, "hold-sync", true);
        clients[sender].send(&bytes);
        // Others are served meanwhile, and after their turns any answer would have been written.
        (0..3).for_each(|_| bystander.ping());
        answers.iter().for_each(|&(to, kind)| assert!(!clients[to].has_input(), "packet {kind}"));
        set(&daemon, "hold-sync", false);
        answers.iter().for_each(|&(to, kind)| _ = clients[to].expect(kind));
    }
}

#[test]
fn a_failed_sync_is_fatal_and_acknowledges_nothing() {
    let mut daemon = started("");
    let mut sensor = Client::connect(&daemon, passing("sensor"));
    set(&daemon, "fail-sync", true);
    // It may have failed already.
    let _ = sensor.try_send(&message("kept/a", "1", 1, 1).retained().bytes());
    assert!(sensor.try_next().is_err());
    assert_eq!(daemon.wait().code(), Some(1));
    assert!(daemon.log().contains("cannot sync data/"), "{}", daemon.log());
    set(&daemon, "fail-sync", false);
    daemon.restart();
}

#[test]
fn a_full_disk_refuses_durable_publishes_keeps_draining_and_recovers() {
    let mut daemon = started("");
    let mut historian = Client::connect(&daemon, persistent("historian"));
    historian.ask(&subscribe("plant/#", 1, 0), SUBACK);
    historian.leave();
    let mut sensor = Client::connect(&daemon, passing("sensor"));
    let mut publish =
        |id| sensor.ask(&message("plant/a", &"x".repeat(30_000), 1, id).bytes(), PUBACK).reason();
    set(&daemon, "disk-full", true);
    let refused = (1..200).find(|&id| publish(id) == QUOTA_EXCEEDED).unwrap();
    daemon.wait_for_log("store_full");

    let mut historian = Client::connect(&daemon, persistent("historian"));
    (1..refused).for_each(|id| assert_eq!(historian.message().id, id));
    (1..refused).for_each(|id| historian.send(&ack(PUBACK, id)));
    historian.ping();
    set(&daemon, "disk-full", false);
    daemon.wait_until("accepted again", |_| publish(refused) == 0);
    daemon.wait_for_log("store_has_room");

    plant::crash_and_restart(&mut daemon);
    let mut historian = Client::connect(&daemon, persistent("historian"));
    assert_eq!(historian.message().id, refused);
    historian.ping();
}

#[test]
fn a_limit_on_the_size_of_files_acts_as_a_full_disk() {
    let mut daemon = plant::started("");
    let mut sensor = Client::connect(&daemon, passing("sensor"));
    let retained = message("kept/a", &"x".repeat(30_000), 1, 1).retained().bytes();
    let mut publish = || sensor.ask(&retained, PUBACK).reason();
    let limit = |current| {
        let limit = Rlimit { current, ..getrlimit(Resource::Fsize) };
        prlimit(Some(daemon.pid()), Resource::Fsize, limit).unwrap();
    };
    limit(Some(100_000));
    assert!((0..10).any(|_| publish() == QUOTA_EXCEEDED));
    limit(getrlimit(Resource::Fsize).current);
    daemon.wait_until("accepted again", |_| publish() == 0);
}

/// Leaves a session and a retained message that expire in an hour, and a Will that is due by then.
fn leave_what_expires(daemon: &Daemon) {
    Client::connect(daemon, persistent("watcher")).ask(&subscribe("wills/#", 1, 0), SUBACK);
    let connect = Connect { expiry: 3600, will: Some(("wills/a", 3000)), ..persistent("hourly") };
    let mut hourly = Client::connect(daemon, connect);
    hourly.ask(&message("kept/a", "1", 1, 1).retained().with(expires_in(3600)).bytes(), PUBACK);
    hourly.send(&[0xe0, 1, 0x04]);
    assert!(hourly.try_next().is_err());
}

/// The seconds that the retained message has left.
fn time_left(daemon: &Daemon) -> Option<u32> {
    let mut client = Client::connect(daemon, passing("reader"));
    client.ask(&subscribe("kept/a", 0, 0), SUBACK);
    client.send(PING);
    let packet = Some(client.try_next().unwrap()).filter(|packet| packet.kind() == PUBLISH)?;
    Some(u32::from_be_bytes(packet.publish().properties[1..].try_into().unwrap()))
}

#[test]
fn stepping_the_wall_clock_disconnects_nobody_and_expires_nothing() {
    let mut daemon = started("");
    leave_what_expires(&daemon);
    let mut watcher = Client::connect(&daemon, Connect { keep_alive: 10, ..persistent("watcher") });
    for offset in [-90 * DAY, 90 * DAY] {
        set_clock(&daemon, offset);
        (0..2).for_each(|_| watcher.ping());
        assert!(time_left(&daemon).is_some_and(|left| left > 3000));
    }
    // It starts with the same wrong date, one in the past, none at all, and then the right one.
    let unset = 1000 - SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    for offset in [90 * DAY, -90 * DAY, unset, 0] {
        daemon.stop();
        set_clock(&daemon, offset);
        daemon.restart();
        assert!(time_left(&daemon).is_some_and(|left| (3000..=3600).contains(&left)), "{offset}");
        Client::connect(&daemon, persistent("watcher")).ping();
    }
    assert!(Client::connect(&daemon, persistent("hourly")).has_session);
}

#[test]
fn the_time_that_the_broker_was_down_counts_towards_expiry() {
    let mut daemon = started("");
    leave_what_expires(&daemon);
    daemon.stop();
    set_clock(&daemon, 1800);
    daemon.restart();
    assert!(time_left(&daemon).is_some_and(|left| (1200..=1800).contains(&left)));
    Client::connect(&daemon, persistent("watcher")).ping();

    daemon.kill();
    set_clock(&daemon, 3700);
    daemon.restart();
    assert_eq!(time_left(&daemon), None);
    assert_eq!(Client::connect(&daemon, persistent("watcher")).message().topic, "wills/a");
    assert!(!Client::connect(&daemon, persistent("hourly")).has_session);
}
