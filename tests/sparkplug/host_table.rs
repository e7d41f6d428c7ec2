//! What a host application knows of nodes, and when it asks for their births.

use crate::scada::*;

const SPEED: &str = "DDATA/plc/pump";

#[test]
fn births_fill_the_table_and_data_updates_it_by_alias_or_name() {
    let mut rig = Scada::watching();
    let mut bad = PropertyWriter::new(room());
    bad.add("Quality", 0).unwrap();
    let speed = Metric {
        timestamp_ms: Some(EPOCH + 5),
        properties: bad.finish().unwrap(),
        ..bare(2, -87_i16)
    };
    rig.tell(SPEED, 2, &[speed, Metric::new("Tag", "a much longer tag")]);
    let speed = rig.item("pump", "Speed");
    assert_eq!((speed.datum(), speed.timestamp_ms()), ((-87_i16).into(), EPOCH + 5));
    assert_eq!(
        (speed.quality(), speed.updates(), speed.path()),
        (Quality::Bad, 2, ["plant", "plc", "pump"])
    );
    assert_eq!(rig.item("pump", "Tag").datum(), "a much longer tag".into());
    assert_eq!(rig.item("", "Level").quality(), Quality::Good);
    let names: Vec<_> = rig.program.host.items().map(|it| it.name()).collect();
    assert_eq!(names, ["plc", "bdSeq", "Level", "pump", "Speed", "Tag"]);
    let status = rig.host().status();
    assert_eq!((status.nodes_online, status.messages, status.refused), (1, 3, 0));
}

#[test]
fn a_historical_value_is_told_and_leaves_the_present_one() {
    let mut rig = Scada::watching();
    rig.tell(SPEED, 2, &[Metric { is_historical: true, timestamp_ms: Some(7), ..bare(2, 5_i16) }]);
    assert_eq!(
        rig.program.values.last().unwrap(),
        &("Speed".into(), 7, "Some(I16(5))".into(), true)
    );
    assert_eq!(rig.item("pump", "Speed").datum(), 900_i16.into());
}

#[test]
fn a_nodes_death_makes_all_that_it_has_stale_as_of_the_hosts_time() {
    let mut rig = Scada::watching();
    rig.advance(1234);
    rig.give_death(2);
    assert!(rig.item("", "Level").is_online());
    rig.give_death(3);
    assert_eq!(rig.log(), ["plc offline", "pump offline"]);
    for item in rig.program.host.items() {
        assert_eq!(
            (item.is_online(), item.quality(), item.timestamp_ms()),
            (false, Quality::Stale, EPOCH + 1234)
        );
    }
    assert_eq!(rig.item("pump", "Speed").datum(), 900_i16.into());
    rig.advance_seconds(600);
    assert_eq!(rig.requests(), []);
}

#[test]
fn a_devices_death_makes_its_own_metrics_stale_as_of_the_nodes_time() {
    let mut rig = Scada::watching();
    rig.advance(1234);
    rig.tell("DDEATH/plc/pump", 2, &[]);
    for item in [rig.item("pump", ""), rig.item("pump", "Speed")] {
        assert_eq!(
            (item.is_online(), item.quality(), item.timestamp_ms()),
            (false, Quality::Stale, EPOCH)
        );
    }
    assert!(rig.item("", "Level").is_online());
}

#[test]
fn a_new_birth_keeps_the_numbers_of_the_metrics_that_stay() {
    let mut rig = Scada::watching();
    let speed = rig.item("pump", "Speed").id();
    rig.tell("NBIRTH/plc", 200, &[aliased("Flow", 2, 1_u8)]);
    assert!(rig.program.host.find(["plant", "plc", ""], "Level").is_none());
    assert!(!rig.item("pump", "Speed").is_online());
    rig.tell("DBIRTH/plc/pump", 201, &[aliased("Speed", 1, 2.5)]);
    rig.tell(SPEED, 202, &[bare(1, 3.5)]);
    assert_eq!(
        (rig.item("pump", "Speed").id(), rig.item("pump", "Speed").datum()),
        (speed, 3.5.into())
    );
    rig.advance_seconds(60);
    assert_eq!(rig.requests(), []);
}

#[test]
fn a_gap_brings_a_request_after_the_reorder_timeout_and_more_until_a_birth() {
    let mut rig = Scada::watching();
    rig.tell(SPEED, 3, &[bare(2, 1_i16)]);
    assert_eq!((rig.log(), rig.host().status().gaps), (vec!["plc gap".into()], 1));
    rig.advance_seconds(40);
    assert_eq!(rig.requests(), [2000, 7000, 17_000, 37_000]);
    rig.give_births();
    rig.advance_seconds(600);
    assert_eq!(rig.requests(), []);
}

#[test]
fn the_reorder_timeout_can_be_set() {
    let config = HostConfig { reorder_ms: 0, ..HostConfig::new("scada") };
    let mut rig = Scada::build(Setup::v311(), &HostLimits::DEFAULT, &config).unwrap();
    rig.program.host.set_time(EPOCH, Setup::v311().start_ms).unwrap();
    rig.go_online();
    rig.give_births();
    rig.tell(SPEED, 3, &[]);
    assert_eq!(rig.requests(), [0]);
}

#[test]
fn messages_that_come_late_close_the_gap_and_replace_no_newer_value() {
    let mut rig = Scada::watching();
    let order = (2..254).chain([257, 254, 256, 255]).chain(258..600);
    for step in order {
        let speed = Metric { timestamp_ms: Some(EPOCH + step), ..bare(2, step as i16) };
        rig.tell(SPEED, step as u8, &[speed]);
        let newest = if (254..257).contains(&step) { 257 } else { step as i16 };
        assert_eq!(rig.item("pump", "Speed").datum(), newest.into());
        rig.advance(500);
    }
    assert_eq!(rig.requests(), []);
    rig.tell(SPEED, 599_u16 as u8, &[]);
    rig.advance_seconds(2);
    assert_eq!(rig.requests().len(), 1);
}

#[test]
fn a_flawed_message_is_counted_changes_nothing_and_brings_a_request() {
    let good = bare(2, 1_i16);
    let cases = [
        (SPEED, [payload(Some(2), &[good]), vec![0x12, 9]].concat(), Flaw::Malformed),
        (SPEED, payload(Some(2), &[good, bare(1, 1_f32)]), Flaw::UnknownMetric),
        (SPEED, payload(Some(2), &[good, bare(2, 1_f32)]), Flaw::WrongType),
        (SPEED, payload(Some(2), &[good, bare(2, 70_000)]), Flaw::OutOfRange),
        (SPEED, payload(None, &[good]), Flaw::NoSequence),
        (SPEED, [payload(None, &[good]), number_field(3, 258)].concat(), Flaw::NoSequence),
        ("DDATA/plc/fan", payload(Some(2), &[good]), Flaw::Offline),
        ("DBIRTH/plc/fan", payload(Some(2), &[aliased("", 1, 1)]), Flaw::UnsoundBirth),
        (
            "DBIRTH/plc/fan",
            payload(Some(2), &[aliased("A", 1, 1), aliased("B", 1, 1)]),
            Flaw::UnsoundBirth,
        ),
    ];
    for (topic, bytes, flaw) in cases {
        let mut rig = Scada::watching();
        rig.program.values.clear();
        rig.live(&format!("spBv1.0/plant/{topic}"), bytes);
        assert_eq!((rig.log(), rig.host().status().refused), (vec![format!("{flaw:?}")], 1));
        assert_eq!(
            (rig.item("pump", "Speed").datum(), rig.program.values.len()),
            (900_i16.into(), 0)
        );
        assert_eq!(rig.requests(), [0]);
    }
}

#[test]
fn a_stranger_is_asked_once_for_a_burst_and_a_retained_birth_proves_nothing() {
    let mut rig = Scada::online();
    rig.retained("spBv1.0/plant/NBIRTH/plc", payload(Some(0), &[]));
    assert_eq!((rig.log(), rig.program.host.items().count()), (vec!["Retained".into()], 0));
    (0..50).for_each(|seq| rig.tell(SPEED, seq, &[bare(2, 1_i16)]));
    assert_eq!(rig.requests(), [0]);
}

#[test]
fn a_host_that_loses_its_link_knows_nothing_until_it_has_asked_again() {
    let mut rig = Scada::watching();
    rig.cut_link();
    assert_eq!(rig.log(), ["plc offline", "pump offline"]);
    rig.go_online();
    let back_at = rig.now();
    rig.advance_seconds(3);
    assert_eq!(rig.requests(), [back_at + 2000]);
}

#[test]
fn a_quiet_node_that_is_expected_is_asked_and_one_that_is_forgotten_is_not() {
    let mut rig = Scada::online();
    let node = rig.host().expect("plant", "plc").unwrap();
    assert_eq!(rig.requests(), [0]);
    rig.give_births();
    assert_eq!(rig.host().forget(node), Err(Error::NotNow));
    rig.cut_and_reconnect();
    rig.host().forget(node).unwrap();
    rig.advance_seconds(60);
    assert_eq!((rig.requests(), rig.program.host.items().count()), (vec![], 0));
}

#[test]
fn a_birth_that_does_not_fit_is_refused_and_keeps_no_other_node_out() {
    let mut rig = Scada::idle(Setup::v5(), &HostLimits { items: 7, ..HostLimits::DEFAULT });
    rig.go_online();
    rig.tell(
        "NBIRTH/large",
        0,
        &["A", "B", "C", "D", "E", "F", "G"].map(|name| Metric::new(name, 1)),
    );
    rig.give_births();
    assert_eq!(rig.log(), ["TableFull", "plc online", "pump online"]);
}

#[test]
fn texts_of_changing_length_share_the_room_and_one_without_any_is_bad() {
    let mut rig =
        Scada::idle(Setup::v5(), &HostLimits { bytes: 8 + 5 + 5 * 60, ..HostLimits::DEFAULT });
    let (names, mut random) = (["A", "B", "C", "D", "E"], fastrand::Rng::with_seed(1));
    let mut texts = names.map(String::from);
    rig.go_online();
    rig.tell("NBIRTH/plc", 0, &names.map(|name| Metric::new(name, name)));
    for step in 1..2000_usize {
        let which = random.usize(..5);
        texts[which] = (0..random.usize(..50)).map(|_| random.alphanumeric()).collect();
        rig.tell("NDATA/plc", step as u8, &[Metric::new(names[which], &*texts[which])]);
        assert_eq!(
            names.map(|name| rig.item("", name).datum()),
            texts.each_ref().map(|it| it.as_str().into())
        );
    }
    rig.tell("NDATA/plc", 2000_u16 as u8, &[Metric::new("A", &*"x".repeat(400))]);
    let item = rig.item("", "A");
    assert!(item.datum().is_null() && item.quality() == Quality::Bad);
    assert_eq!(rig.host().status().overflows, 1);
}

#[test]
fn a_flaw_that_each_rebirth_brings_back_is_asked_about_less_and_less() {
    let (mut rig, mut requests, mut seq) = (Scada::watching(), 0, 2);
    for _ in 0..3600 {
        rig.tell(SPEED, seq, &[bare(2, 1_i16)]);
        rig.tell(SPEED, seq + 1, &[bare(2, 70_000)]);
        rig.advance_seconds(1);
        seq = seq.wrapping_add(2);
        if !rig.requests().is_empty() {
            rig.give_births();
            (requests, seq) = (requests + 1, 2);
        }
    }
    assert!((12..20).contains(&requests), "{requests}");
}

#[test]
fn a_birth_that_its_own_death_overtook_revives_nothing() {
    let mut rig = Scada::watching();
    rig.tell("DDEATH/plc/fan", 3, &[]);
    rig.tell("DBIRTH/plc/fan", 2, &[Metric::new("On", true)]);
    assert!(!rig.item("fan", "").is_online());
    assert_eq!(rig.requests(), [0]);
}
