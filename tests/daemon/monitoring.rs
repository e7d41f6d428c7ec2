//! `$SYS`, the metrics, the health check and `rungmq sessions`.

use std::collections::HashMap;
use std::io::Write;
use std::net::TcpStream;
use std::process::{Command, Stdio};

use mqttbytes::QoS;
use mqttbytes::v5::PubAckReason;
use serde_json::{Value, json};

use crate::rig::{Peer, configured, get, rungmq};
use crate::support::daemon::Daemon;
use crate::support::port::ReservedPort;

/// One round of `$SYS/broker`, which starts with the version.
pub fn round(watcher: &mut Peer) -> HashMap<String, String> {
    let mut figures = HashMap::new();
    loop {
        let message = watcher.receive();
        assert!(message.qos == QoS::AtMostOnce && !message.retain);
        let topic = message.topic.strip_prefix("$SYS/broker/").unwrap().to_owned();
        if figures.contains_key(&topic) {
            return figures;
        }
        figures.insert(topic, String::from_utf8(message.payload.to_vec()).unwrap());
    }
}

#[test]
fn sys_has_each_figure_under_mosquittos_name_and_does_not_count_itself() {
    let daemon = configured("[monitor]\nsys_interval_s = 1");
    let mut everything = Peer::connect(daemon.port(), "everything").subscribed("#");
    Peer::persistent(daemon.port(), "away").subscribed("tank/#").leave();
    let mut sensor = Peer::connect(daemon.port(), "sensor");
    sensor.publish("tank/level", "71");
    sensor.publish("$SYS/broker/uptime", "0 seconds");
    let mut watcher = Peer::connect(daemon.port(), "watcher").subscribed("$SYS/#");
    round(&mut watcher);
    let figures = round(&mut watcher);

    for (topic, value) in [
        ("version", concat!("rungmq version ", env!("CARGO_PKG_VERSION"))),
        ("clients/connected", "3"),
        ("clients/disconnected", "1"),
        ("clients/total", "4"),
        ("clients/maximum", "3"),
        ("clients/expired", "0"),
        ("subscriptions/count", "3"),
        ("retained messages/count", "0"),
        ("store/messages/count", "1"),
        ("store/messages/bytes", "12"),
        ("publish/messages/received", "2"),
        ("publish/messages/sent", "1"),
        ("publish/messages/dropped", "0"),
        ("messages/received", "10"),
        ("qos/inflight", "1"),
        ("qos/pending", "1"),
        ("qos2/inbound", "0"),
        ("qos2/await_pubrec", "0"),
        ("qos2/await_pubcomp", "0"),
        ("qos2/received", "0"),
        ("qos2/duplicates", "0"),
        ("qos2/rejected", "0"),
        ("auth/failures", "0"),
        ("acl/denials", "1"),
        ("persistence/state", "off"),
    ] {
        assert_eq!(figures.get(topic).map(String::as_str), Some(value), "{topic}");
    }
    assert!(figures["uptime"].ends_with(" seconds") && figures["uptime"] != "0 seconds");
    for topic in ["messages/sent", "bytes/sent", "bytes/received"] {
        assert!(figures[topic].parse::<u64>().unwrap() > 0);
    }

    sensor.publish("last", "");
    assert_eq!([everything.receive().topic, everything.receive().topic], ["tank/level", "last"]);
}

#[test]
fn a_new_subscriber_need_not_wait_for_the_next_round() {
    let daemon = configured("[monitor]\nsys_interval_s = 3600");
    let mut watcher =
        Peer::connect(daemon.port(), "watcher").subscribed("$SYS/broker/clients/connected");
    assert_eq!(watcher.receive().payload, "1");
}

#[test]
fn promtool_accepts_the_metrics() {
    let port = ReservedPort::new();
    let bridge = |name| {
        let upstream = ReservedPort::new();
        let toml = format!(
            "[[bridge]]\nname = '{name}'\naddresses = ['{}']\n\
             topic = [{{ filter = '{name}/#', direction = 'out', retain = 'keep' }}]\n",
            upstream.address()
        );
        (upstream, toml)
    };
    let (one, two) = (bridge("one"), bridge("two"));
    let daemon = configured(&format!("monitor.address = '{}'\n{}{}", port.address(), one.1, two.1));
    Peer::connect(daemon.port(), "sensor").publish("tank/level", "71");

    let (status, text) = get(&port, "/metrics?x=1");
    assert_eq!(status, 200);
    for line in ["rungmq_publishes_received_total 1", "rungmq_bridge_up{bridge=\"two\"} 0"] {
        assert!(text.lines().any(|it| it == line), "{line} is not in {text}");
    }
    let mut command =
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/build/promtool/usr/bin/promtool"));
    command.args(["check", "metrics"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut promtool = command.spawn().expect("run scripts/install promtool");
    promtool.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = promtool.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_silent_or_senseless_request_holds_up_no_other() {
    let port = ReservedPort::new();
    let _daemon = Daemon::start_with(["--metrics", &port.address().to_string()]);
    let _silent = TcpStream::connect(port.address()).unwrap();
    TcpStream::connect(port.address()).unwrap().write_all(&[0xFF; 100]).unwrap();
    assert_eq!(get(&port, "/health"), (200, "ok\n".into()));
    assert_eq!(get(&port, "/").0, 404);
}

#[test]
fn a_full_session_is_named_everywhere_and_a_command_ends_it() {
    let port = ReservedPort::new();
    let mut daemon =
        configured(&format!("limits.queue_messages = 4\nmonitor.address = '{}'", port.address()));
    Peer::persistent(daemon.port(), "old \"panel\"").subscribed("tank/#").leave();
    let mut sensor = Peer::connect(daemon.port(), "sensor");
    for _ in 0..2 {
        assert_eq!(sensor.publish("tank/level", "71"), PubAckReason::Success);
    }
    daemon.wait_for_log(r#"event="session_crowded" client="old \"panel\"""#);
    assert_eq!(get(&port, "/health").0, 200);

    let codes = [(); 3].map(|()| sensor.publish("tank/level", "71"));
    assert_eq!(codes, [PubAckReason::Success, PubAckReason::Success, PubAckReason::QuotaExceeded]);
    daemon.wait_for_log(r#"full_session="old \"panel\"""#);
    let (status, text) = get(&port, "/health");
    assert!(status == 503 && text.contains(r#""old \"panel\"" is full"#), "{text}");
    let mut watcher = Peer::connect(daemon.port(), "watcher").subscribed("$SYS/broker/sessions/#");
    watcher.await_message("$SYS/broker/sessions/full/names", r#"["old \"panel\""]"#);

    let address = daemon.address().to_string();
    let sessions = |more: &[&str]| {
        rungmq(&daemon.file(""), &[&["sessions", "--listen", &address], more].concat())
    };
    let list = String::from_utf8(sessions(&[]).stdout).unwrap();
    let list: Vec<Value> = list.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let full = json!({
        "client": "old \"panel\"", "user": "", "peer": "", "connected": false, "messages": 4, "bytes": 48, "full": true
    });
    assert!(list.len() == 3 && list.contains(&full), "{list:?}");

    assert!(!sessions(&["--end", "nobody"]).status.success());
    assert!(sessions(&["--end", "old \"panel\""]).status.success());
    assert_eq!(get(&port, "/health").0, 200);
    assert_eq!(sensor.publish("tank/level", "71"), PubAckReason::Success);
    daemon.stop();
    let gone = rungmq(&daemon.file(""), &["sessions", "--listen", &address]);
    assert!(String::from_utf8(gone.stderr).unwrap().contains("no running broker was started with"));
}
