//! A message that the program wants sent.

use super::Error;
use crate::engine::{Record, Registry, Ticket, TopicId};
use crate::protocol::{Properties, QoS, TopicName};
use crate::tuning::hot;

/// Where a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic<'a> {
    /// A name, checked at each publish.
    Name(&'a [u8]),
    /// A topic that was checked when it was registered.
    Registered(TopicId),
}

impl<'a> Topic<'a> {
    /// Its checked name, and its number if it has one.
    #[apply(hot)]
    pub(super) fn resolve(
        self,
        topics: Option<&'a Registry<'_>>,
    ) -> Result<(TopicName<'a>, Option<TopicId>), Error> {
        match self {
            Self::Name(name) => Ok((TopicName::new(name).map_err(|_| Error::InvalidTopic)?, None)),
            Self::Registered(id) => {
                Ok((topics.and_then(|it| it.name(id)).ok_or(Error::NotFound)?, Some(id)))
            }
        }
    }
}

impl<'a, B: AsRef<[u8]> + ?Sized> From<&'a B> for Topic<'a> {
    fn from(name: &'a B) -> Self {
        Self::Name(name.as_ref())
    }
}

impl From<TopicId> for Topic<'_> {
    fn from(id: TopicId) -> Self {
        Self::Registered(id)
    }
}

/// What a message holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload<'a> {
    /// Bytes, which are copied.
    Bytes(&'a [u8]),
    /// This many bytes, which [`Event::PayloadWanted`](super::Event::PayloadWanted) asks for
    /// while they are sent, and again if they are replayed.
    Streamed(u32),
}

impl<'a, B: AsRef<[u8]> + ?Sized> From<&'a B> for Payload<'a> {
    fn from(bytes: &'a B) -> Self {
        Self::Bytes(bytes.as_ref())
    }
}

/// A message to publish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Publication<'a> {
    /// Its topic.
    pub topic: Topic<'a>,
    /// Its payload.
    pub payload: Payload<'a>,
    /// Its QoS.
    pub qos: QoS,
    /// Whether the broker keeps it for later subscribers.
    pub retain: bool,
    /// Its properties. Topic Aliases are the client's own business.
    pub properties: Properties<'a>,
}

impl<'a> Publication<'a> {
    /// A message that is not retained and has no properties.
    #[inline]
    pub fn new(topic: impl Into<Topic<'a>>, payload: impl Into<Payload<'a>>, qos: QoS) -> Self {
        let (topic, payload) = (topic.into(), payload.into());
        Self { topic, payload, qos, retain: false, properties: Properties::NONE }
    }

    /// The same message, retained.
    #[must_use]
    pub const fn retained(self) -> Self {
        Self { retain: true, ..self }
    }

    /// The same message, with properties.
    #[must_use]
    pub const fn with_properties(self, properties: Properties<'a>) -> Self {
        Self { properties, ..self }
    }
}

impl<'a> From<Record<'a>> for Publication<'a> {
    fn from(record: Record<'a>) -> Self {
        let Record { topic, properties, qos, retain, .. } = record;
        let payload = match record.is_streamed() {
            true => Payload::Streamed(record.payload_len),
            false => Payload::Bytes(record.payload),
        };
        Self { topic: Topic::Name(topic.as_bytes()), payload, qos, retain, properties }
    }
}

/// Whether a message replaces one to the same topic that is still waiting for the link.
///
/// Only the topic's very last waiting message is replaced, in its place, and only if it was
/// published on the same terms, with the same QoS and RETAIN flag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Supersede {
    /// Where that breaks no promise: at QoS 0, or if it is retained.
    #[default]
    WhereSafe,
    /// Always: only the latest value matters.
    Always,
    /// Never: each message is part of a series.
    Never,
}

impl Supersede {
    #[inline]
    pub(super) fn applies_to(self, record: &Record<'_>) -> bool {
        match self {
            _ if record.is_streamed() => false,
            Self::WhereSafe => record.qos == QoS::AtMostOnce || record.retain,
            Self::Always => true,
            Self::Never => false,
        }
    }
}

/// A message that has been accepted and has not concluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unconfirmed<'a> {
    /// The message, ready to be saved and published again.
    pub publication: Publication<'a>,
    /// Its ticket, if it has one.
    pub ticket: Option<Ticket>,
    /// Whether it has been sent, so that the broker may have it already.
    pub was_sent: bool,
}
