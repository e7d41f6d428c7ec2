//! The flags that both commands share, and a first attempt that fails.

use crate::peers::scripted;
use crate::rig::{self, VERSIONS, broker, call, until};
use crate::support::certificates::Certificates;
use crate::support::port::ReservedPort;

const COMMANDS: [&str; 2] = ["rungmq pub -t t -m x -q 1", "rungmq sub -t t -E"];

#[test]
fn a_wrong_port_fails_at_once() {
    let port = ReservedPort::new();
    for command in COMMANDS {
        let texts = [&port.number().to_string(), "nothing listens", "check -h and -p"];
        call(port.number(), command).run().says(1, &texts);
    }
}

#[test]
fn a_wrong_password_fails_at_once_and_no_password_is_printed() {
    let broker = rig::options().user("ann", "s3cret").start();
    for (command, version) in COMMANDS.into_iter().flat_map(|c| VERSIONS.map(|v| (c, v))) {
        let run = |pw| call(broker.port(), &format!("{command} -V {version} -d -u ann -P {pw}"));
        let (right, wrong) = (run("s3cret").run(), run("-s3cret").run());
        right.says(0, &["Connected"]);
        wrong.says(1, &["not authorized", "check -u and -P"]);
        assert!(!(right.errors + &wrong.errors).contains("s3cret"));
    }
}

#[test]
fn a_password_that_starts_with_a_dash_is_sent_as_it_is() {
    let (port, script) = scripted(|mut link| link.read());
    call(port, "rungmq pub -t t -n -u ann -P --help").run().says(1, &["closed the link"]);
    assert!(script.join().unwrap().ends_with(b"\0\x03ann\0\x06--help"));
}

#[test]
fn text_from_the_broker_is_escaped() {
    let (port, _) = scripted(|mut link| {
        link.read();
        link.send(&[(0x20, b"\0\x8A\x0A\x1F\0\x07a\n\x1b[2Jb")]);
        link.rest()
    });
    let ended = call(port, "rungmq sub -t t -V 5 -d").run();
    ended.says(1, &["banned (0x8A)", r"a\n\u{1b}[2Jb"]);
    assert!(!ended.errors.contains('\x1b'));
}

#[test]
fn the_version_session_and_keep_alive_are_the_ones_that_mosquitto_pub_asks_for() {
    let mut broker = broker();
    let cases = ["", "-V 5", "-V mqttv5 -c", "-V mqttv311 -k 7", "-V 311 --disable-clean-session"];
    for (number, flags) in cases.into_iter().enumerate() {
        let [theirs, ours] = [("mosquitto_pub", "a"), ("rungmq pub", "b")].map(|(program, id)| {
            let line = format!("{program} --topic t --null-message --id {id}{number} {flags}");
            call(broker.port(), &line).run().succeeds();
            let start = format!(" as {id}{number} (");
            broker.wait_for_log(&start);
            broker.log().split_once(&start).unwrap().1.split_once(')').unwrap().0.to_owned()
        });
        assert_eq!(ours, theirs, "{flags}");
    }
}

#[test]
fn a_session_outlives_its_connection_only_if_it_is_given_time_to() {
    let broker = broker();
    for (expiry, expected) in [("0", "new\n"), ("600", "old\n"), ("-1", "old\n")] {
        let line = format!("rungmq sub -t t -q 1 -c -i id{expiry} -x {expiry}");
        call(broker.port(), &format!("{line} -E")).run().succeeds();
        call(broker.port(), "mosquitto_pub -t t -m old -q 1").run().succeeds();
        let sub = call(broker.port(), &format!("{line} -C 1")).start();
        until("a message", || {
            call(broker.port(), "mosquitto_pub -t t -m new -q 1").run().succeeds();
            !sub.output().is_empty()
        });
        assert_eq!(sub.end().text(), expected);
    }
}

#[test]
fn tls_checks_the_broker_and_presents_a_certificate() {
    let (ours, strangers) = (Certificates::new(), Certificates::new());
    let broker = rig::options().tls(&ours).require_client_certificate().start();
    for command in COMMANDS {
        let plain = || call(broker.tls_port(), command);
        let known =
            || plain().flag("--cert", &ours.client_certificate).flag("--key", &ours.client_key);
        known().flag("--cafile", &ours.ca).flag("--tls-alpn", "mqtt").run().succeeds();
        known().env("SSL_CERT_FILE", &ours.ca).flag("--tls", "-d").run().says(0, &["Connected"]);
        known().flag("--cafile", &strangers.ca).run().says(1, &["not trusted", "check --cafile"]);
        known().flag("--cafile", &ours.client_key).run().says(1, &["CA certificate", "client.key"]);
        plain().flag("--cafile", &ours.ca).run().says(1, &["cannot connect"]);
        plain().run().says(1, &["whether it needs TLS"]);
    }
}

#[test]
fn flags_that_cannot_work_are_refused_with_a_remedy() {
    let port = ReservedPort::new();
    for (line, code, text) in [
        ("pub -t t", 2, "--message"),
        ("pub -t t -m x -l", 2, "cannot be used with"),
        ("pub -t a/# -n", 2, "cannot hold + or #"),
        ("sub -t a/#/b", 2, "whole levels"),
        ("pub -t t -n -q 3", 2, "0, 1 or 2"),
        ("pub -t t -n -V 31", 2, "311, 5"),
        ("sub -t t -C 0", 2, "--count"),
        ("sub -t t --will-payload x", 2, "--will-topic"),
        ("sub -t t --cert x", 2, "--key"),
        ("sub -t t -c", 1, "give -i"),
        ("sub -t t -P x", 1, "give -u"),
        ("sub -t t -V 311 -x 5", 1, "use -V 5"),
        ("sub -t t -D publish content-type x", 1, "connect, subscribe, will or disconnect"),
        ("pub -t t -n -D publish topic-alias 1", 1, "choose from content-type"),
        ("pub -t t -n -D publish user-property x", 1, "a name and a value"),
        ("pub -t t -n -D publish content-type a b", 1, "a word too many"),
        ("pub -t t -n -D publish message-expiry-interval soon", 1, "not a whole number"),
        ("pub -t t -n -D will will-delay-interval 5", 1, "give --will-topic"),
    ] {
        call(port.number(), &format!("rungmq {line}")).run().says(code, &[text]);
    }
}
