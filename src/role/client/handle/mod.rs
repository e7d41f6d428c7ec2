//! Every call that a program makes on a client, other than the poll. A call checks its arguments and
//! passes them to the part whose job it is. Those that only look are here.

mod connecting;
mod publishing;
mod subscribing;
mod topics;

use super::Status;
use super::connection::{Connection, Phase};
use super::dialer::Dialer;
use super::line::Line;
use super::login::Login;
use super::publisher::Publisher;
use super::subscriptions::Subscriptions;
use super::watchdog::Watchdog;
use crate::engine::{Capabilities, ReceivedIds, Registry};
use crate::protocol::ConnectFlags;

/// A client without its link and its input: what an event's handler is given, and what a
/// [`Client`](super::Client) dereferences to. No call waits, and each copies what it keeps.
#[repr(C)]
pub struct Handle<'m> {
    pub(super) connection: Connection<'m>,
    pub(super) line: Line<'m>,
    pub(super) publisher: Publisher<'m>,
    pub(super) watchdog: Watchdog,
    pub(super) subscriptions: Subscriptions<'m>,
    pub(super) received_ids: ReceivedIds<'m>,
    pub(super) login: Login<'m>,
    pub(super) dialer: Dialer,
    pub(super) budget: Allowance,
    pub(super) topics: Option<&'m mut Registry<'m>>,
}

/// A [`Budget`](super::Budget), in the machine's terms.
pub(super) struct Allowance {
    pub packets: u16,
    pub bytes: usize,
}

/// How it stands.
impl Handle<'_> {
    /// Whether the broker has accepted the present connection.
    #[inline]
    pub fn is_connected(&self) -> bool {
        self.connection.phase == Phase::Connected
    }

    /// Whether it has no link, and has announced no attempt at one.
    pub fn is_between_attempts(&self) -> bool {
        self.connection.phase < Phase::Announced
    }

    /// Whether every connection starts a session, which ends with it.
    pub fn has_clean_sessions(&self) -> bool {
        self.connection.clean_start && self.connection.session_expiry_s == 0
    }

    /// Whether its next CONNECT has a Will.
    pub fn has_will(&self) -> bool {
        self.connection.flags.has(ConnectFlags::WILL)
    }

    /// How many brokers it has been given.
    pub fn brokers(&self) -> usize {
        self.dialer.brokers.into()
    }

    /// What the broker takes; while there is no connection, what it is expected to.
    pub fn capabilities(&self) -> Capabilities {
        self.line.capabilities
    }

    /// The Reason String that came with [`Status::reason_code`], cut to the room for it.
    pub fn reason_text(&self) -> &core::ffi::CStr {
        self.connection.reason_text()
    }

    /// The state and the counters.
    pub fn status(&self) -> Status {
        Status::of(self)
    }
}
