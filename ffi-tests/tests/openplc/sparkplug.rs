//! Sparkplug between two PLCs.

use crate::blocks::VALUES;
use crate::peer::broker;
use crate::plc::Plc;
use crate::support::mosquitto::Mosquitto;
use crate::target::Target;

/// A PLC whose SPB_HOST is online.
pub fn host(target: Target, broker: &Mosquitto) -> Plc {
    let mut plc = Plc::start(target.every_block());
    plc.set("SPB_HOST", &[("HOST_ID", &"Scada"), ("GROUP", &"Leeds"), ("ENABLE", &1)]);
    plc.set("CLIENT", &[("HOST", &"127.0.0.1"), ("PORT", &broker.port()), ("CLIENT_ID", &"scada")]);
    plc.set("CLIENT", &[("ENABLE", &1)]);
    plc.wait_for("SPB_HOST.ONLINE", 1);
    plc
}

/// Starts a watch or a write.
pub fn aim(plc: &mut Plc, block: &str, device: &str, name: &str) {
    let start = if block.contains("WRITE") { "EXECUTE" } else { "ENABLE" };
    plc.set(block, &[("NODE", &"Line4"), ("DEVICE", &device), ("NAME", &name), (start, &1)]);
}

pub fn one_plc_watches_and_writes_every_type_of_another(target: Target) {
    let broker = broker().start();
    let (mut host, mut node) = (host(target, &broker), Plc::start(target.every_block()));
    for (kind, value, _) in VALUES {
        let block = format!("SPB_METRIC_{kind}");
        node.set(&block, &[("NAME", &kind), ("DEVICE", &"Pump"), ("VALUE", &value)]);
        node.set(&block, &[("WRITABLE", &1), ("ENABLE", &1)]);
        aim(&mut host, &format!("SPB_WATCH_{kind}"), "Pump", kind);
    }
    node.set("SPB_NODE", &[("GROUP", &"Leeds"), ("NODE", &"Line4"), ("PRIMARY_HOST", &"Scada")]);
    node.set("SPB_NODE", &[("BD_SEQ", &200), ("ENABLE", &1)]);
    node.set("CLIENT", &[("HOST", &"127.0.0.1"), ("PORT", &broker.port()), ("ENABLE", &1)]);
    for (kind, value, command) in VALUES {
        let [metric, watch, write] =
            ["METRIC", "WATCH", "WRITE"].map(|it| format!("SPB_{it}_{kind}"));
        host.wait_for(&format!("{watch}.VALUE"), value);
        host.wait_for(&format!("{watch}.QUALITY"), 192);
        node.order(&format!("watch {metric}.NEW_COMMAND"));
        let command = if kind == "BOOL" { "0" } else { command };
        host.set(&write, &[("VALUE", &command)]);
        aim(&mut host, &write, "Pump", kind);
        host.wait_for(&format!("{write}.DONE"), 1);
        node.wait_for(&format!("{metric}.COMMAND"), command);
        assert_eq!(node.order(&format!("seen {metric}.NEW_COMMAND")), "1");
    }
    node.expect("SPB_NODE", &[("NEXT_BD_SEQ", &201), ("ERROR", &0)]);
    host.wait_for("SPB_HOST.NODES", 1);

    drop(node);
    host.wait_for("SPB_WATCH_REAL.QUALITY", 500);
    host.wait_for("SPB_HOST.NODES", 0);
}
