//! The thread of one MQTT_BRIDGE: it makes a bridge for the blocks' inputs, and another when they
//! change.

use std::thread;
use std::time::{Duration, Instant};

use super::maps::{FORMER, Maps};
use super::news::News;
use super::order::Order;
use super::sides::Terms;
use super::{Pass, RETRY, SETTLE, Site, TICK, broker};
use crate::bridge::{Bridge, BridgeConfig, BridgeLimits, OnRefusal, Side};
use crate::link::posix::Uplink;
use crate::plc::ErrorId;
use crate::plc::blocks::count;
use crate::plc::linux::host::Complaint;
use crate::plc::linux::profile::Files;
use crate::plc::linux::{precise_ms, steward};
use crate::plc::pins::services::bridge::*;
use crate::plc::rack::Service;
use crate::protocol::TopicName;
use crate::{Properties, QoS, Will};

/// Any message that MQTT_BROKER takes can cross.
const LIMITS: BridgeLimits = BridgeLimits {
    outbound_bytes: 1 << 20,
    inbound_bytes: 1 << 20,
    receive_buffer: 2 * broker::LIMITS.packet_bytes,
    send_buffer: 2 * broker::LIMITS.packet_bytes,
    flight_bytes: 256 << 10,
    mapping_bytes: 64 << 10,
    login_bytes: 16 << 10,
    messages: 256,
    mappings: 64 + FORMER as u16,
    ..BridgeLimits::DEFAULT
};

/// How long a stop of the PLC goes on forwarding what waits, and then how long a bridge that is
/// ending has for what is crossing.
const DRAIN: Duration = Duration::from_secs(1);
const FINISH: Duration = Duration::from_millis(500);
/// The thread sleeps on one link, so the other is looked at this often.
const GLANCE: Duration = Duration::from_millis(10);

type TcpBridge<'a> = Bridge<'a, &'a mut Uplink, &'a mut Uplink>;

struct Keeper<'s> {
    site: &'s Site,
    number: u16,
    order: Option<Order>,
    maps: Maps,
    /// When the inputs last changed, or an attempt failed.
    since: Instant,
    failure: Option<Complaint>,
    /// The way into MQTT_BROKER that the last attempt had, if it needed one.
    pass: Option<Option<Pass>>,
    files: Files,
    /// SENT, RECEIVED, KEPT and DROPPED of the bridges that have ended.
    past: [u32; 4],
    news: News,
}

pub fn run(site: &Site, number: u16) {
    let (maps, since) = (Maps::new(site, number), Instant::now());
    let (order, failure, pass, files, past, news) = Default::default();
    let mut keeper = Keeper { site, number, order, maps, since, failure, pass, files, past, news };
    while !site.is_ending() {
        keeper.follow();
        let delay = if keeper.failure.is_some() { RETRY } else { SETTLE };
        if keeper.since.elapsed() >= delay {
            keeper.maps.check();
            if let Err(complaint) = keeper.attempt() {
                (keeper.since, keeper.failure) = (Instant::now(), Some(complaint));
                if complaint.error != ErrorId::NoBroker {
                    site.ready.insert(Service::Bridge(number));
                }
            }
        }
        keeper.report(None);
        thread::sleep(TICK);
    }
}

impl Keeper<'_> {
    /// Takes in the blocks' inputs, and says whether the bridge must be made anew.
    fn follow(&mut self) -> bool {
        let place = &self.site.racks.bridges.places[usize::from(self.number)];
        let has_changed = self.site.exchange(place, &mut self.order, |_| true)
            | self.maps.follow(self.site)
            | self.pass.take_if(|pass| *pass != self.site.pass()).is_some();
        if has_changed {
            (self.since, self.failure) = (Instant::now(), None);
        }
        has_changed
    }

    /// Makes a bridge, if one is wanted, and runs it for as long as it is.
    fn attempt(&mut self) -> Result<(), Complaint> {
        let Some(order) = &self.order else { return Ok(()) };
        let (site, sheet) = (self.site, &order.sheet);
        (self.files, self.pass) = (Files::default(), None);
        let upstream = Terms::upstream(order, site, &mut self.files)?;
        let local = if self.uses_own_broker() {
            let is_opening = site.is_opening();
            match self.pass.insert(site.pass()) {
                Some(pass) => Terms::own_broker(order, pass)?,
                None if is_opening => return Ok(()),
                None => return Err(ErrorId::NoBroker.into()),
            }
        } else {
            site.ready.insert(Service::Bridge(self.number));
            Terms::local(order, site, &mut self.files)?
        };
        let on_refusal =
            if DISCARD_REFUSED.get(sheet) { OnRefusal::Discard } else { OnRefusal::Keep };
        let topic = order.text(PRESENCE_TOPIC)?;
        if !topic.is_empty() && TopicName::new(topic).is_err() {
            return Err(ErrorId::InvalidTopic.into());
        }
        (self.news.presence_topic, self.news.falls_back) = (topic.into(), PROTOCOL.get(sheet) == 0);
        let mut links = [local.link()?, upstream.link()?];
        let result = self.make_and_serve([&local, &upstream], &mut links, on_refusal);
        // A name look-up cannot be cancelled, and must not hold up the next bridge.
        if site.is_ending() {
            links.into_iter().for_each(Uplink::join);
        }
        result
    }

    /// A mapping that the bridge refuses is left out, so that the others go on.
    fn make_and_serve(
        &mut self,
        [local, upstream]: [&Terms; 2],
        [near, far]: &mut [Uplink; 2],
        on_refusal: OnRefusal,
    ) -> Result<(), Complaint> {
        let mut memory = steward::allocate(LIMITS.memory_size()).map_err(|_| ErrorId::System)?;
        let addresses = [local.addresses()?, upstream.addresses()?];
        loop {
            let mappings = self.maps.mappings();
            if mappings.is_empty() {
                return Err(ErrorId::NoMapping.into());
            }
            let base = BridgeConfig::new("", &addresses[0], &addresses[1], &mappings);
            let (local, mut upstream) = (local.config(base.local), upstream.config(base.upstream));
            upstream.will = TopicName::new(&self.news.presence_topic).ok().map(|topic| Will {
                topic,
                payload: b"offline",
                qos: QoS::AtLeastOnce,
                retain: true,
                properties: Properties::NONE,
            });
            let config = BridgeConfig { local, upstream, on_refusal, ..base };
            match Bridge::new(&mut memory, &LIMITS, &config, &mut *near, &mut *far) {
                Ok(bridge) => {
                    self.serve(bridge);
                    return Ok(());
                }
                Err(refusal) => match refusal.mapping {
                    Some(mapping) => self.maps.leave_out(mapping, refusal.error),
                    None => return Err(ErrorId::from(refusal.error).into()),
                },
            }
        }
    }

    fn serve(&mut self, mut bridge: TcpBridge<'_>) {
        (self.failure, self.news.faults) = (None, [None; 2]);
        self.maps.withdraw_former(&mut bridge);
        bridge.connect();
        let mut files_checked_at = Instant::now();
        while !(self.site.is_ending() || self.follow()) {
            self.report(Some(&bridge));
            self.work(&mut bridge);
            if self.maps.have_local_answers(&bridge) {
                self.site.ready.insert(Service::Bridge(self.number));
            }
            // As for MQTT_CLIENT, a working connection is left alone.
            if !is_connected(&bridge) && files_checked_at.elapsed() >= RETRY {
                files_checked_at = Instant::now();
                if self.files.have_changed() {
                    break;
                }
            }
        }
        if self.site.is_ending() {
            self.drain(&mut bridge);
        }
        self.news.announce(bridge.client_mut(Side::Upstream), "offline");
        bridge.finish(FINISH.as_millis() as u32);
        let start = Instant::now();
        while !bridge.is_idle() && start.elapsed() < FINISH + SETTLE {
            self.work(&mut bridge);
        }
        self.past = self.counts(Some(&bridge));
        bridge.into_transports();
    }

    /// Forwards what waits in MQTT_BROKER, which is about to lose it.
    fn drain(&mut self, bridge: &mut TcpBridge<'_>) {
        let (start, countings) = (Instant::now(), &self.site.countings);
        let then = countings.get();
        // Only the second count from now is sure to have begun after the last message came.
        while (countings.get().wrapping_sub(then) < 2 || self.backlog() > 0)
            && self.uses_own_broker()
            && is_connected(bridge)
            && start.elapsed() < DRAIN
        {
            self.work(bridge);
        }
    }

    /// Carries messages for one tick.
    fn work(&mut self, bridge: &mut TcpBridge<'_>) {
        let end = Instant::now() + TICK;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            let wait = bridge.poll(precise_ms(), |event| self.news.take(event));
            if !wait.has_more() {
                let status = bridge.status();
                let is_awaited = status.upstream.connected && status.outbound.held > 0;
                let (near, far) = bridge.transports_mut();
                let link = if is_awaited && !status.inbound.is_paused { far } else { near };
                link.wait(Duration::from(wait).min(left).min(GLANCE));
            }
        }
    }

    fn backlog(&self) -> u32 {
        let backlog = &self.site.backlogs[usize::from(self.number)];
        if self.uses_own_broker() { backlog.get() } else { 0 }
    }

    fn uses_own_broker(&self) -> bool {
        self.order.as_ref().is_some_and(|order| LOCAL_PROFILE.get(&order.sheet).is_empty())
    }

    fn counts(&self, bridge: Option<&TcpBridge<'_>>) -> [u32; 4] {
        let (out, back) =
            bridge.map(Bridge::status).map(|it| (it.outbound, it.inbound)).unwrap_or_default();
        let [kept, dropped] =
            [out.kept.wrapping_add(back.kept), out.dropped.wrapping_add(back.dropped)];
        let present = [out.forwarded, back.forwarded, kept, dropped];
        std::array::from_fn(|it| self.past[it].wrapping_add(present[it]))
    }

    fn report(&self, bridge: Option<&TcpBridge<'_>>) {
        match bridge {
            Some(bridge) => self.maps.report(bridge),
            None => self.maps.report_idle(
                self.since.elapsed() >= SETTLE
                    && !self.site.racks.called.has(Service::Bridge(self.number)),
            ),
        }
        let Some(order) = &self.order else { return };
        let (sheet, status) = (&order.sheet, bridge.map(Bridge::status));
        let complaint = self.failure.or(bridge.and_then(|_| self.news.complaint()));
        CONNECTED.set(sheet, bridge.is_some_and(is_connected));
        BUSY.set(sheet, !bridge.is_some_and(is_connected) && complaint.is_none());
        LOCAL_UP.set(sheet, status.is_some_and(|it| it.local.connected));
        UPSTREAM_UP.set(sheet, status.is_some_and(|it| it.upstream.connected));
        HOST_NUMBER.set(sheet, status.map_or(0, |it| i16::from(it.upstream.broker) + 1));
        for (pin, number) in [SENT, RECEIVED, KEPT, DROPPED].into_iter().zip(self.counts(bridge)) {
            pin.set(sheet, count(number));
        }
        WAITING.set(sheet, count(self.backlog()));
        REFUSAL_TEXT.set_tail(sheet, self.news.refusal.as_bytes());
        order.complain(ERROR_TEXT, complaint.as_ref());
    }
}

fn is_connected(bridge: &TcpBridge<'_>) -> bool {
    bridge.client(Side::Local).is_connected() && bridge.client(Side::Upstream).is_connected()
}
