//! The standards' worked examples, byte for byte. Where a figure shows only a part of a packet,
//! that part has a string of its own.

use rungmq::protocol::wire::{Reader, Writer, varint_len};
use rungmq::protocol::{
    Connect, Delivery, Notice, Packet, PacketType, Properties, Property, Publish, QoS, SubAck,
    TopicError, TopicFilter, V5, V311, Version, Will, requested_version,
};

use crate::by_hand::{filter, hex, id, list, name, publish, request, text};
use crate::sample::Sample;

fn join(parts: &[&str]) -> Vec<u8> {
    hex(&parts.join(" "))
}

/// Table 1-1; in 3.1.1, table 2.4 and the two numbers above it.
#[test]
fn variable_byte_integers_match_the_table() {
    for (value, words) in [
        (0, "00"),
        (64, "40"),
        (127, "7F"),
        (128, "80 01"),
        (321, "C1 02"),
        (16_383, "FF 7F"),
        (16_384, "80 80 01"),
        (2_097_151, "FF FF 7F"),
        (2_097_152, "80 80 80 01"),
        (268_435_455, "FF FF FF 7F"),
    ] {
        let (bytes, mut out) = (hex(words), [0; 4]);
        let mut writer = Writer::new(&mut out);
        writer.varint(value);
        assert_eq!(writer.finish(), Ok(bytes.len()));
        assert_eq!(out[..bytes.len()], bytes);
        assert_eq!(varint_len(value) as usize, bytes.len());
        let mut reader = Reader::new(&bytes);
        assert_eq!((reader.varint(), reader.finish()), (Ok(value), Ok(())));
    }
}

/// Figure 1-2.
#[test]
fn a_string_beyond_the_basic_plane_matches_the_figure() {
    let (string, figure) = (text("A\u{2A6D4}"), hex("00 05 41 F0 AA 9B 94"));
    let mut out = [0; 7];
    let mut writer = Writer::new(&mut out);
    writer.binary(string.as_bytes());
    assert_eq!(writer.finish(), Ok(7));
    assert_eq!(out[..], figure);
    assert_eq!(Reader::new(&figure).text(), Ok(string));
}

/// [MQTT-1.5.4-3]
#[test]
fn a_byte_order_mark_is_kept() {
    assert_eq!(Reader::new(&hex("00 04 EF BB BF 41")).text().unwrap().as_str(), "\u{FEFF}A");
}

fn connect_of_the_figures(properties: Properties<'_>) -> Sample<'_> {
    Sample::Other(Packet::Connect(Connect {
        clean_start: true,
        keep_alive: 10,
        properties,
        client_id: text("c"),
        will: Some(Will {
            topic: name("w"),
            payload: b"m",
            qos: QoS::AtLeastOnce,
            retain: false,
            properties: Properties::NONE,
        }),
        user_name: Some(text("u")),
        password: Some(b"p"),
    }))
}

/// 3.1.1, figure 3.6.
#[test]
fn a_311_connect_matches_the_figure() {
    let figure = "00 04 4D 51 54 54 04 CE 00 0A";
    let bytes = join(&["10 19", figure, "00 01 'c' 00 01 'w' 00 01 'm' 00 01 'u' 00 01 'p'"]);
    connect_of_the_figures(Properties::NONE).assert_is::<V311>(&bytes);
    assert_eq!(requested_version(&hex(figure)), Ok(Version::V311));
}

/// Figure 3-6.
#[test]
fn a_5_connect_matches_the_figure() {
    let figure = "00 04 4D 51 54 54 05 CE 00 0A 05 11 00 00 00 0A";
    let bytes = join(&["10 20", figure, "00 01 'c' 00 00 01 'w' 00 01 'm' 00 01 'u' 00 01 'p'"]);
    let properties = list("11 00 00 00 0A");
    assert!(properties.iter().eq([Property::SessionExpiryInterval(10)]));
    connect_of_the_figures(properties).assert_is::<V5>(&bytes);
    assert_eq!(requested_version(&hex(figure)), Ok(Version::V5));
}

/// Figure 3-9; in 3.1.1, figure 3.11.
#[test]
fn a_publish_matches_the_figures() {
    let head = Publish { delivery: Delivery::AtLeastOnce(id(10)), ..publish("a/b") };
    let sample = Sample::Other(Packet::Publish(head, b""));
    sample.assert_is::<V311>(&join(&["32 07", "00 03 61 2F 62 00 0A"]));
    sample.assert_is::<V5>(&join(&["32 08", "00 03 61 2F 62 00 0A 00"]));
}

/// Figures 3-19 and 3-21; in 3.1.1, figures 3.21 and 3.23.
#[test]
fn a_subscribe_matches_the_figures() {
    let requests = vec![request("a/b", QoS::AtLeastOnce), request("c/d", QoS::ExactlyOnce)];
    let sample = Sample::Subscribe(id(10), Properties::NONE, requests);
    let payload = "00 03 61 2F 62 01 00 03 63 2F 64 02";
    sample.assert_is::<V311>(&join(&["82 0E", "00 0A", payload]));
    sample.assert_is::<V5>(&join(&["82 0F", "00 0A 00", payload]));
}

/// 3.1.1, figure 3.27.
#[test]
fn a_suback_matches_the_figure() {
    let suback = SubAck { id: id(10), properties: Properties::NONE, codes: &[0, 2, 128] };
    Sample::Other(Packet::SubAck(suback)).assert_is::<V311>(&join(&["90 05 00 0A", "00 02 80"]));
}

/// Figure 3.30 of both standards.
#[test]
fn an_unsubscribe_matches_the_figures() {
    let sample = Sample::Unsubscribe(id(10), Properties::NONE, vec![filter("a/b"), filter("c/d")]);
    let payload = "00 03 61 2F 62 00 03 63 2F 64";
    sample.assert_is::<V311>(&join(&["A2 0C 00 0A", payload]));
    sample.assert_is::<V5>(&join(&["A2 0D 00 0A 00", payload]));
}

/// Figure 3-24.
#[test]
fn a_disconnect_matches_the_figure() {
    let notice = Notice { properties: list("11 00 00 00 00"), ..Notice::default() };
    let bytes = join(&["E0 07", "00 05 11 00 00 00 00"]);
    Sample::Other(Packet::Disconnect(notice)).assert_is::<V5>(&bytes);
}

/// Figures 3.33 to 3.35 of both standards.
#[test]
fn packets_without_a_body_match_the_figures() {
    for (kind, packet, bytes) in [
        (PacketType::PingReq, Packet::PingReq, [0xC0, 0]),
        (PacketType::PingResp, Packet::PingResp, [0xD0, 0]),
        (PacketType::Disconnect, Packet::Disconnect(Notice::default()), [0xE0, 0]),
    ] {
        Sample::Other(packet).assert_is::<V311>(&bytes);
        Sample::Other(packet).assert_is::<V5>(&bytes);
        assert_eq!(kind.bare(), bytes);
    }
}

/// Section 4.7.1.
#[test]
fn the_example_filters_are_valid_or_not_as_stated() {
    for valid in ["#", "sport/tennis/#", "+", "+/tennis/#", "sport/+/player1", "/"] {
        assert_eq!(filter(valid), valid);
    }
    for invalid in ["sport/tennis#", "sport/tennis/#/ranking", "sport+"] {
        assert_eq!(TopicFilter::new(invalid), Err(TopicError::MisplacedWildcard), "{invalid}");
    }
}

#[test]
fn the_example_filters_match_as_stated() {
    for (pattern, topic, matches) in [
        // Section 4.7.1.2.
        ("sport/tennis/player1/#", "sport/tennis/player1", true),
        ("sport/tennis/player1/#", "sport/tennis/player1/ranking", true),
        ("sport/tennis/player1/#", "sport/tennis/player1/score/wimbledon", true),
        ("sport/#", "sport", true),
        // Section 4.7.1.3.
        ("sport/tennis/+", "sport/tennis/player1", true),
        ("sport/tennis/+", "sport/tennis/player2", true),
        ("sport/tennis/+", "sport/tennis/player1/ranking", false),
        ("sport/+", "sport", false),
        ("sport/+", "sport/", true),
        ("+/+", "/finance", true),
        ("/+", "/finance", true),
        ("+", "/finance", false),
        // Section 4.7.2.
        ("#", "$SYS/monitor/Clients", false),
        ("+/monitor/Clients", "$SYS/monitor/Clients", false),
        ("$SYS/#", "$SYS/monitor/Clients", true),
        ("$SYS/monitor/+", "$SYS/monitor/Clients", true),
        // Section 4.7.3.
        ("ACCOUNTS", "Accounts", false),
        ("Accounts payable", "Accounts payable", true),
        ("finance", "/finance", false),
        // Section 4.8.2.
        ("$share/consumer1/sport/tennis/+", "sport/tennis/player1", true),
        ("$share/consumer2/sport/tennis/+", "sport/tennis/player1", true),
        ("$share/consumer1//finance", "/finance", true),
        ("$share/consumer1//finance", "finance", false),
    ] {
        assert_eq!(filter(pattern).matches(name(topic)), matches, "{pattern} on {topic}");
    }
}

/// Section 4.8.2.
#[test]
fn the_example_shares_split_into_name_and_filter() {
    let share = |whole| filter(whole).share();
    let tennis = filter("sport/tennis/+");
    assert_eq!(share("$share/consumer2/sport/tennis/+"), Some((text("consumer2"), tennis)));
    assert_eq!(share("$share/consumer1//finance"), Some((text("consumer1"), filter("/finance"))));
    assert_eq!(share("sport/tennis/+"), None);
}
