//! Subscribes, publishes, and prints the message when it comes back.
//!
//! `cargo run --example round_trip -- localhost 1883`

use std::error::Error;
use std::time::Instant;

use rungmq::link::posix::Tcp;
use rungmq::{Address, Client, Config, Event, Fault, Limits, Memory, Protocol, Publication, QoS};

const LIMITS: Limits = Limits::DEFAULT;
const TOPIC: &str = "example/tank/level";

fn main() -> Result<(), Box<dyn Error>> {
    let [_, host, port] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: round_trip HOST PORT".into());
    };
    println!("{}", round_trip(Address::new(host, port.parse()?))?);
    Ok(())
}

/// Sends a reading through the broker, and describes what came back.
pub fn round_trip(broker: Address<'_>) -> Result<String, Box<dyn Error>> {
    let mut memory = Memory::<{ LIMITS.memory_size() }>::new();
    let brokers = [broker];
    let config = Config::new(Protocol::V5, &brokers);
    let mut client = Client::new(memory.block(), &LIMITS, &config, Tcp::new()?)?;

    // No call waits. Each records a wish, and the polls below carry them out.
    client.subscribe(TOPIC, QoS::AtLeastOnce)?;
    client.publish(Publication::new(TOPIC, "71", QoS::AtLeastOnce))?;
    client.connect();

    let start = Instant::now();
    let (mut result, mut is_finished) = (Err("no message came back".into()), false);
    loop {
        let wait = client.poll(start.elapsed().as_millis() as u32, |event, client| match event {
            Event::Message(message) => {
                let payload = String::from_utf8_lossy(message.payload);
                result = Ok(format!("{} is {payload}", message.topic));
                client.finish(1000);
            }
            // Left alone, the client would try again for ever.
            Event::Disconnected { fault, .. } if fault != Fault::None => {
                result = Err(fault.to_string().into());
                client.disconnect();
            }
            Event::Finished { .. } => is_finished = true,
            _ => {}
        });
        if is_finished {
            return result;
        }
        // A controller would do the rest of its scan here. This program has time to sleep.
        client.transport_mut().wait(wait.into());
    }
}
