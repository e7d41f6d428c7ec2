//! SPB_NODE and SPB_METRIC_x, against the scripted broker.

use rungmq::app::sparkplug::Payload;

use super::metrics;
use crate::plant::*;

fn add_node(plant: &mut Plant) -> Block {
    let node = plant.add("SPB_NODE");
    node.set("ENABLE", true).set("GROUP", "Leeds").set("NODE", "L4").set("ALIASES", false);
    node
}

fn add_metric(plant: &mut Plant, kind: &str, name: &str, value: impl Into<Level>) -> Block {
    let metric = plant.add(&format!("SPB_METRIC_{kind}"));
    metric.set("ENABLE", true).set("NAME", name).set("VALUE", value);
    metric
}

/// A node that is born with one metric, whose births have been taken away.
fn born(kind: &str, value: impl Into<Level>, wire: impl FnOnce(&Block)) -> (Plant, Block, Block) {
    let mut plant = Plant::empty();
    plant.add_client(0);
    let (node, metric) = (add_node(&mut plant), add_metric(&mut plant, kind, "m", value));
    wire(&metric);
    plant.scan_until(|| metric.is("ONLINE"));
    plant.said();
    (plant, node, metric)
}

#[test]
fn in_any_order_of_rungs_there_is_one_connection_with_the_will_and_one_birth() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut plant = Plant::empty();
        let rungs =
            [plant.add_client(0), add_node(&mut plant), add_metric(&mut plant, "INT", "m", -7)];
        plant.program = order.map(|it| rungs[it].clone()).into();
        for _ in 0..100 {
            plant.scan();
            assert!(rungs.iter().all(|it| it.error().is_none()), "{order:?}");
        }
        assert_eq!(plant.said(), ["NBIRTH/L4 bdSeq=I64(0) m=I16(-7)"]);
        assert_eq!(plant.will(0).unwrap(), "NDEATH/L4 bdSeq=I64(0)");
        assert_eq!((plant.broker().connects().len(), rungs[1].count("STATE")), (1, 5));
    }
}

#[test]
fn metrics_that_come_scan_by_scan_share_a_birth_and_one_that_flaps_does_not_silence_the_node() {
    let (mut plant, node, first) = born("DINT", 0, |_| {});
    for number in 0..70 {
        let metric = add_metric(&mut plant, "BOOL", &format!("b{number}"), true);
        plant.run(20);
        assert!(!metric.is("ONLINE"));
    }
    plant.run(400);
    assert_eq!((plant.said().len(), node.count("BIRTHS")), (1, 2));

    for scan in 0..500 {
        first.set("VALUE", scan / 100);
        plant.program[3].set("ENABLE", scan % 2 == 0);
        plant.scan();
    }
    let said = plant.said();
    assert!(said.len() == 2 && said[0].contains("m=I32(2)"), "{said:?}");
}

#[test]
fn a_birth_has_every_type_with_its_unit_and_data_has_aliases() {
    let mut plant = Plant::empty();
    plant.add_client(0);
    let node = add_node(&mut plant);
    node.set("ALIASES", true);
    add_metric(&mut plant, "BOOL", "a", true);
    add_metric(&mut plant, "DINT", "b", i32::MIN);
    add_metric(&mut plant, "REAL", "c/d", 0.5_f32).set("UNIT", "°C");
    add_metric(&mut plant, "LREAL", "e", -0.1);
    let text = add_metric(&mut plant, "STRING", "f", "");
    plant.scan_until(|| node.is("ONLINE"));
    let birth = plant.broker().delivered[0].payload.clone();
    let metrics: Vec<_> = Payload::read(&birth).unwrap().metrics().flatten().collect();
    assert_eq!(metrics[4].properties.unit(), "°C");
    let all = r#"a=Bool(true) b=I32(-2147483648) c/d=F32(0.5) e=F64(-0.1) f=Text("")"#;
    assert_eq!(plant.said(), [format!("NBIRTH/L4 bdSeq=I64(0) {all}")]);
    let (full, alias) = ("x".repeat(CAPACITY), metrics[6].alias.unwrap());
    text.set("VALUE", full.clone());
    assert_eq!(plant.said(), [format!("NDATA/L4 #{alias}=Text({full:?})")]);
}

#[test]
fn a_change_is_reported_past_its_deadband_and_after_its_gap() {
    let (mut plant, _, level) = born("REAL", 10.0_f32, |it| _ = it.set("DEADBAND", 1.0_f32));
    level.set("VALUE", 10.5_f32);
    assert_eq!(plant.said(), NOTHING);
    level.set("VALUE", 11.5_f32).set("MIN_GAP", Ms(1000));
    plant.run(1000);
    assert_eq!(plant.said(), ["NDATA/L4 m=F32(11.5)"]);
    level.set("VALUE", 20.0_f32);
    assert_eq!(plant.said(), NOTHING);
    plant.run(1000);
    assert_eq!(plant.said(), ["NDATA/L4 m=F32(20.0)"]);
}

#[test]
fn quality_is_reported_and_a_bad_value_becomes_null_and_never_zero() {
    let (mut plant, _, level) = born("REAL", 1.0_f32, |_| {});
    for (pin, quality) in [("BAD", "Bad"), ("STALE", "Stale"), ("UNREACHABLE", "Stale")] {
        level.set(pin, true);
        assert_eq!(plant.said(), [format!("NDATA/L4 m=F32(1.0)!{quality}")]);
        level.set(pin, false);
        assert_eq!(plant.said(), ["NDATA/L4 m=F32(1.0)"]);
    }
    let faults =
        [("VALUE", f32::NAN, ErrorId::NotFinite), ("DEADBAND", -1.0, ErrorId::InvalidDeadband)];
    for (pin, wrong, error) in faults {
        level.set(pin, wrong);
        assert_eq!(
            (plant.said(), level.error()),
            (vec!["NDATA/L4 m=null!Bad".into()], Some(error))
        );
        level.set(pin, 1.0_f32);
        assert_eq!((plant.said(), level.error()), (vec!["NDATA/L4 m=F32(1.0)".into()], None));
    }
}

#[test]
fn a_device_is_dead_while_any_of_its_metrics_is_unreachable_and_goes_with_the_last() {
    let (mut plant, _, one) = born("INT", 1, |it| _ = it.set("DEVICE", "Pump"));
    let two = add_metric(&mut plant, "INT", "n", 2);
    two.set("DEVICE", "Pump");
    plant.scan_until(|| two.is("ONLINE"));
    plant.said();
    one.set("UNREACHABLE", true);
    assert_eq!((plant.said(), two.is("ONLINE")), (vec!["DDEATH/L4/Pump".into()], false));
    two.set("UNREACHABLE", true);
    plant.settle();
    one.set("UNREACHABLE", false).set("VALUE", 3);
    assert_eq!(plant.said(), NOTHING);
    two.set("UNREACHABLE", false);
    assert_eq!(plant.said(), ["DBIRTH/L4/Pump m=I16(3) n=I16(2)"]);

    one.set("ENABLE", false);
    plant.stop_calling(&two);
    plant.run(12_000);
    let [first, _, last] = &plant.said()[..] else { panic!() };
    assert_eq!([first, last], ["NBIRTH/L4 bdSeq=I64(0)"; 2]);
}

#[test]
fn a_command_comes_out_with_one_pulse_and_a_bad_one_changes_nothing() {
    let (mut plant, node, speed) = born("REAL", 5.0_f32, |it| _ = it.set("WRITABLE", true));
    assert_eq!((speed.get("COMMAND"), speed.is("NEW_COMMAND")), (5.0_f32.into(), false));
    for _ in 0..2 {
        plant.hear("NCMD/L4", None, metrics!("m": 7.5_f32));
        plant.scan_until(|| speed.is("NEW_COMMAND"));
        plant.scan();
        assert_eq!((speed.get("COMMAND"), speed.is("NEW_COMMAND")), (7.5_f32.into(), false));
    }
    assert_eq!(plant.said(), NOTHING);
    let wrong = [
        (metrics!("m": "fast"), ErrorId::WrongType),
        (metrics!("m": f32::NAN), ErrorId::NotAValue),
    ];
    for (command, error) in wrong {
        plant.hear("NCMD/L4", None, command);
        plant.settle();
        assert_eq!((speed.get("COMMAND"), speed.error()), (7.5_f32.into(), Some(error)));
    }
    assert_eq!(
        [speed.count("REJECTED"), node.count("REFUSED"), node.count("REFUSAL_CODE")],
        [2, 1, 3]
    );
    plant.hear("NCMD/L4", None, metrics!("m": 1.0_f32));
    plant.settle();
    assert_eq!((speed.get("COMMAND"), speed.error()), (1.0_f32.into(), None));

    speed.set("WRITABLE", false);
    plant.run(400);
    plant.hear("NCMD/L4", None, metrics!("m": 9.0_f32));
    plant.settle();
    assert_eq!((speed.get("COMMAND"), node.count("REFUSAL_CODE")), (5.0_f32.into(), 6));
}

#[test]
fn a_command_that_is_text_is_whole_or_refused_and_leaves_the_value_alone() {
    let (mut plant, node, recipe) = born("STRING", "bread", |it| _ = it.set("WRITABLE", true));
    for text in ["a longer one", "", "cake", &"y".repeat(CAPACITY)] {
        plant.hear("NCMD/L4", None, metrics!("m": text));
        assert_eq!((plant.said(), recipe.string("COMMAND")), (vec![], text.into()));
    }
    plant.hear("NCMD/L4", None, metrics!("m": &*"z".repeat(CAPACITY + 1)));
    plant.settle();
    assert_eq!(
        (recipe.error(), recipe.string("COMMAND").len()),
        (Some(ErrorId::TooLong), CAPACITY)
    );
    node.set("REBIRTH", true);
    assert_eq!(plant.said(), [r#"NBIRTH/L4 bdSeq=I64(0) m=Text("bread")"#]);
}

#[test]
fn the_node_says_why_it_withholds_its_birth() {
    let mut plant = Plant::empty();
    plant.epoch_ms.set(946_684_800_000);
    let (client, node) = (plant.add_client(0), add_node(&mut plant));
    node.set("PRIMARY_HOST", "Scada");
    plant.run(1000);
    assert_eq!((node.count("STATE"), node.error()), (8, Some(ErrorId::NoClock)));
    assert!(client.is("CONNECTED"));
    plant.epoch_ms.set(EPOCH_MS);
    assert_eq!((plant.said(), node.count("STATE"), node.error()), (vec![], 3, None));
    plant.retained("spBv1.0/STATE/Scada", r#"{"online":true,"timestamp":1800000000000}"#);
    assert_eq!((plant.said().len(), node.is("ONLINE")), (1, true));
    plant.take_broker_down();
    assert_eq!((node.count("STATE"), node.is("ONLINE"), node.error()), (1, false, None));
}

#[test]
fn disabling_reports_the_last_change_and_the_death_and_bd_seq_goes_on() {
    let (mut plant, node, count) = born("DINT", 1, |_| {});
    count.set("VALUE", 2);
    node.set("ENABLE", false);
    plant.run(1000);
    assert_eq!(plant.said(), ["NDATA/L4 m=I32(2)", "NDEATH/L4 bdSeq=I64(0)"]);
    assert_eq!((plant.will(1), count.error()), (None, Some(ErrorId::NoApplication)));
    assert_eq!([node.count("STATE"), node.count("NEXT_BD_SEQ")], [0, 1]);
    node.set("ENABLE", true);
    plant.scan_until(|| count.is("ONLINE"));
    assert_eq!(plant.said(), ["NBIRTH/L4 bdSeq=I64(1) m=I32(2)"]);

    // One contact may serve the node and its metrics, and the client may be called between them.
    count.set("ENABLE", false);
    plant.run(2 * SCAN_MS);
    node.set("ENABLE", false);
    plant.run(1000);
    assert_eq!(plant.said(), ["NDEATH/L4 bdSeq=I64(1)"]);
}

#[test]
fn a_retained_variable_carries_bd_seq_over_a_restart() {
    let mut kept = 255;
    for expected in [255, 0, 1] {
        let mut plant = Plant::empty();
        let (_, node) = (plant.add_client(0), add_node(&mut plant));
        while !node.is("ONLINE") {
            node.set("BD_SEQ", kept);
            plant.scan();
            kept = node.count("NEXT_BD_SEQ") as i32;
        }
        assert_eq!(plant.said(), [format!("NBIRTH/L4 bdSeq=I64({expected})")]);
    }
}

#[test]
fn the_will_is_the_nodes_and_any_rival_is_told() {
    let mut plant = Plant::empty();
    let presence = plant.add("MQTT_PRESENCE");
    presence.set("TOPIC", "plc");
    let (client, node, twin) = (plant.add_client(0), add_node(&mut plant), add_node(&mut plant));
    let host = plant.add("SPB_HOST");
    host.set("ENABLE", true).set("HOST_ID", "Scada");
    plant.scan_until(|| node.is("ONLINE"));
    assert_eq!([&presence, &twin, &host].map(|it| it.error()), [Some(ErrorId::WillTaken); 3]);
    assert_eq!(plant.will(0).unwrap(), "NDEATH/L4 bdSeq=I64(0)");

    plant.stop_calling(&node);
    plant.scan_until(|| twin.is("ONLINE"));
    client.set("CLEAN_START", false);
    plant.scan_until(|| presence.is("ACTIVE"));
    assert_eq!((twin.error(), twin.count("STATE")), (Some(ErrorId::NeedsCleanStart), 6));
}

#[test]
fn a_bad_name_is_the_error_of_its_own_block() {
    let (mut plant, node, good) = born("INT", 1, |_| {});
    let metric = add_metric(&mut plant, "INT", "", 2);
    for (name, device, error) in [
        ("", "", ErrorId::InvalidName),
        ("n", "a/b", ErrorId::InvalidName),
        ("n", "+", ErrorId::InvalidName),
        ("bdSeq", "", ErrorId::NameTaken),
        ("m", "", ErrorId::NameTaken),
    ] {
        metric.set("NAME", name).set("DEVICE", device);
        assert_eq!((plant.said(), metric.error(), good.is("ONLINE")), (vec![], Some(error), true));
    }
    good.set("ENABLE", false);
    plant.run(300);
    assert_eq!(plant.said(), ["NBIRTH/L4 bdSeq=I64(0) m=I16(2)"]);
    node.set("GROUP", "a#");
    plant.settle();
    assert_eq!(node.error(), Some(ErrorId::InvalidName));
}

#[test]
fn a_metric_that_no_birth_can_hold_is_refused_and_fits_another_device() {
    let (mut plant, node, _) = born("INT", 1, |_| {});
    let texts: Vec<_> =
        (0..34).map(|it| add_metric(&mut plant, "STRING", &format!("t{it}"), "")).collect();
    plant.run(500);
    assert_eq!((texts[33].error(), node.is("ONLINE")), (Some(ErrorId::TooManyMetrics), true));
    texts[33].set("DEVICE", "More");
    plant.scan_until(|| texts[33].is("ONLINE"));
}

#[test]
fn a_metric_that_never_fits_its_new_device_leaves_the_node_alone() {
    let (mut plant, node, _) = born("INT", 1, |_| {});
    let add = |it| {
        let text = add_metric(&mut plant, "STRING", "t", "");
        text.set("DEVICE", format!("D{it}")).set("WRITABLE", true);
        text
    };
    let texts: Vec<_> = (0..45).map(add).collect();
    plant.run(1000);
    assert_eq!((texts[44].error(), node.count("BIRTHS")), (Some(ErrorId::TooManyMetrics), 2));
    assert!(plant.said().iter().all(|it| it.starts_with("NBIRTH") || it.contains(" t=")));
    plant.run(5000);
    assert_eq!((plant.said(), texts[0].is("ONLINE")), (vec![], true));
}

#[test]
fn a_firmware_without_sparkplug_says_so() {
    let (plant, node) = (Plant::empty(), Instance::new("SPB_NODE"));
    plant.plc.call(node.signature, &node.wires(), 0);
    assert_eq!(node.error(), Some(ErrorId::NoSparkplug));
}
