//! One TLS link on the worker: from the rings through rustls to the socket, and back.

use std::boxed::Box;
use std::io::{self, BufRead, IoSlice, Write};
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{CertificateError, ClientConnection};

use super::TlsConfig;
use crate::link::posix::bell::{BYTES, MESSAGE, ROOM};
use crate::link::posix::channel::{Order, Report, WorkerEnd};
use crate::link::posix::failure::Failure;
use crate::link::posix::os::UNWATCHED;
use crate::link::posix::socket::{Socket, if_ready};
use crate::link::posix::target::Target;
use crate::link::posix::worker::Carrier;
use crate::link::{LinkError, Stage};

/// The size of each ring, and so the most that one scan can count on moving each way.
pub const RING_BYTES: usize = 64 * 1024;

const CLOSED_IN_HANDSHAKE: Failure = Failure::Stated(
    LinkError::Tls,
    "the peer closed the link during the TLS handshake; check that this port speaks TLS",
);

pub fn carrier(config: TlsConfig) -> Carrier {
    Box::new(move |socket, target, end| {
        let name = config.server_name.clone().map_or_else(|| server_name(target), Ok)?;
        let tls = ClientConnection::new(config.client.clone(), name).map_err(tls_failure)?;
        end.send(Report::Reached(Stage::Securing));
        Session { tls, socket, end, phase: Phase::Handshake, ring_full: false, failure: None }.run()
    })
}

fn server_name(target: &Target) -> Result<ServerName<'static>, Failure> {
    // The zone of an IPv6 address means nothing to the peer.
    let host = target.host().split('%').next().unwrap_or_default();
    let cause = "the host is not a name that a certificate can hold; set a server name";
    Ok(ServerName::try_from(host).map_err(|_| Failure::Stated(LinkError::Tls, cause))?.to_owned())
}

struct Session<'a> {
    tls: ClientConnection,
    socket: Socket,
    end: &'a mut WorkerEnd,
    phase: Phase,
    /// Decrypted bytes are waiting for room, so the socket is left unread.
    ring_full: bool,
    /// Held back until the bytes that came before it have been passed on.
    failure: Option<Failure>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Handshake,
    Open,
    /// Shutdown is sending what remains in the ring.
    Draining,
    /// The socket has all the caller's bytes, and `farewell` more for close_notify and FIN.
    Parting {
        farewell: usize,
    },
}

/// What a step achieved.
#[derive(PartialEq)]
enum Step {
    Moved,
    Stuck,
    InputEnded,
}

impl Session<'_> {
    fn run(mut self) -> Result<Report, Failure> {
        loop {
            match self.end.peek() {
                None => {}
                Some(Order::Shutdown) => {
                    self.end.receive();
                    self.phase = Phase::Draining;
                }
                Some(_) => return Ok(self.abandon()),
            }
            match (self.send(), self.receive()) {
                (_, Step::InputEnded) => return self.conclude(),
                (Step::Stuck, Step::Stuck) => self.sleep(),
                _ => {}
            }
        }
    }

    /// Takes bytes from the ring only when rustls holds none, so that the ring is the only queue.
    fn send(&mut self) -> Step {
        if self.failure.is_some() {
            return Step::Stuck;
        }
        if self.wants_plaintext() {
            let mut writer = self.tls.writer();
            let taken = self.end.read_with(|first, second| {
                writer.write_vectored(&[IoSlice::new(first), IoSlice::new(second)]).unwrap_or(0)
            });
            if taken == 0 && self.phase == Phase::Draining {
                self.tls.send_close_notify();
                self.phase = Phase::Parting { farewell: 1 };
            }
        }
        if !self.tls.wants_write() {
            return Step::Stuck;
        }
        match if_ready(self.tls.write_tls(&mut self.socket)) {
            Ok(None) => return Step::Stuck,
            Ok(Some(count)) => self.note_sent(count),
            Err(error) => self.failure = Some(error.into()),
        }
        Step::Moved
    }

    fn wants_plaintext(&self) -> bool {
        matches!(self.phase, Phase::Open | Phase::Draining) && !self.tls.wants_write()
    }

    fn note_sent(&mut self, count: usize) {
        if let Phase::Parting { farewell } = &mut self.phase {
            *farewell += count;
            if !self.tls.wants_write() {
                self.socket.end_output();
            }
        }
    }

    fn receive(&mut self) -> Step {
        let mut reader = self.tls.reader();
        let count = match reader.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return self.decrypt(),
            // Many brokers omit close_notify, and MQTT's own framing shows up a truncation.
            Ok([]) | Err(_) => return Step::InputEnded,
            Ok(plaintext) if self.phase == Phase::Open => self.end.write(plaintext),
            Ok(unwanted) => unwanted.len(),
        };
        reader.consume(count);
        self.ring_full = count == 0;
        if self.ring_full { Step::Stuck } else { Step::Moved }
    }

    fn decrypt(&mut self) -> Step {
        // After a failed write, what the peer sent before it is still worth reading.
        let readable = matches!(self.failure, None | Some(Failure::Os(_)));
        match readable.then(|| if_ready(self.tls.read_tls(&mut self.socket))) {
            Some(Ok(Some(_))) => {}
            Some(Ok(None)) if self.failure.is_none() => return Step::Stuck,
            Some(Err(error)) => {
                self.failure.get_or_insert(error.into());
                return Step::InputEnded;
            }
            Some(Ok(None)) | None => return Step::InputEnded,
        }
        let processed = self.tls.process_new_packets();
        if self.phase == Phase::Handshake && !self.tls.is_handshaking() {
            self.phase = Phase::Open;
            self.end.send(Report::Reached(Stage::Open));
        }
        if let Err(error) = processed {
            // The alert tells the peer's log what was wrong.
            let _ = self.tls.write_tls(&mut self.socket);
            self.failure = Some(tls_failure(error));
        }
        Step::Moved
    }

    fn sleep(&self) {
        let sending = self.failure.is_none();
        let bytes = if sending && self.wants_plaintext() { BYTES } else { 0 };
        let room = if self.ring_full { ROOM } else { 0 };
        let socket = self.socket.watch(!self.ring_full, sending && self.tls.wants_write());
        self.end.sleep(MESSAGE | bytes | room, &mut [UNWATCHED, socket], Duration::MAX);
    }

    /// Judges a link that has no more input.
    fn conclude(self) -> Result<Report, Failure> {
        let unsent = self.socket.unsent_bytes()?;
        match (self.phase, self.failure) {
            (_, Some(failure)) if failure.kind() != LinkError::Closed => Err(failure),
            (Phase::Handshake, _) => Err(CLOSED_IN_HANDSHAKE),
            // A broker that closes on DISCONNECT resets the link over our unread close_notify.
            (Phase::Parting { farewell }, _) if unsent <= farewell => Ok(Report::Finished),
            (_, None) if unsent == 0 && !self.tls.wants_write() => Ok(Report::Finished),
            (_, failure) => Err(failure.unwrap_or(Failure::END_OF_STREAM)),
        }
    }

    /// Sends as much of the last bytes as the socket takes at once.
    fn abandon(mut self) -> Report {
        if self.phase == Phase::Open {
            self.phase = Phase::Draining;
        }
        while self.send() == Step::Moved {}
        Report::Dropped
    }
}

fn tls_failure(error: rustls::Error) -> Failure {
    match error {
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer) => Failure::Stated(
            LinkError::Certificate,
            "the peer's certificate has an unknown issuer; give the CA certificate that signed it",
        ),
        rustls::Error::InvalidCertificate(_) | rustls::Error::NoCertificatesPresented => {
            Failure::Detailed(LinkError::Certificate, error.into())
        }
        _ => Failure::Detailed(LinkError::Tls, error.into()),
    }
}
