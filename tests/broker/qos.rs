//! The exchanges of QoS 1 and 2, in both directions.

use crate::rig::*;

#[test]
fn qos_1_is_acknowledged_under_its_identifier_and_sent_on_under_the_sessions_own() {
    story(|rig| {
        let (one, sensor) = (rig.subscriber("one", "a", Q1), rig.client("sensor"));
        sensor.post(Letter::new("a", "1", Q1, 500)).hears(&["PUBACK #500"]);
        let other = rig.subscriber("other", "a", Q1);
        sensor.post(Letter { dup: true, ..Letter::new("a", "2", Q1, 500) }).hears(&["PUBACK #500"]);
        one.hears(&["a=1 q1 #1", "a=2 q1 #2"]);
        other.hears(&["a=2 q1 #1"]);
        assert_eq!((rig.status().awaiting_puback, rig.status().messages), (3, 2));
        one.ack(PUBACK, 2).ack(PUBACK, 1).ack(PUBACK, 77).hears(&[]);
        assert_eq!((rig.status().awaiting_puback, rig.status().messages), (1, 1));
    });
}

#[test]
fn nothing_is_sent_again_while_the_connection_lasts() {
    story(|rig| {
        let panel = rig.subscriber("panel", "a", Q2);
        rig.publish("a", "1", Q1);
        rig.publish("a", "2", Q2);
        rig.advance(3_600_000);
        panel.hears(&["a=1 q1 #1", "a=2 q2 #2"]);
    });
}

#[test]
fn a_qos_2_identifier_is_routed_once_until_its_release() {
    story(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "a", Q0), rig.client("sensor"));
        let letter = |payload| Letter::new("a", payload, Q2, 9).retained();
        sensor.post(letter("first")).hears(&["PUBREC #9"]);
        panel.hears(&["a=first"]);
        sensor.post(Letter { dup: true, ..letter("first") }).post(letter("other"));
        sensor.hears(&["PUBREC #9", "PUBREC #9"]);
        rig.subscriber("late", "a", Q0).hears(&["a=first retained"]);
        let Status { awaiting_pubrel, counters, .. } = rig.status();
        assert_eq!((awaiting_pubrel, counters.qos2_received, counters.qos2_repeated), (1, 3, 2));

        sensor.ack(PUBREL, 9).post(letter("next")).hears(&["PUBCOMP #9", "PUBREC #9"]);
        panel.hears(&["a=next"]);
    });
}

#[test]
fn a_qos_2_identifier_lasts_as_long_as_its_session() {
    story(|rig| {
        let (panel, letter) = (rig.subscriber("panel", "a", Q0), Letter::new("a", "1", Q2, 9));
        rig.hello("sensor").persistent().join().post(letter.clone()).cut();
        rig.resume("sensor").post(letter.clone()).hears(&["PUBREC #9"]).cut();
        panel.hears(&["a=1"]);
        rig.client("sensor").post(letter).hears(&["PUBREC #9"]);
        panel.hears(&["a=1"]);
    });
}

#[test]
fn identifiers_may_be_released_in_any_order() {
    story(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "a", Q0), rig.client("sensor"));
        let ids = [65_534, 65_535, 1, 2, 3, 4, 5];
        let publish_all = || ids.map(|id| sensor.post(Letter::new("a", id.to_string(), Q2, id)));
        publish_all();
        assert_eq!(panel.collect().len(), 7);
        sensor.ack(PUBREL, 3).ack(PUBREL, 65_535).ack(PUBREL, 1);
        publish_all();
        assert_eq!(panel.collect(), ["65535", "1", "3"]);
    });
}

#[test]
fn an_unknown_pubrel_gets_pubcomp_and_an_unknown_pubrec_pubrel() {
    story(|rig| {
        let panel = rig.client("panel");
        panel.ack(PUBREL, 5).hears(&[rig.by_version("PUBCOMP #5", "PUBCOMP #5 0x92")]);
        panel.ack(PUBREC, 6).hears(&["PUBREL #6"]);
        panel.ack(PUBCOMP, 6).hears(&[]);
        assert_eq!(rig.status().awaiting_pubcomp, 0);
    });
}

#[test]
fn pubrec_frees_the_message_and_pubcomp_its_place() {
    story(|rig| {
        rig.limit(Limits { send_maximum: 2, ..LIMITS });
        let panel = rig.subscriber("panel", "a", Q2);
        [Q2, Q1, Q1, Q2].iter().for_each(|&qos| rig.publish("a", "x", qos));
        panel.hears(&["a=x q2 #1", "a=x q1 #2"]);
        let held = || {
            let it = rig.status();
            [it.messages, it.waiting, it.awaiting_pubrec, it.awaiting_pubcomp]
        };
        assert_eq!(held(), [4, 2, 1, 0]);
        panel.ack(PUBREC, 1).ack(PUBREC, 1).hears(&["PUBREL #1", "PUBREL #1"]);
        assert_eq!(held(), [3, 2, 0, 1]);
        panel.ack(PUBCOMP, 1).hears(&["a=x q1 #3"]);
        panel.ack(PUBACK, 3).hears(&["a=x q2 #4"]);
    });
}

#[test]
fn an_acknowledgement_of_the_wrong_phase_closes_the_connection_and_loses_nothing() {
    story(|rig| {
        for (qos, acks, again) in [
            (Q1, &[PUBREC][..], "a=1 q1 #1 dup"),
            (Q1, &[PUBCOMP], "a=1 q1 #1 dup"),
            (Q2, &[PUBACK], "a=1 q2 #1 dup"),
            (Q2, &[PUBCOMP], "a=1 q2 #1 dup"),
            (Q2, &[PUBREC, PUBACK], "PUBREL #1"),
        ] {
            let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
            rig.publish("a", "1", qos);
            for &first in acks {
                panel.heard();
                panel.ack(first, 1);
            }
            panel.is_dismissed(0x82);
            rig.resume("panel").hears(&[again]);
            rig.client("panel").leave();
        }
    });
}

#[test]
fn a_failed_acknowledgement_ends_its_exchange() {
    story_v5(|rig| {
        let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
        rig.publish("a", "1", Q2);
        rig.publish("a", "2", Q1);
        panel.heard();
        panel.send(ack_with(PUBREC, 1, ReasonCode::QUOTA_EXCEEDED));
        panel.send(ack_with(PUBACK, 2, ReasonCode::UNSPECIFIED_ERROR)).hears(&[]);
        rig.resume("panel").hears(&[]);
    });
}

#[test]
fn an_identifier_in_use_is_stepped_over_when_the_count_wraps() {
    story_in(Version::V311, |rig| {
        let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
        rig.publish("a", "stuck", Q1);
        rig.publish("a", "released", Q2);
        panel.ack(PUBREC, 2).heard();
        for id in (3..=u16::MAX).chain(3..5) {
            rig.publish("a", "", Q1);
            assert_eq!(panel.letter(&panel.next_bytes().unwrap()).id, id);
            panel.write(ack(PUBACK, id));
        }
        rig.publish("a", "last", Q1);
        rig.resume("panel").hears(&["a=stuck q1 #1 dup", "PUBREL #2", "a=last q1 #5 dup"]);
    });
}

#[test]
fn a_burst_of_qos_2_on_3_1_1_has_no_receive_maximum() {
    story_in(Version::V311, |rig| {
        let sensor = rig.client("sensor");
        sensor.burst("a", 0..2000, Q2);
        assert_eq!(sensor.send([]).heard().len(), 2000);
        assert_eq!(rig.status().awaiting_pubrel, 2000);
    });
}

#[test]
fn a_client_that_never_releases_leaves_room_for_the_qos_2_of_others() {
    story_in(Version::V311, |rig| {
        let hoarder = rig.hello("hoarder").persistent().join();
        (1..200).for_each(|id| _ = hoarder.post(Letter::new("a", "", Q2, id * 2)));
        assert_eq!(hoarder.heard().last().unwrap(), "closed");
        assert_eq!(rig.counters().qos2_refused, 1);
        rig.client("sensor").publish("a", "", Q2).hears(&["PUBREC #1"]);
    });
}
