//! Being accepted, refused, replaced and mourned.

use rungmq::link::posix::{Pem, Tcp, TlsConfig};
use rungmq::protocol::TopicName;
use rungmq::{Fault, Properties, QoS, ReasonCode, Will};

use crate::rig::{self, Plan, VERSIONS, broker, plan};
use crate::support::certificates::Certificates;

#[test]
fn a_wrong_password_is_refused_and_the_right_one_then_gets_in() {
    let broker = rig::options().user("ann", "right").start();
    for protocol in VERSIONS {
        let mut peer = plan(broker.port(), protocol, "plc").start();
        peer.client.set_credentials(Some("ann"), Some(b"wrong")).unwrap();
        peer.until(|seen| !seen.faults.is_empty());
        assert_eq!(peer.seen.faults, [(Fault::Refused, ReasonCode::NOT_AUTHORIZED)]);
        peer.client.set_credentials(Some("ann"), Some(b"right")).unwrap();
        peer.until(|seen| seen.sessions == [false]);
    }
}

#[test]
fn tls_accepts_only_a_broker_that_the_authority_vouches_for() {
    let (ours, strangers) = (Certificates::new(), Certificates::new());
    let broker = rig::options().tls(&ours).start();
    let trusting = |certificates: &Certificates, protocol| {
        let tls = TlsConfig::builder().ca(Pem::file(&certificates.ca)).build().unwrap();
        Plan { tcp: Tcp::with_tls(tls).unwrap(), ..plan(broker.tls_port(), protocol, "plc") }
    };
    for protocol in VERSIONS {
        trusting(&ours, protocol).connected().say("t", "sealed");
        let mut wary = trusting(&strangers, protocol).start();
        wary.until(|seen| !seen.faults.is_empty());
        assert_eq!(wary.seen.faults[0].0, Fault::Certificate);
    }
}

#[test]
fn the_will_is_published_after_a_crash_and_not_after_a_finish() {
    for protocol in VERSIONS {
        let broker = broker();
        let mut watcher = plan(broker.port(), protocol, "watcher").connected();
        watcher.subscribe("gone", QoS::ExactlyOnce);
        let testator = |id: &'static str| {
            let (topic, qos) = (TopicName::new("gone").unwrap(), QoS::AtLeastOnce);
            let (payload, properties) = (id.as_bytes(), Properties::NONE);
            let will = Will { topic, payload, qos, retain: true, properties };
            plan(broker.port(), protocol, id).with(|plan| plan.config.will = Some(will)).connected()
        };
        testator("finished").finish();
        drop(testator("crashed"));
        assert_eq!(watcher.receive(1).payloads(), ["crashed"]);
        assert_eq!(watcher.seen.messages[0].qos, QoS::AtLeastOnce);
        watcher.subscribe("+", QoS::AtMostOnce);
        assert!(watcher.receive(2).messages[1].retain);
    }
}

#[test]
fn a_twin_with_the_same_identifier_is_named_as_the_cause() {
    let broker = broker();
    for protocol in VERSIONS {
        let mut peer = plan(broker.port(), protocol, "twin").connected();
        for round in 1..=3 {
            peer.until(|seen| seen.sessions.len() == round);
            let _twin = plan(broker.port(), protocol, "twin").connected();
            peer.until(|seen| seen.faults.len() == round);
        }
        // Only later versions of mosquitto say why they close the link.
        let fault = peer.seen.faults[2].0;
        assert!(matches!(fault, Fault::TakenOver | Fault::DuplicateIdSuspected), "{fault:?}");
    }
}
