//! What a host application says of itself.

use crate::edge::STATE;
use crate::scada::*;

fn states(rig: &mut Rig<Scada>) -> Vec<String> {
    rig.settle();
    let check = |it: Letter| {
        assert_eq!((&*it.topic, it.qos, it.retain), (STATE, AtLeastOnce, true));
        String::from_utf8(it.payload).unwrap()
    };
    rig.broker().delivered.drain(..).map(check).collect()
}

#[test]
fn a_host_connects_cleanly_with_a_will_whose_time_its_birth_repeats() {
    for setup in Setup::each() {
        let mut rig = Scada::idle(setup, &HostLimits::DEFAULT);
        for _ in 0..2 {
            rig.sleep(5000);
            let connected_at = EPOCH + rig.now();
            rig.broker().ignore(|packet| matches!(packet, Sent::Subscribe { .. }));
            rig.go_online();
            let connect = rig.broker().connects().pop().unwrap();
            let will = connect.will.unwrap();
            assert!(
                connect.clean_start && !connect.properties.has(PropertyId::SessionExpiryInterval)
            );
            assert_eq!((will.topic.as_str(), will.qos, will.retain), (STATE, AtLeastOnce, true));
            assert_eq!(will.payload, state(false, connected_at).as_bytes());
            rig.advance(300);
            let Sent::Subscribe { id, filters, .. } = rig.broker().last_packet() else { panic!() };
            assert_eq!(filters, ["spBv1.0/#", STATE].map(|filter| (filter.into(), 1)));
            let version = rig.broker().version;
            rig.hear(&suback(version, id, &[1, 1]));
            assert_eq!(states(&mut rig), [state(true, connected_at)]);
            rig.cut_link();
        }
    }
}

#[test]
fn a_host_needs_a_sound_id_a_clean_session_and_the_time() {
    let build = |setup, config| Scada::build(setup, &HostLimits::DEFAULT, &config);
    let error = |setup, config| build(setup, config).err().unwrap().error;
    assert_eq!(error(Setup::v5(), HostConfig::new("a/b")), Error::InvalidName);
    assert_eq!(error(Setup::v311().persistent(), HostConfig::new("a")), Error::SessionNotClean);
    let mut rig =
        build(Setup::v5(), HostConfig { group: "plant", ..HostConfig::new("scada") }).unwrap();
    rig.connect();
    rig.advance_seconds(60);
    assert_eq!((rig.host().status().phase, rig.broker().dials.len()), (HostPhase::NoClock, 0));
    let now_ms = rig.now_ms();
    rig.host().set_time(EPOCH, now_ms).unwrap();
    rig.advance_seconds(1);
    assert_eq!(rig.host().status().phase, HostPhase::Online);
    assert!(rig.broker().filters.contains("spBv1.0/plant/#"));
}

#[test]
fn a_host_that_hears_that_it_is_offline_says_again_that_it_is_not() {
    let mut rig = Scada::online();
    states(&mut rig);
    rig.advance_seconds(5);
    rig.live(STATE, state(true, EPOCH));
    rig.live("spBv1.0/STATE/other", state(false, EPOCH));
    assert_eq!(states(&mut rig).len(), 0);
    rig.live(STATE, state(false, EPOCH - 1));
    assert_eq!(states(&mut rig), [state(true, EPOCH)]);
}

#[test]
fn a_host_that_cannot_hear_does_not_claim_to_be_online_and_tries_again() {
    let mut rig = Scada::idle(Setup::v5(), &HostLimits::DEFAULT);
    rig.broker().script(|arrival| match arrival.packet {
        Sent::Subscribe { id, .. } => Reply::With(suback(Version::V5, id, &[0x87, 1])),
        _ => Reply::Usual,
    });
    rig.go_online();
    assert_eq!((states(&mut rig).len(), rig.host().status().phase), (0, HostPhase::Refused));
    rig.broker().behave();
    rig.advance_seconds(30);
    assert_eq!(states(&mut rig), [state(true, EPOCH)]);
}

#[test]
fn a_host_that_finishes_says_when_it_left() {
    let mut rig = Scada::online();
    states(&mut rig);
    rig.advance_seconds(7);
    let now_ms = rig.now_ms();
    rig.program.host.finish(&mut rig.program.client, 1000, now_ms);
    assert_eq!(states(&mut rig), [state(false, EPOCH + 7000)]);
    assert!(
        matches!(rig.broker().last_packet(), Sent::Disconnect(..)) && rig.status().safe_to_sleep
    );
}

#[test]
fn a_write_goes_by_alias_or_else_by_name_and_has_no_sequence_number() {
    let mut rig = Scada::watching();
    let writes = [
        ("", "Level", 1.5_f32.into(), "NCMD/plc", Some(1)),
        ("pump", "Speed", (-87_i16).into(), "DCMD/plc/pump", Some(2)),
        ("pump", "Tag", "P2".into(), "DCMD/plc/pump", None),
    ];
    for (device, name, datum, topic, alias) in writes {
        let (id, timestamp_ms) = (rig.item(device, name).id(), Some(EPOCH));
        assert_eq!(rig.write(id, 1_u64.into()), Err(Error::WrongType));
        rig.write(id, datum).unwrap();
        let metrics =
            vec![Metric { alias, timestamp_ms, ..Metric::new(alias.map_or(name, |_| ""), datum) }];
        let wanted = Said {
            topic: topic.into(),
            seq: None,
            timestamp_ms,
            metrics,
            qos: AtMostOnce,
            retain: false,
        };
        assert_eq!(rig.said(), [wanted]);
        assert_ne!(rig.item(device, name).datum(), datum);
    }
}

#[test]
fn a_write_never_comes_late() {
    let mut rig = Scada::watching();
    let (speed, tag) = (rig.item("pump", "Speed").id(), rig.item("pump", "Tag").id());
    rig.broker().write_room = 0;
    while rig.write(tag, "x".repeat(900).as_str().into()).is_ok() {}
    rig.cut_link();
    assert_eq!(rig.write(speed, 1_i16.into()), Err(Error::NotNow));
    rig.broker().write_room = usize::MAX;
    rig.go_online();
    assert_eq!(rig.said(), []);
}

#[test]
fn a_host_whose_finish_is_called_off_is_online_again_with_a_later_time() {
    let mut rig = Scada::online();
    rig.broker().fall_silent();
    let now_ms = rig.now_ms();
    rig.program.host.finish(&mut rig.program.client, 5000, now_ms);
    states(&mut rig);
    rig.broker().behave();
    rig.connect();
    rig.advance_until(|status| status.connects == 2);
    assert_eq!(states(&mut rig), [state(true, EPOCH + rig.now())]);
}
