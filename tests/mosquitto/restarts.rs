//! A broker that goes away and comes back.

use rungmq::{Outcome, Publication, QoS};

use crate::rig::{self, VERSIONS, broker, plan};
use crate::support::mosquitto::Mosquitto;

#[test]
fn a_clean_session_subscribes_again_before_it_sends_what_waited() {
    for protocol in VERSIONS {
        let mut broker = broker();
        let mut peer = plan(broker.port(), protocol, "plc").connected();
        peer.subscribe("a/#", QoS::AtLeastOnce);
        peer.subscribe("b", QoS::AtLeastOnce);
        broker.kill();
        peer.until(|seen| seen.faults.len() >= 2);
        for topic in ["a/1", "b"] {
            peer.client.publish(Publication::new(topic, topic, QoS::AtLeastOnce)).unwrap();
        }
        broker.restart();
        assert_eq!(peer.receive(2).payloads(), ["a/1", "b"]);
        assert_eq!(peer.seen.sessions, [false, false]);
    }
}

#[test]
fn a_persistent_session_brings_what_was_missed() {
    for protocol in VERSIONS {
        let mut broker = rig::options().persistence().start();
        let plan = |id| plan(broker.port(), protocol, id);
        let (reader, writer) = (plan("reader"), plan("writer"));
        let mut reader = reader.with(|plan| plan.config.clean_start = false).connected();
        reader.subscribe("t", QoS::ExactlyOnce);
        broker.restart();
        writer.connected().publish(Publication::new("t", "missed", QoS::ExactlyOnce));
        broker.restart();
        reader.receive(1);
        reader.say("t", "live");
        assert_eq!(reader.receive(2).payloads(), ["missed", "live"]);
        assert_eq!(reader.seen.sessions, [false, true]);
    }
}

#[test]
fn a_message_on_its_way_ends_as_its_session_does() {
    let cases = [
        (true, false, Outcome::LinkLost),
        (false, false, Outcome::SessionLost),
        (false, true, Outcome::Acknowledged),
    ];
    for protocol in VERSIONS {
        for (clean_start, is_saved, outcome) in cases {
            let options = Mosquitto::options();
            let mut broker = if is_saved { options.persistence() } else { options }.start();
            let mut peer = plan(broker.port(), protocol, "plc")
                .with(|plan| plan.config.clean_start = clean_start)
                .connected();
            peer.subscribe("t", QoS::ExactlyOnce);
            peer.client.publish(Publication::new("t", "doubtful", QoS::ExactlyOnce)).unwrap();
            // One poll sends the PUBLISH, and leaves its exchange unfinished.
            peer.until(|_| true);
            broker.restart();
            peer.until(|seen| !seen.outcomes.is_empty());
            assert_eq!(peer.seen.outcomes[0].0, outcome);

            peer.publish(Publication::new("t", "next", QoS::ExactlyOnce));
            let expected = if is_saved { &["doubtful", "next"][..] } else { &["next"] };
            assert_eq!(peer.receive(expected.len()).payloads(), expected);
        }
    }
}
