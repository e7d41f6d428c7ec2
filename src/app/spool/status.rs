//! What a program can see of a spool at any time.

/// The number of a record. Each has one more than the last, also across resets; but the number of
/// a record that a reset caught before it was stored is given again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Serial(pub u64);

/// What keeps a spool from using its medium.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum SpoolFault {
    /// Nothing is wrong.
    None = 0,
    /// The medium failed in its last operation; the spool keeps trying.
    MediumFailed = 1,
    /// The medium holds something other than a spool; check its address, or wipe it.
    Foreign = 2,
    /// The spool is in a format that this release does not know; use the release that wrote it, or wipe it.
    UnknownVersion = 3,
    /// The spool was made with another size or number of sectors, or size of word; restore them, or wipe it.
    OtherGeometry = 4,
    /// The spool was written with a larger frame_bytes; restore that, or wipe it.
    FramesTooLarge = 5,
    /// The medium is missing or unfit; it needs two sectors or more, of 128 bytes and three words or more, under 4 GiB in all, and a word that divides a sector and fits frame_bytes.
    BadGeometry = 6,
}

/// cbindgen:ignore
#[allow(clippy::derivable_impls, reason = "`described` takes no other attribute on a variant")]
impl Default for SpoolFault {
    fn default() -> Self {
        Self::None
    }
}

impl core::error::Error for SpoolFault {}

/// A spool's state and counters. The counters start at 0 after a reset, and wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct SpoolStatus {
    /// The serial of the oldest record that has not been released.
    pub oldest: Serial,
    /// Every record below this serial is safe from a power cut, or has been released.
    pub stored: Serial,
    /// The serial that the next record will get.
    pub next: Serial,
    /// Records that have not been released.
    pub waiting: u32,
    /// Records that were refused because the spool was full.
    pub refused: u32,
    /// Records that were dropped to make room.
    pub dropped: u32,
    /// Records that were lost to damage on the medium.
    pub damaged: u32,
    /// About how many more bytes the medium can take.
    pub free_bytes: u32,
    /// How many it can take when it is empty.
    pub capacity_bytes: u32,
    /// The most bytes that a record can have.
    pub largest_record: u32,
    /// How often the spool has been round its medium, which is how often it has erased each sector.
    pub laps: u32,
    /// Operations in which the medium failed.
    pub medium_errors: u32,
    /// What is wrong now.
    pub fault: SpoolFault,
    /// Whether the medium has been scanned, so that records are taken.
    pub is_open: bool,
}
