//! Handlers and bindings whose filters overlap, or are the same.

use crate::plant::*;

/// The properties of the last SUBSCRIBE with this filter.
fn identifier(rig: &mut Rig<Plant>, filter: &str) -> Vec<u8> {
    let mut lists = rig.broker().pick(|packet| match packet {
        Sent::Subscribe { filters, properties, .. } if filters.iter().any(|it| it.0 == filter) => {
            Some(properties.as_bytes().to_vec())
        }
        _ => None,
    });
    lists.pop().unwrap()
}

fn overlapping(setup: Setup<'_>) -> (Rig<Plant>, BindingId) {
    let mut rig = Plant::idle(setup);
    rig.program.device.on("t/#", AtMostOnce, |log, _, _| log.push("all".into())).unwrap();
    rig.program.device.on("t/a", AtMostOnce, |log, _, _| log.push("one".into())).unwrap();
    let id = rig.try_bind(Binding::command("t/a", Kind::U8)).unwrap();
    rig.try_bind(Binding::command("t/b", Kind::U8)).unwrap();
    rig.go_online();
    rig.settle();
    (rig, id)
}

fn copy(rig: &mut Rig<Plant>, properties: Vec<u8>) {
    rig.receive(&Letter { properties, ..Letter::new("t/a", "1", AtMostOnce, 0) });
}

#[test]
fn a_message_is_heard_once_whether_it_comes_for_each_filter_or_for_all() {
    let (mut rig, id) = overlapping(Setup::v5());
    assert_eq!(rig.broker().subscribes(), [vec!["t/#"], vec!["t/a", "t/b"]]);
    let [all, one] = ["t/#", "t/a"].map(|filter| identifier(&mut rig, filter));
    for properties in [all.clone(), one.clone(), [all, one].concat()] {
        copy(&mut rig, properties);
    }
    assert_eq!(rig.program.log, ["all", "one", "all", "one"]);
    assert_eq!(rig.read(id).1.updates, 2);
}

#[test]
fn a_connection_without_identifiers_is_sent_none() {
    let without = Setup::v5().stating(PropertyId::SubscriptionIdentifierAvailable, 0);
    for setup in [Setup::v311(), without] {
        let (mut rig, id) = overlapping(setup);
        assert_eq!(rig.broker().subscribes(), [["t/#", "t/a", "t/b"]]);
        assert_eq!(identifier(&mut rig, "t/#"), []);
        copy(&mut rig, vec![]);
        assert_eq!(rig.program.log, ["all", "one"]);
        assert_eq!(rig.read(id).1.updates, 1);
    }
}

#[test]
fn an_identifier_of_the_programs_own_hides_no_message() {
    let (mut rig, id) = overlapping(Setup::v5());
    let own = Properties::new(&[0x0B, 7]).unwrap();
    rig.subscribe_with("t/a", AtLeastOnce, own).unwrap();
    rig.settle();
    assert_eq!(identifier(&mut rig, "t/a"), own.as_bytes());
    copy(&mut rig, own.as_bytes().into());
    assert_eq!(rig.read(id).1.updates, 1);
}

#[test]
fn a_filter_that_was_granted_without_an_identifier_gets_one_with_its_handler() {
    let mut rig = Plant::connected();
    rig.subscribe("t/a", AtMostOnce).unwrap();
    rig.settle();
    assert_eq!(identifier(&mut rig, "t/a"), []);
    rig.program.device.on("t/a", AtMostOnce, note).unwrap();
    rig.settle();
    assert_ne!(identifier(&mut rig, "t/a"), []);
}

fn is_subscribed(rig: &mut Rig<Plant>) -> bool {
    rig.settle();
    rig.broker().filters.contains("a")
}

fn withdraw(rig: &mut Rig<Plant>, id: BindingId) {
    rig.program.bindings.withdraw(rig.program.device.client_mut(), id).unwrap();
}

#[test]
fn a_subscription_lasts_as_long_as_its_last_handler_or_binding() {
    let mut rig = Plant::connected();
    let ids = [(); 2].map(|()| rig.bind(Binding::command("a", Kind::U8)));
    rig.program.device.on("a", AtMostOnce, note).unwrap();
    rig.program.device.off("a").unwrap();
    withdraw(&mut rig, ids[0]);
    assert!(is_subscribed(&mut rig));

    for _ in 0..2 {
        rig.program.device.on("a", AtMostOnce, note).unwrap();
    }
    withdraw(&mut rig, ids[1]);
    assert!(is_subscribed(&mut rig));
    rig.program.device.off("a").unwrap();
    assert!(!is_subscribed(&mut rig));

    let id = rig.bind(Binding::command("a", Kind::U8));
    withdraw(&mut rig, id);
    assert!(!is_subscribed(&mut rig));
}

#[test]
fn the_response_topic_outlasts_a_handler_of_it() {
    let mut rig = Plant::connected();
    rig.program.device.on("a", AtMostOnce, note).unwrap();
    rig.program.device.set_response_topic("a").unwrap();
    rig.program.device.off("a").unwrap();
    assert!(is_subscribed(&mut rig));
}

#[test]
fn a_handler_and_a_binding_take_nothing_from_each_other() {
    let mut rig = Plant::connected();
    let quiet = SubscribeOptions { no_local: true, ..AtMostOnce.into() };
    let id = rig.program.device.on("a", quiet, note).unwrap();
    rig.bind(Binding::command("a", Kind::U8));
    let both = SubscribeOptions { qos: AtLeastOnce, ..quiet };
    assert_eq!(rig.subscription(id).unwrap().options, both);
    rig.program.device.on("a", quiet, note).unwrap();
    assert_eq!(rig.subscription(id).unwrap().options, both);
}
