//! An endpoint, checked and copied so that it can cross to the worker without the heap.

use std::net::SocketAddr;

use super::failure::Failure;
use crate::link::{Endpoint, LinkError};

#[derive(Clone, Copy)]
pub struct Target {
    host: [u8; Endpoint::LONGEST_HOST],
    host_len: usize,
    pub port: u16,
}

impl Target {
    pub fn new(endpoint: Endpoint<'_>, standard_port: u16) -> Result<Self, Failure> {
        let text = Endpoint::check_host(endpoint.host().to_bytes())
            .map_err(|cause| Failure::Stated(LinkError::NameNotFound, cause))?;
        let mut host = [0; Endpoint::LONGEST_HOST];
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
