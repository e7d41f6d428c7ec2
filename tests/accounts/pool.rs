//! The threads that check passwords, under load.

use std::fs;
use std::net::Ipv4Addr;

use crate::rig::*;
use crate::support::daemon::{Daemon, allow_many_files};

/// A file in which each refusal takes a while, so that logins queue.
fn slow_users() -> String {
    users(&["ann", "bob"]) + &entry("slow", "").replace("m=8,t=1", "m=4096,t=16")
}

/// More guesses than a worker gets through in several seconds.
fn flood(daemon: &Daemon, count: usize) -> Vec<Client> {
    allow_many_files();
    let guess = Caller { from: Some(Ipv4Addr::new(127, 0, 0, 2)), ..Caller::with("eve", "guess") };
    (0..count).map(|_| guess.call(daemon.port())).collect()
}

fn wait_for_waiting(daemon: &mut Daemon, holds: impl Fn(u64) -> bool) {
    daemon.wait_until("had so many logins waiting", |it| holds(figure(it, "auth/waiting")));
}

#[test]
fn every_refusal_costs_the_same_hashes_whoever_it_is_for() {
    let daemon = start(crate::mosquitto::passwords() + &users(&["cat"]), "", "");
    // Their hashes are $7$, $6$, Argon2id and none.
    for (done, user) in (1..).zip(["ann", "bob", "cat", "eve"]) {
        assert_eq!(Caller::with(user, "guess").code(daemon.port()), WRONG);
        assert_eq!(figure(&daemon, "auth/hashes"), 3 * done);
    }
}

#[test]
fn devices_that_share_a_user_cost_one_hash_and_loopback_has_no_rate() {
    let daemon = start(users(&["ann"]), "", "workers = 1\nlogins_per_second = 1\nlogin_burst = 1");
    let mut plant: Vec<_> = (0..200).map(|_| Caller::user("ann").call(daemon.port())).collect();
    assert!(plant.iter_mut().all(|device| device.connack() == 0));
    assert_eq!([figure(&daemon, "auth/hashes"), figure(&daemon, "auth/throttled")], [1, 0]);
}

#[test]
fn logins_past_the_rate_are_throttled_visibly_and_all_get_in() {
    let rate = "logins_per_second = 50\nlogin_burst = 0\n[admission]\nexempt_loopback = false";
    let mut daemon = start(users(&["ann"]), "", rate);
    let mut plant: Vec<_> = (0..10).map(|_| Caller::user("ann").call(daemon.port())).collect();
    assert!(plant.iter_mut().all(|device| device.connack() == 0));
    daemon.wait_for_log("what=\"logins\"");
    assert_eq!(figure(&daemon, "auth/throttled"), 10);
}

#[test]
fn a_flood_of_logins_disturbs_neither_connected_clients_nor_another_address() {
    let mut daemon = start(slow_users(), "", "workers = 1\nwaiting_logins = 400");
    let mut ann = Caller::user("ann").connect(daemon.port());
    let mut guesses = flood(&daemon, 600);
    daemon.wait_for_log("busy");
    assert!((0..50).all(|_| ann.publish("line/1")));
    assert_eq!(Caller::user("bob").code(daemon.port()), 0);
    let waiting = figure(&daemon, "auth/waiting");
    assert!((1..=402).contains(&waiting), "{waiting} wait");
    assert!(figure(&daemon, "auth/busy") > 0);

    // Those that hang up are not checked.
    guesses.clear();
    wait_for_waiting(&mut daemon, |waiting| waiting == 0);
    assert_eq!(Caller::user("ann").code(daemon.port()), 0);
    assert!(figure(&daemon, "auth/hashes") < 2 * 400);
}

#[test]
fn a_login_that_waits_too_long_is_told_that_the_server_is_busy() {
    let daemon = start(slow_users(), "", "workers = 1\nlogin_timeout_s = 1");
    let codes: Vec<_> = flood(&daemon, 300).iter_mut().map(Client::connack).collect();
    assert!(codes.contains(&BUSY) && codes.iter().all(|code| [WRONG, BUSY].contains(code)));
    assert_eq!(Caller::user("ann").code(daemon.port()), 0);
}

#[test]
fn a_user_who_is_removed_while_their_login_waits_stays_out() {
    let mut daemon = start(slow_users(), "", "workers = 1");
    let guesses = flood(&daemon, 300);
    let from = Some(Ipv4Addr::new(127, 0, 0, 2));
    let [mut ann, mut bob] =
        ["ann", "bob"].map(|it| Caller { from, ..Caller::user(it) }.call(daemon.port()));
    wait_for_waiting(&mut daemon, |waiting| waiting > 0);
    reload(&mut daemon, &[("passwords", &users(&["ann"]))]);
    drop(guesses);
    assert_eq!([ann.connack(), bob.connack()], [0, WRONG]);
}

#[test]
fn the_workers_are_as_many_as_asked_and_yield_to_routing() {
    let mut daemon = start(users(&["ann"]), "", "workers = 3");
    let niceness = |daemon: &Daemon, name: &str| -> Vec<i32> {
        let tasks = fs::read_dir(daemon.in_proc("task")).unwrap();
        let stats =
            tasks.filter_map(|task| fs::read_to_string(task.ok()?.path().join("stat")).ok());
        stats.filter_map(|stat| stat.split_once(name)?.1.split(' ').nth(16)?.parse().ok()).collect()
    };
    let lower = (niceness(&daemon, "(rungmq) ")[0] + 10).min(19);
    daemon.wait_until("lowered its workers", |daemon| niceness(daemon, "(hashing) ") == [lower; 3]);
}
