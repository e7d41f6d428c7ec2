//! Sparkplug on Linux controllers, through mosquitto.

use std::fs;
use std::rc::Rc;

use crate::instance::Instance;
use crate::panel::{Panel, Peer, pins};
use crate::plant::ErrorId;
use crate::support::mosquitto::Mosquitto;
use crate::support::node;
use crate::support::port::ReservedPort;

fn add_client(panel: &Panel, number: i32, host: &str, port: u16) -> Rc<Instance> {
    panel.add("MQTT_CLIENT", pins!(CLIENT: number, HOST: host, PORT: i32::from(port)))
}

#[test]
fn a_plant_of_a_thousand_metrics_is_seen_by_a_host_and_by_tahu_until_the_plc_stops() {
    let (broker, panel) = (Mosquitto::start(), Panel::without_broker());
    let reader = panel.subscribe_at(broker.port(), "-t spBv1.0/Leeds/+/L4/# -F %t:%x");
    add_client(&panel, 1, "127.0.0.1", broker.port());
    let host = panel.add("SPB_HOST", pins!(CLIENT: 1, HOST_ID: "Scada"));
    panel.until(|| host.is("ONLINE"));

    add_client(&panel, 0, "127.0.0.1", broker.port());
    let node = panel
        .add("SPB_NODE", pins!(GROUP: "Leeds", NODE: "L4", PRIMARY_HOST: "Scada", ALIASES: false));
    let name = |number| format!("Hall2/Oven/Zone{number}/Temperature");
    let add = |it| {
        panel.add(
            "SPB_METRIC_REAL",
            pins!(NAME: name(it), VALUE: it as f32, UNIT: "°C", WRITABLE: true),
        )
    };
    let last = (0..1000).map(add).collect::<Vec<_>>().remove(999);
    panel.until_count(&host, "NODES", 1);
    let path = || {
        [
            ("CLIENT", 1.into()),
            ("GROUP", "Leeds".into()),
            ("NODE", "L4".into()),
            ("NAME", name(999).into()),
        ]
    };
    let watch = panel.add("SPB_WATCH_REAL", &path());
    panel.until(|| watch.get("VALUE") == 999.0_f32.into());
    panel.add("SPB_WRITE_REAL", &path()).set("VALUE", 1.5_f32).set("EXECUTE", true);
    panel.until(|| last.is("NEW_COMMAND"));
    last.set("VALUE", last.get("COMMAND"));
    panel.until(|| watch.get("VALUE") == 1.5_f32.into());
    assert_eq!([node.count("BIRTHS"), host.count("REFUSED"), host.count("GAPS")], [1, 0, 0]);

    panel.site.controller.stop(panel.site.run);
    panel.until(|| reader.said().contains("NDEATH"));
    let state = Peer::start(broker.port(), "sub -t spBv1.0/STATE/Scada -C 1", "");
    assert!(panel.finish(state).unwrap().contains(r#""online":false"#));

    let file = panel.site.profiles.path().join("heard");
    fs::write(&file, reader.messages().join("\n").replace(':', " ")).unwrap();
    let read = node::run("plc/sparkplug/read.js", &[file.to_str().unwrap()]);
    let (births, rest): (Vec<_>, Vec<_>) = read.lines().partition(|it| it.starts_with("NBIRTH"));
    let expected = (0..1000).map(|it| format!("NBIRTH {} Float {it}°C", name(it)));
    assert_eq!(births[2..], expected.collect::<Vec<_>>());
    let changes = ["NCMD", "NDATA"].map(|verb| format!("{verb} {} Float 1.5", name(999)));
    assert_eq!(rest[..3], [&changes[0], &changes[1], "NDEATH bdSeq Int64 0"]);
}

#[test]
fn a_node_fails_over_along_a_list_of_brokers() {
    let (dead, spare, panel) = (ReservedPort::new(), Mosquitto::start(), Panel::without_broker());
    let client = add_client(&panel, 0, "127.0.0.1, mqtt://spare", dead.number());
    let node = panel.add("SPB_NODE", pins!(GROUP: "Leeds", NODE: "L4"));
    panel.until_error(&client, ErrorId::InvalidHosts);
    client.set("HOST", format!("127.0.0.1, 127.0.0.1:{}", spare.port()));
    panel.until(|| node.is("ONLINE"));
}
