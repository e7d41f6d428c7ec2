//! `rungmq passwd`.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::{Command, Stdio};

use crate::rig::*;
use crate::support::daemon::Daemon;

/// Runs it in the daemon's folder, and returns any complaint.
fn passwd(daemon: &Daemon, arguments: &[&str], input: &str) -> Result<(), String> {
    let mut command = Command::new(RUNGMQ);
    let output = run(command.current_dir(daemon.file("")).arg("passwd").args(arguments), input);
    output.status.success().then_some(()).ok_or(String::from_utf8(output.stderr).unwrap())
}

fn text(daemon: &Daemon) -> String {
    fs::read_to_string(daemon.file("passwords")).unwrap()
}

#[test]
fn it_creates_a_private_file_and_adds_changes_and_removes_users() {
    let mut daemon = prepare("", "", "password_file = \"passwords\"");
    passwd(&daemon, &["-c", "passwords", "ann"], "old\n").unwrap();
    passwd(&daemon, &["-b", "passwords", "bob", "-x ü"], "").unwrap();
    passwd(&daemon, &["passwords", "cat"], "same\nsame\n").unwrap();
    passwd(&daemon, &["passwords", "ann"], "\u{FEFF} new \r\n").unwrap();
    passwd(&daemon, &["-D", "passwords", "cat"], "").unwrap();
    assert_eq!(daemon.file("passwords").metadata().unwrap().mode() & 0o777, 0o600);
    assert!(text(&daemon).starts_with("ann:$argon2id$v=19$m=19456,t=2,p=1$"));
    daemon.restart();
    let logins = [("ann", " new "), ("bob", "-x ü"), ("ann", "old"), ("cat", "same")];
    let codes = logins.map(|(user, password)| Caller::with(user, password).code(daemon.port()));
    assert_eq!(codes, [0, 0, WRONG, WRONG]);
}

#[test]
fn it_keeps_other_lines_the_owner_the_mode_and_a_link() {
    let before = format!("# Süd: 3\n{}\n{} ", users(&["ann"]), users(&["anna"]).trim_end());
    let before = before.replace('\n', "\r\n");
    let daemon = prepare(&before, "", "");
    let file = daemon.file("passwords");
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    if rustix::process::geteuid().is_root() {
        chown(&file, Some(1234), Some(5678)).unwrap();
    }
    symlink(&file, daemon.file("link")).unwrap();
    let access = || file.metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    let (old_access, mut reader) = (access(), fs::File::open(&file).unwrap());

    passwd(&daemon, &["link", "bob"], "x").unwrap();
    assert!(text(&daemon).starts_with(&format!("{before}\r\nbob:")));
    passwd(&daemon, &["-D", "link", "ann"], "").unwrap();
    assert!(text(&daemon).starts_with("# Süd: 3\r\n\r\nanna:") && text(&daemon).ends_with("\r\n"));
    assert_eq!(access(), old_access);
    assert!(daemon.file("link").is_symlink());
    // The old file was replaced, never written to.
    assert_eq!(std::io::read_to_string(&mut reader).unwrap(), before);
}

#[test]
fn it_refuses_by_name_and_leaves_the_file_as_it_was() {
    let before = users(&["ann"]) + "bob:$2y$10$other\n";
    let daemon = prepare(&before, "", "");
    for (arguments, input, cause) in [
        (&["-c", "passwords", "cat"][..], "x", "it is not empty; leave out -c"),
        (&["pasword", "cat"], "x", "there is no such file; -c creates it"),
        (&["-D", "passwords", "an"], "", "it has no user \"an\""),
        (&["-U", "passwords"], "", "passwords:2: the hash is not"),
        (&["passwords", "cat", "hunter2"], "", "needs -b"),
        (&["passwords", "cat"], "\n", "the password is empty"),
        (&["passwords", "cat"], "hunter2\nhunter3\n", "lines that differ"),
        (&["passwords", "a:b"], "x", "colon"),
        (&["passwords", "a\nb"], "x", "control character"),
        (&["passwords", "#a"], "x", "cannot start with #"),
        (&["passwords", "a "], "x", "blank"),
        (&["passwords", "$bridge/a"], "x", "are the broker's"),
    ] {
        let complaint = passwd(&daemon, arguments, input).unwrap_err();
        assert!(complaint.contains(cause) && !complaint.contains("hunter"), "{complaint}");
        assert_eq!(text(&daemon), before);
    }
}

#[test]
fn it_hashes_plain_passwords_and_leaves_hashes() {
    let mut daemon = prepare(users(&["ann"]) + "# a: b\nbob:a b#c=:$ \n", "", "");
    passwd(&daemon, &["-U", "passwords"], "").unwrap();
    assert!(text(&daemon).starts_with(&(users(&["ann"]) + "# a: b\nbob:$argon2id$")));
    daemon.restart();
    assert_eq!(Caller::with("bob", "a b#c=:$").code(daemon.port()), 0);
}

#[test]
fn commands_that_run_at_once_lose_no_user() {
    let names: Vec<_> = (0..12).map(|number| format!("u{number}")).collect();
    let daemon = &prepare(names.iter().map(|name| entry(name, "")).collect::<String>(), "", "");
    std::thread::scope(|scope| {
        for name in &names[1..] {
            scope.spawn(move || passwd(daemon, &["-D", "passwords", name], "").unwrap());
        }
    });
    assert_eq!(text(daemon), entry("u0", ""));
}

#[test]
fn on_a_terminal_it_asks_twice_and_does_not_echo() {
    let mut daemon = prepare("# Users\n", "", "");
    let mut script = Command::new("script");
    script.args(["-qec", "tty; \"$RUNGMQ\" passwd passwords ann", "/dev/null"]);
    script.env("RUNGMQ", RUNGMQ).env("SHELL", "/bin/sh").current_dir(daemon.file(""));
    let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keyboard, mut screen) = (script.stdin.take().unwrap(), script.stdout.take().unwrap());
    let mut shown = String::new();
    for prompt in ["Password: ", "again: "] {
        while !shown.ends_with(prompt) {
            let mut byte = [0];
            screen.read_exact(&mut byte).expect(&shown);
            shown.push(byte[0].into());
        }
        // The prompt may come a moment before the echo goes.
        let mut stty = Command::new("stty");
        stty.args(["-aF", shown.lines().next().unwrap()]);
        let mut is_off =
            || String::from_utf8_lossy(&stty.output().unwrap().stdout).contains("-echo ");
        assert!((0..5000).any(|_| is_off()), "the echo stayed on");
        keyboard.write_all(b"hunter2\n").unwrap();
    }
    screen.read_to_string(&mut shown).unwrap();
    assert!(script.wait().unwrap().success() && !shown.contains("hunter2"), "{shown}");
    daemon.restart();
    assert_eq!(Caller::with("ann", "hunter2").code(daemon.port()), 0);
}
