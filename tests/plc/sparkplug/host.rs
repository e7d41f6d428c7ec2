//! SPB_HOST, SPB_WATCH_x and SPB_WRITE_x, against the scripted broker.

use rungmq::app::sparkplug::{DataType, Datum, Metric, Quality};

use super::metrics;
use crate::plant::*;

fn add_host(plant: &mut Plant) -> Block {
    plant.add_client(0);
    let host = plant.add("SPB_HOST");
    host.set("ENABLE", true).set("HOST_ID", "Scada").set("GROUP", "Leeds");
    host
}

/// A host that has heard a birth.
fn online(birth: &[(Metric<'_>, Option<Quality>)]) -> (Plant, Block) {
    let mut plant = Plant::empty();
    let host = add_host(&mut plant);
    plant.scan_until(|| host.is("ONLINE"));
    plant.hear("NBIRTH/L4", Some(0), birth);
    assert_eq!(plant.said(), ["STATE/Scada true"]);
    (plant, host)
}

fn watch(plant: &mut Plant, kind: &str, name: &str) -> Block {
    let watch = plant.add(&format!("SPB_WATCH_{kind}"));
    watch.set("ENABLE", true).set("NODE", "L4").set("NAME", name);
    watch
}

fn write(plant: &mut Plant, kind: &str, name: &str, value: impl Into<Level>) -> Block {
    let write = plant.add(&format!("SPB_WRITE_{kind}"));
    write.set("EXECUTE", true).set("NODE", "L4").set("NAME", name).set("VALUE", value);
    write
}

/// VALUE, VALID and QUALITY.
fn seen(plant: &mut Plant, watch: &Block) -> (i64, bool, i64) {
    plant.settle();
    assert_eq!(watch.is("STALE"), watch.count("QUALITY") == 500);
    (watch.count("VALUE"), watch.is("VALID"), watch.count("QUALITY"))
}

#[test]
fn a_host_waits_for_its_clock_asks_for_a_watched_node_and_leaves_offline() {
    let mut plant = Plant::empty();
    plant.epoch_ms.set(0);
    let (level, host) = (watch(&mut plant, "DINT", "m"), add_host(&mut plant));
    plant.run(3000);
    assert_eq!((host.error(), plant.broker().connects().len()), (Some(ErrorId::NoClock), 0));
    plant.epoch_ms.set(EPOCH_MS);
    plant.scan_until(|| host.is("ONLINE"));
    // A node that follows the host has time to be born unasked.
    assert_eq!(plant.said(), ["STATE/Scada true"]);
    plant.run(2000);
    assert_eq!(plant.said(), ["NCMD/L4"]);
    assert_eq!(plant.will(0).unwrap(), "STATE/Scada false");
    assert_eq!((seen(&mut plant, &level), level.error()), ((0, false, 500), None));
    host.set("ENABLE", false);
    plant.run(500);
    assert_eq!(
        (plant.said(), level.error()),
        (vec!["STATE/Scada false".into()], Some(ErrorId::NoApplication))
    );
}

#[test]
fn a_watch_follows_values_quality_and_death_with_a_pulse_for_each_good_value() {
    let (mut plant, host) = online(metrics!("m": 7, "other": 0));
    let level = watch(&mut plant, "DINT", "m");
    level.set("FALLBACK", -1);
    assert_eq!((seen(&mut plant, &level), host.count("NODES")), ((7, true, 192), 1));
    for (seq, (data, pulses)) in
        (1..).zip([(metrics!("m": 7), 1), (metrics!("other": 1), 0), (metrics!("m": 8), 1)])
    {
        plant.hear("NDATA/L4", Some(seq), data);
        let scans = (0..5).map(|_| (plant.scan(), level.is("NEW_VALUE")).1);
        assert_eq!(scans.filter(|&it| it).count(), pulses);
    }
    plant.hear(
        "NDATA/L4",
        Some(4),
        &[(Metric { is_historical: true, ..Metric::new("m", 1) }, None)],
    );
    assert_eq!(seen(&mut plant, &level), (8, true, 192));
    plant.hear("NDATA/L4", Some(5), &[(Metric::new("m", 9), Some(Quality::Bad))]);
    assert_eq!(seen(&mut plant, &level), (-1, false, 0));
    plant.hear("NDATA/L4", Some(6), metrics!("m": Datum::null(DataType::Int32)));
    assert_eq!(seen(&mut plant, &level), (-1, false, 0));
    plant.hear("NDATA/L4", Some(7), metrics!("m": 10));
    assert_eq!(seen(&mut plant, &level), (10, true, 192));
    plant.hear("NDEATH/L4", None, &[]);
    assert_eq!((seen(&mut plant, &level), host.count("NODES")), ((-1, false, 500), 0));

    // The metric gets another number.
    plant.hear("NBIRTH/L4", Some(0), metrics!("new": 1));
    plant.settle();
    assert_eq!(level.error(), Some(ErrorId::UnknownMetric));
    plant.hear("NBIRTH/L4", Some(0), metrics!("newer": 1, "new": 1, "m": 11));
    assert_eq!((seen(&mut plant, &level), level.error()), ((11, true, 192), None));
}

#[test]
fn a_watch_goes_stale_when_the_link_or_the_client_is_lost() {
    let (mut plant, _) = online(metrics!("m": 7));
    let level = watch(&mut plant, "DINT", "m");
    plant.take_broker_down();
    assert_eq!(seen(&mut plant, &level), (0, false, 500));
    plant.bring_broker_up();
    assert_eq!(seen(&mut plant, &level), (0, false, 500));
    plant.hear("NBIRTH/L4", Some(0), metrics!("m": 8));
    assert_eq!(seen(&mut plant, &level), (8, true, 192));
    plant.stop_calling(&plant.client());
    plant.run(2100);
    assert_eq!(
        (seen(&mut plant, &level), level.error()),
        ((0, false, 500), Some(ErrorId::NoClient))
    );
}

#[test]
fn a_gap_is_counted_and_brings_a_request_and_rubbish_changes_nothing() {
    let (mut plant, host) = online(metrics!("m": 7));
    let level = watch(&mut plant, "DINT", "m");
    plant.hear("NDATA/L4", Some(2), metrics!("m": 8));
    plant.run(2100);
    assert_eq!(
        (plant.said(), host.count("GAPS"), host.count("REBIRTHS")),
        (vec!["NCMD/L4".into()], 1, 1)
    );
    plant.live("spBv1.0/Leeds/NDATA/L4", [0xFF; 3]);
    assert_eq!(seen(&mut plant, &level), (8, true, 192));
    assert_eq!([host.count("REFUSED"), host.count("REFUSAL_CODE")], [1, 1]);
}

#[test]
fn a_watch_takes_any_number_that_fits_and_names_what_does_not() {
    use ErrorId::{NotAValue, OutOfRange, TooLong, WrongType};
    let long = "x".repeat(CAPACITY + 1);
    let cases: [(Datum<'_>, _, Result<Level, _>); 12] = [
        (200_u8.into(), "INT", Ok(200.into())),
        ((-5_i64).into(), "DINT", Ok((-5).into())),
        (40_000_u16.into(), "INT", Err(OutOfRange)),
        (u64::MAX.into(), "LREAL", Err(OutOfRange)),
        (16_777_216.into(), "REAL", Ok(16_777_216.0_f32.into())),
        (16_777_217.into(), "REAL", Err(OutOfRange)),
        (0.1_f64.into(), "REAL", Ok(0.1_f32.into())),
        (1e300_f64.into(), "REAL", Err(OutOfRange)),
        (f32::NAN.into(), "LREAL", Err(NotAValue)),
        (1.0_f32.into(), "DINT", Err(WrongType)),
        (1.into(), "BOOL", Err(WrongType)),
        (long.as_str().into(), "STRING", Err(TooLong)),
    ];
    for (datum, kind, expected) in cases {
        let (mut plant, _) = online(metrics!("m": datum));
        let watch = watch(&mut plant, kind, "m");
        plant.settle();
        assert_eq!(watch.is("VALID"), expected.is_ok());
        assert_eq!(watch.error().map_or(Ok(watch.get("VALUE")), Err), expected, "{datum:?}");
    }
}

#[test]
fn a_float_changes_width_as_the_processor_would_have_it() {
    let (mut plant, _) = online(metrics!("wide": 0.0_f64, "narrow": 0.0_f32, "whole": 0));
    let [real, lreal] = [watch(&mut plant, "REAL", "wide"), watch(&mut plant, "LREAL", "narrow")];
    let whole = watch(&mut plant, "LREAL", "whole");
    let (mut random, most) = (fastrand::Rng::with_seed(7), f64::from(f32::MAX));
    let edges = [
        0.0,
        -0.0,
        5e-324,
        0.7e-45,
        1.4e-45,
        1.1754943e-38,
        16_777_217.0,
        16_777_219.0,
        most,
        most.next_up(),
    ];
    let others = (0..240).map(|_| (random.f64() - 0.5) * 2_f64.powi(random.i32(-152..128)));
    for (seq, wide) in (1..).zip(edges.into_iter().chain(others)) {
        let (narrow, number) = (wide as f32, wide as i32);
        plant.hear(
            "NDATA/L4",
            Some(seq),
            metrics!("wide": wide, "narrow": narrow, "whole": number),
        );
        plant.run(2 * SCAN_MS);
        let expected: [Level; 3] =
            [narrow.into(), f64::from(narrow).into(), f64::from(number).into()];
        assert_eq!([&real, &lreal, &whole].map(|it| it.get("VALUE")), expected, "{wide:e}");
    }
}

#[test]
fn a_birth_past_the_receive_buffer_is_taken_and_one_past_the_limit_is_refused() {
    let names: Vec<_> = (0..150).map(|it| format!("Hall 2/Oven/Zone {it}")).collect();
    let birth: Vec<_> =
        names.iter().zip(0..).map(|(name, it)| (Metric::new(name, it), None)).collect();
    let (mut plant, host) = online(&birth);
    let (last, status) = (watch(&mut plant, "DINT", &names[149]), plant.add("MQTT_STATUS"));
    assert_eq!((seen(&mut plant, &last), status.count("DROPPED")), ((149, true, 192), 0));
    plant.hear("NBIRTH/L4", Some(0), &birth.repeat(2));
    assert_eq!((seen(&mut plant, &last), status.count("DROPPED")), ((0, false, 500), 1));
    assert_eq!(host.count("REFUSAL_CODE"), 7);
}

#[test]
fn a_write_goes_in_the_type_of_its_metric_or_says_why_not() {
    let (mut plant, _) = online(metrics!("small": 0_u8, "real": 0.0_f64));
    plant.hear("DBIRTH/L4/Pump", Some(1), metrics!("mode": "off"));
    plant.settle();
    let good = [
        write(&mut plant, "DINT", "small", 200),
        write(&mut plant, "REAL", "real", 0.5_f32),
        write(&mut plant, "STRING", "mode", "on"),
    ];
    good[2].set("DEVICE", "Pump");
    assert_eq!(
        plant.said(),
        ["NCMD/L4 small=U8(200)", "NCMD/L4 real=F64(0.5)", r#"DCMD/L4/Pump mode=Text("on")"#]
    );
    assert!(good.iter().all(|it| it.is("DONE")));

    let bad = [
        (write(&mut plant, "DINT", "small", 256), ErrorId::OutOfRange),
        (write(&mut plant, "REAL", "small", 1.0_f32), ErrorId::WrongType),
        (write(&mut plant, "REAL", "real", f32::INFINITY), ErrorId::NotFinite),
        (write(&mut plant, "INT", "typo", 1), ErrorId::UnknownMetric),
        (write(&mut plant, "INT", "", 1), ErrorId::InvalidName),
        (write(&mut plant, "INT", "small", 1), ErrorId::OtherGroup),
    ];
    bad[5].0.set("GROUP", "York");
    assert_eq!(plant.said(), NOTHING);
    bad.iter().for_each(|(block, error)| assert_eq!(block.error(), Some(*error)));
}

#[test]
fn many_writes_keep_their_order_and_none_waits_through_an_outage() {
    let (mut plant, _) = online(metrics!("m": 0));
    let writes: Vec<_> = (0..40).map(|it| write(&mut plant, "DINT", "m", it)).collect();
    plant.scan_until(|| writes.iter().all(|it| it.is("DONE")));
    assert_eq!(plant.said(), (0..40).map(|it| format!("NCMD/L4 m=I32({it})")).collect::<Vec<_>>());

    plant.broker().write_room = 0;
    let unsent = write(&mut plant, "DINT", "m", 1);
    plant.settle();
    assert!(unsent.is("BUSY"));
    plant.take_broker_down();
    let late = write(&mut plant, "DINT", "m", 2);
    plant.settle();
    assert_eq!(
        [unsent.error(), late.error()],
        [Some(ErrorId::Unconfirmed), Some(ErrorId::NotOnline)]
    );
    plant.broker().write_room = usize::MAX;
    plant.bring_broker_up();
    assert!(plant.said().iter().all(|it| !it.contains("m=")));
}
