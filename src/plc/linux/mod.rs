//! The blocks on a Linux controller.
//!
//! A scan never reads a file, allocates or starts a thread. The steward does, on a thread of its
//! own, and hands each connection a session that is ready.

mod host;
mod identity;
mod profile;
mod services;
mod spool;
mod steward;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::vec::Vec;
use std::{io, mem};

use self::host::LinuxHost;
use self::services::Site;
#[doc(hidden)]
pub use self::services::terms_of_listening;
use self::spool::Drive;
use self::steward::Steward;
use super::blocks::{Call, Scene, service, sparkplug};
use super::board::{Board, Desk};
use super::connection::Standing;
use super::pins::services::{bridge, broker, user};
use super::pins::{Pins, table};
use super::rack::Racks;
use super::shared::{Guard, Lock};
use super::{Plc, PlcLimits};
use crate::app::spool::Threaded;
use crate::link::posix::{coarse_ms, precise_us, spawn};

const LIMITS: PlcLimits = PlcLimits::LINUX;
/// How long a stop waits for its connections to take leave, and then for its threads to end.
const PATIENCE: [Duration; 2] = [Duration::from_millis(1_600), Duration::from_millis(500)];

/// The blocks of a PLC that is started and stopped again and again.
///
/// Its memory, about 5 MB, is never given back: a task may still be in a call while the process
/// exits. So a process makes one.
pub struct Controller {
    plc: Plc<'static, LinuxHost>,
    is_running: AtomicBool,
    racks: Arc<Racks>,
    run: Mutex<Option<Run>>,
    drive: Drive,
}

struct Run {
    site: Arc<Site>,
    steward: Option<JoinHandle<()>>,
}

impl Controller {
    /// Makes a controller that is stopped.
    pub fn new() -> io::Result<Self> {
        let memory = steward::allocate(Plc::<LinuxHost>::memory_size(&LIMITS))?.leak();
        let seed = identity::seed() as u16;
        let plc = Plc::new(memory, &LIMITS, seed, |_| Some(LinuxHost::default()));
        let ((is_running, run), racks) = (Default::default(), Arc::new(Racks::new()));
        Ok(Self {
            plc: plc.map_err(io::Error::other)?,
            is_running,
            racks,
            run,
            drive: Threaded::spawn,
        })
    }

    /// Has later runs reach their spools in another way, so that a test can make a disk fail.
    #[doc(hidden)]
    pub fn set_drive(&mut self, drive: Drive) {
        self.drive = drive;
    }

    /// Ends any run and starts another, with the profiles of a folder. Gives the run's number.
    pub fn start(&self, profiles: PathBuf) -> u32 {
        let mut present = hold(&self.run);
        self.end_run(present.take());
        let (hatches, counters): (Vec<_>, _) =
            (0..LIMITS.connections).map(|_| host::pair()).unzip();
        // Without the thread, each MQTT_CLIENT says so.
        let site = Site::new(Arc::clone(&self.racks), profiles);
        let (shared, drive) = (Arc::clone(&site), self.drive);
        let thread = spawn("rungmq-plc", move || Steward::new(shared, counters, drive).run()).ok();
        site.set_steward(thread.as_ref().map(|it| it.thread().clone()));
        for (connection, hatch) in self.plc.connections.iter().zip(hatches) {
            let steward = thread.as_ref().map(|it| it.thread().clone());
            wait_for(connection).host = LinuxHost::new(steward.map(|steward| (hatch, steward)));
        }
        *present = Some(Run { site, steward: thread });
        let run = (self.plc.run.get() as u16).wrapping_add(1).max(1).into();
        self.plc.run.set(run);
        self.is_running.store(true, Ordering::Release);
        run
    }

    /// Ends a run, unless a later one has started: each connection sends what is pending and takes
    /// leave, and the threads end. It waits for about two seconds at most, and two more for
    /// a bridge.
    pub fn stop(&self, run: u32) {
        let mut present = hold(&self.run);
        if run == self.plc.run.get() {
            self.end_run(present.take());
        }
    }

    /// Like [`Plc::call`]. Between runs it does nothing.
    #[inline]
    pub fn call(&self, signature: u32, pins: &impl Pins) {
        // The coarse clock is several times cheaper, and good enough for an age.
        let is_client = signature == table::client::SIGNATURE;
        self.call_dated(signature, pins, if is_client { precise_ms() } else { coarse_ms() });
    }

    /// A call as of some time ago, so that a test need not sleep for a lease.
    #[doc(hidden)]
    pub fn call_back_dated(&self, signature: u32, pins: &impl Pins, age_ms: u32) {
        self.call_dated(signature, pins, coarse_ms().wrapping_sub(age_ms));
    }

    #[inline(always)]
    fn call_dated(&self, signature: u32, pins: &impl Pins, now_ms: u32) {
        if self.is_running.load(Ordering::Acquire) {
            let other = |scene: Scene<'_, 'static, _>| {
                if !sparkplug::call(signature, scene) {
                    self.call_service(signature, scene);
                }
            };
            self.plc.call_or(signature, pins, now_ms, Some(other));
        }
    }

    #[inline(never)]
    fn call_service(&self, signature: u32, scene: Scene<'_, 'static, impl Pins>) {
        let block = |call: &mut Call<'_, '_, _>| match signature {
            broker::SIGNATURE => service::broker(call, &self.racks),
            user::SIGNATURE => service::user(call, &self.racks),
            bridge::SIGNATURE => service::bridge(call, &self.racks),
            _ => service::map(call, &self.racks),
        };
        Call::run_for(|_| 0, scene, block);
    }

    fn end_run(&self, run: Option<Run>) {
        self.is_running.store(false, Ordering::Release);
        let Plc { board, connections, .. } = &self.plc;
        wait_until(PATIENCE[0], || {
            let open = connections.iter().zip(board.desks).filter(|(connection, desk)| {
                wait_for(connection).scan(board, desk, None, precise_ms()) != Standing::IDLE
            });
            open.count() == 0
        });
        // The broker has the last messages of the connections, and the bridges forward them.
        run.iter().for_each(|run| run.site.end());
        for (connection, desk) in connections.iter().zip(board.desks) {
            let mut connection = wait_for(connection);
            connection.forget(desk);
            drop(mem::take(&mut connection.host));
            clear(desk);
        }
        free_slots(board);
        // The caller may hold the dynamic loader's lock, which a name look-up can need. A thread
        // that is stuck on that ends by itself, later.
        if let Some(thread) = run.and_then(|run| run.steward) {
            thread.thread().unpark();
            if wait_until(PATIENCE[1], || thread.is_finished()) {
                thread.join().ok();
            }
        }
    }
}

/// Only a node's bdSeq outlasts a run.
fn clear(desk: &Desk<'_>) {
    for shared in desk.buffers {
        wait_for(&shared.buffer).clear();
        shared.is_incomplete.set(0);
    }
    *wait_for(&desk.status) = None;
    desk.lease.forget();
    let words = [&desk.owner, &desk.condition, &desk.is_connected, &desk.last_fault];
    words.into_iter().chain(&desk.spool_counts).for_each(|word| word.set(0));
}

fn free_slots(board: &Board<'_>) {
    for (number, slot) in (0..).zip(board.slots) {
        let mut form = wait_for(&slot.form);
        if board.taken.has(number) {
            board.give_back(number, &mut form);
        }
    }
}

fn hold<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn precise_ms() -> u32 {
    (precise_us() / 1000) as u32
}

const NAP: Duration = Duration::from_millis(1);

/// It sleeps rather than spins, since the holder may have a lower priority.
fn wait_for<T>(lock: &Lock<T>) -> Guard<'_, T> {
    loop {
        match lock.try_lock() {
            Some(guard) => return guard,
            None => thread::sleep(NAP),
        }
    }
}

fn wait_until(patience: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_done() {
        if start.elapsed() > patience {
            return false;
        }
        thread::sleep(NAP);
    }
    true
}
