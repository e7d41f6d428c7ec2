//! The C programs that talk to mosquitto.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::program::{Program, run};
use crate::support::certificates::Certificates;
use crate::support::mosquitto::Mosquitto;
use crate::support::port::ReservedPort;

#[derive(Clone, Copy)]
enum Link {
    Tcp,
    Tls,
}

/// The arguments that `rig_arguments` takes.
fn aimed(
    program: &Program,
    version: &str,
    link: Link,
    broker: &Mosquitto,
    tls: &Certificates,
) -> Command {
    let mut command = program.command();
    command.arg(version);
    match link {
        Link::Tcp => command.arg(broker.port().to_string()),
        Link::Tls => command.arg(broker.tls_port().to_string()).arg(&tls.ca),
    };
    command
}

fn exchanges_messages(version: &str, link: Link) {
    let certificates = Certificates::new();
    for program in Program::tests("exchange") {
        let broker = Mosquitto::options().tls(&certificates).line("set_tcp_nodelay true").start();
        run(&mut aimed(&program, version, link, &broker, &certificates));
    }
}

#[test]
fn mqtt_311_works_over_tcp() {
    exchanges_messages("3.1.1", Link::Tcp);
}

#[test]
fn mqtt_311_works_over_tls() {
    exchanges_messages("3.1.1", Link::Tls);
}

#[test]
fn mqtt_5_works_over_tcp() {
    exchanges_messages("5.0", Link::Tcp);
}

#[test]
fn mqtt_5_works_over_tls() {
    exchanges_messages("5.0", Link::Tls);
}

#[test]
fn a_device_reports_its_presence_answers_and_exchanges_values() {
    for program in Program::tests("device") {
        let broker = Mosquitto::options().line("set_tcp_nodelay true").start();
        run(program.command().args(["5.0", &broker.port().to_string()]));
    }
}

/// Stops and starts the broker when the program says so, and answers once that is done.
fn obey(mut command: Command, broker: &mut Mosquitto) {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut answers, orders) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    for order in BufReader::new(orders).lines() {
        match order.unwrap().as_str() {
            "stop" => broker.stop(),
            "kill" => broker.kill(),
            "start" => broker.restart(),
            other => panic!("unknown order {other:?}"),
        }
        answers.write_all(b"\n").unwrap();
    }
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_client_carries_on_across_a_restart_of_its_broker() {
    let certificates = Certificates::new();
    for program in Program::tests("restart") {
        for (version, link) in
            ["3.1.1", "5.0"].into_iter().flat_map(|v| [(v, Link::Tcp), (v, Link::Tls)])
        {
            let mut broker = Mosquitto::options().tls(&certificates).persistence().start();
            obey(aimed(&program, version, link, &broker, &certificates), &mut broker);
        }
    }
}

#[test]
fn passwords_and_certificates_are_checked() {
    let ours = Certificates::for_names(&["broker.plant.test"]);
    let broker =
        Mosquitto::options().user("plc", "right").tls(&ours).require_client_certificate().start();
    for program in Program::tests("security") {
        run(program
            .command()
            .args([broker.port(), broker.tls_port()].map(|port| port.to_string()))
            .args([&ours.ca, &ours.client_certificate, &ours.client_key]));
    }
}

#[test]
fn mqtt_works_over_websocket() {
    let port = ReservedPort::new();
    let listener =
        format!("listener {} 127.0.0.1\nsocket_domain ipv4\nprotocol websockets", port.number());
    let _broker = Mosquitto::options().line(&listener).start();
    for program in Program::tests("websocket") {
        run(program.command().args(["3.1.1", &port.number().to_string()]));
    }
}
