//! The client's end, over any other transport.

use super::answer::Answer;
use super::frame::{Decoder, Opcode, Side, close_code};
use super::outgoing::Outgoing;
use super::{Fault, accept_key};
use crate::link::{Endpoint, LinkError, Stage, Transport, within};

/// The most reads of the transport in one call, where they bring nothing for the caller.
const TRIES: u8 = 16;

/// MQTT over WebSocket, on a transport that may itself be plain or TLS.
///
/// The buffer holds the path, and one frame on its way out; a frame coming in needs no room. A frame
/// that the transport takes only in part goes on with the next read or write.
///
/// ```
/// use rungmq::link::{Transport, websocket::{Fault, WebSocket}};
///
/// fn wrap(tcp: impl Transport, seed: u32) -> Result<impl Transport, Fault> {
///     WebSocket::new(tcp, [0; 512], "/mqtt", seed)
/// }
/// ```
pub struct WebSocket<T, B> {
    transport: T,
    buffer: B,
    state: State,
}

struct State {
    phase: Phase,
    answer: Answer,
    frames: Decoder,
    out: Outgoing,
    fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The transport is opening.
    Opening,
    Asking,
    Open,
    /// Our Close frame is written.
    Closing,
    Ended(LinkError),
}

impl<T: Transport, B: AsMut<[u8]>> WebSocket<T, B> {
    /// `buffer` needs 448 bytes and twice the length of `path`; a larger one makes fewer frames.
    /// Keys and masks come from `seed`, which should differ at each start.
    pub fn new(
        transport: T,
        mut buffer: B,
        path: impl AsRef<[u8]>,
        seed: u32,
    ) -> Result<Self, Fault> {
        let out = Outgoing::new(buffer.as_mut(), path.as_ref(), seed)?;
        let (answer, frames) = (Answer::new([0; 28]), Decoder::new(Side::Server));
        let state =
            State { phase: Phase::Ended(LinkError::Closed), answer, frames, out, fault: None };
        Ok(Self { transport, buffer, state })
    }
}

impl<T, B> WebSocket<T, B> {
    /// Why the last link ended, if the cause lay in WebSocket.
    pub fn fault(&self) -> Option<Fault> {
        self.state.fault
    }

    /// The transport underneath.
    pub fn transport(&self) -> &T {
        &self.transport
    }

    /// The same, such as to wait on it.
    pub fn transport_mut(&mut self) -> &mut T {
        &mut self.transport
    }

    /// Gives the transport back.
    pub fn into_transport(self) -> T {
        self.transport
    }
}

impl<T: Transport, B: AsMut<[u8]>> Transport for WebSocket<T, B> {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        self.state.begin(self.buffer.as_mut(), endpoint)?;
        self.transport.open(endpoint)
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        self.state.poll_open(&mut self.transport, self.buffer.as_mut())
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, LinkError> {
        self.state.read(&mut self.transport, self.buffer.as_mut(), bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.state.write(&mut self.transport, self.buffer.as_mut(), bytes)
    }

    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        Ok(self.state.part(&mut self.transport, self.buffer.as_mut())?
            && self.transport.poll_shutdown()?)
    }

    fn close(&mut self) {
        self.state.phase = Phase::Ended(LinkError::Closed);
        self.transport.close();
    }
}

impl State {
    /// Writes the request now, since the host is only lent.
    fn begin(&mut self, buffer: &mut [u8], endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        let host =
            Endpoint::check_host(endpoint.host_bytes()).map_err(|_| self.fail(Fault::Host))?;
        let key = self.out.put_request(buffer, host, endpoint.port);
        (self.frames, self.fault) = (Decoder::new(Side::Server), None);
        (self.phase, self.answer) = (Phase::Opening, Answer::new(accept_key(&key)));
        Ok(())
    }

    fn poll_open(
        &mut self,
        link: &mut dyn Transport,
        buffer: &mut [u8],
    ) -> Result<Stage, LinkError> {
        if self.phase == Phase::Opening {
            let stage = link.poll_open()?;
            if stage != Stage::Open {
                return Ok(stage);
            }
            self.phase = Phase::Asking;
        }
        let asked = self.out.flush(link, buffer).and_then(|_| self.read_answer(link));
        if asked == Err(LinkError::Closed) {
            self.fault.get_or_insert(Fault::NotHttp);
        }
        asked
    }

    fn read_answer(&mut self, link: &mut dyn Transport) -> Result<Stage, LinkError> {
        let mut chunk = [0; 64];
        for _ in 0..TRIES {
            if self.phase != Phase::Asking {
                break;
            }
            let len = within(link.read(&mut chunk)?, chunk.len())?;
            let mut bytes = chunk.get_mut(..len).unwrap_or_default().iter_mut();
            let end =
                bytes.by_ref().map(|byte| self.answer.take(*byte)).find(|it| *it != Ok(false));
            match end {
                None if len == 0 => break,
                None => {}
                Some(Err(fault)) => return Err(self.fail(fault)),
                // A Ping may follow at once, but no MQTT comes before CONNECT.
                Some(Ok(_)) if self.frames.decode(bytes.into_slice()) > 0 => {
                    return Err(self.fail(Fault::Malformed));
                }
                Some(Ok(_)) => self.phase = Phase::Open,
            }
        }
        match self.phase {
            Phase::Opening | Phase::Asking => Ok(Stage::Connecting),
            _ => self.check().map(|()| Stage::Open),
        }
    }

    fn read(
        &mut self,
        link: &mut dyn Transport,
        buffer: &mut [u8],
        bytes: &mut [u8],
    ) -> Result<usize, LinkError> {
        self.check()?;
        let mut len = 0;
        for _ in 0..TRIES {
            let raw_len = within(link.read(bytes)?, bytes.len())?;
            len = self.frames.decode(bytes.get_mut(..raw_len).unwrap_or_default());
            if len > 0 || raw_len == 0 || self.frames.end().is_some() {
                break;
            }
        }
        // What was read before a failure is returned first.
        let result = match self.frames.end() {
            Some(fault) => {
                let _ = self.part(link, buffer);
                Err(self.fail(fault))
            }
            None => self.make_room(link, buffer),
        };
        if let Err(error) = result {
            self.phase = Phase::Ended(error);
        }
        if len > 0 { Ok(len) } else { self.check().map(|()| 0) }
    }

    fn write(
        &mut self,
        link: &mut dyn Transport,
        buffer: &mut [u8],
        bytes: &[u8],
    ) -> Result<usize, LinkError> {
        self.check()?;
        let mut taken = 0_usize;
        while self.make_room(link, buffer)?
            && let Some(rest @ [_, ..]) = bytes.get(taken..)
        {
            taken = taken.wrapping_add(self.out.put_frame(buffer, Opcode::Binary, rest));
        }
        Ok(taken)
    }

    /// Sends what waits, and any Pong. It says whether all has gone.
    fn make_room(
        &mut self,
        link: &mut dyn Transport,
        buffer: &mut [u8],
    ) -> Result<bool, LinkError> {
        while self.out.flush(link, buffer)? {
            let pong = self.frames.take_pong().filter(|_| self.phase == Phase::Open);
            let Some(pong) = pong else { return Ok(true) };
            self.out.put_frame(buffer, Opcode::Pong, pong);
        }
        Ok(false)
    }

    /// Sends what waits, and then a Close. It says whether that has gone.
    fn part(&mut self, link: &mut dyn Transport, buffer: &mut [u8]) -> Result<bool, LinkError> {
        self.check()?;
        if self.make_room(link, buffer)? && self.phase == Phase::Open {
            self.out.put_frame(buffer, Opcode::Close, &close_code(self.frames.end()));
            self.phase = Phase::Closing;
        }
        Ok(self.phase == Phase::Closing && self.out.flush(link, buffer)?)
    }

    fn check(&self) -> Result<(), LinkError> {
        match self.phase {
            Phase::Open | Phase::Closing => Ok(()),
            Phase::Ended(error) => Err(error),
            Phase::Opening | Phase::Asking => Err(LinkError::Failed),
        }
    }

    fn fail(&mut self, fault: Fault) -> LinkError {
        self.fault = Some(fault);
        if fault == Fault::Closed { LinkError::Closed } else { LinkError::Failed }
    }
}
