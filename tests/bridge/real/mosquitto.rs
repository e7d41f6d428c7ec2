//! A real mosquitto on each side.

use super::clients::{self, broker, options};
use super::{Running, arrivals, client, office};
use crate::rig::*;
use crate::support::mosquitto::Mosquitto;

fn between(mappings: &[Mapping<'static>], local: &Mosquitto, upstream: &Mosquitto) -> Setup {
    Setup::of(mappings).on_loopback(local.port(), &[upstream.port()])
}

/// The payloads that a broker has retained.
fn retained(broker: &Mosquitto) -> Vec<String> {
    let mut reader = client(broker.port(), "reader");
    reader.subscribe("#", AtLeastOnce);
    reader.say("end", "end");
    reader.until(|seen| seen.payloads().contains(&"end"));
    let old = reader.seen.messages.iter().filter(|message| message.retain);
    old.map(|message| String::from_utf8_lossy(&message.payload).into()).collect()
}

#[test]
fn each_qos_crosses_both_ways_in_each_version_with_its_properties() {
    let (local, upstream) = (broker(), broker());
    let unit = clients::properties(&[Entry::user("unit", "bar")]);
    for (protocol, client_id, carried) in
        [(Protocol::V5, "five", unit), (Protocol::V311, "three", Properties::NONE)]
    {
        let setup = between(&EACH_WAY, &local, &upstream).speaking(protocol, protocol);
        let _bridge = Running::ready(setup.with(|it| {
            (it.config.local.client_id, it.config.upstream.client_id) = (client_id, client_id)
        }));
        for (from, to, topic) in [(&local, &upstream, "up/a"), (&upstream, &local, "down/a")] {
            let (mut sender, mut receiver) = (client(from.port(), "out"), client(to.port(), "in"));
            receiver.subscribe(topic, ExactlyOnce);
            for (place, qos) in clients::LEVELS.into_iter().enumerate() {
                sender.publish(Publication::new(topic, "71", qos).with_properties(unit));
                let message = &receiver.receive(place + 1).messages[place];
                assert_eq!(
                    (&*message.payload, message.qos, message.properties),
                    (&b"71"[..], qos, carried)
                );
            }
        }
    }
}

#[test]
fn messages_queued_in_an_outage_survive_a_restart_and_an_uplink_without_a_session() {
    let (local, mut upstream) = (broker(), options().persistence().start());
    let mut office = office(upstream.port());
    upstream.stop();

    let setup = between(&EACH_WAY[..1], &local, &upstream);
    let bridge = Running::start(setup);
    bridge.watch(|_, is_answered| is_answered);
    let mut sensor = client(local.port(), "sensor");
    numbers(0..500).iter().for_each(|number| sensor.say("up/a", number));
    bridge.until(|status| status.outbound.held > 0);
    drop(bridge);

    let bridge = Running::start(setup);
    bridge.until(|status| status.outbound.held > 0);
    upstream.restart();
    assert_eq!(arrivals(&mut office, 500), numbers(0..500));
    assert!(!bridge.until(|status| status.outbound.forwarded >= 500).upstream.session_present);
}

#[test]
fn a_3_1_1_source_that_sends_all_at_once_loses_nothing() {
    let local = options().line("max_inflight_messages 0").start();
    let mut upstream = options().persistence().start();
    let setup = between(&EACH_WAY, &local, &upstream).speaking(Protocol::V311, Protocol::V311);
    let setup = setup.with(|it| it.limits.messages = 16);
    drop(Running::ready(setup));
    let (mut sensor, mut office) = (client(local.port(), "sensor"), office(upstream.port()));
    numbers(0..100).iter().for_each(|number| sensor.say("up/a", number));

    upstream.stop();
    let bridge = Running::start(setup);
    bridge.until(|status| status.outbound.declined > 0);
    upstream.restart();
    assert_eq!(arrivals(&mut office, 100), numbers(0..100));
}

#[test]
fn a_two_way_mapping_gives_one_copy_each_and_identical_messages_both_pass() {
    let (local, upstream) = (broker(), broker());
    let bridge =
        Running::ready(between(&[Mapping::new("t/#", Both, Retain::Keep)], &local, &upstream));
    let mut peers = [client(local.port(), "here"), client(upstream.port(), "there")];
    peers.iter_mut().for_each(|peer| peer.subscribe("t/#", AtLeastOnce));
    // An echo of any message would be ahead of the next that crosses the other way.
    let script = [(0, "same"), (0, "same"), (1, "same"), (0, "there"), (1, "back")];
    for (count, (speaker, text)) in script.into_iter().enumerate() {
        peers[speaker].say("t/a", text);
        peers.iter_mut().for_each(|peer| _ = peer.receive(count + 1));
    }
    for peer in &peers {
        assert_eq!(peer.seen.payloads(), script.map(|(_, text)| text));
    }
    let status = bridge.until(|it| it.outbound.forwarded >= 3 && it.inbound.forwarded >= 2);
    assert_eq!((status.outbound.forwarded, status.inbound.forwarded), (3, 2));
}

#[test]
fn a_retained_delete_made_in_an_outage_is_gone_on_both_sides() {
    for (qos, session_expiry_s) in
        [(AtMostOnce, Some(0)), (AtLeastOnce, Some(0)), (AtLeastOnce, None)]
    {
        let (local, mut upstream) = (broker(), options().persistence().start());
        let mut sensor = client(local.port(), "sensor");
        sensor.publish(Publication::new("a", "old", AtLeastOnce).retained());
        let setup = between(&[Mapping::new("a", Both, Retain::Keep)], &local, &upstream);
        let bridge =
            Running::ready(setup.with(|it| it.config.upstream.session_expiry_s = session_expiry_s));
        bridge.until(|it| it.outbound.forwarded == 1);
        assert_eq!(retained(&upstream), ["old"]);

        upstream.stop();
        bridge.until(|it| !it.upstream.connected && it.inbound.held == 0);
        sensor.publish(Publication::new("a", "", qos).retained());
        bridge.until(|it| it.outbound.held == 1);
        upstream.restart();
        bridge.until(|it| it.outbound.forwarded == 2 && it.inbound.held == 0);
        assert_eq!((retained(&local), retained(&upstream)), (vec![], vec![]));
    }
}

#[test]
fn an_upstream_without_retain_gets_a_retained_qos_2_message_as_plain_qos_1() {
    let (local, upstream) = (broker(), options().line("retain_available false").start());
    let mapping = Mapping::new("a", Out, Retain::Strip).up_to(AtLeastOnce);
    let bridge = Running::ready(between(&[mapping], &local, &upstream));
    let mut office = client(upstream.port(), "office");
    office.subscribe("a", SubscribeOptions { retain_as_published: true, ..ExactlyOnce.into() });
    client(local.port(), "sensor").publish(Publication::new("a", "71", ExactlyOnce).retained());
    let message = &office.receive(1).messages[0];
    assert_eq!((message.qos, message.retain), (AtLeastOnce, false));
    assert_eq!(retained(&local), ["71"]);
    assert_eq!(bridge.until(|it| it.outbound.forwarded == 1).upstream.disconnects, 0);
}
