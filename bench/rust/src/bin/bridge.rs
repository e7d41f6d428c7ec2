//! Instructions per message that crosses a bridge, its acknowledgements on both sides included.

use rungmq::bridge::{Bridge, BridgeConfig, BridgeLimits, Direction, Mapping, Retain};
use rungmq::{Address, QoS};
use rungmq_bench::messages::{Messages, plant_topics};
use rungmq_bench::rig::{Link, counted, start_count, take_count};
use rungmq_bench::wire::*;

const MESSAGES: usize = 320;
const PREFIX: &str = "sites/7/";

fn main() {
    for (row, size, burst) in [
        ("32-byte payload, one in each scan", 32, 1),
        ("32-byte payload, 32 in each scan", 32, 32),
        ("1 kB payload, one in each scan", 1024, 1),
        ("30 kB payload, one in each scan", 30 * 1024, 1),
    ] {
        for qos in 0..3 {
            let mut site = Site::connected(size);
            start_count();
            for sequence in 0..MESSAGES {
                site.send(sequence, qos);
                if (sequence + 1) % burst == 0 {
                    site.settle();
                }
            }
            let acknowledged = if qos > 0 { MESSAGES } else { 0 };
            assert_eq!((site.messages.arrived(), site.acknowledged), (MESSAGES, acknowledged));
            take_count(&format!("{row}|QoS {qos}"), MESSAGES);
        }
    }
}

struct Site {
    bridge: Bridge<'static, Link, Link>,
    messages: Messages,
    acknowledged: usize,
}

impl Site {
    fn connected(size: usize) -> Self {
        let mapping = Mapping::new("plant/#", Direction::Out, Retain::Keep);
        let mappings = [mapping.with_prefixes("", PREFIX).up_to(QoS::ExactlyOnce)];
        let (brokers, limits) = ([Address::new("broker", 0)], BridgeLimits::DEFAULT);
        let config = BridgeConfig::new("load", &brokers, &brokers, &mappings);
        let memory = Box::leak(Box::new_uninit_slice(limits.memory_size()));
        let bridge = Bridge::new(memory, &limits, &config, Link::default(), Link::default());
        let messages = Messages::new(plant_topics(40), size);
        let mut site = Self { bridge: bridge.unwrap(), messages, acknowledged: 0 };
        site.bridge.connect();
        site.settle();
        site
    }

    fn send(&mut self, sequence: usize, qos: u8) {
        let ((topic, payload), mut packet) = (self.messages.get(sequence), Vec::new());
        let (topic, id) = (topic.as_bytes(), packet_id(sequence));
        Publish { qos, topic, id, properties: Some(&[]), payload }.put(&mut packet);
        self.bridge.transports_mut().0.to_client.extend(packet);
    }

    /// Polls until nobody has more to say.
    fn settle(&mut self) {
        loop {
            let has_more = counted(|| self.bridge.poll(1000, |_| {})).has_more();
            let (local, upstream) = self.bridge.transports_mut();
            for link in [&mut *local, &mut *upstream] {
                answer(link, &mut self.messages, &mut self.acknowledged);
            }
            if !has_more && local.to_client.is_empty() && upstream.to_client.is_empty() {
                return;
            }
        }
    }
}

fn answer(link: &mut Link, messages: &mut Messages, acknowledged: &mut usize) {
    let (mut rest, mut out) = (&link.to_broker[..], Vec::new());
    while let Some((first, body)) = take_packet(&mut rest) {
        *acknowledged += usize::from(matches!(first, PUBACK | PUBCOMP));
        match first {
            CONNECT => put_packet(&mut out, CONNACK, &[&[0; 3]]),
            SUBSCRIBE => put_packet(&mut out, SUBACK, &[&body[..2], &[0, 2]]),
            PUBREC => put_packet(&mut out, PUBREL, &[&body[..2]]),
            PUBREL => put_packet(&mut out, PUBCOMP, &[&body[..2]]),
            PUBACK | PUBCOMP => {}
            _ => {
                let publish = Publish::read(first, body, true).expect("a PUBLISH");
                messages
                    .check(publish.topic.strip_prefix(PREFIX.as_bytes()).unwrap(), publish.payload);
                if publish.qos > 0 {
                    put_packet(
                        &mut out,
                        if publish.qos == 1 { PUBACK } else { PUBREC },
                        &[&publish.id],
                    );
                }
            }
        }
    }
    link.to_broker = rest.to_vec();
    link.to_client.extend(out);
}
