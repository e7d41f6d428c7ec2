//! What a connection asks of the controller that it runs on.

use core::task::Poll;

use super::pins::Time;
use super::{Application, Claim, ErrorId, Session};
use crate::link::Transport;
use crate::{Address, Protocol};

/// Makes and ends the sessions of one connection. It is called during scans, and may not wait.
pub trait Host<'m> {
    /// The transport of its sessions.
    type Link: Transport;

    /// Makes a session, with [`Session::new`]. Until it answers it is asked in each scan, with the
    /// same settings. It is not asked while its last session is open.
    fn open(&mut self, settings: &Settings<'_>) -> Poll<Result<Session<'m, Self::Link>, ErrorId>>;

    /// Takes a session back, and closes its link.
    fn close(&mut self, session: Session<'m, Self::Link>);

    /// A steady count of microseconds, which may wrap. It times MAX_POLL.
    fn microseconds(&self) -> u32;

    /// The time of day in milliseconds since 1970, UTC, or 0. Only Sparkplug asks.
    fn utc_ms(&self) -> u64 {
        0
    }

    /// Whether the session's profile has changed since it was read.
    fn is_outdated(&self) -> bool {
        false
    }

    /// More about an error with which `open` has just answered.
    fn explain(&self, _error: ErrorId) -> Option<&[u8]> {
        None
    }
}

/// The inputs of an MQTT_CLIENT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings<'a> {
    /// HOST.
    pub host: &'a [u8],
    /// PROFILE.
    pub profile: &'a [u8],
    /// CLIENT_ID.
    pub client_id: &'a [u8],
    /// RESPONSE_TOPIC.
    pub response_topic: &'a [u8],
    /// Those that are not text.
    pub options: Options,
    /// The Sparkplug node or host that the session is for. See [`Session::add_node`].
    pub application: Option<Application<'a>>,
}

impl<'a> Settings<'a> {
    pub(super) fn texts(&self) -> [&'a [u8]; 4] {
        [self.host, self.profile, self.client_id, self.response_topic]
    }

    #[inline]
    pub(super) fn from_parts(texts: [&'a [u8]; 4], options: Options) -> Self {
        let [host, profile, client_id, response_topic] = texts;
        Self { host, profile, client_id, response_topic, options, application: None }
    }
}

/// The inputs of an MQTT_CLIENT that are not text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// CLIENT.
    pub client: u16,
    /// PORT.
    pub port: u16,
    /// TLS.
    pub tls: bool,
    /// CLEAN_START.
    pub clean_start: bool,
    /// PROTOCOL.
    pub protocol: u8,
    /// KEEP_ALIVE.
    pub keep_alive: Time,
    /// ACK_TIMEOUT.
    pub ack_timeout: Time,
    /// Changes whenever the [`application`](Settings::application) does.
    pub claim: Claim,
}

/// What a PROTOCOL pin asks for.
pub(super) fn protocol(pin: u8) -> Result<Protocol, ErrorId> {
    match pin {
        0 => Ok(Protocol::V5_OR_V311),
        3 | 4 => Ok(Protocol::V311),
        5 => Ok(Protocol::V5),
        _ => Err(ErrorId::InvalidProtocol),
    }
}

/// The seconds of a KEEP_ALIVE pin.
pub(super) fn keep_alive_s(pin: Time) -> Result<u16, ErrorId> {
    pin.ms()?.div_ceil(1000).try_into().map_err(|_| ErrorId::InvalidTime)
}

/// What a host knows of a connection. A pin that is wired goes before it.
#[derive(Clone, Copy, Default)]
pub struct Login<'a> {
    /// The broker's name or address.
    pub host: &'a str,
    /// Its port, or 0.
    pub port: u16,
    /// Brokers to try in turn. If there are any, they take the place of every host and port.
    pub brokers: &'a [Address<'a>],
    /// The client identifier.
    pub client_id: &'a str,
    /// The user name.
    pub user_name: Option<&'a str>,
    /// The password.
    pub password: Option<&'a [u8]>,
    /// As in [`Config::seed`](crate::Config::seed).
    pub seed: u32,
}
