//! All that the client does differently in the two versions, as one table of functions for each.
//!
//! A program refers only to the tables that it chooses, so the linker drops the other version.

mod authentication;
mod v311;
mod v5;

pub use self::authentication::authenticate;
pub use self::v5::check_properties;

use super::dialer::{Dialer, Plan};
use super::event::Step;
use super::exchanges::Exchanges;
use super::line::Line;
use super::receiver::{Aliases, Receiver};
use super::status::Failure;
use super::{Config, Error, Handle, Limits};
use crate::engine::{Carver, Outcome, Queue};
use crate::protocol::properties::Place;
use crate::protocol::{
    Ack, ConnAck, DecodeError, EncodeError, Notice, PacketType, Properties, Publish, SubAck,
    TopicFilter, Version,
};

/// The version of MQTT that a client speaks.
#[derive(Clone, Copy)]
pub struct Protocol(pub(super) &'static Versions);

pub struct Versions {
    /// The one against which the program's calls are checked while there is no connection.
    pub first: &'static Dialect,
    pub plan: Plan,
}

impl Protocol {
    /// MQTT 3.1.1.
    pub const V311: Self = Self(&Versions { first: &v311::DIALECT, plan: Dialer::back_off });
    /// MQTT 5.0.
    pub const V5: Self = Self(&Versions { first: &v5::DIALECT, plan: Dialer::back_off });
    /// MQTT 5.0, and 3.1.1 with a broker that refuses that or closes the link on it. What 3.1.1
    /// cannot carry is then refused by name.
    pub const V5_OR_V311: Self = Self(&Versions { first: &v5::DIALECT, plan: Dialer::fall_back });
}

type Decoded<T> = Result<T, DecodeError>;

#[allow(clippy::type_complexity, reason = "each is the signature of one function")]
pub struct Dialect {
    pub version: Version,

    /// Carves and checks what only this version has.
    pub set_up: for<'m> fn(
        &mut Handle<'m>,
        &mut Aliases<'m>,
        &mut Carver<'m>,
        (&Limits, &Config<'_>),
    ) -> Result<(), Error>,
    /// Checks properties that the program wants sent.
    pub check_properties: fn(Properties<'_>, Place) -> Result<(), Error>,
    /// Whether the broker takes this kind of subscription.
    pub offers_filter: fn(&Line<'_>, &(TopicFilter<'_>, Properties<'_>)) -> bool,
    /// The Subscription Identifier that the client gives to it, or 0.
    pub identify: fn(&Line<'_>, &(TopicFilter<'_>, Properties<'_>)) -> u16,

    /// Writes CONNECT into the empty outbox, without committing it, if the version can say it.
    pub write_connect: fn(&mut Handle<'_>, &mut Receiver<'_>) -> Option<usize>,
    /// Reads a CONNACK, and narrows the terms and the capabilities by it.
    pub read_connack:
        for<'a> fn(&mut Handle<'_>, &'a [u8], &mut Terms) -> Result<ConnAck<'a>, Failure>,
    /// Takes a DISCONNECT or an AUTH.
    pub read_notice: for<'a> fn(&mut Handle<'_>, PacketType, &'a [u8]) -> Step<'a>,
    /// Appends a DISCONNECT that says why.
    pub write_disconnect: fn(&mut Line<'_>, &Notice<'_>) -> Result<(), EncodeError>,

    /// Holds the first waiting message to this connection's terms, and takes the time that it has
    /// waited off its expiry.
    pub review: fn(&mut Queue<'_>, &Line<'_>) -> Result<(), Outcome>,
    /// Lets a PUBREL overtake a replay that waits for quota, if one must [MQTT-3.3.4-8].
    pub hasten: fn(&mut Queue<'_>, &mut Exchanges<'_>) -> Option<()>,
    /// Writes a checked PUBLISH up to its payload of this length, and returns the outbox's room
    /// after that.
    pub write_publish: for<'a> fn(&'a mut Line<'_>, &Publish<'_>, u32) -> Option<&'a mut [u8]>,
    /// Reads a PUBLISH, with its topic in place of any alias.
    pub read_publish:
        for<'a> fn(u8, &'a [u8], &'a mut Aliases<'_>) -> Decoded<(Publish<'a>, &'a [u8])>,
    pub decode_ack: fn(PacketType, &[u8]) -> Decoded<Ack<'_>>,
    pub decode_suback: fn(PacketType, &[u8]) -> Decoded<SubAck<'_>>,
}

/// What a connection's CONNACK settles, besides the capabilities.
pub struct Terms {
    pub keep_alive_s: u16,
    pub qos2_in_flight: u16,
    pub is_persistent: bool,
}

/// A message may have been accepted on the terms of another connection, or of none.
fn check_first_waiting(queue: &mut Queue<'_>, line: &Line<'_>) -> Result<(), Outcome> {
    match &queue.record(queue.first_waiting()) {
        Some(record) if !line.is_easy(record) => Ok(line.capabilities.check_publish(record)?),
        _ => Ok(()),
    }
}
