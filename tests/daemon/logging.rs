//! The log: its fields, its levels, and what clients and readers cannot do to it.

use std::io::Write;
use std::process::{Command, Stdio};

use mqttbytes::v5::{Connect, Login, PubAckReason};
use rustix::process::Signal;
use serde_json::Value;

use crate::rig::Peer;
use crate::support::daemon::Daemon;
use crate::support::port::ReservedPort;

const HOSTILE: &str = "a\nERROR event=\"forged\" \u{1B}[2J\u{202E}\\";

/// The log of a client with a hostile name and a password, who publishes, is denied, and errs.
fn log_of_a_visit(flags: &[&str]) -> String {
    let mut daemon = Daemon::start_with(flags);
    let login = Some(Login::new("someone", "hunter73519"));
    let mut peer = Peer::with(daemon.port(), &Connect { login, ..Connect::new(HOSTILE) });
    assert_eq!(peer.publish("recipe", "secret73519"), PubAckReason::Success);
    assert_eq!(
        peer.publish(&format!("$SYS/{HOSTILE}"), "secret73519"),
        PubAckReason::NotAuthorized
    );
    peer.stream.write_all(&[0xC1, 0]).unwrap();
    while peer.next().is_some() {}
    daemon.stop();
    assert!(!daemon.log().contains("73519"));
    daemon.log()
}

#[test]
fn each_json_line_has_its_fields_and_the_clients_own_text() {
    let log = log_of_a_visit(&["--log-format", "json", "--log-level", "debug"]);
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines
            .iter()
            .all(|line| ["timestamp", "level", "event"].iter().all(|it| line[it].is_string()))
    );
    let event = |name: &str| lines.iter().find(|line| line["event"] == name).expect(name);
    assert_eq!(
        (&event("connected")["client"], &event("connected")["version"]),
        (&HOSTILE.into(), &"5.0".into())
    );
    assert!(event("connected")["peer"].as_str().unwrap().starts_with("127.0.0.1:"));
    assert_eq!(event("denied")["topic"], format!("$SYS/{HOSTILE}"));
    assert_eq!(event("disconnected")["level"], "WARN");
    assert!(event("disconnected")["reason"].as_str().unwrap().contains("malformed packet (0x81)"));
    assert_eq!(lines.last().unwrap()["event"], "stopped");
}

#[test]
fn a_clients_text_cannot_forge_a_line_or_steer_a_terminal() {
    let log = log_of_a_visit(&[]);
    assert!(
        log.contains(r#"event="connected" client="a\nERROR event=\"forged\" \u{1b}[2J\u{202e}\\""#),
        "{log}"
    );
    assert!(
        log.lines()
            .all(|line| line.starts_with("20") && line.is_ascii() && !line.contains('\u{1B}'))
    );
}

#[test]
fn the_level_leaves_out_what_is_below_it() {
    let log = log_of_a_visit(&["--log-level", "warn"]);
    assert!(log.contains("WARN") && !log.contains("INFO"), "{log}");
    assert_eq!(log_of_a_visit(&["--log-level", "error"]), "");
}

#[test]
fn a_flood_of_one_kind_of_line_is_cut_short() {
    let mut daemon = Daemon::start();
    let mut peer = Peer::connect(daemon.port(), "noisy");
    (0..5000).for_each(|_| _ = peer.publish("$SYS/x", ""));
    daemon.stop();
    assert!((200..2500).contains(&daemon.log().matches("denied").count()));
}

#[test]
fn a_log_that_nobody_reads_holds_up_no_client_and_no_stop() {
    let port = ReservedPort::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_rungmq"));
    command.args(["broker", "--listen", &port.address().to_string()]).stderr(Stdio::piped());
    let mut broker = command.spawn().unwrap();
    while !port.has_listener() {
        assert!(broker.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    // Each leaves two long lines, and a pipe holds 64 kB.
    let served = std::panic::catch_unwind(|| {
        (0..500).for_each(|number| Peer::connect(port.number(), &format!("{number:0200}")).leave());
    });
    rustix::process::kill_process(rustix::process::Pid::from_child(&broker), Signal::INT).unwrap();
    assert!(broker.wait().unwrap().success() && served.is_ok());
}
