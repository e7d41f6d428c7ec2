//! What a poll reports.

use core::ops::ControlFlow;

use super::status::Failure;
use super::{Fault, Handle, SubscriptionId, SubscriptionStatus};
use crate::engine::{Outcome, Ticket, TopicId};
use crate::protocol::{Properties, QoS, ReasonCode, TopicName};
use crate::tuning::hot;

/// Something that happened during a poll. The handler may call anything on its
/// [`Handle`]; that leaves the event's bytes as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A whole message. Its acknowledgement goes out after the handler has returned.
    Message(Message<'a>),
    /// The next part of a message larger than the receive buffer, which is acknowledged after its
    /// last part. If the link drops first, any redelivery starts again at offset 0.
    Chunk {
        /// The message, with only this part as its payload.
        message: Message<'a>,
        /// Where the part starts.
        offset: u32,
        /// The length of the whole payload.
        total: u32,
    },
    /// A message was too large to deliver. It has been acknowledged, and the link stays up.
    Skipped(Skipped<'a>),
    /// The one conclusion of a publish that has a ticket.
    Concluded(Conclusion<'a>),
    /// A subscription has been answered, or given up.
    Subscription {
        /// Which one.
        id: SubscriptionId,
        /// Its new status.
        status: SubscriptionStatus,
        /// The broker's code, which is the QoS if it was granted.
        reason: ReasonCode,
    },
    /// An attempt to connect is about to start. This is the moment for fresh credentials, a new
    /// Will or the first step of enhanced authentication, or to
    /// [`postpone`](Handle::postpone) the attempt.
    BeforeConnect {
        /// The place of the broker in the configured list.
        broker: usize,
    },
    /// The broker has accepted the connection.
    Connected {
        /// Whether it had kept the session.
        session_present: bool,
        /// The properties of its CONNACK, with any last Authentication Data.
        properties: Properties<'a>,
    },
    /// A connection, or an attempt at one, has ended.
    Disconnected {
        /// Why; [`Fault::None`] if the program asked for it.
        fault: Fault,
        /// The code that either side gave, if any.
        reason: ReasonCode,
        /// The properties of the broker's CONNACK or DISCONNECT.
        properties: Properties<'a>,
    },
    /// The broker's next step of enhanced authentication. Answer, now or later, with
    /// [`authenticate`](Handle::authenticate).
    Challenge(&'a [u8]),
    /// A re-authentication has succeeded, with the broker's last Authentication Data.
    Reauthenticated(&'a [u8]),
    /// A streamed payload is being sent. [`supply`](Handle::supply) up to `len` bytes of
    /// it, or none to be asked again at the next poll.
    PayloadWanted {
        /// The publish that it belongs to.
        ticket: Ticket,
        /// Where in the payload the bytes start.
        offset: u32,
        /// The most that can be taken now.
        len: usize,
    },
    /// A [`finish`](Handle::finish) or [`disconnect`](Handle::disconnect) is over,
    /// and the link is closed.
    Finished {
        /// How many messages are left [`unconfirmed`](Handle::unconfirmed). With none, it
        /// is safe to sleep: every message has concluded, though not each need have done so well.
        unconfirmed: u32,
    },
}

/// A received message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// Its topic, with any alias resolved.
    pub topic: TopicName<'a>,
    /// Its payload.
    pub payload: &'a [u8],
    /// Its properties.
    pub properties: Properties<'a>,
    /// The QoS at which it came.
    pub qos: QoS,
    /// Whether it is a retained message, and so may be old.
    pub retain: bool,
    /// Whether the broker may have sent it before.
    pub dup: bool,
    /// Its topic's number, if that is registered.
    pub topic_id: Option<TopicId>,
}

/// What is known of a message that was too large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skipped<'a> {
    /// Its topic, or the start of one that is itself too long for the receive buffer.
    pub topic: &'a [u8],
    /// The length of its payload, with its properties if those did not fit either.
    pub size: u32,
    /// The QoS at which it came.
    pub qos: QoS,
}

/// How a publish ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conclusion<'a> {
    /// The ticket that the publish returned.
    pub ticket: Ticket,
    /// What became of it.
    pub outcome: Outcome,
    /// The broker's code, if it gave one.
    pub reason: ReasonCode,
    /// The properties of the broker's last acknowledgement.
    pub properties: Properties<'a>,
}

/// What one step of a poll brings: an event, nothing to tell, or the end of the link.
pub(super) type Step<'a> = Result<Option<Event<'a>>, Failure>;

/// Takes an event, and says whether the poll goes on.
pub(crate) trait Handler<'m> {
    fn handle(&mut self, event: &Event<'_>, handle: &mut Handle<'m>) -> ControlFlow<()>;
}

impl<'m, F: FnMut(Event<'_>, &mut Handle<'m>) -> ControlFlow<()>> Handler<'m> for F {
    #[apply(hot)]
    fn handle(&mut self, event: &Event<'_>, handle: &mut Handle<'m>) -> ControlFlow<()> {
        self(*event, handle)
    }
}
