//! A file that holds only room. When the disk fills, the log goes on in that room, so that queues can
//! still be drained and then compacted away.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::disk::{Access, Disk, File, is_full};

pub const NAME: &str = "reserve";
/// The least that is given up at a time.
const STEP: u64 = 16 << 10;

pub struct Reserve(Mutex<Held>);

struct Held {
    file: Box<dyn File>,
    size: u64,
}

impl Reserve {
    pub fn open(disk: &dyn Disk) -> io::Result<Self> {
        let file = disk.open(NAME, Access::Write)?;
        Ok(Self(Mutex::new(Held { size: file.size()?, file })))
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn size(&self) -> u64 {
        self.held().size
    }

    /// Brings it to at least this size and not much more, and says whether the disk had the room.
    pub fn keep(&self, least: u64) -> io::Result<bool> {
        let (mut held, ample) = (self.held(), least + least / 8);
        let result = match held.size {
            size if size < least => held.file.grow(ample),
            size if size > least * 2 => held.file.cut(ample),
            _ => return Ok(true),
        };
        result.or_else(|error| if is_full(&error) { Ok(()) } else { Err(error) })?;
        held.size = held.file.size()?;
        Ok(held.size >= least)
    }

    /// Gives up some room, and says whether it had any.
    fn give(&self, bytes: u64) -> io::Result<bool> {
        let mut held = self.held();
        if held.size == 0 {
            return Ok(false);
        }
        held.size = held.size.saturating_sub(bytes);
        held.file.cut(held.size)?;
        // Some file systems hand out freed blocks only after their next commit.
        held.file.sync().map(|()| true)
    }
}

pub trait Spend {
    /// Does something that takes room, again and again while the reserve can make more.
    fn spend<T>(self, work: impl FnMut() -> io::Result<T>) -> io::Result<T>;
}

impl<'r, R: Into<Option<&'r Reserve>>> Spend for R {
    fn spend<T>(self, mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        let (reserve, mut step) = (self.into(), STEP);
        loop {
            match (work(), reserve) {
                (Err(error), Some(reserve)) if is_full(&error) && reserve.give(step)? => {
                    step += step / 2;
                }
                (result, _) => return result,
            }
        }
    }
}
