//! Bytes that no broker should send.

use fastrand::Rng;

use crate::rig::*;

const MALFORMED: u8 = 0x81;
const PROTOCOL_ERROR: u8 = 0x82;

/// The link closes at once, 5.0 says why, and nothing behind the fault is delivered.
fn assert_closes(setup: Setup<'_>, bytes: &[u8], code: u8) {
    let mut rig = setup.connected();
    rig.broker().send(bytes);
    rig.receive(&Letter::new("a", "behind", AtMostOnce, 0));
    let reason = ReasonCode(code);
    assert_eq!(rig.events(), [Told::Disconnected(Fault::ProtocolError, reason)], "{bytes:02X?}");
    let notice = (rig.status().version == 5).then_some(Sent::Disconnect(reason, Properties::NONE));
    assert_eq!(rig.broker().packets()[1..], *notice.as_slice());
    assert_eq!((rig.broker().is_open, rig.status().protocol_errors), (false, 1));
    rig.go_online();
    rig.receive(&Letter::new("a", "fresh", AtMostOnce, 0));
    assert_eq!(rig.message_texts(), ["fresh"]);
}

#[test]
fn a_broken_packet_closes_the_link_in_either_version() {
    let cases: [(&[u8], u8); 16] = [
        (b"\x00\x00", MALFORMED),
        (b"\x00\x7F", MALFORMED),
        (b"\x30\xFF\xFF\xFF\xFF\x01", MALFORMED),
        (b"\x36\x06\0\x01a\0\x01\0", MALFORMED),
        (b"\x30\x03\0\x09a", MALFORMED),
        (b"\x30\x04\0\x01\xFF\0", MALFORMED),
        (b"\x30\x04\0\x01\0\0", MALFORMED),
        (b"\x41\x02\0\x01", MALFORMED),
        (b"\x60\x02\0\x01", MALFORMED),
        (b"\x40\x01\0", MALFORMED),
        (b"\xD0\x01\0", MALFORMED),
        (b"\x30\x04\0\x01#\0", PROTOCOL_ERROR),
        (b"\x32\x06\0\x01a\0\0\0", PROTOCOL_ERROR),
        (b"\x40\x02\0\0", PROTOCOL_ERROR),
        (b"\xC0\x00", PROTOCOL_ERROR),
        (b"\x90\x04\0\x01\0\0", PROTOCOL_ERROR),
    ];
    for setup in Setup::each() {
        cases.iter().for_each(|&(bytes, code)| assert_closes(setup, bytes, code));
        assert_closes(setup, b"\x20\x02\0\0", PROTOCOL_ERROR);
        assert_closes(setup, &frame(0x90, &[0; 3000]), 0x95);
    }
}

#[test]
fn a_fault_of_one_version_closes_the_link_with_its_code() {
    for (setup, bytes, code) in [
        (Setup::v311(), &b"\xE0\x00"[..], PROTOCOL_ERROR),
        (Setup::v311(), b"\xF0\x00", MALFORMED),
        (Setup::v5(), b"\x30\x06\0\x01a\x02\x7F\0", MALFORMED),
        (Setup::v5(), b"\x30\x08\0\x01a\x04\x01\0\x01\0", PROTOCOL_ERROR),
        (Setup::v5(), b"\x30\x07\0\x01a\x03\x23\0\0", 0x94),
        (Setup::v5(), b"\x30\x07\0\x01a\x03\x23\0\x03", 0x94),
        (Setup::v5(), b"\x30\x03\0\0\0", PROTOCOL_ERROR),
        (Setup::v5(), b"\x40\x03\0\x01\x01", PROTOCOL_ERROR),
        (Setup::v5(), b"\xE0\x07\0\x05\x11\0\0\0\x01", PROTOCOL_ERROR),
    ] {
        assert_closes(setup, bytes, code);
    }
}

#[test]
fn every_reserved_flag_is_checked() {
    for setup in Setup::each() {
        for first in [0x20, PUBACK, PUBREC, PUBREL, PUBCOMP, 0x90, 0xB0, 0xD0, 0xE0, 0xF0] {
            let body: &[u8] = if first < 0xD0 { &[0, 1] } else { &[] };
            (1..16).for_each(|flags| assert_closes(setup, &frame(first ^ flags, body), MALFORMED));
        }
    }
}

#[test]
fn a_string_that_is_not_text_closes_the_link() {
    for text in [b"\xED\xA0\x80", b"\xE0\x80\xAF", b"a\0b"] {
        let string = [b"\0\x03", &text[..]].concat();
        for setup in Setup::each() {
            assert_closes(setup, &frame(0x30, &[&string[..], &[0]].concat()), MALFORMED);
        }
        // Content Type, Response Topic, and each half of a User Property.
        for (before, after) in [("\x03", ""), ("\x08", ""), ("\x26", "\0\0"), ("\x26\0\0", "")] {
            let properties = [before.as_bytes(), &string, after.as_bytes()].concat();
            let letter = Letter { properties, ..Letter::new("a", "1", AtMostOnce, 0) };
            assert_closes(Setup::v5(), &letter.encode(Version::V5), MALFORMED);
        }
    }
}

#[test]
fn only_a_fitting_connack_may_come_first() {
    for (setup, version) in Setup::each().into_iter().zip([Version::V311, Version::V5]) {
        for answer in [
            connack(version, true, 0, Properties::NONE),
            Letter::new("a", "1", AtMostOnce, 0).encode(version),
            Letter::new("a", pattern(0..5000), AtMostOnce, 0).encode(version),
            PINGRESP.into(),
            b"HTTP/1.1 400 Bad Request\r\n".into(),
        ] {
            let mut rig = setup.idle();
            rig.broker().script(move |_| Reply::With(answer.clone()));
            rig.connect();
            rig.settle();
            assert_eq!((rig.faults(), rig.status().connects), (vec![Fault::ProtocolError], 0));
        }
    }
}

#[test]
fn a_suback_with_the_wrong_number_of_codes_is_a_protocol_error() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        let version = rig.broker().version;
        rig.broker().script(move |each| match each.packet {
            Sent::Subscribe { id, .. } => Reply::With(suback(version, id, &[0, 0])),
            _ => Reply::Usual,
        });
        rig.subscribe("a", AtMostOnce).unwrap();
        rig.settle();
        assert_eq!(rig.faults(), [Fault::ProtocolError]);
    }
}

/// A packet that is nearly right, and often names an identifier that the client is using.
fn near_miss(rng: &mut Rng, broker: &MockBroker) -> Vec<u8> {
    let recent = broker.arrivals.iter().rev().nth(rng.usize(..4)).map(|each| &each.packet);
    let id = match recent {
        Some(Sent::Publish(Letter { id, .. }) | Sent::Subscribe { id, .. } | Sent::Ack(_, id)) => {
            *id
        }
        _ => rng.u16(..3),
    };
    let topic = "t".repeat(rng.usize(..70));
    let letter = Letter::new(&topic, pattern(0..rng.usize(..100)), EACH_QOS[rng.usize(..3)], id);
    let first = [PUBACK, PUBREC, PUBREL, PUBCOMP][rng.usize(..4)];
    let mut bytes = match rng.u8(..12) {
        0..4 => {
            Letter { alias: rng.bool().then(|| rng.u16(1..3)), ..letter }.encode(broker.version)
        }
        4..7 => ack(first, id),
        7 => ack_with(first, id, ReasonCode([0x10, 0x80, 0x92][rng.usize(..3)])),
        8 => suback(broker.version, id, &[rng.u8(..3)]),
        9 => unsuback(broker.version, id, 1),
        10 => frame(rng.u8(..16) << 4, &[]),
        _ => (0..rng.usize(1..20)).map(|_| rng.u8(..)).collect(),
    };
    if rng.u8(..6) == 0 {
        let place = rng.usize(..bytes.len());
        bytes[place] ^= 1 << rng.u8(..8);
    }
    bytes
}

#[test]
fn arbitrary_bytes_never_panic_and_each_ticket_still_concludes_once() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let mut setup = Setup::each()[rng.usize(..2)];
        (setup.limits.receive_buffer, setup.limits.send_buffer) = (64, 100);
        (setup.limits.queue_slots, setup.limits.inbound_qos2) = (8, 2);
        (setup.config.stream_limit, setup.config.clean_start) = (rng.u32(..200), rng.bool());
        setup.config.budget = Budget { bytes: rng.u32(8..200), packets: rng.u32(1..8) };
        let mut rig = setup.connected();
        rig.broker().ignore(|packet| !matches!(packet, Sent::Connect(..)));
        let mut tickets = vec![];
        for _ in 0..300 {
            let payload = pattern(0..rng.usize(..150));
            let message = Publication::new("a", &payload, EACH_QOS[rng.usize(..3)]);
            match rng.u8(..12) {
                0..3 => tickets.extend(rig.publish(message)),
                3 => _ = rig.subscribe(&rng.u8(..4).to_string(), message.qos),
                4 => _ = rig.unsubscribe(&rng.u8(..4).to_string()),
                5 => _ = rng.choice(&tickets).map(|&ticket| rig.cancel(ticket)),
                _ => {
                    let bytes = near_miss(&mut rng, rig.broker());
                    rig.broker().send(&bytes);
                }
            }
            rig.sleep(if rig.is_connected() { rng.u64(..5000) } else { 20_000 });
            rig.poll();
        }
        rig.broker().behave();
        rig.cut_link();
        rig.advance_until(|status| status.connected && status.pending == 0);
        let mut concluded: Vec<_> = rig.conclusions().iter().map(|&(ticket, _)| ticket).collect();
        concluded.sort();
        assert_eq!((concluded, rig.status().queue_free), (tickets, 8), "seed {seed}");
    }
}
