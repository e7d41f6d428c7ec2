//! A listener's certificates: read and checked at the start, and again on request.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use rungmq::link::posix::{Pem, credentials};
use rungmq::protocol::Text;
use rustls::pki_types::UnixTime;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::sign::SingleCertAndKey;
use rustls::{AlertDescription, CertificateError, Error, ServerConfig, ServerConnection};

use super::Config;
use super::x509::Certificate;
use crate::daemon::accounts::OWN_PREFIX;

const DAY_S: u64 = 24 * 60 * 60;
/// A certificate with less time left than this gets a warning.
const NOTICE_S: u64 = 14 * DAY_S;

pub struct Tls {
    config: Config,
    /// The routing thread never takes this lock.
    server: Mutex<Arc<ServerConfig>>,
    expires_at: AtomicU64,
}

/// What a listener's files held.
pub struct Loaded {
    server: Arc<ServerConfig>,
    expires_at: u64,
}

impl Tls {
    /// That of a listener, if it has any.
    pub fn new(config: &Config) -> Result<Option<Self>> {
        Ok(load(config)?.map(|Loaded { server, expires_at }| Self {
            config: config.clone(),
            server: server.into(),
            expires_at: expires_at.into(),
        }))
    }

    pub fn read_again(&self) -> Result<Loaded> {
        load(&self.config)?.context("the listener has no certificate")
    }

    /// Uses these for new links. Sessions of the old ones cannot be resumed, so a revocation holds.
    pub fn adopt(&self, Loaded { server, expires_at }: Loaded) {
        *self.server.lock().unwrap_or_else(PoisonError::into_inner) = server;
        self.expires_at.store(expires_at, Ordering::Relaxed);
    }

    /// When its chain of certificates runs out, in Unix time.
    pub fn expires_at(&self) -> u64 {
        self.expires_at.load(Ordering::Relaxed)
    }

    pub fn begin(&self) -> Result<ServerConnection> {
        let server = self.server.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut connection = ServerConnection::new(server)?;
        // Each write goes on to the socket's own queue at once.
        connection.set_buffer_limit(None);
        Ok(connection)
    }

    /// Who a client has proved to be in a finished handshake.
    pub fn proven_name(&self, connection: &ServerConnection) -> Result<Option<Box<str>>> {
        let first = connection.peer_certificates().and_then(<[_]>::first);
        let Some(der) = first.filter(|_| self.config.names_clients()) else { return Ok(None) };
        let name = Certificate::parse(der).and_then(|certificate| certificate.common_name());
        let name = name
            .filter(|name| !name.is_empty())
            .context("the client's certificate has no common name to serve as its user name")?;
        ensure!(
            Text::new(&name).is_some_and(|it| it.is_portable()) && !name.starts_with(OWN_PREFIX),
            "the common name {name:?} of the client's certificate cannot be a user name"
        );
        Ok(Some(name.into()))
    }
}

fn load(config: &Config) -> Result<Option<Loaded>> {
    let Some(chain) = &config.cert else { return Ok(None) };
    let key = config.key.as_ref().unwrap_or(chain);
    let identity = credentials::identity(("cert", &Pem::file(chain)), ("key", &Pem::file(key)))?;
    let certificates = identity.cert.iter().filter_map(|der| Certificate::parse(der));
    let periods = certificates.filter_map(|certificate| certificate.validity());
    let (start, expires_at) =
        periods.fold((0, u64::MAX), |(start, end), (from, to)| (start.max(from), end.min(to)));
    warn_of_dates(chain, start, expires_at);

    let server = ServerConfig::builder_with_provider(credentials::provider())
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(verifier(config)?)
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
    Ok(Some(Loaded { server: Arc::new(server), expires_at }))
}

/// Only a warning: the clock may be wrong, and the other listeners should still serve.
fn warn_of_dates(file: &Path, start: u64, end: u64) {
    let now = UnixTime::now().as_secs();
    let reason = match end.checked_sub(now) {
        None => format!("expired {} days ago; clients will refuse it", (now - end) / DAY_S),
        Some(_) if now < start => "is not valid yet; check this machine's clock".into(),
        Some(left @ ..NOTICE_S) => format!("expires in {} days; renew it", left / DAY_S),
        Some(_) => return,
    };
    let (file, reason) = (file.display().to_string(), format!("a certificate {reason}"));
    tracing::warn!(event = "certificate_dates", file, reason);
}

fn verifier(config: &Config) -> Result<Arc<dyn ClientCertVerifier>> {
    let Some(file) = &config.client_ca else {
        return Ok(WebPkiClientVerifier::no_client_auth());
    };
    let roots = credentials::authorities(("client_ca", &Pem::file(file)))?;
    let mut builder =
        WebPkiClientVerifier::builder_with_provider(roots.into(), credentials::provider());
    if config.require_certificate == Some(false) {
        builder = builder.allow_unauthenticated();
    }
    let Some(file) = &config.crl else { return Ok(builder.build()?) };
    let lists = credentials::revocations(("crl", &Pem::file(file)))?;
    builder.with_crls(lists).only_check_end_entity_revocation().build().map_err(|error| {
        anyhow!("crl: {file:?} is not a usable list of version 2, with a CRL number: {error}")
    })
}

/// A failure of TLS, in words that say what to mend.
pub fn explain(error: &Error) -> String {
    use AlertDescription::{BadCertificate, CertificateExpired, CertificateUnknown, UnknownCA};
    let words = match error {
        Error::NoCertificatesPresented => "the client has no certificate, and one is required",
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => {
            "the client's certificate is not from an authority in client_ca"
        }
        Error::InvalidCertificate(CertificateError::Revoked) => {
            "the client's certificate is revoked"
        }
        Error::InvalidCertificate(CertificateError::UnknownRevocationStatus) => {
            "crl has no list from the issuer of the client's certificate"
        }
        Error::InvalidCertificate(cause) if cause.to_string().contains("CertVersion") => {
            "the client's certificate is X.509 version 1; issue it again with an extension"
        }
        Error::InvalidCertificate(cause) => {
            return format!("the client's certificate is refused: {cause}");
        }
        Error::AlertReceived(
            alert @ (BadCertificate | CertificateExpired | CertificateUnknown | UnknownCA),
        ) => return format!("the client does not accept this listener's certificate: {alert:?}"),
        Error::PeerIncompatible(cause) => {
            return format!("the client needs TLS 1.2 or 1.3, with ECDHE and AEAD: {cause:?}");
        }
        _ => return format!("TLS failed: {error}"),
    };
    words.into()
}
