//! The thread of MQTT_BROKER: it follows the block, serves the clients, and reports.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::string::{String, ToString};
use std::time::{Duration, Instant};
use std::vec::Vec;
use std::{mem, thread};

use super::door::{self, Door};
use super::gate::{BRIDGE_ID, Gate, Secret};
use super::order::Order;
use super::users::Users;
use super::{Entrance, RETRY, SETTLE, Site, TICK};
use crate::ReasonCode;
use crate::broker::{Broker, Limits, SessionView, Settings};
use crate::plc::ErrorId;
use crate::plc::blocks::count;
use crate::plc::linux::host::Complaint;
use crate::plc::linux::{identity, precise_ms, steward, wait_for};
use crate::plc::pins::services::broker::*;
use crate::plc::rack::Service;

pub const LIMITS: Limits = Limits {
    clients: 100,
    spare_links: 12,
    kept_sessions: 200,
    name_bytes: 64 << 10,
    will_bytes: 256 << 10,
    packet_bytes: 32 << 10,
    send_bytes: 8 << 10,
    reply_bytes: 1 << 10,
    subscriptions: 8192,
    levels: 16_384,
    level_bytes: 256 << 10,
    messages: 56_000,
    message_bytes: 12 << 20,
    deliveries: 65_000,
    queue_messages: 25_000,
    queue_bytes: 5 << 20,
    crowded_messages: 20_000,
    crowded_bytes: 4 << 20,
    retained: 8192,
    retained_bytes: 2 << 20,
    alias_bytes: 256 << 10,
    aliases: 16,
    receive_maximum: 256,
    send_maximum: 256,
    budget: 1024,
    ..Limits::DEFAULT
};

/// For how long at most clients are held back, until the bridges have subscribed.
const HOLD: Duration = Duration::from_secs(3);

struct Keeper<'s> {
    site: &'s Site,
    order: Option<Order>,
    users: Users,
    gate: Gate,
    /// Where the block wants the broker to listen, or why it cannot; and since when.
    wanted: Option<Result<SocketAddr, ErrorId>>,
    since: Instant,
    failure: Option<Complaint>,
    files_checked_at: Instant,
}

pub fn run(site: &Site) {
    let (users, gate, now) = (Users::new(site), Gate::default(), Instant::now());
    let (order, wanted, failure) = (None, None, None);
    let mut keeper =
        Keeper { site, order, users, gate, wanted, since: now, failure, files_checked_at: now };
    while !site.is_ending() {
        keeper.follow(None);
        if keeper.address_to_open().is_some()
            && let Err(complaint) = keeper.serve()
        {
            keeper.fail(complaint);
        }
        keeper.report(None);
        thread::sleep(TICK);
    }
    site.set_entrance(Entrance::Closed);
}

impl Keeper<'_> {
    /// Takes the broker's memory, and keeps it until the run ends.
    fn serve(&mut self) -> Result<(), Complaint> {
        let system = |words: String| Complaint::new(ErrorId::System, &words);
        let mut memory =
            steward::allocate(LIMITS.memory_size()).map_err(|it| system(it.to_string()))?;
        let mut broker = Broker::new(&mut memory, &LIMITS, &self.settings()?, Door::default())
            .map_err(|it| system(it.to_string()))?;
        while !self.site.is_ending() || self.site.has_bridges_at_work() {
            self.follow(Some(&mut broker));
            if let Some(address) = self.address_to_open() {
                self.open(&mut broker, address);
            }
            self.report(Some(&mut broker));
            let end = Instant::now() + TICK;
            while let Some(left) = end.checked_duration_since(Instant::now()) {
                let wait = Duration::from(broker.poll(precise_ms(), &mut self.gate)).min(left);
                match &mut broker.listener_mut().0 {
                    _ if wait.is_zero() => {}
                    Some(listener) => listener.wait(wait),
                    None => thread::sleep(wait),
                }
            }
        }
        broker.shut_down(&mut self.gate);
        Ok(())
    }

    fn settings(&self) -> Result<Settings, ErrorId> {
        let sheet = &self.order.as_ref().ok_or(ErrorId::System)?.sheet;
        let expiry_s = SESSION_EXPIRY.get(sheet).ms()?.div_ceil(1000);
        Ok(Settings {
            longest_session_expiry: if expiry_s == 0 { u32::MAX } else { expiry_s },
            drops_oldest: DROP_OLDEST.get(sheet),
            seed: identity::seed(),
            ..Settings::DEFAULT
        })
    }

    /// Takes in the blocks' inputs, and acts on all but the wish to listen.
    fn follow(&mut self, broker: Option<&mut Broker<'_, Door>>) {
        let (site, checks_files) = (self.site, self.files_checked_at.elapsed() >= RETRY);
        if checks_files {
            self.files_checked_at = Instant::now();
        }
        site.exchange(&site.racks.broker.places[0], &mut self.order, |_| true);
        let revoked = self.users.follow(site, &mut self.gate, checks_files);
        self.gate.has_users |= site.racks.has_users.get() > 0;
        let plan = self.order.as_ref().map(|order| door::plan(order, self.gate.has_users));
        let wanted = plan.as_ref().map(|plan| plan.as_ref().map(|it| it.0).map_err(|&it| it));
        let has_moved = mem::replace(&mut self.wanted, wanted) != wanted;
        if has_moved {
            (self.since, self.failure) = (Instant::now(), None);
            site.set_entrance(Entrance::Opening);
        }
        if !matches!(wanted, Some(Ok(_))) && self.since.elapsed() >= SETTLE {
            site.set_entrance(Entrance::Closed);
        }
        if let Some(Ok((_, anonymous))) = plan {
            self.gate.anonymous = anonymous;
        }
        let Some(broker) = broker else { return };
        if has_moved {
            self.close(broker);
        }
        if !revoked.is_empty() || self.since.elapsed() >= HOLD || self.are_bridges_ready() {
            for (link, verdict) in self.gate.held.take().unwrap_or_default() {
                broker.host(&mut self.gate).answer(link, verdict).ok();
            }
        }
        self.dismiss(broker, ReasonCode::NOT_AUTHORIZED, |gate, user| {
            !gate.admits(user) || revoked.iter().any(|it| it == user)
        });
        if let Some(order) = &mut self.order
            && mem::take(&mut order.has_edge)
        {
            // A session that is not there has ended already.
            broker.host(&mut self.gate).end_session(END_CLIENT.get(&order.sheet)).ok();
        }
    }

    /// A message that is published before a bridge has subscribed would never go upstream.
    fn are_bridges_ready(&self) -> bool {
        let mut bridges = (0..).zip(&self.site.racks.bridges.places);
        self.gate.held.is_none()
            || bridges.all(|(number, place)| {
                self.site.ready.has(Service::Bridge(number)) || !wait_for(&place.card).is_taken()
            })
    }

    fn address_to_open(&self) -> Option<SocketAddr> {
        let delay = if self.failure.is_some() { RETRY } else { SETTLE };
        let is_due = self.since.elapsed() >= delay && self.site.pass().is_none();
        self.wanted?.ok().filter(|_| is_due)
    }

    fn open(&mut self, broker: &mut Broker<'_, Door>, address: SocketAddr) {
        match broker.listener_mut().open(address, LIMITS.clients + LIMITS.spare_links) {
            Ok(pass) => {
                self.gate.own_secret = Secret::new(pass.password.as_bytes());
                (self.gate.held, self.failure) = (Some(Vec::new()), None);
                self.since = Instant::now();
                self.site.set_entrance(Entrance::Open(pass));
            }
            Err(complaint) => self.fail(complaint),
        }
    }

    fn fail(&mut self, complaint: Complaint) {
        (self.since, self.failure) = (Instant::now(), Some(complaint));
        self.site.set_entrance(Entrance::Closed);
    }

    fn close(&mut self, broker: &mut Broker<'_, Door>) {
        self.dismiss(broker, ReasonCode::SERVER_SHUTTING_DOWN, |_, _| true);
        broker.poll(precise_ms(), &mut self.gate);
        (*broker.listener_mut(), self.gate.held) = (Door::default(), None);
    }

    /// Disconnects the clients of some users. Their sessions stay.
    fn dismiss(
        &mut self,
        broker: &mut Broker<'_, Door>,
        reason: ReasonCode,
        is_unwanted: impl Fn(&Gate, &str) -> bool,
    ) {
        let connected = |it: SessionView<'_>| Some((it.link?, String::from(it.who.user.as_str())));
        let clients: Vec<_> =
            broker.host(&mut self.gate).sessions().filter_map(connected).collect();
        for (link, user) in clients {
            if is_unwanted(&self.gate, &user) {
                broker.host(&mut self.gate).disconnect(link, reason).ok();
            }
        }
    }

    fn report(&mut self, broker: Option<&mut Broker<'_, Door>>) {
        let is_running = self.site.pass().is_some();
        let has_settled = self.since.elapsed() >= SETTLE;
        if let Some(order) = &self.order {
            let mistake = self.wanted.and_then(Result::err).filter(|_| has_settled);
            let complaint = self.failure.or(mistake.map(Complaint::from));
            RUNNING.set(&order.sheet, is_running);
            BUSY.set(&order.sheet, !is_running && complaint.is_none());
            order.complain(ERROR_TEXT, complaint.as_ref());
        }
        let Some(broker) = broker else {
            let lacks_broker = has_settled && !self.site.racks.called.has(Service::Broker);
            return self.users.report(None, lacks_broker);
        };
        self.report_counters(broker);
        let host = broker.host(&mut self.gate);
        let mut clients = BTreeMap::new();
        for session in host.sessions().filter(|session| session.link.is_some()) {
            *clients.entry(session.who.user.as_str()).or_default() += 1;
        }
        self.users.report(is_running.then_some(&clients), false);
        for (number, backlog) in self.site.backlogs.iter().enumerate() {
            let id = std::format!("{BRIDGE_ID}{number}");
            let session = host.sessions().find(|it| it.who.client_id.as_str() == id);
            backlog.set(session.map_or(0, |it| it.messages));
        }
        self.site.countings.add(1);
        let Some(Order { sheet, .. }) = &self.order else { return };
        let fullest = host.sessions().filter(|it| it.messages > 0).max_by_key(permille);
        FULLEST_CLIENT.set_tail(sheet, fullest.map_or(&[], |it| it.who.client_id.as_bytes()));
        FULLEST_PERCENT.set(sheet, fullest.map_or(0, |it| permille(&it).min(1000) as i16 / 10));
    }

    fn report_counters(&self, broker: &Broker<'_, Door>) {
        let Some(Order { sheet, .. }) = &self.order else { return };
        let (status, refusals) = (broker.status(), &self.gate.refusals);
        let unanswered = status.awaiting_puback + status.awaiting_pubrec + status.awaiting_pubcomp;
        CLIENTS.set(sheet, count(status.clients));
        SESSIONS.set(sheet, count(status.sessions));
        RECEIVED.set(sheet, count(status.counters.publishes_received as u32));
        SENT.set(sheet, count(status.counters.publishes_sent as u32));
        QUEUED.set(sheet, count(status.waiting + unanswered));
        RETAINED.set(sheet, count(status.retained));
        DROPPED.set(sheet, count(status.counters.dropped as u32));
        REFUSED.set(sheet, count(refusals.count));
        REFUSAL_CODE.set(sheet, refusals.code);
        REFUSAL_TEXT.set_tail(sheet, refusals.text.as_bytes());
        SESSION_FULL.set(sheet, status.full_sessions > 0);
    }
}

/// How full a session is.
fn permille(session: &SessionView<'_>) -> u64 {
    let share = |part: u32, whole: u32| u64::from(part) * 1000 / u64::from(whole);
    share(session.messages, LIMITS.queue_messages).max(share(session.bytes, LIMITS.queue_bytes))
}
