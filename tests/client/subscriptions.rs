//! Subscriptions as standing intent.

use SubscriptionStatus::*;
use rungmq::protocol::RetainHandling;

use crate::rig::*;

#[test]
fn one_made_offline_is_sent_before_any_message_and_restored_without_a_session() {
    for setup in Setup::each() {
        let mut rig = setup.idle();
        rig.send("request", "1", AtMostOnce);
        let id = rig.subscribe("reply/#", AtLeastOnce).unwrap();
        assert_eq!(rig.standing(id), Pending);
        rig.go_online();
        assert!(matches!(
            rig.broker().packets()[..],
            [_, Sent::Subscribe { .. }, Sent::Publish(_)]
        ));
        rig.cut_link();
        assert_eq!(rig.standing(id), Pending);
        rig.go_online();
        assert_eq!((rig.broker().subscribes().len(), rig.standing(id)), (2, Granted));
    }
}

#[test]
fn a_resumed_session_is_not_asked_again_but_a_lost_one_is() {
    for setup in Setup::each().map(Setup::persistent) {
        let mut rig = setup.connected();
        rig.subscribe("cmd/#", AtLeastOnce).unwrap();
        rig.settle();
        rig.cut_and_reconnect();
        assert_eq!(rig.broker().subscribes().len(), 1);
        rig.broker().has_session = false;
        rig.cut_and_reconnect();
        assert_eq!(rig.broker().subscribes().len(), 2);
    }
}

#[test]
fn a_session_that_an_unanswered_connect_may_have_made_anew_is_asked_again() {
    for setup in Setup::each().map(Setup::persistent) {
        let mut rig = setup.connected();
        rig.subscribe("cmd/#", AtLeastOnce).unwrap();
        rig.settle();
        // The broker restarts empty, and the one CONNACK that says so is lost.
        (rig.broker().has_session, rig.broker().read_room) = (false, 0);
        rig.cut_link();
        rig.advance_until(|status| status.fault == Fault::ConnAckTimeout);
        rig.broker().read_room = usize::MAX;
        rig.go_online();
        assert!(rig.status().session_present);
        assert_eq!(rig.broker().subscribes().len(), 2);
    }
}

#[test]
fn one_is_sent_again_on_request_unless_it_has_been_withdrawn() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        let id = rig.subscribe("recipe", AtLeastOnce).unwrap();
        rig.settle();
        rig.resubscribe(id).unwrap();
        rig.settle();
        assert_eq!((rig.broker().subscribes().len(), rig.standing(id)), (2, Granted));
        rig.unsubscribe("recipe").unwrap();
        assert_eq!(rig.resubscribe(id), Err(Error::NotFound));
    }
}

#[test]
fn repeating_one_in_every_scan_sends_nothing_more() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        for _ in 0..10 {
            assert_eq!(rig.subscribe("cmd/#", AtLeastOnce), Ok(SubscriptionId(0)));
            rig.poll();
        }
        assert_eq!(rig.events(), [Told::Subscription(SubscriptionId(0), Granted)]);
        assert_eq!(rig.broker().subscribes().len(), 1);
    }
}

#[test]
fn a_change_made_while_the_answer_is_awaited_follows_it() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.subscribe("cmd/#", AtMostOnce).unwrap();
        rig.poll();
        let id = rig.subscribe("cmd/#", ExactlyOnce).unwrap();
        rig.settle();
        assert_eq!(rig.events(), [Told::Subscription(id, Granted)]);
        assert_eq!(rig.subscription(id).unwrap().reason, ReasonCode::GRANTED_QOS_2);
    }
}

#[test]
fn every_option_and_property_reaches_the_wire_each_time() {
    let mut rig = Setup::v5().connected();
    let options = SubscribeOptions {
        qos: ExactlyOnce,
        no_local: true,
        retain_as_published: true,
        retain_handling: RetainHandling::Never,
    };
    let asked =
        list(&[Entry::number(PropertyId::SubscriptionIdentifier, 300), Entry::user("k", "v")]);
    rig.subscribe_with("cmd/#", options, asked).unwrap();
    rig.subscribe("$share/line/jobs", AtLeastOnce).unwrap();
    rig.settle();
    rig.cut_and_reconnect();
    let sent = rig.broker().pick(|packet| match packet {
        Sent::Subscribe { filters, properties, .. } => Some((filters.clone(), *properties)),
        _ => None,
    });
    let each_time = [
        (vec![("cmd/#".into(), 0b10_1110)], asked),
        (vec![("$share/line/jobs".into(), 1)], Properties::NONE),
    ];
    assert_eq!(sent, [each_time.clone(), each_time].concat());
}

#[test]
fn unsubscribing_frees_the_place_and_is_not_undone_by_a_reconnect() {
    for mut setup in Setup::each() {
        setup.limits.subscriptions = 1;
        let mut rig = setup.connected();
        let id = rig.subscribe("old", AtMostOnce).unwrap();
        rig.settle();
        assert_eq!(rig.subscribe("new", AtMostOnce), Err(Error::TableFull));
        assert_eq!((rig.unsubscribe("old"), rig.standing(id)), (Ok(id), Removing));
        rig.settle();
        assert!(rig.broker().filters.is_empty());
        assert_eq!(rig.events().last(), Some(&Told::Subscription(id, Removed)));
        assert_eq!(rig.subscription(id), None);
        rig.subscribe("new", AtMostOnce).unwrap();
        rig.cut_and_reconnect();
        assert_eq!(rig.broker().subscribes(), [["old"], ["new"]]);
    }
}

#[test]
fn a_filter_that_only_the_stored_session_knows_can_be_withdrawn_offline() {
    let mut rig = Setup::v5().persistent().idle();
    let note = list(&[Entry::user("why", "retired")]);
    rig.unsubscribe_with("old/#", note).unwrap();
    rig.broker().has_session = true;
    rig.go_online();
    let Sent::Unsubscribe { filters, properties, .. } = rig.broker().last_packet() else {
        panic!()
    };
    assert_eq!((filters, properties), (vec!["old/#".into()], note));
}

#[test]
fn what_cannot_be_asked_for_is_refused_by_name() {
    let no_local = SubscribeOptions { no_local: true, ..AtMostOnce.into() };
    let identifier = number(PropertyId::SubscriptionIdentifier, 1);
    let mut rig = Setup::v311().connected();
    assert_eq!(rig.subscribe("a/#/b", AtMostOnce), Err(Error::InvalidFilter));
    assert_eq!(rig.subscribe(&"a".repeat(3000), AtMostOnce), Err(Error::TooLarge));
    assert_eq!(rig.subscribe("a", no_local), Err(Error::NotInThisVersion));
    assert_eq!(rig.subscribe_with("a", AtMostOnce, identifier), Err(Error::NotInThisVersion));
    assert_eq!(Setup::v5().idle().subscribe("$share/g/a", no_local), Err(Error::InvalidArgument));
}

#[test]
fn what_the_broker_does_not_offer_is_named_whether_asked_for_early_or_late() {
    let identifier = number(PropertyId::SubscriptionIdentifier, 1);
    for (lacking, filter, properties) in [
        (PropertyId::WildcardSubscriptionAvailable, "a/+", Properties::NONE),
        (PropertyId::SharedSubscriptionAvailable, "$share/g/a", Properties::NONE),
        (PropertyId::SubscriptionIdentifierAvailable, "a", identifier),
    ] {
        let mut rig = Setup::v5().stating(lacking, 0).idle();
        let early = rig.subscribe_with(filter, AtMostOnce, properties).unwrap();
        rig.subscribe("plain", AtMostOnce).unwrap();
        rig.go_online();
        assert!(rig.events().contains(&Told::Subscription(early, NotOfferedByPeer)));
        assert_eq!(
            rig.subscribe_with(filter, AtMostOnce, properties),
            Err(Error::NotOfferedByPeer)
        );
        assert_eq!(rig.broker().subscribes(), [["plain"]]);
    }
}

fn close_links_on(rig: &mut Rig, filter: &'static str) {
    rig.broker().script(move |each| match &each.packet {
        Sent::Subscribe { filters, .. } if filters.iter().any(|(name, _)| name == filter) => {
            Reply::Close(vec![])
        }
        _ => Reply::Usual,
    });
}

#[test]
fn a_filter_that_closes_the_link_is_found_and_the_others_are_granted() {
    for setup in Setup::each() {
        let mut rig = setup.idle();
        close_links_on(&mut rig, "secret");
        let ids = ["a", "secret", "b"].map(|filter| rig.subscribe(filter, AtMostOnce).unwrap());
        rig.connect();
        rig.advance_seconds(900);
        assert_eq!(ids.map(|id| rig.standing(id)), [Granted, ClosesLink, Granted]);
        assert!(rig.is_connected());
    }
}

#[test]
fn a_filter_that_closes_the_link_is_found_behind_many_others() {
    for setup in Setup::each() {
        let mut rig = setup.idle();
        close_links_on(&mut rig, "19");
        let ids: Vec<_> =
            (0..25).map(|n| rig.subscribe(&n.to_string(), AtMostOnce).unwrap()).collect();
        rig.connect();
        rig.advance_seconds(1800);
        let failed: Vec<_> = ids.iter().filter(|&&id| rig.standing(id) != Granted).collect();
        assert_eq!(failed, [&ids[19]]);
    }
}

#[test]
fn a_filter_that_was_given_up_is_tried_again_on_a_link_that_lasts() {
    let mut rig = Setup::v311().idle();
    let id = rig.subscribe("commands/#", AtLeastOnce).unwrap();
    close_links_on(&mut rig, "commands/#");
    rig.connect();
    rig.advance_seconds(300);
    assert_eq!((rig.standing(id), rig.status().connects), (ClosesLink, 6));
    rig.advance_seconds(86_400);
    assert!(rig.status().connects < 25);
    rig.broker().behave();
    rig.advance_seconds(86_400);
    assert_eq!(rig.standing(id), Granted);
}

#[test]
fn a_withdrawal_that_closes_the_link_is_reported_and_frees_its_place() {
    let mut rig = Setup::v311().persistent().connected();
    rig.broker().script(|each| match each.packet {
        Sent::Unsubscribe { .. } => Reply::Close(vec![]),
        _ => Reply::Usual,
    });
    let id = rig.unsubscribe("old").unwrap();
    rig.advance_seconds(86_400);
    assert!(rig.events().contains(&Told::Subscription(id, ClosesLink)));
    assert_eq!((rig.subscription(id), rig.status().connects), (None, 6));

    rig.broker().behave();
    let id = rig.unsubscribe("old").unwrap();
    rig.settle();
    assert_eq!(rig.events().last(), Some(&Told::Subscription(id, Removed)));
}

#[test]
fn one_that_is_pending_or_withdrawn_is_neither_granted_nor_failed() {
    let failures = [Refused, NotInThisVersion, NotOfferedByPeer, TooLargeForPeer, ClosesLink];
    let verdict = |status: SubscriptionStatus| (status.is_granted(), status.has_failed());
    assert_eq!([Granted, Downgraded].map(verdict), [(true, false); 2]);
    assert_eq!(failures.map(verdict), [(false, true); 5]);
    assert_eq!([Pending, Removing, Removed].map(verdict), [(false, false); 3]);
}
