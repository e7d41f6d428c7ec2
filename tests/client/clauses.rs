//! The standards' rules for a client that no other story shows. docs/conformance lists them all.

use std::collections::BTreeSet;

use rungmq::protocol::TopicName;

use crate::rig::spelling::field;
use crate::rig::*;

/// An empty list of properties, if the version has any.
fn no_properties(rig: &mut Rig) -> Vec<u8> {
    if rig.broker().version == Version::V5 { vec![0] } else { vec![] }
}

/// What the client has written since the last look.
fn written(rig: &mut Rig) -> Vec<u8> {
    rig.settle();
    std::mem::take(&mut rig.broker().bytes)
}

fn expiring(seconds: u32) -> Properties<'static> {
    number(PropertyId::MessageExpiryInterval, seconds)
}

#[test]
fn connect_comes_first_and_holds_what_its_flags_announce_in_order() {
    let (topic, properties) = (TopicName::new("gone").unwrap(), Properties::NONE);
    let will = |qos, retain| Some(Will { topic, payload: b"x", qos, retain, properties });
    let wills = [
        (None, 0x00),
        (will(AtMostOnce, false), 0x04),
        (will(AtLeastOnce, true), 0x2C),
        (will(ExactlyOnce, false), 0x14),
    ];
    let logins = [(None, None, 0x00), (Some("ann"), None, 0x80), (Some("ann"), Some("key"), 0xC0)];
    for mut setup in Setup::each() {
        for (will, will_flags) in wills {
            for (user, password, login_flags) in logins {
                (setup.config.will, setup.config.user_name) = (will, user);
                setup.config.password = password.map(str::as_bytes);
                let mut rig = setup.idle();
                rig.broker().ignore(|_| true);
                rig.send("early", "1", AtMostOnce);
                rig.connect();
                let (connect, none) = (written(&mut rig), no_properties(&mut rig));
                let own = rig.broker().connects()[0].properties.as_bytes();
                let mut body = vec![
                    field("MQTT"),
                    vec![rig.broker().version as u8, 0x02 | will_flags | login_flags, 0, 60],
                    none.iter().flat_map(|_| [&[own.len() as u8], own].concat()).collect(),
                    field("plc-1"),
                ];
                body.extend(will.map(|_| [none, field("gone"), field("x")].concat()));
                body.extend([user, password].into_iter().flatten().map(field));
                assert_eq!(connect, frame(0x10, &body.concat()));
            }
        }
    }
}

#[test]
fn every_other_packet_is_laid_out_to_the_byte() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        let (_, none) = (written(&mut rig), no_properties(&mut rig));
        let last_id = |rig: &mut Rig| match rig.broker().last_packet() {
            Sent::Subscribe { id, .. } | Sent::Unsubscribe { id, .. } => id.to_be_bytes().to_vec(),
            other => panic!("{other:?}"),
        };
        for qos in EACH_QOS {
            rig.send("level", "71", qos);
            let (bytes, id) = (written(&mut rig), rig.broker().publishes().pop().unwrap().id);
            let publish = Letter::new("level", "71", qos, id).encode(rig.broker().version);
            let release = if qos == ExactlyOnce { ack(PUBREL, id) } else { vec![] };
            assert_eq!(bytes, [publish, release].concat());
        }
        EACH_QOS.iter().for_each(|&qos| rig.receive(&Letter::new("a", "1", qos, 0x0102)));
        assert_eq!(written(&mut rig), b"\x40\x02\x01\x02\x50\x02\x01\x02\x70\x02\x01\x02");

        rig.subscribe("a/#", ExactlyOnce).unwrap();
        let (bytes, id) = (written(&mut rig), last_id(&mut rig));
        assert_eq!(bytes, frame(0x82, &[id, none.clone(), field("a/#"), vec![2]].concat()));
        rig.unsubscribe("a/#").unwrap();
        let (bytes, id) = (written(&mut rig), last_id(&mut rig));
        assert_eq!(bytes, frame(0xA2, &[id, none, field("a/#")].concat()));

        rig.advance_seconds(60);
        rig.disconnect();
        assert_eq!((written(&mut rig), rig.broker().is_open), (vec![0xC0, 0, 0xE0, 0], false));
    }
}

#[test]
fn a_login_that_311_forbids_is_refused() {
    let (mut nameless, mut token) = (Setup::v311().persistent(), Setup::v311());
    (nameless.config.client_id, token.config.password) = ("", Some(&b"token"[..]));
    for setup in [nameless, token] {
        assert_eq!(setup.build().err(), Some(Error::NotInThisVersion.into()));
    }
    let refusal = Setup::v311().idle().set_credentials(None, Some(b"token"));
    assert_eq!(refusal, Err(Error::NotInThisVersion.into()));
}

#[test]
fn text_that_the_standards_forbid_is_refused_and_never_sent() {
    let long = "x".repeat(65_536);
    for setup in Setup::each() {
        for bad in ["a\0", &long] {
            for config in [
                Config { client_id: bad, ..setup.config },
                Config { user_name: Some(bad), ..setup.config },
            ] {
                let refusal = Setup { config, ..setup }.build().err();
                assert_eq!(refusal, Some(Error::InvalidText.into()));
            }
        }
        let mut rig = setup.connected();
        for topic in ["", "a\0", &long, "a/+", "#"] {
            let refusal = rig.publish(Publication::new(topic, "1", AtMostOnce));
            assert_eq!(refusal, Err(Error::InvalidTopic));
        }
        let shares = ["$share//a", "$share/+/a", "$share/#/a", "$share/g", "$share/g/"];
        for filter in ["", "a\0", &long, "a#", "#/a", "a+", "+a/b"].into_iter().chain(shares) {
            assert_eq!(rig.subscribe(filter, AtMostOnce), Err(Error::InvalidFilter));
            assert_eq!(rig.unsubscribe(filter), Err(Error::InvalidFilter));
        }
        rig.settle();
        assert_eq!(rig.broker().arrivals.len(), 1);
    }
}

#[test]
fn a_byte_order_mark_reaches_the_program() {
    for setup in Setup::each() {
        let (mut rig, letter) = (setup.connected(), Letter::new("\u{FEFF}a", "1", AtMostOnce, 0));
        rig.receive(&letter);
        assert_eq!(rig.messages(), [letter]);
    }
}

#[test]
fn packets_that_await_an_answer_never_share_an_identifier() {
    for setup in Setup::each().map(Setup::persistent) {
        let mut rig = setup.connected();
        rig.broker().ignore(|_| true);
        for number in 0..5 {
            rig.subscribe(&format!("new/{number}"), AtMostOnce).unwrap();
            rig.unsubscribe(&format!("old/{number}")).unwrap();
            [AtLeastOnce, ExactlyOnce].into_iter().for_each(|qos| _ = rig.send("a", "1", qos));
            rig.settle();
        }
        let ids = rig.broker().pick(|packet| match *packet {
            Sent::Publish(Letter { id, .. })
            | Sent::Subscribe { id, .. }
            | Sent::Unsubscribe { id, .. } => Some(id),
            _ => None,
        });
        assert_eq!(BTreeSet::from_iter(ids).range(1..).count(), 20);
    }
}

#[test]
fn a_qos_1_identifier_that_comes_again_is_a_new_message() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        for (text, dup) in [("1", false), ("2", true), ("3", false)] {
            rig.receive(&Letter { dup, ..Letter::new("a", text, AtLeastOnce, 7) });
        }
        assert_eq!(rig.message_texts(), ["1", "2", "3"]);
        assert_eq!(rig.broker().acks(), [(PUBACK, 7); 3]);
    }
}

#[test]
fn acknowledgements_keep_the_order_of_what_they_answer() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        (0..3).for_each(|_| _ = rig.send("a", "1", ExactlyOnce));
        rig.settle();
        let mut expected = vec![];
        for (id, place) in [(7, 2), (3, 0), (9, 1)] {
            let own = rig.broker().publishes()[place].id;
            rig.broker().deliver(&Letter::new("a", "1", AtLeastOnce, id));
            rig.broker().deliver(&Letter::new("a", "2", ExactlyOnce, id + 10));
            rig.broker().send(&ack(PUBREC, own));
            expected.extend([(PUBACK, id), (PUBREC, id + 10), (PUBREL, own)]);
        }
        rig.settle();
        assert_eq!((rig.broker().acks(), rig.outcomes()), (expected, vec![]));
    }
}

#[test]
fn a_clean_session_takes_nothing_over_from_the_last() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        rig.send("a", "sent", AtLeastOnce);
        rig.receive(&Letter::new("a", "old", ExactlyOnce, 5));
        rig.cut_and_reconnect();
        rig.receive(&Letter::new("a", "new", ExactlyOnce, 5));
        assert!(rig.broker().connects()[1].clean_start);
        assert_eq!(rig.message_texts(), ["old", "new"]);
        assert_eq!(rig.broker().publishes().len(), 1);
    }
}

#[test]
fn a_refusal_or_a_dismissal_closes_the_link_though_the_broker_leaves_it_open() {
    let mut refused = Setup::v5().idle();
    refused.broker().script(|_| Reply::With(connack(Version::V5, false, 0x87, Properties::NONE)));
    refused.connect();
    refused.settle();
    let mut dismissed = Setup::v5().connected();
    dismissed.hear(&disconnect(ReasonCode::NOT_AUTHORIZED, Properties::NONE));
    for mut rig in [refused, dismissed] {
        assert_eq!((rig.broker().is_open, rig.broker().arrivals.len()), (false, 1));
    }
}

#[test]
fn a_farewell_needs_a_code_of_disconnect() {
    let mut rig = Setup::v5().connected();
    for code in [0x01, 0x10, 0x18, 0x84, 0x91, 0xFF] {
        let refusal = rig.set_farewell(ReasonCode(code), Properties::NONE);
        assert_eq!(refusal, Err(Error::InvalidArgument.into()));
    }
}

#[test]
fn filters_keep_within_the_brokers_packet_size() {
    let mut rig = Setup::v5().stating(PropertyId::MaximumPacketSize, 40).idle();
    for filter in [&"x".repeat(40), "line/1/state", "line/2/state", "line/3/state"] {
        rig.subscribe(filter, AtMostOnce).unwrap();
    }
    rig.go_online();
    assert_eq!(rig.unsubscribe(&"y".repeat(40)), Err(Error::TooLargeForPeer));
    assert_eq!(rig.broker().filters.len(), 3);
    assert!(rig.broker().arrivals[1..].iter().all(|each| each.size <= 40));
}

#[test]
fn no_alias_is_given_unless_the_broker_states_a_maximum() {
    for setup in [Setup::v5(), Setup::v5().stating(PropertyId::TopicAliasMaximum, 0)] {
        let mut rig = setup.connected();
        (0..2).for_each(|_| _ = rig.send("tank/level", "71", AtMostOnce));
        rig.settle();
        assert_eq!(
            rig.broker().publishes(),
            vec![Letter::new("tank/level", "71", AtMostOnce, 0); 2]
        );
    }
}

#[test]
fn every_alias_up_to_the_stated_maximum_is_accepted() {
    let mut setup = Setup::v5();
    setup.limits.inbound_aliases = 5;
    let mut rig = setup.connected();
    let stated = rig.broker().connects()[0].properties.find(PropertyId::TopicAliasMaximum);
    for alias in 1..=stated.unwrap().number as u16 {
        let topic = alias.to_string().repeat(300);
        for named in [&*topic, ""] {
            rig.receive(&Letter { alias: Some(alias), ..Letter::new(named, "1", AtMostOnce, 0) });
            assert_eq!(rig.messages().pop().unwrap().topic, topic);
        }
    }
    assert_eq!(rig.messages().len(), 10);
}

#[test]
fn a_refused_message_is_not_replayed() {
    for (qos, first) in [(AtLeastOnce, PUBACK), (ExactlyOnce, PUBREC)] {
        let mut rig = Setup::v5().persistent().connected();
        rig.broker().fall_silent();
        rig.send("a", "1", qos);
        rig.settle();
        let id = rig.broker().publishes()[0].id;
        rig.hear(&ack_with(first, id, ReasonCode::QUOTA_EXCEEDED));
        rig.cut_and_reconnect();
        assert!(rig.status().session_present);
        assert_eq!((rig.broker().publishes().len(), rig.broker().acks()), (1, vec![]));
    }
}

#[test]
fn a_replay_counts_its_expiry_down_and_is_never_dropped() {
    for qos in [AtLeastOnce, ExactlyOnce] {
        for (outage_s, left_s) in [(100, 180), (280, 1), (86_400, 1)] {
            let mut rig = Setup::v5().persistent().idle();
            rig.broker().fall_silent();
            rig.publish(Publication::new("valve", "open", qos).with_properties(expiring(300)))
                .unwrap();
            rig.advance_seconds(20);
            rig.go_online();
            rig.cut_link();
            rig.sleep(outage_s * 1000);
            rig.go_online();
            let sent = rig.broker().publishes().into_iter().map(|letter| letter.properties);
            assert_eq!(sent.collect::<Vec<_>>(), [280, left_s].map(|s| expiring(s).as_bytes()));
        }
    }
}

#[test]
fn a_qos_2_exchange_is_completed_after_its_message_has_expired() {
    let mut rig = Setup::v5().connected();
    rig.broker().fall_silent();
    let properties = expiring(1).as_bytes().into();
    rig.receive(&Letter { properties, ..Letter::new("a", "1", ExactlyOnce, 5) });
    rig.advance_seconds(10);
    rig.hear(&ack(PUBREL, 5));
    assert_eq!(rig.broker().acks(), [(PUBREC, 5), (PUBCOMP, 5)]);
}

#[test]
fn a_release_does_not_wait_behind_a_replay_that_has_no_quota() {
    let mut rig = Setup::v5().persistent().connected();
    rig.broker().fall_silent();
    let qos = [AtLeastOnce, AtLeastOnce, ExactlyOnce, AtLeastOnce, ExactlyOnce];
    qos.iter().enumerate().for_each(|(place, &qos)| _ = rig.send("a", place.to_string(), qos));
    rig.settle();
    let sent = rig.broker().publishes();
    rig.hear(&[ack(PUBREC, sent[2].id), ack(PUBREC, sent[4].id)].concat());
    rig.broker().stated = number(PropertyId::ReceiveMaximum, 1);
    rig.cut_link();
    rig.broker().arrivals.clear();
    rig.go_online();
    let again = |place: usize| Sent::Publish(Letter { dup: true, ..sent[place].clone() });
    let release = |place: usize| Sent::Ack(PUBREL, sent[place].id);
    assert_eq!(rig.broker().packets()[1..], [again(0), release(2), release(4)]);

    rig.broker().behave();
    rig.hear(
        &[ack(PUBCOMP, sent[2].id), ack(PUBACK, sent[0].id), ack(PUBCOMP, sent[4].id)].concat(),
    );
    assert_eq!(rig.broker().packets()[4..], [again(1), again(3)]);
    assert_eq!(rig.outcomes(), [Outcome::Acknowledged; 5]);
}
