//! The real clients, brokers, bridge and storage, together in virtual time, under seeded faults.
//!
//! | Module | Its job |
//! |---|---|
//! | `world`, `calm` | One run: a storm of calls and faults, and what must hold after it |
//! | `member`, `crossing`, `site` | The clients, the bridge and the brokers, and their programs |
//! | `daemon` | A broker with a data folder, and the machine under it |
//! | `net` | The links |
//! | `model` | The promises, judged by what the links carry and what the programs are told |
//! | `census` | What has happened, and the trace |

#[macro_use]
mod census;

#[path = "../client/simulation/interference.rs"]
mod interference;

#[allow(dead_code, reason = "the tests of storage use the rest")]
#[path = "../storage/simulated.rs"]
mod simulated;

mod calm;
mod crossing;
mod daemon;
mod member;
mod model;
mod net;
mod site;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};

use census::Census;
use daemon::{storage, system};
use world::World;

/// How many failures are shown before the rest of the seeds are left out.
const MOST_FAILURES: usize = 10;

fn setting(name: &str, default: u64) -> u64 {
    match std::env::var(name).ok().filter(|text| !text.is_empty()) {
        Some(text) => text.parse().unwrap_or_else(|_| panic!("{name} must be a number")),
        None => default,
    }
}

/// Returns a digest of every byte that was sent, and when.
fn run(seed: u64) -> u64 {
    system::reset();
    let mut memory = Box::new_uninit_slice(World::MEMORY);
    let mut world = World::new(seed, &mut memory);
    world.storm();
    world.calm();
    world.net.borrow().digest
}

#[test]
fn every_promise_holds_through_every_fault() {
    const USUAL_SEEDS: u64 = 400;
    let (first, count) = (setting("FIRST", 0), setting("SEEDS", USUAL_SEEDS));
    census::trace_if(count == 1);
    let has_failed = |&seed: &u64| catch_unwind(AssertUnwindSafe(|| run(seed))).is_err();
    let failed = (first..first + count).filter(has_failed).take(MOST_FAILURES);
    let failed = failed.inspect(|seed| eprintln!("replay it: make simulate FIRST={seed} SEEDS=1"));
    let failed: Vec<_> = failed.collect();
    system::reset();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    let census = Census::take();
    println!("{count} seeds passed, from {first}.\n{census}");
    assert!(count < USUAL_SEEDS || census.missing().is_empty(), "never: {:?}", census.missing());
}

/// Each run has new keys for its hash tables, and new addresses.
#[test]
fn a_seed_runs_the_same_every_time() {
    let digests = || (0..10).map(run).collect::<Vec<_>>();
    let first = digests();
    assert_eq!(first, digests());
    assert!(first.windows(2).all(|pair| pair[0] != pair[1]));
}
