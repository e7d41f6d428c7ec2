//! Our host, with Eclipse Tahu's edge node.

use rungmq::app::sparkplug::{
    Datum, Host, HostConfig, HostLimits, HostPhase, Item, Notice, Quality,
};
use rungmq::{Event, Handle, Protocol};
use serde_json::json;

use super::rig::{Role, Script, Station, UTC_MS, memory};
use crate::rig::broker;
use crate::support::node;

impl Role for Host<'_> {
    fn take(
        &mut self,
        event: &Event<'_>,
        client: &mut Handle<'_>,
        now: u32,
        log: &mut Vec<String>,
    ) {
        self.take_with(event, client, now, |notice| {
            log.push(match notice {
                Notice::Online(item) => format!("{} is online", item.name()),
                Notice::Offline(item) => format!("{} is offline", item.name()),
                Notice::Gap(item) => format!("{} has a gap", item.name()),
                Notice::Value(item, it) => {
                    format!("{} {:?}", item.name(), it.datum.value().unwrap())
                }
                other => format!("{other:?}"),
            });
        });
    }

    fn poll(&mut self, client: &mut Handle<'_>, now: u32) {
        Host::poll(self, client, now);
    }
}

impl Station<Host<'static>> {
    fn item(&self, device: &str, name: &str) -> Item<'_> {
        self.role.find(["plant", "tahu", device], name).unwrap()
    }

    fn write<'v>(&mut self, device: &str, name: &str, value: impl Into<Datum<'v>>) {
        let (id, now) = (self.item(device, name).id(), self.now());
        self.role.write(&mut self.client, id, value, now).unwrap();
    }

    #[track_caller]
    fn learns_of_births(&mut self, mode: &str, pump: [&str; 3]) {
        self.learns(&["tahu is online", "Node Control/Rebirth Bool(false)", mode, "bdSeq U64(0)"]);
        self.learns(&["pump is online"]);
        self.learns(&pump);
    }
}

/// Plays all but the node's end, which the two versions share out.
fn follow_tahu(protocol: Protocol, level: &str, end: impl FnOnce(Script) -> Option<Script>) {
    let broker = broker();
    let mut host = Station::start(broker.port(), protocol, |client| {
        let config = HostConfig { reorder_ms: 10, ..HostConfig::new("scada") };
        let (limits, size) = (HostLimits::DEFAULT, Host::memory_size(&HostLimits::DEFAULT));
        Host::new(memory(size), &limits, &config, client).unwrap()
    });
    host.role.set_time(UTC_MS, 0).unwrap();
    host.until(|it| (it.role.status().phase == HostPhase::Online).then_some(()));
    let mut command = node::script("mosquitto/sparkplug/node.js");
    let mut tahu = Script::start(command.args([&broker.port().to_string(), level]));

    let pump = ["pressure F32(2.5)", "strokes U32(4000000000)", "trim I8(-128)"];
    host.learns_of_births(r#"mode Text("auto")"#, pump);
    assert_eq!(host.item("pump", "pressure").properties().unit(), "bar");

    tahu.tell(json!(["report", "pump", [{"alias": 1, "type": "Float", "value": 2.75}]]));
    tahu.tell(json!(["report", "", [{"name": "mode", "type": "String", "value": "hand"}]]));
    host.learns(&["pressure F32(2.75)", r#"mode Text("hand")"#]);
    assert_eq!(host.item("pump", "pressure").datum(), 2.75_f32.into());

    host.write("", "mode", "off");
    host.write("pump", "strokes", u32::MAX);
    host.write("pump", "trim", -5_i8);
    assert_eq!(host.hear(&tahu), json!(["", ["mode", "String", "off"]]));
    assert_eq!(host.hear(&tahu), json!(["pump", [2, "UInt32", u32::MAX]]));
    assert_eq!(host.hear(&tahu), json!(["pump", [3, "Int8", -5]]));
    host.learns(&[r#"mode Text("off")"#, "strokes U32(4294967295)", "trim I8(-5)"]);

    tahu.tell(json!(["lose"]));
    tahu.tell(json!(["report", "pump", [{"alias": 1, "type": "Float", "value": 3}]]));
    host.learns(&["tahu has a gap", "pressure F32(3.0)"]);
    assert_eq!(host.hear(&tahu), json!(["", ["Node Control/Rebirth", "Boolean", true]]));
    host.learns(&["tahu is offline", "pump is offline"]);
    let pump = ["pressure F32(3.0)", "strokes U32(4294967295)", "trim I8(-5)"];
    host.learns_of_births(r#"mode Text("off")"#, pump);

    tahu.tell(json!(["bury", "pump"]));
    host.learns(&["pump is offline"]);
    assert_eq!(host.item("pump", "trim").quality(), Quality::Stale);
    assert_eq!(host.item("", "mode").quality(), Quality::Good);

    let _tahu = end(tahu);
    host.learns(&["tahu is offline"]);
    let (mode, status) = (host.item("", "mode"), host.role.status());
    assert_eq!((mode.datum(), mode.quality()), ("off".into(), Quality::Stale));
    assert_eq!((status.nodes_online, status.gaps, status.refused), (0, 1, 0));
}

#[test]
fn the_host_follows_tahu_until_its_will_on_311() {
    follow_tahu(Protocol::V311, "4", |_killed| None);
}

#[test]
fn the_host_follows_tahu_until_it_leaves_on_5() {
    follow_tahu(Protocol::V5, "5", |mut tahu| {
        tahu.tell(json!(["stop"]));
        Some(tahu)
    });
}
