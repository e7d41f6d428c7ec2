//! Each way to break a packet gives its own error, and the reason code that 5.0 sends for it.
//!
//! A packet is written here as its first byte and its body; the Remaining Length is filled in.

use rungmq::protocol::DecodeError::{self, *};
use rungmq::protocol::wire::FixedHeader;
use rungmq::protocol::{Codec, V5, V311, Version, requested_version};

use crate::by_hand::{field, frame, hex, packet};
use crate::standard::{FIRST_BYTES, PACKET_TYPES};

const MALFORMED: u8 = 0x81;
const PROTOCOL_ERROR: u8 = 0x82;
const UNSUPPORTED_VERSION: u8 = 0x84;
const ALIAS_INVALID: u8 = 0x94;

#[track_caller]
fn assert_refused<C: Codec>(cases: &[(&str, DecodeError, u8)]) {
    // `LEVEL` is the protocol level, and `NONE` an empty list of properties where there is one.
    let (level, none) = if C::VERSION == Version::V5 { ("05", "00") } else { ("04", "") };
    for &(words, error, code) in cases {
        let words = words.replace("LEVEL", level).replace("NONE", none);
        assert_eq!(C::decode(&packet(&words)), Err(error), "{words} in {:?}", C::VERSION);
        assert_eq!(error.reason().0, code, "{words}");
    }
}

#[track_caller]
fn assert_both_refuse(cases: &[(&str, DecodeError, u8)]) {
    assert_refused::<V311>(cases);
    assert_refused::<V5>(cases);
}

/// Table 2-2.
#[test]
fn only_the_listed_first_bytes_start_a_packet() {
    for first in 0..=u8::MAX {
        let expected = match usize::from(first / 16).checked_sub(1) {
            None => Err(PacketType),
            Some(row) if FIRST_BYTES[row] == first || first / 16 == 3 => Ok(PACKET_TYPES[row]),
            Some(_) => Err(Flags),
        };
        assert_eq!(FixedHeader { first, remaining: 0 }.packet_type(), expected, "{first:02X}");
    }
    assert_both_refuse(&[("00", PacketType, MALFORMED), ("60 00 01", Flags, MALFORMED)]);
    assert_refused::<V311>(&[("F0", PacketType, MALFORMED)]);
}

/// [MQTT-1.5.5-1]
#[test]
fn a_variable_byte_integer_is_as_short_as_it_can_be() {
    for length in ["80 00", "FF 00", "80 80 00", "80 80 80 00", "FF FF FF 80", "FF FF FF FF 7F"] {
        assert_eq!(FixedHeader::decode(&hex(&format!("30 {length}"))), Err(VariableByteInteger));
    }
    assert_refused::<V5>(&[
        ("30 00 01 't' 80 00", VariableByteInteger, MALFORMED),
        ("30 00 01 't' 03 0B 81 00", VariableByteInteger, MALFORMED),
        ("30 00 01 't' 06 0B FF FF FF FF 01", VariableByteInteger, MALFORMED),
        ("30 00 01 't' 03 81 00 01", PropertyNotAllowed, MALFORMED),
    ]);
}

#[test]
fn a_broken_connect_is_refused() {
    assert_both_refuse(&[
        ("10", Truncated, MALFORMED),
        ("10 00 04 'mqtt' LEVEL 02 00 00 NONE 00 00", ProtocolName, UNSUPPORTED_VERSION),
        ("10 00 06 'MQIsdp' 03 02 00 00 00 00", ProtocolName, UNSUPPORTED_VERSION),
        ("10 00 04 'MQTT' 03 02 00 00 00 00", ProtocolLevel, UNSUPPORTED_VERSION),
        ("10 00 04 'MQTT' 06 02 00 00 00 00 00", ProtocolLevel, UNSUPPORTED_VERSION),
        ("10 00 04 'MQTT' LEVEL 02 00 00 NONE", Truncated, MALFORMED),
        ("10 00 04 'MQTT' LEVEL 02 00 00 NONE 00 01 00", Text, MALFORMED),
        ("10 00 04 'MQTT' LEVEL 02 00 00 NONE 00 00 00 01 'u'", TrailingBytes, MALFORMED),
        ("10 00 04 'MQTT' LEVEL 82 00 00 NONE 00 00", Truncated, MALFORMED),
        ("10 00 04 'MQTT' LEVEL 82 00 00 NONE 00 00 00 01 FF", Text, MALFORMED),
        ("10 00 04 'MQTT' LEVEL C2 00 00 NONE 00 00 00 01 'u'", Truncated, MALFORMED),
    ]);
    assert_refused::<V311>(&[("10 00 04 'MQTT' 05", ProtocolLevel, UNSUPPORTED_VERSION)]);
    assert_refused::<V5>(&[
        ("10 00 04 'MQTT' 04", ProtocolLevel, UNSUPPORTED_VERSION),
        ("10 00 04 'MQTT' 05 02 00 00 03 16 00 00 00 00", PropertyMissing, PROTOCOL_ERROR),
    ]);
    assert_eq!(requested_version(&hex("00 04 'MQTT' 06")), Err(ProtocolLevel));
}

#[test]
fn a_broken_will_is_refused() {
    for (will, error, code) in [
        ("00 00 00 00", TopicName, PROTOCOL_ERROR),
        ("00 01 '#' 00 00", TopicName, PROTOCOL_ERROR),
        ("00 01 C3 00 00", Text, MALFORMED),
        ("00 01 't'", Truncated, MALFORMED),
    ] {
        let connect = format!("10 00 04 'MQTT' LEVEL 06 00 00 NONE 00 00 NONE {will}");
        assert_both_refuse(&[(&connect, error, code)]);
    }
}

/// Sections 3.1.2.3 to 3.1.2.9.
#[test]
fn connect_flags_must_agree_with_each_other() {
    fn check<C: Codec>(none: &[u8]) {
        for flags in 0..=u8::MAX {
            let bit = |number: u8| flags >> number & 1 == 1;
            let (will, password, user_name) = (bit(2), bit(6), bit(7));
            let start = [&field("MQTT"), &[C::VERSION as u8, flags, 0, 0][..], none].concat();
            let mut body = vec![start, field("c")];
            body.extend(will.then(|| [none, &field("t"), &field("m")].concat()));
            body.extend(user_name.then(|| field("u")));
            body.extend(password.then(|| field("p")));
            let is_wrong = bit(0)
                || bit(3) && bit(4)
                || !will && (bit(3) || bit(4) || bit(5))
                || C::VERSION == Version::V311 && password && !user_name;
            let error = C::decode(&frame(0x10, &body.concat())).err();
            assert_eq!(error, is_wrong.then_some(Flags), "{flags:08b}");
        }
    }
    check::<V311>(&[]);
    check::<V5>(&[0]);
}

#[test]
fn a_broken_connack_is_refused() {
    assert_both_refuse(&[
        ("20 00", Truncated, MALFORMED),
        ("20 02 00 NONE", Flags, MALFORMED),
        ("20 80 00 NONE", Flags, MALFORMED),
        ("20 00 7F NONE", ReasonCode, PROTOCOL_ERROR),
        ("20 00 00 NONE 00", TrailingBytes, MALFORMED),
    ]);
    assert_refused::<V311>(&[("20 01 05", Flags, MALFORMED)]);
    assert_refused::<V5>(&[
        ("20 00 00", Truncated, MALFORMED),
        ("20 01 87 00", Flags, MALFORMED),
        ("20 00 00 03 21 00 00", PropertyValue, PROTOCOL_ERROR),
        ("20 00 00 02 24 02", PropertyValue, PROTOCOL_ERROR),
        ("20 00 00 04 25 01 25 01", PropertyRepeated, PROTOCOL_ERROR),
    ]);
}

#[test]
fn a_broken_publish_is_refused() {
    assert_both_refuse(&[
        ("30", Truncated, MALFORMED),
        ("30 00 05 't' NONE", Truncated, MALFORMED),
        ("32 00 01 't' 01", Truncated, MALFORMED),
        ("36 00 01 't' 00 01 NONE", Flags, MALFORMED),
        ("38 00 01 't' NONE", Flags, MALFORMED),
        ("32 00 01 't' 00 00 NONE", PacketId, PROTOCOL_ERROR),
        ("34 00 01 't' 00 00 NONE", PacketId, PROTOCOL_ERROR),
        ("30 00 00 NONE", TopicName, PROTOCOL_ERROR),
        ("30 00 03 'a/+' NONE", TopicName, PROTOCOL_ERROR),
        ("30 00 03 'a#b' NONE", TopicName, PROTOCOL_ERROR),
        ("30 00 02 't' 00 NONE", Text, MALFORMED),
        ("30 00 02 C0 80 NONE", Text, MALFORMED),
        ("30 00 03 ED A0 80 NONE", Text, MALFORMED),
        ("30 00 04 F4 90 80 80 NONE", Text, MALFORMED),
    ]);
    assert_refused::<V5>(&[
        ("30 00 01 't'", Truncated, MALFORMED),
        ("30 00 01 't' 03 01 01", Truncated, MALFORMED),
        ("30 00 01 't' 02 23 00 01", Truncated, MALFORMED),
        ("30 00 00 02 01 01", TopicName, PROTOCOL_ERROR),
        ("30 00 01 't' 03 23 00 00", TopicAlias, ALIAS_INVALID),
        ("30 00 01 't' 02 0B 00", PropertyValue, PROTOCOL_ERROR),
        ("30 00 01 't' 03 21 00 01", PropertyNotAllowed, MALFORMED),
    ]);
}

#[test]
fn a_broken_acknowledgement_is_refused() {
    for first in ["40", "50", "62", "70"] {
        let with = |body| format!("{first} {body}");
        assert_both_refuse(&[
            (first, Truncated, MALFORMED),
            (&with("01"), Truncated, MALFORMED),
            (&with("00 00"), PacketId, PROTOCOL_ERROR),
            (&with("00 01 NONE NONE 00"), TrailingBytes, MALFORMED),
        ]);
        assert_refused::<V5>(&[
            (&with("00 01 01"), ReasonCode, PROTOCOL_ERROR),
            (&with("00 01 00 01"), Truncated, MALFORMED),
        ]);
    }
}

#[test]
fn a_broken_list_of_filters_is_refused() {
    for (first, options) in [("82", "00"), ("A2", "")] {
        let second = |filter| format!("{first} 00 01 NONE 00 01 't' {options} {filter} {options}");
        assert_both_refuse(&[
            (&format!("{first} 00 00 NONE 00 01 't' {options}"), PacketId, PROTOCOL_ERROR),
            (&format!("{first} 00 01 NONE"), EmptyList, PROTOCOL_ERROR),
            (&second("00 00"), TopicFilter, MALFORMED),
            (&second("00 02 'a+'"), TopicFilter, MALFORMED),
            (&second("00 03 '#/a'"), TopicFilter, MALFORMED),
            (&second("00 01 00"), Text, MALFORMED),
            (&second("00 09 't'"), Truncated, MALFORMED),
        ]);
    }
    assert_both_refuse(&[("82 00 01 NONE 00 01 't'", Truncated, MALFORMED)]);
}

#[test]
fn a_broken_shared_subscription_is_refused() {
    assert_refused::<V5>(&[
        ("82 00 01 00 00 08 '$share/g' 00", TopicFilter, MALFORMED),
        ("82 00 01 00 00 09 '$share//t' 00", TopicFilter, MALFORMED),
        ("82 00 01 00 00 0A '$share/+/t' 00", TopicFilter, MALFORMED),
        ("82 00 01 00 00 0A '$share/g/t' 04", SubscribeOptions, PROTOCOL_ERROR),
    ]);
}

/// Section 3.8.3.1; in 3.1.1, section 3.8.3.
#[test]
fn subscription_options_keep_to_their_values() {
    for byte in 0..=u8::MAX {
        let old = V311::decode(&frame(0x82, &[0, 1, 0, 1, b't', byte])).err();
        assert_eq!(old, (byte > 2).then_some(Flags), "{byte:08b}");
        let expected = match (byte / 64, byte / 16 % 4, byte % 4) {
            (1.., _, _) => Some(Flags),
            (_, 3, _) | (_, _, 3) => Some(SubscribeOptions),
            _ => None,
        };
        let new = V5::decode(&frame(0x82, &[0, 1, 0, 0, 1, b't', byte])).err();
        assert_eq!(new, expected, "{byte:08b}");
    }
}

#[test]
fn a_broken_answer_to_filters_is_refused() {
    assert_both_refuse(&[
        ("90 00 00 NONE 00", PacketId, PROTOCOL_ERROR),
        ("90 00 01 NONE", EmptyList, PROTOCOL_ERROR),
        ("90 00 01 NONE 00 03", ReasonCode, PROTOCOL_ERROR),
        ("B0 00 00 NONE NONE", PacketId, PROTOCOL_ERROR),
    ]);
    assert_refused::<V311>(&[("B0 00 01 00", TrailingBytes, MALFORMED)]);
    assert_refused::<V5>(&[
        ("B0 00 01", Truncated, MALFORMED),
        ("B0 00 01 00", EmptyList, PROTOCOL_ERROR),
        ("B0 00 01 00 00 01", ReasonCode, PROTOCOL_ERROR),
    ]);
}

#[test]
fn a_broken_ping_disconnect_or_auth_is_refused() {
    assert_both_refuse(&[
        ("C0 00", TrailingBytes, MALFORMED),
        ("D0 00", TrailingBytes, MALFORMED),
        ("E0 NONE NONE 00", TrailingBytes, MALFORMED),
    ]);
    assert_refused::<V5>(&[
        ("E0 01", ReasonCode, PROTOCOL_ERROR),
        ("E0 00 01", Truncated, MALFORMED),
        ("F0 18", PropertyMissing, PROTOCOL_ERROR),
        ("F0 19 00", PropertyMissing, PROTOCOL_ERROR),
        ("F0 00 03 1F 00 00", PropertyMissing, PROTOCOL_ERROR),
        ("F0 18 03 16 00 00", PropertyMissing, PROTOCOL_ERROR),
    ]);
}
