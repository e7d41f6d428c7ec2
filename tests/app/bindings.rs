//! Values that come in.

use crate::plant::*;

#[test]
fn the_fallback_stands_in_before_the_first_value_and_for_a_stale_one() {
    let mut rig = Plant::connected();
    let held = Binding { max_age_ms: 10_000, ..Binding::state("speed", Kind::I32) };
    let (safe, held) =
        (rig.bind(Binding { fallback: Some(Value::I32(-1)), ..held }), rig.bind(held));
    let (value, state) = rig.read(safe);
    assert_eq!((value, state.is_valid, state.age_ms), (Some(Value::I32(-1)), false, u32::MAX));

    rig.live("speed", "900");
    rig.advance(10_000);
    let (value, state) = rig.read(safe);
    assert_eq!((value, state.is_valid, state.age_ms), (Some(Value::I32(900)), true, 10_000));

    rig.advance(1);
    for (id, expected) in [(safe, -1), (held, 900)] {
        let (value, state) = rig.read(id);
        assert_eq!(
            (value, state.is_valid, state.is_stale),
            (Some(Value::I32(expected)), false, true)
        );
    }
}

#[test]
fn an_old_value_does_not_turn_fresh_when_the_clock_comes_round() {
    let mut rig = Plant::connected();
    let id = rig.bind(Binding { max_age_ms: 1000, ..Binding::state("a", Kind::U8) });
    rig.live("a", "1");
    for _ in 0..4 {
        rig.sleep(1 << 30);
        assert!(rig.read(id).1.is_stale);
    }
    assert_eq!(rig.read(id).1.age_ms, u32::MAX);
}

#[test]
fn values_between_two_reads_are_counted() {
    let mut rig = Plant::connected();
    let id = rig.bind(Binding::command("a", Kind::Bool));
    for payload in ["1", "0", "1"] {
        rig.live("a", payload);
    }
    let (value, state) = rig.read(id);
    assert_eq!((value, state.updates, state.overwritten), (Some(true.into()), 3, 2));
}

#[test]
fn text_is_never_cut() {
    let mut rig = Plant::connected();
    let id = rig.bind(Binding { text_capacity: 4, ..Binding::state("a", Kind::Text) });
    rig.live("a", " ab ");
    for (payload, why) in [
        (&b"abcde"[..], Rejection::TooLong),
        ("abcé".as_bytes(), Rejection::TooLong),
        (b"\xFF", Rejection::NotAValue),
        (b"a\0b", Rejection::NotAValue),
    ] {
        rig.live("a", payload);
        let (value, state) = rig.read(id);
        assert_eq!(value, Some(Value::Text(" ab ")));
        assert_eq!((state.rejection, state.payload_len as usize), (why as u8, payload.len()));
    }
}

#[test]
fn a_message_past_the_receive_buffer_is_rejected_once() {
    for stream_limit in [0, 10_000] {
        let mut setup = Setup::v311();
        setup.config.stream_limit = stream_limit;
        let mut rig = Plant::on(setup);
        let id = rig.bind(Binding::state("a", Kind::U8));
        rig.live("a", [b'0'; 5000]);
        let (value, state) = rig.read(id);
        assert_eq!((value, state.rejected, state.payload_len), (None, 1, 5000));
    }
}

#[test]
fn bindings_come_and_go_without_disturbing_each_other() {
    let (mut rig, mut rng, mut bound) = (Plant::connected(), fastrand::Rng::with_seed(4), vec![]);
    for round in 0..2000 {
        let topic = format!("t/{}", rng.u8(..30));
        if bound.len() == 200 {
            assert_eq!(rig.try_bind(Binding::state(&topic, Kind::I32)), Err(Error::TableFull));
        }
        if bound.len() == 200 || !bound.is_empty() && rng.u8(..3) == 0 {
            let (id, _) = bound.swap_remove(rng.usize(..bound.len()));
            let Plant { bindings, device, .. } = &mut rig.program;
            let twice = [(); 2].map(|()| bindings.withdraw(device.client_mut(), id));
            assert_eq!(twice, [Ok(()), Err(Error::NotFound)]);
        } else {
            bound.push((rig.bind(Binding::state(&topic, Kind::I32)), topic.clone()));
        }
        rig.live(&topic, round.to_string());
        for (id, its_topic) in &bound {
            assert_eq!(rig.read(*id).0 == Some(Value::I32(round)), *its_topic == topic);
        }
    }
}

#[test]
fn a_topic_is_subscribed_at_the_highest_qos_of_its_bindings() {
    let mut rig = Plant::connected();
    let ids = [ExactlyOnce, AtMostOnce]
        .map(|qos| rig.bind(Binding { qos, ..Binding::command("a", Kind::U8) }));
    let id = SubscriptionId(rig.read(ids[1]).1.subscription);
    assert_eq!(rig.subscription(id).unwrap().options.qos, ExactlyOnce);
    assert_eq!(rig.broker().subscribes(), [["a"]]);
}

#[test]
fn a_later_binding_of_a_topic_asks_for_its_retained_message_again() {
    let mut rig = Plant::connected();
    let first = rig.bind(Binding::state("a", Kind::U8));
    rig.retained("a", "7");
    let second = rig.bind(Binding::state("a", Kind::I32));
    assert_eq!(rig.broker().subscribes(), [["a"], ["a"]]);
    rig.retained("a", "7");
    assert_eq!(rig.read(first).0, Some(Value::U8(7)));
    assert_eq!(rig.read(second).0, Some(Value::I32(7)));
}

#[test]
fn that_retained_message_replaces_no_newer_value_until_the_next_connection() {
    let mut rig = Plant::connected();
    let first = rig.bind(Binding::state("a", Kind::U8));
    rig.live("a", "2");
    let second = rig.bind(Binding::state("a", Kind::U8));
    rig.retained("a", "1");
    assert_eq!([first, second].map(|id| rig.read(id).1.was_retained), [false, true]);
    rig.bind(Binding::state("a", Kind::U8));
    rig.cut_and_reconnect();
    rig.retained("a", "3");
    assert_eq!(rig.read(first).0, Some(Value::U8(3)));
}

#[test]
fn a_refused_binding_leaves_nothing_behind() {
    let mut setup = Setup::v5();
    setup.limits.subscriptions = 1;
    let (mut rig, good) = (Plant::on(setup), Binding::state("a", Kind::Text));
    rig.bind(good);
    for (binding, error) in [
        (Binding::state("a/+", Kind::U8), Error::InvalidTopic),
        (Binding::state("$share/g/a", Kind::U8), Error::InvalidTopic),
        (Binding::state("b", Kind::U8), Error::TableFull),
        (good.at("a..b"), Error::InvalidArgument),
        (Binding { fallback: Some(Value::U8(1)), ..good }, Error::InvalidArgument),
        (
            Binding { fallback: Some("abc".into()), text_capacity: 2, ..good },
            Error::InvalidArgument,
        ),
        (Binding { text_capacity: 9000, ..good }, Error::TableFull),
    ] {
        assert_eq!(rig.try_bind(binding), Err(error));
    }
    assert_eq!(rig.bind(good), BindingId(2));
}

#[test]
fn too_little_memory_is_refused_with_the_size_that_would_do() {
    let needed_bytes = Bindings::memory_size(4, 100);
    let refusal = Bindings::new(block(needed_bytes - 1), 4, 100).err();
    assert_eq!(refusal, Some(SetupError { error: Error::MemoryTooSmall, needed_bytes }));
}
