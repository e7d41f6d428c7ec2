//! Handlers, freshness, presence and confirmations.

use crate::plant::*;

#[test]
fn the_usual_configuration_falls_back_to_311() {
    let mut rig =
        Plant::idle(Setup { config: device_config(&[Address::new("broker", 0)]), ..Setup::v5() });
    rig.broker().ignore(|_| true);
    rig.connect();
    rig.settle();
    assert_eq!(rig.broker().version, Version::V5);
    rig.hear(&connack(Version::V311, false, 1, Properties::NONE));
    rig.broker().behave();
    rig.go_online();
    assert_eq!(rig.broker().version, Version::V311);
}

#[test]
fn each_matching_filter_gets_copies_that_end_in_nul() {
    let mut rig = Plant::connected();
    let device = &mut rig.program.device;
    device.on("a/+", AtMostOnce, note).unwrap();
    device.on("$share/g/a/#", AtMostOnce, |log, _, _| log.push("shared".into())).unwrap();
    device.on("b", AtMostOnce, note).unwrap();
    rig.live("a/1", "long");
    rig.live("b", "");
    rig.live("c", "nobody's");
    assert_eq!(rig.program.log, [r"a/1\x00 long\x00", "shared", r"b\x00 \x00"]);
    assert_eq!(rig.messages().len(), 3);
}

#[test]
fn a_filter_has_one_handler_until_it_is_turned_off() {
    let mut rig = Plant::connected();
    let device = &mut rig.program.device;
    assert_eq!(device.on("a#", AtMostOnce, note), Err(Error::InvalidFilter));
    for filter in ["a", "b", "c"] {
        device.on(filter, AtMostOnce, note).unwrap();
    }
    assert_eq!(device.on("d", AtMostOnce, note), Err(Error::TableFull));
    device.on("a", AtMostOnce, |log, _, _| log.push("second".into())).unwrap();
    assert_eq!([device.off("b"), device.off("b")], [Ok(()), Err(Error::NotFound)]);
    device.on("d", AtMostOnce, note).unwrap();
    rig.live("a", "1");
    rig.live("b", "2");
    assert_eq!(rig.program.log, ["second"]);
    assert!(rig.broker().filters.iter().eq(["a", "c", "d"]));
}

#[test]
fn a_handler_is_told_of_what_is_too_large() {
    for stream_limit in [0, 10_000] {
        let mut setup = Setup::v311();
        setup.config.stream_limit = stream_limit;
        let mut rig = Plant::on(setup);
        rig.program.device.on("a", AtMostOnce, note).unwrap();
        for len in [61, 62, 5000] {
            rig.live("a", "x".repeat(len));
        }
        let whole = format!(r"a\x00 {}\x00", "x".repeat(61));
        assert_eq!(rig.program.log, [&whole, "a has 62 bytes", "a has 5000 bytes"]);
    }
}

#[test]
fn only_a_recent_live_message_is_fresh() {
    let mut rig = Plant::connected();
    rig.program.device.on("a/+", AtMostOnce, note).unwrap();
    rig.retained("a/1", "old");
    assert!(!rig.program.device.is_fresh("a/+", u32::MAX));
    rig.live("a/1", "new");
    rig.advance(9000);
    assert_eq!([9000, 8999].map(|age| rig.program.device.is_fresh("a/+", age)), [true, false]);
}

fn with_status(setup: Setup<'_>) -> Rig<Plant> {
    let mut rig = Plant::idle(setup);
    rig.program.device.set_status_topic("status", "up", "down").unwrap();
    rig
}

#[test]
fn the_status_follows_each_connection_and_an_orderly_end() {
    for setup in Setup::each() {
        let mut rig = with_status(setup);
        rig.go_online();
        rig.cut_and_reconnect();
        rig.program.device.finish(1000).unwrap();
        rig.advance_until(|status| status.safe_to_sleep);
        rig.go_online();
        assert_eq!(rig.broker().delivered_texts(), ["up", "up", "down", "up"]);
        assert!(rig.broker().delivered.iter().all(|it| it.retain && it.qos == AtLeastOnce));
        let will = rig.broker().connects()[0].will.unwrap();
        assert_eq!(
            (will.topic.as_str(), will.payload, will.qos, will.retain),
            ("status", &b"down"[..], AtLeastOnce, true)
        );
    }
}

#[test]
fn a_finish_that_has_to_reconnect_ends_offline() {
    let mut rig = with_status(Setup::v5());
    rig.go_online();
    rig.cut_link();
    rig.program.device.finish(30_000).unwrap();
    rig.advance_until(|status| status.safe_to_sleep);
    assert_eq!(rig.broker().delivered_texts(), ["up", "down"]);
}

#[test]
fn a_finish_that_is_called_off_ends_online() {
    let mut rig = with_status(Setup::v5());
    rig.go_online();
    rig.program.device.finish(30_000).unwrap();
    rig.program.device.connect();
    rig.advance_seconds(5);
    assert_eq!(rig.broker().delivered_texts(), ["up", "down", "up"]);
}

#[test]
fn the_birth_waits_for_room_in_the_queue() {
    let mut setup = Setup::v5();
    setup.limits.queue_slots = 1;
    let mut rig = with_status(setup);
    rig.send("a", "first", AtLeastOnce);
    rig.go_online();
    assert_eq!(rig.broker().delivered_texts(), ["first", "up"]);
    assert_eq!(rig.program.device.birth_result(), Ok(()));
}

#[test]
fn a_birth_that_can_never_fit_is_reported() {
    let mut setup = Setup::v5();
    setup.limits.queue_bytes = 4;
    let mut rig = with_status(setup);
    rig.go_online();
    assert_eq!(rig.program.device.birth_result(), Err(Error::TooLarge));
}

#[test]
fn a_status_topic_comes_before_the_connection_that_carries_its_will() {
    let refusal = Plant::connected().program.device.set_status_topic("status", "up", "down");
    assert_eq!(refusal, Err(Error::NotNow));
}

#[test]
fn each_confirmation_comes_exactly_once() {
    let mut rig = Plant::idle(Setup::v5());
    let confirm = |rig: &mut Rig<Plant>, qos| {
        rig.program.device.publish_and_confirm(Publication::new("a", "1", qos), note).map(drop)
    };
    let answers = [AtMostOnce; 3].map(|qos| confirm(&mut rig, qos));
    assert_eq!(answers, [Ok(()), Ok(()), Err(Error::TableFull)]);
    rig.go_online();
    confirm(&mut rig, ExactlyOnce).unwrap();
    rig.settle();
    rig.broker().fall_silent();
    confirm(&mut rig, AtLeastOnce).unwrap();
    rig.advance_seconds(200);
    assert_eq!(rig.program.log, ["Sent", "Sent", "Acknowledged", "AckTimeout"]);
}
