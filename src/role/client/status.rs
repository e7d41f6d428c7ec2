//! What a program can see of a client at any time.

use super::Handle;
use super::connection::Phase;
use crate::link::{LinkError, Stage};
use crate::protocol::wire::wire_len;
use crate::protocol::{DecodeError, ReasonCode};
use crate::tuning::shared;

/// Where a client stands with its broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum State {
    /// Not connected, and not trying.
    Idle = 0,
    /// Opening the link.
    Connecting = 1,
    /// Waiting for the broker to accept the connection.
    AwaitingConnAck = 2,
    /// Exchanging steps of enhanced authentication.
    Authenticating = 3,
    /// Connected.
    Connected = 4,
    /// Taking leave of the broker.
    Disconnecting = 5,
    /// Waiting to try again.
    Reconnecting = 6,
}

/// Why a connection, or an attempt at one, ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Fault {
    /// Nothing has gone wrong.
    None = 0,
    /// The broker closed the link without saying why.
    LinkClosed = 1,
    /// Nothing listens at that address and port.
    LinkRefused = 2,
    /// There is no route to the broker.
    Unreachable = 3,
    /// The host name has no address.
    NameNotFound = 4,
    /// The broker's certificate is not trusted, has expired or is for another name.
    Certificate = 5,
    /// TLS failed; the port may not speak it, or the broker may want a client certificate.
    Tls = 6,
    /// The link failed.
    LinkFailed = 7,
    /// Looking up the host name took too long.
    LookupTimeout = 8,
    /// The broker's address did not answer in time.
    ConnectTimeout = 9,
    /// The TLS handshake took too long.
    TlsTimeout = 10,
    /// The link opened, but the broker did not answer CONNECT in time.
    ConnAckTimeout = 11,
    /// Enhanced authentication took too long.
    AuthenticationTimeout = 12,
    /// The broker refused the connection; the reason code says why.
    Refused = 13,
    /// The broker ended the connection; the reason code says why.
    Dismissed = 14,
    /// Another client connected with the same client identifier.
    TakenOver = 15,
    /// The broker keeps accepting and then closing; another client may have the same identifier.
    DuplicateIdSuspected = 16,
    /// The broker did not answer a ping.
    KeepAliveTimeout = 17,
    /// Nothing could be sent for too long.
    SendStalled = 18,
    /// The broker is alive but leaves too much unacknowledged, so the client started afresh.
    AckTimeout = 19,
    /// The broker broke the protocol; the reason code says how.
    ProtocolError = 20,
    /// The broker speaks only MQTT 3.1.1, which cannot carry this client's settings.
    NotInThisVersion = 21,
    /// The program asked for a new connection, or cancelled a message that was partly sent.
    Requested = 22,
    /// The time allowed for finishing ran out.
    FinishTimeout = 23,
}

impl Fault {
    pub(super) fn timeout_in(stage: Stage) -> Self {
        match stage {
            Stage::LookingUp => Self::LookupTimeout,
            Stage::Securing => Self::TlsTimeout,
            Stage::Connecting | Stage::Open => Self::ConnectTimeout,
        }
    }
}

/// A fault, with the reason code that goes with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Failure {
    pub fault: Fault,
    pub reason: ReasonCode,
}

impl Default for Failure {
    fn default() -> Self {
        Fault::None.into()
    }
}

impl Failure {
    pub const PROTOCOL_ERROR: Self = Self::protocol(ReasonCode::PROTOCOL_ERROR);

    pub const fn protocol(reason: ReasonCode) -> Self {
        Self { fault: Fault::ProtocolError, reason }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self { fault, reason: ReasonCode::SUCCESS }
    }
}

impl From<DecodeError> for Failure {
    #[apply(shared)]
    fn from(error: DecodeError) -> Self {
        Self::protocol(error.reason())
    }
}

impl From<LinkError> for Failure {
    fn from(error: LinkError) -> Self {
        Self::from(match error {
            LinkError::Closed => Fault::LinkClosed,
            LinkError::Refused => Fault::LinkRefused,
            LinkError::Unreachable => Fault::Unreachable,
            LinkError::NameNotFound => Fault::NameNotFound,
            LinkError::Certificate => Fault::Certificate,
            LinkError::Tls => Fault::Tls,
            LinkError::Failed => Fault::LinkFailed,
        })
    }
}

/// A client's state and counters, as of its last poll. Counters wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Status {
    /// Whether the broker has accepted the present connection.
    pub connected: bool,
    /// Whether the broker had kept the session when it last accepted a connection.
    pub session_present: bool,
    /// Whether the link is closed, and no message is unconfirmed.
    pub safe_to_sleep: bool,
    /// Where the client stands.
    pub state: State,
    /// Why the last connection or attempt failed. It stays after the client has recovered.
    pub fault: Fault,
    /// The last reason code with which either side ended or refused a connection. It stays too.
    pub reason_code: u8,
    /// The protocol level of the present or last attempt: 4 for 3.1.1, 5 for 5.0.
    pub version: u8,
    /// The place of its broker in the configured list.
    pub broker: u8,
    /// The number of the outcome of the last publish that failed, or 0.
    pub last_failure: u8,
    /// The broker's reason code for that publish.
    pub last_failure_reason: u8,
    /// Connections that the broker accepted.
    pub connects: u32,
    /// How many of those have ended.
    pub disconnects: u32,
    /// How many of those were not the first.
    pub reconnects: u32,
    /// Publishes that concluded well.
    pub published: u32,
    /// Messages delivered to the program.
    pub received: u32,
    /// Publishes that were accepted and concluded badly.
    pub publish_failures: u32,
    /// Connections ended because the broker broke the protocol.
    pub protocol_errors: u32,
    /// Publishes accepted and not yet concluded.
    pub pending: u32,
    /// Publishes that a newer one replaced.
    pub superseded: u32,
    /// Publishes whose acknowledgement came too late or never.
    pub ack_timeouts: u32,
    /// Messages skipped because they were too large.
    pub dropped: u32,
    /// Free slots in the queue.
    pub queue_free: u32,
    /// Free bytes in the queue.
    pub queue_free_bytes: u32,
    /// The last round trip to the broker, in milliseconds, as the polls saw it.
    pub rtt_ms: u32,
    /// The longest timed poll, in microseconds.
    pub max_poll_us: u32,
    /// For how many milliseconds the oldest queued publish has been pending.
    pub oldest_pending_ms: u32,
}

impl Status {
    pub(super) fn of(handle: &Handle<'_>) -> Self {
        let Handle { connection, line, .. } = handle;
        let (queue, tally) = (&handle.publisher.ledger.queue, &handle.publisher.ledger.tally);
        let (counters, (free_slots, free_bytes)) = (&connection.counters, queue.free());
        let oldest = queue.get(queue.first()).filter(|oldest| !oldest.is_new());
        Self {
            connected: handle.is_connected(),
            session_present: connection.session_present,
            safe_to_sleep: connection.phase == Phase::Idle && tally.pending() == 0,
            state: connection.state(),
            fault: connection.last_failure.fault,
            reason_code: connection.last_failure.reason.0,
            version: connection.version,
            broker: handle.dialer.broker(),
            last_failure: tally.last_failure.map_or(0, |outcome| outcome as u8),
            last_failure_reason: tally.last_failure_reason.0,
            connects: counters.connects,
            disconnects: counters
                .connects
                .wrapping_sub((connection.phase >= Phase::Connected).into()),
            reconnects: counters.connects.saturating_sub(1),
            published: tally.published,
            received: counters.received,
            publish_failures: tally.failures,
            protocol_errors: counters.protocol_errors,
            pending: tally.pending(),
            superseded: tally.superseded,
            ack_timeouts: tally.ack_timeouts,
            dropped: counters.dropped,
            queue_free: free_slots.into(),
            queue_free_bytes: wire_len(free_bytes),
            rtt_ms: line.rtt_ms,
            max_poll_us: counters.max_poll_us,
            oldest_pending_ms: oldest
                .map_or(0, |it| line.clock.age_in(it.queued_era, it.queued_at)),
        }
    }
}
