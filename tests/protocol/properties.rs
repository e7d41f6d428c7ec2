//! All 27 properties: where each may stand, how often, and with which values.

use std::num::{NonZeroU16, NonZeroU32};

use rungmq::protocol::properties::Entry;
use rungmq::protocol::{
    Codec, Connect, DecodeError, EncodeError, Packet, PacketType, Properties, Property, PropertyId,
    PropertyWriter, V5, Version,
};

use crate::by_hand::{counted, field, frame, hex, list, name, text, varint};
use crate::sample::Sample;
use crate::standard::{self, AUTHENTICATION_METHOD, PROPERTIES, Spot, Type};

/// The property with a value that is valid for it.
fn valid(identifier: u8) -> Vec<u8> {
    let value = match standard::type_of(identifier) {
        Type::Byte | Type::Variable => "01",
        Type::TwoBytes => "01 02",
        Type::FourBytes => "01 02 03 04",
        Type::Binary => "00 02 00 FF",
        Type::Text => "00 03 'a/b'",
        Type::Pair => "00 01 'k' 00 01 'v'",
    };
    [vec![identifier], hex(value)].concat()
}

/// Sends and receives these properties at `spot`, with a method wherever one may be needed.
#[track_caller]
fn assert_verdict(spot: Spot, identifiers: &[u8], verdict: Result<(), DecodeError>) {
    let mut identifiers = identifiers.to_vec();
    if spot.properties().contains(&AUTHENTICATION_METHOD)
        && !identifiers.contains(&AUTHENTICATION_METHOD)
    {
        identifiers.push(AUTHENTICATION_METHOD);
    }
    let bytes: Vec<u8> = identifiers.iter().copied().flat_map(valid).collect();
    let sample = Sample::with(spot, &[0], Properties::new(&bytes).unwrap());
    let wire = sample.by_hand(Version::V5);
    match verdict {
        Ok(()) => sample.assert_is::<V5>(&wire),
        Err(error) => {
            assert_eq!(V5::decode(&wire), Err(error), "{identifiers:?} at {spot:?}");
            assert_eq!(sample.encode::<V5>(), Err(error.into()), "{identifiers:?} at {spot:?}");
        }
    }
}

/// The list that holds only `entry`.
fn built<'a>(entry: impl Into<Entry<'a>>) -> Result<Vec<u8>, EncodeError> {
    let mut buffer = vec![0; 140_000];
    let mut writer = PropertyWriter::new(&mut buffer);
    writer.push(entry)?;
    Ok(writer.finish().as_bytes().to_vec())
}

/// The verdict on one property, in the first packet or Will that may hold it.
fn received(identifier: u8, value: &[u8]) -> Result<(), DecodeError> {
    use PacketType::{ConnAck, Connect, Publish};
    let list = counted(&[&[identifier], value].concat());
    let is_in = |kind| Spot::In(kind).properties().contains(&identifier);
    let (first, before, after) = match () {
        () if is_in(Publish) => (0x30, "00 01 't'", ""),
        () if is_in(ConnAck) => (0x20, "00 00", ""),
        () if is_in(Connect) => (0x10, "00 04 'MQTT' 05 02 00 00", "00 00"),
        () => (0x10, "00 04 'MQTT' 05 06 00 00 00 00 00", "00 01 't' 00 00"),
    };
    let verdict = V5::decode(&frame(first, &[hex(before), list, hex(after)].concat())).map(drop);
    assert_eq!(Properties::new(&[&[identifier], value].concat()).map(drop), verdict);
    verdict
}

#[test]
fn each_identifier_has_the_name_that_the_standard_gives_it() {
    for identifier in 0..=u8::MAX {
        let row = PROPERTIES.iter().find(|row| row.0 == identifier);
        let expected = row.map(|row| row.1.replace(' ', "").to_lowercase());
        let found = PropertyId::new(identifier).map(|id| format!("{id:?}").to_lowercase());
        assert_eq!(found, expected);
    }
}

#[test]
fn an_unknown_identifier_is_refused() {
    for identifier in (0..=u8::MAX).filter(|&each| PROPERTIES.iter().all(|row| row.0 != each)) {
        let publish = frame(0x30, &[0, 1, b't', 5, identifier, 0, 0, 0, 0]);
        assert_eq!(V5::decode(&publish), Err(DecodeError::PropertyNotAllowed), "{identifier}");
    }
}

#[test]
fn each_property_stands_only_where_the_standard_lists_it() {
    assert_eq!(Spot::all().count(), 14);
    for spot in Spot::all() {
        for (identifier, ..) in PROPERTIES {
            let is_listed = spot.properties().contains(&identifier);
            let verdict = if is_listed { Ok(()) } else { Err(DecodeError::PropertyNotAllowed) };
            assert_verdict(spot, &[identifier], verdict);
        }
        assert_verdict(spot, spot.properties(), Ok(()));
    }
}

#[test]
fn only_user_properties_and_the_subscriptions_of_a_publish_repeat() {
    for spot in Spot::all() {
        for &identifier in spot.properties() {
            let may_repeat = spot.may_repeat(identifier);
            let verdict = if may_repeat { Ok(()) } else { Err(DecodeError::PropertyRepeated) };
            assert_verdict(spot, &[identifier, identifier], verdict);
            assert_verdict(spot, &[spot.properties(), &[identifier]].concat(), verdict);
        }
    }
}

#[test]
fn each_property_reads_as_its_typed_value_and_is_built_from_it() {
    use Property::*;
    let (two, four, string, binary) = (0x0102, 0x0102_0304, text("a/b"), &[0, 0xFF][..]);
    let typed = [
        PayloadFormatIndicator(true),
        MessageExpiryInterval(four),
        ContentType(string),
        ResponseTopic(name("a/b")),
        CorrelationData(binary),
        SubscriptionIdentifier(NonZeroU32::MIN),
        SessionExpiryInterval(four),
        AssignedClientIdentifier(string),
        ServerKeepAlive(two),
        AuthenticationMethod(string),
        AuthenticationData(binary),
        RequestProblemInformation(true),
        WillDelayInterval(four),
        RequestResponseInformation(true),
        ResponseInformation(string),
        ServerReference(string),
        ReasonString(string),
        ReceiveMaximum(NonZeroU16::new(two).unwrap()),
        TopicAliasMaximum(two),
        TopicAlias(NonZeroU16::new(two).unwrap()),
        MaximumQos(true),
        RetainAvailable(true),
        UserProperty((text("k"), text("v"))),
        MaximumPacketSize(NonZeroU32::new(four).unwrap()),
        WildcardSubscriptionAvailable(true),
        SubscriptionIdentifierAvailable(true),
        SharedSubscriptionAvailable(true),
    ];
    let bytes = PROPERTIES.map(|row| valid(row.0));
    assert_eq!(typed.map(|property| built(property).unwrap()), bytes);
    assert_eq!(Properties::new(&bytes.concat()).unwrap().iter().collect::<Vec<_>>(), typed);
}

#[test]
fn numbers_keep_to_their_ranges_both_ways() {
    for (identifier, title, kind) in PROPERTIES {
        let most = match kind {
            Type::Byte => 1,
            Type::TwoBytes => 65_535,
            Type::FourBytes => u32::MAX,
            Type::Variable => 268_435_455,
            Type::Binary | Type::Text | Type::Pair => continue,
        };
        for number in [0, 1, 2, 127, 128, 255, 256, 65_535, 65_536, 268_435_455, 1 << 28, u32::MAX]
        {
            let verdict = match number {
                0 if identifier == standard::TOPIC_ALIAS => Err(DecodeError::TopicAlias),
                0 if standard::NEVER_ZERO.contains(&identifier) => Err(DecodeError::PropertyValue),
                _ if number > most => Err(DecodeError::PropertyValue),
                _ => Ok(()),
            };
            let value = match kind {
                Type::Byte => u8::try_from(number).ok().map(|byte| vec![byte]),
                Type::TwoBytes => u16::try_from(number).ok().map(|two| two.to_be_bytes().to_vec()),
                Type::Variable => (number <= most).then(|| varint(number as usize)),
                _ => Some(number.to_be_bytes().to_vec()),
            };
            let sent = built(Entry::number(PropertyId::new(identifier).unwrap(), number));
            let expected = verdict.map(|()| [vec![identifier], value.clone().unwrap()].concat());
            assert_eq!(sent, expected.map_err(Into::into), "{title} of {number}");
            if let Some(value) = value {
                assert_eq!(received(identifier, &value), verdict, "{title} of {number}");
            }
        }
    }
}

#[test]
fn strings_must_be_text_both_ways() {
    for (identifier, title, _) in PROPERTIES.into_iter().filter(|row| row.2 == Type::Text) {
        for bad in [&b"a\0"[..], b"\xFF", b"\xED\xA0\x80"] {
            assert_eq!(received(identifier, &field(bad)), Err(DecodeError::Text), "{title}");
            let entry = Entry::bytes(PropertyId::new(identifier).unwrap(), bad);
            assert_eq!(built(entry), Err(DecodeError::Text.into()), "{title}");
        }
    }
    for (key, value) in [("\0", "v"), ("k", "\0")] {
        let pair = [field(key), field(value)].concat();
        assert_eq!(received(standard::USER_PROPERTY, &pair), Err(DecodeError::Text));
        assert_eq!(built(Entry::user(key, value)), Err(DecodeError::Text.into()));
    }
}

/// [MQTT-3.3.2-14] [MQTT-4.7.3-1]
#[test]
fn a_response_topic_is_a_topic_name() {
    for bad in ["", "a/+", "#"] {
        let error = DecodeError::PropertyValue;
        assert_eq!(received(standard::RESPONSE_TOPIC, &field(bad)), Err(error));
        assert_eq!(
            built(Entry::bytes(PropertyId::ResponseTopic, bad.as_bytes())),
            Err(error.into())
        );
    }
}

#[test]
fn a_value_that_is_cut_short_is_refused() {
    for (identifier, title, _) in PROPERTIES {
        let value = &valid(identifier)[1..];
        for len in 0..value.len() {
            assert_eq!(received(identifier, &value[..len]), Err(DecodeError::Truncated), "{title}");
        }
    }
}

#[test]
fn a_value_holds_at_most_65_535_bytes() {
    let long = vec![b'x'; 65_536];
    let entry = |id, len| built(Entry::bytes(id, &long[..len])).map(|bytes| bytes.len());
    assert_eq!(entry(PropertyId::CorrelationData, 65_535), Ok(65_538));
    assert_eq!(entry(PropertyId::ContentType, 65_535), Ok(65_538));
    assert_eq!(entry(PropertyId::CorrelationData, 65_536), Err(EncodeError::TooLong));
    assert_eq!(entry(PropertyId::ContentType, 65_536), Err(DecodeError::Text.into()));
}

#[test]
fn a_value_of_the_wrong_type_is_refused_and_not_left_out() {
    for entry in [
        Entry::bytes(PropertyId::MessageExpiryInterval, b"30"),
        Entry::number(PropertyId::CorrelationData, 30),
        Entry { id: PropertyId::ContentType, ..Entry::user("unit", "bar") },
    ] {
        assert_eq!(built(entry), Err(DecodeError::PropertyValue.into()), "{entry:?}");
    }
}

#[test]
fn a_list_is_as_it_was_after_a_refused_property() {
    let mut buffer = [0; 10];
    let mut writer = PropertyWriter::new(&mut buffer);
    writer.push(Property::MessageExpiryInterval(30)).unwrap();
    let too_long = writer.push(Entry::user("unit", "bar")).err();
    assert_eq!(too_long, Some(EncodeError::NoRoom { needed: 17 }));
    assert!(writer.push(Entry::number(PropertyId::TopicAlias, 0)).is_err());
    writer.push(Property::PayloadFormatIndicator(true)).unwrap();
    assert_eq!(writer.finish(), list("02 00 00 00 1E 01 01"));
}

#[test]
fn a_search_finds_the_first_of_a_kind_and_never_looks_inside_a_value() {
    let properties = list("09 00 03 23 00 01 0B 07 0B 08");
    let first = Entry::number(PropertyId::SubscriptionIdentifier, 7);
    assert_eq!(properties.find(first.id), Some(first));
    assert!(!properties.has(PropertyId::TopicAlias));
}

/// Section 3.2.2.3.18 lacks the rule of section 3.1.2.11.10.
#[test]
fn a_refusing_connack_may_hold_authentication_data_without_the_method() {
    let refusal = Sample::with(Spot::In(PacketType::ConnAck), &[0x87], list("16 00 01 'e'"));
    refusal.assert_is::<V5>(&refusal.by_hand(Version::V5));
}

#[test]
fn the_properties_of_a_connect_are_judged_before_they_are_sent() {
    let (method, data) = ("15 00 01 'm'", "16 00 01 'd'");
    let connect = |own: &str| Connect { properties: list(own), ..Connect::default() };
    let (both, mut out) = (connect(&format!("{method} {data}")), [0; 64]);
    let len = V5::encode_connect(&both, &mut out).unwrap();
    assert_eq!(V5::decode(&out[..len]), Ok(Packet::Connect(both)));
    for (own, error) in [
        (&*format!("{method} {method}"), DecodeError::PropertyRepeated),
        (data, DecodeError::PropertyMissing),
        ("01 01", DecodeError::PropertyNotAllowed),
    ] {
        assert_eq!(V5::encode_connect(&connect(own), &mut out), Err(error.into()));
    }
}
