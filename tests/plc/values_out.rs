//! MQTT_PUB_x.

use crate::plant::*;
use crate::rig::{PUBACK, ReasonCode, ack_with};

#[test]
fn each_type_is_published_as_text() {
    let mut plant = Plant::connected();
    for (name, value) in [
        ("BOOL", Level::from(true)),
        ("INT", (-32768).into()),
        ("DINT", i32::MAX.into()),
        ("REAL", 0.1_f32.into()),
        ("LREAL", (-2.5e-7).into()),
        ("STRING", "süß".into()),
    ] {
        plant.enable(&format!("MQTT_PUB_{name}"), name).set("VALUE", value);
    }
    plant.settle();
    let texts =
        ["BOOL true", "INT -32768", "DINT 2147483647", "REAL 0.1", "LREAL -2.5e-7", "STRING süß"];
    assert_eq!(plant.published(), texts);
    assert!(plant.program[1..].iter().all(|it| it.count("SENT") == 1 && !it.is("BUSY")));
}

#[test]
fn a_drift_is_published_once_it_is_past_the_deadband() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_PUB_REAL", "a");
    block.set("DEADBAND", 1_f32);
    for step in 0..=12 {
        block.set("VALUE", step as f32 * 0.25);
        plant.settle();
    }
    assert_eq!(plant.published(), ["a 0", "a 1.25", "a 2.5"]);
    block.set("DEADBAND", 0.25_f32);
    plant.settle();
    assert_eq!(plant.published(), ["a 3"]);
}

#[test]
fn a_period_and_a_gap_set_the_pace_and_may_change_while_running() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_PUB_INT", "a");
    block.set("PERIOD", Ms(1000));
    plant.run(3500);
    assert_eq!(plant.published().len(), 4);
    block.set("PERIOD", Ms(0)).set("MIN_GAP", Ms(2000));
    for value in 1..=100 {
        block.set("VALUE", value);
        plant.scan();
    }
    assert!(block.is("BUSY"));
    plant.run(5000);
    assert_eq!((plant.published(), block.count("SENT")), (vec!["a 100".into()], 5));
}

#[test]
fn with_a_trigger_alone_only_the_values_at_its_edges_go_out() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_PUB_INT", "a");
    block.set("ON_CHANGE", false);
    for (value, trigger) in [(1, false), (2, true), (3, true), (4, false), (2, true)] {
        block.set("VALUE", value).set("TRIGGER", trigger);
        plant.scan();
        block.set("VALUE", 99);
        plant.settle();
    }
    assert_eq!(plant.published(), ["a 2", "a 2"]);
}

#[test]
fn after_an_outage_or_a_new_host_the_latest_value_goes_out_once() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_PUB_INT", "a");
    plant.settle();
    plant.take_broker_down();
    for value in 1..=50 {
        block.set("VALUE", value);
        plant.scan();
    }
    assert_eq!((block.is("BUSY"), block.error()), (true, None));
    plant.bring_broker_up();
    plant.client().set("HOST", "other");
    plant.run(500);
    assert_eq!(
        (plant.published(), block.count("SENT")),
        (["a 0", "a 50", "a 50"].map(Into::into).into(), 3)
    );
}

#[test]
fn a_bad_input_stops_the_period_until_it_is_corrected() {
    for (name, pin, bad, good, error) in [
        ("REAL", "VALUE", Level::from(f32::NAN), Level::from(0), ErrorId::NotFinite),
        ("LREAL", "VALUE", f64::INFINITY.into(), 0.into(), ErrorId::NotFinite),
        ("STRING", "VALUE", (&b"\xB0C"[..]).into(), "".into(), ErrorId::NotUtf8),
        ("INT", "DEADBAND", (-1).into(), 1.into(), ErrorId::InvalidDeadband),
        ("INT", "MIN_GAP", Ms(-1).into(), Ms(0).into(), ErrorId::InvalidTime),
        ("INT", "QOS", 3.into(), 0.into(), ErrorId::InvalidQos),
        ("INT", "TOPIC", "#".into(), "b".into(), ErrorId::InvalidTopic),
    ] {
        let mut plant = Plant::connected();
        let block = plant.enable(&format!("MQTT_PUB_{name}"), "a");
        block.set("PERIOD", Ms(1000));
        plant.settle();
        block.set(pin, bad);
        plant.run(5000);
        assert_eq!((block.error(), plant.published().len()), (Some(error), 1), "{pin}");
        block.set(pin, good);
        plant.settle();
        assert_eq!((block.error(), plant.published().len()), (None, 1), "{pin}");
    }
}

#[test]
fn a_disabled_block_publishes_nothing() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_PUB_INT", "a");
    block.set("PERIOD", Ms(1000));
    plant.settle();
    block.set("ENABLE", false).set("VALUE", 1).set("TRIGGER", true);
    plant.run(5000);
    assert_eq!((plant.published(), block.count("SENT")), (vec!["a 0".into()], 0));
}

#[test]
fn a_full_queue_is_no_longer_an_error_once_it_has_emptied() {
    let mut plant = Plant::connected();
    let output = plant.enable("MQTT_PUB_INT", "v");
    plant.settle();
    plant.broker().fall_silent();
    (0..LIMITS.queue_slots).for_each(|_| _ = plant.execute("MQTT_PUBLISH", "a", "1"));
    plant.settle();
    output.set("VALUE", 1);
    plant.settle();
    assert_eq!(output.error(), Some(ErrorId::QueueFull));
    output.set("VALUE", 0);
    plant.settle();
    let ids = plant.broker().pick(|it| match it {
        Sent::Publish(letter) if letter.topic == "a" => Some(letter.id),
        _ => None,
    });
    let ack = |id| ack_with(PUBACK, id, ReasonCode::SUCCESS);
    plant.broker().send(&ids.into_iter().flat_map(ack).collect::<Vec<_>>());
    let status = plant.add("MQTT_STATUS");
    plant.run(10_000);
    assert_eq!((status.count("PENDING"), output.error()), (0, None));
}

#[test]
fn a_new_connection_does_not_publish_an_old_triggered_value() {
    let mut plant = Plant::connected();
    let output = plant.enable("MQTT_PUB_INT", "v");
    output.set("ON_CHANGE", false).set("VALUE", 1).set("TRIGGER", true);
    plant.settle();
    assert_eq!(plant.published(), ["v 1"]);
    output.set("VALUE", 2);
    plant.take_broker_down();
    plant.bring_broker_up();
    assert_eq!(plant.published(), NOTHING);
}

#[test]
fn a_value_that_waits_for_a_disabled_client_is_busy() {
    let mut plant = Plant::empty();
    plant.add_client(0).set("ENABLE", false);
    let output = plant.enable("MQTT_PUB_INT", "v");
    plant.settle();
    assert!(output.is("BUSY"));
}
