//! MQTT_BRIDGE and MQTT_BRIDGE_MAP, between the panel's broker and a real mosquitto.

use std::fs;
use std::rc::Rc;

use crate::instance::Level;
use crate::panel::{Panel, Peer, pins};
use crate::plant::{ErrorId, Instance};
use crate::support::certificates::Certificates;
use crate::support::mosquitto::{Mosquitto, Options};

fn office<'a>() -> Options<'a> {
    Mosquitto::options().line("set_tcp_nodelay true").line("max_queued_messages 0")
}

fn bridge(panel: &Panel, office: &Mosquitto) -> Rc<Instance> {
    panel.add("MQTT_BRIDGE", pins![HOST: "127.0.0.1", PORT: i32::from(office.port())])
}

/// It keeps the retain flag, unless the pins say otherwise.
fn map(panel: &Panel, filter: &str, pins: &[(&str, Level)]) -> Rc<Instance> {
    panel.add("MQTT_BRIDGE_MAP", &[pins![FILTER: filter, RETAIN_MODE: 1].as_slice(), pins].concat())
}

#[track_caller]
fn at(panel: &Panel, office: &Mosquitto, line: &str) -> String {
    panel.finish(Peer::start(office.port(), line, "")).unwrap()
}

/// Publishes the numbers at the panel, and gives them as a subscriber shows them.
fn send(panel: &Panel, numbers: std::ops::Range<u32>) -> Vec<String> {
    let lines: String = numbers.clone().map(|it| format!("{it}\n")).collect();
    panel.finish(Peer::start(panel.port.number(), "pub -q 1 -l -t n", &lines)).unwrap();
    numbers.map(|it| format!("n {it}")).collect()
}

#[test]
fn each_mapping_has_its_direction_prefixes_qos_and_choice_about_retain() {
    let (panel, office) = (Panel::new(), office().start());
    at(&panel, &office, "pub -q 1 -r -t leeds/cmd/start -m old");
    let bridge = bridge(&panel, &office);
    let maps = [
        map(&panel, "#", pins![LOCAL_PREFIX: "line/", UPSTREAM_PREFIX: "leeds/line4/"]),
        map(&panel, "fast", pins![QOS: 0, RETAIN_MODE: 3]),
        map(
            &panel,
            "cmd/#",
            pins![OUTBOUND: false, INBOUND: true, RETAIN_MODE: 2, UPSTREAM_PREFIX: "leeds/"],
        ),
        map(&panel, "chat", pins![INBOUND: true]),
    ];
    panel.until(|| bridge.is("CONNECTED") && maps.iter().all(|it| it.is("ACTIVE")));
    let format = "-V 5 --retain-as-published -q 2 -F %t,%p,%q,%r";
    let far = panel.subscribe_at(office.port(), &format!("{format} -t # -T leeds/cmd/#"));
    let near = panel.subscribe(&format!("{format} -t cmd/# -t chat"));
    for line in ["-t private", "-t cmd/x -m 0", "-r -t line/level", "-t fast", "-t chat"] {
        let message = if line.contains("-m") { "" } else { "-m 1" };
        panel.run(&format!("pub -q 2 {line} {message}")).unwrap();
    }
    panel.hear(&far, &["leeds/line4/level,1,1,1", "fast,1,0,1", "chat,1,1,0"]);
    for line in ["-t leeds/line4/level", "-r -t leeds/cmd/stop", "-t chat"] {
        at(&panel, &office, &format!("pub -q 1 -m 2 {line}"));
    }
    panel.hear(&near, &["cmd/x,0,2,0", "chat,1,2,0", "cmd/stop,2,1,0", "chat,2,1,0"]);
    panel.until(|| ["SENT", "RECEIVED", "WAITING"].map(|pin| bridge.count(pin)) == [3, 2, 0]);
}

#[test]
fn an_outage_of_head_office_loses_and_reorders_nothing() {
    let (panel, mut office) = (Panel::new(), office().persistence().start());
    at(&panel, &office, "sub -E -c -i historian -q 1 -t #");
    let (bridge, map) = (bridge(&panel, &office), map(&panel, "#", pins![]));
    panel.until(|| bridge.is("CONNECTED") && map.is("ACTIVE"));
    let mut sent = send(&panel, 0..100);
    panel.until_count(&bridge, "SENT", 100);

    office.stop();
    panel.until(|| bridge.is("ERROR"));
    assert!(bridge.is("LOCAL_UP") && !bridge.is("UPSTREAM_UP") && !bridge.is("CONNECTED"));
    assert!(bridge.string("ERROR_TEXT").starts_with("Upstream: "));
    sent.extend(send(&panel, 100..1100));
    panel.until_count(&bridge, "WAITING", 1000);
    assert_eq!(panel.broker.string("FULLEST_CLIENT"), "$bridge0");

    // Nor does a bridge that is made anew meanwhile.
    bridge.set("ENABLE", false);
    panel.until_count(&panel.broker, "CLIENTS", 0);
    sent.extend(send(&panel, 1100..1200));
    office.restart();
    bridge.set("ENABLE", true);
    panel.until(|| bridge.count("SENT") == 1200 && bridge.count("WAITING") == 0);
    panel.hear(&Peer::start(office.port(), "sub -v -c -i historian -q 1 -t #", ""), &sent);
    assert_eq!(["ERROR", "KEPT", "DROPPED"].map(|pin| bridge.count(pin)), [0; 3]);
}

#[test]
fn the_bridge_fails_over_to_the_next_host() {
    let (panel, mut first, second) = (Panel::new(), office().start(), office().start());
    let (bridge, map) = (bridge(&panel, &first), map(&panel, "#", pins![]));
    bridge.set("HOST", format!("127.0.0.1 , 127.0.0.1:{}", second.port()));
    panel.until(|| bridge.is("CONNECTED") && map.is("ACTIVE"));
    assert_eq!(bridge.count("HOST_NUMBER"), 1);
    let far = panel.subscribe_at(second.port(), "-q 1 -t #");
    first.kill();
    panel.hear(&far, &send(&panel, 0..300));
    panel.until(|| bridge.is("CONNECTED") && bridge.count("HOST_NUMBER") == 2);
}

#[test]
fn the_first_message_of_a_run_and_the_last_both_reach_head_office() {
    let (panel, office) = (Panel::new(), office().start());
    let far = Peer::start(office.port(), "sub -d -v -q 1 -t #", "");
    panel.remove(&panel.broker);
    panel.until(|| far.said().contains("received SUBACK"));
    panel.add("MQTT_BROKER", pins![PORT: i32::from(panel.port.number())]);
    panel.add("MQTT_CLIENT", pins![]);
    panel.add("MQTT_PRESENCE", pins![TOPIC: "plc"]);
    bridge(&panel, &office).set("PRESENCE_TOPIC", "link");
    // Only live messages cross, so none that came before the bridge's subscription.
    map(&panel, "#", pins![RETAIN_MODE: 2]);
    panel.until(|| far.messages().len() == 2);
    panel.site.controller.stop(panel.site.run);
    panel.until(|| far.messages().len() == 4);
    let mut heard = far.messages();
    heard[..2].sort();
    assert_eq!(heard, ["link online", "plc online", "plc offline", "link offline"]);
}

#[test]
fn a_profile_brings_the_hosts_the_login_and_tls_and_is_read_again() {
    let (panel, certificates) = (Panel::new(), Certificates::new());
    let office = office().tls(&certificates).user("leeds", "right").start();
    fs::copy(&certificates.ca, panel.site.profiles.path().join("ca.crt")).unwrap();
    let save = |password| {
        let host = format!("host = '127.0.0.1:{}'", office.tls_port());
        panel.site.save(format!("{host}\nca = 'ca.crt'\nuser = 'leeds'\npassword = '{password}'"));
    };
    save("not right");
    let bridge = panel.add("MQTT_BRIDGE", pins![PROFILE: "plant"]);
    map(&panel, "#", pins![]);
    panel.until_error(&bridge, ErrorId::BadLogin);
    let sent = send(&panel, 0..3);
    let far = panel.subscribe_at(office.port(), "-u leeds -P right -q 1 -t #");
    save("right");
    panel.hear(&far, &sent);
}

#[test]
fn a_message_that_head_office_refuses_is_kept_unless_it_may_be_discarded() {
    let (panel, office) = (Panel::new(), office().line("retain_available false").start());
    let (bridge, map) = (bridge(&panel, &office), map(&panel, "#", pins![]));
    panel.until(|| bridge.is("CONNECTED") && map.is("ACTIVE"));
    panel.run("pub -q 1 -r -t state -m 1").unwrap();
    send(&panel, 0..1);
    panel.until(|| ["KEPT", "SENT", "DROPPED"].map(|pin| bridge.count(pin)) == [1, 1, 0]);
    assert!(bridge.string("REFUSAL_TEXT").starts_with("state: The far broker does not offer"));
    panel.until(|| bridge.is("WAITING"));
    bridge.set("DISCARD_REFUSED", true);
    panel.until(|| bridge.count("DROPPED") == 1 && bridge.count("WAITING") == 0);
}

#[test]
fn a_disabled_mapping_is_withdrawn_from_the_session() {
    let (panel, office) = (Panel::new(), office().start());
    let bridge = bridge(&panel, &office);
    let (old, other) = (map(&panel, "old", pins![]), map(&panel, "n", pins![]));
    panel.until(|| old.is("ACTIVE") && other.is("ACTIVE"));
    old.set("ENABLE", false);
    let new = map(&panel, "new", pins![]);
    panel.until(|| new.is("ACTIVE") && bridge.is("CONNECTED"));
    send(&panel, 0..1);
    panel.until_count(&bridge, "SENT", 1);
    panel.run("pub -q 1 -t old -m 1").unwrap();
    send(&panel, 1..2);
    panel.until_count(&bridge, "SENT", 2);
    assert_eq!(bridge.count("DROPPED"), 0);
}

#[test]
fn a_mistake_in_one_mapping_leaves_the_others_crossing() {
    let (panel, office) = (Panel::new(), office().start());
    let bridge = bridge(&panel, &office);
    bridge.set("PROTOCOL", 4);
    panel.until_error(&bridge, ErrorId::NoMapping);
    let good = map(&panel, "n/#", pins![]);
    panel.until(|| good.is("ACTIVE"));
    let mistakes = [
        (map(&panel, "n/+", pins![]), ErrorId::MappingsOverlap),
        (map(&panel, "a", pins![INBOUND: true]), ErrorId::MappingLoops),
        (map(&panel, "b", pins![OUTBOUND: false]), ErrorId::NoDirection),
        (panel.add("MQTT_BRIDGE_MAP", pins![FILTER: "c"]), ErrorId::InvalidRetainMode),
        (map(&panel, "d#", pins![]), ErrorId::InvalidFilter),
        (map(&panel, "", pins![]), ErrorId::InvalidFilter),
        (map(&panel, "e", pins![UPSTREAM_PREFIX: "+/"]), ErrorId::InvalidTopic),
        (map(&panel, "f", pins![QOS: 3]), ErrorId::InvalidQos),
        (map(&panel, "g", pins![BRIDGE: 1]), ErrorId::NoBridge),
        (map(&panel, "h", pins![BRIDGE: 4]), ErrorId::InvalidBridge),
        (panel.add("MQTT_BRIDGE", pins![]), ErrorId::SecondService),
    ];
    mistakes.iter().for_each(|(block, error)| panel.until_error(block, *error));
    let far = panel.subscribe_at(office.port(), "-q 1 -t #");
    panel.hear(&far, &send(&panel, 0..2));
}

#[test]
fn a_mistake_in_the_bridge_is_named() {
    let (panel, office) = (Panel::new(), office().start());
    let bridge = bridge(&panel, &office);
    map(&panel, "#", pins![]);
    let many = ["127.0.0.1"; 17].join(",");
    for host in ["", "mqtt://127.0.0.1", "127.0.0.1:65536", "127.0.0.1 x", &many] {
        bridge.set("HOST", host).set("PROTOCOL", 2);
        panel.until_error(&bridge, ErrorId::InvalidProtocol);
        bridge.set("PROTOCOL", 0);
        panel.until_error(&bridge, ErrorId::InvalidHosts);
    }
    bridge.set("HOST", "127.0.0.1").set("PRESENCE_TOPIC", "#");
    panel.until_error(&bridge, ErrorId::InvalidTopic);
    bridge.set("PRESENCE_TOPIC", "");
    panel.broker.set("ENABLE", false);
    panel.until_error(&bridge, ErrorId::NoBroker);
    panel.broker.set("ENABLE", true);
    panel.until(|| bridge.is("CONNECTED") && !bridge.is("ERROR"));
}

#[test]
fn a_second_bridge_joins_another_local_broker_to_head_office() {
    let (panel, near, office) = (Panel::new(), office().start(), office().start());
    panel.site.save(format!("host = '127.0.0.1'\nport = {}", near.port()));
    let bridges = [bridge(&panel, &office), bridge(&panel, &office)];
    bridges[1].set("BRIDGE", 3).set("LOCAL_PROFILE", "plant");
    let maps = [map(&panel, "n", pins![]), map(&panel, "m", pins![BRIDGE: 3])];
    panel.until(|| maps.iter().all(|it| it.is("ACTIVE")));
    let far = panel.subscribe_at(office.port(), "-q 1 -t #");
    panel.hear(&far, &send(&panel, 0..1));
    at(&panel, &near, "pub -q 1 -t m -m 1");
    panel.hear(&far, &["n 0", "m 1"]);
    panel.until(|| bridges.iter().all(|it| it.count("SENT") == 1));
}
