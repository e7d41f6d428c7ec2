//! The metrics of a made-up plant, for Sparkplug.

use rungmq::app::sparkplug::Datum;

/// A time of day.
pub const EPOCH: u64 = 1_800_000_000_000;

/// A metric's name. One in eight is not ASCII.
pub fn name(number: usize) -> String {
    let kind = if number % 8 == 7 { "Füllhöhe" } else { "Temperature" };
    format!("Line {}/Cell {}/{kind} {number}", number / 1000, number / 50)
}

/// A metric's value at a step, which differs from that at the step before. The types are mixed in
/// no short cycle.
pub fn datum(number: usize, step: usize) -> Datum<'static> {
    let mixed = (number as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let (choice, seed) = ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D) >> 20, mixed >> 44);
    let seed = seed as i32 + step as i32;
    match choice % 10 {
        0..=2 => (seed as f32 / 7.0).into(),
        3 | 4 => (seed % 3000 - 500).into(),
        5 => (i64::from(seed) << 16).into(),
        6 => (f64::from(seed) / 7.0).into(),
        7 | 8 => (seed % 2 == 0).into(),
        _ => ["running", "waiting for material"][seed as usize % 2].into(),
    }
}
