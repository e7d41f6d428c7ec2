//! A hub and its storage on a simulated disk, driven as the daemon drives them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rungmq::broker::{Change, Hooks, Hub, Limits, Link, Login, Settings, Verdict};
use rungmq::engine::store::Grown;
use rungmq::protocol::Text;

use crate::bell::Bell;
use crate::packets::Packet;
use crate::simulated::Simulated;
use crate::storage::Storage;

pub type Shared = Arc<Mutex<Option<Storage>>>;

#[derive(Default)]
struct House {
    storage: Shared,
}

impl House {
    fn take_promise(&self) -> u64 {
        self.storage.lock().unwrap().as_mut().map_or(0, Storage::take_promise)
    }
}

impl Hooks for House {
    fn authenticate<'a>(&'a mut self, _: &Login<'a>) -> Verdict<'a> {
        Verdict::ANONYMOUS
    }

    fn authorizes_all(&self) -> bool {
        true
    }

    fn record(&mut self, change: &Change<'_>) {
        if let Some(storage) = &mut *self.storage.lock().unwrap() {
            storage.record(change);
        }
    }

    fn can_record(&self) -> bool {
        self.storage.lock().unwrap().as_ref().is_none_or(Storage::can_record)
    }
}

/// A packet for a client, which the daemon would hold until its mark is durable.
#[derive(Debug)]
pub struct Output {
    pub to: &'static str,
    pub packet: Packet,
    pub mark: u64,
}

pub struct Rig {
    pub hub: Hub<Grown>,
    house: House,
    /// Each with the mark of the last promise to it.
    links: BTreeMap<&'static str, (Link, u64)>,
}

pub fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(60), "never {what}");
        thread::sleep(Duration::from_micros(200));
    }
}

impl Rig {
    pub fn in_memory() -> Self {
        let mut hub = Hub::new(&mut Grown, &Limits::SERVER, &Settings::DEFAULT).unwrap();
        hub.set_time(0);
        Self { hub, house: House::default(), links: BTreeMap::new() }
    }

    pub fn on(disk: &Simulated, settings: &str) -> anyhow::Result<Self> {
        Self::sharing(Shared::default(), disk, settings)
    }

    pub fn sharing(shared: Shared, disk: &Simulated, settings: &str) -> anyhow::Result<Self> {
        let mut rig = Self::in_memory();
        let storage =
            Storage::on(Arc::new(disk.clone()), &toml::from_str(settings)?, &mut rig.hub, Bell)?;
        *shared.lock().unwrap() = Some(storage);
        rig.house.storage = shared;
        Ok(rig)
    }

    pub fn storage<T>(&self, ask: impl FnOnce(&mut Storage) -> T) -> T {
        ask(self.house.storage.lock().unwrap().as_mut().unwrap())
    }

    pub fn snapshots(&self) -> u64 {
        let figures = self.storage(|storage| storage.figures());
        figures.iter().find(|figure| figure.topic == "storage/snapshots").unwrap().value
    }

    /// Stops storage cleanly. The hub goes on in memory.
    pub fn close(&mut self) {
        let storage = self.house.storage.lock().unwrap().take();
        storage.unwrap().close().unwrap();
    }

    /// One turn, in which a client sends these bytes, or with none loses its link.
    pub fn turn(&mut self, client: &'static str, bytes: &[u8]) -> Vec<Output> {
        let Self { hub, house, links } = self;
        let (link, mark) =
            links.entry(client).or_insert_with(|| (hub.open(Text::default()).unwrap(), 0));
        if bytes.is_empty() {
            hub.remove(*link, house);
            links.remove(client);
        } else {
            assert_eq!(hub.receive(*link, bytes, house).len, bytes.len());
            *mark = house.take_promise().max(*mark);
        }
        self.serve()
    }

    /// The same, and it waits as the daemon would. It returns what that client gets.
    pub fn ask(&mut self, client: &'static str, bytes: &[u8]) -> Vec<Packet> {
        let outputs = self.turn(client, bytes);
        self.wait_for(&outputs);
        outputs.into_iter().filter(|it| it.to == client).map(|it| it.packet).collect()
    }

    pub fn wait_for(&self, outputs: &[Output]) {
        for Output { mark, .. } in outputs.iter().filter(|output| output.mark > 0) {
            wait_until("became durable", || self.storage(|it| it.durable().unwrap()) >= *mark);
        }
    }

    /// Loses every link, and lets this many seconds pass.
    pub fn abandon(&mut self, seconds: u32) {
        while let Some(&client) = self.links.keys().next() {
            self.turn(client, &[]);
        }
        self.hub.set_time(seconds * 1000);
        self.serve();
    }

    fn serve(&mut self) -> Vec<Output> {
        let (Self { hub, house, links }, mut outputs) = (self, vec![]);
        hub.upkeep(house);
        let mut buffer = [0; 16 << 10];
        while let Some(ready) = hub.next_ready() {
            let (&to, (_, mark)) = links.iter_mut().find(|(_, (link, _))| *link == ready).unwrap();
            let mut bytes = vec![];
            house.take_promise();
            while let len @ 1.. = hub.transmit(ready, &mut buffer, house) {
                bytes.extend(&buffer[..len]);
            }
            *mark = house.take_promise().max(*mark);
            while let Some(packet) = Packet::take(&mut bytes) {
                outputs.push(Output { to, packet, mark: *mark });
            }
            if hub.is_closing(ready) {
                hub.remove(ready, house);
                links.remove(to);
            }
        }
        house.take_promise();
        house.storage.lock().unwrap().as_mut().map(Storage::commit);
        outputs
    }
}
