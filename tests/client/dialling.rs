//! Which broker is called, and in which version.

use rungmq::link::LinkError;

use crate::rig::*;

const THREE: [Address; 3] = [Address::new("a", 0), Address::new("b", 0), Address::new("c", 0)];

fn hosts(rig: &mut Rig) -> String {
    rig.broker().dials.iter().map(|(_, host)| host.as_str()).collect()
}

fn levels(rig: &mut Rig) -> Vec<u8> {
    rig.broker()
        .pick(|it| if let Sent::Connect(version, _) = it { Some(*version as u8) } else { None })
}

/// A client whose broker meets each 5.0 CONNECT with `answer`, and closes.
fn rebuffed(setup: Setup<'_>, answer: Vec<u8>) -> Rig {
    let mut rig = setup.idle();
    rig.broker().script(move |each| match each.packet {
        Sent::Connect(Version::V5, _) => Reply::Close(answer.clone()),
        _ => Reply::Usual,
    });
    rig.connect();
    rig
}

fn refusal(shape: Version, code: u8) -> Vec<u8> {
    connack(shape, false, code, Properties::NONE)
}

#[test]
fn a_refused_version_falls_back_at_once_and_is_remembered() {
    for answer in
        [refusal(Version::V311, 1), refusal(Version::V311, 0x84), refusal(Version::V5, 0x84)]
    {
        let mut rig = rebuffed(Setup::of(Protocol::V5_OR_V311), answer);
        rig.settle();
        assert_eq!((rig.is_connected(), rig.status().version), (true, 4));
        rig.cut_and_reconnect();
        assert_eq!(levels(&mut rig), [5, 4, 4]);
    }
}

#[test]
fn a_close_before_connack_falls_back_and_is_not_remembered() {
    let mut rig = rebuffed(Setup::of(Protocol::V5_OR_V311), vec![]);
    rig.settle();
    rig.broker().behave();
    rig.cut_and_reconnect();
    assert_eq!(levels(&mut rig), [5, 4, 5]);
}

#[test]
fn there_is_no_fallback_after_an_authentication_failure_or_unless_it_was_asked_for() {
    for (protocol, answer, code) in [
        (Protocol::V5_OR_V311, refusal(Version::V5, 0x86), 0x86),
        (Protocol::V5_OR_V311, refusal(Version::V311, 5), 0x87),
        (Protocol::V5, refusal(Version::V311, 1), 0x84),
    ] {
        let mut rig = rebuffed(Setup::of(protocol), answer);
        rig.settle();
        assert_eq!((rig.status().fault, rig.status().reason_code), (Fault::Refused, code));
        rig.broker().script(|_| Reply::Close(vec![]));
        rig.advance_seconds(60);
        assert!(levels(&mut rig).len() > 3 && !levels(&mut rig).contains(&4));
    }
}

#[test]
fn after_a_fallback_what_311_cannot_carry_is_named() {
    let mut rig = rebuffed(Setup::of(Protocol::V5_OR_V311), refusal(Version::V311, 1));
    let tagged =
        Publication::new("a", "1", AtLeastOnce).with_properties(list(&[Entry::user("k", "v")]));
    rig.publish(tagged).unwrap();
    rig.send("a", "plain", AtLeastOnce);
    let id = rig.subscribe("a", SubscribeOptions { no_local: true, ..AtMostOnce.into() }).unwrap();
    rig.settle();
    assert_eq!(rig.outcomes(), [Outcome::NotInThisVersion, Outcome::Acknowledged]);
    assert_eq!(rig.standing(id), SubscriptionStatus::NotInThisVersion);
    assert_eq!(rig.publish(tagged), Err(Error::NotInThisVersion));
}

#[test]
fn settings_that_311_cannot_carry_are_not_dropped_by_a_fallback() {
    let mut setup = Setup::of(Protocol::V5_OR_V311);
    setup.config.session_expiry_s = Some(60);
    let mut rig = rebuffed(setup, refusal(Version::V311, 1));
    rig.advance_seconds(60);
    assert_eq!(rig.status().fault, Fault::NotInThisVersion);
    assert!(levels(&mut rig).len() > 3 && !levels(&mut rig).contains(&4));
}

#[test]
fn brokers_are_tried_in_turn_for_ever_with_growing_delays() {
    for mut setup in Setup::each() {
        setup.config.brokers = &THREE;
        let mut rig = setup.idle();
        rig.broker().opening = Err(LinkError::NameNotFound);
        rig.connect();
        rig.advance_seconds(86_400);
        let dials = rig.broker().dials.clone();
        assert!(hosts(&mut rig).starts_with(&"abc".repeat(400)) && dials[2].0 <= 4000);
        assert!(dials[20..].windows(2).all(|it| (30_000..=60_000).contains(&(it[1].0 - it[0].0))));
        assert_eq!(rig.status().fault, Fault::NameNotFound);
    }
}

#[test]
fn the_broker_that_holds_the_session_gets_one_more_try_and_the_next_is_told_the_filters() {
    for mut setup in Setup::each().map(Setup::persistent) {
        setup.config.brokers = &THREE;
        let mut rig = setup.connected();
        rig.subscribe("cmd/#", AtLeastOnce).unwrap();
        rig.advance_seconds(100);
        rig.broker().opening = Err(LinkError::Refused);
        rig.cut_link();
        rig.advance_until(|status| status.fault == Fault::LinkRefused);
        rig.broker().opening = Ok(link::Stage::Open);
        rig.go_online();
        assert_eq!((hosts(&mut rig), rig.status().broker), ("aab".into(), 1));
        assert!(rig.events().contains(&Told::BeforeConnect(1)));
        assert_eq!((rig.status().session_present, rig.broker().subscribes().len()), (true, 2));
    }
}

#[test]
fn devices_with_different_names_do_not_come_back_in_step() {
    let times = (0..20).map(|number| {
        let (name, mut setup) = (format!("plc-{number}"), Setup::v5());
        setup.config.client_id = &name;
        let mut rig = setup.connected();
        rig.cut_and_reconnect();
        rig.now()
    });
    assert!(std::collections::BTreeSet::from_iter(times).len() > 15);
}
