//! What is known of one value that comes in: the rules that a binding and a Sparkplug command share.

use super::Rejection;
use crate::engine::Clock;

/// How a binding stands. Its counts wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct BindingState {
    /// Whether there is a value that is not stale, and no message has been rejected since.
    pub is_valid: bool,
    /// Whether a value has come since the last read.
    pub is_new: bool,
    /// Whether the last value is older than `max_age_ms`.
    pub is_stale: bool,
    /// Whether the last value came as a retained message.
    pub was_retained: bool,
    /// The number of the rejection, if the last message gave no value; otherwise 0.
    pub rejection: u8,
    /// The number of its subscription, whose status says whether the broker has granted it.
    pub subscription: u16,
    /// The milliseconds since the last value came; 2^32 - 1 past 49 days, or without a value.
    pub age_ms: u32,
    /// The length of the last payload, whether or not it gave a value.
    pub payload_len: u32,
    /// How many values have come.
    pub updates: u32,
    /// How many of those were replaced before they were read.
    pub overwritten: u32,
    /// How many messages gave no value.
    pub rejected: u32,
    /// How many retained messages were ignored.
    pub retained_skips: u32,
}

/// The state of one value. Its owner keeps the bytes.
#[derive(Clone, Copy, Default)]
pub struct Incoming {
    pub state: BindingState,
    received_at: u64,
    max_age_ms: u32,
    pub value_len: Option<u16>,
}

impl Incoming {
    pub fn new(max_age_ms: u32) -> Self {
        Self { max_age_ms, ..Self::default() }
    }

    /// Notes that a value of `len` bytes has been stored.
    #[inline]
    pub fn accept(&mut self, len: usize, is_retained: bool, clock: &Clock) {
        (self.value_len, self.received_at) = (Some(len as u16), clock.uptime());
        let state = &mut self.state;
        state.updates = state.updates.wrapping_add(1);
        state.overwritten = state.overwritten.wrapping_add(state.is_new.into());
        (state.is_new, state.was_retained, state.rejection) = (true, is_retained, 0);
    }

    #[inline]
    pub fn reject(&mut self, rejection: Rejection) {
        self.state.rejection = rejection as u8;
        self.state.rejected = self.state.rejected.wrapping_add(1);
    }

    /// The bytes of the last value, if there was one, and how it stands. It is then no longer new.
    #[inline]
    pub fn read<'r>(&mut self, room: &'r [u8], clock: &Clock) -> (Option<&'r [u8]>, BindingState) {
        let value = self.value_len.and_then(|len| room.get(..len.into()));
        let age_ms = value.map_or(u32::MAX, |_| clock.age(self.received_at));
        let is_stale = value.is_some() && self.max_age_ms > 0 && age_ms > self.max_age_ms;
        let is_valid = value.is_some() && !is_stale && self.state.rejection == 0;
        let state = BindingState { is_valid, is_stale, age_ms, ..self.state };
        self.state.is_new = false;
        (value, state)
    }
}
