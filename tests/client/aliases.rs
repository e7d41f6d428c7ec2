//! Topic Aliases, which last for one connection.

use crate::rig::*;

fn naming(rig: &mut Rig) -> Vec<(String, Option<u16>)> {
    rig.broker().publishes().into_iter().map(|letter| (letter.topic, letter.alias)).collect()
}

fn aliased(topic: &str, alias: u16) -> Letter {
    Letter { alias: Some(alias), ..Letter::new(topic, "1", AtMostOnce, 0) }
}

#[test]
fn topics_get_aliases_up_to_the_brokers_maximum() {
    let mut rig = Setup::v5().stating(PropertyId::TopicAliasMaximum, 2).connected();
    ["level", "speed", "power"]
        .repeat(2)
        .iter()
        .for_each(|topic| _ = rig.send(topic, "1", AtMostOnce));
    rig.settle();
    let expected = [
        ("level", Some(1)),
        ("speed", Some(2)),
        ("power", None),
        ("", Some(1)),
        ("", Some(2)),
        ("power", None),
    ];
    assert_eq!(naming(&mut rig), expected.map(|(topic, alias)| (topic.into(), alias)));
}

#[test]
fn an_alias_in_long_disuse_moves_to_a_busy_topic() {
    let mut rig = Setup::v5().stating(PropertyId::TopicAliasMaximum, 1).connected();
    let topics = [vec!["birth"], vec!["level"; 300], vec!["birth"]].concat();
    for topic in &topics {
        rig.send(topic, "1", AtMostOnce);
        rig.settle();
    }
    assert_eq!(naming(&mut rig)[300..], [(String::new(), Some(1)), ("birth".into(), None)]);
    assert!(rig.broker().delivered.iter().map(|letter| &letter.topic).eq(topics));
}

#[test]
fn a_replay_names_its_topic_under_the_new_connections_terms() {
    for (maximum, alias) in [(4, Some(1)), (0, None)] {
        let mut rig =
            Setup::v5().persistent().stating(PropertyId::TopicAliasMaximum, 4).connected();
        rig.broker().fall_silent();
        for (topic, qos) in [("speed", AtMostOnce), ("level", AtMostOnce), ("level", AtLeastOnce)] {
            rig.send(topic, "1", qos);
        }
        rig.settle();
        rig.broker().stated = number(PropertyId::TopicAliasMaximum, maximum);
        rig.cut_and_reconnect();
        assert_eq!(naming(&mut rig)[2..], [(String::new(), Some(2)), ("level".into(), alias)]);
    }
}

#[test]
fn the_brokers_aliases_are_resolved_and_can_be_moved() {
    let mut rig = Setup::v5().connected();
    for (topic, alias) in [("level", 1), ("speed", 2), ("", 1), ("flow", 1), ("", 1), ("", 2)] {
        rig.receive(&aliased(topic, alias));
    }
    let topics: Vec<_> = rig.messages().into_iter().map(|letter| letter.topic).collect();
    assert_eq!(topics, ["level", "speed", "level", "flow", "flow", "speed"]);
}

#[test]
fn the_brokers_aliases_do_not_outlive_the_link() {
    let mut rig = Setup::v5().persistent().connected();
    rig.receive(&aliased("level", 1));
    rig.cut_and_reconnect();
    rig.receive(&aliased("", 1));
    assert_eq!((rig.messages().len(), rig.status().reason_code), (1, 0x82));
}

#[test]
fn an_alias_given_by_a_skipped_message_holds() {
    let mut rig = Setup::v5().connected();
    rig.receive(&Letter { payload: pattern(0..5000), ..aliased("level", 1) });
    rig.receive(&aliased("", 1));
    assert_eq!(rig.messages()[0].topic, "level");
}

#[test]
fn an_alias_that_an_unreadable_message_may_have_moved_is_never_trusted() {
    let mut rig = Setup::v5().connected();
    rig.receive(&aliased("level", 1));
    rig.receive(&aliased(&"t".repeat(3000), 1));
    rig.receive(&aliased("", 1));
    assert_eq!((rig.messages().len(), rig.status().reason_code), (1, 0x94));
}
