//! One `[[listener]]`, and whether its keys go together.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub address: String,
    pub allow_anonymous: Option<bool>,
    #[serde(default)]
    pub websocket: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_origins: Vec<String>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub client_ca: Option<PathBuf>,
    pub crl: Option<PathBuf>,
    pub require_certificate: Option<bool>,
    pub certificate_is_identity: Option<bool>,
}

impl Config {
    /// Every path, so that it can be made relative to the configuration file.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.cert, &mut self.key, &mut self.client_ca, &mut self.crl].into_iter().flatten()
    }

    /// Refuses a key that would do nothing, since its writer believes that it protects something.
    pub(super) fn check(&self) -> Result<()> {
        let certificate = ("cert", self.cert.is_some());
        let key = ("key", self.key.is_some());
        let authority = ("client_ca", self.client_ca.is_some());
        let needs = [
            (key, certificate),
            (authority, certificate),
            (("crl", self.crl.is_some()), authority),
            (("require_certificate", self.require_certificate == Some(true)), authority),
            (("certificate_is_identity", self.certificate_is_identity == Some(true)), authority),
            (
                ("allowed_origins", !self.allowed_origins.is_empty()),
                ("websocket = true", self.websocket),
            ),
        ];
        for ((given, is_given), (needed, is_there)) in needs {
            ensure!(!is_given || is_there, "{given} needs {needed}");
        }
        Ok(())
    }

    /// Whether a client's certificate says who it is.
    pub(super) fn names_clients(&self) -> bool {
        self.client_ca.is_some() && self.certificate_is_identity != Some(false)
    }

    /// The addresses of its name, each once.
    pub(super) fn addresses(&self) -> Result<Vec<SocketAddr>> {
        let port = self.address.rsplit_once(':').map(|(_, port)| port.parse::<u16>());
        ensure!(
            matches!(port, Some(Ok(_))) && !self.address.contains('/'),
            "write a host and a port, such as 127.0.0.1:1883, localhost:1883 or [::1]:1883"
        );
        let found = self.address.to_socket_addrs().context("its host has no address")?;
        let mut addresses: Vec<_> = found.collect();
        addresses.sort();
        addresses.dedup();
        Ok(addresses)
    }
}
