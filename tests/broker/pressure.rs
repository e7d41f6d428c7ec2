//! Slow and silent clients, the slowing of publishers, and the bounds of one poll.

use crate::rig::*;

#[test]
fn a_client_that_does_not_read_loses_qos_0_and_holds_up_nobody() {
    story(|rig| {
        let [stuck, quick] = ["stuck", "quick"].map(|name| rig.subscriber(name, "a", Q0));
        stuck.take_only(0);
        let sensor = rig.client("sensor");
        numbers(0..200).iter().for_each(|it| _ = sensor.publish("a", it, Q1));
        assert_eq!((quick.collect(), sensor.heard().len()), (numbers(0..200), 200));
        stuck.take_only(usize::MAX);
        let kept = stuck.collect();
        assert_eq!(
            (rig.counters().dropped, &kept),
            (200 - kept.len() as u64, &numbers(0..kept.len()))
        );
        assert!(kept.len() < 200);
        rig.was_told("stuck crowded");
    });
}

#[test]
fn a_crowded_receiver_delays_acknowledgements_until_it_catches_up_or_for_a_moment() {
    story(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "a", Q1), rig.client("sensor"));
        let crowd = || {
            (0..8).for_each(|_| rig.publish("a", "", Q1));
            sensor.publish("a", "", Q1).publish("elsewhere", "", Q1).ping().hears(&["PINGRESP"]);
        };
        crowd();
        panel.collect();
        sensor.hears(&["PUBACK #1", "PUBACK #2"]);
        crowd();
        rig.advance(100);
        sensor.hears(&["PUBACK #3", "PUBACK #4"]);
        assert_eq!(rig.counters().slowed, 2);
    });
}

/// Lets a subscriber take one message every 50 ms, and returns their payloads.
fn trickle(rig: &Rig, panel: &Peer, count: usize) -> Vec<String> {
    let take = |_| {
        rig.advance(50);
        let letter = panel.letter(&panel.next_bytes().expect("the messages have stopped"));
        panel.ack(PUBACK, letter.id);
        format!("{}{}", letter.topic, letter.text())
    };
    (0..count).map(take).collect()
}

#[test]
fn a_flood_is_paused_for_a_receiver_that_moves_and_nothing_is_refused() {
    story(|rig| {
        let (panel, sensor) =
            (rig.subscriber("panel", "a", Q1), rig.hello("s").keep_alive(1).join());
        sensor.burst("a", 0..100, Q1);
        let expected: Vec<_> = (0..100).map(|it| format!("a{it}")).collect();
        assert_eq!(trickle(rig, &panel, 100), expected);
        let acks: Vec<_> = (1..=100).map(|id| format!("PUBACK #{id}")).collect();
        assert_eq!((sensor.heard(), rig.counters().refused), (acks, 0));
    });
}

#[test]
fn publishers_that_are_paused_take_turns() {
    story(|rig| {
        let panel = rig.subscriber("panel", "+", Q1);
        let names = ["a", "b", "c"];
        names.iter().for_each(|name| rig.client(name).burst(name, 0..200, Q1));
        let later = trickle(rig, &panel, 100).split_off(40);
        for name in names {
            let share = later.iter().filter(|it| it.starts_with(name)).count();
            assert!(share >= 10, "{name} is starved: {later:?}");
        }
        panel.cut();
    });
}

#[test]
fn nobody_waits_for_more_than_a_second_for_a_receiver_that_has_stopped() {
    story(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "a", Q1), rig.client("sensor"));
        sensor.burst("a", 0..17, Q1);
        rig.advance(900);
        assert_eq!(sensor.heard().len(), 16);
        rig.advance(200);
        sensor.hears(&[rig.by_version("closed", "PUBACK #17 0x97")]);
        assert_eq!(panel.collect(), numbers(0..16));
    });
}

#[test]
fn a_publisher_goes_on_at_once_when_its_receiver_leaves() {
    story(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "a", Q1), rig.client("sensor"));
        sensor.burst("a", 0..40, Q1);
        rig.settle();
        panel.cut();
        assert_eq!(sensor.heard().len(), 40);
    });
}

#[test]
fn a_client_that_owes_acknowledgements_is_never_paused() {
    story_v5(|rig| {
        let panel = rig.subscriber("panel", "a", Q1);
        (0..16).for_each(|_| rig.publish("a", "", Q1));
        panel.heard();
        panel.burst("a", 0..1, Q1);
        panel.ack(PUBACK, 1).hears(&["PUBACK #1 0x97", "a= q1 #9"]);
    });
}

#[test]
fn clients_that_fall_silent_together_leave_room_for_the_rest() {
    story(|rig| {
        rig.limit(Limits { messages: 40, ..LIMITS });
        let names = ["a", "b", "c"];
        let _silent = names.map(|name| rig.subscriber(name, name, Q1));
        for topic in names.iter().cycle().take(60) {
            rig.try_publish(message(topic, "", Q1)).ok();
        }
        let panel = rig.subscriber("panel", "d", Q1);
        rig.publish("d", "1", Q1);
        panel.hears(&["d=1 q1 #1"]);
    });
}

#[test]
fn a_client_that_does_not_read_its_acknowledgements_is_not_read_either() {
    story(|rig| {
        let sensor = rig.client("sensor");
        sensor.take_only(0);
        sensor.burst("a", 0..2000, Q1);
        rig.client("other").ping().hears(&["PINGRESP"]);
        assert!(rig.counters().publishes_received < 100);
        sensor.take_only(usize::MAX);
        assert_eq!(sensor.heard().len(), 2000);
    });
}

#[test]
fn delayed_acknowledgements_that_are_not_read_leave_room_for_the_replies_of_others() {
    story(|rig| {
        let queue =
            Limits { queue_messages: 400, crowded_messages: 1, send_maximum: 400, ..LIMITS };
        rig.limit(Limits { messages: 800, deliveries: 800, packet_bytes: 64, ..queue });
        let panel = rig.subscriber("panel", "a", Q1);
        let sensors = [0; 5].map(|_| rig.client(""));
        sensors.iter().for_each(|sensor| sensor.take_only(0));
        for _ in 0..30 {
            sensors.iter().for_each(|sensor| _ = sensor.publish("a", "", Q1));
            rig.advance(100);
        }
        assert_eq!(panel.ping().heard().last().unwrap(), "PINGRESP");
        assert_eq!((rig.status().clients, rig.counters().closed_for_cause), (6, 0));
    });
}

#[test]
fn one_poll_does_a_bounded_share_of_a_flood_and_serves_the_others() {
    story(|rig| {
        rig.limit(Limits { budget: 4, ..LIMITS });
        let (sensor, other) = (rig.client("sensor"), rig.client("other"));
        sensor.burst("a", 0..1000, Q0);
        for _ in 0..5 {
            let before = rig.counters().publishes_received;
            other.write([0xC0, 0]);
            rig.poll();
            other.hears(&["PINGRESP"]);
            // Each link's turn also lets those that are ready go on.
            let most = 4 * u64::from(LIMITS.links() + 3);
            assert!((1..=most).contains(&(rig.counters().publishes_received - before)));
        }
        rig.settle();
        assert_eq!(rig.counters().publishes_received, 1000);
    });
}

#[test]
fn a_long_search_of_retained_messages_takes_many_polls() {
    story(|rig| {
        rig.limit(Limits {
            retained: 1000,
            levels: 1100,
            level_bytes: 4000,
            budget: 4,
            retained_bytes: 9000,
            ..LIMITS
        });
        numbers(0..1000).iter().for_each(|it| rig.retain(it, "x", Q0));
        let panel = rig.client("panel");
        panel.write(panel.subscribe_packet(&[("+/none", 0)], 0));
        let polls = (1..).find(|_| !rig.poll().has_more()).unwrap();
        assert!(polls > 20, "{polls}");
        panel.hears(&["SUBACK #900 [00]"]);
        assert_eq!(rig.status().waiting, 0);
    });
}

#[test]
fn an_idle_broker_sleeps() {
    story(|rig| {
        rig.sleeper("away", "a", Q1);
        rig.publish("a", "1", Q1);
        rig.client("panel");
        rig.advance(20_000);
        assert!(rig.settle().0 > 3_600_000);
    });
}

#[test]
fn a_client_of_3_1_1_that_has_filled_its_own_queue_can_empty_it_before_it_is_closed() {
    story_in(Version::V311, |rig| {
        let panel = rig.hello("panel").persistent().join().subscribed("a", 1);
        numbers(0..16).iter().for_each(|it| rig.publish("a", it, Q1));
        panel.cut();
        // As clients do, it first sends again what it has had no answer to.
        let panel = rig.resume("panel");
        panel.publish("a", "refused", Q1).publish("b", "behind it", Q1);
        assert_eq!(panel.collect(), numbers(0..16));
        rig.advance(150);
        panel.hears(&["closed"]);
        rig.was_told("panel closed: Refused(SessionFull)");
        let panel = rig.resume("panel");
        panel.publish("a", "refused", Q1).hears(&["PUBACK #1", "a=refused q1 #17"]);

        // One that never does is closed all the same.
        panel.burst("a", 0..16, Q1);
        (0..32).for_each(|_| {
            panel.ping();
            rig.advance(100);
        });
        assert_eq!(panel.heard().last().unwrap(), "closed");
    });
}

#[test]
fn a_publisher_waits_for_subscription_identifiers_as_for_any_other_room() {
    story_v5(|rig| {
        rig.limit(Limits { deliveries: 8, ..LIMITS });
        let (panel, sensor) = (rig.client("panel"), rig.client("sensor"));
        for filter in ["a", "+"] {
            panel.send(panel.subscribe_packet(&[(filter, 1)], 7)).heard();
        }
        sensor.burst("a", 0..30, Q1);
        rig.settle();
        assert_eq!(panel.collect(), numbers(0..30));
    });
}

#[test]
fn a_delayed_acknowledgement_never_lands_inside_an_unsuback() {
    story_v5(|rig| {
        rig.limit(Limits { send_maximum: 1, crowded_messages: 4, ..LIMITS });
        ["a", "b", "c"].iter().for_each(|topic| rig.retain(topic, "1", Q1));
        let panel = rig.subscriber("panel", "+", Q1);
        panel.burst("d", 0..3, Q1);
        panel.send([]).hears(&["a=1 q1 #1 retained", "PUBACK #1", "PUBACK #2"]);
        panel.send([ack(PUBACK, 1), frame(0xA2, b"\0\x07\0\0\x01+")].concat());
        assert_eq!(panel.heard()[..2], ["PUBACK #3", "UNSUBACK #7 [00]"]);
    });
}
