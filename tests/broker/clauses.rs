//! The standards' rules for a server that no other story shows. docs/conformance lists them all.

use std::collections::BTreeSet;

use crate::rig::*;

#[test]
fn every_answer_is_laid_out_to_the_byte_and_has_no_text() {
    story(|rig| {
        rig.house().forbidden = vec!["panel Publish secret", "panel Subscribe secret"];
        let hello = rig.hello("panel").stating(RequestProblemInformation, 0);
        let panel = hello.stating(RequestResponseInformation, 0).send();
        let answers = |v311: &[u8], v5: &[u8]| {
            assert_eq!(std::mem::take(&mut panel.pipe().from_broker), rig.by_version(v311, v5));
        };
        answers(b"\x20\x02\0\0", b"\x20\x0E\0\0\x0B\x21\0\x08\x22\0\x02\x27\0\0\x04\0");
        panel.subscribe(&[("a", 2), ("secret", 0)]);
        answers(b"\x90\x04\x03\x84\x02\x80", b"\x90\x05\x03\x84\0\x02\x87");
        panel.unsubscribe(&["never"]);
        answers(b"\xB0\x02\x03\x85", b"\xB0\x04\x03\x85\0\x11");
        panel.publish("secret", "", Q1).publish("secret", "", Q2);
        answers(b"\x40\x02\0\x01\x50\x02\0\x02", b"\x40\x03\0\x01\x87\x50\x03\0\x02\x87");
        panel.ack(PUBREL, 9);
        answers(b"\x70\x02\0\x09", b"\x70\x03\0\x09\x92");
        panel.post(Letter::new("a", "1", Q0, 0));
        answers(b"\x30\x04\0\x01a1", b"\x30\x05\0\x01a\x001");
        rig.publish("a", "2", Q2);
        answers(b"\x34\x06\0\x01a\0\x012", b"\x34\x07\0\x01a\0\x01\x002");
        panel.ack(PUBREC, 1);
        answers(b"\x62\x02\0\x01", b"\x62\x02\0\x01");
        panel.send([0xC0, 0, 0, 0, 0xC0, 0]);
        assert!(panel.pipe().is_closed);
        let rest = panel.heard();
        let notice = rig.by_version(None, Some("DISCONNECT 0x81"));
        assert_eq!(
            rest,
            [Some("PINGRESP"), notice, Some("closed")].into_iter().flatten().collect::<Vec<_>>()
        );
    });
}

#[test]
fn every_identifier_that_the_standards_name_is_taken_and_kept_apart() {
    story(|rig| {
        let alphabet: String = ('0'..='9').chain('a'..='z').chain('A'..='Z').collect();
        for len in 1..=23 {
            for start in 0..=alphabet.len() - len {
                rig.client(&alphabet[start..start + len]).leave();
            }
        }
        rig.sleeper("panel", "a", Q1);
        rig.publish("a", "1", Q1);
        rig.hello("Panel").persistent().join().hears(&[]);
        rig.resume("panel").hears(&["a=1 q1 #1"]);
    });
}

#[test]
fn no_two_sessions_are_assigned_one_identifier() {
    story_v5(|rig| {
        let assigned = |_| {
            let peer = rig.hello("").persistent().join();
            peer.cut();
            peer.stated.get().find(AssignedClientIdentifier).unwrap().bytes
        };
        assert_eq!((0..6).map(assigned).collect::<BTreeSet<_>>().len(), 6);
    });
}

#[test]
fn a_clean_session_is_not_resumed_by_a_takeover() {
    story(|rig| {
        let old = rig.subscriber("panel", "a", Q1);
        rig.publish("a", "1", Q1);
        old.hears(&["a=1 q1 #1"]);
        let new = rig.hello("panel").persistent().join();
        rig.publish("a", "2", Q1);
        new.hears(&[]);
    });
}

#[test]
fn a_connack_without_room_is_a_refusal_and_takes_nothing_over() {
    story_v5(|rig| {
        rig.limit(Limits { clients: 1, spare_links: 1, packet_bytes: 64, ..LIMITS });
        let old = rig.client("panel");
        let long = Verdict::Accept(rungmq::broker::Principal::UserName, &[0; 1500]);
        rig.house().verdicts.push_back(long);
        rig.hello("panel").with(Entry::bytes(AuthenticationMethod, b"SCRAM")).is_refused(0x97);
        old.ping().hears(&["PINGRESP"]);
    });
}

#[test]
fn a_will_is_retained_only_if_it_asks_to_be() {
    story(|rig| {
        let early = rig.subscriber("early", "#", Q0);
        rig.hello("a").will("plain", "x", Q0).join().cut();
        rig.hello("b").will_of(Letter::new("kept", "x", Q0, 0).retained()).join().cut();
        early.hears(&["plain=x", "kept=x"]);
        rig.subscriber("late", "#", Q0).hears(&["kept=x retained"]);
    });
}

#[test]
fn a_will_that_was_published_or_discarded_does_not_come_with_a_later_connection() {
    story(|rig| {
        let panel = rig.subscriber("panel", "#", Q0);
        for (end, wills) in [(Peer::cut as fn(&Peer), &["gone=x"][..]), (Peer::leave, &[])] {
            end(&rig.hello("sensor").persistent().will("gone", "x", Q0).join());
            panel.hears(wills);
            rig.resume("sensor").cut();
            rig.client("sensor").cut();
            panel.hears(&[]);
        }
    });
}

#[test]
fn a_wills_user_properties_keep_their_order() {
    story_v5(|rig| {
        let panel = rig.subscriber("panel", "gone", Q0);
        let [b, a, c] = ["b", "a", "c"].map(|name| Entry::user(name, "v"));
        let will = |entries| Letter::new("gone", "x", Q0, 0).with(list(entries));
        let (sent, passed) = ([b, Entry::number(WillDelayInterval, 0), a, c, a], [b, a, c, a]);
        rig.hello("sensor").will_of(will(&sent)).join().cut();
        assert_eq!(panel.letters(), [will(&passed)]);
    });
}

#[test]
fn a_retained_message_replaces_the_last_with_its_qos() {
    story(|rig| {
        let sensor = rig.client("sensor");
        for (payload, qos) in [("1", Q1), ("2", Q0), ("3", Q2), ("4", Q1)] {
            let letter = Letter::new("a", payload, qos, 0).retained();
            sensor.post(letter.clone());
            let late = rig.subscriber("late", "a", Q2).letters();
            assert_eq!(late, [Letter { id: u16::from(qos != Q0), ..letter }]);
        }
    });
}

#[test]
fn topics_are_compared_and_passed_on_byte_for_byte() {
    story(|rig| {
        let topics = ["caf\u{E9}", "cafe\u{301}", "CAF\u{C9}", "\u{FEFF}caf\u{E9}", "caf\u{FFFD}"];
        for filter in topics {
            let panel = rig.subscriber("panel", filter, Q0);
            let others: Vec<_> = topics.into_iter().filter(|&it| it != filter).collect();
            panel.unsubscribe(&others).unsubscribe(&["#", "+"]).heard();
            topics.iter().for_each(|topic| _ = panel.publish(topic, "1", Q0));
            panel.hears(&[&format!("{filter}=1")]);
        }
    });
}

#[test]
fn replacing_a_subscription_sends_what_is_retained_again_and_loses_nothing() {
    story(|rig| {
        rig.limit(Limits { send_maximum: 1, ..LIMITS });
        let panel = rig.subscriber("panel", "+", Q1);
        rig.retain("r", "kept", Q1);
        rig.publish("a", "waiting", Q1);
        panel.subscribe(&[("+", 1)]).hears(&["r=kept q1 #1", "SUBACK #900 [01]"]);
        rig.publish("a", "later", Q1);
        assert_eq!(panel.ack(PUBACK, 1).collect(), ["waiting", "kept", "later"]);
    });
}

#[test]
fn unsubscribing_ends_new_messages_and_not_those_that_have_begun() {
    story(|rig| {
        let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
        rig.publish("a", "1", Q1);
        rig.publish("a", "2", Q2);
        panel.unsubscribe(&["a"]).cut();
        rig.publish("a", "3", Q1);
        let panel = rig.resume("panel");
        panel.hears(&["a=1 q1 #1 dup", "a=2 q2 #2 dup"]).ack(PUBREC, 2).hears(&["PUBREL #2"]);
    });
}

#[test]
fn acknowledgements_keep_the_order_of_what_they_answer() {
    story(|rig| {
        let panel = rig.hello("panel").persistent().join().subscribed("a", 2);
        (0..3).for_each(|_| rig.publish("a", "", Q2));
        panel.heard();
        let mut expected = vec![];
        for (id, own) in [(7, 3), (4, 1), (9, 2)] {
            panel.write(Letter::new("b", "", Q1, id).encode(rig.version));
            panel.write(Letter::new("b", "", Q2, id + 10).encode(rig.version));
            panel.write(ack(PUBREC, own));
            expected.push(format!("PUBACK #{id}, PUBREC #{}, PUBREL #{own}", id + 10));
        }
        assert_eq!(panel.send([]).heard().join(", "), expected.join(", "));
        rig.resume("panel").hears(&["PUBREL #3", "PUBREL #1", "PUBREL #2"]);
    });
}

#[test]
fn a_qos_2_exchange_is_completed_after_its_message_has_expired() {
    story_v5(|rig| {
        rig.sleeper("away", "a", Q2);
        let sensor = rig.client("sensor");
        sensor.post(Letter::new("a", "1", Q2, 5).with(number(MessageExpiryInterval, 1)));
        rig.advance(10_000);
        assert_eq!(rig.counters().expired_messages, 1);
        sensor.ack(PUBREL, 5).hears(&["PUBREC #5", "PUBCOMP #5"]);
    });
}

#[test]
fn at_zero_quota_everything_else_is_still_answered() {
    story_v5(|rig| {
        let panel = rig.hello("panel").stating(ReceiveMaximum, 1).join().subscribed("a", 2);
        (0..2).for_each(|_| rig.publish("a", "x", Q2));
        panel.hears(&["a=x q2 #1"]).ack(PUBREC, 1).hears(&["PUBREL #1"]);
        panel.publish("b", "", Q1).publish("b", "", Q2).ack(PUBREL, 2).ping();
        panel.hears(&["PUBACK #1", "PUBREC #2", "PUBCOMP #2", "PINGRESP"]);
        panel.subscribe(&[("c", 0)]).unsubscribe(&["c"]);
        panel.hears(&["SUBACK #900 [00]", "UNSUBACK #901 [00]"]);
        panel.ack(PUBCOMP, 1).hears(&["a=x q2 #2"]);
    });
}

#[test]
fn a_release_does_not_wait_behind_a_replay_that_has_no_quota() {
    story_v5(|rig| {
        let hello = |most| rig.hello("panel").persistent().stating(ReceiveMaximum, most);
        let panel = hello(5).join().subscribed("a", 2);
        [Q1, Q1, Q2, Q1, Q2].iter().for_each(|&qos| rig.publish("a", "x", qos));
        panel.ack(PUBREC, 3).ack(PUBREC, 5).cut();
        let panel = hello(1).resume();
        panel.hears(&["a=x q1 #1 dup", "PUBREL #3", "PUBREL #5"]);
        panel.ack(PUBCOMP, 3).ack(PUBACK, 1).ack(PUBCOMP, 5).hears(&["a=x q1 #2 dup"]);
        panel.ack(PUBACK, 2).hears(&["a=x q1 #4 dup"]);
    });
}

#[test]
fn each_member_of_a_share_gets_no_more_than_its_own_qos() {
    story_v5(|rig| {
        let members = [Q0, Q1, Q2].map(|qos| rig.subscriber("", "$share/g/a", qos));
        (0..3).for_each(|_| rig.publish("a", "x", Q2));
        assert_eq!(members.map(|it| it.heard()), [["a=x"], ["a=x q1 #1"], ["a=x q2 #1"]]);
    });
}

#[test]
fn a_shared_qos_2_message_waits_for_the_member_that_it_was_sent_to() {
    story_v5(|rig| {
        let first = rig.hello("first").persistent().join().subscribed("$share/g/a", 2);
        rig.publish("a", "x", Q2);
        let second = rig.subscriber("second", "$share/g/a", Q2);
        first.cut();
        rig.advance(60_000);
        rig.resume("first").hears(&["a=x q2 #1 dup"]).ack(PUBREC, 1).hears(&["PUBREL #1"]);
        second.hears(&[]);
    });
}

#[test]
fn a_shared_message_that_is_refused_goes_to_nobody_else() {
    story_v5(|rig| {
        for (qos, answer) in [(Q1, PUBACK), (Q2, PUBREC)] {
            let first = rig.subscriber("first", "$share/g/a", Q2);
            rig.publish("a", "x", qos);
            let second = rig.subscriber("second", "$share/g/a", Q2);
            first.send(ack_with(answer, 1, ReasonCode::UNSPECIFIED_ERROR)).cut();
            second.hears(&[]).leave();
        }
    });
}
