//! Valid packets of every type and size, out and in again.

use rungmq::protocol::wire::FixedHeader;
use rungmq::protocol::{
    Codec, Connect, DecodeError, EncodeError, Packet, PacketType, Properties, PropertyId,
    PropertyWriter, Publish, SubAck, V5, V311, Version,
};

use crate::by_hand::{counted, field, hex, id, list, publish, text, varint};
use crate::random::samples;
use crate::sample::Sample;
use crate::standard::{Spot, first_byte};

/// Each Remaining Length next to a step in the size of its own field.
const STEPS: [usize; 10] =
    [126, 127, 128, 129, 16_382, 16_383, 16_384, 16_385, 2_097_151, 2_097_152];

#[test]
fn random_packets_match_a_second_encoder_and_decode_as_they_were() {
    fn check<C: Codec>() {
        for sample in samples(C::VERSION, 1000) {
            let bytes = sample.by_hand(C::VERSION);
            sample.assert_is::<C>(&bytes);
            let decoded = Sample::Other(C::decode(&bytes).unwrap());
            assert_eq!(decoded.encode::<C>().as_ref(), Ok(&bytes));
        }
    }
    check::<V311>();
    check::<V5>();
}

#[test]
fn every_short_buffer_is_told_the_exact_size() {
    fn check<C: Codec>() {
        for sample in samples(C::VERSION, 60) {
            let needed = sample.by_hand(C::VERSION).len();
            let mut out = vec![0; needed];
            for room in 0..needed {
                let refusal = sample.encode_to::<C>(&mut out[..room]);
                assert_eq!(refusal, Err(EncodeError::NoRoom { needed }), "{sample:?} in {room}");
            }
        }
    }
    check::<V311>();
    check::<V5>();
}

#[test]
fn a_roomy_buffer_is_untouched_after_the_packet() {
    fn check<C: Codec>() {
        for sample in samples(C::VERSION, 60) {
            let bytes = sample.by_hand(C::VERSION);
            let mut out = vec![0xAA; bytes.len() + 8];
            assert_eq!(sample.encode_to::<C>(&mut out), Ok(bytes.len()));
            assert_eq!(out, [bytes, vec![0xAA; 8]].concat());
        }
    }
    check::<V311>();
    check::<V5>();
}

#[test]
fn any_list_can_be_rebuilt_from_its_typed_values() {
    for sample in samples(Version::V5, 300) {
        let properties = match sample {
            Sample::Other(Packet::Connect(connect)) => connect.properties,
            Sample::Other(Packet::ConnAck(connack)) => connack.properties,
            Sample::Other(Packet::Publish(publish, _)) => publish.properties,
            _ => continue,
        };
        let mut buffer = vec![0; properties.as_bytes().len()];
        let mut writer = PropertyWriter::new(&mut buffer);
        properties.iter().try_for_each(|property| writer.push(property).map(drop)).unwrap();
        assert_eq!(writer.finish(), properties);
    }
}

/// Checks the packet that `make` pads out to a Remaining Length of `remaining`.
fn check_length<C: Codec>(remaining: usize, make: impl Fn(&[u8]) -> Sample<'_>) {
    let overhead = make(&[]).by_hand(C::VERSION).len() - 2;
    let padding: Vec<u8> = (0..remaining - overhead).map(|at| (at % 3) as u8).collect();
    let sample = make(&padding);
    let (bytes, length) = (sample.by_hand(C::VERSION), varint(remaining));
    assert_eq!(bytes[1..=length.len()], length);
    // Plain `assert!`, because a failure would print megabytes.
    assert!(sample.encode::<C>().as_ref() == Ok(&bytes), "encoding {remaining}");
    assert!(Sample::decode::<C>(&bytes).as_ref() == Ok(&sample), "decoding {remaining}");
    let needed = bytes.len();
    assert_eq!(FixedHeader::decode(&bytes).unwrap().0.packet_len() as usize, needed);
    for room in needed - 4..needed {
        assert_eq!(sample.encode_to::<C>(&mut vec![0; room]), Err(EncodeError::NoRoom { needed }));
    }
}

#[test]
fn packets_cross_each_step_of_the_remaining_length() {
    fn check<C: Codec>() {
        for remaining in STEPS {
            check_length::<C>(remaining, |payload| Packet::Publish(publish("t"), payload).into());
            check_length::<C>(remaining, |codes| {
                Packet::SubAck(SubAck { id: id(1), properties: Properties::NONE, codes }).into()
            });
        }
        for remaining in STEPS.into_iter().filter(|&remaining| remaining < 65_535) {
            check_length::<C>(remaining, |password| {
                let (user_name, password) = (Some(text("u")), Some(password));
                let client_id = text("c");
                Packet::Connect(Connect { client_id, user_name, password, ..Connect::default() })
                    .into()
            });
        }
    }
    check::<V311>();
    check::<V5>();
}

#[test]
fn every_list_crosses_the_steps_of_its_property_length() {
    for spot in Spot::all() {
        for len in (115..=129).chain(16_370..=16_385) {
            let method = hex(if spot == Spot::In(PacketType::Auth) { "15 00 00" } else { "" });
            let padding = field("v".repeat(len - 5 - method.len()));
            let bytes = [method, hex("26 00 00"), padding].concat();
            let sample = Sample::with(spot, &[0], Properties::new(&bytes).unwrap());
            sample.assert_is::<V5>(&sample.by_hand(Version::V5));
        }
    }
}

#[test]
fn the_head_of_the_largest_publish_needs_no_room_for_its_payload() {
    fn check<C: Codec>(head: &str) {
        let (head, mut out) = (hex(head), [0; 16]);
        let largest = 268_435_455 - (head.len() as u32 - 5);
        assert_eq!(C::encode_publish(&publish("t"), None, largest, &mut out), Ok(head.len()));
        assert_eq!(out[..head.len()], head);
        let (header, body) = FixedHeader::decode(&head).unwrap();
        assert_eq!((header.remaining, header.packet_len()), (268_435_455, 268_435_460));
        assert_eq!(C::decode_publish(header.first, body), Ok((publish("t"), &[][..])));
        for too_long in [largest + 1, u32::MAX - 3, u32::MAX] {
            let refusal = C::encode_publish(&publish("t"), None, too_long, &mut out);
            assert_eq!(refusal, Err(EncodeError::TooLong));
        }
    }
    check::<V311>("30 FF FF FF 7F 00 01 't'");
    check::<V5>("30 FF FF FF 7F 00 01 't' 00");
}

#[test]
fn a_publish_decodes_as_soon_as_its_head_has_arrived() {
    fn check<C: Codec>() {
        for sample in samples(C::VERSION, 100) {
            let Sample::Other(Packet::Publish(publish, payload)) = sample else { continue };
            let bytes = sample.by_hand(C::VERSION);
            let (header, body) = FixedHeader::decode(&bytes).unwrap();
            let head = body.len() - payload.len();
            for len in 0..=body.len() {
                let expected = len.checked_sub(head).map(|part| (publish, &payload[..part]));
                let found = C::decode_publish(header.first, &body[..len]);
                assert_eq!(found, expected.ok_or(DecodeError::Truncated));
            }
        }
    }
    check::<V311>();
    check::<V5>();
}

#[test]
fn an_alias_joins_the_properties_of_a_publish() {
    let mut out = [0; 256];
    for len in 115..130 {
        let own = [hex("09"), field(vec![7; len])].concat();
        let named = Publish { properties: Properties::new(&own).unwrap(), ..publish("t") };
        for (head, topic) in [(named, "t"), (Publish { topic: None, ..named }, "")] {
            let written = V5::encode_publish(&head, Some(id(0x0102)), 0, &mut out).unwrap();
            let body = [field(topic), counted(&[&[0x23, 1, 2], &own[..]].concat())].concat();
            assert_eq!(out[..written], [vec![0x30], counted(&body)].concat());
        }
    }
    let written = V5::encode_publish(&publish("t"), Some(id(9)), 0, &mut out).unwrap();
    let (decoded, _) = V5::decode_publish(out[0], &out[2..written]).unwrap();
    assert_eq!(decoded.properties, list("23 00 09"));
    assert_eq!(decoded.properties.find(PropertyId::TopicAlias).unwrap().number, 9);
}

#[test]
fn the_ready_made_acknowledgements_suit_both_versions() {
    for kind in [PacketType::PubAck, PacketType::PubRec, PacketType::PubRel, PacketType::PubComp] {
        assert_eq!(kind.ack(id(0x1234)), [first_byte(kind), 2, 0x12, 0x34]);
        let sample = Sample::with(Spot::In(kind), &[0], Properties::NONE);
        sample.assert_is::<V311>(&kind.ack(id(1)));
        sample.assert_is::<V5>(&kind.ack(id(1)));
    }
}
