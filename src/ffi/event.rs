//! Events, as C sees them.

use core::ffi::c_char;

use super::arguments::rungmq_bytes;
use super::publish::rungmq_ticket;
use super::topic::rungmq_topic_id;
use crate::tuning::hot_shared;
use crate::{Event, Fault, Message, Outcome, SubscriptionStatus, Wait};

/// What an event reports, and so which member of its union holds.
#[derive(Clone, Copy)]
#[repr(u8)]
/// cbindgen:rename-all=None
pub enum rungmq_event_kind {
    /// `wait_ms`: rungmq_client_next_event has come to the end of a poll.
    RUNGMQ_EVENT_NONE = 0,
    /// `message`: a whole message. Its acknowledgement goes out at the end of the poll.
    RUNGMQ_EVENT_MESSAGE = 1,
    /// `message`: the next part of a message larger than the receive buffer, which is acknowledged
    /// after its last part. If the link drops first, any redelivery starts again at offset 0.
    RUNGMQ_EVENT_CHUNK = 2,
    /// `skipped`: a message was too large to deliver. It is acknowledged, and the link stays up.
    RUNGMQ_EVENT_SKIPPED = 3,
    /// `conclusion`: the one conclusion of a publish that has a ticket.
    RUNGMQ_EVENT_CONCLUDED = 4,
    /// `subscription`: a subscription has been answered, or given up.
    RUNGMQ_EVENT_SUBSCRIPTION = 5,
    /// `broker`: an attempt to connect is about to start. This is the moment for fresh credentials,
    /// a new Will or the first step of enhanced authentication, or for rungmq_client_postpone.
    RUNGMQ_EVENT_BEFORE_CONNECT = 6,
    /// `connected`: the broker has accepted the connection.
    RUNGMQ_EVENT_CONNECTED = 7,
    /// `disconnected`: a connection, or an attempt at one, has ended.
    RUNGMQ_EVENT_DISCONNECTED = 8,
    /// `data`: the broker's next step of enhanced authentication. Answer, now or later, with
    /// rungmq_client_authenticate.
    RUNGMQ_EVENT_CHALLENGE = 9,
    /// `data`: a re-authentication has succeeded.
    RUNGMQ_EVENT_REAUTHENTICATED = 10,
    /// `wanted`: a streamed payload is being sent. Give some of it to rungmq_client_supply, or none
    /// to be asked again at the next poll.
    RUNGMQ_EVENT_PAYLOAD_WANTED = 11,
    /// `unconfirmed`: a finish or disconnect is over, and the link is closed.
    RUNGMQ_EVENT_FINISHED = 12,
}

/// A received message, or a part of one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_message {
    /// Its topic, with any alias resolved. It does not end in NUL: print it with `%.*s`.
    pub topic: *const c_char,
    /// The length of the topic.
    pub topic_len: usize,
    /// Its payload, or this part of it.
    pub payload: *const u8,
    /// The bytes at `payload`.
    pub payload_len: usize,
    /// Its properties.
    pub properties: rungmq_bytes,
    /// Where in the whole payload these bytes start.
    pub offset: u32,
    /// The length of the whole payload.
    pub total: u32,
    /// Its topic's number if that is registered, or 0.
    pub topic_id: rungmq_topic_id,
    /// The QoS at which it came.
    pub qos: u8,
    /// Whether it is a retained message, and so may be old.
    pub retain: bool,
    /// Whether the broker may have sent it before.
    pub dup: bool,
}

/// What is known of a message that was too large.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_skipped {
    /// Its topic, or the start of one that is itself too long. It does not end in NUL.
    pub topic: *const c_char,
    /// The bytes at `topic`.
    pub topic_len: usize,
    /// The length of its payload, with its properties if those did not fit either.
    pub size: u32,
}

/// How a publish ended.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_conclusion {
    /// The ticket that the publish gave.
    pub ticket: rungmq_ticket,
    /// Whether the message got as far as its QoS promises.
    pub succeeded: bool,
    /// What became of it.
    pub outcome: Outcome,
    /// The broker's code, if it gave one.
    pub reason_code: u8,
    /// The properties of the broker's last acknowledgement.
    pub properties: rungmq_bytes,
}

/// The new status of a subscription.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_subscription_change {
    /// Which one.
    pub id: u16,
    /// Where it stands.
    pub status: SubscriptionStatus,
    /// The broker's code, which is the QoS if it was granted.
    pub reason_code: u8,
}

/// An accepted connection.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_connected {
    /// Whether the broker had kept the session.
    pub session_present: bool,
    /// The properties of its CONNACK, with any last Authentication Data.
    pub properties: rungmq_bytes,
}

/// The end of a connection, or of an attempt at one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_disconnected {
    /// Why; RUNGMQ_FAULT_NONE if the program asked for it.
    pub fault: Fault,
    /// The code that either side gave, or 0.
    pub reason_code: u8,
    /// The properties of the broker's CONNACK or DISCONNECT.
    pub properties: rungmq_bytes,
}

/// The part of a streamed payload that is wanted.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_wanted {
    /// The publish that it belongs to.
    pub ticket: rungmq_ticket,
    /// Where in the payload the bytes start.
    pub offset: u32,
    /// The most that can be taken now.
    pub len: usize,
}

/// The details of an event; see rungmq_event_kind.
#[derive(Clone, Copy)]
#[repr(C)]
pub union rungmq_event_details {
    /// What rungmq_client_poll would have returned.
    pub wait_ms: u32,
    /// A message or a chunk.
    pub message: rungmq_message,
    /// A message that was too large.
    pub skipped: rungmq_skipped,
    /// How a publish ended.
    pub conclusion: rungmq_conclusion,
    /// A subscription's new status.
    pub subscription: rungmq_subscription_change,
    /// The broker about to be called: 0 for the first, and from 1 for the backups.
    pub broker: u8,
    /// An accepted connection.
    pub connected: rungmq_connected,
    /// An ended connection.
    pub disconnected: rungmq_disconnected,
    /// The broker's Authentication Data.
    pub data: rungmq_bytes,
    /// The part of a payload that is wanted.
    pub wanted: rungmq_wanted,
    /// How many messages a finish left unconfirmed. With none, it is safe to sleep: every
    /// message has concluded, though not each need have done so well.
    pub unconfirmed: u32,
}

/// Something that happened during a poll. The bytes that it points to stay valid, whatever else is
/// called on the client, until the handler returns or the client is polled again.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_event {
    /// What happened.
    pub kind: rungmq_event_kind,
    /// The member that `kind` names.
    pub r#as: rungmq_event_details,
}

use rungmq_event_details as Details;
use rungmq_event_kind::*;

impl rungmq_message {
    #[inline]
    fn new(message: &Message<'_>, offset: u32, total: u32) -> Self {
        let Message { topic, payload, properties, qos, retain, dup, topic_id } = *message;
        Self {
            topic: topic.as_bytes().as_ptr().cast(),
            topic_len: topic.as_bytes().len(),
            payload: payload.as_ptr(),
            payload_len: payload.len(),
            properties: properties.as_bytes().into(),
            offset,
            total,
            topic_id: topic_id.map_or(0, |id| id.0.get()),
            qos: qos as u8,
            retain,
            dup,
        }
    }
}

impl rungmq_event {
    /// Becomes this event. Each arm writes only its own member, which takes less flash than
    /// returning the union.
    #[apply(hot_shared)]
    fn set(&mut self, event: &Event<'_>) {
        let details = &mut self.r#as;
        self.kind = match *event {
            Event::Message(ref message) | Event::Chunk { ref message, .. } => {
                let (kind, offset, total) = match *event {
                    Event::Chunk { offset, total, .. } => (RUNGMQ_EVENT_CHUNK, offset, total),
                    _ => (RUNGMQ_EVENT_MESSAGE, 0, message.payload.len() as u32),
                };
                details.message = rungmq_message::new(message, offset, total);
                kind
            }
            Event::Skipped(crate::Skipped { topic, size, .. }) => {
                details.skipped =
                    rungmq_skipped { topic: topic.as_ptr().cast(), topic_len: topic.len(), size };
                RUNGMQ_EVENT_SKIPPED
            }
            Event::Concluded(crate::Conclusion { ticket, outcome, reason, properties }) => {
                details.conclusion = rungmq_conclusion {
                    ticket: ticket.0.get(),
                    succeeded: outcome.is_success(),
                    outcome,
                    reason_code: reason.0,
                    properties: properties.as_bytes().into(),
                };
                RUNGMQ_EVENT_CONCLUDED
            }
            Event::Subscription { id, status, reason } => {
                details.subscription =
                    rungmq_subscription_change { id: id.0, status, reason_code: reason.0 };
                RUNGMQ_EVENT_SUBSCRIPTION
            }
            Event::BeforeConnect { broker } => {
                details.broker = broker as u8;
                RUNGMQ_EVENT_BEFORE_CONNECT
            }
            Event::Connected { session_present, properties } => {
                details.connected =
                    rungmq_connected { session_present, properties: properties.as_bytes().into() };
                RUNGMQ_EVENT_CONNECTED
            }
            Event::Disconnected { fault, reason, properties } => {
                let properties = properties.as_bytes().into();
                details.disconnected =
                    rungmq_disconnected { fault, reason_code: reason.0, properties };
                RUNGMQ_EVENT_DISCONNECTED
            }
            Event::Challenge(data) => {
                details.data = data.into();
                RUNGMQ_EVENT_CHALLENGE
            }
            Event::Reauthenticated(data) => {
                details.data = data.into();
                RUNGMQ_EVENT_REAUTHENTICATED
            }
            Event::PayloadWanted { ticket, offset, len } => {
                details.wanted = rungmq_wanted { ticket: ticket.0.get(), offset, len };
                RUNGMQ_EVENT_PAYLOAD_WANTED
            }
            Event::Finished { unconfirmed } => {
                details.unconfirmed = unconfirmed;
                RUNGMQ_EVENT_FINISHED
            }
        };
    }
}

impl From<&Event<'_>> for rungmq_event {
    #[inline(always)]
    fn from(event: &Event<'_>) -> Self {
        let mut converted = Self::from(Wait(0));
        converted.set(event);
        converted
    }
}

impl From<Wait> for rungmq_event {
    fn from(wait: Wait) -> Self {
        Self { kind: RUNGMQ_EVENT_NONE, r#as: Details { wait_ms: wait.0 } }
    }
}
