//! Faults that users of other Sparkplug software have met.

use crate::edge::*;

#[test]
fn each_of_three_hundred_wills_has_its_births_number_which_can_be_saved() {
    let mut setup = Setup::v311();
    setup.config.timing.stable_ms = 0;
    let mut rig = Edge::with(setup, &CONFIG);
    rig.go_online();
    for number in 0..300 {
        let wanted = Datum::from(number % 256_i64);
        assert_eq!(rig.said()[0].named("bdSeq").datum, wanted);
        assert_eq!(rig.broker().connects().len() as i64, number + 1);
        rig.cut_link();
        rig.advance_until(|status| status.connected);
    }
    assert!(
        rig.wills()
            .iter()
            .map(|it| it.metrics[0].datum)
            .eq((0..=300_i64).map(|it| (it % 256).into()))
    );
    let bd_seq = rig.node().status().next_bd_seq;
    let mut restarted = Edge::with(setup, &NodeConfig { bd_seq, ..CONFIG });
    restarted.go_online();
    assert_eq!(restarted.wills()[0].values(), [(301 % 256_i64).into()]);
}

#[test]
fn a_rebirth_with_data_queued_has_no_death_and_no_older_data_after_it() {
    let mut setup = Setup::v5();
    setup.limits.send_buffer = 256;
    let mut rig = Edge::with(setup, &CONFIG);
    let tank = rig.born();
    rig.broker().write_room = 0;
    for speed in 0..12_i16 {
        rig.set(tank.speed, speed);
        rig.settle();
    }
    rig.ask_for_rebirth();
    rig.broker().write_room = usize::MAX;
    let said = rig.said();
    let [older @ .., node, pump] = &said[..] else { panic!() };
    assert!(older.len() < 12 && older.iter().all(|it| it.topic == "DDATA/plc/pump"));
    assert_eq!(
        (&*node.topic, node.seq, node.named("bdSeq").datum),
        ("NBIRTH/plc", Some(0), 0_i64.into())
    );
    assert_eq!((&*pump.topic, pump.named("Speed").datum), ("DBIRTH/plc/pump", 11_i16.into()));
    assert_ne!(node.named("Level").alias.unwrap(), pump.named("Speed").alias.unwrap());
    for step in 0..600_i16 {
        rig.set(tank.speed, -step);
        rig.node().set_online(tank.pump, step % 3 > 0).unwrap();
        rig.set(tank.level, f32::from(step));
        rig.settle();
    }
    let said = rig.said();
    assert!(said.len() > 1200 && said.iter().zip(2..).all(|(it, seq)| it.seq == Some(seq % 256)));
}

#[test]
fn a_negative_command_by_alias_reaches_that_device_alone() {
    let mut rig = Edge::idle();
    let own = rig.add(Definition::new("Speed", DataType::Int16).writable());
    let tank = rig.born();
    let command = |alias: MetricId, bits| {
        field(2, &[number_field(2, alias.0.into()), number_field(10, bits)].concat())
    };
    for bits in [0xFFFF_FFA9, 0x0000_FFA9, -87_i64 as u64] {
        rig.order("DCMD/plc/pump", &[Metric::new("Speed", 0_i16)]);
        rig.live("spBv1.0/plant/DCMD/plc/pump", command(tank.speed, bits));
        assert_eq!(rig.commanded(tank.speed), Some(Value::I16(-87)));
    }
    rig.live("spBv1.0/plant/DCMD/plc/pump", command(own, 1));
    rig.live("spBv1.0/plant/NCMD/plc", command(tank.speed, 1));
    assert_eq!((rig.refusals(), rig.commanded(own)), ((2, Some(Flaw::UnknownMetric)), None));
}

#[test]
fn the_limits_of_each_integer_type_survive_a_round_trip() {
    macro_rules! limits {
        ($($number:ty),*) => { [$([<$number>::MIN, <$number>::MAX].map(Value::from)),*] };
    }
    for value in limits!(i8, i16, i32, i64, u8, u16, u32, u64).concat() {
        let mut rig = Edge::idle();
        let id = rig.add(Definition::new("N", value.kind().into()).writable());
        rig.set(id, value);
        rig.go_online();
        let told = rig.said()[0].named("N").datum;
        rig.order("NCMD/plc", &[bare(id.0.into(), told)]);
        assert_eq!((told.value(), rig.commanded(id)), (Some(value), Some(value)));
    }
}

#[test]
fn a_state_is_read_in_any_order_and_spacing_and_an_old_or_foreign_one_is_ignored() {
    let texts = [
        r#"{"online":true,"timestamp":1800000000000}"#,
        "{ \"timestamp\" : 1800000000000 ,\r\n\t\"online\" : true }\n",
        r#"{"uuid":{"online":false},"timestamp":1.8e12,"online":true}"#,
    ];
    for text in texts {
        let mut rig = Edge::idle();
        rig.follow(PrimaryHost::new("scada"));
        rig.go_online();
        rig.retained("STATE/scada", "ONLINE");
        assert_eq!(rig.said(), []);
        rig.retained(STATE, text);
        rig.live(STATE, state(false, EPOCH - 1));
        rig.live("spBv1.0/STATE/scada2", state(false, EPOCH + 1));
        rig.advance_seconds(60);
        assert_eq!((topics(&rig.said()), rig.status().connects), (vec!["NBIRTH/plc"], 1));
    }
}

#[test]
fn the_plain_state_of_sparkplug_2_2_works_by_option() {
    let mut rig = Edge::idle();
    rig.follow(PrimaryHost { takes_plain_state: true, ..PrimaryHost::new("scada") });
    rig.go_online();
    assert!(rig.broker().filters.contains("STATE/scada"));
    rig.retained("STATE/scada", "ONLINE");
    rig.live("STATE/scada", "OFFLINE");
    assert_eq!(topics(&rig.said()), ["NBIRTH/plc", "NDEATH/plc"]);
}
