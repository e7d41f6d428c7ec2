//! Files that are not as they were written.

use std::fs;
use std::sync::Arc;

use crate::packets::*;
use crate::plant::{self, Files};
use crate::rig::Rig;
use crate::simulated::Simulated;
use crate::storage::disk::{Access, Disk};
use crate::support::daemon::Daemon;

/// The sample after a start and a clean stop.
fn cleanly_stopped() -> Files {
    let mut daemon = plant::stopped("");
    plant::replace_files(&daemon, &plant::sample());
    daemon.restart();
    daemon.stop();
    plant::files_in(&daemon.file("data"))
}

fn last_segment(files: &Files) -> String {
    files.keys().rfind(|name| name.ends_with(".log")).unwrap().clone()
}

/// Where its frames end, which is before any zeros that were written ahead.
fn end_of(file: &[u8]) -> usize {
    let mut end = 0;
    while let Some(len @ 1..) = file[end..].first_chunk().map(|len| u32::from_le_bytes(*len)) {
        end += 8 + len as usize;
    }
    end
}

/// A frame with a good checksum.
fn frame(file: u64, offset: usize, body: &[u8]) -> Vec<u8> {
    let place = [file, offset as u64, body.len() as u64].map(u64::to_le_bytes);
    let crc = crc32fast::hash(&[place.as_flattened(), body].concat());
    [[body.len() as u32, crc].map(u32::to_le_bytes).as_flattened(), body].concat()
}

/// Adds a batch of records to the open segment.
fn append(files: &mut Files, records: &[u8]) {
    let last = last_segment(files);
    edit(files, &last, |file, end| {
        file.truncate(end);
        file.extend(frame(2 * last[..10].parse::<u64>().unwrap(), end, records));
    });
}

type Harm = fn(&mut Files, &str);

fn edit(files: &mut Files, name: &str, edit: impl FnOnce(&mut Vec<u8>, usize)) {
    let file = files.get_mut(name).unwrap();
    let end = end_of(file);
    edit(file, end);
}

const HARMS: [(&str, Harm); 7] = [
    ("zeroed", |files, name| edit(files, name, |file, _| file.fill(0))),
    ("emptied", |files, name| edit(files, name, |file, _| file.clear())),
    ("halved", |files, name| edit(files, name, |file, end| file.truncate(end / 2))),
    ("a byte short", |files, name| edit(files, name, |file, end| file.truncate(end - 1))),
    ("zeroed from half way", |files, name| edit(files, name, |file, end| file[end / 2..].fill(0))),
    ("flipped", |files, name| edit(files, name, |file, end| file[end - 2] ^= 4)),
    ("missing", |files, name| _ = files.remove(name)),
];

fn each_damage(sound: &Files, mut check: impl FnMut(&str, &Files, &str)) {
    for name in sound.keys() {
        for (what, harm) in HARMS {
            let mut files = sound.clone();
            harm(&mut files, name);
            check(name, &files, &format!("{name} {what}"));
        }
    }
}

#[test]
fn damage_stops_the_start_names_the_file_and_the_remedy_and_changes_nothing() {
    let mut daemon = plant::stopped("");
    for sound in [plant::sample(), cleanly_stopped()] {
        each_damage(&sound, |name, files, case| {
            plant::replace_files(&daemon, files);
            let (is_well, checked) = plant::store(&daemon, "check");
            assert!(!is_well, "{case}: {checked}");
            for said in [daemon.refusal(), checked] {
                assert!(said.contains(&format!("data/{name} is damaged")), "{case}: {said}");
                assert!(said.contains("rungmq store salvage data"), "{case}: {said}");
            }
            assert!(plant::files_in(&daemon.file("data")) == *files, "{case}");
        });
    }
}

#[test]
fn no_byte_of_a_stopped_store_can_change_unseen() {
    let sound = cleanly_stopped();
    for (harmed, at) in
        sound.iter().flat_map(|(name, file)| (0..=file.len()).map(move |at| (name, at)))
    {
        let disk = Arc::new(Simulated::default());
        for (name, mut file) in sound.clone() {
            match file.get_mut(at) {
                _ if name != *harmed => {}
                Some(byte) => *byte ^= 1 << (at % 8),
                None => file.push(0),
            }
            disk.open(&name, Access::Replace).unwrap().write(&file, 0).unwrap();
        }
        let error = Rig::on(&disk, "").err().unwrap_or_else(|| panic!("{harmed} at {at}"));
        assert!(error.to_string().contains(&format!("{harmed} is damaged")), "{error}");
    }
}

#[test]
fn a_torn_last_batch_is_cut_off_and_logged_and_stray_files_are_no_damage() {
    let (mut daemon, mut files) = (plant::stopped("will_grace_s = 0"), plant::sample());
    let last = last_segment(&files);
    edit(&mut files, &last, |file, end| file[end..][..11].copy_from_slice(b"\x40\0\0\0crc!abc"));
    for stray in ["manifest.new", "snapshot.new", "0000009999.log", "notes.tmp"] {
        files.insert(stray.into(), b"half written".into());
    }
    plant::replace_files(&daemon, &files);
    let (is_well, said) = plant::store(&daemon, "check");
    assert!(is_well && said.contains("cuts off 11 bytes"), "{said}");
    daemon.restart();
    daemon.wait_for_log("store_torn_batch_cut");
    assert!(daemon.log().contains(&last));
    plant::verify(&daemon);
    assert!(daemon.file("data/notes.tmp").exists() && !daemon.file("data/snapshot.new").exists());
}

#[test]
fn a_manifest_from_an_older_backup_is_damage() {
    let (mut daemon, mut files) = (plant::stopped(""), cleanly_stopped());
    files.insert("manifest".into(), plant::sample()["manifest"].clone());
    plant::replace_files(&daemon, &files);
    assert!(daemon.refusal().contains("data/manifest is damaged: it is older than"));
}

#[test]
fn a_newer_format_is_refused_and_never_salvaged() {
    let (mut daemon, mut files) = (plant::stopped("when_damaged = 'salvage'"), plant::sample());
    files.insert("manifest".into(), frame(0, 0, b"rungmq\x02 and whatever comes then"));
    plant::replace_files(&daemon, &files);
    for said in [daemon.refusal(), plant::store(&daemon, "salvage").1] {
        assert!(
            said.contains("data/manifest has format 2") && said.contains("newer release"),
            "{said}"
        );
    }
    assert!(plant::files_in(&daemon.file("data")) == files);
}

fn harmed_sample(daemon: &Daemon, harm: impl FnOnce(&mut Files)) -> Files {
    let mut files = plant::sample();
    harm(&mut files);
    plant::replace_files(daemon, &files);
    files
}

#[test]
fn salvage_makes_any_damaged_store_sound_and_keeps_the_old_files() {
    let daemon = plant::stopped("");
    each_damage(&plant::sample(), |_, files, case| {
        plant::replace_files(&daemon, files);
        let (is_well, said) = plant::store(&daemon, "salvage");
        assert!(is_well && said.contains("data is sound"), "{case}: {said}");
        assert!(plant::files_in(&daemon.file("data/damaged-1")) == *files, "{case}");
    });
}

#[test]
fn salvage_loses_nothing_to_a_lost_manifest_and_leaves_a_sound_store_alone() {
    let mut daemon = plant::stopped("will_grace_s = 0");
    let sound = harmed_sample(&daemon, |_| {});
    assert!(plant::store(&daemon, "salvage").0);
    assert!(plant::files_in(&daemon.file("data")) == sound);

    harmed_sample(&daemon, |files| _ = files.remove("manifest"));
    assert!(plant::store(&daemon, "salvage").0);
    daemon.restart();
    plant::verify(&daemon);
}

#[test]
fn the_opt_in_starts_from_the_last_good_state_or_empty_and_flags_the_loss() {
    let mut daemon = plant::stopped("when_damaged = 'salvage'");
    let zeroed_from_the_last: Harm = |files, last| files.get_mut(last).unwrap().fill(0);
    let all_zeroed: Harm = |files, _| files.values_mut().for_each(|file| file.fill(0));
    for (harm, has_session) in [(zeroed_from_the_last, true), (all_zeroed, false)] {
        daemon.stop();
        let files = harmed_sample(&daemon, |files| harm(files, &last_segment(files)));
        daemon.restart();
        daemon.wait_for_log("store_salvaged");
        assert_eq!(Client::connect(&daemon, persistent("historian")).has_session, has_session);
        assert!(plant::files_in(&daemon.file("data/damaged-1")) == files);
    }
    daemon.restart();
    assert_eq!(plant::figure(&daemon, "persistence/state"), "salvaged");
    fs::remove_dir_all(daemon.file("data/damaged-1")).unwrap();
    daemon.wait_until("cleared the flag", |it| plant::figure(it, "persistence/state") == "ok");
}

#[test]
fn a_batch_with_a_good_checksum_and_an_impossible_time_or_tag_is_damage() {
    let mut daemon = plant::stopped("");
    for records in [&b"\x01\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01\0"[..], b"\x63"] {
        let files = harmed_sample(&daemon, |files| append(files, records));
        let said = daemon.refusal();
        assert!(said.contains(&format!("{} is damaged: the batch at", last_segment(&files))));
        assert!(said.contains("makes no sense"), "{said}");
    }
}

#[test]
fn any_key_is_restored_in_little_memory_and_kept_apart_from_later_ones() {
    // 40, a hundred million, and the highest that there is.
    for key in [&b"\x28"[..], b"\x80\xC2\xD7\x2F", b"\xFF\xFF\xFF\xFF\x0F"] {
        let joined = [b"\x03", key, b"\x03far\0\xFF\xFF\xFF\xFF\x0F\0"].concat();
        let subscribed = [b"\x07", key, b"\x03far\x01\0\0"].concat();
        let stored = [b"\x0A", key, b"\x01\0\x03far\0\0\x010"].concat();
        let queued = [b"\x0D", key, key, key, b"\x01\0"].concat();
        let mut daemon = plant::stopped("");
        harmed_sample(&daemon, |files| {
            append(files, &[joined, subscribed, stored, queued].concat());
        });
        daemon.cap_memory(128 << 20).restart();

        let mut sensor = Client::connect(&daemon, passing("near"));
        (1..=50).for_each(|id| sensor.send(&message("far", &id.to_string(), 1, id).bytes()));
        (1..=50).for_each(|_| _ = sensor.expect(PUBACK));
        plant::crash_and_restart(&mut daemon);
        let mut far = Client::connect(&daemon, persistent("far"));
        (0..=50).for_each(|number| assert_eq!(far.message().payload, number.to_string()));
    }
}
