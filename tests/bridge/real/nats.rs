//! A real NATS JetStream cluster of three nodes upstream.

use std::fs;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tempfile::TempDir;

use super::clients::broker;
use super::{PATIENCE, Running, arrivals, client, office};
use crate::rig::*;
use crate::support::mosquitto::program;
use crate::support::port::ReservedPort;
use crate::support::process::{Process, read_log};

/// A server on 127.0.0.1, which is killed on drop.
struct Node {
    process: Process,
    folder: TempDir,
}

impl Node {
    fn start(number: usize, mqtt: u16, routes: &[u16]) -> Self {
        let folder = TempDir::new().unwrap();
        let (store, route) = (folder.path().display(), routes[number]);
        let routes: Vec<_> = routes.iter().map(|port| format!("nats://127.0.0.1:{port}")).collect();
        let configuration = format!(
            "server_name: node-{number}
             listen: \"127.0.0.1:-1\"
             jetstream {{ store_dir: \"{store}\", max_memory_store: 16MB, max_file_store: 64MB }}
             cluster {{ name: office, listen: \"127.0.0.1:{route}\", routes: {routes:?} }}
             mqtt {{ listen: \"127.0.0.1:{mqtt}\", stream_replicas: 3, ack_wait: \"2s\" }}"
        );
        let (file, log) = (folder.path().join("nats.conf"), folder.path().join("log"));
        fs::write(&file, configuration).unwrap();
        let mut command = Command::new(program("nats-server"));
        Self { process: Process::start(command.arg("-c").arg(file), &log), folder }
    }

    fn log(&self) -> String {
        read_log(&self.folder.path().join("log"))
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}

fn wait_for_a_leader(nodes: &[Node]) {
    let start = Instant::now();
    while !nodes.iter().any(|node| node.log().contains("new JetStream cluster metadata leader")) {
        assert!(start.elapsed() < PATIENCE, "the cluster has no leader");
        thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn no_acknowledged_message_is_lost_when_the_cluster_node_in_use_is_killed() {
    let reserved = [(); 6].map(|()| ReservedPort::new());
    let ports = reserved.each_ref().map(ReservedPort::number);
    let (mqtt, routes) = ports.split_at(3);
    let mut nodes: Vec<_> =
        (0..3).map(|number| Node::start(number, mqtt[number], routes)).collect();
    wait_for_a_leader(&nodes);

    let local = broker();
    let setup =
        Setup::of(&[Mapping::new("up/#", Out, Retain::Strip)]).on_loopback(local.port(), mqtt);
    let bridge = Running::ready(setup);
    let in_use = usize::from(bridge.until_ready().upstream.broker);
    let mut office = office(mqtt[(in_use + 2) % 3]);

    let mut sensor = client(local.port(), "sensor");
    let mut say = |range| numbers(range).iter().for_each(|number| sensor.say("up/a", number));
    say(0..100);
    bridge.until(|status| status.outbound.forwarded >= 50);
    // Frozen first, it dies with messages in flight that it has not answered.
    let node = nodes.remove(in_use);
    node.process.signal(Signal::STOP);
    say(100..200);
    bridge.until(|status| status.upstream.pending > 0);
    drop(node);
    say(200..300);

    // NATS itself may reorder what it redelivers to the office.
    let mut arrived = arrivals(&mut office, 300);
    arrived.sort_by_key(|number| number.parse::<usize>().unwrap());
    assert_eq!(arrived, numbers(0..300));
    assert_ne!(usize::from(bridge.until_ready().upstream.broker), in_use);
}
