//! Media that are damaged, worn, failing or someone else's, and the format itself.

use rungmq::Error;
use rungmq::app::spool::{Geometry, Serial, SpoolConfig, SpoolFault};
use rungmq::engine::frame::{self, Place};

use crate::crc;
use crate::flash::Flash;
use crate::rig::{Rig, SMALL, serials, spool};

#[test]
fn a_flipped_bit_anywhere_costs_one_frame_at_most_and_is_counted() {
    let mut whole = Rig::new();
    whole.store(60);
    for address in (0..whole.flash.bytes.len()).step_by(5) {
        let mut flash = whole.flash.clone();
        flash.bytes[address] ^= 1 << (address % 8);
        let mut rig = Rig::on(flash, SMALL);
        let (read, status) = (rig.read(), rig.status());
        // The very last frame looks as if it had been torn.
        assert_eq!(read.len() as u64 + u64::from(status.damaged), status.next.0, "at {address}");
        assert!(read.len() >= 55 && read.is_sorted(), "at {address}: {read:?}");
        rig.spool.rewind();
        assert_eq!((rig.read(), rig.status().damaged), (read, status.damaged));
        rig.spool.release(status.next);
        rig.store(60);
        assert_eq!(rig.read(), serials(status.next.0..status.next.0 + 60));
    }
}

#[test]
fn a_sound_frame_with_serials_that_were_never_given_counts_as_damage() {
    let mut rig = Rig::new();
    rig.store(60);
    let size = frame::size(&rig.flash.bytes[48..]).unwrap() as usize;
    let first = &mut rig.flash.bytes[48..][..size];
    first[frame::HEAD + 6] = 1;
    frame::seal(first, Place { file: 1, offset: 48 }).unwrap();
    rig.reset();
    let (read, damaged) = (rig.read(), rig.status().damaged);
    assert!((1..6).contains(&damaged), "{damaged}");
    assert_eq!(read, serials(damaged.into()..60));
}

#[test]
fn a_lost_sector_does_not_lose_the_rest() {
    for (sector, filler) in [(0, 0), (1, 0xFF), (2, 0x55)] {
        let mut rig = Rig::new();
        rig.store(60);
        rig.flash.bytes[sector * 512..][..512].fill(filler);
        rig.reset();
        let read = rig.read();
        assert!((5..20).contains(&rig.status().damaged), "{:?}", rig.status());
        assert_eq!(read.len() as u32 + rig.status().damaged, 60);
    }
}

#[test]
fn the_loss_of_a_full_spools_oldest_sector_is_counted() {
    let mut rig = Rig::new();
    while rig.try_push().is_ok() {}
    rig.flush();
    rig.flash.bytes[..512].fill(0xFF);
    rig.reset();
    let (read, status) = (rig.read(), rig.status());
    assert!(status.damaged > 0);
    assert_eq!(read, serials(status.damaged.into()..status.next.0));
}

#[test]
fn worn_out_sectors_are_passed_over() {
    let mut flash = Flash::new(8, 512, 4);
    flash.worn_out = vec![3, 4, 7];
    let mut rig = Rig::on(flash, SMALL);
    for round in 0..30 {
        for _ in 0..10 {
            rig.try_push().unwrap();
            rig.wait(3000);
        }
        assert_eq!(rig.status().stored, rig.status().next);
        rig.reset();
        assert_eq!(rig.read(), serials(rig.status().oldest.0..round * 10 + 10));
        rig.spool.release(Serial(round * 10 + 5));
    }
    assert!(rig.status().laps >= 5 && rig.status().damaged == 0);
}

#[test]
fn a_medium_that_fails_for_a_while_loses_nothing() {
    let mut rig = Rig::new();
    rig.store(20);
    rig.flash.is_off = true;
    while rig.try_push().is_ok() {}
    assert_eq!(rig.try_push(), Err(Error::QueueFull));
    rig.wait(600_000);
    let status = rig.status();
    assert_eq!((status.fault, status.stored), (SpoolFault::MediumFailed, Serial(20)));
    rig.flash.power_on();
    rig.wait(1000);
    assert_eq!((rig.status().fault, rig.status().stored), (SpoolFault::None, status.next));
    rig.reset();
    assert_eq!(rig.read(), serials(0..status.next.0));
}

#[track_caller]
fn assert_refused_until_wiped(flash: Flash, config: SpoolConfig, fault: SpoolFault) {
    let mut rig = Rig::on(flash.clone(), config);
    rig.wait(5000);
    assert_eq!((rig.status().fault, rig.try_push()), (fault, Err(Error::NotNow)));
    assert_eq!(rig.flash.bytes, flash.bytes);
    rig.spool.wipe();
    rig.wait(3000);
    rig.store(3);
    rig.reset();
    assert_eq!(rig.read(), serials(0..3));
}

#[test]
fn someone_elses_bytes_are_never_erased_unasked() {
    for (address, bytes) in [(0, &b"littlefs"[..]), (100, &[0]), (512, &[0]), (4095, &[0x7F])] {
        let mut flash = Flash::new(8, 512, 4);
        flash.bytes[address..][..bytes.len()].copy_from_slice(bytes);
        assert_refused_until_wiped(flash, SMALL, SpoolFault::Foreign);
    }
}

#[test]
fn a_spool_of_another_make_is_refused_by_name() {
    let mut rig = Rig::new();
    rig.store(30);
    let mut newer = rig.flash.clone();
    newer.bytes[17] = 2;
    frame::seal(&mut newer.bytes[8..48], Place::default()).unwrap();
    assert_refused_until_wiped(newer, SMALL, SpoolFault::UnknownVersion);

    let mut shorter = rig.flash.clone();
    shorter.geometry.sectors -= 1;
    assert_refused_until_wiped(shorter, SMALL, SpoolFault::OtherGeometry);

    let smaller = SpoolConfig { frame_bytes: 96, ..SMALL };
    assert_refused_until_wiped(rig.flash.clone(), smaller, SpoolFault::FramesTooLarge);

    rig.config.frame_bytes = 256;
    rig.reset();
    rig.store(30);
    assert_eq!(rig.read(), serials(0..60));
}

#[test]
fn a_wipe_empties_an_open_spool_and_serials_go_on() {
    let mut rig = Rig::new();
    rig.store(40);
    rig.spool.wipe();
    rig.settle();
    rig.store(2);
    rig.reset();
    assert_eq!(rig.read(), [40, 41]);
}

#[test]
fn a_wipe_passes_a_worn_sector_whose_records_never_come_back() {
    let mut used = Rig::new();
    for _ in 0..3 {
        used.spool.release(used.spool.next_serial());
        used.store(60);
    }
    for worn in 0..8 {
        let mut flash = used.flash.clone();
        flash.worn_out = vec![worn];
        // It has not been opened, so its serials start again.
        let mut rig = Rig { spool: spool(&SMALL), flash, ..Rig::new() };
        rig.spool.wipe();
        rig.wait(3000);
        for first in (0..240).step_by(20) {
            rig.reset();
            rig.spool.release(Serial(first));
            for _ in 0..20 {
                rig.try_push().unwrap();
                rig.flush();
                rig.wait(1000);
            }
            rig.reset();
            assert_eq!(rig.read(), serials(first..first + 20), "sector {worn}");
            assert_eq!(rig.status().damaged, 0);
        }
    }
}

#[test]
fn one_open_finishes_a_wipe_past_three_worn_sectors_and_gives_up_on_a_dead_medium() {
    let mut rig = Rig::new();
    rig.store(60);
    rig.flash.worn_out = vec![0, 1, 2];
    rig.spool.wipe();
    assert_eq!(rig.spool.open(&mut rig.flash, 0), Ok(()));

    rig.flash.worn_out = (0..8).collect();
    rig.spool.wipe();
    assert_eq!(rig.spool.open(&mut rig.flash, 0), Err(SpoolFault::MediumFailed));
}

#[test]
fn a_wipe_passes_foreign_bytes_in_a_worn_sector_but_not_another_spools_header() {
    let mut flash = Flash::new(8, 512, 4);
    flash.bytes.fill(b'x');
    flash.worn_out = vec![0, 5];
    assert_refused_until_wiped(flash, SMALL, SpoolFault::Foreign);

    let mut rig = Rig::new();
    (rig.flash.worn_out, rig.config.frame_bytes) = (vec![0], 96);
    rig.reset();
    rig.spool.wipe();
    rig.wait(3000);
    assert_eq!((rig.status().fault, rig.status().is_open), (SpoolFault::FramesTooLarge, false));
}

#[test]
fn a_bookmark_from_before_a_wipe_leads_to_the_oldest_record() {
    let mut rig = Rig::new();
    for _ in 0..5 {
        rig.store(60);
        rig.read();
        rig.spool.release(rig.spool.unread());
    }
    rig.store(1);
    let bookmark = rig.spool.bookmark();
    rig.spool.wipe();
    rig.settle();
    rig.store(40);
    rig.read();
    rig.spool.rewind_to(bookmark);
    assert_eq!(rig.read(), serials(301..341));
}

#[test]
fn a_geometry_that_cannot_work_is_refused_by_name() {
    for (sectors, sector_bytes, word_bytes) in [
        (1, 4096, 4),
        (4, 0, 4),
        (4, 64, 1),
        (4, 512, 0),
        (4, 510, 4),
        (4, 4096, 256),
        (1 << 20, 4096, 4),
    ] {
        let mut flash = Flash::new(1, 1, 1);
        flash.geometry = Geometry { sectors, sector_bytes, word_bytes };
        assert_eq!(Rig::on(flash, SMALL).status().fault, SpoolFault::BadGeometry);
    }
}

#[test]
fn firmware_and_hosts_agree_on_the_checksum() {
    assert_eq!(crc::extend(crc::extend(0, b"1234"), b"56789"), 0xCBF4_3926);
    let (mut bytes, place): (Vec<u8>, _) =
        ((0..=255).collect(), Place { file: 3, offset: 1 << 40 });
    frame::seal(&mut bytes, place).unwrap();
    let fields = [place.file, place.offset, 248].map(u64::to_le_bytes);
    let small = crc::extend(crc::extend(0, fields.as_flattened()), &bytes[8..]);
    assert_eq!(bytes[4..8], small.to_le_bytes());
}

#[test]
fn a_medium_that_takes_no_more_writes_is_still_read_and_shows_its_fault() {
    let mut rig = Rig::new();
    rig.store(60);
    rig.reset();
    rig.flash.worn_out = (0..8).collect();
    rig.try_push().unwrap();
    rig.flush();
    for serial in 0..=60 {
        rig.spool.peek();
        rig.wait(500);
        assert_eq!(rig.spool.peek().map(|it| it.0), Some(Serial(serial)));
        assert_eq!(rig.status().fault, SpoolFault::MediumFailed);
        rig.spool.advance();
    }
}
