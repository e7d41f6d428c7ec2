//! An edge node's connections: its Will, its bdSeq, and leaving.

use rungmq::link::{LinkError, Stage};

use crate::edge::*;

#[test]
fn a_node_connects_cleanly_with_its_death_as_the_will() {
    for setup in Setup::each() {
        let mut rig = Edge::with(setup, &CONFIG);
        rig.born();
        let (connect, [will]) = (rig.broker().connects()[0], &rig.wills()[..]) else { panic!() };
        assert!(connect.clean_start && !connect.properties.has(PropertyId::SessionExpiryInterval));
        assert_eq!((&*will.topic, will.qos, will.retain), ("NDEATH/plc", AtLeastOnce, false));
        assert_eq!((will.seq, will.values()), (None, vec![0_i64.into()]));
        assert_eq!(will.metrics[0].name, "bdSeq");
    }
}

#[test]
fn a_session_that_outlives_its_connection_is_refused() {
    let mut lasting = Setup::v5();
    lasting.config.session_expiry_s = Some(60);
    for setup in [Setup::v311().persistent(), lasting] {
        let error = Edge::build(setup, &NodeLimits::DEFAULT, &CONFIG).err().unwrap().error;
        assert_eq!(error, Error::SessionNotClean);
    }
}

#[test]
fn a_client_that_has_connected_without_the_will_is_refused() {
    let (mut rig, limits) = (Setup::v5().connected(), NodeLimits::DEFAULT);
    let node = Node::new(block(Node::memory_size(&limits)), &limits, &CONFIG, &mut rig);
    assert_eq!(node.err().unwrap().error, Error::NotNow);
}

#[test]
fn a_will_is_never_taken_from_another() {
    let (mut rig, limits) = (Edge::idle(), NodeLimits::DEFAULT);
    let node = Node::new(block(Node::memory_size(&limits)), &limits, &CONFIG, &mut rig);
    let (limits, config) = (HostLimits::DEFAULT, HostConfig::new("scada"));
    let host = Host::new(block(Host::memory_size(&limits)), &limits, &config, &mut rig);
    assert_eq!([node.err(), host.err()].map(|it| it.unwrap().error), [Error::NotNow; 2]);
}

#[test]
fn a_node_that_is_refused_leaves_no_will() {
    let (mut setup, limits) = (Setup::v5(), NodeLimits::DEFAULT);
    setup.limits.subscriptions = 1;
    let mut rig = setup.build().unwrap();
    let node = Node::new(block(Node::memory_size(&limits)), &limits, &CONFIG, &mut rig);
    assert_eq!((node.err().unwrap().error, rig.has_will()), (Error::TableFull, false));
}

#[test]
fn no_birth_precedes_the_subscription_to_commands() {
    let mut rig = Edge::idle();
    rig.broker().ignore(|packet| matches!(packet, Sent::Subscribe { .. }));
    rig.go_online();
    assert_eq!((rig.phase(), rig.said()), (NodePhase::Subscribing, vec![]));
    let Sent::Subscribe { id, filters, .. } = rig.broker().last_packet() else { panic!() };
    let wanted = ["spBv1.0/plant/NCMD/plc", "spBv1.0/plant/DCMD/plc/+"];
    assert_eq!(filters, wanted.map(|filter| (filter.into(), 1)));
    rig.hear(&suback(Version::V5, id, &[1, 0x87]));
    assert_eq!(topics(&rig.said()), ["NBIRTH/plc"]);
    assert!(rig.node().status().is_deaf);
}

#[test]
fn nothing_of_an_old_connection_precedes_the_next_birth() {
    let mut setup = Setup::v5();
    setup.limits.send_buffer = 256;
    let mut rig = Edge::with(setup, &CONFIG);
    let tank = rig.born();
    rig.broker().write_room = 0;
    for speed in 0..30_i16 {
        rig.set(tank.speed, speed);
        rig.advance(20);
    }
    rig.cut_link();
    rig.broker().write_room = usize::MAX;
    rig.go_online();
    assert_eq!(topics(&rig.said()), ["NBIRTH/plc", "DBIRTH/plc/pump"]);
}

#[test]
fn an_attempt_that_sends_no_connect_uses_no_number() {
    let mut rig = Edge::idle();
    rig.born();
    rig.broker().opening = Err(LinkError::Refused);
    rig.cut_link();
    rig.advance_seconds(100);
    rig.broker().opening = Ok(Stage::Open);
    rig.broker().script(|_| Reply::Close(vec![]));
    rig.advance_until(|status| status.fault == Fault::LinkClosed);
    rig.broker().behave();
    rig.go_online();
    let numbers: Vec<_> = rig.wills().iter().map(|will| will.metrics[0].datum).collect();
    assert_eq!(numbers, [0_i64, 1, 2].map(Datum::from));
}

#[test]
fn a_node_that_finishes_sends_its_last_data_and_its_death() {
    for (setup, reason) in Setup::each().into_iter().zip([ReasonCode::SUCCESS, ReasonCode(4)]) {
        let mut rig = Edge::with(setup, &CONFIG);
        let tank = rig.born();
        rig.set(tank.level, 1_f32);
        rig.finish_node(5000);
        let said = rig.said();
        assert_eq!(topics(&said), ["NDATA/plc", "NDEATH/plc"]);
        assert_eq!((said[1].seq, said[1].values()), (None, vec![0_i64.into()]));
        assert_eq!(rig.broker().last_packet(), Sent::Disconnect(reason, Properties::NONE));
        assert!(rig.status().safe_to_sleep && rig.now() == 0);
        rig.go_online();
        assert_eq!(rig.said()[0].named("bdSeq").datum, 1_i64.into());
    }
}

#[test]
fn a_finish_waits_for_the_birth_and_keeps_its_deadline_without_a_broker() {
    let mut rig = Edge::idle();
    rig.connect();
    rig.finish_node(5000);
    assert_eq!(topics(&rig.said()), ["NBIRTH/plc", "NDEATH/plc"]);
    rig.broker().opening = Ok(Stage::Connecting);
    rig.connect();
    rig.finish_node(5000);
    rig.advance(5000);
    assert!(rig.status().safe_to_sleep);
}

#[test]
fn a_finish_that_is_called_off_brings_a_new_connection_and_birth() {
    let mut rig = Edge::idle();
    rig.born();
    rig.broker().fall_silent();
    rig.finish_node(5000);
    assert_eq!(rig.phase(), NodePhase::Leaving);
    rig.broker().behave();
    rig.connect();
    rig.advance_seconds(5);
    assert_eq!(rig.said()[0].named("bdSeq").datum, 1_i64.into());
}

#[test]
fn a_dead_node_is_not_born_on_the_connection_that_drains_other_messages() {
    let mut rig = Edge::with(Setup::v311(), &CONFIG);
    rig.born();
    rig.broker().fall_silent();
    rig.finish_node(60_000);
    rig.settle();
    rig.broker().reset_link();
    rig.broker().behave();
    rig.send("spBv1.0/plant/other", payload(None, &[]), AtLeastOnce);
    rig.advance_until(|status| status.safe_to_sleep);
    assert_eq!(topics(&rig.said()), ["other"]);
}
