//! The calls on records, and what they cost the medium.

use std::time::{Duration, Instant};

use rungmq::Error;
use rungmq::app::spool::{Serial, Spool, SpoolConfig, WhenFull};

use crate::flash::Flash;
use crate::rig::{Rig, SMALL, block, record, serials, spool};

#[test]
fn records_come_back_in_order_after_a_reset() {
    let mut rig = Rig::new();
    rig.store(50);
    rig.reset();
    assert_eq!(rig.spool.next_serial(), Serial(50));
    rig.store(10);
    assert_eq!(rig.read(), serials(0..60));
    rig.spool.release(Serial(17));
    rig.spool.rewind();
    assert_eq!(rig.read(), serials(17..60));
}

#[test]
fn parts_are_joined_and_can_be_read_before_they_are_stored() {
    let mut rig = Rig::new();
    assert_eq!(rig.spool.push(&[b"ab", b"", b"c"]), Ok(Serial(0)));
    assert_eq!(rig.spool.peek(), Some((Serial(0), &b"abc"[..])));
    assert_eq!(rig.status().stored, Serial(0));
}

#[test]
fn what_cannot_be_taken_is_refused_by_name() {
    assert_eq!(spool(&SMALL).push(&[b"early"]), Err(Error::NotNow));
    for config in
        [SpoolConfig { frame_bytes: 63, ..SMALL }, SpoolConfig { stage_bytes: 127, ..SMALL }]
    {
        let refusal = Spool::new(&mut block(&config), &config).err().unwrap();
        assert_eq!(refusal.error, Error::InvalidArgument);
    }
    let refusal = Spool::new(&mut block(&SMALL)[1..], &SMALL).err().unwrap();
    assert_eq!(refusal.needed_bytes, Spool::memory_size(&SMALL));

    for frame_bytes in (144..156).chain([4096]) {
        let config = SpoolConfig { frame_bytes, stage_bytes: frame_bytes, ..SMALL };
        let mut rig = Rig::on(Flash::new(4, 512, 1), config);
        let largest = vec![7; rig.status().largest_record as usize];
        assert_eq!(rig.spool.push(&[&largest, &[7]]), Err(Error::TooLarge));
        rig.spool.push(&[&largest]).unwrap();
        rig.flush();
        rig.reset();
        assert_eq!(rig.spool.peek(), Some((Serial(0), &largest[..])));
    }
}

#[test]
fn a_full_stage_is_only_full_until_it_is_serviced() {
    let mut rig = Rig::new();
    while rig.spool.push(&[&[1; 100]]).is_ok() {}
    assert_eq!(rig.spool.push(&[&[1; 100]]), Err(Error::QueueFull));
    rig.settle();
    assert!(rig.spool.push(&[&[1; 100]]).is_ok());
    assert_eq!(rig.status().refused, 0);
}

#[test]
fn a_record_is_stored_within_the_flush_time_and_a_release_within_its_own() {
    for phase in (0..1000).step_by(150) {
        let mut rig = Rig::new();
        rig.wait(phase);
        rig.try_push().unwrap();
        rig.wait(SMALL.flush_ms);
        assert_eq!(rig.status().stored, Serial(1));
        rig.spool.release(Serial(1));
        rig.wait(SMALL.release_ms);
        rig.reset();
        assert_eq!((rig.status().waiting, rig.spool.next_serial()), (0, Serial(1)));
    }
}

#[test]
fn the_wait_that_service_returns_is_enough() {
    let mut rig = Rig::new();
    rig.try_push().unwrap();
    let (mut slept, mut calls) = (0, 0);
    while rig.status().stored == Serial(0) {
        slept += rig.spool.service(&mut rig.flash, rig.now.wrapping_add(slept)).0;
        calls += 1;
    }
    assert!(slept <= SMALL.flush_ms && calls < 6, "{slept} ms and {calls} calls");
}

#[test]
fn records_that_are_released_at_once_are_never_written() {
    let mut rig = Rig::on(Flash::new(8, 512, 4), SpoolConfig { release_ms: 3_600_000, ..SMALL });
    let before = rig.flash.changes;
    for _ in 0..500 {
        let serial = rig.try_push().unwrap();
        rig.wait(100);
        rig.spool.release(Serial(serial.0 + 1));
    }
    assert_eq!(rig.flash.changes, before);
}

#[test]
fn a_full_spool_refuses_and_stores_all_that_it_took() {
    for (sectors, word) in [(2, 1), (3, 32), (8, 4), (5, 128)] {
        let mut rig = Rig::on(Flash::new(sectors, 512, word), SMALL);
        for round in 1..=20 {
            while rig.try_push().is_ok() {}
            assert_eq!(rig.try_push(), Err(Error::SpoolFull));
            rig.flush();
            let status = rig.status();
            assert_eq!((status.stored, status.refused), (status.next, 2 * round));
            assert!(status.free_bytes < 128, "{status:?}");
            assert_eq!(rig.read(), serials(status.oldest.0..status.next.0));
            rig.spool.release(Serial(status.next.0 - u64::from(round % 3)));
            rig.spool.rewind();
        }
    }
}

#[test]
fn a_nearly_full_spool_stores_all_that_it_takes_between_any_two_steps_of_service() {
    let config = SpoolConfig { stage_bytes: 2048, ..SMALL };
    for seed in 0..20 {
        let (mut rig, mut random) =
            (Rig::on(Flash::new(3, 512, 8), config), fastrand::Rng::with_seed(seed));
        for _ in 0..10 {
            while rig.spool.push(&[&record(rig.spool.next_serial().0)]) != Err(Error::SpoolFull) {
                (0..random.u8(..3)).for_each(|_| _ = rig.spool.service(&mut rig.flash, rig.now));
            }
            rig.flush();
            let status = rig.status();
            assert!(status.stored == status.next && status.free_bytes < 128, "{seed}: {status:?}");
            rig.spool.release(Serial(status.next.0 - random.u64(..4)));
        }
    }
}

/// To walk the stage for each of these records would take 30 billion steps.
#[test]
fn a_push_to_a_nearly_full_spool_does_not_walk_its_stage() {
    let config = SpoolConfig { frame_bytes: 4096, stage_bytes: 1 << 19, ..SMALL };
    let mut rig = Rig::on(Flash::new(2, 1 << 17, 4), config);
    let deadline = Instant::now() + Duration::from_secs(60);
    while rig.spool.push(&[]).is_ok() {
        assert!(Instant::now() < deadline);
    }
    assert!(rig.status().waiting > 250_000 && rig.status().refused == 1, "{:?}", rig.status());
}

#[test]
fn a_full_spool_drops_the_oldest_if_asked_to() {
    let config = SpoolConfig { when_full: WhenFull::DropOldest, ..SMALL };
    let mut rig = Rig::on(Flash::new(8, 512, 4), config);
    rig.store(1000);
    let status = rig.status();
    assert_eq!((status.dropped + status.waiting, status.refused), (1000, 0));
    assert!(status.waiting > 60, "{status:?}");
    rig.reset();
    assert_eq!(rig.read(), serials(status.oldest.0..1000));
    assert_eq!(rig.status().damaged, 0);
}

/// Ten samples a second, each released a minute later and never read.
#[test]
fn history_wears_every_sector_alike_and_is_not_read_back() {
    let mut rig = Rig::on(Flash::new(16, 4096, 4), SpoolConfig::DEFAULT);
    let read_to_open = rig.flash.bytes_read;
    for serial in 0..20_000_u64 {
        rig.spool.push(&[&[2; 45]]).unwrap();
        rig.spool.release(Serial(serial.saturating_sub(600)));
        rig.wait(100);
    }
    let (flash, pushed) = (&rig.flash, 20_000 * 45);
    let (least, most) = (flash.erases.iter().min().unwrap(), flash.erases.iter().max().unwrap());
    assert!(*least >= 14 && most - least <= 1, "{:?}", flash.erases);
    assert!(rig.status().laps.abs_diff(*most) <= 1);
    assert!(flash.bytes_programmed < pushed * 110 / 100, "{}", flash.bytes_programmed);
    assert!(flash.bytes_read - read_to_open < pushed / 40, "{}", flash.bytes_read);
}

#[test]
fn a_release_jumps_over_sectors_without_reading_their_records() {
    let mut rig = Rig::on(Flash::new(64, 4096, 4), SpoolConfig::DEFAULT);
    rig.store(6000);
    let before = rig.flash.bytes_read;
    rig.spool.release(Serial(5000));
    assert_eq!(rig.spool.peek(), None);
    rig.settle();
    assert_eq!(rig.spool.peek(), Some((Serial(5000), &record(5000)[..])));
    assert!(rig.flash.bytes_read - before < 64 * 64 + 2 * 4096);
}

#[test]
fn a_device_that_sleeps_between_records_fills_its_sectors() {
    let mut rig = Rig::new();
    for _ in 0..50 {
        rig.store(1);
        rig.reset();
    }
    assert_eq!(rig.read(), serials(0..50));
    assert!(rig.flash.erases.iter().all(|&erases| erases <= 1));
}

#[test]
fn each_service_call_does_one_operation_at_most() {
    let (mut spool, mut flash) = (spool(&SMALL), Flash::new(4, 512, 4));
    for now in 0..3000 {
        let _ = spool.push(&[&record(now.into())]);
        spool.advance();
        spool.release(Serial(spool.unread().0.saturating_sub(20)));
        if now % 100 == 0 {
            spool.rewind();
        }
        let count = |flash: &Flash| flash.changes + flash.reads + flash.syncs;
        let (before, bytes) = (count(&flash), flash.bytes_read + flash.bytes_programmed);
        spool.service(&mut flash, now);
        assert!(count(&flash) - before <= 1);
        assert!(flash.bytes_read + flash.bytes_programmed - bytes <= SMALL.frame_bytes as u64);
    }
    assert!(spool.status().laps > 3);
}

#[test]
fn going_back_between_any_two_steps_of_service_skips_no_record() {
    for seed in 0..20 {
        let (mut rig, mut random) =
            (Rig::on(Flash::new(64, 256, 4), SMALL), fastrand::Rng::with_seed(seed));
        rig.store(60);
        let mut marks = Vec::new();
        for _ in 0..1500 {
            match random.u8(..16) {
                0 if rig.spool.next_serial().0 < 250 => {
                    rig.spool.push(&[&record(rig.spool.next_serial().0)]).ok();
                    rig.spool.flush();
                }
                1 => marks.pop().into_iter().for_each(|mark| rig.spool.rewind_to(mark)),
                2..5 if rig.spool.peek().is_some() => {
                    marks.push(rig.spool.bookmark());
                    rig.spool.advance();
                }
                5..9 => _ = rig.spool.service(&mut rig.flash, rig.now),
                _ => {}
            }
        }
        assert_eq!(rig.status().damaged, 0, "seed {seed}");
    }
}

#[test]
fn a_bookmark_from_the_end_of_a_wiped_spool_leads_to_what_was_stored_since() {
    let mut rig = Rig::new();
    for _ in 0..10 {
        rig.store(40);
        rig.read();
        rig.spool.release(rig.spool.next_serial());
    }
    let mark = rig.spool.bookmark();
    rig.spool.wipe();
    rig.settle();
    rig.store(40);
    rig.read();
    rig.spool.rewind_to(mark);
    assert_eq!(rig.read(), serials(400..440));
}
