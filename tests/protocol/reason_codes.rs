//! Every value of a reason code or return code, in every packet that has one.

use rungmq::protocol::{
    Codec, ConnAck, DecodeError, EncodeError, Packet, PacketType, Properties, ReasonCode, V5, V311,
    Version, decode_any_connack,
};

use crate::by_hand::{hex, list, packet};
use crate::sample::Sample;
use crate::standard::{self, PACKET_TYPES, Spot};

#[test]
fn each_code_is_allowed_only_where_the_standard_lists_it() {
    for kind in PACKET_TYPES {
        let allowed = (0..=u8::MAX).filter(|&code| ReasonCode(code).is_allowed_in(kind));
        assert_eq!(allowed.collect::<Vec<_>>(), standard::reason_codes(kind), "{kind:?}");
    }
}

#[test]
fn each_packet_carries_its_own_codes_and_no_others() {
    for kind in PACKET_TYPES.into_iter().filter(|&kind| !standard::reason_codes(kind).is_empty()) {
        let properties = list(if kind == PacketType::Auth { "15 00 01 'm'" } else { "" });
        for code in (0..=u8::MAX).map(|code| [code]) {
            let sample = Sample::with(Spot::In(kind), &code, properties);
            let bytes = sample.by_hand(Version::V5);
            if standard::reason_codes(kind).contains(&code[0]) {
                sample.assert_is::<V5>(&bytes);
            } else {
                assert_eq!(V5::decode(&bytes), Err(DecodeError::ReasonCode), "{sample:?}");
                assert_eq!(sample.encode::<V5>(), Err(DecodeError::ReasonCode.into()));
            }
        }
    }
}

/// Table 2-6.
#[test]
fn each_failure_has_the_name_that_the_standard_gives_it() {
    let names = "Unspecified error, Malformed Packet, Protocol Error, \
        Implementation specific error, Unsupported Protocol Version, Client Identifier not valid, \
        Bad User Name or Password, Not authorized, Server unavailable, Server busy, Banned, \
        Server shutting down, Bad authentication method, Keep Alive timeout, Session taken over, \
        Topic Filter invalid, Topic Name invalid, Packet Identifier in use, \
        Packet Identifier not found, Receive Maximum exceeded, Topic Alias invalid, \
        Packet too large, Message rate too high, Quota exceeded, Administrative action, \
        Payload format invalid, Retain not supported, QoS not supported, Use another server, \
        Server moved, Shared Subscriptions not supported, Connection rate exceeded, \
        Maximum connect time, Subscription Identifiers not supported, \
        Wildcard Subscriptions not supported";
    let texts = (128..=162).map(|code| ReasonCode(code).text().to_str().unwrap());
    assert_eq!(texts.collect::<Vec<_>>().join(", ").to_lowercase(), names.to_lowercase());
}

#[test]
fn a_code_prints_as_words_and_number() {
    assert_eq!(ReasonCode::NOT_AUTHORIZED.to_string(), "not authorized (0x87)");
    assert_eq!(ReasonCode(0xA3).to_string(), "unknown reason code (0xA3)");
}

#[test]
fn failures_start_at_128() {
    assert!((0..=u8::MAX).filter(|&code| ReasonCode(code).is_failure()).eq(128..=u8::MAX));
}

#[test]
fn a_311_connect_return_code_is_the_reason_code_of_the_same_meaning() {
    for code in 0..=u8::MAX {
        let bytes = [0x20, 2, 0, code];
        match standard::CONNECT_RETURN_CODES.get(usize::from(code)) {
            Some(&reason) => {
                let connack = ConnAck { reason: ReasonCode(reason), ..ConnAck::default() };
                Sample::Other(Packet::ConnAck(connack)).assert_is::<V311>(&bytes);
            }
            None => assert_eq!(V311::decode(&bytes), Err(DecodeError::ReasonCode)),
        }
    }
}

/// 3.1.1, [MQTT-3.9.3-2].
#[test]
fn a_311_suback_has_four_codes() {
    for code in 0..=u8::MAX {
        let is_known = standard::SUBACK_RETURN_CODES.contains(&code);
        let verdict = if is_known { Ok(()) } else { Err(DecodeError::ReasonCode) };
        assert_eq!(V311::decode(&[0x90, 4, 0, 1, 0, code]).map(drop), verdict, "{code}");
    }
}

#[test]
fn a_code_that_311_lacks_is_refused_and_not_left_out() {
    for kind in PACKET_TYPES {
        let known: &[u8] = match kind {
            PacketType::ConnAck => &standard::CONNECT_RETURN_CODES,
            PacketType::SubAck => &standard::SUBACK_RETURN_CODES,
            PacketType::UnsubAck | PacketType::Auth => &[],
            _ => &[0],
        };
        for &code in standard::reason_codes(kind) {
            let sent = Sample::with(Spot::In(kind), &[code], Properties::NONE).encode::<V311>();
            let refusal = (!known.contains(&code)).then_some(EncodeError::NotInThisVersion);
            assert_eq!(sent.err(), refusal, "{code} in {kind:?}");
        }
    }
}

/// Sections 3.4.2.1, 3.4.2.2.1 and their like for the other packets.
#[test]
fn a_success_code_and_an_empty_list_may_be_written_or_left_out() {
    for start in ["40 00 01", "50 00 01", "62 00 01", "70 00 01", "E0"] {
        let shortest = packet(start);
        assert!(V5::decode(&shortest).is_ok());
        for ending in ["00", "00 00"] {
            assert_eq!(V5::decode(&packet(&format!("{start} {ending}"))), V5::decode(&shortest));
        }
    }
    assert_eq!(V5::decode(&packet("F0")), Ok(Packet::Auth(Default::default())));
}

#[test]
fn a_connack_of_either_shape_tells_its_version() {
    for (body, expected) in [
        ("00 00", Ok((Version::V311, 0x00))),
        ("00 01", Ok((Version::V311, 0x84))),
        ("00 05", Ok((Version::V311, 0x87))),
        ("00 84", Ok((Version::V311, 0x84))),
        ("01 00 00", Ok((Version::V5, 0x00))),
        ("00 84 00", Ok((Version::V5, 0x84))),
        ("00 06", Err(DecodeError::ReasonCode)),
        ("00 01 00", Err(DecodeError::ReasonCode)),
        ("00", Err(DecodeError::Truncated)),
        ("", Err(DecodeError::Truncated)),
    ] {
        let found = decode_any_connack(&hex(body)).map(|(version, ack)| (version, ack.reason.0));
        assert_eq!(found, expected, "{body}");
    }
}
