//! What an operator gives: files and arguments.

use std::fs::File;

use rustix::process::Signal;

use super::{CAP, assert_serves, capped, started};
use crate::rig::{PLAIN, Rig, TLS, assert_has};
use crate::support::daemon;

const ACCOUNTS: &str = "accounts = { password_file = 'passwords', acl_file = 'acl' }";
const OPEN: &str = "allow_anonymous = true";

fn with_files() -> Rig {
    let rig = capped(&[ACCOUNTS, PLAIN, OPEN, TLS]);
    ["passwords", "acl"].iter().for_each(|name| rig.daemon.save(name, ""));
    rig
}

/// Makes a file that takes no room on the disk.
fn stretch(rig: &Rig, name: &str, size: u64) {
    File::create(rig.daemon.file(name)).unwrap().set_len(size).unwrap();
}

#[test]
fn a_file_that_is_too_large_stops_a_start_and_not_a_broker_that_runs() {
    for (name, megabytes) in [("passwords", 64), ("acl", 64), ("server.crt", 16)] {
        let (mut rig, words) = (with_files(), format!("it is over {megabytes} MB"));
        rig.start();
        stretch(&rig, name, (megabytes << 20) + 1);
        rig.daemon.signal(Signal::HUP);
        rig.daemon.wait_for_log(&words);
        assert_serves(&rig);
        assert_has(&rig.daemon.refusal(), &words);
    }
}

#[test]
fn a_file_that_is_as_large_as_it_may_be_is_held_only_once() {
    let mut rig = with_files();
    rig.daemon.save("passwords", [&b"\xEF\xBB\xBFu:plain\n"[..], &b"#".repeat(60 << 20)].concat());
    assert_has(&rig.daemon.refusal(), "passwords:1: the password is plain text");
}

#[test]
fn each_limit_within_a_file_is_named() {
    let hash = |cost: &str| format!("${cost}$BwcHBwcHBwcH${}", "A".repeat(86));
    let costs = (1..18).map(|at| format!("{at}:{}\n", hash(&format!("7${at}")))).collect();
    let rules = (0..1000).map(|at| format!("topic {at}{}\n", "/".repeat(200))).collect();
    let bridge = |name: &str, addresses: usize, topics: usize, more: &str| {
        let topic = "{ filter = 'a', direction = 'out', retain = 'keep' },".repeat(topics);
        let address = "'127.0.0.1:1',".repeat(addresses);
        format!("[[bridge]]\nname = '{name}'\naddresses = [{address}]\ntopic = [{topic}]\n{more}")
    };
    let largest = |bytes: usize| bridge("b", 1, 1, &format!("largest_message_bytes = {bytes}"));
    let mut rig = with_files();
    for (name, text, words) in [
        ("passwords", format!("{}:{}", "u".repeat(65_536), hash("6")), "over 65535 bytes"),
        ("passwords", format!("u:{}", hash("7$2000001")), "over 2000000 rounds"),
        ("passwords", format!("u:{}", hash("argon2id$v=19$m=262145,t=1,p=1")), "too much memory"),
        ("passwords", format!("u:{}", hash("argon2id$v=19$m=262144,t=9,p=1")), "takes too long"),
        ("passwords", format!("u:{}", hash("argon2id$v=19$m=4096,t=1,p=65")), "too many lanes"),
        ("passwords", costs, "over 16 different sets"),
        ("acl", format!("topic {}", "/".repeat(201)), "over 200 slashes"),
        ("acl", rules, "a quarter of the memory"),
        ("broker.toml", format!("a = [{}]", "1,".repeat(4 << 20)), "it is over 1 MB"),
        ("broker.toml", format!("a = {}", "[".repeat(100_000)), "broker.toml:1: "),
        ("broker.toml", format!("{}a = 1", "a.".repeat(100_000)), "broker.toml:1: "),
        ("broker.toml", bridge(&"b".repeat(65), 1, 1, ""), "1 to 64 letters"),
        ("broker.toml", bridge("b", 17, 1, ""), "1 to 16 addresses"),
        ("broker.toml", bridge("b", 1, 1025, ""), "1 to 1,024"),
        ("broker.toml", largest((256 << 20) + 1), "1024 to 268435456"),
        ("broker.toml", largest(256 << 20), "largest_message_bytes"),
    ] {
        rig.daemon.save(name, text);
        assert_has(&rig.daemon.refusal(), words);
        rig.daemon.save(name, "");
    }
}

#[test]
fn each_limit_of_the_command_is_named() {
    let rig = started(&[PLAIN]);
    stretch(&rig, "large", 256 << 20);
    let (port, long) = (rig.address("mqtt").port().to_string(), "a".repeat(65_536));
    let filters = ["-ta"].repeat(32_768).join(" ");
    for (line, words) in [
        (format!("pub -p {port} -n -t {long}"), "65,535 bytes"),
        (format!("pub -p {port} -n -t t -i {long}"), "65,535 bytes"),
        (format!("pub -p {port} -n -t t -u u -P {long}"), "65,535 bytes"),
        (format!("pub -p {port} -n -t t --will-topic w --will-payload {long}"), "65,535 bytes"),
        (format!("pub -p {port} -n -t t -D publish content-type {long}"), "65,535 bytes"),
        (format!("pub -p {port} -t t -f large"), "268,435,455 bytes"),
        (format!("pub -p {port} -n -t t --cafile large"), "it is over 16 MB"),
        (format!("sub -p {port} {filters}"), "at most 32,767 filters"),
        (format!("passwd -b -c new u {long}"), "over 65535 bytes"),
        ("passwd -D large u".into(), "it is over 64 MB"),
    ] {
        let mut command = daemon::capped(env!("CARGO_BIN_EXE_rungmq"), CAP);
        let end = command.args(line.split(' ')).current_dir(rig.daemon.file("")).output().unwrap();
        let said = String::from_utf8_lossy(&end.stderr).replace(&long, "...");
        assert!(matches!(end.status.code(), Some(1 | 2)), "{}: {said}", end.status);
        assert_has(&said, words);
    }
    assert_serves(&rig);
}
