//! Messages larger than any buffer, in both directions.

use rungmq::link::{Endpoint, LinkError, Transport};
use rungmq::protocol::wire::MAX_REMAINING_LENGTH;

use crate::rig::*;

fn small(mut setup: Setup<'static>) -> Setup<'static> {
    (setup.limits.receive_buffer, setup.limits.send_buffer) = (64, 128);
    (setup.limits.queue_bytes, setup.config.stream_limit) = (128, 100_000);
    setup
}

fn stream(rig: &mut Rig, len: u32, qos: QoS) -> Ticket {
    rig.publish(Publication::new("log", Payload::Streamed(len), qos)).unwrap()
}

/// The chunks so far, which must follow on from each other.
fn gathered(rig: &Rig) -> Vec<u8> {
    rig.events().into_iter().fold(vec![], |mut whole, told| {
        if let Told::Chunk { part, offset, .. } = told {
            assert_eq!((part.topic.as_str(), offset as usize), ("log", whole.len()));
            whole.extend(part.payload);
        }
        whole
    })
}

#[test]
fn a_stream_goes_out_whole_with_control_packets_kept_behind_it() {
    for setup in Setup::each().map(small) {
        for qos in EACH_QOS {
            let mut rig = setup.connected();
            rig.supply_pattern();
            stream(&mut rig, 50_000, qos);
            rig.send("log", "next", qos);
            rig.poll();
            (1..=10).for_each(|id| rig.broker().deliver(&Letter::new("a", "1", AtLeastOnce, id)));
            rig.settle();
            assert_eq!(rig.broker().delivered[0].payload, pattern(0..50_000));
            assert_eq!((rig.status().published, rig.status().received), (2, 10));
        }
    }
}

#[test]
fn a_stream_is_asked_for_again_from_the_start_for_a_replay() {
    for setup in Setup::each().map(small).map(Setup::persistent) {
        let mut rig = setup.connected();
        rig.supply_pattern();
        rig.broker().write_room = 1000;
        stream(&mut rig, 5000, ExactlyOnce);
        rig.settle();
        rig.broker().write_room = usize::MAX;
        rig.cut_and_reconnect();
        let [replay] = &rig.broker().publishes()[..] else { panic!("one whole PUBLISH") };
        assert_eq!((replay.dup, &replay.payload), (true, &pattern(0..5000)));
        assert_eq!(rig.outcomes(), [Outcome::Acknowledged]);
    }
}

#[test]
fn cancelling_half_a_stream_drops_the_link_and_the_rest_goes_on() {
    for setup in Setup::each().map(small).map(Setup::persistent) {
        let mut rig = setup.connected();
        let ticket = stream(&mut rig, 5000, AtLeastOnce);
        rig.send("log", "next", AtLeastOnce);
        rig.settle();
        rig.supply(b"some").unwrap();
        rig.cancel(ticket).unwrap();
        assert_eq!(rig.supply(b"more"), Err(Error::NotNow));
        rig.advance_seconds(5);
        assert_eq!(rig.outcomes(), [Outcome::Cancelled, Outcome::Acknowledged]);
        assert_eq!((rig.faults(), rig.broker().delivered.len()), (vec![Fault::Requested], 1));
    }
}

#[test]
fn a_stream_that_the_program_stops_supplying_is_given_up() {
    for setup in Setup::each().map(small).map(Setup::persistent) {
        let mut rig = setup.connected();
        stream(&mut rig, 10, AtLeastOnce);
        rig.send("log", "next", AtLeastOnce);
        rig.settle();
        assert_eq!(rig.supply(&[0; 11]), Err(Error::TooLarge));
        rig.advance_seconds(120);
        assert_eq!(rig.outcomes(), [Outcome::Cancelled, Outcome::Acknowledged]);
    }
}

#[test]
fn a_slow_stream_outlasts_every_deadline() {
    for setup in Setup::each().map(small) {
        let mut rig = setup.connected();
        rig.supply_pattern();
        stream(&mut rig, 5000, AtLeastOnce);
        rig.broker().deliver(&Letter::new("log", pattern(0..9000), AtLeastOnce, 1));
        for _ in 0..1000 {
            (rig.broker().write_room, rig.broker().read_room) = (10, 10);
            rig.advance_seconds(1);
        }
        assert_eq!((rig.outcomes(), rig.faults()), (vec![Outcome::Acknowledged], vec![]));
        assert_eq!(gathered(&rig), pattern(0..9000));
    }
}

#[test]
fn a_long_message_comes_in_chunks_and_is_acknowledged_after_the_last() {
    for setup in Setup::each().map(small) {
        for (qos, first) in [(AtLeastOnce, PUBACK), (ExactlyOnce, PUBREC)] {
            let mut rig = setup.connected();
            rig.broker().fall_silent();
            let packet = Letter::new("log", pattern(0..5000), qos, 9).encode(rig.broker().version);
            let (most, last) = packet.split_at(packet.len() - 1);
            rig.hear(most);
            assert_eq!((rig.broker().acks(), rig.status().received), (vec![], 0));
            rig.hear(last);
            assert_eq!((rig.broker().acks(), rig.status().received), (vec![(first, 9)], 1));
            if qos == ExactlyOnce {
                rig.hear(&packet);
            }
            assert_eq!(gathered(&rig), pattern(0..5000));
        }
    }
}

#[test]
fn the_stream_limit_is_stated_and_larger_messages_are_skipped() {
    let mut rig = small(Setup::v5()).connected();
    let stated = rig.broker().connects()[0].properties.find(PropertyId::MaximumPacketSize);
    rig.receive(&Letter::new("log", pattern(0..100_000), AtMostOnce, 0));
    assert_eq!(stated.unwrap().number, 100_000);
    assert_eq!(rig.events(), [Told::Skipped("log".into(), 100_000)]);
}

#[test]
fn a_topic_of_any_length_is_acknowledged_and_leaves_the_stream_in_step() {
    for setup in Setup::each().map(small) {
        for (len, qos) in (1..200).chain([65_535]).flat_map(|len| EACH_QOS.map(|qos| (len, qos))) {
            let mut rig = setup.connected();
            let topic = "t".repeat(len);
            rig.broker().deliver(&Letter::new(&topic, pattern(0..70), qos, 0x1234));
            rig.receive(&Letter::new("a", "ok", AtMostOnce, 0));
            let acks = rig.broker().acks();
            assert!(acks.len() == qos as usize && acks.iter().all(|&(_, id)| id == 0x1234));
            assert_eq!(rig.message_texts(), ["ok"]);
            match &rig.events()[0] {
                Told::Chunk { part, total, .. } => assert_eq!((&part.topic, *total), (&topic, 70)),
                Told::Skipped(start, 70..=71) => assert!(len > 40 && topic.starts_with(start)),
                other => panic!("{other:?}"),
            }
        }
    }
}

#[test]
fn properties_larger_than_the_buffer_are_skipped_with_their_message() {
    let mut rig = small(Setup::v5()).connected();
    let properties = list(&[Entry::user("note", &"n".repeat(500))]).as_bytes().to_vec();
    rig.receive(&Letter { properties, ..Letter::new("log", "1", AtLeastOnce, 9) });
    assert_eq!(rig.events(), [Told::Skipped("log".into(), 2 + 509 + 1)]);
    assert_eq!(rig.broker().acks(), [(PUBACK, 9)]);
}

/// Counts what is written. It says `script`, and then `filler` more bytes of no meaning.
struct Sink {
    script: Vec<u8>,
    filler: usize,
    written: usize,
}

impl Transport for Sink {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        let scripted = std::io::Read::read(&mut &self.script[..], buffer).unwrap();
        self.script.drain(..scripted);
        let filled = self.filler.min(buffer.len() - scripted);
        self.filler -= filled;
        Ok(scripted + filled)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.written += bytes.len();
        Ok(bytes.len())
    }

    fn close(&mut self) {}
}

#[test]
fn the_longest_packet_of_the_standard_passes_in_both_directions() {
    let Setup { limits, mut config, .. } = Setup::v311();
    config.stream_limit = u32::MAX;
    let longest = MAX_REMAINING_LENGTH - 3;
    let script = b"\x20\x02\0\0\x30\xFF\xFF\xFF\x7F\0\x01t".to_vec();
    let sink = Sink { script, filler: longest as usize, written: 0 };
    let mut client = Client::new(memory(&limits), &limits, &config, sink).unwrap();
    let message = |len| Publication::new("t", Payload::Streamed(len), AtMostOnce);
    assert_eq!(client.publish(message(longest + 1)), Err(Error::TooLargeForPeer));
    client.publish(message(longest)).unwrap();
    client.connect();
    client.poll(0, |_, _| {});
    client.transport_mut().written = 0;

    let mut received = 0;
    let mut handler = |event: Event<'_>, handle: &mut Handle<'_>| match event {
        Event::PayloadWanted { len, .. } => handle.supply(&[0; 4096][..len]).unwrap(),
        Event::Chunk { message, .. } => received += message.payload.len(),
        _ => {}
    };
    while client.poll(0, &mut handler).has_more() {}
    assert_eq!((received, client.transport().written), (longest as usize, 5 + 268_435_455));
    assert_eq!((client.status().published, client.status().received), (1, 1));
}
