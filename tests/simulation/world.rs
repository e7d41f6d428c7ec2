//! Two brokers, a bridge between them and two clients on each, in a storm of calls and faults.

use std::mem::MaybeUninit;

use fastrand::Rng;

use crate::census::Kind;
use crate::crossing::Crossing;
use crate::member::Member;
use crate::model::{MEMBERS, Model, SITES};
use crate::net::{Net, SharedNet};
use crate::site::Site;
use crate::system;

const STEPS: usize = 300;

/// The memory of every part that starts during a run.
pub struct Arena<'m>(&'m mut [MaybeUninit<u8>]);

impl<'m> Arena<'m> {
    pub fn take(&mut self, size: usize) -> &'m mut [MaybeUninit<u8>] {
        self.0.split_off_mut(..size).unwrap()
    }
}

/// One part's count of milliseconds, which is likely to wrap during the storm.
pub struct Clock {
    start: u32,
    last: u32,
}

impl Clock {
    pub fn new(rng: &mut Rng) -> Self {
        let start = u32::MAX - rng.u32(..30_000);
        Self { start, last: start }
    }

    pub fn read(&mut self) -> u32 {
        let reading = self.start.wrapping_add(system::now() as u32);
        if reading < std::mem::replace(&mut self.last, reading) {
            Kind::ClockWrap.count();
        }
        reading
    }
}

pub struct World<'m> {
    pub net: SharedNet,
    pub members: [Member<'m>; MEMBERS],
    pub crossing: Crossing<'m>,
    pub sites: [Site<'m>; SITES],
    pub arena: Arena<'m>,
    rng: Rng,
}

/// Something that a step may do, given a number that picks a member or a site.
type Action = fn(&mut World<'_>, usize);

/// Each with how often it comes in a thousand steps, in the mean.
const ACTIONS: [(u32, Action); 15] = [
    (300, |world, pick| world.members[pick].publish()),
    (40, |world, pick| world.members[pick].change_subscription()),
    (30, |world, pick| world.members[pick].interfere()),
    (25, |world, _| world.net.borrow_mut().cut()),
    (25, |world, _| world.net.borrow_mut().stall()),
    (5, |world, _| world.net.borrow_mut().pull()),
    (8, |world, _| world.net.borrow_mut().switch_node()),
    (6, |world, pick| world.members[pick].crash(&mut world.arena)),
    (4, |world, _| world.crossing.crash(&mut world.arena)),
    (6, |world, _| world.sites[0].crash()),
    (12, |world, _| world.sites[1].crash()),
    (10, |world, pick| world.sites[pick % SITES].fill_or_free_disk()),
    (10, |world, pick| world.sites[pick % SITES].change_disk_speed()),
    (40, |world, _| system::advance(world.rng.u64(..1500))),
    (4, |world, _| system::advance(world.rng.u64(..20_000))),
];

impl<'m> World<'m> {
    /// Enough for any number of crashes that a run is likely to have. Most is never touched.
    pub const MEMORY: usize = 4 << 20;

    pub fn new(seed: u64, memory: &'m mut [MaybeUninit<u8>]) -> Self {
        let (mut rng, mut arena) = (Rng::with_seed(seed), Arena(memory));
        let net = Net::new(Model::default(), rng.fork());
        let members = std::array::from_fn(|party| Member::new(party, &net, &mut arena, rng.fork()));
        let crossing = Crossing::new(&net, &mut arena, rng.fork());
        let is_durable = [rng.u8(..3) == 0, true];
        let sites = [0, 1].map(|site| Site::new(site, is_durable[site], &net, rng.fork()));
        Self { net, members, crossing, sites, arena, rng }
    }

    /// A run leaves some kinds of fault out and doubles others, since a fault can hide what another
    /// would show.
    pub fn storm(&mut self) {
        let mut rates = ACTIONS.map(|(rate, _)| rate * self.rng.u32(..3));
        rates[0] = ACTIONS[0].0 * self.rng.u32(1..4) / 2;
        for _ in 0..STEPS {
            for (rate, (_, action)) in rates.into_iter().zip(ACTIONS) {
                if self.rng.u32(..1000) < rate {
                    let pick = self.rng.usize(..MEMBERS);
                    action(self, pick);
                }
            }
            system::advance(self.rng.u64(..20));
            for _ in 0..self.rng.u8(1..4) {
                let parts = self.rng.u8(..) | self.rng.u8(..);
                self.poll(parts);
            }
        }
    }

    /// Gives a turn to each part whose bit is set, and returns how long those can wait.
    pub fn poll(&mut self, parts: u8) -> u64 {
        let mut bits = (0..).map(|bit| parts >> bit & 1 == 1);
        let (mut has_turn, mut wait) = (|| bits.next().unwrap(), u32::MAX);
        for member in self.members.iter_mut().filter(|_| has_turn()) {
            wait = wait.min(member.poll());
        }
        if has_turn() {
            wait = wait.min(self.crossing.poll());
        }
        if has_turn() {
            system::run_threads();
        }
        for site in self.sites.iter_mut().filter(|_| has_turn()) {
            wait = wait.min(site.poll(&mut self.arena));
        }
        system::wait().min(wait.into())
    }
}
