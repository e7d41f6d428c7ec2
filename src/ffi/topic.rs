//! Topics by number, and topic matching.

use core::ffi::c_char;
use core::num::NonZeroU16;

use super::arguments::{Out, call, fill, rungmq_result, slice, string};
use super::client::{handle, rungmq_client};
use crate::protocol::{TopicFilter, TopicName};
use crate::{Error, TopicId};

/// The number of a registered topic. It is never 0.
pub type rungmq_topic_id = u16;

#[inline]
pub fn topic_id(id: rungmq_topic_id) -> Result<TopicId, Error> {
    NonZeroU16::new(id).map(TopicId).ok_or(Error::NotFound)
}

/// Checks and copies a topic, and gives it a number to publish by. The last payload received on it
/// is kept if it has at most `value_capacity` bytes; that needs a subscription too. Registering it
/// again gives the same number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_register(
    client: *mut rungmq_client,
    topic: *const c_char,
    value_capacity: usize,
    id: *mut rungmq_topic_id,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (handle, out) = (handle(client)?, Out::required(id)?);
        out.write(handle.register(string(topic)?, value_capacity)?.0.get());
        Ok(())
    })
}

/// Frees a topic's number. Publishes to it that are pending go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_unregister(
    client: *mut rungmq_client,
    id: rungmq_topic_id,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client) }?.unregister(topic_id(id)?))
}

/// What is known of a registered topic, as of the last poll.
#[repr(C)]
pub struct rungmq_topic_state {
    /// The last payload that fitted, or null before the first. It is valid until the client is
    /// polled, or the topic is registered again or unregistered.
    pub value: *const u8,
    /// The bytes at `value`.
    pub value_len: usize,
    /// The milliseconds since `value` arrived; UINT32_MAX past 49 days, or without a value.
    pub age_ms: u32,
    /// How many values have arrived. It wraps; compare it with the last one seen.
    pub updates: u32,
    /// The length of the last message if it was too large to keep, so that `value` is older; or 0.
    pub too_large: u32,
    /// Publishes to it, with a ticket or above QoS 0, that have not concluded.
    pub pending: u16,
    /// The rungmq_outcome of the last of those that was not superseded, or 0.
    pub last_outcome: u8,
    /// Whether `value` came as a retained message.
    pub was_retained: bool,
}

/// Copies out the state of a registered topic. `size` is `sizeof *state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_topic(
    client: *const rungmq_client,
    id: rungmq_topic_id,
    state: *mut rungmq_topic_state,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let found = handle(client)?.topic(topic_id(id)?).ok_or(Error::NotFound)?;
        let value = rungmq_topic_state {
            value: found.value.map_or(core::ptr::null(), <[u8]>::as_ptr),
            value_len: found.value.map_or(0, <[u8]>::len),
            age_ms: found.age_ms,
            updates: found.updates,
            too_large: found.too_large.unwrap_or(0),
            pending: found.pending,
            last_outcome: found.last_outcome.map_or(0, |outcome| outcome as u8),
            was_retained: found.was_retained,
        };
        fill(state, size, value)
    })
}

unsafe fn filter<'a>(filter: *const c_char) -> Result<TopicFilter<'a>, Error> {
    // SAFETY: the caller's contract.
    TopicFilter::new(unsafe { string(filter) }?).map_err(|_| Error::InvalidFilter)
}

/// Whether a subscription to `topic_filter` receives messages on a topic. It is false if either is
/// not valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_filter_matches(
    topic_filter: *const c_char,
    topic: *const c_char,
    topic_len: usize,
) -> bool {
    // SAFETY: the caller's contract.
    let (filter, topic) = unsafe { (filter(topic_filter), slice(topic.cast(), topic_len)) };
    let topic = topic.ok().and_then(|topic| TopicName::received(topic).ok());
    filter.ok().zip(topic).is_some_and(|(filter, topic)| filter.matches(topic))
}

/// Whether some topic matches both filters. It is false if either is not valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_filters_overlap(
    first: *const c_char,
    second: *const c_char,
) -> bool {
    // SAFETY: the caller's contract.
    let filters = unsafe { filter(first).ok().zip(filter(second).ok()) };
    filters.is_some_and(|(first, second)| first.overlaps(second))
}
