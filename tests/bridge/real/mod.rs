//! A bridge on real sockets, in a thread of its own, between real brokers.

#[allow(dead_code, reason = "the client's tests use the rest")]
#[path = "../../mosquitto/rig.rs"]
mod clients;
mod mosquitto;
mod nats;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rungmq::link::posix::Tcp;

use crate::rig::*;

const PATIENCE: Duration = Duration::from_secs(90);

impl Setup {
    fn on_loopback(mut self, local: u16, upstream: &[u16]) -> Self {
        let addresses = |ports: &[u16]| {
            &*Vec::leak(ports.iter().map(|&port| Address::new("127.0.0.1", port)).collect())
        };
        (self.config.local.brokers, self.config.upstream.brokers) =
            (addresses(&[local]), addresses(upstream));
        for side in [&mut self.config.local, &mut self.config.upstream] {
            (side.timing.backoff_min_ms, side.timing.backoff_max_ms) = (20, 200);
        }
        self
    }
}

/// To drop it ends the bridge as a crash would.
struct Running {
    /// The status, and whether no subscription is unanswered.
    seen: Arc<Mutex<Option<(BridgeStatus, bool)>>>,
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Running {
    fn start(setup: Setup) -> Self {
        let (seen, is_over) = (Arc::new(Mutex::new(None)), Arc::new(AtomicBool::new(false)));
        let (shown, must_end) = (seen.clone(), is_over.clone());
        let thread = thread::spawn(move || {
            let link = || Tcp::without_lookup().unwrap();
            let (mut bridge, start) = (setup.build(link(), link()).unwrap(), Instant::now());
            bridge.connect();
            while !must_end.load(Ordering::Relaxed) {
                let wait = bridge.poll(start.elapsed().as_millis() as u32, |_| {});
                let is_pending = |side| {
                    (0..setup.config.mappings.len()).any(|it| {
                        bridge.mapping_status(it, side) == Some(SubscriptionStatus::Pending)
                    })
                };
                let is_answered = !is_pending(Side::Local) && !is_pending(Side::Upstream);
                *shown.lock().unwrap() = Some((bridge.status(), is_answered));
                thread::sleep(Duration::from(wait).min(Duration::from_millis(2)));
            }
        });
        Self { seen, is_over, thread: Some(thread) }
    }

    /// One that is connected and subscribed on both sides.
    fn ready(setup: Setup) -> Self {
        let running = Self::start(setup);
        running.until_ready();
        running
    }

    #[track_caller]
    fn until_ready(&self) -> BridgeStatus {
        self.watch(|status, is_answered| {
            is_answered && status.local.connected && status.upstream.connected
        })
    }

    #[track_caller]
    fn until(&self, is_so: impl Fn(&BridgeStatus) -> bool) -> BridgeStatus {
        self.watch(|status, _| is_so(status))
    }

    #[track_caller]
    fn watch(&self, is_so: impl Fn(&BridgeStatus, bool) -> bool) -> BridgeStatus {
        let start = Instant::now();
        loop {
            let seen = *self.seen.lock().unwrap();
            if let Some((status, _)) =
                seen.filter(|(status, is_answered)| is_so(status, *is_answered))
            {
                return status;
            }
            assert!(start.elapsed() < PATIENCE, "gave up: {seen:#?}");
            thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
        let ending = self.thread.take().unwrap().join();
        assert!(ending.is_ok() || thread::panicking());
    }
}

fn client(port: u16, client_id: &'static str) -> clients::Peer {
    clients::plan(port, Protocol::V5_OR_V311, client_id).connected()
}

/// A subscriber to `up/a` with a persistent session.
fn office(port: u16) -> clients::Peer {
    let plan = clients::plan(port, Protocol::V311, "office");
    let mut office = plan.with(|plan| plan.config.clean_start = false).connected();
    office.subscribe("up/a", AtLeastOnce);
    office
}

/// Waits for this many different payloads, and gives the first copy of each.
fn arrivals(peer: &mut clients::Peer, count: usize) -> Vec<String> {
    peer.until(|seen| seen.messages.len() >= count && first_copies(seen.payloads()).len() >= count);
    first_copies(peer.seen.payloads()).into_iter().map(String::from).collect()
}
