//! Retained messages, and their replay.

use crate::rig::*;

const RETAIN_AS_PUBLISHED: u8 = 0x08;
const IF_NEW: u8 = 0x10;
const NEVER: u8 = 0x20;

fn retain_many(rig: &Rig, count: usize) {
    numbers(0..count).iter().for_each(|it| rig.retain(&format!("r/{it}"), it, Q1));
}

#[test]
fn a_retained_message_is_flagged_only_when_it_is_replayed() {
    story(|rig| {
        let (early, sensor) = (rig.subscriber("early", "a", Q1), rig.client("sensor"));
        sensor.post(Letter::new("a", "1", Q0, 0).retained());
        sensor.post(Letter::new("a", "2", Q2, 0).retained()).publish("a", "3", Q0).leave();
        early.hears(&["a=1", "a=2 q1 #1", "a=3"]);
        let late = rig.subscriber("late", "+", Q1);
        late.hears(&["a=2 q1 #1 retained"]);
        late.subscribed("+", 0).hears(&["a=2 retained"]);
    });
}

#[test]
fn an_empty_payload_clears_a_topic_and_is_passed_on() {
    story(|rig| {
        rig.retain("a/b", "1", Q0);
        rig.retain("a/b/c", "2", Q0);
        let panel = rig.subscriber("panel", "a/b", Q0);
        panel.post(Letter::new("a/b", "", Q0, 0).retained()).hears(&["a/b=1 retained", "a/b="]);
        rig.subscriber("late", "#", Q0).hears(&["a/b/c=2 retained"]);
        assert_eq!(rig.status().retained, 1);
    });
}

#[test]
fn a_replay_may_be_longer_than_any_queue_and_live_messages_follow_it() {
    story(|rig| {
        retain_many(rig, 60);
        let panel = rig.subscriber("panel", "r/#", Q1);
        rig.publish("r/59", "live", Q1);
        assert_eq!(panel.collect(), [numbers(0..60), vec!["live".into()]].concat());
        assert_eq!(rig.counters().dropped, 0);
    });
}

#[test]
fn a_replay_does_not_crowd_out_live_qos_0() {
    story(|rig| {
        retain_many(rig, 60);
        let panel = rig.subscriber("panel", "r/#", Q1);
        rig.retain("r/59", "new", Q0);
        assert_eq!(panel.collect(), [numbers(0..59), vec!["new".into()]].concat());
        assert_eq!(rig.house().events, ["panel connected", "panel subscribed r/#"]);
    });
}

#[test]
fn a_replay_goes_on_after_a_reconnect_and_ends_with_its_subscription() {
    story(|rig| {
        retain_many(rig, 60);
        rig.hello("panel").persistent().join().subscribed("r/+", 1).cut();
        let panel = rig.resume("panel");
        assert_eq!(panel.collect(), numbers(0..60));
        panel.subscribe(&[("r/+", 1)]).unsubscribe(&["r/+"]).heard();
        assert_eq!(rig.status().waiting, 0);
    });
}

#[test]
fn live_messages_behind_a_replay_cannot_take_the_room_that_it_needs() {
    story(|rig| {
        rig.limit(Limits { deliveries: 2, budget: 1, ..LIMITS });
        retain_many(rig, 2);
        host!(rig, |host| host.subscribe("r/#", Q1)).unwrap();
        rig.publish("r/0", "live", Q1);
        assert_eq!(rig.try_publish(message("r/0", "more", Q1)), Err(Error::MessagesFull));
        assert_eq!(rig.mail(), ["r/0=0 q1 retained", "r/1=1 q1 retained", "r/0=live q1"]);
    });
}

#[test]
fn retain_handling_and_retain_as_published_are_followed() {
    story_v5(|rig| {
        rig.retain("a", "1", Q0);
        let panel = rig.client("panel").subscribed("+", NEVER);
        panel.hears(&[]);
        let panel = panel.subscribed("a", IF_NEW);
        panel.hears(&["a=1 retained"]);
        let panel = panel.subscribed("a", IF_NEW | RETAIN_AS_PUBLISHED);
        rig.retain("a", "2", Q0);
        rig.publish("a", "3", Q0);
        panel.hears(&["a=2 retained", "a=3"]);
    });
}

#[test]
fn a_retained_message_keeps_its_properties_until_it_expires() {
    story_v5(|rig| {
        let properties = list(&[Entry::user("k", "v"), Entry::number(MessageExpiryInterval, 10)]);
        rig.client("sensor").post(Letter::new("a", "1", Q0, 0).retained().with(properties));
        rig.advance(4000);
        let expected = r#"a=1 retained [MessageExpiryInterval(6), UserProperty(("k", "v"))]"#;
        rig.subscriber("early", "a", Q0).hears(&[expected]);
        rig.advance(6001);
        rig.subscriber("late", "a", Q0).hears(&[]);
        rig.advance(1100);
        assert_eq!((rig.status().retained, rig.status().messages), (0, 0));
    });
}

#[test]
fn a_value_that_can_be_neither_refused_nor_retained_still_clears_the_old_one() {
    story(|rig| {
        rig.limit(Limits { retained_bytes: 40, ..LIMITS });
        let (panel, long) = (rig.subscriber("panel", "#", Q0), "x".repeat(40));
        rig.retain("level", "old", Q1);
        rig.retain("state", "online", Q1);
        let sensor = rig.hello("sensor").will_of(Letter::new("state", &long, Q1, 0).retained());
        sensor.join().post(Letter::new("level", &long, Q0, 0).retained()).cut();
        assert_eq!(panel.collect(), ["old", "online", &long, &long]);
        rig.was_told("sensor refused level: RetainedFull");
        rig.was_told("sensor refused state: RetainedFull");
        rig.subscriber("late", "#", Q0).hears(&[]);
    });
}
