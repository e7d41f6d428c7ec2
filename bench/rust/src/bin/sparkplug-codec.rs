//! Times Sparkplug payloads beside `srad`'s, which prost encodes, and prints nanoseconds of CPU per
//! metric for each: `ROW|OURS|THEIRS`.
//!
//! Each encodes metrics that are already in its own types, into a buffer that it reuses. Each
//! decodes all of a payload, and sums its aliases, times, names and values.

use std::hint::black_box;

use rungmq::app::Value;
use rungmq::app::sparkplug::{Metric, Payload, PayloadWriter};
use rungmq_bench::load::cpu_seconds;
use rungmq_bench::plant::{EPOCH, datum, name};
use srad_types::payload::{self as srad, Message, metric};

const METRICS_PER_RUN: usize = 200_000;
const RUNS: usize = 15;

fn encode<'r>(metrics: &[Metric<'_>], room: &'r mut [u8]) -> &'r [u8] {
    let mut writer = PayloadWriter::new(room);
    writer.timestamp(EPOCH);
    metrics.iter().for_each(|metric| _ = writer.metric(metric));
    writer.seq(7);
    writer.finish().unwrap()
}

fn decode(bytes: &[u8]) -> u64 {
    let add = |sum: u64, metric: Metric<'_>| {
        let value = match metric.datum.value().unwrap() {
            Value::I32(number) => number as u32 as u64,
            Value::I64(number) => number as u64,
            Value::F32(number) => number.to_bits().into(),
            Value::F64(number) => number.to_bits(),
            Value::Bool(truth) => truth.into(),
            Value::Text(text) => text.len() as u64,
            other => panic!("the plant has no {other:?}"),
        };
        sum_up(sum, [metric.alias, metric.timestamp_ms], metric.name, value)
    };
    Payload::read(bytes).unwrap().metrics().map(Result::unwrap).fold(0, add)
}

fn decode_theirs(bytes: &[u8]) -> u64 {
    let add = |sum: u64, metric: &srad::Metric| {
        let value = match metric.value.as_ref().unwrap() {
            &metric::Value::IntValue(number) => number.into(),
            &metric::Value::LongValue(number) => number,
            metric::Value::FloatValue(number) => number.to_bits().into(),
            metric::Value::DoubleValue(number) => number.to_bits(),
            &metric::Value::BooleanValue(truth) => truth.into(),
            metric::Value::StringValue(text) => text.len() as u64,
            other => panic!("the plant has no {other:?}"),
        };
        sum_up(sum, [metric.alias, metric.timestamp], metric.name.as_deref().unwrap_or(""), value)
    };
    srad::Payload::decode(bytes).unwrap().metrics.iter().fold(0, add)
}

fn sum_up(sum: u64, [alias, time]: [Option<u64>; 2], name: &str, value: u64) -> u64 {
    (sum ^ value).wrapping_add(alias.unwrap() + time.unwrap() + name.len() as u64)
}

/// Runs the two in turn, and prints the best run of each.
fn race(row: &str, count: usize, mut both: [&mut dyn FnMut(); 2]) {
    let mut best = [f64::MAX; 2];
    for _ in 0..RUNS {
        for (work, best) in both.iter_mut().zip(&mut best) {
            let start = cpu_seconds();
            (0..METRICS_PER_RUN / count).for_each(|_| work());
            *best = best.min((cpu_seconds() - start) * 1e9 / METRICS_PER_RUN as f64);
        }
    }
    println!("{row} of {count}|{:.1}|{:.1}", best[0], best[1]);
}

fn main() {
    for (kind, count) in [("birth", 100), ("birth", 10_000), ("data", 100), ("data", 10_000)] {
        let metric = |number: usize| Metric {
            alias: Some(number as u64),
            timestamp_ms: Some(EPOCH - number as u64),
            ..Metric::new(if kind == "birth" { name(number).leak() } else { "" }, datum(number, 1))
        };
        let (metrics, mut room) =
            ((0..count).map(metric).collect::<Vec<_>>(), vec![0; 100 * count]);
        let bytes = encode(&metrics, &mut room).to_vec();
        let (theirs, mut their_room) = (srad::Payload::decode(&bytes[..]).unwrap(), Vec::new());
        assert_eq!(theirs.encode_to_vec(), bytes, "the two write different bytes");
        assert_eq!(decode(&bytes), decode_theirs(&bytes), "the two read different values");

        let mut ours = || _ = black_box(encode(black_box(&metrics), &mut room));
        let mut other = || {
            their_room.clear();
            black_box(&theirs).encode_raw(black_box(&mut their_room));
        };
        race(&format!("Encode, {kind}"), count, [&mut ours, &mut other]);
        let mut ours = || _ = black_box(decode(black_box(&bytes)));
        let mut other = || _ = black_box(decode_theirs(black_box(&bytes)));
        race(&format!("Decode, {kind}"), count, [&mut ours, &mut other]);
    }
}
