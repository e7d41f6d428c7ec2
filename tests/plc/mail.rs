//! MQTT_MESSAGE.

use crate::plant::*;

/// What the block shows in a number of scans.
pub fn shown(plant: &mut Plant, block: &Block, scans: usize) -> Vec<String> {
    let mut was_new = false;
    let mut look = |_| {
        plant.scan();
        assert!(!(was_new && block.is("NEW_MESSAGE")), "two pulses must have a scan between them");
        was_new = block.is("NEW_MESSAGE");
        was_new.then(|| format!("{} {}", block.string("TOPIC"), block.string("PAYLOAD")))
    };
    (0..scans).filter_map(&mut look).collect()
}

fn with_three_messages() -> (Plant, Block) {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_MESSAGE", "a");
    block.set("ACK", false);
    plant.settle();
    (0..3).for_each(|_| plant.live("a", "1"));
    plant.settle();
    (plant, block)
}

#[test]
fn a_message_stays_until_it_is_acknowledged() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_MESSAGE", "jobs/+");
    block.set("ACK", false);
    plant.settle();
    plant.retained("jobs/0", "old");
    for topic in ["jobs/1", "other", "jobs/2"] {
        plant.live(topic, "go");
    }
    for expected in ["jobs/1 go", "jobs/2 go"] {
        assert_eq!(
            (shown(&mut plant, &block, 50), block.is("AVAILABLE")),
            (vec![expected.into()], true)
        );
        block.set("ACK", true);
        plant.scan();
        assert!(!block.set("ACK", false).is("AVAILABLE"));
    }
}

#[test]
fn a_block_that_takes_nothing_counts_its_losses_and_starves_no_other() {
    let mut plant = Plant::connected();
    let [stuck, other] = ["a", "b"].map(|filter| plant.enable("MQTT_MESSAGE", filter));
    stuck.set("ACK", false);
    plant.settle();
    (0..100).for_each(|number| plant.live("a", number.to_string()));
    plant.live("b", "1");
    assert_eq!(shown(&mut plant, &other, 10), ["b 1"]);
    assert_eq!((stuck.error(), stuck.count("LOST")), (Some(ErrorId::Overrun), 68));
    stuck.set("ACK", true);
    assert_eq!(
        shown(&mut plant, &stuck, 100),
        (1..32).map(|it| format!("a {it}")).collect::<Vec<_>>()
    );
    assert_eq!((stuck.error(), stuck.count("LOST")), (None, 68));
}

#[test]
fn messages_that_waited_in_an_ended_session_are_counted_as_lost() {
    let (mut plant, block) = with_three_messages();
    plant.client().set("HOST", "other");
    plant.run(500);
    assert_eq!((block.is("AVAILABLE"), block.count("LOST")), (true, 2));
}

#[test]
fn overlapping_filters_each_get_a_message_once_however_the_broker_sends_it() {
    let mut plant = Plant::connected();
    let (all, value) = (plant.enable("MQTT_MESSAGE", "t/#"), plant.enable("MQTT_SUB_INT", "t/a"));
    plant.settle();
    let identifiers = plant.broker().pick(|packet| match packet {
        Sent::Subscribe { properties, .. } => Some(properties.as_bytes().to_vec()),
        _ => None,
    });
    for copies in [identifiers.clone(), vec![identifiers.concat()]] {
        for properties in copies {
            plant
                .broker()
                .deliver(&Letter { properties, ..Letter::new("t/a", "1", AtMostOnce, 0) });
        }
        assert_eq!(shown(&mut plant, &all, 1), ["t/a 1"]);
        assert_eq!((value.is("NEW_VALUE"), value.count("OVERWRITTEN")), (true, 0));
        assert_eq!(shown(&mut plant, &all, 10), NOTHING);
    }
}

#[test]
fn a_broker_without_subscription_identifiers_is_asked_without_them() {
    let mut plant = Plant::empty();
    plant.broker().stated = Properties::new(&[0x29, 0]).unwrap();
    plant.add_client(0);
    let block = plant.enable("MQTT_MESSAGE", "t/#");
    plant.run(300);
    plant.live("t/a", "1");
    assert_eq!((shown(&mut plant, &block, 5), block.error()), (vec!["t/a 1".into()], None));
    assert!(plant.broker().filters.contains("t/#"));
}

#[test]
fn what_a_stored_session_kept_finds_blocks_of_any_rung() {
    let mut plant = Plant::empty();
    plant.add_client(0).set("CLEAN_START", false);
    (0..90).for_each(|number| _ = plant.enable("MQTT_SUB_INT", &number.to_string()));
    let block = plant.enable("MQTT_MESSAGE", "jobs");
    let mut answer = crate::rig::connack(Version::V5, true, 0, Properties::NONE);
    answer.extend(Letter::new("jobs", "kept", AtLeastOnce, 1).encode(Version::V5));
    plant.broker().script(move |each| match each.packet {
        Sent::Connect(..) => Reply::With(answer.clone()),
        _ => Reply::Usual,
    });
    assert_eq!(shown(&mut plant, &block, 50), ["jobs kept"]);
    assert!(plant.client().is("SESSION_PRESENT"));
}

#[test]
fn each_bad_input_has_its_own_error() {
    let mut plant = Plant::connected();
    for (pin, level, error) in [
        ("FILTER", Level::from("a/#/b"), ErrorId::InvalidFilter),
        ("BUFFER", 3.into(), ErrorId::InvalidBuffer),
    ] {
        let block = plant.enable("MQTT_MESSAGE", "a");
        block.set(pin, level);
        plant.scan();
        assert_eq!(block.error(), Some(error));
    }
}

#[test]
fn mail_that_goes_with_a_lost_slot_is_not_lost_silently() {
    let (mut plant, block) = with_three_messages();
    plant.stop_calling(&block);
    plant.run(11_000);
    plant.call(&block);
    assert_eq!(block.error(), Some(ErrorId::NotCalled));
}

#[test]
fn mail_that_waits_when_qos_changes_is_not_lost_silently() {
    let (mut plant, block) = with_three_messages();
    block.set("QOS", 2);
    plant.settle();
    assert_eq!((block.error(), block.count("LOST")), (Some(ErrorId::Overrun), 3));
}
