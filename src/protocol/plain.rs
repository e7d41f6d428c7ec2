//! The PUBLISH that nearly every message is: one without properties.
//!
//! The versions then differ only in 5.0's Property Length of zero, so one short path serves both.
//! It declines anything else, good or bad, and leaves that to a codec.

use super::wire::{Reader, copy_run, copy_to};
use super::{Delivery, Properties, Publish, TopicName, layout};
use crate::tuning::hot;

/// Decodes a plain PUBLISH, and returns its topic and payload with it. `has_list` says whether the
/// version has properties.
#[apply(hot)]
pub fn decode(
    first: u8,
    body: &[u8],
    has_list: bool,
) -> Option<(TopicName<'_>, Publish<'_>, &[u8])> {
    let (len, rest) = body.split_first_chunk()?;
    let (topic, rest) = rest.split_at_checked(u16::from_be_bytes(*len).into())?;
    let (topic, mut reader) = (TopicName::received(topic).ok()?, Reader::new(rest));
    let Ok(publish) = layout::read_publish_flags(first, &mut reader) else { return None };
    let payload = match reader.rest() {
        payload if !has_list => payload,
        [0, payload @ ..] => payload,
        _ => return None,
    };
    Some((topic, Publish { topic: Some(topic), ..publish }, payload))
}

/// Encodes the first transmission of a PUBLISH without properties, whose size the standard allows,
/// and returns its length.
#[apply(hot)]
pub fn encode(
    (topic, payload): (TopicName<'_>, &[u8]),
    delivery: Delivery,
    retain: bool,
    has_list: bool,
    out: &mut [u8],
) -> Option<usize> {
    let publish =
        Publish { topic: Some(topic), delivery, dup: false, retain, properties: Properties::NONE };
    let (capacity, rest) = (out.len(), payload.len() + usize::from(has_list));
    let mut room = layout::write_publish_start(&publish, rest as u32, out)?;
    if has_list {
        room = copy_to(room, &[0])?;
    }
    copy_run(room, payload).map(|left| capacity - left.len())
}
