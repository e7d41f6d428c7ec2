//! rumqttc under a socket load. One task on one thread feeds the event loop and polls it, so that
//! no thread ever wakes another.

use rumqttc::{AsyncClient, Event, MqttOptions, Outgoing, Packet};
use rungmq_bench::load::{FILTER, HOST, Load, WINDOW, sleep_until_next_scan};

fn main() {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    if Load::from_arguments().scans {
        // Tokio still waits on the socket afterwards, which spares rumqttc the empty scans.
        builder.on_thread_park(sleep_until_next_scan);
    }
    let runtime = builder.enable_all().build().unwrap();
    Load::measure(|load| runtime.block_on(run(load)));
}

async fn run(load: &mut Load) {
    let mut options = MqttOptions::new("load", HOST, load.port);
    options.set_inflight(WINDOW);
    let (client, mut events) = AsyncClient::new(options, WINDOW.into());
    let qos = rumqttc::qos(load.qos).unwrap();
    if !load.publishes {
        client.try_subscribe(FILTER, qos).unwrap();
    }

    let (mut sent, mut concluded) = (0, 0);
    while concluded.max(load.messages.arrived()) < load.count {
        while load.publishes && sent < load.count.min(concluded + usize::from(WINDOW)) {
            let (topic, payload) = load.messages.get(sent);
            client.try_publish(topic, qos, false, payload).unwrap();
            sent += 1;
        }
        match events.poll().await.unwrap() {
            Event::Incoming(Packet::Publish(message)) => {
                load.messages.check(message.topic.as_bytes(), &message.payload);
            }
            Event::Incoming(Packet::SubAck(_)) => println!("ready"),
            Event::Incoming(Packet::PubAck(_)) => concluded += 1,
            Event::Outgoing(Outgoing::Publish(_)) if load.qos == 0 => concluded += 1,
            _ => {}
        }
    }
    client.try_disconnect().unwrap();
    while events.poll().await.unwrap() != Event::Outgoing(Outgoing::Disconnect) {}
}
