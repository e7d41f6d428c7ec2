//! What a program chooses for its spool.

use super::format::ENVELOPE;
use crate::Error;
use crate::protocol::wire::{MAX_REMAINING_LENGTH, wire_len};

/// What a spool does when its medium has no more room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum WhenFull {
    /// It refuses new records, and counts them.
    #[default]
    Refuse = 0,
    /// It drops the oldest records, a sector at a time, and counts them.
    DropOldest = 1,
}

/// The RAM of a spool, and how long it may put off writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpoolConfig {
    /// The most that one step reads or programs; at least 64. A record can be 24 bytes less. It may
    /// be raised for a medium that is in use, but not lowered.
    pub frame_bytes: usize,
    /// The room for records that wait to be written; at least `frame_bytes`.
    pub stage_bytes: usize,
    /// The longest that a record waits for others to share its frame. One that is released within
    /// half of this is not written at all, unless the stage is filling up.
    pub flush_ms: u32,
    /// The longest that a release waits for a frame to carry it.
    pub release_ms: u32,
    /// What to do when the medium is full.
    pub when_full: WhenFull,
}

/// cbindgen:ignore
impl SpoolConfig {
    /// Frames of 512 bytes, written within a second.
    pub const DEFAULT: Self = Self {
        frame_bytes: 512,
        stage_bytes: 1024,
        flush_ms: 1000,
        release_ms: 10_000,
        when_full: WhenFull::Refuse,
    };

    pub(crate) fn check(&self) -> Result<(), Error> {
        let is_sound = (ENVELOPE..=self.stage_bytes).contains(&self.frame_bytes)
            && wire_len(self.frame_bytes) <= MAX_REMAINING_LENGTH;
        if is_sound { Ok(()) } else { Err(Error::InvalidArgument) }
    }
}

impl Default for SpoolConfig {
    fn default() -> Self {
        Self::DEFAULT
    }
}
