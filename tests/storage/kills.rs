//! `kill -9` at random moments under load. `RUNGMQ_KILLS=200` makes it longer.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;
use std::{env, fs, io, thread};

use crate::packets::*;
use crate::plant;
use crate::support::daemon::Daemon;

#[derive(Default)]
struct Publisher {
    qos: u8,
    sent: u32,
    /// The number of each that is not complete, and whether it has had its PUBREC.
    unfinished: BTreeMap<u32, bool>,
    acknowledged: Vec<String>,
}

impl Publisher {
    fn id(number: u32) -> u16 {
        (number % 1000) as u16 + 1
    }

    fn message(&self, number: u32) -> Publish {
        message("load", &format!("{} {number}", self.qos), self.qos, Self::id(number))
    }

    fn run(&mut self, mut client: Client) -> io::Result<()> {
        for (&number, &is_received) in &self.unfinished {
            let (again, release) = (self.message(number).again(), ack(PUBREL, Self::id(number)));
            client.try_send(&if is_received { release } else { again.bytes() })?;
        }
        loop {
            while self.unfinished.len() < 20 {
                self.sent += 1;
                self.unfinished.insert(self.sent, false);
                client.try_send(&self.message(self.sent).bytes())?;
            }
            let packet = client.try_next()?;
            assert!(packet.reason() == 0 || packet.kind() == PUBCOMP, "{packet:?}");
            let number = *self.unfinished.keys().find(|&&it| Self::id(it) == packet.id()).unwrap();
            if packet.kind() != PUBCOMP {
                self.acknowledged.push(self.message(number).payload);
            }
            if packet.kind() == PUBREC {
                self.unfinished.insert(number, true);
                client.try_send(&ack(PUBREL, packet.id()))?;
            } else {
                self.unfinished.remove(&number);
            }
        }
    }
}

#[derive(Default)]
struct Subscriber {
    heard: HashMap<String, u32>,
    unreleased: HashSet<u16>,
}

impl Subscriber {
    fn run(&mut self, mut client: Client) -> io::Result<()> {
        while !self.heard.contains_key("end") {
            let packet = client.try_next()?;
            if packet.kind() == PUBREL {
                self.unreleased.remove(&packet.id());
                client.try_send(&ack(PUBCOMP, packet.id()))?;
                continue;
            }
            let Publish { payload, qos, id, .. } = packet.publish();
            if qos == 1 || self.unreleased.insert(id) {
                *self.heard.entry(payload).or_default() += 1;
            }
            client.try_send(&ack(if qos == 1 { PUBACK } else { PUBREC }, id))?;
        }
        Ok(())
    }
}

fn resume(daemon: &Daemon, id: &str) -> Client {
    let client = Client::connect(daemon, persistent(id));
    assert!(client.has_session, "{id}");
    client
}

/// The numbers of the snapshots, where one that is being written counts as 0.
fn snapshots(daemon: &Daemon) -> Vec<u64> {
    let names = fs::read_dir(daemon.file("data")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap()).filter(|it| it.contains("snapshot"));
    names.map(|name| name[..10].parse().unwrap_or(0)).collect()
}

#[test]
fn kills_under_load_lose_nothing_acknowledged_and_double_no_qos_2_message() {
    let kills = env::var("RUNGMQ_KILLS").map_or(12, |count| count.parse().unwrap());
    let (mut daemon, mut rng) =
        (plant::started("segment_bytes = 4096"), fastrand::Rng::with_seed(6));
    Client::connect(&daemon, persistent("historian")).ask(&subscribe("load", 2, 0), SUBACK);
    let (names, mut subscriber) = (["one", "two"], Subscriber::default());
    names.iter().for_each(|name| Client::connect(&daemon, persistent(name)).leave());
    let mut publishers = [1, 2].map(|qos| Publisher { qos, ..Publisher::default() });

    let (mut done, mut in_compaction) = (0, 0);
    while done < kills || snapshots(&daemon).iter().all(|&number| number == 0) {
        thread::scope(|scope| {
            for (publisher, name) in publishers.iter_mut().zip(names) {
                let client = resume(&daemon, name);
                scope.spawn(|| publisher.run(client));
            }
            // In some rounds a queue builds up.
            if done % 4 != 1 {
                let client = resume(&daemon, "historian");
                scope.spawn(|| subscriber.run(client));
            }
            thread::sleep(Duration::from_micros(rng.u64(..100_000)));
            daemon.kill();
        });
        in_compaction += usize::from(snapshots(&daemon).len() > 1);
        done += 1;
        daemon.restart();
    }

    Client::connect(&daemon, passing("last")).ask(&message("load", "end", 1, 1).bytes(), PUBACK);
    subscriber.run(resume(&daemon, "historian")).unwrap();
    let acknowledged: Vec<_> = publishers.iter().flat_map(|it| &it.acknowledged).collect();
    let lost = acknowledged.iter().filter(|&&it| !subscriber.heard.contains_key(it)).count();
    let doubled =
        subscriber.heard.iter().filter(|&(it, &times)| it.starts_with('2') && times > 1).count();
    let count = acknowledged.len();
    println!(
        "{done} kills, {in_compaction} amid a snapshot: {count} acknowledged, {lost} lost, {doubled} doubled"
    );
    assert_eq!((lost, doubled), (0, 0));
    assert!(publishers.iter().all(|it| !it.acknowledged.is_empty()));
}
