//! Every data type, both ways. Tahu checks what we wrote, and writes the same for us to read.
//! It has no arrays, so `node` takes those to pysparkplug and back.

use std::process::Command;

use rungmq::app::sparkplug::{DataType, PayloadWriter};
use rungmq::{Publication, QoS};
use serde_json::{Value as Json, json};

use super::cases::{cases, list, metric};
use super::rig::UTC_MS;
use crate::rig::{VERSIONS, broker, plan};
use crate::support::node;

#[test]
fn each_type_passes_to_tahu_and_back() {
    let types = (1..=DataType::Template as i32).filter_map(DataType::from_number);
    let nulls = types
        .map(|it| json!({"name": format!("null {it}"), "type": it.to_string(), "value": null}));
    let metrics =
        Json::from([cases("scalars"), cases("structures"), &Vec::from_iter(nulls)].concat());

    let mut room = vec![0; 8192];
    let mut payload = PayloadWriter::new(&mut room);
    payload.timestamp(UTC_MS).seq(255).body("schema", b"\0\xFF");
    list(&metrics).iter().for_each(|case| _ = payload.metric(&metric(case)));
    let payload = payload.finish().unwrap();

    for (protocol, [level, flag]) in VERSIONS.into_iter().zip([["4", "311"], ["5", "5"]]) {
        let broker = broker();
        let plan = plan(broker.port(), protocol, "ours").with(|it| it.limits.queue_bytes = 16_384);
        let ours = Publication::new("spBv1.0/g/NBIRTH/ours", payload, QoS::AtLeastOnce);
        plan.connected().publish(ours.retained());

        let port = broker.port().to_string();
        let said = node::run("mosquitto/sparkplug/types.js", &[&port, level, &metrics.to_string()]);
        assert_eq!(said, format!("{} metrics agree\n", list(&metrics).len()));

        let output = Command::new(env!("CARGO_BIN_EXE_rungmq"))
            .args("sub --sparkplug -t spBv1.0/g/NBIRTH/tahu -C 1 -W 60 -h 127.0.0.1".split(' '))
            .args(["-p", &port, "-V", flag])
            .output()
            .unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        let mut read: Json = serde_json::from_slice(&output.stdout).unwrap();
        let read_metrics = read["metrics"].take();
        list(&read_metrics).iter().zip(list(&metrics)).for_each(|(a, b)| assert_eq!(a, b));
        assert_eq!(list(&read_metrics).len(), list(&metrics).len());
        let rest = json!({
            "topic": "spBv1.0/g/NBIRTH/tahu", "seq": 255, "timestamp": UTC_MS, "metrics": null,
            "uuid": "schema", "body": "AP8=", "retained": true,
        });
        assert_eq!(read, rest);
    }
}

#[test]
fn the_cases_have_every_type() {
    let all = Json::from(["scalars", "arrays", "structures"].map(cases).concat()).to_string();
    for data_type in (1..).map_while(DataType::from_number) {
        assert!(all.contains(&format!(r#""type":"{data_type}""#)), "{data_type}");
    }
}
