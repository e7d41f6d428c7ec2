//! What has gone wrong with other libraries' blocks.

use crate::mail::shown;
use crate::plant::*;

#[test]
fn no_length_of_a_payload_or_a_will_topic_breaks_a_packet() {
    let (mut publishes, mut connects) = (vec![], vec![]);
    for len in 70..=CAPACITY {
        let (mut plant, text) = (Plant::empty(), "x".repeat(len));
        plant.add_client(0).set("PROTOCOL", 4);
        plant.add("MQTT_PRESENCE").set("TOPIC", &*text);
        plant.execute("MQTT_PUBLISH", "tank/level", &*text);
        plant.run(300);
        // By a decoder that is not ours.
        let mut bytes = bytes::BytesMut::from(&plant.broker().bytes[..]);
        while !bytes.is_empty() {
            let remaining = mqttbytes::check(bytes.iter(), 1000).unwrap().frame_length();
            match mqttbytes::v4::read(&mut bytes, 1000).unwrap() {
                mqttbytes::v4::Packet::Connect(it)
                    if it.last_will.as_ref().unwrap().topic == text =>
                {
                    connects.push(remaining)
                }
                mqttbytes::v4::Packet::Publish(it) if it.payload == text => {
                    publishes.push(remaining)
                }
                _ => {}
            }
        }
    }
    // Remaining Lengths of 126 to 129, with their headers.
    for sizes in [publishes, connects] {
        assert!([128, 129, 131, 132].iter().all(|size| sizes.contains(size)), "{sizes:?}");
    }
}

#[test]
fn thirty_two_topics_between_two_scans_all_update_in_the_next() {
    let mut plant = Plant::connected();
    let blocks: Vec<_> =
        (0..32).map(|it| plant.enable("MQTT_SUB_BOOL", &format!("out/{it}"))).collect();
    plant.settle();
    (0..32).for_each(|it| plant.live(&format!("out/{it}"), "1"));
    plant.scan();
    assert!(blocks.iter().all(|block| block.is("VALUE") && block.is("NEW_VALUE")));
}

#[test]
fn rapid_commands_are_three_pulses_or_two_overwritten() {
    let mut plant = Plant::connected();
    let (queued, latest) = (plant.enable("MQTT_MESSAGE", "a"), plant.enable("MQTT_SUB_BOOL", "a"));
    plant.settle();
    ["1", "0", "1"].iter().for_each(|payload| plant.live("a", payload));
    assert_eq!(shown(&mut plant, &queued, 10), ["a 1", "a 0", "a 1"]);
    assert_eq!((latest.is("VALUE"), latest.count("OVERWRITTEN")), (true, 2));
}

#[test]
fn text_is_exact_up_to_the_capacity_and_never_cut() {
    for (name, text, pulse) in
        [("MQTT_SUB_STRING", "VALUE", "NEW_VALUE"), ("MQTT_MESSAGE", "PAYLOAD", "NEW_MESSAGE")]
    {
        let mut plant = Plant::connected();
        let (block, full) = (plant.enable(name, "a"), "x".repeat(CAPACITY));
        plant.settle();
        for payload in [
            full.clone(),
            "y".repeat(CAPACITY + 1),
            "y".repeat(CAPACITY - 1) + "é",
            "y".repeat(9000),
        ] {
            plant.live("a", &payload);
            let pulses = (0..5).filter(|_| {
                plant.scan();
                block.is(pulse)
            });
            let expected = if payload == full { (1, None) } else { (0, Some(ErrorId::TooLong)) };
            assert_eq!((pulses.count(), block.error()), expected);
            assert_eq!(
                (block.string(text), block.count("LENGTH")),
                (full.clone(), payload.len() as i64)
            );
        }
    }
}

#[test]
fn one_broker_restarts_in_mid_publish_and_the_other_connection_never_notices() {
    let mut plant = Plant::connected();
    plant.connect(1);
    let [a, b] = [0, 1].map(|client| {
        let block = plant.enable("MQTT_SUB_INT", "t");
        block.set("CLIENT", client);
        block
    });
    plant.broker().fall_silent();
    let publish = plant.execute("MQTT_PUBLISH", "t", "1");
    plant.settle();
    assert!(publish.is("BUSY"));
    plant.take_broker_down();
    assert_eq!(publish.error(), Some(ErrorId::Unconfirmed));
    plant.broker().behave();
    plant.bring_broker_up();
    assert!(plant.broker().filters.contains("t"));
    plant.live("t", "7");
    plant.settle();
    assert_eq!((a.count("VALUE"), b.is("VALID"), plant.broker_of(1).dials.len()), (7, false, 1));
}
