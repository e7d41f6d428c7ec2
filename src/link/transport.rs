//! What the layers above ask of a byte stream.

use core::ffi::{CStr, c_char};
#[cfg(feature = "std")]
use core::{net::IpAddr, num::NonZeroU16};

use crate::tuning::hot;

/// An ordered, reliable byte stream that can be opened again and again. No method may wait.
///
/// Each link is one [`open`](Self::open), then [`poll_open`](Self::poll_open) until it answers
/// [`Stage::Open`], then reads and writes, then one [`close`](Self::close). Any error ends the
/// link, as does a count beyond the length given. `close` follows, even when `open` itself failed.
pub trait Transport {
    /// Starts a new link.
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError>;

    /// Says how far opening has come.
    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        Ok(Stage::Open)
    }

    /// Moves waiting bytes into `buffer`, which is never empty. `Ok(0)` means that none are
    /// waiting; the end of the stream is [`LinkError::Closed`].
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError>;

    /// Takes as many of `bytes` as it can right now, possibly none.
    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError>;

    /// Ends the link in good order. It is called after the last write, until it answers `true`:
    /// everything written has left this machine, so that closing or sleeping loses nothing.
    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        Ok(true)
    }

    /// Lets go of the link at once.
    fn close(&mut self);
}

impl<T: Transport + ?Sized> Transport for &mut T {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        (**self).open(endpoint)
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        (**self).poll_open()
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        (**self).read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        (**self).write(bytes)
    }

    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        (**self).poll_shutdown()
    }

    fn close(&mut self) {
        (**self).close();
    }
}

/// Where a link goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint<'a> {
    /// It ends in NUL. To prove that it has no other would cost firmware a search.
    host: &'a [u8],
    /// The port, or 0 for the transport's standard one.
    pub port: u16,
}

impl<'a> Endpoint<'a> {
    /// The endpoint at a name, or an IPv4 or IPv6 address.
    pub const fn new(host: &'a CStr, port: u16) -> Self {
        Self { host: host.to_bytes_with_nul(), port }
    }

    pub(crate) fn with_nul(host: &'a [u8], port: u16) -> Option<Self> {
        (host.last() == Some(&0)).then_some(Self { host, port })
    }

    /// Its name or address.
    pub fn host(&self) -> &'a CStr {
        CStr::from_bytes_until_nul(self.host).unwrap_or_default()
    }

    /// The same, for a C network stack.
    pub fn host_ptr(&self) -> *const c_char {
        self.host.as_ptr().cast()
    }

    pub(super) fn host_bytes(&self) -> &'a [u8] {
        self.host.split_last().map_or(&[], |(_, text)| text)
    }

    /// Whether text can be a host, and if not, why. It gives an IPv6 address without its brackets.
    pub fn check_host(text: &[u8]) -> Result<&[u8], &'static str> {
        let text = if let [b'[', inner @ .., b']'] = text { inner } else { text };
        if text.is_empty() || text.len() > Self::LONGEST_HOST {
            return Err("the host must be 1 to 255 characters long");
        }
        if !text.iter().all(u8::is_ascii_graphic) {
            return Err("the host holds a blank, a control character or one outside ASCII");
        }
        // An IPv6 address has two colons or more.
        let has_port = text.iter().filter(|byte| **byte == b':').count() == 1;
        if has_port || text.iter().any(|byte| matches!(byte, b'/' | b'[' | b']')) {
            return Err("the host must be a name or an address alone, with no scheme or port");
        }
        Ok(text)
    }

    /// Splits `HOST:PORT`, or gives a host alone. An IPv6 address needs brackets to have a port.
    #[cfg(feature = "std")]
    fn split_port(text: &str) -> (&str, Option<&str>) {
        match text.rsplit_once(':') {
            Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, Some(port)),
            _ => (text, None),
        }
    }

    /// Checks `HOST` or `HOST:PORT`, and gives the host without any brackets.
    #[cfg(feature = "std")]
    pub fn parse(text: &str) -> Result<(&str, Option<NonZeroU16>), &'static str> {
        let (host, digits) = Self::split_port(text);
        let port = digits.map(str::parse).transpose().map_err(|_| "the port must be 1 to 65535")?;
        Ok((str::from_utf8(Self::check_host(host.as_bytes())?).unwrap_or_default(), port))
    }

    /// The address that a host is, with or without brackets. No name is looked up.
    #[cfg(feature = "std")]
    pub fn ip_of(host: &str) -> Option<IpAddr> {
        str::from_utf8(Self::check_host(host.as_bytes()).ok()?).ok()?.parse().ok()
    }

    /// The longest name in the DNS (RFC 1035, 2.3.4).
    pub const LONGEST_HOST: usize = 255;
    /// The registered port for MQTT over TCP.
    pub const PLAIN_PORT: u16 = 1883;
    /// The registered port for MQTT over TLS.
    pub const TLS_PORT: u16 = 8883;

    /// The port, with `standard` in place of 0.
    pub fn port_or(&self, standard: u16) -> u16 {
        if self.port == 0 { standard } else { self.port }
    }
}

/// How far opening a link has come. A timeout names the stage that it interrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Stage {
    /// The link carries bytes.
    Open = 0,
    /// The host name is being looked up.
    LookingUp = 1,
    /// The peer has not answered yet.
    Connecting = 2,
    /// The TLS handshake is under way.
    Securing = 3,
}

/// Why a link ended, or never opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[repr(i32)]
pub enum LinkError {
    /// The peer closed or reset the link.
    #[error("the peer closed the link")]
    Closed = -1,
    /// Nothing listens at that address and port.
    #[error("nothing listens at that address and port")]
    Refused = -2,
    /// There is no route to the peer.
    #[error("there is no route to the peer")]
    Unreachable = -3,
    /// The host name has no address.
    #[error("the host name has no address")]
    NameNotFound = -4,
    /// The peer's certificate is not trusted, has expired or is for another name.
    #[error("the peer's certificate was not accepted")]
    Certificate = -5,
    /// TLS failed for another reason.
    #[error("TLS failed")]
    Tls = -6,
    /// Any other failure.
    #[error("the link failed")]
    Failed = -7,
}

/// Checks a count that a transport returned. One that claims more bytes than there were has lost
/// its place in the stream.
#[apply(hot)]
pub(crate) fn within(count: usize, most: usize) -> Result<usize, LinkError> {
    if count <= most { Ok(count) } else { Err(LinkError::Failed) }
}
