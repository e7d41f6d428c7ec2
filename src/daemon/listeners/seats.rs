//! How many links there are, in all and from each address, and how many there may be.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustix::process::{Resource, getrlimit};

/// The descriptors that links leave free for storage, reloading, bridges and metrics.
const RESERVE: u64 = 128;

pub struct Seats {
    configured: u64,
    /// The descriptors that were open before any link.
    in_use: u64,
    most: AtomicU64,
    taken: AtomicU64,
}

impl Seats {
    pub fn new(configured: Option<NonZeroU32>) -> Self {
        let seats = Self {
            configured: configured.map_or(u32::MAX, NonZeroU32::get).into(),
            in_use: std::fs::read_dir("/proc/self/fd").map_or(0, Iterator::count) as u64,
            most: 0.into(),
            taken: 0.into(),
        };
        seats.follow_descriptors();
        seats
    }

    /// Fits the number of links to the process's limit on open files.
    pub fn follow_descriptors(&self) {
        let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        let free = limit.saturating_sub(self.in_use);
        self.most.store(self.configured.min(free - RESERVE.min(free / 2)), Relaxed);
    }

    pub fn most(&self) -> u64 {
        self.most.load(Relaxed)
    }

    pub fn taken(&self) -> u64 {
        self.taken.load(Relaxed)
    }

    /// The limit that keeps another link out, if one does.
    pub fn limit_reached(&self) -> Option<&'static str> {
        let most = self.most();
        (self.taken() >= most).then_some(if most == self.configured {
            "links"
        } else {
            "open_files"
        })
    }
}

/// The seats of one address. Each holds a reference to it, which is how they are counted.
pub struct Row(Arc<Share>);

struct Share {
    all: Arc<Seats>,
}

impl Row {
    pub fn new(all: Arc<Seats>) -> Self {
        Self(Arc::new(Share { all }))
    }

    pub fn taken(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }

    pub fn take(&self) -> Seat {
        self.0.all.taken.fetch_add(1, Relaxed);
        Seat(self.0.clone())
    }
}

/// One link's place, until it is dropped on any thread.
pub struct Seat(Arc<Share>);

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.all.taken.fetch_sub(1, Relaxed);
    }
}
