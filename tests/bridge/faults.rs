//! Links that drop, sessions that are lost, and brokers that fall silent.

use crate::rig::*;

/// Five messages in flight behind a window of three, of which the far side has taken none.
fn stuck(setup: Setup) -> Rig {
    let mut rig = setup.with(|it| it.config.upstream.broker_limits.in_flight = 3).connected();
    rig.upstream().fall_silent();
    rig.local().count("up/a", 0..5, AtLeastOnce);
    rig.settle();
    assert_eq!(rig.upstream().publishes().len(), 3);
    rig.upstream().behave();
    rig
}

#[track_caller]
fn all_five_cross(mut rig: Rig, resent: u32) {
    rig.advance_seconds(200);
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..5));
    assert_eq!(rig.local().acknowledged_texts(), numbers(0..5));
    assert_eq!(rig.status().outbound, Traffic { forwarded: 5, resent, ..Traffic::default() });
    assert_eq!(rig.told.outcomes, []);
}

#[test]
fn what_a_dropped_link_leaves_unanswered_is_replayed_in_the_session() {
    for mut rig in Setup::each().map(stuck) {
        rig.upstream().reset_link();
        all_five_cross(rig, 0);
    }
}

#[test]
fn what_concludes_link_lost_is_sent_again_ahead_of_the_rest() {
    for setup in Setup::each() {
        let mut rig = stuck(setup.with(|it| it.config.upstream.clean_start = true));
        rig.upstream().reset_link();
        all_five_cross(rig, 3);
    }
}

#[test]
fn what_concludes_session_lost_is_sent_again_ahead_of_the_rest() {
    for mut rig in Setup::each().map(stuck) {
        rig.upstream().has_session = false;
        rig.upstream().reset_link();
        all_five_cross(rig, 3);
    }
}

#[test]
fn what_concludes_ack_timeout_is_sent_again_ahead_of_the_rest() {
    for rig in Setup::each().map(stuck) {
        all_five_cross(rig, 3);
    }
}

#[test]
fn a_topic_ends_on_its_last_value_when_an_earlier_one_is_sent_again() {
    let mut rig = Setup::usual().connected();
    rig.upstream().ignore(|packet| matches!(packet, Sent::Publish(letter) if letter.text() == "0"));
    rig.local().count("up/a", 0..2, AtLeastOnce);
    rig.settle();
    rig.upstream().behave();
    rig.advance_seconds(61);
    assert_eq!(rig.upstream().delivered_texts(), ["1", "0", "1"]);
    assert_eq!(rig.local().acknowledged_texts(), ["0", "1"]);
}

#[test]
fn a_qos_2_message_crosses_once_however_often_its_source_reconnects() {
    for setup in Setup::each() {
        let mut rig = setup.start();
        rig.upstream().go_down();
        rig.local().count("up/a", 0..5, ExactlyOnce);
        for _ in 0..3 {
            rig.advance_seconds(70);
            rig.local().reset_link();
        }
        rig.upstream().come_up();
        rig.advance_seconds(70);
        assert_eq!(rig.upstream().delivered_texts(), numbers(0..5));
        assert_eq!(rig.local().acknowledged_texts(), numbers(0..5));
    }
}

#[test]
fn a_qos_2_identifier_that_a_crash_left_in_the_session_swallows_no_message() {
    let setup = Setup::usual();
    let mut rig = setup.connected();
    rig.upstream().ignore(|packet| matches!(packet, Sent::Ack(PUBREL, _)));
    rig.local().say("up/a", "before", ExactlyOnce);
    rig.settle();
    rig.upstream().behave();

    // Enough to come round to every identifier.
    let mut rig = rig.restart(&setup);
    rig.local().count("up/a", 0..300, ExactlyOnce);
    rig.settle();
    assert_eq!(rig.upstream().delivered_texts()[2..], numbers(0..300));
}

#[test]
fn what_the_bridge_holds_still_crosses_when_its_source_is_gone() {
    let mut rig = Setup::usual().start();
    rig.upstream().go_down();
    rig.local().count("up/a", 0..5, AtLeastOnce);
    rig.settle();
    rig.local().go_down();
    rig.upstream().come_up();
    rig.advance_seconds(5);
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..5));
    assert!(!rig.status().local.connected && rig.status().upstream.connected);
}

#[test]
fn a_retained_qos_0_message_that_a_link_takes_with_it_is_reported_and_not_repeated() {
    let mut rig = Setup::usual().connected();
    rig.upstream().write_room = 0;
    rig.local().retain("up/a", "1", AtMostOnce);
    rig.settle();
    rig.upstream().write_room = usize::MAX;
    rig.upstream().reset_link();
    rig.advance_seconds(5);
    assert_eq!(rig.told.undelivered, [("up/a".into(), Obstacle::LinkLost, false)]);
    assert_eq!(rig.upstream().delivered, []);
}

#[test]
fn qos_0_messages_that_wait_out_a_dropped_link_keep_their_order() {
    let mut rig = Setup::usual().with(|it| it.limits.send_buffer = 256).connected();
    let say = |rig: &mut Rig, number| rig.local().say("up/a", [number; 150], AtMostOnce);
    rig.upstream().go_down();
    rig.settle();
    (1..=2).for_each(|number| say(&mut rig, number));
    rig.upstream().come_up();
    rig.upstream().write_room = 100;
    rig.advance_seconds(5);
    say(&mut rig, 3);
    rig.settle();
    rig.upstream().reset_link();
    rig.upstream().write_room = usize::MAX;
    rig.advance_seconds(10);
    assert_eq!(rig.upstream().delivered.iter().map(|it| it.payload[0]).collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn the_bridge_fails_over_to_the_next_upstream_address() {
    let nodes = const { &[Address::new("hq-1", 0), Address::new("hq-2", 0)] };
    let mut rig = stuck(Setup::usual().with(|it| it.config.upstream.brokers = nodes));
    rig.upstream().go_down();
    while rig.status().upstream.broker == 0 {
        rig.advance_seconds(1);
    }
    rig.upstream().come_up();
    rig.advance_seconds(10);
    assert_eq!(rig.upstream().dials.last().unwrap().1, "hq-2");
    all_five_cross(rig, 0);
}
