//! One accepted publish: what it carries, and how it ends.

use core::num::NonZeroU32;

use super::{Instant, TopicId};
use crate::protocol::wire::{MAX_HEADER_LEN, wire_len};
use crate::protocol::{PacketId, Properties, QoS, TopicName};

/// Names one accepted operation until its conclusion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub NonZeroU32);

/// How an operation ended. Each accepted operation ends exactly once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Outcome {
    /// The broker acknowledged it.
    Acknowledged = 1,
    /// The link took it, which is all that QoS 0 promises.
    Sent = 2,
    /// A newer message on the same topic took its place.
    Superseded = 3,
    /// The broker refused it; the reason code says why.
    Refused = 4,
    /// The broker did not acknowledge it in time; it may have arrived.
    AckTimeout = 5,
    /// The link dropped after it was sent; it may have arrived.
    LinkLost = 6,
    /// The broker lost the session after it was sent; it may have arrived.
    SessionLost = 7,
    /// The connection is MQTT 3.1.1, which has no properties.
    NotInThisVersion = 8,
    /// The broker does not offer its QoS, or retained messages.
    NotOfferedByPeer = 9,
    /// It is larger than the broker takes.
    TooLargeForPeer = 10,
    /// Its Message Expiry Interval passed while it waited.
    Expired = 11,
    /// The broker closed the link each time it was sent.
    ClosesLink = 12,
    /// The program cancelled it, or stopped supplying its payload.
    Cancelled = 13,
}

impl Outcome {
    /// Whether the message got as far as its QoS promises.
    #[inline]
    pub fn is_success(self) -> bool {
        matches!(self, Self::Acknowledged | Self::Sent)
    }
}

/// A message in terms that suit either version and any connection: no Packet Identifier and no
/// Topic Alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// Its topic.
    pub topic: TopicName<'a>,
    /// Its properties.
    pub properties: Properties<'a>,
    /// Its payload, or nothing if that is streamed.
    pub payload: &'a [u8],
    /// The length of the payload, streamed or not.
    pub payload_len: u32,
    /// Its QoS.
    pub qos: QoS,
    /// Whether it is retained.
    pub retain: bool,
}

impl Record<'_> {
    /// The most that a PUBLISH adds: the fixed header, the topic's length, a Packet Identifier,
    /// the Property Length and a Topic Alias.
    pub const OVERHEAD: usize = MAX_HEADER_LEN + 2 + 2 + 4 + 3;

    /// Whether the payload is fetched while it is sent.
    #[inline]
    pub fn is_streamed(&self) -> bool {
        wire_len(self.payload.len()) != self.payload_len
    }

    /// The bytes of its topic and properties.
    #[inline]
    pub fn head_len(&self) -> usize {
        self.topic.as_bytes().len() + self.properties.as_bytes().len()
    }

    /// The bytes of all that it holds.
    #[inline]
    pub fn stored_len(&self) -> usize {
        self.head_len().wrapping_add(self.payload.len())
    }
}

/// Who is told how an operation ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// The caller's ticket, if it asked for one.
    pub ticket: Option<Ticket>,
    /// The registered topic whose state follows it.
    pub topic: Option<TopicId>,
}

/// The place of an operation in a queue, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot(pub u16);

/// cbindgen:ignore
impl Slot {
    /// The place of no operation.
    pub const NONE: Self = Self(0);

    /// This, unless it is [`NONE`](Self::NONE).
    #[inline]
    pub fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// Which of an operation's times are still to be taken; see [`Queue::stamp`](super::Queue::stamp).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Unstamped {
    #[default]
    Neither,
    Touched,
    Both,
}

/// What stands for an operation's payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// The bytes themselves.
    #[default]
    Fixed,
    /// The same, until a newer message takes its place.
    Replaceable,
    /// Four bytes that give the length of a streamed one.
    Streamed,
}

/// The state of one operation. Its bytes are its topic, its properties and its payload.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Operation {
    pub(super) previous: Slot,
    pub(super) next: Slot,
    /// Given at its first transmission.
    pub packet_id: Option<PacketId>,
    /// It is 0 unless the operation is pending.
    pub(super) topic_len: u16,
    /// Its QoS.
    pub qos: QoS,
    pub(super) retain: bool,
    pub(super) form: Form,
    pub(super) unstamped: Unstamped,
    /// How often the peer closed the link while this was the oldest packet unanswered.
    pub strikes: u8,
    /// How it ended, once it has.
    pub outcome: Option<Outcome>,
    /// The era of `queued_at`.
    pub queued_era: u8,
    /// The era of `touched_at`.
    pub touched_era: u8,
    /// When it, or the one that it superseded, took its place in the queue.
    pub queued_at: Instant,
    /// When its own message was accepted, or last sent.
    pub touched_at: Instant,
    pub(super) properties_len: u16,
    /// Who is told how it ends: the two parts of its [`Label`], which has padding.
    pub(super) topic: Option<TopicId>,
    pub(super) ticket: Option<Ticket>,
}

impl Operation {
    /// Who is told how it ends.
    #[inline]
    pub fn label(&self) -> Label {
        Label { ticket: self.ticket, topic: self.topic }
    }

    #[inline]
    pub(super) fn set_label(&mut self, label: Label) {
        (self.ticket, self.topic) = (label.ticket, label.topic);
    }

    #[inline(always)]
    pub(super) fn is_pending(&self) -> bool {
        self.topic_len > 0
    }

    /// Whether it has taken its place since the queue was last stamped.
    #[inline]
    pub fn is_new(&self) -> bool {
        self.unstamped == Unstamped::Both
    }

    /// Whether its own message has been accepted since the queue was last stamped.
    #[inline]
    pub fn is_fresh(&self) -> bool {
        self.unstamped != Unstamped::Neither
    }
}
