//! When a newer message takes the place of one that is still waiting for the link.

use crate::rig::*;

type Call = fn(&mut Handle<'static>, Publication<'_>) -> Result<Ticket, Error>;

const PLAIN: Call = Handle::publish;
const LATEST: Call = Handle::publish_latest;
const SERIES: Call = Handle::publish_series;

/// Queues these offline, each with its place as its payload, and returns the places that arrive.
fn survivors(calls: &[(Call, &str, QoS, bool)]) -> String {
    let [old, new] = Setup::each().map(|setup| {
        let mut rig = setup.idle();
        for (place, &(call, topic, qos, retain)) in calls.iter().enumerate() {
            let text = place.to_string();
            call(&mut rig, Publication { retain, ..Publication::new(topic, &text, qos) }).unwrap();
        }
        rig.go_online();
        rig.broker().delivered_texts().concat()
    });
    assert_eq!(old, new);
    new
}

#[test]
fn publish_supersedes_only_at_qos_0_or_when_retained() {
    for qos in EACH_QOS {
        assert_eq!(survivors(&[(PLAIN, "a", qos, true); 2]), "1");
        let expected = if qos == AtMostOnce { "1" } else { "01" };
        assert_eq!(survivors(&[(PLAIN, "a", qos, false); 2]), expected);
    }
}

#[test]
fn latest_always_supersedes_and_a_series_never_does() {
    for (qos, retain) in EACH_QOS.into_iter().flat_map(|qos| [(qos, false), (qos, true)]) {
        let [latest, series] = [LATEST, SERIES].map(|call| (call, "a", qos, retain));
        assert_eq!(survivors(&[latest, latest]), "1");
        assert_eq!(survivors(&[series, series]), "01");
        assert_eq!(survivors(&[latest, series]), "01");
        assert_eq!(survivors(&[series, latest]), "01");
    }
}

#[test]
fn the_newer_message_takes_the_older_ones_place_in_line() {
    let [a, b] = ["a", "b"].map(|topic| (LATEST, topic, AtLeastOnce, false));
    assert_eq!(survivors(&[a, b, a]), "21");
}

#[test]
fn only_a_topics_very_last_message_is_replaced_and_only_on_the_same_terms() {
    let latest = (LATEST, "a", AtLeastOnce, false);
    for other in [
        (SERIES, "a", AtLeastOnce, false),
        (PLAIN, "a", AtLeastOnce, false),
        (LATEST, "a", ExactlyOnce, false),
        (LATEST, "a", AtLeastOnce, true),
    ] {
        assert_eq!(survivors(&[latest, other, latest, latest]), "013");
    }
}

#[test]
fn the_superseded_caller_is_told() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        let [old, new] = ["1", "a longer one"]
            .map(|text| rig.publish_latest(Publication::new("a", text, AtLeastOnce)).unwrap());
        rig.settle();
        assert_eq!(rig.conclusions(), [(old, Outcome::Superseded), (new, Outcome::Acknowledged)]);
        assert_eq!((rig.status().superseded, rig.status().publish_failures), (1, 0));
    }
}

#[test]
fn a_message_that_was_sent_is_never_rewritten_even_while_it_awaits_a_replay() {
    for setup in Setup::each().map(Setup::persistent) {
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        rig.publish_latest(Publication::new("a", "sent", AtLeastOnce)).unwrap();
        rig.settle();
        rig.cut_link();
        rig.publish_latest(Publication::new("a", "newer", AtLeastOnce)).unwrap();
        rig.broker().behave();
        rig.go_online();
        assert_eq!(rig.broker().delivered_texts(), ["sent", "newer"]);
    }
}

#[test]
fn behind_a_blocked_link_only_the_settled_value_waits() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.broker().write_room = 2;
        for value in 0..100 {
            rig.publish(Publication::new("a", &value.to_string(), AtMostOnce)).unwrap();
            rig.poll();
        }
        rig.broker().write_room = usize::MAX;
        rig.settle();
        assert_eq!(rig.broker().delivered_texts(), ["0", "99"]);
    }
}

#[test]
fn a_replacement_that_does_not_fit_leaves_the_old_message_whole() {
    let mut setup = Setup::v5();
    setup.limits.queue_bytes = 100;
    let mut rig = setup.idle();
    rig.publish_latest(Publication::new("a", "old", AtLeastOnce)).unwrap();
    rig.send("b", "x".repeat(60), AtLeastOnce);
    assert_eq!(
        rig.publish_latest(Publication::new("a", &[0; 60], AtLeastOnce)),
        Err(Error::QueueFull)
    );
    rig.go_online();
    assert_eq!(rig.broker().delivered_texts()[0], "old");
}
