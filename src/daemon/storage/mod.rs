//! What outlives the process: a log of the hub's changes, which snapshots keep short.
//!
//! | Module | Its job |
//! |---|---|
//! | `recorder` | Changes become records, on the routing thread |
//! | `writer`, `journal`, `reserve` | The thread that makes them durable, its files, and its spare room |
//! | `compactor`, `snapshot` | The thread that shortens the log |
//! | `reader`, `model`, `table`, `recovery` | Files become a model, and that a hub |
//! | `damage`, `salvage`, `command` | What is wrong with a folder, and what can be done about it |
//! | `manifest`, `record`, `clock` | The format, in the engine's frames |
//! | `disk`, `config` | The folder, and the settings |

mod clock;
mod command;
mod compactor;
pub mod config;
mod damage;
pub mod disk;
mod journal;
mod manifest;
mod model;
mod reader;
mod record;
mod recorder;
mod recovery;
mod reserve;
mod salvage;
mod snapshot;
mod table;
mod writer;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use rungmq::broker::{Change, Hub, Key};
use rungmq::engine::store::Grown;

use super::bell::Bell;
use super::figure::{Figure, figures};
use super::system::{Builder, Instant, JoinHandle};
pub use command::{Command, command};
pub use config::Config;
use config::{Tuning, WhenDamaged};
use damage::Fault;
use disk::{Disk, Folder};
use journal::Journal;
use reader::{Found, read_folder};
use recorder::Recorder;
use writer::{Shared, Writer};

/// The routing thread's end of the store.
pub struct Storage {
    recorder: Recorder,
    /// How many times records have been handed to the writer.
    commits: u64,
    /// The mark that the last promise needs, until a link has taken it.
    promise: u64,
    tuning: Tuning,
    shared: Arc<Shared>,
    writer: Option<JoinHandle<Result<(), Fault>>>,
}

impl Storage {
    /// Locks the data folder, if there is one, and restores what it holds into a new hub. The bell
    /// rings when more has become durable, or storage has failed.
    pub fn open(config: &Config, hub: &mut Hub<Grown>, bell: Bell) -> Result<Option<Self>> {
        let Some(path) = &config.data_dir else { return Ok(None) };
        // A limit on the size of files then acts as a full disk, and does not kill the process.
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        Self::on(Arc::new(Folder::claim(path, is_ours)?), config, hub, bell).map(Some)
    }

    /// The same, on any disk.
    pub fn on(
        disk: Arc<dyn Disk>,
        config: &Config,
        hub: &mut Hub<Grown>,
        bell: Bell,
    ) -> Result<Self> {
        let (started, folder) = (Instant::now(), disk.path().display().to_string());
        let Found { manifest, model, torn } = read_or_salvage(&*disk, config.when_damaged)?;
        let holds = model.summary();
        let recorder = recovery::restore(&*disk, model, hub.restore(), config.will_grace_s)
            .with_context(|| {
                format!("cannot restore {folder} ({holds}), which is left as it was")
            })?;
        if let Some(manifest) = manifest.as_ref().filter(|_| torn > 0) {
            let file = disk.path().join(manifest.open_part().to_string());
            tracing::warn!(event = "store_torn_batch_cut", file = %file.display(), bytes = torn);
        }
        let was_clean = manifest.as_ref().is_none_or(|manifest| manifest.open.is_none());
        let (tuning, shared) = (config.tuning(disk.space()?.all), Arc::new(Shared::default()));
        shared.is_salvaged.store(salvage::has_left_files(&*disk)?, Relaxed);

        let clock = recorder.clock;
        let mut storage =
            Self { recorder, commits: 0, promise: 0, tuning, shared: shared.clone(), writer: None };
        storage.hand_over(Duration::ZERO);
        let writer = Writer::new(Journal::open(disk, manifest)?, shared, bell, tuning, clock)?;
        storage.writer = Some(Builder::new().name("storage".into()).spawn(|| writer.run())?);
        let ms = started.elapsed().as_millis() as u64;
        tracing::info!(event = "store_opened", folder, holds, was_clean, ms);
        if !tuning.holds_replies {
            let reason = "this weaker mode acknowledges messages before they are on disk";
            tracing::warn!(event = "store_debounced", reason, ms = config.debounce_ms.get());
        }
        Ok(storage)
    }

    /// Takes each change, and each [`Change::Promised`].
    #[inline]
    pub fn record(&mut self, change: &Change<'_>) {
        self.recorder.record(change);
        if matches!(change, Change::Promised) && self.tuning.holds_replies {
            self.promise = self.commits + u64::from(!self.recorder.records.is_empty());
        }
    }

    /// Whether there is room for more.
    #[inline]
    pub fn can_record(&self) -> bool {
        !self.shared.is_full.load(Relaxed)
    }

    /// Whether a restored replay had queued a message before the restart.
    pub fn has_passed(&self, replay: Key, message: Key) -> bool {
        self.recorder.passed.get(&replay).is_some_and(|passed| passed.contains(&message))
    }

    /// What [`durable`](Self::durable) must reach before the output of the hub's last call may
    /// leave, or 0.
    #[inline]
    pub fn take_promise(&mut self) -> u64 {
        std::mem::take(&mut self.promise)
    }

    /// Hands the changes so far to the writer. It comes at the end of each turn, between calls into
    /// the hub.
    pub fn commit(&mut self) {
        let is_awaited = std::mem::take(&mut self.recorder.is_awaited) && self.tuning.holds_replies;
        let is_piling_up = self.backlog() >= self.tuning.most_behind / 2;
        if is_awaited || is_piling_up {
            self.hand_over(Duration::ZERO);
        } else if !self.recorder.records.is_empty() {
            self.hand_over(self.tuning.linger);
        }
    }

    /// Has all records so far written within this time.
    fn hand_over(&mut self, within: Duration) {
        let (records, due) = (&mut self.recorder.records, Instant::now() + within);
        self.commits += u64::from(!records.is_empty());
        self.shared.backlog.fetch_add(records.len() as u64, Relaxed);
        let mut inbox = self.shared.inbox();
        inbox.records.append(records);
        records.shrink_to(self.tuning.most_behind as usize);
        (inbox.mark, inbox.deliveries) = (self.commits, self.recorder.census.all);
        if !inbox.records.is_empty() && inbox.due.is_none_or(|set| due < set) {
            inbox.due = Some(due);
            drop(inbox);
            self.shared.news.notify_one();
        }
    }

    fn backlog(&self) -> u64 {
        self.shared.backlog.load(Relaxed) + self.recorder.records.len() as u64
    }

    /// The highest mark that is safe. An error is fatal.
    pub fn durable(&mut self) -> Result<u64> {
        if self.shared.has_ended.load(Acquire) {
            self.join()?;
        }
        Ok(self.shared.durable.load(Acquire))
    }

    /// Whether so much waits for the disk that no link should be read until the bell rings.
    pub fn is_behind(&self) -> bool {
        // A full disk takes no new messages, so what waits is the draining, and that must go on.
        let most = if self.can_record() { self.tuning.most_behind } else { 256 << 20 };
        self.backlog() > most
    }

    /// What is wrong, for the health check.
    pub fn trouble(&self) -> Option<&'static str> {
        let salvaged = self.shared.is_salvaged.load(Relaxed).then_some("salvaged");
        if self.can_record() { salvaged } else { Some("full") }
    }

    pub fn figures(&self) -> Vec<Figure> {
        let shared = &self.shared;
        figures! {
            shared.size.load(Relaxed) => "storage/bytes" "storage_bytes" "Bytes in the snapshot and the log.";
            self.backlog() => "storage/backlog" "storage_backlog_bytes" "Bytes that wait for the disk.";
            shared.batches.load(Relaxed) => "storage/batches" "storage_batches_total" "Batches written and synced.";
            shared.snapshots.load(Relaxed) => "storage/snapshots" "storage_snapshots_total" "Compactions of the log.";
            shared.is_full.load(Relaxed) => "storage/full" "storage_full" "1 while the disk is too full for new messages.";
            shared.is_salvaged.load(Relaxed) => "storage/salvaged" "storage_salvaged" "1 while the files of a salvage are there.";
        }
    }

    /// Makes every change safe, and marks a clean stop.
    pub fn close(mut self) -> Result<()> {
        self.hand_over(Duration::ZERO);
        self.shared.inbox().is_closing = true;
        self.shared.news.notify_one();
        self.join()
    }

    fn join(&mut self) -> Result<()> {
        let ended = self.writer.take().and_then(|writer| writer.join().ok());
        ended.ok_or_else(|| anyhow!("storage has stopped"))?.context("storage has failed")
    }
}

fn is_ours(name: &str) -> bool {
    [manifest::NAME, manifest::DRAFT, snapshot::DRAFT, reserve::NAME].contains(&name)
        || manifest::Part::named(name).is_some()
        || name.starts_with(salvage::ASIDE)
}

fn read_or_salvage(disk: &dyn Disk, when_damaged: WhenDamaged) -> Result<Found, Fault> {
    match read_folder(disk) {
        Err(Fault::Damaged(damage)) if when_damaged == WhenDamaged::Salvage => {
            let (reason, aside) = (damage.to_string(), salvage::salvage(disk)?);
            tracing::error!(event = "store_salvaged", reason, old_files = %aside.display());
            read_folder(disk)
        }
        found => found,
    }
}
