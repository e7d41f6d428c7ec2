//! What only 5.0 has: properties, subscription options, aliases and reason codes.

use rungmq::protocol::PropertyId::*;
use rungmq::protocol::properties::Entry;
use rungmq::protocol::{RetainHandling, TopicName};
use rungmq::{Error, Outcome, Protocol, Publication, QoS, ReasonCode, SubscribeOptions, Will};

use crate::rig::{self, Peer, broker, plan, properties};
use crate::support::mosquitto::Mosquitto;

fn connected(broker: &Mosquitto, id: &'static str) -> Peer {
    plan(broker.port(), Protocol::V5, id).connected()
}

#[test]
fn the_properties_of_a_message_and_its_subscription_arrive() {
    let broker = broker();
    let mut peer = connected(&broker, "plc");
    let identifier = Entry::number(SubscriptionIdentifier, 268_435_455);
    peer.client.subscribe_with("t", QoS::AtLeastOnce, properties(&[identifier])).unwrap();
    let sent = [
        Entry::number(PayloadFormatIndicator, 1),
        Entry::bytes(ContentType, b"text/plain"),
        Entry::bytes(ResponseTopic, b"reply/7"),
        Entry::bytes(CorrelationData, b"\0\xff"),
        Entry::user("unit", "bar"),
        Entry::user("unit", "°C"),
        Entry::number(MessageExpiryInterval, 600),
    ];
    peer.publish(Publication::new("t", "x", QoS::AtLeastOnce).with_properties(properties(&sent)));
    let received = peer.receive(1).messages[0].properties;
    for entry in sent[..6].iter().chain([&identifier]) {
        assert!(received.entries().any(|found| found == *entry), "{entry:?} in {received:?}");
    }
    assert!((1..=600).contains(&received.find(MessageExpiryInterval).unwrap().number));
}

#[test]
fn a_farewell_can_ask_for_the_will_which_keeps_its_properties() {
    let broker = broker();
    let mut watcher = connected(&broker, "watcher");
    watcher.subscribe("gone", QoS::AtMostOnce);
    let (topic, why) = (TopicName::new("gone").unwrap(), properties(&[Entry::user("why", "rest")]));
    let will = Will { topic, payload: b"", qos: QoS::AtMostOnce, retain: false, properties: why };
    let mut peer = plan(broker.port(), Protocol::V5, "plc")
        .with(|plan| plan.config.will = Some(will))
        .connected();
    peer.client.set_farewell(ReasonCode::DISCONNECT_WITH_WILL, properties(&[])).unwrap();
    peer.finish();
    assert_eq!(watcher.receive(1).messages[0].properties, why);
}

#[test]
fn no_local_leaves_out_the_clients_own_messages() {
    let broker = broker();
    let mut peer = connected(&broker, "plc");
    peer.subscribe("t", SubscribeOptions { no_local: true, ..Default::default() });
    peer.say("t", "own");
    connected(&broker, "other").say("t", "other's");
    assert_eq!(peer.receive(1).payloads(), ["other's"]);
}

#[test]
fn retain_handling_and_retain_as_published_are_honoured() {
    let broker = broker();
    let mut peer = connected(&broker, "plc");
    let retained = |payload| Publication::new("t", payload, QoS::AtLeastOnce).retained();
    peer.publish(retained("old"));
    let options = |qos, retain_handling| SubscribeOptions {
        qos,
        retain_handling,
        retain_as_published: true,
        no_local: false,
    };
    peer.subscribe("t", options(QoS::AtMostOnce, RetainHandling::Never));
    peer.subscribe("t", options(QoS::AtLeastOnce, RetainHandling::IfNew));
    peer.publish(retained("live"));
    assert_eq!(peer.receive(1).payloads(), ["live"]);
    assert!(peer.seen.messages[0].retain);
    peer.subscribe("+", options(QoS::AtMostOnce, RetainHandling::IfNew));
    assert_eq!(peer.receive(2).payloads(), ["live", "live"]);
}

#[test]
fn aliases_save_bytes_and_never_mix_up_topics() {
    let broker = rig::options().line("max_topic_alias 2\nsys_interval 1").start();
    let mut peer = connected(&broker, "plc");
    assert_eq!(peer.client.capabilities().topic_alias_maximum, 2);
    peer.subscribe("plant/#", QoS::AtLeastOnce);
    let topics: Vec<_> = [0; 100]
        .into_iter()
        .chain([1, 2, 3, 0, 3, 3, 1, 2, 2, 0])
        .map(|number| format!("plant/{number:0100}"))
        .collect();
    topics.iter().for_each(|topic| peer.say(topic, "x"));
    let received = peer.receive(topics.len()).messages.iter().map(|message| &message.topic);
    assert!(received.eq(&topics));

    // The first figure may be an old one, and the second is counted after the subscription.
    peer.subscribe("$SYS/broker/bytes/received", QoS::AtMostOnce);
    peer.until(|seen| seen.messages[topics.len()..].iter().any(|message| !message.retain));
    let bytes: usize = peer.seen.payloads().last().unwrap().parse().unwrap();
    assert!((1000..topics.concat().len() / 2).contains(&bytes), "the broker read {bytes} bytes");
}

#[test]
fn a_shared_subscription_gives_each_message_to_one_member() {
    let broker = broker();
    let mut members = ["one", "two"].map(|id| connected(&broker, id));
    for member in &mut members {
        member.subscribe("$share/crew/jobs", QoS::AtLeastOnce);
        member.subscribe("end", QoS::AtLeastOnce);
    }
    let (mut boss, jobs) = (connected(&broker, "boss"), ["a", "b", "c", "d", "e", "f"]);
    jobs.iter().for_each(|job| boss.say("jobs", job));
    boss.say("end", "end");
    let mut done = Vec::new();
    for member in &mut members {
        member.until(|seen| seen.payloads().contains(&"end"));
        assert!(member.seen.messages.len() > 1);
        done.extend(member.seen.payloads().into_iter().filter(|&payload| payload != "end"));
    }
    done.sort_unstable();
    assert_eq!(done, jobs);
}

#[test]
fn what_the_broker_does_not_offer_is_refused_by_name() {
    let limits = "max_qos 1\nretain_available false\nmax_packet_size 200";
    let broker = rig::options().line(limits).start();
    let mut peer = connected(&broker, "plc");
    let mut refusal = |publication| peer.client.publish(publication).unwrap_err();
    let small = Publication::new("t", "x", QoS::AtLeastOnce);
    assert_eq!(refusal(small.retained()), Error::NotOfferedByPeer);
    assert_eq!(refusal(Publication { qos: QoS::ExactlyOnce, ..small }), Error::NotOfferedByPeer);
    assert_eq!(refusal(Publication::new("t", &[0; 200], small.qos)), Error::TooLargeForPeer);
}

#[test]
fn a_conclusion_carries_the_brokers_reason_code() {
    let broker = broker();
    let mut peer = connected(&broker, "plc");
    peer.say("unheard", "x");
    for qos in [QoS::AtLeastOnce, QoS::ExactlyOnce] {
        peer.client.publish(Publication::new("$SYS/forbidden", "x", qos)).unwrap();
    }
    peer.until(|seen| seen.outcomes.len() == 3);
    let refused = (Outcome::Refused, ReasonCode::NOT_AUTHORIZED);
    let unheard = (Outcome::Acknowledged, ReasonCode::NO_MATCHING_SUBSCRIBERS);
    assert_eq!(peer.seen.outcomes, [unheard, refused, refused]);
}
