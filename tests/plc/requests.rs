//! MQTT_REQUEST and MQTT_RESPOND.

use crate::plant::*;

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
