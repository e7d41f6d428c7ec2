//! TLS for the POSIX transport.

use core::ffi::c_char;
use core::ptr::null;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::string::ToString;

use super::arguments::{
    call, fill, optional_text, options, rungmq_bytes, rungmq_result, size_of_struct, string,
};
use super::tcp::{create, rungmq_tcp, write_text};
use super::transport::rungmq_transport;
use crate::Error;
use crate::link::posix::{Pem, Tcp, TlsConfig, TlsError};

/// Certificates or a key in PEM form: a file, or text in memory. With neither, there is none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_pem {
    /// The path of a file, or null.
    pub file: *const c_char,
    /// The contents of one.
    pub text: rungmq_bytes,
}

impl rungmq_pem {
    const NONE: Self = Self { file: null(), text: rungmq_bytes::NONE };

    unsafe fn get(&self) -> Result<Option<Pem>, Error> {
        // SAFETY: the caller's contract.
        match unsafe { (string(self.file).ok(), self.text.get()?) } {
            (None, []) => Ok(None),
            (None, text) => Ok(Some(Pem::bytes(text))),
            (Some(path), []) => Ok(Some(Pem::file(OsStr::from_bytes(path)))),
            (Some(_), _) => Err(Error::InvalidArgument),
        }
    }
}

/// How to secure a link. The broker's certificate and name are always verified.
#[repr(C)]
pub struct rungmq_tls {
    /// Set by rungmq_tls_init.
    pub size: u32,
    /// The authorities to trust. The default is the system's.
    pub ca: rungmq_pem,
    /// The client's certificate and its chain, for a broker that asks for one.
    pub certificate: rungmq_pem,
    /// The key of that certificate, not encrypted.
    pub key: rungmq_pem,
    /// The name to send (SNI) and verify, if it is not the broker's host; or null.
    pub server_name: *const c_char,
    /// The protocol to offer through ALPN, or null.
    pub alpn: *const c_char,
}

/// Fills TLS settings with the defaults. `size` is `sizeof *tls`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tls_init(tls: *mut rungmq_tls, size: usize) -> rungmq_result {
    let (none, size_field) = (rungmq_pem::NONE, size_of_struct::<rungmq_tls>());
    let value = rungmq_tls {
        size: size_field,
        ca: none,
        certificate: none,
        key: none,
        server_name: null(),
        alpn: null(),
    };
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(tls, size, value) })
}

/// Like rungmq_tcp_new, with TLS. Files are read now, and nothing of `tls` is kept.
///
/// On RUNGMQ_ERROR_TLS_SETUP, a message that names the file and the cause is written into `error`,
/// cut to `error_capacity`; `error` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_new_tls(
    tcp: *mut *mut rungmq_tcp,
    transport: *mut rungmq_transport,
    tls: *const rungmq_tls,
    error: *mut c_char,
    error_capacity: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        write_text("", error, error_capacity);
        create(tcp, transport, || {
            let config = configure(options(tls)?)?.map_err(|cause| {
                write_text(&cause.to_string(), error, error_capacity);
                Error::TlsSetup
            })?;
            Tcp::with_tls(config).map_err(|_| Error::System)
        })
    }
}

unsafe fn configure(tls: &rungmq_tls) -> Result<Result<TlsConfig, TlsError>, Error> {
    // SAFETY: the caller's contract.
    let (ca, identity, alpn, name) = unsafe {
        (
            tls.ca.get()?,
            (tls.certificate.get()?, tls.key.get()?),
            string(tls.alpn).ok(),
            optional_text(tls.server_name)?,
        )
    };
    let mut builder = ca.into_iter().fold(TlsConfig::builder(), |builder, ca| builder.ca(ca));
    builder = alpn.into_iter().fold(builder, |builder, protocol| builder.alpn(protocol));
    match identity {
        (Some(certificate), Some(key)) => builder = builder.identity(certificate, key),
        (None, None) => {}
        _ => return Err(Error::InvalidArgument),
    }
    Ok(builder
        .build()
        .and_then(|config| name.into_iter().try_fold(config, TlsConfig::with_server_name)))
}
