//! All the links, and whose turn it is. A turn reads every link that has input once, and then writes
//! every link that has output once, so that a busy turn makes few system calls for many messages.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::{Duration, Instant};

use mio::event::Event;
use mio::unix::SourceFd;
use mio::{Interest, Registry, Token};
use rungmq::ReasonCode;
use rungmq::broker::{Link, Verdict};
use rungmq::protocol::Text;

use super::listeners::{Arrival, Stream};
use super::rate::Rate;
use super::socket::{Desk, Socket};

/// A peer that writes to a closed socket gets a reset, and may never read why it was closed. So the
/// last few that were told stay for a moment.
const MOST_PARTING: usize = 8;
const PARTING_TIME: Duration = Duration::from_secs(2);

pub struct Links {
    pub desk: Desk,
    /// Each at the place of its link, which is also its token.
    sockets: Vec<Option<Socket>>,
    /// The places of those to read in this turn.
    readable: Vec<usize>,
    /// Those that are over their rate, by when they may be read again.
    throttled: BinaryHeap<Reverse<(Instant, usize)>>,
    /// Those whose output waits for the disk.
    holding: Vec<usize>,
    rate: Rate,
    /// Streams that have been closed, by when they are dropped.
    parting: VecDeque<(Instant, Stream)>,
    registry: Registry,
    /// How often a link has had to wait for its rate.
    pub throttles: u64,
}

impl Links {
    pub fn new(desk: Desk, rate: Rate, registry: Registry) -> Self {
        let (sockets, readable, throttled, holding, parting) = Default::default();
        Self { desk, sockets, readable, throttled, holding, rate, parting, registry, throttles: 0 }
    }

    pub fn open(&mut self, Arrival { stream, origin }: Arrival) {
        let peer = origin.address.map(|address| address.to_string()).unwrap_or_default();
        let link = match self.desk.hub.open(Text::new(&peer).unwrap_or_default()) {
            Ok(link) => link,
            Err(error) => return self.desk.house.chronicle.tell_turned_away(&peer, error),
        };
        let (place, interest) = (link.place as usize, Interest::READABLE | Interest::WRITABLE);
        if self
            .registry
            .register(&mut SourceFd(&stream.descriptor()), Token(place), interest)
            .is_err()
        {
            return self.desk.hub.remove(link, &mut self.desk.house);
        }
        self.sockets.resize_with(self.sockets.len().max(place + 1), || None);
        self.sockets[place] = Some(Socket::new(link, stream, origin.is_local()));
        self.desk.house.set_origin(link, Some(origin));
        self.list(place);
    }

    /// Takes note of a socket's readiness.
    pub fn note(&mut self, event: &Event) {
        let Token(place) = event.token();
        let Some(Some(socket)) = self.sockets.get_mut(place) else { return };
        socket.is_ending |= event.is_read_closed() || event.is_error();
        socket.has_input |= event.is_readable() || socket.is_ending;
        if socket.is_blocked() && (event.is_writable() || socket.is_ending) {
            socket.unblock();
            self.write(place);
        }
        self.list(place);
    }

    /// Has a link read, if it has input that the hub would take.
    fn list(&mut self, place: usize) {
        if let Some(socket) = &mut self.sockets[place]
            && socket.has_input
            && !socket.has_ended
            && !socket.is_paused
            && !socket.is_listed
        {
            socket.is_listed = true;
            self.readable.push(place);
        }
    }

    /// When there will next be something to do, without any event.
    pub fn next_due(&self, now: Instant) -> Option<Instant> {
        let throttled = self.throttled.peek().map(|&Reverse((at, _))| at);
        let parting = self.parting.front().map(|&(at, _)| at);
        [throttled, parting, self.readable.first().map(|_| now)].into_iter().flatten().min()
    }

    pub fn read_all(&mut self, now: Instant) {
        while self.parting.pop_front_if(|(at, _)| *at <= now).is_some() {}
        while let Some(&Reverse((at, place))) = self.throttled.peek()
            && at <= now
        {
            self.throttled.pop();
            self.readable.push(place);
        }
        let count = self.readable.len();
        for at in 0..count {
            self.read(self.readable[at], now);
            if self.desk.unhandled > self.desk.most_unhandled {
                self.shed();
            }
        }
        self.readable.drain(..count);
    }

    fn read(&mut self, place: usize, now: Instant) {
        let Some(socket) = self.sockets[place].as_mut().filter(|it| it.is_listed) else { return };
        // Half a second's worth, so that the wait for the next read is shorter than any Keep Alive.
        let is_limited = socket.allowance.is_some() && self.rate.per_second > 0;
        let most = if is_limited { self.rate.per_second as usize / 2 } else { usize::MAX };
        let Ok(len) = socket.read(&mut self.desk, most) else {
            // A peer that has only stopped sending still waits for its answers.
            (socket.has_ended, socket.is_listed) = (true, false);
            if !socket.holds() {
                self.remove(place);
            }
            return;
        };
        let allowance = socket.allowance.as_mut();
        match allowance.and_then(|allowance| allowance.spend(self.rate, len as u64, now)) {
            Some(free_at) => {
                self.throttles += 1;
                self.throttled.push(Reverse((free_at, place)));
                let origin = self.desk.house.origin(socket.link).and_then(|origin| origin.address);
                self.desk.house.chronicle.tell_throttled(origin);
            }
            None => {
                socket.is_listed = false;
                self.list(place);
            }
        }
    }

    /// Ends the links with the longest unfinished packets, none of which has been acknowledged. It
    /// frees an eighth of the room, so that this look at every link is seldom needed.
    #[cold]
    fn shed(&mut self) {
        let Self { desk, sockets, .. } = self;
        let mut holders: Vec<_> =
            sockets.iter_mut().flatten().filter(|socket| socket.unhandled() > 0).collect();
        holders.sort_unstable_by_key(|socket| socket.unhandled());
        while desk.unhandled > desk.most_unhandled - desk.most_unhandled / 8
            && let Some(socket) = holders.pop()
        {
            let mut host = desk.hub.host(&mut desk.house);
            let _ = host.disconnect(socket.link, ReasonCode::QUOTA_EXCEEDED);
            // The hub discards all the input of a connection that has ended.
            socket.offer(desk);
        }
    }

    /// Serves each link that is ready, once.
    pub fn serve_ready(&mut self) {
        for _ in 0..self.desk.hub.ready_count() {
            let Some(link) = self.desk.hub.next_ready() else { return };
            let place = link.place as usize;
            self.write(place);
            if let Some(socket) = self.sockets[place].as_mut().filter(|socket| socket.is_paused) {
                socket.offer(&mut self.desk);
            }
            self.list(place);
        }
    }

    fn write(&mut self, place: usize) {
        let Some(socket) = &mut self.sockets[place] else { return };
        socket.write(&mut self.desk);
        if socket.holds() {
            if !std::mem::replace(&mut socket.is_holding, true) {
                self.holding.push(place);
            }
        } else if socket.has_ended || self.desk.hub.is_closing(socket.link) {
            self.remove(place);
        }
    }

    /// Lets out what waited for this mark.
    pub fn release(&mut self, durable: u64) {
        if std::mem::replace(&mut self.desk.durable, durable) == durable {
            return;
        }
        for place in std::mem::take(&mut self.holding) {
            if let Some(socket) = self.sockets[place].as_mut().filter(|socket| socket.is_holding) {
                socket.is_holding = false;
                self.write(place);
                self.list(place);
            }
        }
    }

    pub fn answer(&mut self, link: Link, verdict: Verdict<'_>) {
        if self.desk.hub.host(&mut self.desk.house).answer(link, verdict).is_ok()
            && let Some(socket) = &mut self.sockets[link.place as usize]
        {
            socket.take_promise(&mut self.desk);
        }
    }

    fn remove(&mut self, place: usize) {
        let parting = self.sockets[place].take().and_then(|socket| socket.close(&mut self.desk));
        if let Some(stream) = parting
            && self.registry.deregister(&mut SourceFd(&stream.descriptor())).is_ok()
        {
            self.parting.drain(..(self.parting.len() + 1).saturating_sub(MOST_PARTING));
            self.parting.push_back((Instant::now() + PARTING_TIME, stream));
        }
    }
}
