//! `mosquitto_pub` and `mosquitto_sub` on our broker.

use rustix::process::Signal;

use crate::rig::*;
use crate::support::daemon::Daemon;

/// Starts a `mosquitto_sub`, and waits until a retained message shows that it has subscribed.
fn subscriber(broker: &Daemon, flags: &str) -> Running {
    call(broker.port(), "mosquitto_pub -t ready -m ready -r -q 1").run().succeeds();
    let running = call(broker.port(), &format!("mosquitto_sub -t ready {flags}")).start();
    until("a subscription", || running.output().windows(5).any(|word| word == b"ready"));
    running
}

#[test]
fn each_qos_passes_in_order_within_and_between_the_versions() {
    let broker = Daemon::start();
    for qos in 0..3 {
        let subscribers = VERSIONS.map(|it| subscriber(&broker, &format!("-V {it} -t a -q {qos}")));
        let mut expected = "ready\n".to_owned();
        for version in VERSIONS {
            let publish = format!("mosquitto_pub -V {version} -t a -q {qos} -l");
            call(broker.port(), &publish).run_on(numbered(50)).succeeds();
            expected += &numbered(50);
            subscribers.iter().for_each(|running| running.wait_for_output(&expected));
        }
    }
}

#[test]
fn a_large_retained_message_is_replayed_and_can_be_cleared() {
    let (broker, payload) = (Daemon::start(), noise(700_000));
    let (port, file) = (broker.port(), file_of(&payload));
    for version in VERSIONS {
        let run = |line: &str| call(port, &format!("{line} -V {version} -t a"));
        run("mosquitto_pub -r -q 2").flag("-f", file.path()).run().succeeds();
        assert!(run("mosquitto_sub -C 1 -N -q 1").run().bytes() == payload);
        run("mosquitto_pub -r -q 1 -n").run().succeeds();
        let late = subscriber(&broker, &format!("-V {version} -t a -C 2"));
        run("mosquitto_pub -m live").run().succeeds();
        assert_eq!(late.end().text(), "ready\nlive\n");
    }
}

#[test]
fn a_client_that_is_killed_leaves_its_will_and_one_that_disconnects_does_not() {
    let broker = Daemon::start();
    for version in VERSIONS {
        let panel = subscriber(&broker, "-t gone -q 2 -F %p/%q");
        let will = format!("-V {version} --will-topic gone --will-qos 2 --will-payload");
        assert_eq!(subscriber(&broker, &format!("-C 1 {will} left")).end().text(), "ready\n");
        assert_eq!(subscriber(&broker, &format!("{will} killed")).stop(Signal::KILL).code, None);
        panel.wait_for_output("killed/2\n");
        assert_eq!(panel.output(), b"ready/1\nready/1\nready/1\nkilled/2\n");
    }
}

#[test]
fn a_persistent_session_keeps_what_comes_while_its_client_is_away() {
    let broker = Daemon::start();
    for version in VERSIONS {
        let session = format!("mosquitto_sub -V {version} -c -i panel{version} -q 2");
        call(broker.port(), &format!("{session} -t a -E")).run().succeeds();
        for qos in [1, 2] {
            let publish = format!("mosquitto_pub -V {version} -t a -q {qos} -m {qos}");
            call(broker.port(), &publish).run().succeeds();
        }
        let resumed = call(broker.port(), &format!("{session} -t other -C 2")).run();
        assert_eq!(resumed.text(), "1\n2\n");
    }
}
