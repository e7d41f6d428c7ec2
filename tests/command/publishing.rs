//! `rungmq pub`, as mosquitto_sub sees it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::thread;
use std::time::Duration;

use rustix::process::Signal;

use crate::peers::scripted;
use crate::rig::{self, VERSIONS, broker, call, file_of, noise, numbered, until};
use crate::support::mosquitto::Mosquitto;

const LARGEST_PACKET: u64 = 268_435_455;

#[test]
fn lines_arrive_once_and_in_order_in_both_versions_at_each_qos() {
    let broker = broker();
    for (version, qos) in VERSIONS.into_iter().flat_map(|v| [(v, 0), (v, 1), (v, 2)]) {
        let sub = call(broker.port(), "mosquitto_sub -t t -C 1500").subscribed(&broker);
        let line = format!("rungmq pub -t t -l -V {version} -q {qos}");
        call(broker.port(), &line).run_on(numbered(1500)).succeeds();
        assert!(sub.end().text() == numbered(1500), "{line}");
    }
}

#[test]
fn a_message_may_start_with_a_dash_be_binary_or_be_empty() {
    let broker = broker();
    let sub = call(broker.port(), "mosquitto_sub -t t -C 4 -F %l:%x").subscribed(&broker);
    for message in [&b"-5"[..], b"--help", b"\xff\xfe"] {
        let call = call(broker.port(), "rungmq pub -t t -q 1");
        call.flag("-m", OsStr::from_bytes(message)).run().succeeds();
    }
    call(broker.port(), "rungmq pub -t t -q 1 -n").run().succeeds();
    assert_eq!(sub.end().text(), "2:2d35\n6:2d2d68656c70\n2:fffe\n0:\n");
}

#[test]
fn empty_long_and_unfinished_lines_are_messages_too() {
    let broker = broker();
    let lengths = [0, 1, 0, 0, 65_535, 65_536, 65_537, 0, 3_000_000, 7];
    let input = lengths.map(|len| "x".repeat(len)).join("\n");
    let sub = call(broker.port(), "mosquitto_sub -t t -C 10 -F %l").subscribed(&broker);
    call(broker.port(), "rungmq pub -t t -l -q 1").run_on(input).succeeds();
    assert_eq!(sub.end().text(), lengths.map(|len| format!("{len}\n")).concat());
}

#[test]
fn a_carriage_return_or_byte_order_mark_is_sent_and_pointed_out() {
    let broker = broker();
    let sub = call(broker.port(), "mosquitto_sub -t t -C 4").subscribed(&broker);
    let publish = |input| call(broker.port(), "rungmq pub -t t -l -q 1").run_on(input);
    publish("a\nb\r\n").says(0, &["line 2 ends in a carriage return"]);
    publish("\u{feff}c\nd\n").says(0, &["line 1 starts with a byte order mark"]);
    assert_eq!(sub.end().text(), "a\nb\r\n\u{feff}c\nd\n");
}

#[test]
fn a_million_lines_wait_in_the_pipe_for_a_broker_that_is_slow_to_read() {
    let (port, script) = scripted(|mut link| {
        link.accept();
        thread::sleep(Duration::from_millis(500));
        link.rest()
    });
    let mut publisher = call(port, "rungmq pub -t t -l").start();
    publisher.write(format!("{:63}\n", "reading").repeat(1_000_000));
    let peak_kb = publisher.status("VmHWM:");
    publisher.end().succeeds();
    assert!(peak_kb < 24_000, "{peak_kb} kB for 64 MB of input");
    let packet = format!("\x30\x42\0\x01t{:63}", "reading");
    assert!(script.join().unwrap() == [packet.repeat(1_000_000).as_bytes(), b"\xE0\0"].concat());
}

#[test]
fn a_file_that_shrinks_on_the_way_fails_and_is_not_sent_short() {
    let file = file_of(b"");
    file.as_file().set_len(100_000_000).unwrap();
    let same_file = file.reopen().unwrap();
    let (port, script) = scripted(move |mut link| {
        link.accept();
        link.wait_for_input();
        same_file.set_len(0).unwrap();
        link.rest().len()
    });
    let ended = call(port, "rungmq pub -t t -q 1").flag("-f", file.path()).run();
    ended.says(1, &["the message failed", "its file shrank"]);
    assert!(script.join().unwrap() < 100_000_000);
}

#[test]
fn a_slow_input_is_sent_line_by_line_and_the_connection_is_kept_alive() {
    let mut broker = rig::options().line("log_type debug").start();
    let sub = call(broker.port(), "mosquitto_sub -t t").subscribed(&broker);
    let mut publisher = call(broker.port(), "rungmq pub -t t -l -k 1 -i slow").start();
    publisher.write("first\nsec");
    sub.wait_for_output("first\n");
    broker.wait_for_log("Received PINGREQ from slow");
    publisher.write("ond\n");
    sub.wait_for_output("first\nsecond\n");
    publisher.end().succeeds();
    broker.wait_for_log("Received DISCONNECT from slow");
}

#[test]
fn a_file_a_pipe_and_standard_input_arrive_byte_for_byte() {
    let broker = broker();
    for len in [100, 3_000_000] {
        let (payload, file) = (noise(len), file_of(&noise(len)));
        let sub = call(broker.port(), "mosquitto_sub -t t -C 3 -N").subscribed(&broker);
        call(broker.port(), "rungmq pub -t t -q 2").flag("-f", file.path()).run().succeeds();
        call(broker.port(), "rungmq pub -t t -q 1 -f /dev/stdin").run_on(&payload).succeeds();
        call(broker.port(), "rungmq pub -t t -s -V 5").run_on(&payload).succeeds();
        assert!(sub.end().bytes() == payload.repeat(3));
    }
}

#[test]
fn the_largest_file_is_streamed_and_one_byte_more_is_refused() {
    let (broker, file) = (broker(), file_of(b""));
    let publish = |len| {
        file.as_file().set_len(len).unwrap();
        // The limit on data makes it impossible to load the file.
        let line = format!("prlimit --data=50000000 {} pub -t t -q 1", rig::RUNGMQ);
        call(broker.port(), &line).flag("-f", file.path()).run()
    };
    let largest = LARGEST_PACKET - 5;
    publish(largest).succeeds();
    publish(largest + 1).says(1, &["the message failed", "larger than"]);
    publish(5 << 30).says(1, &["larger than the 268,435,455 bytes"]);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let broker = broker();
    call(broker.port(), "rungmq pub -t t -f /no/such").run().says(1, &["\"/no/such\"", "No such"]);
    call(broker.port(), "rungmq pub -t t -f /").run().says(1, &["is a folder"]);
    let mut spooler = call(broker.port(), "rungmq pub -t t -s").env("TMPDIR", "/no/such").start();
    spooler.write(noise(70_000));
    spooler.end().says(1, &["set TMPDIR"]);
}

#[test]
fn retain_and_properties_reach_a_later_subscriber() {
    let broker = broker();
    let line = "rungmq pub -t t -m hi -r -q 1 -D publish user-property offset -3 \
        -D PUBLISH content-type text/plain -D publish response-topic back";
    call(broker.port(), line).run().succeeds();
    let sub = call(broker.port(), "mosquitto_sub -V 5 -t t -C 1").flag("-F", "%r %P %C %R %p");
    assert_eq!(sub.run().text(), "1 offset:-3 text/plain back hi\n");
}

#[test]
fn refused_lines_are_named_with_the_reason() {
    let acl = file_of(b"topic readwrite open\n");
    let broker = Mosquitto::options().line(&format!("acl_file {}", acl.path().display())).start();
    let ended = call(broker.port(), "rungmq pub -t shut -l -q 1 -V 5").run_on(numbered(50));
    ended.says(1, &["lines 1 to 50 failed", "not authorized (0x87)", "50 of 50 lines failed"]);
}

#[test]
fn a_line_that_the_broker_will_not_take_fails_alone() {
    for version in VERSIONS {
        let broker = rig::options().line("max_packet_size 200").start();
        let sub = call(broker.port(), "mosquitto_sub -t t").subscribed(&broker);
        let line = format!("rungmq pub -t t -l -q 1 -V {version}");
        let ended = call(broker.port(), &line).run_on(format!("a\n{:300}\nb\n", ""));
        ended.says(1, &["line 2 failed", "large", "1 of 3 lines failed"]);
        sub.wait_for_output("a\nb\n");
    }
}

#[test]
fn a_signal_ends_it_with_a_disconnect() {
    let mut broker = broker();
    let sub = call(broker.port(), "mosquitto_sub -t t").subscribed(&broker);
    let mut publisher = call(broker.port(), "rungmq pub -t t -l -q 1 -i stopped").start();
    publisher.write("one\n");
    until("the line", || sub.output() == b"one\n");
    publisher.stop(Signal::TERM).says(143, &["interrupted"]);
    broker.wait_for_log("Client stopped disconnected.");
}
