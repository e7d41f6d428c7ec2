//! A TCP port that takes links, worked by the polling thread alone.

use std::boxed::Box;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{iter, mem, vec};

use super::bell::{Bell, Waker};
use super::direct::Direct;
use super::os::{self, UNWATCHED};
use super::socket::{Socket, if_ready};
use crate::link::{LinkError, Listener};

/// How long [`TcpListener::wait`] sleeps at most while the system refuses to accept.
const RETRY: Duration = Duration::from_millis(100);
/// The entries for the bell and the port come before those of the links.
const FIRST_LINK: usize = 2;

/// Listens for plain TCP over IPv4 or IPv6.
///
/// No [`Listener`] method blocks, allocates or takes a lock, and there is no thread. One system
/// call finds out about the port and every link, so that is all that an idle poll costs.
pub struct TcpListener {
    port: Socket,
    address: SocketAddr,
    callers: Input,
    peers: Box<[Option<Peer>]>,
    entries: Box<[libc::pollfd]>,
    bell: Arc<Bell>,
    failure: Option<io::Error>,
}

struct Peer {
    link: Direct,
    address: SocketAddr,
    input: Input,
}

/// What is known of the input that waits on a socket.
#[derive(Clone, Copy, Default)]
struct Input {
    /// What the last survey found, until it has been asked for.
    found: Option<bool>,
    /// Whether it has ended a wait, and not been asked for since. It must not end the next.
    is_left: bool,
}

impl TcpListener {
    /// Listens on `127.0.0.1`, which only this machine can reach. See [`bind`](Self::bind).
    pub fn loopback(port: u16, links: usize) -> io::Result<Self> {
        Self::bind((Ipv4Addr::LOCALHOST, port).into(), links)
    }

    /// Listens on an address, for a broker with this many [`links`](crate::broker::Limits::links).
    /// Port 0 takes any free one, and `[::]` takes IPv4 too. This allocates, so call it before the
    /// first scan.
    pub fn bind(address: SocketAddr, links: usize) -> io::Result<Self> {
        // No process can have more descriptors than this, unless the kernel is set up for it.
        if links > 1 << 20 {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        // A full broker sees that a caller is there before it lets an idle link go.
        let places = links + 1;
        let (port, address) = Socket::listen(address)?;
        Ok(Self {
            port,
            address,
            callers: Input::default(),
            peers: iter::repeat_with(|| None).take(places).collect(),
            entries: vec![UNWATCHED; FIRST_LINK + places].into(),
            bell: Bell::new()?,
            failure: None,
        })
    }

    /// The address and the port that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Whether only this machine can reach it.
    pub fn is_loopback(&self) -> bool {
        self.address.ip().to_canonical().is_loopback()
    }

    /// Why the system refuses to accept, such as a lack of descriptors, for as long as it does.
    /// Callers wait meanwhile, and open links go on.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.as_ref()
    }

    /// Blocks until there is a caller, something to read or room after a short write, a [`Waker`]
    /// is used, or `timeout` has passed. It may return early, as it does for a signal.
    pub fn wait(&mut self, timeout: Duration) {
        let timeout = if self.failure.is_some() { timeout.min(RETRY) } else { timeout };
        let takes_callers = !self.callers.is_left && self.failure.is_none();
        let len = self.watch(takes_callers, |peer| peer.link.watch(!peer.input.is_left));
        self.bell.sleep(0, || 0, &mut self.entries[..len], timeout);
        self.callers = Input::left(self.callers, &self.entries[FIRST_LINK - 1]);
        for (peer, entry) in self.peers.iter_mut().zip(&self.entries[FIRST_LINK..len]) {
            if let Some(peer) = peer {
                peer.input = peer.input.left(entry);
                peer.link.take_note(entry);
            }
        }
    }

    /// A handle that interrupts [`wait`](Self::wait).
    pub fn waker(&self) -> Waker {
        Waker(self.bell.clone())
    }

    /// Fills the entries up to the last open link, and returns their count.
    fn watch(&mut self, takes_callers: bool, entry_of: impl Fn(&Peer) -> libc::pollfd) -> usize {
        let used = self.peers.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        self.entries[FIRST_LINK - 1] = self.port.watch(takes_callers, false);
        for (entry, peer) in self.entries[FIRST_LINK..].iter_mut().zip(&self.peers[..used]) {
            *entry = peer.as_ref().map_or(UNWATCHED, &entry_of);
        }
        FIRST_LINK + used
    }

    /// Finds out which sockets have input. Each finding answers one question, so a socket that is
    /// asked about again has begun a new round.
    fn survey(&mut self) {
        let len = self.watch(true, |peer| peer.link.watch(true));
        os::poll(&mut self.entries[FIRST_LINK - 1..len], Duration::ZERO);
        self.callers.found = Some(has_input(&self.entries[FIRST_LINK - 1]));
        for (peer, entry) in self.peers.iter_mut().zip(&self.entries[FIRST_LINK..len]) {
            if let Some(peer) = peer {
                peer.input.found = Some(has_input(entry));
            }
        }
    }

    fn peer(&mut self, link: u32) -> Result<&mut Peer, LinkError> {
        self.peers.get_mut(link as usize).and_then(Option::as_mut).ok_or(LinkError::Closed)
    }
}

impl Input {
    fn left(self, entry: &libc::pollfd) -> Self {
        Self { found: None, is_left: self.is_left || has_input(entry) }
    }

    fn take(&mut self) -> bool {
        mem::take(self).found == Some(true)
    }
}

/// The end of a link counts too, since a read is what reports it.
fn has_input(entry: &libc::pollfd) -> bool {
    entry.revents & !libc::POLLOUT != 0
}

impl Listener for TcpListener {
    fn accept(&mut self) -> Option<u32> {
        let place = self.peers.iter().position(Option::is_none)?;
        if self.callers.found.is_none() {
            self.survey();
        }
        let accepted = if self.callers.take() { if_ready(self.port.accept()) } else { Ok(None) };
        self.failure = None;
        let (socket, address) = accepted.map_err(|error| self.failure = Some(error)).ok()??;
        // Its first bytes are usually there already.
        let input = Input { found: Some(true), is_left: false };
        self.peers[place] = Some(Peer { link: Direct::accepted(socket), address, input });
        Some(place as u32)
    }

    fn peer_name(&mut self, link: u32, name: &mut [u8]) -> usize {
        let Ok(&mut Peer { address, .. }) = self.peer(link) else { return 0 };
        let (capacity, mut room) = (name.len(), name);
        // Part of an address would name another peer.
        let written =
            write!(room, "{}", SocketAddr::new(address.ip().to_canonical(), address.port()));
        written.map_or(0, |()| capacity - room.len())
    }

    fn read(&mut self, link: u32, buffer: &mut [u8]) -> Result<usize, LinkError> {
        if self.peer(link)?.input.found.is_none() {
            self.survey();
        }
        let peer = self.peer(link)?;
        if peer.input.take() { peer.link.read(buffer).map_err(|end| end.kind()) } else { Ok(0) }
    }

    fn write(&mut self, link: u32, bytes: &[u8]) -> Result<usize, LinkError> {
        self.peer(link)?.link.write(bytes).map_err(|end| end.kind())
    }

    fn close(&mut self, link: u32) {
        if let Some(peer) = self.peers.get_mut(link as usize) {
            *peer = None;
        }
    }
}
