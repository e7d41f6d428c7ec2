//! Messages that the far side, or the bridge itself, cannot take.

use crate::rig::*;

fn forbidding_one(on_refusal: OnRefusal) -> Rig {
    let mut rig = Setup::usual().with(|it| it.config.on_refusal = on_refusal).connected();
    rig.upstream()
        .refuse(|letter| (letter.topic == "up/secret").then_some(ReasonCode::NOT_AUTHORIZED));
    for (topic, text) in [("up/a", "0"), ("up/secret", "1"), ("up/a", "2")] {
        rig.local().say(topic, text, AtLeastOnce);
    }
    rig.settle();
    assert_eq!(rig.upstream().delivered_texts(), ["0", "2"]);
    assert_eq!(rig.status().outbound.last_reason, ReasonCode::NOT_AUTHORIZED.0);
    rig
}

#[test]
fn a_refused_message_stays_with_its_source_and_is_tried_again_later() {
    let mut rig = forbidding_one(OnRefusal::Keep);
    assert_eq!(rig.told.undelivered, [("up/secret".into(), Obstacle::Refused, true)]);
    assert_eq!(rig.local().acknowledged_texts(), ["0", "2"]);
    rig.upstream().behave();
    rig.advance_seconds(599);
    assert_eq!((rig.status().outbound.kept, rig.status().outbound.unanswered), (1, 1));
    rig.advance_seconds(1);
    assert_eq!(rig.upstream().delivered_texts(), ["0", "2", "1"]);
    assert_eq!((rig.local().owed(), rig.status().outbound.unanswered), (0, 0));
}

#[test]
fn a_refused_message_is_discarded_only_by_choice() {
    let mut rig = forbidding_one(OnRefusal::Discard);
    assert_eq!(rig.told.undelivered, [("up/secret".into(), Obstacle::Refused, false)]);
    assert_eq!(rig.local().acknowledged_texts(), ["0", "1", "2"]);
    assert_eq!(rig.status().outbound.dropped, 1);
}

#[test]
fn a_far_side_without_room_is_asked_again_each_second_with_one_message() {
    let mut rig = Setup::usual().with(|it| it.config.on_refusal = OnRefusal::Discard).connected();
    rig.upstream().refuse(|_| Some(ReasonCode::QUOTA_EXCEEDED));
    rig.local().count("up/a", 0..5, ExactlyOnce);
    rig.advance_seconds(4);
    assert_eq!((rig.upstream().publishes().len(), rig.local().owed()), (5 + 4, 5));
    rig.upstream().behave();
    rig.advance_seconds(2);
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..5));
    assert_eq!(rig.told.undelivered, []);
}

#[test]
fn a_retained_qos_2_message_is_repeated_only_behind_an_older_value_of_its_topic() {
    let mut rig = Setup::usual().connected();
    rig.upstream().refuse(|letter| (letter.text() == "old").then_some(ReasonCode::QUOTA_EXCEEDED));
    for (topic, text) in [("up/a", "old"), ("up/b", "other"), ("up/a", "new")] {
        rig.local().retain(topic, text, ExactlyOnce);
    }
    rig.settle();
    rig.upstream().behave();
    rig.advance_seconds(2);
    assert_eq!(rig.upstream().delivered_texts(), ["other", "new", "old", "new"]);
}

#[test]
fn a_message_that_was_skipped_is_never_acknowledged() {
    let long_topic = format!("up/{}", "x".repeat(5000));
    for setup in Setup::each() {
        let mut rig = setup.with(|it| it.config.on_refusal = OnRefusal::Discard).connected();
        rig.local().say("up/image", [0; 40_000], AtLeastOnce);
        rig.local().say(&long_topic, "unread", ExactlyOnce);
        rig.local().say("up/a", "next", AtLeastOnce);
        rig.advance_seconds(601);
        assert_eq!(rig.local().acknowledged_texts(), ["next"]);
        assert_eq!(rig.upstream().delivered_texts(), ["next"]);
        assert_eq!(rig.told.undelivered.len(), 4);
        assert!(rig.told.undelivered.iter().all(|it| (it.1, it.2) == (Obstacle::TooLarge, true)));
    }
}

#[test]
fn a_message_that_closes_the_link_is_kept_and_the_rest_flow() {
    let setup = Setup::usual().speaking(Protocol::V311, Protocol::V311);
    let mut rig = setup.with(|it| it.config.on_refusal = OnRefusal::Discard).connected();
    rig.upstream().script(|arrival| match &arrival.packet {
        Sent::Publish(letter) if letter.text() == "1" => Reply::Close(vec![]),
        _ => Reply::Usual,
    });
    rig.local().count("up/a", 0..4, AtLeastOnce);
    rig.advance_seconds(200);
    assert_eq!(rig.told.undelivered, [("up/a".into(), Obstacle::ClosesLink, true)]);
    assert_eq!(rig.local().acknowledged_texts(), ["0", "2", "3"]);
}

#[test]
fn what_the_far_side_does_not_offer_is_named_and_never_sent() {
    let mut rig = Setup::usual().start();
    rig.upstream().stated = list(&[
        Entry::number(PropertyId::RetainAvailable, 0),
        Entry::number(PropertyId::MaximumQos, 1),
        Entry::number(PropertyId::MaximumPacketSize, 100),
    ]);
    rig.local().retain("up/retained", "1", AtLeastOnce);
    rig.local().say("up/twice", "1", ExactlyOnce);
    rig.local().say("up/long", [0; 100], AtLeastOnce);
    rig.local().say("up/\t", "1", AtLeastOnce);
    rig.settle();
    let obstacles: Vec<_> = rig.told.undelivered.iter().map(|it| it.1).collect();
    use Obstacle::*;
    assert_eq!(obstacles, [NotOfferedByPeer, NotOfferedByPeer, TooLargeForPeer, InvalidTopic]);
    assert_eq!((rig.upstream().publishes().len(), rig.local().owed()), (0, 4));
    assert_eq!(rig.told.faults, []);
}

#[test]
fn a_refused_subscription_is_reported_by_its_mapping() {
    let mut rig = Setup::usual().start();
    rig.upstream().script(|arrival| match arrival.packet {
        Sent::Subscribe { id, .. } => Reply::With(suback(Version::V5, id, &[0x87])),
        _ => Reply::Usual,
    });
    rig.settle();
    use SubscriptionStatus::{Granted, Refused};
    assert_eq!(rig.told.mappings, [(0, Side::Local, Granted), (1, Side::Upstream, Refused)]);
    assert_eq!(rig.bridge.mapping_status(1, Side::Upstream), Some(Refused));
    assert_eq!(rig.bridge.mapping_status(1, Side::Local), None);
    assert_eq!(
        (rig.status().outbound.mappings_refused, rig.status().inbound.mappings_refused),
        (0, 1)
    );
}

#[test]
fn a_refused_mapping_is_asked_for_again_on_the_same_connection_until_it_is_granted() {
    let mut rig = Setup::usual().start();
    rig.upstream().script(|arrival| match arrival.packet {
        Sent::Subscribe { id, .. } if arrival.at < 1_000_000 => {
            Reply::With(suback(Version::V5, id, &[ReasonCode::QUOTA_EXCEEDED.0]))
        }
        _ => Reply::Usual,
    });
    rig.advance_seconds(1199);
    assert_eq!((rig.upstream().subscribes().len(), rig.status().inbound.mappings_refused), (2, 1));
    rig.advance_seconds(3600);
    assert_eq!((rig.upstream().subscribes().len(), rig.status().inbound.mappings_refused), (3, 0));
    assert_eq!((rig.local().subscribes().len(), rig.told.faults), (1, vec![]));
}
