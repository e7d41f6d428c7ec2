//! Reading at a path, and writing objects.

use crate::plant::*;

const SAMPLE: &str = r#" { "decoy": {"n": 1, "s": "}\",\"n\":2"}, "n" : 3, "bad": nan, "none": null,
    "tanks": [[], {}, {"level": "71"}], "a.b": 4, "\u00e9": 5, "twice": 6, "twice": 7 } "#;

#[test]
fn a_path_leads_through_objects_and_arrays() {
    for (path, number) in
        [("decoy.n", 1), ("n", 3), ("tanks.2.level", 71), (r"a\.b", 4), ("é", 5), ("twice", 7)]
    {
        assert_eq!(parse(Kind::I32, path, SAMPLE), Ok(Value::I32(number)), "{path}");
    }
    for path in
        ["level", "none", "tanks.3", "tanks.0.0", "tanks.1.x", "tanks.x", "n.n", "a.b", "deco"]
    {
        assert_eq!(parse(Kind::I32, path, SAMPLE), Err(Rejection::NothingAtPath), "{path}");
    }
    for path in ["bad", "decoy", "tanks"] {
        assert_eq!(parse(Kind::F32, path, SAMPLE), Err(Rejection::NotAValue), "{path}");
    }
}

#[test]
fn json_that_is_cut_short_or_broken_gives_nothing() {
    let cut = (0..SAMPLE.trim_end().len()).map(|len| &SAMPLE[..len]);
    for text in cut.chain([
        r#"{"n":1,}"#,
        r#"{"n":1]"#,
        r#"{"n":1}}"#,
        r#"{"n":21,5}"#,
        r#"{"n" 1}"#,
        "{n:1}",
    ]) {
        assert_eq!(parse(Kind::I32, "n", text), Err(Rejection::NotJson), "{text}");
    }
}

#[test]
fn json_may_be_32_levels_deep() {
    let nested = |levels| format!(r#"{{"n":1,"x":{}0{}}}"#, "[".repeat(levels), "]".repeat(levels));
    assert_eq!(parse(Kind::U8, "n", nested(31)), Ok(Value::U8(1)));
    assert_eq!(parse(Kind::U8, "n", nested(32)), Err(Rejection::NotJson));
}

#[test]
fn a_string_loses_its_escapes() {
    let read = |inside: &str| parse(Kind::Text, "s", format!(r#"{{"s":"{inside}"}}"#));
    assert_eq!(read(r#"\"\\\/\n\u00e9\ud83d\ude00"#), Ok(Value::Text("\"\\/\né😀")));
    for inside in [r"\x", r"\u12", r"\ud83d", r"\ude00", r"\u0000"] {
        assert_eq!(read(inside), Err(Rejection::NotAValue), "{inside}");
    }
}

#[test]
fn several_values_make_one_object() -> Result<(), Error> {
    let mut room = [0; 128];
    let mut json = Json::new(&mut room)?;
    json.add("tank.level", 71_u8)?.add("on", true)?.add("tank.temp", 21.5_f32)?;
    json.add(r"a\.b", "\"\\\n")?.add("broken", f64::NAN)?;
    let expected =
        r#"{"tank":{"level":71,"temp":21.5},"on":true,"a.b":"\"\\\u000a","broken":null}"#;
    assert_eq!(str::from_utf8(json.as_bytes()), Ok(expected));
    Ok(())
}

#[test]
fn a_refused_value_leaves_the_object_whole() {
    let mut room = [0; 13];
    let mut json = Json::new(&mut room).unwrap();
    json.add("a", 1).unwrap();
    assert_eq!(json.add("b", 10).err(), Some(Error::TooLarge));
    for path in ["a", "a.b", "", "b.", ".b", "b..c"] {
        assert_eq!(json.add(path, 1).err(), Some(Error::InvalidArgument), "{path}");
    }
    assert_eq!(json.add("b", 2).unwrap().as_bytes(), br#"{"a":1,"b":2}"#);
}

#[test]
fn a_path_that_could_not_be_read_back_is_not_written() {
    let mut room = [0; 300];
    let mut json = Json::new(&mut room).unwrap();
    for path in [r"\", r"a.\", r"a\\\", "a\0", &["a"; 33].join(".")] {
        assert_eq!(json.add(path, 1).err(), Some(Error::InvalidArgument), "{path}");
    }
    for path in [r"a\\", r"b\.", &["c"; 32].join(".")] {
        let written = json.add(path, 1).unwrap().as_bytes();
        assert_eq!(parse(Kind::U8, path, written), Ok(Value::U8(1)), "{path}");
    }
}

#[test]
fn an_outline_of_any_size_changes_no_result() {
    let mut rng = fastrand::Rng::with_seed(5);
    for round in 0..600 {
        let (mut rooms, mut filter) = ([[0; 700]; 2], vec![0xAA; [0, 1, 8, 500][round % 4]]);
        let [mut plain, mut outlined] = rooms.each_mut().map(|room| Json::new(room).unwrap());
        let (mut outline, mut steps) = (Outline::new(&mut filter), vec![]);
        for _ in 0..60 {
            steps.truncate(rng.usize(..7));
            steps.extend(
                (0..rng.u8(..4)).map(|_| ["a", r"\a", "b", "c", r"a\.b", "}", ""][rng.usize(..7)]),
            );
            let (path, value) = (steps.join("."), [Value::U8(1), "}".into()][rng.usize(..2)]);
            let expected = plain.add(&path, value).err();
            assert_eq!(outlined.add_with(&mut outline, &path, value).err(), expected, "{path}");
            assert_eq!(outlined.as_bytes(), plain.as_bytes());
        }
    }
}

#[test]
fn any_text_that_is_written_reads_back() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let text: String = (0..4)
            .map(|_| if rng.bool() { rng.char('\x01'..'~') } else { rng.char('~'..) })
            .collect();
        let mut room = [0; 64];
        let mut json = Json::new(&mut room).unwrap();
        json.add("a.s", &*text).unwrap().add("a.n", 1).unwrap();
        assert_eq!(parse(Kind::Text, "a.s", json.as_bytes()), Ok(Value::Text(&text)));
    }
}
