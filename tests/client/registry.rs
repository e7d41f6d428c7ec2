//! Topics by number, with polled state.

use crate::rig::*;

#[test]
fn a_registered_topic_keeps_its_last_value_with_its_age() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        let level = rig.register("level", 5).unwrap();
        assert_eq!(
            (rig.topic(level).unwrap().value, rig.topic(level).unwrap().age_ms),
            (None, u32::MAX)
        );
        rig.receive(&Letter::new("level", "99999", AtMostOnce, 0));
        rig.receive(&Letter { retain: true, ..Letter::new("level", "18", AtMostOnce, 0) });
        rig.receive(&Letter::new("other", "1", AtMostOnce, 0));
        rig.advance_seconds(7);
        let state = rig.topic(level).unwrap();
        assert_eq!((state.value, state.updates, state.age_ms), (Some(&b"18"[..]), 2, 7000));
        assert!(state.was_retained);
    }
}

#[test]
fn a_value_that_does_not_fit_is_reported_and_the_old_one_stays() {
    let mut rig = Setup::v311().connected();
    let level = rig.register("level", 2).unwrap();
    rig.receive(&Letter::new("level", "71", AtMostOnce, 0));
    for len in [3, 5000] {
        rig.receive(&Letter::new("level", pattern(0..len), AtMostOnce, 0));
        let state = rig.topic(level).unwrap();
        assert_eq!((state.value, state.updates), (Some(&b"71"[..]), 1));
        assert_eq!(state.too_large, Some(len as u32));
    }
}

#[test]
fn publishing_by_number_shows_in_the_topics_state() {
    for setup in Setup::each() {
        let mut rig = setup.idle();
        let level = rig.register("level", 0).unwrap();
        for text in ["70", "71"] {
            rig.publish_untracked(Publication::new(level, text, AtLeastOnce), Supersede::Always)
                .unwrap();
        }
        let progress = |rig: &Rig| rig.topic(level).map(|it| (it.pending, it.last_outcome));
        assert_eq!(progress(&rig), Some((1, None)));
        rig.go_online();
        assert_eq!(progress(&rig), Some((0, Some(Outcome::Acknowledged))));
        let sent = rig.broker().publishes().remove(0);
        assert_eq!((sent.topic.as_str(), sent.text().as_str()), ("level", "71"));
    }
}

#[test]
fn a_freed_number_is_not_given_again_while_a_publish_carries_it() {
    let mut setup = Setup::v5();
    setup.limits.topics = 1;
    let mut rig = setup.idle();
    let old = rig.register("old", 0).unwrap();
    assert_eq!((rig.register("old", 0), rig.register("new", 0)), (Ok(old), Err(Error::TableFull)));
    rig.publish(Publication::new(old, "1", AtLeastOnce)).unwrap();
    rig.unregister(old).unwrap();
    assert_eq!(rig.publish(Publication::new(old, "1", AtLeastOnce)), Err(Error::NotFound));
    assert_eq!(rig.register("new", 0), Err(Error::TableFull));
    rig.go_online();
    assert_eq!(rig.broker().delivered[0].topic, "old");
    let new = rig.register("new", 0).unwrap();
    assert_eq!(rig.topic(new).unwrap().last_outcome, None);
}

#[test]
fn asking_for_more_room_than_there_is_changes_nothing() {
    let mut rig = Setup::v5().connected();
    let level = rig.register("level", 2).unwrap();
    rig.receive(&Letter::new("level", "71", AtMostOnce, 0));
    for room in [2000, usize::MAX] {
        assert_eq!(rig.register("level", room), Err(Error::TableFull));
    }
    assert_eq!(rig.register("level/#", 2), Err(Error::InvalidTopic));
    assert_eq!(rig.topic(level).unwrap().value.unwrap(), b"71");
}

#[test]
fn a_value_is_kept_from_each_message_whatever_kind_came_before() {
    let mut rig = Setup::v5().connected();
    let level = rig.register("level", 2).unwrap();
    let properties = list(&[Entry::user("unit", "cm")]).as_bytes().to_vec();
    rig.receive(&Letter { properties, ..Letter::new("level", "70", AtMostOnce, 0) });
    (0..2).for_each(|_| rig.receive(&Letter::new("level", "71", AtMostOnce, 0)));
    assert_eq!(rig.topic(level).unwrap().updates, 3);
}
