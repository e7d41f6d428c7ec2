//! Many handlers, paths and outputs, which are found by index, behave as a few do.

use fastrand::Rng;
use rungmq::protocol::{TopicFilter, TopicName};

use crate::plant::*;

fn levels(rng: &mut Rng, words: &[&str], most: usize, glue: &str) -> String {
    let levels: Vec<_> =
        (0..rng.usize(1..=most)).map(|_| words[rng.usize(..words.len())]).collect();
    levels.join(glue)
}

fn say<const MARK: usize>(log: &mut Log, _: Notice<'_>, _: &mut Handle<'_>) {
    log.push(MARK.to_string());
}

#[test]
fn filters_of_any_shape_hear_what_they_match_in_the_order_of_their_rows() {
    let limits = DeviceLimits { bytes: 8192, copy_bytes: 128, filters: 20, waiters: 0 };
    let (handlers, mut heard): ([Handler<Log>; 3], _) = ([say::<0>, say::<1>, say::<2>], 0);
    for seed in 0..8 {
        let setup =
            Setup { limits: Limits { subscription_bytes: 8192, ..Limits::DEFAULT }, ..Setup::v5() };
        let (mut rng, mut rig) = (Rng::with_seed(seed), Plant::with(setup, &limits));
        rig.go_online();
        // Some are deeper than a shape reaches.
        let root = if seed % 4 == 0 { "x/".repeat(13) } else { String::new() };
        let mut rows: Vec<Option<String>> = vec![None; 20];
        for _ in 0..100 {
            let (device, row) = (&mut rig.program.device, rng.usize(..20));
            let (share, end) = (["", "", "$share/g/"][rng.usize(..3)], ["b", "#"][rng.usize(..2)]);
            let filter =
                format!("{share}{root}{}/{end}", levels(&mut rng, &["a", "", "+"], 4, "/"));
            if let Some(old) = rows[row].take() {
                device.off(&old).unwrap();
            }
            if !rows.contains(&Some(filter.clone())) {
                let row = rows.iter().position(Option::is_none).unwrap();
                device.on(&filter, AtMostOnce, handlers[row % 3]).unwrap();
                rows[row] = Some(filter);
            }
            let topic = format!("{root}{}/b", levels(&mut rng, &["a", "", "b"], 4, "/"));
            rig.live(&topic, "1");
            let name = TopicName::new(&topic).unwrap();
            let matches = |it: &String| TopicFilter::new(it).unwrap().matches(name);
            let hearers = (0..20).filter(|&row| rows[row].as_ref().is_some_and(matches));
            let expected: Log = hearers.map(|row| (row % 3).to_string()).collect();
            assert_eq!(std::mem::take(&mut rig.program.log), expected, "seed {seed}, {topic}");
            heard += expected.len();
        }
    }
    assert!(heard > 500, "{heard}");
}

fn json(rng: &mut Rng, depth: u8, width: usize) -> String {
    let (kind, count) = (if depth == 0 { 0 } else { rng.u8(1..4) }, rng.usize(..width));
    let member = |_| {
        let key = ["a", "b", "0", r"\u0061", r"\x"][rng.usize(..5)];
        let inner = rng.u8(..depth);
        let value = json(rng, inner, 6);
        if kind == 1 { value } else { format!(r#" "{key}" : {value} "#) }
    };
    match kind {
        0 => rng.u16(..).to_string(),
        1 => format!("[{}]", (0..count).map(member).collect::<Vec<_>>().join(",")),
        _ => format!("{{{}}}", (0..count).map(member).collect::<Vec<_>>().join(",")),
    }
}

#[test]
fn each_of_many_paths_reads_what_it_would_alone() {
    let (mut rng, mut values) = (Rng::with_seed(1), 0);
    let limits = Limits { receive_buffer: 200_000, ..Limits::DEFAULT };
    let mut rig = Plant::on(Setup { limits, ..Setup::v5() });
    let paths: Vec<_> = (0..30).map(|_| levels(&mut rng, &["a", "b", "0", "1"], 3, ".")).collect();
    let bind = |path| rig.bind(Binding::command("t", Kind::I32).at(path));
    let ids: Vec<_> = paths.iter().map(bind).collect();
    for round in 0..200 {
        // Some have more members than are remembered, and one more bytes.
        let text = json(&mut rng, 4, if round % 50 == 0 { 1500 } else { 8 });
        let text = " ".repeat(if round == 1 { 70_000 } else { 0 }) + &text;
        rig.live("t", &text);
        for (path, &id) in paths.iter().zip(&ids) {
            let (value, state) = rig.read(id);
            match parse(Kind::I32, path, &text) {
                Ok(alone) => assert_eq!((value, state.rejection), (Some(alone), 0), "{path}"),
                Err(why) => assert_eq!(state.rejection, why as u8, "{path} in {text}"),
            }
            values += usize::from(state.is_valid);
        }
    }
    assert!(values > 200, "{values}");
}

#[test]
fn a_change_among_many_outputs_is_published_by_the_next_poll() {
    let mut rig = Plant::connected();
    let add = |number| rig.program.poller.add(&Output::new(&format!("{number}"), Kind::I32));
    let ids: Vec<_> = (0..200).map(add).map(Result::unwrap).collect();
    rig.settle();
    for (count, place) in [199, 0, 63, 64, 8, 7].into_iter().enumerate() {
        rig.program.poller.set(ids[place], place as i32).unwrap();
        rig.poll();
        assert_eq!(rig.program.poller.state(ids[place]).unwrap().published, 1);
        rig.settle();
        assert_eq!(rig.broker().delivered_texts()[count..], [place.to_string()]);
    }
}

#[test]
fn each_of_many_outputs_keeps_its_own_period_from_one_day_into_the_next() {
    let (mut rng, mut setup) = (Rng::with_seed(2), Setup::v5());
    setup.config.keep_alive_s = 0;
    let mut rig = Plant::on(setup);
    // The last is longer than a day.
    let periods: Vec<_> =
        (0..70).map(|_| rng.u32(7_000_000..40_000_000)).chain([99_000_000]).collect();
    let start = rig.now();
    for (number, &period_ms) in periods.iter().enumerate() {
        let topic = number.to_string();
        let output = Output { period_ms, ..Output::new(&topic, Kind::I32) };
        let id = rig.program.poller.add(&output).unwrap();
        rig.program.poller.set(id, 1).unwrap();
    }
    rig.advance(200_000_000);
    let mut times = vec![vec![]; periods.len()];
    for arrival in &rig.broker().arrivals {
        if let Sent::Publish(letter) = &arrival.packet {
            times[letter.topic.parse::<usize>().unwrap()].push(arrival.at - start);
        }
    }
    for (times, period_ms) in times.into_iter().zip(periods) {
        assert_eq!(times, Vec::from_iter((0..=200_000_000).step_by(period_ms as usize)));
    }
}
