//! `rungmq store`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::damage::Fault;
use super::disk::Folder;
use super::manifest::VERSION;
use super::reader::{Found, read_folder};
use super::salvage::{has_left_files, salvage};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read all of a stopped broker's data folder, change nothing, and fail if it is damaged
    Check {
        /// The data folder
        dir: PathBuf,
    },
    /// Keep what can be read in a damaged data folder, and set its old files aside
    Salvage {
        /// The data folder
        dir: PathBuf,
    },
}

pub fn command(command: &Command) -> Result<ExitCode> {
    let (Command::Check { dir } | Command::Salvage { dir }) = command;
    let (folder, mut out) = (Folder::lock(dir)?, io::stdout());
    let Found { manifest, model, torn } = match (read_folder(&folder), command) {
        (Err(Fault::Damaged(damage)), Command::Salvage { .. }) => {
            writeln!(out, "{damage}")?;
            writeln!(out, "the old files are now in {}", salvage(&folder)?.display())?;
            read_folder(&folder)?
        }
        (found, _) => found?,
    };
    let manifest = manifest.with_context(|| format!("{} holds no store", dir.display()))?;
    writeln!(out, "{} is sound: format {VERSION}, {} bytes", dir.display(), manifest.size())?;
    writeln!(out, "{}", model.summary())?;
    if manifest.open.is_some() {
        writeln!(out, "the broker did not stop cleanly")?;
    }
    if torn > 0 {
        writeln!(
            out,
            "the next start cuts off {torn} bytes of a last batch that was never finished"
        )?;
    }
    if has_left_files(&folder)? {
        writeln!(
            out,
            "a salvage may have lost data; the health check fails until damaged-* is moved away"
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
