//! What an operator learns of the listeners: lines in the log, and figures.

use std::cell::RefCell;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use socket2::SockAddr;
use tracing::warn;

use super::seats::Seats;
use super::wire::Wire;
use crate::daemon::figure::{Figure, figures};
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
    let mut figures = figures! {
        seats.taken() => "listeners/links" "listener_links" "Links that are open";
        seats.most() => "listeners/limit" "listener_links_limit" "The most links";
        HANDSHAKES.load(Relaxed) => "listeners/handshakes" "listener_handshakes" "Handshakes under way";
        WAITING.load(Relaxed) => "listeners/waiting" "listener_waiting" "Links that wait for their turn";
        THROTTLED.load(Relaxed) => "listeners/throttled" "listener_throttled_total" "Times that a new link had to wait for a limit";
        TURNED_AWAY.load(Relaxed) => "listeners/refused" "listener_refused_total" "Links closed because their address had too many";
        ACCEPT_FAILURES.load(Relaxed) => "listeners/accept/failures" "listener_accept_failures_total" "Times that the system could not accept a link";
        TLS_FAILURES.load(Relaxed) => "tls/handshake/failures" "tls_handshake_failures_total" "TLS handshakes that failed or timed out";
        WEBSOCKET_FAILURES.load(Relaxed) => "websocket/handshake/failures" "websocket_handshake_failures_total" "WebSocket handshakes that failed or timed out";
    };
    figures.extend(expires_at.map(|at| {
        let help = "When the first listener's certificate expires, in Unix time";
        Figure::new("tls/expiry", "tls_expiry_timestamp_seconds", help, at)
    }));
    figures
}
