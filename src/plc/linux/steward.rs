//! The thread that makes and ends sessions, watches their profiles, and starts the services.

#![allow(unsafe_code)]
#![allow(clippy::result_large_err, reason = "a complaint holds its words, for the scan")]

use std::mem::MaybeUninit;
use std::string::{String, ToString};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::vec::Vec;
use std::{format, io, slice, thread};

use super::host::{Complaint, Counter, Order, TcpSession};
use super::profile::{Files, Profile};
use super::services::{OWN_USER, Pass, Site, addresses};
use super::spool::{self, BdSeq, Drive};
use super::{LIMITS, identity, wait_until};
use crate::link::posix::Uplink;
use crate::plc::rack::Service;
use crate::plc::{ErrorId, Login, Options, Settings, SparkplugLimits};

/// How often the files of each profile are looked at.
const WATCH_PERIOD: Duration = Duration::from_secs(2);

type Block = Vec<MaybeUninit<u8>>;

/// Under `mlockall` this can fail, and must not end the PLC.
pub fn allocate(size: usize) -> io::Result<Block> {
    let mut block = Vec::new();
    block.try_reserve_exact(size)?;
    block.resize(size, MaybeUninit::uninit());
    Ok(block)
}

pub struct Steward {
    site: Arc<Site>,
    identity: String,
    connections: Vec<Charge>,
}

/// What the steward keeps for one connection.
struct Charge {
    counter: Counter,
    /// The memory of the session that is out. It comes after the counter, which may hold that.
    block: Block,
    /// What the session was made from: its files, and its way into the controller's own broker.
    files: Files,
    pass: Option<Pass>,
    bd_seq: Option<BdSeq>,
    drive: Drive,
}

impl Steward {
    pub fn new(site: Arc<Site>, counters: Vec<Counter>, drive: Drive) -> Self {
        let charge = |counter| Charge {
            counter,
            block: Block::new(),
            files: Files::default(),
            pass: None,
            bd_seq: None,
            drive,
        };
        let connections = counters.into_iter().map(charge).collect();
        Self { site, identity: identity::of_controller(), connections }
    }

    /// Works until every connection has let go of its hatch.
    pub fn run(mut self) {
        let mut closing = Vec::new();
        loop {
            let is_last = self.connections.iter().all(|it| it.counter.orders.is_abandoned());
            self.site.tend();
            for charge in &mut self.connections {
                while let Ok(order) = charge.counter.orders.pop() {
                    match order {
                        Order::Open(wish) => {
                            let reply = charge.open(&wish.settings(), &self.site, &self.identity);
                            charge.counter.replies.push(reply).ok();
                        }
                        Order::Close(session) => closing.push(charge.close(session)),
                    }
                }
                charge.bd_seq.iter_mut().for_each(BdSeq::save);
                let has_changed = charge.files.have_changed()
                    || charge.pass.is_some() && charge.pass != self.site.pass();
                charge.counter.is_outdated.store(has_changed, Ordering::Relaxed);
            }
            if is_last {
                return closing.into_iter().for_each(Uplink::join);
            }
            // Their threads end by themselves. A look-up among them must not hold up the next order.
            closing.clear();
            thread::park_timeout(WATCH_PERIOD);
        }
    }
}

impl Charge {
    fn open(
        &mut self,
        settings: &Settings<'_>,
        site: &Arc<Site>,
        identity: &str,
    ) -> Result<TcpSession, Complaint> {
        self.counter.is_outdated.store(false, Ordering::Relaxed);
        let profile = self.profile(settings, site)?;
        let Settings { host, options: Options { port, tls, .. }, .. } = *settings;
        let system = |error: io::Error| Complaint::new(ErrorId::System, &error.to_string());
        let link = profile.link(tls)?;
        let own_id = format!("{identity}{}", settings.options.client);
        let hosts =
            str::from_utf8(host).ok().filter(|it| !it.is_empty()).or(profile.host.as_deref());
        let list = hosts.filter(|it| it.contains(','));
        let brokers = list.map(|it| addresses(it, if port > 0 { port } else { profile.port }));
        let brokers = brokers.transpose()?.unwrap_or_default();
        let login = Login {
            brokers: &brokers,
            host: profile.host.as_deref().unwrap_or_default(),
            port: profile.port,
            client_id: profile.client_id.as_deref().unwrap_or(&own_id),
            user_name: profile.user.as_deref(),
            password: profile.password.as_deref().map(str::as_bytes),
            seed: identity::seed(),
        };
        let (node, host) = (SparkplugLimits::LINUX_NODE, SparkplugLimits::LINUX_HOST);
        let extra = settings.application.map_or(0, |it| match it.is_host {
            true => host.host_size(),
            false => node.node_size(),
        });
        let spools = profile.spool.memory_size();
        self.block = allocate(TcpSession::memory_size(&LIMITS) + extra + spools).map_err(system)?;
        // SAFETY: a host has one session at a time, so no other borrows the block. It is neither
        // touched nor freed until `close` has consumed this one, or the host has let go of it.
        let memory =
            unsafe { slice::from_raw_parts_mut(self.block.as_mut_ptr(), self.block.len()) };
        let (extra, memory) = memory.split_at_mut(extra);
        let (spools, memory) = memory.split_at_mut(spools);
        let session = TcpSession::new(memory, &LIMITS, settings, &login, link);
        let mut session = session.inspect_err(|_| self.block = Block::new())?;
        let mut application = settings.application;
        let keeper = application.as_mut().filter(|it| !it.is_host);
        if let Some((store, bd_seq)) =
            profile.spool.open(spools, settings.options.client, keeper, self.drive)?
        {
            (session.store, self.bd_seq) = (Some(store.into()), bd_seq);
        }
        match &application {
            Some(it) if it.is_host => session.add_host(extra, &host, it),
            Some(it) => session.add_node(extra, &node, it),
            None => {}
        }
        Ok(session)
    }

    /// The profile that the settings name, or one for the controller's own broker if they name none.
    fn profile(&mut self, settings: &Settings<'_>, site: &Arc<Site>) -> Result<Profile, Complaint> {
        (self.files, self.pass) = (Files::default(), None);
        let mut profile = Profile::named(&site.profiles, settings.profile, &mut self.files)?;
        let Settings { host, options: Options { port, tls, .. }, .. } = *settings;
        let names_no_broker = host.is_empty() && settings.profile.is_empty() && port == 0 && !tls;
        if names_no_broker && site.racks.called.has(Service::Broker) {
            // The order may have come with the broker's first call.
            site.tend();
            wait_until(WATCH_PERIOD, || !site.is_opening());
            let pass = self.pass.insert(site.pass().ok_or(ErrorId::NoBroker)?);
            (profile.host, profile.port) =
                (Some(pass.address.ip().to_string()), pass.address.port());
            (profile.user, profile.password) = (Some(OWN_USER.into()), Some(pass.password.clone()));
        }
        Ok(profile)
    }

    fn close(&mut self, mut session: TcpSession) -> Uplink {
        let (store, link) = (session.store.take(), session.into_transport());
        store.into_iter().for_each(|store| spool::close(*store));
        self.bd_seq.take().iter_mut().for_each(BdSeq::save);
        self.block = Block::new();
        (self.files, self.pass) = (Files::default(), None);
        link
    }
}
