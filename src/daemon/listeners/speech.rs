//! Tells a caller that speaks the wrong protocol from one that is merely broken.

use anyhow::{Result, bail};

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
