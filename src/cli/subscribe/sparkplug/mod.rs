//! `--sparkplug`: each message as one line of JSON.
//!
//! | Module | Its job |
//! |---|---|
//! | `births` | What the nodes' births have said, in bounded memory |
//! | `catalog` | The names, aliases and types of one birth |
//! | `line` | The JSON of a message |
//! | `value` | The JSON of a value |

mod births;
mod catalog;
mod line;
mod value;

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use rungmq::app::sparkplug::{HostState, Metric, Payload, PayloadWriter, Topic, Verb};
use rungmq::{Handle, Message, Publication, QoS};

use super::output::Output;
use crate::report::{clause, say};
use births::Births;
use line::Line;

/// The filter for all groups and hosts.
pub const EVERYTHING: &str = "spBv1.0/#";
/// A Sparkplug-aware broker keeps each last birth under this and its topic.
const CERTIFICATES: &[u8] = b"$sparkplug/certificates/";
/// A payload is decoded in memory, so it needs a limit.
const LARGEST: u32 = 32 << 20;

pub struct Decoder {
    births: Births,
    /// The chunks of a message so far.
    partial: Vec<u8>,
    asks_for_rebirths: bool,
}

/// What a message turns out to be.
enum Contents<'a> {
    Metrics(Topic<'a>, Payload<'a>),
    State(HostState),
}

impl Decoder {
    pub fn new(asks_for_rebirths: bool) -> Self {
        Self { births: Births::default(), partial: Vec::new(), asks_for_rebirths }
    }

    /// Takes the part of a message that starts at `offset`, and says whether that was the last.
    /// Without an output the message is not printed, but a birth is still learned.
    pub fn take(
        &mut self,
        part: &Message<'_>,
        (offset, total): (u32, u32),
        output: Option<&mut Output>,
        client: &mut Handle<'_>,
    ) -> bool {
        if part.payload.len() == total as usize {
            self.take_whole(part, Some(part.payload), output, client);
            return true;
        }
        // A link can drop in the middle of a message.
        self.partial.truncate(offset as usize);
        if total <= LARGEST {
            self.partial.extend_from_slice(part.payload);
        }
        let is_last = offset as usize + part.payload.len() == total as usize;
        if is_last {
            let whole = std::mem::take(&mut self.partial);
            self.take_whole(part, (total <= LARGEST).then_some(&whole), output, client);
        }
        is_last
    }

    /// Notes a message that could not be received.
    pub fn miss(&mut self, name: &[u8]) {
        if let Some(topic) = topic_of(name).filter(|topic| topic.verb == Verb::Birth) {
            self.births.forget(&topic);
        }
    }

    /// Notes a new connection. No session keeps a birth, which is QoS 0, so any may have been missed.
    pub fn start_afresh(&mut self) {
        if self.births.forget_all() {
            say("births may have been missed, so aliases are unknown until the next ones");
        }
    }

    fn take_whole(
        &mut self,
        message: &Message<'_>,
        bytes: Option<&[u8]>,
        output: Option<&mut Output>,
        client: &mut Handle<'_>,
    ) {
        let name = message.topic.as_bytes();
        let contents = read(name, bytes);
        match &contents {
            Ok(Contents::Metrics(topic, payload)) if topic.verb == Verb::Birth => {
                // A broker's copies come in any order, so a node's says nothing of its devices'.
                if !message.retain && !name.starts_with(CERTIFICATES) {
                    self.births.forget(topic);
                }
                self.births.learn(topic, payload);
            }
            Ok(_) => {}
            Err(_) => self.miss(name),
        }
        let Some(output) = output else { return };
        match contents {
            Ok(Contents::Metrics(topic, payload)) => {
                let (catalog, mut lacks_birth) = (self.births.catalog(&topic), false);
                output.print_line(message, |writer| {
                    lacks_birth = Line::new(writer).metrics(message, &payload, catalog)?;
                    Ok(())
                });
                if lacks_birth && topic.verb == Verb::Data && !message.retain {
                    self.want_birth(&topic, client);
                }
            }
            Ok(Contents::State(state)) => {
                output.print_line(message, |writer| Line::new(writer).state(message, state));
            }
            Err(cause) => {
                say(format_args!("cannot decode the message on {:?}: {cause}", message.topic));
                output
                    .print_line(message, |writer| Line::new(writer).error(message, &cause, bytes));
            }
        }
    }

    fn want_birth(&mut self, topic: &Topic<'_>, client: &mut Handle<'_>) {
        if !self.births.is_time_to_ask(topic) {
            return;
        }
        let remedy = match self.asks_for_rebirths.then(|| ask_for_rebirth(topic, client)) {
            Some(Ok(())) => "asking it for a rebirth".to_owned(),
            Some(Err(error)) => format!("cannot ask it for a rebirth: {}", clause(error)),
            None => {
                "check that -t takes in its births, and wait for one or use --rebirth".to_owned()
            }
        };
        let node = births::name_of(topic);
        say(format_args!("no birth has explained the data of {node:?}; {remedy}"));
    }
}

fn topic_of(name: &[u8]) -> Option<Topic<'_>> {
    Topic::read(name.strip_prefix(CERTIFICATES).unwrap_or(name))
}

/// Checks all of a message, so that no line is begun that cannot be ended.
fn read<'a>(name: &'a [u8], bytes: Option<&'a [u8]>) -> Result<Contents<'a>, String> {
    let bytes = bytes.ok_or_else(|| format!("it is larger than {} MiB", LARGEST >> 20))?;
    if let Some(topic) = topic_of(name) {
        let payload = Payload::read(bytes).map_err(clause)?;
        payload.metrics().try_for_each(|metric| metric.map(drop)).map_err(clause)?;
        Ok(Contents::Metrics(topic, payload))
    } else if Topic::host(name).is_some() {
        HostState::read(bytes).map(Contents::State).map_err(clause)
    } else {
        Err("its topic is not one of Sparkplug B 3.0".to_owned())
    }
}

/// [operational-behavior-data-commands-ncmd-rebirth-name]
fn ask_for_rebirth(about: &Topic<'_>, client: &mut Handle<'_>) -> Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).context("the clock is not set")?;
    let (now_ms, mut room) = (now.as_millis() as u64, [0; 64]);
    let request =
        Metric { timestamp_ms: Some(now_ms), ..Metric::new("Node Control/Rebirth", true) };
    let mut payload = PayloadWriter::new(&mut room);
    payload.timestamp(now_ms).metric(&request);

    let mut name = vec![0; Topic::OVERHEAD + about.group.len() + about.node.len()];
    let name = Topic { verb: Verb::Command, device: &[], ..*about }.write(&mut name)?;
    client.publish_series(Publication::new(name, payload.finish()?, QoS::AtMostOnce))?;
    Ok(())
}
