//! Sparkplug B 3.0, on a client of either MQTT version.
//!
//! | Part | Its job |
//! |---|---|
//! | [`Node`] | An edge node and its devices: births, deaths, data and commands |
//! | [`History`] | Keeps a node's samples in a spool, and replays those that may not have arrived |
//! | [`Host`] | A host application: its STATE, the table of what is online, and writes |
//! | [`Payload`], [`PayloadWriter`] | A payload, read in place or written into a buffer |
//! | [`Topic`], [`HostState`] | The namespace, and what a STATE message says |
//!
//! A comment in brackets names a statement of the specification, without its `tck-id-`.

mod flaw;
mod host;
mod node;
mod outlet;
mod payload;
mod state;
mod topic;
mod wall_clock;

pub use flaw::Flaw;
pub use host::{Host, HostConfig, HostLimits, HostPhase, HostStatus, Item, ItemId, Notice, Role};
pub use node::{
    Definition, DeviceId, History, HistoryConfig, HistoryStatus, MetricId, Node, NodeConfig,
    NodeLimits, NodePhase, NodeStatus, PrimaryHost, Sample,
};
pub use payload::{
    ArrayWriter, Column, DataSet, DataSetWriter, DataType, Datum, MAX_DEPTH, MetaData, Metric,
    Payload, PayloadWriter, PropertySet, PropertyWriter, Quality, Row, Template, TemplateWriter,
};
pub use state::HostState;
pub(crate) use topic::check_id;
pub use topic::{Topic, Verb};

use crate::{Error, Event, Handle, SubscriptionStatus};

/// The metric that pairs a death with its birth.
const BD_SEQ: &str = "bdSeq";
/// The metric by which a host asks for the births again.
const REBIRTH: &str = "Node Control/Rebirth";

/// Checks that a client can carry a node or a host [principles-persistence-clean-session-50]. One
/// that is connected has done so without the Will, and one that has a Will would lose it.
fn check_client(client: &Handle<'_>) -> Result<(), Error> {
    match client.is_between_attempts() && !client.has_will() {
        _ if !client.has_clean_sessions() => Err(Error::SessionNotClean),
        false => Err(Error::NotNow),
        true => Ok(()),
    }
}

/// Whether a filter will bring nothing: it has failed, or the program has withdrawn it.
fn is_deaf(status: SubscriptionStatus) -> bool {
    status != SubscriptionStatus::Pending && !status.is_granted()
}

/// The payload of a message, if it is whole and live.
type Contents<'a> = Result<&'a [u8], Flaw>;

/// The topic and the contents of the message that an event brings.
fn message_of<'a>(event: &Event<'a>) -> Option<(&'a [u8], Contents<'a>)> {
    Some(match *event {
        Event::Message(message) if message.retain => {
            (message.topic.as_bytes(), Err(Flaw::Retained))
        }
        Event::Message(message) => (message.topic.as_bytes(), Ok(message.payload)),
        Event::Chunk { message, offset: 0, .. } => (message.topic.as_bytes(), Err(Flaw::TooLong)),
        Event::Skipped(skipped) => (skipped.topic, Err(Flaw::TooLong)),
        _ => return None,
    })
}
