//! What a device's handlers are told.

use crate::protocol::wire::copy_to;
use crate::{Conclusion, Message, Skipped, Ticket};

/// Why a handler is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// A message that matches its filter, or the response to its request.
    Message(Copied<'a>),
    /// The same, but too large for the copy or the receive buffer; with the ticket of any request
    /// that it answers.
    TooLarge(Skipped<'a>, Option<Ticket>),
    /// How its publish ended, or why its request did not get through.
    Concluded(Conclusion<'a>),
    /// Its request got no response in time.
    NoResponse(Ticket),
}

/// A message, with copies that end in NUL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copied<'a> {
    /// The message as it came.
    pub message: Message<'a>,
    /// Its topic, and a NUL.
    pub topic: &'a [u8],
    /// Its payload, and a NUL.
    pub payload: &'a [u8],
    /// The ticket of the request that it answers.
    pub request: Option<Ticket>,
}

impl<'a> Notice<'a> {
    pub(super) fn copy(
        message: Message<'a>,
        request: Option<Ticket>,
        mut room: &'a mut [u8],
    ) -> Self {
        let mut copy = |bytes: &[u8]| {
            let copy = room.split_off_mut(..=bytes.len())?;
            *copy_to(copy, bytes)?.first_mut()? = 0;
            Some(&*copy)
        };
        let (topic, size) = (message.topic.as_bytes(), message.payload.len() as u32);
        match copy(topic).zip(copy(message.payload)) {
            Some((topic, payload)) => Self::Message(Copied { message, topic, payload, request }),
            None => Self::TooLarge(Skipped { topic, size, qos: message.qos }, request),
        }
    }
}
