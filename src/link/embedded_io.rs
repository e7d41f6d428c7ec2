//! Links over `embedded-io` streams: [`Fixed`] for one that is always there, such as a UART, and
//! [`Fresh`] for one that is made for each link, such as a socket.
//!
//! Those traits block by contract, so a stream is read or written only after it has said that it
//! is ready. `flush` has no such question and is never called: the stream must send what it takes
//! without one. For the same reason a finished shutdown means only that the stream has taken every
//! byte, so flush it yourself before cutting its power.

use embedded_io::{Error, ErrorKind, Read, ReadReady, Write, WriteReady};

use super::{Endpoint, LinkError, Stage, Transport};

/// A stream that can say whether a read or a write would wait.
pub trait Stream: Read + ReadReady + Write + WriteReady {}

impl<S: Read + ReadReady + Write + WriteReady> Stream for S {}

/// Every link uses the same stream, and the [`Endpoint`] is ignored. Opening discards the input
/// that is waiting, since it belongs to an earlier link.
pub struct Fixed<S>(S);

impl<S: Stream> Fixed<S> {
    /// Takes a stream, or a `&mut` to one.
    pub fn new(stream: S) -> Self {
        Self(stream)
    }

    /// The stream.
    pub fn stream_mut(&mut self) -> &mut S {
        &mut self.0
    }

    /// Gives the stream back.
    pub fn into_inner(self) -> S {
        self.0
    }
}

impl<S: Stream> Transport for Fixed<S> {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        Ok(())
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        let stale = self.read(&mut [0; 64])?;
        Ok(if stale == 0 { Stage::Open } else { Stage::Connecting })
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        read(&mut self.0, buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        write(&mut self.0, bytes)
    }

    fn close(&mut self) {}
}

/// Each link gets a new stream from a closure, and closing drops it.
pub struct Fresh<S, F> {
    connect: F,
    stream: Option<S>,
}

impl<S: Stream, F: FnMut(Endpoint<'_>) -> Result<S, LinkError>> Fresh<S, F> {
    /// `connect` must not wait. It may return a stream that is still connecting: the link is open
    /// once that stream is ready for a write.
    pub fn new(connect: F) -> Self {
        Self { connect, stream: None }
    }

    /// The stream of the present link.
    pub fn stream_mut(&mut self) -> Option<&mut S> {
        self.stream.as_mut()
    }

    fn linked(&mut self) -> Result<&mut S, LinkError> {
        self.stream_mut().ok_or(LinkError::Closed)
    }
}

impl<S: Stream, F: FnMut(Endpoint<'_>) -> Result<S, LinkError>> Transport for Fresh<S, F> {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        // A small network stack may need the old socket back before it can give out another.
        self.close();
        self.stream = Some((self.connect)(endpoint)?);
        Ok(())
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        let ready = self.linked()?.write_ready().map_err(link_error)?;
        Ok(if ready { Stage::Open } else { Stage::Connecting })
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        read(self.linked()?, buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        write(self.linked()?, bytes)
    }

    fn close(&mut self) {
        self.stream = None;
    }
}

fn read(stream: &mut impl Stream, buffer: &mut [u8]) -> Result<usize, LinkError> {
    if !stream.read_ready().map_err(link_error)? {
        return Ok(0);
    }
    transferred(stream.read(buffer))
}

fn write(stream: &mut impl Stream, bytes: &[u8]) -> Result<usize, LinkError> {
    if bytes.is_empty() || !stream.write_ready().map_err(link_error)? {
        return Ok(0);
    }
    transferred(stream.write(bytes))
}

/// To `embedded-io`, moving no bytes is the end of the stream.
fn transferred(result: Result<usize, impl Error>) -> Result<usize, LinkError> {
    match result {
        Ok(0) => Err(LinkError::Closed),
        Err(error) if error.kind() == ErrorKind::Interrupted => Ok(0),
        result => result.map_err(link_error),
    }
}

fn link_error(error: impl Error) -> LinkError {
    match error.kind() {
        ErrorKind::ConnectionRefused => LinkError::Refused,
        ErrorKind::AddrNotAvailable | ErrorKind::TimedOut => LinkError::Unreachable,
        ErrorKind::ConnectionReset
        | ErrorKind::ConnectionAborted
        | ErrorKind::NotConnected
        | ErrorKind::BrokenPipe
        | ErrorKind::WriteZero => LinkError::Closed,
        _ => LinkError::Failed,
    }
}
