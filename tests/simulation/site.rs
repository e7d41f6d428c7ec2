//! One broker: in a block of memory, which a crash wipes, or the daemon on a disk.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use rungmq::QoS;
use rungmq::broker::{Broker, Host, Limits, Message, Settings, Status};
use rungmq::engine::store::Backend;

use crate::census::Kind;
use crate::daemon::Daemon;
use crate::daemon::house::House;
use crate::daemon::slow_disk::{Pace, Slow};
use crate::member::LONGEST_PAYLOAD;
use crate::model::MEMBERS;
use crate::net::{Door, SharedNet};
use crate::simulated::{Cut, Simulated};
use crate::storage::Config;
use crate::system::now;
use crate::world::{Arena, Clock};

enum Process<'m> {
    DownUntil(u64),
    InMemory(Broker<'m, Door>, Box<House>),
    Daemon(Box<Daemon>),
}

pub struct Site<'m> {
    process: Process<'m>,
    door: Door,
    rng: Rng,
    clock: Clock,
    limits: Limits,
    folder: Option<(Slow<Simulated>, Config)>,
}

/// Queues and messages run short. Names, subscriptions and retained topics always fit.
fn any_limits(rng: &mut Rng) -> Limits {
    let (queue_messages, queue_bytes) = (rng.u32(4..40), rng.u32(400..3000));
    let (retained, largest) = (MEMBERS as u32 * 5, LONGEST_PAYLOAD as u32 + 32);
    Limits {
        clients: MEMBERS as u32 + 1,
        spare_links: rng.u32(1..4),
        packet_bytes: rng.u32(largest..600),
        send_bytes: rng.u32(64..500),
        levels: 64,
        level_bytes: 512,
        messages: rng.u32(8..100),
        message_bytes: rng.u32(1000..6000),
        deliveries: rng.u32(12..150),
        queue_messages,
        queue_bytes,
        crowded_messages: rng.u32(1..=queue_messages),
        crowded_bytes: rng.u32(100..=queue_bytes),
        retained,
        retained_bytes: retained * largest,
        aliases: rng.u16(0..4),
        receive_maximum: rng.u16(1..12),
        send_maximum: rng.u16(1..12),
        budget: 1 << rng.u32(1..8),
        ..Limits::DEFAULT
    }
}

/// Small files, so that they are soon compacted.
fn any_folder(rng: &mut Rng) -> (Slow<Simulated>, Config) {
    let config = Config {
        segment_bytes: NonZeroU32::new(rng.u32(1000..8000)),
        reserve_bytes: NonZeroU32::new(rng.u32(2000..30_000)),
        will_grace_s: rng.u32(0..3),
        ..Config::default()
    };
    let pace = Pace { rng: rng.fork(), slowest: 10, busy: 0 };
    (Slow(Simulated::default(), Arc::new(Mutex::new(pace))), config)
}

impl<'m> Site<'m> {
    pub fn new(site: usize, is_durable: bool, net: &SharedNet, mut rng: Rng) -> Self {
        let (limits, clock) = (any_limits(&mut rng), Clock::new(&mut rng));
        net.borrow_mut().model.quotas_of_sites[site] = limits.send_maximum;
        let (door, folder) =
            (Door { net: net.clone(), site }, is_durable.then(|| any_folder(&mut rng)));
        Self { process: Process::DownUntil(0), door, rng, clock, limits, folder }
    }

    /// Returns how long to wait.
    pub fn poll(&mut self, arena: &mut Arena<'m>) -> u32 {
        match &mut self.process {
            Process::InMemory(broker, house) => broker.poll(self.clock.read(), &mut **house).0,
            Process::Daemon(daemon) => daemon.turn(self.clock.read()),
            Process::DownUntil(until) if *until > now() => (*until - now()) as u32,
            Process::DownUntil(_) => {
                self.start(arena);
                0
            }
        }
    }

    fn start(&mut self, arena: &mut Arena<'m>) {
        let Self { door, limits, .. } = self;
        trace!("broker {}: starts", door.site);
        let Some((disk, config)) = &self.folder else {
            let block = arena.take(limits.memory_size());
            let broker = Broker::new(block, limits, &Settings::DEFAULT, door.clone()).unwrap();
            self.process = Process::InMemory(broker, Box::new(House::new(&door.net, None)));
            door.net.borrow_mut().is_listening[door.site] = true;
            return;
        };
        let is_full = disk.0.lock().capacity.is_some();
        self.process = match Daemon::start(door, (limits, &Settings::DEFAULT), disk, config) {
            Ok(daemon) => Process::Daemon(Box::new(daemon)),
            Err(error) if is_full && is_for_room(&error) => Process::DownUntil(now() + 500),
            Err(error) => panic!("the daemon does not start: {error:#}"),
        };
        let is_up = matches!(self.process, Process::Daemon(_));
        Kind::StartOnFullDisk.add(is_up && is_full);
        door.net.borrow_mut().is_listening[door.site] = is_up;
    }

    fn go_down(&mut self, how: Kind) -> Process<'m> {
        trace!("broker {}: {how:?}", self.door.site);
        how.count();
        std::mem::replace(&mut self.process, Process::DownUntil(now() + self.rng.u64(..400)))
    }

    pub fn crash(&mut self) {
        match self.process {
            Process::DownUntil(_) => return,
            Process::InMemory(..) => {
                self.go_down(Kind::BrokerCrash);
                self.door.net.borrow_mut().model.broker_forgot(self.door.site);
            }
            Process::Daemon(_) => match self.rng.u8(..5) {
                0 => self.stop_daemon(),
                1 => self.kill_daemon(None),
                2 => self.kill_daemon(Some(|_| Cut::LosesAll)),
                3 => self.kill_daemon(Some(Cut::Tears)),
                _ => self.kill_daemon(Some(Cut::Scatters)),
            },
        }
        self.door.net.borrow_mut().abandon(self.door.site);
    }

    fn stop_daemon(&mut self) {
        let Process::Daemon(daemon) = self.go_down(Kind::DaemonStop) else { unreachable!() };
        let is_full =
            self.folder.as_ref().is_some_and(|(disk, _)| disk.0.lock().capacity.is_some());
        daemon.stop().unwrap_or_else(|error| assert!(is_full && is_for_room(&error), "{error:#}"));
    }

    /// The next start gets a copy of the disk as it is now. The old threads end on the original.
    fn kill_daemon(&mut self, power_cut: Option<fn(u64) -> Cut>) {
        let how = if power_cut.is_some() { Kind::PowerCut } else { Kind::DaemonKill };
        let Process::Daemon(mut daemon) = self.go_down(how) else { unreachable!() };
        let (Slow(disk, pace), _) = self.folder.as_mut().unwrap();
        Kind::CrashDuringDiskWork.add(pace.lock().unwrap().busy > 0);
        let state = disk.lock().state.clone();
        let capacity = disk.lock().capacity.take();
        *disk = Simulated::default();
        match power_cut {
            Some(cut) => *disk = state.after(cut(self.rng.u64(..))),
            None => disk.lock().state = state,
        }
        disk.lock().capacity = capacity;
        daemon.close_storage().unwrap();
    }

    /// Something else takes the room that is left, or the reserve's too, or gives it back.
    pub fn fill_or_free_disk(&mut self) {
        let Some((Slow(disk, _), _)) = &self.folder else { return };
        let (used, mut machine) = (disk.used(), disk.lock());
        let left = used + self.rng.usize(..1000) - self.rng.usize(..=used) * self.rng.usize(..2);
        machine.capacity = machine.capacity.is_none().then_some(left);
        trace!("broker {}: the disk holds {used} of {:?}", self.door.site, machine.capacity);
    }

    pub fn change_disk_speed(&mut self) {
        if let Some((Slow(_, pace), _)) = &self.folder {
            pace.lock().unwrap().slowest = [0, 3, 10, 30, 500][self.rng.usize(..5)];
        }
    }

    pub fn mend(&mut self) {
        if let Some((Slow(disk, pace), _)) = &self.folder {
            (disk.lock().capacity, pace.lock().unwrap().slowest) = (None, 0);
        }
    }

    pub fn status(&self) -> Option<Status> {
        match &self.process {
            Process::DownUntil(_) => None,
            Process::InMemory(broker, _) => Some(broker.status()),
            Process::Daemon(daemon) => Some(daemon.desk.hub.status()),
        }
    }

    /// Whether it is up, has no exchange open, and holds no output back.
    pub fn is_drained(&self) -> bool {
        let is_holding = matches!(&self.process, Process::Daemon(it) if it.desk.waiting > 0);
        let is_empty = |it: Status| {
            it.waiting + it.awaiting_puback + it.awaiting_pubrec + it.awaiting_pubcomp == 0
                && it.awaiting_pubrel == 0
        };
        !is_holding && self.status().is_some_and(is_empty)
    }

    /// With every session ended and every retained message cleared, it holds nothing. Nor does the
    /// data folder.
    pub fn check_memory(&mut self, arena: &mut Arena<'m>) {
        let topics = self.door.net.borrow().model.topics.iter().map(|it| it.name.clone()).collect();
        match &mut self.process {
            Process::InMemory(broker, house) => empty(broker.host(&mut **house), topics),
            Process::Daemon(daemon) => empty(daemon.desk.hub.host(&mut daemon.desk.house), topics),
            Process::DownUntil(_) => unreachable!(),
        }
        (0..10).find(|_| self.poll(arena) > 0);
        self.check_is_empty();
        if self.folder.is_some() {
            self.stop_daemon();
            self.start(arena);
            self.check_is_empty();
            self.stop_daemon();
        }
    }

    fn check_is_empty(&self) {
        let it = self.status().unwrap();
        let held = [it.clients, it.sessions, it.full_sessions, it.subscriptions, it.retained];
        let is_empty = held == [0; 5] && it.messages + it.message_bytes == 0 && self.is_drained();
        assert!(is_empty, "memory has leaked: {it:?}");
    }
}

fn is_for_room(error: &anyhow::Error) -> bool {
    format!("{error:#}").contains(&std::io::ErrorKind::StorageFull.to_string())
}

fn empty(mut host: Host<'_, impl Backend>, topics: Vec<String>) {
    let clients: Vec<_> = host.sessions().map(|it| it.who.client_id.as_str().to_owned()).collect();
    clients.iter().for_each(|client| host.end_session(client).unwrap());
    for topic in topics.iter().flat_map(|name| [name.clone(), name.replace("out/", "in/")]) {
        host.publish(&Message::new(&topic, b"", QoS::AtMostOnce).unwrap().retained()).unwrap();
    }
}
