//! A node finds each change, in whatever order and at whatever moment it comes.

use std::collections::{BTreeMap, BTreeSet};

use crate::edge::*;
use crate::flash::Flash;

/// One whose messages take several polls, and name their metrics.
fn slow_node(has_history: bool) -> Rig<Edge> {
    let limits = NodeLimits { per_poll: 4, ..NodeLimits::DEFAULT };
    let config = NodeConfig { uses_aliases: false, ..CONFIG };
    let mut rig = Edge::build(Setup::v5(), &limits, &config).unwrap();
    rig.set_time(EPOCH);
    rig.program.store =
        has_history.then(|| Store::new(Flash::new(128, 4096, 8), &HistoryConfig::DEFAULT));
    rig
}

#[test]
fn one_change_among_many_metrics_takes_a_look_at_that_one_alone() {
    for has_history in [false, true] {
        let mut rig = slow_node(has_history);
        let add = |n| rig.add(Definition::new(&format!("m{n}"), DataType::Int32));
        let ids = Vec::from_iter((0..40).map(add));
        rig.go_online();
        for value in 0..3 {
            rig.said();
            let before = rig.node().status().published;
            rig.set(ids[39], value);
            rig.poll();
            assert_eq!(rig.node().status().published, before + 1);
        }
    }
}

#[test]
fn a_removal_amid_a_busy_historys_sweep_does_not_hold_up_a_death() {
    let mut rig = slow_node(true);
    let pump = rig.node().add_device("pump").unwrap();
    let add = |n| rig.add(Definition::new(&format!("m{n}"), DataType::Int32));
    let ids = Vec::from_iter((0..12).map(add));
    rig.go_online();
    rig.said();
    ids.iter().for_each(|&id| rig.set(id, 0));
    rig.poll();
    rig.node().remove(ids[11]).unwrap();
    for scan in 0..300 {
        ids[4..11].iter().for_each(|&id| rig.node().trigger(id).unwrap());
        rig.node().set_online(pump, scan < 100).unwrap();
        rig.poll();
    }
    assert!(rig.broker().delivered.iter().any(|it| it.topic.contains("DDEATH")));
}

#[test]
fn the_last_value_of_each_metric_is_reported_whatever_happens_between_two_polls() {
    for seed in 0..200 {
        let (mut dice, mut rig) = (fastrand::Rng::with_seed(seed), slow_node(seed % 2 == 1));
        let devices = ["pump", "fan"].map(|name| rig.node().add_device(name).unwrap());
        let names = Vec::from_iter((0..12).map(|n| format!("m{n}")));
        let define = |n: usize| Definition::new(&names[n], DataType::Int32).of(devices[n % 2]);
        let mut ids = Vec::from_iter((0..12).map(|n| rig.add(define(n))));
        let (mut given, mut heard) = (BTreeMap::new(), BTreeMap::new());
        rig.go_online();
        for _ in 0..20 {
            for _ in 0..dice.usize(..30) {
                let n = dice.usize(..12);
                match dice.u8(..100) {
                    0 => rig.node().rebirth(),
                    1 => {
                        rig.node().remove(ids[n]).unwrap();
                        ids[n] = rig.add(define(n));
                        given.remove(&*names[n]);
                    }
                    2..5 => rig.node().set_online(devices[n % 2], dice.bool()).unwrap(),
                    5 => {
                        let rules = Reporting { min_gap_ms: 300, ..Reporting::BY_EXCEPTION };
                        rig.node().retune(ids[n], &rules).unwrap();
                    }
                    6..10 => rig.node().trigger(ids[n]).unwrap(),
                    10..40 => _ = rig.poll(),
                    _ => {
                        let value = Datum::from(dice.i32(..));
                        rig.set(ids[n], value);
                        given.insert(&*names[n], value);
                    }
                }
            }
            devices.iter().for_each(|&it| rig.node().set_online(it, true).unwrap());
            rig.advance_seconds(1);
            for message in rig.said() {
                let live = Vec::from_iter(message.metrics.iter().filter(|it| !it.is_historical));
                let distinct = BTreeSet::from_iter(live.iter().map(|it| it.name));
                assert_eq!(distinct.len(), live.len(), "seed {seed}");
                heard.extend(live.iter().map(|it| (it.name, it.datum)));
            }
            assert!(given.iter().all(|(name, value)| heard[name] == *value), "seed {seed}");
        }
    }
}
