//! What outlives the process.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use rungmq::broker::{Change, Hub};
use rungmq::engine::store::Grown;
use serde::{Deserialize, Serialize};

use super::bell::Bell;
use super::figure::Figure;

/// The `[storage]` table.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data_dir: Option<PathBuf>,
}

impl Config {
    /// Every path, so that it can be made relative to the configuration file.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.data_dir.iter_mut()
    }
}

pub struct Storage;

impl Storage {
    /// Locks the data folder, if there is one, and restores what it holds into a new hub. The bell
    /// rings when more has become durable, or storage has failed.
    pub fn open(config: &Config, _: &mut Hub<Grown>, _: Bell) -> Result<Option<Self>> {
        match config.data_dir {
            None => Ok(None),
            Some(_) => bail!("a data folder is not supported"),
        }
    }

    /// Takes each change, and each [`Change::Promised`].
    pub fn record(&mut self, _: &Change<'_>) {}

    /// Whether there is room for more.
    pub fn can_record(&self) -> bool {
        true
    }

    /// What [`durable`](Self::durable) must reach for every change so far to be safe.
    pub fn mark(&self) -> u64 {
        0
    }

    /// Hands the changes so far to the writer. It comes at the end of each turn, between calls into
    /// the hub.
    pub fn commit(&mut self) {}

    /// The highest mark that is safe. An error is fatal.
    pub fn durable(&mut self) -> Result<u64> {
        Ok(0)
    }

    /// Whether so much waits for the disk that no link should be read until the bell rings.
    pub fn is_behind(&self) -> bool {
        false
    }

    /// What is wrong, for the health check.
    pub fn trouble(&self) -> Option<&'static str> {
        None
    }

    pub fn figures(&self) -> Vec<Figure> {
        Vec::new()
    }

    /// Makes every change safe, and marks a clean stop.
    pub fn close(self) -> Result<()> {
        Ok(())
    }
}

/// `rungmq store`.
#[derive(clap::Subcommand)]
pub enum Command {}

pub fn command(command: &Command) -> Result<ExitCode> {
    match *command {}
}
