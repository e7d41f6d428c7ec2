//! Why a folder cannot be read.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::disk::Disk;

#[derive(Debug, thiserror::Error)]
#[error("{} is damaged: {what}", .folder.join(.file).display())]
pub struct Damage {
    folder: PathBuf,
    file: String,
    what: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(
        "{0}. Restore the folder from a backup, or run `rungmq store salvage {folder}` to keep what can still be read",
        folder = .0.folder.display()
    )]
    Damaged(Damage),
    /// It says nothing against the files, so it is no reason to salvage them.
    #[error(transparent)]
    Other(#[from] io::Error),
}

impl Fault {
    pub fn damage(disk: &dyn Disk, file: &str, what: impl Into<String>) -> Self {
        Self::Damaged(Damage { folder: disk.path().into(), file: file.into(), what: what.into() })
    }

    /// What a failure to open or read a file means.
    pub fn reading(disk: &dyn Disk, file: &str, error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::damage(disk, file, "it is missing"),
            ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                Self::damage(disk, file, error.to_string())
            }
            _ => Self::Other(error),
        }
    }
}
