//! The loop. Each turn reads every link that has input once, and then writes every link that has
//! output once, so that a busy turn makes few system calls for many messages.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mio::event::Event;
use mio::net::{TcpListener, UnixStream};
use mio::{Events, Interest, Poll, Token};
use rungmq::broker::{Hub, Open};
use rungmq::engine::store::Grown;
use rungmq::protocol::Text;
use signal_hook::consts::{SIGINT, SIGTERM};
use socket2::{Domain, Type};

use super::house::House;
use super::socket::Socket;
use crate::report::say;

/// A link's token is its place. These come after any of those.
const STOP: Token = Token(usize::MAX - 1);
const LISTENER: Token = Token(usize::MAX - 2);
/// The most new links in one turn.
const ACCEPTS: usize = 64;
/// How long new links are left to wait, when there is no descriptor for one.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Server {
    hub: Hub<Grown>,
    house: House,
    poll: Poll,
    listeners: Vec<TcpListener>,
    /// When to accept next, if links may be waiting.
    accept_at: Option<Instant>,
    sockets: Vec<Option<Socket>>,
    /// The places of those to read in this turn.
    readable: Vec<usize>,
    buffer: Box<[u8]>,
    /// A byte comes here for each signal to stop.
    _signals: UnixStream,
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    // Accepted sockets inherit it.
    socket.set_tcp_nodelay(true)?;
    socket.bind(&address.into())?;
    // A whole plant may call at once. The kernel lowers this to its own limit.
    socket.listen(i32::MAX)?;
    Ok(TcpListener::from_std(socket.into()))
}

impl Server {
    pub fn new(hub: Hub<Grown>, addresses: &[SocketAddr]) -> Result<Self> {
        let poll = Poll::new()?;
        let (signals, handler) = std::os::unix::net::UnixStream::pair()?;
        for signal in [SIGINT, SIGTERM] {
            signal_hook::low_level::pipe::register(signal, handler.try_clone()?)?;
        }
        let mut signals = UnixStream::from_std(signals);
        poll.registry().register(&mut signals, STOP, Interest::READABLE)?;
        let mut listeners = Vec::new();
        for &address in addresses {
            let mut listener =
                listen(address).with_context(|| format!("cannot listen on {address}"))?;
            poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
            say(format_args!("listening on {}", listener.local_addr()?));
            listeners.push(listener);
        }
        Ok(Self {
            buffer: vec![0; hub.limits().send_bytes as usize].into(),
            hub,
            house: House(Open),
            poll,
            listeners,
            accept_at: None,
            sockets: Vec::new(),
            readable: Vec::new(),
            _signals: signals,
        })
    }

    /// Serves until a signal says to stop.
    pub fn run(mut self) -> Result<()> {
        let (mut events, started) = (Events::with_capacity(1024), Instant::now());
        loop {
            match self.poll.poll(&mut events, Some(self.timeout())) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error.into()),
                _ => {}
            }
            let now = Instant::now();
            self.hub.set_time(now.duration_since(started).as_millis() as u32);
            for event in &events {
                match event.token() {
                    STOP => {
                        self.hub.shut_down(&mut self.house);
                        self.serve_ready();
                        return Ok(());
                    }
                    LISTENER => _ = self.accept_at.get_or_insert(now),
                    Token(place) => self.note(place, event),
                }
            }
            if self.accept_at.is_some_and(|at| at <= now) {
                self.accept(now);
            }
            self.read_all();
            self.hub.upkeep(&mut self.house);
            self.serve_ready();
        }
    }

    fn timeout(&self) -> Duration {
        let wait = if self.readable.is_empty() { self.hub.wait().into() } else { Duration::ZERO };
        self.accept_at.map_or(wait, |at| wait.min(at.saturating_duration_since(Instant::now())))
    }

    fn note(&mut self, place: usize, event: &Event) {
        let Some(Some(socket)) = self.sockets.get_mut(place) else { return };
        socket.is_ending |= event.is_read_closed() || event.is_error();
        socket.has_input |= event.is_readable() || socket.is_ending;
        if socket.is_blocked() && (event.is_writable() || socket.is_ending) {
            socket.unblock();
            socket.write(&mut self.hub, &mut self.house, &mut self.buffer);
        }
        self.list(place);
    }

    /// Has a link read, if it has input that the hub would take.
    fn list(&mut self, place: usize) {
        if let Some(socket) = &mut self.sockets[place]
            && socket.has_input
            && !socket.is_paused
            && !socket.is_listed
        {
            socket.is_listed = true;
            self.readable.push(place);
        }
    }

    fn accept(&mut self, now: Instant) {
        self.accept_at = None;
        for number in 0..self.listeners.len() {
            for count in 1.. {
                match self.listeners[number].accept() {
                    Ok((stream, peer)) => self.open(stream, peer),
                    Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                    Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                    Err(_) => {
                        self.accept_at = Some(now + ACCEPT_PAUSE);
                        return;
                    }
                }
                if count == ACCEPTS {
                    self.accept_at = Some(now);
                    break;
                }
            }
        }
    }

    fn open(&mut self, mut stream: mio::net::TcpStream, peer: SocketAddr) {
        let Ok(link) = self.hub.open(Text::new(&peer.to_string()).unwrap_or_default()) else {
            return;
        };
        let (place, interest) = (link.place as usize, Interest::READABLE | Interest::WRITABLE);
        if self.poll.registry().register(&mut stream, Token(place), interest).is_err() {
            return self.hub.remove(link, &mut self.house);
        }
        if self.sockets.len() <= place {
            self.sockets.resize_with(place + 1, || None);
        }
        self.sockets[place] = Some(Socket::new(link, stream));
    }

    fn read_all(&mut self) {
        let count = self.readable.len();
        for at in 0..count {
            let place = self.readable[at];
            let Some(socket) = self.sockets[place].as_mut().filter(|it| it.is_listed) else {
                continue;
            };
            socket.is_listed = false;
            match socket.read(&mut self.hub, &mut self.house, &mut self.buffer) {
                Ok(()) => self.list(place),
                Err(_) => self.remove(place),
            }
        }
        self.readable.drain(..count);
    }

    fn serve_ready(&mut self) {
        for _ in 0..self.hub.ready_count() {
            let Some(link) = self.hub.next_ready() else { return };
            let place = link.place as usize;
            let Some(socket) = &mut self.sockets[place] else { continue };
            socket.write(&mut self.hub, &mut self.house, &mut self.buffer);
            if self.hub.is_closing(link) {
                self.remove(place);
                continue;
            }
            if socket.is_paused {
                socket.offer(&mut self.hub, &mut self.house);
            }
            self.list(place);
        }
    }

    fn remove(&mut self, place: usize) {
        if let Some(socket) = self.sockets[place].take() {
            self.hub.remove(socket.link, &mut self.house);
            socket.close(&mut self.buffer);
        }
    }
}
