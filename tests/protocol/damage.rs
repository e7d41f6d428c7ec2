//! Noise and damaged packets: nothing panics, and whatever is accepted can be sent on unchanged.

use fastrand::Rng;
use rungmq::protocol::wire::FixedHeader;
use rungmq::protocol::{
    Codec, DecodeError, EncodeError, Packet, Properties, V5, V311, Version, decode_any_connack,
    requested_version,
};

use crate::by_hand::frame;
use crate::random::samples;
use crate::sample::Sample;
use crate::standard::FIRST_BYTES;

/// Whether `bytes` decode. If they do, so must their re-encoding, and to the same packet.
fn is_accepted<C: Codec>(bytes: &[u8]) -> bool {
    let Ok(packet) = C::decode(bytes) else { return false };
    let sample = Sample::from(packet);
    if C::VERSION == Version::V311
        && let Packet::Connect(connect) = packet
        && (connect.client_id == "" && !connect.clean_start)
    {
        // A server must read this in order to refuse it (3.1.1, [MQTT-3.1.3-8]).
        assert_eq!(sample.encode::<C>(), Err(EncodeError::NotInThisVersion));
        return true;
    }
    let again = sample.encode::<C>().unwrap_or_else(|error| panic!("{error}: {bytes:02X?}"));
    assert_eq!(Sample::decode::<C>(&again), Ok(sample), "{bytes:02X?}");
    // Only a success code and an empty list may fall away.
    assert!(again == bytes || again.len() < bytes.len() && bytes.ends_with(&[0]), "{bytes:02X?}");
    true
}

/// Mostly the small numbers and punctuation that lengths, properties and topics are made of.
fn likely_byte(rng: &mut Rng) -> u8 {
    match rng.u8(..8) {
        0..3 => 0,
        3..5 => rng.u8(1..4),
        5 => rng.u8(..0x30),
        _ => rng.u8(..),
    }
}

fn mutate(rng: &mut Rng, body: &mut Vec<u8>) {
    let at = rng.usize(..=body.len());
    match (rng.u8(..6), body.get_mut(at)) {
        (0, Some(byte)) => *byte ^= 1 << rng.u8(..8),
        (1, Some(byte)) => *byte = likely_byte(rng),
        (2, Some(byte)) => *byte = byte.wrapping_add(if rng.bool() { 1 } else { u8::MAX }),
        (3, Some(_)) => drop(body.remove(at)),
        (4, _) => body.extend_from_within(at..),
        _ => body.insert(at, likely_byte(rng)),
    }
}

#[test]
fn noise_is_refused_or_understood() {
    let (mut rng, mut accepted) = (Rng::with_seed(1), [0; 2]);
    for _ in 0..300_000 {
        let noise: Vec<u8> = (0..rng.u8(..14)).map(|_| likely_byte(&mut rng)).collect();
        let first = if rng.bool() { rng.u8(..) } else { rng.choice(FIRST_BYTES).unwrap() };
        for bytes in [&frame(first, &noise), &noise] {
            accepted[0] += u32::from(is_accepted::<V311>(bytes));
            accepted[1] += u32::from(is_accepted::<V5>(bytes));
        }
        if let Ok((_, connack)) = decode_any_connack(&noise) {
            assert!(!(connack.session_present && connack.reason.is_failure()));
        }
        if let Ok(properties) = Properties::new(&noise) {
            assert_eq!(properties.iter().count(), properties.entries().count());
        }
        assert!(requested_version(&noise).is_err());
    }
    assert!(accepted.iter().all(|&count| count > 1000), "too few got through: {accepted:?}");
}

#[test]
fn mutated_packets_are_refused_or_understood() {
    fn check<C: Codec>() {
        let (mut rng, mut verdicts) = (Rng::with_seed(2), [0; 2]);
        for sample in samples(C::VERSION, 200) {
            let bytes = sample.by_hand(C::VERSION);
            let (header, body) = FixedHeader::decode(&bytes).unwrap();
            for _ in 0..50 {
                let mut body = body.to_vec();
                (0..rng.u8(1..4)).for_each(|_| mutate(&mut rng, &mut body));
                let first = if rng.u8(..10) == 0 { rng.u8(..) } else { header.first };
                verdicts[usize::from(is_accepted::<C>(&frame(first, &body)))] += 1;
            }
        }
        assert!(verdicts.iter().all(|&count| count > 10_000), "too one-sided: {verdicts:?}");
    }
    check::<V311>();
    check::<V5>();
}

#[test]
fn a_packet_with_fewer_or_more_bytes_than_it_states_is_refused() {
    fn check<C: Codec>() {
        for sample in samples(C::VERSION, 60) {
            let mut bytes = sample.by_hand(C::VERSION);
            for len in 0..bytes.len() {
                assert_eq!(C::decode(&bytes[..len]), Err(DecodeError::Truncated));
            }
            bytes.push(0);
            assert_eq!(C::decode(&bytes), Err(DecodeError::TrailingBytes));
        }
    }
    check::<V311>();
    check::<V5>();
}

#[test]
fn a_body_cut_short_is_never_taken_for_the_whole() {
    fn check<C: Codec>() {
        for sample in samples(C::VERSION, 60) {
            let bytes = sample.by_hand(C::VERSION);
            let (header, body) = FixedHeader::decode(&bytes).unwrap();
            for cut in (0..body.len()).map(|len| frame(header.first, &body[..len])) {
                assert!(!is_accepted::<C>(&cut) || C::decode(&cut) != C::decode(&bytes));
            }
        }
    }
    check::<V311>();
    check::<V5>();
}
