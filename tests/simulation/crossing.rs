//! The bridge between the two sites.

use fastrand::Rng;
use rungmq::bridge::{Bridge, BridgeConfig, BridgeEvent, BridgeLimits, Direction, Mapping};
use rungmq::bridge::{Obstacle, Retain, Side, Traffic, Undelivered};
use rungmq::{Config, Event, QoS, Status, SubscriptionStatus};

use crate::census::Kind;
use crate::member::any_config;
use crate::model::{BRIDGE, OUT, Party, SITES, Seat};
use crate::net::{Dial, SharedNet, addresses};
use crate::world::{Arena, Clock};

pub struct Crossing<'m> {
    bridge: Bridge<'m, Dial, Dial>,
    plan: Plan,
    clock: Clock,
    /// How often an acknowledgement has been overdue, since the bridge started.
    timeouts: u32,
}

struct Plan {
    net: SharedNet,
    rng: Rng,
    limits: BridgeLimits,
    sides: [Config<'static>; SITES],
    mappings: [Mapping<'static>; 2],
}

impl Plan {
    fn start<'m>(&mut self, arena: &mut Arena<'m>) -> Bridge<'m, Dial, Dial> {
        let brokers = [0, 1].map(addresses);
        let [local, upstream] = [0, 1].map(|site| Config {
            client_id: "bridge",
            brokers: &brokers[site],
            seed: self.rng.u32(..),
            ..self.sides[site]
        });
        let usual = BridgeConfig::new("", &[], &[], &self.mappings);
        let config = BridgeConfig { local, upstream, retry_ms: 10_000, ..usual };
        let (block, dial) =
            (arena.take(self.limits.memory_size()), || Dial::new(&self.net, BRIDGE));
        let mut bridge = Bridge::new(block, &self.limits, &config, dial(), dial()).unwrap();
        bridge.connect();
        bridge
    }
}

impl<'m> Crossing<'m> {
    pub fn new(net: &SharedNet, arena: &mut Arena<'m>, mut rng: Rng) -> Self {
        let [(local, facts), (mut upstream, _)] = [0, 1].map(|_| any_config(&mut rng, true));
        upstream.broker_limits.in_flight = facts.quota;
        upstream.timing.ack_timeout_ms = facts.ack_timeout_ms;
        let retain = [Retain::Keep, Retain::Strip, Retain::Always][rng.usize(..3)];
        let qos = if rng.u8(..4) == 0 { QoS::AtLeastOnce } else { QoS::ExactlyOnce };
        let mapping = |direction| Mapping::new("#", direction, retain).up_to(qos);
        let mappings = [
            mapping(Direction::Out).with_prefixes("out/", "in/"),
            mapping(Direction::In).with_prefixes("in/", "out/"),
        ];
        let limits = BridgeLimits {
            messages: rng.u16(2..20),
            outbound_bytes: rng.u32(300..1500),
            inbound_bytes: rng.u32(300..1500),
            receive_buffer: rng.u32(64..300),
            send_buffer: rng.u32(96..400),
            flight_bytes: rng.u32(64..800),
            upstream_aliases: rng.u16(0..4),
            ..BridgeLimits::DEFAULT
        };
        let model = &mut net.borrow_mut().model;
        model.parties.push(Party { falls_back: false, ..facts });
        model.bridge_forwards_retained = retain != Retain::Strip;
        let (clock, sides) = (Clock::new(&mut rng), [local, upstream]);
        let mut plan = Plan { net: net.clone(), rng, limits, sides, mappings };
        Self { bridge: plan.start(arena), plan, clock, timeouts: 0 }
    }

    pub fn crash(&mut self, arena: &mut Arena<'m>) {
        trace!("bridge: crashes");
        Kind::BridgeCrash.count();
        self.count();
        self.plan.net.borrow_mut().model.bridge_doubts();
        (self.bridge, self.timeouts) = (self.plan.start(arena), 0);
    }

    /// Returns how long to wait.
    pub fn poll(&mut self) -> u32 {
        let net = &self.plan.net;
        let wait = self.bridge.poll(self.clock.read(), |event| match event {
            BridgeEvent::Client {
                side, event: Event::Disconnected { fault, reason, .. }, ..
            } => {
                trace!("bridge: {side:?} ends with {fault:?}");
                let seat = Seat { party: BRIDGE, site: side as usize };
                net.borrow_mut().model.disconnected(seat, fault, reason);
            }
            BridgeEvent::Undelivered(it @ Undelivered { topic, obstacle, is_kept, .. }) => {
                trace!("bridge: {it:?}");
                match (obstacle, is_kept) {
                    (Obstacle::ClosesLink, true) => {
                        net.borrow_mut().model.bridge_kept(str::from_utf8(topic).unwrap());
                    }
                    (Obstacle::NoRoom | Obstacle::LinkLost, false) => {}
                    _ => panic!("{it:?}"),
                }
            }
            _ => {}
        });
        let timeouts = self.statuses().map(|status| status.ack_timeouts).iter().sum();
        if std::mem::replace(&mut self.timeouts, timeouts) != timeouts {
            trace!("bridge: an acknowledgement is overdue");
            net.borrow_mut().model.bridge_timed_out();
        }
        wait.0
    }

    fn statuses(&self) -> [Status; SITES] {
        [Side::Local, Side::Upstream].map(|side| self.bridge.client(side).status())
    }

    fn traffic(&self) -> [Traffic; 2] {
        let status = self.bridge.status();
        [status.outbound, status.inbound]
    }

    /// A mapping that a broker had no room for is asked for again only on a new connection.
    pub fn ask_again(&mut self) {
        for (mapping, side) in [Side::Local, Side::Upstream].into_iter().enumerate() {
            if self.bridge.mapping_status(mapping, side) == Some(SubscriptionStatus::Refused) {
                self.bridge.client_mut(side).reconnect();
            }
        }
    }

    /// Whether both its sides are subscribed, and it neither holds a message nor has left one.
    pub fn is_drained(&self) -> bool {
        let model = &self.plan.net.borrow().model;
        (0..SITES).all(|site| model.is_subscribed(Seat { party: BRIDGE, site }, OUT))
            && self.statuses().iter().all(|it| it.connected && it.pending == 0)
            && self.traffic().iter().all(|it| it.held + it.unanswered == 0)
    }

    pub fn describe(&self) -> String {
        format!("{:?}", self.bridge.status())
    }

    pub fn check_memory(&self) {
        for status in self.statuses() {
            assert_eq!(status.queue_free_bytes, self.plan.limits.flight_bytes, "memory has leaked");
        }
    }

    /// Adds its counters to the census, at its end.
    pub fn count(&self) {
        for traffic in self.traffic() {
            Kind::BridgeDeclined.add(traffic.declined);
            Kind::BridgeKept.add(traffic.kept);
            Kind::BridgeResent.add(traffic.resent);
        }
    }
}
