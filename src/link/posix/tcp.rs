//! The public transport, which gives each link to its own socket or to the worker.

use std::boxed::Box;
use std::net::SocketAddr;
use std::string::{String, ToString};
use std::sync::Arc;
use std::time::Duration;
use std::vec::Vec;
use std::{io, mem};

use super::bell::{Bell, Waker};
use super::channel::Report;
use super::delegate::Delegate;
use super::direct::Direct;
use super::failure::Failure;
use super::os::UNWATCHED;
use super::socket::Socket;
use super::target::Target;
use crate::link::{Endpoint, LinkError, Stage, Transport};

const NO_LOOKUP: Failure = Failure::Stated(
    LinkError::NameNotFound,
    "this transport was made without name look-up; give it an IPv4 or IPv6 address",
);

/// TCP over IPv4 or IPv6, plain or with TLS.
///
/// No [`Transport`] method blocks, allocates or takes a lock. The constructors do all three, so
/// call them before the first scan. Dropping stops the worker without waiting for it.
pub struct Tcp {
    link: Link,
    delegate: Option<Delegate>,
    secure: bool,
    bell: Arc<Bell>,
    last_failure: Option<Failure>,
}

enum Link {
    Closed,
    Direct(Direct),
    Delegated,
}

/// Makes one call on the present link, whichever kind it is. A failure ends the link.
macro_rules! on_link {
    ($tcp:ident.$($call:tt)+) => {
        match (&mut $tcp.link, &mut $tcp.delegate) {
            (Link::Direct(direct), _) => direct.$($call)+,
            (Link::Delegated, Some(delegate)) => delegate.$($call)+,
            _ => return Err(LinkError::Closed),
        }
        .map_err(|failure| $tcp.fail(failure))
    };
}

impl Tcp {
    /// Plain TCP to names and addresses. It starts a worker thread, which looks up, connects and
    /// closes, so that the polling thread only reads and writes.
    pub fn new() -> io::Result<Self> {
        let mut tcp = Self::without_lookup()?;
        let hand_over = Box::new(|socket, _: &_, _: &mut _| Ok(Report::Connected(socket)));
        tcp.delegate = Some(Delegate::start(tcp.bell.clone(), 0, hand_over)?);
        Ok(tcp)
    }

    /// Plain TCP with no thread at all, so the polling thread also bears the kernel's work of
    /// connecting and closing. A host that is not an address gets [`LinkError::NameNotFound`].
    pub fn without_lookup() -> io::Result<Self> {
        let bell = Bell::new()?;
        Ok(Self { link: Link::Closed, delegate: None, secure: false, bell, last_failure: None })
    }

    /// TLS to names and addresses. It starts a worker thread, which does all the work of TLS.
    #[cfg(feature = "tls")]
    pub fn with_tls(config: super::TlsConfig) -> io::Result<Self> {
        use super::tls::{RING_BYTES, carrier};
        let mut tcp = Self::without_lookup()?;
        tcp.delegate = Some(Delegate::start(tcp.bell.clone(), RING_BYTES, carrier(config))?);
        tcp.secure = true;
        Ok(tcp)
    }

    /// Looks names up with `resolver`, which gets the host and the port, instead of the system's.
    /// It may block: each call has a thread of its own, and at most four run at once.
    /// After [`without_lookup`](Self::without_lookup) it is never called.
    #[must_use]
    pub fn with_resolver(
        self,
        resolver: impl Fn(&str, u16) -> io::Result<Vec<SocketAddr>> + Send + Sync + 'static,
    ) -> Self {
        if let Some(delegate) = &self.delegate {
            delegate.notes.lock().resolver = Some(Arc::new(resolver));
        }
        self
    }

    /// Blocks until there is something to read, there is room after a short write, opening or
    /// shutdown has moved on, a [`Waker`] is used, or `timeout` has passed. It may return early,
    /// as it does for a signal.
    pub fn wait(&mut self, timeout: Duration) {
        match (&mut self.link, &mut self.delegate) {
            (Link::Direct(direct), _) => direct.wait(&self.bell, timeout),
            (Link::Delegated, Some(delegate)) => delegate.wait(timeout),
            _ => self.bell.sleep(0, || 0, &mut [UNWATCHED], timeout),
        }
    }

    /// A handle that interrupts [`wait`](Self::wait), whether or not a link is open.
    pub fn waker(&self) -> Waker {
        Waker(self.bell.clone())
    }

    /// The cause of the last failure, as one line for a person. It stays until the next failure.
    /// This allocates, and may briefly wait for the worker.
    pub fn last_error(&self) -> Option<String> {
        match (self.last_failure.as_ref()?, &self.delegate) {
            (Failure::OnWorker(_), Some(delegate)) => {
                delegate.notes.lock().last_failure.as_ref().map(ToString::to_string)
            }
            (failure, _) => Some(failure.to_string()),
        }
    }

    /// Closes the link and blocks until every thread has ended, as a program must before it
    /// unloads this code. A look-up under way cannot be cancelled, so it is waited for.
    pub fn join(mut self) {
        self.close();
        if let Some(delegate) = self.delegate {
            delegate.join();
        }
    }

    fn start(&mut self, endpoint: Endpoint<'_>) -> Result<Link, Failure> {
        let standard_port = if self.secure { Endpoint::TLS_PORT } else { Endpoint::PLAIN_PORT };
        let target = Target::new(endpoint, standard_port)?;
        if let Some(delegate) = &mut self.delegate {
            delegate.open(target);
            return Ok(Link::Delegated);
        }
        let address = target.address().ok_or(NO_LOOKUP)?;
        Ok(Link::Direct(Direct::new(Socket::connect(address)?)))
    }

    #[cold]
    fn fail(&mut self, failure: Failure) -> LinkError {
        self.close();
        self.last_failure.insert(failure).kind()
    }
}

impl Transport for Tcp {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        self.close();
        self.link = self.start(endpoint).map_err(|failure| self.fail(failure))?;
        Ok(())
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        let stage = on_link!(self.poll_open())?;
        let Some(socket) = self.delegate.as_mut().and_then(Delegate::take_socket) else {
            return Ok(stage);
        };
        self.link = Link::Direct(Direct::new(socket));
        on_link!(self.poll_open())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        on_link!(self.read(buffer))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        on_link!(self.write(bytes))
    }

    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        on_link!(self.poll_shutdown())
    }

    fn close(&mut self) {
        let link = mem::replace(&mut self.link, Link::Closed);
        let Some(delegate) = &mut self.delegate else { return };
        if let Link::Direct(direct) = link {
            delegate.release(direct.into_socket());
        }
        delegate.close();
    }
}
