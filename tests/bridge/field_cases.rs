//! What has gone wrong with other bridges. Those cases that need a broker's own routing or retained
//! messages are in `real`.

use rungmq::link::{LinkError, Stage};

use crate::rig::*;

#[test]
fn messages_queued_in_an_outage_survive_a_restart_and_an_uplink_without_a_session() {
    for setup in Setup::each() {
        let mut rig = setup.start();
        rig.upstream().go_down();
        rig.local().count("up/a", 0..500, AtLeastOnce);
        rig.settle();
        rig.local().count("up/b", 0..40, AtMostOnce);
        rig.advance_seconds(300);
        assert_eq!((rig.status().outbound.dropped, rig.told.undelivered.len()), (8, 8));

        let mut rig = rig.restart(&setup);
        rig.advance_seconds(300);
        rig.upstream().come_up();
        rig.advance_seconds(60);
        assert!(!rig.status().upstream.session_present);
        assert_eq!(rig.upstream().delivered_texts(), numbers(0..500));
    }
}

#[test]
fn a_hanging_look_up_reads_as_down_and_does_not_hold_up_the_local_side() {
    let mut rig =
        Setup::usual().with(|it| it.config.upstream.timing.connect_timeout_ms = 30_000).connected();
    rig.local().read_room = 0;
    rig.upstream().say("down/a", "held", AtLeastOnce);
    rig.settle();
    rig.upstream().opening = Ok(Stage::LookingUp);
    rig.upstream().reset_link();
    rig.advance_seconds(2);
    rig.local().read_room = usize::MAX;
    for second in 0..20 {
        rig.local().say("up/a", second.to_string(), AtLeastOnce);
        // One poll, in which no time passes, is all that the local side waits for.
        rig.poll();
        let BridgeStatus { local, upstream, outbound, inbound } = rig.status();
        assert_eq!((local.state, upstream.state), (State::Connected, State::Connecting));
        assert_eq!((outbound.held, inbound.forwarded), (second + 1, 1));
        rig.advance_seconds(1);
    }
    rig.upstream().opening = Err(LinkError::NameNotFound);
    rig.settle();
    assert_eq!(rig.status().upstream.fault, Fault::NameNotFound);

    // Each attempt hands the name to the transport anew.
    rig.upstream().come_up();
    rig.advance_seconds(10);
    assert_eq!(rig.upstream().dials.iter().filter(|(_, host)| host == "hq").count(), 3);
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..20));
}

#[test]
fn a_link_that_has_died_silently_reads_as_down() {
    let mut rig = Setup::usual().connected();
    rig.upstream().ignore(|_| true);
    rig.advance_seconds(106);
    let BridgeStatus { local, upstream, .. } = rig.status();
    assert_eq!((local.connected, upstream.connected), (true, false));
    assert_eq!(rig.told.faults, [(Side::Upstream, Fault::KeepAliveTimeout)]);
}

#[test]
fn a_two_way_mapping_is_refused_by_name_on_3_1_1() {
    let setup = Setup::of(&[Mapping::new("t/#", Both, Retain::Keep)]);
    let BridgeError { error, side, mapping, .. } =
        setup.speaking(Protocol::V311, Protocol::V5).refusal();
    assert_eq!((error, side, mapping), (Error::MappingLoops, Some(Side::Local), Some(0)));
}

#[test]
fn a_two_way_mapping_is_refused_by_name_after_a_fallback_and_never_loops() {
    let mut rig = Setup::of(&[Mapping::new("t/#", Both, Retain::Keep)]).connected();
    rig.told.mappings.clear();
    rig.upstream().speak_only_311();
    rig.upstream().reset_link();
    rig.advance_seconds(5);
    assert_eq!(rig.told.mappings, [(0, Side::Upstream, SubscriptionStatus::NotInThisVersion)]);
    assert_eq!((rig.status().inbound.mappings_refused, rig.upstream().subscribes().len()), (1, 1));

    rig.local().say("t/a", "same", AtLeastOnce);
    rig.local().say("t/a", "same", AtLeastOnce);
    rig.settle();
    assert_eq!(rig.upstream().delivered_texts(), ["same", "same"]);
    // The session still holds the subscription that was made on 5.0.
    rig.upstream().say("t/a", "same", AtLeastOnce);
    rig.settle();
    assert_eq!(rig.local().delivered, []);
    assert_eq!(rig.told.undelivered, [("t/a".into(), Obstacle::MayLoop, true)]);
}
