//! Shared subscriptions, which clients of either version may make.

use crate::rig::*;

#[test]
fn the_members_of_a_share_take_turns_and_each_share_gets_a_copy() {
    story(|rig| {
        rig.retain("a/old", "not replayed", Q0);
        let [one, two] = ["one", "two"].map(|name| rig.subscriber(name, "$share/g/a/#", Q1));
        let other = rig.subscriber("other", "$share/h/a/+", Q0).subscribed("a/b", 0);
        numbers(0..4).iter().for_each(|it| rig.publish("a/b", it, Q1));
        assert_eq!([one.collect(), two.collect()], [["0", "2"], ["1", "3"]]);
        assert_eq!(other.collect(), ["0", "0", "1", "1", "2", "2", "3", "3"]);
        one.unsubscribe(&["$share/g/a/#"]);
        numbers(4..6).iter().for_each(|it| rig.publish("a", it, Q1));
        assert_eq!(two.collect(), ["4", "5"]);
    });
}

#[test]
fn a_member_that_is_away_or_behind_is_passed_over() {
    story(|rig| {
        rig.sleeper("away", "$share/g/a", Q1);
        let [stuck, quick] = ["stuck", "quick"].map(|name| rig.subscriber(name, "$share/g/a", Q1));
        let take = |_| {
            rig.publish("a", "", Q1);
            quick.collect().len()
        };
        assert_eq!((0..40).map(take).sum::<usize>(), 32);
        assert_eq!(stuck.collect().len(), 8);
        rig.resume("away").hears(&[]);
    });
}

#[test]
fn a_share_whose_members_are_all_away_keeps_its_messages() {
    story(|rig| {
        rig.sleeper("away", "$share/g/a", Q1);
        rig.publish("a", "1", Q1);
        rig.resume("away").hears(&["a=1 q1 #1"]);
    });
}

#[test]
fn what_an_ended_member_held_goes_to_another_unless_that_could_double_qos_2() {
    story(|rig| {
        rig.limit(Limits { send_maximum: 2, ..LIMITS });
        let first = rig.subscriber("first", "$share/g/a", Q2);
        for (payload, qos) in [("sent 1", Q1), ("sent 2", Q2), ("unsent 2", Q2)] {
            rig.publish("a", payload, qos);
        }
        let second = rig.subscriber("second", "$share/g/a", Q2);
        first.cut();
        assert_eq!(second.collect(), ["sent 1", "unsent 2"]);
    });
}

#[test]
fn a_share_without_a_name_or_a_filter_is_refused() {
    story(|rig| {
        for filter in ["$share/g", "$share//a", "$share/g/", "$share/+/a"] {
            let panel = rig.client("panel");
            panel.subscribe(&[(filter, 0)]);
            panel.hears(rig.by_version(&["SUBACK #900 [80]"][..], &["DISCONNECT 0x81", "closed"]));
        }
    });
}
