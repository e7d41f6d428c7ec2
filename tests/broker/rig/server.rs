//! A hub on the heap, driven as its documentation says and no more: a link is served only when the
//! hub calls it ready, so one that it forgets stays stuck.

use std::collections::BTreeMap;

use rungmq::broker::{Hooks, Hub, Limits, Link, Settings};
use rungmq::engine::Wait;
use rungmq::engine::store::Grown;
use rungmq::link::Listener;
use rungmq::protocol::Text;

use super::net::Net;

struct Line {
    link: Link,
    number: u32,
    unhandled: Vec<u8>,
    unsent: Vec<u8>,
    is_paused: bool,
}

pub struct Server {
    pub hub: Hub<Grown>,
    net: Net,
    lines: BTreeMap<u32, Line>,
    buffer: Vec<u8>,
}

impl Server {
    pub fn new(limits: &Limits, settings: &Settings, net: Net) -> Self {
        let hub = Hub::new(&mut Grown, limits, settings).unwrap();
        Self { hub, net, lines: BTreeMap::new(), buffer: vec![0; limits.send_bytes as usize] }
    }

    pub fn poll(&mut self, now: u32, hooks: &mut dyn Hooks) -> Wait {
        self.hub.set_time(now);
        if self.lines.len() < self.hub.limits().links() as usize {
            self.accept();
        }
        for place in self.lines.keys().copied().collect::<Vec<_>>() {
            let line = self.lines.get_mut(&place).unwrap();
            if !line.unsent.is_empty() {
                line.flush(&mut self.net);
                self.write(place, hooks);
            }
            self.read(place, hooks);
        }
        self.hub.upkeep(hooks);
        for _ in 0..self.hub.ready_count() {
            let Some(link) = self.hub.next_ready() else { break };
            self.write(link.place, hooks);
            let line = self.lines.get_mut(&link.place).unwrap();
            if self.hub.is_closing(link) {
                self.remove(link.place, hooks);
            } else if line.is_paused {
                line.offer(&mut self.hub, hooks);
                self.net.0.borrow_mut().activity += u64::from(!line.is_paused);
            }
        }
        self.hub.wait()
    }

    fn accept(&mut self) {
        let (Some(number), mut name) = (self.net.accept(), [0; 48]) else { return };
        let len = self.net.peer_name(number, &mut name);
        let Ok(link) = self.hub.open(Text::new(&name[..len]).unwrap()) else {
            return self.net.close(number);
        };
        let line = Line { link, number, unhandled: vec![], unsent: vec![], is_paused: false };
        assert!(self.lines.insert(link.place, line).is_none(), "two links share a place");
    }

    fn read(&mut self, place: u32, hooks: &mut dyn Hooks) {
        let Some(line) = self.lines.get_mut(&place).filter(|line| !line.is_paused) else { return };
        match self.net.read(line.number, &mut self.buffer) {
            Ok(0) => {}
            Ok(len) => {
                line.unhandled.extend(&self.buffer[..len]);
                line.offer(&mut self.hub, hooks);
            }
            Err(_) => self.remove(place, hooks),
        }
    }

    fn write(&mut self, place: u32, hooks: &mut dyn Hooks) {
        let line = self.lines.get_mut(&place).unwrap();
        if line.unsent.is_empty() {
            let len = self.hub.transmit(line.link, &mut self.buffer, hooks);
            line.unsent.extend(&self.buffer[..len]);
            line.flush(&mut self.net);
        }
    }

    fn remove(&mut self, place: u32, hooks: &mut dyn Hooks) {
        let line = self.lines.remove(&place).unwrap();
        self.hub.remove(line.link, hooks);
        self.net.close(line.number);
    }
}

impl Line {
    fn offer(&mut self, hub: &mut Hub<Grown>, hooks: &mut dyn Hooks) {
        let taken = hub.receive(self.link, &self.unhandled, hooks);
        self.unhandled.drain(..taken.len);
        self.is_paused = taken.is_paused;
    }

    fn flush(&mut self, net: &mut Net) {
        let len = net.write(self.number, &self.unsent).unwrap_or(self.unsent.len());
        self.unsent.drain(..len);
    }
}
