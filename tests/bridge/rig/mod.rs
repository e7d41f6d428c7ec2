//! A bridge between two scripted brokers, in virtual time that starts just before the clock wraps.
//!
//! The rig polls only when the last poll asked for it or a link is ready. So every story also shows
//! that the returned wait is never too long, and never 0 for ever.

#[allow(dead_code, reason = "the client's tests use the rest")]
#[path = "../../client/rig/broker.rs"]
mod broker;
#[allow(dead_code, reason = "the client's tests use the rest")]
#[path = "../../client/rig/packet.rs"]
mod packet;
mod peer;

use std::collections::BTreeSet;
use std::mem::MaybeUninit;

pub use broker::{MockBroker, Reply};
pub use packet::*;
pub use peer::Peer;
pub use rungmq::QoS::{AtLeastOnce, AtMostOnce, ExactlyOnce};
pub use rungmq::bridge::Direction::{Both, In, Out};
pub use rungmq::bridge::*;
pub use rungmq::protocol::properties::Entry;
pub use rungmq::protocol::{PropertyId, Version};
pub use rungmq::*;

/// `up/#` out and `down/#` in, at any QoS.
pub const EACH_WAY: [Mapping<'static>; 2] = [
    Mapping::new("up/#", Out, Retain::Keep).up_to(ExactlyOnce),
    Mapping::new("down/#", In, Retain::Keep).up_to(ExactlyOnce),
];

pub fn memory(size: usize) -> &'static mut [MaybeUninit<u8>] {
    Box::leak(Box::new_uninit_slice(size))
}

pub fn numbers(range: std::ops::Range<usize>) -> Vec<String> {
    range.map(|number| number.to_string()).collect()
}

/// The items without their repeats, which QoS 1 allows.
pub fn first_copies<T: Clone + Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// All that is chosen before a bridge is made.
#[derive(Clone, Copy)]
pub struct Setup {
    pub limits: BridgeLimits,
    pub config: BridgeConfig<'static>,
}

impl Setup {
    pub fn of(mappings: &[Mapping<'static>]) -> Self {
        let (local, upstream) = const { (&[Address::new("local", 0)], &[Address::new("hq", 0)]) };
        let config = BridgeConfig::new("site-1", local, upstream, mappings.to_vec().leak());
        Self { limits: BridgeLimits::DEFAULT, config }
    }

    pub fn usual() -> Self {
        Self::of(&EACH_WAY)
    }

    pub fn speaking(self, local: Protocol, upstream: Protocol) -> Self {
        self.with(|it| (it.config.local.protocol, it.config.upstream.protocol) = (local, upstream))
    }

    /// The usual one in each version.
    pub fn each() -> [Self; 2] {
        [Protocol::V311, Protocol::V5].map(|protocol| Self::usual().speaking(protocol, protocol))
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn build<T: link::Transport>(
        &self,
        local: T,
        upstream: T,
    ) -> Result<Bridge<'static, T, T>, BridgeError> {
        Bridge::new(memory(self.limits.memory_size()), &self.limits, &self.config, local, upstream)
    }

    pub fn refusal(&self) -> BridgeError {
        self.build(Peer::new(), Peer::new()).err().expect("a refusal")
    }

    /// A bridge that has been told to connect, and has not been polled.
    pub fn start(&self) -> Rig {
        self.between(Peer::new(), Peer::new())
    }

    pub fn between(&self, local: Peer, upstream: Peer) -> Rig {
        let mut bridge = self.build(local, upstream).unwrap();
        bridge.connect();
        Rig { bridge, told: Told::default() }
    }

    pub fn connected(&self) -> Rig {
        let mut rig = self.start();
        rig.settle();
        assert!(rig.status().local.connected && rig.status().upstream.connected);
        rig
    }
}

/// A bridge's events, as owned values.
#[derive(Debug, Default)]
pub struct Told {
    /// The topic, the obstacle, and whether the source keeps it.
    pub undelivered: Vec<(String, Obstacle, bool)>,
    pub mappings: Vec<(usize, Side, SubscriptionStatus)>,
    pub faults: Vec<(Side, Fault)>,
    pub finished: Vec<Side>,
    pub outcomes: Vec<Outcome>,
}

impl Told {
    pub fn note(&mut self, event: BridgeEvent<'_, '_>) {
        match event {
            BridgeEvent::Undelivered(it) => {
                let topic = String::from_utf8_lossy(it.topic).into();
                self.undelivered.push((topic, it.obstacle, it.is_kept));
            }
            BridgeEvent::Mapping { mapping, from, status } => {
                self.mappings.push((mapping, from, status))
            }
            BridgeEvent::Client { side, event, .. } => match event {
                Event::Disconnected { fault, .. } => self.faults.push((side, fault)),
                Event::Finished { .. } => self.finished.push(side),
                Event::Concluded(conclusion) => self.outcomes.push(conclusion.outcome),
                _ => {}
            },
            _ => panic!("the rig does not know this event"),
        }
    }
}

pub struct Rig {
    pub bridge: Bridge<'static, Peer, Peer>,
    pub told: Told,
}

impl Rig {
    pub fn local(&mut self) -> &mut Peer {
        self.bridge.transports_mut().0
    }

    pub fn upstream(&mut self) -> &mut Peer {
        self.bridge.transports_mut().1
    }

    pub fn status(&self) -> BridgeStatus {
        self.bridge.status()
    }

    pub fn now_ms(&self) -> u32 {
        (self.bridge.transports().0.now as u32).wrapping_sub(5000)
    }

    pub fn poll(&mut self) -> Wait {
        (self.local().is_ready, self.upstream().is_ready) = (false, false);
        self.bridge.poll(self.now_ms(), |event| self.told.note(event))
    }

    /// Polls until there is nothing to do but wait.
    pub fn settle(&mut self) -> Wait {
        for _ in 0..100_000 {
            let wait = self.poll();
            if !wait.has_more() && !self.local().is_ready && !self.upstream().is_ready {
                return wait;
            }
        }
        panic!("the bridge never comes to rest: {:#?}", self.status());
    }

    /// Moves the clock without a poll.
    pub fn sleep(&mut self, milliseconds: u64) {
        self.local().now += milliseconds;
        self.upstream().now += milliseconds;
    }

    pub fn advance_seconds(&mut self, seconds: u64) {
        let mut left = seconds * 1000;
        while let wait = self.settle()
            && left > 0
        {
            let step = left.min(wait.0.into());
            self.sleep(step);
            left -= step;
        }
    }

    /// Ends the bridge as a crash would, and starts another between the same brokers.
    pub fn restart(self, setup: &Setup) -> Self {
        let (local, upstream) = self.bridge.into_transports();
        setup.between(local, upstream)
    }
}
