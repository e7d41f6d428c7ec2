//! What the Sparkplug blocks and their session tell each other.
//!
//! A node or a host owns the Will, which goes in CONNECT. So its block lays a [`Claim`] on the desk,
//! and the connection makes a new session for each claim, as for any other change of its inputs.

use super::ErrorId;
use super::form::{self, Form};
use super::pins::Time;
use crate::app::Kind;
use crate::app::sparkplug::{HostStatus, NodeStatus, Quality};

/// The texts of a node or a host.
pub const GROUP: usize = 0;
pub const ID: usize = 1;
pub const PRIMARY: usize = 2;
/// Those of a metric.
pub const UNIT: usize = 0;
pub const DEVICE: usize = 1;
pub const METRIC: usize = 2;
pub const COMMAND: usize = 3;
/// A watch or a write has a group, a node, a device and a name. Each has any value that is text last.
pub const TEXT: usize = form::BODY;

/// The inputs of an SPB_NODE or an SPB_HOST.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Application<'a> {
    /// Whether it is the latter.
    pub is_host: bool,
    /// ALIASES.
    pub uses_aliases: bool,
    /// The bdSeq of the first connection.
    pub bd_seq: u8,
    /// GROUP; NODE or HOST_ID; and PRIMARY_HOST.
    pub ids: [&'a [u8]; 3],
}

/// Which form has the Will of a connection: a slot from 1, under the low half of its generation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Claim(pub(super) u32);

impl Claim {
    pub(super) fn of(slot: u16, form: &Form<'_>) -> Self {
        Self(form.generation << 16 | u32::from(slot.wrapping_add(1)))
    }

    /// Without a claim, it is past the last slot.
    pub(super) fn slot(self) -> u16 {
        (self.0 as u16).wrapping_sub(1)
    }
}

#[derive(Clone, Copy)]
pub enum Job {
    Head(Head),
    Metric(Metric),
    Watch(Watch),
    /// The type and any number of a command, which goes as the form's letter.
    Write(Kind, u64),
}

/// A node or a host.
#[derive(Clone, Copy)]
pub struct Head {
    pub uses_aliases: bool,
    pub wants_rebirth: bool,
    /// Why the session that was made for it cannot run it.
    pub failure: Option<ErrorId>,
    pub report: Report,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Report {
    Node(Option<NodeStatus>),
    Host(Option<HostStatus>),
}

#[derive(Clone, Copy)]
pub struct Metric {
    pub kind: Kind,
    pub is_writable: bool,
    /// The most bytes of a value that is text.
    pub capacity: u8,
    pub deadband: u64,
    pub min_gap: Time,
    /// The value, unless that is text.
    pub number: u64,
    pub signs: Signs,
    /// Why the pins give no value.
    pub fault: Option<ErrorId>,
    /// What the session has yet to take.
    pub has_new_pace: bool,
    pub has_new_value: bool,

    /// Whether the node has it, and can reach its device.
    pub is_listed: bool,
    /// The last command, unless that is text.
    pub command: u64,
    pub has_command: bool,
    pub has_new_command: bool,
    pub rejected: u32,
    /// Why the last command gave no value.
    pub rejection: Option<ErrorId>,
}

/// What the program says of a value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Signs {
    pub is_bad: bool,
    pub is_stale: bool,
    pub is_unreachable: bool,
}

#[derive(Clone, Copy)]
pub struct Watch {
    pub kind: Kind,
    /// The most bytes of a value that is text.
    pub capacity: u16,

    pub quality: Quality,
    /// The last good value, unless that is text.
    pub number: u64,
    pub has_value: bool,
    pub is_new: bool,
    /// Why the metric gives none now.
    pub rejection: Option<ErrorId>,
}

/// The node or the host that a form asks for, unless it is no longer that of the claim.
pub fn application<'a>(claim: Claim, form: &'a Form<'_>, bd_seq: u8) -> Option<Application<'a>> {
    let form::Job::Sparkplug(Job::Head(head)) = &form.job else { return None };
    (Claim::of(claim.slot(), form) == claim).then(|| Application {
        is_host: matches!(head.report, Report::Host(_)),
        uses_aliases: head.uses_aliases,
        bd_seq,
        ids: [GROUP, ID, PRIMARY].map(|text| form.texts.get(text)),
    })
}
