//! The broker with a large site's worth of clients and messages, on links in memory.

#![allow(missing_docs)]

#[path = "../../bench/rust/src/crowd.rs"]
mod crowd;

use crowd::{Crowd, PING, command_topic, publish, subscribe};
use rungmq::broker::{Limits, Open};

#[test]
fn a_quarter_of_a_million_connections_hold_a_million_subscriptions() {
    let mut crowd = Crowd::default();
    let (sender, devices) = (crowd.join("sender", &[]), crowd.add_devices(0..250_000));
    let status = crowd.hub.status();
    assert_eq!((status.clients, status.subscriptions), (250_001, 1_000_000));

    let mut reached_by = |topic: &str| {
        let mut reached = Vec::new();
        crowd.send(sender, &publish(topic, b"go", false));
        crowd.turn(|link, _, _| reached.push(link));
        reached
    };
    for number in (0..250_000).step_by(997) {
        assert_eq!(reached_by(&command_topic(number)), [devices[number]]);
        assert_eq!(reached_by(&format!("site/{number}/alarm")), [devices[number]]);
    }
    assert_eq!(reached_by("line/2499/state"), devices[249_900..]);

    devices.iter().for_each(|&link| crowd.hub.remove(link, &mut Open));
    let status = crowd.hub.status();
    assert_eq!((status.sessions, status.subscriptions, status.messages), (1, 0, 0));
}

#[test]
fn a_million_retained_messages_replay_while_another_client_is_served_in_every_turn() {
    let mut crowd = Crowd::default();
    let (reader, other) = (crowd.join("reader", &[]), crowd.join("other", &[]));
    crowd.retain(1_000_000);
    for (filter, matches) in [("#", 1_000_000), ("+/+/+/none", 0)] {
        let (mut next, mut turns) = (0_u32, 0);
        crowd.send(reader, &subscribe(filter));
        while crowd.hub.status().waiting > 0 {
            assert!(crowd.hub.status().waiting <= Limits::SERVER.budget.into());
            let mut is_answered = false;
            crowd.send(other, &PING);
            crowd.turn(|link, first, body| {
                is_answered |= link == other;
                if first == 0x31 {
                    assert!(body.ends_with(&next.to_be_bytes()));
                    next += 1;
                }
            });
            assert!(is_answered);
            turns += 1;
        }
        assert_eq!(next, matches);
        assert!(turns >= 30, "a million steps took only {turns} turns");
    }
}
