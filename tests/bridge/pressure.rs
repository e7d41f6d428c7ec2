//! A far side that is down or slow, and sources that send more than the bridge can hold.

use std::cell::Cell;
use std::rc::Rc;

use crate::rig::*;

/// A 3.1.1 source that sends all that it has, and an upstream broker that is down.
fn flooded() -> Rig {
    let mut rig = Setup::usual().speaking(Protocol::V311, Protocol::V311).start();
    rig.local().window = usize::MAX;
    rig.upstream().go_down();
    rig.local().count("up/a", 0..500, AtLeastOnce);
    rig.settle();
    rig
}

#[test]
fn a_5_0_source_is_held_back_by_the_receive_maximum() {
    let mut rig = Setup::usual().start();
    rig.upstream().go_down();
    rig.local().count("up/a", 0..500, AtLeastOnce);
    rig.advance_seconds(600);
    assert_eq!(rig.status().outbound, Traffic { held: 32, ..Traffic::default() });
    rig.upstream().come_up();
    rig.advance_seconds(60);
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..500));
    assert_eq!(rig.status().local.connects, 1);
}

#[test]
fn what_finds_no_room_is_declined_and_fetched_again_in_order() {
    let mut rig = flooded();
    let Traffic { held, declined, unanswered, .. } = rig.status().outbound;
    assert_eq!((held, declined, unanswered), (64, 436, 436));
    rig.upstream().come_up();
    rig.advance_seconds(5);
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..500));
    assert_eq!(rig.local().acknowledged_texts(), numbers(0..500));
    // Each link was left with a DISCONNECT, so no Will was published.
    let leaves = rig.local().pick(|packet| matches!(packet, Sent::Disconnect(..)).then_some(()));
    assert!(!leaves.is_empty());
    assert_eq!(leaves.len() as u32, rig.status().local.reconnects);
    assert!(rig.told.finished.is_empty() && rig.told.undelivered.is_empty());
}

#[test]
fn a_flood_waits_in_its_link_while_the_far_side_makes_room() {
    let mut rig = Setup::usual().speaking(Protocol::V311, Protocol::V311).connected();
    (rig.local().window, rig.upstream().read_room) = (usize::MAX, 0);
    rig.local().reset_link();
    rig.advance_seconds(5);
    rig.local().count("up/a", 0..500, AtLeastOnce);
    rig.settle();
    assert!(rig.status().outbound.is_paused);
    while rig.local().owed() > 0 {
        // Twenty acknowledgements in each round trip.
        rig.sleep(100);
        rig.upstream().read_room = 80;
        rig.settle();
    }
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..500));
    assert_eq!((rig.status().outbound.declined, rig.status().local.connects), (0, 2));
}

#[test]
fn a_pause_ends_soon_or_when_the_other_direction_needs_the_link() {
    for needs_link in [false, true] {
        let mut rig = Setup::usual().speaking(Protocol::V311, Protocol::V311).start();
        rig.local().window = usize::MAX;
        rig.upstream().fall_silent();
        rig.settle();
        rig.local().count("up/a", 0..100, AtLeastOnce);
        rig.settle();
        assert!(rig.status().outbound.is_paused);
        rig.upstream().count("down/a", 0..needs_link.into(), AtLeastOnce);
        rig.advance_seconds(if needs_link { 0 } else { 2 });
        assert_eq!((rig.status().outbound.declined, rig.upstream().owed()), (36, 0));
    }
}

#[test]
fn a_full_direction_keeps_its_source_alive() {
    let mut rig = flooded();
    rig.advance_seconds(3600);
    assert!(rig.local().ping_times().len() >= 60);
    assert_eq!((rig.status().local.connects, rig.status().local.fault), (1, Fault::None));
}

#[test]
fn a_full_direction_does_not_hold_up_the_other() {
    let mut rig = flooded();
    rig.upstream().fall_silent();
    rig.upstream().come_up();
    rig.advance_seconds(5);
    rig.upstream().count("down/a", 0..200, AtLeastOnce);
    rig.settle();
    assert_eq!(rig.local().delivered_texts(), numbers(0..200));
    assert_eq!((rig.upstream().owed(), rig.local().owed()), (0, 500));
}

#[test]
fn large_messages_that_fill_the_bytes_are_declined_too() {
    let mut rig = Setup::usual().start();
    rig.upstream().go_down();
    for number in 0..10 {
        rig.local().say(
            "up/a",
            vec![number; if number % 2 == 0 { 20_000 } else { 1 }],
            ExactlyOnce,
        );
    }
    rig.settle();
    assert_eq!(rig.status().outbound.held, 2);
    rig.upstream().come_up();
    rig.advance_seconds(5);
    assert!(rig.upstream().delivered.iter().map(|letter| letter.payload[0]).eq(0..10));
}

#[test]
fn qos_0_takes_at_most_half_of_the_room_and_the_rest_is_counted() {
    let mut rig = Setup::usual().start();
    rig.upstream().go_down();
    rig.settle();
    rig.local().count("up/a", 0..50, AtMostOnce);
    rig.local().count("up/a", 50..82, AtLeastOnce);
    rig.settle();
    let Traffic { held, dropped, declined, last_obstacle, .. } = rig.status().outbound;
    assert_eq!((held, dropped, declined, last_obstacle), (64, 18, 0, Obstacle::NoRoom as u8));
    assert_eq!(rig.told.undelivered, vec![("up/a".into(), Obstacle::NoRoom, false); 18]);
    rig.upstream().come_up();
    rig.advance_seconds(5);
    assert_eq!(rig.upstream().delivered_texts(), [numbers(0..32), numbers(50..82)].concat());
}

#[test]
fn qos_0_flows_past_messages_that_await_their_acknowledgement() {
    let mut rig = Setup::usual().connected();
    rig.upstream().ignore(|packet| matches!(packet, Sent::Publish(letter) if letter.id > 0));
    rig.local().count("up/a", 0..32, AtLeastOnce);
    rig.local().count("up/b", 0..500, AtMostOnce);
    rig.settle();
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..500));
}

#[test]
fn a_burst_at_qos_0_is_not_dropped_while_the_far_side_takes_anything() {
    let mut rig = Setup::usual()
        .with(|it| it.config.upstream.budget.packets = 2)
        .with(|it| it.limits.send_buffer = 128)
        .connected();
    rig.local().count("up/a", 0..2000, AtMostOnce);
    rig.settle();
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..2000));
}

#[test]
fn one_poll_takes_no_more_than_its_budget() {
    let mut rig = Setup::usual().with(|it| it.config.local.budget.packets = 4).connected();
    rig.local().count("up/a", 0..20, AtLeastOnce);
    assert!(rig.poll().has_more());
    assert_eq!(rig.upstream().delivered_texts(), numbers(0..4));
}

/// Has a broker take two messages at a time. At a third it takes no more on that link, and notes when.
fn run_short_of_room(peer: &mut Peer) -> Rc<Cell<Option<u64>>> {
    let (refused_at, mut last_two) = (Rc::new(Cell::new(None)), [None; 2]);
    let refusal = refused_at.clone();
    peer.script(move |arrival| {
        let (Sent::Publish(_), at) = (&arrival.packet, Some(arrival.at)) else {
            return Reply::Usual;
        };
        refusal.set(refusal.get().or(at.filter(|_| last_two[0] == at)));
        last_two = [last_two[1], at];
        if refusal.get().is_some() { Reply::Nothing } else { Reply::Usual }
    });
    refused_at
}

#[test]
fn two_brokers_that_close_the_link_on_each_burst_are_relieved_by_a_trickle() {
    let setup = Setup::usual().speaking(Protocol::V311, Protocol::V311);
    let mut rig = setup.with(|it| it.limits.messages = 8).connected();
    let sides: [fn(&mut Rig) -> &mut Peer; 2] = [Rig::local, Rig::upstream];
    let refusals = sides.map(|side| run_short_of_room(side(&mut rig)));
    rig.local().count("up/a", 0..50, AtLeastOnce);
    rig.upstream().count("down/a", 0..50, AtLeastOnce);
    for _ in 0..3600 {
        rig.advance_seconds(1);
        for (side, refused_at) in sides.iter().zip(&refusals) {
            let peer = side(&mut rig);
            if refused_at.get().is_some_and(|at| peer.now - at >= 3000) {
                refused_at.set(None);
                peer.reset_link();
            }
        }
    }
    for side in sides {
        let peer = side(&mut rig);
        assert_eq!((first_copies(peer.delivered_texts()), peer.owed()), (numbers(0..50), 0));
    }

    // Once there is room, bursts cross at once again.
    rig.upstream().behave();
    rig.local().count("up/a", 0..32, AtLeastOnce);
    rig.advance_seconds(60);
    rig.local().count("up/a", 0..8, AtLeastOnce);
    rig.settle();
    assert_eq!(rig.local().owed(), 0);
}
