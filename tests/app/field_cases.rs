//! What has gone wrong with typed values in other libraries.

use crate::plant::*;

/// Sends each payload, and sees that it is flagged and that the value is held.
fn assert_rejects(rig: &mut Rig<Plant>, id: BindingId, held: Value<'_>, payloads: &[&str]) {
    for payload in payloads {
        let before = rig.read(id).1;
        rig.advance(10);
        rig.live("in", payload);
        let (value, state) = rig.read(id);
        assert_eq!(value, Some(held), "{payload}");
        assert!(!state.is_valid && !state.is_new && state.rejection != 0, "{payload}");
        assert_eq!((state.rejected, state.age_ms), (before.rejected + 1, before.age_ms + 10));
    }
}

fn assert_reads(rig: &mut Rig<Plant>, id: BindingId, expected: Value<'_>, payloads: &[&str]) {
    for payload in payloads {
        rig.live("in", payload);
        let (value, state) = rig.read(id);
        assert_eq!(
            (value, state.is_valid, state.is_new),
            (Some(expected), true, true),
            "{payload}"
        );
    }
}

#[test]
fn truth_is_read_in_any_case_and_nothing_else_is() {
    let mut rig = Plant::connected();
    let id = rig.bind(Binding::command("in", Kind::Bool));
    assert_reads(&mut rig, id, false.into(), &["false", "False", "off", "OFF", "0"]);
    assert_reads(&mut rig, id, true.into(), &["true", "True", "TRUE", "on", "ON", "1"]);
    assert_rejects(&mut rig, id, true.into(), &["", "2", "only", "toggle"]);
}

#[test]
fn a_decimal_comma_needs_its_option_and_never_loses_the_fraction() {
    let mut rig = Plant::connected();
    let binding = Binding::state("in", Kind::F32);
    let strict = rig.bind(binding);
    let german =
        rig.bind(Binding { format: Format { decimal_comma: true, ..binding.format }, ..binding });
    rig.live("in", "3.25");
    assert_rejects(&mut rig, strict, Value::F32(3.25), &["1,016.76", "21,5"]);
    assert_reads(&mut rig, german, Value::F32(21.5), &["21,5"]);
    assert_rejects(&mut rig, german, Value::F32(21.5), &["1,016.76", "1.016,76"]);
    assert_eq!(print(21.5_f32), "21.5");
}

#[test]
fn padding_is_ignored_and_nothing_is_left_over() {
    let mut rig = Plant::connected();
    let (int, dint) =
        (rig.bind(Binding::state("in", Kind::I16)), rig.bind(Binding::state("in", Kind::I32)));
    let padded = [" 7", "7\n", "7\r\n", "7\0"];
    assert_reads(&mut rig, int, Value::I16(7), &padded);
    assert_eq!(rig.message_texts(), padded);
    assert_rejects(&mut rig, int, Value::I16(7), &["7abc", "40000"]);
    assert_reads(&mut rig, dint, Value::I32(99999), &["99999"]);
    assert_reads(&mut rig, dint, Value::I32(18), &["18"]);

    let out = rig.program.poller.add(&Output::new("out", Kind::I32)).unwrap();
    for number in [99999, 18] {
        rig.program.poller.set(out, number).unwrap();
        rig.settle();
    }
    assert_eq!(rig.broker().delivered_texts(), ["99999", "18"]);
}

#[test]
fn json_needs_its_path_and_no_gap_becomes_zero() {
    let mut rig = Plant::connected();
    let plain = rig.bind(Binding::state("in", Kind::F32));
    let at_path = rig.bind(Binding::state("in", Kind::F32).at("DS18B20.Temperature"));
    let wrapped = |value| format!(r#"{{"DS18B20":{{"Temperature":{value}}}}}"#);
    let gaps = ["null", "nan", "unavailable", ""];

    rig.live("in", "19");
    assert_rejects(&mut rig, plain, Value::F32(19.0), &[&wrapped("20")]);
    assert_rejects(&mut rig, plain, Value::F32(19.0), &gaps);
    assert_reads(&mut rig, at_path, Value::F32(20.0), &[&wrapped("20")]);
    assert_rejects(&mut rig, at_path, Value::F32(20.0), &[r#"{"DS18B20":{}}"#, ""]);
    for gap in gaps.into_iter().chain([r#""unavailable""#, r#""""#]) {
        assert_rejects(&mut rig, at_path, Value::F32(20.0), &[&wrapped(gap)]);
    }
}

#[test]
fn a_retained_command_never_fires() {
    for setup in Setup::each() {
        let mut rig = Plant::on(setup);
        let command = rig.bind(Binding::command("relay", Kind::Bool));
        let state = rig.bind(Binding::state("relay", Kind::Bool));
        for _ in 0..3 {
            rig.cut_and_reconnect();
            rig.retained("relay", "ON");
        }
        let (value, seen) = rig.read(command);
        assert_eq!((value, seen.is_new, seen.updates, seen.retained_skips), (None, false, 0, 3));
        let (value, seen) = rig.read(state);
        assert_eq!((value, seen.was_retained), (Some(true.into()), true));

        rig.live("relay", "ON");
        assert_eq!([(); 2].map(|()| rig.read(command).1.is_new), [true, false]);
        assert!(!rig.read(state).1.was_retained);
    }
}
