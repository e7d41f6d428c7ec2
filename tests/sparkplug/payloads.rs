//! Payloads against bytes written by hand, and against damage.

use crate::said::*;

#[test]
fn a_payload_has_the_fields_of_the_specifications_schema() {
    let metadata = MetaData { size: Some(300), file_name: "a.csv", ..MetaData::default() };
    let metric = Metric {
        timestamp_ms: Some(EPOCH),
        is_historical: true,
        is_transient: true,
        metadata: metadata.write(room()).unwrap(),
        ..aliased("Level", 300, -2_i16)
    };
    let fields = [
        field(1, b"Level"),
        number_field(2, 300),
        number_field(3, EPOCH),
        number_field(5, 1),
        number_field(6, 1),
        field(8, &[number_field(3, 300), field(5, b"a.csv")].concat()),
        number_field(4, 2),
        number_field(10, 0xFFFF_FFFE),
    ];
    let by_hand =
        [number_field(1, EPOCH), field(2, &fields.concat()), number_field(3, 255)].concat();
    assert_eq!(payload(Some(255), &[metric]), by_hand);
    assert_eq!((read_metric(&fields), MetaData::read(metric.metadata)), (Ok(metric), Ok(metadata)));
    let mut writer = PayloadWriter::new(room());
    writer.body("schema", &[1, 2]);
    let read = Payload::read(writer.finish().unwrap()).unwrap();
    assert_eq!((read.uuid, read.body, read.seq), ("schema", &[1, 2][..], None));
}

#[test]
fn each_type_has_its_number_and_its_field() {
    let text = |data_type| Datum::new(data_type, b"ab").unwrap();
    let cases = [
        ((-1_i8).into(), 1, number_field(10, 0xFFFF_FFFF)),
        (i32::MIN.into(), 3, number_field(10, 0x8000_0000)),
        ((-1_i64).into(), 4, number_field(11, u64::MAX)),
        (255_u8.into(), 5, number_field(10, 255)),
        (65_535_u16.into(), 6, number_field(10, 65_535)),
        (7_u32.into(), 7, [number_field(11, 7), number_field(10, 7)].concat()),
        (u64::MAX.into(), 8, number_field(11, u64::MAX)),
        (1.5_f32.into(), 9, [&[12 << 3 | 5], &1.5_f32.to_le_bytes()[..]].concat()),
        (1.5_f64.into(), 10, [&[13 << 3 | 1], &1.5_f64.to_le_bytes()[..]].concat()),
        (true.into(), 11, number_field(14, 1)),
        ("ab".into(), 12, field(15, b"ab")),
        (Datum::date_time(EPOCH), 13, number_field(11, EPOCH)),
        (text(DataType::Text), 14, field(15, b"ab")),
        (text(DataType::Uuid), 15, field(15, b"ab")),
        (text(DataType::Bytes), 17, field(16, b"ab")),
        (text(DataType::File), 18, field(16, b"ab")),
        (text(DataType::UInt16Array), 27, field(16, b"ab")),
        (Datum::null(DataType::Double), 10, number_field(7, 1)),
    ];
    for (datum, number, value) in cases {
        let fields = [number_field(4, number), value];
        let by_hand = [number_field(1, EPOCH), field(2, &fields.concat())].concat();
        assert_eq!(payload(None, &[Metric::new("", datum)]), by_hand, "{datum:?}");
        assert_eq!(read_metric(&fields).map(|it| it.datum), Ok(datum));
    }
}

#[test]
fn a_number_of_every_length_is_written_and_read_at_every_distance_from_the_end() {
    for number in (0..64).flat_map(|bits| [1 << bits, (1 << bits) - 1, u64::MAX >> bits]) {
        let by_hand = number_field(1, number);
        for spare in 0..20 {
            let mut room = vec![0; by_hand.len() + spare - 1];
            let mut writer = PayloadWriter::new(&mut room);
            writer.timestamp(number);
            assert_eq!(
                writer.finish(),
                if spare > 0 { Ok(&by_hand[..]) } else { Err(Error::TooLarge) }
            );
            let bytes = [by_hand.clone(), field(9, &vec![0xFF; spare])].concat();
            assert_eq!(Payload::read(&bytes).unwrap().timestamp_ms, Some(number));
        }
        let fields = [number_field(2, number), number_field(4, 8), number_field(11, number)];
        assert!(
            payload(None, &[aliased("", number, number)]).ends_with(&field(2, &fields.concat()))
        );
    }
}

#[test]
fn a_long_metric_gets_a_longer_length() {
    for len in (110..135).chain(16_370..16_390) {
        let (text, mut room) = ("x".repeat(len), vec![0; 17_000]);
        let mut writer = PayloadWriter::new(&mut room);
        writer.metric(&Metric::new("", &*text));
        let by_hand = field(2, &[number_field(4, 12), field(15, text.as_bytes())].concat());
        assert_eq!(writer.finish(), Ok(&by_hand[..]));
    }
}

#[test]
fn an_integer_is_read_from_either_field_and_never_changed_to_fit() {
    let read = |data_type: DataType, tag, bits| {
        let fields = [number_field(4, data_type as u64), number_field(tag, bits)];
        read_metric(&fields).map(|it| it.datum)
    };
    assert_eq!(read(DataType::Int8, 10, 0x80), Ok(i8::MIN.into()));
    assert_eq!(read(DataType::UInt32, 11, 0xFFFF_FFFF), Ok(u32::MAX.into()));
    assert_eq!(read(DataType::Int64, 10, 5), Ok(5_i64.into()));
    let too_large = [
        (DataType::Int8, 10, 0x100),
        (DataType::Int8, 10, 0xFFFF_FF7F),
        (DataType::UInt8, 10, 0xFFFF_FFFF),
        (DataType::UInt16, 10, 0x1_0000),
        (DataType::Int32, 11, 1 << 32),
        (DataType::UInt32, 11, u64::MAX),
        (DataType::Int64, 10, 0xFFFF_FFA9),
    ];
    for (data_type, tag, bits) in too_large {
        assert_eq!(read(data_type, tag, bits), Err(Flaw::OutOfRange), "{data_type} {bits:x}");
    }
}

#[test]
fn a_wide_number_in_the_narrow_field_keeps_its_bits_while_it_has_no_type() {
    let read = |bits| read_metric(&[number_field(10, bits)]).unwrap();
    let passed_on = payload(None, &[read(5 << 32 | 7)]);
    let again = Payload::read(&passed_on).unwrap().metrics().next().unwrap().unwrap();
    assert_eq!(again.datum.value(), Some(Value::U64(5 << 32 | 7)));
    assert_eq!(again.datum.cast(DataType::Int32), Err(Flaw::OutOfRange));
    assert_eq!(read(-5_i64 as u64).datum.cast(DataType::Int32), Ok((-5_i32).into()));
}

#[test]
fn a_flaw_has_its_name() {
    let cases = [
        (vec![field(1, &[0xFF])], Flaw::Malformed),
        (vec![field(15, &[0xC3])], Flaw::Malformed),
        (vec![field(2, b"alias")], Flaw::Malformed),
        (vec![number_field(12, 1)], Flaw::Malformed),
        (vec![vec![0, 0]], Flaw::Malformed),
        (vec![vec![0x10], vec![0xFF; 9], vec![2]], Flaw::Malformed),
        (vec![field(8, &number_field(5, 1))], Flaw::Malformed),
        (vec![number_field(4, 35)], Flaw::WrongType),
        (vec![number_field(4, 9), number_field(10, 1)], Flaw::WrongType),
        (vec![number_field(4, 24), field(16, &[0; 6])], Flaw::Malformed),
        (vec![number_field(4, 32), field(16, &[9, 0, 0, 0, 0xFF])], Flaw::Malformed),
        (vec![number_field(4, 33), field(16, b"a\0b")], Flaw::Malformed),
    ];
    for (fields, flaw) in cases {
        assert_eq!(read_metric(&fields), Err(flaw), "{fields:?}");
    }
    let extended = [field(19, b"x"), number_field(14, 2), number_field(500, 1)];
    assert_eq!(read_metric(&extended).unwrap().datum.value(), Some(Value::Bool(true)));
}

#[test]
fn arrays_are_packed_as_the_specification_shows() {
    fn check<'a, T: Into<Value<'a>> + Copy>(data_type: DataType, elements: &[T], bytes: &[u8]) {
        let mut writer = ArrayWriter::new(vec![0xFF; bytes.len()].leak(), data_type).unwrap();
        elements.iter().for_each(|&it| _ = writer.push(it.into()).unwrap());
        assert_eq!(writer.push(Datum::null(DataType::Unknown)).err(), Some(Error::WrongType));
        assert_eq!(writer.finish().bytes(), Some(bytes));
        let read = Datum::new(data_type, bytes).unwrap().elements().unwrap();
        assert!(read.eq(elements.iter().map(|&it| it.into())), "{data_type}");
    }
    check(DataType::Int8Array, &[-23_i8, 123], &[0xE9, 0x7B]);
    check(DataType::Int16Array, &[-30_000_i16, 30_000], &[0xD0, 0x8A, 0x30, 0x75]);
    check(DataType::UInt32Array, &[52_u32], &[0x34, 0, 0, 0]);
    check(DataType::FloatArray, &[1.23_f32], &1.23_f32.to_le_bytes());
    check(DataType::DateTimeArray, &[EPOCH], &EPOCH.to_le_bytes());
    check(DataType::StringArray, &["ABC", "", "ü"], "ABC\0\0ü\0".as_bytes());
    let bits = [0, 0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 1].map(|bit| bit == 1);
    check(DataType::BooleanArray, &bits, &[12, 0, 0, 0, 0x34, 0xD0]);
    check::<bool>(DataType::BooleanArray, &[], &[0; 4]);
    let mut full = ArrayWriter::new(&mut room()[..3], DataType::StringArray).unwrap();
    assert_eq!(full.push("a\0").err(), Some(Error::WrongType));
    assert_eq!(full.push("abc").err(), Some(Error::TooLarge));
}

#[test]
fn a_topic_is_read_only_in_the_namespaces_form() {
    for name in [
        "NBIRTH/n",
        "NDEATH/n",
        "NDATA/n",
        "NCMD/n",
        "DBIRTH/n/d",
        "DDEATH/n/d",
        "DDATA/n/d",
        "DCMD/n/d",
    ] {
        let name = format!("spBv1.0/g/{name}");
        assert_eq!(Topic::read(name.as_bytes()).unwrap().write(room()), Ok(name.as_bytes()));
    }
    for name in [
        "NDATA/n/d",
        "DDATA/n",
        "DDATA/n/",
        "NDATA/n/",
        "DDATA/n/d/e",
        "NDATA",
        "XDATA/n",
        "NDATA//",
    ] {
        assert_eq!(Topic::read(format!("spBv1.0/g/{name}").as_bytes()), None, "{name}");
    }
    assert_eq!(Topic::read(b"spAv1.0/g/NDATA/n"), None);
    assert_eq!(Topic::host(b"spBv1.0/STATE/h"), Some(&b"h"[..]));
    assert_eq!(Topic::host(b"spBv1.0/STATE/NDATA/n"), None);
}

#[test]
fn whatever_is_read_from_damaged_bytes_is_written_and_read_the_same() {
    let whole = payload(
        Some(1),
        &[crate::structures::table(), crate::structures::motor(), aliased("x", 1, -5)],
    );
    let (mut random, mut read, mut refused) = (fastrand::Rng::with_seed(7), 0, 0);
    for _ in 0..20_000 {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..3) {
            bytes[random.usize(..whole.len())] ^= 1 << random.u8(..8);
        }
        let Ok(metrics) =
            Payload::read(&bytes).and_then(|it| it.metrics().collect::<Result<Vec<_>, _>>())
        else {
            refused += 1;
            continue;
        };
        let again = payload(None, &metrics);
        let view = |it: &Metric<'_>| {
            format!(
                "{:?}",
                (it.name, it.alias, it.datum.value(), it.datum.data_set(), it.datum.template())
            )
        };
        assert!(
            Payload::read(&again)
                .unwrap()
                .metrics()
                .map(|it| view(&it.unwrap()))
                .eq(metrics.iter().map(view))
        );
        read += 1;
    }
    assert!(read > 1000 && refused > 1000, "{read} {refused}");
}
