//! Reads certificates and keys as people really save them, or says what is wrong with them.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{fmt, format};

use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, PrivateKeyDer};

/// Many times a bundle of every public authority.
const LARGEST_FILE: u64 = 16 << 20;

/// PEM text, or the file that holds it.
#[derive(Clone)]
pub struct Pem(Source);

#[derive(Clone)]
enum Source {
    File(PathBuf),
    Bytes(Vec<u8>),
}

/// What is wrong with a certificate or key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PemFault {
    /// The file is missing or may not be read.
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    /// The text is UTF-16.
    #[error("is UTF-16 text; save it as UTF-8 or ASCII")]
    Utf16,
    /// It is binary, not PEM.
    #[error("is binary (DER or PKCS #12); convert it to PEM with openssl")]
    Der,
    /// It holds no certificate.
    #[error("holds no certificate; expected a line \"-----BEGIN CERTIFICATE-----\"")]
    NoCertificate,
    /// It holds no revocation list.
    #[error("holds no revocation list; expected a line \"-----BEGIN X509 CRL-----\"")]
    NoRevocationList,
    /// It holds no private key.
    #[error("holds no private key; expected a line such as \"-----BEGIN PRIVATE KEY-----\"")]
    NoKey,
    /// The key needs a passphrase.
    #[error("holds an encrypted key; decrypt it with `openssl pkey`")]
    EncryptedKey,
    /// The key is damaged, or of a kind that rustls cannot sign with.
    #[error("holds an unusable key; use RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")]
    UnusableKey,
    /// The key belongs to another certificate.
    #[error("does not match the first certificate in {0}")]
    KeyMismatch(String),
    /// It is cut short or otherwise damaged.
    #[error("is damaged: {0}")]
    Damaged(&'static str),
}

impl Pem {
    /// A file, which is read when the configuration is built.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(Source::File(path.into()))
    }

    /// Text that is already in memory.
    pub fn bytes(text: impl Into<Vec<u8>>) -> Self {
        Self(Source::Bytes(text.into()))
    }

    /// One certificate or more.
    pub(super) fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, PemFault> {
        self.all(PemFault::NoCertificate)
    }

    /// One revocation list or more.
    pub(super) fn revocations(
        &self,
    ) -> Result<Vec<CertificateRevocationListDer<'static>>, PemFault> {
        self.all(PemFault::NoRevocationList)
    }

    fn all<T: PemObject>(&self, if_none: PemFault) -> Result<Vec<T>, PemFault> {
        let found: Result<Vec<_>, _> = T::pem_slice_iter(self.text()?.as_bytes()).collect();
        Some(found.map_err(damage)?).filter(|all| !all.is_empty()).ok_or(if_none)
    }

    pub(super) fn key(&self) -> Result<PrivateKeyDer<'static>, PemFault> {
        let text = self.text()?;
        // PKCS #8 says so in its label, and OpenSSL's older form in a header (RFC 1421, 4.6.1.1).
        if text.contains("BEGIN ENCRYPTED PRIVATE KEY") || text.contains("Proc-Type: 4,ENCRYPTED") {
            return Err(PemFault::EncryptedKey);
        }
        let first = PrivateKeyDer::pem_slice_iter(text.as_bytes()).next();
        first.ok_or(PemFault::NoKey)?.map_err(damage)
    }

    /// The text, with nothing around its lines.
    fn text(&self) -> Result<String, PemFault> {
        let bytes = self.load().map_err(PemFault::Unreadable)?;
        match bytes[..] {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, _, 0, ..] | [0, 1..=127, 0, ..] => {
                return Err(PemFault::Utf16);
            }
            // An ASN.1 SEQUENCE with a long length, or one that opens with a key's version number.
            [0x30, 0x80..=0x84, ..] | [0x30, _, 0x02, 0x01, ..] => return Err(PemFault::Der),
            _ => {}
        }
        // Where `cat` joined two files, there may be a byte order mark, or no newline.
        let text = String::from_utf8_lossy(&bytes).replace("-----BEGIN ", "\n-----BEGIN ");
        let lines: Vec<_> = text.split(['\r', '\n']).map(str::trim).collect();
        Ok(lines.join("\n"))
    }

    fn load(&self) -> io::Result<Vec<u8>> {
        let path = match &self.0 {
            Source::Bytes(bytes) => return Ok(bytes.clone()),
            Source::File(path) => path,
        };
        let mut bytes = Vec::new();
        let size = File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        if size as u64 > LARGEST_FILE {
            Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is over 16 MB"))
        } else {
            Ok(bytes)
        }
    }

    /// How an error refers to this.
    pub(super) fn origin(&self) -> String {
        match &self.0 {
            Source::File(path) => format!("{path:?}"),
            Source::Bytes(_) => "the PEM text given".to_string(),
        }
    }
}

/// Shows no bytes, since they may be a private key.
impl fmt::Debug for Pem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pem({})", self.origin())
    }
}

/// rustls' own messages would quote the file, which may be a private key.
fn damage(error: pem::Error) -> PemFault {
    PemFault::Damaged(match error {
        pem::Error::MissingSectionEnd { .. } => "an END line is missing",
        pem::Error::IllegalSectionStart { .. } => "a BEGIN line is malformed",
        _ => "the text between BEGIN and END is not base64",
    })
}
