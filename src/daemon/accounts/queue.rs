//! The logins that wait for a worker. Addresses take turns, each within its rate. It has no clock.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;
use std::time::{Duration, Instant};

use rungmq::broker::Link;

use crate::daemon::rate::{Allowance, Rate, network};

#[derive(Clone, Copy)]
pub struct Bounds {
    pub places: usize,
    pub timeout: Duration,
    pub rate: Rate,
}

/// Where logins come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Source {
    pub address: IpAddr,
    is_local: bool,
}

impl Source {
    pub fn new(peer: IpAddr, is_local: bool) -> Self {
        Self { address: network(peer), is_local }
    }
}

pub struct Entry<T> {
    pub link: Link,
    pub source: Source,
    pub places: usize,
    pub login: T,
}

/// When a source may go next, and a number that keeps those of one instant in order.
type Turn = (Instant, u64);

struct Lane {
    numbers: BTreeSet<u64>,
    places: usize,
    allowance: Allowance,
    turn: Turn,
}

pub struct Queue<T> {
    bounds: Bounds,
    /// Each with its deadline, in the order of arrival.
    entries: BTreeMap<u64, (Instant, Entry<T>)>,
    numbers: HashMap<Link, u64>,
    lanes: HashMap<Source, Lane>,
    /// Of the lanes in which something waits.
    turns: BTreeMap<Turn, Source>,
    places: usize,
    last_number: u64,
    /// The number of lanes at which the idle ones are next forgotten.
    sweep_at: usize,
}

impl<T> Queue<T> {
    pub fn new(bounds: Bounds) -> Self {
        Self {
            bounds,
            entries: BTreeMap::new(),
            numbers: HashMap::new(),
            lanes: HashMap::new(),
            turns: BTreeMap::new(),
            places: 0,
            last_number: 0,
            sweep_at: 0,
        }
    }

    /// Adds a login. Call [`shed`](Self::shed) next.
    pub fn push(&mut self, entry: Entry<T>, now: Instant) {
        self.sweep(now);
        self.last_number += 1;
        let number = self.last_number;
        let lane = self.lanes.entry(entry.source).or_insert_with(|| Lane {
            numbers: BTreeSet::new(),
            places: 0,
            allowance: Allowance::default(),
            turn: (now, number),
        });
        if lane.numbers.is_empty() {
            lane.turn = (lane.turn.0.max(now), number);
            self.turns.insert(lane.turn, entry.source);
        }
        lane.numbers.insert(number);
        lane.places += entry.places;
        self.places += entry.places;
        self.numbers.insert(entry.link, number);
        self.entries.insert(number, (now + self.bounds.timeout, entry));
    }

    /// Gives up a login, if one has waited too long or there are too many. In that case it is the
    /// newest of the source that has the most, so a flood pushes out only itself.
    pub fn shed(&mut self, now: Instant) -> Option<Entry<T>> {
        let (&oldest, &(deadline, _)) = self.entries.first_key_value()?;
        if deadline <= now {
            return self.remove(oldest);
        }
        if self.places <= self.bounds.places {
            return None;
        }
        let (_, &newest) =
            self.lanes.values().filter_map(|it| Some((it.places, it.numbers.last()?))).max()?;
        self.remove(newest)
    }

    /// The login whose turn it is, and whether its source must now wait for its rate.
    pub fn pop(&mut self, now: Instant) -> Option<(Entry<T>, bool)> {
        let source = self.turns.first_entry().filter(|turn| turn.key().0 <= now)?.remove();
        let lane = self.lanes.get_mut(&source)?;
        let free_at =
            if source.is_local { None } else { lane.allowance.spend(self.bounds.rate, 1, now) };
        self.last_number += 1;
        lane.turn = (free_at.unwrap_or(now), self.last_number);
        self.turns.insert(lane.turn, source);
        let oldest = *lane.numbers.first()?;
        Some((self.remove(oldest)?, free_at.is_some()))
    }

    pub fn cancel(&mut self, link: Link) {
        if let Some(&number) = self.numbers.get(&link) {
            self.remove(number);
        }
    }

    /// When there is next something to shed, or to pop if a worker is free.
    pub fn next_due(&self, has_worker: bool) -> Option<Instant> {
        let turn = self.turns.keys().next().filter(|_| has_worker).map(|&(at, _)| at);
        self.entries.values().next().map(|&(deadline, _)| deadline).into_iter().chain(turn).min()
    }

    fn remove(&mut self, number: u64) -> Option<Entry<T>> {
        let (_, entry) = self.entries.remove(&number)?;
        let lane = self.lanes.get_mut(&entry.source)?;
        lane.numbers.remove(&number);
        if lane.numbers.is_empty() {
            self.turns.remove(&lane.turn);
        }
        lane.places -= entry.places;
        self.places -= entry.places;
        self.numbers.remove(&entry.link);
        Some(entry)
    }

    /// Forgets the sources that wait for nothing and owe nothing.
    fn sweep(&mut self, now: Instant) {
        if self.lanes.len() >= self.sweep_at {
            let strict = Rate { burst: 0, ..self.bounds.rate };
            self.lanes.retain(|_, lane| {
                !lane.numbers.is_empty() || lane.allowance.spend(strict, 0, now).is_some()
            });
            self.sweep_at = 2 * self.lanes.len() + 64;
        }
    }
}
