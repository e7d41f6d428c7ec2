//! What hosts write to an edge node.

use rungmq::app::Rejection;

use crate::edge::*;

const PUMP: &str = "DCMD/plc/pump";

#[test]
fn a_command_by_name_or_alias_is_held_like_a_binding() {
    let mut rig = Edge::idle();
    let mode = rig.add(Definition {
        max_age_ms: 1000,
        ..Definition::new("Mode", DataType::String).writable()
    });
    let tank = rig.born();
    rig.order(PUMP, &[Metric::new("Speed", 5_i16), bare(tank.speed.0.into(), 6_i16)]);
    rig.order("NCMD/plc", &[Metric::new("Mode", "auto")]);
    let told = [
        (tank.speed, "Some(I16(5))"),
        (tank.speed, "Some(I16(6))"),
        (mode, r#"Some(Text("auto"))"#),
    ];
    assert_eq!(rig.program.commands, told.map(|(id, text)| (id, text.into())));
    let now_ms = rig.now_ms();
    let (datum, state) = rig.node().command(tank.speed, now_ms).unwrap();
    assert_eq!(datum, Some(6_i16.into()));
    assert!(state.is_valid && state.is_new && (state.updates, state.overwritten) == (2, 1));
    let (_, state) = rig.node().command(mode, now_ms.wrapping_add(1001)).unwrap();
    assert!(state.is_stale && !state.is_valid);
    assert_eq!((rig.said(), rig.node().status().commands), (vec![], 2));
}

#[test]
fn a_flawed_command_is_counted_and_changes_nothing() {
    let mut rig = Edge::idle();
    let tank = rig.add_tank();
    let of_pump = |name, data_type| Definition {
        capacity: 4,
        ..Definition::new(name, data_type).of(tank.pump)
    };
    rig.add(of_pump("Hours", DataType::Int32));
    rig.add(of_pump("Tag", DataType::String).writable());
    rig.add(of_pump("Steps", DataType::Int16Array).writable());
    rig.go_online();
    let good = payload(None, &[Metric::new("Speed", 1_i16)]);
    let then = |metric: Metric<'_>| [good.clone(), payload(None, &[metric])].concat();
    let nested =
        (0..9).fold(vec![], |inner, _| [field(1, b"k"), field(2, &field(9, &inner))].concat());
    let cases = [
        ([&good[..], &[0x12, 0x7F]].concat(), Flaw::Malformed),
        (b"{\"Speed\":1}".to_vec(), Flaw::Malformed),
        (
            [good.clone(), field(2, &[field(1, b"Speed"), field(9, &nested)].concat())].concat(),
            Flaw::TooDeep,
        ),
        (then(bare(99, 1_i16)), Flaw::UnknownMetric),
        (then(bare(u64::from(tank.speed.0) + 65_536, 1_i16)), Flaw::UnknownMetric),
        (then(Metric::new("speed", 1_i16)), Flaw::UnknownMetric),
        (then(Metric::new("Speed", 1_f32)), Flaw::WrongType),
        (then(Metric::new("Speed", 1_i32)), Flaw::WrongType),
        (then(Metric::new("Speed", Datum::null(DataType::Int16))), Flaw::WrongType),
        (then(bare(tank.speed.0.into(), "1")), Flaw::WrongType),
        (then(bare(tank.speed.0.into(), 65_536_u32)), Flaw::OutOfRange),
        (then(Metric::new("Hours", 1)), Flaw::ReadOnly),
        (then(Metric::new("Tag", "longer")), Flaw::TooLong),
        (then(Metric::new("Steps", Datum::from(&[1_u8, 2, 3][..]).untyped())), Flaw::Malformed),
    ];
    for (count, (bytes, flaw)) in (1..).zip(&cases) {
        rig.live("spBv1.0/plant/DCMD/plc/pump", bytes);
        assert_eq!(rig.refusals(), (count, Some(*flaw)));
        assert_eq!((rig.commanded(tank.speed).is_none(), rig.program.commands.len()), (true, 0));
    }
    let now_ms = rig.now_ms();
    let (_, state) = rig.node().command(tank.speed, now_ms).unwrap();
    assert_eq!((state.rejected, state.rejection), (5, Rejection::OutOfRange as u8));
}

/// A 5.0 broker knows the limit, and would not send it.
#[test]
fn a_command_that_outgrows_the_receive_buffer_is_counted() {
    let mut rig = Edge::with(Setup::v311(), &CONFIG);
    let tank = rig.born();
    let command = [payload(None, &[Metric::new("Speed", 1_i16)]), field(5, &[0; 3000])].concat();
    rig.live("spBv1.0/plant/DCMD/plc/pump", command);
    assert_eq!((rig.refusals(), rig.commanded(tank.speed)), ((1, Some(Flaw::TooLong)), None));
}

#[test]
fn a_retained_command_moves_nothing() {
    let mut rig = Edge::idle();
    let tank = rig.born();
    rig.retained("spBv1.0/plant/DCMD/plc/pump", payload(None, &[Metric::new("Speed", 1_i16)]));
    assert_eq!((rig.refusals(), rig.commanded(tank.speed)), ((1, Some(Flaw::Retained)), None));
}

#[test]
fn a_command_for_a_dead_device_is_refused_and_one_for_another_node_ignored() {
    let mut rig = Edge::idle();
    let (tank, order) = (rig.born(), [Metric::new("Speed", 1_i16)]);
    rig.order("DCMD/other/pump", &order);
    rig.order("DDATA/plc/pump", &order);
    assert_eq!(rig.refusals(), (0, None));
    rig.order("DCMD/plc/fan", &order);
    rig.node().set_online(tank.pump, false).unwrap();
    rig.order(PUMP, &order);
    assert_eq!((rig.refusals(), rig.commanded(tank.speed)), ((2, Some(Flaw::Offline)), None));
}

#[test]
fn the_alias_of_a_removed_metric_never_reaches_the_next_with_its_number() {
    let mut rig = Edge::idle();
    let tank = rig.born();
    rig.node().remove(tank.speed).unwrap();
    let valve = rig.add(Definition::new("Valve", DataType::Int16).of(tank.pump).writable());
    assert_eq!(valve, tank.speed);
    rig.order(PUMP, &[bare(tank.speed.0.into(), 900_i16)]);
    rig.order(PUMP, &[bare(tank.speed.0.into(), 900_i16)]);
    assert_eq!((rig.refusals(), rig.commanded(valve)), ((2, Some(Flaw::UnknownMetric)), None));
    let alias = rig.said()[1].named("Valve").alias.unwrap();
    rig.order(PUMP, &[bare(alias, 1_i16)]);
    assert_eq!(rig.commanded(valve), Some(Value::I16(1)));
}

#[test]
fn only_a_true_rebirth_to_the_node_is_a_request() {
    let mut rig = Edge::idle();
    rig.born();
    rig.order("NCMD/plc", &[Metric::new("Node Control/Rebirth", false)]);
    rig.order("NCMD/plc", &[Metric::new("Node Control/Rebirth", 1)]);
    rig.order(PUMP, &[Metric::new("Node Control/Rebirth", true)]);
    assert_eq!((rig.said(), rig.refusals().0), (vec![], 2));
    rig.order("NCMD/plc", &[Metric::new("Node Control/Rebirth", Datum::from(true).untyped())]);
    assert_eq!(topics(&rig.said()), ["NBIRTH/plc", "DBIRTH/plc/pump"]);
}
