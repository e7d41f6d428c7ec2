//! The thread that writes the log. All that arrives during one sync is the next batch.

use std::io::ErrorKind::FileTooLarge;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use rungmq::engine::frame::HEAD;

use super::super::bell::Bell;
use super::super::system::{Condvar, Instant, Mutex, MutexGuard};
use super::clock::{Clock, Reading};
use super::compactor::Compactor;
use super::config::Tuning;
use super::damage::Fault;
use super::disk::is_passing;
use super::journal::{Journal, unless_passing};
use super::record::{Field, Record};
use super::salvage;

/// How often the tips are synced and the wall clock is looked at.
const ROUND: Duration = Duration::from_secs(1);
/// How soon it looks again while it waits for room, or for the compactor.
const GLANCE: Duration = Duration::from_millis(20);
/// The most that the log grows by when a QoS 2 delivery is drained on its own.
const DRAINING_BYTES: u64 = 48;

/// What the routing thread has handed over.
#[derive(Default)]
pub struct Inbox {
    pub records: Vec<u8>,
    /// The mark that they reach.
    pub mark: u64,
    /// When they must be written.
    pub due: Option<Instant>,
    /// How many deliveries are stored.
    pub deliveries: u64,
    pub is_closing: bool,
}

/// What the two threads share.
#[derive(Default)]
pub struct Shared {
    inbox: Mutex<Inbox>,
    pub news: Condvar,
    pub durable: AtomicU64,
    /// The bytes that have been handed over, and are not yet durable.
    pub backlog: AtomicU64,
    pub is_full: AtomicBool,
    pub is_salvaged: AtomicBool,
    pub has_ended: AtomicBool,
    pub size: AtomicU64,
    pub batches: AtomicU64,
    pub snapshots: AtomicU64,
}

impl Shared {
    pub fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Writer {
    // It ends its thread before the journal goes.
    compactor: Compactor,
    journal: Journal,
    shared: Arc<Shared>,
    bell: Bell,
    tuning: Tuning,
    clock: Clock,
    /// The last reading that was logged.
    reading: Reading,
    /// Room for the head of a frame, and then what has been taken from the inbox.
    batch: Vec<u8>,
    taken: u64,
    mark: u64,
    deliveries: u64,
    next_round: Instant,
}

impl Writer {
    /// Writes what the inbox already holds, so that a folder which cannot be written stops the start.
    pub fn new(
        journal: Journal,
        shared: Arc<Shared>,
        bell: Bell,
        tuning: Tuning,
        clock: Clock,
    ) -> Result<Self, Fault> {
        let mut writer = Self {
            compactor: Compactor::new(tuning.segment_size),
            journal,
            shared,
            bell,
            tuning,
            clock,
            reading: Reading::default(),
            batch: vec![0; HEAD],
            taken: 0,
            mark: 0,
            deliveries: 0,
            next_round: Instant::now(),
        };
        writer.take(Instant::now());
        writer.log_time();
        writer.write()?;
        writer.tend()?;
        Ok(writer)
    }

    /// Writes until it is closed or fails, and then rings.
    pub fn run(self) -> Result<(), Fault> {
        struct Ending(Arc<Shared>, Bell);
        impl Drop for Ending {
            fn drop(&mut self) {
                self.0.has_ended.store(true, Release);
                self.1.ring();
            }
        }
        let _ending = Ending(self.shared.clone(), self.bell.clone());
        self.serve()
    }

    fn serve(mut self) -> Result<(), Fault> {
        loop {
            let is_waiting = self.compactor.is_busy() || self.shared.is_full.load(Relaxed);
            if self.take(if is_waiting { Instant::now() + GLANCE } else { self.next_round }) {
                break;
            }
            self.write()?;
            self.tend()?;
        }
        self.log_time();
        drop(self.compactor);
        self.journal.append(&mut self.batch)?;
        Ok(self.journal.close()?)
    }

    /// Waits until records are due and takes them, or until `latest`. It says whether to close.
    fn take(&mut self, latest: Instant) -> bool {
        let (mut inbox, is_stuck) = (self.shared.inbox(), self.batch.len() > HEAD);
        loop {
            let (now, due) = (Instant::now(), inbox.due);
            let until = due.filter(|_| !is_stuck).map_or(latest, |due| due.min(latest));
            if inbox.is_closing || until <= now {
                if inbox.is_closing || due.is_some_and(|due| due <= now) {
                    self.taken += inbox.records.len() as u64;
                    self.batch.append(&mut inbox.records);
                    inbox.records.shrink_to(self.tuning.most_behind as usize);
                    (self.mark, self.deliveries, inbox.due) = (inbox.mark, inbox.deliveries, None);
                }
                return inbox.is_closing;
            }
            let woken = self.shared.news.wait_timeout(inbox, until - now);
            inbox = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn log_time(&mut self) {
        let reading @ Reading { time, wall } = self.clock.read();
        Record::Clock { time, wall }.put(&mut self.batch);
        self.reading = reading;
    }

    fn write(&mut self) -> Result<(), Fault> {
        if self.batch.len() == HEAD {
            return Ok(());
        }
        if self.clock.now() >= self.reading.time + 10_000 {
            self.log_time();
        }
        match self.journal.append(&mut self.batch) {
            // A new segment has room under a limit on the size of files.
            Err(error) if error.kind() == FileTooLarge && self.journal.open_size() > 4096 => {
                return Ok(unless_passing(self.journal.turn_over())?);
            }
            Err(error) if is_passing(&error) => return Ok(()),
            result => result?,
        }
        // Publishers must be refused before they hear that they may go on.
        self.keep_reserve(false)?;
        self.batch.truncate(HEAD);
        self.batch.shrink_to(self.tuning.most_behind as usize);
        self.shared.batches.fetch_add(1, Relaxed);
        self.shared.backlog.fetch_sub(std::mem::take(&mut self.taken), Relaxed);
        self.shared.durable.store(self.mark, Release);
        self.bell.ring();
        Ok(())
    }

    fn keep_reserve(&mut self, is_stuck: bool) -> Result<bool, Fault> {
        let least = self.tuning.reserve_size + self.deliveries * DRAINING_BYTES;
        let mut is_full = is_stuck || !self.journal.reserve.keep(least)?;
        // It takes room to spare to end that, or it would come and go with each message.
        if !is_full && self.shared.is_full.load(Relaxed) {
            is_full = self.journal.disk.space()?.free < self.tuning.most_behind;
        }
        let folder = self.journal.disk.path().display();
        match (self.shared.is_full.swap(is_full, Relaxed), is_full) {
            (false, true) => tracing::error!(event = "store_full", %folder),
            (true, false) => tracing::info!(event = "store_has_room", %folder),
            _ => {}
        }
        Ok(is_full)
    }

    fn tend(&mut self) -> Result<(), Fault> {
        let is_full = self.keep_reserve(self.batch.len() > HEAD)?;
        self.compactor.tend(&mut self.journal, is_full)?;
        self.shared.size.store(self.journal.manifest.size(), Relaxed);
        self.shared.snapshots.store(self.compactor.snapshots, Relaxed);
        if self.next_round <= Instant::now() {
            self.next_round = Instant::now() + ROUND;
            self.journal.sync_tips()?;
            if self.clock.read().is_out_of_step_with(self.reading) {
                self.log_time();
                self.write()?;
            }
            if self.shared.is_salvaged.load(Relaxed) {
                let is_salvaged = salvage::has_left_files(&*self.journal.disk).unwrap_or(true);
                self.shared.is_salvaged.store(is_salvaged, Relaxed);
            }
        }
        Ok(())
    }
}
