//! What an operator sees: `$SYS/broker`, the Prometheus metrics, the health check and the sessions.

mod figures;
pub mod http;
pub mod operator;

use std::fmt::Write;
use std::time::{Duration, Instant};

use rungmq::QoS;
use rungmq::broker::{Change, Hooks, Message, Open, SessionView};
use rungmq::protocol::Text;
use serde::{Deserialize, Serialize};

use super::bridges::Bridge;
use super::control::{Answer, Question};
use super::figure::Figure;
use super::links::Links;
use super::listeners::Listeners;
use super::log::short;
use super::storage::Storage;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The most full sessions that are named.
const NAMED: usize = 32;
/// The least time between two rounds of `$SYS`.
const PAUSE: Duration = Duration::from_millis(250);

/// The `[monitor]` table.
#[derive(Clone, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Where to serve `/metrics` and `/health`.
    pub address: Option<String>,
    /// Whether that may be other than loopback.
    pub allow_anonymous: bool,
    /// The seconds between two rounds of `$SYS`, or 0 for none.
    sys_interval_s: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self { address: None, allow_anonymous: false, sys_interval_s: 10 }
    }
}

/// The parts of the server that have figures.
pub struct Sources<'s> {
    pub links: &'s mut Links,
    pub listeners: &'s Listeners,
}

pub struct Monitor {
    pub bridges: Vec<Bridge>,
    /// Whether a full session refuses nothing.
    drops_oldest: bool,
    bridges_up: Vec<bool>,
    interval: Option<Duration>,
    started: Instant,
    last_round: Instant,
    next_round: Option<Instant>,
}

impl Monitor {
    pub fn new(config: &Config, bridges: Vec<Bridge>, drops_oldest: bool) -> Self {
        let interval =
            Some(Duration::from_secs(config.sys_interval_s.into())).filter(|it| !it.is_zero());
        let now = Instant::now();
        Self {
            bridges,
            drops_oldest,
            bridges_up: Vec::new(),
            interval,
            started: now,
            last_round: now - PAUSE,
            next_round: interval.map(|it| now + it),
        }
    }

    /// Notes a bridge that has come up or gone down. It says whether each has subscribed, before which
    /// it would miss messages.
    pub fn watch_bridges(&mut self) -> bool {
        let are_up = self.bridges.iter().map(Bridge::is_up).collect();
        if std::mem::replace(&mut self.bridges_up, are_up) != self.bridges_up {
            self.hurry();
        }
        self.bridges.iter().all(Bridge::is_ready)
    }

    pub fn next_round(&self) -> Option<Instant> {
        self.next_round
    }

    /// Brings the next round forward, for a new subscriber or a change that should not wait.
    pub fn hurry(&mut self) {
        self.next_round = self.next_round.map(|at| at.min(self.last_round + PAUSE));
    }

    fn figures(&self, sources: &Sources<'_>, now: Instant) -> Vec<Figure> {
        let house = &sources.links.desk.house;
        let mut figures = figures::of_the_hub(&sources.links.desk.hub.status());
        figures.extend(figures::of_the_server(sources.links, now - self.started));
        figures.extend(sources.listeners.figures());
        figures.extend(house.accounts.figures());
        figures.extend(house.storage.iter().flat_map(Storage::figures));
        figures
    }

    /// Publishes a round of `$SYS`, at QoS 0 and not retained.
    pub fn publish(&mut self, mut sources: Sources<'_>, now: Instant) {
        (self.last_round, self.next_round) = (now, self.interval.map(|interval| now + interval));
        let storage = sources.links.desk.house.storage.as_ref();
        let state = storage.map_or("off", |storage| storage.trouble().unwrap_or("ok"));
        let refusal = sources.links.desk.hub.status().last_refusal;
        let mut all = vec![
            ("version".to_owned(), format!("rungmq version {VERSION}")),
            ("persistence/state".into(), state.into()),
            ("refusals/last".into(), refusal.map(|error| error.to_string()).unwrap_or_default()),
            (
                "sessions/full/names".into(),
                serde_json::json!(full_sessions(&mut sources)).to_string(),
            ),
        ];
        for Figure { topic, value, .. } in self.figures(&sources, now) {
            // mosquitto gives this one its unit.
            all.push((
                topic.into(),
                format!("{value}{}", if topic == "uptime" { " seconds" } else { "" }),
            ));
        }
        for bridge in &self.bridges {
            let topic = |figure: &Figure| format!("connection/{}/{}", bridge.name, figure.topic);
            all.extend(
                bridge.figures().iter().map(|figure| (topic(figure), figure.value.to_string())),
            );
        }
        let desk = &mut sources.links.desk;
        for (topic, text) in all {
            let topic = format!("$SYS/broker/{topic}");
            // A figure that finds no room comes again in the next round.
            let _ = Message::new(&topic, text.as_bytes(), QoS::AtMostOnce)
                .and_then(|message| desk.hub.host(&mut desk.house).publish(&message));
        }
    }

    pub fn answer(&self, mut sources: Sources<'_>, question: &Question, now: Instant) -> Answer {
        match question {
            Question::Metrics => Ok(self.metrics(&sources, now)),
            Question::Health => self.health(&mut sources),
            Question::Sessions => sessions(&mut sources),
            Question::EndSession(client_id) => {
                let desk = &mut sources.links.desk;
                let ended = desk.hub.host(&mut desk.house).end_session(client_id);
                ended.map_err(|_| format!("there is no session {client_id:?}"))?;
                tracing::warn!(event = "session_removed", client = client_id.as_str());
                desk.house.record(&Change::Promised);
                Ok(String::new())
            }
        }
    }

    fn health(&self, sources: &mut Sources<'_>) -> Answer {
        let full = full_sessions(sources).into_iter().filter(|_| !self.drops_oldest);
        let house = &sources.links.desk.house;
        let troubles = (full
            .map(|name| format!("the session {name:?} is full, so messages for it are refused\n")))
        .chain(house.shortage().map(|error| format!("in the last minute: {error}\n")))
        .chain(
            house.storage.iter().filter_map(Storage::trouble).map(|it| format!("storage: {it}\n")),
        )
        .chain(
            self.bridges
                .iter()
                .filter_map(|it| Some(format!("the bridge {:?} {}\n", it.name, it.trouble()?))),
        )
        .collect::<String>();
        if troubles.is_empty() { Ok("ok\n".into()) } else { Err(troubles) }
    }

    /// The figures in the text format of Prometheus. No label holds text that needs escaping.
    fn metrics(&self, sources: &Sources<'_>, now: Instant) -> String {
        let mut text = String::new();
        let mut family = |figure: &Figure, samples: &mut dyn Iterator<Item = (String, u64)>| {
            let (name, help) = (format!("rungmq_{}", figure.metric), figure.help);
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} {kind}");
            samples.for_each(|(labels, value)| _ = writeln!(text, "{name}{labels} {value}"));
        };
        let build = Figure::new("", "build_info", "The version, as a label.", 1_u8);
        family(&build, &mut [(format!("{{version=\"{VERSION}\"}}"), 1)].into_iter());
        for figure in self.figures(sources, now) {
            family(&figure, &mut [(String::new(), figure.value)].into_iter());
        }
        let bridges =
            self.bridges.iter().map(|bridge| (&bridge.name, bridge.figures())).collect::<Vec<_>>();
        for (place, figure) in bridges.iter().take(1).flat_map(|(_, figures)| figures).enumerate() {
            let mut samples = bridges
                .iter()
                .map(|(name, all)| (format!("{{bridge=\"{name}\"}}"), all[place].value));
            family(figure, &mut samples);
        }
        text
    }
}

fn full_sessions(sources: &mut Sources<'_>) -> Vec<String> {
    let (hub, mut open) = (&mut sources.links.desk.hub, Open);
    let count = (hub.status().full_sessions as usize).min(NAMED);
    let host = hub.host(&mut open);
    let full = host.sessions().filter(|session| session.is_full).take(count);
    full.map(|session| short(session.who.client_id).to_owned()).collect()
}

/// One JSON object a line.
fn sessions(sources: &mut Sources<'_>) -> Answer {
    #[derive(Serialize)]
    struct Line<'a> {
        client: &'a str,
        user: &'a str,
        peer: &'a str,
        connected: bool,
        messages: u32,
        bytes: u32,
        full: bool,
    }

    let (mut text, mut open) = (Vec::new(), Open);
    for SessionView { who, link, messages, bytes, is_full: full, .. } in
        sources.links.desk.hub.host(&mut open).sessions()
    {
        let [client, user, peer] = [who.client_id, who.user, who.peer].map(Text::as_str);
        let line = Line { client, user, peer, connected: link.is_some(), messages, bytes, full };
        serde_json::to_writer(&mut text, &line).map_err(|error| error.to_string())?;
        text.push(b'\n');
    }
    String::from_utf8(text).map_err(|error| error.to_string())
}
