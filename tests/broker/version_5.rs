//! What only 5.0 has, but for its sessions, Wills, shares and authentication.

use crate::rig::*;

const NO_LOCAL: u8 = 0x04;

fn aliased(topic: &str, payload: &str, alias: u16) -> Letter {
    Letter { alias: Some(alias), ..Letter::new(topic, payload, Q0, 0) }
}

#[test]
fn connack_states_the_brokers_limits() {
    story_v5(|rig| {
        let stated = format!("{:?}", rig.client("panel").stated.get());
        assert_eq!(stated, "[ReceiveMaximum(8), TopicAliasMaximum(2), MaximumPacketSize(1024)]");
    });
}

#[test]
fn an_assigned_identifier_resumes_its_session() {
    story_v5(|rig| {
        let panel = rig.hello("").persistent().join();
        let name = panel.stated.get().find(AssignedClientIdentifier).unwrap().bytes;
        // Every server must take such a one [MQTT-3.1.3-5].
        assert!(name.len() <= 23 && name.iter().all(u8::is_ascii_alphanumeric));
        panel.cut();
        assert!(
            !rig.resume(str::from_utf8(name).unwrap()).stated.get().has(AssignedClientIdentifier)
        );
    });
}

#[test]
fn server_keep_alive_replaces_a_longer_one_and_none_but_not_on_3_1_1() {
    story_v5(|rig| {
        rig.configure(LIMITS, Settings { longest_keep_alive: 10, ..Settings::DEFAULT });
        let peers = [0, 60, 10].map(|asked| rig.hello("").keep_alive(asked).join());
        let old = rig.hello("old").version(Version::V311).keep_alive(60).join();
        let stated = peers.each_ref().map(|it| it.stated.get().find(ServerKeepAlive));
        assert_eq!(stated.map(|it| it.map(|it| it.number)), [Some(10), Some(10), None]);
        rig.advance(15_150);
        peers.iter().for_each(|peer| peer.is_dismissed(0x8D));
        old.hears(&[]);
    });
}

#[test]
fn properties_pass_unchanged_and_in_order() {
    story_v5(|rig| {
        let panel = rig.subscriber("panel", "a", Q0);
        let passed = [
            Entry::user("k", "2"),
            Entry::number(PayloadFormatIndicator, 1),
            Entry::bytes(ResponseTopic, b"reply"),
            Entry::user("k", "1"),
            Entry::bytes(CorrelationData, &[0xFF; 200]),
            Entry::bytes(ContentType, b"text"),
        ];
        for place in 0..=passed.len() {
            let sent = [&passed[..place], &[Entry::number(TopicAlias, 1)], &passed[place..]];
            panel.post(Letter::new("a", "1", Q0, 0).with(list(&sent.concat())));
            assert_eq!(panel.letters(), [Letter::new("a", "1", Q0, 0).with(list(&passed))]);
        }
    });
}

#[test]
fn message_expiry_counts_down_and_spares_what_has_been_sent() {
    story_v5(|rig| {
        let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
        let sensor = rig.client("sensor");
        let publish = |payload, qos, seconds| {
            sensor.post(
                Letter::new("a", payload, qos, 0).with(number(MessageExpiryInterval, seconds)),
            )
        };
        publish("sent", Q2, 5);
        panel.cut();
        publish("short", Q1, 5);
        publish("long", Q1, 30);
        rig.advance(10_000);
        assert_eq!((rig.status().messages, rig.counters().expired_messages), (2, 1));
        rig.resume("panel").hears(&[
            "a=sent q2 #1 dup [MessageExpiryInterval(0)]",
            "a=long q1 #2 [MessageExpiryInterval(20)]",
        ]);
    });
}

#[test]
fn a_clients_aliases_can_be_set_again_and_last_for_one_connection() {
    story_v5(|rig| {
        let (panel, sensor) =
            (rig.subscriber("panel", "#", Q0), rig.hello("s").persistent().join());
        for (topic, alias) in [("a", 1), ("b", 2), ("", 1), ("c", 1), ("", 1), ("", 2)] {
            sensor.post(aliased(topic, "", alias));
        }
        panel.hears(&["a=", "b=", "a=", "c=", "c=", "b="]);
        rig.client("other").post(aliased("", "", 1)).is_dismissed(0x82);
        rig.resume("s").post(aliased("", "", 1)).is_dismissed(0x82);
        rig.resume("s").post(aliased("a", "", 3)).is_dismissed(0x94);
        rig.resume("s").post(aliased("a", "", 0)).is_dismissed(0x94);
    });
}

#[test]
fn the_broker_gives_no_more_aliases_than_a_client_takes_and_starts_anew_on_each_connection() {
    story_v5(|rig| {
        let hello = rig.hello("panel").persistent();
        let panel = hello.clone().stating(TopicAliasMaximum, 1).join().subscribed("#", 1);
        for (topic, qos) in [("a", Q0), ("b", Q0), ("a", Q1), ("b", Q0)] {
            rig.publish(topic, "1", qos);
        }
        panel.hears(&["a=1 alias 1", "b=1", "=1 q1 #1 alias 1", "b=1"]);
        hello.clone().stating(TopicAliasMaximum, 9).resume().hears(&["a=1 q1 #1 dup alias 1"]);
        hello.resume().hears(&["a=1 q1 #1 dup"]);
    });
}

#[test]
fn a_clients_receive_maximum_is_kept_to_in_a_replay_too() {
    story_v5(|rig| {
        let hello = |most| rig.hello("panel").persistent().stating(ReceiveMaximum, most);
        let panel = hello(3).join().subscribed("a", 2);
        numbers(1..5).iter().for_each(|it| rig.publish("a", it, Q1));
        panel.hears(&["a=1 q1 #1", "a=2 q1 #2", "a=3 q1 #3"]).ping().hears(&["PINGRESP"]);
        let panel = hello(1).resume();
        panel.hears(&["a=1 q1 #1 dup"]).ack(PUBACK, 1).hears(&["a=2 q1 #2 dup"]);
        panel.ack(PUBACK, 2).ack(PUBACK, 3).hears(&["a=3 q1 #3 dup", "a=4 q1 #4"]);
    });
}

#[test]
fn a_client_that_exceeds_the_brokers_receive_maximum_is_dismissed() {
    story_v5(|rig| {
        let sensor = rig.client("sensor");
        sensor.burst("a", 0..8, Q2);
        sensor.post(Letter::new("a", "again", Q2, 8));
        assert_eq!(sensor.heard().len(), 9);
        sensor.publish("a", "", Q2).is_dismissed(0x93);
    });
}

#[test]
fn identifiers_that_a_crashed_client_left_take_none_of_its_next_quota() {
    story_v5(|rig| {
        rig.hello("sensor").persistent().join().burst("a", 0..8, Q2);
        let sensor = rig.resume("sensor");
        for id in 101..=108 {
            sensor.post(Letter::new("a", "new", Q2, id)).hears(&[&format!("PUBREC #{id}")]);
        }
        sensor.post(Letter::new("a", "too many", Q2, 109)).is_dismissed(0x93);
    });
}

#[test]
fn a_message_too_large_for_one_client_is_dropped_for_it_alone() {
    story_v5(|rig| {
        let small = rig.hello("small").stating(MaximumPacketSize, 30).stating(TopicAliasMaximum, 1);
        let (small, large) = (small.join().subscribed("a", 1), rig.subscriber("large", "a", Q1));
        let [fits, over] = [22, 23].map(|len| "x".repeat(len));
        rig.publish("a", &over, Q1);
        rig.publish("a", &fits, Q1);
        small.hears(&[&format!("a={fits} q1 #1")]);
        assert_eq!(large.collect(), [over, fits]);
        assert_eq!(rig.counters().dropped, 1);
        assert_eq!(rig.status().last_refusal, Some(Error::TooLargeForClient));
    });
}

#[test]
fn no_answer_is_larger_than_its_client_takes() {
    story_v5(|rig| {
        let hello = |most| rig.hello("panel").stating(MaximumPacketSize, most);
        hello(8).is_refused(0x95);
        hello(4).send().hears(&["closed"]);
        hello(20).join().subscribe(&[("a", 0); 16]).is_dismissed(0x95);
    });
}

#[test]
fn no_local_leaves_out_a_clients_own_messages() {
    story_v5(|rig| {
        let panel = rig.client("panel").subscribed("a/#", NO_LOCAL).subscribed("a/b", 0);
        panel.post(Letter::new("a", "own", Q0, 0).retained()).publish("a/b", "echo", Q0);
        rig.retain("a/c", "other", Q0);
        panel.hears(&["a/b=echo", "a/c=other"]);
        panel.subscribed("a/#", NO_LOCAL).hears(&["a/c=other retained"]);
    });
}

#[test]
fn a_message_carries_the_identifier_of_each_subscription_that_it_matches() {
    story_v5(|rig| {
        rig.retain("a/r", "1", Q0);
        let panel = rig.client("panel");
        let subscribe = |filter, it| panel.send(panel.subscribe_packet(&[(filter, 0)], it));
        let identifiers = || {
            rig.publish("a/b", "", Q0);
            let [letter] = &panel.letters()[..] else { panic!("not one copy") };
            let entries = Properties::new(&letter.properties).unwrap().entries();
            entries.map(|it| it.number).collect::<std::collections::BTreeSet<_>>()
        };
        subscribe("a/+", 3)
            .hears(&["SUBACK #900 [00]", "a/r=1 retained [SubscriptionIdentifier(3)]"]);
        subscribe("a/b", 4);
        subscribe("+/b", 0).heard();
        assert_eq!(identifiers(), [3, 4].into());
        subscribe("a/b", 0).heard();
        assert_eq!(identifiers(), [3].into());
    });
}
