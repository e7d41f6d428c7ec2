//! Which topics cross and under which names, and the configurations that are refused.

use crate::rig::*;

const fn plain(filter: &'static str, direction: Direction) -> Mapping<'static> {
    Mapping::new(filter, direction, Retain::Strip)
}

fn topics(peer: &Peer) -> Vec<&str> {
    peer.delivered.iter().map(|letter| &*letter.topic).collect()
}

#[test]
fn prefixes_are_exchanged_in_each_direction() {
    let mut rig = Setup::of(&[
        plain("+/level", Both).with_prefixes("line/", "sites/7/"),
        plain("", Out).with_prefixes("$SYS/broker/uptime", "uptime/7"),
    ])
    .connected();
    assert_eq!(rig.local().subscribes(), [["line/+/level", "$SYS/broker/uptime"]]);
    assert_eq!(rig.upstream().subscribes(), [["sites/7/+/level"]]);
    rig.local().say("line/tank/level", "1", AtLeastOnce);
    rig.local().say("$SYS/broker/uptime", "1", AtLeastOnce);
    rig.upstream().say("sites/7/silo/level", "2", AtLeastOnce);
    rig.settle();
    assert_eq!(topics(rig.upstream()), ["sites/7/tank/level", "uptime/7"]);
    assert_eq!(topics(rig.local()), ["line/silo/level"]);
}

#[test]
fn a_topic_that_no_mapping_takes_is_acknowledged_and_reported() {
    let mut rig = Setup::of(&[plain("#", In).with_prefixes("", "sites/7/")]).connected();
    let strays = ["old/topic", "sites/7", "sites/7/", "sites/7/$SYS/broker"];
    strays.iter().for_each(|topic| rig.upstream().say(topic, "1", AtLeastOnce));
    rig.settle();
    assert_eq!(rig.told.undelivered, strays.map(|topic| (topic.into(), Obstacle::Unmapped, false)));
    assert_eq!((rig.local().delivered.len(), rig.upstream().owed()), (0, 0));
}

#[test]
fn a_subtree_takes_its_root_and_not_a_longer_name() {
    let mut rig = Setup::of(&[plain("up/#", Out), plain("+/b/#", In)]).connected();
    for topic in ["up", "up/", "upper/a", "a/b/c", "a/bc"] {
        rig.local().say(topic, "1", AtLeastOnce);
        rig.upstream().say(topic, "1", AtLeastOnce);
    }
    rig.settle();
    assert_eq!(topics(rig.upstream()), ["up", "up/"]);
    assert_eq!(topics(rig.local()), ["a/b/c"]);
}

#[test]
fn a_message_capped_to_qos_0_is_acknowledged_once_the_link_has_taken_it() {
    let mut rig = Setup::of(&[plain("#", Out).up_to(AtMostOnce)]).connected();
    rig.upstream().write_room = 0;
    rig.local().say("a", "1", AtLeastOnce);
    rig.settle();
    assert_eq!(rig.local().owed(), 1);
    rig.upstream().write_room = usize::MAX;
    rig.settle();
    assert_eq!((rig.upstream().delivered[0].qos, rig.local().owed()), (AtMostOnce, 0));
}

#[test]
fn a_faulty_mapping_is_refused_by_its_place() {
    for (mapping, error) in [
        (plain("a/#/b", Out), Error::InvalidFilter),
        (plain("", Out), Error::InvalidFilter),
        (plain("#", Out).with_prefixes("a/", "no-slash"), Error::InvalidFilter),
        (plain("$share/group/a", In), Error::InvalidFilter),
        (plain("#", Out).with_prefixes("a/+/", ""), Error::InvalidTopic),
        (plain("a".repeat(1025).leak(), Out), Error::TableFull),
        (plain("+/b", Both), Error::MappingsOverlap),
    ] {
        let refusal = Setup::of(&[plain("first/#", Out), mapping]).refusal();
        assert_eq!((refusal.error, refusal.mapping), (error, Some(1)), "{mapping:?}");
    }
}

#[test]
fn mappings_that_loop_between_them_are_refused_on_a_3_1_1_side() {
    let out = plain("#", Out).with_prefixes("a/", "x/");
    for mappings in [[out, plain("x/+", In)], [plain("x/+", In), out]] {
        let setup = Setup::of(&mappings);
        setup.speaking(Protocol::V311, Protocol::V5).connected();
        let refusal = setup.speaking(Protocol::V5, Protocol::V311).refusal();
        assert_eq!(refusal.error, Error::MappingLoops);
        assert_eq!(mappings[refusal.mapping.unwrap()].direction, In);
        assert!(refusal.to_string().contains(": upstream side: The mapping would bring back"));
    }
}

#[test]
fn a_faulty_configuration_is_refused_by_name() {
    let refusal = |change: fn(&mut Setup)| {
        let BridgeError { error, side, .. } = Setup::usual().with(change).refusal();
        (error, side)
    };
    assert_eq!(refusal(|it| it.config.mappings = &[]), (Error::InvalidArgument, None));
    assert_eq!(refusal(|it| it.limits.messages = 1), (Error::InvalidArgument, None));
    assert_eq!(refusal(|it| it.limits.mappings = 1), (Error::TableFull, None));
    assert_eq!(
        refusal(|it| it.config.local.client_id = ""),
        (Error::InvalidArgument, Some(Side::Local))
    );
    assert_eq!(
        refusal(|it| it.config.upstream.brokers = &[]),
        (Error::InvalidArgument, Some(Side::Upstream))
    );
}

#[test]
fn the_stated_memory_is_enough_wherever_it_starts_and_less_is_refused() {
    let Setup { limits, config } =
        Setup::usual().with(|it| (it.limits.mappings, it.limits.mapping_bytes) = (2, 10));
    let size = limits.memory_size();
    let make = |block| Bridge::new(block, &limits, &config, Peer::new(), Peer::new()).err();
    for start in 0..8 {
        assert_eq!(make(&mut memory(size + start)[start..]), None);
    }
    let refusal = make(memory(size - 1)).unwrap();
    assert_eq!((refusal.error, refusal.needed_bytes), (Error::MemoryTooSmall, size));
}

#[test]
fn each_of_many_mappings_takes_its_own_topics_from_its_own_side() {
    let prefixes: Vec<&str> = (0..40).map(|number| &*format!("{number}/").leak()).collect();
    let mapping = |(number, prefix)| {
        plain(["#", "+/level", "tank/level"][number % 3], [Out, In][number % 2])
            .with_prefixes(prefix, prefix)
    };
    let mappings: Vec<_> = prefixes.iter().copied().enumerate().map(mapping).collect();
    let mut rig = Setup::of(&mappings).with(|it| it.limits.mappings = 40).connected();
    let all: Vec<_> = prefixes.iter().map(|prefix| format!("{prefix}tank/level")).collect();
    for topic in &all {
        rig.local().say(topic, "1", AtLeastOnce);
        rig.upstream().say(topic, "1", AtLeastOnce);
        rig.settle();
    }
    assert!(topics(rig.upstream()).into_iter().eq(all.iter().step_by(2)));
    assert!(topics(rig.local()).into_iter().eq(all.iter().skip(1).step_by(2)));
}
