//! Both codecs, properties and topics.

#![cfg_attr(fuzzing, no_main)]

use rungmq::protocol::wire::FixedHeader;
use rungmq::protocol::{
    Codec, EncodeError, Packet, Properties, PropertyWriter, Text, TopicFilter, TopicName, V5, V311,
    Version, decode_any_connack, plain, requested_version,
};
use rungmq_fuzz::{Input, target};

#[allow(dead_code, reason = "the protocol's tests use the rest")]
#[path = "../../../tests/protocol"]
mod tests {
    pub mod by_hand;
    pub mod sample;
    pub mod standard;
}
use tests::{by_hand, sample::Sample, standard};

target!(check);

fn check(mut input: Input<'_>) {
    match input.byte() % 4 {
        0 => packet(input.0),
        1 => packet(&by_hand::frame(input.byte(), input.0)),
        2 => properties(input.0),
        _ => topics(input.line(), input.0),
    }
}

fn packet(bytes: &[u8]) {
    round_trip::<V311>(bytes);
    round_trip::<V5>(bytes);
}

/// What is accepted is written as the tests' own encoder writes it, and reads back the same.
fn round_trip<C: Codec>(bytes: &[u8]) {
    let Ok((header, body)) = FixedHeader::decode(bytes) else {
        return assert!(C::decode(bytes).is_err());
    };
    if header.first >> 4 == 3
        && let Some((_, publish, payload)) =
            plain::decode(header.first, body, C::VERSION == Version::V5)
    {
        assert_eq!(C::decode_publish(header.first, body), Ok((publish, payload)));
    }
    let Ok(packet) = C::decode(bytes) else { return };
    let sample = Sample::from(packet);
    match packet {
        Packet::Connect(connect) => {
            assert_eq!(requested_version(body), Ok(C::VERSION));
            // A server must read this in order to refuse it (3.1.1, [MQTT-3.1.3-8]).
            if C::VERSION == Version::V311 && connect.client_id == "" && !connect.clean_start {
                return assert_eq!(sample.encode::<C>(), Err(EncodeError::NotInThisVersion));
            }
        }
        Packet::ConnAck(ack) => assert_eq!(decode_any_connack(body), Ok((C::VERSION, ack))),
        Packet::Publish(publish, _) => properties(publish.properties.as_bytes()),
        _ => {}
    }
    let again = sample.by_hand(C::VERSION);
    sample.assert_is::<C>(&again);
    // Only a success code and an empty list may fall away.
    assert!(again == bytes || again.len() < bytes.len() && bytes.ends_with(&[0]));
}

/// A list that is accepted can be built again from its typed properties, and searched.
fn properties(bytes: &[u8]) {
    let Ok(list) = Properties::new(bytes) else { return };
    let mut room = vec![0; bytes.len()];
    let mut writer = PropertyWriter::new(&mut room);
    for property in list.iter() {
        writer.push(property).unwrap();
    }
    assert_eq!(writer.finish(), list);
    for entry in list.entries().take(8) {
        let first = list.entries().find(|other| other.id == entry.id);
        assert_eq!(list.find(entry.id), first);
        assert_eq!(list.alone(entry.id).entries().collect::<Vec<_>>(), [first.unwrap()]);
    }
}

/// Validation agrees with `std`'s UTF-8 and the standard's rules, and matching with a plain model.
fn topics(one: &[u8], other: &[u8]) {
    let (Some(filter), Some(second)) = (checked_filter(one), checked_filter(other)) else { return };
    assert_eq!(filter.overlaps(second), second.overlaps(filter));
    let Ok(name) = TopicName::received(other) else { return };
    let (pattern, topic) = (filter.unshared().as_str(), name.as_str());
    let is_hidden = topic.starts_with('$') && pattern.starts_with(['+', '#']);
    let mut levels = topic.split('/');
    let starts_alike = (pattern.split('/').filter(|&wanted| wanted != "#"))
        .all(|wanted| levels.next().is_some_and(|level| wanted == "+" || wanted == level));
    let matches = !is_hidden && starts_alike && (pattern.ends_with('#') || levels.next().is_none());
    assert_eq!(filter.matches(name), matches);
    assert!(second.is_shared() || filter.overlaps(second) == matches);
}

fn checked_filter(bytes: &[u8]) -> Option<TopicFilter<'_>> {
    let text = str::from_utf8(bytes).ok().filter(|it| !it.contains('\0') && it.len() <= 0xFFFF);
    let is_odd = |it: char| {
        it.is_control() || matches!(it as u32, 0xFDD0..0xFDF0) || it as u32 & 0xFFFE == 0xFFFE
    };
    let is_portable = text.is_some_and(|text| !text.contains(is_odd));
    assert_eq!(Text::new(bytes).map(Text::as_str), text);
    assert_eq!(Text::portable(bytes).is_some(), is_portable);

    let topic = text.filter(|text| !text.is_empty());
    let is_name = topic.is_some_and(|topic| !topic.contains(['+', '#']));
    assert_eq!(TopicName::received(bytes).is_ok(), is_name);
    assert_eq!(TopicName::new(bytes).is_ok(), is_name && is_portable);

    let is_filter = topic.is_some_and(|topic| {
        topic.split('/').all(|level| level.len() == 1 || !level.contains(['+', '#']))
            && topic.find('#').is_none_or(|at| at == topic.len() - 1)
    });
    let is_bad_share = topic.and_then(|topic| topic.strip_prefix("$share/")).is_some_and(|rest| {
        rest.split_once('/')
            .is_none_or(|(name, filter)| ["", "+"].contains(&name) || filter.is_empty())
    });
    assert_eq!(TopicFilter::received(bytes).is_ok(), is_filter);
    assert_eq!(TopicFilter::new(bytes).is_ok(), is_filter && is_portable && !is_bad_share);
    TopicFilter::received(bytes).ok()
}
