//! An event of C's, turned back into the client's.

use core::num::NonZeroU32;

use crate::ffi::arguments::{reference, slice};
use crate::ffi::event::{rungmq_event, rungmq_event_kind};
use crate::protocol::{Properties, TopicName};
use crate::{Conclusion, Error, Event, Message, QoS, ReasonCode, Skipped, SubscriptionId, Ticket};

/// What a node or a host can use of an event. Neither reads a QoS, a reason or properties.
#[inline]
pub unsafe fn restore<'a>(event: *const rungmq_event) -> Result<Option<Event<'a>>, Error> {
    use rungmq_event_kind::*;
    let (qos, reason, properties) = (QoS::AtMostOnce, ReasonCode::SUCCESS, Properties::NONE);
    // SAFETY: the caller's contract. The event's kind says which member holds.
    unsafe {
        let rungmq_event { kind, r#as: details } = reference(event)?;
        Ok(Some(match kind {
            RUNGMQ_EVENT_MESSAGE => {
                let it = &details.message;
                Event::Message(Message {
                    topic: TopicName::trusted(slice(it.topic.cast(), it.topic_len)?),
                    payload: slice(it.payload, it.payload_len)?,
                    properties,
                    qos,
                    retain: it.retain,
                    dup: false,
                    topic_id: None,
                })
            }
            RUNGMQ_EVENT_CHUNK if details.message.offset > 0 => return Ok(None),
            // Either is too long, and both structs start with the topic.
            RUNGMQ_EVENT_CHUNK | RUNGMQ_EVENT_SKIPPED => {
                let topic = slice(details.skipped.topic.cast(), details.skipped.topic_len)?;
                Event::Skipped(Skipped { topic, size: 0, qos })
            }
            RUNGMQ_EVENT_CONCLUDED => {
                let it = &details.conclusion;
                let ticket = Ticket(NonZeroU32::new(it.ticket).ok_or(Error::InvalidArgument)?);
                Event::Concluded(Conclusion { ticket, outcome: it.outcome, reason, properties })
            }
            RUNGMQ_EVENT_SUBSCRIPTION => {
                let it = &details.subscription;
                Event::Subscription { id: SubscriptionId(it.id), status: it.status, reason }
            }
            RUNGMQ_EVENT_BEFORE_CONNECT => Event::BeforeConnect { broker: details.broker.into() },
            RUNGMQ_EVENT_CONNECTED => Event::Connected { session_present: false, properties },
            RUNGMQ_EVENT_DISCONNECTED => {
                Event::Disconnected { fault: details.disconnected.fault, reason, properties }
            }
            _ => return Ok(None),
        }))
    }
}
