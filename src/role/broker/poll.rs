//! A hub and its links in one block of memory, for a loop that may never wait.

use core::mem::{MaybeUninit, swap};

use super::{Error, Hooks, Host, Hub, Limits, Link, Settings, Status};
use crate::engine::store::Carved;
use crate::engine::{Carver, Inbox, Instant, Outbox, Wait, total};
use crate::link::{Accepted, Listener};
use crate::protocol::Text;
use crate::protocol::wire::{memory_len, or_empty};

/// An IPv6 address and its port.
const PEER_NAME_LEN: usize = 48;
/// When every link is taken, one that has not connected in this many milliseconds gives way.
const HEAD_START: u32 = 1000;

/// The buffers of one link.
struct Line<'m> {
    /// Its names in the hub and in the listener, while it is in use.
    link: Option<(Link, u32)>,
    inbox: Inbox<'m>,
    outbox: Outbox<'m>,
    opened_at: Instant,
    is_paused: bool,
    /// Whether a write has failed. What the peer sent before that is still to be read.
    is_deaf: bool,
}

/// An MQTT broker in borrowed memory, on a listener.
pub struct Broker<'m, L: Listener> {
    station: Station<'m>,
    listener: L,
}

/// All that does not depend on the listener's type.
struct Station<'m> {
    hub: &'m mut Hub<Carved<'m>>,
    /// Each at the place of its link.
    lines: &'m mut [Line<'m>],
    /// Lent to the link that is being written, so that most of what it is owed takes one write. A
    /// link that does not take it all leaves its own buffer here until it has. Either is empty.
    outbox: Outbox<'m>,
    /// Whether the next poll has work that the listener will not announce: input that was left
    /// unread, or a caller for whom there was no place.
    has_more: bool,
}

/// cbindgen:ignore
impl Limits {
    /// The size of the block that a [`Broker`] with these limits needs, wherever the block starts.
    pub const fn memory_size(&self) -> usize {
        let buffers = memory_len(self.packet_bytes).saturating_add(memory_len(self.send_bytes));
        total(&[
            Hub::memory_size(self),
            Carved::table_size::<Hub<Carved<'_>>>(1),
            Carved::table_size::<Line<'_>>(self.links()),
            buffers.saturating_mul(memory_len(self.links())),
            self.shared_send_bytes(),
        ])
    }

    const fn shared_send_bytes(&self) -> usize {
        memory_len(self.send_bytes).saturating_mul(8)
    }
}

impl<'m, L: Listener> Broker<'m, L> {
    /// Makes a broker in a block of at least [`Limits::memory_size`] bytes.
    pub fn new(
        block: &'m mut [MaybeUninit<u8>],
        limits: &Limits,
        settings: &Settings,
        listener: L,
    ) -> Result<Self, Error> {
        Ok(Self { station: Station::new(block, limits, settings)?, listener })
    }

    /// Accepts, reads, routes, writes and judges timers, a bounded share of each. `now` is any count
    /// of milliseconds that does not jump; it may wrap.
    pub fn poll(&mut self, now: u32, hooks: &mut dyn Hooks) -> Wait {
        self.station.poll(now, &mut self.listener, hooks)
    }

    /// Sends what the program has published since the last poll, without reading.
    pub fn flush(&mut self, hooks: &mut dyn Hooks) {
        self.station.serve_ready(&mut self.listener, hooks);
    }

    /// The calls of the program itself. What they send goes out at the next poll.
    pub fn host<'h>(&'h mut self, hooks: &'h mut dyn Hooks) -> Host<'h, Carved<'m>> {
        self.station.hub.host(hooks)
    }

    /// Its limits.
    pub fn limits(&self) -> &Limits {
        self.station.hub.limits()
    }

    /// What it holds, and its counters.
    pub fn status(&self) -> Status {
        self.station.hub.status()
    }

    /// The listener.
    pub fn listener(&self) -> &L {
        &self.listener
    }

    /// The listener, to change.
    pub fn listener_mut(&mut self) -> &mut L {
        &mut self.listener
    }

    /// Tells each client that the broker is going, closes every link, and gives the listener back.
    /// No Will is published.
    pub fn shut_down(mut self, hooks: &mut dyn Hooks) -> L {
        self.station.hub.shut_down(hooks);
        self.station.serve_ready(&mut self.listener, hooks);
        self.listener
    }
}

impl<'m> Station<'m> {
    fn new(
        block: &'m mut [MaybeUninit<u8>],
        limits: &Limits,
        settings: &Settings,
    ) -> Result<Self, Error> {
        if !limits.are_valid() || limits.memory_size() == usize::MAX {
            return Err(Error::InvalidLimits);
        }
        if block.len() < limits.memory_size() {
            return Err(Error::MemoryTooSmall);
        }
        let mut backend = Carved(Carver::new(block));
        let place = backend.0.place().ok_or(Error::MemoryTooSmall)?;
        let hub = place.write(Hub::new(&mut backend, limits, settings)?);
        let lines = backend.0.table_with(memory_len(limits.links()), |carver, _| {
            Some(Line {
                link: None,
                inbox: Inbox::new(carver.bytes(memory_len(limits.packet_bytes))?),
                outbox: Outbox::new(carver.bytes(memory_len(limits.send_bytes))?),
                opened_at: Instant(0),
                is_paused: false,
                is_deaf: false,
            })
        });
        let shared = backend.0.bytes(limits.shared_send_bytes());
        let (lines, shared) = lines.zip(shared).ok_or(Error::MemoryTooSmall)?;
        Ok(Self { hub, lines, outbox: Outbox::new(shared), has_more: false })
    }

    fn poll(&mut self, now: u32, listener: &mut dyn Listener, hooks: &mut dyn Hooks) -> Wait {
        self.hub.set_time(now);
        self.has_more = false;
        let vacancy = self.accept(Instant(now), listener, hooks);
        // What the program published goes first, and makes room.
        self.serve_ready(listener, hooks);
        for place in 0..self.lines.len() {
            self.has_more |= self.read(place, listener, hooks);
            self.serve_ready(listener, hooks);
        }
        self.hub.upkeep(hooks);
        self.serve_ready(listener, hooks);
        Wait(if self.has_more { 0 } else { self.hub.wait().0.min(vacancy.0) })
    }

    /// Takes one new link if there is a place for it. If not, it says when there may be one.
    fn accept(&mut self, now: Instant, listener: &mut dyn Listener, hooks: &mut dyn Hooks) -> Wait {
        let mut idlest = None;
        if self.lines.iter().all(|line| line.link.is_some()) {
            let mut longest = 0;
            for (place, line) in self.lines.iter().enumerate() {
                let is_connected = line.link.is_some_and(|(link, _)| self.hub.is_connected(link));
                if !is_connected && now.since(line.opened_at) >= longest {
                    (idlest, longest) = (Some(place), now.since(line.opened_at));
                }
            }
            if longest < HEAD_START {
                return Wait(HEAD_START - longest);
            }
        }
        let Some(number) = listener.accept() else { return Wait(u32::MAX) };
        if let Some(place) = idlest {
            self.remove(place, listener, hooks);
        }
        let mut name = [0; PEER_NAME_LEN];
        let len = listener.peer_name(number, &mut name);
        let opened = self.hub.open(Text::new(or_empty(name.get(..len))).unwrap_or_default()).ok();
        match opened.and_then(|link| Some((link, self.lines.get_mut(link.place as usize)?))) {
            Some((link, line)) => (line.link, line.opened_at) = (Some((link, number)), now),
            None => listener.close(number),
        }
        Wait(0)
    }

    /// Reads a link once, and says whether more may be waiting.
    fn read(&mut self, place: usize, listener: &mut dyn Listener, hooks: &mut dyn Hooks) -> bool {
        let Some(line) = self.lines.get_mut(place) else { return false };
        let Some((link, number)) = line.link else { return false };
        if line.outbox.is_blocked() {
            line.write(&mut self.outbox, self.hub, listener, hooks);
        }
        if line.is_paused {
            return false;
        }
        match line.inbox.fill(&mut Accepted(listener, number), usize::MAX) {
            Ok(0) if !line.is_deaf => false,
            Ok(1..) => {
                let is_full = line.inbox.filled_len() == line.inbox.capacity();
                line.offer(self.hub, link, hooks);
                is_full || line.is_deaf
            }
            _ => {
                self.remove(place, listener, hooks);
                false
            }
        }
    }

    /// Serves each link that is ready, once.
    #[inline(always)]
    fn serve_ready(&mut self, listener: &mut dyn Listener, hooks: &mut dyn Hooks) {
        if self.hub.ready_count() > 0 {
            self.serve_each(listener, hooks);
        }
    }

    #[inline(never)]
    fn serve_each(&mut self, listener: &mut dyn Listener, hooks: &mut dyn Hooks) {
        for _ in 0..self.hub.ready_count() {
            let Some(link) = self.hub.next_ready() else { return };
            let Some(line) = self.lines.get_mut(link.place as usize) else { continue };
            line.write(&mut self.outbox, self.hub, listener, hooks);
            if self.hub.is_closing(link) {
                self.remove(link.place as usize, listener, hooks);
            } else if line.is_paused {
                line.offer(self.hub, link, hooks);
                self.has_more |= !line.is_paused;
            }
        }
    }

    fn remove(&mut self, place: usize, listener: &mut dyn Listener, hooks: &mut dyn Hooks) {
        let Some(line) = self.lines.get_mut(place) else { return };
        let Some((link, number)) = line.link.take() else { return };
        self.hub.remove(link, hooks);
        listener.close(number);
        line.inbox.clear();
        line.outbox.clear();
        line.give_back(&mut self.outbox);
        (line.is_paused, line.is_deaf) = (false, false);
        self.has_more = true;
    }
}

impl<'m> Line<'m> {
    fn offer(&mut self, hub: &mut Hub<Carved<'_>>, link: Link, hooks: &mut dyn Hooks) {
        let taken = hub.receive(link, self.inbox.held(), hooks);
        self.inbox.keep(self.inbox.held().len() - taken.len);
        self.is_paused = taken.is_paused;
    }

    fn write(
        &mut self,
        shared: &mut Outbox<'m>,
        hub: &mut Hub<Carved<'_>>,
        listener: &mut dyn Listener,
        hooks: &mut dyn Hooks,
    ) {
        if self.outbox.is_empty() && self.outbox.capacity() < shared.capacity() {
            swap(&mut self.outbox, shared);
        }
        self.drain(hub, listener, hooks);
        self.give_back(shared);
    }

    fn give_back(&mut self, shared: &mut Outbox<'m>) {
        if self.outbox.is_empty() && self.outbox.capacity() > shared.capacity() {
            swap(&mut self.outbox, shared);
        }
    }

    /// Writes enough to keep up with one read, or as much as the link takes.
    fn drain(
        &mut self,
        hub: &mut Hub<Carved<'_>>,
        listener: &mut dyn Listener,
        hooks: &mut dyn Hooks,
    ) {
        let Some((link, number)) = self.link else { return };
        let mut left = self.inbox.capacity().saturating_add(self.outbox.capacity());
        loop {
            let is_fresh = self.outbox.is_empty();
            if is_fresh {
                let len = hub.transmit(link, self.outbox.room(), hooks);
                self.outbox.commit(len);
            }
            let is_full = self.outbox.len() == self.outbox.capacity();
            if self.is_deaf
                || self.outbox.flush(&mut Accepted(listener, number), usize::MAX).is_err()
            {
                self.is_deaf = true;
                self.outbox.clear();
            }
            if is_fresh {
                left = if is_full { left.saturating_sub(self.outbox.capacity()) } else { 0 };
            }
            if left == 0 || !self.outbox.is_empty() {
                return;
            }
        }
    }
}
