//! Running out of disk and of file descriptors, and how much disk is used.

use crate::packets::*;
use crate::rig::{Rig, wait_until};
use crate::simulated::{Cut, Simulated};

fn rig_with_a_historian(disk: &Simulated, settings: &str) -> Rig {
    let mut rig = Rig::on(disk, settings).unwrap();
    rig.ask("historian", &persistent("historian").bytes());
    rig.ask("historian", &subscribe("plant/#", 2, 0));
    rig.ask("historian", DISCONNECT);
    rig.ask("sensor", &passing("sensor").bytes());
    rig
}

fn payload(number: usize) -> String {
    format!("{number:01000}")
}

fn is_accepted(rig: &mut Rig, topic: &str, number: usize) -> bool {
    let reason = rig.ask("sensor", &message(topic, &payload(number), 1, 1).bytes())[0].reason();
    assert!(reason < 0x80 || reason == QUOTA_EXCEEDED);
    reason < 0x80
}

/// Takes all that the historian is owed, which must be so many messages in order.
fn drain(rig: &mut Rig, count: usize) {
    let packets = rig.ask("historian", &persistent("historian").bytes());
    let messages: Vec<_> = packets[1..].iter().map(Packet::publish).collect();
    assert!(messages.iter().map(|it| it.payload.clone()).eq((0..count).map(payload)));
    messages.iter().for_each(|it| _ = rig.ask("historian", &ack(PUBACK, it.id)));
    rig.ask("historian", DISCONNECT);
}

fn wait_for_room(rig: &Rig) {
    wait_until("had room", || rig.storage(|storage| storage.trouble().is_none()));
}

#[test]
fn a_disk_that_the_queues_fill_refuses_publishes_and_recovers_once_they_are_drained() {
    let disk = Simulated::default();
    disk.lock().capacity = Some(512 << 10);
    let mut rig = rig_with_a_historian(&disk, "");
    // More than the disk holds passes through.
    let mut passed = 0;
    while passed < 1000 {
        wait_until("accepted", || is_accepted(&mut rig, "plant/a", 0));
        let count = (1..).find(|&number| !is_accepted(&mut rig, "plant/a", number)).unwrap();
        assert!(passed > 0 || count > 100, "{count}");
        passed += count;
        assert!(is_accepted(&mut rig, "nobody/keeps/this", 0));

        let mut after_a_cut = Rig::on(&disk.lock().state.after(Cut::LosesAll), "").unwrap();
        drain(&mut after_a_cut, count);
        after_a_cut.close();

        drain(&mut rig, count);
    }
    rig.close();
}

#[test]
fn a_disk_that_others_fill_is_drained_even_after_a_restart_and_recovers_when_space_returns() {
    let disk = Simulated::default();
    let mut rig = rig_with_a_historian(&disk, "reserve_bytes = 100000");
    assert!((0..20).all(|number| is_accepted(&mut rig, "plant/a", number)));
    let used = disk.used();
    disk.lock().capacity = Some(used);
    let count = (20..).find(|&number| !is_accepted(&mut rig, "plant/a", number)).unwrap();
    assert_eq!(rig.storage(|storage| storage.trouble()), Some("full"));
    let retained = message("kept/a", "new", 1, 1).retained();
    assert_eq!(rig.ask("sensor", &retained.bytes())[0].reason(), QUOTA_EXCEEDED);
    assert_eq!(rig.ask("newcomer", &persistent("newcomer").bytes())[0].body[1], QUOTA_EXCEEDED);
    rig.close();

    let used = disk.used();
    disk.lock().capacity = Some(used);
    let mut rig = Rig::on(&disk, "reserve_bytes = 100000").unwrap();
    drain(&mut rig, count);
    disk.lock().capacity = None;
    wait_for_room(&rig);
    rig.ask("sensor", &passing("sensor").bytes());
    assert!(is_accepted(&mut rig, "plant/a", 0));
    drain(&mut rig, 1);
    rig.close();
}

#[test]
fn a_message_larger_than_all_the_room_is_acknowledged_only_when_space_returns() {
    let disk = Simulated::default();
    disk.lock().capacity = Some(256 << 10);
    let mut rig = rig_with_a_historian(&disk, "");
    let large = message("plant/a", &"x".repeat(300_000), 1, 1);
    let outputs = rig.turn("sensor", &large.bytes());
    wait_until("was full", || !rig.storage(|storage| storage.can_record()));
    assert!(rig.storage(|storage| storage.durable().unwrap()) < outputs[0].mark);
    disk.lock().capacity = None;
    rig.wait_for(&outputs);
    rig.close();

    let mut rig = Rig::on(&disk, "").unwrap();
    assert_eq!(rig.ask("historian", &persistent("historian").bytes())[1].publish(), large);
    rig.close();
}

#[test]
fn without_file_descriptors_the_log_goes_on_and_is_compacted_later() {
    let disk = Simulated::default();
    let mut rig = rig_with_a_historian(&disk, "segment_bytes = 4000\nreserve_bytes = 1000");
    disk.lock().has_no_descriptors = true;
    assert!((0..20).all(|number| is_accepted(&mut rig, "plant/a", number)));
    assert_eq!(rig.snapshots(), 0);
    disk.lock().has_no_descriptors = false;
    wait_until("compacted", || rig.snapshots() > 0);
    rig.close();
    let mut rig = Rig::on(&disk, "reserve_bytes = 1000").unwrap();
    drain(&mut rig, 20);
    rig.close();
}

#[test]
fn disk_use_stays_bounded_under_steady_traffic() {
    let disk = Simulated::default();
    let mut rig = rig_with_a_historian(&disk, "segment_bytes = 20000\nreserve_bytes = 1000");
    for _ in 0..40 {
        assert!((0..25).all(|number| is_accepted(&mut rig, "plant/a", number)));
        drain(&mut rig, 25);
        // A megabyte passes through. The compactor gets its time however busy the machine is.
        wait_until("shrank", || disk.used() < 120_000);
    }
    rig.close();
    assert!(disk.lock().most_used < 250_000);
}
