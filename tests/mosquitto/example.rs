//! The example programs.

#[allow(dead_code, reason = "its `main` only reads the arguments")]
#[path = "../../examples/round_trip.rs"]
mod program;
#[allow(dead_code, reason = "its `main` only reads the arguments")]
#[path = "../../examples/sparkplug.rs"]
mod sparkplug;

use rungmq::{Address, Fault};

use crate::support::mosquitto::Mosquitto;

#[test]
fn the_example_gets_its_message_back_or_says_why_not() {
    let mut broker = Mosquitto::start();
    let address = Address::new("127.0.0.1", broker.port());
    assert_eq!(program::round_trip(address).unwrap(), "example/tank/level is 71");
    broker.stop();
    let error = program::round_trip(address).unwrap_err();
    assert_eq!(error.to_string(), Fault::LinkRefused.to_string());
}

#[test]
fn the_sparkplug_example_obeys_its_host_or_says_why_not() {
    let (mut broker, mut said) = (Mosquitto::start(), Vec::new());
    let address = Address::new("127.0.0.1", broker.port());
    sparkplug::run(address, |line| said.push(line)).unwrap();
    let end = "the tank is offline, and its level is Stale";
    assert_eq!(said, ["the level is 71.5 cm", "the level is 80 cm", end]);
    broker.stop();
    let error = sparkplug::run(address, drop).unwrap_err();
    assert_eq!(error.to_string(), Fault::LinkRefused.to_string());
}
