//! MQTT_PUBLISH, and the handshake of PLCopen.

use crate::plant::*;
use crate::rig::{PUBACK, ReasonCode, ack_with};

#[test]
fn the_edge_latches_the_inputs_and_done_holds_until_execute_falls() {
    let mut plant = Plant::connected();
    let block = plant.execute("MQTT_PUBLISH", "a", "first");
    block.set("QOS", 2).set("RETAINED", true);
    plant.scan();
    assert!(block.is("BUSY"));
    block.set("TOPIC", "b").set("PAYLOAD", "second");
    plant.run(1000);
    let letter = plant.broker().delivered[0].clone();
    assert_eq!((letter.qos, letter.retain, block.is("DONE")), (ExactlyOnce, true, true));
    block.set("EXECUTE", false);
    plant.scan();
    assert_eq!((block.is("DONE"), plant.published()), (false, vec!["a first".into()]));
}

#[test]
fn after_a_pulse_the_result_shows_for_one_scan() {
    for (topic, result) in [("a", "DONE"), ("a/#", "ERROR")] {
        let mut plant = Plant::connected();
        let block = plant.execute("MQTT_PUBLISH", topic, "1");
        let lit = (0..20).filter(|_| {
            plant.scan();
            block.set("EXECUTE", false).is(result)
        });
        assert_eq!(lit.count(), 1);
    }
}

#[test]
fn messages_go_out_in_the_order_of_their_edges_whatever_slots_they_get() {
    let (mut plant, mut rng) = (Plant::connected(), fastrand::Rng::with_seed(1));
    let blocks: Vec<_> = (0..30).map(|_| plant.add("MQTT_PUBLISH")).collect();
    let (mut next, mut is_high) = (0, [false; 30]);
    for _ in 0..500 {
        for (block, is_high) in blocks.iter().zip(&mut is_high) {
            *is_high = !*is_high && !block.is("BUSY") && rng.bool();
            block.set("EXECUTE", *is_high).set("TOPIC", "a").set("QOS", rng.i32(0..3));
            block.set("PAYLOAD", next.to_string());
            next += i32::from(*is_high);
        }
        plant.scan();
    }
    plant.settle();
    assert!(next > 1000);
    assert_eq!(plant.published(), (0..next).map(|it| format!("a {it}")).collect::<Vec<_>>());
}

#[test]
fn a_message_waits_through_an_outage() {
    let mut plant = Plant::connected();
    plant.take_broker_down();
    let block = plant.execute("MQTT_PUBLISH", "a", "1");
    plant.run(30_000);
    assert_eq!(
        (block.is("BUSY"), plant.client().error()),
        (true, Some(ErrorId::ConnectionRefused))
    );
    plant.bring_broker_up();
    assert_eq!((block.is("DONE"), plant.published()), (true, vec!["a 1".into()]));
}

#[test]
fn a_message_for_a_client_that_cannot_run_fails_and_is_never_sent() {
    for (pin, bad, good, error) in [
        ("ENABLE", Level::from(false), Level::from(true), ErrorId::ClientDisabled),
        ("PROFILE", "nowhere".into(), "".into(), ErrorId::ClientFailed),
    ] {
        let mut plant = Plant::connected();
        plant.client().set(pin, bad);
        plant.run(300);
        let block = plant.execute("MQTT_PUBLISH", "a", "1");
        plant.settle();
        assert_eq!(block.error(), Some(error));
        plant.client().set(pin, good);
        plant.run(1000);
        assert_eq!(plant.published(), NOTHING);
    }
}

#[test]
fn a_message_that_its_session_took_along_is_unconfirmed() {
    let mut plant = Plant::connected();
    let status = plant.add("MQTT_STATUS");
    plant.broker().fall_silent();
    let block = plant.execute("MQTT_PUBLISH", "a", "1");
    plant.settle();
    plant.client().set("HOST", "other");
    plant.run(2000);
    assert_eq!((block.error(), status.count("PUBLISH_FAILURES")), (Some(ErrorId::Unconfirmed), 1));
}

#[test]
fn a_full_queue_is_an_error_of_that_block_alone() {
    let mut plant = Plant::connected();
    plant.take_broker_down();
    let blocks: Vec<_> =
        (0..=LIMITS.queue_slots).map(|_| plant.execute("MQTT_PUBLISH", "a", "1")).collect();
    plant.settle();
    let (last, others) = blocks.split_last().unwrap();
    assert_eq!(last.error(), Some(ErrorId::QueueFull));
    plant.bring_broker_up();
    assert!(others.iter().all(|block| block.is("DONE")));
}

#[test]
fn each_bad_input_and_refusal_has_its_own_error() {
    let mut plant = Plant::connected();
    plant.broker().script(|each| match &each.packet {
        Sent::Publish(letter) => {
            Reply::With(ack_with(PUBACK, letter.id, ReasonCode::NOT_AUTHORIZED))
        }
        _ => Reply::Usual,
    });
    for (pin, level, error) in [
        ("TOPIC", Level::from(""), ErrorId::InvalidTopic),
        ("TOPIC", "a/+".into(), ErrorId::InvalidTopic),
        ("QOS", 3.into(), ErrorId::InvalidQos),
        ("CLIENT", 9.into(), ErrorId::InvalidClient),
        ("PAYLOAD", "x".repeat(512).into(), ErrorId::TooLarge),
        ("TOPIC", "forbidden".into(), ErrorId::PublishRefused),
    ] {
        let block = plant.execute("MQTT_PUBLISH", "a", "1");
        block.set(pin, level);
        plant.settle();
        assert_eq!(block.error(), Some(error));
    }
}

#[test]
fn a_letter_given_up_on_one_connection_does_not_reorder_later_ones() {
    let mut plant = Plant::connected();
    plant.connect(1);
    let client = plant.client();
    client.set("ENABLE", false);
    plant.run(2000);
    // Slot 0 is posted on connection 0, and given up.
    plant.execute("MQTT_PUBLISH", "a", "given up");
    plant.settle();
    // Connection 1 gives slot 0 its sequence number 1.
    for _ in 0..2 {
        plant.execute("MQTT_PUBLISH", "b", "").set("CLIENT", 1);
        plant.settle();
    }
    let [_, freed] = ["x", "y"].map(|topic| plant.enable("MQTT_SUB_INT", topic));
    client.set("ENABLE", true);
    plant.scan();
    plant.execute("MQTT_PUBLISH", "a", "first");
    plant.scan();
    freed.set("ENABLE", false);
    plant.execute("MQTT_PUBLISH", "a", "second");
    plant.run(1000);
    assert_eq!(plant.published(), ["a first", "a second"]);
}
