//! Finds how much an empty broker can take of each thing, since its status does not show them all.

use crate::rig::*;

/// The longest text that is taken.
fn longest(is_taken: impl Fn(&str) -> bool) -> usize {
    (1..200).collect::<Vec<_>>().partition_point(|&len| is_taken(&"x".repeat(len)))
}

pub fn measure(rig: &Rig) -> Vec<usize> {
    (0..9).for_each(|it| rig.retain(&format!("n/{}/{}", it / 3, it % 3), "", Q0));
    let is_accepted = |hello: Hello| {
        let peer = hello.send();
        let answer = peer.next();
        peer.leave();
        answer.as_deref() == Some("CONNACK")
    };
    let is_subscribed = |filter: &str| {
        host!(rig, |host| host.subscribe(filter, Q0).and_then(|()| host.unsubscribe(filter)))
            .is_ok()
    };
    let is_retained = |topic: &str| {
        let result = rig.try_publish(message(topic, "x", Q1).retained());
        rig.retain(topic, "", Q0);
        result.is_ok()
    };
    let has_alias = |topic: &str| {
        let peer = rig.client("probe");
        let heard = peer.post(Letter { alias: Some(1), ..Letter::new(topic, "", Q0, 0) }).heard();
        peer.leave();
        heard.is_empty()
    };
    // Eight identifiers go with each message, so that those run out first.
    let peer = rig.client("probe");
    for filter in ["a/b", "a/+", "+/b", "+/+", "#", "a/#", "+/#", "a/b/#"] {
        peer.send(peer.subscribe_packet(&[(filter, 1)], 1));
    }
    let tagged = (0..100).take_while(|_| rig.try_publish(message("a/b", "", Q1)).is_ok()).count();
    peer.leave();
    let room = vec![
        tagged,
        longest(|name| is_accepted(rig.hello(name))),
        longest(|payload| is_accepted(rig.hello("probe").will("w", payload, Q0))),
        longest(is_subscribed),
        longest(|levels| is_subscribed(&levels.replace('x', "/"))),
        longest(is_retained),
        longest(|levels| is_retained(&levels.replace('x', "/"))),
        longest(has_alias),
    ];
    let Status { subscriptions, messages, message_bytes, .. } = rig.status();
    assert_eq!([subscriptions, messages, message_bytes], [0; 3]);
    room
}
