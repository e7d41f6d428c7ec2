//! Whom a TLS link trusts and how it presents itself, checked before any link opens.

use std::format;
use std::path::Path;
use std::string::{String, ToString};
use std::sync::Arc;
use std::vec::Vec;

use rustls::pki_types::ServerName;
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, RootCertStore};

use super::credentials;
use super::pem::{Pem, PemFault};

/// Settings for [`Tcp::with_tls`](crate::link::posix::Tcp::with_tls). Cheap to clone.
///
/// ```no_run
/// use rungmq::link::posix::{Pem, Tcp, TlsConfig};
///
/// let config = TlsConfig::builder()
///     .ca(Pem::file("plant-ca.crt"))
///     .identity(Pem::file("plc7.crt"), Pem::file("plc7.key"))
///     .build()?;
/// let transport = Tcp::with_tls(config)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct TlsConfig {
    pub(super) client: Arc<ClientConfig>,
    pub(super) server_name: Option<ServerName<'static>>,
}

impl TlsConfig {
    /// Starts from TLS 1.2 and 1.3, with the server verified against the system's authorities.
    pub fn builder() -> TlsBuilder {
        TlsBuilder::default()
    }

    /// Sends `name` as SNI and expects it in the server's certificate, in place of the host.
    pub fn with_server_name(self, name: &str) -> Result<Self, TlsError> {
        let parsed = ServerName::try_from(name).map_err(|_| TlsError::ServerName(name.into()))?;
        Ok(Self { server_name: Some(parsed.to_owned()), ..self })
    }
}

impl From<Arc<ClientConfig>> for TlsConfig {
    fn from(client: Arc<ClientConfig>) -> Self {
        Self { client, server_name: None }
    }
}

/// Why a [`TlsConfig`] could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TlsError {
    /// A certificate or key cannot be used.
    #[error("{role}: {origin} {fault}")]
    Pem {
        /// What it was given as, such as "CA certificate" or "client key".
        role: &'static str,
        /// The file's path in quotes, or "the PEM text given".
        origin: String,
        /// What is wrong with it.
        fault: PemFault,
    },
    /// No CA was given, and the system has none.
    #[error("the system has no trusted CA certificates{0}; install some, or give a CA file")]
    NoSystemRoots(String),
    /// The server name is not valid.
    #[error("the server name {0:?} is neither a DNS name nor an IP address")]
    ServerName(String),
    /// An ALPN protocol name is empty or too long.
    #[error("an ALPN protocol name must be 1 to 255 bytes long")]
    Alpn,
    /// rustls refused the settings.
    #[error(transparent)]
    Rustls(#[from] rustls::Error),
}

/// Gathers the parts of a [`TlsConfig`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TlsBuilder {
    authorities: Vec<Pem>,
    identity: Option<(Pem, Pem)>,
    protocols: Vec<Vec<u8>>,
}

impl TlsBuilder {
    /// Trusts these authorities instead of the system's. Each call adds to them.
    pub fn ca(mut self, certificates: Pem) -> Self {
        self.authorities.push(certificates);
        self
    }

    /// Presents a client certificate: ours first, then any intermediates. One file may hold both
    /// the certificates and the key.
    pub fn identity(mut self, certificates: Pem, key: Pem) -> Self {
        self.identity = Some((certificates, key));
        self
    }

    /// Takes the files that a configuration names. Without a `key`, the `cert` file holds both. It is
    /// `None` if there is a key and no certificate.
    pub fn files(
        mut self,
        ca: Option<&Path>,
        cert: Option<&Path>,
        key: Option<&Path>,
    ) -> Option<Self> {
        self.authorities.extend(ca.map(Pem::file));
        match cert {
            Some(cert) => Some(self.identity(Pem::file(cert), Pem::file(key.unwrap_or(cert)))),
            None => key.is_none().then_some(self),
        }
    }

    /// Offers an ALPN protocol. Each call adds one, in order of preference.
    pub fn alpn(mut self, protocol: impl Into<Vec<u8>>) -> Self {
        self.protocols.push(protocol.into());
        self
    }

    /// Reads and checks everything. The files are not read again.
    pub fn build(self) -> Result<TlsConfig, TlsError> {
        if self.protocols.iter().any(|name| !(1..=255).contains(&name.len())) {
            return Err(TlsError::Alpn);
        }
        let builder = ClientConfig::builder_with_provider(credentials::provider())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(self.roots()?);
        let mut client = match &self.identity {
            None => builder.with_no_client_auth(),
            Some((certificates, key)) => {
                let identity = credentials::identity(
                    ("client certificate", certificates),
                    ("client key", key),
                )?;
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
        };
        client.alpn_protocols = self.protocols;
        Ok(Arc::new(client).into())
    }

    fn roots(&self) -> Result<RootCertStore, TlsError> {
        if self.authorities.is_empty() {
            return system_roots();
        }
        let mut roots = RootCertStore::empty();
        for pem in &self.authorities {
            roots.extend(credentials::authorities(("CA certificate", pem))?.roots);
        }
        Ok(roots)
    }
}

fn system_roots() -> Result<RootCertStore, TlsError> {
    let found = rustls_native_certs::load_native_certs();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    if roots.is_empty() {
        let cause = found.errors.first().map(|error| format!(" ({:?})", error.to_string()));
        return Err(TlsError::NoSystemRoots(cause.unwrap_or_default()));
    }
    Ok(roots)
}
