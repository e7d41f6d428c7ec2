//! mosquitto's clients, MQTT.js, and a browser.

use std::process::Command;

use crate::rig::{Rig, TLS, WS, WSS, assert_has};
use crate::support::mosquitto::program;
use crate::support::node;
use crate::support::port::ReservedPort;

/// Runs one of mosquitto's clients over TLS, with a certificate, and returns what it printed.
fn mosquitto(rig: &Rig, tool: &str, arguments: &str) -> String {
    let (port, files) = (rig.address("mqtts").port().to_string(), &rig.certificates);
    let mut command = Command::new(program(tool));
    command.args(["-h", "127.0.0.1", "-p", &port]).arg("--cafile").arg(&files.ca);
    command.arg("--cert").arg(&files.client_certificate).arg("--key").arg(&files.client_key);
    let output = command.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{tool} {arguments}: {output:?}\n{}", rig.daemon.log());
    String::from_utf8(output.stdout).unwrap()
}

/// Runs a step of the script over each kind of link that it can use.
fn mqtt_js(rig: &Rig, step: &str) {
    let urls = ["mqtts", "ws", "wss"].map(|it| format!("{it}://{}/mqtt", rig.address(it)));
    let ca = rig.certificates.ca.to_str().unwrap();
    node::run("listeners/mqttjs.js", &[step, ca, &urls[0], &urls[1], &urls[2]]);
}

#[test]
fn mosquitto_clients_work_over_tls_across_a_crash() {
    let mut rig = Rig::new(&[TLS, "client_ca = 'ca.crt'\nallow_anonymous = false"]);
    rig.daemon.save("ca.crt", std::fs::read(&rig.certificates.ca).unwrap());
    rig.daemon.arguments(["--data-dir", "data"]);
    rig.start();
    mosquitto(&rig, "mosquitto_sub", "-i away -c -q 2 -t queued -E");
    mosquitto(&rig, "mosquitto_pub", "-t kept -m zero -r --tls-version tlsv1.2");
    assert_eq!(mosquitto(&rig, "mosquitto_sub", "-t kept -C 1 -W 60 -F %q%r%p"), "01zero\n");
    mosquitto(&rig, "mosquitto_pub", "-t queued -m one -q 1 -V 5");
    mosquitto(&rig, "mosquitto_pub", "-t queued -m two -q 2");

    rig.daemon.kill();
    rig.start();
    let printed = mosquitto(&rig, "mosquitto_sub", "-i away -c -q 2 -t kept -C 3 -W 60 -F %q%r%p");
    let mut lines: Vec<_> = printed.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["01zero", "10one", "20two"]);
    assert_has(&rig.daemon.log(), "user=\"client\"");
}

#[test]
fn mqtt_js_works_over_tls_ws_and_wss_across_a_crash() {
    let mut rig = Rig::new(&[TLS, WS, WSS]);
    rig.daemon.arguments(["--data-dir", "data"]);
    rig.start();
    mqtt_js(&rig, "leave");
    rig.daemon.kill();
    rig.start();
    mqtt_js(&rig, "return");
}

#[test]
fn a_browser_connects_from_a_listed_origin_and_from_no_other() {
    let site = ReservedPort::new();
    let listed = format!("allowed_origins = ['http://{}']", site.address());
    let mut rig = Rig::started(&[WS, &listed, WS]);
    let urls: Vec<_> = rig.addresses("ws").iter().map(|it| format!("ws://{it}/mqtt")).collect();
    let (browser, profile) = (program("chromium"), rig.daemon.file("profile"));
    let [browser, profile] = [&browser, &profile].map(|path| path.to_str().unwrap());
    let port = site.number().to_string();

    let told = node::run("listeners/browser.js", &[browser, profile, &port, &urls[0], &urls[1]]);
    assert_eq!(told, "200000 bytes came back at QoS 2; refused\n");
    rig.daemon.wait_for_log(&format!("the origin http://{} is not in", site.address()));
}
