//! The instructions of every single poll, at the default budget and limits, under the inputs that
//! make a poll work hardest.

use rungmq::{Config, Limits, Properties, Protocol, Publication, QoS};
use rungmq_bench::messages::{Messages, plant_topics, topics};
use rungmq_bench::rig::Rig;
use rungmq_bench::wire::*;

const LIMITS: Limits = Limits::DEFAULT;
const SLOTS: usize = LIMITS.queue_slots as usize;
/// Enough minimal packets to exhaust the budget of several polls.
const FLOOD: usize = 512;

fn main() {
    let (short, long) =
        (|| vec!["t".to_owned()], |unit: &str| vec![unit.repeat(2030 / unit.len())]);
    flood("Flood of minimal QoS 0 messages", short(), 0, &[]);
    flood("Flood of minimal QoS 1 messages", short(), 1, &[]);
    flood_of_qos2();
    flood_of_stray_packets();
    flood("Flood of 2 kB ASCII topics", long("x"), 1, &[]);
    flood("Flood of 2 kB topics, not ASCII", long("é"), 1, &[]);
    flood("Flood of 2 kB topics, half ASCII", long("xé"), 1, &[]);
    let empty = user_property("", "").repeat(400);
    flood("Flood of 400 empty User Properties each", short(), 1, &empty);
    let accented = user_property("é", "é").repeat(225);
    flood("Flood of 225 non-ASCII User Properties each", short(), 1, &accented);
    let identifiers = [0x0B, 1].repeat(1000);
    flood("Flood of 1,000 Subscription Identifiers each", short(), 1, &identifiers);
    flood_of_registered_topics();
    drain("Full queue draining", plant_topics(SLOTS), &[], false);
    let aliased = topics(&format!("{}/#", "x".repeat(110)), SLOTS);
    drain("Full queue draining, long topics with aliases", aliased, &[], true);
    let expiring = [user_property("", "").repeat(22), vec![0x02, 0, 0, 1, 0]].concat();
    drain(
        "Full queue draining, 23 properties with an expiry",
        topics("#", SLOTS),
        &expiring,
        false,
    );
    lose_link("Link lost with a full window, clean session", true);
    lose_link("Link lost with a full window, then replay", false);
    time_out();
    resubscribe();
    flood_while_draining(&empty, &expiring);
}

fn rig(protocol: Protocol, topics: Vec<String>) -> Rig {
    Rig::new(&LIMITS, &Rig::config(protocol), Messages::new(topics, 0))
}

/// Counts each poll from here on.
fn watch(rig: &mut Rig, case: &'static str) {
    rig.each_poll = Some(case);
}

/// A message that can be superseded waits for the poll, which then has all the work.
fn fill_queue(rig: &mut Rig, properties: &[u8]) {
    for sequence in 0..SLOTS {
        let (topic, payload) = rig.outbound.get(sequence);
        let message = Publication::new(topic, payload, QoS::AtLeastOnce);
        let properties = Properties::new(properties).unwrap();
        rig.client.publish_latest(message.with_properties(properties)).unwrap();
    }
}

fn survive(rig: &mut Rig) {
    rig.settle();
    assert!(rig.client.is_connected(), "{:?}: {:?}", rig.each_poll, rig.client.status().fault);
}

fn flood(case: &'static str, topics: Vec<String>, qos: u8, properties: &[u8]) {
    let count = if topics[0].len() + properties.len() > 1000 { 24 } else { FLOOD };
    let mut rig = rig(Protocol::V5, topics);
    rig.properties = properties.to_vec();
    rig.connect();
    watch(&mut rig, case);
    (0..count).for_each(|_| rig.send_message(qos, false));
    survive(&mut rig);
}

/// 3.1.1 has no Receive Maximum, so the broker can fill the table of unreleased identifiers.
fn flood_of_qos2() {
    let mut rig = rig(Protocol::V311, vec!["t".to_owned()]);
    let count = LIMITS.inbound_qos2.into();
    rig.connect();
    watch(&mut rig, "Flood of minimal QoS 2 messages, released late");
    rig.is_deaf = true;
    (0..count).for_each(|_| rig.send_message(2, false));
    survive(&mut rig);
    for sequence in (0..count).rev().chain(count..FLOOD) {
        rig.send(PUBREL, &[&packet_id(sequence)]);
    }
    survive(&mut rig);
}

fn flood_of_stray_packets() {
    let mut rig = rig(Protocol::V5, plant_topics(1));
    rig.connect();
    watch(&mut rig, "Flood of PINGRESP and stray PUBREL");
    (0..FLOOD).for_each(|_| rig.send(PINGRESP, &[]));
    (0..FLOOD).for_each(|sequence| rig.send(PUBREL, &[&packet_id(sequence)]));
    survive(&mut rig);
}

fn flood_of_registered_topics() {
    let names = topics(&format!("{}/#", "é".repeat(24)), LIMITS.topics.into());
    let mut rig = rig(Protocol::V5, names.clone());
    for name in &names {
        rig.client.register(name, 0).unwrap();
    }
    rig.connect();
    watch(&mut rig, "Flood to a full table of registered topics");
    (0..FLOOD).for_each(|_| rig.send_message(1, false));
    survive(&mut rig);
}

fn drain(case: &'static str, topics: Vec<String>, properties: &[u8], has_aliases: bool) {
    let mut rig = rig(Protocol::V5, topics);
    if has_aliases {
        rig.offer_aliases();
    }
    fill_queue(&mut rig, properties);
    watch(&mut rig, case);
    rig.connect();
    assert_eq!((rig.outbound.arrived(), rig.concluded), (SLOTS, SLOTS));
}

/// Input and output each have a budget, so one poll can spend both.
fn flood_while_draining(inbound: &[u8], outbound: &[u8]) {
    let mut rig = rig(Protocol::V5, topics("#", SLOTS));
    rig.properties = inbound.to_vec();
    rig.connect();
    fill_queue(&mut rig, outbound);
    watch(&mut rig, "The worst flood while the worst queue drains");
    (0..24).for_each(|_| rig.send_message(1, false));
    survive(&mut rig);
    assert_eq!((rig.outbound.arrived(), rig.concluded), (SLOTS, SLOTS));
}

/// A client whose every slot holds a message that the broker has not answered.
fn with_full_window(config: &Config<'_>) -> Rig {
    let mut rig = Rig::new(&LIMITS, config, Messages::new(plant_topics(SLOTS), 64));
    rig.connect();
    rig.is_deaf = true;
    fill_queue(&mut rig, &[]);
    rig.settle();
    assert!(rig.client.unconfirmed().all(|message| message.was_sent));
    rig
}

fn lose_link(case: &'static str, clean_start: bool) {
    let mut rig = with_full_window(&Config { clean_start, ..Rig::config(Protocol::V5) });
    watch(&mut rig, case);
    rig.cut();
    (rig.is_deaf, rig.connack[0]) = (false, u8::from(!clean_start));
    rig.connect();
    let replayed = if clean_start { 0 } else { SLOTS };
    assert_eq!((rig.outbound.arrived(), rig.concluded), (replayed, SLOTS));
}

fn time_out() {
    let config = Config { keep_alive_s: 0, ..Rig::config(Protocol::V5) };
    let mut rig = with_full_window(&config);
    watch(&mut rig, "A full window timing out at once");
    rig.now_ms += config.timing.ack_timeout_ms + 1;
    rig.settle();
    assert_eq!(rig.client.status().ack_timeouts as usize, SLOTS);
}

fn resubscribe() {
    let mut rig = rig(Protocol::V5, plant_topics(1));
    let count = LIMITS.subscriptions.into();
    for filter in topics(&format!("{}#", "é/+/".repeat(11)), count) {
        rig.client.subscribe(&filter, QoS::AtLeastOnce).unwrap();
    }
    rig.connect();
    watch(&mut rig, "Restoring a full table of subscriptions");
    rig.cut();
    rig.connect();
    assert_eq!(rig.granted, 2 * count);
}
