//! Faults that users of other clients have met while exchanging messages.

use std::collections::BTreeSet;

use bytes::BytesMut;
use mqttbytes::{v4, v5};

use crate::rig::*;

#[test]
fn a_retained_message_too_big_for_the_buffer_is_skipped_and_the_link_stays_up() {
    for mut setup in Setup::each() {
        setup.limits.receive_buffer = 256;
        let mut rig = setup.connected();
        let big =
            Letter { retain: true, ..Letter::new("config", pattern(0..5000), AtLeastOnce, 7) };
        let small = Letter::new("state", "ok", AtMostOnce, 0);
        rig.broker().deliver(&big);
        rig.broker().deliver(&small);
        rig.advance_seconds(300);
        assert_eq!(rig.events(), [Told::Skipped("config".into(), 5000), Told::Message(small)]);
        assert_eq!((rig.broker().acks(), rig.status().dropped), (vec![(PUBACK, 7)], 1));
        let [connect] = rig.broker().connects()[..] else { panic!("one CONNECT in all") };
        let stated = connect.properties.find(PropertyId::MaximumPacketSize).map(|it| it.number);
        assert_eq!(stated, (rig.status().version == 5).then_some(256));
    }
}

#[test]
fn a_payload_of_any_length_arrives_whole_or_is_refused_with_nothing_sent() {
    for mut setup in Setup::each() {
        (setup.limits.send_buffer, setup.limits.queue_bytes) = (256, 600 + "text".len() as u32);
        for qos in EACH_QOS {
            let mut rig = setup.connected();
            for len in 0..=600 {
                rig.send("text", pattern(0..len), qos);
                rig.settle();
                assert_eq!(rig.broker().delivered.pop().unwrap().payload, pattern(0..len));
            }
            let sent = rig.broker().bytes.len();
            let refusal = rig.publish(Publication::new("text", &pattern(0..601), qos));
            rig.settle();
            assert_eq!((refusal, rig.broker().bytes.len()), (Err(Error::TooLarge), sent));
        }
    }
}

#[test]
fn a_payload_of_any_length_arrives_whole_when_it_is_given_in_pieces() {
    for mut setup in Setup::each() {
        setup.limits.send_buffer = 256;
        let mut rig = setup.connected();
        rig.on_event(|event, handle| {
            if let Event::PayloadWanted { offset, len, .. } = event {
                let bytes = pattern(offset as usize..offset as usize + len.min(40));
                bytes.chunks(7).for_each(|piece| handle.supply(piece).unwrap());
            }
        });
        for len in 0..=601 {
            rig.publish(Publication::new("text", Payload::Streamed(len), AtMostOnce)).unwrap();
            rig.settle();
            assert_eq!(rig.broker().delivered.pop().unwrap().payload, pattern(0..len as usize));
        }
    }
}

#[test]
fn a_message_that_closes_the_link_is_given_up_and_the_next_is_delivered() {
    for big_one_first in [true, false] {
        let mut rig = Setup::v311().persistent().connected();
        rig.broker().script(|it| if it.size > 1024 { Reply::Close(vec![]) } else { Reply::Usual });
        let sizes = if big_one_first { [2048, 10] } else { [10, 2048] };
        let tickets = sizes.map(|size| rig.send("log", pattern(0..size), AtLeastOnce));
        rig.advance_seconds(300);
        let outcome = |size| if size > 1024 { Outcome::ClosesLink } else { Outcome::Acknowledged };
        assert_eq!(rig.conclusions(), [0, 1].map(|n| (tickets[n], outcome(sizes[n]))));
        assert_eq!((rig.faults(), rig.is_connected()), (vec![Fault::LinkClosed; 5], true));
        assert_eq!(rig.broker().delivered.len(), 1);
    }
}

#[test]
fn a_message_over_the_stated_maximum_is_refused_locally() {
    let mut rig = Setup::v5().persistent().stating(PropertyId::MaximumPacketSize, 1024).connected();
    let big = rig.publish(Publication::new("log", &[0; 2048], AtLeastOnce));
    rig.send("log", "ten bytes.", AtLeastOnce);
    rig.settle();
    assert_eq!((big, rig.faults()), (Err(Error::TooLargeForPeer), vec![]));
    assert_eq!(rig.broker().delivered_texts(), ["ten bytes."]);
}

#[test]
fn a_burst_of_retained_messages_is_spread_over_polls_while_pings_go_on() {
    for mut setup in Setup::each() {
        (setup.config.budget.packets, setup.config.keep_alive_s) = (4, 10);
        let mut rig = setup.connected();
        let texts: Vec<_> = (0..200).map(|number| number.to_string()).collect();
        for text in &texts {
            rig.broker().deliver(&Letter { retain: true, ..Letter::new("a", text, AtMostOnce, 0) });
        }
        for polls in 1..=50 {
            rig.sleep(1000);
            assert!(rig.poll().has_more());
            assert_eq!(rig.messages().len(), 4 * polls);
        }
        assert_eq!((rig.message_texts(), rig.faults()), (texts, vec![]));
        assert_eq!(rig.broker().ping_times(), [8, 16, 24, 32, 40, 48].map(|s| s * 1000));
    }
}

#[test]
fn a_withheld_acknowledgement_never_has_its_identifier_reused() {
    for mut setup in Setup::each().map(Setup::persistent) {
        setup.config.timing.ack_timeout_ms = 0;
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        let withheld = rig.send("a", "withheld", AtLeastOnce);
        rig.settle();
        let live = rig.broker().publishes()[0].id;
        for _ in 0..70_000 / 5 {
            let tickets = [(); 5].map(|()| rig.send("a", "1", AtLeastOnce));
            rig.broker().arrivals.truncate(1);
            rig.settle();
            let ids: Vec<_> = rig.broker().publishes().iter().map(|letter| letter.id).collect();
            assert_eq!(BTreeSet::from_iter(ids.iter().chain([&live])).len(), 6);
            let order = [0, 3, 2, 4, 1];
            rig.hear(&order.map(|place| ack(PUBACK, ids[place])).concat());
            assert_eq!(rig.conclusions(), order.map(|it| (tickets[it], Outcome::Acknowledged)));
            rig.told.clear();
        }
        rig.broker().has_session = false;
        rig.broker().behave();
        rig.cut_and_reconnect();
        let next = rig.send("a", "1", AtLeastOnce);
        rig.settle();
        let expected = [(withheld, Outcome::SessionLost), (next, Outcome::Acknowledged)];
        assert_eq!(rig.conclusions(), expected);
    }
}

#[test]
fn each_filter_shows_whether_it_was_granted_refused_or_downgraded() {
    use SubscriptionStatus::{Downgraded, Granted, Refused};
    for setup in Setup::each() {
        let mut rig = setup.connected();
        let version = rig.broker().version;
        rig.broker().script(move |each| match each.packet {
            Sent::Subscribe { id, .. } => Reply::With(suback(version, id, &[1, 0x80, 0])),
            _ => Reply::Usual,
        });
        let ids = ["a", "b", "c"].map(|filter| rig.subscribe(filter, AtLeastOnce).unwrap());
        rig.advance_seconds(600);
        let statuses = [Granted, Refused, Downgraded];
        assert_eq!(ids.map(|id| rig.standing(id)), statuses);
        assert_eq!(rig.events(), [0, 1, 2].map(|n| Told::Subscription(ids[n], statuses[n])));
        assert_eq!(rig.broker().subscribes().len(), 1);
    }
}

#[test]
fn a_publish_that_is_not_authorised_says_so() {
    for (qos, first) in [(AtLeastOnce, PUBACK), (ExactlyOnce, PUBREC)] {
        let mut rig = Setup::v5().connected();
        rig.broker().fall_silent();
        let ticket = rig.send("secret", "1", qos);
        rig.settle();
        let id = rig.broker().publishes()[0].id;
        rig.hear(&ack_with(first, id, ReasonCode(0x87)));
        let refusal = Told::Concluded(ticket, Outcome::Refused, ReasonCode::NOT_AUTHORIZED);
        assert_eq!((rig.events(), rig.broker().acks()), (vec![refusal], vec![]));
        assert_eq!((rig.status().publish_failures, rig.status().last_failure_reason), (1, 0x87));
    }
}

#[test]
fn a_full_queue_clears_without_a_reconnect_and_never_holds_up_control_packets() {
    for mut setup in Setup::each() {
        (setup.config.broker_limits.in_flight, setup.config.timing.ack_timeout_ms) = (2, 0);
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        let message = Publication::new("a", &[0; 500], AtLeastOnce);
        let accepted = std::iter::from_fn(|| rig.publish(message).ok()).count();
        rig.receive(&Letter::new("b", "1", AtLeastOnce, 9));
        rig.advance_seconds(50);
        assert_eq!(rig.publish(message), Err(Error::QueueFull));
        assert_eq!((rig.broker().acks(), rig.broker().ping_times().len()), (vec![(PUBACK, 9)], 1));

        rig.broker().behave();
        rig.broker().publishes().iter().for_each(|sent| rig.hear(&ack(PUBACK, sent.id)));
        rig.publish(message).unwrap();
        rig.settle();
        assert_eq!(rig.outcomes(), vec![Outcome::Acknowledged; accepted + 1]);
        assert_eq!(rig.broker().dials.len(), 1);
    }
}

#[test]
fn offline_only_the_last_value_of_each_topic_is_kept() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.cut_link();
        for value in 0..10_000 {
            let (topic, text) = (["a", "b", "c"][value % 3], value.to_string());
            rig.publish_latest(Publication::new(topic, &text, AtLeastOnce)).unwrap();
            rig.poll();
        }
        rig.go_online();
        assert_eq!(rig.broker().delivered_texts(), ["9999", "9997", "9998"]);
        assert_eq!((rig.status().superseded, rig.conclusions().len()), (9997, 10_000));
    }
}

#[test]
fn a_series_is_refused_when_full_and_can_be_moved_to_a_new_client_in_order() {
    for setup in Setup::each() {
        let mut old = setup.connected();
        old.broker().fall_silent();
        let texts: Vec<_> = (0..64).map(|number| number.to_string()).collect();
        old.send("log", &texts[0], AtLeastOnce);
        old.settle();
        old.disconnect();
        texts[1..].iter().for_each(|text| _ = old.send("log", text, ExactlyOnce));
        let overflow = old.publish_series(Publication::new("log", "64", AtLeastOnce));
        assert_eq!(overflow, Err(Error::QueueFull));

        let mut new = setup.idle();
        for (place, saved) in old.unconfirmed().enumerate() {
            assert_eq!(saved.was_sent, place == 0);
            new.publish_series(saved.publication).unwrap();
        }
        new.go_online();
        assert_eq!(new.broker().delivered_texts(), texts);
    }
}

/// Exchanges a message each way at each QoS, with one pause in each direction of the link.
fn exchange(setup: Setup<'_>, write_room: usize, read_room: usize) -> (Vec<u8>, Vec<Told>) {
    let mut rig = setup.idle();
    (rig.broker().write_room, rig.broker().read_room) = (write_room, read_room);
    let finish_step = |rig: &mut Rig| {
        for _ in 0..2 {
            rig.settle();
            let broker = rig.broker();
            for room in [&mut broker.write_room, &mut broker.read_room] {
                *room = if *room == 0 { usize::MAX } else { *room };
            }
        }
        rig.settle();
    };
    rig.connect();
    finish_step(&mut rig);
    for qos in EACH_QOS {
        rig.send("tank/level", "71.5", qos);
        finish_step(&mut rig);
        rig.broker().deliver(&Letter::new("tank/setpoint", "80.0", qos, 300));
        finish_step(&mut rig);
    }
    (rig.broker().bytes.clone(), rig.events())
}

#[test]
fn a_link_that_pauses_at_any_offset_carries_the_same_bytes_and_events() {
    for setup in Setup::each() {
        let whole = exchange(setup, usize::MAX, usize::MAX);
        assert_eq!(whole.1.iter().filter(|told| matches!(told, Told::Message(_))).count(), 3);
        for write_room in 0..whole.0.len() {
            for read_room in 0..90 {
                assert_eq!(
                    exchange(setup, write_room, read_room),
                    whole,
                    "{write_room} {read_room}"
                );
            }
        }
    }
}

/// The Will or the message in `packet`, as `mqttbytes` reads it.
fn read_independently(version: Version, packet: &[u8]) -> (String, Vec<u8>) {
    let mut stream = BytesMut::from(packet);
    let (topic, payload) = match version {
        Version::V311 => match v4::read(&mut stream, 1 << 20).unwrap() {
            v4::Packet::Connect(it) => it.last_will.map(|will| (will.topic, will.message)).unwrap(),
            v4::Packet::Publish(it) => (it.topic, it.payload),
            other => panic!("{other:?}"),
        },
        Version::V5 => match v5::read(&mut stream, 1 << 20).unwrap() {
            v5::Packet::Connect(it) => it.last_will.map(|will| (will.topic, will.message)).unwrap(),
            v5::Packet::Publish(it) => (it.topic, it.payload),
            other => panic!("{other:?}"),
        },
    };
    assert!(stream.is_empty());
    (topic, payload.into())
}

#[test]
fn an_independent_decoder_reads_packets_on_both_sides_of_each_length_step() {
    for mut setup in Setup::each() {
        (setup.limits.login_bytes, setup.limits.send_buffer) = (17_000, 17_000);
        setup.limits.queue_bytes = 17_000;
        let mut lengths_seen = BTreeSet::new();
        for len in (60..135).chain(16_320..16_390) {
            let (name, payload) = ("w".repeat(len), pattern(0..len));
            let topic = protocol::TopicName::new(&name).unwrap();
            let (qos, properties) = (AtLeastOnce, Properties::NONE);
            let will = Will { topic, payload: b"x", qos, retain: false, properties };
            let mut rig = setup.idle();
            rig.set_will(Some(&will)).unwrap();
            rig.go_online();
            let connect = std::mem::take(&mut rig.broker().bytes);
            rig.send("t", &payload, qos);
            rig.settle();
            let (version, publish) = (rig.broker().version, rig.broker().bytes.clone());
            assert_eq!(read_independently(version, &connect), (name, b"x".into()));
            assert_eq!(read_independently(version, &publish), ("t".into(), payload));
            for packet in [connect, publish] {
                lengths_seen.insert((packet[0], packet.len() - measure(&packet).unwrap().0));
            }
        }
        for len in [126, 127, 128, 129, 16_383, 16_384] {
            assert!(lengths_seen.contains(&(0x10, len)) && lengths_seen.contains(&(0x32, len)));
        }
    }
}

#[test]
fn a_handler_can_echo_and_subscribe_without_disturbing_its_message() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.on_event(|event, handle| {
            if let Event::Message(message) = event {
                handle
                    .publish(Publication::new("a/longer/topic", message.payload, AtLeastOnce))
                    .unwrap();
                handle.subscribe("more", AtMostOnce).unwrap();
            }
        });
        let letter = Letter::new("in", pattern(0..300), AtMostOnce, 0);
        rig.receive(&letter);
        assert_eq!(rig.broker().delivered[0].payload, letter.payload);
        assert_eq!((rig.messages(), rig.broker().subscribes().len()), (vec![letter], 1));
    }
}
