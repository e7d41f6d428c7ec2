//! Wakes a sleeping thread, and costs no system call while that thread is awake.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, fence};
use std::time::Duration;

use super::os;

/// A set of things that a sleeper may be waiting for.
pub type News = u8;

/// An order, a report or the answer to a look-up.
pub const MESSAGE: News = 1;
/// Bytes in the ring that the sleeper reads.
pub const BYTES: News = 2;
/// Room in the ring that the sleeper writes.
pub const ROOM: News = 4;

/// One thread sleeps on a bell, and any may ring it.
#[derive(Debug)]
pub struct Bell {
    counter: File,
    awaited: AtomicU8,
}

impl Bell {
    pub fn new() -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { counter: os::event_counter()?, awaited: AtomicU8::new(0) }))
    }

    /// Wakes the sleeper if it waits for `news`, which must already be there to see.
    pub fn announce(&self, news: News) {
        // With the fence in `sleep`: either we see the sleeper, or it sees the news.
        fence(SeqCst);
        if self.awaited.load(Relaxed) & news != 0 && self.awaited.swap(0, Relaxed) != 0 {
            self.ring();
        }
    }

    /// Ends the present sleep, or else the next.
    pub fn ring(&self) {
        // This fails only if the counter is full, and then the bell is ringing already.
        let _ = (&self.counter).write(&1u64.to_ne_bytes());
    }

    /// Sleeps until some `awaited` news is `present` or announced, one of `entries` is ready, or
    /// the time is up. It may end early. The first entry is for the bell's own use.
    pub fn sleep(
        &self,
        awaited: News,
        present: impl FnOnce() -> News,
        entries: &mut [libc::pollfd],
        timeout: Duration,
    ) {
        self.awaited.store(awaited, Relaxed);
        fence(SeqCst);
        entries[0] = os::watch(&self.counter, true, false);
        if present() & awaited == 0 {
            os::poll(entries, timeout);
        }
        self.awaited.store(0, Relaxed);
        if entries[0].revents != 0 {
            let _ = (&self.counter).read(&mut [0; 8]);
        }
    }
}

/// Interrupts the `wait` of a transport or a listener, from another thread or from a signal handler.
#[derive(Clone, Debug)]
pub struct Waker(pub(super) Arc<Bell>);

impl Waker {
    /// Ends the present wait, or else the next, so that a wake-up is never lost.
    pub fn wake(&self) {
        self.0.ring();
    }
}
