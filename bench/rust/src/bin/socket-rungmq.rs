//! rungmq's Rust interface under a socket load.

use std::mem::MaybeUninit;
use std::time::Instant;

use rungmq::link::posix::Tcp;
use rungmq::{
    Address, Client, Config, Error, Event, Fault, Handle, Limits, Protocol, Publication, QoS,
    Supersede,
};
use rungmq_bench::load::{FILTER, HOST, Load, WINDOW, sleep_until_next_scan};

const ROOMY_BYTES: u32 = 64 * 1024;

fn main() {
    Load::measure(run);
}

fn run(load: &mut Load) {
    let brokers = [Address::new(HOST, load.port)];
    let mut config = Config { client_id: "load", ..Config::new(Protocol::V311, &brokers) };
    config.broker_limits.in_flight = WINDOW;
    let mut limits = Limits::DEFAULT;
    if load.is_roomy {
        [limits.receive_buffer, limits.send_buffer, limits.queue_bytes, config.budget.bytes] =
            [ROOMY_BYTES; 4];
    }
    let mut memory = vec![MaybeUninit::uninit(); limits.memory_size()];
    let tcp = Tcp::new().unwrap();
    let mut client = Client::new(&mut memory, &limits, &config, tcp).unwrap();
    let qos = if load.qos == 0 { QoS::AtMostOnce } else { QoS::AtLeastOnce };
    if !load.publishes {
        client.subscribe(FILTER, qos).unwrap();
    }
    client.connect();

    let (start, mut sent, mut is_finishing, mut is_finished) = (Instant::now(), 0, false, false);
    loop {
        let wait = client.poll(start.elapsed().as_millis() as u32, |event, _| match event {
            Event::Message(message) => {
                load.messages.check(message.topic.as_bytes(), message.payload);
            }
            Event::Subscription { .. } => println!("ready"),
            Event::Disconnected { fault, .. } => assert_eq!(fault, Fault::None),
            Event::Finished { .. } => is_finished = true,
            _ => {}
        });
        if is_finished {
            break;
        }
        if !is_finishing && sent.max(load.messages.arrived()) == load.count {
            client.finish(60_000);
            is_finishing = true;
        } else if !publish_some(&mut client, load, qos, &mut sent) && !wait.has_more() {
            match load.scans {
                true => sleep_until_next_scan(),
                false => client.transport_mut().wait(wait.into()),
            }
        }
    }
    assert_eq!(client.status().published as usize, sent);
}

/// Publishes until the queue is full, and says whether to poll again at once.
fn publish_some(client: &mut Handle<'_>, load: &mut Load, qos: QoS, sent: &mut usize) -> bool {
    let before = *sent;
    // With a full window, the next acknowledgement wakes us. A scan looks for it once more.
    let awaits_ack = !load.scans && client.status().pending >= WINDOW.into();
    while load.publishes && *sent < load.count {
        let (topic, payload) = load.messages.get(*sent);
        match client.publish_untracked(Publication::new(topic, payload, qos), Supersede::Never) {
            Err(Error::QueueFull) => break,
            result => result.unwrap(),
        }
        *sent += 1;
    }
    *sent > before && !awaits_ack
}
