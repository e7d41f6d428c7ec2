//! Messages that cross while nothing goes wrong.

use crate::rig::*;

#[test]
fn messages_cross_both_ways_in_order_at_each_qos() {
    for (setup, qos) in Setup::each()
        .into_iter()
        .flat_map(|it| [AtMostOnce, AtLeastOnce, ExactlyOnce].map(|qos| (it, qos)))
    {
        let mut rig = setup.connected();
        rig.local().count("up/a", 0..300, qos);
        rig.upstream().count("down/a", 0..300, qos);
        rig.settle();
        for peer in [Rig::local, Rig::upstream] {
            assert_eq!(peer(&mut rig).delivered_texts(), numbers(0..300));
            assert!(peer(&mut rig).delivered.iter().all(|letter| letter.qos == qos));
            assert_eq!(peer(&mut rig).owed(), 0);
        }
        let expected = Traffic { forwarded: 300, ..Traffic::default() };
        assert_eq!((rig.status().outbound, rig.status().inbound), (expected, expected));
    }
}

#[test]
fn a_message_is_acknowledged_only_when_the_far_side_has_it_and_in_order() {
    let mut rig = Setup::usual().connected();
    rig.upstream().fall_silent();
    rig.local().count("up/a", 0..2, AtLeastOnce);
    rig.settle();
    let sent = rig.upstream().publishes();
    rig.upstream().send(&ack(PUBACK, sent[1].id));
    rig.settle();
    assert_eq!((rig.local().owed(), rig.status().outbound.held), (2, 2));

    rig.upstream().send(&ack(PUBACK, sent[0].id));
    rig.settle();
    assert_eq!(rig.local().acknowledged_texts(), ["0", "1"]);
}

#[test]
fn both_sessions_are_persistent_and_state_no_packet_size_by_default() {
    let mut rig = Setup::usual().connected();
    for connect in [rig.local().connects()[0], rig.upstream().connects()[0]] {
        let stated = |id| connect.properties.find(id).unwrap().number;
        assert!(!connect.clean_start);
        assert_eq!(stated(PropertyId::SessionExpiryInterval), u32::MAX);
        assert_eq!(stated(PropertyId::ReceiveMaximum), 32);
        assert!(stated(PropertyId::MaximumPacketSize) > 268_435_455);
    }
}

fn with_properties(entries: &[Entry<'_>]) -> Letter {
    Letter {
        properties: list(entries).as_bytes().into(),
        ..Letter::new("up/a", "x", AtLeastOnce, 0)
    }
}

#[test]
fn properties_cross_between_5_0_sides_but_for_those_of_a_subscription() {
    let mut rig = Setup::usual().connected();
    let (unit, reply) =
        (Entry::user("unit", "bar"), Entry::bytes(PropertyId::ResponseTopic, b"re"));
    let identifier = Entry::number(PropertyId::SubscriptionIdentifier, 7);
    rig.local().offer(with_properties(&[unit, identifier, reply, unit]));
    rig.settle();
    assert_eq!(rig.upstream().delivered[0].properties, list(&[unit, reply, unit]).as_bytes());
    assert_eq!(rig.upstream().delivered_texts(), ["x"]);
    assert_eq!(rig.status().outbound.properties_omitted, 0);
}

#[test]
fn properties_that_3_1_1_cannot_carry_are_counted() {
    let mut rig = Setup::usual().start();
    rig.upstream().speak_only_311();
    let letter = with_properties(&[Entry::user("unit", "bar")]);
    rig.local().offer(letter.clone());
    rig.settle();
    rig.local().offer(Letter { qos: AtMostOnce, ..letter });
    rig.local().say("up/a", "plain", AtLeastOnce);
    rig.settle();
    assert_eq!(rig.upstream().delivered_texts(), ["x", "x", "plain"]);
    assert_eq!((rig.status().upstream.version, rig.status().outbound.properties_omitted), (4, 2));
}

#[test]
fn the_time_in_the_bridge_comes_off_the_expiry() {
    let mut rig = Setup::usual().with(|it| it.config.upstream.timing.backoff_max_ms = 1000).start();
    rig.upstream().go_down();
    for seconds in [5, 100] {
        rig.local()
            .offer(with_properties(&[Entry::number(PropertyId::MessageExpiryInterval, seconds)]));
    }
    rig.advance_seconds(29);
    rig.upstream().come_up();
    rig.advance_seconds(1);
    let [letter] = &rig.upstream().delivered[..] else { panic!("one has expired") };
    assert_eq!(letter.properties, number(PropertyId::MessageExpiryInterval, 70).as_bytes());
    assert_eq!(rig.told.undelivered, [("up/a".into(), Obstacle::Expired, false)]);
    assert_eq!(rig.local().owed(), 0);
}

#[test]
fn a_message_larger_than_every_buffer_crosses_whole() {
    let payload: Vec<u8> = (0..30_000).map(|at| (at % 251) as u8).collect();
    for setup in Setup::each() {
        let mut rig = setup.connected();
        for qos in [AtMostOnce, AtLeastOnce, ExactlyOnce] {
            rig.local().say("up/image", &payload, qos);
            rig.settle();
        }
        assert_eq!((rig.upstream().delivered.len(), rig.local().owed()), (3, 0));
        assert!(rig.upstream().delivered.iter().all(|letter| letter.payload == payload));
    }
}

#[test]
fn the_program_can_log_in_afresh_and_publish_its_presence() {
    let mut rig = Setup::usual().start();
    rig.local().count("up/a", 0..2, AtLeastOnce);
    let mut outcomes = vec![];
    for _ in 0..10 {
        rig.bridge.poll(0, |event| {
            let BridgeEvent::Client { side: Side::Upstream, event, handle } = event else { return };
            match event {
                Event::BeforeConnect { .. } => {
                    handle.set_credentials(Some("site"), Some(b"token")).unwrap()
                }
                Event::Connected { .. } => {
                    _ = handle.publish(Publication::new("state", "up", AtLeastOnce))
                }
                Event::Concluded(conclusion) => outcomes.push(conclusion.outcome),
                _ => {}
            }
        });
    }
    assert_eq!(rig.upstream().connects()[0].password, Some(&b"token"[..]));
    assert_eq!(rig.upstream().delivered_texts(), ["up", "0", "1"]);
    assert_eq!(outcomes, [Outcome::Acknowledged]);
}

#[test]
fn a_finish_settles_what_is_crossing_so_that_a_restart_repeats_nothing() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.local().count("up/a", 0..100, AtLeastOnce);
        rig.poll();
        rig.bridge.finish(5000);
        rig.settle();
        assert!(rig.bridge.is_idle() && rig.told.finished == [Side::Local, Side::Upstream]);
        assert!((1..100).contains(&rig.local().owed()));

        let mut rig = rig.restart(&setup);
        rig.settle();
        assert_eq!(rig.upstream().delivered_texts(), numbers(0..100));
    }
}

#[test]
fn a_finish_that_runs_out_of_time_leaves_the_rest_with_the_source() {
    let mut rig = Setup::usual().connected();
    rig.upstream().fall_silent();
    rig.local().say("up/a", "1", AtLeastOnce);
    rig.settle();
    rig.bridge.finish(5000);
    rig.advance_seconds(4);
    assert!(!rig.bridge.is_idle());
    rig.advance_seconds(1);
    assert!(rig.bridge.is_idle() && rig.local().owed() == 1);
}
