//! Limits on how often something may happen. Past one, the next thing waits; nothing is lost.

use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

/// So many a second in the long run, and up to a `burst` at once. A rate of 0 is no limit.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub per_second: u32,
    pub burst: u32,
}

/// What one party has spent: the time by which all of it will have been paid for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance(Option<Instant>);

impl Rate {
    fn cost(self, amount: u64) -> Duration {
        Duration::from_nanos(
            amount.saturating_mul(1_000_000_000).checked_div(self.per_second.into()).unwrap_or(0),
        )
    }
}

impl Allowance {
    /// Spends an amount, and returns the time before which no more should be, if there is one.
    pub fn spend(&mut self, rate: Rate, amount: u64, now: Instant) -> Option<Instant> {
        let paid_at = *self.0.insert(self.0.map_or(now, |at| at.max(now)) + rate.cost(amount));
        paid_at.checked_sub(rate.cost(rate.burst.into())).filter(|&free_at| free_at > now)
    }
}

/// What counts as one address. An IPv6 host may choose any in its /64.
pub fn network(peer: IpAddr) -> IpAddr {
    match peer.to_canonical() {
        IpAddr::V6(ip) if !ip.is_loopback() => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}
