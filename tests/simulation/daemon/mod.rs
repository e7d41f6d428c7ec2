//! A broker with a data folder. Its storage, and the sockets that hold output back for it, are the
//! daemon's own source. This folder stands in for the modules that they import.

#[allow(dead_code, unused_imports, reason = "the daemon uses the rest")]
#[path = "../../../src/daemon/storage/mod.rs"]
pub mod storage;

#[allow(dead_code, reason = "the daemon uses the rest")]
#[path = "../../../src/daemon/socket.rs"]
mod socket;

#[allow(dead_code, reason = "the daemon uses the rest")]
#[path = "../../../src/daemon/figure.rs"]
mod figure;

#[allow(dead_code, reason = "the daemon uses the rest")]
#[path = "../../../src/daemon/rate.rs"]
mod rate;

/// Each turn looks for itself.
mod bell {
    #[derive(Clone)]
    pub struct Bell;

    impl Bell {
        pub fn ring(&self) {}
    }
}

pub mod house;
mod listeners;
pub mod slow_disk;
pub mod system;

use std::sync::Arc;

use rungmq::broker::{Hub, Limits, Settings};
use rungmq::engine::store::Grown;
use rungmq::protocol::Text;

use crate::census::Kind;
use crate::net::Door;
use crate::simulated::Simulated;
use house::House;
use listeners::Stream;
use slow_disk::Slow;
use socket::{Desk, Socket};
use storage::{Config, Storage};

pub struct Daemon {
    pub desk: Desk,
    door: Door,
    /// Each at the place of its link.
    sockets: Vec<Option<Socket>>,
}

impl Daemon {
    pub fn start(
        door: &Door,
        (limits, settings): (&Limits, &Settings),
        disk: &Slow<Simulated>,
        config: &Config,
    ) -> anyhow::Result<Self> {
        let mut hub = Hub::new(&mut Grown, limits, settings)?;
        let storage = Storage::on(Arc::new(disk.clone()), config, &mut hub, bell::Bell)?;
        let desk = Desk {
            hub,
            house: House::new(&door.net, Some(storage)),
            buffer: vec![0; limits.send_bytes as usize].into(),
            durable: 0,
            unhandled: 0,
            most_unhandled: usize::MAX,
            waiting: 0,
        };
        Ok(Self { desk, door: door.clone(), sockets: (0..limits.links()).map(|_| None).collect() })
    }

    fn storage(&mut self) -> &mut Storage {
        self.desk.house.storage.as_mut().unwrap()
    }

    /// The daemon's turn, with a look at every link in place of `epoll`. It returns how long to wait.
    pub fn turn(&mut self, now: u32) -> u32 {
        self.desk.hub.set_time(now);
        let durable = self.storage().durable().unwrap();
        self.release(durable);
        while let Some(mut stream) = Stream::accept(&mut self.door) {
            match self.desk.hub.open(Text::default()) {
                Ok(link) => {
                    self.sockets[link.place as usize] = Some(Socket::new(link, stream, true))
                }
                Err(_) => stream.close(&mut []),
            }
        }
        if !self.storage().is_behind() {
            (0..self.sockets.len()).for_each(|place| self.read(place));
            self.desk.hub.upkeep(&mut self.desk.house);
        }
        self.desk.house.take_promise();
        self.serve_ready();
        self.storage().commit();
        self.desk.hub.wait().0
    }

    fn release(&mut self, durable: u64) {
        let has_risen = std::mem::replace(&mut self.desk.durable, durable) != durable;
        for place in 0..self.sockets.len() {
            let Some(socket) = &mut self.sockets[place] else { continue };
            let was_blocked = socket.is_blocked();
            if was_blocked {
                socket.unblock();
            }
            if was_blocked || has_risen && socket.holds() {
                self.write(place);
            }
        }
    }

    fn read(&mut self, place: usize) {
        let socket = self.sockets[place].as_mut().filter(|it| !it.has_ended && !it.is_paused);
        if let Some(socket) = socket
            && socket.read(&mut self.desk, usize::MAX).is_err()
        {
            socket.has_ended = true;
            self.write(place);
        }
    }

    fn serve_ready(&mut self) {
        for _ in 0..self.desk.hub.ready_count() {
            let Some(link) = self.desk.hub.next_ready() else { return };
            self.write(link.place as usize);
            if let Some(socket) = &mut self.sockets[link.place as usize]
                && socket.is_paused
            {
                socket.offer(&mut self.desk);
            }
        }
    }

    fn write(&mut self, place: usize) {
        let Self { desk, sockets, .. } = self;
        let is_over = |socket: &mut Socket| {
            socket.write(desk);
            !socket.holds() && (socket.has_ended || desk.hub.is_closing(socket.link))
        };
        if let Some(socket) = sockets[place].take_if(is_over) {
            socket.close(desk);
        }
    }

    /// As on SIGTERM.
    pub fn stop(mut self) -> anyhow::Result<()> {
        self.desk.hub.shut_down(&mut self.desk.house);
        self.close_storage()?;
        self.release(u64::MAX);
        self.serve_ready();
        Ok(())
    }

    /// Ends its threads.
    pub fn close_storage(&mut self) -> anyhow::Result<()> {
        let figures = self.storage().figures();
        let snapshots = figures.iter().find(|figure| figure.topic == "storage/snapshots");
        Kind::Compaction.add(snapshots.unwrap().value);
        self.desk.house.storage.take().unwrap().close()
    }
}
