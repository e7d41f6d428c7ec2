//! At each limit nothing acknowledged is dropped, and a counter and a reason say what was refused.

use std::mem::MaybeUninit;

use crate::rig::*;

/// Publishes at QoS 1 what must be refused, and checks that the publisher and the program learn why.
#[track_caller]
fn is_refused(rig: &Rig, letter: Letter, error: Error) {
    let (sensor, before) = (rig.client("sensor"), rig.status());
    sensor.post(letter).hears(&[rig.by_version("closed", "PUBACK #1 0x97")]).leave();
    let after = rig.status();
    assert_eq!(
        (after.last_refusal, after.counters.refused),
        (Some(error), before.counters.refused + 1)
    );
    assert_eq!((after.messages, after.waiting), (before.messages, before.waiting));
}

/// Publishes numbers until one is refused, and returns those before it.
fn fill(rig: &Rig, topic: &str) -> Vec<String> {
    let is_taken = |it: &String| rig.try_publish(message(topic, it, Q1)).is_ok();
    numbers(0..1000).into_iter().take_while(is_taken).collect()
}

#[test]
fn a_publish_that_one_session_has_no_room_for_is_refused_whole() {
    story(|rig| {
        rig.retain("a", "old", Q0);
        let before = rig.subscriber("before", "a", Q0);
        rig.hello("full").persistent().join().subscribed("a", 2).leave();
        let after = rig.subscriber("after", "+", Q0);
        assert_eq!(fill(rig, "a"), numbers(0..16));
        assert_eq!((before.heard().len(), after.heard().len()), (17, 17));
        assert_eq!(rig.status().full_sessions, 1);

        is_refused(rig, Letter::new("a", "new", Q1, 0).retained(), Error::SessionFull);
        rig.was_told("full crowded");
        rig.was_told("sensor refused a: SessionFull at full");
        before.hears(&[]);
        after.hears(&[]).subscribe(&[("a", 0)]).hears(&["SUBACK #900 [00]", "a=old retained"]);
        assert_eq!(rig.resume("full").collect(), numbers(0..16));
        assert_eq!(rig.status().full_sessions, 0);
    });
}

#[test]
fn a_refused_qos_2_message_is_routed_when_it_comes_again() {
    story(|rig| {
        rig.sleeper("full", "a", Q2);
        fill(rig, "a");
        let (sensor, letter) =
            (rig.hello("sensor").persistent().join(), Letter::new("a", "x", Q2, 4));
        sensor.post(letter.clone()).hears(&[rig.by_version("closed", "PUBREC #4 0x97")]);
        assert_eq!((rig.counters().qos2_refused, rig.status().awaiting_pubrel), (1, 0));
        let full = rig.resume("full");
        full.collect();
        rig.resume("sensor").post(letter).hears(&["PUBREC #4"]);
        assert_eq!(full.collect(), ["x"]);
    });
}

#[test]
fn each_limit_on_messages_refuses_and_keeps_what_was_acknowledged() {
    story(|rig| {
        let bytes = Limits { queue_bytes: 20, crowded_bytes: 10, ..LIMITS };
        for (limits, count, error) in [
            (bytes, 10, Error::SessionFull),
            // A client that is away gets three quarters of what all share.
            (Limits { messages: 12, ..LIMITS }, 9, Error::MessagesFull),
            (Limits { message_bytes: 16, ..LIMITS }, 6, Error::MessagesFull),
            (Limits { deliveries: 8, ..LIMITS }, 6, Error::MessagesFull),
        ] {
            rig.limit(limits);
            rig.sleeper("away", "a", Q1);
            assert_eq!(fill(rig, "a"), numbers(0..count));
            is_refused(rig, Letter::new("a", "x", Q1, 0), error);
            let panel = rig.subscriber("panel", "b", Q1);
            rig.publish("b", "1", Q1);
            assert_eq!(panel.collect(), ["1"]);
            assert_eq!(rig.resume("away").collect(), numbers(0..count));
        }
    });
}

#[test]
fn a_message_is_refused_if_not_all_its_copies_fit() {
    story(|rig| {
        rig.limit(Limits { deliveries: 2, ..LIMITS });
        let peers = [Q1, Q1, Q0].map(|qos| rig.subscriber("", "a", qos));
        rig.publish("a", "1", Q1);
        assert_eq!(peers.each_ref().map(|peer| peer.collect().len()), [1, 1, 0]);
        assert_eq!(rig.counters().dropped, 1);
        rig.subscriber("", "a", Q1);
        is_refused(rig, Letter::new("a", "2", Q1, 0), Error::MessagesFull);
    });
}

#[test]
fn an_absent_session_may_be_set_to_lose_its_oldest() {
    story(|rig| {
        rig.configure(LIMITS, Settings { drops_oldest: true, ..Settings::DEFAULT });
        let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
        rig.publish("a", "sent", Q2);
        panel.cut();
        numbers(0..40).iter().for_each(|it| rig.publish("a", it, Q1));
        assert_eq!(rig.resume("panel").collect(), [vec!["sent".into()], numbers(25..40)].concat());
        assert_eq!(rig.counters().dropped, 25);
    });
}

#[test]
fn each_limit_on_retained_messages_refuses_a_new_topic_and_allows_a_new_value() {
    story(|rig| {
        for limits in [
            Limits { retained: 2, ..LIMITS },
            Limits { retained_bytes: 5, ..LIMITS },
            Limits { levels: 2, ..LIMITS },
            Limits { level_bytes: 2, ..LIMITS },
        ] {
            rig.limit(limits);
            ["a", "b"].iter().for_each(|topic| rig.retain(topic, "1", Q1));
            let panel = rig.subscriber("panel", "#", Q0);
            is_refused(rig, Letter::new("c", "1", Q1, 0).retained(), Error::RetainedFull);
            for (topic, payload) in [("a", "2"), ("b", ""), ("c", "3")] {
                rig.retain(topic, payload, Q1);
            }
            panel.hears(&["a=1 retained", "b=1 retained", "a=2", "b=", "c=3"]);
        }
    });
}

#[test]
fn retained_values_that_wait_in_queues_cannot_take_the_room_of_wills() {
    story(|rig| {
        let queue = Limits { queue_messages: 100, crowded_messages: 100, ..LIMITS };
        rig.limit(Limits { message_bytes: 200, retained_bytes: 100, will_bytes: 100, ..queue });
        let (stuck, value) = (rig.subscriber("stuck", "a", Q1), "x".repeat(29));
        let publish = || rig.try_publish(message("a", &value, Q1).retained());
        let taken = std::iter::repeat_with(publish).take_while(Result::is_ok).count();
        rig.hello("sensor").will("gone", &"x".repeat(96), Q0).join();
        assert_eq!(stuck.collect().len(), taken);
    });
}

#[test]
fn each_limit_on_subscriptions_refuses_only_the_filters_past_it() {
    story(|rig| {
        for limits in [
            Limits { subscriptions: 2, ..LIMITS },
            Limits { levels: 3, ..LIMITS },
            Limits { level_bytes: 3, ..LIMITS },
        ] {
            rig.limit(limits);
            let (panel, code) = (rig.client("panel"), rig.by_version("80", "97"));
            panel.subscribe(&[("a", 0), ("b", 0), ("c/d", 0), ("a", 1)]);
            panel.hears(&[&format!("SUBACK #900 [00, 00, {code}, 01]")]);
            rig.was_told("panel refused c/d: SubscriptionsFull");
            assert_eq!(rig.counters().refused, 1);
            panel.unsubscribe(&["b"]).heard();
            panel.subscribed("e/f", 0);
        }
    });
}

#[test]
fn a_filter_or_a_retained_topic_may_have_256_levels_and_a_message_any_number() {
    story_v5(|rig| {
        rig.limit(Limits { levels: 300, ..LIMITS });
        let [deepest, too_deep] = [255, 256].map(|slashes| "/".repeat(slashes));
        rig.retain(&deepest, "1", Q0);
        let panel = rig.subscriber("panel", &deepest, Q0);
        assert_eq!(panel.collect(), ["1"]);
        panel.subscribe(&[(&too_deep, 0)]).hears(&["SUBACK #900 [8F]"]);
        panel.post(Letter::new(&too_deep, "2", Q1, 0).retained()).hears(&["PUBACK #1 0x90"]);
        let all = rig.subscriber("all", "#", Q0);
        rig.publish(&"/".repeat(900), "3", Q0);
        assert_eq!(all.collect(), ["1", "3"]);
    });
}

#[test]
fn each_limit_on_clients_refuses_a_newcomer_and_keeps_the_rest() {
    story(|rig| {
        let hello = |name: &str| rig.hello(name).persistent().will("gone", "123456", Q0);
        for (limits, error) in [
            (Limits { clients: 2, ..LIMITS }, Error::TooManyClients),
            (Limits { kept_sessions: 2, ..LIMITS }, Error::TooManySessions),
            (Limits { will_bytes: 29, ..LIMITS }, Error::ClientMemoryFull),
            (Limits { name_bytes: 40, ..LIMITS }, Error::ClientMemoryFull),
        ] {
            rig.limit(limits);
            let peers = ["one", "two"].map(|name| hello(name).join());
            hello(&"n".repeat(20)).is_refused(rig.by_version(0x88, 0x97));
            assert_eq!(
                (rig.status().last_refusal, rig.counters().closed_for_cause),
                (Some(error), 1)
            );
            peers[0].ping().hears(&["PINGRESP"]);
            hello("two").resume();
        }
    });
}

#[test]
fn aliases_without_room_are_not_given_and_end_a_client_that_sets_one() {
    story_v5(|rig| {
        rig.limit(Limits { alias_bytes: 16, ..LIMITS });
        let panel = rig.hello("panel").stating(TopicAliasMaximum, 2).join().subscribed("#", 0);
        ["longer", "abcd", "e"].iter().for_each(|topic| rig.publish(topic, "", Q0));
        panel.hears(&["longer=", "abcd= alias 1", "e="]);
        let letter = Letter { alias: Some(1), ..Letter::new(&"t".repeat(13), "", Q1, 0) };
        rig.client("sensor").post(letter).is_dismissed(0x97);
        assert_eq!(rig.status().last_refusal, Some(Error::ClientMemoryFull));
    });
}

#[test]
fn links_that_never_connect_give_way_to_a_client() {
    let rig = Rig::new(Kind::Carved, Version::V5);
    (0..LIMITS.links()).for_each(|_| _ = rig.dial());
    let panel = rig.hello("panel").send();
    rig.advance(1000);
    panel.hears(&["CONNACK"]);
}

#[test]
fn bad_limits_and_a_short_block_are_refused_by_name() {
    let error_of = |limits: Limits, len| {
        let mut block = vec![MaybeUninit::uninit(); len];
        Broker::new(&mut block, &limits, &Settings::DEFAULT, Net::default()).err()
    };
    assert_eq!(error_of(LIMITS, LIMITS.memory_size() - 1), Some(Error::MemoryTooSmall));
    for limits in [
        Limits { budget: 0, ..LIMITS },
        Limits { crowded_messages: 17, ..LIMITS },
        Limits { deliveries: 70_000, ..LIMITS },
    ] {
        assert_eq!(error_of(limits, 1 << 20), Some(Error::InvalidLimits));
    }
}
