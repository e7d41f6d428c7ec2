//! The thread that accepts links and does their handshakes.

use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};

use super::admission::{Admission, Usher};
use super::handshake::{Handshake, Terms};
use super::seats::Seats;
use super::wire::Wire;
use super::{Entrance, report};

/// The most accepts from one socket, or events, before the others get a turn.
const BATCH: usize = 64;
/// How often those who wait in line are looked at.
const TICK: Duration = Duration::from_millis(10);
/// How long callers stay in the kernel's queue when there is no room for them.
const PAUSE: Duration = Duration::from_millis(50);

/// A socket that listens. Its token is its place, and those of callers come after.
pub struct Port {
    pub socket: TcpListener,
    pub terms: Arc<Terms>,
    has_callers: bool,
}

impl Port {
    pub fn new(socket: TcpListener, terms: Arc<Terms>) -> Self {
        Self { socket, terms, has_callers: true }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Until it says something, it takes no room from the handshakes of others.
    Silent(Instant),
    InLine,
    Shaking(Instant),
}

pub struct Door {
    poll: Poll,
    ports: Vec<Port>,
    seats: Arc<Seats>,
    usher: Usher,
    entrance: Entrance,
    callers: HashMap<usize, (Handshake, Phase)>,
    last_token: usize,
    patience: Duration,
    /// In order, since all have the same patience. One that its caller's phase lacks is void.
    deadlines: VecDeque<(Instant, usize)>,
    accept_at: Instant,
    call_at: Instant,
    /// Whether the present lack of room has been reported.
    is_full: bool,
    buffer: Box<[u8]>,
}

impl Door {
    pub fn start(
        ports: Vec<Port>,
        admission: Admission,
        seats: Arc<Seats>,
        entrance: Entrance,
    ) -> io::Result<()> {
        let (poll, now) = (Poll::new()?, Instant::now());
        for (place, port) in ports.iter().enumerate() {
            let source = &mut SourceFd(&port.socket.as_raw_fd());
            poll.registry().register(source, Token(place), Interest::READABLE)?;
        }
        let door = Self {
            poll,
            last_token: ports.len(),
            ports,
            usher: Usher::new(admission, seats.clone()),
            seats,
            entrance,
            callers: HashMap::new(),
            patience: Duration::from_secs(admission.handshake_timeout_s.get().into()),
            deadlines: VecDeque::new(),
            accept_at: now,
            call_at: now,
            is_full: false,
            buffer: vec![0; 64 << 10].into(),
        };
        std::thread::Builder::new().name("listeners".into()).spawn(move || door.run()).map(drop)
    }

    fn run(mut self) {
        let mut events = Events::with_capacity(BATCH);
        loop {
            let timeout = self.next_duty().map(|at| at.saturating_duration_since(Instant::now()));
            // Only a signal makes it fail, and that leaves no events.
            let _ = self.poll.poll(&mut events, timeout);
            let now = Instant::now();
            for event in &events {
                match self.ports.get_mut(event.token().0) {
                    Some(port) => port.has_callers = true,
                    None => self.serve(event.token().0),
                }
            }
            (0..self.ports.len()).for_each(|place| self.accept(place, now));
            if self.call_at <= now {
                self.call(now);
            }
            self.expire(now);
            report::set_gauges(self.usher.handshakes, self.usher.waiting);
        }
    }

    fn next_duty(&self) -> Option<Instant> {
        let accept_at = self.ports.iter().any(|port| port.has_callers).then_some(self.accept_at);
        let call_at = (self.usher.waiting > 0).then_some(self.call_at);
        [accept_at, call_at, self.deadlines.front().map(|&(at, _)| at)].into_iter().flatten().min()
    }

    fn accept(&mut self, place: usize, now: Instant) {
        for _ in 0..BATCH {
            let port = &mut self.ports[place];
            if !port.has_callers || now < self.accept_at {
                return;
            }
            if let Some(limit) = self.seats.limit_reached() {
                return self.pause(now, || report::throttled(None, limit, 1));
            }
            match port.socket.accept() {
                Ok((socket, peer)) => {
                    let terms = port.terms.clone();
                    self.is_full = false;
                    self.greet(socket, peer, terms, now).unwrap_or_else(report::accept_failed);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => port.has_callers = false,
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                Err(error) => self.pause(now, || report::accept_failed(error)),
            }
        }
    }

    fn pause(&mut self, now: Instant, report: impl FnOnce()) {
        self.accept_at = now + PAUSE;
        if !std::mem::replace(&mut self.is_full, true) {
            report();
        }
    }

    fn greet(
        &mut self,
        socket: TcpStream,
        peer: SocketAddr,
        terms: Arc<Terms>,
        now: Instant,
    ) -> io::Result<()> {
        let peer = match peer.ip().to_canonical() {
            ip if ip.is_ipv4() => SocketAddr::new(ip, peer.port()),
            _ => peer,
        };
        let Some(seat) = self.usher.seat(peer.ip(), now) else {
            report::turned_away(peer);
            return Ok(());
        };
        let (token, wire) = (self.new_token(), Wire::new(socket.into())?);
        let phase = if terms.has_handshake() {
            let source = &mut SourceFd(&wire.socket.as_raw_fd());
            let interest = Interest::READABLE | Interest::WRITABLE;
            self.poll.registry().register(source, Token(token), interest)?;
            Phase::Silent(self.set_deadline(token))
        } else {
            self.usher.enqueue(token, peer.ip(), false);
            Phase::InLine
        };
        self.callers.insert(token, (Handshake::new(wire, peer, terms, seat), phase));
        Ok(())
    }

    fn new_token(&mut self) -> usize {
        loop {
            self.last_token = self.last_token.wrapping_add(1).max(self.ports.len());
            if !self.callers.contains_key(&self.last_token) {
                return self.last_token;
            }
        }
    }

    fn set_deadline(&mut self, token: usize) -> Instant {
        let deadline = Instant::now() + self.patience;
        self.deadlines.push_back((deadline, token));
        deadline
    }

    /// Lets those go on whose turn has come.
    fn call(&mut self, now: Instant) {
        for token in self.usher.call(now) {
            let Some((caller, _)) = self.callers.remove(&token) else { continue };
            if caller.terms.has_handshake() {
                let phase = Phase::Shaking(self.set_deadline(token));
                self.callers.insert(token, (caller, phase));
                self.serve(token);
            } else {
                self.entrance.admit(caller.succeed());
            }
        }
        if self.usher.waiting > 0 {
            self.call_at = now + TICK;
        }
    }

    fn serve(&mut self, token: usize) {
        let Some((caller, phase)) = self.callers.get_mut(&token) else { return };
        match phase {
            Phase::Silent(_) => match caller.peek().as_deref() {
                None => {}
                // As a load balancer does, to see whether the port is open.
                Some([]) => _ = self.dismiss(token),
                Some(_) => {
                    *phase = Phase::InLine;
                    self.usher.enqueue(token, caller.peer.ip(), true);
                }
            },
            Phase::InLine => {}
            Phase::Shaking(_) => match caller.advance(&mut self.buffer) {
                Ok(false) => {}
                Ok(true) => {
                    if let Some(caller) = self.dismiss(token) {
                        self.entrance.admit(caller.succeed());
                    }
                }
                Err(cause) => self.fail(token, &cause.to_string()),
            },
        }
    }

    fn expire(&mut self, now: Instant) {
        while let Some((at, token)) = self.deadlines.pop_front_if(|(at, _)| *at <= now) {
            let what = match self.callers.get(&token) {
                Some((_, phase)) if *phase == Phase::Silent(at) => "sent nothing",
                Some((_, phase)) if *phase == Phase::Shaking(at) => "did not finish the handshake",
                _ => continue,
            };
            self.fail(token, &format!("the client {what} within {:?}", self.patience));
        }
    }

    fn fail(&mut self, token: usize, cause: &str) {
        if let Some(caller) = self.dismiss(token) {
            caller.fail(cause, &mut self.buffer);
        }
    }

    /// Stops watching a caller that is not in line.
    fn dismiss(&mut self, token: usize) -> Option<Handshake> {
        let (caller, phase) = self.callers.remove(&token)?;
        if let Phase::Shaking(_) = phase {
            self.usher.end(caller.peer.ip());
        }
        let _ = self.poll.registry().deregister(&mut SourceFd(&caller.wire.socket.as_raw_fd()));
        Some(caller)
    }
}
