//! Name look-up. `getaddrinfo` cannot be cancelled, so each call has a thread of its own, which
//! the worker can walk away from.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;
use std::vec::Vec;
use std::{format, io};

use super::bell::{Bell, MESSAGE};
use super::channel::WorkerEnd;
use super::failure::Failure;
use super::os::{self, UNWATCHED};
use super::target::Target;
use crate::link::LinkError;

/// With this many look-ups hanging, the next waits for one of them to end.
const MOST_AT_ONCE: usize = 4;

type Answer = io::Result<Vec<SocketAddr>>;
pub type Resolver = Arc<dyn Fn(&str, u16) -> Answer + Send + Sync>;

pub fn system_resolver() -> Resolver {
    Arc::new(|host, port| Ok((host, port).to_socket_addrs()?.collect()))
}

struct Lookup {
    answer: Arc<OnceLock<Answer>>,
    thread: JoinHandle<()>,
}

/// The look-ups whose threads have not been joined.
pub struct Lookups {
    started: Vec<Lookup>,
    worker_bell: Arc<Bell>,
}

impl Lookups {
    pub fn new(worker_bell: Arc<Bell>) -> Self {
        Self { started: Vec::new(), worker_bell }
    }

    /// Finds one address or more, or `None` if an order comes first.
    pub fn resolve(
        &mut self,
        resolver: Resolver,
        target: Target,
        end: &WorkerEnd,
    ) -> Result<Option<Vec<SocketAddr>>, Failure> {
        if sleep_until(end, || (self.join_answered() < MOST_AT_ONCE).then_some(())).is_none() {
            return Ok(None);
        }
        let slot = self.start(resolver, target)?;
        let Some(answer) = sleep_until(end, || slot.get()) else { return Ok(None) };
        self.join_answered();
        let cause = match answer {
            Ok(addresses) if !addresses.is_empty() => return Ok(Some(addresses.clone())),
            Ok(_) => format!("{} has no address", target.host()),
            Err(error) => format!("{}: {error}", target.host()),
        };
        Err(Failure::Detailed(LinkError::NameNotFound, cause.into()))
    }

    /// Waits for every look-up, however long it takes.
    pub fn join(self) {
        for lookup in self.started {
            let _ = lookup.thread.join();
        }
    }

    fn start(&mut self, resolver: Resolver, target: Target) -> io::Result<Arc<OnceLock<Answer>>> {
        let answer = Arc::new(OnceLock::new());
        let (slot, bell) = (answer.clone(), self.worker_bell.clone());
        let thread = os::spawn("rungmq-lookup", move || {
            slot.get_or_init(|| resolver(target.host(), target.port));
            bell.ring();
        })?;
        self.started.push(Lookup { answer: answer.clone(), thread });
        Ok(answer)
    }

    /// Says how many are left.
    fn join_answered(&mut self) -> usize {
        for lookup in self.started.extract_if(.., |lookup| lookup.answer.get().is_some()) {
            let _ = lookup.thread.join();
        }
        self.started.len()
    }
}

/// Sleeps until `check` gives something, or an order comes.
fn sleep_until<T>(end: &WorkerEnd, mut check: impl FnMut() -> Option<T>) -> Option<T> {
    while end.peek().is_none() {
        if let Some(found) = check() {
            return Some(found);
        }
        end.sleep(MESSAGE, &mut [UNWATCHED], Duration::MAX);
    }
    None
}
