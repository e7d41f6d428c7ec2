//! The bridges of the configuration file, each on a thread.
//!
//! A bridge is a client of this broker, with a persistent session. That session is its queue, and so
//! is as durable as any other.

mod config;
mod local;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rungmq::bridge::{
    self, BridgeConfig, BridgeEvent, BridgeLimits, BridgeStatus, Direction, Side, Undelivered,
};
use rungmq::broker::Host;
use rungmq::engine::store::Grown;
use rungmq::link::posix::Uplink;
use rungmq::{Address, Budget, Event, Fault, SubscriptionStatus};
use tracing::{info, warn};

use super::accounts::OWN_PREFIX;
use super::bell::Bell;
use super::figure::Figure;
use super::listeners::Entrance;
use super::log::Damper;
pub use config::Config;
use local::Local;

/// There is no scan to keep short, so a poll may do a lot.
const BUDGET: Budget = Budget { bytes: 1 << 20, packets: 4096 };

type Engine = bridge::Bridge<'static, Local, Uplink>;

/// What the routing thread sees of a bridge.
#[derive(Clone)]
pub struct Bridge {
    pub name: String,
    status: Arc<Mutex<BridgeStatus>>,
    is_ready: Arc<AtomicBool>,
}

/// A bridge that has been checked, and not yet started.
pub struct Plan {
    engine: Engine,
    seen: Bridge,
    mappings: usize,
}

pub fn plan(configs: &[Config], entrance: &Entrance) -> Result<Vec<Plan>> {
    let mut names = HashSet::new();
    let plan = |config: &Config| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let name = &config.name;
        ensure!(
            (1..=64).contains(&name.len()) && name.bytes().all(is_plain),
            "a name is 1 to 64 letters, digits, dots, hyphens and underscores"
        );
        ensure!(names.insert(name.clone()), "another has the same name");
        Plan::new(config, entrance.clone())
    };
    let plans = configs.iter().map(plan).zip(configs);
    plans
        .map(|(plan, config)| plan.with_context(|| format!("the bridge {:?}", config.name)))
        .collect()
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
            messages: 1024,
            mappings: mappings.len() as u16,
            ..BridgeLimits::DEFAULT
        };
        let upstream = config.transport()?;
        let local = Local::new(entrance, &local_id, upstream.waker())?;
        let memory = Box::leak(Box::new_uninit_slice(limits.memory_size()));
        let engine = Engine::new(memory, &limits, &both, local, upstream)?;
        let status = Arc::new(Mutex::new(engine.status()));
        let seen = Bridge { name: name.clone(), status, is_ready: Arc::default() };
        Ok(Self { engine, seen, mappings: mappings.len() })
    }

    /// The bell rings when it has become ready, and when its upstream link comes or goes.
    pub fn start(self, bell: Bell) -> Result<Bridge> {
        let seen = self.seen.clone();
        std::thread::Builder::new().name("bridge".into()).spawn(move || self.run(&bell))?;
        Ok(seen)
    }

    fn run(mut self, bell: &Bell) {
        let (started, mut damper) = (Instant::now(), Damper::default());
        self.engine.connect();
        loop {
            let mut fault = None;
            let now = started.elapsed().as_millis() as u32;
            let wait = self
                .engine
                .poll(now, |event| tell(&self.seen.name, &event, &mut fault, &mut damper));
            if let Some(fault) = fault {
                let cause = self.engine.transports().1.last_error();
                warn!(
                    event = "bridge_down",
                    bridge = self.seen.name,
                    reason = fault,
                    last_link_error = cause
                );
            }
            let status = self.engine.status();
            let before = std::mem::replace(&mut *self.seen.status(), status);
            let is_now_ready = !self.seen.is_ready() && self.has_subscribed();
            self.seen.is_ready.fetch_or(is_now_ready, Ordering::Relaxed);
            if is_now_ready || before.upstream.connected != status.upstream.connected {
                bell.ring();
            }
            match status.inbound.is_paused {
                _ if wait.has_more() => {}
                true => std::thread::sleep(Duration::from_millis(1)),
                false => self.engine.transports_mut().1.wait(wait.into()),
            }
        }
    }

    /// Whether this broker has answered every subscription, or has failed to take the bridge at all.
    fn has_subscribed(&self) -> bool {
        let mut all =
            (0..self.mappings).filter_map(|place| self.engine.mapping_status(place, Side::Local));
        self.engine.status().local.fault != Fault::None
            || all.all(|status| status != SubscriptionStatus::Pending)
    }
}

fn tell(bridge: &str, event: &BridgeEvent<'_, '_>, down: &mut Option<String>, damper: &mut Damper) {
    let name = |side| if side == Side::Local { "local" } else { "upstream" };
    match *event {
        BridgeEvent::Client {
            side: Side::Upstream,
            event: Event::Connected { session_present, .. },
            ..
        } => {
            info!(event = "bridge_up", bridge, session_present);
        }
        BridgeEvent::Client { side, event: Event::Disconnected { fault, reason, .. }, .. } => {
            let code = if reason.is_failure() { format!(" ({reason})") } else { String::new() };
            *down = Some(format!("{}: {fault}{code}", name(side)));
        }
        BridgeEvent::Mapping { mapping, from, status } if !is_in_force(status) => {
            let (topic, from, reason) = (mapping + 1, name(from), status.to_string());
            warn!(event = "bridge_topic_refused", bridge, topic, from, reason);
        }
        BridgeEvent::Undelivered(Undelivered { from, topic, obstacle, is_kept, .. })
            if damper.allows() =>
        {
            let topic = String::from_utf8_lossy(&topic[..topic.len().min(256)]);
            let (from, reason) = (name(from), obstacle.to_string());
            warn!(
                event = "bridge_undelivered",
                bridge,
                from,
                topic = &*topic,
                reason,
                kept = is_kept
            );
        }
        _ => {}
    }
}

fn is_in_force(status: SubscriptionStatus) -> bool {
    matches!(status, SubscriptionStatus::Granted | SubscriptionStatus::Downgraded)
}

impl Bridge {
    fn status(&self) -> std::sync::MutexGuard<'_, BridgeStatus> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_ready(&self) -> bool {
        self.is_ready.load(Ordering::Relaxed)
    }

    pub fn is_up(&self) -> bool {
        self.status().upstream.connected
    }

    /// Their topics follow `connection/NAME/`.
    pub fn figures(&self) -> Vec<Figure> {
        let BridgeStatus { upstream, outbound, inbound, .. } = *self.status();
        let both = |figure: fn(&bridge::Traffic) -> u32| {
            u64::from(figure(&outbound)) + u64::from(figure(&inbound))
        };
        vec![
            Figure::new(
                "state",
                "bridge_up",
                "Whether the upstream link is connected.",
                upstream.connected,
            ),
            Figure::new(
                "sent",
                "bridge_sent_total",
                "Messages that crossed upstream.",
                outbound.forwarded,
            ),
            Figure::new(
                "received",
                "bridge_received_total",
                "Messages that crossed to here.",
                inbound.forwarded,
            ),
            Figure::new(
                "kept",
                "bridge_kept_total",
                "Messages that could not cross, and wait.",
                both(|it| it.kept),
            ),
            Figure::new(
                "dropped",
                "bridge_dropped_total",
                "Messages that could not cross, and are gone.",
                both(|it| it.dropped),
            ),
        ]
    }
}
