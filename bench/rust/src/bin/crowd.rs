//! The broker at sizes that need more descriptors than a test machine has, on links in memory.
//!
//! It prints `table|row|column|figure` lines.

use std::time::{Duration, Instant};

use rungmq::broker::Link;
use rungmq_bench::crowd::{Crowd, PING, command_topic, publish, subscribe};

const BATCH: usize = 100;

fn resident_mb() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

/// The best time of a few rounds of messages for these devices, in nanoseconds for each.
fn time_deliveries(crowd: &mut Crowd, sender: Link, links: &[Link], devices: &[usize]) -> f64 {
    let batch = |devices: &[usize]| {
        devices
            .iter()
            .flat_map(|&device| publish(&command_topic(device), &[7; 32], false))
            .collect()
    };
    let batches: Vec<Vec<u8>> = devices.chunks(BATCH).map(batch).collect();
    let sum = |sum: u64, link: Link| sum + u64::from(link.place);
    let expected = devices.iter().map(|&device| links[device]).fold(0, sum);
    let round = |_| {
        let (start, mut reached) = (Instant::now(), 0);
        for batch in &batches {
            crowd.send(sender, batch);
            crowd.turn(|link, _, _| reached = sum(reached, link));
        }
        assert_eq!(reached, expected, "a message was lost, or went astray");
        start.elapsed()
    };
    (0..5).map(round).min().unwrap().as_nanos() as f64 / devices.len() as f64
}

fn connections() {
    let (mut crowd, mut links) = (Crowd::default(), Vec::new());
    let sender = crowd.join("sender", &[]);
    for count in [250, 2_500, 25_000, 250_000] {
        links.extend(crowd.add_devices(links.len()..count));
        let row = format!("connections|{count} and {}", crowd.hub.status().subscriptions);
        println!("{row}|MB|{:.1}", resident_mb());
        for (column, active) in [("250 are busy", 250), ("All are busy", count)] {
            // A stride that is prime to each count visits the devices in no order that a cache can use.
            let devices: Vec<_> =
                (0..250_000).map(|n| n * 7919 % active * (count / active)).collect();
            println!("{row}|{column}|{:.0}", time_deliveries(&mut crowd, sender, &links, &devices));
        }
    }
}

fn retained() {
    const COUNT: u32 = 1_000_000;
    let mut crowd = Crowd::default();
    let (reader, other) = (crowd.join("reader", &[]), crowd.join("other", &[]));
    crowd.retain(COUNT);
    for (filter, matches) in [("#", COUNT), ("tag/+/7", 1000), ("+/+/+/none", 0)] {
        let (start, mut longest, mut count) = (Instant::now(), Duration::ZERO, 0);
        let mut input = subscribe(filter);
        while !input.is_empty() || crowd.hub.status().waiting > 0 {
            let (turn, mut is_answered) = (Instant::now(), false);
            crowd.send(reader, &std::mem::take(&mut input));
            crowd.send(other, &PING);
            crowd.turn(|link, first, _| {
                count += u32::from(first == 0x31);
                is_answered |= link == other;
            });
            assert!(is_answered, "the other client had to wait for a later turn");
            longest = longest.max(turn.elapsed());
        }
        assert_eq!(count, matches);
        println!("retained|`{filter}`|Messages|{count}");
        println!("retained|`{filter}`|Whole replay, ms|{:.1}", start.elapsed().as_secs_f64() * 1e3);
        println!("retained|`{filter}`|Longest turn, ms|{:.2}", longest.as_secs_f64() * 1e3);
    }
}

fn main() {
    connections();
    retained();
}
