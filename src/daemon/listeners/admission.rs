//! Which caller may go next. One that is over a rate, or finds no room for its handshake, waits in
//! the line of its address, and the lines take turns.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::num::{NonZeroU16, NonZeroU32};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::report;
use super::seats::{Row, Seat, Seats};
use crate::daemon::rate::{Allowance, Rate, network};

/// Addresses are not forgotten until there are this many.
const FEW_ADDRESSES: usize = 1024;

/// By default there is a handshake for each so many bytes of memory, and no more than these. One
/// that is never finished holds about 64 kB.
const MEMORY_PER_HANDSHAKE: u64 = 512 << 10;
const MOST_HANDSHAKES: u64 = 2048;

/// `exempt_loopback`, which holds for every rate of the process.
static EXEMPTS_LOOPBACK: AtomicBool = AtomicBool::new(true);

/// The `[admission]` table.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Admission {
    pub(super) links: Option<NonZeroU32>,
    links_per_address: NonZeroU32,
    links_per_second: u32,
    links_per_second_per_address: u32,
    burst_s: NonZeroU16,
    handshakes: Option<NonZeroU32>,
    handshakes_per_address: Option<NonZeroU32>,
    pub(super) handshake_timeout_s: NonZeroU16,
    exempt_loopback: bool,
}

impl Default for Admission {
    fn default() -> Self {
        const {
            Self {
                links: None,
                links_per_address: NonZeroU32::new(50_000).unwrap(),
                links_per_second: 5000,
                links_per_second_per_address: 1000,
                burst_s: NonZeroU16::new(10).unwrap(),
                handshakes: None,
                handshakes_per_address: None,
                // A microcontroller needs seconds for its arithmetic, and a mobile network more.
                handshake_timeout_s: NonZeroU16::new(20).unwrap(),
                exempt_loopback: true,
            }
        }
    }
}

impl Admission {
    /// Gives the limits that follow the size of the memory their defaults.
    pub fn fill_in(&mut self, memory: u64) {
        let share = (memory / MEMORY_PER_HANDSHAKE).min(MOST_HANDSHAKES) as u32;
        self.handshakes = self.handshakes.or(NonZeroU32::new(share));
        self.handshakes_per_address = self.handshakes_per_address.or(NonZeroU32::new(share / 4));
    }

    /// What is left of an allowance after one more link, if it covers that.
    fn charge(&self, mut allowance: Allowance, per_second: u32, now: Instant) -> Option<Allowance> {
        let rate = Rate { per_second, burst: per_second.saturating_mul(self.burst_s.get().into()) };
        allowance.spend(rate, 1, now).is_none().then_some(allowance)
    }
}

pub fn is_exempt(peer: IpAddr) -> bool {
    peer.to_canonical().is_loopback() && EXEMPTS_LOOPBACK.load(Ordering::Relaxed)
}

struct Address {
    seats: Row,
    allowance: Allowance,
    handshakes: u32,
    last_call: Instant,
}

/// An address, and whether these callers need a handshake. Those that do not never wait for one.
type Kind = (IpAddr, bool);

#[derive(Default)]
struct Line {
    callers: VecDeque<usize>,
    /// How many have joined since it was last reported as held up.
    unreported: usize,
}

pub struct Usher {
    limits: Admission,
    seats: Arc<Seats>,
    addresses: HashMap<IpAddr, Address>,
    /// The number of addresses at which the idle ones are next forgotten.
    sweep_at: usize,
    lines: HashMap<Kind, Line>,
    /// The lines, of which none is empty, in the order of their turns.
    turns: VecDeque<Kind>,
    allowance: Allowance,
    pub handshakes: u32,
    pub waiting: usize,
}

impl Usher {
    pub fn new(limits: Admission, seats: Arc<Seats>) -> Self {
        EXEMPTS_LOOPBACK.store(limits.exempt_loopback, Ordering::Relaxed);
        let (addresses, lines, turns, allowance) = Default::default();
        let (sweep_at, handshakes, waiting) = (FEW_ADDRESSES, 0, 0);
        Self { limits, seats, addresses, sweep_at, lines, turns, allowance, handshakes, waiting }
    }

    /// A seat for a new link, unless its address has all that it may.
    pub fn seat(&mut self, peer: IpAddr, now: Instant) -> Option<Seat> {
        if self.addresses.len() >= self.sweep_at {
            let memory_s = self.limits.burst_s.get().into();
            self.addresses
                .retain(|_, it| it.seats.taken() > 0 || (now - it.last_call).as_secs() <= memory_s);
            self.sweep_at = FEW_ADDRESSES.max(2 * self.addresses.len());
        }
        let address = self.addresses.entry(network(peer)).or_insert_with(|| Address {
            seats: Row::new(self.seats.clone()),
            allowance: Allowance::default(),
            handshakes: 0,
            last_call: now,
        });
        address.last_call = now;
        let has_room = address.seats.taken() < self.limits.links_per_address.get() as usize;
        (has_room || is_exempt(peer)).then(|| address.seats.take())
    }

    /// Puts a caller that has a seat in line.
    pub fn enqueue(&mut self, caller: usize, peer: IpAddr, has_handshake: bool) {
        let kind = (network(peer), has_handshake);
        let line = self.lines.entry(kind).or_insert_with(|| {
            self.turns.push_back(kind);
            Line::default()
        });
        line.callers.push_back(caller);
        line.unreported += 1;
        self.waiting += 1;
    }

    /// All the callers that may go now. Each handshake among them must be [`end`](Self::end)ed.
    pub fn call(&mut self, now: Instant) -> Vec<usize> {
        let (mut called, mut held) = (Vec::new(), VecDeque::new());
        while let Some(kind) = self.turns.pop_front() {
            let verdict = self.let_in(kind, now);
            let Some(line) = self.lines.get_mut(&kind) else { continue };
            if let Err(limit) = verdict {
                let count = std::mem::take(&mut line.unreported).min(line.callers.len());
                report::throttled(Some(kind.0), limit, count);
                held.push_back(kind);
                continue;
            }
            called.extend(line.callers.pop_front());
            match line.callers.is_empty() {
                true => _ = self.lines.remove(&kind),
                false => self.turns.push_back(kind),
            }
        }
        self.turns = held;
        self.waiting -= called.len();
        called
    }

    /// Charges for one caller, or names the limit that holds it up.
    fn let_in(&mut self, (network, has_handshake): Kind, now: Instant) -> Result<(), &'static str> {
        let (limits, is_exempt) = (&self.limits, is_exempt(network));
        let Some(address) = self.addresses.get_mut(&network) else { return Ok(()) };
        let lacks_room = |count, most: Option<NonZeroU32>| {
            has_handshake && most.is_some_and(|it| count >= it.get())
        };
        if lacks_room(self.handshakes, limits.handshakes) {
            return Err("handshakes");
        }
        if !is_exempt {
            if lacks_room(address.handshakes, limits.handshakes_per_address) {
                return Err("handshakes_per_address");
            }
            let own = limits.charge(address.allowance, limits.links_per_second_per_address, now);
            let all = limits.charge(self.allowance, limits.links_per_second, now);
            (address.allowance, self.allowance) =
                (own.ok_or("links_per_second_per_address")?, all.ok_or("links_per_second")?);
        }
        address.handshakes += u32::from(has_handshake);
        self.handshakes += u32::from(has_handshake);
        Ok(())
    }

    /// Frees the room of a handshake.
    pub fn end(&mut self, peer: IpAddr) {
        self.handshakes -= 1;
        self.addresses.entry(network(peer)).and_modify(|address| address.handshakes -= 1);
    }
}
