//! What the routing thread sees of a bridge.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rungmq::bridge::{self, BridgeStatus};
use rungmq::link::posix::Waker;

use super::WINDOW;
use crate::daemon::figure::{Figure, figures};

#[derive(Default)]
pub(super) struct Flags {
    pub is_ready: AtomicBool,
    pub is_to_finish: AtomicBool,
    pub is_finished: AtomicBool,
}

#[derive(Clone)]
pub struct Bridge {
    pub name: String,
    pub(super) flags: Arc<Flags>,
    status: Arc<Mutex<BridgeStatus>>,
    waker: Waker,
}

impl Bridge {
    pub(super) fn new(name: String, status: BridgeStatus, waker: Waker) -> Self {
        Self { name, flags: Arc::default(), status: Arc::new(Mutex::new(status)), waker }
    }

    pub(super) fn status(&self) -> MutexGuard<'_, BridgeStatus> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it has subscribed here, or has been refused.
    pub fn is_ready(&self) -> bool {
        self.flags.is_ready.load(Relaxed)
    }

    pub fn is_up(&self) -> bool {
        let status = self.status();
        status.upstream.connected && status.local.connected
    }

    /// Has it take no more messages, and leave once those that are crossing have arrived.
    pub fn finish(&self) {
        self.flags.is_to_finish.store(true, Relaxed);
        self.waker.wake();
    }

    pub fn is_finished(&self) -> bool {
        self.flags.is_finished.load(Relaxed)
    }

    /// What is wrong that will not pass by itself, for the health check.
    pub fn trouble(&self) -> Option<&'static str> {
        let BridgeStatus { local, outbound, inbound, .. } = *self.status();
        let is_stopped = |it: bridge::Traffic| it.kept > 0 && it.unanswered >= WINDOW.into();
        if self.is_ready() && !local.connected {
            Some("is not connected to this broker, so messages may pass it by")
        } else {
            (is_stopped(outbound) || is_stopped(inbound))
                .then_some("is stopped by messages that cannot cross")
        }
    }

    /// Their topics follow `connection/NAME/`.
    pub fn figures(&self) -> Vec<Figure> {
        let is_up = self.is_up();
        let BridgeStatus { outbound, inbound, .. } = *self.status();
        let both = |figure: fn(&bridge::Traffic) -> u32| {
            u64::from(figure(&outbound)) + u64::from(figure(&inbound))
        };
        figures! {
            both(|it| it.unanswered) => "unanswered" "bridge_unanswered" "Messages that could not cross, and wait.";
            is_up => "state" "bridge_up" "Whether both of its links are connected.";
            outbound.forwarded => "sent" "bridge_sent_total" "Messages that crossed upstream.";
            inbound.forwarded => "received" "bridge_received_total" "Messages that crossed to here.";
            both(|it| it.kept) => "kept" "bridge_kept_total" "Times that a message could not cross, and was left at its source.";
            both(|it| it.dropped) => "dropped" "bridge_dropped_total" "Messages that could not cross, and are gone.";
        }
    }
}
