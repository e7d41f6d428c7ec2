//! Addresses, and keys that do not go together.

use std::net::TcpListener;

use crate::peer::Peer;
use crate::rig::{PLAIN, Rig, TLS, WS, assert_has};

#[test]
fn a_name_is_served_at_all_of_its_addresses_and_ipv6_where_there_is_any() {
    let has_ipv6 = TcpListener::bind("[::1]:0").is_ok();
    let mut rig = Rig::started(&["[[listener]]\naddress = 'localhost:0'"]);
    for address in rig.addresses("mqtt") {
        assert_eq!(address.port(), rig.address("mqtt").port());
        assert_eq!(Peer::dial(address, None).connect(), Some(0));
    }
    rig.daemon.save("broker.toml", "[[listener]]\naddress = '[::1]:0'");
    if has_ipv6 {
        rig.start();
        rig.client("mqtt").ping();
    } else {
        assert_has(&rig.daemon.refusal(), "cannot listen on [::1]:0");
    }
}

#[test]
fn a_listener_that_cannot_work_is_a_clear_error() {
    let mut rig = Rig::new(&[]);
    // It opens no socket.
    rig.daemon.arguments(["--check"]);
    let at = |address| format!("[[listener]]\naddress = '{address}'\n");
    for (config, cause) in [
        (at("0.0.0.0:1883"), "no client could log in there"),
        (format!("{TLS}allow_anonymous = false"), "no client could log in there"),
        (at("1883"), "write a host and a port"),
        (at("mqtt://localhost:1883"), "write a host and a port"),
        (at("127.0.0.1:1883") + &at("localhost:1883"), "another listener has that address"),
        (format!("{PLAIN}key = 'server.key'"), "key needs cert"),
        (format!("{PLAIN}client_ca = 'server.crt'"), "client_ca needs cert"),
        (format!("{TLS}require_certificate = true"), "require_certificate needs client_ca"),
        (format!("{TLS}client_ca = 'server.crt'\ncrl = 'server.crt'"), "holds no revocation list"),
        (format!("{PLAIN}allowed_origins = ['*']"), "allowed_origins needs websocket = true"),
        (format!("{WS}allowed_origins = ['hmi.example']"), "write a scheme, a host"),
        (format!("{WS}allowed_origins = ['https://hmi.example/a']"), "with no path"),
        ("[admission]\nhandshakes = 0".into(), "broker.toml:2:"),
    ] {
        rig.daemon.save("broker.toml", config);
        assert_has(&rig.daemon.refusal(), cause);
    }
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let mut rig = Rig::new(&[&format!("[[listener]]\naddress = '{address}'")]);
    assert_has(
        &rig.daemon.refusal(),
        &format!("cannot listen on {address}: Address already in use"),
    );
}

#[test]
fn the_example_of_the_manual_passes_the_check() {
    let manual = include_str!("../../docs/listeners.md");
    let example = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let mut rig = Rig::new(&[example]);
    rig.daemon.save("ca.crt", std::fs::read(&rig.certificates.ca).unwrap());
    rig.daemon.arguments(["--check"]).spawn();
    assert!(rig.daemon.wait().success(), "{}", rig.daemon.log());
}
