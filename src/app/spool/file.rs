//! A medium in a file.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::format::{ERASED, HEADER, Header, Mark};
use super::medium::read_around_damage;
use super::{Geometry, Medium, MediumError};

const PAGE: u32 = 4096;

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It would be too small or too large.
    #[error("a spool's file must have 16 KiB or more, and less than 4 GiB")]
    BadSize,
    /// It has this many bytes, which is not what was asked for.
    #[error("the file has {0} bytes; ask for that size, or remove it once it has drained")]
    OtherSize(u64),
    /// Its lock is held.
    #[error("another spool has the file open")]
    InUse,
    /// The operating system refused.
    #[error(transparent)]
    System(#[from] io::Error),
}

/// A file of a fixed size, which is locked for as long as this lives. Every operation waits for the
/// disk; [`Threaded`](super::Threaded) takes that off a scan.
#[derive(Debug)]
pub struct SpoolFile {
    file: File,
    geometry: Geometry,
    last_error: Option<io::Error>,
}

impl SpoolFile {
    /// Opens a file of up to `bytes`. One that is missing or empty is first written out in full, so
    /// that the disk cannot run out of room for it later.
    pub fn open(path: impl AsRef<Path>, bytes: u64) -> Result<Self, FileError> {
        let bytes = u32::try_from(bytes).ok().filter(|&bytes| bytes >= 4 * PAGE);
        let bytes = bytes.ok_or(FileError::BadSize)?;
        let sector_bytes = (bytes / 16 / PAGE).clamp(1, 256) * PAGE;
        let geometry = Geometry { sectors: bytes / sector_bytes, sector_bytes, word_bytes: 1 };
        // A link must not be replaced by the file that it leads to.
        let path = &fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().into());
        let file = match is_new(path)? {
            true => create(path, geometry)?,
            false => lock(path, false)?,
        };
        let len = file.metadata()?.len();
        if len != u64::from(geometry.sectors * sector_bytes) {
            return Err(FileError::OtherSize(len));
        }
        // What a killed process has left in the cache is about to count as stored.
        file.sync_data()?;
        Ok(Self { file, geometry, last_error: None })
    }

    /// Why an operation last failed.
    pub fn last_error(&self) -> Option<&io::Error> {
        self.last_error.as_ref()
    }

    fn note(&mut self, result: io::Result<()>) -> Result<(), MediumError> {
        result.map_err(|error| {
            self.last_error = Some(error);
            MediumError::Failed
        })
    }
}

fn is_new(path: &Path) -> io::Result<bool> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        found => found.map(|found| found.is_file() && found.len() == 0),
    }
}

fn lock(path: &Path, creates: bool) -> Result<File, FileError> {
    let file = OpenOptions::new().read(true).write(true).create(creates).mode(0o600).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(FileError::InUse),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// The file gets its name only when it is whole.
fn create(path: &Path, geometry: Geometry) -> Result<File, FileError> {
    let draft = PathBuf::from(path).with_added_extension("new");
    let file = lock(&draft, true)?;
    if !is_new(path)? {
        fs::remove_file(draft)?;
        return lock(path, false);
    }
    fill(&file, geometry).and_then(|()| fs::rename(&draft, path)).inspect_err(|_| {
        let _ = fs::remove_file(&draft);
    })?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    File::open(folder.unwrap_or(Path::new(".")))?.sync_all()?;
    Ok(file)
}

fn fill(file: &File, geometry: Geometry) -> io::Result<()> {
    file.set_len(0)?;
    erase(file, 0, geometry.sectors * geometry.sector_bytes)?;
    // With a header, the spool need not read all of the file to see that it is no one else's.
    let mut header = [0; HEADER];
    Header { lap: 1, mark: Mark::default(), geometry, frame_bytes: 0 }.write(&mut header, 0);
    file.write_all_at(&header, 0)?;
    file.sync_all()
}

/// A page at a time, or the kernel caches the file in larger units, and writes one for each sync.
fn erase(file: &File, address: u32, len: u32) -> io::Result<()> {
    let mut pages = (address..address + len).step_by(PAGE as usize);
    pages.try_for_each(|page| file.write_all_at(&[ERASED; PAGE as usize], page.into()))
}

impl Medium for SpoolFile {
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        let read = |address: u32, bytes: &mut [u8]| {
            let result = self.file.read_exact_at(bytes, address.into());
            result.map_err(|error| self.last_error = Some(error)).is_ok()
        };
        read_around_damage((address, bytes), (self.geometry, PAGE), read).ok_or(MediumError::Failed)
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        self.note(self.file.write_all_at(bytes, address.into()))
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        self.note(erase(&self.file, address, self.geometry.sector_bytes))
    }

    fn sync(&mut self) -> Result<(), MediumError> {
        self.note(self.file.sync_data())
    }
}
