//! One link. Bytes pass through the server's buffer, and only what is left over stays here.

use std::collections::VecDeque;

use rungmq::broker::{Hub, Link};
use rungmq::engine::store::Grown;

use super::house::House;
use super::listeners::{Ended, Stream};
use super::rate::Allowance;

/// A link is given no more while this many of its bytes wait for the disk.
const MOST_HELD: usize = 1 << 20;

/// What a link is given at a time, while so many keep output that whole buffers would be too much.
const SPARING_LEN: usize = 4096;

/// What every link works with.
pub struct Desk {
    pub hub: Hub<Grown>,
    pub house: House,
    pub buffer: Box<[u8]>,
    /// The highest mark that storage has made safe.
    pub durable: u64,
    /// The bytes of unfinished packets, on all links.
    pub unhandled: usize,
    pub most_unhandled: usize,
    /// How many links keep output, for their peers or for the disk.
    pub waiting: usize,
}

pub struct Socket {
    pub link: Link,
    stream: Stream,
    /// The start of a packet, or input that the hub has paused.
    unhandled: Vec<u8>,
    /// Output that promises what is not yet durable, with the mark that each part waits for.
    held: VecDeque<(u64, Vec<u8>)>,
    /// The mark of the last promise made to it.
    promise: u64,
    /// What it has spent of the rate of bytes, unless it is exempt.
    pub allowance: Option<Allowance>,
    /// Readiness is reported once, so it is remembered until a read falls short.
    pub has_input: bool,
    /// Whether the peer has closed, which only a further read confirms.
    pub is_ending: bool,
    /// Whether a read has confirmed that. It stays only for what it holds.
    pub has_ended: bool,
    pub is_paused: bool,
    /// Whether it is in one of the server's lists: to be read, now or later, and of those that hold.
    pub is_listed: bool,
    pub is_holding: bool,
    /// Whether a write has failed. What the peer sent before that is still to be read.
    is_deaf: bool,
    /// Whether it counts in [`Desk::waiting`].
    is_waiting: bool,
    /// Whether the hub had anything for it the last time.
    has_just_spoken: bool,
}

impl Socket {
    pub fn new(link: Link, stream: Stream, is_exempt: bool) -> Self {
        Self {
            link,
            stream,
            unhandled: Vec::new(),
            held: VecDeque::new(),
            promise: 0,
            allowance: (!is_exempt).then(Allowance::default),
            has_input: true,
            is_ending: false,
            has_ended: false,
            is_paused: false,
            is_listed: false,
            is_holding: false,
            is_deaf: false,
            is_waiting: false,
            has_just_spoken: false,
        }
    }

    /// Reads up to `most` bytes, gives the hub all that it has not handled, and returns how many were
    /// new.
    pub fn read(&mut self, desk: &mut Desk, most: usize) -> Result<usize, Ended> {
        let is_short = self.unhandled.len() <= desk.buffer.len() / 2;
        let start = if is_short { self.unhandled.len() } else { 0 };
        let end = desk.buffer.len().min(start.saturating_add(most));
        let (len, has_more) = self.stream.read(&mut desk.buffer[start..end])?;
        self.has_input = has_more || self.is_ending && len > 0;
        if len == 0 {
            return if self.is_deaf && !has_more { Err(Ended) } else { Ok(0) };
        }
        if is_short {
            desk.unhandled += len;
            desk.buffer[..start].copy_from_slice(&self.unhandled);
            let bytes = &desk.buffer[..start + len];
            let taken = desk.hub.receive(self.link, bytes, &mut desk.house);
            (self.unhandled, self.is_paused) = (bytes[taken.len..].to_vec(), taken.is_paused);
            desk.unhandled -= taken.len;
            self.take_promise(desk);
        } else {
            self.unhandled.try_reserve(len).map_err(|_| Ended)?;
            desk.unhandled += len;
            self.unhandled.extend_from_slice(&desk.buffer[..len]);
            self.offer(desk);
        }
        Ok(len)
    }

    /// Gives the hub what it has not handled.
    pub fn offer(&mut self, desk: &mut Desk) {
        let taken = desk.hub.receive(self.link, &self.unhandled, &mut desk.house);
        if taken.len > 0 {
            self.unhandled = self.unhandled[taken.len..].to_vec();
            desk.unhandled -= taken.len;
        }
        self.is_paused = taken.is_paused;
        self.take_promise(desk);
    }

    /// The bytes of its unfinished packet.
    pub fn unhandled(&self) -> usize {
        self.unhandled.len()
    }

    /// Takes on any promise that the last call into the hub made.
    pub fn take_promise(&mut self, desk: &mut Desk) {
        self.promise = self.promise.max(desk.house.take_promise());
    }

    /// Whether bytes wait for the peer.
    pub fn is_blocked(&self) -> bool {
        self.stream.is_blocked()
    }

    /// Whether bytes wait for the disk.
    pub fn holds(&self) -> bool {
        !self.held.is_empty()
    }

    /// Writes what the last write left.
    pub fn unblock(&mut self) {
        let result = self.stream.unblock();
        self.note(result);
    }

    /// Writes what has become durable, and then what the hub has, unless too much waits.
    pub fn write(&mut self, desk: &mut Desk) {
        self.write_once(desk);
        let is_waiting = self.is_blocked() || self.holds();
        desk.waiting += usize::from(is_waiting);
        desk.waiting -= usize::from(std::mem::replace(&mut self.is_waiting, is_waiting));
    }

    fn write_once(&mut self, desk: &mut Desk) {
        if self.holds() {
            self.release(desk.durable);
        }
        let held = || self.held.iter().map(|(_, bytes)| bytes.len()).sum::<usize>();
        if self.has_ended || self.is_blocked() || self.holds() && held() >= MOST_HELD {
            return;
        }
        let is_sparing = desk.waiting.saturating_mul(desk.buffer.len()) > desk.most_unhandled;
        let room = if is_sparing { &mut desk.buffer[..SPARING_LEN] } else { &mut desk.buffer[..] };
        let len = desk.hub.transmit(self.link, room, &mut desk.house);
        self.has_just_spoken = len > 0;
        self.take_promise(desk);
        let bytes = &desk.buffer[..len];
        match self.held.back_mut() {
            _ if len == 0 => {}
            Some((mark, last)) if *mark == self.promise => last.extend_from_slice(bytes),
            None if self.promise <= desk.durable => self.send(bytes),
            _ => self.held.push_back((self.promise, bytes.to_vec())),
        }
    }

    fn release(&mut self, durable: u64) {
        let count = self.held.iter().take_while(|(mark, _)| *mark <= durable).count();
        let bytes = self.held.drain(..count).map(|(_, bytes)| bytes).reduce(|mut all, more| {
            all.extend_from_slice(&more);
            all
        });
        if self.held.is_empty() {
            self.held = VecDeque::new();
        }
        bytes.inspect(|bytes| self.send(bytes));
    }

    fn send(&mut self, bytes: &[u8]) {
        if !self.is_deaf {
            let result = self.stream.send(bytes);
            self.note(result);
        }
    }

    fn note(&mut self, result: Result<(), Ended>) {
        if result.is_err() {
            (self.is_deaf, self.is_ending, self.has_input) = (true, true, true);
        }
    }

    /// Ends the link, and returns its stream if the peer has yet to read why.
    pub fn close(mut self, desk: &mut Desk) -> Option<Stream> {
        desk.unhandled -= self.unhandled.len();
        desk.waiting -= usize::from(self.is_waiting);
        desk.hub.remove(self.link, &mut desk.house);
        desk.house.set_origin(self.link, None);
        self.stream.close(&mut desk.buffer);
        (self.has_just_spoken && !self.is_ending && !self.has_ended).then_some(self.stream)
    }
}
