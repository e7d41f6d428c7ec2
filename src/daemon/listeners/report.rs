//! What an operator learns of the listeners: lines in the log, and figures.

use std::cell::RefCell;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use socket2::SockAddr;
use tracing::warn;

use super::seats::Seats;
use super::wire::Wire;
use crate::daemon::figure::Figure;
use crate::daemon::log::Damper;

static HANDSHAKES: AtomicU64 = AtomicU64::new(0);
static WAITING: AtomicU64 = AtomicU64::new(0);
static THROTTLED: AtomicU64 = AtomicU64::new(0);
static TURNED_AWAY: AtomicU64 = AtomicU64::new(0);
static ACCEPT_FAILURES: AtomicU64 = AtomicU64::new(0);
static TLS_FAILURES: AtomicU64 = AtomicU64::new(0);
static WEBSOCKET_FAILURES: AtomicU64 = AtomicU64::new(0);

// Each thread has its own, so that none waits for another.
thread_local! {
    static FAILURES: RefCell<Damper> = RefCell::default();
    static LIMITS: RefCell<Damper> = RefCell::default();
}

/// A protocol that is known by its first bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Speech {
    Mqtt,
    Tls,
    Http,
}

impl Speech {
    /// Fails if a caller has clearly begun one of the others.
    pub fn check(self, first: &[u8]) -> Result<()> {
        let heard = match first {
            [0x10, ..] => Self::Mqtt,
            [0x16, 3, ..] => Self::Tls,
            [b'G', b'E', b'T', b' ', ..] => Self::Http,
            _ => return Ok(()),
        };
        let (what, remedy) = match (heard, self) {
            (Self::Mqtt, Self::Tls) => ("plain MQTT to a TLS port", "turn on its TLS"),
            (Self::Http, Self::Tls) => ("plain HTTP to a TLS port", "use wss://, not ws://"),
            (Self::Mqtt, Self::Http) => ("bare MQTT to a WebSocket port", "have it use WebSocket"),
            (Self::Tls, Self::Mqtt | Self::Http) => {
                ("TLS to a port without TLS", "turn off its TLS, or give the listener a cert")
            }
            (Self::Http, Self::Mqtt) => {
                ("HTTP to a port without WebSocket", "give it a listener with websocket = true")
            }
            _ => return Ok(()),
        };
        bail!("the client sent {what}; {remedy}")
    }
}

fn text(address: io::Result<SockAddr>) -> Option<String> {
    Some(address.ok()?.as_socket()?.to_string())
}

fn tell_failure(event: &str, wire: &Wire, peer: Option<String>, reason: &str) {
    if FAILURES.with_borrow_mut(Damper::allows) {
        warn!(event, peer, listener = text(wire.socket.local_addr()), reason);
    }
}

pub fn handshake_failed(wire: &Wire, peer: SocketAddr, is_in_tls: bool, reason: &str) {
    if is_in_tls { &TLS_FAILURES } else { &WEBSOCKET_FAILURES }.fetch_add(1, Relaxed);
    tell_failure("handshake_failed", wire, Some(peer.to_string()), reason);
}

/// For a link that the server already has.
pub fn link_failed(wire: &Wire, reason: &str) {
    tell_failure("link_failed", wire, text(wire.socket.peer_addr()), reason);
}

/// So many more callers wait for a limit, which is named by its key.
pub fn throttled(address: Option<IpAddr>, what: &str, count: usize) {
    THROTTLED.fetch_add(count as u64, Relaxed);
    if count > 0 && LIMITS.with_borrow_mut(Damper::allows) {
        warn!(event = "throttled", peer = address.map(|it| it.to_string()), what);
    }
}

pub fn turned_away(peer: SocketAddr) {
    TURNED_AWAY.fetch_add(1, Relaxed);
    if LIMITS.with_borrow_mut(Damper::allows) {
        let reason = "its address has as many links as admission.links_per_address allows";
        warn!(event = "connect_refused", peer = peer.to_string(), reason);
    }
}

pub fn accept_failed(error: io::Error) {
    ACCEPT_FAILURES.fetch_add(1, Relaxed);
    if LIMITS.with_borrow_mut(Damper::allows) {
        warn!(event = "accept_failed", reason = error.to_string());
    }
}

pub fn set_gauges(handshakes: u32, waiting: usize) {
    HANDSHAKES.store(handshakes.into(), Relaxed);
    WAITING.store(waiting as u64, Relaxed);
}

/// `expires_at` is when the first of the listeners' certificates runs out.
pub fn figures(seats: &Seats, expires_at: Option<u64>) -> Vec<Figure> {
    let counted = [
        (&HANDSHAKES, "listeners/handshakes", "listener_handshakes", "Handshakes under way"),
        (&WAITING, "listeners/waiting", "listener_waiting", "Links that wait for their turn"),
        (
            &THROTTLED,
            "listeners/throttled",
            "listener_throttled_total",
            "Times that a new link had to wait for a limit",
        ),
        (
            &TURNED_AWAY,
            "listeners/refused",
            "listener_refused_total",
            "Links closed because their address had too many",
        ),
        (
            &ACCEPT_FAILURES,
            "listeners/accept/failures",
            "listener_accept_failures_total",
            "Times that the system could not accept a link",
        ),
        (
            &TLS_FAILURES,
            "tls/handshake/failures",
            "tls_handshake_failures_total",
            "TLS handshakes that failed or timed out",
        ),
        (
            &WEBSOCKET_FAILURES,
            "websocket/handshake/failures",
            "websocket_handshake_failures_total",
            "WebSocket handshakes that failed or timed out",
        ),
    ];
    let mut figures = vec![
        Figure::new("listeners/links", "listener_links", "Links that are open", seats.taken()),
        Figure::new("listeners/limit", "listener_links_limit", "The most links", seats.most()),
    ];
    figures.extend(
        counted.map(|(it, topic, metric, help)| Figure::new(topic, metric, help, it.load(Relaxed))),
    );
    figures.extend(expires_at.map(|at| {
        let help = "When the first listener's certificate expires, in Unix time";
        Figure::new("tls/expiry", "tls_expiry_timestamp_seconds", help, at)
    }));
    figures
}
