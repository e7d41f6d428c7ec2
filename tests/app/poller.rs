//! Values that go out.

use crate::plant::*;

fn publishing(output: Output<'_>) -> (Rig<Plant>, OutputId) {
    let mut rig = Plant::connected();
    let id = rig.program.poller.add(&output).unwrap();
    (rig, id)
}

/// Sets each value, a second apart, and gives what the broker got.
fn feed<'a>(output: Output<'_>, values: impl IntoIterator<Item: Into<Value<'a>>>) -> Vec<String> {
    let (mut rig, id) = publishing(output);
    for value in values {
        rig.program.poller.set(id, value).unwrap();
        rig.advance_seconds(1);
    }
    rig.broker().delivered_texts()
}

#[test]
fn only_a_change_is_published() {
    assert_eq!(feed(Output::new("a", Kind::Bool), [false, false, true, true]), ["false", "true"]);
    assert_eq!(feed(Output::new("a", Kind::Text), ["", "", "ab", "a", "a"]), ["", "ab", "a"]);
}

#[test]
fn a_slow_drift_passes_the_deadband() {
    let output = Output { deadband: Some(Value::F32(0.5)), ..Output::new("a", Kind::F32) };
    assert_eq!(feed(output, [20.0_f32, 20.25, 20.5, 20.75, 20.5, 20.0]), ["20", "20.75", "20"]);
    let output = Output { deadband: Some(Value::I8(2)), ..Output::new("a", Kind::I8) };
    assert_eq!(feed(output, [-1_i8, 1, 2, -128, -126, 127]), ["-1", "2", "-128", "127"]);
}

#[test]
fn a_period_repeats_the_latest_value() {
    let output = Output { on_change: false, period_ms: 3000, ..Output::new("a", Kind::I32) };
    assert_eq!(feed(output, 1..=9), ["1", "3", "6", "9"]);
}

#[test]
fn the_gap_delays_a_change_and_does_not_lose_it() {
    let output = Output { min_gap_ms: 2500, ..Output::new("a", Kind::I32) };
    assert_eq!(feed(output, [1, 2, 3, 4, 4, 4, 4, 4]), ["1", "3", "4"]);
}

#[test]
fn a_value_can_go_at_a_path() {
    let output = Output { path: b"tank.name", ..Output::new("a", Kind::Text) };
    assert_eq!(feed(output, ["\"A\""]), [r#"{"tank":{"name":"\"A\""}}"#]);
}

#[test]
fn a_trigger_and_a_new_connection_each_publish_again() {
    let (mut rig, id) = publishing(Output { retain: true, ..Output::new("a", Kind::I32) });
    rig.program.poller.trigger(id).unwrap();
    rig.settle();
    assert!(rig.broker().delivered.is_empty());
    rig.program.poller.set(id, 1).unwrap();
    rig.settle();
    rig.program.poller.trigger(id).unwrap();
    rig.settle();
    rig.cut_and_reconnect();

    rig.cut_link();
    for number in [2, 3] {
        rig.program.poller.set(id, number).unwrap();
        rig.settle();
    }
    assert!(rig.program.poller.state(id).unwrap().is_due);
    rig.go_online();
    assert_eq!(rig.broker().delivered_texts(), ["1", "1", "1", "3"]);
    assert!(rig.broker().delivered.iter().all(|letter| letter.retain));
    let (ticket, outcome) = rig.conclusions().pop().unwrap();
    let state = OutputState { ticket: ticket.0.get(), published: 4, ..OutputState::default() };
    assert_eq!((rig.program.poller.state(id), outcome), (Ok(state), Outcome::Acknowledged));
}

#[test]
fn many_outputs_take_turns_over_scans_and_through_a_small_queue() {
    for (queue_slots, first_scan) in [(64, 4), (1, 1)] {
        let mut setup = Setup::v5();
        setup.limits.queue_slots = queue_slots;
        let mut rig = Plant::on(setup);
        for number in 0..200 {
            let id =
                rig.program.poller.add(&Output::new(&format!("t/{number}"), Kind::I32)).unwrap();
            rig.program.poller.set(id, number).unwrap();
        }
        rig.poll();
        assert_eq!(rig.broker().delivered.len(), first_scan);
        rig.advance_seconds(5);
        assert_eq!(
            rig.broker().delivered_texts(),
            (0..200).map(|n| n.to_string()).collect::<Vec<_>>()
        );
    }
}

#[test]
fn a_refused_message_is_reported_and_holds_up_no_other() {
    let mut rig = Plant::on(Setup::v5().stating(PropertyId::RetainAvailable, 0));
    let plain = Output { text_capacity: 40, ..Output::new("a", Kind::Text) };
    let ids =
        [(Output { retain: true, ..plain }, 1), (plain, 33), (plain, 2)].map(|(output, len)| {
            let id = rig.program.poller.add(&output).unwrap();
            rig.program.poller.set(id, &*"x".repeat(len)).unwrap();
            id
        });
    rig.advance_seconds(5);
    let states =
        ids.map(|id| rig.program.poller.state(id).map(|it| (it.error, it.refused)).unwrap());
    assert_eq!(states, [(Error::NotOfferedByPeer as i32, 1), (Error::TooLarge as i32, 1), (0, 0)]);
    assert_eq!(rig.broker().delivered_texts(), ["xx"]);
}

#[test]
fn bad_outputs_and_values_are_refused_by_name() {
    let output = Output::new("a", Kind::F32);
    let (mut rig, id) = publishing(output);
    let poller = &mut rig.program.poller;
    for band in [Value::F32(-1.0), Value::F32(f32::NAN), Value::F64(1.0)] {
        assert_eq!(
            poller.add(&Output { deadband: Some(band), ..output }),
            Err(Error::InvalidArgument)
        );
    }
    assert_eq!(poller.add(&Output::new("#", Kind::U8)), Err(Error::InvalidTopic));
    assert_eq!(poller.set(id, f32::NAN), Err(Error::InvalidArgument));
    assert_eq!(poller.set(id, 1), Err(Error::InvalidArgument));
    let text = poller.add(&Output { text_capacity: 1, ..Output::new("b", Kind::Text) }).unwrap();
    assert_eq!(poller.set(text, "ab"), Err(Error::TooLarge));
    poller.set(id, 1.0_f32).unwrap();
    poller.remove(id).unwrap();
    assert_eq!(poller.trigger(id), Err(Error::NotFound));
    rig.settle();
    assert!(rig.broker().delivered.is_empty());
}

#[test]
fn outputs_at_two_paths_of_one_topic_do_not_replace_each_other() {
    let mut rig = Plant::connected();
    for path in [b"a", b"b"] {
        let id = rig.program.poller.add(&Output { path, ..Output::new("t", Kind::I32) }).unwrap();
        rig.program.poller.set(id, 1).unwrap();
    }
    rig.settle();
    assert_eq!(rig.broker().delivered_texts(), [r#"{"a":1}"#, r#"{"b":1}"#]);
}

#[test]
fn a_flush_queues_what_waits_for_its_gap_or_for_a_connection() {
    let (mut rig, id) = publishing(Output { min_gap_ms: 60_000, ..Output::new("a", Kind::I32) });
    let flush = |rig: &mut Rig<Plant>, value: i32| {
        let now_ms = rig.now_ms();
        rig.program.poller.set(id, value).unwrap();
        rig.program.poller.flush(rig.program.device.client_mut(), now_ms).unwrap();
        rig.settle();
    };
    for value in [1, 2, 2] {
        flush(&mut rig, value);
    }
    rig.cut_link();
    flush(&mut rig, 3);
    assert_eq!(rig.status().pending, 1);
    rig.go_online();
    assert_eq!(rig.broker().delivered_texts(), ["1", "2", "3"]);
}
