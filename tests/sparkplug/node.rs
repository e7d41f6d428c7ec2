//! What an edge node publishes, and when.

use crate::edge::*;

#[test]
fn an_id_is_one_level_of_a_topic() {
    let long = "x".repeat(256);
    for id in ["", "a/b", "a+", "#", "a\r", "\0", &long] {
        for config in [NodeConfig::new(id, "plc"), NodeConfig::new("plant", id)] {
            let error =
                Edge::build(Setup::v5(), &NodeLimits::DEFAULT, &config).err().unwrap().error;
            assert_eq!(error, Error::InvalidName, "{id:?}");
        }
        assert_eq!(Edge::idle().node().add_device(id), Err(Error::InvalidName));
    }
    let mut rig = Edge::with(Setup::v5(), &NodeConfig::new("plant", "Kläranlage 2"));
    rig.node().add_device("Kläranlage 2").unwrap();
    rig.go_online();
    assert_eq!(topics(&rig.said()), ["NBIRTH/Kläranlage 2", "DBIRTH/Kläranlage 2/Kläranlage 2"]);
}

#[test]
fn a_name_is_unique_within_its_device() {
    let mut rig = Edge::idle();
    let (tank, node) = (rig.add_tank(), rig.node());
    assert_eq!(node.add_device("pump"), Err(Error::NameTaken));
    for name in ["Level", "bdSeq", "Node Control/Rebirth"] {
        let definition = Definition::new(name, DataType::Int8);
        assert_eq!(node.add(&definition), Err(Error::NameTaken));
        assert!(node.add(&definition.of(tank.pump)).is_ok());
    }
    assert_eq!(node.add(&Definition::new("", DataType::Int8)), Err(Error::InvalidName));
    assert_eq!(node.add(&Definition::new("x", DataType::PropertySet)), Err(Error::WrongType));
    let elsewhere = Definition::new("x", DataType::Int8).of(DeviceId(tank.level.0));
    assert_eq!(node.add(&elsewhere), Err(Error::NotFound));
}

#[test]
fn the_births_come_first_and_say_all_that_there_is() {
    for setup in Setup::each() {
        let mut rig = Edge::with(setup, &CONFIG);
        let tank = rig.add_tank();
        let unset = rig.add(Definition::new("Unset", DataType::String));
        rig.sleep(250);
        rig.go_online();
        let [node, pump] = &rig.said()[..] else { panic!() };
        assert_eq!((&*node.topic, node.seq), ("NBIRTH/plc", Some(0)));
        assert_eq!((&*pump.topic, pump.seq), ("DBIRTH/plc/pump", Some(1)));
        for birth in [node, pump] {
            assert_eq!(
                (birth.qos, birth.retain, birth.timestamp_ms),
                (AtMostOnce, false, Some(EPOCH + 250))
            );
            assert!(birth.metrics.iter().all(|it| it.timestamp_ms == birth.timestamp_ms));
        }
        let all = node.metrics.iter().chain(&pump.metrics);
        let alias = |id: MetricId| Some(id.0.into());
        assert_eq!(
            all.map(|it| (it.name, it.alias, it.datum)).collect::<Vec<_>>(),
            [
                ("bdSeq", None, 0_i64.into()),
                ("Node Control/Rebirth", None, false.into()),
                ("Level", alias(tank.level), 71.5_f32.into()),
                ("Unset", alias(unset), Datum::null(DataType::String)),
                ("Speed", alias(tank.speed), 900_i16.into()),
            ]
        );
        assert_eq!(node.named("Level").properties.unit(), "cm");
    }
}

#[test]
fn a_node_without_the_time_withholds_its_birth_and_says_why() {
    let mut rig = Edge::build(Setup::v5(), &NodeLimits::DEFAULT, &CONFIG).unwrap();
    rig.go_online();
    rig.advance_seconds(600);
    assert_eq!((rig.phase(), rig.said()), (NodePhase::NoClock, vec![]));
    assert_eq!(rig.wills()[0].timestamp_ms, None);
    for unset in [0, 946_684_800_000, EPOCH / 1000, EPOCH * 1000] {
        assert_eq!(rig.node().set_time(unset, 0), Err(Error::InvalidArgument));
    }
    rig.set_time(EPOCH);
    assert_eq!(rig.said()[0].timestamp_ms, Some(EPOCH));
}

#[test]
fn the_time_of_day_runs_on_past_the_wrap_of_the_steady_clock() {
    let mut setup = Setup::v5();
    setup.config.keep_alive_s = 0;
    let mut rig = Edge::with(setup, &CONFIG);
    let tank = rig.born();
    rig.advance(3 << 31);
    rig.set(tank.level, 1_f32);
    assert_eq!(rig.said()[0].metrics[0].timestamp_ms, Some(EPOCH + (3 << 31)));
}

#[test]
fn data_has_only_what_changed_by_its_alias() {
    let mut rig = Edge::idle();
    let tank = rig.born();
    rig.set(tank.level, 71.5_f32);
    rig.advance_seconds(3600);
    assert_eq!(rig.said(), []);
    rig.set(tank.speed, -87_i16);
    rig.set(tank.level, 72_f32);
    let at = Some(EPOCH + 3_600_000);
    let data = |topic: &str, seq, metric| Said {
        topic: topic.into(),
        seq: Some(seq),
        timestamp_ms: at,
        metrics: vec![Metric { timestamp_ms: at, ..metric }],
        qos: AtMostOnce,
        retain: false,
    };
    let level = data("NDATA/plc", 2, aliased("", tank.level.0.into(), 72_f32));
    let speed = data("DDATA/plc/pump", 3, aliased("", tank.speed.0.into(), -87_i16));
    assert_eq!(rig.said(), [level, speed]);
}

#[test]
fn data_can_have_names_and_no_types() {
    let config = NodeConfig { uses_aliases: false, repeats_types: false, ..CONFIG };
    let mut rig = Edge::with(Setup::v5(), &config);
    let tank = rig.add_tank();
    rig.go_online();
    let level = rig.said()[0].named("Level");
    assert_eq!((level.alias, level.datum), (None, 71.5_f32.into()));
    rig.set(tank.level, 3_f32);
    let level = rig.said()[0].named("Level");
    assert_eq!((level.alias, level.datum), (None, Datum::from(3_f32).untyped()));
}

#[test]
fn a_deadband_a_gap_and_a_period_work_as_in_the_poller() {
    let mut rig = Edge::idle();
    let tank = rig.born();
    let deadband = Some(Value::F32(1.0));
    let rules = Reporting { deadband, min_gap_ms: 500, period_ms: 60_000, on_change: true };
    assert_eq!(rig.node().retune(tank.speed, &rules), Err(Error::InvalidArgument));
    rig.node().retune(tank.level, &rules).unwrap();
    for (wait_ms, level) in [(1000, 72.25_f32), (1000, 73.0), (100, 80.0), (100, 90.0)] {
        rig.advance(wait_ms);
        rig.set(tank.level, level);
    }
    rig.advance_seconds(61);
    let told =
        rig.said().into_iter().map(|it| (it.timestamp_ms.unwrap() - EPOCH, it.metrics[0].datum));
    let wanted = [(2000, 73_f32), (2500, 90.0), (62_500, 90.0)];
    assert_eq!(told.collect::<Vec<_>>(), wanted.map(|(at, level)| (at, level.into())));
    for level in [f32::NAN, 90.0] {
        rig.set(tank.level, level);
        rig.advance_seconds(1);
        assert_eq!(rig.said()[0].values(), [level.into()]);
    }
}

#[test]
fn a_change_of_quality_or_to_null_is_reported_with_the_samples_own_time() {
    let mut rig = Edge::idle();
    let tank = rig.born();
    for (quality, code) in [(Quality::Bad, 0), (Quality::Stale, 500), (Quality::Good, 192)] {
        let sample = Sample { quality, timestamp_ms: EPOCH - 7, ..Sample::new(71.5_f32) };
        rig.node().set_sample(tank.level, &sample).unwrap();
        let metric = rig.said()[0].metrics[0];
        assert_eq!(metric.properties.iter().collect::<Vec<_>>(), [("Quality", code.into())]);
        assert_eq!((metric.properties.quality(), metric.timestamp_ms), (quality, Some(EPOCH - 7)));
    }
    let text = rig.add(Definition::new("Text", DataType::Text));
    for datum in [Datum::new(DataType::Text, b"").unwrap(), Datum::null(DataType::Text)] {
        rig.said();
        rig.set(text, datum);
        assert_eq!(rig.said()[0].values(), [datum]);
    }
}

#[test]
fn a_value_that_does_not_suit_its_metric_leaves_the_old_one() {
    let mut rig = Edge::idle();
    let name = rig.add(Definition { capacity: 3, ..Definition::new("Name", DataType::String) });
    let tank = rig.born();
    assert_eq!(rig.node().set(tank.level, 1_f64), Err(Error::WrongType));
    assert_eq!(rig.node().set(tank.speed, 1_u16), Err(Error::WrongType));
    assert_eq!(rig.node().set(name, "four"), Err(Error::TooLarge));
    assert_eq!(rig.node().set(MetricId(tank.pump.0), 1), Err(Error::NotFound));
    assert_eq!(rig.said(), []);
}

#[test]
fn a_device_dies_after_its_last_data_and_is_born_again_with_its_present_values() {
    let mut rig = Edge::idle();
    let tank = rig.born();
    rig.set(tank.speed, 1_i16);
    rig.node().set_online(tank.pump, false).unwrap();
    let said = rig.said();
    assert_eq!(topics(&said), ["DDATA/plc/pump", "DDEATH/plc/pump"]);
    let Said { seq, timestamp_ms, qos, retain, ref metrics, .. } = said[1];
    assert_eq!((seq, timestamp_ms, qos, retain), (Some(3), Some(EPOCH), AtMostOnce, false));
    assert_eq!(metrics.len(), 0);
    rig.set(tank.speed, 2_i16);
    rig.cut_and_reconnect();
    assert_eq!(topics(&rig.said()), ["NBIRTH/plc"]);
    rig.node().set_online(tank.pump, true).unwrap();
    let [birth] = &rig.said()[..] else { panic!() };
    assert_eq!(
        (&*birth.topic, birth.seq, birth.values()),
        ("DBIRTH/plc/pump", Some(1), vec![2_i16.into()])
    );
}

#[test]
fn a_metric_that_comes_or_goes_brings_new_births() {
    let mut rig = Edge::idle();
    let tank = rig.born();
    let names = |rig: &mut Rig<Edge>| -> Vec<&str> {
        rig.said().into_iter().flat_map(|it| it.metrics).map(|it| it.name).skip(2).collect()
    };
    let [first, _] =
        ["A", "B"].map(|name| rig.add(Definition::new(name, DataType::Int8).of(tank.pump)));
    assert_eq!(names(&mut rig), ["Level", "Speed", "A", "B"]);
    rig.node().remove(first).unwrap();
    rig.node().remove(tank.level).unwrap();
    assert_eq!(names(&mut rig), ["Speed", "B"]);
    rig.node().remove_device(tank.pump).unwrap();
    assert_eq!(topics(&rig.said()), ["NBIRTH/plc"]);
    assert_eq!(rig.node().remove_device(DeviceId(1)), Err(Error::NotFound));
    rig.add_tank();
    assert_eq!(names(&mut rig), ["Level", "Speed"]);
}

#[test]
fn every_birth_that_was_accepted_fits_at_its_largest() {
    for payload_bytes in 260..330 {
        let limits = NodeLimits { payload_bytes, ..NodeLimits::DEFAULT };
        let mut rig = Edge::build(Setup::v5(), &limits, &CONFIG).unwrap();
        let (mut added, types) = (0, [DataType::UInt32, DataType::Int8, DataType::String]);
        rig.set_time((1 << 49) - 1000);
        let error = loop {
            let (name, data_type) = (added.to_string(), types[(added + payload_bytes) % 3]);
            let id = match rig
                .node()
                .add(&Definition { capacity: 4, ..Definition::new(&name, data_type) })
            {
                Ok(id) => id,
                Err(error) => break error,
            };
            let datum =
                Datum::new(data_type, &[0xC3, 0x84, 0xC3, 0x84][..data_type.width().max(1)]);
            let sample = Sample::new(datum.unwrap_or("ÄÄ".into()));
            rig.node().set_sample(id, &Sample { quality: Quality::Stale, ..sample }).unwrap();
            added += 1;
        };
        rig.go_online();
        assert_eq!((error, rig.said()[0].metrics.len()), (Error::TooLarge, added + 2));
    }
}

#[test]
fn a_birth_that_the_broker_cannot_take_is_named_and_no_data_goes_without_it() {
    let mut rig = Edge::with(Setup::v5().stating(PropertyId::MaximumPacketSize, 120), &CONFIG);
    let tank = rig.add_tank();
    rig.go_online();
    rig.set(tank.speed, 1_i16);
    rig.advance_seconds(5);
    assert_eq!((rig.phase(), rig.said()), (NodePhase::Refused, vec![]));
    assert_eq!(rig.node().status().error, Error::TooLargeForPeer as i32);
    rig.broker().stated = Properties::NONE;
    rig.cut_and_reconnect();
    assert_eq!((rig.said().len(), rig.node().status().error), (2, 0));
}

#[test]
fn a_poll_looks_at_a_bounded_share_of_ten_thousand_metrics() {
    let limits =
        NodeLimits { bytes: 300_000, payload_bytes: 600_000, metrics: 10_000, per_poll: 100 };
    let mut setup = Setup::v5();
    setup.limits.queue_bytes = 600_000;
    let mut rig = Edge::build(setup, &limits, &CONFIG).unwrap();
    rig.set_time(EPOCH);
    let add = |it: i32| rig.add(Definition::new(&it.to_string(), DataType::Int32));
    let ids: Vec<_> = (0..10_000).map(add).collect();
    rig.go_online();
    assert_eq!(rig.said()[0].metrics.len(), 10_002);
    ids.iter().for_each(|&id| rig.set(id, 7));
    let polls = (0..).take_while(|_| rig.poll().has_more() && rig.node().status().published == 1);
    assert_eq!(polls.count(), 100);
    assert_eq!(rig.said()[0].values(), [7.into(); 10_000]);
}

#[test]
fn a_stalled_link_loses_no_number_and_ends_on_the_latest_values() {
    let mut setup = Setup::v5();
    (setup.limits.send_buffer, setup.limits.queue_slots) = (256, 3);
    let mut rig = Edge::with(setup, &CONFIG);
    let tank = rig.born();
    rig.broker().write_room = 0;
    for speed in 0..100_i16 {
        rig.set(tank.speed, speed);
        rig.advance(20);
    }
    rig.broker().write_room = usize::MAX;
    rig.advance(100);
    let said = rig.said();
    assert!(said.iter().map(|it| it.seq.unwrap()).eq(2..2 + said.len() as u64));
    assert_eq!((said.last().unwrap().values(), rig.status().superseded), (vec![99_i16.into()], 0));
}

#[test]
fn a_change_while_a_device_was_offline_for_a_moment_is_reported() {
    let mut rig = Edge::idle();
    let tank = rig.born();
    rig.node().set_online(tank.pump, false).unwrap();
    rig.set(tank.speed, 1_i16);
    rig.node().set_online(tank.pump, true).unwrap();
    assert_eq!(rig.said()[0].values(), [1_i16.into()]);
}

#[test]
fn a_message_that_the_program_cancels_brings_new_births() {
    let mut setup = Setup::v5();
    setup.limits.send_buffer = 256;
    let mut rig = Edge::with(setup, &CONFIG);
    let tank = rig.born();
    rig.broker().write_room = 0;
    for speed in 0..12_i16 {
        rig.set(tank.speed, speed);
        rig.settle();
    }
    rig.cancel_all();
    rig.broker().write_room = usize::MAX;
    assert_eq!(rig.said().pop().unwrap().named("Speed").datum, 11_i16.into());
}
