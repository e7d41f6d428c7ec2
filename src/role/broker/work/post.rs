//! A message on its way in, and why it may be refused.

use crate::engine::store::{Backend, Id};
use crate::protocol::{QoS, TopicName};
use crate::role::broker::Error;
use crate::role::broker::state::messages::{Draft, Messages, Stored};
use crate::role::broker::state::sessions::Session;
use crate::tuning::hot;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// A message whose publisher can be told of a refusal, unless it has QoS 0.
    Published(&'a Draft<'a>),
    /// It passes over receivers that are full.
    Will(Id<Stored>),
}

#[derive(Clone, Copy)]
pub struct Post<'a> {
    pub source: Source<'a>,
    pub author: Id<Session>,
    pub qos: QoS,
    pub retain: bool,
}

impl Post<'_> {
    #[apply(hot)]
    pub fn content<'s, B: Backend>(
        &'s self,
        messages: &'s Messages<B>,
    ) -> (TopicName<'s>, &'s [u8]) {
        match self.source {
            Source::Published(draft) => (draft.topic, draft.payload),
            Source::Will(id) => (messages.get(id, 0).topic, messages.get(id, 0).payload),
        }
    }

    #[inline]
    pub fn manner(&self) -> (Id<Session>, QoS, bool) {
        (self.author, self.qos, self.retain)
    }

    #[inline]
    pub fn can_be_refused(&self) -> bool {
        self.qos != QoS::AtMostOnce && matches!(self.source, Source::Published(_))
    }
}

#[derive(Clone, Copy)]
pub struct Refusal {
    pub error: Error,
    /// The receiver that is full, or holds the most of what is.
    pub full: Option<Id<Session>>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, full: None }
    }
}
