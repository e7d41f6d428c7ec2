//! The package's examples, as their Structured Text. Only a real compiler can build them.

use std::fs;

use crate::peer::{self, Listener, broker, wait_for_subscription};
use crate::plc::Plc;
use crate::source::Source;
use crate::sparkplug;
use crate::support::mosquitto::Mosquitto;
use crate::support::port::ReservedPort;
use crate::target::Target;

fn start(target: Target, name: &str, variables: &[&str]) -> (Mosquitto, Listener, Plc) {
    let mut broker = broker().start();
    let listener = Listener::new(&mut broker);
    let plc = Plc::start(&target.build(name, &Source::example(name, broker.port(), variables)));
    (broker, listener, plc)
}

#[test]
fn every_example_has_a_scenario() {
    let files = openplc_plugin::files();
    let paths = files.iter().filter_map(|(path, _)| path.strip_prefix("examples/"));
    let mut names: Vec<&str> = paths.filter_map(|file| file.strip_suffix(".st")).collect();
    names.retain(|name| !name.contains('/'));
    names.sort_unstable();
    let tested = [
        "edge_node",
        "first_message",
        "json_telemetry",
        "line_broker",
        "remote_setpoint",
        "tank_level",
    ];
    assert_eq!(names, tested);
}

pub fn the_first_message_is_delivered(target: Target) {
    let variables = ["BROKER_UP", "LEVEL", "DELIVERED", "WAITING"];
    let (_broker, mut listener, mut plc) = start(target, "first_message", &variables);
    listener.hear("plant/tank1/level", "71.5");
    plc.wait_for("DELIVERED", 1);
    plc.order("set LEVEL 72.25");
    listener.hear("plant/tank1/level", "72.25");
    plc.wait_for("DELIVERED", 2);
    assert_eq!([plc.number("BROKER_UP"), plc.number("WAITING")], [1, 0]);
}

pub fn a_high_tank_level_raises_the_alarm(target: Target) {
    let (broker, mut listener, mut plc) = start(target, "tank_level", &["LEVEL", "RESET_BUTTON"]);
    listener.hear("plant/tank1/status", "online");
    listener.hear("plant/tank1/level", "93.5");
    listener.hear("plant/tank1/alarm", "true");

    plc.order("set LEVEL 50.5");
    listener.hear("plant/tank1/level", "50.5");
    assert_eq!(peer::retained(&broker, "plant/tank1/alarm"), "true");
    listener.forget();
    plc.order("set RESET_BUTTON 1");
    listener.hear("plant/tank1/alarm", "false");

    drop(plc);
    listener.hear("plant/tank1/status", "offline");
}

pub fn a_remote_setpoint_holds_until_it_is_stale(target: Target) {
    let (mut broker, mut listener, mut plc) = start(target, "remote_setpoint", &["SETPOINT"]);
    listener.hear("plant/oven1/setpoint", "40");
    wait_for_subscription(&mut broker, "plant/oven1/setpoint/set");
    for (requested, in_force) in [("65.5", "65.5"), ("900", "180")] {
        peer::publish(&broker, "plant/oven1/setpoint/set", requested);
        listener.hear("plant/oven1/setpoint", in_force);
    }
    listener.forget();
    listener.hear("plant/oven1/stale", "true");
    listener.hear("plant/oven1/setpoint", "40");
    assert_eq!(plc.get("SETPOINT"), "40");
}

pub fn telemetry_is_one_json_object(target: Target) {
    let (_broker, mut listener, mut plc) = start(target, "json_telemetry", &["RUNNING"]);
    listener.hear("plant/pump1/data", r#"{"bar":4.25,"motor":{"starts":17,"running":true}}"#);
    plc.order("set RUNNING 0");
    listener.hear("plant/pump1/data", r#"{"bar":4.25,"motor":{"starts":17,"running":false}}"#);
}

pub fn an_edge_node_is_born_and_obeys(target: Target) {
    let broker = broker().start();
    let source =
        Source::example("edge_node", broker.port(), &["BORN", "NODE_STATE", "SPEED", "LEVEL"]);
    let mut plc = Plc::start(&target.build("edge_node", &source));
    let mut host = sparkplug::host(target, &broker);
    sparkplug::aim(&mut host, "SPB_WATCH_REAL", "", "Tank1/Level");
    sparkplug::aim(&mut host, "SPB_WATCH_DINT", "Pump1", "Speed");
    host.wait_for("SPB_WATCH_REAL.VALUE", "71.5");
    host.wait_for("SPB_WATCH_DINT.VALUE", 1200);
    host.set("SPB_WRITE_DINT", &[("VALUE", &900)]);
    sparkplug::aim(&mut host, "SPB_WRITE_DINT", "Pump1", "Speed");
    host.wait_for("SPB_WATCH_DINT.VALUE", 900);
    plc.wait_for("BORN", 1);
    assert_eq!([plc.number("NODE_STATE"), plc.number("SPEED")], [5, 900]);
}

pub fn a_line_is_served_and_forwarded(target: Target) {
    let (mut office, port) = (broker().start(), ReservedPort::new());
    let mut listener = Listener::new(&mut office);
    let source = Source::example("line_broker", port.number(), &["SERVING", "OFFICE_UP"]);
    let mut plc = Plc::start(&target.build("line_broker", &source));
    let save = |name, text: &str| fs::write(plc.profiles.path().join(name), text).unwrap();
    save("hmi.toml", "user = 'hmi'\npassword = 'secret'");
    save("office.toml", &format!("host = '127.0.0.1:{}'", office.port()));
    listener.hear("leeds/line4/tank1/level", "71.5");
    plc.wait_for("OFFICE_UP", 1);
    crate::plc::eventually(|| peer::publish_as_hmi(&port, "line4/oven/set", "65"));
    listener.hear("leeds/line4/oven/set", "65");
    assert_eq!(plc.number("SERVING"), 1);
}
