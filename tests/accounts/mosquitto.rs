//! The same files under the real mosquitto.

use std::fs;
use std::process::Command;

use fastrand::Rng;

use crate::rig::*;
use crate::support::mosquitto::{Mosquitto, program};

const USERS: [&str; 7] = ["admin", "ann", "bob", "Zoë Ray", "dan", "e+e", "without rules"];

/// A password file of both of mosquitto's kinds, from its own tool.
pub fn passwords() -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (user, kind) in USERS.iter().zip(["sha512", "sha512-pbkdf2"].iter().cycle()) {
        let mut command = Command::new(program("mosquitto_passwd"));
        command
            .args(["-H", kind, "-b"])
            .arg(file.path())
            .args([user, &*format!("secret of {user}")]);
        assert!(run(&mut command, "").status.success());
    }
    fs::read_to_string(file).unwrap()
}

/// Up to two levels, and perhaps a `#`.
fn filter(rng: &mut Rng, names: &[&str]) -> String {
    let choices = [&["a", "a", "b c", "+", "+"], names].concat();
    let mut levels: Vec<_> = (0..rng.usize(..3)).map(|_| *rng.choice(&choices).unwrap()).collect();
    if !levels.is_empty() && rng.u8(..6) == 0 {
        levels[0] = "$x";
    }
    levels.extend((levels.is_empty() || rng.u8(..3) == 0).then_some("#"));
    levels.join("/")
}

fn rules(rng: &mut Rng, word: &str, count: usize) -> String {
    let rule = |_| {
        let filter = filter(rng, &["%u", "%c", "n-%c"][..if word == "topic" { 0 } else { 3 }]);
        let access = ["read", "read", "write", "readwrite", "deny", "deny", ""];
        let access = rng.choice(&access[..7 - usize::from(filter.contains(' '))]).unwrap();
        format!("{word} {access}  {filter}\n")
    };
    (0..count).map(rule).collect()
}

fn acl(rng: &mut Rng) -> String {
    let mut acl = rules(rng, "topic", 3) + "topic read $end\n";
    for user in USERS[1..6].iter().chain(&["ann"]) {
        acl += &format!("\n# Next\nuser {user}\ntopic read $end\n{}", rules(rng, "topic", 3));
        acl += &rules(rng, "pattern", 1);
    }
    acl + "pattern read $end\nuser admin\ntopic #\ntopic $x/#\ntopic $end\n"
}

/// Deep and varied enough that any readable filter has a readable topic here.
fn topics(user: &str, id: &str) -> Vec<String> {
    let levels = ["a", "b c", "other", &user.replace('+', ""), id, &format!("n-{id}")];
    let firsts = levels.iter().chain(&["$x"]).filter(|level| !level.is_empty());
    let mut topics: Vec<_> = firsts.map(|&first| first.to_owned()).collect();
    for first in topics.clone() {
        topics.extend(
            levels.iter().flat_map(|it| [format!("{first}/{it}"), format!("{first}/{it}/other")]),
        );
    }
    topics
}

#[test]
fn random_acl_files_mean_what_they_mean_to_mosquitto() {
    let (passwords, mut granted, mut refused) = (passwords(), 0, 0);
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let acl = acl(&mut rng);
        let ours = start(&passwords, &acl, "");
        let (passwords, acl_file) = (ours.file("passwords"), ours.file("acl"));
        let lines = format!(
            "set_tcp_nodelay true\npassword_file {}\nacl_file {}",
            passwords.display(),
            acl_file.display()
        );
        let theirs = Mosquitto::options().line(&lines).start();
        let ports = [ours.port(), theirs.port()];
        let mut admins = ports.map(|port| Caller::user("admin").connect(port));
        for (number, &user) in USERS[1..].iter().chain(&[""]).enumerate() {
            let caller = if user.is_empty() { Caller::anonymous() } else { Caller::user(user) };
            let id = format!("id{number}");
            let mut clients = ports.map(|port| caller.clone().id(&id).connect(port));
            let topics = topics(user, &id);
            for topic in &topics {
                let [ours, theirs] = clients.each_mut().map(|client| client.publish(topic));
                assert_eq!(ours, theirs, "{user:?} writes {topic:?} under\n{acl}");
            }
            let filters = (0..6).map(|_| filter(&mut rng, &[&id]));
            for filter in filters.chain(["#".into(), "$x/#".into()]) {
                let [(code, ours), (_, theirs)] = [0, 1].map(|side| {
                    let code = clients[side].subscribe(&[&filter, "$end"])[0];
                    topics.iter().for_each(|topic| admins[side].tell(topic));
                    admins[side].tell("$end");
                    let received = clients[side].topics_before("$end");
                    clients[side].unsubscribe(&filter);
                    (code, received)
                });
                assert_eq!(ours, theirs, "{user:?} reads {filter:?} under\n{acl}");
                assert_eq!(code == DENIED, theirs.is_empty(), "{user:?}, {filter:?} under\n{acl}");
                *if code == DENIED { &mut refused } else { &mut granted } += 1;
            }
        }
    }
    assert!(granted > 30 && refused > 30, "{granted} granted, {refused} refused");
}

#[test]
fn a_file_from_mosquitto_passwd_loads_unchanged() {
    let passwords = passwords();
    assert!(passwords.contains(":$6$") && passwords.contains(":$7$"));
    let daemon = start(passwords, "", "");
    for user in USERS {
        assert_eq!(Caller::with(user, "secret of").code(daemon.port()), WRONG);
        assert_eq!(Caller::user(user).code(daemon.port()), 0);
    }
}
