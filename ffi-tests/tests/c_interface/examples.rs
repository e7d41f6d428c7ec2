//! The C examples, against mosquitto and its clients, and `make demo`.

use std::net::TcpStream;

use crate::program::{Build, Program, attempt, command, run};
use crate::support::certificates::Certificates;
use crate::support::mosquitto::Mosquitto;

fn example(name: &str) -> [Program; 2] {
    Build::BOTH.map(|build| Program::new(build, "c99", &[format!("examples/{name}.c")]))
}

#[test]
fn the_scan_loop_gets_its_readings_back() {
    let broker = Mosquitto::start();
    for program in example("scan_loop") {
        let output = run(program.command().args(["localhost", &broker.port().to_string()]));
        assert!(output.contains("received  tank/level 74\n"), "{output}");
    }
}

#[test]
fn the_custom_transport_delivers_its_reading() {
    let mut broker = Mosquitto::options().line("log_type all").start();
    for program in example("custom_transport") {
        broker.restart();
        run(program.command().args(["127.0.0.1", &broker.port().to_string()]));
        broker.wait_for_log("'meter/kwh'");
        broker.wait_for_log("Received DISCONNECT");
    }
}

#[test]
fn the_tls_example_delivers_only_to_a_broker_that_it_trusts() {
    let (ours, others) = (Certificates::new(), Certificates::new());
    let broker = Mosquitto::options().tls(&ours).require_client_certificate().start();
    for program in example("tls") {
        let trusting = |authority: &Certificates| {
            attempt(program.command().args(["localhost", &broker.tls_port().to_string()]).args([
                &authority.ca,
                &ours.client_certificate,
                &ours.client_key,
            ]))
        };
        assert!(trusting(&ours).unwrap().contains("acknowledged"));
        assert!(trusting(&others).unwrap_err().contains("certificate is not trusted"));
    }
}

#[test]
fn the_sparkplug_host_fills_the_tank_of_the_node() {
    for (node, host) in example("sparkplug_node").into_iter().zip(example("sparkplug_host")) {
        let broker = Mosquitto::start();
        let start =
            |it: &Program| run(it.command().args(["127.0.0.1", &broker.port().to_string()]));
        let output = std::thread::scope(|scope| {
            scope.spawn(|| start(&node));
            start(&host)
        });
        let levels = [0, 5, 10, 15, 20].map(|level| format!("Level is {level} %\n")).concat();
        assert_eq!(output, format!("Tank7 is online\n{levels}Tank7 is offline\n"));
    }
}

#[test]
fn the_demo_shows_messages_going_both_ways() {
    Build::Plain.archive();
    let output = run(command("make").arg("demo"));
    assert!(output.contains("published tank/level 70\n"), "{output}");
    assert!(output.contains("received  tank/level 70\n"), "{output}");
    assert!(output.contains("broker: tank/alarm 1\n"), "{output}");
}

#[test]
fn the_broker_of_the_demo_stops_even_if_its_program_fails() {
    let broker = Program::new(Build::Plain, "c99", &["examples/broker.c"]);
    let failure = attempt(command("scripts/with-broker").arg(broker.path()).arg("false"));
    let failure = failure.unwrap_err();
    let address = failure.split_once("listening on ").unwrap().1.trim_end();
    assert!(TcpStream::connect(address).is_err(), "{address} is still open");
}

#[test]
fn the_broker_example_serves_mosquittos_clients() {
    let clients = "mosquitto_pub -h $0 -p $1 -V 311 -i sensor -q 2 -t tank/level -m 80 && \
                   mosquitto_sub -h $0 -p $1 -V 5 -t tank/alarm -v -C 1 -W 60";
    for program in example("broker") {
        let output =
            run(command("scripts/with-broker").arg(program.path()).args(["sh", "-c", clients]));
        assert!(output.lines().any(|line| line == "tank/alarm 1"), "{output}");
        assert!(output.contains("\"sensor\": Connected with MQTT 3.1.1."), "{output}");
    }
}
