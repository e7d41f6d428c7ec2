//! One accepted publish: what it carries, and how it ends.

use core::num::NonZeroU32;

use super::{Instant, Span, TopicId};
use crate::protocol::wire::{MAX_HEADER_LEN, wire_len};
use crate::protocol::{PacketId, Properties, QoS, ReasonCode, TopicName};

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

    /// The bytes that it takes in a queue.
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

/// The place of an operation in a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub u16);

/// cbindgen:ignore
impl Slot {
    /// Past the end of every queue.
    pub const NONE: Self = Self(u16::MAX);

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0.into()
    }
}

/// The state of one operation.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// The uptime at which it, or the one that it superseded, took its place in the queue.
    pub queued_at: u64,
    /// How many milliseconds after that its own message was accepted.
    pub renewed_after: u32,
    /// When it was last sent.
    pub sent_at: Instant,
    /// Who is told how it ends.
    pub label: Label,
    /// Given at its first transmission.
    pub packet_id: Option<PacketId>,
    /// How often the peer closed the link while this was the oldest packet unanswered.
    pub strikes: u8,
    /// The peer's reason code so far.
    pub reason: ReasonCode,
    /// How it ended, once it has.
    pub outcome: Outcome,
    /// Its QoS.
    pub qos: QoS,
    pub(super) retain: bool,
    pub(super) is_streamed: bool,
    /// The hash of its topic, while a newer message could supersede it.
    pub(super) indexed: Option<u16>,
    /// Topic, properties and payload, in that order.
    pub(super) span: Span,
    pub(super) topic_len: u16,
    pub(super) properties_len: u32,
    pub(super) payload_len: u32,
    pub(super) previous: Slot,
    pub(super) next: Slot,
}

impl Operation {
    /// Marks a message whose time is not known yet; see [`Queue::stamp`](super::Queue::stamp).
    pub(super) const UNSTAMPED: u32 = u32::MAX;

    /// Whether it has been accepted since the queue was last stamped.
    #[inline]
    pub fn is_fresh(&self) -> bool {
        self.queued_at == u64::MAX
    }

    pub(super) const BLANK: Self = Self {
        queued_at: u64::MAX,
        renewed_after: Self::UNSTAMPED,
        sent_at: Instant(0),
        label: Label { ticket: None, topic: None },
        packet_id: None,
        strikes: 0,
        reason: ReasonCode::SUCCESS,
        outcome: Outcome::Sent,
        qos: QoS::AtMostOnce,
        retain: false,
        is_streamed: false,
        indexed: None,
        span: Span::EMPTY,
        topic_len: 0,
        properties_len: 0,
        payload_len: 0,
        previous: Slot::NONE,
        next: Slot::NONE,
    };
}
