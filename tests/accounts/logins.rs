//! Who gets in, and as whom.

use std::process::Command;

use crate::rig::*;
use crate::support::certificates::Certificates;
use crate::support::daemon::Daemon;

#[test]
fn only_the_right_password_gets_in_and_nothing_falls_back_to_anonymous() {
    let daemon = start(users(&["ann", "bob"]), "", "");
    let port = daemon.port();
    for _ in 0..2 {
        assert_eq!(Caller::with("ann", "secret of bob").code(port), WRONG);
        assert_eq!(Caller::user("ann").code(port), 0);
    }
    for (user, password) in
        [("ann", ""), ("eve", "secret of ann"), ("", "x"), ("Ann", "secret of ann")]
    {
        assert_eq!(Caller::with(user, password).code(port), WRONG);
        assert_eq!(Caller::with(user, password).v311().code(port), 4);
    }
    assert_eq!(Caller { password: None, ..Caller::user("ann") }.code(port), WRONG);
    assert_eq!(Caller { user: None, ..Caller::user("ann") }.code(port), WRONG);
    assert_eq!(Caller::anonymous().code(port), 0);
    assert_eq!(figure(&daemon, "auth/failures"), 12);
}

#[test]
fn a_password_file_keeps_anonymous_clients_out_and_its_secrets_out_of_the_log() {
    let mut daemon = prepare(users(&["ann"]), "", "[log]\nlevel = \"debug\"");
    daemon.restart();
    assert_eq!(Caller::anonymous().code(daemon.port()), DENIED);
    assert_eq!(Caller::with("ann", "secret guess").code(daemon.port()), WRONG);
    assert_eq!(Caller::user("ann").code(daemon.port()), 0);
    daemon.stop();
    let log = daemon.log();
    assert!(log.contains("connect_refused") && !log.contains("secret") && !log.contains("argon2"));
}

#[test]
fn without_a_password_file_a_claimed_name_counts_for_nothing() {
    let mut daemon = start("", "topic public\nuser admin\ntopic #\npattern home/%u\n", "");
    daemon.wait_for_log("acl_unknown_users");
    let mut claimant = Caller::user("admin").connect(daemon.port());
    assert!(claimant.publish("public"));
    assert!(
        !claimant.publish("valve") && !claimant.publish("home/admin") && !claimant.publish("home/")
    );
}

#[test]
fn a_certificate_needs_no_password_and_gets_the_rules_of_its_own_name() {
    let (files, mut daemon) = (Certificates::new(), Daemon::stopped());
    let config = format!(
        "[[listener]]\naddress = '{}'\ncert = {:?}\nkey = {:?}\nclient_ca = {:?}\n\
         certificate_is_identity = true\n[accounts]\npassword_file = 'passwords'\nacl_file = 'acl'",
        daemon.address(),
        files.server_certificate,
        files.server_key,
        files.ca
    );
    let acl = "user client\ntopic own\nuser ann\ntopic #";
    for (name, text) in [("broker.toml", &*config), ("passwords", &users(&["ann"])), ("acl", acl)] {
        daemon.save(name, text);
    }
    daemon.arguments(["--config", "broker.toml"]).restart();
    for (topic, is_allowed) in [("own", true), ("other", false)] {
        let mut publish = Command::new(RUNGMQ);
        publish.args(["pub", "-h", "127.0.0.1", "-p", &daemon.port().to_string(), "-V", "5"]);
        publish.arg("--cafile").arg(&files.ca).arg("--cert").arg(&files.client_certificate);
        publish
            .arg("--key")
            .arg(&files.client_key)
            .args(["-u", "ann", "-t", topic, "-n", "-q", "1"]);
        assert_eq!(run(&mut publish, "").status.success(), is_allowed, "{}", daemon.log());
    }
}

#[test]
fn a_bridge_needs_neither_password_nor_rule_and_outlasts_a_reload() {
    let upstream = Daemon::start();
    let mut listener = Caller::anonymous().connect(upstream.port());
    listener.subscribe(&["line/#"]);
    let bridge = format!(
        "[[bridge]]\nname = 'up'\naddresses = ['{}']\n\
         [[bridge.topic]]\nfilter = 'line/#'\ndirection = 'out'\nretain = 'keep'",
        upstream.address()
    );
    let mut daemon = prepare(users(&["ann"]), "user ann\ntopic line/#", &bridge);
    daemon.restart();
    let mut ann = Caller::user("ann").connect(daemon.port());
    assert!(ann.retain("line/1"));
    assert_eq!(listener.receive().0, "line/1");
    reload(&mut daemon, &[]);
    assert!(ann.publish("line/2"));
    assert_eq!(listener.receive().0, "line/2");
    assert!(!daemon.log().contains("disconnected"), "{}", daemon.log());
}

#[test]
fn nobody_may_pass_for_a_bridge() {
    let daemon = start("", "topic public", "");
    assert_eq!(Caller::anonymous().id("$bridge/up").code(daemon.port()), 0x85);
    assert!(!Caller::user("$bridge/up").connect(daemon.port()).publish("valve"));
}

fn assert_that_only_ann_has_the_id(port: u16) {
    for stranger in [Caller::user("bob"), Caller::anonymous()] {
        assert_eq!(stranger.clone().id("press").code(port), DENIED);
        assert_eq!(stranger.id("press").v311().code(port), 5);
    }
}

#[test]
fn a_client_id_belongs_to_its_user() {
    let mut daemon = start(users(&["ann", "bob"]), "", "");
    let mut ann = Caller::user("ann").id("press").connect(daemon.port());
    assert_that_only_ann_has_the_id(daemon.port());
    assert!(ann.publish("still/here"));
    drop(ann);
    daemon.wait_for_log("disconnected");
    assert_that_only_ann_has_the_id(daemon.port());
    assert!(Caller::user("ann").id("press").connect(daemon.port()).resumed);
}

#[test]
fn a_client_id_belongs_to_its_user_after_a_crash() {
    let mut daemon = prepare(users(&["ann", "bob"]), "", "");
    daemon.arguments(["--allow-anonymous", "--data-dir", "data"]).restart();
    let _ann = Caller::user("ann").id("press").connect(daemon.port());
    daemon.kill();
    daemon.restart();
    assert_that_only_ann_has_the_id(daemon.port());
    assert!(Caller::user("ann").id("press").connect(daemon.port()).resumed);
}

#[test]
fn a_reload_disconnects_those_whose_account_has_gone_or_changed() {
    let mut daemon = start(users(&["ann", "bob", "cat"]), "", "");
    let port = daemon.port();
    let [mut ann, mut bob, mut cat] =
        ["ann", "bob", "cat"].map(|it| Caller::user(it).connect(port));
    let mut nobody = Caller::anonymous().connect(port);
    reload(&mut daemon, &[("passwords", &(users(&["dan", "ann"]) + &entry("cat", "new")))]);
    assert_eq!([bob.expect(0xE0)[0], cat.expect(0xE0)[0]], [DENIED; 2]);
    assert!(ann.publish("a") && nobody.publish("a"));
    assert_eq!(["bob", "cat", "dan"].map(|it| Caller::user(it).code(port)), [WRONG, WRONG, 0]);

    let mut cat = Caller::with("cat", "new").connect(port);
    reload(&mut daemon, &[("passwords", "broken")]);
    assert!(cat.publish("a"));
}

#[test]
fn a_bad_reload_keeps_both_old_files() {
    let mut daemon = start(users(&["ann"]), "pattern old", "");
    let (port, new_users) = (daemon.port(), users(&["bob"]));
    let mut ann = Caller::user("ann").connect(port);
    for (passwords, acl, place) in
        [(&*new_users, "\npatern new", "acl:2:"), ("bob:plain", "pattern new", "passwords:1:")]
    {
        reload(&mut daemon, &[("passwords", passwords), ("acl", acl)]);
        assert!(daemon.log().contains(place), "{}", daemon.log());
        assert!(ann.publish("old") && !ann.publish("new"));
        assert_eq!(["ann", "bob"].map(|it| Caller::user(it).code(port)), [0, WRONG]);
    }
}

#[test]
fn a_password_with_a_space_a_hash_and_an_equals_sign_works_end_to_end() {
    let mut daemon = prepare("# Line 3\n", "", "");
    let mut passwd = Command::new(RUNGMQ);
    assert!(
        run(passwd.arg("passwd").arg(daemon.file("passwords")).arg("ann"), "a b#c=\n")
            .status
            .success()
    );
    daemon.restart();
    for (password, is_right) in [("a b#c=", true), ("a b", false)] {
        let mut publish = Command::new(RUNGMQ);
        publish.args(["pub", "-h", "127.0.0.1", "-p", &daemon.port().to_string()]);
        publish.args(["-u", "ann", "-P", password, "-t", "t", "-n", "-q", "1"]);
        assert_eq!(run(&mut publish, "").status.success(), is_right);
    }
    assert_eq!(Caller::with("ann", "a b#c=").code(daemon.port()), 0);
}
