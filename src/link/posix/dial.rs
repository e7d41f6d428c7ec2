//! Connects to whichever of a name's addresses answers first.

use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::vec::Vec;
use std::{io, iter};

use super::bell::MESSAGE;
use super::channel::WorkerEnd;
use super::failure::Failure;
use super::os::UNWATCHED;
use super::socket::Socket;

/// How long an address has to itself before the next is tried beside it (RFC 8305, section 5).
const HEAD_START: Duration = Duration::from_millis(250);

/// Gives a connected socket, or `None` if an order comes first.
pub fn dial(mut untried: &[SocketAddr], end: &WorkerEnd) -> Result<Option<Socket>, Failure> {
    let mut race = Race::default();
    while end.peek().is_none() {
        if let Some(winner) = race.winner() {
            return Ok(Some(winner));
        }
        let timeout = match untried {
            [] if race.attempts.is_empty() => {
                return Err(race.error.unwrap_or(io::ErrorKind::AddrNotAvailable.into()).into());
            }
            [] => Duration::MAX,
            [next, rest @ ..] if race.head_start_left().is_zero() => {
                race.enter(*next);
                untried = rest;
                continue;
            }
            _ => race.head_start_left(),
        };
        let sockets = race.attempts.iter().map(|socket| socket.watch(false, true));
        end.sleep(MESSAGE, &mut iter::once(UNWATCHED).chain(sockets).collect::<Vec<_>>(), timeout);
    }
    Ok(None)
}

#[derive(Default)]
struct Race {
    attempts: Vec<Socket>,
    /// When the newest attempt began, unless one has failed since.
    last_entry: Option<Instant>,
    error: Option<io::Error>,
}

impl Race {
    fn head_start_left(&self) -> Duration {
        self.last_entry.map_or(Duration::ZERO, |entry| HEAD_START.saturating_sub(entry.elapsed()))
    }

    fn enter(&mut self, address: SocketAddr) {
        self.last_entry = Some(Instant::now());
        match Socket::connect(address) {
            Ok(socket) => self.attempts.push(socket),
            Err(error) => self.lose(error),
        }
    }

    fn winner(&mut self) -> Option<Socket> {
        let mut index = 0;
        while let Some(socket) = self.attempts.get(index) {
            match socket.is_connected() {
                Ok(true) => return Some(self.attempts.remove(index)),
                Ok(false) => index += 1,
                Err(error) => {
                    self.attempts.remove(index);
                    self.lose(error);
                }
            }
        }
        None
    }

    fn lose(&mut self, error: io::Error) {
        self.last_entry = None;
        // A refusal comes from the host itself, so it says more than a missing route.
        if self.error.is_none() || error.kind() == io::ErrorKind::ConnectionRefused {
            self.error = Some(error);
        }
    }
}
