//! Our edge node, with pysparkplug as its primary host.

use std::path::Path;
use std::process::Command;

use rungmq::app::sparkplug::{
    DataType, Datum, Definition, DeviceId, MetricId, Node, NodeConfig, NodeLimits, PrimaryHost,
};
use rungmq::{Event, Handle, Protocol};
use serde_json::{Value as Json, json};

use super::cases::{cases, list, metric, text};
use super::rig::{Role, Script, Station, UTC_MS, memory};
use crate::rig::broker;

impl Role for Node<'_> {
    fn take(
        &mut self,
        event: &Event<'_>,
        client: &mut Handle<'_>,
        now: u32,
        log: &mut Vec<String>,
    ) {
        self.take_with(event, client, now, |id, datum| log.push(written(id, datum)));
    }

    fn poll(&mut self, client: &mut Handle<'_>, now: u32) {
        Node::poll(self, client, now);
    }
}

fn written(id: MetricId, datum: Datum<'_>) -> String {
    format!("{id:?} {datum:?}")
}

fn pysparkplug(port: u16) -> Script {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new(root.join("build/venv/bin/python"));
    Script::start(command.arg(root.join("tests/mosquitto/sparkplug/host.py")).arg(port.to_string()))
}

/// pysparkplug raises an error at a negative Int8 or Int16 that is extended to its field's 32 bits,
/// as Eclipse Tahu both writes and needs it. So those go to Tahu (`types`), and only come from here.
fn is_readable(case: &Json) -> bool {
    !(matches!(text(&case["type"]), "Int8" | "Int16") && case["value"].as_i64() < Some(0))
}

fn null_of(case: &Json) -> Json {
    json!({"name": case["name"], "type": case["type"], "value": null})
}

fn bd_seq(number: u8) -> Json {
    json!({"name": "bdSeq", "type": "Int64", "value": number})
}

struct Plant {
    node: Station<Node<'static>>,
    host: Script,
    device: DeviceId,
    level: MetricId,
    /// The device's metrics, each with the value that it is to have.
    metrics: Vec<(MetricId, &'static Json)>,
}

impl Plant {
    fn start(port: u16, protocol: Protocol, config: &NodeConfig<'_>) -> Self {
        let limits =
            NodeLimits { bytes: 16_384, payload_bytes: 8192, metrics: 80, ..NodeLimits::DEFAULT };
        let mut node = Station::start(port, protocol, |client| {
            let memory = memory(Node::memory_size(&limits));
            let mut node = Node::new(memory, &limits, config, client).unwrap();
            node.follow(client, &PrimaryHost { wait_ms: 60_000, ..PrimaryHost::new("scada") })
                .unwrap();
            node
        });
        let role = &mut node.role;
        role.set_time(UTC_MS, 0).unwrap();
        let level = role.add(&Definition::new("level", DataType::UInt32).writable()).unwrap();
        role.set(level, 71_u32).unwrap();
        let device = role.add_device("rack").unwrap();
        let add = |case| {
            let metric = metric(case);
            let definition = Definition::new(metric.name, metric.datum.data_type()).of(device);
            (role.add(&Definition { capacity: 40, ..definition.writable() }).unwrap(), case)
        };
        let metrics = cases("scalars").iter().chain(cases("arrays")).map(add).collect();
        Self { node, host: pysparkplug(port), device, level, metrics }
    }

    /// Asserts the next message that pysparkplug reads.
    #[track_caller]
    fn sends(&mut self, topic: &str, seq: impl Into<Json>, metrics: &[Json]) {
        let heard = self.node.hear(&self.host);
        list(&heard[3]).iter().zip(metrics).for_each(|(read, sent)| assert_eq!(read, sent));
        let qos = u8::from(topic.starts_with("NDEATH"));
        assert_eq!(heard, json!([format!("spBv1.0/plant/{topic}"), qos, seq.into(), metrics]));
    }

    #[track_caller]
    fn is_born(&mut self, number: u8, level: u32, rack: &[Json]) {
        let rebirth = json!({"name": "Node Control/Rebirth", "type": "Boolean", "value": false});
        let level = json!({"name": "level", "type": "UInt32", "value": level});
        self.sends("NBIRTH/ours", 0, &[bd_seq(number), rebirth, level]);
        self.sends("DBIRTH/ours/rack", 1, rack);
    }

    /// Has pysparkplug write each value to the device, addressed as the node's data is.
    fn takes_each_value(&mut self, config: &NodeConfig<'_>) {
        for &(id, case) in self.metrics.iter().filter(|(_, case)| !case["value"].is_null()) {
            let by_alias = json!({"alias": id.0, "type": case["type"], "value": case["value"]});
            let command = if config.uses_aliases { &by_alias } else { case };
            self.host.tell(json!([
                "spBv1.0/plant/DCMD/ours/rack",
                config.repeats_types,
                [command]
            ]));
        }
        let sent = self.metrics.iter().map(|&(id, case)| (id, metric(case).datum));
        let sent = sent.filter(|(_, datum)| !datum.is_null()).map(|(id, datum)| written(id, datum));
        self.node.learns(&Vec::from_iter(sent));
    }
}

fn report_to_pysparkplug(protocol: Protocol, config: &NodeConfig<'_>) {
    let broker = broker();
    let mut plant = Plant::start(broker.port(), protocol, config);
    let mut rack = Vec::from_iter(plant.metrics.iter().map(|(_, case)| null_of(case)));
    plant.is_born(0, 71, &rack);

    let mut changes = Vec::new();
    for (&(id, case), value) in plant.metrics.iter().zip(&mut rack) {
        if is_readable(case) && case != value {
            plant.node.role.set(id, metric(case).datum).unwrap();
            changes.push(case.clone());
            *value = case.clone();
        }
    }
    plant.sends("DDATA/ours/rack", 2, &changes);
    plant.takes_each_value(config);

    let level = [json!({"name": "level", "type": "UInt32", "value": u32::MAX})];
    plant.host.tell(json!(["spBv1.0/plant/NCMD/ours", true, level]));
    plant.node.learns(&[written(plant.level, u32::MAX.into())]);
    plant.node.role.set(plant.level, u32::MAX).unwrap();
    plant.sends("NDATA/ours", 3, &level);

    let rebirth = json!({"name": "Node Control/Rebirth", "type": "Boolean", "value": true});
    plant.host.tell(json!(["spBv1.0/plant/NCMD/ours", config.repeats_types, [rebirth]]));
    plant.is_born(0, u32::MAX, &rack);

    // The link is cut, so this death is the Will.
    plant.node.client.reconnect();
    plant.sends("NDEATH/ours", Json::Null, &[bd_seq(0)]);
    plant.is_born(1, u32::MAX, &rack);

    plant.node.role.set_online(plant.device, false).unwrap();
    plant.sends("DDEATH/ours/rack", 2, &[]);
    let now = plant.node.now();
    plant.node.role.finish(60_000, now);
    plant.sends("NDEATH/ours", Json::Null, &[bd_seq(1)]);
    assert_eq!(plant.node.role.status().refused, 0);
}

#[test]
fn pysparkplug_reads_and_commands_a_node_by_alias_and_without_types_on_5() {
    let config = NodeConfig { repeats_types: false, ..NodeConfig::new("plant", "ours") };
    report_to_pysparkplug(Protocol::V5, &config);
}

#[test]
fn pysparkplug_reads_and_commands_a_node_by_name_on_311() {
    let config = NodeConfig { uses_aliases: false, ..NodeConfig::new("plant", "ours") };
    report_to_pysparkplug(Protocol::V311, &config);
}
