//! An edge node's history on simulated flash, as our host sees it.

use std::collections::BTreeSet;

use rungmq::link::{LinkError, Stage};

use crate::edge::*;
use crate::flash::{Flash, Tear};
use crate::scada::Scada;

fn chip() -> Flash {
    Flash::new(128, 4096, 8)
}

fn with_history(setup: Setup<'_>, flash: Flash) -> Rig<Edge> {
    let mut rig = Edge::with(setup, &CONFIG);
    rig.program.store = Some(Store::new(flash, &HistoryConfig::DEFAULT));
    rig
}

fn store(rig: &mut Rig<Edge>) -> &mut Store {
    rig.program.store.as_mut().unwrap()
}

/// Sets a speed each second.
fn run(rig: &mut Rig<Edge>, id: MetricId, speeds: std::ops::Range<i16>) {
    for speed in speeds {
        rig.set(id, speed);
        rig.advance_seconds(1);
    }
}

/// From now on the link takes bytes and delivers none, and no other can be opened.
fn pull_cable(rig: &mut Rig<Edge>) {
    rig.broker().script(|_| Reply::Nothing);
    rig.broker().opening = Err(LinkError::Unreachable);
}

fn plug_in(rig: &mut Rig<Edge>) {
    rig.broker().behave();
    rig.broker().opening = Ok(Stage::Open);
}

fn replayed(said: &[Said]) -> Vec<Datum<'static>> {
    said.iter()
        .flat_map(|it| &it.metrics)
        .filter(|it| it.is_historical)
        .map(|it| it.datum)
        .collect()
}

fn speeds(range: std::ops::Range<i16>) -> Vec<Datum<'static>> {
    range.map(Datum::from).collect()
}

#[test]
fn an_hours_outage_with_a_reset_in_the_middle_leaves_no_gap_at_the_host() {
    for setup in Setup::each() {
        let mut rig = with_history(setup, chip());
        let tank = rig.add_tank();
        rig.connect();
        run(&mut rig, tank.speed, 0..63);
        pull_cable(&mut rig);
        run(&mut rig, tank.speed, 63..1863);
        let mut letters = std::mem::take(&mut rig.broker().delivered);

        // The power fails in the midst of the next write. The new program has other aliases.
        store(&mut rig).flash.cut_at(0, Tear::Front);
        rig.set(tank.level, 1_f32);
        rig.advance_seconds(2);
        let mut flash = store(&mut rig).flash.clone();
        assert!(flash.is_off);
        flash.power_on();
        let mut rig = with_history(setup, flash);
        rig.set_time(EPOCH + 1_863_000);
        rig.add(Definition::new("New", DataType::Int16));
        let tank = rig.add_tank();
        pull_cable(&mut rig);
        rig.connect();
        run(&mut rig, tank.speed, 1863..3663);
        plug_in(&mut rig);
        run(&mut rig, tank.speed, 3663..3800);
        letters.append(&mut rig.broker().delivered);
        let status = store(&mut rig).history.status();
        assert_eq!((status.has_backlog, status.unrecorded, status.orphaned), (false, 0, 0));

        let mut scada = Scada::online();
        letters.iter().for_each(|letter| scada.receive(letter));
        let seen = scada.program.values.iter().filter(|it| it.0 == "Speed");
        let seen: BTreeSet<_> = seen.map(|(_, at, value, _)| (*at, value.clone())).collect();
        for second in 0..3800 {
            assert!(
                seen.contains(&(EPOCH + second * 1000, format!("Some(I16({second}))"))),
                "{second}"
            );
        }
        assert_eq!(scada.item("pump", "Speed").datum(), 3799_i16.into());
        assert_eq!((scada.host().status().refused, scada.host().status().gaps), (0, 0));
    }
}

#[test]
fn a_healthy_link_repeats_nothing_and_the_spool_stays_nearly_empty() {
    let mut rig = with_history(Setup::v5(), Flash::new(4, 1024, 4));
    let tank = rig.add_tank();
    rig.go_online();
    rig.advance_seconds(10);
    rig.said();
    run(&mut rig, tank.speed, 0..2000);
    let said = rig.said();
    assert_eq!(said.iter().flat_map(Said::values).collect::<Vec<_>>(), speeds(0..2000));
    assert_eq!((replayed(&said), store(&mut rig).history.status().unrecorded), (vec![], 0));
    rig.advance_seconds(20);
    let subscribes = rig.broker().subscribes().len();
    rig.advance_seconds(600);
    assert_eq!(rig.broker().subscribes().len(), subscribes);
    rig.cut_and_reconnect();
    assert_eq!(replayed(&rig.said()), []);
}

#[test]
fn history_keeps_its_order_and_its_pace_behind_live_data() {
    let mut rig = with_history(Setup::v5(), chip());
    store(&mut rig).history =
        History::new(&HistoryConfig { per_second: 10, ..HistoryConfig::DEFAULT });
    let tank = rig.add_tank();
    for speed in 0..200 {
        rig.set(tank.level, f32::from(speed));
        run(&mut rig, tank.speed, speed..speed + 1);
    }
    rig.go_online();
    let mut history = vec![];
    for speed in 1000..1060_i16 {
        rig.set(tank.speed, speed);
        let now = rig.said();
        assert!(
            now.iter()
                .flat_map(|it| &it.metrics)
                .any(|it| it.datum == speed.into() && !it.is_historical)
        );
        rig.advance(999);
        let second = [now, rig.said()].concat();
        assert!(second.iter().filter(|it| it.metrics[0].is_historical).count() <= 10);
        history.extend(replayed(&second));
        rig.sleep(1);
    }
    let wanted = (0..200_i16).flat_map(|speed| [f32::from(speed).into(), speed.into()]);
    assert_eq!(history, wanted.collect::<Vec<Datum<'_>>>());
}

#[test]
fn samples_that_a_stalled_link_had_no_room_for_follow_as_history() {
    let mut setup = Setup::v5();
    (setup.limits.send_buffer, setup.limits.queue_slots) = (256, 3);
    let mut rig = with_history(setup, chip());
    let tank = rig.add_tank();
    rig.go_online();
    rig.said();
    rig.broker().write_room = 0;
    run(&mut rig, tank.speed, 0..40);
    rig.broker().write_room = usize::MAX;
    rig.advance_seconds(5);
    let values: Vec<_> = rig.said().iter().flat_map(Said::values).collect();
    assert!(speeds(0..40).iter().all(|speed| values.contains(speed)), "{values:?}");
    assert_eq!(rig.status().connects, 1);
}

#[test]
fn what_went_to_a_primary_host_that_was_already_gone_is_sent_again() {
    let mut rig = with_history(Setup::v5(), chip());
    let tank = rig.add_tank();
    rig.follow(PrimaryHost::new("scada"));
    rig.go_online();
    rig.retained(STATE, state(true, 1));
    run(&mut rig, tank.speed, 0..500);
    rig.live(STATE, state(false, 1));
    run(&mut rig, tank.speed, 500..600);
    rig.said();
    rig.live(STATE, state(true, 2));
    rig.advance_seconds(5);
    let history = replayed(&rig.said());
    assert!(history.ends_with(&speeds(410..600)) && history.len() <= 290, "{}", history.len());
}

#[test]
fn a_dead_device_is_born_stale_for_its_history_and_dies_again() {
    let mut rig = with_history(Setup::v5(), chip());
    let tank = rig.add_tank();
    run(&mut rig, tank.speed, 0..5);
    rig.node().set_online(tank.pump, false).unwrap();
    rig.go_online();
    rig.advance_seconds(5);
    let said: Vec<_> = rig.said().into_iter().filter(|it| it.topic.starts_with('D')).collect();
    let [birth, data @ .., death] = &said[..] else { panic!("{said:?}") };
    assert_eq!(
        (&*birth.topic, birth.metrics[0].properties.quality()),
        ("DBIRTH/plc/pump", Quality::Stale)
    );
    assert_eq!((replayed(data), &*death.topic), (speeds(0..5), "DDEATH/plc/pump"));
}

#[test]
fn history_keeps_quality_nulls_and_texts_and_counts_what_has_lost_its_metric() {
    let mut rig = with_history(Setup::v5(), chip());
    let [text, gone] =
        ["Text", "Gone"].map(|name| rig.add(Definition::new(name, DataType::String)));
    let samples = [("über".into(), Quality::Bad), (Datum::null(DataType::String), Quality::Good)];
    for (datum, quality) in samples {
        rig.node().set_sample(text, &Sample { quality, ..Sample::new(datum) }).unwrap();
        rig.set(gone, datum);
        rig.advance_seconds(1);
    }
    rig.node().remove(gone).unwrap();
    rig.add(Definition::new("Gone", DataType::Int8));
    rig.go_online();
    rig.advance_seconds(1);
    let metrics = rig.said().into_iter().skip(1).flat_map(|it| it.metrics);
    assert_eq!(metrics.map(|it| (it.datum, it.properties.quality())).collect::<Vec<_>>(), samples);
    assert_eq!(store(&mut rig).history.status().orphaned, 2);
}

#[test]
fn a_full_or_failed_spool_is_counted_and_stops_no_live_data() {
    let mut broken = chip();
    broken.is_off = true;
    for flash in [Flash::new(3, 1024, 4), broken] {
        let mut rig = with_history(Setup::v5(), flash);
        let tank = rig.add_tank();
        run(&mut rig, tank.speed, 0..300);
        let status = store(&mut rig).history.status();
        assert!(
            status.unrecorded > 100 && status.recorded + status.unrecorded >= 300,
            "{status:?}"
        );
        rig.go_online();
        rig.said();
        rig.set(tank.speed, -1_i16);
        assert!(rig.said().iter().any(|it| it.values() == [(-1_i16).into()]));
    }
}

#[test]
fn a_node_that_sleeps_between_samples_repeats_none_of_them() {
    let mut flash = chip();
    for speed in 0..4_i16 {
        let mut rig = with_history(Setup::v311(), flash);
        let id = rig.add(Definition::new("Speed", DataType::Int16));
        rig.set(id, speed);
        rig.connect();
        rig.finish_node(10_000);
        rig.advance_until(|status| status.safe_to_sleep);
        store(&mut rig).spool.flush();
        let said = rig.said();
        assert_eq!(said[0].named("Speed").datum, speed.into());
        assert!(replayed(&said).iter().all(|it| *it == speed.into()) && rig.now() < 1000);
        flash = store(&mut rig).flash.clone();
    }
}

#[test]
fn the_backlog_drains_while_many_devices_change_in_every_scan() {
    for count in [5, 15, 16, 17] {
        let mut rig = with_history(Setup::v5(), chip());
        let devices: Vec<_> =
            (0..count).map(|it| rig.node().add_device(&it.to_string()).unwrap()).collect();
        let ids: Vec<_> = devices
            .iter()
            .map(|&it| rig.add(Definition::new("N", DataType::Int16).of(it)))
            .collect();
        run(&mut rig, ids[0], 1000..1200);
        rig.connect();
        for step in 0..300_i16 {
            ids.iter().for_each(|&id| rig.set(id, step));
            rig.sleep(100);
            rig.poll();
            let (now_ms, Store { spool, flash, .. }) = (rig.now_ms(), store(&mut rig));
            flash.settle(spool, now_ms);
        }
        let said = rig
            .broker()
            .delivered
            .iter()
            .map(|it| Said::new(&it.topic, &it.payload, it.qos, false));
        assert!(replayed(&said.collect::<Vec<_>>()).starts_with(&speeds(1000..1200)), "{count}");
    }
}

#[test]
fn a_value_that_only_a_birth_had_is_corrected() {
    let mut rig = with_history(Setup::v5(), chip());
    let id = rig.add(Definition::new("On", DataType::Boolean));
    rig.node().retune(id, &Reporting { min_gap_ms: 60_000, ..Reporting::BY_EXCEPTION }).unwrap();
    rig.set(id, false);
    rig.go_online();
    rig.advance_seconds(20);
    rig.set(id, true);
    rig.ask_for_rebirth();
    assert_eq!(rig.said().pop().unwrap().named("On").datum, true.into());
    rig.set(id, false);
    rig.advance_seconds(60);
    assert_eq!(rig.said().pop().unwrap().values(), [false.into()]);
}

#[test]
fn a_value_within_its_deadband_that_a_birth_had_becomes_the_reported_one() {
    let mut rig = with_history(Setup::v5(), chip());
    let id = rig.add(Definition::new("Level", DataType::Int16));
    let rules = Reporting { deadband: Some(Value::I16(5)), ..Reporting::BY_EXCEPTION };
    rig.node().retune(id, &rules).unwrap();
    rig.set(id, 0_i16);
    rig.go_online();
    rig.advance_seconds(20);
    rig.set(id, 4_i16);
    rig.ask_for_rebirth();
    rig.said();
    rig.set(id, -4_i16);
    assert_eq!(rig.said().pop().unwrap().values(), [(-4_i16).into()]);
}

#[test]
fn each_recorded_sample_of_a_node_that_takes_many_polls_reaches_the_broker() {
    let limits = NodeLimits { per_poll: 7, ..NodeLimits::DEFAULT };
    let mut rig = Edge::build(Setup::v5(), &limits, &CONFIG).unwrap();
    rig.program.store = Some(Store::new(chip(), &HistoryConfig::DEFAULT));
    rig.set_time(EPOCH);
    let ids: Vec<_> =
        (0..30).map(|it| rig.add(Definition::new(&it.to_string(), DataType::Int32))).collect();
    let mut random = fastrand::Rng::with_seed(3);
    rig.go_online();
    for step in 0..3000 {
        rig.set(ids[random.usize(..30)], step);
        rig.sleep(10);
        rig.poll();
    }
    rig.advance_seconds(60);
    let metrics = rig.said().into_iter().skip(1).flat_map(|it| it.metrics);
    let samples: BTreeSet<_> =
        metrics.map(|it| (it.timestamp_ms, format!("{:?}", it.datum))).collect();
    let status = store(&mut rig).history.status();
    assert_eq!((samples.len(), status.unrecorded), (status.recorded as usize, 0));
}

#[test]
fn no_history_is_larger_than_a_birth_that_the_broker_took() {
    let mut rig = with_history(Setup::v5().stating(PropertyId::MaximumPacketSize, 200), chip());
    let tank = rig.add_tank();
    run(&mut rig, tank.speed, 0..100);
    rig.go_online();
    rig.advance_seconds(5);
    assert!(replayed(&rig.said()).ends_with(&speeds(0..100)));
}

#[test]
fn a_devices_last_value_is_recorded_and_precedes_its_death() {
    let mut rig = with_history(Setup::v5(), chip());
    let tank = rig.add_tank();
    rig.go_online();
    rig.advance_seconds(20);
    rig.said();
    rig.set(tank.speed, 7_i16);
    rig.node().set_online(tank.pump, false).unwrap();
    let said = rig.said();
    assert_eq!(
        (topics(&said), said[0].values()),
        (vec!["DDATA/plc/pump", "DDEATH/plc/pump"], speeds(7..8))
    );
    rig.cut_and_reconnect();
    assert_eq!(replayed(&rig.said()), speeds(7..8));
}

#[test]
fn a_device_that_returns_amid_its_history_is_born_afresh_and_the_replay_goes_on() {
    let mut rig = with_history(Setup::v5(), chip());
    store(&mut rig).history =
        History::new(&HistoryConfig { per_second: 2, ..HistoryConfig::DEFAULT });
    let tank = rig.add_tank();
    run(&mut rig, tank.speed, 0..100);
    rig.node().set_online(tank.pump, false).unwrap();
    rig.go_online();
    rig.advance_seconds(3);
    rig.node().set_online(tank.pump, true).unwrap();
    rig.advance_seconds(60);
    let said = rig.said();
    let births = said.iter().filter(|it| it.topic.starts_with("DBIRTH"));
    assert!(
        births.map(|it| it.metrics[0].properties.quality()).eq([Quality::Stale, Quality::Good])
    );
    assert_eq!((&replayed(&said)[1..], rig.node().status().births), (&speeds(0..100)[..], 1));
}
