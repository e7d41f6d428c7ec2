//! The broker and the bridge, with their blocks in two tasks.

use rungmq::plc::ErrorId;

use crate::peer::{self, Listener, broker};
use crate::plc::{Plc, eventually};
use crate::support::port::ReservedPort;
use crate::target::Target;

pub fn a_panel_serves_its_line_and_forwards_to_head_office(target: Target) {
    let (mut office, port) = (broker().start(), ReservedPort::new());
    let (mut listener, mut plc) = (Listener::new(&mut office), Plc::start(target.every_block()));
    plc.expect("BROKER", &[("ANONYMOUS_READ", &"#"), ("ALLOW_ANONYMOUS", &0), ("RUNNING", &0)]);
    plc.set("BROKER", &[("PORT", &port.number()), ("ENABLE", &1)]);
    plc.set("BROKER_USER", &[("USER", &"hmi"), ("WRITE_TOPICS", &"line/set"), ("ENABLE", &1)]);
    plc.wait_for("BROKER_USER.ERROR_ID", ErrorId::InvalidPassword as u16);
    plc.expect("BROKER_USER", &[("ERROR_TEXT", &ErrorId::InvalidPassword)]);
    plc.set("BROKER_USER", &[("PASSWORD", &"secret")]);
    plc.set("BRIDGE_MAP", &[("FILTER", &"line/#"), ("UPSTREAM_PREFIX", &"leeds/")]);
    plc.set("BRIDGE_MAP", &[("RETAIN_MODE", &1), ("ENABLE", &1)]);
    plc.set("BRIDGE", &[("PORT", &office.port()), ("HOST", &"127.0.0.1"), ("ENABLE", &1)]);
    for pin in ["BROKER.RUNNING", "BROKER_USER.ACTIVE", "BRIDGE.CONNECTED", "BRIDGE_MAP.ACTIVE"] {
        plc.wait_for(pin, 1);
    }

    plc.set("PRESENCE", &[("TOPIC", &"line/state")]);
    plc.set("SUB_INT", &[("TOPIC", &"line/set"), ("ENABLE", &1)]);
    plc.set("CLIENT", &[("ENABLE", &1)]);
    listener.hear("leeds/line/state", "online");
    eventually(|| {
        peer::publish_as_hmi(&port, "line/set", "65")?;
        plc.check("SUB_INT.VALUE", 65)
    });
    listener.hear("leeds/line/set", "65");
    plc.wait_for_at_least("BRIDGE.SENT", 2);
    peer::publish_as_hmi(&port, "line/state", "offline").ok();
    plc.wait_for("BROKER.REFUSED", 1);
    plc.expect("BROKER", &[("REFUSAL_CODE", &0x87), ("RETAINED", &1), ("ERROR", &0)]);
    plc.expect("BRIDGE", &[("HOST_NUMBER", &1), ("DROPPED", &0), ("ERROR_TEXT", &"")]);

    // OpenPLC v3 ends its process with the run.
    if !target.is_v3() {
        plc.stop_without_a_trace();
    }
    drop(plc);
    listener.hear("leeds/line/state", "offline");
}
