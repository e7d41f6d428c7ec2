//! Every block's normal work, with values that show a pin of the wrong width, sign or place.

use rungmq::plc::ErrorId;

use crate::peer::{self, Listener, broker, wait_for_subscription};
use crate::plc::Plc;
use crate::target::Target;

pub const SECOND: i64 = 1_000_000_000;

/// Each type, with a value to send and one to receive.
pub const VALUES: [(&str, &str, &str); 6] = [
    ("BOOL", "1", "1"),
    ("INT", "-32768", "-12345"),
    ("DINT", "-2147483648", "2147483647"),
    ("REAL", "-71.5", "0.1"),
    ("LREAL", "1234567.890123", "-0.123456789012"),
    ("STRING", "21 °C", "Füllstand hoch"),
];

pub fn unwired_inputs_start_at_their_defaults(target: Target) {
    let mut plc = Plc::start(target.every_block());
    plc.order("scans 2");
    plc.expect("CLIENT", &[("CLEAN_START", &1), ("KEEP_ALIVE", &(60 * SECOND)), ("HOST", &"")]);
    plc.expect("CLIENT", &[("ENABLE", &0), ("CONNECTED", &0), ("ERROR", &0), ("ERROR_TEXT", &"")]);
    plc.expect("PRESENCE", &[("ONLINE", &"online"), ("OFFLINE", &"offline")]);
    plc.expect("REQUEST", &[("TIMEOUT", &(5 * SECOND)), ("QOS", &1)]);
}

pub fn values_of_every_type_go_out_and_come_in(target: Target) {
    let mut broker = broker().start();
    let (mut listener, mut plc) = (Listener::new(&mut broker), Plc::connected(target, &broker));
    for (kind, sent, received) in VALUES {
        let (block, topic) = (format!("PUB_{kind}"), format!("out/{kind}"));
        plc.set(&block, &[("TOPIC", &topic), ("VALUE", &sent), ("ENABLE", &1)]);
        listener.hear(&topic, if kind == "BOOL" { "true" } else { sent });
        plc.wait_for(&format!("{block}.SENT"), 1);

        let (block, topic) = (format!("SUB_{kind}"), format!("in/{kind}"));
        let fallback = if kind == "BOOL" { "0" } else { sent };
        plc.set(&block, &[("TOPIC", &topic), ("FALLBACK", &fallback), ("ENABLE", &1)]);
        wait_for_subscription(&mut broker, &topic);
        plc.expect(&block, &[("VALUE", &fallback), ("VALID", &0)]);
        plc.order(&format!("watch {block}.NEW_VALUE"));
        peer::publish(&broker, &topic, received);
        plc.wait_for(&format!("{block}.VALID"), 1);
        plc.order("scans 3");
        plc.expect(&block, &[("VALUE", &received), ("LENGTH", &received.len()), ("ERROR", &0)]);
        assert_eq!(plc.order(&format!("seen {block}.NEW_VALUE")), "1");
    }
    plc.wait_for("STATUS.PUBLISHED", VALUES.len());
    plc.wait_for("STATUS.RECEIVED", VALUES.len());
    plc.expect("STATUS", &[("CONNECTED", &1), ("STATE", &4), ("VERSION", &5), ("CONNECTS", &1)]);

    // A TIME of seconds and a fraction, in and out.
    let max_age = 3 * SECOND / 2;
    plc.set("SUB_STRING", &[("MAX_AGE", &max_age)]);
    plc.wait_for("SUB_STRING.STALE", 1);
    assert!((max_age..300 * SECOND).contains(&plc.number("SUB_STRING.AGE")));
    plc.expect("SUB_STRING", &[("VALUE", &VALUES[5].1)]);
}

pub fn a_string_is_whole_or_refused(target: Target) {
    let mut broker = broker().start();
    let (mut listener, mut plc) = (Listener::new(&mut broker), Plc::connected(target, &broker));
    let full = "x".repeat(target.string_capacity() - 1) + "y";
    plc.set("SUB_STRING", &[("TOPIC", &"text"), ("ENABLE", &1)]);
    wait_for_subscription(&mut broker, "text");
    plc.set("PUB_STRING", &[("TOPIC", &"text"), ("VALUE", &full), ("ENABLE", &1)]);
    listener.hear("text", &full);
    plc.wait_for("SUB_STRING.VALUE", &full);

    peer::publish(&broker, "text", &"z".repeat(full.len() + 1));
    plc.wait_for("SUB_STRING.ERROR_ID", ErrorId::TooLong as u16);
    plc.expect("SUB_STRING", &[("ERROR", &1), ("VALUE", &full), ("LENGTH", &(full.len() + 1))]);

    peer::publish(&broker, "text", "short");
    plc.wait_for("SUB_STRING.VALUE", "short");
}

pub fn messages_go_out_and_come_in(target: Target) {
    let mut broker = broker().start();
    let (mut listener, mut plc) = (Listener::new(&mut broker), Plc::connected(target, &broker));
    plc.set("PUBLISH", &[("TOPIC", &"batch/done"), ("PAYLOAD", &"42"), ("QOS", &2)]);
    plc.set("PUBLISH", &[("RETAINED", &1), ("EXECUTE", &1)]);
    listener.hear("batch/done", "42");
    plc.wait_for("PUBLISH.DONE", 1);
    assert_eq!(peer::retained(&broker, "batch/done"), "42");
    plc.set("PUBLISH", &[("EXECUTE", &0)]);
    plc.wait_for("PUBLISH.DONE", 0);

    plc.set("PUBLISH", &[("TOPIC", &"batch/#"), ("EXECUTE", &1)]);
    plc.wait_for("PUBLISH.ERROR_ID", ErrorId::InvalidTopic as u16);
    plc.expect("CLIENT", &[("ERROR", &0), ("CONNECTED", &1)]);

    plc.set("MESSAGE", &[("FILTER", &"orders/+"), ("ACK", &0), ("ENABLE", &1)]);
    wait_for_subscription(&mut broker, "orders/+");
    peer::publish(&broker, "orders/1", "start");
    plc.wait_for("MESSAGE.AVAILABLE", 1);
    peer::publish(&broker, "orders/22", "stop");
    plc.wait_for("STATUS.RECEIVED", 2);
    plc.expect("MESSAGE", &[("TOPIC", &"orders/1"), ("PAYLOAD", &"start"), ("LENGTH", &5)]);
    plc.set("MESSAGE", &[("ACK", &1)]);
    plc.wait_for("MESSAGE.PAYLOAD", "stop");
    plc.expect("MESSAGE", &[("TOPIC", &"orders/22"), ("LOST", &0)]);
}

pub fn a_request_gets_its_response(target: Target) {
    let mut broker = broker().start();
    let mut plc = Plc::connected(target, &broker);
    plc.set("RESPOND", &[("FILTER", &"recipes/+"), ("TIMEOUT", &0), ("ENABLE", &1)]);
    wait_for_subscription(&mut broker, "recipes/+");
    plc.set("REQUEST", &[("TOPIC", &"recipes/7"), ("PAYLOAD", &"how hot?")]);
    plc.set("REQUEST", &[("TIMEOUT", &(120 * SECOND)), ("EXECUTE", &1)]);

    plc.wait_for("RESPOND.AVAILABLE", 1);
    plc.expect("RESPOND", &[("TOPIC", &"recipes/7"), ("REQUEST", &"how hot?")]);
    plc.expect("REQUEST", &[("BUSY", &1), ("DONE", &0)]);
    plc.set("RESPOND", &[("RESPONSE", &"180"), ("EXECUTE", &1)]);
    plc.wait_for("REQUEST.DONE", 1);
    plc.expect("REQUEST", &[("RESPONSE", &"180"), ("LENGTH", &3), ("BUSY", &0)]);
    plc.wait_for("RESPOND.DONE", 1);
}

pub fn buffers_are_built_sent_and_read(target: Target) {
    let mut broker = broker().start();
    let (mut listener, mut plc) = (Listener::new(&mut broker), Plc::connected(target, &broker));
    plc.set("MESSAGE", &[("FILTER", &"json"), ("BUFFER", &2), ("ACK", &0), ("ENABLE", &1)]);
    wait_for_subscription(&mut broker, "json");
    plc.set("JSON_BOOL", &[("CLEAR", &1)]);
    for (kind, value, _) in VALUES {
        plc.set(&format!("JSON_{kind}"), &[("KEY", &kind), ("VALUE", &value), ("ENABLE", &1)]);
    }
    let json = concat!(
        r#"{"BOOL":true,"INT":-32768,"DINT":-2147483648,"#,
        r#""REAL":-71.5,"LREAL":1234567.890123,"STRING":"21 °C"}"#
    );
    plc.wait_for("JSON_STRING.LENGTH", json.len());
    plc.set("PUB_BUFFER", &[("TOPIC", &"json"), ("EXECUTE", &1)]);
    listener.hear("json", json);
    plc.wait_for("PUB_BUFFER.DONE", 1);

    plc.wait_for("MESSAGE.AVAILABLE", 1);
    plc.set("BUF_READ", &[("BUFFER", &2), ("JSON_KEY", &"LREAL"), ("ENABLE", &1)]);
    plc.wait_for("BUF_READ.TEXT", "1234567.890123");
    plc.set("BUF_READ", &[("OFFSET", &2), ("COUNT", &4), ("JSON_KEY", &"")]);
    plc.wait_for("BUF_READ.TEXT", "BOOL");

    plc.set("BUF_WRITE", &[("CLEAR", &1), ("TEXT", &"a;b;c"), ("ENABLE", &1)]);
    plc.set("PUB_BUFFER", &[("EXECUTE", &0), ("TOPIC", &"csv")]);
    plc.wait_for("PUB_BUFFER.DONE", 0);
    plc.set("PUB_BUFFER", &[("EXECUTE", &1)]);
    listener.hear("csv", "a;b;c");
}

pub fn forced_pins_keep_their_values(target: Target) {
    let mut broker = broker().start();
    let (mut listener, mut plc) = (Listener::new(&mut broker), Plc::connected(target, &broker));
    for (kind, forced, received) in [("REAL", "1.5", "2.5"), ("STRING", "forced", "received")] {
        let (publisher, subscriber) = (format!("PUB_{kind}"), format!("SUB_{kind}"));
        plc.order(&format!("force {subscriber}.VALUE {forced}"));
        plc.order(&format!("force {subscriber}.AGE 7"));
        plc.order(&format!("force {subscriber}.LENGTH -1"));
        plc.set(&subscriber, &[("TOPIC", &kind), ("ENABLE", &1)]);
        wait_for_subscription(&mut broker, kind);

        plc.order(&format!("force {publisher}.TOPIC {kind}"));
        plc.order(&format!("force {publisher}.VALUE {received}"));
        plc.set(&publisher, &[("ENABLE", &1)]);
        listener.hear(kind, received);
        plc.wait_for(&format!("{subscriber}.VALID"), 1);
        plc.expect(&subscriber, &[("VALUE", &forced), ("AGE", &7), ("LENGTH", &-1)]);
    }
}
