//! MQTT_CLIENT, MQTT_STATUS and MQTT_PRESENCE.

use crate::plant::*;
use crate::rig::connack;

#[test]
fn unwired_pins_do_the_safe_thing() {
    let plant = Plant::connected();
    let Sent::Connect(version, connect) = plant.broker().packets()[0] else { panic!() };
    assert_eq!((version, connect.clean_start, connect.keep_alive), (Version::V5, true, 60));
    assert_eq!(connect.client_id.as_str(), "plc-1");
}

#[test]
fn a_wired_pin_goes_before_the_profile() {
    let mut plant = Plant::connected();
    plant.client().set("PROFILE", "plant").set("HOST", "");
    plant.run(500);
    plant.client().set("HOST", "wired").set("CLIENT_ID", "mine").set("PROTOCOL", 3);
    plant.run(500);
    let hosts: Vec<_> = plant.broker().dials.iter().map(|dial| dial.1.clone()).collect();
    assert_eq!(hosts, ["broker", "of-profile", "wired"]);
    let last = *plant.broker().connects().last().unwrap();
    assert_eq!((last.client_id.as_str(), last.user_name.unwrap().as_str()), ("mine", "plc"));
    assert_eq!(plant.broker().version, Version::V311);
}

#[test]
fn a_bad_input_is_named_in_words_until_it_is_corrected() {
    for (pin, bad, good, error) in [
        ("HOST", Level::from(""), Level::from("broker"), ErrorId::InvalidHost),
        ("HOST", "mqtt://broker".into(), "broker".into(), ErrorId::InvalidHost),
        ("HOST", "broker:1883".into(), "broker".into(), ErrorId::InvalidHost),
        ("CLIENT", 2.into(), 0.into(), ErrorId::InvalidClient),
        ("PROTOCOL", 6.into(), 5.into(), ErrorId::InvalidProtocol),
        ("KEEP_ALIVE", Ms(-1).into(), Ms(0).into(), ErrorId::InvalidTime),
        ("KEEP_ALIVE", Ms(65_536_000).into(), Ms(1).into(), ErrorId::InvalidTime),
        ("CLIENT_ID", (&b"caf\xE9"[..]).into(), "café".into(), ErrorId::NotUtf8),
        ("PROFILE", "nowhere".into(), "".into(), ErrorId::ProfileMissing),
    ] {
        let mut plant = Plant::empty();
        let client = plant.add_client(0);
        client.set(pin, bad);
        plant.run(200);
        for _ in 0..500 {
            plant.scan();
            assert_eq!(client.error(), Some(error), "{pin}");
        }
        assert_eq!(client.string("ERROR_TEXT"), error.to_string());
        client.set(pin, good);
        plant.scan_until(|| client.is("CONNECTED"));
        assert_eq!((client.error(), client.string("ERROR_TEXT")), (None, String::new()));
    }
}

#[test]
fn a_lasting_session_needs_an_identifier() {
    let mut plant = Plant::empty();
    let client = plant.add_client(0);
    client.set("PROFILE", "plant").set("CLEAN_START", false);
    plant.run(200);
    assert_eq!(client.error(), Some(ErrorId::NeedsClientId));
}

#[test]
fn a_wrong_password_is_named_in_either_version() {
    for (protocol, version, code) in [(5, Version::V5, 0x86), (4, Version::V311, 4)] {
        let mut plant = Plant::empty();
        let (client, status) = (plant.add_client(0), plant.add("MQTT_STATUS"));
        client.set("PROTOCOL", protocol);
        plant
            .broker()
            .script(move |_| Reply::Close(connack(version, false, code, Properties::NONE)));
        plant.run(200);
        assert_eq!(client.error(), Some(ErrorId::BadLogin));
        plant.broker().behave();
        plant.scan_until(|| client.is("CONNECTED"));
        assert_eq!((client.error(), status.count("REASON_CODE")), (None, 0x86));
        assert_eq!(status.count("STATUS"), ErrorId::BadLogin as i64);
    }
}

#[test]
fn the_fallback_to_3_1_1_is_no_error_and_subscriptions_follow_it() {
    let mut plant = Plant::empty();
    let (client, value) = (plant.add_client(0), plant.enable("MQTT_SUB_INT", "a"));
    plant.broker().script(|each| match each.packet {
        Sent::Connect(Version::V5, _) => {
            Reply::Close(connack(Version::V311, false, 1, Properties::NONE))
        }
        _ => Reply::Usual,
    });
    plant.scan_until(|| {
        assert_eq!((client.error(), value.error()), (None, None));
        client.is("CONNECTED")
    });
    plant.settle();
    assert_eq!((plant.broker().subscribes(), value.error()), (vec![vec!["a".into()]], None));
}

#[test]
fn a_host_that_changes_in_every_scan_is_not_dialled() {
    let mut plant = Plant::connected();
    for round in 0..100 {
        plant.client().set("HOST", format!("host-{round}"));
        plant.scan();
    }
    plant.run(200);
    assert_eq!(
        plant.broker().dials.iter().map(|it| &it.1).collect::<Vec<_>>(),
        ["broker", "host-99"]
    );
}

#[test]
fn disabling_sends_what_was_ordered_in_that_scan_and_counters_go_on() {
    let mut plant = Plant::empty();
    let last = plant.add("MQTT_PUBLISH");
    let (client, status) = (plant.connect(0), plant.add("MQTT_STATUS"));
    last.set("EXECUTE", true).set("TOPIC", "bye");
    client.set("ENABLE", false);
    plant.run(100);
    assert!(last.is("DONE") && !client.is("BUSY") && !plant.broker().is_open);
    assert!(matches!(plant.broker().last_packet(), Sent::Disconnect(..)));
    client.set("ENABLE", true);
    plant.scan_until(|| client.is("CONNECTED"));
    let counts = ["CONNECTS", "DISCONNECTS", "RECONNECTS", "PUBLISHED"].map(|it| status.count(it));
    assert_eq!((counts, status.count("MAX_POLL")), ([2, 1, 1, 1], 1000));
}

#[test]
fn a_second_client_is_refused_unless_the_first_is_disabled() {
    let mut plant = Plant::connected();
    let backup = plant.add_client(0);
    backup.set("HOST", "backup");
    plant.run(500);
    assert_eq!((plant.client().error(), backup.error()), (None, Some(ErrorId::Duplicate)));
    plant.client().set("ENABLE", false);
    plant.scan_until(|| backup.is("CONNECTED"));
    assert_eq!(plant.broker().dials.last().unwrap().1, "backup");
    assert!(!plant.client().is("CONNECTED") && plant.client().error().is_none());
}

#[test]
fn a_client_that_changes_its_number_closes_the_old_connection() {
    let mut plant = Plant::connected();
    plant.client().set("CLIENT", 1);
    plant.run(500);
    assert_eq!((plant.broker_of(0).is_open, plant.broker_of(1).is_open), (false, true));
}

#[test]
fn without_a_client_each_block_says_so_after_two_seconds() {
    let mut plant = Plant::connected();
    let blocks = [
        plant.add("MQTT_STATUS"),
        plant.enable("MQTT_PUB_INT", "a"),
        plant.enable("MQTT_SUB_INT", "a"),
        plant.enable("MQTT_MESSAGE", "a"),
        plant.execute("MQTT_PUBLISH", "a", "1"),
    ];
    let other = plant.enable("MQTT_PUB_INT", "b");
    blocks.iter().for_each(|block| _ = block.set("CLIENT", 1));
    plant.run(1900);
    assert!(blocks.iter().all(|block| block.error().is_none()));
    plant.run(200);
    assert!(blocks.iter().all(|block| block.error() == Some(ErrorId::NoClient)));
    assert_eq!(other.error(), None);

    plant.connect(1);
    plant.settle();
    assert!(blocks[..4].iter().all(|block| block.error().is_none()));
    assert_eq!(plant.broker_of(1).delivered_texts(), ["0"]);
}

#[test]
fn a_client_that_is_no_longer_called_stays_missing_when_the_clock_comes_round() {
    let mut plant = Plant::connected();
    let status = plant.add("MQTT_STATUS");
    plant.stop_calling(&plant.client());
    for _ in 0..64 {
        plant.now_ms = plant.now_ms.wrapping_add(1 << 27);
        plant.scan();
        assert_eq!((status.error(), status.is("CONNECTED")), (Some(ErrorId::NoClient), false));
        assert_eq!(status.count("STATE"), 0);
    }
}

fn will(plant: &Plant) -> Option<String> {
    let will = plant.broker().connects().last()?.will?;
    Some(format!("{} {}", will.topic.as_str(), will.payload.escape_ascii()))
}

#[test]
fn a_presence_on_a_later_rung_is_in_the_first_connect() {
    let mut plant = Plant::empty();
    let (client, presence) = (plant.add_client(0), plant.add("MQTT_PRESENCE"));
    presence.set("TOPIC", "plc");
    plant.scan_until(|| presence.is("ACTIVE"));
    plant.settle();
    assert_eq!(will(&plant).unwrap(), "plc offline");
    assert_eq!(plant.broker().dials.len(), 1);
    client.set("ENABLE", false);
    plant.run(100);
    assert!(plant.broker().delivered.iter().all(|it| it.retain) && !presence.is("ACTIVE"));
    assert_eq!(plant.published(), ["plc online", "plc offline"]);
}

#[test]
fn a_presence_that_changes_or_goes_leaves_its_old_topic_offline() {
    let mut plant = Plant::connected();
    let presence = plant.add("MQTT_PRESENCE");
    for topic in ["old", "new"] {
        presence.set("TOPIC", topic);
        plant.run(1300);
        assert_eq!((presence.is("ACTIVE"), will(&plant)), (true, Some(format!("{topic} offline"))));
    }
    plant.stop_calling(&presence);
    plant.run(12_000);
    assert_eq!(plant.published(), ["old online", "old offline", "new online", "new offline"]);
    assert_eq!((plant.client().is("CONNECTED"), will(&plant)), (true, None));
}

#[test]
fn a_second_presence_is_refused() {
    let mut plant = Plant::connected();
    let [first, second] = ["a", "b"].map(|topic| {
        let block = plant.add("MQTT_PRESENCE");
        block.set("TOPIC", topic);
        block
    });
    plant.run(1500);
    assert_eq!((first.is("ACTIVE"), second.error()), (true, Some(ErrorId::Duplicate)));
}

#[test]
fn if_offline_is_not_confirmed_the_will_stands_in_for_it() {
    let mut plant = Plant::empty();
    let client = plant.add_client(0);
    plant.add("MQTT_PRESENCE").set("TOPIC", "plc");
    plant.run(300);
    plant.broker().fall_silent();
    client.set("ENABLE", false);
    plant.run(2000);
    assert!(!plant.broker().is_open);
    assert!(!matches!(plant.broker().last_packet(), Sent::Disconnect(..)));
}

#[test]
fn a_fault_that_is_over_does_not_come_back_when_the_presence_changes() {
    let mut plant = Plant::connected();
    plant.take_broker_down();
    plant.run(5000);
    plant.bring_broker_up();
    plant.add("MQTT_PRESENCE").set("TOPIC", "p");
    for _ in 0..150 {
        plant.scan();
        assert_eq!(plant.client().error(), None);
    }
}

#[test]
fn a_presence_text_that_keeps_changing_does_not_hammer_the_broker() {
    let mut plant = Plant::connected();
    let (presence, status) = (plant.add("MQTT_PRESENCE"), plant.add("MQTT_STATUS"));
    presence.set("TOPIC", "p");
    for scan in 0..1000 {
        presence.set("ONLINE", scan.to_string());
        plant.scan();
    }
    let connects = plant.broker().pick(|it| matches!(it, Sent::Connect(..)).then_some(())).len();
    assert!(connects < 20, "{connects} CONNECTs in 10 s, {} accepted", status.count("CONNECTS"));
}

#[test]
fn status_says_why_the_first_attempt_failed() {
    let mut plant = Plant::empty();
    plant.add_client(0).set("PROFILE", "nowhere");
    let status = plant.add("MQTT_STATUS");
    plant.run(500);
    assert_eq!(status.count("STATUS"), ErrorId::ProfileMissing as i64);
}
