//! What the daemon still has after a stop or a crash.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::packets::*;
use crate::plant::{self, crash_and_restart};
use crate::support::daemon::Daemon;
use crate::support::mosquitto::program;

#[test]
fn state_of_every_kind_survives_stops_and_crashes() {
    for interruption in [Daemon::restart, crash_and_restart] {
        let mut daemon = plant::started("will_grace_s = 0\nsegment_bytes = 200");
        let _valve = plant::fill(&mut daemon, interruption);
        interruption(&mut daemon);
        plant::verify(&daemon);
    }
}

/// Runs one of mosquitto's clients to its end, and returns what it printed.
fn mosquitto(tool: &str, daemon: &Daemon, arguments: &str, input: &str) -> String {
    let mut command = Command::new(program(tool));
    command.args(["-h", "127.0.0.1", "-p", &daemon.port().to_string()]).args(arguments.split(' '));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{tool} {arguments}: {output:?}\n{}", daemon.log());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn mosquittos_clients_find_their_queues_and_retained_messages_after_a_crash() {
    let mut daemon = plant::started("");
    let sleepers = ["311", "5"].map(|it| format!("-V {it} -i sleeper{it} -c -q 2 -t queued/#"));
    sleepers.iter().for_each(|it| _ = mosquitto("mosquitto_sub", &daemon, &format!("{it} -E"), ""));
    for qos in 0..3 {
        mosquitto("mosquitto_pub", &daemon, &format!("-q {qos} -t kept/{qos} -r -m k{qos}"), "");
        mosquitto("mosquitto_pub", &daemon, &format!("-q {qos} -t queued/{qos} -m q{qos}"), "");
    }
    crash_and_restart(&mut daemon);
    for sleeper in sleepers {
        let arguments = format!("{sleeper} -C 2 -W 60 -F %q:%p");
        assert_eq!(mosquitto("mosquitto_sub", &daemon, &arguments, ""), "1:q1\n2:q2\n");
    }
    let kept = mosquitto("mosquitto_sub", &daemon, "-q 2 -t kept/# -C 3 -W 60 -F %r%q:%p", "");
    let mut kept: Vec<_> = kept.lines().collect();
    kept.sort();
    assert_eq!(kept, ["10:k0", "11:k1", "12:k2"]);
}

#[test]
fn sigterm_fires_no_will_and_that_of_a_client_which_stays_away_fires_after_the_grace() {
    let mut daemon = plant::started("will_grace_s = 3600");
    let mut watcher = Client::connect(&daemon, persistent("watcher"));
    watcher.ask(&subscribe("wills/#", 1, 0), SUBACK);
    let with_will = |topic, connect| Connect { will: Some((topic, 0)), ..connect };
    let _connected = [
        with_will("wills/returns", passing("returns")),
        with_will("wills/resumes", persistent("resumes")),
        with_will("wills/away", passing("away")),
    ]
    .map(|connect| Client::connect(&daemon, connect));
    daemon.restart();
    assert_ne!(watcher.try_next().map_or(0, |packet| packet.kind()), PUBLISH);

    Client::connect(&daemon, passing("returns")).leave();
    Client::connect(&daemon, persistent("resumes")).leave();
    Client::connect(&daemon, persistent("watcher")).ping();

    plant::configure(&daemon, "will_grace_s = 1");
    daemon.restart();
    let mut watcher = Client::connect(&daemon, persistent("watcher"));
    let will = watcher.message();
    assert_eq!((&*will.topic, &*will.payload), ("wills/away", "gone"));
    watcher.send(&ack(PUBACK, will.id));
    watcher.ping();

    plant::configure(&daemon, "will_grace_s = 0");
    daemon.restart();
    Client::connect(&daemon, persistent("watcher")).ping();
}

#[test]
fn a_replay_of_retained_messages_that_a_crash_cut_short_is_finished() {
    let mut daemon = plant::started("[limits]\ncrowded_messages = 2");
    let mut sensor = Client::connect(&daemon, passing("sensor"));
    let mut owed: Vec<_> = (0..10).map(|number| format!("kept/{number}")).collect();
    owed.iter().for_each(|it| _ = sensor.ask(&message(it, "1", 1, 1).retained().bytes(), PUBACK));
    let slow = Connect { receive_maximum: Some(1), ..persistent("panel") };
    Client::connect(&daemon, slow).ask(&subscribe("kept/#", 1, 0), SUBACK);
    crash_and_restart(&mut daemon);

    let mut panel = Client::connect(&daemon, slow);
    while !owed.is_empty() {
        let message = panel.message();
        owed.retain(|topic| *topic != message.topic);
        panel.send(&ack(PUBACK, message.id));
    }
}

#[test]
fn a_replay_that_restarts_cut_short_repeats_no_qos_2_message() {
    let mut daemon = plant::started("[limits]\ncrowded_messages = 2");
    let retain = |daemon: &_, topic: &str, text| {
        let mut sensor = Client::connect(daemon, passing("sensor"));
        sensor.ask(&message(topic, text, 2, 1).retained().bytes(), PUBREC);
    };
    (0..5).for_each(|number| retain(&daemon, &format!("kept/{number}"), "old"));
    let slow = Connect { receive_maximum: Some(1), ..persistent("panel") };
    Client::connect(&daemon, slow).ask(&subscribe("kept/#", 2, 0), SUBACK);
    // It comes live, behind the replay.
    retain(&daemon, "kept/3", "new");

    let mut heard = vec![];
    for _ in 0..5 {
        crash_and_restart(&mut daemon);
        let mut panel = Client::connect(&daemon, slow);
        let mut next = panel.try_next().unwrap();
        if next.kind() == PUBREL {
            panel.send(&ack(PUBCOMP, next.id()));
            next = panel.try_next().unwrap();
        }
        let message = next.publish();
        panel.ask(&ack(PUBREC, message.id), PUBREL);
        heard.push(format!("{} {}", message.topic, message.payload));
    }
    assert_eq!(heard, ["kept/0 old", "kept/1 old", "kept/2 old", "kept/4 old", "kept/3 new"]);
}

#[test]
fn clean_sessions_and_offline_qos_0_messages_are_not_kept() {
    let mut daemon = plant::started("");
    let mut visitor = Client::connect(&daemon, passing("visitor"));
    visitor.ask(&subscribe("office/#", 1, 0), SUBACK);
    let mut historian = Client::connect(&daemon, persistent("historian"));
    historian.ask(&subscribe("plant/#", 1, 0), SUBACK);
    historian.leave();
    visitor.send(&message("plant/a", "1", 0, 0).bytes());
    visitor.ping();
    daemon.stop();
    let (_, said) = plant::store(&daemon, "check");
    assert!(
        said.contains("sessions: 1, subscriptions: 1, queued: 0, retained: 0, Wills: 0"),
        "{said}"
    );
}

#[test]
fn the_debounced_mode_says_that_it_is_weaker_and_saves_in_time_and_at_a_stop() {
    let mut daemon = plant::started("durability = 'debounced'\ndebounce_ms = 3600000");
    daemon.wait_for_log("weaker mode");
    assert!(!Client::connect(&daemon, persistent("early")).has_session);
    crash_and_restart(&mut daemon);
    assert!(!Client::connect(&daemon, persistent("early")).has_session);

    plant::configure(&daemon, "durability = 'debounced'\ndebounce_ms = 10");
    daemon.restart();
    assert!(Client::connect(&daemon, persistent("early")).has_session);
    Client::connect(&daemon, persistent("saved in time"));
    daemon.wait_until("saved", |daemon| {
        let has_it = |file: &Vec<u8>| file.windows(13).any(|it| it == b"saved in time");
        plant::files_in(&daemon.file("data")).values().any(has_it)
    });
    crash_and_restart(&mut daemon);
    assert!(Client::connect(&daemon, persistent("saved in time")).has_session);
}

#[test]
fn a_session_still_belongs_to_its_user_after_a_crash() {
    let mut daemon = plant::stopped("[accounts]\npassword_file = 'passwords'");
    daemon.save("passwords", "");
    for user in ["alice", "bob"] {
        let mut command = Command::new(program("mosquitto_passwd"));
        command.arg("-b").arg(daemon.file("passwords")).args([user, "secret"]);
        assert!(command.output().unwrap().status.success());
    }
    daemon.restart();
    let of = |user| Connect { login: Some((user, "secret")), ..persistent("panel") };
    Client::connect(&daemon, of("alice")).leave();
    crash_and_restart(&mut daemon);
    assert_eq!(Client::dial(&daemon).ask(&of("bob").bytes(), CONNACK).body[1], 0x87);
    assert!(Client::connect(&daemon, of("alice")).has_session);
}

#[test]
fn a_bridge_whose_uplink_is_down_from_boot_forwards_its_queue_after_restarts() {
    let mut upstream = Daemon::stopped();
    let address = upstream.address().to_string();
    let mut daemon = plant::started(&format!(
        "[[bridge]]\nname = 'cloud'\naddresses = ['{address}']\n\
         [[bridge.topic]]\nfilter = 'plant/#'\ndirection = 'out'\nretain = 'keep'"
    ));
    let mut sensor = Client::connect(&daemon, passing("sensor"));
    (1..=500).for_each(|id| sensor.send(&message("plant/a", &id.to_string(), 1, id).bytes()));
    (1..=500).for_each(|_| assert_eq!(sensor.expect(PUBACK).reason(), 0));
    daemon.restart();
    daemon.kill();

    upstream.arguments(["--listen", &address]).restart();
    let mut historian = Client::connect(&upstream, passing("historian"));
    historian.ask(&subscribe("plant/#", 1, 0), SUBACK);
    daemon.restart();
    (1..=500).for_each(|number| assert_eq!(historian.message().payload, number.to_string()));
}
