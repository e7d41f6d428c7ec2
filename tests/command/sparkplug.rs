//! `rungmq sub --sparkplug`. Each type's JSON is checked against Eclipse Tahu, in tests/mosquitto.

use rungmq::app::sparkplug::{ArrayWriter, DataType, Datum, Metric, PayloadWriter, TemplateWriter};
use rustix::process::Signal;
use serde_json::{Value as Json, json};

use crate::rig::{Ended, Running, VERSIONS, broker, call, until};
use crate::support::mosquitto::Mosquitto;

const NO_ALIAS: &str = "no birth has explained its alias";

fn payload(metrics: &[Metric<'_>]) -> Vec<u8> {
    let write = |room: &mut [u8]| {
        let mut writer = PayloadWriter::new(room);
        metrics.iter().for_each(|metric| _ = writer.metric(metric));
        writer.timestamp(1000).seq(7).size()
    };
    let mut bytes = vec![0; write(&mut []) + 16];
    let len = write(&mut bytes);
    bytes.truncate(len);
    bytes
}

fn born<'a>(name: &'a str, alias: u64, value: impl Into<Datum<'a>>) -> Metric<'a> {
    Metric { alias: Some(alias), ..Metric::new(name, value) }
}

/// Data as the specification would have it: without a name or a type.
fn data<'a>(alias: u64, value: impl Into<Datum<'a>>) -> Metric<'a> {
    born("", alias, value.into().untyped())
}

fn publish(broker: &Mosquitto, topic: &str, bytes: &[u8]) {
    let line = format!("rungmq pub -q 1 -s -t {topic}");
    call(broker.port(), &line).run_on(bytes).succeeds();
}

fn send(broker: &Mosquitto, topic: &str, metrics: &[Metric<'_>]) {
    publish(broker, &format!("spBv1.0/g/{topic}"), &payload(metrics));
}

fn follow(broker: &Mosquitto, flags: &str) -> Running {
    call(broker.port(), &format!("rungmq sub --sparkplug {flags}")).subscribed(broker)
}

fn lines(ended: Ended) -> Vec<Json> {
    ended.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One key of the first metric of each line.
fn firsts(lines: &[Json], key: &str) -> Json {
    lines.iter().map(|line| line["metrics"][0][key].clone()).collect()
}

#[test]
fn a_birth_gives_data_its_names_and_types_in_both_versions() {
    let (broker, mut room) = (broker(), [0; 8]);
    let mut array = ArrayWriter::new(&mut room, DataType::Int16Array).unwrap();
    array.push(-2_i16).unwrap().push(3_i16).unwrap();
    let array = array.finish();
    // A line has its topic anyway, so -v changes nothing.
    let subs = VERSIONS.map(|version| follow(&broker, &format!("-C 4 -v -V {version}")));
    let null = Datum::null(DataType::Int16Array);
    send(&broker, "NBIRTH/n", &[born("trim", 1, 0_i8), born("a\"\nb", 2, null)]);
    let by_name = Metric::new("trim", Datum::from(-6_i8).untyped());
    send(&broker, "NDATA/n", &[data(1, -5_i8), data(2, array), by_name]);
    send(&broker, "NCMD/n", &[data(1, -7_i8)]);
    publish(&broker, "spBv1.0/STATE/scada", br#"{"online": true, "timestamp": 9}"#);
    for sub in subs {
        assert_eq!(sub.errors(), "");
        let lines = lines(sub.end());
        let metrics = json!([
            {"name": "trim", "type": "Int8", "value": -5, "alias": 1},
            {"name": "a\"\nb", "type": "Int16Array", "value": [-2, 3], "alias": 2},
            {"name": "trim", "type": "Int8", "value": -6},
        ]);
        let topic = "spBv1.0/g/NDATA/n";
        assert_eq!(
            lines[1],
            json!({"topic": topic, "seq": 7, "timestamp": 1000, "metrics": metrics})
        );
        assert_eq!(firsts(&lines, "value"), json!([0, -5, -7, null]));
        let topic = "spBv1.0/STATE/scada";
        let state =
            json!({"topic": topic, "seq": null, "timestamp": 9, "metrics": [], "online": true});
        assert_eq!(lines[3], state);
    }
}

#[test]
fn a_birth_gives_the_members_of_a_template_their_types() {
    let (broker, mut room) = (broker(), [0; 64]);
    let sub = follow(&broker, "-C 2");
    let mut motor = TemplateWriter::instance(&mut room, "Motor", "");
    motor.member(&Metric::new("rpm", 0_i16)).unwrap();
    send(&broker, "NBIRTH/n", &[born("motor", 1, motor.finish().unwrap())]);
    // Our writer gives each member its type. This one is "rpm", with 65,535 in its int_value.
    let motor = Datum::new(DataType::Template, b"\x12\x09\x0A\x03rpm\x50\xFF\xFF\x03").unwrap();
    send(&broker, "NDATA/n", &[data(1, motor)]);
    let members = &firsts(&lines(sub.end()), "value")[1]["metrics"];
    assert_eq!(members, &json!([{"name": "rpm", "type": "Int16", "value": -1}]));
}

#[test]
fn an_alias_belongs_to_one_node_or_device_until_its_next_birth() {
    let broker = broker();
    let hidden = "-T spBv1.0/g/NBIRTH/# -T spBv1.0/g/DBIRTH/# -T $sparkplug/#";
    let sub = follow(&broker, &format!("-C 8 -t spBv1.0/# -t $sparkplug/# {hidden}"));
    let report = |topic| send(&broker, topic, &[data(1, true)]);
    for (topic, name) in [("NBIRTH/n", "own"), ("DBIRTH/n/d", "device's"), ("NBIRTH/m", "other")] {
        send(&broker, topic, &[born(name, 1, false)]);
    }
    // A broker's copy of a node's birth may come after those of its devices.
    let copy = payload(&[born("own", 1, false)]);
    publish(&broker, "$sparkplug/certificates/spBv1.0/g/NBIRTH/n", &copy);
    ["NDATA/n", "DDATA/n/d", "NDATA/m", "DDATA/n/e"].into_iter().for_each(report);
    send(&broker, "NBIRTH/n", &[born("new", 1, false)]);
    ["NDATA/n", "DDATA/n/d", "NDATA/m"].into_iter().for_each(report);
    publish(&broker, "spBv1.0/g/NBIRTH/m", b"\x12\x7F");
    report("NDATA/m");
    let names = json!(["own", "device's", "other", null, "new", null, "other", null]);
    assert_eq!(firsts(&lines(sub.end()), "name"), names);
}

#[test]
fn what_no_birth_explains_is_said_and_never_guessed() {
    let broker = broker();
    let sub = follow(&broker, "-C 3");
    let twice = [born("a", 3, 0.5), born("b", 3, 0.5)];
    send(&broker, "NBIRTH/n", &[born("small", 1, 0_u8), twice[0], twice[1]]);
    let nameless = Metric::new("", true);
    let stranger = Metric::new("x", Datum::from(&b"\xFF"[..]).untyped());
    let wrong = [data(1, 256_u16), born("", 1, "high")];
    let metrics = [data(9, -1_i32), born("", 9, -1_i32), data(3, 1.5), stranger, nameless];
    send(&broker, "NDATA/n", &[&metrics[..], &wrong].concat());
    send(&broker, "NDATA/n", &metrics);
    let ended = sub.end();
    ended.says(0, &["no birth has explained the data of \"g/n\"", "--rebirth"]);
    assert_eq!(ended.errors.lines().count(), 1);
    let expected = json!([
        {"name": null, "type": null, "value": null, "raw": u32::MAX, "alias": 9, "error": NO_ALIAS},
        {"name": null, "type": "Int32", "value": -1, "alias": 9, "error": NO_ALIAS},
        {"name": null, "type": null, "value": 1.5, "alias": 3, "error": NO_ALIAS},
        {"name": "x", "type": null, "value": null, "raw": "/w==", "error": "no birth has given its type"},
        {"name": null, "type": "Boolean", "value": true, "error": "it has neither a name nor an alias"},
        {"name": "small", "type": "UInt8", "value": null, "raw": 256, "alias": 1,
            "error": "its value is out of range for the type in its birth"},
        {"name": "small", "type": "UInt8", "value": null, "raw": "high", "alias": 1,
            "error": "its value is not of the type in its birth"},
    ]);
    let lines = lines(ended);
    assert_eq!(lines[1]["metrics"], expected);
    assert_eq!(lines[2]["topic"], "spBv1.0/g/NDATA/n", "it published something");
}

#[test]
fn a_message_that_cannot_be_decoded_is_one_line_and_the_stream_goes_on() {
    let broker = broker();
    let sub = follow(&broker, "-t # -C 6");
    // The second metric is a String that is not UTF-8.
    let half = [&payload(&[born("a", 1, true)])[..], b"\x12\x05\x20\x0C\x7A\x01\xFF"].concat();
    let cases: [(&str, &[u8], &str); 5] = [
        ("spBv1.0/g/NDATA/n", b"71\n", "it is not a well-formed Sparkplug B payload"),
        ("spBv1.0/g/NDATA/n", &half, "it is not a well-formed Sparkplug B payload"),
        ("tank/level", b"71\n", "its topic is not one of Sparkplug B 3.0"),
        ("spBv1.0/STATE/h", b"ONLINE", "a STATE message lacks its online flag or its timestamp"),
        ("spBv1.0/g/NDATA/n", &vec![0; (32 << 20) + 1], "it is larger than 32 MiB"),
    ];
    cases.iter().for_each(|(topic, bytes, _)| publish(&broker, topic, bytes));
    send(&broker, "NDATA/n", &[Metric::new("fine", true)]);
    let ended = sub.end();
    ended.says(0, &cases.map(|(_, _, cause)| cause));
    let lines = lines(ended);
    for (line, (topic, _, cause)) in lines.iter().zip(cases) {
        assert_eq!([&line["topic"], &line["error"]], [topic, cause]);
        assert_eq!(line["metrics"], json!([]));
    }
    assert_eq!(lines[2]["payload"], "NzEK");
    assert_eq!(lines[5]["metrics"][0]["name"], "fine");
}

#[test]
fn a_birth_larger_than_the_receive_buffer_is_printed_and_learned() {
    let broker = broker();
    let sub = follow(&broker, "-C 2");
    let names = Vec::from_iter((0..10_000).map(|number| format!("line/station {number}/heat")));
    let birth = Vec::from_iter(names.iter().zip(0..).map(|(name, alias)| born(name, alias, 0.5)));
    assert!(payload(&birth).len() > 256 << 10);
    send(&broker, "NBIRTH/n", &birth);
    send(&broker, "NDATA/n", &[data(9999, 1.5)]);
    let lines = lines(sub.end());
    assert_eq!(lines[0]["metrics"].as_array().unwrap().len(), 10_000);
    assert_eq!(firsts(&lines, "name"), json!([names[0], names[9999]]));
}

#[test]
fn past_its_budget_it_forgets_the_quietest_nodes() {
    let (broker, long) = (broker(), "x".repeat(4 << 20));
    let sub = follow(&broker, "-C 4 -T spBv1.0/g/NBIRTH/#");
    let report = |node| send(&broker, &format!("NDATA/{node}"), &[data(1, true)]);
    for node in 0..8 {
        send(&broker, &format!("NBIRTH/{node}"), &[born("on", 1, false), born(&long, 2, false)]);
        if node == 6 {
            report(0);
        }
    }
    [0, 1, 7].into_iter().for_each(report);
    let ended = sub.end();
    ended.says(0, &["the births fill 64 MiB, so the quietest nodes are forgotten (3)"]);
    assert_eq!(firsts(&lines(ended), "name"), json!(["on", "on", null, "on"]));
}

#[test]
fn after_an_outage_no_alias_is_trusted() {
    let mut broker = broker();
    let sub = follow(&broker, "-C 2");
    send(&broker, "NBIRTH/n", &[born("on", 1, false)]);
    sub.wait_for_output("\n");
    broker.restart();
    broker.wait_for_log("spBv1.0/#");
    send(&broker, "NDATA/n", &[data(1, true)]);
    let ended = sub.end();
    ended.says(0, &["births may have been missed"]);
    assert_eq!(firsts(&lines(ended), "error"), json!([null, NO_ALIAS]));
}

#[test]
fn a_retained_birth_is_marked_and_used_unless_it_is_left_out() {
    let broker = broker();
    publish(&broker, "spBv1.0/g/NBIRTH/n -r", &payload(&[born("on", 1, false)]));
    let subs = ["-C 2", "-C 1 -R"].map(|flags| follow(&broker, flags));
    send(&broker, "NDATA/n", &[data(1, true)]);
    let [with, without] = subs.map(|sub| lines(sub.end()));
    assert_eq!((firsts(&with, "name"), &with[0]["retained"]), (json!(["on", "on"]), &json!(true)));
    assert_eq!(firsts(&without, "error"), json!([NO_ALIAS]));
}

#[test]
fn when_told_to_it_asks_each_node_for_a_rebirth_but_not_at_each_message() {
    let broker = broker();
    let sub = follow(&broker, "--rebirth");
    // With -l, the same data three times at once.
    let burst = [&payload(&[data(1, true)])[..], b"\n"].concat().repeat(3);
    call(broker.port(), "rungmq pub -l -q 1 -t spBv1.0/g/DDATA/n/d").run_on(burst).succeeds();
    send(&broker, "NCMD/other", &[data(1, true)]);
    send(&broker, "NDATA/m", &[data(1, true)]);
    until("the second request", || String::from_utf8_lossy(&sub.output()).contains("NCMD/m\""));
    let ended = sub.stop(Signal::INT);
    ended.says(0, &["\"g/n\"; asking it for a rebirth"]);
    let mut lines = lines(ended);
    assert_eq!(lines.iter().filter(|line| line["metrics"][0]["error"] == NO_ALIAS).count(), 5);
    lines.retain(|line| line["metrics"][0]["name"] == "Node Control/Rebirth");
    let topics = Vec::from_iter(lines.iter().map(|line| &line["topic"]));
    assert_eq!(topics, ["spBv1.0/g/NCMD/n", "spBv1.0/g/NCMD/m"]);
    assert_eq!(firsts(&lines, "value"), json!([true, true]));
    assert!(lines[0]["seq"].is_null() && lines[0]["timestamp"].as_u64() > Some(1 << 40));
}

#[test]
fn flags_that_contradict_it_are_refused() {
    let broker = broker();
    let run = |flags| call(broker.port(), &format!("rungmq sub {flags}")).run();
    run("--sparkplug -N").says(2, &["--sparkplug", "cannot be used with", "--no-newline"]);
    run("--rebirth -t t").says(2, &["--sparkplug"]);
    run("-C 1").says(2, &["--topic"]);
    run("--sparkplug -E").succeeds();
}
