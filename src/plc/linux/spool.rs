//! Opens and closes the files of a connection's spools, on the steward's thread.

#![allow(clippy::result_large_err, reason = "a complaint holds its words, for the scan")]

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Write;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;
use std::{format, io, thread};

use super::host::Complaint;
use super::{LIMITS, precise_ms, wait_until};
use crate::app::sparkplug::{History, HistoryConfig};
use crate::app::spool::{
    Forwarder, ForwarderConfig, Spool, SpoolConfig, SpoolFile, Threaded, WhenFull,
};
use crate::plc::session::{Chronicle, Shelf, Store};
use crate::plc::{Application, ErrorId};

/// A frame holds the largest message. The stage holds a second of a busy plant.
const SPOOL: SpoolConfig =
    SpoolConfig { frame_bytes: 32 << 10, stage_bytes: 512 << 10, ..SpoolConfig::DEFAULT };
const FORWARDER: ForwarderConfig =
    ForwarderConfig { window: 64, per_second: 1000, ..ForwarderConfig::DEFAULT };
const SPOOL_BYTES: usize = Spool::memory_size(&SPOOL);
/// How long a spool that is closing has for its last writes.
const PATIENCE: Duration = Duration::from_secs(5);

/// Gives a spool's file its thread.
pub type Drive = fn(SpoolFile, &SpoolConfig) -> io::Result<Threaded>;

/// What a profile says of its spools.
pub struct Terms {
    pub folder: Option<PathBuf>,
    /// Of each file.
    pub megabytes: u16,
    pub when_full: WhenFull,
}

impl Default for Terms {
    fn default() -> Self {
        Self { folder: None, megabytes: 16, when_full: WhenFull::Refuse }
    }
}

/// The file of a node's next bdSeq.
pub struct BdSeq {
    path: PathBuf,
    saved: Option<u8>,
    next: Arc<AtomicU8>,
}

impl BdSeq {
    /// One that cannot be read is that of the block.
    fn load(path: PathBuf, otherwise: u8) -> Self {
        let saved = fs::read_to_string(&path).ok().and_then(|text| text.trim().parse().ok());
        Self { path, saved, next: Arc::new(saved.unwrap_or(otherwise).into()) }
    }

    /// After a failure, the next call tries again.
    pub fn save(&mut self) {
        let next = self.next.load(Ordering::Relaxed);
        if self.saved != Some(next) {
            // Of one width and in place, so that a power cut leaves the old number or the new.
            let file = File::options().write(true).create(true).truncate(false).open(&self.path);
            let result = file.and_then(|mut it| {
                it.write_all(format!("{next:3}\n").as_bytes()).and(it.sync_all())
            });
            self.saved = result.ok().map(|()| next);
        }
    }
}

fn complain(path: &Path, why: impl Display) -> Complaint {
    Complaint::new(ErrorId::SpoolSetup, &format!("{}: {why}", path.display()))
}

impl Terms {
    pub const MOST_MEGABYTES: u16 = 4095;

    /// The size of the block for [`open`](Self::open).
    pub fn memory_size(&self) -> usize {
        let size = 2 * SPOOL_BYTES + Forwarder::memory_size(&FORWARDER, SPOOL.frame_bytes);
        self.folder.as_ref().map_or(0, |_| size)
    }

    /// Opens any spools of a connection. A node gets the bdSeq that was saved.
    pub fn open(
        &self,
        memory: &'static mut [MaybeUninit<u8>],
        client: u16,
        node: Option<&mut Application<'_>>,
        drive: Drive,
    ) -> Result<Option<(Store<'static>, Option<BdSeq>)>, Complaint> {
        let Some(folder) = &self.folder else { return Ok(None) };
        fs::create_dir_all(folder).map_err(|why| complain(folder, why))?;
        let path = |kind| folder.join(format!("{client}.{kind}"));
        let (first, memory) = memory.split_at_mut(SPOOL_BYTES);
        let (second, memory) = memory.split_at_mut(SPOOL_BYTES);
        let messages = self.shelf(first, &path("messages"), drive)?;
        let forwarder = Forwarder::new(memory, &FORWARDER, &messages.spool)
            .map_err(|why| complain(folder, why))?;
        let (mut chronicle, mut bd_seq) = (None, None);
        if let Some(node) = node {
            let next = Arc::clone(&bd_seq.insert(BdSeq::load(path("bdseq"), node.bd_seq)).next);
            node.bd_seq = next.load(Ordering::Relaxed);
            let (shelf, history) = (
                self.shelf(second, &path("history"), drive)?,
                History::new(&HistoryConfig::DEFAULT),
            );
            chronicle = Some(Chronicle { shelf, history, bd_seq: (next, thread::current()) });
        }
        Ok(Some((Store::new(messages, forwarder, chronicle, LIMITS.slots()), bd_seq)))
    }

    fn shelf(
        &self,
        memory: &'static mut [MaybeUninit<u8>],
        path: &Path,
        drive: Drive,
    ) -> Result<Shelf<'static>, Complaint> {
        let (config, bytes) =
            (SpoolConfig { when_full: self.when_full, ..SPOOL }, u64::from(self.megabytes) << 20);
        let mut file = SpoolFile::open(path, bytes).map_err(|why| complain(path, why))?;
        let mut spool = Spool::new(memory, &config).map_err(|why| complain(path, why))?;
        spool.open(&mut file, precise_ms()).map_err(|why| complain(path, why))?;
        let medium = drive(file, &config).map_err(|why| complain(path, why))?;
        Ok(Shelf { spool, medium, busy_since: None })
    }
}

/// Writes what is left, and frees the files for the next session.
pub fn close(store: Store<'_>) {
    for Shelf { mut spool, mut medium, .. } in
        [store.messages].into_iter().chain(store.chronicle.map(|it| it.shelf))
    {
        spool.flush();
        // A file that is busy asks for a millisecond.
        wait_until(PATIENCE, || spool.service(&mut medium, precise_ms()).0 > 1);
        medium.close();
    }
}
