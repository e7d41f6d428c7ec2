//! The log, on standard error, as text or as JSON. Each line has an `event`, and fields that it keeps.
//!
//! A thread writes it, so that a reader who has stopped holds up no client. Text from outside goes
//! into string fields, which both formats escape.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

use rungmq::ReasonCode;
use rungmq::broker::{Ending, Error, Event, Identity};
use rungmq::protocol::{Text, Version};
use serde::{Deserialize, Serialize};
use tracing::level_filters::LevelFilter;
use tracing::{debug, info, warn};

use super::rate::{Allowance, Rate};

/// The lines that can wait for standard error.
const BACKLOG: usize = 8192;
/// The characters of a client's text that are kept.
const LONGEST_TEXT: usize = 256;

/// Lines that were left out because standard error was not read, or because they came too fast.
pub static LOST_LINES: AtomicU64 = AtomicU64::new(0);

/// The `[log]` table.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub level: Level,
    pub format: Format,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Json,
}

enum Entry {
    Line(Vec<u8>),
    /// Says when all before it has been written.
    Flush(SyncSender<()>),
}

#[derive(Clone)]
pub struct Log(SyncSender<Entry>);

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0.try_send(Entry::Line(line.to_vec())).is_err() {
            LOST_LINES.fetch_add(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    /// Waits for the lines so far, but not for a reader who has stopped.
    fn flush(&mut self) -> io::Result<()> {
        let (done, wait) = mpsc::sync_channel(1);
        if self.0.try_send(Entry::Flush(done)).is_ok() {
            let _ = wait.recv_timeout(Duration::from_secs(1));
        }
        Ok(())
    }
}

impl Log {
    pub fn start(Config { level, format }: Config) -> io::Result<Self> {
        let (sender, entries) = mpsc::sync_channel(BACKLOG);
        std::thread::Builder::new().name("log".into()).spawn(move || {
            for entry in entries {
                // If standard error is closed, there is nobody left to tell.
                match entry {
                    Entry::Line(line) => _ = io::stderr().write_all(&line),
                    Entry::Flush(done) => _ = done.send(()),
                }
            }
        })?;
        let (log, writer) = (Self(sender.clone()), Self(sender));
        let builder =
            tracing_subscriber::fmt().with_target(false).with_writer(move || writer.clone());
        let builder = builder.with_max_level(match level {
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        });
        match format {
            Format::Text => builder.init(),
            Format::Json => builder.json().flatten_event(true).init(),
        }
        Ok(log)
    }
}

/// Keeps one kind of line from drowning the others. Those that it leaves out are counted.
#[derive(Default)]
pub struct Damper(Allowance);

impl Damper {
    const RATE: Rate = Rate { per_second: 10, burst: 200 };

    pub fn allows(&mut self) -> bool {
        let mut allowance = self.0;
        let allows = allowance.spend(Self::RATE, 1, Instant::now()).is_none();
        if allows {
            self.0 = allowance;
        } else {
            LOST_LINES.fetch_add(1, Ordering::Relaxed);
        }
        allows
    }
}

/// The start of a client's text.
pub fn short(text: Text<'_>) -> &str {
    let text = text.as_str();
    text.char_indices().nth(LONGEST_TEXT).map_or(text, |(end, _)| &text[..end])
}

/// Puts the hub's events into the log.
#[derive(Default)]
pub struct Chronicle {
    failures: Damper,
    denials: Damper,
    refusals: Damper,
    crowds: Damper,
    throttles: Damper,
}

/// Logs an event about a client.
macro_rules! about {
    ($level:ident, $event:literal, $who:expr $(, $($fields:tt)*)?) => {{
        let Identity { client_id, user, peer } = $who;
        $level!(event = $event, client = short(client_id), user = short(user), peer = peer.as_str() $(, $($fields)*)?)
    }};
}

impl Chronicle {
    pub fn tell(&mut self, event: &Event<'_>) {
        match *event {
            Event::Connected { who, version, session_present, .. } => {
                let version = if version == Version::V5 { "5.0" } else { "3.1.1" };
                about!(info, "connected", who, version, session_present);
            }
            Event::Closed { who, was_connected, ending, .. } => {
                self.tell_closed(who, was_connected, ending)
            }
            Event::Refused { who, topic, error: Error::NotAuthorized, .. }
                if self.denials.allows() =>
            {
                about!(warn, "denied", who, topic = short(topic));
            }
            Event::Refused { error: Error::NotAuthorized, .. } => {}
            Event::Refused { who, topic, error, full } if self.refusals.allows() => {
                let (topic, reason) = (short(topic), error.to_string());
                about!(warn, "refused", who, topic, reason, full_session = full.map(short));
            }
            Event::Crowded(who) if self.crowds.allows() => about!(warn, "session_crowded", who),
            Event::Expired(who) => about!(info, "session_expired", who),
            _ => {}
        }
    }

    fn tell_closed(&mut self, who: Identity<'_>, was_connected: bool, ending: Ending) {
        let is_fault = !matches!(
            ending,
            Ending::Left(_) | Ending::Lost | Ending::Dismissed(ReasonCode::SERVER_SHUTTING_DOWN)
        );
        let reason = || ending.to_string();
        match (was_connected, is_fault) {
            (true, false) => about!(info, "disconnected", who, reason = reason()),
            (false, false) => about!(debug, "link_closed", who, reason = reason()),
            (_, true) if !self.failures.allows() => {}
            (true, true) => about!(warn, "disconnected", who, reason = reason()),
            (false, true) => about!(warn, "connect_refused", who, reason = reason()),
        }
    }

    pub fn tell_turned_away(&mut self, peer: &str, error: Error) {
        if self.failures.allows() {
            warn!(event = "connect_refused", peer, reason = error.to_string());
        }
    }

    pub fn tell_throttled(&mut self, peer: Option<SocketAddr>) {
        if self.throttles.allows() {
            info!(event = "throttled", peer = peer.map(|peer| peer.to_string()), what = "bytes");
        }
    }
}
