//! What ends a command early: SIGINT, SIGTERM, or the time that `-W` allows.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{io, process, thread};

use rungmq::link::posix::Waker;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use signal_hook::iterator::Signals;

/// How long the command has to take leave. It may be stuck on an output that nobody reads.
pub const GRACE: Duration = Duration::from_secs(5);

static FIRST: OnceLock<Interruption> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interruption {
    Signal(i32),
    Timeout,
}

impl Interruption {
    /// Starts to look out for one, which will end the sleep that `waker` belongs to.
    pub fn watch(waker: Waker, timeout: Option<Duration>) -> io::Result<()> {
        // The first signal arms the default action for the second.
        let is_armed = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, is_armed.clone())?;
            flag::register(signal, is_armed.clone())?;
        }
        if let Some(timeout) = timeout {
            let waker = waker.clone();
            thread::Builder::new().spawn(move || {
                thread::sleep(timeout);
                Self::Timeout.raise(&waker);
            })?;
        }
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        thread::Builder::new().spawn(move || {
            signals.forever().for_each(|signal| Self::Signal(signal).raise(&waker));
        })?;
        Ok(())
    }

    /// The first that has happened.
    pub fn pending() -> Option<Self> {
        FIRST.get().copied()
    }

    /// The shell's code for a signal, and mosquitto_sub's for a timeout.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Signal(number) => 128 + number as u8,
            Self::Timeout => 27,
        }
    }

    fn raise(self, waker: &Waker) {
        let first = FIRST.get_or_init(|| self);
        waker.wake();
        thread::sleep(GRACE);
        process::exit(first.exit_code().into());
    }
}
