//! `rungmq pub`, `rungmq sub` and a bridge over WebSocket, against our broker and against mosquitto.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::peer::publish;
use crate::rig::{PLAIN, Rig, WS, WSS, assert_has};
use crate::support::certificates::Certificates;
use crate::support::mosquitto::Mosquitto;
use crate::support::port::ReservedPort;

fn rungmq(port: u16, ca: Option<&Path>, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rungmq"));
    command.args(arguments).args(["-h", "127.0.0.1", "-p", &port.to_string(), "-W", "60"]);
    command.args(ca.iter().flat_map(|ca| ["--cafile".as_ref(), ca.as_os_str()]));
    command.output().unwrap()
}

/// Has the broker retain a message of more than one frame, and fetches it.
fn round_trip(port: u16, ca: Option<&Path>, version: &str, len: usize) {
    let (file, payload) =
        (tempfile::NamedTempFile::new().unwrap(), version.repeat(len / version.len()));
    fs::write(&file, &payload).unwrap();
    let (path, flags) =
        (file.path().to_str().unwrap(), ["--ws", "-V", version, "-q", "2", "-t", "t"]);
    let sent = rungmq(port, ca, &[&["pub", "-r", "-f", path], &flags[..]].concat());
    assert!(sent.status.success() && sent.stderr.is_empty(), "{sent:?}");
    let got = rungmq(port, ca, &[&["sub", "-C", "1"], &flags[..]].concat());
    assert!(got.status.success(), "{}", String::from_utf8_lossy(&got.stderr));
    assert!(got.stdout == format!("{payload}\n").as_bytes());
}

#[test]
fn the_command_works_over_ws_and_wss_with_our_broker() {
    let rig = Rig::started(&[WS, WSS]);
    round_trip(rig.address("ws").port(), None, "311", 500_000);
    round_trip(rig.address("wss").port(), Some(&rig.certificates.ca), "5", 500_000);
}

#[test]
fn the_command_works_over_ws_and_wss_with_mosquitto() {
    let (certificates, ws, wss) = (Certificates::new(), ReservedPort::new(), ReservedPort::new());
    let listener = |port: &ReservedPort| {
        format!("listener {} 127.0.0.1\nsocket_domain ipv4\nprotocol websockets", port.number())
    };
    let lines = format!(
        "{}\n{}\ncertfile {}\nkeyfile {}",
        listener(&ws),
        listener(&wss),
        certificates.server_certificate.display(),
        certificates.server_key.display()
    );
    let _broker = Mosquitto::options().line(&lines).start();
    // Over WebSocket, mosquitto 2.0 sends only about 40 kB a second.
    round_trip(ws.number(), None, "5", 20_000);
    round_trip(wss.number(), Some(&certificates.ca), "311", 20_000);
}

#[test]
fn the_command_names_a_port_or_a_path_that_is_not_for_websocket() {
    let rig = Rig::started(&[PLAIN]);
    for (flags, cause) in [
        (&["--ws"][..], "check that this port speaks WebSocket"),
        (&["--ws-path", "mqtt"], "path must start with /"),
    ] {
        let arguments = [&["pub", "-t", "t", "-n"], flags].concat();
        let output = rungmq(rig.address("mqtt").port(), None, &arguments);
        assert!(!output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stderr), cause);
    }
}

#[test]
fn a_bridge_works_over_wss() {
    let upstream = Rig::started(&[WSS]);
    let mut there = upstream.client("wss");
    there.subscribe();
    let bridge = format!(
        "[[bridge]]\nname = 'hq'\naddresses = ['{}']\nca = {:?}\nwebsocket_path = '/mqtt'\n\
         topic = [{{ filter = 't', direction = 'out', retain = 'strip' }}]",
        upstream.address("wss"),
        upstream.certificates.ca
    );
    let site = Rig::started(&[PLAIN, &bridge]);
    let arguments = ["pub", "-t", "t", "-n", "-q", "1"];
    assert!(rungmq(site.address("mqtt").port(), None, &arguments).status.success());
    there.expect(&publish(0));
}
