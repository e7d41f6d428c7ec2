//! A Sparkplug edge node and its host on one broker. The host sees a tank's level and writes a
//! setpoint; the node obeys, and leaves.
//!
//! `cargo run --example sparkplug -- localhost 1883`

use std::error::Error;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rungmq::app::Value;
use rungmq::app::sparkplug::{
    DataType, Definition, Host, HostConfig, HostLimits, Node, NodeConfig, NodeLimits, Notice,
    PrimaryHost,
};
use rungmq::link::posix::Tcp;
use rungmq::{Address, Client, Config, Event, Fault, Limits, Memory, Protocol};

const LIMITS: Limits = Limits::DEFAULT;
/// The group, the node, and no device.
const TANK: [&str; 3] = ["example", "tank", ""];

fn main() -> Result<(), Box<dyn Error>> {
    let [_, host, port] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: sparkplug HOST PORT".into());
    };
    run(Address::new(host, port.parse()?), |line| println!("{line}"))
}

/// Runs both ends until they have left, and says what the host learns.
pub fn run(broker: Address<'_>, mut say: impl FnMut(String)) -> Result<(), Box<dyn Error>> {
    let brokers = [broker];
    let config = |client_id| Config { client_id, ..Config::new(Protocol::V5, &brokers) };

    // The node has a client to itself, since it sets the Will. It is born once its host is online.
    let mut memory = Memory::<{ LIMITS.memory_size() }>::new();
    let mut edge = Client::new(memory.block(), &LIMITS, &config("example-tank"), Tcp::new()?)?;
    let mut memory = Memory::<{ Node::memory_size(&NodeLimits::DEFAULT) }>::new();
    let ids = NodeConfig::new(TANK[0], TANK[1]);
    let mut node = Node::new(memory.block(), &NodeLimits::DEFAULT, &ids, &mut edge)?;
    node.follow(&mut edge, &PrimaryHost::new("example-scada"))?;
    let level = node.add(&Definition::new("level", DataType::Float).in_unit("cm"))?;
    let setpoint = node.add(&Definition::new("setpoint", DataType::Float).writable())?;
    node.set(level, 71.5_f32)?;

    let mut memory = Memory::<{ LIMITS.memory_size() }>::new();
    let mut scada = Client::new(memory.block(), &LIMITS, &config("example-scada"), Tcp::new()?)?;
    let mut memory = Memory::<{ Host::memory_size(&HostLimits::DEFAULT) }>::new();
    let ids = HostConfig { group: TANK[0], ..HostConfig::new("example-scada") };
    let mut host = Host::new(memory.block(), &HostLimits::DEFAULT, &ids, &mut scada)?;

    // Neither invents a time. `now` is the program's own clock, which starts here.
    let (start, utc) = (Instant::now(), SystemTime::now().duration_since(UNIX_EPOCH)?);
    node.set_time(utc.as_millis() as u64, 0)?;
    host.set_time(utc.as_millis() as u64, 0)?;
    edge.connect();
    scada.connect();

    let (mut running, mut failure) = (2, None);
    while running > 0 {
        let now = start.elapsed().as_millis() as u32;
        let mut watch = |event: &Event<'_>| match *event {
            Event::Disconnected { fault, .. } if fault != Fault::None => failure = Some(fault),
            Event::Finished { .. } => running -= 1,
            _ => {}
        };

        // The node's scan. A command changes no metric until the program sets it.
        let mut wanted = None;
        edge.poll(now, |event, client| {
            watch(&event);
            node.take_with(&event, client, now, |id, datum| {
                if let (true, Some(Value::F32(value))) = (id == setpoint, datum.value()) {
                    wanted = Some(value);
                }
            });
        });
        if let Some(value) = wanted {
            node.set(setpoint, value)?;
            node.set(level, value)?;
            node.finish(10_000, now);
        }
        node.poll(&mut edge, now);

        // The host's scan.
        let (mut is_born, mut is_dead) = (false, false);
        scada.poll(now, |event, client| {
            watch(&event);
            host.take_with(&event, client, now, |notice| match notice {
                Notice::Online(_) => is_born = true,
                Notice::Offline(_) => is_dead = true,
                Notice::Value(item, metric) if item.name() == "level" => {
                    if let Some(Value::F32(value)) = metric.datum.value() {
                        say(format!("the level is {value} {}", item.properties().unit()));
                    }
                }
                _ => {}
            });
        });
        if let Some(id) = host.find(TANK, "setpoint").filter(|_| is_born).map(|item| item.id()) {
            host.write(&mut scada, id, 80.0_f32, now)?;
        }
        if let Some(level) = host.find(TANK, "level").filter(|_| is_dead) {
            say(format!("the tank is offline, and its level is {}", level.quality()));
            host.finish(&mut scada, 10_000, now);
        }
        host.poll(&mut scada, now);

        // Left alone, the clients would try again for ever.
        if let Some(fault) = failure {
            return Err(fault.to_string().into());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}
