//! PEM, checked and in the forms that rustls takes, for either end of a link.

use std::sync::Arc;
use std::vec::Vec;

use rustls::RootCertStore;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer};
use rustls::sign::CertifiedKey;

use super::{Pem, PemFault, TlsError};

/// PEM, after what an error is to call it.
pub type Named<'a> = (&'static str, &'a Pem);

/// The cryptography that this crate is built with.
pub fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    Arc::new(ring::default_provider())
}

/// Certificates to trust.
pub fn authorities(certificates: Named<'_>) -> Result<RootCertStore, TlsError> {
    certificates.1.certificates().and_then(|all| parse(&all)).map_err(blame(certificates))
}

/// Revocation lists, which are not yet parsed.
pub fn revocations(
    lists: Named<'_>,
) -> Result<Vec<CertificateRevocationListDer<'static>>, TlsError> {
    lists.1.revocations().map_err(blame(lists))
}

/// A chain of certificates, and the key of its first.
pub fn identity(certificates: Named<'_>, key: Named<'_>) -> Result<CertifiedKey, TlsError> {
    let (in_certificates, in_key) = (blame(certificates), blame(key));
    let chain = certificates.1.certificates().map_err(&in_certificates)?;
    let parsed = parse(&chain).map_err(&in_certificates)?;
    let signer = provider().key_provider.load_private_key(key.1.key().map_err(&in_key)?);
    let signer = signer.map_err(|_| in_key(PemFault::UnusableKey))?;

    // rustls' own check refuses the X.509 version 1 certificates that `openssl x509 -req` long
    // made by default. The parsed form lacks the outer header of the public key.
    let certified = &parsed.roots[0].subject_public_key_info;
    if signer.public_key().is_some_and(|public| !public.ends_with(certified)) {
        return Err(in_key(PemFault::KeyMismatch(certificates.1.origin())));
    }
    Ok(CertifiedKey::new(chain, signer))
}

fn parse(certificates: &[CertificateDer<'_>]) -> Result<RootCertStore, PemFault> {
    let mut parsed = RootCertStore::empty();
    match parsed.add_parsable_certificates(certificates.iter().cloned()) {
        (_, 0) => Ok(parsed),
        _ => Err(PemFault::Damaged("a certificate in it is not valid X.509")),
    }
}

fn blame((role, pem): Named<'_>) -> impl Fn(PemFault) -> TlsError {
    move |fault| TlsError::Pem { role, origin: pem.origin(), fault }
}
