//! Why a link ended, in more detail than a [`LinkError`] holds.

use std::boxed::Box;
use std::error::Error;
use std::{fmt, io};

use crate::link::LinkError;

#[derive(Debug)]
pub enum Failure {
    /// An error number from the system.
    Os(io::Error),
    /// A cause that needs no particulars.
    Stated(LinkError, &'static str),
    /// A cause on the heap. It stays with the worker, so that the polling thread never frees it.
    Detailed(LinkError, Box<dyn Error + Send + Sync>),
    /// What the polling thread keeps of a failure that the worker holds.
    OnWorker(LinkError),
}

impl Failure {
    pub const END_OF_STREAM: Self = Self::Stated(LinkError::Closed, "the peer closed the link");

    pub fn kind(&self) -> LinkError {
        use libc::*;
        match self {
            Self::Stated(kind, _) | Self::Detailed(kind, _) | Self::OnWorker(kind) => *kind,
            Self::Os(error) => match error.raw_os_error().unwrap_or(0) {
                ECONNRESET | ECONNABORTED | ENOTCONN | EPIPE => LinkError::Closed,
                ECONNREFUSED => LinkError::Refused,
                ENETUNREACH | ENETDOWN | EHOSTUNREACH | EHOSTDOWN | ETIMEDOUT => {
                    LinkError::Unreachable
                }
                // What an IPv6 address gets on a machine without IPv6.
                EADDRNOTAVAIL | EAFNOSUPPORT => LinkError::Unreachable,
                _ => LinkError::Failed,
            },
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Os(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Os(error) => error.fmt(f),
            Self::Stated(_, cause) => cause.fmt(f),
            Self::OnWorker(kind) => kind.fmt(f),
            Self::Detailed(_, cause) => {
                // This may quote the peer's certificate, and is bound for a log.
                for character in std::format!("{cause}").chars() {
                    if character.is_control() {
                        character.escape_default().fmt(f)?;
                    } else {
                        character.fmt(f)?;
                    }
                }
                Ok(())
            }
        }
    }
}
