//! An endpoint, checked and copied so that it can cross to the worker without the heap.

use std::net::SocketAddr;

use super::failure::Failure;
use crate::link::{Endpoint, LinkError};

/// The longest name in the DNS (RFC 1035, 2.3.4).
const LONGEST_HOST: usize = 255;

#[derive(Clone, Copy)]
pub struct Target {
    host: [u8; LONGEST_HOST],
    host_len: usize,
    pub port: u16,
}

impl Target {
    pub fn new(endpoint: Endpoint<'_>, standard_port: u16) -> Result<Self, Failure> {
        let refuse = |cause| Err(Failure::Stated(LinkError::NameNotFound, cause));
        let text = match endpoint.host().to_bytes() {
            [b'[', inner @ .., b']'] => inner,
            text => text,
        };
        if text.is_empty() || text.len() > LONGEST_HOST {
            return refuse("the host must be 1 to 255 characters long");
        }
        if !text.iter().all(u8::is_ascii_graphic) {
            return refuse("the host holds a blank, a control character or one outside ASCII");
        }
        // An IPv6 address has two colons or more.
        let has_port = text.iter().filter(|byte| **byte == b':').count() == 1;
        if has_port || text.iter().any(|byte| b"/[]".contains(byte)) {
            return refuse("the host must be a name or an address alone, with no scheme or port");
        }
        let mut host = [0; LONGEST_HOST];
        host[..text.len()].copy_from_slice(text);
        Ok(Self { host, host_len: text.len(), port: endpoint.port_or(standard_port) })
    }

    /// The host, without brackets.
    pub fn host(&self) -> &str {
        str::from_utf8(&self.host[..self.host_len]).unwrap_or_default()
    }

    /// The address, unless the host needs a look-up.
    pub fn address(&self) -> Option<SocketAddr> {
        Some(SocketAddr::new(self.host().parse().ok()?, self.port))
    }
}
