//! The state of the connection, and of the session that outlives it.

use super::event::Step;
use super::leaving::{Stop, Wish};
use super::status::Failure;
use super::{Config, Fault, Handle, State};
use crate::engine::{Instant, Timer};
use crate::link::Transport;
use crate::protocol::wire::copy_to;
use crate::protocol::{ConnectFlags, ReasonCode};

/// The client's [`State`], in finer steps. Phases from `Opening` on hold a link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    #[default]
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

/// Whose turn it is in enhanced authentication.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Authentication {
    #[default]
    AtRest,
    /// The stored data is for the next CONNECT.
    Prepared,
    /// The program's.
    Challenged,
    /// An AUTH is to be written.
    Replying,
    /// The same, to start a re-authentication.
    Restarting,
    /// The broker's.
    Awaiting,
}

/// What has become of the QoS 2 messages on the present link.
#[derive(Clone, Copy, Default)]
pub struct Inflow(u8);

impl Inflow {
    const ANSWERED: u8 = 1;
    const OVERRUN: u8 = 2;

    #[inline]
    pub fn answer(&mut self) {
        self.0 |= Self::ANSWERED;
    }

    #[inline]
    pub fn overrun(&mut self) {
        self.0 |= Self::OVERRUN;
    }

    /// Whether those of a persistent session go unanswered, for lack of room to remember them.
    #[inline]
    pub fn is_overrun(self) -> bool {
        self.0 >= Self::OVERRUN
    }

    /// Whether that has been so from the first, and no repeat has come either.
    #[inline]
    pub fn is_blocked(self) -> bool {
        self.0 == Self::OVERRUN
    }
}

#[derive(Default)]
pub struct Counters {
    pub connects: u32,
    pub protocol_errors: u32,
    pub received: u32,
    pub dropped: u32,
    pub max_poll_us: u32,
}

/// A part of the timers' work that only the call which asks for it links into a program.
pub type Chore = fn(&mut Handle<'_>, &mut dyn Transport) -> Step<'static>;

/// Its bytes come first, since a Thumb instruction of two bytes reaches only 32.
#[derive(Default)]
#[repr(C)]
pub struct Connection<'m> {
    pub phase: Phase,
    /// Whether received packets are handled.
    pub is_listening: bool,
    /// Why the link is about to be ended.
    pub doom: Option<Failure>,
    pub last_failure: Failure,
    /// Whether packets go one at a time, to find the one that closes the link.
    pub is_careful: bool,
    /// Whether the first of those still waits for the link to prove itself.
    pub is_proving: bool,
    /// The Clean Start flag of the next CONNECT.
    pub clean_start: bool,
    /// Whether the session outlives this connection, as the broker has agreed.
    pub is_persistent: bool,
    pub session_present: bool,
    /// The number, from 1, of the broker with which there last was a session.
    pub session_broker: u8,
    /// A QoS 2 message of a clean session was delivered without room to remember it.
    pub has_forgotten_id: bool,
    /// The received identifiers may be another broker's, and so mean nothing to this one.
    pub has_foreign_ids: bool,
    pub inflow: Inflow,
    pub authentication: Authentication,
    pub wish: Wish,
    pub farewell: ReasonCode,
    /// Those of the next CONNECT, but for Clean Start.
    pub flags: ConnectFlags,
    /// The protocol level of the present or last attempt.
    pub version: u8,
    pub keep_alive_s: u16,
    pub receive_maximum: u16,

    pub overrun_timer: Timer,
    pub authentication_timer: Timer,
    /// When the phase began, and how long `Waiting` lasts.
    pub since: Instant,
    pub delay_ms: u32,
    pub session_expiry_s: u32,
    pub counters: Counters,
    pub stop: Stop,
    pub authenticator: Option<Chore>,
    /// The last Reason String, and a NUL.
    pub reason_text: &'m mut [u8],
}

impl Connection<'_> {
    #[inline]
    pub fn new(config: &Config<'_>) -> Self {
        let &Config { clean_start, keep_alive_s, receive_maximum, session_expiry_s, .. } = config;
        let session_expiry_s = session_expiry_s.unwrap_or(if clean_start { 0 } else { u32::MAX });
        let flags = ConnectFlags::default()
            .with(ConnectFlags::USER_NAME, config.user_name.is_some())
            .with(ConnectFlags::PASSWORD, config.password.is_some())
            .with_will(config.will.as_ref());
        let version = config.protocol.0.first.version as u8;
        Self {
            clean_start,
            keep_alive_s,
            receive_maximum,
            session_expiry_s,
            version,
            flags,
            ..Self::default()
        }
    }

    pub fn enter(&mut self, phase: Phase, now: Instant) {
        (self.phase, self.since) = (phase, now);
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
            copy_to(self.reason_text, &[0]);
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
