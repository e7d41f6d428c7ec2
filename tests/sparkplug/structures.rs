//! DataSets, Templates and properties.

use crate::edge::*;

const COLUMNS: [Column<'static>; 2] = [("Step", DataType::Int8), ("Note", DataType::String)];

pub fn table() -> Metric<'static> {
    let mut writer = DataSetWriter::new(room(), &COLUMNS).unwrap();
    writer.row(&[(-1_i8).into(), "fill".into()]).unwrap();
    writer.row(&[2_i8.into(), Datum::null(DataType::String)]).unwrap();
    Metric::new("Recipe", writer.finish().unwrap())
}

fn template(mut writer: TemplateWriter<'static>, members: &[Metric<'_>]) -> Datum<'static> {
    members.iter().for_each(|member| _ = writer.member(member).unwrap());
    writer.finish().unwrap()
}

fn instance(members: &[Metric<'_>]) -> Datum<'static> {
    template(TemplateWriter::instance(room(), "Motor", ""), members)
}

pub fn motor() -> Metric<'static> {
    let mut writer = TemplateWriter::instance(room(), "Motor", "1.0");
    writer.parameter("Poles", 4_u8).unwrap();
    Metric::new("M1", template(writer, &[Metric::new("On", true), Metric::new("Rpm", 1450)]))
}

fn definition() -> Datum<'static> {
    let mut writer = TemplateWriter::definition(room(), "1.0");
    writer
        .parameter("Poles", 2_u8)
        .unwrap()
        .parameter("Maker", Datum::null(DataType::String))
        .unwrap();
    template(writer, &[Metric::new("On", false), Metric::new("Rpm", Datum::null(DataType::Int32))])
}

fn bytes_of(datum: Datum<'_>) -> Vec<u8> {
    datum.to_bytes(&mut [0; 8]).to_vec()
}

fn head() -> Vec<u8> {
    [number_field(1, 2), field(2, b"Step"), field(2, b"Note")].concat()
}

fn row(cells: &[Vec<u8>]) -> Vec<u8> {
    field(4, &cells.iter().flat_map(|cell| field(1, cell)).collect::<Vec<_>>())
}

#[test]
fn a_data_set_has_its_columns_types_and_rows() {
    let rows = [
        row(&[number_field(1, 0xFFFF_FFFF), field(6, b"fill")]),
        row(&[number_field(1, 2), vec![]]),
    ]
    .concat();
    let by_hand = [head(), number_field(3, 1), number_field(3, 12), rows.clone()].concat();
    assert_eq!(bytes_of(table().datum), by_hand);
    for bytes in [by_hand, [rows, field(3, &[1, 12]), head()].concat()] {
        let read = Datum::new(DataType::DataSet, &bytes).unwrap().data_set().unwrap();
        assert!(read.columns().eq(COLUMNS));
        let cells: Vec<Vec<_>> =
            read.rows().map(|row| row.cells().map(|it| it.value()).collect()).collect();
        assert_eq!(cells, [[Some(Value::I8(-1)), Some("fill".into())], [Some(Value::I8(2)), None]]);
        assert!(bytes.as_ptr_range().contains(&read.columns().next().unwrap().0.as_ptr()));
    }
}

#[test]
fn a_data_set_whose_parts_disagree_is_neither_read_nor_written() {
    let (types, cell) = (field(3, &[1, 12]), number_field(1, 2));
    let cases = [
        ([head(), vec![], vec![]], Flaw::Malformed),
        ([head(), field(3, &[1]), vec![]], Flaw::Malformed),
        ([head(), types.clone(), number_field(1, 3)], Flaw::Malformed),
        ([head(), field(3, &[1, 16]), vec![]], Flaw::WrongType),
        ([head(), types.clone(), row(std::slice::from_ref(&cell))], Flaw::Malformed),
        ([head(), types.clone(), row(&[cell.clone(), vec![], vec![]])], Flaw::Malformed),
        ([head(), types, row(&[cell.clone(), cell])], Flaw::WrongType),
    ];
    for (parts, flaw) in cases {
        assert_eq!(Datum::new(DataType::DataSet, &parts.concat()), Err(flaw), "{parts:?}");
    }
    assert!(DataSetWriter::new(room(), &[("x", DataType::Bytes)]).is_err());
    let mut writer = DataSetWriter::new(room(), &COLUMNS).unwrap();
    assert!(writer.row(&[1_i8.into()]).is_err() && writer.row(&[1.into(), "a".into()]).is_err());
    assert_eq!(writer.finish().unwrap().data_set().unwrap().rows().count(), 0);
}

#[test]
fn a_template_says_whether_it_is_a_definition_and_only_an_instance_refers_to_one() {
    let poles = |count| {
        field(3, &[field(1, b"Poles"), number_field(2, 5), number_field(3, count)].concat())
    };
    let start = [field(1, b"1.0"), number_field(5, 1), poles(2)].concat();
    assert!(bytes_of(definition()).starts_with(&start));
    let start = [field(1, b"1.0"), field(4, b"Motor"), number_field(5, 0), poles(4)].concat();
    assert!(bytes_of(motor().datum).starts_with(&start));
    let read = motor().datum.template().unwrap();
    assert_eq!((read.is_definition, read.definition, read.version), (false, "Motor", "1.0"));
    assert!(read.members().eq([Metric::new("On", true), Metric::new("Rpm", 1450)]));
    assert!(read.parameters().eq([("Poles", 4_u8.into())]));
    let mut writer = TemplateWriter::definition(room(), "");
    assert_eq!(writer.parameter("", 1).err(), Some(Error::InvalidName));
    assert_eq!(writer.parameter("x", table().datum).err(), Some(Error::WrongType));
    assert_eq!(
        writer.member(&Metric::new("x", Datum::from(1).untyped())).err(),
        Some(Error::WrongType)
    );
}

#[test]
fn a_node_gives_its_definitions_in_the_nbirth_alone_and_holds_instances_to_them() {
    let mut rig = Edge::idle();
    let pump = rig.node().add_device("pump").unwrap();
    let metric = Definition {
        capacity: 100,
        ..Definition::new("M1", DataType::Template).of(pump).writable()
    };
    assert_eq!(rig.node().add(&metric), Err(Error::WrongType));
    assert_eq!(rig.node().define("Motor", motor().datum), Err(Error::WrongType));
    rig.node().define("Motor", definition()).unwrap();
    let id = rig.add(metric);
    rig.set(id, motor().datum);
    rig.go_online();
    let births = rig.said();
    assert_eq!(
        (births[0].named("Motor").datum, births[0].named("Motor").alias),
        (definition(), None)
    );
    assert_eq!(births[1].values(), [motor().datum]);
    let (on, rpm) = (Metric::new("On", false), Metric::new("Rpm", 0));
    let mut with_parameter = TemplateWriter::instance(room(), "Motor", "");
    with_parameter.parameter("Colour", "red").unwrap();
    let unsound = [
        definition(),
        instance(&[on]),
        instance(&[on, on]),
        instance(&[on, rpm, Metric::new("Amps", 1)]),
        instance(&[on, Metric::new("Rpm", 0_f32)]),
        template(with_parameter, &[on, rpm]),
        template(TemplateWriter::instance(room(), "Valve", ""), &[on, rpm]),
    ];
    for datum in unsound {
        assert_eq!(rig.node().set(id, datum), Err(Error::WrongType));
    }
    rig.set(id, instance(&[rpm, on]));
    rig.advance_seconds(86_401);
    assert_eq!(rig.said().iter().map(Said::values).collect::<Vec<_>>(), [[instance(&[rpm, on])]]);
    rig.order("DCMD/plc/pump", &[Metric::new("M1", instance(&[on]))]);
    rig.order("DCMD/plc/pump", &[Metric::new("M1", instance(&[Metric::new("Amps", 1)]))]);
    assert_eq!(rig.refusals(), (1, Some(Flaw::WrongType)));
    let now_ms = rig.now_ms();
    assert_eq!(rig.node().command(id, now_ms).unwrap().0, Some(instance(&[on])));
}

#[test]
fn nesting_is_read_to_its_stated_depth_and_refused_past_it() {
    let nested = |depth| (0..depth).fold(vec![], |inner, _| field(18, &field(2, &inner)));
    assert!(read_metric(&[nested(usize::from(MAX_DEPTH))]).is_ok());
    for depth in [usize::from(MAX_DEPTH) + 1, 2000] {
        assert_eq!(read_metric(&[nested(depth)]), Err(Flaw::TooDeep));
    }
    let deepest =
        (1..MAX_DEPTH).fold(instance(&[]), |inner, _| instance(&[Metric::new("x", inner)]));
    let mut writer = TemplateWriter::instance(room(), "Motor", "");
    writer.member(&Metric::new("x", deepest)).unwrap();
    assert_eq!(writer.finish(), Err(Error::InvalidArgument));
}

#[test]
fn properties_have_a_typed_value_for_each_key() {
    let mut inner = PropertyWriter::new(room());
    inner.add("engHigh", 9.5).unwrap();
    assert_eq!(inner.add("x", &b"bytes"[..]).err(), Some(Error::WrongType));
    let (inner, mut outer) = (inner.finish().unwrap(), PropertyWriter::new(room()));
    let value = [number_field(1, 10), vec![6 << 3 | 1], 9.5_f64.to_le_bytes().to_vec()].concat();
    assert_eq!(bytes_of(inner.into()), [field(1, b"engHigh"), field(2, &value)].concat());
    let list = PropertyWriter::list(room(), &[inner, inner]).unwrap();
    outer.add("Set", inner).unwrap().add("List", list).unwrap();
    let (mut rig, properties) = (Edge::idle(), outer.finish().unwrap());
    rig.add(Definition { properties, ..Definition::new("T", DataType::Float).in_unit("°C") });
    rig.go_online();
    let read = rig.said()[0].named("T").properties;
    assert_eq!((read.unit(), read.get("Set").unwrap().property_set()), ("°C", Some(inner)));
    assert!(read.get("List").unwrap().property_sets().unwrap().eq([inner, inner]));
    for lopsided in [field(1, b"key"), field(2, &value)] {
        assert_eq!(read_metric(&[field(9, &lopsided)]), Err(Flaw::Malformed));
    }
}
