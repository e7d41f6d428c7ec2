//! Numbers against `std`, and JSON and its paths against serde_json.

#![cfg_attr(fuzzing, no_main)]

use rungmq::Error;
use rungmq::app::{Format, Json, Kind, Outline, Rejection, Value};
use rungmq_fuzz::{Input, target};
use serde_json::Value as Tree;

/// The longest text of a number, and the deepest JSON, that are read.
const LONGEST: usize = 1024;
const DEEPEST: usize = 32;

target!(check);

fn check(mut input: Input<'_>) {
    match input.byte() % 4 {
        0 => read_number(input.0),
        1 => print_number(input.array()),
        2 => read_json(input.line(), input.0),
        _ => write_json(input),
    }
}

fn read_number(payload: &[u8]) {
    let text = str::from_utf8(payload).unwrap_or_default();
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text).trim_end_matches('\0').trim_ascii();
    let is_number =
        text.len() <= LONGEST && !text.contains(['n', 'N']) && text.parse::<f64>().is_ok();
    let is_zero = !text.split(['e', 'E']).next().unwrap().contains(|it| matches!(it, '1'..='9'));

    macro_rules! floats {
        ($($kind:ident $float:ty),*) => {$(
            let expected = match text.parse::<$float>() {
                _ if !is_number => Err(Rejection::NotAValue),
                Ok(it) if it.is_finite() && (it != 0.0 || is_zero) => Ok(it.to_bits()),
                _ => Err(Rejection::OutOfRange),
            };
            let mut room = [0; 8];
            let found = Format::plain(Kind::$kind).read(payload, &mut room).map(|value| {
                let Value::$kind(number) = value else { panic!("{value:?}") };
                number.to_bits()
            });
            assert_eq!(found, expected, "{text}");
        )*};
    }
    floats!(F32 f32, F64 f64);

    macro_rules! integers {
        ($($kind:ident $integer:ty),*) => {$(
            let mut room = [0; 8];
            match (Format::plain(Kind::$kind).read(payload, &mut room), text.parse::<i128>()) {
                (found, _) if !is_number => assert_eq!(found, Err(Rejection::NotAValue)),
                (found, Ok(whole)) => {
                    let expected = <$integer>::try_from(whole).or(Err(Rejection::OutOfRange));
                    assert_eq!(found, expected.map(Value::from));
                }
                (Ok(Value::$kind(whole)), _) => assert_eq!(text.parse(), Ok(whole as f64)),
                (found, _) => assert!(found.is_err()),
            }
        )*};
    }
    integers!(I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64);

    if is_number {
        let (plain, mut rooms) = (Format::plain(Kind::F64), [[0; 8]; 2]);
        let [one, other] = &mut rooms;
        let with_comma = Format { decimal_comma: true, ..plain };
        assert_eq!(
            with_comma.read(text.replace('.', ",").as_bytes(), one),
            plain.read(payload, other)
        );
    }
}

/// A number reads back the same, and a float has as few digits as `std` gives it.
fn print_number(bytes: [u8; 8]) {
    let digits = |text: &str| {
        text.split('e').next().unwrap().replace(['-', '.'], "").trim_matches('0').len()
    };
    for kind in [Kind::I8, Kind::I32, Kind::I64, Kind::U16, Kind::U64, Kind::F32, Kind::F64] {
        let value = Value::load(kind, &bytes[..kind.size(0)]).unwrap();
        let mut room = [0; Value::LONGEST_NUMBER];
        let (is_finite, shortest) = match value {
            Value::F32(number) => (number.is_finite(), Some(format!("{number:e}"))),
            Value::F64(number) => (number.is_finite(), Some(format!("{number:e}"))),
            _ => (true, None),
        };
        if !is_finite {
            assert_eq!(value.print(&mut room), Err(Error::InvalidArgument));
            continue;
        }
        let text = str::from_utf8(value.print(&mut room).unwrap()).unwrap();
        assert_eq!(Format::plain(kind).read(text.as_bytes(), &mut [0; 8]), Ok(value));
        assert!(shortest.is_none_or(|shortest| digits(&shortest) == digits(text)), "{text}");
        read_number(text.as_bytes());
    }
}

/// The keys of a sound path.
fn steps(path: &[u8]) -> Option<Vec<String>> {
    let (mut steps, mut rest) = (vec![String::new()], str::from_utf8(path).ok()?.chars());
    while let Some(character) = rest.next() {
        match character {
            '.' => steps.push(String::new()),
            '\\' => steps.last_mut()?.push(rest.next()?),
            _ => steps.last_mut()?.push(character),
        }
    }
    steps.iter().all(|step| !step.is_empty()).then_some(steps)
}

/// We read more than JSON, such as a bare `nan`, so serde_json judges only what it accepts.
fn read_json(path: &[u8], payload: &[u8]) {
    let (mut room, mut number_room) = (vec![0; payload.len()], [0; 8]);
    let text = Format { path, ..Format::plain(Kind::Text) }.read(payload, &mut room);
    let number = Format { path, ..Format::plain(Kind::I64) }.read(payload, &mut number_room);
    let (Ok(tree), Some(steps)) = (serde_json::from_slice::<Tree>(payload), steps(path)) else {
        return;
    };
    if text == Err(Rejection::NotJson) {
        return assert!(payload.iter().filter(|byte| b"[{".contains(byte)).count() > DEEPEST);
    }
    let mut found = Some(&tree);
    for step in steps {
        found = match (found, step.parse::<usize>()) {
            // An index is any whole number of ours, such as `1e1`, and has no escapes.
            (Some(Tree::Array(_)), Err(_)) if step.parse::<f64>().is_ok() => return,
            (Some(Tree::Array(_)), _) if path.contains(&b'\\') || step.len() > LONGEST => return,
            (Some(Tree::Array(items)), Ok(index)) => items.get(index),
            _ if step.contains('\0') => return,
            (tree, _) => tree.and_then(|tree| tree.get(&step)),
        };
    }
    match (found, text) {
        (None | Some(Tree::Null), _) => assert_eq!(text, Err(Rejection::NothingAtPath)),
        (Some(Tree::String(it)), _) if it.contains('\0') => {
            assert_eq!(text, Err(Rejection::NotAValue));
        }
        (Some(Tree::String(it)), _) => assert_eq!(text, Ok(Value::Text(it))),
        (Some(tree), Ok(Value::Text(text))) => {
            assert_eq!(&serde_json::from_str::<Tree>(text).unwrap(), tree);
            assert!(tree.as_i64().is_none_or(|whole| number == Ok(whole.into())));
        }
        (Some(tree), _) => panic!("{tree} was read as {text:?}"),
    }
}

/// An object holds what was added and no more, whether or not it is built with an outline.
fn write_json(mut input: Input<'_>) {
    let mut rooms = [vec![0; 2 + 4 * usize::from(input.byte())], vec![]];
    rooms[1] = rooms[0].clone();
    let [mut plain, mut outlined] = rooms.each_mut().map(|room| Json::new(room).unwrap());
    let mut filter = vec![0; input.byte().into()];
    let (mut outline, mut model) = (Outline::new(&mut filter), serde_json::json!({}));
    while !input.is_empty() {
        let (path, text) = (input.line(), String::from_utf8_lossy(input.line()));
        let (value, leaf) = match text.parse::<i64>() {
            Ok(whole) => (Value::from(whole), Tree::from(whole)),
            Err(_) => (Value::from(&*text), Tree::from(&*text)),
        };
        let refusal = plain.add(path, value).err();
        assert_eq!(outlined.add_with(&mut outline, path, value).err(), refusal);
        assert_eq!(outlined.as_bytes(), plain.as_bytes());
        if refusal.is_none() {
            let steps = steps(path).expect("an unsound path was taken");
            let place = steps.iter().fold(&mut model, |tree, step| &mut tree[step]);
            assert_eq!(place.take(), Tree::Null, "a path was taken twice");
            *place = leaf;
        }
    }
    assert_eq!(serde_json::from_slice::<Tree>(plain.as_bytes()).unwrap(), model);
}
