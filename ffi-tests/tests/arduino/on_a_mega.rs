//! The examples as they are, in simavr, through a modelled shield, against mosquitto.

use std::fs;
use std::process::Command;

use crate::library::{fresh, sources};
use crate::mega::{Measured, Mega, Sketch, publish, subscribe, subscribe_as};
use crate::program::run;
use crate::support::mosquitto::Mosquitto;

const RAM_BYTES: u32 = 8192;

/// Checks what every sketch must keep to. The time is in emulated cycles, not the host's.
fn finish(name: &str, mega: Mega) -> Measured {
    let measured = mega.power_off();
    println!("{name}: {measured:?}");
    assert!(measured.static_ram <= RAM_BYTES / 2, "{measured:?}");
    assert!(measured.static_ram + measured.peak_stack <= RAM_BYTES * 3 / 4, "{measured:?}");
    assert!((1..50_000).contains(&measured.longest_loop_us), "{measured:?}");
    measured
}

#[test]
fn the_first_example_outlives_its_broker_in_half_of_the_ram() {
    let (sketch, mut broker) = (Sketch::example("FirstMessage"), Mosquitto::start());
    let mut seen = subscribe(&broker, "pump7/#");
    let mega = sketch.run(5500, &broker);
    assert_eq!(seen.next_line(), "pump7/greeting Hello!");
    assert_eq!(seen.next_line(), "pump7/status online");
    drop(seen);

    broker.kill();
    broker.restart();
    let mut seen = subscribe(&broker, "pump7/pong");
    let mut status = subscribe(&broker, "pump7/status");
    assert_eq!(status.line_after("pump7/status "), "online");
    publish(&broker, "pump7/ping", &["-m", "are you there?"]);
    assert_eq!(seen.next_line(), "pump7/pong are you there?");

    let measured = finish("FirstMessage", mega);
    assert_eq!(status.line_after("pump7/status "), "offline");
    println!(
        "Arduino Mega, FirstMessage: flash {} bytes, static RAM {}, peak stack {}",
        measured.flash, measured.static_ram, measured.peak_stack
    );
    assert!(measured.static_ram + measured.peak_stack <= RAM_BYTES / 2, "{measured:?}");
}

#[test]
fn the_sensor_example_follows_its_input() {
    let (sketch, broker) = (Sketch::example("SensorWithDeadband"), Mosquitto::start());
    let mut seen = subscribe(&broker, "tank/level");
    let mut mega = sketch.run(5200, &broker);
    assert_eq!(seen.next_line(), "tank/level 0");
    mega.set_a0(5000);
    assert_eq!(seen.next_line(), "tank/level 100");
    finish("SensorWithDeadband", mega);
}

#[test]
fn the_relay_example_obeys_live_commands_alone() {
    let (sketch, broker) = (Sketch::example("RelayCommand"), Mosquitto::start());
    publish(&broker, "heater/set", &["-r", "-m", "ON"]);
    let mut seen = subscribe(&broker, "heater/state");
    let mut status = subscribe(&broker, "heater/status");
    let mut mega = sketch.run(5100, &broker);
    assert_eq!(seen.next_line(), "heater/state OFF");
    // Had it obeyed the retained command, this would be one change too many.
    publish(&broker, "heater/set", &["-m", "off"]);
    for (command, level, state) in [("True", 1, "ON"), ("0", 0, "OFF")] {
        publish(&broker, "heater/set", &["-m", "toggle"]);
        publish(&broker, "heater/set", &["-m", command]);
        assert_eq!(seen.next_line(), format!("heater/state {state}"));
        mega.0.line_after(&format!("pin 7: {level}"));
    }
    finish("RelayCommand", mega);
    status.line_after("heater/status offline");
    publish(&broker, "heater/state", &["-m", "the end"]);
    assert_eq!(seen.next_line(), "heater/state the end");
}

#[test]
fn the_large_payload_example_moves_more_than_its_ram_each_way() {
    let (sketch, broker) = (Sketch::example("LargePayload"), Mosquitto::start());
    let mut seen = subscribe(&broker, "logger/log");
    let mut reports = subscribe(&broker, "logger/checksum");
    let mega = sketch.run(5500, &broker);
    let log: String = ('a'..='z').cycle().take(20_000).collect();
    assert!(seen.line_after("logger/log ") == log);

    let (file, bytes): (_, Vec<u8>) =
        (fresh("large").join("file"), (0..=250).cycle().take(30_000).collect());
    fs::write(&file, &bytes).unwrap();
    publish(&broker, "logger/file", &["-f", file.to_str().unwrap()]);
    let sum: u32 = bytes.into_iter().map(u32::from).sum();
    assert_eq!(reports.line_after("logger/checksum "), format!("30000 bytes, sum {sum}"));
    finish("LargePayload", mega);
}

#[test]
fn text_in_flash_and_narrow_numbers_work_on_an_avr() {
    let sketch = Sketch::new(&sources().join("FlashText/FlashText.ino"));
    let broker = Mosquitto::start();
    let mut seen = subscribe(&broker, "avr/#");
    let mut mega = sketch.run(5500, &broker);
    assert_eq!(seen.next_line(), "avr/ready -32767");
    publish(&broker, "avr/in", &["-m", r#"{"count":-300,"tank":{"level":71.3}}"#]);
    let echo = r#"{"parsed":true,"count":-300,"level":71.3,"is":"itself"}"#;
    assert_eq!(seen.line_after("avr/out "), echo);

    mega.0.line_after("The broker acknowledged it.");
    assert_eq!(mega.0.next_line(), "MQTT: Connected.");
    assert!(mega.0.next_line().starts_with("  Last refused call: It can never fit"));
    finish("FlashText", mega);
}

#[test]
fn a_sparkplug_node_fits_a_mega() {
    let sketch = Sketch::new(&sources().join("SparkplugOnMega/SparkplugOnMega.ino"));
    let broker = Mosquitto::start();
    let mut seen = subscribe_as(&broker, "spBv1.0/#", "%t %x");
    let mut mega = sketch.run(5500, &broker);
    // "Starts", and then an Int16 of -2.
    let birth = seen.line_after("spBv1.0/Plant/NBIRTH/Tank ");
    assert!(birth.contains("537461727473") && birth.contains("200250feffffff0f"), "{birth}");
    seen.line_after("spBv1.0/Plant/DBIRTH/Tank/Pump ");
    mega.set_a0(5000);
    // A Float of 100.
    assert!(seen.line_after("spBv1.0/Plant/NDATA/Tank ").contains("650000c842"));

    // A metric "On" with a Boolean that is true.
    publish(&broker, "spBv1.0/Plant/DCMD/Tank/Pump", &["-m", "\x12\x06\x0a\x02On\x70\x01"]);
    mega.0.line_after("pin 7: 1");
    assert!(seen.line_after("spBv1.0/Plant/DDATA/Tank/Pump ").contains("200b7001"));
    // It takes more than `finish` allows an example, and must leave the sketch a kilobyte.
    let measured = mega.power_off();
    println!("SparkplugOnMega: {measured:?}");
    assert!(measured.static_ram + measured.peak_stack <= RAM_BYTES - 1024, "{measured:?}");
    assert!((1..50_000).contains(&measured.longest_loop_us), "{measured:?}");
    seen.line_after("spBv1.0/Plant/NDEATH/Tank ");
}

#[test]
fn a_sketch_links_only_what_it_calls_and_no_heap() {
    let symbols = |name| run(Command::new("avr-nm").arg("-C").arg(Sketch::example(name).image()));
    let (first, relay) = (symbols("FirstMessage"), symbols("RelayCommand"));
    assert!(first.contains("Dhcp::ask") && !relay.contains("Dhcp::ask"));
    assert!(relay.contains("rungmq_bindings_bind"));
    for unused in ["rungmq_bindings", "rungmq_poller", "rungmq_value", "Upload", "ClientTransport"]
    {
        assert!(!first.contains(unused), "{unused}");
    }
    assert!(!first.contains("rungmq_spb") && !first.contains("sparkplug"));
    assert!(!first.contains("malloc") && !relay.contains("malloc"));
}
