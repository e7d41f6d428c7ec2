//! The example program.

#[allow(dead_code, reason = "its `main` only reads the arguments")]
#[path = "../../examples/round_trip.rs"]
mod program;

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
