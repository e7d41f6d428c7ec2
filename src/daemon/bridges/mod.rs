//! The bridges of the configuration file, each on a thread.
//!
//! A bridge is a client of this broker, with a persistent session. That session is its queue, and so
//! is as durable as any other.

mod config;
mod local;
mod seen;
mod thread;

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rungmq::bridge::{self, BridgeConfig, BridgeLimits, Direction};
use rungmq::broker::Host;
use rungmq::engine::store::Grown;
use rungmq::link::Endpoint;
use rungmq::link::posix::Uplink;
use rungmq::{Address, Budget};
use tracing::warn;

use super::accounts::OWN_PREFIX;
use super::listeners::{self, Entrance};
pub use config::Config;
use local::Local;
pub use seen::Bridge;

/// At a stop, how long the messages that are crossing have to arrive, so that none is repeated.
pub const FINISHING_TIME: Duration = Duration::from_secs(2);
/// The most messages that are unanswered in one direction.
const WINDOW: u16 = 512;
/// There is no scan to keep short, so a poll may do a lot.
const BUDGET: Budget = Budget { bytes: 1 << 20, packets: 4096 };

/// A bridge that has been checked, and not yet started.
pub struct Plan {
    engine: bridge::Bridge<'static, Local, Uplink>,
    seen: Bridge,
    mappings: usize,
}

pub fn plan(
    configs: &[Config],
    listeners: &[listeners::Config],
    entrance: &Entrance,
) -> Result<Vec<Plan>> {
    let mut names = HashSet::new();
    let plan = |config: &Config| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let name = &config.name;
        ensure!(
            (1..=64).contains(&name.len()) && name.bytes().all(is_plain),
            "a name is 1 to 64 letters, digits, dots, hyphens and underscores"
        );
        ensure!(names.insert(name.clone()), "another has the same name");
        let leads_here =
            |address: &Address<'_>| listeners.iter().any(|listener| is_at(listener, address));
        ensure!(
            !config.addresses()?.iter().any(leads_here),
            "it leads to this very broker, and would loop"
        );
        Plan::new(config, entrance.clone())
    };
    let plans = configs.iter().map(plan).zip(configs);
    plans
        .map(|(plan, config)| plan.with_context(|| format!("the bridge {:?}", config.name)))
        .collect()
}

/// Whether an address is plainly that of one of our own listeners. No name is looked up.
fn is_at(listener: &listeners::Config, &Address { host, port }: &Address<'_>) -> bool {
    let ip = |host: &str| Endpoint::ip_of(if host == "localhost" { "127.0.0.1" } else { host });
    let Some((ours, our_port)) = listener.address.rsplit_once(':') else { return false };
    let standard = if listener.cert.is_some() { Endpoint::TLS_PORT } else { Endpoint::PLAIN_PORT };
    our_port.parse() == Ok(if port == 0 { standard } else { port })
        && match (ip(ours), ip(host)) {
            (Some(ours), Some(theirs)) => {
                ours == theirs || ours.is_unspecified() && theirs.is_loopback()
            }
            _ => ours == host,
        }
}

/// Ends the stored subscriptions of bridges that no `[[bridge.topic]]` asks for any longer. Their
/// sessions would fill, and then block those topics.
pub fn withdraw_stale(configs: &[Config], host: &mut Host<'_, Grown>) -> Result<()> {
    let names = host.sessions().filter_map(|it| it.who.client_id.as_str().strip_prefix(OWN_PREFIX));
    for bridge in names.map(String::from).collect::<Vec<_>>() {
        let (client_id, config) =
            (format!("{OWN_PREFIX}{bridge}"), configs.iter().find(|it| it.name == bridge));
        let mappings = config.map(Config::mappings).transpose()?.unwrap_or_default();
        let outward = mappings.iter().filter(|mapping| mapping.direction != Direction::In);
        let wanted: HashSet<_> =
            outward.map(|it| format!("{}{}", it.local_prefix, it.filter)).collect();
        let filters: Vec<_> =
            host.filters_of(&client_id).map(|filter| filter.to_string()).collect();
        for filter in filters.iter().filter(|filter| !wanted.contains(*filter)) {
            host.withdraw(&client_id, filter)?;
            warn!(event = "bridge_topic_removed", bridge, filter);
        }
        if config.is_none() {
            warn!(
                event = "bridge_removed",
                bridge,
                reason = "its session keeps its queue until it is ended"
            );
        }
    }
    Ok(())
}

impl Plan {
    fn new(config: &Config, entrance: Entrance) -> Result<Self> {
        let (name, addresses, mappings) = (&config.name, config.addresses()?, config.mappings()?);
        let (local_id, here) = (format!("{OWN_PREFIX}{name}"), [Address::new("localhost", 0)]);
        let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let upstream_id = config.client_id.clone().unwrap_or_else(|| format!("{machine}.{name}"));
        let mut both = BridgeConfig::new(&local_id, &here, &addresses, &mappings);
        both.on_refusal = config.on_refusal();
        both.local = rungmq::Config {
            budget: BUDGET,
            keep_alive_s: 0,
            seed: fastrand::u32(..),
            ..both.local
        };
        both.upstream = rungmq::Config {
            protocol: config.protocol(),
            client_id: &upstream_id,
            user_name: config.user.as_deref(),
            password: config.password.as_deref().map(str::as_bytes),
            keep_alive_s: config.keep_alive_s,
            seed: fastrand::u32(..),
            budget: BUDGET,
            ..both.upstream
        };
        ensure!(
            config.user.is_some() || config.password.is_none(),
            "it has a password, but no user"
        );
        let largest = config.largest_message_bytes;
        ensure!(
            (1024..=256 << 20).contains(&largest),
            "largest_message_bytes must be 1024 to 268435456"
        );
        let limits = BridgeLimits {
            outbound_bytes: largest,
            inbound_bytes: largest,
            receive_buffer: 128 << 10,
            send_buffer: 128 << 10,
            flight_bytes: 512 << 10,
            mapping_bytes: 256 << 10,
            login_bytes: 16 << 10,
            messages: 2 * WINDOW,
            mappings: mappings.len() as u16,
            ..BridgeLimits::DEFAULT
        };
        let upstream = config.transport()?;
        let (waker, local) = (upstream.waker(), Local::new(entrance, &local_id, upstream.waker())?);
        let memory = Box::leak(Box::<Vec<u8>>::default());
        let reserved = memory.try_reserve_exact(limits.memory_size());
        reserved.ok().context("there is no memory for twice its largest_message_bytes")?;
        let memory = memory.spare_capacity_mut();
        let engine = bridge::Bridge::new(memory, &limits, &both, local, upstream)?;
        let seen = Bridge::new(name.clone(), engine.status(), waker);
        Ok(Self { engine, seen, mappings: mappings.len() })
    }
}
