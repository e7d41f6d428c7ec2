//! The `[storage]` table.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data_dir: Option<PathBuf>,
    pub durability: Durability,
    pub debounce_ms: NonZeroU32,
    pub will_grace_s: u32,
    pub when_damaged: WhenDamaged,
    /// These two follow the size of the disk if they are left out.
    pub segment_bytes: Option<NonZeroU32>,
    pub reserve_bytes: Option<NonZeroU32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Durability {
    /// An acknowledgement means that it is on disk.
    Full,
    /// The weaker mode: a crash loses what was acknowledged since the last save.
    Debounced,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WhenDamaged {
    Refuse,
    Salvage,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data_dir: None,
            durability: Durability::Full,
            debounce_ms: const { NonZeroU32::new(1000).unwrap() },
            // Longer than the longest back-off of most clients, and of ours.
            will_grace_s: 90,
            when_damaged: WhenDamaged::Refuse,
            segment_bytes: None,
            reserve_bytes: None,
        }
    }
}

/// What the settings come to on one disk.
#[derive(Clone, Copy)]
pub struct Tuning {
    pub holds_replies: bool,
    /// How long records that no reply waits for may wait for others.
    pub linger: Duration,
    pub segment_size: u64,
    pub reserve_size: u64,
    /// The most bytes that wait for the disk before reading stops. The reserve must hold them.
    pub most_behind: u64,
}

impl Config {
    /// Every path, so that it can be made relative to the configuration file.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.data_dir.iter_mut()
    }

    pub fn tuning(&self, disk_size: u64) -> Tuning {
        let size = |given: Option<NonZeroU32>, most: u64| {
            given.map_or((disk_size / 8).clamp(64 << 10, most), |size| size.get().into())
        };
        let (holds_replies, reserve_size) =
            (self.durability == Durability::Full, size(self.reserve_bytes, 8 << 20));
        Tuning {
            holds_replies,
            linger: Duration::from_millis(if holds_replies {
                20
            } else {
                self.debounce_ms.get().into()
            }),
            segment_size: size(self.segment_bytes, 16 << 20),
            reserve_size,
            most_behind: reserve_size / 4,
        }
    }
}
