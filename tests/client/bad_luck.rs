//! Faults that come together, or at the worst moment.

use crate::rig::*;

#[test]
fn a_long_message_behind_a_recalled_one_is_acknowledged_on_the_next_link() {
    let mut rig = Setup::v311().idle();
    rig.send("a", "small", AtLeastOnce);
    rig.send("b", pattern(0..5000), AtLeastOnce);
    rig.broker().script(|_| Reply::Nothing);
    rig.connect();
    rig.advance(10);
    // CONNACK, and the link is gone before the client can write.
    rig.broker().send(&connack(Version::V311, false, 0, Properties::NONE));
    rig.broker().write_room = 0;
    rig.advance(10);
    rig.cut_link();
    rig.broker().write_room = usize::MAX;
    rig.broker().behave();
    rig.advance_seconds(120);
    let wire: Vec<_> =
        rig.broker().publishes().iter().map(|it| (it.payload.len(), it.id, it.dup)).collect();
    assert_eq!(rig.outcomes(), [Outcome::Acknowledged; 2], "{wire:?}");
}

#[test]
fn a_request_waits_for_a_subscription_that_follows_an_unanswered_unsubscribe() {
    let mut rig = Setup::v5().connected();
    rig.subscribe("reply", AtLeastOnce).unwrap();
    rig.settle();
    rig.broker().read_room = 0; // The UNSUBACK is on its way.
    rig.unsubscribe("reply").unwrap();
    rig.settle();
    rig.subscribe("reply", AtLeastOnce).unwrap();
    rig.send("request", "x", AtLeastOnce);
    rig.settle();
    assert!(rig.broker().delivered.is_empty());
    rig.broker().read_room = usize::MAX;
    rig.settle();
    assert!(rig.broker().filters.contains("reply"));
    assert_eq!(rig.broker().delivered_texts(), ["x"]);
}

fn bad_links(rig: &mut Rig, count: usize) {
    for _ in 0..count {
        rig.broker().ignore(|packet| !matches!(packet, Sent::Connect(..)));
        rig.go_online();
        rig.advance(200);
        rig.cut_link();
    }
    rig.broker().behave();
}

#[test]
fn a_filter_outlives_a_broker_that_crashes_five_times_on_starting() {
    let mut rig = Setup::v311().idle();
    let id = rig.subscribe("commands/#", AtLeastOnce).unwrap();
    bad_links(&mut rig, 5);
    rig.advance_seconds(60);
    assert!(rig.is_connected());
    assert_eq!(rig.standing(id), SubscriptionStatus::Granted);
}

#[test]
fn a_persistent_backlog_outlives_links_that_die_before_the_write() {
    let mut rig = Setup::v311().persistent().connected();
    rig.cut_link();
    for text in ["1", "2", "3"] {
        rig.send("t", text, AtLeastOnce);
    }
    for _ in 0..15 {
        rig.broker().script(|_| Reply::Quietly);
        rig.advance_until(|status| status.state == State::AwaitingConnAck);
        rig.broker().write_room = 0;
        rig.hear(&connack(Version::V311, true, 0, Properties::NONE));
        rig.cut_link();
        rig.broker().write_room = usize::MAX;
    }
    rig.broker().behave();
    rig.advance_seconds(200);
    let seen = rig.broker().publishes().len();
    assert_eq!(rig.outcomes(), [Outcome::Acknowledged; 3], "{seen} reached the broker");
}

#[test]
fn an_identifier_held_for_one_broker_swallows_nothing_from_another() {
    let mut setup = Setup::v311().persistent();
    setup.config.brokers = const { &[Address::new("a", 0), Address::new("b", 0)] };
    let mut rig = setup.connected();
    rig.broker().ignore(|packet| matches!(packet, Sent::Ack(PUBREC, _)));
    rig.receive(&Letter::new("t", "from a", ExactlyOnce, 7));
    rig.broker().opening = Err(link::LinkError::Refused);
    rig.cut_link();
    while rig.broker().dials.len() < 2 {
        rig.advance(100);
    }
    rig.broker().opening = Ok(link::Stage::Open);
    rig.broker().behave();
    rig.go_online();
    assert_eq!(rig.broker().dials.last().unwrap().1, "b");
    rig.advance_seconds(3600);
    rig.receive(&Letter::new("t", "from b", ExactlyOnce, 7));
    assert_eq!(rig.message_texts(), ["from a", "from b"]);
}

#[test]
fn a_step_back_of_the_clock_doubles_nothing() {
    let mut rig = Setup::v5().connected();
    rig.broker().script(|each| {
        if matches!(each.packet, Sent::Publish(_)) { Reply::Quietly } else { Reply::Usual }
    });
    rig.sleep(1000);
    rig.send("t", "once", ExactlyOnce);
    rig.settle();
    rig.broker().now -= 1;
    rig.send("u", "other", AtMostOnce);
    rig.settle();
    rig.sleep(100);
    rig.cut_and_reconnect();
    assert_eq!(rig.broker().delivered_texts(), ["once", "other"]);
}

#[test]
fn a_persistent_backlog_outlives_a_broker_that_keeps_crashing() {
    let mut rig = Setup::v311().persistent().connected();
    rig.cut_link();
    for text in ["1", "2", "3"] {
        rig.send("t", text, AtLeastOnce);
    }
    bad_links(&mut rig, 15);
    rig.advance_seconds(200);
    assert_eq!(rig.outcomes(), [Outcome::Acknowledged; 3]);
}

#[test]
fn a_backlog_that_is_pulled_slowly_keeps_the_link() {
    let mut setup = Setup::v311();
    (setup.config.budget.packets, setup.config.keep_alive_s, setup.pulls) = (4, 10, true);
    let mut rig = setup.connected();
    for number in 0..200 {
        rig.broker().deliver(&Letter::new("a", number.to_string(), AtMostOnce, 0));
    }
    for _ in 0..60 {
        rig.sleep(1000);
        rig.poll();
    }
    assert_eq!((rig.messages().len(), rig.endings()), (200, vec![]));
}
