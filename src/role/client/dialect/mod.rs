//! All that the client does differently in the two versions, as one table of functions for each.
//!
//! A program refers only to the tables that it chooses, so the linker drops the other version.

mod authentication;
mod v311;
mod v5;

use core::num::NonZeroU16;

use super::line::Line;
use super::receiver::{Incoming, Receiver};
use super::status::Failure;
use super::{Error, Event, Handle, SetupError};
use crate::engine::{Capabilities, Clock, InboundAliases, Outbox, Outcome, Queue, Record, Slot};
use crate::protocol::properties::Place;
use crate::protocol::wire::copy_run;
use crate::protocol::{
    Ack, ConnAck, DecodeError, Delivery, EncodeError, Next, Notice, PacketId, PacketType,
    Properties, Publish, Request, SubAck, TopicFilter, TopicName, Version,
};
use crate::tuning::hot;

/// The version of MQTT that a client speaks.
#[derive(Clone, Copy)]
pub struct Protocol {
    pub(super) first: &'static Dialect,
    pub(super) fallback: Option<&'static Dialect>,
}

impl Protocol {
    /// MQTT 3.1.1.
    pub const V311: Self = Self { first: &v311::DIALECT, fallback: None };
    /// MQTT 5.0.
    pub const V5: Self = Self { first: &v5::DIALECT, fallback: None };
    /// MQTT 5.0, and 3.1.1 with a broker that refuses that or closes the link on it. What 3.1.1
    /// cannot carry is then refused by name.
    pub const V5_OR_V311: Self = Self { first: &v5::DIALECT, fallback: Some(&v311::DIALECT) };
}

type Encoded = Result<usize, EncodeError>;

pub struct Dialect {
    pub version: Version,

    /// Checks properties that the program wants sent, and says whether they hold a Subscription
    /// Identifier.
    pub check_properties: fn(Properties<'_>, Place) -> Result<bool, Error>,
    /// Stores the program's properties for CONNECT, and its Authentication Method.
    pub set_properties: fn(&mut Handle<'_>, Properties<'_>, Option<&str>) -> Result<(), SetupError>,

    /// Writes CONNECT into the empty outbox, without committing it.
    pub write_connect: fn(&mut Handle<'_>, &Receiver<'_>) -> Encoded,
    pub read_connack: for<'a> fn(&mut Handle<'_>, &'a [u8]) -> Result<Welcome<'a>, Failure>,
    pub read_disconnect: for<'a> fn(&mut Handle<'_>, &'a [u8]) -> Result<Notice<'a>, Failure>,
    /// Appends the DISCONNECT with which the client takes leave.
    pub write_farewell: fn(&mut Line<'_>, &Notice<'_>) -> Result<(), EncodeError>,
    pub read_auth: for<'a> fn(&mut Handle<'_>, &'a [u8]) -> Result<Event<'a>, Failure>,
    /// Sends any AUTH that is due, and judges the time that authentication takes.
    pub authenticate: fn(&mut Handle<'_>) -> Result<(), Failure>,

    /// Appends a PUBLISH that has been checked, and for which the outbox has room, with as much
    /// payload as the record holds. The last argument is DUP.
    pub write_publish: fn(&mut Line<'_>, &Record<'_>, Delivery, bool),
    pub read_publish:
        for<'a> fn(u8, &'a [u8], &'a mut InboundAliases<'_>) -> Result<Incoming<'a>, DecodeError>,
    /// Takes the time that a message has waited off its expiry.
    pub count_down: fn(&mut Queue<'_>, Slot, &Clock) -> Result<(), Outcome>,

    pub decode_ack: fn(PacketType, &[u8]) -> Result<Ack<'_>, DecodeError>,
    pub decode_suback: fn(PacketType, &[u8]) -> Result<SubAck<'_>, DecodeError>,
    pub encode_subscribe: fn(PacketId, Properties<'_>, Next<'_, Request<'_>>, &mut [u8]) -> Encoded,
    pub encode_unsubscribe:
        fn(PacketId, Properties<'_>, Next<'_, TopicFilter<'_>>, &mut [u8]) -> Encoded,
    pub encode_notice: fn(PacketType, &Notice<'_>, &mut [u8]) -> Encoded,
}

/// A CONNACK, and the terms that follow from it.
pub struct Welcome<'a> {
    pub connack: ConnAck<'a>,
    pub capabilities: Capabilities,
    pub keep_alive_s: u16,
    pub session_expiry_s: u32,
    pub qos2_in_flight: u16,
}

impl<'a> Welcome<'a> {
    /// The terms that the client asked for or expected.
    fn as_asked(handle: &mut Handle<'_>, connack: ConnAck<'a>) -> Self {
        Self {
            connack,
            capabilities: handle.line.expected(handle.line.dialect),
            keep_alive_s: handle.connection.keep_alive_s,
            session_expiry_s: handle.connection.session_expiry_s,
            qos2_in_flight: handle.line.declared.qos2_in_flight,
        }
    }
}

#[apply(hot)]
fn append_publish(
    encode: impl Fn(&Publish<'_>, Option<NonZeroU16>, u32, &mut [u8]) -> Encoded,
    outbox: &mut Outbox<'_>,
    record: &Record<'_>,
    (topic, alias): (Option<TopicName<'_>>, Option<NonZeroU16>),
    delivery: Delivery,
    dup: bool,
) {
    let publish =
        Publish { topic, delivery, dup, retain: record.retain, properties: record.properties };
    let room = outbox.room();
    if let Ok(head) = encode(&publish, alias, record.payload_len, room)
        && room.get_mut(head..).and_then(|room| copy_run(room, record.payload)).is_some()
    {
        outbox.commit(head + record.payload.len());
    }
}

#[inline]
fn incoming<'a>(topic: TopicName<'a>, publish: Publish<'a>, payload: &'a [u8]) -> Incoming<'a> {
    let Publish { delivery, dup, retain, properties, .. } = publish;
    Incoming { topic, payload, properties, delivery, retain, dup }
}
