//! A profile's spool, through outages and restarts, against mosquitto.

use std::collections::BTreeSet;
use std::fs;
use std::rc::Rc;

use rungmq::app::Value;
use rungmq::app::sparkplug::Payload;
use rungmq::plc::linux::Controller;

use crate::disk::{Disk, Health};
use crate::panel::{Panel, pins};
use crate::plant::{ErrorId, Instance};
use crate::support::mosquitto::Mosquitto;
use crate::support::port::ReservedPort;

/// Gives MQTT_CLIENT and MQTT_STATUS.
fn connect(panel: &Panel, port: u16, keys: &str) -> [Rc<Instance>; 2] {
    panel.site.save(format!("host = '127.0.0.1'\nport = {port}\nspool = 'kept'\n{keys}"));
    [panel.add("MQTT_CLIENT", pins!(PROFILE: "plant")), panel.add("MQTT_STATUS", pins!())]
}

const SMALL: &str = "spool_megabytes = 1\n";

fn execute(panel: &Panel, block: &Instance) -> Option<ErrorId> {
    block.set("EXECUTE", true);
    panel.until(|| block.is("DONE") || block.is("ERROR"));
    let error = block.error();
    block.set("EXECUTE", false);
    panel.until(|| true);
    error
}

fn fill_buffer(panel: &Panel) {
    let write = panel.add("MQTT_BUF_WRITE", pins!(TEXT: "x".repeat(250)));
    panel.until(|| write.count("LENGTH") == 15_000);
    panel.remove(&write);
}

#[test]
fn done_in_an_outage_means_on_disk_and_the_messages_arrive_in_order_after_a_restart() {
    let (dead, broker, mut panel) =
        (ReservedPort::new(), Mosquitto::start(), Panel::without_broker());
    let [_, status] = connect(&panel, dead.number(), SMALL);
    panel.add("MQTT_PUB_INT", pins!(TOPIC: "state", VALUE: 1));
    let publish = panel.add("MQTT_PUBLISH", pins!(TOPIC: "batch"));
    for number in 0..5 {
        assert_eq!(execute(&panel, publish.set("PAYLOAD", format!("no. {number}"))), None);
    }
    let file = fs::read(panel.site.profiles.path().join("kept/0.messages")).unwrap();
    assert!(file.windows(5).any(|it| it == b"no. 4"));
    assert_eq!(status.count("SPOOLED"), 5);

    panel.restart();
    let reader = panel.subscribe_at(broker.port(), "-q 1 -t #");
    let [_, status] = connect(&panel, broker.port(), SMALL);
    let publish = panel.add("MQTT_PUBLISH", pins!(TOPIC: "batch", PAYLOAD: "no. 5"));
    assert_eq!(execute(&panel, &publish), None);
    let mut expected: Vec<_> = (0..6).map(|it| format!("batch no. {it}")).collect();
    panel.hear(&reader, &expected);
    panel.until_count(&status, "SPOOLED", 0);

    // After a stop, nothing that arrived is sent again.
    panel.restart();
    connect(&panel, broker.port(), SMALL);
    execute(&panel, &panel.add("MQTT_PUBLISH", pins!(TOPIC: "last", PAYLOAD: "one")));
    expected.push("last one".into());
    panel.hear(&reader, &expected);
}

#[test]
fn a_full_spool_refuses_or_drops_the_oldest_and_counts() {
    for drops in [false, true] {
        let (dead, panel) = (ReservedPort::new(), Panel::without_broker());
        let [_, status] =
            connect(&panel, dead.number(), &format!("{SMALL}spool_drops_oldest = {drops}"));
        fill_buffer(&panel);
        assert_eq!(status.count("SPOOL_PERCENT"), 0);
        let sends: Vec<_> =
            (0..20).map(|_| panel.add("MQTT_PUB_BUFFER", pins!(TOPIC: "t"))).collect();
        let mut errors = Vec::new();
        for _ in 0..4 {
            sends.iter().for_each(|it| _ = it.set("EXECUTE", true));
            panel.until(|| sends.iter().all(|it| !it.is("BUSY")));
            errors.extend(sends.iter().filter_map(|it| it.set("EXECUTE", false).error()));
            panel.until(|| true);
        }
        let [waiting, refused, dropped] =
            ["SPOOLED", "SPOOL_REFUSED", "SPOOL_DROPPED"].map(|it| status.count(it));
        assert_eq!(errors, vec![ErrorId::SpoolFull; refused as usize]);
        assert_eq!((waiting + refused + dropped, refused > 0, dropped > 0), (80, !drops, drops));
        assert!(waiting >= 56 && status.count("SPOOL_PERCENT") >= 90, "{}", status.outputs());
    }
}

#[test]
fn a_failing_disk_fails_the_publishes_of_an_outage_until_it_works_again() {
    static DISK: Disk = Disk::new();
    let (dead, mut panel) = (ReservedPort::new(), Panel::without_broker());
    panel.site.controller.set_drive(|file, config| DISK.drive(file, config));
    panel.restart();
    let [_, status] = connect(&panel, dead.number(), SMALL);
    let publish = panel.add("MQTT_PUBLISH", pins!(TOPIC: "batch"));
    assert_eq!((execute(&panel, &publish), status.is("SPOOL_FAULT")), (None, false));

    DISK.set(Health::Failing);
    assert_eq!(execute(&panel, &publish), Some(ErrorId::SpoolFailed));
    assert!(status.is("SPOOL_FAULT"));

    DISK.set(Health::Sound);
    panel.until(|| !status.is("SPOOL_FAULT"));
    assert_eq!(execute(&panel, &publish), None);
}

#[test]
fn a_hung_disk_holds_up_no_scan_and_is_a_fault_after_ten_seconds() {
    static DISK: Disk = Disk::new();
    let (dead, mut panel) = (ReservedPort::new(), Panel::without_broker());
    panel.site.controller.set_drive(|file, config| DISK.drive(file, config));
    panel.restart();
    panel.lag_ms.set(10_100);
    DISK.set(Health::Hung);
    let [_, status] = connect(&panel, dead.number(), SMALL);
    let publish = panel.add("MQTT_PUBLISH", pins!(TOPIC: "batch", EXECUTE: true));
    panel.until(|| DISK.is_awaited());
    assert!(publish.is("BUSY") && !status.is("SPOOL_FAULT"));

    panel.lag_ms.set(0);
    panel.until_error(&publish, ErrorId::SpoolFailed);
    assert!(status.is("SPOOL_FAULT"));

    DISK.set(Health::Sound);
    publish.set("EXECUTE", false);
    panel.until(|| !status.is("SPOOL_FAULT"));
    assert_eq!(execute(&panel, &publish), None);
}

#[test]
fn refused_messages_are_kept_in_half_of_the_file_and_the_rest_count_as_dropped() {
    let broker = Mosquitto::options().line("retain_available false").start();
    let panel = Panel::without_broker();
    let [client, status] = connect(&panel, broker.port(), SMALL);
    fill_buffer(&panel);
    panel.until(|| client.is("CONNECTED"));
    let send = panel.add("MQTT_PUB_BUFFER", pins!(TOPIC: "t", RETAINED: true));
    (0..40).for_each(|_| assert_eq!(execute(&panel, &send), None));
    // Half a megabyte holds 34 of them.
    panel.until_count(&status, "SPOOL_DROPPED", 6);
    assert!(status.count("SPOOL_KEPT") >= 34, "{}", status.outputs());
}

#[test]
fn a_spool_that_has_closed_shows_no_level_and_keeps_its_counts() {
    static DISK: Disk = Disk::new();
    let broker = Mosquitto::options().line("retain_available false").start();
    let mut panel = Panel::without_broker();
    panel.site.controller.set_drive(|file, config| DISK.drive(file, config));
    panel.restart();
    let [client, status] = connect(&panel, broker.port(), SMALL);
    let pins =
        || ["SPOOLED", "SPOOL_PERCENT", "SPOOL_FAULT", "SPOOL_KEPT"].map(|pin| status.is(pin));
    fill_buffer(&panel);
    DISK.set(Health::Failing);
    panel.add("MQTT_PUB_BUFFER", pins!(TOPIC: "t", RETAINED: true, EXECUTE: true));
    panel.until(|| pins() == [true; 4]);

    client.set("ENABLE", false);
    panel.until(|| !client.is("BUSY") && !client.is("CONNECTED"));
    assert_eq!(pins(), [false, false, false, true]);
}

#[test]
fn a_node_that_cannot_start_leaves_the_saved_bd_seq_alone() {
    let (broker, mut panel) = (Mosquitto::start(), Panel::without_broker());
    let file = panel.site.profiles.path().join("kept/0.bdseq");
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(&file, "7\r\n").unwrap();
    let [client, _] = connect(&panel, broker.port(), SMALL);
    client.set("CLEAN_START", false);
    let node = panel.add("SPB_NODE", pins!(GROUP: "Leeds", NODE: "L4"));
    panel.until(|| client.is("CONNECTED") && node.error() == Some(ErrorId::NeedsCleanStart));
    panel.restart();
    assert_eq!(fs::read_to_string(file).unwrap().trim(), "7");
}

#[test]
fn a_spool_that_cannot_be_used_is_named_and_left_as_it_is() {
    let (dead, mut panel) = (ReservedPort::new(), Panel::without_broker());
    let file = panel.site.profiles.path().join("kept/0.messages");
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(&file, "notes").unwrap();
    for (keys, error, words) in [
        (SMALL, ErrorId::SpoolSetup, "0.messages: the file has 5 bytes"),
        ("spool_megabytes = 0", ErrorId::ProfileInvalid, ":4: spool_megabytes must be 1 to"),
        (
            "spool_drops_oldest = 'yes'",
            ErrorId::ProfileInvalid,
            ":4: spool_drops_oldest must be true",
        ),
    ] {
        panel.restart();
        let [client, _] = connect(&panel, dead.number(), keys);
        panel.until_error(&client, error);
        assert!(client.string("ERROR_TEXT").contains(words), "{}", client.outputs());
    }
    assert_eq!(fs::read_to_string(file).unwrap(), "notes");
}

#[test]
fn an_outage_with_a_restart_leaves_no_gap_in_a_history_and_bd_seq_goes_on() {
    let (mut first, second, mut panel) =
        (Mosquitto::start(), Mosquitto::start(), Panel::without_broker());
    let start = |panel: &Panel, port, value: i32| {
        let [_, status] = connect(panel, port, SMALL);
        let node = panel.add("SPB_NODE", pins!(GROUP: "Leeds", NODE: "L4", ALIASES: false));
        (status, node, panel.add("SPB_METRIC_DINT", pins!(NAME: "count", VALUE: value)))
    };
    let count = |panel: &Panel, metric: &Instance, values: std::ops::Range<i32>| {
        for value in values {
            metric.set("VALUE", value);
            panel.until(|| true);
        }
        panel.until(|| true);
    };
    // Nobody reads the first broker, so what it took is as good as lost with the link.
    let (status, node, metric) = start(&panel, first.port(), 0);
    panel.until(|| metric.is("ONLINE"));
    count(&panel, &metric, 1..20);
    first.kill();
    count(&panel, &metric, 20..40);
    panel.until(|| !node.is("ONLINE"));
    count(&panel, &metric, 40..60);
    panel.until_count(&status, "SPOOLED", 60);

    // A new controller remembers nothing but the files.
    panel.site.controller.stop(panel.site.run);
    panel.site.controller = Controller::new().unwrap();
    panel.restart();
    let reader = panel.subscribe_at(second.port(), "-t spBv1.0/# -F %x");
    let (status, node, metric) = start(&panel, second.port(), 60);
    panel.until(|| metric.is("ONLINE"));
    count(&panel, &metric, 61..80);
    let heard = || {
        let mut heard = (BTreeSet::new(), Vec::new(), None);
        for hex in reader.messages() {
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let bytes: Vec<_> = (0..hex.len()).step_by(2).map(byte).collect();
            for metric in Payload::read(&bytes).unwrap().metrics().map(Result::unwrap) {
                match metric.datum.value().unwrap() {
                    Value::I64(bd_seq) => heard.2 = Some(bd_seq),
                    Value::I32(value) if heard.0.insert(value) && value < 60 => {
                        assert!(metric.is_historical);
                        heard.1.push(value);
                    }
                    _ => {}
                }
            }
        }
        heard
    };
    panel.until(|| heard().0.len() == 80);
    let (_, history, bd_seq) = heard();
    assert_eq!(history, (0..60).collect::<Vec<_>>());
    assert_eq!((bd_seq, node.count("NEXT_BD_SEQ")), (Some(1), 2));
    assert_eq!([status.count("SPOOL_REFUSED"), status.count("SPOOL_DROPPED")], [0, 0]);
}
