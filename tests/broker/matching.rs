//! The trees of filters and of retained topics, against `TopicFilter::matches`, while they change.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rungmq::protocol::{TopicFilter, TopicName};

use crate::rig::*;

const ROOMY: Limits =
    Limits { subscriptions: 200, levels: 600, retained: 400, retained_bytes: 9000, ..LIMITS };

fn path(random: &mut Rng, names: &[&str]) -> String {
    let levels: Vec<_> =
        (0..random.usize(1..5)).map(|_| names[random.usize(..names.len())]).collect();
    Some(levels.join("/")).filter(|it| !it.is_empty()).unwrap_or("a".into())
}

fn topic(random: &mut Rng) -> String {
    path(random, &["a", "a", "b", "", "$c"])
}

fn filter(random: &mut Rng) -> String {
    match (random.u8(..12), path(random, &["a", "b", "", "$c", "+", "+", "+"])) {
        (0, _) => "#".into(),
        (1..5, path) => path + "/#",
        (_, path) => path,
    }
}

fn matches(filter: &str, topic: &str) -> bool {
    TopicFilter::new(filter).unwrap().matches(TopicName::new(topic).unwrap())
}

#[test]
fn a_message_reaches_exactly_the_subscriptions_that_match() {
    story_v5(|rig| {
        rig.limit(Limits { crowded_messages: 60, queue_messages: 60, deliveries: 400, ..ROOMY });
        let (mut random, panel) = (Rng::with_seed(2), rig.client("panel"));
        let mut filters = BTreeMap::<u8, String>::new();
        for _ in 0..3000 {
            let (identifier, mut new) = (random.u8(1..60), filter(&mut random));
            if random.u8(..8) == 0 {
                new = format!("$share/g/{new}");
            }
            if let Some(old) = filters.remove(&identifier) {
                panel.unsubscribe(&[&old]).hears(&["UNSUBACK #901 [00]"]);
            } else {
                panel.send(panel.subscribe_packet(&[(&new, 0)], identifier)).heard();
                filters.retain(|_, old| *old != new);
                filters.insert(identifier, new);
            }
            let topic = topic(&mut random);
            rig.publish(&topic, "", Q0);
            let mut reached = vec![];
            for letter in panel.letters() {
                let entries = Properties::new(&letter.properties).unwrap().entries();
                reached.extend(entries.map(|entry| entry.number as u8));
            }
            reached.sort_unstable();
            let matching = filters.iter().filter(|(_, filter)| matches(filter, &topic));
            let expected: Vec<_> = matching.map(|(identifier, _)| *identifier).collect();
            assert_eq!(reached, expected, "{topic} in {filters:?}");
        }
    });
}

#[test]
fn a_replay_leaves_its_subscriber_with_the_present_values_however_they_change_meanwhile() {
    story_v5(|rig| {
        rig.limit(Limits { crowded_messages: 2, send_maximum: 1, budget: 3, ..ROOMY });
        let (mut random, mut values, mut count) = (Rng::with_seed(3), BTreeMap::new(), 0);
        let mut change = |random: &mut Rng, values: &mut BTreeMap<String, String>| {
            count += 1;
            let value = if random.u8(..3) == 0 { String::new() } else { count.to_string() };
            let topic = topic(random);
            if rig.try_publish(message(&topic, &value, Q1).retained()).is_ok() {
                values.insert(topic, value);
            }
        };
        for _ in 0..300 {
            (0..5).for_each(|_| change(&mut random, &mut values));
            let (filter, at_start) = (filter(&mut random), values.clone());
            let panel = rig.subscriber("panel", &filter, Q1);
            let (mut seen, mut touched) = (BTreeMap::new(), BTreeSet::new());
            while let Some(bytes) = panel.next_bytes() {
                let letter = panel.letter(&bytes);
                if touched.insert(letter.topic.clone()) && letter.retain {
                    assert_eq!(letter.text(), at_start[&letter.topic]);
                } else {
                    assert!(!letter.retain, "{letter:?} comes twice, or after a newer value");
                }
                seen.insert(letter.topic.clone(), letter.text());
                (0..random.u8(..2)).for_each(|_| change(&mut random, &mut values));
                panel.ack(PUBACK, letter.id);
            }
            let mut expected = values.clone();
            expected.retain(|topic, value| !value.is_empty() && matches(&filter, topic));
            seen.retain(|_, value| !value.is_empty());
            assert_eq!(seen, expected, "{filter}");
            panel.leave();
        }
    });
}
