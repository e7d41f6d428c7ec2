//! Links that can be split, stalled, cut and pulled. A tap on each shows the model what is written.
//!
//! A broker has two addresses, as the nodes of a cluster would. Either can be down.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use fastrand::Rng;
use rungmq::Address;
use rungmq::link::{Endpoint, LinkError, Listener, Stage, Transport};

use crate::census::Kind;
use crate::model::tap::{BROKER, CLIENT, Tap};
use crate::model::{Model, SITES};
use crate::system::now;

pub type SharedNet = Rc<RefCell<Net>>;

/// The port is the number of the node. No host is ever looked up.
pub fn addresses(site: usize) -> [Address<'static>; 2] {
    [0, 1].map(|node| Address::new("simulated", (site * 2 + node) as u16))
}

/// What one end has written.
#[derive(Default)]
struct Pipe {
    bytes: VecDeque<u8>,
    stalled_until: u64,
    is_closed: bool,
}

struct Link {
    node: usize,
    pipes: [Pipe; 2],
    /// The most bytes of one read or write, and on their way.
    piece: usize,
    capacity: usize,
    /// Writes fail, and so do reads once they have had what is left.
    is_reset: bool,
    tap: Tap,
}

pub struct Net {
    pub model: Model,
    rng: Rng,
    links: Vec<Link>,
    /// Those that an end still holds.
    open: Vec<usize>,
    /// Those that each site has yet to accept.
    callers: [VecDeque<usize>; SITES],
    pub is_listening: [bool; SITES],
    /// Each node that is down, and whether it is silent or refuses.
    down: [Option<bool>; SITES * 2],
    is_calm: bool,
    /// Changes with each thing that a link does.
    pub digest: u64,
}

impl Net {
    pub fn new(model: Model, rng: Rng) -> SharedNet {
        let (links, open, callers, is_listening, down, is_calm, digest) = Default::default();
        let net = Self { model, rng, links, open, callers, is_listening, down, is_calm, digest };
        Rc::new(RefCell::new(net))
    }

    fn note(&mut self, link: usize, bytes: &[u8]) {
        let mix =
            |digest: u64, word: u64| (digest.rotate_left(5) ^ word).wrapping_mul(0x100_0000_01B3);
        let start = mix(mix(self.digest, now()), link as u64 + 1);
        self.digest = bytes.iter().fold(start, |digest, &byte| mix(digest, byte.into()));
    }

    fn dial(&mut self, node: usize, party: usize) -> usize {
        let (number, site, rng) = (self.links.len(), node / 2, &mut self.rng);
        let mut size =
            |most| if self.is_calm || rng.u8(..4) > 0 { 1 << 20 } else { rng.usize(4..most) };
        let (piece, capacity, tap) = (size(60), size(400), Tap::new(number, party, site));
        self.links.push(Link {
            node,
            pipes: <_>::default(),
            piece,
            capacity,
            is_reset: false,
            tap,
        });
        self.open.push(number);
        self.callers[site].push_back(number);
        self.note(number, &[]);
        number
    }

    fn read(&mut self, link: usize, end: usize, buffer: &mut [u8]) -> Result<usize, LinkError> {
        let Link { pipes, piece, is_reset, .. } = &mut self.links[link];
        assert!(!pipes[end].is_closed, "link {link} is read after its close");
        let pipe = &mut pipes[1 - end];
        if pipe.stalled_until > now() {
            Kind::StalledBytes.add(!pipe.bytes.is_empty());
            return Ok(0);
        }
        if pipe.bytes.is_empty() {
            return if pipe.is_closed || *is_reset { Err(LinkError::Closed) } else { Ok(0) };
        }
        let len = buffer.len().min(*piece).min(pipe.bytes.len());
        buffer.iter_mut().zip(pipe.bytes.drain(..len)).for_each(|(to, byte)| *to = byte);
        self.note(link, &[]);
        Ok(len)
    }

    fn write(&mut self, link: usize, end: usize, bytes: &[u8]) -> Result<usize, LinkError> {
        let Link { pipes, piece, capacity, is_reset, tap, .. } = &mut self.links[link];
        assert!(!pipes[end].is_closed, "link {link} is written after its close");
        let far = &pipes[1 - end];
        if *is_reset || far.is_closed && far.stalled_until <= now() {
            return Err(LinkError::Closed);
        }
        let taken = &bytes[..bytes.len().min(*piece).min(*capacity - pipes[end].bytes.len())];
        if taken.len() < bytes.len() {
            if taken.is_empty() { Kind::FullLink } else { Kind::SplitWrite }.count();
        }
        if !taken.is_empty() {
            pipes[end].bytes.extend(taken);
            tap.take(end, taken, &mut self.model);
            self.note(link, taken);
        }
        Ok(taken.len())
    }

    fn close(&mut self, number: usize, end: usize) {
        trace!("link {number}: the {} closes it", ["client", "broker"][end]);
        let link = &mut self.links[number];
        link.pipes[end].is_closed = true;
        link.tap.end(&mut self.model);
        if link.pipes[1 - end].is_closed {
            self.open.retain(|&open| open != number);
        }
        self.note(number, &[]);
    }

    /// Each end still gets some of what was on its way.
    fn reset(&mut self, number: usize) {
        let link = &mut self.links[number];
        link.is_reset = true;
        for pipe in &mut link.pipes {
            pipe.bytes.truncate(self.rng.usize(..=pipe.bytes.len()));
            pipe.stalled_until = 0;
        }
    }

    fn any_link(&mut self, fault: &str) -> Option<usize> {
        let link = self.rng.choice(&self.open).copied();
        link.inspect(|link| trace!("link {link}: {fault}"))
    }

    pub fn cut(&mut self) {
        if let Some(link) = self.any_link("cut") {
            Kind::CutLink.count();
            self.reset(link);
        }
    }

    pub fn stall(&mut self) {
        if let Some(link) = self.any_link("stalled") {
            let (end, longest) = (self.rng.usize(..2), 10_u64.pow(self.rng.u32(2..5)));
            let until = &mut self.links[link].pipes[end].stalled_until;
            *until = (now() + self.rng.u64(..longest)).max(*until);
        }
    }

    /// Neither end is told.
    pub fn pull(&mut self) {
        if let Some(link) = self.any_link("pulled") {
            Kind::PulledCable.count();
            self.links[link].pipes.iter_mut().for_each(|pipe| pipe.stalled_until = u64::MAX);
        }
    }

    /// Takes one of a broker's nodes down, in place of any other, or brings both up.
    pub fn switch_node(&mut self) {
        let node = self.rng.usize(..self.down.len());
        self.down[node ^ 1] = None;
        self.down[node] = self.down[node].is_none().then(|| self.rng.u8(..4) == 0);
        trace!("node {node}: down is {:?}", self.down[node]);
        if self.down[node].is_some() {
            Kind::NodeDown.count();
            for link in self.open_where(|link| link.node == node) {
                self.reset(link);
            }
        }
    }

    fn open_where(&self, is_chosen: impl Fn(&Link) -> bool) -> Vec<usize> {
        self.open.iter().copied().filter(|&link| is_chosen(&self.links[link])).collect()
    }

    /// Its broker's process has gone.
    pub fn abandon(&mut self, site: usize) {
        self.is_listening[site] = false;
        self.callers[site].clear();
        for link in self.open_where(|it| it.node / 2 == site && !it.pipes[BROKER].is_closed) {
            self.reset(link);
            self.close(link, BROKER);
        }
    }

    /// Ends every fault. A link whose cable was pulled is reset, as TCP would find out.
    pub fn mend(&mut self) {
        (self.is_calm, self.down) = (true, Default::default());
        for link in self.open_where(|link| link.pipes[CLIENT].stalled_until == u64::MAX) {
            self.reset(link);
        }
        for link in &mut self.links {
            (link.piece, link.capacity) = (1 << 20, 1 << 20);
            link.pipes.iter_mut().for_each(|pipe| pipe.stalled_until = 0);
        }
    }

    /// Whether every link that is held is whole, and has nothing on its way.
    pub fn is_quiet(&self) -> bool {
        let is_quiet = |pipe: &Pipe| pipe.bytes.is_empty() && !pipe.is_closed;
        let mut open = self.open.iter().map(|&link| &self.links[link]);
        open.all(|link| !link.is_reset && link.pipes.iter().all(is_quiet))
    }
}

/// A client's transport. To drop it is a crash, after which the system closes the link.
pub struct Dial {
    net: SharedNet,
    party: usize,
    node: usize,
    link: Option<usize>,
}

impl Dial {
    pub fn new(net: &SharedNet, party: usize) -> Self {
        Self { net: net.clone(), party, node: 0, link: None }
    }

    /// How many of the client's messages are unanswered on its link, and how many may be.
    pub fn quota(&self) -> (usize, usize) {
        self.net.borrow().links[self.link.unwrap()].tap.quota(CLIENT)
    }
}

impl Transport for Dial {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        assert!(self.link.is_none(), "a link is opened before the last is closed");
        self.node = endpoint.port.into();
        Ok(())
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        let net = &mut *self.net.borrow_mut();
        match net.down[self.node] {
            Some(true) => return Ok(Stage::Connecting),
            None if net.is_listening[self.node / 2] => {}
            _ => return Err(LinkError::Refused),
        }
        self.link = Some(net.dial(self.node, self.party));
        Ok(Stage::Open)
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.net.borrow_mut().read(self.link.unwrap(), CLIENT, buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.net.borrow_mut().write(self.link.unwrap(), CLIENT, bytes)
    }

    fn close(&mut self) {
        self.link.take().inspect(|&link| self.net.borrow_mut().close(link, CLIENT));
    }
}

impl Drop for Dial {
    fn drop(&mut self) {
        self.close();
    }
}

/// A broker's listener.
#[derive(Clone)]
pub struct Door {
    pub net: SharedNet,
    pub site: usize,
}

impl Listener for Door {
    fn accept(&mut self) -> Option<u32> {
        self.net.borrow_mut().callers[self.site].pop_front().map(|link| link as u32)
    }

    fn read(&mut self, link: u32, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.net.borrow_mut().read(link as usize, BROKER, buffer)
    }

    fn write(&mut self, link: u32, bytes: &[u8]) -> Result<usize, LinkError> {
        self.net.borrow_mut().write(link as usize, BROKER, bytes)
    }

    fn close(&mut self, link: u32) {
        self.net.borrow_mut().close(link as usize, BROKER);
    }
}
