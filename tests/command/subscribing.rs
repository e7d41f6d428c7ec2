//! `rungmq sub`, fed by mosquitto_pub.

use std::fs::{self, File};
use std::time::Duration;
use std::{io, thread};

use rustix::process::Signal;

use crate::peers::scripted;
use crate::rig::{VERSIONS, broker, call, file_of, noise, numbered, until};

const PUBACK: u8 = 0x40;
const DISCONNECT: u8 = 0xE0;

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn it_prints_what_mosquitto_sub_prints() {
    let broker = broker();
    call(broker.port(), "mosquitto_pub -t a/old -m stale -r -q 1").run().succeeds();
    for flags in ["-C 4", "-C 4 -v", "-C 4 -N", "-C 4 -v -N", "-C 3 -R -V 5", "-C 3 -v -T b"] {
        let subscribers = ["mosquitto_sub", "rungmq sub"].map(|program| {
            call(broker.port(), &format!("{program} -t a/# -t b {flags}")).subscribed(&broker)
        });
        for message in ["-t a/1 -m é", "-t b -m two", "-t a/2 -n"] {
            call(broker.port(), &format!("mosquitto_pub -q 1 {message}")).run().succeeds();
        }
        let [theirs, ours] = subscribers.map(|subscriber| subscriber.end().text());
        assert_eq!(ours, theirs, "{flags}");
    }
}

#[test]
fn a_burst_arrives_once_and_in_order_in_both_versions_at_each_qos() {
    let broker = broker();
    for (version, qos) in VERSIONS.into_iter().flat_map(|v| [(v, 0), (v, 1), (v, 2)]) {
        let line = format!("rungmq sub -t t -C 800 -V {version} -q {qos}");
        let sub = call(broker.port(), &line).subscribed(&broker);
        call(broker.port(), "mosquitto_pub -t t -l -q 2").run_on(numbered(800)).succeeds();
        assert!(sub.end().text() == numbered(800), "{line}");
    }
}

#[test]
fn a_large_payload_is_printed_exactly_in_little_memory() {
    let (broker, payload) = (broker(), noise(50_000_000));
    let sub = call(broker.port(), "rungmq sub -t t -q 1 -v").subscribed(&broker);
    let file = file_of(&payload);
    call(broker.port(), "mosquitto_pub -t t -q 1").flag("-f", file.path()).run().succeeds();
    call(broker.port(), "mosquitto_pub -t t -m end").run().succeeds();
    sub.wait_for_output("t end\n");
    let peak_kb = sub.status("VmHWM:");
    assert!(sub.stop(Signal::INT).bytes() == [b"t ", &payload[..], b"\nt end\n"].concat());
    assert!(peak_kb < 24_000, "{peak_kb} kB for a payload of 50 MB");
}

#[test]
fn a_count_acknowledges_no_message_beyond_it() {
    let (port, script) = scripted(|mut link| {
        link.grant(&[1]);
        link.send(&[
            (0x32, b"\0\x01t\0\x01a"),
            (0x32, b"\0\x01t\0\x02b"),
            (0x32, b"\0\x01t\0\x03c"),
        ]);
        link.rest()
    });
    assert_eq!(call(port, "rungmq sub -t t -q 1 -C 2").run().text(), "a\nb\n");
    assert_eq!(script.join().unwrap(), [PUBACK, 2, 0, 1, PUBACK, 2, 0, 2, DISCONNECT, 0]);
}

#[test]
fn a_session_keeps_what_could_not_be_printed() {
    let broker = broker();
    let sub = |flags| call(broker.port(), &format!("rungmq sub -t t -q 1 -c -i keeper {flags}"));
    sub("-E").run().succeeds();
    call(broker.port(), "mosquitto_pub -t t -l -q 1").run_on(numbered(5)).succeeds();

    let full = File::options().write(true).open("/dev/full").unwrap();
    sub("").stdout(full).run().says(1, &["cannot write to standard output", "No space left"]);
    sub("").stdout(closed_pipe()).run().succeeds();
    assert_eq!(sub("-C 2").run().text(), "1\n2\n");
    assert_eq!(sub("-C 3").run().text(), "3\n4\n5\n");
}

#[test]
fn a_closed_output_ends_it_with_a_disconnect() {
    let mut broker = broker();
    call(broker.port(), "mosquitto_pub -t t -m x -r -q 1").run().succeeds();
    call(broker.port(), "rungmq sub -t t -i piped").stdout(closed_pipe()).run().succeeds();
    broker.wait_for_log("Client piped disconnected.");
}

#[test]
fn a_filter_can_be_removed_from_a_session() {
    let broker = broker();
    let sub = |flags| call(broker.port(), &format!("rungmq sub -q 1 -c -i keeper {flags}")).run();
    sub("-t a -t b -E").succeeds();
    sub("-t b -U a -E").succeeds();
    for topic in ["a", "b"] {
        call(broker.port(), &format!("mosquitto_pub -t {topic} -m x -q 1")).run().succeeds();
    }
    assert_eq!(sub("-t b -v -C 1").text(), "b x\n");
}

#[test]
fn a_timeout_has_the_exit_code_of_mosquitto_sub() {
    let broker = broker();
    let theirs = call(broker.port(), "mosquitto_sub -t t -W 2").subscribed(&broker);
    let ours = call(broker.port(), "rungmq sub -t t -W 1").run();
    ours.says(theirs.end().code.unwrap(), &["timed out"]);
}

#[test]
fn each_refused_filter_is_named_and_it_fails_only_if_all_are() {
    let (port, _) = scripted(|mut link| {
        link.grant(&[0x80, 0]);
        link.send(&[(0x30, b"\0\x03b\nchello")]);
        link.rest()
    });
    let ended = call(port, "rungmq sub -t a -t # -q 1 -C 1 -v").run();
    ended.says(0, &["refused \"a\"", "\"#\" is granted only QoS 0"]);
    assert_eq!(ended.text(), "b\\nc hello\n");

    let (port, _) = scripted(|mut link| (link.grant(&[0x80, 0x80]), link.rest()));
    let ended = call(port, "rungmq sub -t a -t b").run();
    ended.says(1, &["refused \"a\"", "refused \"b\"", "every subscription failed"]);
}

#[test]
fn a_signal_discards_the_will_and_a_crash_fires_it() {
    let broker = broker();
    let watcher =
        call(broker.port(), "mosquitto_sub -t gone -C 1 -q 2 -F %q%p").subscribed(&broker);
    for (signal, code) in [(Signal::INT, Some(0)), (Signal::TERM, Some(0)), (Signal::KILL, None)] {
        let sub = call(broker.port(), "rungmq sub -t t --will-topic gone --will-qos 1");
        let sub = sub.flag("--will-payload", format!("-{}", signal.as_raw())).subscribed(&broker);
        assert_eq!(sub.stop(signal).code, code);
    }
    assert_eq!(watcher.end().text(), "1-9\n");
}

#[test]
fn neither_command_wakes_while_it_is_idle() {
    let broker = broker();
    let sub = call(broker.port(), "rungmq sub -t t").subscribed(&broker);
    let mut publisher = call(broker.port(), "rungmq pub -t t -l").start();
    publisher.write("ready\n");
    sub.wait_for_output("ready\n");
    let activity = || {
        [&sub, &publisher].map(|process| {
            let stat = fs::read_to_string(format!("/proc/{}/stat", process.child.id())).unwrap();
            let ticks: u64 =
                stat.split(' ').skip(13).take(2).map(|n| n.parse::<u64>().unwrap()).sum();
            ticks + process.status("voluntary_ctxt_switches:")
        })
    };
    until("both to lie still", || {
        let before = activity();
        thread::sleep(Duration::from_millis(500));
        activity() == before
    });
}
