//! The broker and the bridges. Each has a thread, which starts when a block first needs it and ends
//! with the run. So no client, however busy, can lengthen a scan.
//!
//! | Module | Its job |
//! |---|---|
//! | `order` | A thread's view of one block |
//! | `broker`, `door` | MQTT_BROKER: its life and its figures, and where it listens |
//! | `users`, `gate` | MQTT_BROKER_USER, and who may do what |
//! | `bridge`, `sides`, `news`, `maps` | MQTT_BRIDGE, its two connections, their events, and MQTT_BRIDGE_MAP |

#![allow(clippy::result_large_err, reason = "a complaint holds its words")]

mod bridge;
mod broker;
mod door;
mod gate;
mod maps;
mod news;
mod order;
mod sides;
mod users;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::string::String;
use std::sync::Arc;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{JoinHandle, Thread};
use std::time::Duration;
use std::vec::Vec;

pub use self::door::terms_of_listening;
pub use self::gate::OWN_USER;
pub use self::sides::addresses;
use super::{hold, wait_for, wait_until};
use crate::link::posix::spawn;
use crate::plc::rack::{BRIDGES, Racks, Service, Services};
use crate::plc::shared::Word;

/// How often a thread exchanges pins with its blocks.
const TICK: Duration = Duration::from_millis(20);
/// How long inputs must stand before they are used. By then the other blocks have been called too.
const SETTLE: Duration = Duration::from_millis(100);
/// When what has failed is tried again, and how often profiles are looked at.
const RETRY: Duration = Duration::from_secs(2);
/// How long a stop waits for the bridges to forward what is left, and for all threads to end.
const PATIENCE: Duration = Duration::from_secs(2);

/// How the controller's own clients get into its broker.
#[derive(Clone, PartialEq, Eq)]
pub struct Pass {
    pub address: SocketAddr,
    /// Made anew each time that the broker starts to listen, and never shown.
    pub password: String,
}

#[derive(Clone, PartialEq, Eq)]
enum Entrance {
    Closed,
    Opening,
    Open(Pass),
}

/// What the threads of one run share. No scan touches it.
pub struct Site {
    pub racks: Arc<Racks>,
    pub profiles: PathBuf,
    entrance: Mutex<Entrance>,
    /// The bridges for which the broker need not hold its other clients back.
    ready: Services,
    /// The messages in each bridge's session at the broker, and how often they have been counted.
    backlogs: [Word; BRIDGES as usize],
    countings: Word,
    is_ending: AtomicBool,
    threads: Mutex<Vec<(Service, JoinHandle<()>)>>,
}

impl Site {
    pub fn new(racks: Arc<Racks>, profiles: PathBuf) -> Arc<Self> {
        let (ready, backlogs, countings, is_ending, threads) = Default::default();
        let entrance = Mutex::new(Entrance::Closed);
        Arc::new(Self { racks, profiles, entrance, ready, backlogs, countings, is_ending, threads })
    }

    pub fn set_steward(&self, steward: Option<Thread>) {
        *wait_for(&self.racks.steward) = steward;
    }

    /// Starts the threads that blocks have asked for.
    pub fn tend(self: &Arc<Self>) {
        let (mut threads, Racks { wanted, failed, .. }) = (hold(&self.threads), &*self.racks);
        for service in Service::all().filter(|&it| wanted.has(it) && !failed.has(it)) {
            if self.is_ending() || threads.iter().any(|(it, _)| *it == service) {
                continue;
            }
            let site = Arc::clone(self);
            // The broker's thread has its say only after this.
            let mut entrance = hold(&self.entrance);
            let thread = match service {
                Service::Broker => spawn("rungmq-broker", move || broker::run(&site))
                    .inspect(|_| *entrance = Entrance::Opening),
                Service::Bridge(number) => {
                    spawn("rungmq-bridge", move || bridge::run(&site, number))
                }
            };
            match thread {
                Ok(thread) => threads.push((service, thread)),
                Err(_) => failed.insert(service),
            }
        }
    }

    /// The way into the broker, if it listens.
    pub fn pass(&self) -> Option<Pass> {
        if let Entrance::Open(pass) = &*hold(&self.entrance) { Some(pass.clone()) } else { None }
    }

    pub fn is_opening(&self) -> bool {
        *hold(&self.entrance) == Entrance::Opening
    }

    fn set_entrance(&self, entrance: Entrance) {
        if std::mem::replace(&mut *hold(&self.entrance), entrance.clone()) != entrance {
            wait_for(&self.racks.steward).iter().for_each(Thread::unpark);
        }
    }

    fn is_ending(&self) -> bool {
        self.is_ending.load(Ordering::Acquire)
    }

    fn has_bridges_at_work(&self) -> bool {
        hold(&self.threads)
            .iter()
            .any(|(it, thread)| *it != Service::Broker && !thread.is_finished())
    }

    /// Ends the threads and frees every card. A thread that is stuck, as on a name look-up, ends by
    /// itself later, and touches no card any more.
    pub fn end(&self) {
        self.is_ending.store(true, Ordering::Release);
        wait_until(PATIENCE, || hold(&self.threads).iter().all(|(_, it)| it.is_finished()));
        let threads = std::mem::take(&mut *hold(&self.threads));
        for (_, thread) in threads.into_iter().filter(|(_, it)| it.is_finished()) {
            thread.join().ok();
        }
        self.set_steward(None);
        for place in self.racks.forget() {
            let mut card = wait_for(&place.card);
            if card.is_taken() {
                card.turn_over();
            }
        }
    }
}
