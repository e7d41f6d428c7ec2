//! A real file, with and without its thread, and the stored sample of format 1.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::{env, fs};

use rungmq::app::spool::{
    FileError, Geometry, Medium, MediumError, Serial, Spool, SpoolConfig, SpoolFault, SpoolFile,
    Threaded,
};
use tempfile::TempDir;

use crate::client::{AtLeastOnce, Setup};
use crate::flash::Flash;
use crate::rig::{read_back, record, serials, spool, until};
use crate::site::{Plan, numbers};

const CONFIG: SpoolConfig = SpoolConfig::DEFAULT;
const BYTES: u64 = 32 * 1024;

fn store(spool: &mut Spool<'_>, medium: &mut dyn Medium, count: u64) {
    until(spool, medium, |spool| spool.is_open());
    for _ in 0..count {
        spool.push(&[&record(spool.next_serial().0)]).unwrap();
    }
    spool.flush();
    until(spool, medium, |spool| spool.status().stored == spool.next_serial());
}

#[test]
fn a_file_is_written_out_in_full_and_locked() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("spool");
    fs::write(&path, "").unwrap();
    fs::write(folder.path().join("spool.new"), vec![1; 100_000]).unwrap();
    let mut file = SpoolFile::open(&path, BYTES).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert!(fs::read(&path).unwrap()[48..] == [0xFF; BYTES as usize - 48]);
    assert!(matches!(SpoolFile::open(&path, BYTES), Err(FileError::InUse)));
    store(&mut spool(&CONFIG), &mut file, 20);
    assert_eq!(read_back(&mut file, &CONFIG), serials(0..20));
}

#[test]
fn a_file_that_cannot_serve_is_refused_by_name_and_left_alone() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("notes.txt");
    for bytes in [0, 16_383, 1 << 32] {
        assert!(matches!(SpoolFile::open(&path, bytes), Err(FileError::BadSize)));
    }
    assert!(matches!(SpoolFile::open(path.join("x"), BYTES), Err(FileError::System(_))));
    assert!(matches!(SpoolFile::open(&folder, BYTES), Err(FileError::System(_))));
    let text = vec![b'x'; BYTES as usize];
    fs::write(&path, &text).unwrap();
    let mut file = SpoolFile::open(&path, BYTES).unwrap();
    assert_eq!(spool(&CONFIG).open(&mut file, 0), Err(SpoolFault::Foreign));
    assert!(fs::read(&path).unwrap() == text);

    let shorter = folder.path().join("shorter");
    fs::write(&shorter, "x").unwrap();
    assert!(matches!(SpoolFile::open(shorter, BYTES), Err(FileError::OtherSize(1))));
}

/// Flash whose sync waits for leave.
struct Slow(Flash, Receiver<()>);

impl Medium for Slow {
    fn geometry(&self) -> Geometry {
        self.0.geometry
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        self.0.read(address, bytes)
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        self.0.program(address, bytes)
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        self.0.erase(address)
    }

    fn sync(&mut self) -> Result<(), MediumError> {
        let _ = self.1.recv();
        Ok(())
    }
}

#[test]
fn service_does_not_wait_for_a_medium_on_a_thread() {
    let (leave, waits) = channel();
    let mut medium = Threaded::spawn(Slow(Flash::new(2, 1024, 4), waits), &CONFIG).unwrap();
    let mut spool = spool(&CONFIG);
    leave.send(()).unwrap();
    until(&mut spool, &mut medium, |spool| spool.is_open());
    for serial in 0..10 {
        spool.push(&[&record(serial)]).unwrap();
        spool.flush();
        (0..100).for_each(|_| _ = spool.service(&mut medium, 0));
    }
    assert_eq!(spool.status().stored, Serial(0));
    drop(leave);
    store(&mut spool, &mut medium, 0);
    assert_eq!(read_back(&mut medium, &CONFIG), serials(0..10));
    medium.close();
}

const VICTIM: &str = "SPOOL_TO_FILL";

/// Goes round the file for ever, and prints what it has released and what is stored.
fn fill(path: &Path) -> ! {
    let mut medium = Threaded::spawn(SpoolFile::open(path, BYTES).unwrap(), &CONFIG).unwrap();
    let mut spool = spool(&CONFIG);
    loop {
        store(&mut spool, &mut medium, 25);
        println!("stored {}", spool.status().stored.0);
        spool.release(Serial(spool.next_serial().0.saturating_sub(300)));
    }
}

#[test]
fn a_killed_process_loses_nothing_that_it_reported_as_stored() {
    if let Some(path) = env::var_os(VICTIM) {
        fill(path.as_ref());
    }
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("spool");
    for lines in [1, 7, 13, 20] {
        let mut victim = Command::new(env::current_exe().unwrap());
        victim.args(["a_killed_process", "--nocapture"]).env(VICTIM, &path).stdout(Stdio::piped());
        let mut victim = victim.spawn().unwrap();
        let output = BufReader::new(victim.stdout.take().unwrap()).lines().map_while(Result::ok);
        let mut reports = output.filter_map(|line| line.split_once("stored ")?.1.parse().ok());
        let stored: u64 = reports.nth(lines).unwrap();
        assert!(matches!(SpoolFile::open(&path, BYTES), Err(FileError::InUse)));
        victim.kill().unwrap();
        victim.wait().unwrap();
        let stored = reports.last().unwrap_or(stored);

        let read = read_back(&mut SpoolFile::open(&path, BYTES).unwrap(), &CONFIG);
        let (first, last) = (read[0], read[read.len() - 1]);
        assert!(
            first <= stored.saturating_sub(300) && last + 1 >= stored,
            "{first} {last} {stored}"
        );
        assert_eq!(read, serials(first..last + 1));
    }
}

/// Numbers 0 to 99 went round four sectors, and 40 to 99 wait. A torn frame follows them.
#[test]
fn the_stored_sample_of_format_1_opens() {
    let mut flash = Flash::new(4, 512, 4);
    flash.bytes = include_bytes!("format-1.spool").into();
    let mut rig = Plan::of(Setup::v5()).on(flash);
    rig.go_online();
    rig.advance_seconds(2);
    rig.spool_numbers("tank/level", 100..101, AtLeastOnce);
    assert_eq!(rig.numbers(), numbers(40..101));
    let first = &rig.broker().delivered[0];
    assert_eq!((first.topic.as_str(), first.qos, first.retain), ("tank/level", AtLeastOnce, true));
    assert_eq!(first.properties, [0x02, 0, 0, 0x0E, 0x10]);
    assert_eq!(rig.program.spool.status().damaged, 0);
}
