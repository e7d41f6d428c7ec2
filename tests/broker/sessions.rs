//! Sessions that outlive their connections, and their expiry.

use crate::rig::*;

#[test]
fn a_persistent_session_gathers_qos_1_and_2_while_its_client_is_away() {
    story(|rig| {
        rig.sleeper("panel", "a", Q2);
        [("1", Q1), ("2", Q0), ("3", Q2)].iter().for_each(|&(it, qos)| rig.publish("a", it, qos));
        let panel = rig.resume("panel");
        rig.publish("a", "4", Q0);
        panel.hears(&["a=1 q1 #1", "a=3 q2 #2", "a=4"]);
    });
}

#[test]
fn a_clean_start_discards_all_of_the_old_session() {
    story(|rig| {
        rig.sleeper("panel", "a", Q1);
        rig.publish("a", "1", Q1);
        let panel = rig.client("panel");
        rig.publish("a", "2", Q1);
        panel.hears(&[]);
        assert_eq!((rig.status().subscriptions, rig.status().messages), (0, 0));
    });
}

#[test]
fn a_resumed_session_replays_each_phase_in_order_under_its_identifier() {
    story(|rig| {
        let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
        for (payload, qos) in [("1", Q1), ("2", Q2), ("3", Q1), ("4", Q2)] {
            rig.publish("a", payload, qos);
        }
        panel.ack(PUBREC, 2).ack(PUBACK, 3).cut();
        rig.publish("a", "5", Q1);
        let start = ["a=1 q1 #1 dup", "PUBREL #2", "a=4 q2 #4 dup"];
        rig.resume("panel").hears(&[&start[..], &["a=5 q1 #5"]].concat()).cut();
        rig.resume("panel").hears(&[&start[..], &["a=5 q1 #5 dup"]].concat());
    });
}

#[test]
fn a_message_that_was_cut_off_comes_again_whole() {
    story(|rig| {
        let (panel, long) = (rig.hello("panel").persistent().join(), "x".repeat(500));
        panel.subscribed("a", 2).take_only(100);
        rig.publish("a", &long, Q2);
        rig.resume("panel").hears(&[&format!("a={long} q2 #1 dup")]);
    });
}

#[test]
fn an_acknowledgement_may_come_before_its_message_is_sent_again() {
    story(|rig| {
        let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
        [Q1, Q2, Q1].iter().for_each(|&qos| rig.publish("a", "x", qos));
        panel.cut();
        let (panel, hello) = (rig.dial(), rig.hello("panel").persistent().bytes());
        panel.send([hello, ack(PUBACK, 1), ack(PUBREC, 2)].concat());
        panel.hears(&["CONNACK present", "PUBREL #2", "a=x q1 #3 dup"]);
    });
}

#[test]
fn a_session_is_kept_for_ever_by_default() {
    story(|rig| {
        rig.sleeper("panel", "a", Q1);
        rig.publish("a", "1", Q1);
        (0..5).for_each(|_| rig.advance(u32::MAX / 2));
        rig.resume("panel").hears(&["a=1 q1 #1"]);
    });
}

#[test]
fn the_broker_may_limit_how_long_an_absent_clients_session_lasts() {
    story(|rig| {
        rig.configure(LIMITS, Settings { longest_session_expiry: 60, ..Settings::DEFAULT });
        let present = rig.hello("present").persistent().join();
        let stated = present.stated.get().find(SessionExpiryInterval).map(|it| it.number);
        assert_eq!(stated, rig.by_version(None, Some(60)));
        rig.sleeper("absent", "a", Q1);
        rig.publish("a", "1", Q1);
        rig.advance(59_999);
        assert_eq!(rig.status().sessions, 2);
        rig.advance(150);
        rig.was_told("absent expired");
        let Status { sessions, messages, counters, .. } = rig.status();
        assert_eq!((sessions, messages, counters.expired_sessions), (1, 0, 1));
        present.ping().hears(&["PINGRESP"]);
    });
}

#[test]
fn a_session_cannot_be_resumed_a_millisecond_after_its_time() {
    story_v5(|rig| {
        let hello = rig.hello("panel").expiring(10);
        hello.join().cut();
        rig.settle();
        rig.jump(10_001);
        hello.join();
        assert_eq!(rig.counters().expired_sessions, 1);
    });
}

#[test]
fn session_expiry_counts_from_each_departure() {
    story_v5(|rig| {
        let hello = rig.hello("panel").expiring(10);
        hello.join().cut();
        for _ in 0..2 {
            rig.advance(9900);
            hello.resume().cut();
        }
        rig.advance(10_150);
        hello.join();
    });
}

#[test]
fn a_session_expiry_longer_than_the_clocks_range_is_kept_to() {
    story_v5(|rig| {
        const DAY: u32 = 86_400_000;
        rig.hello("panel").expiring(60 * 86_400).join().cut();
        for day in 0..=61 {
            assert_eq!(rig.status().sessions, u32::from(day < 60));
            rig.jump(DAY);
            rig.advance(200);
        }
    });
}

#[test]
fn disconnect_may_change_the_session_expiry_unless_that_was_zero() {
    story_v5(|rig| {
        let leave =
            |seconds| disconnect(ReasonCode::SUCCESS, number(SessionExpiryInterval, seconds));
        rig.hello("panel").expiring(1).join().send(leave(100));
        rig.advance(50_000);
        rig.resume("panel").send(leave(0));
        assert_eq!(rig.status().sessions, 0);
        rig.client("panel").send(leave(5)).is_dismissed(0x82);
        assert_eq!(rig.status().sessions, 0);
    });
}

#[test]
fn a_large_session_is_swept_a_share_at_a_time_while_its_client_starts_afresh() {
    story(|rig| {
        let (messages, queue_bytes) = (2000, 30_000);
        let queues = Limits { queue_messages: messages, queue_bytes, deliveries: 2000, ..LIMITS };
        rig.limit(Limits { messages, message_bytes: queue_bytes, ..queues });
        rig.sleeper("panel", "a", Q1);
        (0..1400).for_each(|_| rig.publish("a", "old", Q1));
        let panel = rig.dial();
        panel.write(rig.hello("panel").bytes());
        rig.poll();
        panel.hears(&["CONNACK"]);
        assert!(rig.status().messages > 1000);
        panel.subscribed("a", 1).hears(&[]);
        assert_eq!(rig.status().messages, 0);
    });
}

#[test]
fn an_early_acknowledgement_does_not_cut_short_a_message_that_is_being_sent_again() {
    story(|rig| {
        let long = "x".repeat(900);
        let panel = rig.hello("panel").persistent().join().subscribed("a", 1);
        [long.as_str(), &long, "last"].iter().for_each(|payload| rig.publish("a", payload, Q1));
        panel.cut();
        let panel = rig.dial();
        panel.take_only(100);
        panel.send(rig.hello("panel").persistent().bytes());
        // One of the two lies across the end of the send buffer.
        panel.ack(PUBACK, 1).ack(PUBACK, 2).take_only(usize::MAX);
        let heard = panel.heard();
        assert_eq!(heard[..2], ["CONNACK present", &format!("a={long} q1 #1 dup")]);
        assert_eq!(heard.last().unwrap(), "a=last q1 #3 dup");
    });
}
