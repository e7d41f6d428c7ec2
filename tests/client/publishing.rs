//! A message's way out: writes, options, handshakes, quota and expiry.

use crate::rig::*;

#[test]
fn a_burst_of_32_publishes_is_one_write() {
    for setup in Setup::each() {
        for (qos, is_retained) in EACH_QOS.into_iter().flat_map(|qos| [(qos, false), (qos, true)]) {
            let mut setup = setup.stating(PropertyId::ReceiveMaximum, 32);
            setup.config.broker_limits.qos2_in_flight = 32;
            let mut rig = setup.connected();
            rig.broker().writes = 0;
            for number in 0..32 {
                let topic = format!("plant/output/{number}");
                let message = Publication::new(&topic, &[7; 64], qos);
                rig.publish(Publication { retain: is_retained, ..message }).unwrap();
            }
            rig.poll();
            assert_eq!((rig.broker().writes, rig.broker().delivered.len()), (1, 32));
        }
    }
}

#[test]
fn a_poll_keeps_to_its_budget_of_packets_from_the_queue() {
    for mut setup in Setup::each() {
        setup.config.budget.packets = 4;
        let mut rig = setup.idle();
        (0..10).for_each(|_| _ = rig.send("a", "1", AtMostOnce));
        rig.connect();
        rig.poll();
        assert!(rig.poll().has_more());
        assert_eq!(rig.broker().delivered.len(), 4);
    }
}

#[test]
fn every_option_and_property_reaches_the_wire() {
    let properties = list(&[
        Entry::number(PropertyId::PayloadFormatIndicator, 1),
        Entry::number(PropertyId::MessageExpiryInterval, 30),
        Entry::bytes(PropertyId::ContentType, b"text/plain"),
        Entry::bytes(PropertyId::ResponseTopic, b"reply/1"),
        Entry::bytes(PropertyId::CorrelationData, b"\0\xFF"),
        Entry::user("unit", "bar"),
        Entry::user("unit", "psi"),
    ]);
    for qos in EACH_QOS {
        let mut rig = Setup::v5().stating(PropertyId::TopicAliasMaximum, 1).connected();
        let message =
            Publication::new("tank/level", "71", qos).retained().with_properties(properties);
        rig.publish(message).unwrap();
        rig.settle();
        let sent = rig.broker().publishes().remove(0);
        let expected = Letter {
            retain: true,
            alias: Some(1),
            properties: properties.as_bytes().into(),
            ..Letter::new("tank/level", "71", qos, sent.id)
        };
        assert_eq!(sent, expected);
    }
}

#[test]
fn a_bad_topic_or_property_is_refused_and_changes_nothing() {
    let mut rig = Setup::v5().connected();
    let before = rig.status();
    for topic in ["", "a/+", "a/#", "a\0", "a\r"] {
        assert_eq!(rig.publish(Publication::new(topic, "1", AtMostOnce)), Err(Error::InvalidTopic));
    }
    for id in
        [PropertyId::TopicAlias, PropertyId::SubscriptionIdentifier, PropertyId::WillDelayInterval]
    {
        let message = Publication::new("a", "1", AtMostOnce).with_properties(number(id, 1));
        assert_eq!(rig.publish(message), Err(Error::InvalidProperty));
    }
    rig.settle();
    assert_eq!((rig.status(), rig.broker().arrivals.len()), (before, 1));
}

#[test]
fn a_conclusion_holds_its_slot_until_it_is_collected() {
    let mut setup = Setup::v5();
    setup.limits.queue_slots = 1;
    let mut rig = setup.idle();
    let ticket = rig.send("a", "1", AtLeastOnce);
    rig.cancel(ticket).unwrap();
    assert_eq!(rig.cancel(ticket), Err(Error::NotFound));
    assert_eq!(rig.publish(Publication::new("a", "2", AtLeastOnce)), Err(Error::QueueFull));
    rig.poll();
    assert_eq!(
        (rig.conclusions(), rig.status().queue_free),
        (vec![(ticket, Outcome::Cancelled)], 1)
    );
}

#[test]
fn without_a_ticket_the_counters_tell_the_outcome() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        let publish = |rig: &mut Rig, qos| {
            rig.publish_untracked(Publication::new("a", "1", qos), Supersede::Never).unwrap();
        };
        EACH_QOS.into_iter().for_each(|qos| publish(&mut rig, qos));
        assert_eq!(rig.status().pending, 3);
        rig.settle();
        rig.broker().fall_silent();
        publish(&mut rig, AtLeastOnce);
        rig.poll();
        rig.cut_link();
        let status = rig.status();
        assert_eq!((status.published, status.publish_failures, status.pending), (3, 1, 0));
        assert_eq!((status.last_failure, rig.outcomes()), (Outcome::LinkLost as u8, vec![]));
    }
}

/// A client whose one message has been sent and not answered, and that message's identifier.
fn in_flight(setup: Setup<'_>, qos: QoS) -> (Rig, u16) {
    let mut rig = setup.connected();
    rig.broker().fall_silent();
    rig.send("a", "1", qos);
    rig.settle();
    let id = rig.broker().publishes()[0].id;
    (rig, id)
}

#[test]
fn a_repeated_pubrec_gets_pubrel_again() {
    for setup in Setup::each() {
        let (mut rig, id) = in_flight(setup, ExactlyOnce);
        rig.hear(&[ack(PUBREC, id), ack(PUBREC, id), ack(PUBCOMP, id)].concat());
        assert_eq!(rig.broker().acks(), [(PUBREL, id); 2]);
        assert_eq!((rig.outcomes(), rig.faults()), (vec![Outcome::Acknowledged], vec![]));
    }
}

#[test]
fn any_other_acknowledgement_of_the_wrong_phase_closes_the_connection() {
    for setup in Setup::each() {
        for (qos, answers) in [
            (AtLeastOnce, &[PUBREC][..]),
            (AtLeastOnce, &[PUBCOMP]),
            (ExactlyOnce, &[PUBACK]),
            (ExactlyOnce, &[PUBCOMP]),
            (ExactlyOnce, &[PUBREC, PUBACK]),
        ] {
            let (mut rig, id) = in_flight(setup, qos);
            answers.iter().for_each(|&first| rig.hear(&ack(first, id)));
            assert_eq!(
                (rig.faults(), rig.status().reason_code),
                (vec![Fault::ProtocolError], 0x82)
            );
            assert_eq!(rig.outcomes(), [Outcome::LinkLost]);
        }
    }
}

#[test]
fn no_matching_subscribers_is_a_success_with_its_code() {
    let (mut rig, id) = in_flight(Setup::v5(), AtLeastOnce);
    rig.hear(&ack_with(PUBACK, id, ReasonCode::NO_MATCHING_SUBSCRIBERS));
    assert!(matches!(
        rig.events()[..],
        [Told::Concluded(_, Outcome::Acknowledged, ReasonCode(0x10))]
    ));
}

#[test]
fn at_zero_quota_everything_else_is_still_answered() {
    let (mut rig, id) = in_flight(Setup::v5().stating(PropertyId::ReceiveMaximum, 1), ExactlyOnce);
    rig.send("a", "2", AtLeastOnce);
    let filter = rig.subscribe("b", AtMostOnce).unwrap();
    rig.receive(&Letter::new("b", "1", AtLeastOnce, 1));
    rig.receive(&Letter::new("b", "2", ExactlyOnce, 2));
    rig.hear(&[ack(PUBREL, 2), ack(PUBREC, id)].concat());
    assert_eq!(rig.broker().acks(), [(PUBACK, 1), (PUBREC, 2), (PUBCOMP, 2), (PUBREL, id)]);
    assert_eq!(
        (rig.standing(filter), rig.broker().publishes().len()),
        (SubscriptionStatus::Granted, 1)
    );
    rig.hear(&ack(PUBCOMP, id));
    assert_eq!(rig.broker().publishes().len(), 2);
}

fn expiring(seconds: u32) -> Publication<'static> {
    let expiry = number(PropertyId::MessageExpiryInterval, seconds);
    Publication::new("valve", "open", AtLeastOnce).with_properties(expiry)
}

#[test]
fn time_in_the_queue_comes_off_the_expiry() {
    let mut rig = Setup::v5().idle();
    rig.publish(expiring(20)).unwrap();
    rig.publish(expiring(30)).unwrap();
    rig.advance_seconds(20);
    rig.go_online();
    assert_eq!(rig.outcomes(), [Outcome::Expired, Outcome::Acknowledged]);
    assert_eq!(rig.broker().publishes()[0].properties, expiring(10).properties.as_bytes());
}

#[test]
fn a_message_that_supersedes_another_expires_by_its_own_age() {
    let mut rig = Setup::v5().idle();
    rig.publish_latest(expiring(30)).unwrap();
    rig.advance_seconds(100);
    rig.publish_latest(expiring(30)).unwrap();
    rig.advance_seconds(5);
    assert_eq!(rig.status().oldest_pending_ms, 105_000);
    rig.go_online();
    assert_eq!(rig.broker().publishes()[0].properties, expiring(25).properties.as_bytes());
}
