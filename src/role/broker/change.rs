//! What storage must know, so that a broker can go on after a restart where it stopped.

use crate::protocol::{PacketId, Properties, QoS, Request, Text, TopicFilter, TopicName};

/// A small number for a session, a message or a delivery, each kind on its own. It is used again
/// once its item has gone, and means nothing after a restart.
pub type Key = u32;

/// A message as storage keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptMessage<'a> {
    /// Its topic.
    pub topic: TopicName<'a>,
    /// The properties that pass to its receivers unchanged.
    pub properties: Properties<'a>,
    /// Its payload.
    pub payload: &'a [u8],
    /// The QoS at which it was published.
    pub qos: QoS,
    /// The Client Identifier of its publisher, if it was published to be retained.
    pub author: Text<'a>,
    /// The milliseconds until it expires.
    pub expires_in: Option<u64>,
}

/// A Will as storage keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptWill {
    /// Its message.
    pub message: Key,
    /// Whether that is to be retained.
    pub retain: bool,
    /// The Will Delay Interval.
    pub delay: u32,
    /// The Message Expiry Interval, which starts when it is published.
    pub expiry: Option<u32>,
}

/// One change of what is kept. The changes of one call into the hub must be stored all or none.
///
/// A message is kept for as long as a delivery, a Will or a retained topic refers to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Change<'a> {
    /// A client has connected to a session, which is new unless its key is in use. With an `expiry`
    /// of 0 seconds it is kept only for its Will, which replaces any earlier one.
    Joined {
        session: Key,
        client_id: Text<'a>,
        user: Text<'a>,
        expiry: u32,
        will: Option<KeptWill>,
    },
    /// Its client has gone. It expires in `expiry` seconds, or with `u32::MAX` never.
    Left { session: Key, expiry: u32 },
    /// Its Will has been published or discarded.
    WillGone { session: Key },
    /// It has ended, with all that it held.
    Ended { session: Key },
    /// It has a subscription, in place of any to that filter. `identifier` is 0 if there is none.
    /// If it `owes_replay`, retained messages are still to be sent, until [`Change::Replayed`].
    Subscribed { session: Key, request: Request<'a>, identifier: u32, owes_replay: Option<Key> },
    /// The replay with this key has queued this message, at QoS 1 or 2.
    Passed { replay: Key, message: Key },
    /// The replay with this key is over.
    Replayed { replay: Key },
    /// It no longer has a subscription to this filter.
    Unsubscribed { session: Key, filter: TopicFilter<'a> },
    /// The changes that follow mean this message by this key.
    Stored { message: Key, content: KeptMessage<'a> },
    /// A message is retained, in place of any on its topic.
    Retained { message: Key },
    /// No message is retained on this topic.
    Cleared { topic: TopicName<'a> },
    /// A message joins the end of a session's queue, at QoS 1 or 2, with this RETAIN flag.
    Queued { delivery: Key, session: Key, message: Key, qos: QoS, retain: bool },
    /// A delivery carries this Subscription Identifier, besides any others.
    Tagged { delivery: Key, identifier: u32 },
    /// A delivery has its Packet Identifier. Those that have one come first, in this order.
    Sent { delivery: Key, id: PacketId },
    /// Its PUBREC has come, so it needs its message no longer.
    Released { delivery: Key },
    /// It is over.
    Done { delivery: Key },
    /// A session's client has published a QoS 2 message under this identifier.
    Received { session: Key, id: PacketId },
    /// It has released that identifier.
    Completed { session: Key, id: PacketId },
    /// Nothing has changed, but the bytes that this call gives out, or that answer what it took in,
    /// promise every change so far. They must not leave until those are stored.
    Promised,
}
