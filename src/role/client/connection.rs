//! The state of the connection, and of the session that outlives it.

use super::status::Failure;
use super::{Config, Fault, State, Timing};
use crate::engine::Instant;
use crate::protocol::ReasonCode;
use crate::protocol::wire::copy_to;

/// The client's [`State`], in finer steps. Phases from `Opening` on hold a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Idle,
    /// Until the delay has passed.
    Waiting,
    /// The program has been told of the attempt, and may have postponed it.
    Announced,
    Opening,
    AwaitingConnAck,
    Authenticating,
    Connected,
    /// DISCONNECT is to be written.
    Leaving,
    /// DISCONNECT is in the outbox.
    Flushing,
    ShuttingDown,
}

/// The program's wish to stop.
#[derive(Clone, Copy)]
pub struct Stop {
    /// Set by the next poll, which knows the time.
    pub since: Option<Instant>,
    pub timeout_ms: u32,
    /// Whether what is pending goes first.
    pub drains: bool,
    /// Whether the program has asked to connect again meanwhile.
    pub returns: bool,
}

/// Whose turn it is in enhanced authentication.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Authentication {
    AtRest,
    /// The program's.
    Challenged,
    /// An AUTH with this reason is to be written.
    Replying(ReasonCode),
    /// The broker's.
    Awaiting,
}

#[derive(Default)]
pub struct Counters {
    pub connects: u32,
    pub disconnects: u32,
    pub protocol_errors: u32,
    pub received: u32,
    pub dropped: u32,
    pub max_poll_us: u32,
}

pub struct Connection<'m> {
    pub phase: Phase,
    /// When the phase began, and how long `Waiting` lasts.
    pub since: Instant,
    pub delay_ms: u32,
    pub stop: Option<Stop>,
    /// Why the link is about to be ended.
    pub doom: Option<Failure>,
    /// Whether received packets are handled.
    pub is_listening: bool,
    /// Whether packets go one at a time, to find the one that closes the link.
    pub is_careful: bool,
    /// Whether the first of those still waits for the link to prove itself.
    pub is_proving: bool,
    pub authentication: Authentication,
    pub authentication_since: Option<Instant>,
    pub farewell: ReasonCode,

    pub timing: Timing,
    pub keep_alive_s: u16,
    pub receive_maximum: u16,
    pub session_expiry_s: u32,
    /// The Clean Start flag of the next CONNECT.
    pub clean_start: bool,
    /// Whether the session outlives this connection, as the broker has agreed.
    pub is_persistent: bool,
    /// The broker with which there last was a session.
    pub session_broker: Option<u8>,
    pub session_present: bool,
    /// A QoS 2 message of a clean session was delivered without room to remember it.
    pub has_forgotten_id: bool,
    /// The received identifiers may be another broker's, and so mean nothing to this one.
    pub has_foreign_ids: bool,
    /// Since when QoS 2 messages of a persistent session go unanswered for lack of that room.
    pub overrun_at: Option<Instant>,

    pub last_failure: Failure,
    /// The last Reason String, and a NUL.
    reason_text: &'m mut [u8],
    pub counters: Counters,
}

impl<'m> Connection<'m> {
    pub fn new(config: &Config<'_>, receive_maximum: u16, reason_text: &'m mut [u8]) -> Self {
        Self {
            phase: Phase::Idle,
            since: Instant::default(),
            delay_ms: 0,
            stop: None,
            doom: None,
            is_listening: false,
            is_careful: false,
            is_proving: false,
            has_foreign_ids: false,
            authentication: Authentication::AtRest,
            authentication_since: None,
            farewell: ReasonCode::SUCCESS,
            timing: config.timing,
            keep_alive_s: config.keep_alive_s,
            receive_maximum,
            session_expiry_s: config.session_expiry_s.unwrap_or(if config.clean_start {
                0
            } else {
                u32::MAX
            }),
            clean_start: config.clean_start,
            is_persistent: false,
            session_broker: None,
            session_present: false,
            has_forgotten_id: false,
            overrun_at: None,
            last_failure: Fault::None.into(),
            reason_text,
            counters: Counters::default(),
        }
    }

    pub fn enter(&mut self, phase: Phase, now: Instant) {
        (self.phase, self.since) = (phase, now);
    }

    /// Calls off a stop. If the client has begun to take leave, it does so and connects again.
    pub fn resume(&mut self) {
        match &mut self.stop {
            Some(stop) if !stop.drains && self.phase >= Phase::Opening => stop.returns = true,
            stop => *stop = None,
        }
    }

    #[inline]
    pub fn has_link(&self) -> bool {
        self.phase >= Phase::Opening
    }

    pub fn state(&self) -> State {
        match self.phase {
            Phase::Idle => State::Idle,
            Phase::Waiting if self.delay_ms > 0 => State::Reconnecting,
            Phase::Waiting | Phase::Announced | Phase::Opening => State::Connecting,
            Phase::AwaitingConnAck => State::AwaitingConnAck,
            Phase::Authenticating => State::Authenticating,
            Phase::Connected => State::Connected,
            Phase::Leaving | Phase::Flushing | Phase::ShuttingDown => State::Disconnecting,
        }
    }

    /// Notes a failure for the status. A reason code stays until another takes its place.
    pub fn note(&mut self, failure: Failure) {
        if failure.fault != Fault::None {
            self.last_failure.fault = failure.fault;
        }
        if failure.reason != ReasonCode::SUCCESS {
            self.last_failure.reason = failure.reason;
        }
        if failure.fault == Fault::ProtocolError {
            self.counters.protocol_errors = self.counters.protocol_errors.wrapping_add(1);
            self.keep_reason_text(&[]);
        }
    }

    /// Keeps as many whole characters of `text` as fit.
    pub fn keep_reason_text(&mut self, text: &[u8]) {
        let mut len = text.len().min(self.reason_text.len().saturating_sub(1));
        while len > 0 && text.get(len).is_some_and(|byte| byte & 0xC0 == 0x80) {
            len -= 1;
        }
        copy_to(self.reason_text, text.get(..len).unwrap_or_default())
            .and_then(|room| copy_to(room, &[0]));
    }

    pub fn reason_text(&self) -> &core::ffi::CStr {
        core::ffi::CStr::from_bytes_until_nul(self.reason_text).unwrap_or_default()
    }
}
