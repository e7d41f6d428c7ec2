//! The data folder, behind a trait so that a simulated disk can take its place.

use std::fs::{self, DirBuilder, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// It is made if it is missing.
    Write,
    /// The same, and it is emptied.
    Replace,
}

pub struct Space {
    pub all: u64,
    pub free: u64,
}

/// One folder. A power cut may undo any change of its entries since the last `sync`.
pub trait Disk: Send + Sync {
    fn path(&self) -> &Path;
    fn names(&self) -> io::Result<Vec<String>>;
    fn space(&self) -> io::Result<Space>;
    fn open(&self, name: &str, access: Access) -> io::Result<Box<dyn File>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, name: &str) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// Makes a folder within it that durably holds these files too.
    fn set_aside(&self, names: &[String], folder: &str) -> io::Result<()>;
}

/// One file. A power cut may undo any part of any change since the last `sync`.
pub trait File: Send {
    fn size(&self) -> io::Result<u64>;
    fn read(&self, bytes: &mut [u8], at: u64) -> io::Result<()>;
    fn write(&self, bytes: &[u8], at: u64) -> io::Result<()>;
    /// Lengthens it, with blocks of its own.
    fn grow(&self, size: u64) -> io::Result<()>;
    fn cut(&self, size: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
}

pub fn is_full(error: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}

/// Whether the same may work later: the disk is full, or no file descriptor is free.
pub fn is_passing(error: &io::Error) -> bool {
    is_full(error) || error.kind() == ErrorKind::ResourceBusy
}

fn named<T>(result: io::Result<T>, verb: &str, path: &Path) -> io::Result<T> {
    result.map_err(|error| {
        let kind = match Errno::from_io_error(&error) {
            // The kernel may have dropped what it failed to write, so a second try proves nothing.
            _ if verb == "sync" => ErrorKind::Other,
            Some(Errno::MFILE | Errno::NFILE) => ErrorKind::ResourceBusy,
            Some(Errno::IO) if verb == "read" => ErrorKind::InvalidData,
            _ => error.kind(),
        };
        io::Error::new(kind, format!("cannot {verb} {}: {error}", path.display()))
    })
}

/// A real folder, locked for as long as this lives.
pub struct Folder(Handle);

struct Handle {
    file: fs::File,
    path: PathBuf,
}

impl Folder {
    pub fn lock(path: &Path) -> Result<Self> {
        let file = named(fs::File::open(path), "open the data folder", path)?;
        match file.try_lock() {
            _ if !path.is_dir() => bail!("{} is not a folder", path.display()),
            Ok(()) => Ok(Self(Handle { file, path: path.into() })),
            Err(TryLockError::WouldBlock) => bail!(
                "the data folder {} is locked by another process; stop that, or use another folder",
                path.display()
            ),
            Err(error) => Err(error).context(format!("cannot lock {}", path.display())),
        }
    }

    /// Makes it if it is missing, locks it, and closes it to other users if all in it is ours.
    pub fn claim(path: &Path, is_ours: fn(&str) -> bool) -> Result<Self> {
        let whole = named(std::path::absolute(path), "find the data folder", path)?;
        let missing = whole.ancestors().take_while(|folder| !folder.exists()).count();
        if missing > 0 {
            let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
            named(made, "make the data folder", path)?;
        }
        for parent in whole.ancestors().skip(1).take(missing) {
            sync_path(parent)?;
        }
        let folder = Self::lock(path)?;
        // To close a folder that others use, such as /var/lib, would break them. The files are private
        // in any case.
        let mode = folder.0.file.metadata()?.permissions().mode();
        let is_shared = mode & 0o1000 != 0
            || !folder.names()?.iter().all(|name| is_ours(name) || name == "lost+found");
        if mode & 0o077 != 0
            && (is_shared || folder.0.file.set_permissions(Permissions::from_mode(0o700)).is_err())
        {
            tracing::warn!(event = "store_not_private", folder = %path.display());
        }
        Ok(folder)
    }
}

fn sync_path(path: &Path) -> io::Result<()> {
    named(fs::File::open(path).and_then(|file| file.sync_all()), "sync", path)
}

impl Disk for Folder {
    fn path(&self) -> &Path {
        &self.0.path
    }

    fn names(&self) -> io::Result<Vec<String>> {
        let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
        let names = fs::read_dir(self.path()).and_then(|all| all.map(|it| it.map(name)).collect());
        named(names, "list", self.path())
    }

    fn space(&self) -> io::Result<Space> {
        let disk = rustix::fs::fstatvfs(&self.0.file).map_err(io::Error::from);
        let disk = named(disk, "measure", self.path())?;
        // Some file systems state no size.
        let bytes = |blocks: u64| match disk.f_blocks {
            0 => u64::MAX,
            _ => blocks.saturating_mul(disk.f_frsize),
        };
        let largest_file = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        Ok(Space { all: bytes(disk.f_blocks).min(largest_file), free: bytes(disk.f_bavail) })
    }

    fn open(&self, name: &str, access: Access) -> io::Result<Box<dyn File>> {
        let (path, writes) = (self.path().join(name), access != Access::Read);
        let mut options = OpenOptions::new();
        options.read(true).write(writes).create(writes).truncate(access == Access::Replace);
        let file = named(options.mode(0o600).open(&path), "open", &path)?;
        Ok(Box::new(Handle { file, path }))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let from = self.path().join(from);
        named(fs::rename(&from, self.path().join(to)), "rename", &from)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let path = self.path().join(name);
        named(fs::remove_file(&path), "remove", &path)
    }

    fn sync(&self) -> io::Result<()> {
        named(self.0.file.sync_all(), "sync", self.path())
    }

    fn set_aside(&self, names: &[String], folder: &str) -> io::Result<()> {
        let folder = self.path().join(folder);
        named(DirBuilder::new().mode(0o700).create(&folder), "make", &folder)?;
        for name in names {
            let (from, to) = (self.path().join(name), folder.join(name));
            if fs::hard_link(&from, &to).is_err() {
                named(fs::copy(&from, &to), "copy", &from)?;
                sync_path(&to)?;
            }
        }
        sync_path(&folder).and_then(|()| self.sync())
    }
}

impl File for Handle {
    fn size(&self) -> io::Result<u64> {
        named(self.file.metadata(), "measure", &self.path).map(|file| file.len())
    }

    fn read(&self, bytes: &mut [u8], at: u64) -> io::Result<()> {
        named(self.file.read_exact_at(bytes, at), "read", &self.path)
    }

    fn write(&self, bytes: &[u8], at: u64) -> io::Result<()> {
        named(self.file.write_all_at(bytes, at), "write", &self.path)
    }

    #[allow(unsafe_code, reason = "the C library's call also serves file systems that lack it")]
    fn grow(&self, size: u64) -> io::Result<()> {
        let size = size.try_into().unwrap_or(libc::off_t::MAX);
        // SAFETY: it takes only numbers, and the descriptor is open.
        match unsafe { libc::posix_fallocate(self.file.as_raw_fd(), 0, size) } {
            0 => Ok(()),
            libc::EINTR => self.grow(size as u64),
            code => named(Err(io::Error::from_raw_os_error(code)), "lengthen", &self.path),
        }
    }

    fn cut(&self, size: u64) -> io::Result<()> {
        named(self.file.set_len(size), "shorten", &self.path)
    }

    fn sync(&self) -> io::Result<()> {
        named(self.file.sync_data(), "sync", &self.path)
    }
}
