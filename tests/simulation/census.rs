//! Counts what happens, so that a fault which no run reaches fails the test.

use std::cell::{Cell, RefCell};
use std::fmt;

/// Prints a line with the virtual time, if a single seed is being replayed.
macro_rules! trace {
    ($($argument:tt)*) => {
        if $crate::census::is_tracing() {
            println!("{:>8} {}", $crate::system::now(), format_args!($($argument)*));
        }
    };
}

macro_rules! kinds {
    ($($kind:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Kind { $($kind),* }

        const KINDS: &[Kind] = &[$(Kind::$kind),*];
    };
}

kinds! {
    // Links.
    SplitWrite, FullLink, StalledBytes, CutLink, PulledCable, KeepAliveTimeout, Takeover,
    NodeDown, Failover, MoveToAnotherBroker, VersionFallback,
    // Crashes and restarts.
    ClientCrash, BridgeCrash, BrokerCrash, DaemonKill, PowerCut, DaemonStop, CrashDuringDiskWork,
    // Room.
    FullClientQueue, FullSession, FullBroker, FullDiskRefusal, StartOnFullDisk, Compaction,
    BridgeDeclined, BridgeKept, BridgeResent,
    ClockWrap,
    // Outcomes.
    Acknowledged, Sent, Superseded, Refused, AckTimeout, LinkLost, SessionLost, ClosesLink,
    Cancelled,
    // What the model has judged.
    Replay, Alias, FullQuota, StreamedPayload, ChunkedMessage, RetainedCopy, RepeatedQos1,
    OwedCopy, OwedBridgedCopy, Qos2Copy, BridgedQos2Copy,
}

pub struct Census([u64; KINDS.len()]);

thread_local! {
    static CENSUS: RefCell<Census> = const { RefCell::new(Census([0; _])) };
    static IS_TRACING: Cell<bool> = const { Cell::new(false) };
}

pub fn trace_if(is_wanted: bool) {
    IS_TRACING.set(is_wanted);
}

pub fn is_tracing() -> bool {
    IS_TRACING.get()
}

impl Kind {
    pub fn count(self) {
        self.add(true);
    }

    pub fn add(self, count: impl Into<u64>) {
        CENSUS.with_borrow_mut(|census| census.0[self as usize] += count.into());
    }
}

impl Census {
    pub fn take() -> Self {
        CENSUS.replace(Self([0; _]))
    }

    pub fn missing(&self) -> Vec<Kind> {
        KINDS.iter().copied().filter(|&kind| self.0[kind as usize] == 0).collect()
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        KINDS.iter().zip(self.0).try_for_each(|(kind, count)| writeln!(f, "{count:>12} {kind:?}"))
    }
}
