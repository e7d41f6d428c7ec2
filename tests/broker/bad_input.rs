//! A bad packet closes its own connection, with its reason code, and harms no other.

use crate::rig::*;

/// Sends each packet on a connection of its own, beside a client that must notice nothing.
#[track_caller]
fn each_is_refused(rig: &Rig, packets: &[(Vec<u8>, u8)]) {
    let bystander = rig.subscriber("bystander", "#", Q0);
    for (packet, code) in packets {
        println!("{packet:02X?}");
        let (sender, before) = (rig.client("sender"), rig.counters().closed_for_cause);
        sender.write(packet);
        sender.publish("after", "", Q0).is_dismissed(*code);
        assert_eq!(rig.counters().closed_for_cause, before + 1);
        bystander.ping().hears(&["PINGRESP"]);
    }
}

#[test]
fn a_malformed_packet_closes_its_connection_alone() {
    story(|rig| {
        let letter = |topic, qos, id| Letter::new(topic, "", qos, id).encode(rig.version);
        let flagged = |first, packet: Vec<u8>| [&[first], &packet[1..]].concat();
        let subscribe = |requests| rig.dial().subscribe_packet(requests, 0);
        rig.limit(Limits { spare_links: 8, ..LIMITS });
        let packets = [
            (vec![0x00, 0], 0x81),
            (vec![0x30, 0xFF, 0xFF, 0xFF, 0xFF, 0x01], 0x81),
            (vec![0xC1, 0], 0x81),
            (vec![0xC0, 1, 0], 0x81),
            (vec![0x60, 2, 0, 1], 0x81),
            (vec![0x40, 1, 0], 0x81),
            (frame(0x30, b"\0\x09short"), 0x81),
            (frame(0x30, b"\0\x02\xC3\x28\0"), 0x81),
            (letter("a\0b", Q0, 0), 0x81),
            (flagged(0x36, letter("a", Q1, 1)), 0x81),
            (flagged(0x38, letter("a", Q0, 0)), 0x81),
            (subscribe(&[("a/#/b", 0)]), 0x81),
            (subscribe(&[("a", 0x40)]), 0x81),
            (letter("a", Q1, 0), 0x82),
            (letter("a/+", Q0, 0), 0x82),
            (letter("", Q0, 0), 0x82),
            (ack(PUBACK, 0), 0x82),
            (subscribe(&[]), 0x82),
            (subscribe(&[("a", 3)]), 0x82),
        ];
        each_is_refused(rig, &packets);
    });
}

#[test]
fn every_reserved_flag_is_checked() {
    story(|rig| {
        let none = rig.by_version("", "\0");
        let valid = [
            frame(0x82, format!("\0\x01{none}\0\x01a\0").as_bytes()),
            frame(0xA2, format!("\0\x01{none}\0\x01a").as_bytes()),
        ];
        let valid = (valid.into_iter())
            .chain([PUBACK, PUBREC, PUBREL, PUBCOMP].map(|first| ack(first, 1)))
            .chain([0xC0, 0xE0, 0xF0].map(|first| frame(first, &[])));
        let spoil = |it: Vec<u8>| (1..16).map(move |flags| [&[it[0] ^ flags], &it[1..]].concat());
        each_is_refused(rig, &valid.flat_map(spoil).map(|it| (it, 0x81)).collect::<Vec<_>>());
        for connect in spoil(rig.hello("panel").bytes()) {
            rig.dial().send(connect).hears(&["closed"]);
        }
    });
}

/// An ill-formed surrogate, an overlong slash and a NUL, each after its length.
const NOT_TEXT: [&[u8]; 3] = [b"\0\x03\xED\xA0\x80", b"\0\x02\xC0\xAF", b"\0\x03a\0b"];

#[test]
fn a_string_that_is_not_text_is_refused() {
    story(|rig| {
        let none = rig.by_version(&[][..], &[0]);
        for string in NOT_TEXT {
            let mut packets = vec![
                frame(0x30, &[string, none].concat()),
                frame(0x82, &[&[0, 1], none, string, &[0]].concat()),
                frame(0xA2, &[&[0, 1], none, string].concat()),
            ];
            // Content Type, Response Topic, and each half of a User Property.
            let places = [("\x03", ""), ("\x08", ""), ("\x26", "\0\0"), ("\x26\0\0", "")];
            for (before, after) in rig.by_version(&[][..], &places) {
                let properties = [before.as_bytes(), string, after.as_bytes()].concat();
                packets
                    .push(Letter { properties, ..Letter::new("a", "", Q0, 0) }.encode(rig.version));
            }
            each_is_refused(rig, &packets.into_iter().map(|it| (it, 0x81)).collect::<Vec<_>>());
        }
    });
}

#[test]
fn a_bad_list_of_filters_is_refused() {
    story(|rig| {
        let none = rig.by_version("", "\0");
        for (first, options) in [(0x82, "\0"), (0xA2, "")] {
            let packet = |id, list: &str| frame(first, format!("\0{id}{none}{list}").as_bytes());
            let entry = |filter: &str| format!("\0{}{filter}{options}", filter.len() as u8 as char);
            let bad = ["", "a#", "#/a", "a+", "+a/b"].map(|it| (packet('\x01', &entry(it)), 0x81));
            each_is_refused(rig, &bad);
            each_is_refused(rig, &[(packet('\x01', ""), 0x82), (packet('\0', &entry("a")), 0x82)]);
        }
    });
}

#[test]
fn a_connect_whose_flags_and_fields_disagree_is_refused() {
    story(|rig| {
        let (none, text) = (rig.by_version(&[][..], &[0]), &b"\0\x01a"[..]);
        let will = &[none, text, text].concat()[..];
        let connect = |flags: u8, fields: &[&[u8]]| {
            let start = [b"\0\x04MQTT", &[rig.version as u8, flags, 0, 0][..], none].concat();
            rig.dial().send(frame(0x10, &[start, fields.concat()].concat())).heard()
        };
        let refusal = rig.by_version(&["closed"][..], &["CONNACK 0x81", "closed"]);
        let is_refused = |flags, fields: &[&[u8]]| {
            assert_eq!(connect(flags, fields), refusal, "{flags:#04X} {fields:02X?}");
        };
        assert_eq!(connect(0xF6, &[text, will, text, text]), ["CONNACK"]);
        // Will QoS or Will Retain without a Will, and a Will of QoS 3.
        [0x0A, 0x12, 0x22].into_iter().for_each(|flags| is_refused(flags, &[text]));
        is_refused(0x1E, &[text, will]);
        // A flag without its field, and a field without its flag.
        for (flags, fields) in [
            (0x02, &[][..]),
            (0x06, &[text]),
            (0x06, &[text, none, text]),
            (0x82, &[text]),
            (0xC2, &[text, text]),
            (0x02, &[text, will]),
            (0x02, &[text, text]),
            (0x82, &[text, text, text]),
        ] {
            is_refused(flags, fields);
        }
        for string in NOT_TEXT {
            is_refused(0x02, &[string]);
            is_refused(0x06, &[text, none, string, text]);
            is_refused(0x82, &[text, string]);
        }
        // A password without a user name.
        assert_eq!(connect(0x42, &[b"\0\x01b", text]), [rig.by_version("closed", "CONNACK")]);
    });
}

#[test]
fn a_property_that_a_client_may_not_send_is_refused() {
    story_v5(|rig| {
        let with = |properties: &[u8]| {
            Letter { properties: properties.into(), ..Letter::new("a", "", Q0, 0) }
                .encode(rig.version)
        };
        let packets = [
            (with(&[0x0B, 1]), 0x82),
            (with(&[0x01, 1, 0x01, 1]), 0x82),
            (with(&[0x08, 0, 1, b'#']), 0x82),
            (with(&[0x21, 0, 1]), 0x81),
            (rig.dial().subscribe_packet(&[("$share/g/a", 0x04)], 0), 0x82),
        ];
        each_is_refused(rig, &packets);
    });
}

#[test]
fn a_packet_in_the_wrong_direction_or_a_second_connect_is_refused() {
    story(|rig| {
        let packets = [
            rig.hello("sender").bytes(),
            connack(rig.version, false, 0, Properties::NONE),
            suback(rig.version, 1, &[0]),
            unsuback(rig.version, 1, 1),
            PINGRESP.into(),
            vec![0xF0, 0],
        ];
        each_is_refused(rig, &packets.map(|packet| (packet, 0x82)));
    });
}

#[test]
fn an_oversize_declaration_is_refused_before_its_body_comes() {
    story(|rig| {
        for start in [&[0x30, 0xFF, 0xFF, 0xFF, 0x7F][..], &[0x82, 0x80, 0x08]] {
            rig.client("sender").send(start).is_dismissed(0x95);
        }
        let connect = [&[0x10, 0x80, 0x10], &rig.hello("").bytes()[2..9]].concat();
        rig.dial()
            .send(connect)
            .hears(rig.by_version(&["closed"][..], &["CONNACK 0x95", "closed"]));
        assert_eq!(rig.status().last_refusal, Some(Error::PacketTooLarge));
    });
}

#[test]
fn anything_but_a_connect_is_refused_by_its_first_two_bytes() {
    story(|rig| {
        for start in [&[0x30, 100][..], &[0xC0, 0], &[0xE0, 0], b"GE", &[0x16, 3]] {
            rig.dial().send(start).hears(&["closed"]);
        }
        assert_eq!(rig.counters().closed_for_cause, 5);
    });
}

#[test]
fn a_malformed_connect_takes_nothing_over() {
    story(|rig| {
        let (panel, mut connect) = (rig.client("panel"), rig.hello("panel").bytes());
        // The reserved flag.
        connect[9] |= 1;
        rig.dial()
            .send(connect)
            .hears(rig.by_version(&["closed"][..], &["CONNACK 0x81", "closed"]));
        panel.ping().hears(&["PINGRESP"]);
    });
}

#[test]
fn what_came_before_a_bad_packet_still_counts() {
    story(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "a", Q0), rig.client("sensor"));
        sensor.burst("a", 0..1, Q1);
        assert_eq!(sensor.send([0, 0]).next().unwrap(), "PUBACK #1");
        sensor.is_dismissed(0x81);
        panel.hears(&["a=0"]);
    });
}

#[test]
fn damaged_conversations_leave_nothing_behind() {
    story(|rig| {
        let mut random = fastrand::Rng::with_seed(1);
        let (bystander, sample) = (rig.subscriber("bystander", "quiet", Q0), rig.client("sample"));
        let conversation = [
            rig.hello("x").user("u", "p").will("w", "x", Q1).stating(TopicAliasMaximum, 1).bytes(),
            sample.subscribe_packet(&[("a/+", 2), ("$share/g/#", 1)], 3),
            Letter { alias: Some(1), ..Letter::new("a/b", "1", Q2, 1) }.encode(rig.version),
            Letter::new("a/c", "2", Q1, 2).retained().encode(rig.version),
            [ack(PUBREL, 1), ack(PUBREC, 1), ack(PUBCOMP, 1), vec![0xC0, 0, 0xE0, 0]].concat(),
        ];
        for _ in 0..1500 {
            let (sender, mut bytes) = (rig.dial(), conversation.concat());
            for _ in 0..random.usize(1..3) {
                let place = random.usize(..bytes.len());
                bytes[place] ^= 1 << random.u8(..8);
            }
            sender.pipe().piece = random.usize(10..200);
            sender.send(bytes).cut();
        }
        bystander.ping().hears(&["PINGRESP"]);
    });
}
