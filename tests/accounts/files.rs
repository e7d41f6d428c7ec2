//! The two files as people save them, and their mistakes.

use std::process::Command;

use crate::rig::*;

const ACL: &str = "# Halle Süd\nuser Zoë\ntopic read Kühlraum 1/#\ntopic deny Kühlraum 1/Tür\n";

#[test]
fn both_files_read_the_same_however_they_are_saved() {
    let ways: [fn(&str) -> String; 8] = [
        |text| text.into(),
        |text| format!("\u{FEFF}{}", text.split_once('\n').unwrap().1),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.replace('\n', " \t\u{A0}\n\n  "),
        |text| text.trim_end().into(),
        |text| text.replace(':', " : ").replace("topic read ", "topic\tread\u{A0}"),
        |text| format!("{text}\u{FEFF}{text}"),
    ];
    for (number, save) in ways.iter().enumerate() {
        let passwords = format!("# Note: Süd\n{}", users(&["Zoë"]));
        let daemon = start(save(&passwords), save(ACL), "");
        let mut zoe = Caller::user("Zoë").connect(daemon.port());
        let codes = zoe.subscribe(&["Kühlraum 1/Luft", "Kühlraum 1/Tür", "Kühlraum"]);
        assert_eq!(codes, [0, DENIED, DENIED], "way {number}");
    }
}

fn assert_refused(passwords: &[u8], acl: &[u8], message: &str) {
    let log = prepare(passwords, acl, "").refusal();
    assert!(log.contains(message), "{message:?} is not in {log}");
    assert!(!log.contains("hunter2") && !log.contains("BwcH"), "{log}");
}

#[test]
fn other_encodings_are_named() {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let advice = "it is UTF-16, or not text; save it as UTF-8";
    assert_refused(&wide(&users(&["ann"])), b"", &format!("passwords: {advice}"));
    assert_refused(b"", &wide(&format!("\u{FEFF}{ACL}")), &format!("acl: {advice}"));
    assert_refused(b"\nZo\xEB:hunter2", b"", "passwords:2: it is not UTF-8");
    assert_refused(b"", b"\nuser Zo\xEB", "acl:2: it is not UTF-8");
}

#[test]
fn a_mistake_in_a_password_file_is_named_with_its_line_and_no_secret() {
    let (ann, bob) = (entry("ann", "1"), entry("bob", "2"));
    let cost = |cost| bob.replace("m=8,t=1,p=1", cost);
    for (line, cause) in [
        ("bob:hunter2", "the password is plain text; hash the file with `rungmq passwd -U`"),
        ("bob:$hunter2", "the password is plain text"),
        ("bob:", "there is no hash"),
        (":hunter2", "the user name is empty"),
        ("bob:$2y$10$hunter2", "the hash is not $argon2id$v=19, $7$ or $6$"),
        ("bob:$6$BwcHBwcHBwcH$BwcH", "the hash is cut short"),
        ("bob:$7$0$BwcH$BwcH", "the hash is cut short"),
        ("bob:$7$2000001$BwcH$BwcH", "the hash has over 2000000 rounds"),
        (&bob[..60], "the hash is cut short"),
        (&entry("ann", "2"), "this user is on line 1 too"),
        (&entry("$bridge/up", "2"), "names that start with $bridge/"),
        (&cost("m=262145,t=1,p=1"), "the hash needs too much memory"),
        (&cost("m=262144,t=9,p=1"), "the hash takes too long"),
        (&cost("m=4096,t=1,p=4294967295"), "the hash has too many lanes"),
        (&cost("m=8,t=0,p=1"), "the hash is cut short or damaged"),
    ] {
        assert_refused(format!("{ann}{line}").as_bytes(), b"", &format!("passwords:2: {cause}"));
    }
    assert_refused(b"bob hunter2", b"", "passwords:1: there is no colon");
    let costs = (1..=17).map(|t| entry(&format!("u{t}"), "").replace("t=1", &format!("t={t}")));
    assert_refused(
        costs.collect::<String>().as_bytes(),
        b"",
        "passwords:17: the hashes have over 16",
    );
}

#[test]
fn what_mosquitto_passes_over_in_a_password_file_is_passed_over() {
    let mut daemon = start(format!("Line 3\n{}:the press\n", users(&["ann"]).trim_end()), "", "");
    daemon.wait_for_log("lines_skipped");
    assert_eq!(Caller::user("ann").code(daemon.port()), 0);
}

#[test]
fn a_file_that_is_empty_lets_nothing_through_and_is_warned_of() {
    let mut daemon = start("\n", "# Nothing yet", "");
    daemon.wait_until("warned twice", |daemon| daemon.log().matches("file_empty").count() == 2);
    assert_eq!(Caller::user("ann").code(daemon.port()), WRONG);
    assert!(!Caller::anonymous().connect(daemon.port()).publish("a"));
}

#[test]
fn a_mistake_in_an_acl_file_is_named_with_its_line() {
    for (line, cause) in [
        ("bob:hunter2", "acl:2: a line must start with user, topic, pattern or #"),
        ("user ", "acl:2: the user name is missing"),
        ("topic", "acl:2: the topic is missing"),
        ("topic raed a", "acl:2: the access must be read, write, readwrite or deny"),
        ("pattern read a/#/b", "acl:2: "),
        ("topic read a # the press", "a comment needs a line of its own"),
        (&format!("topic {}", "a/".repeat(201)), "acl:2: it has over 200 slashes"),
    ] {
        assert_refused(b"", format!("topic a\r\n{line}").as_bytes(), cause);
    }
}

#[test]
fn the_examples_of_the_manual_work() {
    let manual = include_str!("../../docs/accounts.md");
    let block = |kind| manual.split_once(kind).unwrap().1.split_once("```").unwrap().0;
    let mut daemon = prepare("", block("```acl\n"), "");
    let [passwd, broker] =
        [0, 1].map(|line| block("```sh\n").lines().nth(line).unwrap().split(' '));
    let mut command = Command::new(RUNGMQ);
    assert!(run(command.args(passwd.skip(1)).current_dir(daemon.file("")), "1").status.success());
    daemon.save("broker.toml", block("```toml\n"));
    daemon.arguments(broker.skip(2)).restart();
    let mut ann = Caller::with("ann", "1").id("press").connect(daemon.port());
    assert!(ann.publish("status/ann/press"));
    assert_eq!(ann.subscribe(&["line 1/+", "line 1/recipe", "public/#"]), [0, DENIED, DENIED]);
}
