//! The simulated disk, with changes that take time. Routing goes on meanwhile, and so may a crash.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::storage::disk::{Access, Disk, File, Space};
use super::system;
use crate::simulated::Simulated;

pub struct Pace {
    pub rng: Rng,
    /// The longest that one change takes, in milliseconds.
    pub slowest: u64,
    /// How many changes are under way.
    pub busy: u32,
}

/// A disk, or one of its files.
#[derive(Clone)]
pub struct Slow<T>(pub T, pub Arc<Mutex<Pace>>);

impl<T> Slow<T> {
    /// The disk or the file, after a delay at one call in so many.
    fn after_delay(&self, odds: u8) -> &T {
        let mut pace = self.1.lock().unwrap();
        let (is_delayed, slowest) = (pace.rng.u8(..odds) == 0, pace.slowest);
        if is_delayed && slowest > 0 {
            let delay = pace.rng.u64(..slowest);
            pace.busy += 1;
            drop(pace);
            system::sleep(delay);
            self.1.lock().unwrap().busy -= 1;
        }
        &self.0
    }
}

impl Disk for Slow<Simulated> {
    fn path(&self) -> &Path {
        self.0.path()
    }

    fn names(&self) -> io::Result<Vec<String>> {
        self.0.names()
    }

    fn space(&self) -> io::Result<Space> {
        self.0.space()
    }

    fn open(&self, name: &str, access: Access) -> io::Result<Box<dyn File>> {
        let file = self.after_delay(8).open(name, access)?;
        // The reserve is changed under a real lock, which no virtual thread may sleep on.
        Ok(if name == "reserve" { file } else { Box::new(Slow(file, self.1.clone())) })
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.after_delay(4).rename(from, to)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.after_delay(4).remove(name)
    }

    fn sync(&self) -> io::Result<()> {
        self.after_delay(2).sync()
    }

    fn set_aside(&self, names: &[String], folder: &str) -> io::Result<()> {
        self.0.set_aside(names, folder)
    }
}

impl File for Slow<Box<dyn File>> {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read(&self, bytes: &mut [u8], at: u64) -> io::Result<()> {
        self.0.read(bytes, at)
    }

    fn write(&self, bytes: &[u8], at: u64) -> io::Result<()> {
        self.after_delay(8).write(bytes, at)
    }

    fn grow(&self, size: u64) -> io::Result<()> {
        self.0.grow(size)
    }

    fn cut(&self, size: u64) -> io::Result<()> {
        self.after_delay(8).cut(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.after_delay(2).sync()
    }
}
