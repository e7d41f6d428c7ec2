//! MQTT_SUB_x.

use crate::plant::*;
use crate::rig::suback;

#[test]
fn each_type_is_read_from_text_with_a_pulse_of_one_scan() {
    let mut plant = Plant::connected();
    for (name, text, value) in [
        ("BOOL", "ON", Level::from(true)),
        ("INT", "-32768", (-32768).into()),
        ("DINT", " 70000\r\n", 70000.into()),
        ("REAL", "0.1", 0.1_f32.into()),
        ("LREAL", "-2.5e-7", (-2.5e-7).into()),
        ("STRING", "süß", "süß".into()),
    ] {
        let block = plant.enable(&format!("MQTT_SUB_{name}"), name);
        plant.settle();
        plant.live(name, text);
        plant.scan();
        assert!(block.is("NEW_VALUE") && block.is("VALID"));
        plant.scan();
        assert_eq!((block.get("VALUE"), block.is("NEW_VALUE")), (value, false));
    }
}

#[test]
fn the_fallback_stands_in_before_the_first_value_for_a_stale_one_and_while_disabled() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_SUB_INT", "a");
    block.set("FALLBACK", -1).set("MAX_AGE", Ms(1000));
    let shown = || (block.count("VALUE"), block.is("VALID"), block.is("STALE"));
    plant.settle();
    assert_eq!(shown(), (-1, false, false));
    plant.run(1000);
    assert_eq!(shown(), (-1, false, true));
    plant.live("a", "7");
    plant.run(1010);
    assert_eq!((shown(), block.ms("AGE")), ((7, true, false), 1000));
    plant.scan();
    assert_eq!(shown(), (-1, false, true));
    block.set("MAX_AGE", Ms(0));
    plant.scan();
    assert_eq!(shown(), (7, true, false));
    block.set("ENABLE", false);
    plant.settle();
    assert_eq!((shown(), plant.broker().filters.len()), ((-1, false, false), 0));
}

#[test]
fn a_value_goes_stale_and_stays_so_even_if_the_client_is_not_called() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_SUB_INT", "a");
    block.set("MAX_AGE", Ms(1000));
    plant.settle();
    plant.live("a", "7");
    plant.scan();
    plant.stop_calling(&plant.client());
    for _ in 0..8 {
        plant.now_ms = plant.now_ms.wrapping_add((1 << 30) - SCAN_MS);
        plant.scan();
        assert_eq!((block.count("VALUE"), block.is("STALE")), (0, true));
    }
}

#[test]
fn a_bad_payload_leaves_the_value_alone_and_is_named() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_SUB_INT", "a");
    let status = plant.add("MQTT_STATUS");
    block.set("JSON_KEY", "tank.level");
    plant.settle();
    for (payload, error) in [
        (r#"{"tank":{"level":7}}"#, None),
        ("7", Some(ErrorId::NothingAtKey)),
        (r#"{"tank":"#, Some(ErrorId::NotJson)),
        (r#"{"tank":{"level":"high"}}"#, Some(ErrorId::NotAValue)),
        (r#"{"tank":{"level":40000}}"#, Some(ErrorId::OutOfRange)),
        (&" ".repeat(5000), Some(ErrorId::TooLong)),
    ] {
        plant.live("a", payload);
        plant.settle();
        assert_eq!((block.count("VALUE"), block.error()), (7, error));
        assert_eq!(
            (block.is("VALID"), block.count("LENGTH")),
            (error.is_none(), payload.len() as i64)
        );
    }
    assert_eq!((block.count("REJECTED"), status.count("DROPPED")), (5, 1));
}

#[test]
fn an_old_command_moves_nothing_unless_retained_messages_are_accepted() {
    let mut plant = Plant::connected();
    let [command, state] = [(); 2].map(|()| plant.enable("MQTT_SUB_BOOL", "start"));
    state.set("ACCEPT_RETAINED", true);
    plant.settle();
    plant.retained("start", "1");
    plant.settle();
    assert_eq!(
        [command.is("VALUE"), state.is("VALUE"), state.is("WAS_RETAINED")],
        [false, true, true]
    );
}

#[test]
fn a_new_topic_forgets_the_old_value_and_a_shared_subscription_stays() {
    let mut plant = Plant::connected();
    let [moving, staying] = [(); 2].map(|()| plant.enable("MQTT_SUB_REAL", "a"));
    moving.set("DECIMAL_COMMA", true);
    plant.settle();
    plant.live("a", "1,5");
    plant.scan();
    assert_eq!((moving.get("VALUE"), staying.is("VALID")), (1.5_f32.into(), false));
    moving.set("TOPIC", "b");
    plant.settle();
    assert!(!moving.is("VALID") && plant.broker().filters.iter().eq(["a", "b"]));
    staying.set("ENABLE", false);
    plant.settle();
    assert!(plant.broker().filters.iter().eq(["b"]));
}

#[test]
fn a_refused_subscription_is_an_error_of_its_blocks_until_it_is_granted() {
    let mut plant = Plant::connected();
    plant.broker().script(|each| match &each.packet {
        Sent::Subscribe { id, filters, .. } => {
            let codes = filters.iter().map(|filter| if filter.0 == "secret" { 0x87 } else { 1 });
            Reply::With(suback(Version::V5, *id, &codes.collect::<Vec<_>>()))
        }
        _ => Reply::Usual,
    });
    let blocks = [("MQTT_SUB_INT", "secret"), ("MQTT_MESSAGE", "secret"), ("MQTT_SUB_INT", "open")]
        .map(|(name, topic)| plant.enable(name, topic));
    plant.settle();
    let refused = Some(ErrorId::SubscriptionRefused);
    assert_eq!(blocks.each_ref().map(|it| it.error()), [refused, refused, None]);
    plant.broker().behave();
    plant.take_broker_down();
    plant.bring_broker_up();
    assert_eq!(blocks.map(|it| it.error()), [None; 3]);
}

#[test]
fn each_bad_input_has_its_own_error() {
    let mut plant = Plant::connected();
    for (pin, level, error) in [
        ("TOPIC", Level::from("a/+"), ErrorId::InvalidTopic),
        ("JSON_KEY", "a..b".into(), ErrorId::InvalidKey),
        ("MAX_AGE", Ms(-1).into(), ErrorId::InvalidTime),
        ("QOS", 3.into(), ErrorId::InvalidQos),
    ] {
        let block = plant.enable("MQTT_SUB_INT", "a");
        block.set("FALLBACK", 5).set(pin, level);
        plant.run(500);
        assert_eq!((block.error(), block.count("VALUE")), (Some(error), 5));
    }
}

#[test]
fn a_second_command_block_does_not_have_the_retained_message_sent_again() {
    let mut plant = Plant::connected();
    plant.enable("MQTT_SUB_INT", "a").set("ACCEPT_RETAINED", true);
    plant.settle();
    let before = plant.broker().subscribes().len();
    plant.enable("MQTT_SUB_INT", "a");
    plant.settle();
    assert_eq!(plant.broker().subscribes().len(), before);
}

#[test]
fn a_retained_message_for_a_new_block_does_not_replace_another_blocks_live_value() {
    let mut plant = Plant::connected();
    let first = plant.enable("MQTT_SUB_INT", "a");
    first.set("ACCEPT_RETAINED", true);
    plant.settle();
    plant.retained("a", "1");
    plant.live("a", "2");
    plant.settle();
    let before = plant.broker().subscribes().len();
    plant.enable("MQTT_SUB_INT", "a").set("ACCEPT_RETAINED", true);
    plant.settle();
    assert!(plant.broker().subscribes().len() > before);
    plant.retained("a", "1");
    plant.settle();
    assert_eq!(first.count("VALUE"), 2);

    // This one brings no retained message, and must not cost that of the next connection.
    plant.enable("MQTT_MESSAGE", "a").set("ACCEPT_RETAINED", true);
    plant.settle();
    plant.take_broker_down();
    plant.bring_broker_up();
    plant.retained("a", "3");
    plant.settle();
    assert_eq!(first.count("VALUE"), 3);
}

#[test]
fn a_shared_subscription_is_refused() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_SUB_INT", "$share/g/a");
    plant.settle();
    assert_eq!(block.error(), Some(ErrorId::InvalidTopic));
}
