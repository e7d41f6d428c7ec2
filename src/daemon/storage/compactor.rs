//! Decides when the log is compacted, and has a thread do that from the closed files alone.
//!
//! A snapshot is due once the log after the last one is as large as that. So each byte logged is
//! copied about once at most, however much is stored.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::super::system::{Builder, Instant, JoinHandle};
use super::damage::Fault;
use super::disk::{Disk, is_passing};
use super::journal::Journal;
use super::manifest::{Manifest, Part};
use super::reader::read_listed;
use super::reserve::Reserve;
use super::snapshot;

/// Each start adds a segment, however little it gets.
const MOST_SMALL_SEGMENTS: u64 = 16;
/// How often a quiet store is weighed, to see whether it has been drained.
const WEIGHING: Duration = Duration::from_secs(60);

enum Job {
    /// Find out whether a snapshot of all so far would fit, and free a good part of the room.
    Weigh(Manifest),
    Snapshot(Manifest),
    Remove(Vec<Part>),
}

enum Outcome {
    Worthwhile,
    Written { number: u64, size: u64 },
    Removed,
    Nothing,
}

impl Job {
    fn run(self, disk: &dyn Disk, reserve: &Reserve, stop: &AtomicBool) -> Result<Outcome, Fault> {
        // Half of the reserve is left for the log.
        let fits = |size| disk.space().map(|space| size <= space.free.max(reserve.size() / 2));
        match self {
            Self::Weigh(manifest) => {
                let size = read_listed(disk, &manifest, stop)?.size();
                let is_worthwhile = size <= manifest.size() / 2 && fits(size)?;
                Ok(if is_worthwhile { Outcome::Worthwhile } else { Outcome::Nothing })
            }
            Self::Snapshot(manifest) => {
                let (model, number) = (read_listed(disk, &manifest, stop)?, manifest.last_closed());
                let size = model.size();
                if !fits(size)? {
                    return Err(io::Error::from(io::ErrorKind::StorageFull).into());
                }
                let reserve = Some(reserve).filter(|reserve| size <= reserve.size() / 2);
                let size = snapshot::write(disk, &model, number, reserve, stop)?;
                Ok(Outcome::Written { number, size })
            }
            Self::Remove(parts) => {
                parts.iter().try_for_each(|part| disk.remove(&part.to_string()))?;
                Ok(Outcome::Removed)
            }
        }
    }
}

pub struct Compactor {
    segment_size: u64,
    running: Option<(JoinHandle<Result<Outcome, Fault>>, Instant)>,
    /// The outcome of a job, until all that follows from it has been done.
    finished: Option<Outcome>,
    stop: Arc<AtomicBool>,
    /// When the last job that came to nothing ended, and how long it took.
    in_vain: (Instant, Duration),
    /// The size of the store when it was last weighed.
    weighed: u64,
    is_put_off: bool,
    pub snapshots: u64,
}

impl Compactor {
    pub fn new(segment_size: u64) -> Self {
        Self {
            segment_size,
            running: None,
            finished: None,
            stop: Arc::default(),
            in_vain: (Instant::now(), Duration::ZERO),
            weighed: 0,
            is_put_off: false,
            snapshots: 0,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some() || self.finished.is_some()
    }

    /// Does whatever is due. An error is fatal.
    pub fn tend(&mut self, journal: &mut Journal, is_full: bool) -> Result<(), Fault> {
        match self.step(journal, is_full) {
            Err(Fault::Other(error)) if is_passing(&error) => {
                if !std::mem::replace(&mut self.is_put_off, true) {
                    tracing::warn!(event = "store_compaction_put_off", reason = error.to_string());
                }
                self.in_vain.0 = Instant::now();
                Ok(())
            }
            result => result,
        }
    }

    fn step(&mut self, journal: &mut Journal, is_full: bool) -> Result<(), Fault> {
        if let Some((thread, started)) = self.running.take_if(|(thread, _)| thread.is_finished()) {
            let outcome = thread.join().map_err(|_| io::Error::other("compaction has panicked"))?;
            if matches!(outcome, Ok(Outcome::Nothing) | Err(_)) {
                self.in_vain = (Instant::now(), started.elapsed());
            }
            self.finished = Some(outcome?);
        }
        if self.is_put_off && !self.has_rested(Duration::from_millis(250), 10) {
            return Ok(());
        }
        if journal.open_size() >= self.segment_size {
            journal.turn_over()?;
        }
        if self.running.is_none()
            && let Some(job) = self.next_job(journal, is_full)?
        {
            let (disk, reserve, stop) =
                (journal.disk.clone(), journal.reserve.clone(), self.stop.clone());
            let thread = Builder::new().name("compactor".into());
            let thread = thread.spawn(move || job.run(&*disk, &reserve, &stop));
            let thread =
                thread.map_err(|error| io::Error::new(io::ErrorKind::ResourceBusy, error))?;
            self.running = Some((thread, Instant::now()));
        }
        Ok(())
    }

    /// Work that may come to nothing takes only a small share of the time.
    fn has_rested(&self, least: Duration, times_as_long: u32) -> bool {
        self.in_vain.0.elapsed() >= least.max(self.in_vain.1 * times_as_long)
    }

    fn next_job(&mut self, journal: &mut Journal, is_full: bool) -> io::Result<Option<Job>> {
        let closed = |journal: &Journal| Manifest { open: None, ..journal.manifest.clone() };
        let job = match self.finished {
            Some(Outcome::Worthwhile) => {
                journal.turn_over()?;
                Some(Job::Snapshot(closed(journal)))
            }
            Some(Outcome::Written { number, size }) => {
                let old = journal.adopt(number, size)?;
                (self.snapshots, self.is_put_off) = (self.snapshots + 1, false);
                tracing::debug!(event = "store_compacted", bytes = size);
                Some(Job::Remove(old))
            }
            Some(Outcome::Removed | Outcome::Nothing) | None => None,
        };
        self.finished = None;
        if job.is_some() {
            return Ok(job);
        }
        let manifest = &journal.manifest;
        let (size, log) = (manifest.size(), manifest.closed.iter().sum::<u64>());
        let is_due = log >= manifest.snapshot_size.max(self.segment_size)
            || manifest.closed.len() as u64 > MOST_SMALL_SEGMENTS + log / self.segment_size;
        if is_due && !is_full {
            return Ok(Some(Job::Snapshot(closed(journal))));
        }
        let may_weigh = match is_full {
            true => self.has_rested(Duration::from_millis(100), 10),
            false => manifest.snapshot_size > self.segment_size && self.has_rested(WEIGHING, 100),
        };
        let has_changed = may_weigh && std::mem::replace(&mut self.weighed, size) != size;
        Ok(has_changed.then(|| Job::Weigh(manifest.clone())))
    }
}

impl Drop for Compactor {
    /// What a job leaves unfinished, the next start removes.
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
        self.running.take().map(|(thread, _)| thread.join());
    }
}
