//! MQTT_REQUEST and MQTT_RESPOND.

use crate::plant::*;
use crate::rig::{PUBACK, ReasonCode, ack_with};

/// Has the broker pass on each message that it has taken.
fn echo(plant: &mut Plant) {
    for _ in 0..10 {
        plant.scan();
        let letters: Vec<_> = plant.broker().delivered.drain(..).collect();
        letters.iter().for_each(|letter| plant.broker().deliver(letter));
    }
}

fn request(payload: &str) -> Letter {
    let properties = b"\x08\x00\x04back".into();
    Letter { properties, ..Letter::new("ask", payload, AtMostOnce, 0) }
}

#[test]
fn each_request_gets_its_own_response() {
    let mut plant = Plant::connected();
    let responder = plant.enable("MQTT_RESPOND", "ask/+");
    plant.settle();
    let askers = ["a", "b"].map(|name| plant.execute("MQTT_REQUEST", &format!("ask/{name}"), name));
    for _ in &askers {
        echo(&mut plant);
        assert!(responder.is("AVAILABLE"));
        let answer = format!("{} {}", responder.string("TOPIC"), responder.string("REQUEST"));
        responder.set("EXECUTE", true).set("RESPONSE", answer);
        plant.scan();
        assert!(responder.set("EXECUTE", false).is("BUSY"));
        plant.scan_until(|| responder.is("DONE"));
    }
    echo(&mut plant);
    let results = askers.map(|it| (it.is("DONE"), it.string("RESPONSE")));
    assert_eq!(results, [(true, "ask/a a".into()), (true, "ask/b b".into())]);
    assert!(plant.broker().filters.contains("rungmq/response/plc-1"));
}

#[test]
fn a_response_that_is_too_long_gives_its_length() {
    for len in [CAPACITY + 1, 520, 700, 5000] {
        let mut plant = Plant::connected();
        let asker = plant.execute("MQTT_REQUEST", "ask", "");
        plant.settle();
        let properties = plant.broker().delivered[0].properties.clone();
        let response = Letter::new("rungmq/response/plc-1", "x".repeat(len), AtMostOnce, 0);
        plant.broker().deliver(&Letter { properties, ..response });
        plant.settle();
        assert_eq!((asker.error(), asker.count("LENGTH")), (Some(ErrorId::TooLong), len as i64));
    }
}

#[test]
fn a_request_that_times_out_in_an_outage_is_never_sent() {
    let mut plant = Plant::connected();
    plant.take_broker_down();
    let asker = plant.execute("MQTT_REQUEST", "ask", "open the valve");
    plant.run(4900);
    assert!(asker.is("BUSY"));
    plant.run(200);
    assert_eq!(asker.error(), Some(ErrorId::NoResponse));
    plant.bring_broker_up();
    assert_eq!(plant.published(), NOTHING);
}

#[test]
fn a_request_needs_5_0_and_a_timeout() {
    let mut plant = Plant::connected();
    plant.client().set("PROTOCOL", 4);
    plant.run(300);
    let askers = [(); 2].map(|()| plant.execute("MQTT_REQUEST", "ask", ""));
    askers[1].set("TIMEOUT", Ms(0));
    plant.settle();
    assert_eq!(
        askers.map(|it| it.error().unwrap()),
        [ErrorId::NeedsVersion5, ErrorId::InvalidTime]
    );
}

#[test]
fn a_responder_gives_up_what_it_cannot_or_does_not_answer() {
    let mut plant = Plant::connected();
    let responder = plant.enable("MQTT_RESPOND", "ask");
    plant.settle();
    plant.live("ask", "plain");
    plant.settle();
    assert_eq!((responder.error(), responder.is("AVAILABLE")), (Some(ErrorId::NotARequest), false));
    plant.broker().deliver(&request("first"));
    plant.run(5100);
    assert_eq!((responder.error(), responder.count("LOST")), (Some(ErrorId::NotAnswered), 2));

    // An edge that no request was waiting for answers none.
    responder.set("EXECUTE", true);
    plant.scan();
    plant.broker().deliver(&request("second"));
    plant.settle();
    assert_eq!((responder.string("REQUEST"), responder.error()), ("second".into(), None));
    assert_eq!(plant.published(), NOTHING);
}

#[test]
fn a_request_whose_timeout_passes_between_sessions_is_never_sent() {
    let mut plant = Plant::connected();
    plant.broker().fall_silent();
    plant.execute("MQTT_PUBLISH", "a", "1");
    plant.settle();
    plant.client().set("KEEP_ALIVE", Ms(30_000));
    plant.settle();
    let asker = plant.execute("MQTT_REQUEST", "ask", "open the valve");
    asker.set("TIMEOUT", Ms(200));
    plant.run(500);
    let was_busy = asker.is("BUSY");
    plant.broker().behave();
    plant.run(3000);
    assert_eq!((was_busy, plant.published()), (false, vec![]));
}

#[test]
fn a_request_ends_though_the_clients_inputs_keep_changing() {
    let mut plant = Plant::connected();
    let asker = plant.add("MQTT_REQUEST");
    for scan in 0..6000 {
        plant.client().set("CLIENT_ID", scan.to_string());
        asker.set("EXECUTE", scan > 100).set("TOPIC", "ask");
        plant.scan();
    }
    assert!(asker.is("ERROR"), "BUSY for a minute, with a TIMEOUT of 5 s");
}

#[test]
fn an_answer_is_not_done_by_the_acknowledgement_of_an_earlier_one() {
    let mut plant = Plant::connected();
    let (client, responder) = (plant.client(), plant.enable("MQTT_RESPOND", "ask"));
    plant.settle();
    plant.broker().fall_silent();
    plant.broker().deliver(&request("first"));
    plant.broker().deliver(&request("second"));
    plant.settle();
    responder.set("EXECUTE", true).set("RESPONSE", "one");
    plant.settle();
    let id = plant.broker().pick(|it| match it {
        Sent::Publish(letter) => Some(letter.id),
        _ => None,
    })[0];
    plant.stop_calling(&client);
    plant.run(2500);
    assert_eq!(responder.error(), Some(ErrorId::NoClient));
    plant.program.insert(0, client);
    responder.set("EXECUTE", false);
    plant.settle();
    assert_eq!(responder.string("REQUEST"), "second");
    // The broker acknowledges the first answer, and never the second.
    let ack = ack_with(PUBACK, id, ReasonCode::SUCCESS);
    plant.broker().script(move |each| match each.packet {
        Sent::Publish(_) => Reply::With(ack.clone()),
        _ => Reply::Usual,
    });
    responder.set("EXECUTE", true).set("RESPONSE", "two");
    plant.settle();
    assert_eq!((responder.is("BUSY"), responder.is("DONE")), (true, false));
}

#[test]
fn a_responder_on_3_1_1_says_that_it_needs_5_0() {
    let mut plant = Plant::empty();
    plant.add_client(0).set("PROTOCOL", 4);
    let responder = plant.enable("MQTT_RESPOND", "ask");
    plant.run(1000);
    assert_eq!(responder.error(), Some(ErrorId::NeedsVersion5));
}
