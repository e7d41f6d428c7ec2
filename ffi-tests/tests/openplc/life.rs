//! A PLC's life: outages, logins, stops, reloads, and a library that is not the right one.

use std::fs;

use openplc_plugin::catalog;
use rungmq::plc::ErrorId;
use tempfile::TempDir;

use crate::blocks::VALUES;
use crate::library;
use crate::peer::{self, Listener, broker, wait_for_subscription};
use crate::plc::{Plc, eventually};
use crate::program::{command, run};
use crate::source::Source;
use crate::support::certificates::Certificates;
use crate::target::Target;

pub fn publishing_and_subscribing_resume_after_a_restart_of_the_broker(target: Target) {
    let mut broker = broker().start();
    let mut plc = Plc::connected(target, &broker);
    plc.set("SUB_INT", &[("TOPIC", &"setpoint"), ("ENABLE", &1)]);
    plc.set("PUB_DINT", &[("TOPIC", &"count"), ("VALUE", &1), ("RETAINED", &1), ("ENABLE", &1)]);
    plc.wait_for("PUB_DINT.SENT", 1);

    broker.kill();
    plc.wait_for("CLIENT.ERROR", 1);
    plc.expect("CLIENT", &[("CONNECTED", &0)]);
    assert_ne!(plc.get("CLIENT.ERROR_TEXT"), "");
    plc.set("PUB_DINT", &[("VALUE", &2)]);
    plc.wait_for("PUB_DINT.BUSY", 1);

    broker.restart();
    plc.wait_for("STATUS.RECONNECTS", 1);
    plc.wait_for("PUB_DINT.BUSY", 0);
    assert_eq!(peer::retained(&broker, "count"), "2");
    wait_for_subscription(&mut broker, "setpoint");
    peer::publish(&broker, "setpoint", "55");
    plc.wait_for("SUB_INT.VALUE", 55);
    plc.expect("CLIENT", &[("ERROR", &0), ("ERROR_TEXT", &"")]);
}

pub fn a_wrong_password_is_named_and_a_right_one_connects(target: Target) {
    let broker = broker().user("plc", "right").start();
    let mut plc = Plc::start(target.every_block());
    for password in ["wrong", "right"] {
        let port = broker.port();
        let profile =
            format!("host = '127.0.0.1'\nport = {port}\nuser = 'plc'\npassword = '{password}'");
        fs::write(plc.profiles.path().join(format!("{password}.toml")), profile).unwrap();
    }
    plc.set("CLIENT", &[("PROFILE", &"wrong"), ("ENABLE", &1)]);
    plc.wait_for("CLIENT.ERROR_ID", ErrorId::BadLogin as u16);
    plc.expect("CLIENT", &[("ERROR", &1), ("CONNECTED", &0)]);
    assert!(plc.get("CLIENT.ERROR_TEXT").contains("password"));

    plc.set("CLIENT", &[("PROFILE", &"right")]);
    plc.wait_for("CLIENT.CONNECTED", 1);
}

pub fn a_profile_brings_tls(target: Target) {
    let certificates = Certificates::for_names(&["broker.plant.test"]);
    let mut broker = broker().tls(&certificates).require_client_certificate().start();
    let (mut listener, mut plc) = (Listener::new(&mut broker), Plc::start(target.every_block()));
    let Certificates { ca, client_certificate, client_key, .. } = &certificates;
    fs::copy(ca, plc.profiles.path().join("ca.crt")).unwrap();
    let profile = format!(
        "host = '127.0.0.1'\nport = {}\nserver_name = 'broker.plant.test'\n\
         ca = 'ca.crt'\ncert = {client_certificate:?}\nkey = {client_key:?}\n",
        broker.tls_port()
    );
    fs::write(plc.profiles.path().join("plant.toml"), profile).unwrap();

    plc.set("CLIENT", &[("PROFILE", &"plant"), ("ENABLE", &1)]);
    plc.set("SUB_REAL", &[("TOPIC", &"level"), ("ENABLE", &1)]);
    plc.wait_for("CLIENT.CONNECTED", 1);
    wait_for_subscription(&mut broker, "level");
    plc.set("PUB_REAL", &[("TOPIC", &"level"), ("VALUE", &71.5), ("ENABLE", &1)]);
    listener.hear("level", "71.5");
    plc.wait_for("SUB_REAL.VALUE", 71.5);
}

pub fn stopping_leaves_the_presence_offline(target: Target) {
    let mut broker = broker().start();
    let (mut listener, mut plc) = (Listener::new(&mut broker), Plc::start(target.every_block()));
    plc.set("PRESENCE", &[("TOPIC", &"state")]);
    plc.set("CLIENT", &[("CLIENT_ID", &"plc7")]);
    plc.connect(&broker);
    listener.hear("state", "online");
    plc.wait_for("PRESENCE.ACTIVE", 1);

    drop(plc);
    listener.hear("state", "offline");
    assert_eq!(peer::retained(&broker, "state"), "offline");
    // The Will would give the same, had the process just ended.
    broker.wait_for_log("Received DISCONNECT from plc7\n");
}

pub fn a_reload_leaves_no_socket_thread_or_value(target: Target) {
    let mut broker = broker().start();
    let (mut listener, mut plc) = (Listener::new(&mut broker), Plc::start(target.every_block()));
    plc.order("stop");
    for run in 1..=4 {
        plc.order("start");
        plc.set("PRESENCE", &[("TOPIC", &"state")]);
        plc.set("SUB_DINT", &[("TOPIC", &"setpoint"), ("FALLBACK", &-1), ("ENABLE", &1)]);
        plc.connect(&broker);
        listener.hear("state", "online");
        plc.expect("SUB_DINT", &[("VALUE", &-1), ("VALID", &0)]);
        plc.wait_for("STATUS.CONNECTS", 1);
        plc.expect("STATUS", &[("RECEIVED", &0)]);
        // The log cannot tell this run's subscription from the last's.
        eventually(|| {
            peer::publish(&broker, "setpoint", &run.to_string());
            plc.check("SUB_DINT.VALUE", run)
        });

        plc.stop_without_a_trace();
        listener.hear("state", "offline");
    }
}

pub fn two_busy_tasks_share_a_connection(target: Target) {
    let mut broker = broker().start();
    let mut plc = Plc::connected(target, &broker);
    // Each value crosses from one task to the other, in every scan.
    for (kind, value, _) in VALUES {
        plc.set(&format!("SUB_{kind}"), &[("TOPIC", &kind), ("ENABLE", &1)]);
        let publisher = format!("PUB_{kind}");
        plc.set(&publisher, &[("TOPIC", &kind), ("VALUE", &value), ("PERIOD", &1_000_000)]);
        plc.set(&publisher, &[("ENABLE", &1)]);
    }
    plc.set("MESSAGE", &[("FILTER", &"+"), ("ENABLE", &1)]);
    expect_every_value_to_keep_crossing(&mut plc);

    let connects = plc.number("STATUS.CONNECTS");
    broker.restart();
    plc.set("SUB_REAL", &[("QOS", &2)]);
    plc.set("PUB_INT", &[("QOS", &2)]);
    plc.wait_for_at_least("STATUS.CONNECTS", connects + 1);
    expect_every_value_to_keep_crossing(&mut plc);
    // The PLC then stops in the middle of an outage.
    broker.restart();
}

fn expect_every_value_to_keep_crossing(plc: &mut Plc) {
    let before = VALUES.map(|(kind, ..)| {
        plc.order(&format!("watch SUB_{kind}.NEW_VALUE"));
        plc.number(&format!("PUB_{kind}.SENT"))
    });
    // Reading a variable orders the tasks, so they are left alone. Each order has its own deadline.
    (0..10).for_each(|_| _ = plc.order("scans 50"));
    for ((kind, value, _), sent) in VALUES.into_iter().zip(before) {
        plc.wait_for_at_least(&format!("PUB_{kind}.SENT"), sent + 20);
        eventually(|| match &*plc.order(&format!("seen SUB_{kind}.NEW_VALUE")) {
            "0" => Err(format!("no {kind} has come")),
            _ => plc.check(&format!("SUB_{kind}.VALUE"), value),
        });
    }
}

#[track_caller]
fn expect_on_every_block(plc: &mut Plc, error: ErrorId) {
    plc.order("scans 2");
    for block in catalog::blocks() {
        let name = block.name.strip_prefix("MQTT_").unwrap_or(&block.name);
        plc.expect(name, &[("ERROR", &1), ("ERROR_ID", &(error as u16))]);
    }
    plc.expect("CLIENT", &[("ERROR_TEXT", &error), ("CONNECTED", &0)]);
}

pub fn a_block_of_another_release_is_an_error(target: Target) {
    let source = Source { is_of_another_release: true, ..Source::every_block() };
    let mut plc = Plc::start(&target.build("another_release", &source));
    expect_on_every_block(&mut plc, ErrorId::LibraryMismatch);
}

pub fn the_library_is_found_on_the_path_of_the_loader(target: Target) {
    let mut plc = Plc::start_with(target.every_block(), "LD_LIBRARY_PATH", library::released());
    plc.connect(&broker().start());
}

pub fn a_missing_or_foreign_library_is_an_error_until_it_is_installed(target: Target) {
    let folder = TempDir::new().unwrap();
    let installed = folder.path().join("librungmq_openplc.so");
    let mut plc = Plc::start_with(target.every_block(), "RUNGMQ_LIBRARY", &installed);
    expect_on_every_block(&mut plc, ErrorId::LibraryMissing);

    plc.order("stop");
    fs::write(&installed, "not a library").unwrap();
    plc.order("start");
    expect_on_every_block(&mut plc, ErrorId::LibraryMissing);

    plc.order("stop");
    let partial = folder.path().join("partial.c");
    fs::write(&partial, "void rungmq_openplc_start(void) { __builtin_trap(); }").unwrap();
    run(command("gcc").args(["-shared", "-fPIC"]).arg(partial).arg("-o").arg(&installed));
    plc.order("start");
    expect_on_every_block(&mut plc, ErrorId::LibraryMismatch);

    plc.order("stop");
    fs::copy(library::released().join("librungmq_openplc.so"), &installed).unwrap();
    plc.order("start");
    plc.connect(&broker().start());
}
