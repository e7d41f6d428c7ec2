//! The configuration. A flag beats the file, and the file beats the defaults.

mod file;
mod limits;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use rungmq::broker::Settings;
use serde::{Deserialize, Serialize};

use super::{accounts, bridges, listeners, log, monitor, storage};
pub use limits::Limits;

const DEFAULT_ADDRESS: &str = "127.0.0.1:1883";

/// The flags that name a broker.
#[derive(clap::Args)]
pub struct Which {
    /// Read this TOML file; flags beat it
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Listen here for plain TCP, in place of the file's listeners; may be repeated [default: 127.0.0.1:1883]
    #[arg(long, value_name = "ADDR:PORT")]
    listen: Vec<String>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    #[command(flatten)]
    which: Which,
    /// Keep sessions and messages in this folder; an acknowledgement then means that it is on disk
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Let in the users of this file
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// Deny whatever this file does not allow
    #[arg(long, value_name = "FILE")]
    acl_file: Option<PathBuf>,
    /// Let in clients without credentials, even from other machines
    #[arg(long)]
    allow_anonymous: bool,
    /// Serve /metrics and /health over HTTP here
    #[arg(long, value_name = "ADDR:PORT")]
    metrics: Option<String>,
    /// The least important lines to log [default: info]
    #[arg(long, value_name = "LEVEL")]
    log_level: Option<log::Level>,
    /// The form of the log [default: text]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<log::Format>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub listener: Vec<listeners::Config>,
    pub accounts: accounts::Config,
    pub admission: listeners::Admission,
    pub storage: storage::Config,
    pub sessions: Sessions,
    pub limits: Limits,
    pub log: log::Config,
    pub monitor: monitor::Config,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bridge: Vec<bridges::Config>,
}

/// The `[sessions]` table.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sessions {
    connect_timeout_s: std::num::NonZeroU16,
    longest_keep_alive_s: Option<u16>,
    longest_expiry_s: Option<std::num::NonZeroU32>,
    when_full: WhenFull,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum WhenFull {
    Refuse,
    DropOldest,
}

impl Default for Sessions {
    fn default() -> Self {
        Self {
            // Room for a whole plant whose passwords are checked one after another.
            connect_timeout_s: const { std::num::NonZeroU16::new(30).unwrap() },
            longest_keep_alive_s: None,
            longest_expiry_s: None,
            when_full: WhenFull::Refuse,
        }
    }
}

impl Sessions {
    pub fn settings(&self) -> Settings {
        Settings {
            handshake_ms: u32::from(self.connect_timeout_s.get()) * 1000,
            longest_session_expiry: self.longest_expiry_s.map_or(u32::MAX, Into::into),
            seed: fastrand::u32(..),
            longest_keep_alive: self.longest_keep_alive_s.unwrap_or(0),
            drops_oldest: self.when_full == WhenFull::DropOldest,
        }
    }
}

impl Config {
    /// Refuses what could not start, or would not do what its writer believes.
    pub fn check(&self) -> Result<()> {
        match &self.storage.data_dir {
            Some(path) => {
                ensure!(path.is_dir() || !path.exists(), "{} is not a folder", path.display())
            }
            None => ensure!(
                toml::to_string(&self.storage)? == toml::to_string(&storage::Config::default())?,
                "[storage] has settings but no data_dir, so nothing would be stored"
            ),
        }
        let mut taken = HashSet::new();
        let listeners = self.listener.iter().map(|listener| &listener.address);
        for address in listeners.chain(&self.monitor.address).filter(|it| !it.ends_with(":0")) {
            ensure!(taken.insert(address), "{address} is used twice");
        }
        Ok(())
    }
}

impl Which {
    pub fn config(&self) -> Result<Config> {
        let mut config = self.config.as_deref().map(file::read).transpose()?.unwrap_or_default();
        let plain =
            |address: &str| listeners::Config { address: address.into(), ..Default::default() };
        if !self.listen.is_empty() {
            config.listener = self.listen.iter().map(|address| plain(address)).collect();
        }
        if config.listener.is_empty() {
            config.listener.push(plain(DEFAULT_ADDRESS));
        }
        Ok(config)
    }
}

impl Flags {
    pub fn config(&self) -> Result<Config> {
        fn beat<T: Clone>(setting: &mut Option<T>, flag: &Option<T>) {
            *setting = flag.clone().or(setting.take());
        }
        let mut config = self.which.config()?;
        beat(&mut config.storage.data_dir, &self.data_dir);
        beat(&mut config.accounts.password_file, &self.password_file);
        beat(&mut config.accounts.acl_file, &self.acl_file);
        beat(&mut config.monitor.address, &self.metrics);
        config.log.level = self.log_level.unwrap_or(config.log.level);
        config.log.format = self.log_format.unwrap_or(config.log.format);
        if self.allow_anonymous {
            config.listener.iter_mut().for_each(|listener| listener.allow_anonymous = Some(true));
        }
        config.limits.fill_in()?;
        config.admission.fill_in(config.limits.memory());
        Ok(config)
    }
}
