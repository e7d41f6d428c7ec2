//! A bridge's link to the broker that it runs in: a pair of sockets, which no other process can reach.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Registry, Token};
use rungmq::link::posix::Waker;
use rungmq::link::{Endpoint, LinkError, Transport};

use crate::daemon::listeners::{Arrival, Entrance, Origin, Stream};

pub struct Local {
    entrance: Entrance,
    name: Box<str>,
    registry: Registry,
    stream: Option<UnixStream>,
}

impl Local {
    /// The bridge sleeps on its upstream link, so a thread wakes it for this one.
    pub fn new(entrance: Entrance, name: &str, waker: Waker) -> io::Result<Self> {
        let mut poll = Poll::new()?;
        let registry = poll.registry().try_clone()?;
        std::thread::Builder::new().name("bridge-watch".into()).spawn(move || {
            let mut events = Events::with_capacity(1);
            loop {
                // An interruption only wakes the bridge early.
                let _ = poll.poll(&mut events, None);
                waker.wake();
            }
        })?;
        Ok(Self { entrance, name: name.into(), registry, stream: None })
    }

    fn connect(&mut self) -> io::Result<()> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let interest = Interest::READABLE | Interest::WRITABLE;
        self.registry.register(&mut SourceFd(&ours.as_raw_fd()), Token(0), interest)?;
        let origin =
            Origin { address: None, proven_name: Some(self.name.clone()), allows_anonymous: false };
        self.entrance
            .admit(Arrival { stream: Stream::plain(OwnedFd::from(theirs).into())?, origin });
        self.stream = Some(ours);
        Ok(())
    }

    fn with(
        &mut self,
        call: impl FnOnce(&mut UnixStream) -> io::Result<usize>,
    ) -> Result<usize, LinkError> {
        match call(self.stream.as_mut().ok_or(LinkError::Closed)?) {
            Ok(len @ 1..) => Ok(len),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0),
            _ => Err(LinkError::Closed),
        }
    }
}

impl Transport for Local {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        self.connect().map_err(|_| LinkError::Failed)
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.with(|stream| stream.read(buffer))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.with(|stream| stream.write(bytes))
    }

    /// Waits for the broker's close, which follows DISCONNECT. Only then has it read every
    /// acknowledgement, and may stop.
    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        let rest = io::copy(self.stream.as_mut().ok_or(LinkError::Closed)?, &mut io::sink());
        Ok(!rest.is_err_and(|error| error.kind() == ErrorKind::WouldBlock))
    }

    fn close(&mut self) {
        self.stream = None;
    }
}
