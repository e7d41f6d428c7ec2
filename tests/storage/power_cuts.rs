//! Power is cut before every write, sync, rename and removal of a scenario, in several ways. What is
//! recovered must behave as a broker in memory does after some step, and no step before the last one
//! that was acknowledged.

use std::sync::{Arc, Mutex};

use crate::packets::*;
use crate::rig::{Output, Rig, Shared, wait_until};
use crate::simulated::{Cut, Simulated, State};

const SETTINGS: &str = "segment_bytes = 300\nreserve_bytes = 1000";
const RESTART: &str = "";

type Step = (&'static str, Vec<u8>);

fn scenario() -> Vec<Step> {
    let publish = |topic, payload, qos, id| ("sensor", message(topic, payload, qos, id).bytes());
    let retain = |topic, payload, id| ("sensor", message(topic, payload, 1, id).retained().bytes());
    let will = |delay| Some(("plant/will", delay));
    vec![
        ("historian", persistent("historian").bytes()),
        ("historian", subscribe("plant/#", 2, 7)),
        ("panel", persistent("panel").bytes()),
        ("panel", subscribe("plant/a", 1, 0)),
        ("panel", subscribe("$share/crew/plant/b", 2, 3)),
        ("panel", DISCONNECT.into()),
        ("sensor", persistent("sensor").bytes()),
        publish("plant/a", "one", 1, 1),
        ("historian", ack(PUBACK, 1)),
        publish("plant/b", "two", 2, 2),
        publish("plant/b", "three", 2, 3),
        ("historian", ack(PUBREC, 2)),
        ("sensor", ack(PUBREL, 2)),
        retain("kept/a", "four", 4),
        retain("plant/a", "five", 5),
        ("historian", ack(PUBCOMP, 2)),
        retain("kept/a", "six", 6),
        ("valve", Connect { will: will(0), ..passing("valve") }.bytes()),
        ("sensor", message("plant/a", "seven", 2, 7).with(content_type("text/plain")).bytes()),
        ("valve", vec![]),
        ("historian", ack(PUBREC, 3)),
        ("historian", DISCONNECT.into()),
        ("sensor", DISCONNECT.into()),
        (RESTART, vec![]),
        ("panel", Connect { will: will(30), ..persistent("panel") }.bytes()),
        ("panel", ack(PUBACK, 1)),
        ("panel", ack(PUBREC, 2)),
        ("sensor", persistent("sensor").bytes()),
        ("sensor", ack(PUBREL, 3)),
        publish("plant/b", "eight", 2, 3),
        ("panel", unsubscribe("plant/a")),
        ("panel", subscribe("kept/#", 2, 0)),
        retain("kept/a", "", 8),
        ("panel", vec![]),
        publish("plant/a", "nine", 1, 9),
        ("panel", Connect { is_clean: true, ..persistent("panel") }.bytes()),
        ("panel", subscribe("plant/c", 1, 0)),
        ("historian", persistent("historian").bytes()),
        ("historian", ack(PUBCOMP, 3)),
        ("historian", ack(PUBACK, 4)),
        publish("plant/c", "ten", 1, 10),
        ("panel", DISCONNECT.into()),
        ("panel", Connect { expiry: 0, ..persistent("panel") }.bytes()),
        publish("plant/c", "eleven", 2, 11),
        ("sensor", ack(PUBREL, 11)),
    ]
}

/// All that clients can find out, once every Will has fired.
fn behaviour(rig: &mut Rig) -> Vec<(&'static str, Packet)> {
    rig.abandon(1000);
    let mut probes = vec![("newcomer", passing("newcomer").bytes())];
    probes.extend(["kept/a", "plant/a"].map(|topic| ("newcomer", subscribe(topic, 1, 0))));
    probes.extend(["historian", "panel", "sensor"].map(|id| (id, persistent(id).bytes())));
    probes.extend((1..12).map(|id| ("sensor", ack(PUBREL, id))));
    for (topic, id) in ["plant/a", "plant/b", "plant/c", "kept/a"].into_iter().zip(20..) {
        probes.push(("sensor", message(topic, "probe", 2, id).bytes()));
    }
    let outputs = probes.iter().flat_map(|(client, bytes)| rig.turn(client, bytes));
    let mut heard: Vec<_> = outputs.map(|output| (output.to, output.packet)).collect();
    heard.sort_by_key(|(client, _)| *client);
    heard
}

fn is_a_promise(Output { packet, .. }: &Output) -> bool {
    packet.kind() != PUBLISH || packet.publish().qos == 2
}

/// Each state of the disk, with how many steps had been acknowledged by then.
fn history(disk: &Simulated) -> Vec<(State, usize)> {
    // How many steps are acknowledged once each mark is durable.
    let (storage, promises) = (Shared::default(), Arc::new(Mutex::new(vec![(0, 0)])));
    let acknowledged = {
        let (storage, promises) = (storage.clone(), promises.clone());
        move || {
            let promises = promises.lock().unwrap();
            let durable = storage.lock().unwrap().as_mut().map_or(0, |it| it.durable().unwrap());
            promises.iter().filter(|(mark, _)| *mark <= durable).map(|it| it.1).max().unwrap()
        }
    };
    disk.watch(acknowledged);
    let mut rig = Rig::sharing(storage.clone(), disk, SETTINGS).unwrap();
    let stop = |rig: &mut Rig, steps| {
        wait_until("compacted", || rig.snapshots() > 0);
        rig.close();
        *promises.lock().unwrap() = vec![(0, steps)];
    };
    for ((client, bytes), steps) in scenario().iter().zip(1..) {
        if *client == RESTART {
            stop(&mut rig, steps);
            rig = Rig::sharing(storage.clone(), disk, SETTINGS).unwrap();
            continue;
        }
        let mut promises = promises.lock().unwrap();
        let outputs = rig.turn(client, bytes);
        promises.extend(outputs.iter().filter(|it| is_a_promise(it)).map(|it| (it.mark, steps)));
        drop(promises);
        // Now and then, two steps share a batch.
        if steps % 5 != 0 {
            rig.wait_for(&outputs);
        }
    }
    stop(&mut rig, scenario().len());
    let mut machine = disk.lock();
    let last = (machine.state.clone(), scenario().len());
    machine.history.drain(..).chain([last]).collect()
}

struct Judge {
    /// How a broker in memory behaves after each number of steps.
    expected: Vec<Vec<(&'static str, Packet)>>,
    cuts: u64,
}

impl Judge {
    fn new() -> Self {
        let steps = scenario();
        let after = |count| {
            let mut rig = Rig::in_memory();
            for (client, bytes) in steps[..count].iter().filter(|step| step.0 != RESTART) {
                rig.turn(client, bytes);
            }
            behaviour(&mut rig)
        };
        Self { expected: (0..=steps.len()).map(after).collect(), cuts: 0 }
    }

    /// At some moments, it also cuts the power throughout the recovery.
    fn judge(&mut self, history: &[(State, usize)], cuts_again: bool) -> Result<(), String> {
        for (moment, (state, acknowledged)) in history.iter().enumerate() {
            for cut in
                [Cut::LosesAll, Cut::KeepsAll, Cut::Tears(self.cuts), Cut::Scatters(self.cuts)]
            {
                self.cuts += 1;
                let (disk, acknowledged) = (state.after(cut), *acknowledged);
                let place = format!("moment {moment}, {cut:?}, after step {acknowledged}");
                if cuts_again && moment % 40 == 0 {
                    disk.watch(move || acknowledged);
                }
                let mut rig = Rig::on(&disk, "reserve_bytes = 1000")
                    .map_err(|error| format!("{place}: {error:#}"))?;
                rig.close();
                let found = behaviour(&mut rig);
                if !self.expected[acknowledged..].contains(&found) {
                    let like = self.expected.iter().rposition(|expected| *expected == found);
                    return Err(format!(
                        "{place}: acknowledged state is lost; it is as after {like:?}"
                    ));
                }
                let again = std::mem::take(&mut disk.lock().history);
                self.judge(&again, false).map_err(|error| format!("{place}, then {error}"))?;
            }
        }
        Ok(())
    }
}

#[test]
fn a_power_cut_at_any_moment_loses_nothing_that_was_acknowledged() {
    let (mut judge, history) = (Judge::new(), history(&Simulated::default()));
    judge.judge(&history, true).unwrap();
    println!("{} moments, {} power cuts", history.len(), judge.cuts);
    assert!(history.len() > 150);
}

#[test]
fn an_acknowledgement_before_the_sync_is_caught() {
    let disk = Simulated::default();
    disk.lock().syncs_late = true;
    let (mut judge, history) = (Judge::new(), history(&disk));
    // At some moments the store itself sees that it is short. It must also fail where it does not.
    let mut verdicts = history.chunks(1).filter_map(|moment| judge.judge(moment, false).err());
    assert!(verdicts.any(|verdict| verdict.contains("acknowledged state is lost")));
}
