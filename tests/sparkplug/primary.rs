//! An edge node that follows a primary host.

use crate::edge::*;

fn following(brokers: &[&'static str]) -> Rig<Edge> {
    let mut setup = Setup::v5();
    setup.config.brokers =
        brokers.iter().map(|host| Address::new(host, 0)).collect::<Vec<_>>().leak();
    let mut rig = Edge::with(setup, &CONFIG);
    rig.follow(PrimaryHost::new("scada"));
    rig.go_online();
    rig
}

fn dialled(rig: &mut Rig<Edge>) -> Vec<String> {
    rig.broker().dials.iter().map(|(_, host)| host.clone()).collect()
}

#[test]
fn a_node_is_born_only_while_its_host_is_online() {
    let mut rig = following(&["a"]);
    assert!(rig.broker().filters.contains(STATE));
    rig.retained(STATE, state(false, 10));
    rig.live("spBv1.0/STATE/other", state(true, 20));
    rig.live(STATE, state(true, 9));
    rig.advance_seconds(5);
    assert_eq!((rig.phase(), rig.said()), (NodePhase::AwaitingHost, vec![]));
    rig.live(STATE, state(true, 10));
    assert_eq!(topics(&rig.said()), ["NBIRTH/plc"]);
    rig.live(STATE, state(true, 10));
    assert_eq!((rig.said(), dialled(&mut rig).len()), (vec![], 1));
}

#[test]
fn a_node_whose_host_goes_offline_dies_and_moves_to_the_next_broker() {
    let mut rig = following(&["a", "b"]);
    rig.retained(STATE, state(true, 50));
    rig.advance_seconds(600);
    rig.said();
    rig.live(STATE, state(false, 50));
    assert_eq!(topics(&rig.said()), ["NDEATH/plc"]);
    assert!(!rig.broker().is_open);
    rig.go_online();
    assert_eq!(
        (rig.phase(), dialled(&mut rig)),
        (NodePhase::AwaitingHost, vec!["a".into(), "b".into()])
    );
    // The host connected to this broker before it did to the other.
    rig.retained(STATE, state(true, 40));
    assert_eq!(rig.said()[0].named("bdSeq").datum, 1_i64.into());
}

#[test]
fn a_node_walks_the_brokers_until_it_finds_its_host() {
    let mut rig = following(&["a", "b", "c"]);
    rig.advance_until(|status| status.connects == 5);
    assert_eq!(dialled(&mut rig), ["a", "b", "c", "a", "b"]);
    rig.retained(STATE, state(true, 1));
    rig.advance_seconds(600);
    assert_eq!((rig.phase(), rig.status().connects), (NodePhase::Online, 5));
}

#[test]
fn with_one_broker_a_node_starts_over_once_and_then_waits() {
    let mut rig = following(&["a"]);
    rig.retained(STATE, state(true, 1));
    rig.broker().fall_silent();
    rig.live(STATE, state(false, 2));
    rig.advance_seconds(600);
    assert_eq!((rig.phase(), rig.status().connects), (NodePhase::AwaitingHost, 2));
}

#[test]
fn a_host_whose_clock_was_set_back_is_believed_after_the_wait() {
    let mut rig = following(&["a"]);
    rig.retained(STATE, state(false, 2000));
    rig.live(STATE, state(true, 1000));
    rig.advance_seconds(10);
    assert_eq!(rig.broker().subscribes().last().unwrap(), &[STATE]);
    rig.retained(STATE, state(true, 1000));
    assert_eq!(rig.phase(), NodePhase::Online);
}

#[test]
fn a_state_that_cannot_be_read_is_counted_and_changes_nothing() {
    let mut rig = following(&["a"]);
    rig.retained(STATE, state(true, 1));
    let texts = [
        "OFFLINE",
        r#"{"online":false}"#,
        r#"{"online":"false","timestamp":5}"#,
        r#"{"online":false,"timestamp":5"#,
    ];
    texts.iter().for_each(|text| rig.live(STATE, text));
    assert_eq!((rig.phase(), rig.refusals()), (NodePhase::Online, (4, Some(Flaw::UnsoundState))));
}
