//! Messages there and back, in both versions.

use rungmq::link::posix::{Pem, Tcp, TlsConfig};
use rungmq::{Limits, Outcome, Payload, Publication, QoS, SubscriptionStatus};

use crate::rig::{self, LEVELS, Plan, VERSIONS, broker, plan};
use crate::support::certificates::Certificates;

/// A plan for each version, plain and over TLS with a client certificate.
fn on_every_link(story: impl Fn(Plan)) {
    let certificates = Certificates::new();
    let broker = rig::options().tls(&certificates).require_client_certificate().start();
    let tls = TlsConfig::builder()
        .ca(Pem::file(&certificates.ca))
        .identity(Pem::file(&certificates.client_certificate), Pem::file(&certificates.client_key))
        .build()
        .unwrap();
    for protocol in VERSIONS {
        story(plan(broker.port(), protocol, "plc"));
        let tcp = Tcp::with_tls(tls.clone()).unwrap();
        story(Plan { tcp, ..plan(broker.tls_port(), protocol, "plc") });
    }
}

#[test]
fn a_message_comes_back_at_each_qos() {
    on_every_link(|plan| {
        let mut peer = plan.connected();
        peer.subscribe("tank/+", QoS::ExactlyOnce);
        for (index, qos) in LEVELS.into_iter().enumerate() {
            peer.publish(Publication::new("tank/level", &[0, 255, qos as u8], qos));
            let message = &peer.receive(index + 1).messages[index];
            assert_eq!((&message.topic[..], message.qos), ("tank/level", qos));
            assert_eq!(message.payload, [0, 255, qos as u8]);
        }
        let outcomes: Vec<_> = peer.seen.outcomes.iter().map(|&(outcome, _)| outcome).collect();
        assert_eq!(outcomes, [Outcome::Sent, Outcome::Acknowledged, Outcome::Acknowledged]);
        peer.finish();
        assert!(peer.client.status().safe_to_sleep);
    });
}

#[test]
fn three_megabytes_pass_both_ways_through_buffers_of_one_kilobyte() {
    let mut payload = vec![0; 3_000_000];
    fastrand::Rng::with_seed(1).fill(&mut payload);
    on_every_link(|mut plan| {
        plan.limits =
            Limits { receive_buffer: 1024, send_buffer: 1024, queue_bytes: 1024, ..plan.limits };
        plan.config.stream_limit = 4_000_000;
        let mut peer = plan.connected();
        peer.stream = payload.clone();
        peer.subscribe("recipe", QoS::ExactlyOnce);
        for (index, qos) in LEVELS.into_iter().enumerate() {
            peer.publish(Publication::new("recipe", Payload::Streamed(3_000_000), qos));
            assert!(peer.receive(index + 1).messages[index].payload == payload);
        }
        assert_eq!(peer.seen.faults, []);
    });
}

#[test]
fn hundreds_of_qos_2_messages_at_once_are_neither_lost_nor_doubled() {
    let expected: Vec<_> = (0..600).map(|number| number.to_string()).collect();
    for (protocol, clean_start) in VERSIONS.into_iter().flat_map(|p| [(p, true), (p, false)]) {
        let broker = broker();
        // mosquitto 2.0.11 sends its whole backlog at once, whatever the Receive Maximum.
        let mut reader = plan(broker.port(), protocol, "reader")
            .with(|plan| plan.config.clean_start = clean_start)
            .connected();
        reader.subscribe("count", QoS::ExactlyOnce);
        let mut writer = plan(broker.port(), protocol, "writer")
            .with(|plan| (plan.limits.queue_slots, plan.limits.queue_bytes) = (600, 32_000))
            .connected();
        for payload in &expected {
            let publication = Publication::new("count", payload, QoS::ExactlyOnce);
            writer.client.publish_series(publication).unwrap();
        }
        writer.until(|seen| seen.outcomes.len() == 600);
        assert_eq!(writer.client.status().published, 600);

        // The reader has not been polled, so the broker holds them all for it.
        writer.publish(Publication::new("count", "end", QoS::ExactlyOnce));
        reader.until(|seen| seen.payloads().last() == Some(&"end") || !seen.faults.is_empty());
        assert_eq!((&reader.seen.faults[..], &writer.seen.faults[..]), (&[][..], &[][..]));
        assert_eq!(reader.seen.payloads().split_last().unwrap().1, expected);
    }
}

#[test]
fn a_retained_message_waits_for_a_subscriber_until_it_is_cleared() {
    for protocol in VERSIONS {
        let broker = broker();
        let mut peer = plan(broker.port(), protocol, "plc").connected();
        for (topic, payload) in [("set/a", "1"), ("set/b", "2"), ("set/a", "")] {
            peer.publish(Publication::new(topic, payload, QoS::AtLeastOnce).retained());
        }
        peer.subscribe("set/#", QoS::AtLeastOnce);
        peer.say("set/c", "3");
        let seen = peer.receive(2);
        assert_eq!(seen.payloads(), ["2", "3"]);
        assert_eq!([seen.messages[0].retain, seen.messages[1].retain], [true, false]);
    }
}

#[test]
fn a_withdrawn_filter_brings_nothing_more() {
    let broker = broker();
    for protocol in VERSIONS {
        let mut peer = plan(broker.port(), protocol, "plc").connected();
        peer.subscribe("a", QoS::AtLeastOnce);
        peer.subscribe("b", QoS::AtLeastOnce);
        peer.client.unsubscribe("a").unwrap();
        peer.until(|seen| seen.subscriptions.contains(&SubscriptionStatus::Removed));
        peer.say("a", "unheard");
        peer.say("b", "heard");
        assert_eq!(peer.receive(1).payloads(), ["heard"]);
    }
}

#[test]
fn a_message_too_large_to_take_does_not_cost_the_link() {
    let broker = broker();
    // A 5.0 broker has been told the limit, and does not send it.
    for (protocol, skipped) in VERSIONS.into_iter().zip([&[5000][..], &[]]) {
        let mut peer = plan(broker.port(), protocol, "plc").connected();
        peer.subscribe("t", QoS::AtLeastOnce);
        peer.say("t", &"x".repeat(5000));
        peer.say("t", "small");
        assert_eq!(peer.receive(1).payloads(), ["small"]);
        assert_eq!((&peer.seen.skipped[..], &peer.seen.faults[..]), (skipped, &[][..]));
    }
}
