//! Events, as owned values.

use rungmq::{
    Event, Fault, Message, Outcome, ReasonCode, SubscriptionId, SubscriptionStatus, Ticket,
};

use super::Letter;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Told {
    Message(Letter),
    Chunk { part: Letter, offset: u32, total: u32 },
    Skipped(String, u32),
    Concluded(Ticket, Outcome, ReasonCode),
    Subscription(SubscriptionId, SubscriptionStatus),
    BeforeConnect(usize),
    Connected { session_present: bool },
    Disconnected(Fault, ReasonCode),
    Challenge(Vec<u8>),
    Reauthenticated(Vec<u8>),
    PayloadWanted(u32),
    Finished { unconfirmed: u32 },
}

impl From<Event<'_>> for Told {
    fn from(event: Event<'_>) -> Self {
        match event {
            Event::Message(message) => Self::Message(letter(message)),
            Event::Chunk { message, offset, total } => {
                Self::Chunk { part: letter(message), offset, total }
            }
            Event::Skipped(it) => Self::Skipped(String::from_utf8_lossy(it.topic).into(), it.size),
            Event::Concluded(it) => Self::Concluded(it.ticket, it.outcome, it.reason),
            Event::Subscription { id, status, .. } => Self::Subscription(id, status),
            Event::BeforeConnect { broker } => Self::BeforeConnect(broker),
            Event::Connected { session_present, .. } => Self::Connected { session_present },
            Event::Disconnected { fault, reason, .. } => Self::Disconnected(fault, reason),
            Event::Challenge(data) => Self::Challenge(data.into()),
            Event::Reauthenticated(data) => Self::Reauthenticated(data.into()),
            Event::PayloadWanted { offset, .. } => Self::PayloadWanted(offset),
            Event::Finished { unconfirmed } => Self::Finished { unconfirmed },
            other => panic!("the rig does not know {other:?}"),
        }
    }
}

fn letter(message: Message<'_>) -> Letter {
    Letter {
        retain: message.retain,
        dup: message.dup,
        properties: message.properties.as_bytes().into(),
        ..Letter::new(message.topic.as_str(), message.payload, message.qos, 0)
    }
}
