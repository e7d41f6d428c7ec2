//! The log as it is written: a batch at a time, each synced before the next, in numbered segments.

use std::io;
use std::sync::Arc;

use rungmq::engine::frame;

use super::disk::{Access, Disk, File, is_passing};
use super::manifest::{self, Manifest, Part, Tips};
use super::reader::opening;
use super::reserve::{Reserve, Spend};
use super::snapshot;

/// Zeros go ahead of small batches. A sync then changes no size and no block map, and so need not
/// wait for the file system's journal. For a large batch that would cost more than it saves.
const ZEROS_AHEAD: u64 = 256 << 10;
const LARGE_BATCH: usize = 16 << 10;

pub struct Journal {
    pub disk: Arc<dyn Disk>,
    pub reserve: Arc<Reserve>,
    /// As on the disk, but with the true size of the open segment.
    pub manifest: Manifest,
    segment: Box<dyn File>,
    tips: Tips,
    zeroed_to: u64,
}

/// Removes what a crash or a compaction has left behind, and nothing that is not the store's own.
pub fn sweep(disk: &dyn Disk, manifest: &Manifest) -> io::Result<()> {
    let is_stray = |name: &&String| match Part::named(name) {
        Some(part) => manifest.parts().all(|(listed, _)| listed != part),
        None => [manifest::DRAFT, snapshot::DRAFT].contains(&name.as_str()),
    };
    disk.names()?.iter().filter(is_stray).try_for_each(|name| disk.remove(name))
}

/// Cuts the open segment back to its last batch, and returns a manifest that lists it as closed.
fn closing(manifest: &Manifest, segment: &dyn File) -> io::Result<Manifest> {
    let mut next = manifest.clone();
    if let Some(size) = next.open.take() {
        segment.cut(size)?;
        segment.sync()?;
        next.closed.push(size);
    }
    Ok(next)
}

/// Starts the segment after the closed ones.
fn begin(disk: &dyn Disk, manifest: &mut Manifest) -> io::Result<(Box<dyn File>, Tips)> {
    let part = manifest.open_part();
    let first = opening(part, manifest.closed.last().copied().unwrap_or(0));
    let segment = disk.open(&part.to_string(), Access::Replace)?;
    segment.write(&first, 0)?;
    segment.sync()?;
    manifest.open = Some(first.len() as u64);
    Ok((segment, manifest.install(disk)?))
}

impl Journal {
    /// Goes on in a new segment, after what [`read_folder`](super::reader::read_folder) found.
    pub fn open(disk: Arc<dyn Disk>, found: Option<Manifest>) -> io::Result<Self> {
        let mut manifest = match found {
            // The last process may have died before the manifest that it put in place was durable.
            Some(manifest) => disk.sync().map(|()| manifest)?,
            // It comes first, so that any other file without it is a sign of damage.
            None => Manifest::default().install(&*disk).map(|_| Manifest::default())?,
        };
        sweep(&*disk, &manifest)?;
        if manifest.open.is_some() {
            let segment = disk.open(&manifest.open_part().to_string(), Access::Write)?;
            manifest = closing(&manifest, &*segment)?;
        }
        let reserve = Arc::new(Reserve::open(&*disk)?);
        let (segment, tips) = reserve.spend(|| begin(&*disk, &mut manifest))?;
        Ok(Self { disk, reserve, manifest, segment, tips, zeroed_to: 0 })
    }

    pub fn open_size(&self) -> u64 {
        self.manifest.open.unwrap_or(0)
    }

    /// Makes a batch durable. It begins with room for the head of a frame. After a passing failure the
    /// same batch, or one that has grown from it, must be the next thing to be written.
    pub fn append(&mut self, batch: &mut [u8]) -> io::Result<()> {
        let (start, end) = (self.open_size(), self.open_size() + batch.len() as u64);
        frame::seal(batch, self.manifest.open_part().at(start))
            .ok_or_else(|| io::Error::other("more than 4 GiB arrived at once"))?;
        self.reserve.spend(|| self.segment.write(batch, start))?;
        if end > self.zeroed_to && batch.len() < LARGE_BATCH {
            // A young segment, and so a small store, stays small.
            let ahead = end.clamp(4096, ZEROS_AHEAD);
            self.zeroed_to = end + ahead;
            unless_passing(self.segment.write(&vec![0; ahead as usize], end))?;
        }
        self.segment.sync()?;
        self.manifest.open = Some(end);
        unless_passing(self.tips.note(end))
    }

    pub fn sync_tips(&mut self) -> io::Result<()> {
        self.tips.sync()
    }

    /// Closes the open segment and starts the next. After a passing failure the old one goes on.
    pub fn turn_over(&mut self) -> io::Result<()> {
        self.zeroed_to = 0;
        let mut next = closing(&self.manifest, &*self.segment)?;
        (self.segment, self.tips) = self.reserve.spend(|| begin(&*self.disk, &mut next))?;
        self.manifest = next;
        Ok(())
    }

    /// Lists a new snapshot in place of the files that it stands for, and returns those.
    pub fn adopt(&mut self, snapshot: u64, snapshot_size: u64) -> io::Result<Vec<Part>> {
        let closed = self.manifest.closed[(snapshot - self.manifest.snapshot) as usize..].into();
        let next = Manifest { snapshot, snapshot_size, closed, open: self.manifest.open };
        self.tips = self.reserve.spend(|| next.install(&*self.disk))?;
        let old = std::mem::replace(&mut self.manifest, next);
        Ok(old.parts().map(|(part, _)| part).filter(|part| part.number() <= snapshot).collect())
    }

    /// Marks a clean stop. Without the room for that, the next start recovers as after a crash.
    pub fn close(mut self) -> io::Result<()> {
        self.tips.sync()?;
        let last = closing(&self.manifest, &*self.segment)?;
        unless_passing(self.reserve.spend(|| last.install(&*self.disk)).map(drop))
    }
}

/// For work that can be left undone.
pub fn unless_passing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if is_passing(&error) { Ok(()) } else { Err(error) })
}
