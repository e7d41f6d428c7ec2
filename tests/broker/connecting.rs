//! CONNECT, framing, keep-alive, takeover and shutdown.

use std::mem::MaybeUninit;

use rungmq::link::Listener;

use crate::rig::*;

#[test]
fn session_present_says_whether_a_session_was_resumed() {
    story(|rig| {
        rig.client("panel").leave();
        rig.hello("panel").persistent().join().leave();
        rig.resume("panel").cut();
        rig.resume("panel").leave();
        rig.client("panel").leave();
        rig.hello("panel").persistent().join();
    });
}

#[test]
fn packets_may_be_split_anywhere_and_stuck_together() {
    story(|rig| {
        for piece in 1..70 {
            let panel = rig.dial();
            panel.pipe().piece = piece;
            panel.write(rig.hello("panel").bytes());
            panel.write(panel.subscribe_packet(&[("a", 2)], 0));
            panel.write(Letter::new("a", "x".repeat(200), Q2, 7).encode(rig.version));
            let echo = format!("a={} q2 #1", "x".repeat(200));
            panel.send([]).hears(&["CONNACK", "SUBACK #900 [02]", "PUBREC #7", &echo]);
            panel.send([ack(PUBREL, 7), ack(PUBREC, 1), vec![0xC0, 0]].concat());
            panel.hears(&["PUBCOMP #7", "PUBREL #1", "PINGRESP"]).leave();
        }
    });
}

#[test]
fn a_packet_of_exactly_the_limit_passes_with_another_stuck_to_it() {
    story(|rig| {
        rig.limit(Limits { packet_bytes: 64, send_bytes: 16, ..LIMITS });
        let name = "n".repeat(64 - rig.hello("").bytes().len());
        let panel = rig.dial();
        panel.send([rig.hello(&name).bytes(), vec![0xC0, 0]].concat());
        panel.hears(&["CONNACK", "PINGRESP"]);

        let sized = |len| Letter::new("a", "x".repeat(len), Q1, 1).encode(rig.version);
        let room = 64 - sized(0).len();
        panel.send([sized(room), vec![0xC0, 0]].concat()).hears(&["PUBACK #1", "PINGRESP"]);
        panel.send(sized(room + 1)).is_dismissed(0x95);
    });
}

#[test]
fn every_length_passes_through_a_small_send_buffer() {
    story(|rig| {
        rig.limit(Limits { send_bytes: 16, ..LIMITS });
        let panel = rig.subscriber("panel", "a", Q1);
        for len in 0..300 {
            let payload: String = ('a'..='z').cycle().take(len).collect();
            rig.publish("a", &payload, [Q0, Q1][len % 2]);
            assert_eq!(panel.collect(), [payload]);
        }
    });
}

#[test]
fn a_reply_never_interrupts_a_long_message() {
    story(|rig| {
        let panel = rig.subscriber("panel", "a", Q0);
        panel.take_only(10);
        rig.publish("a", &"x".repeat(600), Q0);
        panel.publish("b", "", Q1).ping().take_only(usize::MAX);
        panel.hears(&[&format!("a={}", "x".repeat(600)), "PUBACK #1", "PINGRESP"]);
    });
}

#[test]
fn silence_ends_a_connection_at_one_and_a_half_keep_alives() {
    story(|rig| {
        for seconds in [1, 10, 1200] {
            let panel = rig.hello("panel").keep_alive(seconds).join();
            let allowed = u32::from(seconds) * 1500;
            for _ in 0..2 {
                rig.advance(allowed - 1);
                panel.ping().hears(&["PINGRESP"]);
            }
            rig.advance(allowed - 1);
            panel.hears(&[]);
            rig.advance(150);
            panel.is_dismissed(0x8D);
        }
    });
}

#[test]
fn a_keep_alive_of_zero_never_runs_out() {
    story(|rig| {
        let panel = rig.client("panel");
        (0..3).for_each(|_| rig.advance(u32::MAX / 2));
        panel.ping().hears(&["PINGRESP"]);
    });
}

#[test]
fn a_ping_that_waited_for_a_late_poll_counts() {
    story(|rig| {
        let panel = rig.hello("panel").keep_alive(2).join();
        rig.jump(60_000);
        panel.ping().hears(&["PINGRESP"]);
    });
}

#[test]
fn messages_for_a_dead_client_do_not_keep_it_alive() {
    story(|rig| {
        rig.limit(Limits { queue_messages: 40, crowded_messages: 40, ..LIMITS });
        let panel = rig.hello("panel").keep_alive(2).join().subscribed("a", 0);
        panel.take_only(0);
        panel.burst("b", 0..100, Q1);
        for _ in 0..7 {
            rig.advance(500);
            rig.publish("a", "", Q0);
        }
        assert_eq!(rig.status().clients, 0);
    });
}

#[test]
fn a_link_that_does_not_connect_in_time_is_closed() {
    story(|rig| {
        rig.configure(LIMITS, Settings { handshake_ms: 3000, ..Settings::DEFAULT });
        let (mute, slow) = (rig.dial(), rig.dial());
        for byte in &rig.hello("slow").bytes()[..5] {
            slow.send([*byte]).hears(&[]);
            rig.advance(630);
        }
        mute.hears(&["closed"]);
        slow.hears(&["closed"]);
        rig.was_told(" closed: HandshakeTimeout");
    });
}

#[test]
fn a_takeover_ends_the_old_connection_and_nothing_of_that_touches_the_new() {
    story(|rig| {
        let old = rig.hello("panel").persistent().keep_alive(1).join().subscribed("a", 1);
        let old_link = rig.house().last_login.unwrap();
        let new = rig.resume("panel");
        old.is_dismissed(0x8E);
        // This one gets the old link's place.
        let other = rig.client("other");
        let late = host!(rig, |host| host.disconnect(old_link, ReasonCode::ADMINISTRATIVE_ACTION));
        assert_eq!(late, Err(Error::NotFound));
        rig.advance(5000);
        other.publish("a", "1", Q1).hears(&["PUBACK #1"]);
        new.hears(&["a=1 q1 #1"]);
        assert_eq!((rig.status().clients, rig.status().sessions), (2, 2));
    });
}

#[test]
fn clients_without_an_identifier_get_one_each() {
    story(|rig| {
        let [one, other] = [0, 1].map(|_| rig.subscriber("", "a", Q0));
        rig.publish("a", "1", Q0);
        one.hears(&["a=1"]);
        other.hears(&["a=1"]);
        assert_eq!(rig.status().sessions, 2);
    });
}

#[test]
fn a_persistent_session_of_3_1_1_needs_an_identifier() {
    story_in(Version::V311, |rig| {
        let connect = frame(0x10, b"\0\x04MQTT\x04\0\0\0\0\0");
        rig.dial().send(connect).hears(&["CONNACK 0x85", "closed"]);
        assert_eq!(rig.status().last_refusal, Some(Error::NoClientId));
    });
}

#[test]
fn another_version_is_refused_in_the_shape_of_3_1_1() {
    story_in(Version::V311, |rig| {
        for start in [&b"\0\x06MQIsdp\x03"[..], b"\0\x04MQTT\x06"] {
            let connect = frame(0x10, &[start, b"\x02\0\0\0\x01a"].concat());
            rig.dial().send(connect).hears(&["CONNACK 0x84", "closed"]);
        }
    });
}

#[test]
fn a_shutdown_says_so_and_publishes_no_will() {
    let (rig, mut house, net) =
        (Rig::new(Kind::Carved, Version::V5), House::default(), Net::default());
    let mut block = vec![MaybeUninit::uninit(); LIMITS.memory_size()];
    let mut broker = Broker::new(&mut block, &LIMITS, &Settings::DEFAULT, net.clone()).unwrap();
    for name in ["one", "other"] {
        let (pipe, hello) = (net.dial(), rig.hello(name).will("gone", name, Q0).bytes());
        let subscribe = rig.dial().subscribe_packet(&[("#", 0)], 0);
        net.0.borrow_mut().all[pipe].to_broker.extend([hello, subscribe].concat());
        while broker.poll(0, &mut house).has_more() {}
        net.0.borrow_mut().all[pipe].from_broker.clear();
    }
    assert_eq!(broker.status().subscriptions, 2);
    assert_eq!(broker.shut_down(&mut house).accept(), None);
    for pipe in &net.0.borrow().all {
        assert_eq!((&pipe.from_broker[..], pipe.is_closed), (&[0xE0, 1, 0x8B][..], true));
    }
}
