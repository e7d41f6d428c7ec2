//! Subscriptions, and which messages they bring.

use crate::rig::*;

#[test]
fn wildcards_match_as_the_standards_say() {
    story(|rig| {
        let topics = ["a", "a/", "a/b", "a/b/c", "/a", "A/b", "$x/b"];
        for (filter, expected) in [
            ("a/b", &["a/b"][..]),
            ("a/+", &["a/", "a/b"]),
            ("a/#", &["a", "a/", "a/b", "a/b/c"]),
            ("+", &["a"]),
            ("+/b", &["a/b", "A/b"]),
            ("+/+/#", &["a/", "a/b", "a/b/c", "/a", "A/b"]),
            ("#", &topics[..6]),
            ("$x/#", &["$x/b"]),
        ] {
            let panel = rig.subscriber("panel", filter, Q0);
            topics.iter().for_each(|topic| _ = panel.publish(topic, topic, Q0));
            assert_eq!(panel.collect(), expected, "{filter}");
        }
    });
}

#[test]
fn sys_is_the_programs_to_write_and_needs_a_filter_of_its_own() {
    story(|rig| {
        let (all, sys) = (rig.subscriber("all", "#", Q1), rig.subscriber("sys", "$SYS/#", Q1));
        rig.retain("$SYS/broker/uptime", "9", Q0);
        all.publish("$SYS/broker/uptime", "0", Q1);
        all.hears(&[rig.by_version("PUBACK #1", "PUBACK #1 0x87")]);
        sys.hears(&["$SYS/broker/uptime=9"]);
        all.subscribe(&[("+/broker/#", 0)]).hears(&["SUBACK #900 [00]"]);
        assert_eq!(rig.counters().denied, 1);
    });
}

#[test]
fn overlapping_subscriptions_bring_one_copy_at_the_highest_qos() {
    story(|rig| {
        let panel = rig.client("panel");
        panel.subscribe(&[("a/#", 0), ("a/+", 2), ("a/b", 1)]).hears(&["SUBACK #900 [00, 02, 01]"]);
        rig.publish("a/b", "1", Q2);
        rig.publish("a/b", "2", Q1);
        rig.publish("a/b/c", "3", Q2);
        panel.hears(&["a/b=1 q2 #1", "a/b=2 q1 #2", "a/b/c=3"]);
    });
}

#[test]
fn messages_keep_their_order_across_topics_and_qos() {
    story(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "#", Q2), rig.client("sensor"));
        for (number, qos) in [Q2, Q0, Q1, Q0, Q2, Q1].into_iter().enumerate() {
            sensor.burst(["a", "b/c"][number % 2], number..number + 1, qos);
        }
        rig.settle();
        assert_eq!(panel.collect(), numbers(0..6));
    });
}

#[test]
fn suback_and_unsuback_keep_the_identifier_and_the_order() {
    story(|rig| {
        let panel = rig.client("panel");
        panel.subscribe(&[("c", 2), ("a", 0), ("b", 1)]).hears(&["SUBACK #900 [02, 00, 01]"]);
        let answer = rig.by_version("UNSUBACK #901 []", "UNSUBACK #901 [00, 11, 00]");
        panel.unsubscribe(&["a", "#", "c"]).hears(&[answer]);
        ["a", "b", "c"].iter().for_each(|topic| rig.publish(topic, "1", Q0));
        panel.hears(&["b=1"]);
    });
}

#[test]
fn subscribing_again_replaces_the_subscription() {
    story(|rig| {
        let panel = rig.subscriber("panel", "a", Q2).subscribed("a", 0);
        rig.publish("a", "1", Q2);
        panel.hears(&["a=1"]);
        assert_eq!(rig.status().subscriptions, 1);
    });
}

#[test]
fn what_is_on_its_way_outlives_its_subscription() {
    story(|rig| {
        let panel = rig.subscriber("panel", "a", Q2);
        rig.publish("a", "1", Q2);
        panel.unsubscribe(&["a"]).heard();
        panel.ack(PUBREC, 1).hears(&["PUBREL #1"]);
    });
}

#[test]
fn the_versions_talk_to_each_other() {
    story_v5(|rig| {
        let old = rig.hello("old").version(Version::V311).join().subscribed("#", 1);
        let new = rig.subscriber("new", "#", Q1);
        let properties = list(&[Entry::number(MessageExpiryInterval, 9), Entry::user("k", "v")]);
        new.post(Letter { alias: Some(1), ..Letter::new("a", "1", Q0, 0) }.with(properties));
        new.post(Letter { alias: Some(1), ..Letter::new("", "2", Q0, 0) }).heard();
        old.hears(&["a=1", "a=2"]);
        // Its first byte would be an empty list of properties.
        old.publish("b", "\0!", Q1);
        new.hears(&["b=\0! q1 #1"]);
    });
}

#[test]
fn a_session_can_be_resumed_in_the_other_version() {
    story_v5(|rig| {
        let new = rig.hello("panel").persistent().join();
        new.send(new.subscribe_packet(&[("a", 1)], 5)).publish("a", "1", Q1).cut();
        let old = rig.hello("panel").persistent().version(Version::V311).resume();
        old.hears(&["a=1 q1 #1 dup"]).cut();
        rig.resume("panel").hears(&["a=1 q1 #1 dup [SubscriptionIdentifier(5)]"]);
    });
}

#[test]
fn the_counters_add_up() {
    story_in(Version::V311, |rig| {
        let panel = rig.subscriber("p", "a", Q1);
        panel.publish("a", "1", Q1).ack(PUBACK, 1).ping();
        let expected = Counters {
            bytes_received: 15 + 8 + 8 + 4 + 2,
            bytes_sent: 4 + 5 + 4 + 8 + 2,
            packets_received: 5,
            packets_sent: 5,
            publishes_received: 1,
            publishes_sent: 1,
            connects: 1,
            ..Counters::default()
        };
        assert_eq!(rig.counters(), expected);
    });
}

#[test]
fn the_counters_leave_out_sys() {
    story(|rig| {
        let panel = rig.subscriber("panel", "$SYS/#", Q0);
        panel.take_only(0);
        (0..100).for_each(|_| rig.publish("$SYS/broker/uptime", "1", Q0));
        panel.take_only(usize::MAX);
        assert!((1..100).contains(&panel.collect().len()));
        let Status { counters, last_refusal, .. } = rig.status();
        assert_eq!((counters.publishes_sent, counters.dropped, last_refusal), (0, 0, None));
    });
}

#[test]
fn a_burst_on_one_topic_follows_each_change_among_its_receivers() {
    story(|rig| {
        let first = rig.subscriber("first", "t", Q0);
        rig.publish("t", "1", Q0);
        let second = rig.subscriber("second", "+", Q0);
        rig.publish("t", "2", Q0);
        assert_eq!((first.collect(), second.collect()), (numbers(1..3), numbers(2..3)));

        first.unsubscribe(&["t"]).heard();
        rig.publish("t", "3", Q0);
        second.subscribe(&[("+", 1)]).hears(&["t=3", "SUBACK #900 [01]"]);
        rig.publish("t", "4", Q0);
        rig.publish("t", "5", Q1);
        second.hears(&["t=4", "t=5 q1 #1"]);
        first.hears(&[]);
    });
}
