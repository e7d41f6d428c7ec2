//! Where links come from. A thread of their own accepts them and does their handshakes, so that they
//! reach the server ready to carry MQTT.
//!
//! | Module | Its job |
//! |---|---|
//! | `config`, `plan` | A `[[listener]]`, and its checks and sockets |
//! | `tls`, `x509` | A listener's certificates, and what a certificate says |
//! | `door` | The thread's loop |
//! | `admission`, `seats` | Whose turn it is, and how many links there are |
//! | `handshake`, `speech`, `upgrade` | One link until it is ready: its first bytes, and WebSocket's request |
//! | `stream`, `layers`, `wire` | One link's MQTT, the TLS and frames around that, and its socket |
//! | `report` | Log lines and figures |

mod admission;
mod config;
mod door;
mod handshake;
mod layers;
mod plan;
mod report;
mod seats;
mod speech;
mod stream;
mod tls;
mod upgrade;
mod wire;
mod x509;

use std::net::SocketAddr;
use std::sync::mpsc::Sender;

use super::bell::Bell;
pub use admission::Admission;
pub use config::Config;
pub use plan::{Listeners, Plan};
pub use stream::Stream;
pub use wire::Ended;

/// What is known of a link before its CONNECT.
#[derive(Clone)]
pub struct Origin {
    /// Its peer, or none for a part of this process.
    pub address: Option<SocketAddr>,
    /// Who it has proved to be, as with a certificate. It then needs no password.
    pub proven_name: Option<Box<str>>,
    /// Whether its listener lets in a client with no credentials.
    pub allows_anonymous: bool,
}

impl Origin {
    /// Whether it is exempt from rates: a part of this process, or by default of this machine.
    pub fn is_local(&self) -> bool {
        self.address.is_none_or(|address| admission::is_exempt(address.ip()))
    }
}

pub struct Arrival {
    pub stream: Stream,
    pub origin: Origin,
}

// Every idle link costs this much.
const _: () = assert!(size_of::<Stream>() + size_of::<Origin>() <= 112);

/// The way in to the server, from any thread.
#[derive(Clone)]
pub struct Entrance(pub Sender<Arrival>, pub Bell);

impl Entrance {
    pub fn admit(&self, arrival: Arrival) {
        if self.0.send(arrival).is_ok() {
            self.1.ring();
        }
    }
}
