//! The thread that makes and ends sessions, and watches their profiles.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::string::{String, ToString};
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};
use std::vec::Vec;
use std::{format, fs, io, slice, thread};

use super::host::{Complaint, Counter, Order, TcpSession};
use super::profile::Profile;
use super::{LIMITS, identity};
use crate::link::posix::Tcp;
use crate::plc::{ErrorId, Login, Settings};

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
    profiles: PathBuf,
    identity: String,
    connections: Vec<Charge>,
}

/// What the steward keeps for one connection.
struct Charge {
    counter: Counter,
    /// The memory of the session that is out. It comes after the counter, which may hold that.
    block: Block,
    /// The files that the session was made from, as they were.
    files: Vec<(PathBuf, Stamp)>,
}

type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).and_then(|it| Ok((it.modified()?, it.len()))).ok()
}

impl Steward {
    pub fn new(profiles: PathBuf, counters: Vec<Counter>) -> Self {
        let charge = |counter| Charge { counter, block: Block::new(), files: Vec::new() };
        let connections = counters.into_iter().map(charge).collect();
        Self { profiles, identity: identity::of_controller(), connections }
    }

    /// Works until every connection has let go of its hatch.
    pub fn run(mut self) {
        let mut closing = Vec::new();
        loop {
            let is_last = self.connections.iter().all(|it| it.counter.orders.is_abandoned());
            for charge in &mut self.connections {
                while let Ok(order) = charge.counter.orders.pop() {
                    match order {
                        Order::Open(wish) => {
                            let reply =
                                charge.open(&wish.settings(), &self.profiles, &self.identity);
                            charge.counter.replies.push(reply).ok();
                        }
                        Order::Close(session) => closing.push(charge.close(session)),
                    }
                }
                let has_changed = charge.files.iter().any(|(path, then)| stamp(path) != *then);
                charge.counter.is_outdated.store(has_changed, Ordering::Relaxed);
            }
            if is_last {
                return closing.into_iter().for_each(Tcp::join);
            }
            // Their threads end by themselves. A look-up among them must not hold up the next order.
            closing.clear();
            thread::park_timeout(WATCH_PERIOD);
        }
    }
}

impl Charge {
    #[allow(clippy::result_large_err, reason = "a session is larger still")]
    fn open(
        &mut self,
        settings: &Settings<'_>,
        folder: &Path,
        identity: &str,
    ) -> Result<TcpSession, Complaint> {
        self.counter.is_outdated.store(false, Ordering::Relaxed);
        self.files.clear();
        let mut watch = |path: &Path| self.files.push((path.into(), stamp(path)));
        let mut profile = Profile::default();
        if !settings.profile.is_empty() {
            let path = Profile::path(folder, settings.profile);
            watch(&path);
            profile = Profile::load(&path)?;
        }
        profile.files().for_each(watch);
        let system = |error: io::Error| Complaint::new(ErrorId::System, &error.to_string());
        let link = profile.tls(settings.options.tls)?.map_or_else(Tcp::new, Tcp::with_tls);
        let own_id = format!("{identity}{}", settings.options.client);
        let login = Login {
            host: profile.host.as_deref().unwrap_or_default(),
            port: profile.port,
            client_id: profile.client_id.as_deref().unwrap_or(&own_id),
            user_name: profile.user.as_deref(),
            password: profile.password.as_deref().map(str::as_bytes),
            seed: identity::seed(),
        };
        if self.block.is_empty() {
            self.block = allocate(TcpSession::memory_size(&LIMITS)).map_err(system)?;
        }
        // SAFETY: a host has one session at a time, so no other borrows the block. It is neither
        // touched nor freed until `close` has consumed this one, or the host has let go of it.
        let memory =
            unsafe { slice::from_raw_parts_mut(self.block.as_mut_ptr(), self.block.len()) };
        let session = link
            .map_err(system)
            .and_then(|link| Ok(TcpSession::new(memory, &LIMITS, settings, &login, link)?));
        session.inspect_err(|_| self.block = Block::new())
    }

    fn close(&mut self, session: TcpSession) -> Tcp {
        let link = session.into_transport();
        self.block = Block::new();
        self.files.clear();
        link
    }
}
