//! Links that drop and brokers that restart.

use std::collections::HashSet;

use rustix::process::Signal;

use crate::peers::{Cut, faulty_link, scripted};
use crate::rig::{self, VERSIONS, broker, call, file_of, noise, numbered};
use crate::support::mosquitto::Mosquitto;

/// Publishes 2,000 lines over a link that drops, and gives what a subscriber saw.
fn publish_through_a_cut(broker: &Mosquitto, flags: &str) -> (rig::Ended, Vec<usize>) {
    let sub = call(broker.port(), "mosquitto_sub -t t").subscribed(broker);
    let port = faulty_link(broker.port(), Cut::ToBroker(5003));
    let ended = call(port, &format!("rungmq pub -t t -l {flags}")).run_on(numbered(2000));
    sub.wait_for_output("\n2000\n");
    let lines = String::from_utf8(sub.output()).unwrap();
    (ended, lines.lines().map(|line| line.parse().unwrap()).collect())
}

#[test]
fn at_qos_1_lost_lines_are_sent_again_before_later_ones() {
    for version in VERSIONS {
        let (ended, mut seen) = publish_through_a_cut(&broker(), &format!("-q 1 -V {version}"));
        ended.says(0, &["trying again", "connected again"]);
        let mut distinct = HashSet::new();
        seen.retain(|&number| distinct.insert(number));
        assert_eq!(seen, Vec::from_iter(1..=2000));
    }
}

#[test]
fn at_qos_2_lines_in_doubt_are_named_and_never_doubled() {
    for version in VERSIONS {
        let (ended, seen) = publish_through_a_cut(&broker(), &format!("-q 2 -V {version}"));
        ended.says(1, &["it may have arrived", "with -c and -i"]);
        assert!(seen.is_sorted_by(|a, b| a < b));
        let (report, _) = ended.errors.lines().find_map(|line| line.split_once(" failed")).unwrap();
        let named: Vec<usize> = report.split(' ').filter_map(|word| word.parse().ok()).collect();
        let named = named[0]..=named[named.len() - 1];
        assert!((1..=2000).all(|number| seen.contains(&number) || named.contains(&number)));
    }
}

#[test]
fn at_qos_2_a_kept_session_loses_and_doubles_nothing() {
    for version in VERSIONS {
        let flags = format!("-q 2 -c -i kept -V {version}");
        let (ended, seen) = publish_through_a_cut(&broker(), &flags);
        ended.says(0, &["in the same session"]);
        assert_eq!(seen, Vec::from_iter(1..=2000));
    }
}

#[test]
fn a_file_that_is_cut_off_is_sent_again_from_its_start() {
    let (broker, payload) = (broker(), noise(3_000_000));
    let sub = call(broker.port(), "mosquitto_sub -t t -C 1 -N").subscribed(&broker);
    let (port, file) = (faulty_link(broker.port(), Cut::ToBroker(1_000_000)), file_of(&payload));
    call(port, "rungmq pub -t t -q 1").flag("-f", file.path()).run().says(0, &["connected again"]);
    assert!(sub.end().bytes() == payload);
}

#[test]
fn a_message_that_is_cut_off_is_printed_once_and_whole() {
    let (broker, payload) = (broker(), noise(3_000_000));
    let port = faulty_link(broker.port(), Cut::FromBroker(1_000_000));
    let sub = call(port, "rungmq sub -t t -q 1 -c -i kept -C 1 -N").subscribed(&broker);
    call(broker.port(), "mosquitto_pub -t t -q 1 -s").run_on(&payload).succeeds();
    let ended = sub.end();
    ended.says(0, &["connected again"]);
    assert!(ended.output == payload);
}

#[test]
fn both_commands_carry_on_after_the_broker_restarts() {
    let mut broker = broker();
    let sub = call(broker.port(), "rungmq sub -t t -q 1 -C 2").subscribed(&broker);
    let mut publisher = call(broker.port(), "rungmq pub -t t -l -q 2 -r -d").start();
    publisher.write("before\n");
    publisher.wait_for_error("Acknowledged");
    sub.wait_for_output("before\n");

    broker.kill();
    publisher.wait_for_error("trying again");
    publisher.write("during\n");
    broker.restart();
    publisher.end().says(0, &["connected again, in a new session"]);
    assert_eq!(sub.end().text(), "before\nduring\n");
}

#[test]
fn at_qos_0_a_lost_link_is_pointed_out() {
    let mut broker = broker();
    let mut publisher = call(broker.port(), "rungmq pub -t t -l -d").start();
    publisher.write("1\n");
    publisher.wait_for_error("Sent");
    broker.kill();
    publisher.wait_for_error("may be lost, as QoS 0 allows");
    publisher.stop(Signal::INT).says(130, &["interrupted"]);
}

#[test]
fn unconfirmed_lines_are_named_when_the_time_is_up() {
    let (port, _) = scripted(|mut link| {
        link.accept();
        link.rest()
    });
    let ended = call(port, "rungmq pub -t t -l -q 1 -W 2").run_on(numbered(3));
    ended.says(27, &["lines 1 to 3 failed", "unconfirmed", "timed out"]);
}
